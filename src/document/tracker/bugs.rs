//! Records to bugs. A bug has an id and a state, and may stand in several places.

use std::collections::{HashMap, HashSet};

use super::record::{Form, Record};
use super::status::{self, Source, Statement};
use super::vocabulary::{Vocabulary, is_issue_type};
use super::{id, refusal, title};
use crate::document::markup;
use crate::domain::{Bug, Field, Priority, State};
use crate::error::Result;

/// Where a bug lies in the text.
#[derive(Clone)]
pub(super) struct Entry {
    pub id: String,
    /// Its own record, then the rows and headings that repeat it.
    pub records: Vec<Record>,
    /// The first one counts.
    pub statements: Vec<Statement>,
}

/// In the order of the text.
pub(super) fn read(
    records: &[Record],
    text: &str,
    vocabulary: &Vocabulary,
) -> Result<Vec<(Bug, Entry)>> {
    let entries = joined(entries(records, text, vocabulary)?, text);
    let stated = entries.iter().filter(|it| !it.statements.is_empty());
    let series: HashSet<_> = stated.map(|it| id::series(&it.id)).collect();
    let places = entries.iter().flat_map(Entry::places);
    let unclear: Vec<_> =
        places.filter(|it| it.state.is_none()).map(|it| it.words.clone()).collect();
    let (mut bugs, mut seen) = (Vec::new(), HashMap::<_, (u32, State)>::new());
    for entry in entries {
        let (Entry { id, statements, .. }, record) = (&entry, &entry.records[0]);
        let Some(main) = statements.first() else {
            let is_bug =
                id::says_bug(id) || series.contains(&id::series(id)) || record.has_priority();
            if is_bug && id::is_named(id) && !record.section.may_be_closed {
                return Err(refusal::lacks(record.line, id, "status"));
            }
            continue;
        };
        let state = status::resolve(id, main, statements, &unclear)?;
        let earlier = seen.insert(id::key(id), (record.line, state));
        if let Some((line, _)) = earlier.filter(|it| !(it.1.is_settled() && state.is_settled())) {
            return Err(refusal::repeated_id(record.line, id, line));
        }
        bugs.push((entry.bug(state, text, vocabulary)?, entry));
    }
    Ok(bugs)
}

/// One for each record that has an id and could be a bug.
fn entries(records: &[Record], text: &str, vocabulary: &Vocabulary) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    // Beside "Bug", a type such as "Research" may be anything, so its record is left unread.
    let has_issue_types = records.iter().any(|it| is_issue_type(&it.value(text, Field::Type)));
    let is_other =
        |it: &Record| it.is_other_type(text) || has_issue_types && it.has_unclear_type(text);
    // A recap's column "Issue" may hold the titles of bugs that have their ids elsewhere.
    let has_ids = records.iter().any(|it| id::is_id(&it.id(text)));
    for record in records.iter().filter(|it| !is_other(it) && !it.is_filler(text)) {
        let id = Some(record.id(text)).filter(|it| !(has_ids && id::is_title(it)));
        let id = id.unwrap_or_default();
        let statuses = record.cells.iter().filter(|cell| match cell.field {
            None => record.is_heading() && vocabulary.field(&cell.label) == Some(Field::Status),
            // The id belongs to the first status. Any other open one is another bug's.
            Some(field) => field == Field::Status && id.is_empty(),
        });
        let mut states = statuses.filter_map(|it| vocabulary.state(&record.read(text, it)));
        let is_document_title = record.form == Form::Heading(1) && record.line == records[0].line;
        let is_title = record.is_label || is_document_title && id.is_empty();
        if !is_title && states.any(|it| !it.is_settled()) {
            return Err(refusal::lacks(record.line, "an open bug here", "id"));
        }
        if !id.is_empty() {
            let statements = status::statements(record, text, vocabulary);
            entries.push(Entry { id, records: vec![record.clone()], statements });
        }
    }
    Ok(entries)
}

/// A row and a heading with one id are one bug. So are two of a kind, if one has the weaker word.
fn joined(mut entries: Vec<Entry>, text: &str) -> Vec<Entry> {
    let rank = |it: &Entry| {
        let source = it.statements.first().map(|main| main.source);
        (source.is_none(), source, !it.records[0].is_heading())
    };
    entries.sort_by_key(rank);
    let (mut joined, mut places) = (Vec::<Entry>::new(), HashMap::new());
    for entry in entries {
        let at = *places.entry(id::key(&entry.id)).or_insert(joined.len());
        match joined.get_mut(at) {
            Some(own) if rank(own) != rank(&entry) && entry.is_about(own, text) => {
                own.records.extend(entry.records);
                own.statements.extend(entry.statements);
            }
            _ => joined.push(entry),
        }
    }
    joined.sort_by_key(|it| it.records[0].line);
    joined
}

impl Entry {
    /// The statements that an update rewrites.
    pub fn places(&self) -> impl Iterator<Item = &Statement> {
        self.statements.iter().filter(|it| it.follows(&self.statements[0]))
    }

    /// Tables count their rows too, so `7` is `Bug #7` only if their summaries share a word.
    fn is_about(&self, own: &Self, text: &str) -> bool {
        let words = |it: &Self| markup::words(&it.value(text, &[Field::Summary]));
        let is_shared = |word: &str| word.len() > 3 && words(own).split(' ').any(|it| it == word);
        id::is_named(&self.id) || id::is_named(&own.id) && words(self).split(' ').any(is_shared)
    }

    fn bug(&self, state: State, text: &str, vocabulary: &Vocabulary) -> Result<Bug> {
        let parts: Vec<_> = self.records.iter().map(|record| record.describe(text)).collect();
        Ok(Bug {
            id: self.id.clone(),
            summary: self.without_tag(&self.value(text, &[Field::Summary])),
            priority: self.priority(state, text, vocabulary)?,
            state,
            layer: markup::visible(&self.value(text, &[Field::Layer])),
            module: self.value(text, &[Field::Module]),
            steps: self.value(text, &[Field::Steps]),
            expected: self.value(text, &[Field::Expected]),
            entry: parts.join("\n\n"),
            line: self.records[0].line,
        })
    }

    /// The first that any of its records has for one of `fields`.
    fn value(&self, text: &str, fields: &[Field]) -> String {
        let mut all =
            self.records.iter().flat_map(|it| fields.iter().map(|of| it.value(text, *of)));
        all.find(|value| !value.is_empty()).unwrap_or_default()
    }

    /// The highest that it states. Else the highest in an id such as `P1-4`, a title or a section.
    fn priority(&self, state: State, text: &str, known: &Vocabulary) -> Result<Option<Priority>> {
        let mut stated = Vec::new();
        for record in &self.records {
            let values = [Field::Priority, Field::Severity].map(|it| record.value(text, it));
            let Some(value) = values.iter().find(|it| !it.is_empty()) else { continue };
            let priority = known.priority(value);
            if priority.is_none() && stated.is_empty() && !state.is_settled() {
                return Err(refusal::unknown_priority(record.line, &self.id, value));
            }
            stated.push(priority);
        }
        if !stated.is_empty() {
            return Ok(stated.into_iter().flatten().min());
        }
        let in_id = Priority::ALL.into_iter().find(|it| id::series(&self.id) == format!("{it}-"));
        let titles = || self.records.iter().map(|it| &text[it.title.clone()]);
        let in_section = self.records.iter().filter_map(|it| it.section.priority);
        let found =
            titles().filter_map(|it| title::priority(it, known)).chain(in_section).chain(in_id);
        let highest = found.min();
        // Before a bug is put off on such weak grounds, any word of its title may speak for it.
        let words = titles().map(markup::words).collect::<Vec<_>>().join(" ");
        let named = words.split(' ').filter_map(|it| known.priority(it));
        Ok(named.filter(|_| highest > Some(Priority::P1)).chain(highest).min())
    }

    fn without_tag(&self, summary: &str) -> String {
        let tags = self.places().filter(|it| it.source == Source::Tag);
        let mut parts = tags.filter_map(|tag| summary.rsplit_once(&tag.words));
        let rest = parts.find(|(_, after)| !after.contains(char::is_alphanumeric));
        let is_mark = |c: char| " [(（【—–-|→".contains(c);
        rest.map_or(summary, |(before, _)| before.trim_end_matches(is_mark)).to_owned()
    }
}
