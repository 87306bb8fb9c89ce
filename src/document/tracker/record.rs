//! Where a bug's values lie in the text, in the same terms for every form of tracker.

use super::{id, vocabulary};
use crate::document::markup::{self, Span};
use crate::domain::{Field, Priority, State};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    Table,
    Sheet,
    /// A heading of this level, with labelled lines under it.
    Heading(usize),
}

impl Form {
    pub fn read(self, raw: &str) -> String {
        if self == Self::Sheet { markup::unquote(raw) } else { markup::unescape(raw) }
    }

    pub fn write(self, value: &str) -> String {
        if self == Self::Sheet { markup::quote(value) } else { markup::escape(value) }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Cell {
    pub field: Option<Field>,
    pub label: String,
    /// Where the label begins, if it stands beside the value and not in a header.
    pub label_at: Option<usize>,
    pub span: Span,
}

impl Cell {
    pub fn new(field: Option<Field>, label: &str, span: Span) -> Self {
        Self { field, label: label.to_owned(), label_at: None, span }
    }
}

/// Whether its value is a word or two, and no free text.
pub(super) fn is_short(field: Field) -> bool {
    use Field::{Date, Id, Layer, Priority, Severity, Status, Type};
    matches!(field, Id | Status | Priority | Severity | Layer | Date | Type)
}

/// What the titles above a record say about it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Section {
    pub priority: Option<Priority>,
    pub state: Option<State>,
    /// A title mentions a closed state, so a bug without a status is no surprise here.
    pub may_be_closed: bool,
}

/// A row, or a heading with the lines under it.
#[derive(Clone, Debug)]
pub(super) struct Record {
    pub form: Form,
    pub line: u32,
    /// Without the last line's ending.
    pub span: Span,
    pub cells: Vec<Cell>,
    pub section: Section,
    /// The words that name it, among which its state may stand.
    pub title: Span,
    /// It has no more than a state and a priority.
    pub is_label: bool,
    /// Text under a heading may go on past this, and is then about something else.
    pub own_end: usize,
}

impl Record {
    pub fn new(form: Form, line: u32, span: Span, cells: Vec<Cell>, section: Section) -> Self {
        let cell = |field| cells.iter().find(|cell| cell.field == Some(field));
        let title = cell(Field::Summary).or(cell(Field::Id)).map_or(&span, |it| &it.span).clone();
        Self { form, line, own_end: span.end, span, cells, section, title, is_label: false }
    }

    pub fn is_heading(&self) -> bool {
        matches!(self.form, Form::Heading(_))
    }

    pub fn cell(&self, field: Field) -> Option<&Cell> {
        self.cells.iter().find(|cell| cell.field == Some(field))
    }

    pub fn has(&self, field: Field) -> bool {
        self.cell(field).is_some()
    }

    pub fn has_priority(&self) -> bool {
        self.has(Field::Priority) || self.has(Field::Severity)
    }

    pub fn read(&self, text: &str, cell: &Cell) -> String {
        self.form.read(&text[cell.span.clone()])
    }

    /// Empty if there is no such cell, or if that only says that it is empty.
    pub fn value(&self, text: &str, field: Field) -> String {
        let value = self.cell(field).map(|cell| self.read(text, cell));
        value.filter(|it| !markup::is_blank(it)).unwrap_or_default()
    }

    pub fn id(&self, text: &str) -> String {
        id::clean(&self.value(text, Field::Id))
    }

    pub fn is_named(&self, text: &str) -> bool {
        id::is_named(&self.id(text))
    }

    /// Whether its type says that it is a story, a task or the like.
    pub fn is_other_type(&self, text: &str) -> bool {
        self.has(Field::Type) && vocabulary::is_other_type(&self.value(text, Field::Type))
    }

    /// Whether it has a type, and neither that nor its id says that it is a bug.
    pub fn has_unclear_type(&self, text: &str) -> bool {
        let kind = self.value(text, Field::Type);
        !kind.is_empty() && !vocabulary::is_bug_type(&kind) && !id::says_bug(&self.id(text))
    }

    /// Whether it is a row that holds only a subtitle, a total or a spare id.
    pub fn is_filler(&self, text: &str) -> bool {
        let filled = self.cells.iter().filter(|it| !markup::is_blank(&text[it.span.clone()]));
        !self.is_heading()
            && self.value(text, Field::Status).is_empty()
            && (filled.count() <= 1 || !id::is_id(&self.id(text)))
    }

    /// The whole record, as a role is given it.
    pub fn describe(&self, text: &str) -> String {
        if self.is_heading() {
            return self.form.read(&text[self.span.clone()]).replace("\r\n", "\n");
        }
        let filled = self.cells.iter().filter(|cell| !cell.span.is_empty());
        let line = |cell: &Cell| format!("{}: {}", cell.label, self.read(text, cell));
        filled.map(line).collect::<Vec<_>>().join("\n")
    }
}

/// A place where a new bug can go.
#[derive(Clone, Debug)]
pub(super) struct InsertionPoint {
    /// The end of the line that a new bug follows.
    pub end: usize,
    /// A header or a bug, whose layout a new bug copies.
    pub model: Record,
}

/// The headings and the rows of a document, whether or not they are bugs.
#[derive(Default)]
pub(super) struct Outline {
    pub records: Vec<Record>,
    /// Those of the tables of bugs.
    pub headers: Vec<Record>,
    pub insertion_points: Vec<InsertionPoint>,
}
