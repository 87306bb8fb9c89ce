//! A bug under a heading of its own, with its values on labelled lines.

use std::sync::LazyLock;

use regex::Regex;

use super::id::{self, NAMED, NUMBER};
use super::record::{Cell, Form, Record, Section, is_short};
use super::vocabulary::Vocabulary;
use crate::document::markup::{self, Span, pattern};
use crate::domain::Field;

/// A line of a Markdown tracker.
pub(super) struct Line {
    pub number: u32,
    pub span: Span,
    /// Inside a code block or a comment.
    pub is_hidden: bool,
}

pub(super) fn level(line: &str) -> Option<usize> {
    let line = line.trim_start_matches(' ');
    let title = line.trim_start_matches('#');
    let level = line.len() - title.len();
    let is_title = title.starts_with(char::is_whitespace) || level > 1 && !title.is_empty();
    ((1..=6).contains(&level) && is_title).then_some(level)
}

/// The heading alone. It may turn out to be no bug.
pub(super) fn begin(text: &str, line: &Line, level: usize, section: Section) -> Record {
    let start = line.span.end - text[line.span.clone()].trim_start_matches(' ').len() + level;
    let title = markup::trimmed(text, start..line.span.end);
    let (form, cells) = (Form::Heading(level), title_cells(text, title.clone()));
    Record { title, ..Record::new(form, line.number, line.span.clone(), cells, section) }
}

/// Adds the lines under the heading to its record.
pub(super) fn complete(record: &mut Record, body: &[&Line], text: &str, vocabulary: &Vocabulary) {
    // Each value, and where the text below its label ends.
    let (mut values, mut breaks) = (Vec::<(Cell, usize)>::new(), Vec::new());
    let own_id = record.id(text);
    for line in body {
        if !line.is_hidden && begins_another(&own_id, line, text, vocabulary) {
            breaks.push(record.span.end);
        }
        if text[line.span.clone()].chars().all(|c| c.is_whitespace() || "-*_".contains(c)) {
            continue;
        }
        record.span.end = line.span.end;
        let found = if line.is_hidden { Vec::new() } else { labelled(text, line, vocabulary) };
        match values.last_mut() {
            Some((cell, end)) if found.is_empty() => {
                *end = line.span.end;
                if cell.span.is_empty() && !line.is_hidden {
                    cell.span = markup::trimmed(text, line.span.clone());
                }
            }
            _ => values.extend(found.into_iter().map(|cell| (cell.clone(), cell.span.end))),
        }
    }
    let labels: Vec<_> = values.iter().map(|(cell, _)| cell.label.clone()).collect();
    for (field, (mut cell, end)) in vocabulary.fields(&labels).into_iter().zip(values) {
        match field {
            Some(Field::Id) if id::is_named(&own_id) || !id::is_id(&text[cell.span.clone()]) => {
                continue;
            }
            Some(Field::Id) => record.cells.retain(|cell| cell.field != field),
            Some(Field::Steps | Field::Expected) => cell.span.end = end,
            _ => {}
        }
        record.cells.push(Cell { field, ..cell });
    }
    let stated = record.cell(Field::Status).map_or(0, |cell| cell.span.end);
    record.own_end = breaks.into_iter().find(|at| *at >= stated).unwrap_or(record.span.end);
}

/// A rule, another bug's id, an open task, or a subtitle that names no part of a report.
fn begins_another(own_id: &str, line: &Line, text: &str, vocabulary: &Vocabulary) -> bool {
    let content = text[line.span.clone()].trim();
    let is_another =
        |id: &str| id != own_id && (id::says_bug(id) || id::series(id) == id::series(own_id));
    let is_known = |cell: &Cell| vocabulary.field(&cell.label).is_some();
    content.len() >= 3 && content.chars().all(|c| "-=*_ ".contains(c))
        || id::opening(text, line.span.clone()).is_some_and(|id| is_another(&text[id]))
        || content.trim_start_matches(['-', '*', '+', ' ']).starts_with("[ ]")
        || level(content).is_some() && !labelled(text, line, vocabulary).iter().any(is_known)
}

/// The id and the summary in a heading. A date or a year before them is neither.
fn title_cells(text: &str, title: Span) -> Vec<Cell> {
    static DATE: LazyLock<Regex> = LazyLock::new(|| {
        let (day, year) = ("[0-9]{1,2}", "(?:19|20)[0-9]{2}");
        let month = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*";
        pattern(&format!(
            r"^[^\p{{L}}\p{{N}}#]*(?:{year}[-/.年 ]+{day}(?:[-/.月 ]+{day}日?|月)?|{day}[-/.]{day}[-/.]{year}|{day}[-/. ]+{month}[-/., ]+{year}|{day}[-/](?:{month}|{day})[-/]{day}|{year}[ /-]+(?:{month}|Q[1-4]|W{day})|{year}(?:年|(?-u:\b)))"
        ))
    });
    static TITLE: LazyLock<Regex> = LazyLock::new(|| {
        let lead = r"[^\p{L}\p{N}#]*";
        pattern(&format!(
            r"^{lead}(?:(?:(?:[0-9]+[.)] |\[[^\]]*\]){lead})??(?:(?i:bug|issue):? )??(?<id>{NAMED})|(?<number>{NUMBER}))(?-u:\b)(?:\]\([^)]*\))?[\]*`~]*(?:[\s\]*~:：.、—–-]|`\s)*(?<summary>.*)"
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
        Some(Cell::new(Some(field), name, span))
    };
    [("id", Field::Id), ("number", Field::Id), ("summary", Field::Summary)]
        .into_iter()
        .filter_map(cell)
        .collect()
}

/// `- **Status**: Open`, several of those on a line, `| Status | Open |`, or `#### Status` alone.
fn labelled(text: &str, line: &Line, vocabulary: &Vocabulary) -> Vec<Cell> {
    let (start, content) = (line.span.start, &text[line.span.clone()]);
    let cell = |label: &str, at, span| Cell { label_at: Some(at), ..Cell::new(None, label, span) };
    if let Some(level) = level(content).filter(|_| !content.contains([':', '：'])) {
        return vec![cell(
            content.trim_start()[level..].trim(),
            start,
            line.span.end..line.span.end,
        )];
    }
    if content.trim_start().starts_with('|') {
        let cells = markup::cells(text, line.span.clone()).unwrap_or_default();
        let pair = |it: &[Span]| cell(&text[it[0].clone()], it[0].start, it[1].clone());
        return cells.chunks_exact(2).map(pair).collect();
    }
    let labels = labels(content, vocabulary);
    let ends = labels.iter().skip(1).map(|(next, _)| next.start).chain([content.len()]);
    let value = |((at, label), end): (&(Span, &str), usize)| {
        // In `**Status: Open**` the emphasis closes after the value.
        let is_open = content[at.clone()].matches("**").count() == 1;
        let inner = content[at.end..end].trim_end();
        let inner = inner.strip_suffix("**").filter(|_| is_open).unwrap_or(inner);
        let span = markup::trimmed(text, start + at.end..start + at.end + inner.len());
        cell(label, start + at.start, span)
    };
    labels.iter().zip(ends).map(value).collect()
}

/// `Status: Open, Priority: P0` has two. Free text, as in `Actual: it fails, status: 500`, has one.
fn labels<'a>(line: &'a str, vocabulary: &Vocabulary) -> Vec<(Span, &'a str)> {
    static LABEL: LazyLock<Regex> = LazyLock::new(|| {
        let lead = r"^[^\p{L}\p{N}]*|\s[|·•]\s+[*_]*|[\s,;，；]\s*\*\*|(?<comma>[,;，；]\s*)";
        let label = r"\p{L}[\p{L} /]{0,30}?(?:\([\p{L} /]{0,30}\))?";
        let aside = "[(（][^()（）]*[)）]";
        pattern(&format!(r"(?:{lead})(?<label>{label})[*_]*\s*[:：](?:\*\*|__)?|{aside}"))
    });
    let (mut labels, mut takes_commas) = (Vec::new(), false);
    for found in LABEL.captures_iter(line) {
        let (at, Some(label)) = (found.get_match().range(), found.name("label")) else { continue };
        if labels.is_empty() && at.start > 0 {
            break;
        }
        if takes_commas || found.name("comma").is_none() {
            takes_commas = vocabulary.field(label.as_str()).map_or(takes_commas, is_short);
            labels.push((at, label.as_str()));
        }
    }
    labels
}
