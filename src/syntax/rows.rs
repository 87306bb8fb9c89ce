//! The rows of a test's table, wherever in its file they are written.

use super::Literal;
use super::file::File;
use super::growth::looped_over;
use super::part::{Part, Role, Test};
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

/// `names` are those of a test, or of a member that supplies rows. There are none for a test that
/// runs for each pair of two tables' rows.
pub(super) fn nodes<'a>(file: &File<'a>, names: &[String]) -> Vec<Node<'a>> {
    let mut parts = file.parts.iter().filter(|part| part.names == names);
    let Some(test) = parts.clone().find_map(Part::test) else {
        return parts.next().map(|it| supplied_by(it, file)).unwrap_or_default();
    };
    if test.tables.len() > 1 {
        return Vec::new();
    }
    let named = |name: &str| {
        // Another class of the file may have a table of the same name.
        let nearest = file.definitions(name).max_by_key(|it| names.starts_with(it.scope()));
        nearest.map(|it| supplied_by(it, file)).unwrap_or_default()
    };
    let written = test.tables.iter().filter_map(|it| it.elements()).flatten();
    test.rows.iter().copied().chain(written).chain(sources(test).flat_map(named)).collect()
}

/// The names of the members that supply a test's rows.
pub(super) fn sources<'t>(test: &'t Test) -> impl Iterator<Item = &'t str> {
    let tables = test.tables.iter().filter(|it| it.elements().is_none());
    tables.map(|it| it.last_name()).chain(test.row_sources.iter().map(String::as_str))
}

/// The statements that yield or add a row each, or else the entries of the outermost list.
fn supplied_by<'a>(source: &Part<'a>, file: &File<'a>) -> Vec<Node<'a>> {
    let within = match source.role {
        Role::Value(Some(value)) => value,
        Role::Function { function, .. } => function.field("body").unwrap_or(function),
        _ => source.node,
    };
    let statements = |is_so: &dyn Fn(Node) -> bool| -> Vec<_> {
        let all =
            within.descendants().filter(|it| it.parent().is_some_and(|it| it.is(Shape::Block)));
        all.filter(|it| is_so(it.inner())).collect()
    };
    let (mut rows, mut givers) =
        (Vec::new(), statements(&|it| it.has_token("yield") && !it.has_token("break")));
    if givers.is_empty() {
        givers = statements(&|it| it.is_call_of(ADDERS));
        let Some(first) = givers.first() else { return entries(within, within, file) };
        // What is added to may have begun with some rows.
        rows = first_list(first.origin().resolved_in(within)).unwrap_or_default();
    }
    for giver in givers {
        let own = match giver.ancestors_in(within).find_map(looped_over) {
            Some(list) => entries(list, within, file),
            None => vec![giver],
        };
        if own.first().is_some_and(|first| !rows.contains(first)) {
            rows.extend(own);
        }
    }
    rows
}

/// Those of the one list that `node` holds or names, or else what it is constructed from. Two lists
/// give none, as a cut in one would shift it against the other.
fn entries<'a>(node: Node<'a>, scope: Node<'a>, file: &File<'a>) -> Vec<Node<'a>> {
    let named = |name: Node<'a>| {
        let field = file.definitions(name.text()).find_map(|it| match it.role {
            Role::Value(value) => value,
            _ => None,
        });
        first_list(name.definition_in(scope).and_then(Node::value).or(field)?)
    };
    let constructed = || {
        let made = Some(node.inner()).filter(|it| it.has_token("new"))?;
        Some(made.children().find(|it| it.is(Shape::Arguments))?.children().collect())
    };
    let list = |it: Node<'a>| if it.is(Shape::Name) { named(it) } else { list(it) };
    let Some(rows) = node.descendants().find_map(list) else {
        return constructed().unwrap_or_default();
    };
    // A list that is written in a callback is the row that it makes.
    let may_be_table = |it: &Node<'a>| {
        it.is(Shape::Name) || !it.ancestors_in(node).any(|it| it.is(Shape::Function))
    };
    let has_two = (node.descendants_except(|it| rows.contains(&it)).filter(may_be_table))
        .filter_map(list)
        .any(|other| !other.is_empty() && other != rows);
    if has_two { Vec::new() } else { rows }
}

fn first_list(node: Node) -> Option<Vec<Node>> {
    node.descendants().find_map(list)
}

fn list(node: Node) -> Option<Vec<Node>> {
    match node.is(Shape::Arguments) && node.has_token("{") {
        true => Some(node.children().collect()),
        false => node.elements(),
    }
}
