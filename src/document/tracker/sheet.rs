//! CSV and TSV, as spreadsheets save them.

use super::grid::{Grid, Row};
use super::record::{Form, Outline, Section};
use super::vocabulary::Vocabulary;
use crate::document::limits::{self, MOST_CELLS};
use crate::document::markup::{self, Span};
use crate::error::Result;

pub(super) fn outline(text: &str, vocabulary: &Vocabulary) -> Result<Outline> {
    read(text, vocabulary, true)
}

/// The separator is the one under which some row is a header. Rows above that are titles.
pub(super) fn read(text: &str, vocabulary: &Vocabulary, needs_status: bool) -> Result<Outline> {
    let header = |row: &Row| {
        Grid::under(row, Form::Sheet, Section::default(), text, vocabulary)
            .filter(|grid| grid.is_complete() || !needs_status)
    };
    let first_header = |separator: char| {
        let mut wide =
            rows(text, separator).filter(|row| (2..=MOST_CELLS).contains(&row.cells.len()));
        Some((wide.find(|row| header(row).is_some())?.line, separator))
    };
    let separators = [',', ';', '\t', '|'].into_iter().filter(|it| text.contains(*it));
    let mut outline = Outline::default();
    let Some((_, separator)) = separators.filter_map(first_header).min() else {
        return Ok(outline);
    };
    let mut grid: Option<Grid> = None;
    for row in rows(text, separator) {
        limits::check_row(row.cells.len(), row.line)?;
        let holds_bug = grid.as_ref().is_some_and(|grid| grid.holds_bug(&row));
        match (if holds_bug { None } else { header(&row) }, &grid) {
            (Some(new), _) => grid.insert(new).open(row.span.end, &mut outline),
            (None, Some(grid)) => grid.add(&row, Section::default(), &mut outline)?,
            (None, None) => {}
        }
    }
    Ok(outline)
}

fn rows(text: &str, separator: char) -> impl Iterator<Item = Row> {
    let (mut at, mut line) = (markup::lines(text).next().map_or(text.len(), |it| it.start), 1);
    std::iter::from_fn(move || {
        let (start, mut cells) = (Some(at).filter(|at| *at < text.len())?, Vec::new());
        loop {
            let cell = cell_at(text, at, separator);
            at = cell.end;
            cells.push(markup::trimmed(text, cell));
            if !text[at..].starts_with(separator) {
                break;
            }
            at += separator.len_utf8();
        }
        let row = Row { line, span: start..at, cells };
        line += u32::try_from(markup::lines(&text[start..at]).count().max(1)).ok()?;
        at += markup::ending_at(text, at).len();
        Some(row)
    })
}

/// A quote that does not close at the end of a cell is only a character, so it hides no row.
fn cell_at(text: &str, start: usize, separator: char) -> Span {
    let (rest, ends) = (&text[start..], [separator, '\r', '\n']);
    let closes_cell = |end: &usize| {
        rest[*end..].trim_start_matches(' ').chars().next().is_none_or(|c| ends.contains(&c))
    };
    let from = quoted_length(rest).filter(closes_cell).unwrap_or(0);
    start..start + rest[from..].find(ends).map_or(rest.len(), |end| from + end)
}

fn quoted_length(cell: &str) -> Option<usize> {
    let mut rest = cell.trim_start_matches(' ').strip_prefix('"')?;
    loop {
        rest = rest.split_once('"')?.1;
        match rest.strip_prefix('"') {
            Some(after_doubled) => rest = after_doubled,
            None => return Some(cell.len() - rest.len()),
        }
    }
}
