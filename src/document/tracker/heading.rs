//! A bug under a heading of its own, with its values on labelled lines.

use std::sync::LazyLock;

use regex::Regex;

use super::id::{NAMED, is_id};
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
}

/// A label, its value, and where the text below that label ends.
type Labelled = (String, Span, usize);

impl Entry {
    pub fn at(text: &str, line: &Line, level: usize, section: Section) -> Self {
        static TITLE: LazyLock<Regex> = LazyLock::new(|| {
            let lead = r"[^\p{L}\p{N}#]*";
            pattern(&format!(
                r"^ *#+{lead}(?:(?:(?:[0-9]+[.)] |\[[^\]]*\]){lead})??(?:(?i:bug|issue):? )??(?<id>{NAMED})|(?<number>[0-9]+))(?-u:\b)(?:\]\([^)]*\))?[\s\]*`~:：.、—–-]*(?<summary>.*)"
            ))
        });
        let cells = cells_of(&TITLE, text, line);
        let record = Record {
            form: Form::Heading(level),
            line: line.number,
            span: line.span.clone(),
            cells,
            section,
        };
        Self { record, level, labelled: Vec::new() }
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
        if content.chars().all(|c| "-*_ ".contains(c)) {
            return;
        }
        self.record.span.end = line.span.end;
        let found = if line.is_hidden { Vec::new() } else { labelled(text, line) };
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

    pub fn close(mut self, text: &str, vocabulary: &Vocabulary, outline: &mut Outline) {
        let has_id = self.has_id();
        self.labelled = self
            .labelled
            .into_iter()
            .flat_map(|it| split_at_commas(it, text, vocabulary))
            .collect();
        self.take_labels(text, vocabulary);
        let Self { record, level, labelled } = self;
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
            let nameless =
                |span| Record { cells: vec![Cell { span, ..status.clone() }], ..record.clone() };
            outline.records.extend(others.map(|(_, value, _)| nameless(value.clone())));
            outline.insertion_points.extend(
                record
                    .has(Field::Id)
                    .then(|| InsertionPoint { end: record.span.end, model: record.clone() }),
            );
        }
        let signs = [record.has(Field::Id), record.has(Field::Status), record.has_priority()];
        let says_open =
            level > 1 && record.cell(Field::Status).is_some_and(|cell| is_open(&cell.span));
        if has_id || says_open || signs.into_iter().filter(|sign| *sign).count() > 1 {
            outline.records.push(record);
        }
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

/// A list item such as `- [ ] BUG-7 ...`, which says that a bug is open and has no status to update.
pub(super) fn unticked(text: &str, line: &Line, section: Section) -> Option<Record> {
    static ITEM: LazyLock<Regex> = LazyLock::new(|| {
        pattern(&format!(r"^\s*[-*+] \[ \] [^\p{{L}}\p{{N}}#]*(?<id>{NAMED})(?<summary>.*)"))
    });
    let cells = Some(cells_of(&ITEM, text, line)).filter(|cells| !cells.is_empty())?;
    Some(Record { form: Form::Table, line: line.number, span: line.span.clone(), cells, section })
}

fn cells_of(pattern: &Regex, text: &str, line: &Line) -> Vec<Cell> {
    let Some(found) = pattern.captures(&text[line.span.clone()]) else { return Vec::new() };
    let cell = |(name, field): (&str, Field)| {
        let part = found.name(name)?;
        let span =
            markup::trimmed(text, line.span.start + part.start()..line.span.start + part.end());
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

/// `Status: Open, Priority: P0` is two values. Free text, as in `Actual: it fails, status: 500`, is
/// one, and so is a status with a remark that matters, as in `Status: Fixed, reopened: in May`.
fn split_at_commas(whole: Labelled, text: &str, vocabulary: &Vocabulary) -> Vec<Labelled> {
    static LABEL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"[(（][^()（）]*[)）]|[,;，；]\s*(?<label>\p{L}[\p{L} /]{0,30}?)\s*[:：]")
    });
    let is_short = |field| {
        use Field::{Date, Id, Layer, Priority, Severity, Status};
        matches!(field, Id | Status | Priority | Severity | Layer | Date)
    };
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
