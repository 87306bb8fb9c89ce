//! Accounts for each heading, row and list item that was not read as a bug.
//!
//! It is known to be none, for a reason that `fix --plan` shows, or else the tracker is refused.

use std::collections::{HashMap, HashSet};
use std::ops::{Range, RangeInclusive};
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use super::bugs::{Bugs, Found, Reader};
use super::record::{Form, Mark, Record, Topic};
use super::status::{self, Source, Statement};
use super::title::Title;
use super::vocabulary::is_vague_summary;
use super::{id, refusal};
use crate::document::markup::{self, pattern};
use crate::domain::{Bug, Field, State};
use crate::error::{Error, Result};

/// What a heading, a row or a list item was taken for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reading {
    Bug,
    /// A step, a label or a subheading inside a bug.
    Part,
    /// A second mention of a bug.
    Recap,
    /// It is closed, and has no id of its own.
    Closed,
    /// A story, a task or the like, by its type.
    OtherType,
    /// A count, a legend, or a line that says that there is nothing.
    Tally,
    Title,
    /// It stands outside the lists of bugs, and has nothing of a bug.
    Text,
}

/// Neighbours that were read alike.
#[derive(Clone, Debug, Serialize)]
pub struct Stretch {
    pub reading: Reading,
    pub lines: RangeInclusive<u32>,
    pub count: usize,
}

/// Every record's reading. Those that have none add to the errors of `bugs`.
pub(super) fn of(reader: Reader, records: &[Record], bugs: &mut Bugs) -> Vec<Stretch> {
    let Bugs { found: bugs, errors, unclear } = bugs;
    let mut known = HashMap::new();
    for found in bugs.iter() {
        known.extend(found.records.iter().map(|it| (it.key(), Reading::Recap)));
        known.insert(found.records[0].key(), Reading::Bug);
    }
    let mut auditor = Auditor::new(reader, records, bugs);
    let mut stretches = Vec::<Stretch>::new();
    for record in records {
        let reading = match known.get(&record.key()) {
            Some(reading) => *reading,
            None if unclear.contains(&record.line) => Reading::Bug,
            None => auditor.reading(record).unwrap_or_else(|error| {
                errors.push(error);
                Reading::Bug
            }),
        };
        if record.is_heading()
            && !matches!(reading, Reading::Title | Reading::Text | Reading::Tally)
        {
            auditor.entries.insert(record.line);
        }
        match stretches.last_mut() {
            _ if reading == Reading::Part => {}
            Some(last) if last.reading == reading => {
                (last.lines, last.count) = (*last.lines.start()..=record.line, last.count + 1);
            }
            _ => stretches.push(Stretch { reading, lines: record.line..=record.line, count: 1 }),
        }
    }
    stretches
}

/// Knows where the bugs are. Headings go by their lines.
struct Auditor<'a> {
    reader: Reader<'a>,
    bugs: HashMap<String, &'a Bug>,
    series: HashSet<String>,
    /// From the first bug to the last.
    lines: Range<u32>,
    /// The headings that have bugs somewhere under them.
    holders: HashSet<u32>,
    /// The headings that have any heading, row or list item right under them.
    parents: HashSet<u32>,
    /// For each heading, the first bug that is a heading right under it.
    first_child: HashMap<u32, u32>,
    document_title: u32,
    /// The headings so far that are one bug or the like, so that what is under them is a part.
    entries: HashSet<u32>,
}

impl<'a> Auditor<'a> {
    fn new(reader: Reader<'a>, records: &[Record], found: &'a [Found]) -> Self {
        let headings = || records.iter().filter(|it| it.is_heading());
        let outer: HashMap<_, _> = headings().map(|it| (it.line, it.section.heading)).collect();
        let of_bugs = || found.iter().flat_map(|it| &it.records);
        let mut holders = HashSet::new();
        let stated = records.iter().filter(|it| {
            it.has(Field::Status) || it.form.can_hold_bug() && id::says_bug(&reader.id(it))
        });
        for record in of_bugs().copied().chain(stated) {
            let above = |line: &u32| outer.get(line).copied();
            holders.extend(std::iter::successors(Some(record.section.heading), above));
        }
        let children = of_bugs().rev().filter(|it| it.is_heading());
        let bugs: HashMap<_, _> =
            found.iter().map(|it| (it.bug.id.to_uppercase(), &it.bug)).collect();
        let line = |it: Option<&Found>| it.map_or(u32::MAX, |it| it.bug.line);
        Self {
            reader,
            series: bugs.keys().map(|known| id::split(known).0.to_owned()).collect(),
            bugs,
            lines: line(found.first())..line(found.last()),
            holders,
            parents: records.iter().map(|it| it.section.heading).collect(),
            first_child: children.map(|it| (it.section.heading, it.line)).collect(),
            document_title: headings().find(|it| it.is_document_title).map_or(0, |it| it.line),
            entries: HashSet::new(),
        }
    }

    fn reading(&self, record: &Record) -> Result<Reading> {
        let Reader { text, vocabulary } = self.reader;
        let id = self.reader.id(record);
        let item = Item {
            statements: status::statements(record, text, vocabulary),
            is_part: self.entries.contains(&record.section.heading),
            has_bug_id: id::is_named(&id)
                && (id::says_bug(&id) || self.series.contains(id::split(&id.to_uppercase()).0)),
            id,
            record,
        };
        let known = self.bugs.get(&item.id.to_uppercase()).filter(|_| item.has_bug_id);
        let is_reopened = item.statements.iter().any(Statement::is_reopened);
        let reading = match (record.form, known) {
            _ if self.reader.is_other_type(record) => Some(Reading::OtherType),
            (Form::Item(_) | Form::StrayRow, Some(bug))
                if bug.state.is_settled() && is_reopened =>
            {
                return Err(refusal::reopened(record, &item.id));
            }
            (Form::Item(_) | Form::StrayRow, Some(_)) => Some(Reading::Recap),
            (Form::Item(mark), None) => self.list_item(&item, mark),
            (Form::StrayRow, None) => self.stray_row(&item),
            (Form::Heading(_), _) => self.heading(&item),
            (Form::Table | Form::Sheet, _) => self.row(&item),
        };
        match (reading, self.loose_paragraph(record)) {
            (Some(Reading::Title), Some(paragraph)) => {
                Err(refusal::could_be_a_bug(&paragraph, text))
            }
            _ => reading.ok_or_else(|| self.refusal(&item)),
        }
    }

    /// The text under a title such as "Open", if that is all there is and could be a bug.
    fn loose_paragraph(&self, heading: &Record) -> Option<Record> {
        let Reader { text, vocabulary } = self.reader;
        let lead = heading.lead.clone().filter(|_| !self.parents.contains(&heading.line))?;
        let section = self.reader.title(heading).under(heading.section);
        let is_for_bugs = match section.topic {
            Topic::Bugs => !section.is_settled(),
            Topic::Unknown => heading.line > self.lines.start,
            Topic::Aside => false,
        };
        let content = &text[lead.clone()];
        let is_harmless = heading.is_document_title
            || says_nothing(content)
            || is_about_the_list(content)
            || Title::read(content, vocabulary).is_label;
        let line = heading.line_of(lead.end, text);
        (is_for_bugs && !is_harmless)
            .then(|| Record::new(Form::Item(Mark::Paragraph), line, lead, Vec::new(), section))
    }

    fn refusal(&self, item: &Item) -> Error {
        let (Item { record, id, .. }, text) = (item, self.reader.text);
        match status::resolve(id, &item.statements) {
            Err(error) if record.has(Field::Status) || item.has_bug_id => error,
            _ if record.has(Field::Status) => {
                refusal::lacks(record, "this open bug", Field::Id, text)
            }
            _ if record.form.can_hold_bug() && id::is_named(id) => {
                refusal::lacks(record, id, Field::Status, text)
            }
            _ => refusal::could_be_a_bug(record, text),
        }
    }

    /// Here and below, `None` is for something that could be a bug.
    fn heading(&self, item: &Item) -> Option<Reading> {
        let record = item.record;
        let title = self.reader.title(record);
        let own = title.under(record.section);
        let is_holder = self.holders.contains(&record.line);
        let has_priority =
            self.reader.vocabulary.priority(&self.reader.stated_priority(record)).is_some();
        if let Some(status) = record.cell(Field::Status) {
            // The status of the whole document stands above its bugs.
            let line = || record.line_of(status.span.start, self.reader.text);
            let is_unknown = item.statements.first().is_some_and(|it| it.state.is_none());
            return match () {
                () if record.is_document_title && line() < self.lines.start && !has_priority => {
                    Some(Reading::Title)
                }
                () if is_holder && (is_unknown || item.is_closed()) => Some(Reading::Title),
                () if item.is_closed() => Some(Reading::Closed),
                () if is_unknown && !has_priority && own.topic == Topic::Aside => {
                    Some(Reading::Text)
                }
                () => None,
            };
        }
        let is_described = [Field::Steps, Field::Expected, Field::Actual].map(|it| record.has(it));
        let is_described =
            has_priority || is_described.contains(&true) && own.topic != Topic::Aside;
        let above = record.section.heading;
        // What stands before the first bug, right under the document's title, is a preface.
        let is_among_bugs = self
            .first_child
            .get(&above)
            .is_some_and(|first| *first < record.line || above != self.document_title);
        let is_suspect =
            is_described || is_among_bugs || own.topic != Topic::Aside || item.says_open();
        let is_section = title.is_label || title.names_bugs && self.parents.contains(&record.line);
        match () {
            () if item.has_bug_id => None,
            () if item.is_part => Some(Reading::Part),
            () if record.is_document_title || is_holder => Some(Reading::Title),
            () if is_section && !is_described => Some(Reading::Title),
            () if own.is_settled() && !item.is_doubted() => {
                Some(if is_described { Reading::Closed } else { Reading::Title })
            }
            () if is_suspect && item.is_closed() => Some(Reading::Closed),
            () if says_nothing(record.body(self.reader.text)) => Some(Reading::Tally),
            () => (!is_suspect).then_some(Reading::Text),
        }
    }

    /// A row of a table that lists bugs.
    fn row(&self, item: &Item) -> Option<Reading> {
        let (record, reader) = (item.record, self.reader);
        let summary = reader.value(record, Field::Summary);
        let has_priority = !reader.stated_priority(record).is_empty();
        let is_unstated = reader.value(record, Field::Status).is_empty() && !has_priority;
        let is_subtitle = || {
            let is_bold = summary.starts_with("**") && summary.ends_with("**");
            is_bold || says_nothing(&summary) || self.is_tally(&summary) || names_count(&summary)
        };
        let is_number = |cell: &str| markup::is_blank(cell) || is_number(cell);
        let others = record.cells.iter().filter(|it| it.field.is_none());
        let others: Vec<_> = others.map(|it| &reader.text[it.span.clone()]).collect();
        let is_count = item.id.is_empty()
            && summary.is_empty()
            && (record.cells.iter().any(|it| names_count(&it.label))
                || !others.is_empty() && others.into_iter().all(is_number));
        let names_problem =
            record.cell(Field::Summary).is_some_and(|it| !is_vague_summary(&it.label));
        match () {
            () if is_count || reader.is_filler(record) => Some(Reading::Tally),
            () if is_unstated && !id::is_id(&item.id) && is_subtitle() => Some(Reading::Tally),
            () if item.is_closed() => Some(Reading::Closed),
            () if record.has(Field::Status) || has_priority || item.has_bug_id => None,
            () if item.is_part => Some(Reading::Part),
            () => match record.section.topic {
                Topic::Aside => Some(Reading::Text),
                Topic::Unknown if !names_problem => Some(Reading::Text),
                _ => None,
            },
        }
    }

    /// A row of any other table.
    fn stray_row(&self, item: &Item) -> Option<Reading> {
        let (record, Reader { text, vocabulary }) = (item.record, self.reader);
        let cells: Vec<_> = record.cells.iter().map(|it| &text[it.span.clone()]).collect();
        let (first, rest) = cells.split_first()?;
        let states: Vec<_> = rest.iter().filter_map(|it| vocabulary.sole_state(it)).collect();
        let says_open = states.contains(&State::Open);
        let is_count = rest.iter().any(|it| is_number(it))
            && rest.iter().all(|it| is_number(it) || Title::read(it, vocabulary).is_label);
        let is_legend = vocabulary.state(first).is_some()
            || vocabulary.field(first).is_some()
            || !says_open && !is_number(first) && vocabulary.priority(first).is_some();
        let is_open_section = record.section.state.is_some_and(|it| !it.is_settled());
        match () {
            () if item.is_part => Some(Reading::Part),
            () if is_count && !item.has_bug_id || says_nothing(first) => Some(Reading::Tally),
            () if is_legend && !is_open_section => Some(Reading::Tally),
            () if record.section.topic == Topic::Aside && !(says_open && item.has_bug_id) => {
                Some(Reading::Text)
            }
            () if says_open => None,
            () if item.is_closed() || states.iter().any(|it| it.is_settled()) => {
                Some(Reading::Closed)
            }
            () => {
                (!item.has_bug_id && record.section.topic != Topic::Bugs).then_some(Reading::Text)
            }
        }
    }

    fn list_item(&self, item: &Item, mark: Mark) -> Option<Reading> {
        let record = item.record;
        let content = &self.reader.text[record.title.clone()];
        let is_ticked = mark == Mark::Ticked || markup::visible(content).is_empty();
        let is_status = content
            .split_once([':', '：'])
            .is_some_and(|(label, _)| self.reader.vocabulary.field(label) == Some(Field::Status));
        let is_between_bugs =
            self.lines.contains(&record.line) && !self.holders.contains(&record.section.heading);
        let is_preface =
            is_about_the_list(content) || record.line < self.lines.start && self.is_fact(content);
        let is_link = content.starts_with('[') && content.contains("](#") && content.ends_with(')');
        let is_suspect = mark == Mark::Unticked
            || !is_preface
            || item.has_bug_id
            || item.says_open()
            || record.section.topic == Topic::Bugs
            || is_between_bugs;
        match mark {
            Mark::Unticked if item.has_bug_id => None,
            Mark::Paragraph if item.has_bug_id && !item.is_closed() => None,
            Mark::Paragraph if !item.has_bug_id => Some(Reading::Part),
            _ if item.is_part || is_status => Some(Reading::Part),
            _ if says_nothing(content) || !item.has_bug_id && self.is_tally(content) => {
                Some(Reading::Tally)
            }
            _ if record.section.topic == Topic::Aside || is_link => Some(Reading::Text),
            _ if is_ticked || item.is_closed() => Some(Reading::Closed),
            _ => (!is_suspect).then_some(Reading::Text),
        }
    }

    /// `Owner: Ann`, or a legend's `P0 — blocks the release`.
    fn is_fact(&self, content: &str) -> bool {
        const LABELS: &str = "owner maintainer maintained author tester tested reporter date created \
            repository repo branch commit platform source 负责人 维护者 日期 版本 项目 更新时间 最后更新";
        let content = content.replace(" - ", "—");
        content.split_once([':', '：', '—', '–', '=']).is_some_and(|(label, _)| {
            let words = markup::words(label);
            Title::read(label, self.reader.vocabulary).is_label
                || LABELS.split_whitespace().any(|it| words.split(' ').next() == Some(it))
        })
    }

    /// `Open`, `Total: 3` or `High: 2 (50%)`.
    fn is_tally(&self, content: &str) -> bool {
        let vocabulary = self.reader.vocabulary;
        vocabulary.sole_state(content).is_some()
            || content.contains(char::is_numeric) && Title::read(content, vocabulary).is_label
    }
}

/// A record that is no bug so far.
struct Item<'a> {
    record: &'a Record,
    id: String,
    /// Its id is like those of the bugs.
    has_bug_id: bool,
    is_part: bool,
    statements: Vec<Statement<'a>>,
}

impl Item<'_> {
    fn is_closed(&self) -> bool {
        let resolved = status::resolve(&self.id, &self.statements);
        resolved.is_ok_and(|it| it.is_some_and(|(state, _)| state.is_settled()))
    }

    fn says_open(&self) -> bool {
        self.statements.iter().any(|it| it.source == Source::Tag && !it.is_settled())
    }

    fn is_doubted(&self) -> bool {
        self.says_open() || self.statements.iter().any(|it| it.state.is_none())
    }
}

fn is_number(cell: &str) -> bool {
    let shown = markup::visible(cell);
    shown.contains(|c: char| c.is_ascii_digit()) && !shown.contains(char::is_alphabetic)
}

fn names_count(label: &str) -> bool {
    ["count", "total", "数量", "总数", "个数"].contains(&markup::words(label).as_str())
}

/// "Keep one row per bug", or "Bugs that block the release go here".
fn is_about_the_list(content: &str) -> bool {
    static LIST: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"\b(?:bugs|issues|defects|tracker|(?:per|each|every|new) (?:bug|issue|defect|entry)|this (?:file|document|list)|newest first)\b|本文[件档]|每个 ?(?:bug|问题|缺陷)",
        )
    });
    LIST.is_match(&markup::words(&crate::text::head(content, 200)))
}

/// "None", or "No open bugs at this time".
fn says_nothing(content: &str) -> bool {
    static NOTHING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^(?:(?:none|nothing|empty|n a)(?: (?:yet|known|open|reported|currently|so far|right now|at (?:present|the moment|this time)))*$|(?:there are |currently )*no (?:\w+ ){0,3}(?:bugs|issues|defects|entries|items)(?: (?:yet|known|open|reported|found|currently|remaining|so far|right now|at (?:present|the moment|this time)))*$|(?:当前|目前)?暂?无$|(?:当前|目前)?暂无\w{0,6}$)",
        )
    });
    NOTHING.is_match(&markup::words(&crate::text::head(content, 200)))
}
