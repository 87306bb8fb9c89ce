//! Where a bug's values lie in the text, in the same terms for every form of tracker.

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
    pub span: Span,
}

/// What the titles above a record say about it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Section {
    pub priority: Option<Priority>,
    pub state: Option<State>,
    /// The line of the nearest heading, or 0.
    pub heading: u32,
}

impl Section {
    pub fn is_settled(self) -> bool {
        self.state.is_some_and(State::is_settled)
    }

    pub fn is_open(self) -> bool {
        self.state.is_some_and(|state| !state.is_settled())
    }
}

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
    pub is_document_title: bool,
    /// Text under a heading may go on past this, and is then about something else.
    pub own_end: usize,
}

impl Record {
    pub fn new(form: Form, line: u32, span: Span, cells: Vec<Cell>, section: Section) -> Self {
        let cell = |field| cells.iter().find(|cell| cell.field == Some(field));
        let title = cell(Field::Summary).or(cell(Field::Id)).map_or(&span, |it| &it.span).clone();
        Self {
            form,
            line,
            own_end: span.end,
            span,
            cells,
            section,
            title,
            is_document_title: false,
        }
    }

    /// Tells it from every other record. A heading gives one for each status under it.
    pub fn key(&self) -> (u32, Option<usize>) {
        (self.line, self.cell(Field::Status).map(|cell| cell.span.start))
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

    /// Empty if there is no such cell.
    pub fn value(&self, text: &str, field: Field) -> String {
        self.cell(field).map(|cell| self.form.read(&text[cell.span.clone()])).unwrap_or_default()
    }

    /// The whole record, as a role is given it.
    pub fn describe(&self, text: &str) -> String {
        if self.is_heading() {
            return self.form.read(&text[self.span.clone()]).replace("\r\n", "\n");
        }
        let filled = self.cells.iter().filter(|cell| !cell.span.is_empty());
        let line =
            |cell: &Cell| format!("{}: {}", cell.label, self.form.read(&text[cell.span.clone()]));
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

/// A line of a Markdown tracker.
pub(super) struct Line {
    pub number: u32,
    pub span: Span,
    /// Inside a code block or a comment.
    pub is_hidden: bool,
    pub is_underlined: bool,
}
