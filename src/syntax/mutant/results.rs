//! Finds what functions return, and with which type.

use super::MutantSpelling;
use crate::syntax::tree::{Node, Shape};

pub const TYPE_FIELDS: [&str; 4] = ["return_type", "returns", "result", "type"];

pub fn is_result(node: Node, spelling: &MutantSpelling) -> bool {
    let Some(parent) = node.parent() else { return false };
    if node.kind().contains("splat") {
        return false;
    }
    match parent.shape() {
        Shape::Return => parent.only_child() == Some(node) && !is_list_of_results(node),
        _ if is_list_of_results(parent) => parent.parent().is_some_and(|it| it.is(Shape::Return)),
        Shape::Block => {
            let is_last = parent.children().last() == Some(node) && !node.text().ends_with(';');
            spelling.has_tail_values && is_body(parent) && is_last
        }
        // An arrow and its expression may be a node of their own.
        Shape::Wrapper if parent.has_token("=>") => true,
        _ => is_body(node) && !matches!(node.shape(), Shape::Block) && !node.has_token("=>"),
    }
}

/// Several results with no brackets around them, each of which is mutated alone.
fn is_list_of_results(node: Node) -> bool {
    node.is(Shape::Collection) && node.tokens().next().is_some_and(Node::is_named)
}

pub fn is_body(node: Node) -> bool {
    node.role() == "body" && node.parent().is_some_and(|it| it.is(Shape::Function))
}

/// The type that `function` declares for this one of its results.
pub fn declared_type<'a>(result: Node, function: Node<'a>) -> Option<&'a str> {
    let declared = TYPE_FIELDS.iter().find_map(|field| function.field(field))?;
    if declared.children().any(|entry| entry.field("type").is_none())
        || !declared.text().starts_with('(')
    {
        return Some(declared.text());
    }
    // A list of results. Beside an error, the others mean nothing.
    let of_each_name = |entry: Node<'a>| {
        std::iter::repeat_n(entry.field_text("type"), entry.bound_names().count().max(1))
    };
    let types: Vec<_> = declared.children().flat_map(of_each_name).collect();
    let values: Vec<_> = result.parent()?.children().collect();
    let is_error = types.last() == Some(&"error") && !values.last()?.is(Shape::Atom);
    let place = values.iter().position(|value| *value == result)?;
    let counts = values.len() == types.len() && (!is_error || place + 1 == types.len());
    types.get(place).copied().filter(|_| counts)
}

/// The type of the values that `function` returns, where it declares a future of them.
pub fn awaited<'t>(declared: &'t str, function: Node, spelling: &MutantSpelling) -> &'t str {
    match declared.strip_suffix('>').and_then(|it| it.split_once('<')) {
        Some((future, value)) if spelling.futures.has(future) && function.has_token("async") => {
            value
        }
        _ => declared,
    }
}
