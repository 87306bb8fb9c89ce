//! What a role says about its own work. It is parsed leniently, and no gate trusts it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::text;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report(pub Map<String, Value>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    Done,
    Dispute,
    NothingToExtract,
}

const LONGEST_TEXT: usize = 4000;

impl Report {
    pub fn saying(notes: &str) -> Self {
        Self(Map::from_iter([("notes".to_owned(), notes.into())]))
    }

    /// A field that holds one of a few fixed words, in their usual spelling.
    pub fn word(&self, field: &str) -> String {
        self.text(field).to_lowercase().replace(['-', ' '], "_")
    }

    pub fn outcome(&self) -> String {
        self.word("outcome")
    }

    pub fn claim(&self) -> Claim {
        match self.outcome().as_str() {
            "dispute" => Claim::Dispute,
            "nothing_to_extract" => Claim::NothingToExtract,
            _ => Claim::Done,
        }
    }

    /// Two agents' reports as one: both notes, and a dispute if either has one.
    pub fn and(self, other: Self) -> Self {
        if self.0.is_empty() {
            return other;
        }
        let notes = [self.list("notes"), other.list("notes")].concat();
        let mut joint = if other.claim() == Claim::Dispute { other } else { self };
        joint.0.insert("notes".into(), notes.into());
        joint
    }

    pub fn notes(&self) -> String {
        self.text("notes")
    }

    /// A field as text; a list becomes lines. Empty if the field is absent.
    pub fn text(&self, field: &str) -> String {
        text::head(&self.list(field).join("\n"), LONGEST_TEXT)
    }

    /// A field that holds one text or several.
    pub fn list(&self, field: &str) -> Vec<String> {
        self.0.get(field).map(texts).unwrap_or_default()
    }

    /// A field that maps names to one text or several.
    pub fn table(&self, field: &str) -> BTreeMap<String, Vec<String>> {
        let entries = self.0.get(field).and_then(Value::as_object).into_iter().flatten();
        entries.map(|(name, value)| (name.clone(), texts(value))).collect()
    }
}

fn texts(value: &Value) -> Vec<String> {
    match value {
        Value::Null => Vec::new(),
        Value::String(text) if text.trim().is_empty() => Vec::new(),
        Value::String(text) => vec![text::head(text::plain(text).trim(), LONGEST_TEXT)],
        Value::Array(values) => values.iter().flat_map(texts).collect(),
        other => vec![text::head(&other.to_string(), LONGEST_TEXT)],
    }
}
