//! Wrong values for an expected one, as expressions of the same type.

use crate::pattern::Words;
use crate::syntax::edit;
use crate::syntax::tree::{Node, Shape};

const NUMBER_TYPES: Words = Words("int long uint ulong float double decimal");

#[derive(Clone, Copy)]
enum Sort {
    Number,
    Text,
    Truth,
}

/// Two other values, if every part of `expected` can be changed. An honest `Equals` may ignore some.
pub fn values(expected: Node, function: Node) -> Option<[String; 2]> {
    let Some(leaves) = leaves(expected, function).filter(|leaves| !leaves.is_empty()) else {
        // Where a constructor gives the right value again, the probe changes that value's fields.
        let is_named = |it: &Node| it.is_path() || it.is_constant();
        let arguments = expected.arguments();
        let can_repeat = expected.kind() == "object_creation_expression"
            && !arguments.is_empty()
            && arguments.iter().all(is_named);
        return on_one_line(expected, []).filter(|_| can_repeat).map(|it| [it.clone(), it]);
    };
    let respell = |variant: usize| {
        // Neighbours move differently, so that no ratio or difference survives.
        let changes = leaves.iter().enumerate().map(|(position, (leaf, sort))| {
            let old = leaf.text();
            let new = match (sort, (variant + position) % 2) {
                (Sort::Number, 0) => format!("({old} + 1)"),
                (Sort::Number, _) => format!("({old} / 2 + 37)"),
                (Sort::Text, 0) => format!("({old} + \"q\")"),
                (Sort::Text, _) => format!("(\"q\" + {old})"),
                (Sort::Truth, _) => format!("!{old}"),
            };
            (*leaf, new)
        });
        on_one_line(expected, changes)
    };
    Some([respell(0)?, respell(1)?])
}

/// Whether `value` calls a constructor, itself or for one of its parts.
pub fn constructs(value: Node) -> bool {
    value.descendants().any(|it| it.kind() == "object_creation_expression")
}

/// The text of `node` with `changes`, unless joining its lines would change its meaning.
pub fn on_one_line<'a>(
    node: Node,
    changes: impl IntoIterator<Item = (Node<'a>, String)>,
) -> Option<String> {
    let is_long_text = |it: Node| it.is(Shape::Text) && it.line() != it.last_line();
    if node.tree.comments_in(node.range()).next().is_some() || node.descendants().any(is_long_text)
    {
        return None;
    }
    Some(edit::respelled(node, changes.into_iter().map(|(old, new)| (old.range(), new))))
}

fn leaves<'a>(node: Node<'a>, function: Node<'a>) -> Option<Vec<(Node<'a>, Sort)>> {
    let parts = match (node.kind(), node.shape()) {
        ("object_creation_expression", _) => node.arguments(),
        ("initializer_expression" | "tuple_expression", _) => node.children().collect(),
        // It has no type of its own, so what it holds could not be compared with the right value.
        ("collection_expression", _) if !constructs(node) => node.children().collect(),
        (kind, _) if kind.ends_with("array_creation_expression") => node.elements()?,
        (_, Shape::Pair) => vec![node.children().last()?],
        (_, Shape::Operator) if node.operator() == "-" => vec![node.only_child()?],
        _ => return Some(vec![(node, sort(node, function)?)]),
    };
    let within = parts.into_iter().map(|part| leaves(part, function));
    Some(within.collect::<Option<Vec<_>>>()?.concat())
}

fn sort(leaf: Node, function: Node) -> Option<Sort> {
    match (leaf.kind(), leaf.shape()) {
        ("boolean_literal", _) => Some(Sort::Truth),
        ("character_literal", _) => None,
        (_, Shape::Number) => Some(Sort::Number),
        (_, Shape::Text) => leaf.text().ends_with('"').then_some(Sort::Text),
        (_, Shape::Name) => match declared_type(leaf, function).unwrap_or_default() {
            "string" | "string?" => Some(Sort::Text),
            "bool" => Some(Sort::Truth),
            name if NUMBER_TYPES.has(name) => Some(Sort::Number),
            _ => Some(leaf.resolved_in(function))
                .filter(|value| value.is_constant())
                .and_then(|value| sort(value, function))
                .filter(|_| declared_type(leaf, function) == Some("var")),
        },
        _ => None,
    }
}

fn declared_type<'a>(name: Node<'a>, function: Node<'a>) -> Option<&'a str> {
    let binding = function.names().find(|it| it.text() == name.text() && it.binds())?;
    binding.ancestors().take(2).find_map(|it| it.field("type")).map(Node::text)
}
