//! Rows under a header, in a Markdown table or a spreadsheet.

use std::sync::LazyLock;

use regex::Regex;

use super::id::{self, is_id};
use super::record::{Cell, Form, InsertionPoint, Outline, Record, Section, is_short};
use super::vocabulary::Vocabulary;
use crate::document::markup::{Span, pattern, words};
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
        let cells = cells.map(|((field, label), span)| Cell::new(field, &label, span)).collect();
        let header = Record::new(form, row.line, row.span.clone(), cells, section);
        // In `| Status | # |`, the number is a count.
        let is_count = |it: &Cell| ["", "no", "nr", "number"].contains(&&*words(&it.label));
        let has_id = header.cell(Field::Id).is_some_and(|id| {
            header.has(Field::Summary) || id.span == row.cells[0] || !is_count(id)
        });
        let lists_bugs = has_id
            && (header.has(Field::Status) || header.has(Field::Summary) || header.has_priority());
        lists_bugs.then_some(Self { text, vocabulary, header })
    }

    /// Whether the header names all that a bug needs.
    pub fn is_complete(&self) -> bool {
        self.header.has(Field::Status)
    }

    pub fn line(&self) -> u32 {
        self.header.line
    }

    /// Whether `row` has an id where this table has its ids.
    pub fn holds_bug(&self, row: &Row) -> bool {
        let at = self.header.cells.iter().position(|cell| cell.field == Some(Field::Id));
        let cell = at.and_then(|at| row.cells.get(at));
        cell.is_some_and(|span| is_id(&self.header.form.read(&self.text[span.clone()])))
    }

    /// Makes the table a place for new bugs, which go after the line that ends at `end`.
    pub fn open(&self, end: usize, outline: &mut Outline) {
        outline.headers.push(self.header.clone());
        if self.is_complete() {
            outline.insertion_points.push(InsertionPoint { end, model: self.header.clone() });
        }
    }

    pub fn add(&self, row: &Row, section: Section, outline: &mut Outline) -> Result<()> {
        if row.cells.iter().all(Span::is_empty) {
            return Ok(());
        }
        let record = Record { section, ..self.align(row)? };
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
            let rest = self.text[id.end..cell.span.end].trim_start_matches(['*', '`']);
            let rest = rest.trim_start_matches(['*', ':', '：', ' ']);
            let span = cell.span.end - rest.len()..cell.span.end;
            cell.span = id;
            record.cells.push(Cell::new(Some(Field::Summary), "Summary", span.clone()));
            record.title = span;
        }
        record
    }

    /// More cells than the header has are a layer without a name, or come from a stray `|` in a text.
    /// They are placed where the status and the priority make sense.
    fn align(&self, row: &Row) -> Result<Record> {
        let (columns, cells) = (&self.header.cells, &row.cells);
        let extras = cells.len().saturating_sub(columns.len());
        if extras == 0 {
            return Ok(self.record(row, columns, cells));
        }
        let unnamed = vec![Cell::new(None, "Other", 0..0); extras];
        // The likeliest reading comes last.
        let mut readings = vec![self.record(row, &[columns.clone(), unnamed].concat(), cells)];
        let mut texts: Vec<_> = (0..columns.len()).collect();
        texts.retain(|at| !columns[*at].field.is_some_and(is_short));
        texts.sort_by_key(|at| columns[*at].field == Some(Field::Summary));
        for at in texts {
            let mut cells = cells.clone();
            cells[at].end = cells[at + extras].end;
            cells.drain(at + 1..=at + extras);
            readings.push(self.record(row, columns, &cells));
        }
        let is_layer = |at: &usize| extras == 1 && looks_like_layer(&self.text[cells[*at].clone()]);
        for at in (0..cells.len()).filter(is_layer) {
            let mut columns = columns.clone();
            columns.insert(at, Cell::new(Some(Field::Layer), "Layer", 0..0));
            readings.push(self.record(row, &columns, cells));
        }
        let best = readings.iter().map(|record| self.sense(record)).max().unwrap_or_default();
        readings.retain(|record| self.sense(record) == best);
        let status = |record: &Record| record.cell(Field::Status).map(|cell| cell.span.clone());
        if best.0 && readings.windows(2).any(|pair| status(&pair[0]) != status(&pair[1])) {
            let message =
                "this row has more cells than its header, and two of them could be its status";
            let hint = r"name every column in the header, and write a `|` inside a cell as `\|`";
            return Err(Error::bad_input(message, hint).at("", Some(row.line)));
        }
        Ok(readings.remove(readings.len() - 1))
    }

    /// A row that ends early has an empty status, and lacks its other columns.
    fn record(&self, row: &Row, columns: &[Cell], spans: &[Span]) -> Record {
        let cell = |(at, column): (usize, &Cell)| {
            let empty = (column.field == Some(Field::Status)).then_some(row.span.end..row.span.end);
            Some(Cell { span: spans.get(at).cloned().or(empty)?, ..column.clone() })
        };
        let cells = columns.iter().enumerate().filter_map(cell).collect();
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
