//! Sections, columns and lists.

use unicode_width::UnicodeWidthStr;

use crate::text::{line, plain};
use crate::view::history::Table;
use crate::view::{FAINT, STRONG, paint};

const MOST_LISTED: usize = 20;
/// One long cell must not push the rest of every row off the screen.
const WIDEST_COLUMN: usize = 100;

pub(super) fn section(title: &str, rows: impl Iterator<Item = String>) -> String {
    let rows: String = rows.map(|row| format!("  {}\n", row.replace('\n', "\n    "))).collect();
    if rows.is_empty() { rows } else { format!("{}\n{rows}", paint(STRONG, title)) }
}

pub(super) fn columns(rows: Vec<(String, String)>) -> impl Iterator<Item = String> {
    let width = width_of(rows.iter().map(|(left, _)| left));
    rows.into_iter()
        .map(move |(left, right)| format!("{}  {}", pad(&plain(&left), width), plain(&right)))
}

pub(super) fn table(table: &Table) -> String {
    let head = table.head.iter().map(ToString::to_string).collect();
    let cells = table.rows.iter().map(|row| row.iter().map(|cell| line(cell)).collect());
    let rows: Vec<Vec<_>> = std::iter::once(head).chain(cells).collect();
    let width = |column: usize| width_of(rows.iter().map(|row| &row[column]));
    let widths: Vec<_> = (0..table.head.len()).map(width).collect();
    let padded = |(index, row): (usize, &Vec<String>)| {
        let row: String =
            row.iter().zip(&widths).map(|(cell, width)| pad(cell, *width) + "  ").collect();
        if index == 0 { paint(FAINT, row.trim_end()) } else { row.trim_end().to_owned() }
    };
    section(table.title, rows.iter().enumerate().filter(|_| !table.rows.is_empty()).map(padded))
}

fn width_of<'a>(cells: impl Iterator<Item = &'a String>) -> usize {
    cells.map(|cell| cell.width()).max().unwrap_or(0).min(WIDEST_COLUMN)
}

/// Rust's own padding counts characters, and a terminal gives some of them two columns.
fn pad(cell: &str, width: usize) -> String {
    cell.to_owned() + &" ".repeat(width.saturating_sub(cell.width()))
}

pub(super) fn capped(mut rows: Vec<String>) -> impl Iterator<Item = String> {
    let rest = rows.split_off(rows.len().min(MOST_LISTED)).len();
    rows.into_iter().chain((rest > 0).then(|| format!("and {rest} more; `--json` lists them all")))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_cell_of_any_length_is_shown_and_does_not_widen_the_others() {
        let rows = vec![("a".repeat(70_000), "b".into()), ("c".into(), "d".into())];
        let lengths: Vec<_> = super::columns(rows).map(|row| row.len()).collect();
        assert_eq!(lengths, [70_003, 103]);
    }

    #[test]
    fn wide_characters_take_two_columns() {
        let rows = vec![("字段".into(), "a".into()), ("abc".into(), "b".into())];
        assert_eq!(Vec::from_iter(super::columns(rows)), ["字段  a", "abc   b"]);
    }
}
