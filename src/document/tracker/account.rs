//! Accounts for each line of a tracker, by its place alone.
//!
//! No word in a line makes it harmless. Whatever the structure does not explain is left unread, and
//! someone has to read it before a release.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use serde::Serialize;

use super::bugs::{Bugs, Reader};
use super::heading::is_short;
use super::passage::{self, Passage};
use super::record::{Cell, Outline, Record};
use super::status::Source;
use super::{IMPORT_MARK, id, markdown, refusal, status};
use crate::document::markup::{self, Span};
use crate::domain::{Field, State};
use crate::error::Result;

/// What a line was taken for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reading {
    Bug,
    /// A second row or heading for a bug.
    Recap,
    /// Its status is closed, and it has no id.
    Closed,
    /// A story, a task or the like, by its type.
    OtherType,
    /// A row of numbers, or a spare id.
    Tally,
    /// The document's title, a label above bugs, or the header of their table.
    Title,
    Unread,
}

/// Neighbours that were read alike. A bug counts once, at its first line.
#[derive(Clone, Debug, Serialize)]
pub struct Stretch {
    pub reading: Reading,
    pub lines: RangeInclusive<u32>,
    pub count: usize,
}

#[derive(Clone)]
pub(super) struct Account {
    pub stretches: Vec<Stretch>,
    pub unread: Vec<Passage>,
}

/// A record that is plainly a bug, and lacks its id or its status, adds to the errors of `bugs`.
pub(super) fn of(reader: Reader, outline: &Outline, bugs: &mut Bugs) -> Account {
    let lines: Vec<_> = markup::lines(reader.text).collect();
    // `None` for a line without words, and for the later lines of a record.
    let mut readings: Vec<_> = (0..lines.len()).map(|at| by_itself(reader, &lines, at)).collect();
    let at = |offset| lines.partition_point(|line| line.start <= offset).saturating_sub(1);
    let mut set = |start: usize, end: usize, mut reading: Option<Reading>| {
        readings.iter_mut().take(at(end) + 1).skip(at(start)).for_each(|it| *it = reading.take());
    };
    for header in &outline.headers {
        set(header.span.start, header.span.end, Some(Reading::Title));
    }
    let auditor = Auditor::new(reader, outline, bugs);
    for record in outline.records.iter().filter(|it| !bugs.unclear.contains(&it.line)) {
        let start = record.span.start;
        match auditor.reading(record) {
            Ok(Reading::Unread) => {}
            Ok(Reading::Title) => set(start, start, Some(Reading::Title)),
            Ok(reading) if !record.is_heading() || auditor.read_whole.contains(&record.key()) => {
                set(start, record.own_end, Some(reading))
            }
            // People append to a file, and so to whatever heading is its last.
            Ok(reading) => {
                for cell in record.cells.iter().filter(|it| is_field(it, reading)) {
                    let value = cell.span.start;
                    let before =
                        lines.get(at(value)).and_then(|it| reader.text.get(it.start..value));
                    if value <= record.own_end && before.is_some_and(|it| it.contains(&cell.label))
                    {
                        set(value, value, None);
                    }
                }
                set(start, start, Some(reading));
            }
            Err(error) => bugs.errors.push(error),
        }
    }
    let unread = passage::all(reader.text, &lines, &readings, outline, &bugs.found);
    Account { stretches: stretches(&readings), unread }
}

/// Free text, such as notes, is a field only in a bug.
fn is_field(cell: &Cell, reading: Reading) -> bool {
    cell.field.is_some_and(|it| {
        is_short(it) || it == Field::Type || matches!(reading, Reading::Bug | Reading::Recap)
    })
}

/// What a line is if it belongs to no record.
fn by_itself(reader: Reader, lines: &[Span], at: usize) -> Option<Reading> {
    let content = |at: usize| lines.get(at).map_or("", |line| &reader.text[line.clone()]);
    let cells = |at: usize| {
        let cells = lines.get(at).and_then(|line| markup::cells(reader.text, line.clone()));
        Vec::from_iter(cells.into_iter().flatten().map(|cell| &reader.text[cell]))
    };
    let counts = |at: usize| match cells(at).as_slice() {
        [name, numbers @ ..] if !numbers.is_empty() => {
            numbers.iter().all(|it| is_count(it)) && is_name(reader, name)
        }
        _ => false,
    };
    let heads_counts = || {
        markdown::is_rule(content(at + 1))
            && counts(at + 2)
            && cells(at).iter().all(|it| is_name(reader, it))
    };
    let reading = match content(at).trim() {
        line if !line.contains(char::is_alphanumeric) => return None,
        line if line.starts_with(IMPORT_MARK) && line.ends_with("-->") => Reading::Title,
        "sep=," | "sep=;" => return None,
        _ if at == 0 && content(1).starts_with("===") => Reading::Title,
        _ if counts(at) || heads_counts() => Reading::Tally,
        _ => Reading::Unread,
    };
    Some(reading)
}

/// `#431` is an id.
fn is_count(cell: &str) -> bool {
    cell.contains(char::is_numeric) && !cell.contains(|c: char| c.is_alphabetic() || c == '#')
}

/// One word or a state, which is too little to describe a bug.
fn is_name(reader: Reader, cell: &str) -> bool {
    markup::words(cell).chars().all(|c| c.is_ascii_alphabetic())
        || reader.vocabulary.is_state_or_priority(cell)
}

fn stretches(readings: &[Option<Reading>]) -> Vec<Stretch> {
    let mut stretches = Vec::<Stretch>::new();
    for (line, reading) in (1..).zip(readings).filter_map(|(line, it)| Some((line, (*it)?))) {
        match stretches.last_mut().filter(|last| last.reading == reading) {
            Some(last) => (last.lines, last.count) = (*last.lines.start()..=line, last.count + 1),
            None => stretches.push(Stretch { reading, lines: line..=line, count: 1 }),
        }
    }
    stretches
}

/// Knows where the bugs are.
struct Auditor<'a> {
    reader: Reader<'a>,
    known: HashMap<(u32, Option<usize>), Reading>,
    /// The records of the bugs that are still to be worked on. The loop's agents get all of those.
    read_whole: HashSet<(u32, Option<usize>)>,
    series: HashSet<String>,
    /// The lines of the headings that have a list of bugs somewhere under them.
    titles: HashSet<u32>,
    has_list: bool,
}

impl<'a> Auditor<'a> {
    fn new(reader: Reader<'a>, outline: &Outline, Bugs { found, .. }: &Bugs) -> Self {
        let says_closed = |record: &Record| {
            let own = status::statements(record, reader.text, reader.vocabulary);
            own.first().is_some_and(|it| it.source != Source::Context && it.is_settled())
        };
        let (mut known, mut read_whole) = (HashMap::new(), HashSet::new());
        for found in found {
            // A closed bug may be named again because it is back.
            let recap = |it: &Record| match found.bug.state.is_settled() && !says_closed(it) {
                true => Reading::Unread,
                false => Reading::Recap,
            };
            known.extend(found.records.iter().map(|it| (it.key(), recap(it))));
            known.insert(found.records[0].key(), Reading::Bug);
            if !found.bug.state.is_settled() && found.bug.state != State::KnownDebt {
                read_whole.extend(found.records.iter().map(|it| it.key()));
            }
        }
        let Outline { records, insertion_points, .. } = outline;
        let headings = records.iter().filter(|it| it.is_heading());
        let outer: HashMap<_, _> = headings.map(|it| (it.line, it.section.heading)).collect();
        let listed = records.iter().filter(|it| known.contains_key(&it.key()));
        let listed = listed.chain(insertion_points.iter().map(|it| &it.model));
        let above = |it: &Record| {
            std::iter::successors(Some(it.section.heading), |line| outer.get(line).copied())
        };
        Self {
            reader,
            titles: listed.flat_map(above).collect(),
            known,
            read_whole,
            series: found.iter().map(|it| id::series(&it.bug.id)).collect(),
            has_list: !found.is_empty() || !insertion_points.is_empty(),
        }
    }

    fn reading(&self, record: &Record) -> Result<Reading> {
        if let Some(reading) = self.known.get(&record.key()) {
            return Ok(*reading);
        }
        let (reader, id) = (self.reader, self.reader.id(record));
        let is_unlisted_row = !self.has_list && !record.is_heading();
        let has_bug_id = id::is_named(&id)
            && (id::says_bug(&id) || self.series.contains(&id::series(&id)) || is_unlisted_row);
        let is_title = record.is_document_title || self.titles.contains(&record.line);
        let statements = status::statements(record, reader.text, reader.vocabulary);
        let state = status::resolve(&id, &statements).ok().flatten().map(|(state, _)| state);
        let is_described = record.is_heading() || !reader.value(record, Field::Summary).is_empty();
        Ok(match state.filter(|_| record.has(Field::Status)) {
            _ if is_title && !has_bug_id => {
                let is_label = record.is_document_title || reader.title(record).is_label;
                if is_label { Reading::Title } else { Reading::Unread }
            }
            _ if reader.is_other_type(record) => Reading::OtherType,
            _ if reader.is_filler(record) && id::is_id(&id) => Reading::Tally,
            _ if has_bug_id => {
                return Err(refusal::lacks(record, &id, Field::Status, reader.text));
            }
            Some(state) if state.is_settled() => Reading::Closed,
            Some(_) if is_described => {
                return Err(refusal::lacks(record, "this open bug", Field::Id, reader.text));
            }
            _ => Reading::Unread,
        })
    }
}
