//! Bug ids: `BUG-12`, `P1-4`, `Bug 7`, `#3` or a bare number.

use std::sync::LazyLock;

use regex::Regex;

use crate::document::markup::{pattern, visible};

/// With a series before the number, so that it can be told from ordinary words.
pub(in crate::document) const NAMED: &str = r"(?:[A-Za-z][A-Za-z0-9]*[-_])+[0-9]+[a-z]?|(?i:bug|issue|defect|缺陷|问题) ?#?[0-9]+|#[0-9]+|[A-Z]+[0-9]{2,}";

/// The id in a cell. One that is struck out is still that id.
pub(super) fn clean(cell: &str) -> String {
    visible(&cell.replace("~~", "")).trim_matches(['[', ']']).to_owned()
}

pub(super) fn is_id(cell: &str) -> bool {
    static ID: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("^(?:{NAMED}|[0-9]+)$")));
    ID.is_match(&clean(cell))
}

/// `BUG-` and `012`.
pub(super) fn split(id: &str) -> (&str, &str) {
    id.split_at(id.trim_end_matches(|c: char| c.is_ascii_digit()).len())
}

/// The id after the highest of the most used series. `ids` holds those of bugs long gone too.
pub(super) fn next<'a>(ids: impl Iterator<Item = &'a str>) -> String {
    // In `P1-4` the series is a priority, which a new bug need not share.
    let is_priority = |series: &str| matches!(series.as_bytes(), [b'P', b'0'..=b'9', b'-']);
    let mut all = std::collections::BTreeMap::<String, (usize, &str, u64, usize)>::new();
    for (series, digits) in ids.map(split).filter(|(series, _)| !is_priority(series)) {
        if let Ok(number) = digits.parse::<u64>() {
            let (uses, _, highest, width) =
                all.entry(series.to_uppercase()).or_insert((0, series, 0, digits.len()));
            (*uses, *highest, *width) = (*uses + 1, number.max(*highest), digits.len().min(*width));
        }
    }
    let (_, series, highest, width) = all.into_values().max().unwrap_or((0, "BUG-", 0, 3));
    format!("{series}{:0width$}", highest.saturating_add(1))
}
