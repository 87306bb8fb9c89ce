//! Sections, columns and lists.

use crate::text::plain;
use crate::view::{STRONG, paint};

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

pub(super) fn capped(mut rows: Vec<String>) -> impl Iterator<Item = String> {
    let rest = rows.split_off(rows.len().min(MOST_LISTED)).len();
    rows.into_iter().chain((rest > 0).then(|| format!("and {rest} more; `--json` lists them all")))
}
