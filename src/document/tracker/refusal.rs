//! Why a tracker cannot be read, and what to do about it.

use super::id::is_id;
use super::record::Record;
use crate::config::FixConfig;
use crate::document::markup;
use crate::domain::Field;
use crate::error::Error;
use crate::text;

fn at(record: &Record, message: String, hint: impl Into<String>) -> Error {
    Error { line: Some(record.line), ..Error::bad_input(message, hint) }
}

fn name(id: &str) -> &str {
    if id.is_empty() { "this bug" } else { id }
}

/// Lines for `provegreen.toml`. They end the hint, so that they can be pasted as they are.
fn setting(table: &str, key: &str, value: &str) -> String {
    // A word is looked up by its start, so the start of a very long one will do.
    const LONGEST_KEY: usize = 160;
    let key = markup::one_line(&markup::visible(key));
    let cut = key
        .get(LONGEST_KEY * 2..)
        .and_then(|_| key[..key.floor_char_boundary(LONGEST_KEY)].rfind(' '));
    let key = serde_json::Value::from(&key[..cut.unwrap_or(key.len())]);
    format!("{}{key} = \"{value}\"", new_table(table))
}

fn new_table(table: &str) -> String {
    format!("add this to provegreen.toml:\n[fix.{table}] \n")
}

/// TOML takes a table's name only once, so the hint leaves out one that `config` has.
pub(super) fn fitted_to(config: &FixConfig, mut error: Error) -> Error {
    let FixConfig { states, priorities, columns, .. } = config;
    let tables =
        [("states", states.len()), ("priorities", priorities.len()), ("columns", columns.len())];
    for (table, _) in tables.into_iter().filter(|(_, entries)| *entries > 0) {
        let old_table = format!("add this to `[fix.{table}]` in provegreen.toml:\n");
        error.hint = error.hint.replace(&new_table(table), &old_table);
    }
    error
}

/// The first of `errors`, with the lines of the others.
pub(super) fn first_of(mut errors: Vec<Error>) -> Option<Error> {
    errors.sort_by_key(|error| error.line);
    errors.dedup_by_key(|error| error.line);
    let mut errors = errors.into_iter();
    let mut first = errors.next()?;
    let others = errors.len();
    if others > 0 {
        let lines = text::list(errors.filter_map(|error| error.line));
        let (noun, verb) = if others == 1 { ("line", "is") } else { ("lines", "are") };
        first.message = format!("{}; {noun} {lines} {verb} not clear either", first.message);
    }
    Some(first)
}

/// Importing is a way out of every refusal.
pub(super) fn with_import(error: Error, path: &str) -> Error {
    let path = shlex::try_quote(path).unwrap_or(path.into());
    let hint =
        format!("have an agent read it with `provegreen fix --import {path}`, or {}", error.hint);
    Error { hint, ..error }
}

pub(super) fn no_list() -> Error {
    let hint = "give it a table with ID and Status columns, or a heading with an id and a \
                `Status:` line for each bug";
    Error::bad_input("no list of bugs was found in the tracker", hint)
}

/// A short value under an unknown name may be the missing one.
pub(super) fn lacks(record: &Record, id: &str, field: Field, text: &str) -> Error {
    let missing = format!("{field:?}").to_lowercase();
    let unknown = record.cells.iter().filter(|cell| {
        let value = &text[cell.span.clone()];
        let fits =
            if field == Field::Id { is_id(value) } else { !value.contains(char::is_numeric) };
        cell.field.is_none() && !cell.label.is_empty() && (1..20).contains(&value.len()) && fits
    });
    let hint = match unknown.min_by_key(|cell| cell.span.len()).filter(|_| !record.has(field)) {
        Some(cell) => {
            let label = cell.label.split(['(', '（']).next().unwrap_or_default();
            let setting = setting("columns", label, &missing);
            format!("give it one; if `{}` is its {missing}, {setting}", markup::visible(label))
        }
        None => "give it one".to_owned(),
    };
    at(record, format!("{} has no {missing}", name(id)), hint)
}

pub(super) fn no_state(record: &Record, id: &str) -> Error {
    at(record, format!("{} has an empty status", name(id)), "give it one, such as `Open`")
}

pub(super) fn unknown_state(record: &Record, id: &str, status: &str) -> Error {
    let shown = text::head(&markup::one_line(&markup::visible(status)), 80);
    let message =
        format!("{} has the status `{shown}`, and it is not clear whether that is open", name(id));
    let setting = setting("states", status, "open");
    at(
        record,
        message,
        format!("say whether it is open, fixed, dismissed or known-debt: {setting}"),
    )
}

pub(super) fn unknown_priority(record: &Record, id: &str, priority: &str) -> Error {
    let shown = text::head(&markup::one_line(priority), 80);
    let message = format!("{id} has the priority `{shown}`, which is not one of P0 to P3");
    at(record, message, format!("say which it is: {}", setting("priorities", priority, "P1")))
}

pub(super) fn reopened(record: &Record, id: &str) -> Error {
    let message = format!("{} counts as closed, and this says that it was reopened", name(id));
    at(record, message, "give it one status that says how it stands now")
}

pub(super) fn two_states(record: &Record, id: &str, first: &Record) -> Error {
    let places = match first.line {
        line if line == record.line => String::new(),
        line => format!(", here and on line {line}"),
    };
    at(record, format!("{id} is called both open and closed{places}"), "correct one of the two")
}

pub(super) fn repeated_id(record: &Record, id: &str, other_line: u32) -> Error {
    let message = format!("{id} is also the id of the bug on line {other_line}");
    at(record, message, "give one of them a new id")
}
