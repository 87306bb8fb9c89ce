//! The new version of a file, with the checks' part as the base has it.

use std::ops::Range;

use serde_json::{Map, Value};
use similar::TextDiff;

use super::Project;
use super::document::{self, dotted, key_of};
use crate::domain::Change;
use crate::paths::{folder, is_within, joined};
use crate::pattern::{is_one_of, matches, names_any};
use crate::stack::common::format::{Format, entries, scalar};
use crate::stack::common::vocabulary::{DESCRIBING, EXCLUDING, SCOPES};
use crate::stack::tools;

#[derive(Debug, PartialEq, Eq)]
pub enum Restored {
    Text(String),
    /// The base's file, or no file if the base has none.
    Whole,
    /// The checks' part did not change.
    Needless,
    /// The checks' part cannot be put back by itself.
    Impossible,
}

/// `keys` is a pattern for the dotted keys that go back. Empty means all.
pub fn restore(change: &Change, keys: &str, head: &Project) -> Restored {
    let (old, new, format) = (change.old_text(), change.new_text(), tools::format_of(&change.path));
    let is_new_or_gone = change.before.is_none() || change.after.is_none() || change.is_opaque();
    let text = match format {
        // What is ignored and in no commit stays ignored, or it would count as somebody's work.
        Format::Ignore => {
            let hides_code = |line: &str| {
                !old.lines().any(|it| it == line)
                    && !line.is_empty()
                    && !line.starts_with('!')
                    && names_any(line, head.code())
            };
            Some(new.split_inclusive('\n').filter(|line| !hides_code(line.trim_end())).collect())
        }
        _ if keys.is_empty() && is_new_or_gone => return Restored::Whole,
        Format::Code | Format::Xml if keys.is_empty() => return Restored::Whole,
        Format::Code => Some(hunks(old, new, keys)),
        Format::Xml => elements(old, new, keys),
        _ => {
            let parse = |text: &str| match text.trim() {
                "" => Some(Map::new().into()),
                _ => format.parse(text),
            };
            let Some((old, new)) = parse(old).zip(parse(new)) else {
                return if keys.is_empty() { Restored::Whole } else { Restored::Impossible };
            };
            match (Merge { keys, head, folder: folder(&change.path) }).value("", &old, &new) {
                merged if merged == new => return Restored::Needless,
                merged => format.write(&merged),
            }
        }
    };
    match text {
        Some(text) if text == new => Restored::Needless,
        Some(text) => Restored::Text(text),
        None => Restored::Impossible,
    }
}

struct Merge<'a> {
    keys: &'a str,
    head: &'a Project,
    folder: &'a str,
}

impl Merge<'_> {
    /// Null stands for a key that is not there.
    fn value(&self, key: &str, old: &Value, new: &Value) -> Value {
        let (outer, name) = key.rsplit_once('.').unwrap_or(("", key));
        let goes_back = matches(self.keys, key);
        let is_plain = || !matches(EXCLUDING, outer);
        let is_table = |it: &Value| it.is_object() || it.is_null();
        if old == new || is_one_of(name, DESCRIBING) && is_plain() {
            new.clone()
        } else if old.is_null() && goes_back && !matches(self.keys, outer) {
            // Even an empty section keeps a tool from looking in the folders above.
            Value::Null
        } else if is_table(old) && is_table(new) {
            let names =
                entries(old).chain(entries(new).filter(|(name, _)| old.get(name).is_none()));
            let merged =
                names.map(|(it, _)| (it.clone(), self.value(&dotted(key, it), &old[it], &new[it])));
            let table: Map<_, _> = merged.filter(|(_, value)| !value.is_null()).collect();
            let is_emptied = old.is_null() && (goes_back || entries(new).next().is_some());
            let is_absent = is_emptied || new.is_null() && !goes_back;
            if table.is_empty() && is_absent { Value::Null } else { table.into() }
        } else if !goes_back {
            new.clone()
        } else if let Some(added) = new.as_array().filter(|_| old.is_array() || old.is_null()) {
            let is_scope = is_one_of(name, SCOPES) && is_plain() && old.is_array();
            let kept = old.as_array().into_iter().flatten();
            let kept = kept.filter(|it| !is_scope || added.contains(it) || self.is_there(it));
            let mut list: Vec<_> = kept.cloned().collect();
            let stays = |it: &&Value| !list.contains(it) && (is_scope || only_describes(it));
            let staying: Vec<_> = added.iter().filter(stays).cloned().collect();
            list.extend(staying);
            if list.is_empty() && old.is_null() { Value::Null } else { list.into() }
        } else {
            old.clone()
        }
    }

    /// Whether an entry in a list of files is a pattern, or names what the head still has.
    fn is_there(&self, entry: &Value) -> bool {
        let place = joined(self.folder, &scalar(entry.get("path").unwrap_or(entry)));
        place.is_empty()
            || place.contains('*')
            || self.head.paths.iter().any(|it| is_within(it, &place))
    }
}

/// Such as mypy's override for a library that has no types.
fn only_describes(entry: &Value) -> bool {
    entry.is_object()
        && entries(entry).all(|(key, _)| key == "module" || is_one_of(key, DESCRIBING))
}

/// Undoes each changed run of lines that mentions one of the keys.
fn hunks(old: &str, new: &str, keys: &str) -> String {
    let [old_lines, new_lines] = [old, new].map(|it| it.split_inclusive('\n').collect::<Vec<_>>());
    let pick = |op: &similar::DiffOp| {
        let part =
            |lines: &[&str], range| lines.get::<Range<usize>>(range).unwrap_or_default().concat();
        let (old, new) = (part(&old_lines, op.old_range()), part(&new_lines, op.new_range()));
        if matches(keys, &old) || matches(keys, &new) { old } else { new }
    };
    TextDiff::from_lines(old, new).ops().iter().map(pick).collect()
}

/// Takes the new text's matching elements out, and puts the old text's in.
fn elements(old: &str, new: &str, keys: &str) -> Option<String> {
    let (before, after) =
        (document::xml(if old.is_empty() { "<a/>" } else { old })?, document::xml(new)?);
    let is_part = |it: &roxmltree::Node| {
        let is_match = |it: roxmltree::Node| matches(keys, &key_of(it));
        it.is_element() && is_match(*it) && !it.parent_element().is_some_and(is_match)
    };
    let mut spare: Vec<_> = after.descendants().filter(is_part).collect();
    let mut edits = Vec::new();
    for part in before.descendants().filter(is_part) {
        let place = match spare.iter().position(|it| key_of(*it) == key_of(part)) {
            Some(at) => spare.remove(at).range(),
            None => {
                let outer = key_of(part.parent_element()?);
                let parent =
                    after.descendants().find(|it| it.is_element() && key_of(*it) == outer)?;
                let end = parent.last_child()?.range().end;
                end..end
            }
        };
        edits.push((place, old.get(part.range())?.to_owned()));
    }
    edits.extend(spare.iter().map(|it| (it.range(), String::new())));
    Some(spliced(new, edits))
}

/// `text` with some ranges replaced. They must not overlap.
pub fn spliced(text: &str, mut edits: Vec<(Range<usize>, String)>) -> String {
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut result, mut done) = (String::new(), 0);
    for (range, replacement) in edits {
        result += text.get(done..range.start).unwrap_or_default();
        result += &replacement;
        done = range.end;
    }
    result + text.get(done..).unwrap_or_default()
}
