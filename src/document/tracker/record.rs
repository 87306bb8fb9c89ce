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
}

impl Section {
    pub fn is_settled(self) -> bool {
        self.state.is_some_and(State::is_settled)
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
}

impl Record {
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
        if let Form::Heading(_) = self.form {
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

/// All that looks like a bug in a document. A record may lack an id or a status.
#[derive(Default)]
pub(super) struct Outline {
    pub records: Vec<Record>,
    pub insertion_points: Vec<InsertionPoint>,
}

/// A line of a Markdown tracker.
pub(super) struct Line {
    pub number: u32,
    pub span: Span,
    /// Inside a code block or a comment.
    pub is_hidden: bool,
}
