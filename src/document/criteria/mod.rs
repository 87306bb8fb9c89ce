//! Finds a story's acceptance criteria, and gives each an id.

pub(super) mod id;
mod reader;
mod sections;
mod table;
mod words;

use std::collections::{BTreeMap, BTreeSet};

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use super::lines::Line;
use crate::domain::Criterion;
use crate::error::{Error, Result};

/// How sure it is that something is a criterion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Standing {
    /// A checklist item or a requirement. It counts in a story that has nothing better.
    Fallback,
    /// A plain sentence among the criteria. It counts in a section that has nothing better.
    Sentence,
    /// An id or a scenario outside the criteria. It counts unless it only mentions one.
    Elsewhere,
    Listed,
}

/// A criterion that may still lack its id.
#[derive(Clone, Debug, Default)]
pub struct Draft {
    pub id: Option<String>,
    /// Its id is that of a requirement, which other scenarios may test too.
    pub may_share_id: bool,
    /// What goes before its number if it has no id.
    pub prefix: String,
    /// Its number in the author's list.
    pub number: Option<u32>,
    pub text: String,
    pub line: Option<u32>,
}

impl Draft {
    pub fn from_text(text: &str) -> Self {
        let own = id::opening(text);
        let plain = without_emphasis(text.trim());
        let rest = own.as_ref().map(|own| id::opening(&plain).map_or(own.rest, |bare| bare.rest));
        let text = rest.unwrap_or(&plain).to_owned();
        Self { id: own.map(|own| own.id), prefix: "AC-".into(), text, ..Self::default() }
    }
}

struct Candidate {
    draft: Draft,
    standing: Standing,
    /// The line that opens its section.
    section: u32,
    is_row: bool,
    is_struck_out: bool,
}

pub fn is_section_name(title: &str) -> bool {
    words::topic(title) == words::Topic::Criteria
}

pub fn passed_over(lines: &[Line]) -> Vec<u32> {
    reader::read(lines).1
}

pub fn find(lines: &[Line]) -> Result<Vec<Criterion>> {
    let (found, _) = reader::read(lines);
    let listed = || found.iter().filter(|candidate| candidate.standing == Standing::Listed);
    let key = |candidate: &Candidate| candidate.draft.id.as_deref().map(id::key);
    let structured: BTreeSet<_> = listed().map(|candidate| candidate.section).collect();
    let numbers_itself = listed().any(|candidate| candidate.draft.id.is_none());
    let has_better = found.iter().any(|candidate| candidate.standing != Standing::Fallback);
    let mut homes: BTreeMap<_, _> = listed().filter_map(|c| Some((key(c)?, c.section))).collect();
    let listed_keys: BTreeSet<_> = homes.keys().cloned().collect();
    let counts = |candidate: &&Candidate| match candidate.standing {
        Standing::Fallback => !has_better,
        Standing::Sentence => !structured.contains(&candidate.section),
        Standing::Elsewhere => key(candidate).is_none_or(|key| {
            let names_a_listed_one = numbers_itself && key.starts_with("ac ");
            let shares_it = candidate.draft.may_share_id && !listed_keys.contains(&key);
            !names_a_listed_one
                && (*homes.entry(key).or_insert(candidate.section) == candidate.section
                    || shares_it)
        }),
        Standing::Listed => true,
    };
    let mut drafts: Vec<_> = found.iter().filter(counts).map(|it| it.draft.clone()).collect();
    split_shared_ids(&mut drafts);
    numbered(drafts)
}

/// Two scenarios with the tag `@FR-4` become `FR-4.1` and `FR-4.2`.
fn split_shared_ids(drafts: &mut [Draft]) {
    let mut texts = BTreeMap::<_, BTreeSet<_>>::new();
    for draft in drafts.iter() {
        texts.entry(draft.id.as_deref().map(id::key)).or_default().insert(draft.text.clone());
    }
    for draft in drafts.iter_mut().filter(|draft| draft.may_share_id) {
        let is_shared = |id: &mut String| texts[&Some(id::key(id))].len() > 1;
        if let Some(id) = draft.id.take_if(is_shared) {
            (draft.prefix, draft.number) = (format!("{id}."), None);
        }
    }
}

/// Gives each draft without an id its author's number, or else the next that is free.
pub fn numbered(mut drafts: Vec<Draft>) -> Result<Vec<Criterion>> {
    drafts.retain(|draft| !draft.text.is_empty());
    super::limits::check_count(drafts.len(), "criteria")?;
    let mut taken: BTreeSet<_> =
        drafts.iter().filter_map(|d| d.id.as_deref().map(id::key)).collect();
    let mut last_numbers = BTreeMap::<String, u64>::new();
    let mut texts = BTreeMap::new();
    let mut criteria = Vec::new();
    for Draft { id, prefix, number, text, line, .. } in drafts {
        let id = id.unwrap_or_else(|| {
            let last = last_numbers.entry(prefix.clone()).or_default();
            *last = (*last + 1).max(number.unwrap_or_default().into());
            while !taken.insert(id::key(&format!("{prefix}{last}"))) {
                *last += 1;
            }
            format!("{prefix}{last}")
        });
        match texts.insert(id::key(&id), text.clone()) {
            None => criteria.push(Criterion { id, text }),
            Some(earlier) if earlier == text => {}
            Some(_) => {
                let message = format!("{id} is the id of two different criteria");
                return Err(Error {
                    line,
                    ..Error::bad_input(message, "give this one its own id")
                });
            }
        }
    }
    Ok(criteria)
}

/// Drops `**` around words, and keeps it in code and in `2 ** 8`.
fn without_emphasis(text: &str) -> String {
    let mut kept = String::new();
    let mut copied = 0;
    for (event, span) in Parser::new(text).into_offset_iter() {
        let mark = match event {
            Event::Start(Tag::Strong) => span.start,
            Event::End(TagEnd::Strong) => span.end.saturating_sub(2),
            _ => continue,
        };
        if text.get(mark..).is_some_and(|rest| rest.starts_with("**")) {
            kept.push_str(text.get(copied..mark).unwrap_or_default());
            copied = mark + 2;
        }
    }
    kept + text.get(copied..).unwrap_or_default()
}
