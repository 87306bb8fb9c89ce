//! A bug under a heading of its own, with its values on labelled lines.

use std::sync::LazyLock;

use regex::Regex;

use super::id::{self, NAMED, NUMBER, is_id};
use super::record::{Cell, Form, InsertionPoint, Line, Outline, Record, Section};
use super::vocabulary::Vocabulary;
use crate::document::markup::{self, Span, pattern};
use crate::domain::Field;

pub(super) fn level(line: &str) -> Option<usize> {
    let line = line.trim_start_matches(' ');
    let title = line.trim_start_matches('#');
    let level = line.len() - title.len();
    let is_title = title.starts_with(char::is_whitespace) || level > 1 && !title.is_empty();
    ((1..=6).contains(&level) && is_title).then_some(level)
}

/// A heading and what follows it. It may turn out to be no bug.
pub(super) struct Entry {
    record: Record,
    level: usize,
    labelled: Vec<Labelled>,
    /// Where its text may end: before a rule, an underlined title, or another bug.
    breaks: Vec<usize>,
}

/// A label, its value, and where the text below that label ends.
type Labelled = (String, Span, usize);

impl Entry {
    pub fn at(text: &str, line: &Line, level: usize, section: Section) -> Self {
        let start = line.span.end - text[line.span.clone()].trim_start_matches(' ').len() + level;
        let title = markup::trimmed(text, start..line.span.end);
        let cells = title_cells(text, title.clone());
        let record =
            Record::new(Form::Heading(level), line.number, line.span.clone(), cells, section);
        Self { record: Record { title, ..record }, level, labelled: Vec::new(), breaks: Vec::new() }
    }

    pub fn title(&self) -> Span {
        self.record.title.clone()
    }

    pub fn mark_as_document_title(&mut self) {
        self.record.is_document_title = true;
    }

    /// A bare number does not count, as sections are numbered too.
    pub fn has_id(&self) -> bool {
        self.record.cell(Field::Id).is_some_and(|cell| cell.label == "id")
    }

    pub fn line(&self) -> u32 {
        self.record.line
    }

    /// Whether `inner` is a part of this bug, such as "Steps to reproduce".
    pub fn takes_in(&self, inner: &Self) -> bool {
        self.has_id() && inner.level > self.level && !inner.has_id()
    }

    pub fn extend(&mut self, text: &str, line: &Line) {
        let content = text[line.span.clone()].trim();
        let found = if line.is_hidden { Vec::new() } else { labelled(text, line) };
        let is_blank = content.chars().all(|c| "-*_ ".contains(c));
        let is_break = match is_blank {
            true => content.len() >= 3,
            false => line.is_underlined && found.is_empty() || self.names_another(text, line),
        };
        if is_break && !line.is_hidden {
            self.add_break();
        }
        if is_blank {
            return;
        }
        self.record.span.end = line.span.end;
        match self.labelled.last_mut() {
            Some((_, value, end)) if found.is_empty() => {
                *end = line.span.end;
                if Span::is_empty(value) && !line.is_hidden {
                    *value = markup::trimmed(text, line.span.clone());
                }
            }
            _ => self
                .labelled
                .extend(found.into_iter().map(|(label, value)| (label, value.clone(), value.end))),
        }
    }

    pub fn add_break(&mut self) {
        self.breaks.push(self.record.span.end);
    }

    fn names_another(&self, text: &str, line: &Line) -> bool {
        id::opening(text, line.span.clone()).is_some_and(|other| {
            let (own, other) = (self.record.value(text, Field::Id), &text[other]);
            other != own && (id::says_bug(other) || id::series(other) == id::series(&own))
        })
    }

    pub fn close(mut self, text: &str, vocabulary: &Vocabulary, outline: &mut Outline) {
        self.labelled = self
            .labelled
            .into_iter()
            .flat_map(|it| split_at_commas(it, text, vocabulary))
            .collect();
        self.take_labels(text, vocabulary);
        let Self { mut record, labelled, breaks, .. } = self;
        let stated = record.cell(Field::Status).map_or(0, |cell| cell.span.end);
        record.own_end = breaks.into_iter().find(|at| *at >= stated).unwrap_or(record.span.end);
        let is_open = |status: &Span| {
            vocabulary.state(&text[status.clone()]).is_some_and(|it| !it.is_settled())
        };
        if let Some(status) = record.cell(Field::Status) {
            // A second open status is another bug, which has no id that can be read.
            let others = labelled.iter().filter(|(label, value, _)| {
                *value != status.span
                    && vocabulary.field(label) == Some(Field::Status)
                    && is_open(value)
            });
            let nameless = |span| Record {
                cells: vec![Cell { span, ..status.clone() }],
                is_document_title: false,
                ..record.clone()
            };
            outline.records.extend(others.map(|(_, value, _)| nameless(value.clone())));
            outline.insertion_points.extend(
                record
                    .has(Field::Id)
                    .then(|| InsertionPoint { end: record.span.end, model: record.clone() }),
            );
        }
        outline.records.push(record);
    }

    fn take_labels(&mut self, text: &str, vocabulary: &Vocabulary) {
        let labels: Vec<_> = self.labelled.iter().map(|(label, ..)| label.clone()).collect();
        for (field, (label, value, end)) in
            vocabulary.fields(&labels).into_iter().zip(self.labelled.clone())
        {
            if field == Some(Field::Id) {
                if self.has_id() || !is_id(&text[value.clone()]) {
                    continue;
                }
                self.record.cells.retain(|cell| cell.field != field);
            }
            let is_long = matches!(field, Some(Field::Steps | Field::Expected));
            self.record.cells.push(Cell {
                field,
                label,
                span: if is_long { value.start..end } else { value },
            });
        }
    }
}

/// The id and the summary in a heading. A date or a year before them is neither.
fn title_cells(text: &str, title: Span) -> Vec<Cell> {
    static DATE: LazyLock<Regex> = LazyLock::new(|| {
        let (day, year) = ("[0-9]{1,2}", "(?:19|20)[0-9]{2}");
        let month = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*";
        pattern(&format!(
            r"^[^\p{{L}}\p{{N}}#]*(?:{year}[-/.年 ]+{day}(?:[-/.月 ]+{day}日?|月)?|{day}[-/.]{day}[-/.]{year}|{day}\.? {month},? {year}|{year}[ /-]+(?:{month}|Q[1-4]|W{day})|{year}(?:年|\s*$))"
        ))
    });
    static TITLE: LazyLock<Regex> = LazyLock::new(|| {
        let lead = r"[^\p{L}\p{N}#]*";
        pattern(&format!(
            r"^{lead}(?:(?:(?:[0-9]+[.)] |\[[^\]]*\]){lead})??(?:(?i:bug|issue):? )??(?<id>{NAMED})|(?<number>{NUMBER}))(?-u:\b)(?:\]\([^)]*\))?[\s\]*`~:：.、—–-]*(?<summary>.*)"
        ))
    });
    let start = title.start + DATE.find(&text[title.clone()]).map_or(0, |date| date.end());
    let found = TITLE.captures(&text[start..title.end]);
    // A number after a date is the time of day, or a count.
    let Some(found) = found.filter(|it| start == title.start || it.name("id").is_some()) else {
        return Vec::new();
    };
    let cell = |(name, field): (&str, Field)| {
        let part = found.name(name)?;
        let span = markup::trimmed(text, start + part.start()..start + part.end());
        Some(Cell { field: Some(field), label: name.to_owned(), span })
    };
    [("id", Field::Id), ("number", Field::Id), ("summary", Field::Summary)]
        .into_iter()
        .filter_map(cell)
        .collect()
}

/// `- **Status**: Open`, several of those on a line, `| Status | Open |`, or `#### Status` alone.
fn labelled(text: &str, line: &Line) -> Vec<(String, Span)> {
    static LABEL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?:^[^\p{L}\p{N}]*|\s[|·•]\s+[*_]*|[\s,;，；]\s*\*\*)(\p{L}[\p{L} /()]{0,30}?)(?:[*_]*\s*[:：](?:\*\*|__)?)",
        )
    });
    let (start, content) = (line.span.start, &text[line.span.clone()]);
    if let Some(level) = level(content).filter(|_| !content.contains([':', '：'])) {
        return vec![(
            content.trim_start()[level..].trim().to_owned(),
            line.span.end..line.span.end,
        )];
    }
    if let Some(cells) =
        markup::cells(text, line.span.clone()).filter(|_| content.trim_start().starts_with('|'))
    {
        let pairs = cells.chunks_exact(2);
        return pairs.map(|pair| (text[pair[0].clone()].to_owned(), pair[1].clone())).collect();
    }
    let labels: Vec<_> =
        LABEL.captures_iter(content).map(|it| (it.get_match().range(), it[1].to_owned())).collect();
    if labels.first().is_none_or(|(first, _)| first.start > 0) {
        return Vec::new();
    }
    let ends = labels.iter().skip(1).map(|(next, _)| next.start).chain([content.len()]);
    let value = |((at, label), end): (&(Span, String), usize)| {
        // In `**Status: Open**` the emphasis closes after the value.
        let is_open = content[at.clone()].matches("**").count() == 1;
        let inner = content[at.end..end].trim_end();
        let inner = inner.strip_suffix("**").filter(|_| is_open).unwrap_or(inner);
        (label.clone(), markup::trimmed(text, start + at.end..start + at.end + inner.len()))
    };
    labels.iter().zip(ends).map(value).collect()
}

/// Whether its value is a word or two, and no free text.
pub(super) fn is_short(field: Field) -> bool {
    use Field::{Date, Id, Layer, Priority, Severity, Status};
    matches!(field, Id | Status | Priority | Severity | Layer | Date)
}

/// `Status: Open, Priority: P0` is two values. Free text, as in `Actual: it fails, status: 500`, is
/// one, and so is a status with a remark that matters, as in `Status: Fixed, reopened: in May`.
fn split_at_commas(whole: Labelled, text: &str, vocabulary: &Vocabulary) -> Vec<Labelled> {
    static LABEL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"[(（][^()（）]*[)）]|[,;，；]\s*(?<label>\p{L}[\p{L} /]{0,30}?)\s*[:：]")
    });
    let (mut label, Span { mut start, end }, below) = whole.clone();
    let origin = start;
    let found: Vec<_> = LABEL
        .captures_iter(&text[start..end])
        .filter_map(|it| {
            let (name, at) = (it.name("label")?.as_str(), it.get_match());
            Some((name, vocabulary.field(name), origin + at.start()..origin + at.end()))
        })
        .collect();
    let Some((.., first)) =
        found.first().filter(|_| vocabulary.field(&label).is_some_and(is_short))
    else {
        return vec![whole];
    };
    let known = found.iter().position(|(_, field, _)| field.is_some()).unwrap_or(found.len());
    let remarks = &text[first.start..found.get(known).map_or(end, |(.., at)| at.start)];
    let mut parts = Vec::new();
    for (name, field, at) in &found[if vocabulary.is_harmless(remarks) { 0 } else { known }..] {
        parts.push((label, markup::trimmed(text, start..at.start), at.start));
        (label, start) = ((*name).to_owned(), at.end);
        if field.is_some_and(|field| !is_short(field)) {
            break;
        }
    }
    parts.push((label, markup::trimmed(text, start..end), below));
    parts
}
