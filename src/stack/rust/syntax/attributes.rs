//! What attributes say about an item.

use crate::pattern::Words;
use crate::syntax::tree::{Node, Shape};

const TEST_MARKS: Words =
    Words("test rstest test_case test_matrix quickcheck proptest wasm_bindgen_test");

/// The last name in an attribute's path: `test` for `#[tokio::test]`.
pub fn name(attribute: Node<'_>) -> &str {
    attribute.only_child().and_then(|it| it.children().next()).map_or("", Node::last_name)
}

pub fn marks_a_test(attribute: Node) -> bool {
    TEST_MARKS.has(name(attribute))
}

/// One case of a parametrised test.
pub fn is_row(attribute: Node) -> bool {
    name(attribute) == "test_case"
        || attribute
            .only_child()
            .is_some_and(|it| it.names().next().is_some_and(|it| it.text() == "case"))
}

/// A `cfg` that holds only when tests are compiled.
pub fn requires_test(attribute: Node) -> bool {
    let arguments = attribute.only_child().and_then(|it| it.field("arguments"));
    name(attribute) == "cfg" && arguments.and_then(Node::only_child).is_some_and(implies_test)
}

fn implies_test(predicate: Node) -> bool {
    let parts = predicate.arguments();
    match predicate.last_name() {
        "test" | "doctest" => predicate.is(Shape::Name),
        "all" => parts.into_iter().any(implies_test),
        "any" => !parts.is_empty() && parts.into_iter().all(implies_test),
        _ => false,
    }
}

/// Whether a file or a module's body starts with `#![cfg(test)]`.
pub fn is_test_only_inside(block: Node) -> bool {
    block.children().any(|node| node.kind() == "inner_attribute_item" && requires_test(node))
}
