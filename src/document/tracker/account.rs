//! Accounts for a tracker's text. What the reader has understood is rubbed out, and whatever words
//! remain are left for someone to read before a release.

use std::ops::RangeInclusive;

use serde::Serialize;

use super::bugs::Entry;
use super::record::{Outline, Record, is_short};
use super::{IMPORT_MARK, id};
use crate::document::markup::{self, Span};
use crate::domain::Field;

/// What a line was taken for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reading {
    Bug,
    /// A second row or heading for a bug.
    Recap,
    /// A story, a task or the like, by its type.
    OtherType,
    /// The document's title, a label such as "Open bugs", or the header of a table of bugs.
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

pub(super) struct Line<'a> {
    pub number: u32,
    pub text: &'a str,
    /// `None` for a line without words, and for the later lines of a bug.
    pub reading: Option<Reading>,
    /// The id of the bug that it is a part of.
    pub bug: Option<&'a str>,
    /// Its words and icons that were not understood.
    pub rest: String,
}

pub(super) fn lines<'a>(text: &'a str, outline: &Outline, bugs: &'a [Entry]) -> Vec<Line<'a>> {
    let spans: Vec<_> = markup::lines(text).collect();
    let (mut rest, mut known) = (text.as_bytes().to_vec(), vec![(None, None); spans.len()]);
    let mut take = |record: &Record, reading, bug| {
        let end = spans.partition_point(|line| line.start <= record.own_end);
        let mut first = Some(reading);
        let own = known.iter_mut().take(end).skip(record.line as usize - 1);
        own.for_each(|line| *line = (first.take(), bug));
    };
    for title in outline.records.iter().filter(|it| it.is_label).chain(&outline.headers) {
        take(title, Reading::Title, None);
        rub_out(&mut rest, [first_line(title)]);
    }
    // The type of `BUG-2` may as well be the area that it is in.
    let may_be_bug = |it: &Record| id::says_bug(&it.id(text));
    for other in outline.records.iter().filter(|it| it.is_other_type(text) && !may_be_bug(it)) {
        take(other, Reading::OtherType, None);
        rub_out(&mut rest, facts(other, text).chain([first_line(other)]));
    }
    for bug in bugs {
        for (at, record) in bug.records.iter().enumerate() {
            take(record, if at == 0 { Reading::Bug } else { Reading::Recap }, Some(&*bug.id));
        }
        rub_out_bug(&mut rest, bug, text);
    }
    let line = |((number, span), (reading, bug)): ((u32, Span), (Option<Reading>, Option<_>))| {
        let text = text[span.clone()].trim();
        let is_mark = text.starts_with(IMPORT_MARK) && text.ends_with("-->");
        let is_idle = is_mark || !text.contains(char::is_alphanumeric) || text == "sep=;";
        let rest = if is_idle { String::new() } else { words_and_icons(&rest[span]) };
        let unread = (bug.is_none() && !rest.is_empty()).then_some(Reading::Unread);
        Line { number, text, reading: reading.or(unread), bug, rest }
    };
    (1..).zip(spans).zip(known).map(line).collect()
}

fn rub_out(rest: &mut [u8], spans: impl IntoIterator<Item = Span>) {
    spans.into_iter().for_each(|span| rest[span].fill(b' '));
}

/// Nothing goes if the bug is closed and there is any doubt about that. A tag that says something
/// else than its status stays too.
fn rub_out_bug(rest: &mut [u8], bug: &Entry, text: &str) {
    let main = &bug.statements[0];
    if main.is_doubtful {
        return;
    }
    rub_out(rest, facts(&bug.records[0], text));
    for it in &bug.statements {
        rest[it.remark.clone()].copy_from_slice(text[it.remark.clone()].as_bytes());
        let span = it.span.clone();
        match it.follows(main) && (!it.is_doubtful || it.source != main.source) {
            true => rub_out(rest, [span]),
            false => rest[span.clone()].copy_from_slice(text[span].as_bytes()),
        }
    }
}

fn first_line(record: &Record) -> Span {
    if record.is_heading() { record.title.clone() } else { record.span.clone() }
}

/// Its title, its status, and the values that are too short to hold a report, with their labels.
fn facts(record: &Record, text: &str) -> impl Iterator<Item = Span> {
    let cells = record.cells.iter().filter(|cell| {
        let value = &text[cell.span.clone()];
        let words = value.split([' ', '，', '（']).filter(|it| it.contains(char::is_alphabetic));
        match cell.field {
            Some(Field::Status) => true,
            Some(Field::Id) if id::is_id(value) => true,
            // Chinese has no spaces to count words by.
            Some(Field::Date) if !value.is_ascii() => false,
            Some(field) if is_short(field) || field == Field::Module => words.count() <= 1,
            _ => markup::is_blank(value) && !value.is_empty(),
        }
    });
    let spans = cells.map(|cell| cell.label_at.unwrap_or(cell.span.start)..cell.span.end);
    spans.chain([record.title.clone()])
}

fn words_and_icons(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let parts = text.split(|c: char| !c.is_alphanumeric() && !markup::is_icon(c));
    parts.filter(|it| !it.is_empty()).collect::<Vec<_>>().join(" ")
}

pub(super) fn stretches(lines: &[Line]) -> Vec<Stretch> {
    let read: Vec<_> = lines.iter().filter_map(|it| Some((it.number, it.reading?))).collect();
    let stretch = |alike: &[(u32, Reading)]| {
        let (&(first, reading), &(last, _)) = (alike.first()?, alike.last()?);
        Some(Stretch { reading, lines: first..=last, count: alike.len() })
    };
    read.chunk_by(|one, next| one.1 == next.1).filter_map(stretch).collect()
}
