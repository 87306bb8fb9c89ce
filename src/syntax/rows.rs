//! The rows of a test's table, wherever in its file they are written.

use super::Literal;
use super::file::File;
use super::part::{Part, Role};
use super::tree::{Node, Shape};

/// The calls that put one row into a table.
const ADDERS: &[&str] = &["Add", "add"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    pub line: u32,
    /// In source order.
    pub literals: Vec<Literal>,
}

pub fn rows(file: &File, names: &[String]) -> Vec<Row> {
    let row = |node: Node| Row {
        line: node.line(),
        literals: node.literals().map(|(_, literal)| literal).collect(),
    };
    nodes(file, names).into_iter().map(row).collect()
}

/// None for a test that runs for each pair of two tables' rows.
pub(super) fn nodes<'a>(file: &File<'a>, names: &[String]) -> Vec<Node<'a>> {
    let test = file.parts.iter().filter(|part| part.names == names).find_map(Part::test);
    let Some(test) = test.filter(|test| test.tables.len() < 2) else { return Vec::new() };
    let named = |name: &str| {
        // Another class of the file may have a table of the same name.
        let nearest = file.definitions(name).max_by_key(|it| names.starts_with(it.scope()));
        nearest.map(supplied_by).unwrap_or_default()
    };
    let tables = test.tables.iter();
    let tables = tables.flat_map(|it| it.elements().unwrap_or_else(|| named(it.last_name())));
    let sources = test.row_sources.iter().flat_map(|name| named(name));
    test.rows.iter().copied().chain(tables).chain(sources).collect()
}

/// The statements that yield or add a row each, or else the entries of the outermost list.
fn supplied_by<'a>(source: &Part<'a>) -> Vec<Node<'a>> {
    let within = match source.role {
        Role::Value(Some(value)) => value,
        Role::Function { function, .. } => function.field("body").unwrap_or(function),
        _ => source.node,
    };
    let gives_a_row = |node: &Node| {
        node.parent().is_some_and(|it| it.is(Shape::Block))
            && (node.inner().is_call_of(ADDERS) || node.inner().has_token("yield"))
    };
    let statements: Vec<_> = within.descendants().filter(gives_a_row).collect();
    let entries = |node: Node<'a>| match node.is(Shape::Arguments) && node.has_token("{") {
        true => Some(node.children().collect()),
        false => node.elements(),
    };
    match statements.is_empty() {
        true => within.descendants().find_map(entries).unwrap_or_default(),
        false => statements,
    }
}
