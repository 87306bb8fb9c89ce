//! A file from anywhere, cut into numbered items. Nothing here decides what is a bug.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::document::ledger::page::Page;
use crate::document::tracker::{Passage, Tracker};
use crate::document::{LARGEST_TRACKER, markup};
use crate::error::{Error, Result};
use crate::text;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    /// Its path from the project's root, or what stands for one.
    pub name: String,
    pub text: String,
    /// Where it can be read again, if anywhere.
    #[serde(default)]
    pub file: Option<PathBuf>,
}

/// A longer line or record is cut into several items with one number.
pub(super) const LONGEST_ITEM: usize = 6000;

/// A line that has words in it, or a record of a JSON export.
pub struct Item {
    /// The line's number, or the record's place in the file.
    pub number: usize,
    pub text: String,
    /// The titles above it, where those are not among the items.
    pub under: String,
    pub(super) shape: Shape,
    /// The issue's number, in an export of GitHub's.
    pub(super) id: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Heading { level: usize },
    ListItem { indent: usize },
    Row,
    Record,
    RestOfRecord,
    Prose,
}

impl Shape {
    fn of(line: &str) -> Self {
        let content = line.trim_start();
        let (mark, _) = content.split_once([' ', '\t']).unwrap_or_default();
        let is_number = |it: &str| it.parse::<u32>().is_ok();
        if !mark.is_empty() && mark.chars().all(|c| c == '#') {
            Self::Heading { level: mark.len() }
        } else if ["-", "*", "+", "•"].contains(&mark)
            || mark.strip_suffix(['.', ')']).is_some_and(is_number)
        {
            Self::ListItem { indent: line.len() - content.len() }
        } else if content.starts_with('|') {
            Self::Row
        } else {
            Self::Prose
        }
    }

    /// Whether `later` stands beside or above this item, and so is no part of it.
    pub fn is_ended_by(self, later: Self) -> bool {
        match (self, later) {
            (Self::Heading { level }, Self::Heading { level: other }) => other <= level,
            (Self::ListItem { indent }, Self::ListItem { indent: other }) => other <= indent,
            (_, Self::Heading { .. } | Self::Record) | (Self::Row, Self::Row) => true,
            _ => false,
        }
    }
}

impl Source {
    pub fn read(name: &str, file: io::Result<impl Read>) -> Result<Self> {
        let refuse = |message: String, hint| Error::bad_input(message, hint).at(name, None);
        let mut bytes = Vec::new();
        file.and_then(|file| file.take(LARGEST_TRACKER + 1).read_to_end(&mut bytes)).map_err(
            |cause| refuse(format!("cannot read it: {cause}"), "check its path and permissions"),
        )?;
        if bytes.len() as u64 > LARGEST_TRACKER {
            let message = format!("it is over the limit of {} MiB", LARGEST_TRACKER >> 20);
            return Err(refuse(message, "give only the part that matters"));
        }
        let page = Page::read(name, Some(bytes))?;
        let text = page.lines().map(text::plain).collect::<Vec<_>>().join("\n");
        if !text.contains(char::is_alphanumeric) {
            return Err(refuse("there is nothing in it".into(), "check the command that wrote it"));
        }
        Ok(Self { name: name.to_owned(), text, file: None })
    }

    /// The file as it is now, if that differs.
    pub fn newer(&self) -> Result<Option<Self>> {
        let Some(file) = self.file.as_ref().filter(|it| it.is_file()) else { return Ok(None) };
        let now = Self { file: self.file.clone(), ..Self::read(&self.name, File::open(file))? };
        Ok((now != *self).then_some(now))
    }

    /// The lines of these passages of `tracker`.
    pub fn items_of(tracker: &Tracker, passages: &[Passage]) -> Result<Vec<Item>> {
        let lines = passages.iter().flat_map(|it| &it.lines);
        let lines: HashSet<_> = lines.map(|line| *line as usize).collect();
        let mut titles: HashMap<_, _> =
            passages.iter().map(|it| (it.first_line() as usize, it.under.clone())).collect();
        let mut items = Self::read(&tracker.path, Ok(tracker.bytes().as_slice()))?.lines();
        items.retain(|item| lines.contains(&item.number));
        items.iter_mut().for_each(|it| it.under = titles.remove(&it.number).unwrap_or_default());
        Ok(items)
    }

    pub fn items(&self) -> Vec<Item> {
        let records = match serde_json::from_str(&self.text) {
            Ok(export @ Value::Array(_)) => records_in(export),
            Ok(export) if holds_records(&export) => records_in(export),
            _ => return self.lines(),
        };
        let mut items = Vec::new();
        for (number, record) in (1..).zip(records) {
            let id = record.get("number").and_then(Value::as_u64).map(|it| format!("#{it}"));
            let mut shape = Shape::Record;
            for text in pieces(&in_words(&record)) {
                items.push(Item { number, text, under: String::new(), shape, id: id.clone() });
                shape = Shape::RestOfRecord;
            }
        }
        items
    }

    fn lines(&self) -> Vec<Item> {
        let is_sheet = [".csv", ".tsv"].iter().any(|it| self.name.to_lowercase().ends_with(it));
        // Inside a block of code or a quoted cell, nothing begins.
        let (mut is_inside, mut items) = (false, Vec::new());
        for (number, line) in (1..).zip(self.text.lines()) {
            let mut shape = match (is_inside, is_sheet) {
                (true, _) => Shape::Prose,
                (false, true) => Shape::Row,
                (false, false) => Shape::of(line),
            };
            is_inside ^= match is_sheet {
                true => line.matches('"').count() % 2 == 1,
                false => line.trim_start().starts_with("```"),
            };
            for text in pieces(line) {
                items.push(Item { number, text, under: String::new(), shape, id: None });
                shape = Shape::Prose;
            }
        }
        items
    }
}

impl Item {
    /// The start of its first line.
    pub fn label(&self) -> String {
        text::head(&markup::one_line(self.text.lines().next().unwrap_or_default()), 100)
    }

    /// Whether a new part of the file begins here.
    pub fn is_a_start(&self) -> bool {
        matches!(self.shape, Shape::Heading { .. } | Shape::Record) || !self.under.is_empty()
    }

    pub(super) fn place(&self) -> String {
        let is_record = matches!(self.shape, Shape::Record | Shape::RestOfRecord);
        format!("{} {}", if is_record { "item" } else { "line" }, self.number)
    }
}

fn pieces(mut rest: &str) -> impl Iterator<Item = String> {
    std::iter::from_fn(move || {
        rest.contains(char::is_alphanumeric).then(|| {
            let piece;
            (piece, rest) = rest.split_at(rest.floor_char_boundary(LONGEST_ITEM));
            piece.to_owned()
        })
    })
}

/// The records of an export, however deep in pages or projects they lie.
fn records_in(export: Value) -> Vec<Value> {
    // An issue has lists too, such as its labels.
    let is_issue = |it: &Value| {
        ["number", "id", "key", "title", "summary"].iter().any(|name| it.get(name).is_some())
    };
    let of_element = |it: Value| {
        let is_page = it.as_array().is_some_and(|page| page.iter().all(Value::is_object));
        if is_page || holds_records(&it) && !is_issue(&it) { records_in(it) } else { vec![it] }
    };
    let of_field = |(name, value): (String, Value)| match value.is_array() || holds_records(&value)
    {
        true => records_in(value),
        false => vec![Value::from_iter([(name, value)])],
    };
    match export {
        Value::Array(elements) => elements.into_iter().flat_map(of_element).collect(),
        Value::Object(fields) => fields.into_iter().flat_map(of_field).collect(),
        other => vec![other],
    }
}

fn holds_records(value: &Value) -> bool {
    match value {
        Value::Array(list) => {
            list.len() > 1 && list.iter().all(Value::is_object) || list.iter().any(holds_records)
        }
        Value::Object(fields) => fields.values().any(holds_records),
        _ => false,
    }
}

/// Without JSON's escapes, so that a quote can be found in it. The title comes first, and long
/// fields last.
fn in_words(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(words) => text::plain(words),
        Value::Array(values) => values.iter().map(in_words).collect::<Vec<_>>().join("\n"),
        Value::Object(fields) => {
            let fields = fields.iter().map(|(name, value)| (text::plain(name), in_words(value)));
            let mut fields: Vec<_> = fields.filter(|(_, words)| !words.is_empty()).collect();
            fields.sort_by_key(|(name, words)| (name != "title", words.len()));
            let lines = fields.iter().map(|(name, words)| format!("{name}: {words}"));
            lines.collect::<Vec<_>>().join("\n")
        }
        other => other.to_string(),
    }
}
