//! Sections, columns and lists.

use crate::text::{line, plain};
use crate::view::history::Table;
use crate::view::{FAINT, STRONG, paint};

const MOST_LISTED: usize = 20;

pub(super) fn joined(mut sections: Vec<String>) -> String {
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

pub(super) fn section(title: &str, rows: impl Iterator<Item = String>) -> String {
    let rows: String = rows.map(|row| format!("  {}\n", row.replace('\n', "\n    "))).collect();
    if rows.is_empty() { rows } else { format!("{}\n{rows}", paint(STRONG, title)) }
}

pub(super) fn columns(rows: Vec<(String, String)>) -> impl Iterator<Item = String> {
    let width = rows.iter().map(|(left, _)| left.chars().count()).max().unwrap_or(0);
    rows.into_iter()
        .map(move |(left, right)| format!("{:<width$}  {}", plain(&left), plain(&right)))
}

pub(super) fn table(table: &Table) -> String {
    let head = table.head.iter().map(ToString::to_string).collect();
    let cells = table.rows.iter().map(|row| row.iter().map(|cell| line(cell)).collect());
    let rows: Vec<Vec<_>> = std::iter::once(head).chain(cells).collect();
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<_> = (0..table.head.len()).map(width).collect();
    let padded = |(index, row): (usize, &Vec<String>)| {
        let row: String =
            row.iter().zip(&widths).map(|(cell, width)| format!("{cell:<width$}  ")).collect();
        if index == 0 { paint(FAINT, row.trim_end()) } else { row.trim_end().to_owned() }
    };
    section(table.title, rows.iter().enumerate().filter(|_| !table.rows.is_empty()).map(padded))
}

pub(super) fn capped(mut rows: Vec<String>) -> impl Iterator<Item = String> {
    let rest = rows.split_off(rows.len().min(MOST_LISTED)).len();
    rows.into_iter().chain((rest > 0).then(|| format!("and {rest} more; `--json` lists them all")))
}
