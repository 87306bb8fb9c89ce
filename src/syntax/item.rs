//! Describes the parts of a file that are not tests.

use std::collections::BTreeSet;

use super::growth::looped_over;
use super::makeup::Makeup;
use super::part::{Part, Role};
use super::stub::is_stub;
use super::substance::Substance;
use super::tree::{Node, Shape};
use super::{Function, Item, ItemKind, SyntaxHash, equality};

/// Calls that go through all of a table, and those that make a test of each row.
const WALKERS: &[&str] = &["entries", "enumerate", "keys", "values"];
const TABLE_TAKERS: &[&str] = &["parametrize", "expand", "each", "for"];

/// The item for `part`, then those for the named functions within it.
pub fn items(part: &Part) -> Vec<Item> {
    let kind = match part.role {
        Role::Test(_) => return Vec::new(),
        Role::Function { function, private, automatic } => ItemKind::Function(Function {
            signature: signature(part.node, function),
            private,
            stub: is_stub(function, part.name()),
            branches: branches(function),
            automatic,
            equates_all: equality::is_equality(part.name()) && equality::is_always_true(function),
        }),
        Role::Import => ItemKind::Import,
        Role::Class | Role::Group | Role::Declaration => ItemKind::Declaration,
        Role::Value(value) => ItemKind::Value { literal: value.is_none_or(Node::is_plain) },
        Role::Statement => ItemKind::Statement,
    };
    let nested = nested_functions(part);
    let computes = matches!(kind, ItemKind::Function(Function { stub: false, .. }));
    let item = Item {
        names: part.names.clone(),
        kind,
        lines: part.lines(),
        hash: part.hash(),
        test_only: part.test_only,
        calls: calls(part, &nested),
        rows: rows(part).unwrap_or_default(),
        substance: if computes { Substance::default() } else { Substance::of(part) },
        makeup: Makeup::of(part),
    };
    [item].into_iter().chain(nested.iter().flat_map(items)).collect()
}

fn rows(part: &Part) -> Option<Vec<SyntaxHash>> {
    let Role::Value(Some(value)) = part.role else { return None };
    let rows = value.elements()?;
    let is_run_through = |name: Node| {
        let is_it = |list: Node| {
            let unwrapped = list.is_call_of(WALKERS).then(|| list.arguments().first().copied());
            unwrapped.flatten().unwrap_or(list).origin() == name
        };
        name.ancestors().take(4).any(|around| looped_over(around).is_some_and(is_it))
            || is_lookup_of_own_row(name)
            || name.ancestors().take(3).any(|it| it.is_call_of(TABLE_TAKERS))
    };
    // Another group may have a table of the same name.
    let home = part.node.ancestors().find(|it| it.is(Shape::Block)).unwrap_or(value.tree.root());
    let uses = value.tree.mentions_of(part.name()).filter(|name| name.is(Shape::Name));
    let is_use = |name: &Node| home.contains(*name) && !part.node.contains(*name) && !name.binds();
    let mut uses = uses.filter(is_use).peekable();
    (uses.peek().is_some() && uses.all(is_run_through))
        .then(|| rows.into_iter().map(Node::hash).collect())
}

/// As `table[key]` is, in a loop over that table's keys.
fn is_lookup_of_own_row(table: Node) -> bool {
    let lookup = table.parent().filter(|it| it.is(Shape::Index) && !table.is_key());
    let Some(key) = lookup.and_then(|it| it.children().nth(1)) else { return false };
    table.ancestors().any(|around| {
        around.field_text("left") == key.text()
            && looped_over(around).is_some_and(|list| list.mentions(&[table.text()]))
    })
}

fn nested_functions<'a>(part: &Part<'a>) -> Vec<Part<'a>> {
    let Role::Function { function, .. } = part.role else { return Vec::new() };
    let statements = function.field("body").map(Node::statements).unwrap_or_default();
    let as_part = |statement: Node<'a>| {
        let node = statement.inner();
        let function = if node.is(Shape::Binding) { node.value()? } else { node };
        let name =
            node.target().filter(|name| name.is(Shape::Name) && function.is(Shape::Function))?;
        let role = Role::Function { function, private: true, automatic: false };
        Some(Part {
            test_only: part.test_only,
            ..Part::new(&part.names, name.text(), role, statement)
        })
    };
    statements.into_iter().filter_map(as_part).collect()
}

fn signature(whole: Node, function: Node) -> String {
    let is_decorated = function.role() == "definition";
    let start = if is_decorated { function } else { whole }.range().start;
    let before_body = function.tokens().take_while(|token| token.role() != "body").last();
    let end = before_body.unwrap_or(function).range().end;
    let (mut text, mut from) = (String::new(), start);
    for comment in whole.tree.comments_in(start..end).chain(std::iter::once(end..end)) {
        text.push_str(whole.tree.text(from..comment.start));
        from = comment.end;
    }
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    line.replace("( ", "(")
        .replace(", )", ")")
        .replace(" )", ")")
        .trim_end_matches([':', ';'])
        .to_owned()
}

fn branches(function: Node) -> usize {
    let is_later_arm = |arm: Node| {
        arm.parent().and_then(|arms| arms.children().find(|it| it.is(Shape::Arm))) != Some(arm)
    };
    let branches = function.descendants().filter(|&node| match node.shape() {
        Shape::Branch | Shape::Loop | Shape::Handler => true,
        Shape::Arm => is_later_arm(node),
        _ => node.is(Shape::Binding) && node.field("alternative").is_some(),
    });
    branches.count()
}

fn calls(part: &Part, nested: &[Part]) -> BTreeSet<String> {
    if matches!(part.role, Role::Import) {
        return BTreeSet::new();
    }
    let is_elsewhere = |node| part.holes.contains(&node) || nested.iter().any(|it| it.node == node);
    let is_handed_over = |node: Node| {
        let holder = node.ancestors().find(|it| !it.is(Shape::Wrapper));
        holder.is_some_and(|it| match it.shape() {
            Shape::Arguments | Shape::Interpolation | Shape::Collection => true,
            Shape::Pair => !node.is_key(),
            _ => it.is_among(|it| it.callers),
        })
    };
    (part.nodes().flat_map(|node| node.live_descendants(is_elsewhere)))
        .filter(|&node| match node.shape() {
            Shape::Name | Shape::Member => is_handed_over(node),
            shape => shape == Shape::Call,
        })
        .map(|node| node.last_name().to_owned())
        .filter(|name| !name.is_empty())
        .collect()
}
