//! Lines outside the tables of bugs that could still be bugs: list items, and rows of other tables.

use std::sync::LazyLock;

use regex::Regex;

use super::grid::Row;
use super::id;
use super::record::{Cell, Form, Line, Mark, Record, Section};
use crate::document::markup::{self, Span, pattern};
use crate::domain::Field;

/// A list item, or a paragraph that begins with an id as its title.
pub(super) fn at(text: &str, line: &Line, section: Section) -> Option<Record> {
    static ITEM: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^[\s>]*(?:(?:[-*+•]|[0-9]+[.)])\s+|[0-9]+、)(?:\[(?<box>.)\]\s)?")
    });
    let content = &text[line.span.clone()];
    let bullet = ITEM.captures(content);
    let start = line.span.start + bullet.as_ref().map_or(0, |it| it.get_match().end());
    let title = markup::trimmed(text, start..line.span.end);
    let id = id::opening(text, title.clone());
    let mark = match bullet.as_ref().map(|it| it.name("box").map(|it| it.as_str())) {
        Some(Some("x" | "X")) => Mark::Ticked,
        Some(Some(_)) => Mark::Unticked,
        Some(None) => Mark::Bullet,
        None => {
            let rest = text[id.as_ref()?.end..title.end].trim_start();
            let is_title =
                content.starts_with(['*', '<']) || rest.starts_with([':', '：', '—', '–', '-']);
            is_title.then_some(Mark::Paragraph)?
        }
    };
    let cells = id.map(id_cell).into_iter().collect();
    let record = Record::new(Form::Item(mark), line.number, line.span.clone(), cells, section);
    text[title.clone()].contains(char::is_alphanumeric).then_some(Record { title, ..record })
}

pub(super) fn stray_row(text: &str, row: &Row, section: Section) -> Option<Record> {
    let filled = row.cells.iter().filter(|span| !markup::is_blank(&text[(*span).clone()]));
    let mut cells: Vec<_> =
        filled.map(|span| Cell { field: None, label: String::new(), span: span.clone() }).collect();
    let title = cells.first()?.span.start..cells.last()?.span.end;
    if let Some(id) = id::opening(text, cells[0].span.clone()) {
        cells[0] = id_cell(id);
    }
    Some(Record {
        title,
        ..Record::new(Form::StrayRow, row.line, row.span.clone(), cells, section)
    })
}

fn id_cell(span: Span) -> Cell {
    Cell { field: Some(Field::Id), label: "id".into(), span }
}
