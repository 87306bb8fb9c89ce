//! Why a tracker cannot be read, and what to do about it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::record::Outline;
use super::sheet;
use super::vocabulary::Vocabulary;
use crate::config::FixConfig;
use crate::document::markup::{is_blank, one_line, visible};
use crate::domain::Field;
use crate::error::Error;
use crate::text;

fn at(line: u32, message: String, hint: impl Into<String>) -> Error {
    Error { line: Some(line), ..Error::bad_input(message, hint) }
}

/// Lines for `provegreen.toml`. They end the hint, so that they can be pasted as they are.
fn setting<'a>(table: &str, keys: impl IntoIterator<Item = &'a str>, value: &str) -> String {
    // A word is looked up by its start, so the start of a very long one will do.
    const LONGEST_KEY: usize = 160;
    const MOST_KEYS: usize = 20;
    let line = |key| {
        let key = one_line(&visible(key));
        let cut = key
            .get(LONGEST_KEY * 2..)
            .and_then(|_| key[..key.floor_char_boundary(LONGEST_KEY)].rfind(' '));
        let key = &key[..cut.unwrap_or(key.len())];
        (!is_blank(key)).then(|| format!("{} = \"{value}\"", serde_json::Value::from(key)))
    };
    let lines: BTreeSet<_> = keys.into_iter().filter_map(line).collect();
    new_table(table) + &Vec::from_iter(lines.into_iter().take(MOST_KEYS)).join("\n")
}

fn new_table(table: &str) -> String {
    format!("add this to provegreen.toml:\n[fix.{table}] \n")
}

/// Importing is a way out of every refusal. And TOML takes a table's name only once, so the hint
/// leaves out one that `config` has.
pub(super) fn with_ways_out(error: Error, path: &str, config: &FixConfig) -> Error {
    let path = shlex::try_quote(path).unwrap_or(path.into());
    let mut hint =
        format!("have an agent read it with `provegreen fix --import {path}`, or {}", error.hint);
    let tables = [
        ("states", config.states.len()),
        ("priorities", config.priorities.len()),
        ("columns", config.columns.len()),
    ];
    for (table, _) in tables.into_iter().filter(|(_, entries)| *entries > 0) {
        let old_table = format!("add this to `[fix.{table}]` in provegreen.toml:\n");
        hint = hint.replace(&new_table(table), &old_table);
    }
    Error { hint, ..error }
}

const OTHER_NAMES: &str = "`[fix.columns]` in provegreen.toml takes other names for it";

/// Where nothing has a status, the hint gives the setting for the unknown label that is most like one.
pub(super) fn with_status_column(
    error: Error,
    outline: &Outline,
    text: &str,
    known: &Vocabulary,
) -> Error {
    let Some(start) = error.hint.strip_suffix(OTHER_NAMES) else { return error };
    let as_sheet = sheet::read(text, known, false).unwrap_or_default();
    let mut columns = BTreeMap::<_, BTreeSet<_>>::new();
    for record in if outline.records.is_empty() { &as_sheet.records } else { &outline.records } {
        if record.has(Field::Status) {
            return error;
        }
        for cell in record.cells.iter().filter(|it| it.field.is_none() && record.has(Field::Id)) {
            let label = cell.label.split(['(', '（']).next().unwrap_or_default();
            columns.entry(label).or_default().insert(record.read(text, cell));
        }
    }
    let is_wordlike = |it: &String| {
        known.state(it).is_some()
            || it.len() < 25 && it.chars().all(|c| c.is_alphabetic() || c == ' ')
    };
    columns.retain(|label, values| {
        !is_blank(label) && known.field(label).is_none() && values.iter().all(is_wordlike)
    });
    let likeliest = columns.into_iter().max_by_key(|(_, values)| {
        let has_state = values.iter().any(|it| known.state(it).is_some());
        (has_state, values.len() > 1, Reverse((values.len(), values.iter().map(String::len).max())))
    });
    let Some((label, _)) = likeliest else { return error };
    let setting = setting("columns", [label], "status");
    Error { hint: format!("{start}if `{}` is the status, {setting}", one_line(label)), ..error }
}

pub(super) fn no_list() -> Error {
    let hint = format!("give each bug a row or a heading with an id and a `Status`; {OTHER_NAMES}");
    Error::bad_input("no list of bugs was found in the tracker", hint)
}

pub(super) fn lacks(line: u32, bug: &str, field: &str) -> Error {
    at(line, format!("{bug} has no {field}"), format!("give it one; {OTHER_NAMES}"))
}

/// `unclear` are all such statuses in the tracker.
pub(super) fn unknown_state(line: u32, id: &str, status: &str, unclear: &[String]) -> Error {
    let shown = text::head(&one_line(&visible(status)), 80);
    if is_blank(&shown) {
        return at(line, format!("{id} has an empty status"), "give it one, such as `Open`");
    }
    let message =
        format!("{id} has the status `{shown}`, and it is not clear whether that is open");
    let setting = setting("states", unclear.iter().map(String::as_str), "open");
    at(
        line,
        message,
        format!("choose open, fixed, dismissed or known-debt for each value, and {setting}"),
    )
}

pub(super) fn unknown_priority(line: u32, id: &str, priority: &str) -> Error {
    let shown = text::head(&one_line(priority), 80);
    let message = format!("{id} has the priority `{shown}`, which is not one of P0 to P3");
    at(
        line,
        message,
        format!("choose P0 to P3 for the value, and {}", setting("priorities", [priority], "P1")),
    )
}

pub(super) fn two_states(line: u32, id: &str, other_line: u32) -> Error {
    let message = format!("{id} is called both open and closed, first on line {other_line}");
    at(line, message, "correct one of the two")
}

pub(super) fn repeated_id(line: u32, id: &str, other_line: u32) -> Error {
    let message = format!("{id} is also the id of the bug on line {other_line}");
    at(line, message, "give one of them a new id")
}
