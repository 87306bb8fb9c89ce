//! Markdown: tables of bugs, a heading for each bug, or both in one file.

use std::sync::LazyLock;

use regex::Regex;

use super::grid::{Grid, Row};
use super::heading::{self, Line};
use super::record::{Form, Outline, Record, Section};
use super::title;
use super::vocabulary::Vocabulary;
use crate::document::limits;
use crate::document::markup::{self, pattern};
use crate::error::{Error, Result};

pub(super) fn outline(text: &str, vocabulary: &Vocabulary) -> Result<Outline> {
    let lines = lines(text)?;
    let (outline, titles) = Default::default();
    let mut reader = Reader { text, vocabulary, outline, titles, grid: None, heading: None };
    let mut lines = lines.iter().peekable();
    while let Some(line) = lines.next() {
        let rule = lines.next_if(|next| !line.is_hidden && is_rule(&text[next.span.clone()]));
        reader.read(line, rule)?;
    }
    reader.end_heading();
    reader.outline.records.sort_by_key(|record| record.line);
    Ok(reader.outline)
}

struct Reader<'a> {
    text: &'a str,
    vocabulary: &'a Vocabulary,
    outline: Outline,
    /// The headings above, with their levels.
    titles: Vec<(usize, Section)>,
    /// The last table. Rows go on after a blank line, as their authors meant them to.
    grid: Option<Grid<'a>>,
    /// The last heading, and the lines under it.
    heading: Option<(Record, Vec<&'a Line>)>,
}

impl<'a> Reader<'a> {
    /// `rule` is the next line, if that makes this one a table's header.
    fn read(&mut self, line: &'a Line, rule: Option<&Line>) -> Result<()> {
        let is_taken = match heading::level(&self.text[line.span.clone()]) {
            _ if line.is_hidden => false,
            Some(level) => self.take_heading(line, level),
            None => self.take_row(line, rule)?,
        };
        // Outside a bug, `| Status | Meaning |` heads a legend.
        if !is_taken && (rule.is_none() || self.is_in_bug()) {
            self.heading.iter_mut().for_each(|(_, body)| body.push(line));
        }
        Ok(())
    }

    /// False for a part of a bug, such as "Steps to reproduce".
    fn take_heading(&mut self, line: &Line, level: usize) -> bool {
        let is_deeper = self.titles.last().is_some_and(|(above, _)| *above < level);
        self.titles.retain(|(above, _)| *above < level);
        let mut section = self.section();
        let mut record = heading::begin(self.text, line, level, section);
        if !record.is_named(self.text) {
            if is_deeper && self.is_in_bug() {
                return false;
            }
            let title = &self.text[record.title.clone()];
            (section, record.is_label) = title::section(title, section, self.vocabulary);
            // The document's own title, "Open and fixed bugs", says nothing about any one of them.
            if self.heading.is_none() && level == 1 {
                section = Section { priority: section.priority, ..Section::default() };
            }
        }
        self.end_heading();
        self.titles.push((level, section));
        self.heading = Some((record, Vec::new()));
        true
    }

    /// Whether the line is a row or the header of a table of bugs.
    fn take_row(&mut self, line: &Line, rule: Option<&Line>) -> Result<bool> {
        let (content, section) = (&self.text[line.span.clone()], self.section());
        let cells = markup::cells(self.text, line.span.clone()).filter(|_| !is_rule(content));
        let Some(cells) = cells else { return Ok(false) };
        limits::check_row(cells.len(), line.number)?;
        let row = Row { line: line.number, span: line.span.clone(), cells };
        if !self.grid.as_ref().is_some_and(|grid| grid.holds_bug(&row)) {
            let header = Grid::under(&row, Form::Table, section, self.text, self.vocabulary)
                .filter(|grid| grid.is_complete() || rule.is_some() && !self.is_in_bug());
            if let Some(grid) = header {
                grid.open(rule.unwrap_or(line).span.end, &mut self.outline);
                self.grid = Some(grid);
                return Ok(true);
            }
            // Without an id, a row is the table's only until the next header or heading.
            let heading = self.heading.as_ref().map_or(0, |(record, _)| record.line);
            self.grid.take_if(|_| rule.is_some());
            let is_near = self.grid.as_ref().is_some_and(|grid| grid.line() > heading);
            if !is_near || !content.trim_start().starts_with('|') {
                return Ok(false);
            }
        }
        self.grid.iter().try_for_each(|grid| grid.add(&row, section, &mut self.outline))?;
        Ok(true)
    }

    fn end_heading(&mut self) {
        if let Some((mut record, body)) = self.heading.take() {
            heading::complete(&mut record, &body, self.text, self.vocabulary);
            self.outline.records.push(record);
        }
    }

    fn is_in_bug(&self) -> bool {
        self.heading.as_ref().is_some_and(|(record, _)| record.is_named(self.text))
    }

    fn section(&self) -> Section {
        self.titles.last().map(|(_, section)| *section).unwrap_or_default()
    }
}

fn lines(text: &str) -> Result<Vec<Line>> {
    let mut lines = Vec::<Line>::new();
    let mut open: Option<(u32, &str)> = None;
    for (span, number) in markup::lines(text).zip(1..) {
        let content = text[span.clone()].trim();
        let opened = open.is_none().then(|| closer_for(content)).flatten();
        lines.push(Line { number, span, is_hidden: open.is_some() || opened.is_some() });
        open = open.or(opened.map(|closer| (number, closer))).filter(
            |(since, closer)| match *closer {
                "-->" => !content.contains(closer),
                fence => {
                    *since == number
                        || !(content.starts_with(fence)
                            && content.trim_matches(['`', '~']).is_empty())
                }
            },
        );
    }
    let Some((line, closer)) = open else { return Ok(lines) };
    let message = "this code block or comment never ends, so it would hide every bug below it";
    Err(Error::bad_input(message, format!("close it with {closer}")).at("", Some(line)))
}

/// What ends the code block or comment that this line begins.
fn closer_for(line: &str) -> Option<&str> {
    if line.starts_with("<!--") {
        return Some("-->");
    }
    let mark = line.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    let (fence, rest) = line.split_at(line.len() - line.trim_start_matches(mark).len());
    (fence.len() >= 3 && !rest.contains(mark)).then_some(fence)
}

/// The line of dashes under a table's header.
fn is_rule(line: &str) -> bool {
    static RULE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^[\s>]*\|?(\s*:?-+:?\s*\|)+(\s*:?-+:?)?\s*$"));
    RULE.is_match(line)
}
