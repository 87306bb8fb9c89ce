//! Rows under a header, in a Markdown table or a spreadsheet.

use std::sync::LazyLock;

use regex::Regex;

use super::id::{self, is_id};
use super::record::{Cell, Form, InsertionPoint, Outline, Record, Section};
use super::vocabulary::{Vocabulary, is_vague_summary};
use crate::document::markup::{Span, pattern};
use crate::domain::Field;
use crate::error::{Error, Result};

pub(super) struct Row {
    pub line: u32,
    pub span: Span,
    pub cells: Vec<Span>,
}

pub(super) struct Grid<'a> {
    text: &'a str,
    vocabulary: &'a Vocabulary,
    header: Record,
}

impl<'a> Grid<'a> {
    /// `None` unless `row` heads a list of bugs.
    pub fn under(
        row: &Row,
        form: Form,
        section: Section,
        text: &'a str,
        vocabulary: &'a Vocabulary,
    ) -> Option<Self> {
        let labels: Vec<_> = row.cells.iter().map(|span| form.read(&text[span.clone()])).collect();
        let cells = vocabulary.fields(&labels).into_iter().zip(labels).zip(row.cells.clone());
        let cells = cells.map(|((field, label), span)| Cell { field, label, span }).collect();
        let header = Record::new(form, row.line, row.span.clone(), cells, section);
        let has_summary =
            header.cell(Field::Summary).is_some_and(|it| !is_vague_summary(&it.label));
        let lists_bugs = match (header.has(Field::Id), header.has(Field::Status)) {
            (true, true) => true,
            (true, false) => header.has_priority() || header.has(Field::Summary),
            (false, true) => header.has_priority() || has_summary,
            (false, false) => header.has_priority() && has_summary,
        };
        lists_bugs.then_some(Self { text, vocabulary, header })
    }

    /// Whether the header names all that a bug needs.
    pub fn is_complete(&self) -> bool {
        self.header.has(Field::Id) && self.header.has(Field::Status)
    }

    /// Whether `row` is this header again, or reads as a header of its own.
    pub fn is_ended_by(&self, row: &Row) -> bool {
        !self.holds_bug(row)
            && Self::under(row, self.header.form, self.header.section, self.text, self.vocabulary)
                .is_some_and(|grid| grid.is_complete())
    }

    pub fn line(&self) -> u32 {
        self.header.line
    }

    pub fn is_as_wide_as(&self, row: &Row) -> bool {
        row.cells.len() >= self.header.cells.len()
    }

    /// Whether `row` has an id where this table has its ids.
    pub fn holds_bug(&self, row: &Row) -> bool {
        let at = self.header.cells.iter().position(|cell| cell.field == Some(Field::Id));
        let cell = at.and_then(|at| row.cells.get(at));
        cell.is_some_and(|span| is_id(&self.header.form.read(&self.text[span.clone()])))
    }

    pub fn move_to(&mut self, section: Section) {
        self.header.section = section;
    }

    /// Makes the table a place for new bugs, which go after the line that ends at `end`.
    pub fn open(&self, end: usize, outline: &mut Outline) {
        outline.headers.push(self.header.clone());
        if self.is_complete() {
            outline.insertion_points.push(InsertionPoint { end, model: self.header.clone() });
        }
    }

    pub fn add(&self, row: &Row, outline: &mut Outline) -> Result<()> {
        if row.cells.iter().all(Span::is_empty) {
            return Ok(());
        }
        let record = self.align(row)?;
        if let Some(insertion_point) =
            outline.insertion_points.last_mut().filter(|_| self.is_complete())
        {
            insertion_point.end = row.span.end;
            if record.has(Field::Layer) && !self.header.has(Field::Layer) {
                insertion_point.model = record.clone();
            }
        }
        outline.records.push(self.with_summary(record));
        Ok(())
    }

    /// Without a column of its own, the summary may follow the id: `BUG-4 slow start`.
    fn with_summary(&self, mut record: Record) -> Record {
        let is_alone = !record.has(Field::Summary) && record.form == Form::Table;
        let cell = record.cells.iter_mut().find(|cell| is_alone && cell.field == Some(Field::Id));
        if let Some(cell) = cell.filter(|cell| !is_id(&self.text[cell.span.clone()]))
            && let Some(id) = id::opening(self.text, cell.span.clone())
        {
            let rest =
                self.text[id.end..cell.span.end].trim_start_matches(['*', '`', ':', '：', ' ']);
            let span = cell.span.end - rest.len()..cell.span.end;
            cell.span = id;
            record.cells.push(Cell { field: Some(Field::Summary), label: "Summary".into(), span });
        }
        if let Some(summary) = record.cell(Field::Summary) {
            record.title = summary.span.clone();
        }
        record
    }

    /// Cells that the header does not name are placed where the status and priority make sense.
    fn align(&self, row: &Row) -> Result<Record> {
        let width = self.header.cells.len();
        let as_written = self.with_extras_at(row, width);
        if row.cells.len() <= width {
            return Ok(as_written);
        }
        let mut readings: Vec<_> =
            (0..=width).map(|at| (at, self.with_extras_at(row, at))).collect();
        let best = readings.iter().map(|(_, record)| self.sense(record)).max().unwrap_or_default();
        readings.retain(|(_, record)| self.sense(record) == best);
        let status = |record: &Record| record.cell(Field::Status).map(|cell| cell.span.clone());
        if best.0 && readings.windows(2).any(|pair| status(&pair[0].1) != status(&pair[1].1)) {
            let message =
                "this row has more cells than its header, and two of them could be its status";
            let hint = r"name every column in the header, and write a `|` inside a cell as `\|`";
            return Err(Error::bad_input(message, hint).at("", Some(row.line)));
        }
        let summary = self.header.cells.iter().position(|it| it.field == Some(Field::Summary));
        let is_layer = |at: usize| {
            row.cells.len() == width + 1 && looks_like_layer(&self.text[row.cells[at].clone()])
        };
        let liking = |at: usize| {
            (
                is_layer(at),
                at == width && row.cells[at].is_empty(),
                Some(at) == summary.map(|it| it + 1),
                at,
            )
        };
        let Some((at, mut record)) = readings.into_iter().max_by_key(|(at, _)| liking(*at)) else {
            return Ok(as_written);
        };
        if is_layer(at) && !self.header.has(Field::Layer) {
            let layer = Cell {
                field: Some(Field::Layer),
                label: "Layer".into(),
                span: row.cells[at].clone(),
            };
            record.cells.insert(at, layer);
        } else if let Some(before) =
            at.checked_sub(1).and_then(|before| record.cells.get_mut(before))
            && !matches!(
                before.field,
                Some(Field::Id | Field::Status | Field::Priority | Field::Severity | Field::Layer)
            )
        {
            before.span.end = row.cells[at + row.cells.len() - width - 1].end;
        }
        Ok(record)
    }

    /// The row, read as if its unnamed cells began at position `at`.
    fn with_extras_at(&self, row: &Row, at: usize) -> Record {
        let extras = row.cells.len().saturating_sub(self.header.cells.len());
        let spans = row.cells.iter().take(at).chain(row.cells.iter().skip(at + extras));
        let mut spans = spans.cloned().chain(std::iter::repeat(row.span.end..row.span.end));
        let needed = |(at, cell): &(usize, &Cell)| {
            *at < row.cells.len() || cell.field == Some(Field::Status)
        };
        let cells = self.header.cells.iter().enumerate().filter(needed);
        let cells = cells
            .filter_map(|(_, cell)| Some(Cell { span: spans.next()?, ..cell.clone() }))
            .collect();
        Record::new(self.header.form, row.line, row.span.clone(), cells, self.header.section)
    }

    /// Whether the status, the priority and the id read as such.
    fn sense(&self, record: &Record) -> (bool, bool, bool) {
        let value = |field| record.value(self.text, field);
        let is_priority = |field| self.vocabulary.priority(&value(field)).is_some();
        (
            self.vocabulary.state(&value(Field::Status)).is_some(),
            is_priority(Field::Priority) || is_priority(Field::Severity),
            is_id(&value(Field::Id)),
        )
    }
}

fn looks_like_layer(cell: &str) -> bool {
    static LAYER: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"^(?i:[*`"]*(L[0-9]+|FE|BE)(?-u:\b)|[-—–]$)"#));
    LAYER.is_match(cell)
}
