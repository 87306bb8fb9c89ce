//! A bug's state. Its status gives it, or else a tag in its title, or else its section's label.

use super::record::{Form, Record};
use super::vocabulary::Vocabulary;
use super::{refusal, title};
use crate::document::markup::{Span, words};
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
    pub form: Form,
    pub line: u32,
    /// If it closes the bug, it does so beyond doubt: with no remark, and not by a title alone.
    pub is_plain: bool,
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
    let statement = |(source, span): (Source, Span)| {
        let value = record.form.read(&text[span.clone()]);
        let state = match source {
            Source::Section => record.section.state,
            _ => vocabulary.state(&value),
        };
        let remark = vocabulary.leading_state(&value).map(|it| it.1).unwrap_or_default();
        let is_stamped = remark.starts_with("round ") || state == Some(State::ProductIssue);
        let is_bare = !remark.trim_start_matches("round ").contains(char::is_alphabetic);
        let is_listed_as_open = record.section.state.is_some_and(|it| !it.is_settled());
        let is_plain = state.is_some_and(|it| !it.is_settled())
            || is_bare && (is_stamped || source == Source::Status && !is_listed_as_open);
        let (form, line) = (record.form, record.line);
        Statement { source, state, words: value, span, form, line, is_plain }
    };
    let status = record.cell(Field::Status).map(|cell| (Source::Status, cell.span.clone()));
    // Sections and steps have numbers too, so a bare number needs a status.
    if status.is_none() && !record.is_named(text) {
        return Vec::new();
    }
    let tags = title::tags(text, record.title.clone(), vocabulary);
    let tags = tags.into_iter().map(|span| (Source::Tag, span));
    let end = record.title.end;
    let section = record.section.state.map(|_| (Source::Section, end..end));
    status.into_iter().chain(tags).chain(section).map(statement).collect()
}

/// The state that `main` gives the bug `id`. Statements that are as strong have to agree with it.
pub(super) fn resolve(id: &str, main: &Statement, all: &[Statement]) -> Result<State> {
    let state_of =
        |it: &Statement| it.state.ok_or_else(|| refusal::unknown_state(it.line, id, &it.words));
    let state = state_of(main)?;
    for other in all.iter().filter(|it| it.source == main.source) {
        if state_of(other)?.is_settled() != state.is_settled() {
            return Err(refusal::two_states(other.line, id, main.line));
        }
    }
    Ok(state)
}
