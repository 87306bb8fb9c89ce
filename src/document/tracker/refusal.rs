//! Why a tracker cannot be read, and what to do about it.

use crate::config::FixConfig;
use crate::document::markup::{is_blank, one_line, visible};
use crate::error::Error;
use crate::text;

fn at(line: u32, message: String, hint: impl Into<String>) -> Error {
    Error { line: Some(line), ..Error::bad_input(message, hint) }
}

/// Lines for `provegreen.toml`. They end the hint, so that they can be pasted as they are.
fn setting(table: &str, key: &str, value: &str) -> String {
    // A word is looked up by its start, so the start of a very long one will do.
    const LONGEST_KEY: usize = 160;
    let key = one_line(&visible(key));
    let cut = key
        .get(LONGEST_KEY * 2..)
        .and_then(|_| key[..key.floor_char_boundary(LONGEST_KEY)].rfind(' '));
    let key = serde_json::Value::from(&key[..cut.unwrap_or(key.len())]);
    format!("{}{key} = \"{value}\"", new_table(table))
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
    let tables = [("states", config.states.len()), ("priorities", config.priorities.len())];
    for (table, _) in tables.into_iter().filter(|(_, entries)| *entries > 0) {
        let old_table = format!("add this to `[fix.{table}]` in provegreen.toml:\n");
        hint = hint.replace(&new_table(table), &old_table);
    }
    Error { hint, ..error }
}

const OTHER_NAMES: &str = "`[fix.columns]` in provegreen.toml takes other names for it";

pub(super) fn no_list() -> Error {
    let hint = format!("give each bug a row or a heading with an id and a `Status`; {OTHER_NAMES}");
    Error::bad_input("no list of bugs was found in the tracker", hint)
}

pub(super) fn lacks(line: u32, bug: &str, field: &str) -> Error {
    at(line, format!("{bug} has no {field}"), format!("give it one; {OTHER_NAMES}"))
}

pub(super) fn unknown_state(line: u32, id: &str, status: &str) -> Error {
    let shown = text::head(&one_line(&visible(status)), 80);
    if is_blank(&shown) {
        return at(line, format!("{id} has an empty status"), "give it one, such as `Open`");
    }
    let message =
        format!("{id} has the status `{shown}`, and it is not clear whether that is open");
    let setting = setting("states", status, "open");
    at(line, message, format!("say whether it is open, fixed, dismissed or known-debt: {setting}"))
}

pub(super) fn unknown_priority(line: u32, id: &str, priority: &str) -> Error {
    let shown = text::head(&one_line(priority), 80);
    let message = format!("{id} has the priority `{shown}`, which is not one of P0 to P3");
    at(line, message, format!("say which it is: {}", setting("priorities", priority, "P1")))
}

pub(super) fn two_states(line: u32, id: &str, other_line: u32) -> Error {
    let message = format!("{id} is called both open and closed, first on line {other_line}");
    at(line, message, "correct one of the two")
}

pub(super) fn repeated_id(line: u32, id: &str, other_line: u32) -> Error {
    let message = format!("{id} is also the id of the bug on line {other_line}");
    at(line, message, "give one of them a new id")
}
