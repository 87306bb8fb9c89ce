//! Functions that compute nothing.

use super::tree::{Node, Shape};

pub(super) fn is_stub(function: Node, name: &str) -> bool {
    let initialises = function.language().vocabulary().initialisers.contains(&name);
    let is_idle = |statement: Node| {
        let node = statement.inner();
        let is_result = |value: Node| {
            value.is_data() || is_empty_markup(value) || (initialises && only_stores(value))
        };
        match node.shape() {
            _ if node.is_raise() => true,
            Shape::Return => node.children().all(is_result),
            Shape::Function if node.is_among(|it| it.accessors) => is_stub(node, name),
            Shape::Binding | Shape::Update => node.target().is_some_and(|target| {
                let is_kept = target.text() == "_" || (initialises && target.is_path());
                is_kept && node.has_token("=") && node.value().is_some_and(only_stores)
            }),
            Shape::Call if initialises && node.origin().text() == "super" => {
                node.arguments().into_iter().all(only_stores)
            }
            _ => is_result(node) || is_no_op(node),
        }
    };
    function.field("body").is_none_or(|body| body.statements().into_iter().all(is_idle))
}

/// One element with no content, such as `<div />`.
fn is_empty_markup(value: Node) -> bool {
    let is_element = |node: Node| node.is_among(|it| it.markup);
    let is_content = |node: Node| is_element(node) || node.is(Shape::Interpolation);
    is_element(value)
        && !value.descendants().skip(1).any(|it| is_content(it) && !it.is_decoration())
}

/// It puts variables and constants together, and computes nothing from them.
pub(super) fn only_stores(value: Node) -> bool {
    let computes = |node: Node| node.is(Shape::Operator) && !node.is_constant();
    !value.descendants().any(computes)
        && value.is_made_of(&|node| node.is_path() || node.constructs_from(&only_stores))
}

/// `pass`, or a statement that only marks variables as used.
fn is_no_op(node: Node) -> bool {
    let keyword = node.tokens().next().map_or("", Node::text);
    matches!(keyword, "pass" | "del" | "void" | ";") && node.children().all(only_stores)
}
