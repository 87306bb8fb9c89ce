//! Bug ids: `BUG-12`, `BUG-R07`, `P1-4`, `Bug 7`, `#3`, or a bare number such as `7` or `1.2`.

use std::sync::LazyLock;

use regex::Regex;

use crate::document::markup::{Span, pattern, visible};

/// With a series before the number, so that it can be told from ordinary words.
pub(in crate::document) const NAMED: &str = r"(?:(?:[A-Za-z][A-Za-z0-9]*[-_])+(?:[0-9]+[A-Z]-)?|(?:[A-Za-z]+[-_])+[A-Z]{1,4}|(?i:bug|issue|defect|缺陷|问题) ?#?)[0-9]+(?:[-.][0-9]+)*[a-z]?|#[0-9]+|[A-Z]+[0-9]{2,}";
/// Sections and steps are numbered like this too. `P1` is a priority.
pub(super) const NUMBER: &str = r"[A-OQ-Z]?[0-9]+(?:\.[0-9]+)*";

/// The id in a cell. One that is struck out is still that id.
pub(super) fn clean(cell: &str) -> String {
    visible(&cell.replace("~~", "")).trim_matches(['[', ']']).to_owned()
}

pub(super) fn is_id(cell: &str) -> bool {
    static ID: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("^(?:{NAMED}|{NUMBER})$")));
    ID.is_match(&clean(cell))
}

/// Whether a cell that should hold an id holds words.
pub(super) fn is_title(cell: &str) -> bool {
    let begins_with_a_word =
        cell.split(' ').next().is_some_and(|it| !it.contains(char::is_numeric));
    begins_with_a_word && opening(cell, 0..cell.len()).is_none()
}

pub(in crate::document) fn is_named(id: &str) -> bool {
    static ID: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("^(?:{NAMED})$")));
    ID.is_match(id)
}

/// Whether `text` has a named id anywhere.
pub(super) fn is_in(text: &str) -> bool {
    static ID: LazyLock<Regex> = LazyLock::new(|| pattern(NAMED));
    ID.is_match(text)
}

/// Whether the series itself says that this is a bug, as `UTF-8` and `Sprint-3` do not.
pub(in crate::document) fn says_bug(id: &str) -> bool {
    let id = id.to_lowercase();
    ["bug", "issue", "defect", "缺陷", "问题"].iter().any(|word| id.contains(word))
}

/// The named id that `span` begins with, after any marks and tags.
pub(super) fn opening(text: &str, span: Span) -> Option<Span> {
    static ID: LazyLock<Regex> = LazyLock::new(|| {
        pattern(&format!(r"^(?:<[^>]*>|\s*[0-9]+[.)] |[^\p{{L}}\p{{N}}#])*({NAMED})(?-u:\b)"))
    });
    let id = ID.captures(&text[span.clone()])?.get(1)?;
    Some(span.start + id.start()..span.start + id.end())
}

/// `BUG-` and `012`.
pub(super) fn split(id: &str) -> (&str, &str) {
    id.split_at(id.trim_end_matches(|c: char| c.is_ascii_digit()).len())
}

/// `BUG-`, for `bug-012`.
pub(in crate::document) fn series(id: &str) -> String {
    split(id).0.to_uppercase()
}

/// The same for `7`, `#7` and `Bug #7`.
pub(in crate::document) fn key(id: &str) -> String {
    id.to_uppercase().trim_start_matches("BUG ").trim_start_matches('#').to_owned()
}

/// The next id in the series that `own` uses most, or else in `fresh`. It is above all of `used`.
pub(super) fn next<'a>(
    own: impl Iterator<Item = &'a str>,
    fresh: &'a str,
    used: impl Iterator<Item = &'a str>,
) -> String {
    // In `P1-4` the series is a priority, which a new bug need not share.
    let is_priority = |series: &str| matches!(series.as_bytes(), [b'P', b'0'..=b'9', b'-']);
    // A forge gives out `#432` itself.
    let is_foreign = |series: &str| series == "#" || series.eq_ignore_ascii_case("issue #");
    let mut all = std::collections::BTreeMap::<String, (usize, &str, usize)>::new();
    for (series, digits) in own.map(split).filter(|it| !is_priority(it.0) && !is_foreign(it.0)) {
        if !digits.is_empty() {
            let (uses, _, width) =
                all.entry(series.to_uppercase()).or_insert((0, series, digits.len()));
            (*uses, *width) = (*uses + 1, digits.len().min(*width));
        }
    }
    let (_, series, width) = all.into_values().max().unwrap_or((0, fresh, 3));
    let alike = used.map(split).filter(|it| key(it.0) == key(series));
    let highest: u64 = alike.filter_map(|(_, digits)| digits.parse().ok()).max().unwrap_or(0);
    format!("{series}{:0width$}", highest.saturating_add(1))
}
