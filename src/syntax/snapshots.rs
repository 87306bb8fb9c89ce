//! Snapshots that the runner has written into the tests themselves.

use super::file::File;
use super::tree::{Node, Shape, SyntaxHash};

/// Whether two versions of a file differ in nothing but the snapshots within its tests.
pub fn are_all_that_differs(one: &File, other: &File, calls: &[&str]) -> bool {
    let rest = |file: &File| -> (usize, SyntaxHash) {
        let snapshots = inline(file, calls);
        (snapshots.len(), file.root.hash_without(&snapshots))
    };
    rest(one) == rest(other)
}

/// Only plain texts count, since anything else is code that runs.
fn inline<'a>(file: &File<'a>, calls: &[&str]) -> Vec<Node<'a>> {
    let is_plain =
        |it: &Node| it.is(Shape::Text) && !it.descendants().any(|it| it.is(Shape::Interpolation));
    let calls = file.root.descendants().filter(|it| it.is(Shape::Call) && it.is_call_of(calls));
    let in_tests = calls.filter(|call| file.test_around(*call).is_some());
    in_tests.filter_map(|call| call.arguments().pop()).filter(is_plain).collect()
}
