//! Records to bugs. Whatever could hide an open bug is an error, and never a guess.

use std::collections::{HashMap, HashSet};

use super::id;
use super::record::Record;
use super::vocabulary::Vocabulary;
use crate::document::markup;
use crate::domain::{Bug, Field, Priority, State};
use crate::error::{Error, Result};
use crate::text;

pub(super) fn read(
    records: Vec<Record>,
    text: &str,
    vocabulary: &Vocabulary,
) -> Result<(Vec<Bug>, Vec<Record>)> {
    let reader = Reader { text, vocabulary };
    let (stated, mentions): (Vec<_>, Vec<_>) =
        records.into_iter().partition(|it| it.has(Field::Status));
    let (mut bugs, mut kept) = (Vec::new(), Vec::new());
    for record in stated {
        if let Some(bug) = reader.bug(&record)? {
            bugs.push(bug);
            kept.push(record);
        }
    }
    let places = places(&bugs)?;
    let series: HashSet<_> = places.keys().map(|known| id::split(known).0).collect();
    for mention in &mentions {
        let id = reader.id(mention);
        match places.get(&id.to_uppercase()).and_then(|at| bugs.get_mut(*at)) {
            Some(bug) => reader.supplement(bug, mention)?,
            None => reader.check_harmless(
                mention,
                &id,
                series.contains(id::split(&id.to_uppercase()).0),
            )?,
        }
    }
    Ok((bugs, kept))
}

/// Where each id is. Only settled bugs may share one.
fn places(bugs: &[Bug]) -> Result<HashMap<String, usize>> {
    let mut places = HashMap::new();
    for (at, bug) in bugs.iter().enumerate() {
        let earlier = places.insert(bug.id.to_uppercase(), at).and_then(|at| bugs.get(at));
        if let Some(earlier) =
            earlier.filter(|it| !(it.state.is_settled() && bug.state.is_settled()))
        {
            let message = format!("{} is also the id of the bug on line {}", bug.id, earlier.line);
            let hint = "give one of them a new id, or keep the bug's status in one place";
            return Err(Error::bad_input(message, hint).at("", Some(bug.line)));
        }
    }
    Ok(places)
}

struct Reader<'a> {
    text: &'a str,
    vocabulary: &'a Vocabulary,
}

impl Reader<'_> {
    /// `None` for a row that is no bug: a subtitle, a total, a spare number, or old news without an id.
    fn bug(&self, record: &Record) -> Result<Option<Bug>> {
        let (id, status) = (self.id(record), self.value(record, Field::Status));
        let filled =
            record.cells.iter().filter(|it| !markup::is_blank(&self.text[it.span.clone()]));
        let has_priority = !self.stated_priority(record).is_empty();
        let is_total = !id::is_id(&id) && self.value(record, Field::Summary).is_empty();
        if status.is_empty() && !has_priority && (is_total || filled.count() <= 1) {
            return Ok(None);
        }
        let state = self.vocabulary.state(&status);
        let state =
            state.or_else(|| self.vocabulary.state(&record.value(self.text, Field::Status)));
        let state = state.ok_or_else(|| unknown_state(record, &id, &status))?;
        match (id.is_empty(), state.is_settled()) {
            (true, true) => return Ok(None),
            (true, false) => return Err(lacks(record, "this open bug", Field::Id)),
            (false, _) => {}
        }
        Ok(Some(Bug {
            summary: self.value(record, Field::Summary),
            priority: self.priority(record, &id, state)?,
            state,
            layer: markup::visible(&self.value(record, Field::Layer)),
            module: self.value(record, Field::Module),
            steps: self.value(record, Field::Steps),
            expected: self.value(record, Field::Expected),
            entry: record.describe(self.text),
            line: record.line,
            id,
        }))
    }

    fn id(&self, record: &Record) -> String {
        id::clean(&self.value(record, Field::Id))
    }

    fn value(&self, record: &Record, field: Field) -> String {
        Some(record.value(self.text, field)).filter(|it| !markup::is_blank(it)).unwrap_or_default()
    }

    fn stated_priority(&self, record: &Record) -> String {
        let priority = self.value(record, Field::Priority);
        if priority.is_empty() { self.value(record, Field::Severity) } else { priority }
    }

    /// The bug's own, else the one in an id such as `P1-4`, else its section's.
    fn priority(&self, record: &Record, id: &str, state: State) -> Result<Option<Priority>> {
        let stated = self.stated_priority(record);
        if stated.is_empty() {
            let series = id::split(id).0.trim_end_matches('-');
            let in_id = Priority::ALL.into_iter().find(|it| it.to_string() == series);
            return Ok(in_id.or(record.section.priority));
        }
        match self.vocabulary.priority(&stated) {
            None if !state.is_settled() => {
                let stated = text::head(&stated, 80);
                let message =
                    format!("{id} has the priority `{stated}`, which is not one of P0 to P3");
                let hint = format!(
                    "correct it, or map it in provegreen.toml: [fix.priorities] {stated:?} = \"P1\""
                );
                Err(Error::bad_input(message, hint).at("", Some(record.line)))
            }
            priority => Ok(priority),
        }
    }

    /// Adds what a second place, without a status, says about a bug.
    fn supplement(&self, bug: &mut Bug, mention: &Record) -> Result<()> {
        bug.entry = format!("{}\n\n{}", bug.entry, mention.describe(self.text));
        if bug.priority.is_none() {
            bug.priority = self.priority(mention, &bug.id, bug.state)?;
        }
        for (known, field) in [(&mut bug.steps, Field::Steps), (&mut bug.expected, Field::Expected)]
        {
            if known.is_empty() {
                *known = self.value(mention, field);
            }
        }
        Ok(())
    }

    /// Something without a status may be ignored only if nothing suggests that it is an open bug.
    fn check_harmless(&self, mention: &Record, id: &str, is_in_series: bool) -> Result<()> {
        let is_listed_as_open = mention.section.state.is_some() && id::is_id(id);
        let is_like_a_bug = !self.stated_priority(mention).is_empty()
            || is_listed_as_open
            || is_in_series && id::is_id(id);
        if mention.section.is_settled() || !is_like_a_bug {
            return Ok(());
        }
        Err(lacks(mention, if id.is_empty() { "this bug" } else { id }, Field::Status))
    }
}

fn lacks(record: &Record, bug: &str, field: Field) -> Error {
    let name = format!("{field:?}").to_lowercase();
    let hint = format!(
        "give it one; if its column has another name, map that in provegreen.toml: [fix.columns] \"NAME\" = \"{name}\""
    );
    Error::bad_input(format!("{bug} has no {name}"), hint).at("", Some(record.line))
}

fn unknown_state(record: &Record, id: &str, status: &str) -> Error {
    let bug = if id.is_empty() { "this bug" } else { id };
    let status = text::head(&markup::visible(status), 80);
    let message = match status.as_str() {
        "" => format!("{bug} has an empty status"),
        _ => format!("{bug} has the status `{status}`, and it is not clear whether that is open"),
    };
    let hint = format!(
        "correct it, or map it in provegreen.toml: [fix.states] {status:?} = \"open\" (or \"fixed\", \"dismissed\", \"known-debt\")"
    );
    Error::bad_input(message, hint).at("", Some(record.line))
}
