//! Markdown: tables of bugs, a heading for each bug, or both in one file.

use std::sync::LazyLock;

use regex::Regex;

use super::grid::{Grid, Row};
use super::heading::{self, Entry};
use super::record::{Form, Line, Outline, Section};
use super::title::{self, Title};
use super::vocabulary::Vocabulary;
use crate::document::limits;
use crate::document::markup::{self, pattern};
use crate::error::{Error, Result};

pub(super) fn outline(text: &str, vocabulary: &Vocabulary) -> Result<Outline> {
    let mut reader = Reader {
        text,
        vocabulary,
        outline: Outline::default(),
        titles: Vec::new(),
        section: Section::default(),
        grid: None,
        entry: None,
    };
    let lines = lines(text)?;
    let mut lines = lines.iter().peekable();
    while let Some(line) = lines.next() {
        let rule = lines.next_if(|next| !line.is_hidden && is_rule(&text[next.span.clone()]));
        reader.read(line, rule)?;
    }
    reader.close_entry();
    reader.outline.records.sort_by_key(|record| record.line);
    Ok(reader.outline)
}

struct Reader<'a> {
    text: &'a str,
    vocabulary: &'a Vocabulary,
    outline: Outline,
    /// The headings above, with their levels.
    titles: Vec<(usize, Section)>,
    /// That of the last heading, or of a caption under it.
    section: Section,
    /// The last table. Rows go on after a blank line, as their authors meant them to.
    grid: Option<Grid<'a>>,
    entry: Option<Entry>,
}

impl Reader<'_> {
    /// `rule` is the next line, if that makes this one a table's header.
    fn read(&mut self, line: &Line, rule: Option<&Line>) -> Result<()> {
        let content = &self.text[line.span.clone()];
        if !line.is_hidden {
            if let Some(level) = heading::level(content) {
                self.begin_section(line, level);
                return Ok(());
            }
            if let Some(row) = row(self.text, line).filter(|_| !is_rule(content))
                && self.take_row(&row, rule)?
            {
                self.entry.iter_mut().for_each(Entry::add_break);
                return Ok(());
            }
            if is_caption(content.trim(), line) && !self.entry.as_ref().is_some_and(Entry::has_id) {
                let above = self.under_heading();
                let own = Title::read(content, self.vocabulary).under(above);
                self.enter(Section { priority: above.priority, ..own });
            }
        }
        // Outside a bug, `| Status | Meaning |` heads a legend.
        if let Some(entry) = self.entry.as_mut().filter(|entry| rule.is_none() || entry.has_id()) {
            entry.extend(self.text, line);
        }
        Ok(())
    }

    /// Whether the row belongs to a table of bugs.
    fn take_row(&mut self, row: &Row, rule: Option<&Line>) -> Result<bool> {
        limits::check_row(row.cells.len(), row.line)?;
        let is_header =
            rule.is_some() || self.grid.as_ref().is_none_or(|grid| grid.is_ended_by(row));
        if is_header {
            let grid = Grid::under(row, Form::Table, self.section, self.text, self.vocabulary);
            if let Some(grid) = grid.filter(|grid| rule.is_some() || grid.is_complete()) {
                grid.open(rule.map_or(row.span.end, |rule| rule.span.end), &mut self.outline);
                self.grid = Some(grid);
                return Ok(true);
            }
        }
        let is_piped = self.text[row.span.clone()].trim_start().starts_with('|');
        let is_in_entry = self
            .entry
            .as_ref()
            .zip(self.grid.as_ref())
            .is_some_and(|(entry, grid)| entry.has_id() && entry.line() > grid.line());
        let fits =
            |grid: &Grid| !is_header && !is_in_entry && (is_piped || grid.is_as_wide_as(row));
        match &self.grid {
            Some(grid) if grid.holds_bug(row) || fits(grid) => {
                grid.add(row, &mut self.outline).map(|()| true)
            }
            _ => {
                self.grid.take_if(|_| is_header);
                Ok(false)
            }
        }
    }

    fn begin_section(&mut self, line: &Line, level: usize) {
        let is_first = self.entry.is_none();
        self.titles.retain(|(above, _)| *above < level);
        let above = self.under_heading();
        let mut entry = Entry::at(self.text, line, level, above);
        if let Some(outer) = self.entry.as_mut().filter(|outer| outer.takes_in(&entry)) {
            // A part of a bug has no state or priority of its own.
            if !title::tags(self.text, entry.title(), self.vocabulary).is_empty()
                || title::priority_in(&self.text[entry.title()], self.vocabulary).is_some()
            {
                outer.add_break();
            }
            outer.extend(self.text, line);
            return;
        }
        self.close_entry();
        let mut section = above;
        if !entry.has_id() {
            section = Title::read(&self.text[entry.title()], self.vocabulary).under(above);
            // The document's own title, "Open and fixed bugs", says nothing about any one of them.
            if is_first && level == 1 {
                section = Section { priority: section.priority, ..above };
                entry.mark_as_document_title();
            }
        }
        section.heading = line.number;
        self.titles.push((level, section));
        self.enter(section);
        self.entry = Some(entry);
    }

    fn enter(&mut self, section: Section) {
        self.section = section;
        self.grid.iter_mut().for_each(|grid| grid.move_to(section));
    }

    fn close_entry(&mut self) {
        if let Some(entry) = self.entry.take() {
            entry.close(self.text, self.vocabulary, &mut self.outline);
        }
    }

    fn under_heading(&self) -> Section {
        self.titles.last().map(|(_, section)| *section).unwrap_or_default()
    }
}

fn lines(text: &str) -> Result<Vec<Line>> {
    let mut lines = Vec::<Line>::new();
    let mut open: Option<(u32, &str)> = None;
    for (span, number) in markup::lines(text).zip(1..) {
        let content = text[span.clone()].trim();
        let opened = open.is_none().then(|| closer_for(content)).flatten();
        if let Some(last) = lines.last_mut() {
            last.is_underlined = is_underline(&text[span.clone()]);
        }
        let is_hidden = open.is_some() || opened.is_some();
        lines.push(Line { number, span, is_hidden, is_underlined: false });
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
pub(super) fn is_rule(line: &str) -> bool {
    static RULE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^[\s>]*\|?(\s*:?-+:?\s*\|)+(\s*:?-+:?)?\s*$"));
    RULE.is_match(line)
}

fn is_underline(line: &str) -> bool {
    line.starts_with(['=', '-'])
        && line.len() >= 3
        && line.trim_end().trim_matches(['=', '-']).is_empty()
}

/// A line such as `**Still open:**`, which names what follows it.
fn is_caption(content: &str, line: &Line) -> bool {
    let is_bold = content.starts_with("**") && content.ends_with("**");
    let is_marked = is_bold
        || content.starts_with("<summary")
        || content.trim_end_matches('*').ends_with([':', '：']);
    let is_entry = ["- ", "* ", "+ ", "|"].iter().any(|mark| content.starts_with(mark));
    !content.is_empty() && !is_entry && (line.is_underlined || is_marked)
}

fn row(text: &str, line: &Line) -> Option<Row> {
    let cells = markup::cells(text, line.span.clone())?;
    Some(Row { line: line.number, span: line.span.clone(), cells })
}
