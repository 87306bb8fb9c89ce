//! A bug's state, from all the places that give one: a status, a tag in its title, its section.

use std::sync::LazyLock;

use regex::Regex;

use super::record::{Form, Record};
use super::vocabulary::Vocabulary;
use super::{refusal, title};
use crate::document::markup::{self, Span, pattern};
use crate::domain::{Field, State};
use crate::error::Result;

/// The strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Source {
    Status,
    Tag,
    /// A `✅` in the title, or the title of the section.
    Context,
}

/// Where an update writes the state, and what it puts around it.
#[derive(Clone, Debug)]
pub(super) struct Place {
    pub span: Span,
    pub form: Form,
    pub around: [&'static str; 2],
}

/// What one place says about a bug's state.
pub(super) struct Statement<'a> {
    pub source: Source,
    /// `None` if that is not clear.
    pub state: Option<State>,
    pub words: String,
    record: &'a Record,
    place: Place,
}

impl Statement<'_> {
    pub fn is_settled(&self) -> bool {
        self.state.is_some_and(State::is_settled)
    }

    pub fn is_reopened(&self) -> bool {
        self.source == Source::Tag && !self.is_settled() && says_reopened(&self.words)
    }

    /// "New" and "pending" stay in a title after a fix. "Open" contradicts one.
    pub fn is_plainly_open(&self) -> bool {
        static OPEN: LazyLock<Regex> =
            LazyLock::new(|| pattern("(?i)open|unresolved|unfixed|not fixed|未解决|未修复|待修复"));
        self.state == Some(State::Open) && (self.is_reopened() || OPEN.is_match(&self.words))
    }

    /// Whether the bug loop wrote it, which then is the latest word.
    pub fn is_stamped(&self) -> bool {
        static STAMP: LazyLock<Regex> = LazyLock::new(|| pattern("[(（][Rr]ound [0-9]"));
        self.state == Some(State::ProductIssue) || STAMP.is_match(&self.words)
    }
}

fn says_reopened(text: &str) -> bool {
    static REOPENED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i)\b(re-?opened|regressed|still (open|broken|failing))\b|重新打开")
    });
    REOPENED.is_match(text)
}

/// All that `record` says about its state, the strongest first.
pub(super) fn statements<'a>(
    record: &'a Record,
    text: &str,
    vocabulary: &Vocabulary,
) -> Vec<Statement<'a>> {
    let statement = |source, state, span: Span, around| Statement {
        source,
        state,
        words: record.form.read(&text[span.clone()]),
        record,
        place: Place { span, form: record.form, around },
    };
    let mut found = Vec::new();
    if let Some(cell) = record.cell(Field::Status) {
        let state = vocabulary.state(&record.value(text, Field::Status));
        found.push(statement(Source::Status, state, cell.span.clone(), ["", ""]));
    }
    if record.form == Form::Sheet {
        return found;
    }
    let title = record.title.clone();
    for tag in title::tags(text, title.clone(), vocabulary) {
        let around = if tag.is_bare { ["[", "]"] } else { ["", ""] };
        found.push(statement(Source::Tag, tag.state, tag.span, around));
    }
    let (shown, ticks) = (text[title.clone()].trim_matches(['*', '\u{fe0f}']), ['✅', '✔']);
    let is_ticked =
        shown.ends_with(ticks) || record.form != Form::Table && shown.starts_with(ticks);
    let ticked = is_ticked.then_some(State::Fixed);
    // An icon is too little to close a bug that is listed as open.
    if let Some(state) = record.section.state.or(ticked) {
        let is_doubted = state.is_settled() && says_reopened(&text[record.span.clone()]);
        let state = Some(state).filter(|_| !is_doubted);
        found.push(statement(Source::Context, state, title.end..title.end, [" [", "]"]));
    }
    found
}

/// The state of the bug `id`, and the places to update. `None` if nothing gives one.
pub(super) fn resolve(id: &str, statements: &[Statement]) -> Result<Option<(State, Vec<Place>)>> {
    let Some(first) = statements.iter().min_by_key(|it| it.source) else { return Ok(None) };
    let state_of = |it: &Statement| {
        it.state.ok_or_else(|| match it.source {
            Source::Context => refusal::reopened(it.record, id),
            _ if markup::is_blank(&markup::visible(&it.words)) => refusal::no_state(it.record, id),
            _ => refusal::unknown_state(it.record, id, &it.words),
        })
    };
    let is_reopened = statements.iter().any(Statement::is_reopened);
    let state = if is_reopened && first.is_settled() { State::Open } else { state_of(first)? };
    let mut places = Vec::new();
    for other in statements {
        let is_peer = other.source == first.source;
        let is_open_tag = other.source == Source::Tag && other.is_plainly_open();
        // A title such as "Known issues" that is above both places sets neither apart.
        let is_listed_as_open = other.record.section.is_open()
            && !first.record.section.is_open()
            && !statements.iter().any(|it| it.record.line == other.record.line && it.is_settled());
        let differs = is_peer && state_of(other)?.is_settled() != first.is_settled()
            || (is_open_tag || is_listed_as_open) && first.is_settled() && !first.is_stamped();
        if differs && !is_reopened {
            return Err(refusal::two_states(other.record, id, first.record));
        }
        let repeats = other.state == first.state && first.state != Some(State::Open);
        if other.source != Source::Context && (is_peer || is_open_tag || repeats) {
            places.push(other.place.clone());
        }
    }
    if places.is_empty() {
        places.push(first.place.clone());
    }
    Ok(Some((state, places)))
}
