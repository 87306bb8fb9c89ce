//! Secrets in JSON. Strings are changed after parsing, so no escape hides one and none is cut in two.

use std::borrow::Cow;

use serde_json::Value;

use super::search::{self, Occurrence, Secrets};

/// A key may be a test's id. One that looks like the name of a field is left alone.
fn names_a_field(key: &str) -> bool {
    key.chars().all(|c| c.is_ascii_lowercase() || c == '_')
}

pub(super) fn change_strings(value: &mut Value, change: &impl Fn(&str) -> String) {
    match value {
        Value::String(text) => *text = change(text),
        Value::Array(items) => items.iter_mut().for_each(|item| change_strings(item, change)),
        Value::Object(fields) => {
            for (key, mut field) in std::mem::take(fields) {
                change_strings(&mut field, change);
                fields.insert(if names_a_field(&key) { key } else { change(&key) }, field);
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

/// As [`change_strings`], one string at a time: a whole suite's results as a `Value` would take
/// ten times the room of their text. From a string that is not valid on, nothing is changed.
pub(super) fn with_changed_strings(mut json: &str, change: &impl Fn(&str) -> String) -> String {
    let mut changed = String::with_capacity(json.len());
    while let Some(start) = json.find('"') {
        let mut strings = serde_json::Deserializer::from_str(&json[start..]).into_iter::<String>();
        let Some(Ok(text)) = strings.next() else { break };
        let (done, rest) = json.split_at(start + strings.byte_offset());
        let is_field = rest.trim_start().starts_with(':') && names_a_field(&text);
        match (!is_field).then(|| change(&text)).filter(|new| *new != text) {
            Some(new) => changed.extend([&done[..start], &Value::String(new).to_string()]),
            None => changed.push_str(done),
        }
        json = rest;
    }
    changed + json
}

impl Secrets {
    /// One line of a log, which may be JSON or not even text.
    pub(super) fn redact_line<'a>(&self, line: &'a [u8]) -> Cow<'a, [u8]> {
        let found = self.find(line);
        if found.is_empty() {
            return Cow::Borrowed(line);
        }
        Cow::Owned(match serde_json::from_slice(line) {
            Ok(mut value @ Value::Object(_)) => {
                change_strings(&mut value, &|text| self.redact(text));
                format!("{value}\n").into_bytes()
            }
            _ => search::replace(line, &found, Occurrence::label),
        })
    }
}
