//! A bug's state. Its status gives it, or else a tag in its title, or else its section's label.

use std::sync::LazyLock;

use regex::Regex;

use super::record::{Form, Record};
use super::vocabulary::Vocabulary;
use super::{refusal, title};
use crate::document::markup::{Span, pattern, words};
use crate::domain::{Field, State};
use crate::error::Result;

/// The strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Source {
    Status,
    Tag,
    Section,
}

/// What one place says about a bug's state.
#[derive(Clone, Debug)]
pub(super) struct Statement {
    pub source: Source,
    /// `None` if that is not clear.
    pub state: Option<State>,
    pub words: String,
    /// For a section, the end of the bug's title, where an update puts a tag.
    pub span: Span,
    /// The rest of its cell.
    pub remark: Span,
    pub form: Form,
    pub line: u32,
    /// It closes the bug, and someone should read whether that is so.
    pub is_doubtful: bool,
}

impl Statement {
    /// Whether it says what `main` says, so that an update changes both.
    pub fn follows(&self, main: &Self) -> bool {
        let is_tag = self.source == Source::Tag && matches!(self.form, Form::Heading(_));
        self.source == main.source || is_tag && words(&self.words) == words(&main.words)
    }
}

/// All that `record` says about its state, the strongest first.
pub(super) fn statements(record: &Record, text: &str, vocabulary: &Vocabulary) -> Vec<Statement> {
    let statement = |(source, whole): (Source, Span)| {
        let span = vocabulary.name_of_state(text, whole.clone());
        let span = vocabulary.without_further_words(text, span);
        let value = record.form.read(&text[span.clone()]);
        let state = match source {
            Source::Section => record.section.state,
            _ => vocabulary.state(&value),
        };
        let is_doubtful = state.is_none_or(|state| {
            state.is_settled() && !closes_plainly(record, text, (source, &value), vocabulary)
        });
        let (form, line, remark) = (record.form, record.line, span.end..whole.end.max(span.end));
        Statement { source, state, words: value, span, remark, form, line, is_doubtful }
    };
    let status = record.cell(Field::Status).map(|cell| (Source::Status, cell.span.clone()));
    // Sections and steps have numbers too, so a bare number needs a status.
    if status.is_none() && !record.is_named(text) {
        return Vec::new();
    }
    let mut tags = title::tags(text, record.title.clone(), vocabulary);
    // Beside a status, "File - Open" is only the summary.
    tags.retain(|tag| status.is_none() || !text[..tag.start].ends_with(" - "));
    let tags = tags.into_iter().map(|span| (Source::Tag, span));
    let end = record.title.end;
    let section = record.section.state.map(|_| (Source::Section, end..end));
    status.into_iter().chain(tags).chain(section).map(statement).collect()
}

/// Unless the title says otherwise, the loop's own words do. A person's have to be a status with no
/// more than a date or a version.
fn closes_plainly(
    record: &Record,
    text: &str,
    (source, value): (Source, &str),
    vocabulary: &Vocabulary,
) -> bool {
    static STAMP: LazyLock<Regex> = LazyLock::new(|| pattern("^round [0-9 ]+$"));
    static WHEN: LazyLock<Regex> =
        LazyLock::new(|| pattern("^(?:(?:in|on) v?[0-9 ]+|[0-9 ]*[0-9]{4}[0-9 ]*)?$"));
    let is_plain =
        |c: char| c.is_alphanumeric() || c.is_ascii() || "✅✔\u{fe0f}🟢⚪（）".contains(c);
    static BACK: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\b(?:re ?open\w*|still|again|is back)\b|仍|又|重新打开"));
    let title = &text[record.title.clone()];
    let closing = vocabulary.leading_state(value).filter(|_| !BACK.is_match(&words(title)));
    let Some((state, remark)) = closing else { return false };
    STAMP.is_match(&remark)
        || state == State::ProductIssue && remark.is_empty()
        || source == Source::Status
            && WHEN.is_match(&remark)
            && value.chars().all(is_plain)
            && !value.contains("[ ]")
            && record.section.state.is_none_or(State::is_settled)
            && !title::has_aside(title)
}

/// The state that `main` gives the bug `id`. Statements that are as strong have to agree with it.
pub(super) fn resolve(
    id: &str,
    main: &Statement,
    all: &[Statement],
    unclear: &[String],
) -> Result<State> {
    let state_of = |it: &Statement| {
        it.state.ok_or_else(|| refusal::unknown_state(it.line, id, &it.words, unclear))
    };
    let state = state_of(main)?;
    for other in all.iter().filter(|it| it.source == main.source) {
        if state_of(other)?.is_settled() != state.is_settled() {
            return Err(refusal::two_states(other.line, id, main.line));
        }
    }
    Ok(state)
}
