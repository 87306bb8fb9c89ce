//! Markdown: tables of bugs, a heading for each bug, or both in one file.

use std::sync::LazyLock;

use regex::Regex;

use super::grid::{Grid, Row};
use super::heading::{self, Entry};
use super::item;
use super::record::{Form, Line, Mark, Outline, Section, Topic};
use super::title::Title;
use super::vocabulary::Vocabulary;
use crate::document::limits;
use crate::document::markup::{self, pattern};
use crate::domain::Field;
use crate::error::{Error, Result};

pub(super) fn outline(text: &str, vocabulary: &Vocabulary) -> Result<Outline> {
    let mut reader = Reader {
        text,
        vocabulary,
        outline: Outline::default(),
        titles: Vec::new(),
        section: Section::default(),
        is_after_bugs: false,
        grid: None,
        entry: None,
    };
    let lines = lines(text)?;
    let mut lines = lines.iter().peekable();
    while let Some(line) = lines.next() {
        let rule = lines.next_if(|next| !line.is_hidden && is_rule(&text[next.span.clone()]));
        let is_underlined = lines.peek().is_some_and(|next| is_underline(&text[next.span.clone()]));
        reader.read(line, rule, is_underlined)?;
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
    /// Rows of bugs have come since the last heading.
    is_after_bugs: bool,
    /// The last table. Rows go on after a blank line, as their authors meant them to.
    grid: Option<Grid<'a>>,
    entry: Option<Entry>,
}

impl Reader<'_> {
    /// `rule` is the next line, if that makes this one a table's header.
    fn read(&mut self, line: &Line, rule: Option<&Line>, is_underlined: bool) -> Result<()> {
        let content = &self.text[line.span.clone()];
        if !line.is_hidden {
            if let Some(level) = heading::level(content) {
                self.begin_section(line, level);
                return Ok(());
            }
            let row = row(self.text, line).filter(|_| !is_rule(content));
            if let Some(row) = &row
                && self.take_row(row, rule)?
            {
                self.is_after_bugs = true;
                return Ok(());
            }
            match row.filter(|_| content.trim_start_matches([' ', '\t', '>']).starts_with('|')) {
                _ if rule.is_some() => {}
                Some(row) => {
                    self.outline.records.extend(item::stray_row(self.text, &row, self.section))
                }
                None => self.take_line(line, is_underlined),
            }
        }
        // Outside a bug, `| Status | Meaning |` heads a legend.
        if let Some(entry) = self.entry.as_mut().filter(|entry| rule.is_none() || entry.has_id()) {
            entry.extend(self.text, line);
        }
        Ok(())
    }

    /// A list item becomes a record. A caption such as `**Still open:**` names what follows it.
    fn take_line(&mut self, line: &Line, is_underlined: bool) {
        let content = &self.text[line.span.clone()];
        let is_in_bug = self.entry.as_ref().is_some_and(Entry::has_id);
        let mut section = self.section;
        if self.is_after_bugs && section.topic == Topic::Unknown {
            section.topic = Topic::Bugs;
        }
        if let Some(item) = item::at(self.text, line, section) {
            let is_nested = content.starts_with("  ") && item.form != Form::Item(Mark::Unticked);
            let follows_item = || {
                self.outline.records.last().is_some_and(|it| {
                    matches!(it.form, Form::Item(_)) && it.section.heading == section.heading
                })
            };
            if item.has(Field::Id) || !(is_in_bug || is_nested && follows_item()) {
                self.outline.records.push(item);
            }
        } else if !is_in_bug && is_caption(content.trim(), is_underlined) {
            let above = self.under_heading();
            let own = Title::read(content, self.vocabulary).under(above);
            self.enter(Section { priority: above.priority, ..own });
        }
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
        (self.entry, self.is_after_bugs) = (Some(entry), false);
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
    let mut lines = Vec::new();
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

fn is_underline(line: &str) -> bool {
    line.starts_with(['=', '-'])
        && line.len() >= 3
        && line.trim_end().trim_matches(['=', '-']).is_empty()
}

fn is_caption(line: &str, is_underlined: bool) -> bool {
    let is_bold = line.starts_with("**") && line.ends_with("**");
    let is_marked = is_bold
        || line.starts_with("<summary")
        || line.trim_end_matches('*').ends_with([':', '：']);
    !line.is_empty() && (is_underlined || is_marked)
}

fn row(text: &str, line: &Line) -> Option<Row> {
    let cells = markup::cells(text, line.span.clone())?;
    Some(Row { line: line.number, span: line.span.clone(), cells })
}
