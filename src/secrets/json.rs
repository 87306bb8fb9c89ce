//! Secrets in JSON. Strings are changed after parsing, so no escape hides one and none is cut in two.

use std::borrow::Cow;

use serde_json::Value;

use super::search::{self, Occurrence, Secrets};

/// A key may be a test's id. One that looks like the name of a field is left alone.
pub(super) fn change_strings(value: &mut Value, change: &impl Fn(&str) -> String) {
    match value {
        Value::String(text) => *text = change(text),
        Value::Array(items) => items.iter_mut().for_each(|item| change_strings(item, change)),
        Value::Object(fields) => {
            for (key, mut field) in std::mem::take(fields) {
                let is_name = key.chars().all(|c| c.is_ascii_lowercase() || c == '_');
                change_strings(&mut field, change);
                fields.insert(if is_name { key } else { change(&key) }, field);
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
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
