//! Accounts for each line of a tracker, by its place alone.
//!
//! No word in a line makes it harmless. Whatever the structure does not explain is left unread, and
//! someone has to read it before a release.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use serde::Serialize;

use super::bugs::{Bugs, Reader};
use super::passage::{self, Passage};
use super::record::{Outline, Record};
use super::{IMPORT_MARK, id, markdown, refusal, status};
use crate::document::markup::{self, Span};
use crate::domain::Field;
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
    /// The document's title, a title above bugs, or the header of their table.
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
    let mut set = |start: usize, end: usize, reading| {
        let at = |offset| lines.partition_point(|line| line.start <= offset).saturating_sub(1);
        let own = readings.iter_mut().take(at(end) + 1).skip(at(start));
        own.enumerate().for_each(|(number, it)| *it = (number == 0).then_some(reading));
    };
    for header in &outline.headers {
        set(header.span.start, header.span.end, Reading::Title);
    }
    let auditor = Auditor::new(reader, outline, bugs);
    for record in outline.records.iter().filter(|it| !bugs.unclear.contains(&it.line)) {
        match auditor.reading(record) {
            Ok(Reading::Unread) => {}
            Ok(Reading::Title) => set(record.span.start, record.span.start, Reading::Title),
            Ok(reading) => set(record.span.start, record.own_end, reading),
            Err(error) => bugs.errors.push(error),
        }
    }
    let unread = passage::all(reader.text, &lines, &readings, outline, &bugs.found);
    Account { stretches: stretches(&readings), unread }
}

/// What a line is if it belongs to no record.
fn by_itself(reader: Reader, lines: &[Span], at: usize) -> Option<Reading> {
    let content = |at: usize| lines.get(at).map_or("", |line| &reader.text[line.clone()]);
    let counts = |at: usize| lines.get(at).is_some_and(|line| is_count(reader, line));
    let reading = match content(at).trim() {
        line if !line.contains(char::is_alphanumeric) => return None,
        line if line.starts_with(IMPORT_MARK) && line.ends_with("-->") => Reading::Title,
        "sep=," | "sep=;" => return None,
        _ if at == 0 && content(1).starts_with("===") => Reading::Title,
        _ if counts(at) || markdown::is_rule(content(at + 1)) && counts(at + 2) => Reading::Tally,
        _ => Reading::Unread,
    };
    Some(reading)
}

/// A row of numbers after one word or a state, which is too little to describe a bug.
fn is_count(reader: Reader, line: &Span) -> bool {
    let cells = markup::cells(reader.text, line.clone()).unwrap_or_default();
    let mut cells = cells.into_iter().map(|cell| &reader.text[cell]);
    let (Some(name), 1..) = (cells.next(), cells.len()) else { return false };
    let is_one_word = markup::words(name).chars().all(|c| c.is_ascii_alphabetic());
    cells.all(|it| it.contains(char::is_numeric) && !it.contains(char::is_alphabetic))
        && (is_one_word || reader.vocabulary.is_state_or_priority(name))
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
    series: HashSet<String>,
    /// The lines of the headings that have a list of bugs somewhere under them.
    titles: HashSet<u32>,
    has_list: bool,
}

impl<'a> Auditor<'a> {
    fn new(reader: Reader<'a>, outline: &Outline, Bugs { found, .. }: &Bugs) -> Self {
        let mut known = HashMap::new();
        for found in found {
            known.extend(found.records.iter().map(|it| (it.key(), Reading::Recap)));
            known.insert(found.records[0].key(), Reading::Bug);
        }
        let Outline { records, insertion_points, .. } = outline;
        let headings = records.iter().filter(|it| it.is_heading());
        let outer: HashMap<_, _> = headings.map(|it| (it.line, it.section.heading)).collect();
        let listed =
            records.iter().filter(|it| known.contains_key(&it.key()) || it.has(Field::Status));
        let listed = listed.chain(insertion_points.iter().map(|it| &it.model));
        let above = |it: &Record| {
            std::iter::successors(Some(it.section.heading), |line| outer.get(line).copied())
        };
        Self {
            reader,
            titles: listed.flat_map(above).collect(),
            known,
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
            _ if is_title && !has_bug_id => Reading::Title,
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
