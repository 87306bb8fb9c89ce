//! The assertions of Rust.

use crate::pattern::Words;
use crate::syntax::assertion::Check;
use crate::syntax::tree::{Node, Shape};

/// Macros that cannot fail a test.
const HARMLESS_MACROS: Words = Words(
    "print println eprint eprintln dbg format vec matches concat stringify env include_str \
     include_bytes write writeln json",
);
/// Methods that panic if something is amiss.
const GUARDS: &[&str] = &["unwrap", "expect", "unwrap_err", "expect_err", "compile_fail"];

/// One of the macros that tests fail by.
pub fn is_standard(name: &str) -> bool {
    matches!(name, "assert" | "assert_eq" | "assert_ne" | "panic")
}

pub fn check(node: Node) -> Option<Check> {
    if node.kind() != "macro_invocation" {
        // `is_send::<T>()` fails by not compiling.
        let checks_a_type = node.is(Shape::Call)
            && node.arguments().is_empty()
            && node
                .field("function")
                .is_some_and(|it| it.kind() == "generic_function" && it.is_path());
        let may_fail = node.kind() == "try_expression" || node.is_call_of(GUARDS) || checks_a_type;
        return may_fail.then_some(Check::Implied);
    }
    let name = node.last_name().trim_start_matches("debug_");
    Some(match (name, node.arguments().as_slice()) {
        ("assert", [condition, ..]) => Check::Holds(*condition),
        ("assert_eq", [left, right, ..]) => Check::Equal(*left, *right),
        ("assert_ne", [left, right, ..]) => Check::Relates(vec![*left, *right]),
        _ if name.contains("assert") => Check::Happens,
        _ if node.is_raise() || HARMLESS_MACROS.has(name) => return None,
        _ => Check::Implied,
    })
}

/// A closure whose panic is caught and then thrown away.
pub fn is_run_for_nothing(closure: Node) -> bool {
    let mut calls =
        closure.ancestors().take_while(|it| matches!(it.shape(), Shape::Arguments | Shape::Call));
    let user = calls.find(|it| it.is_call_of(&["catch_unwind"])).and_then(Node::parent);
    user.is_some_and(|it| it.is(Shape::Statement) || it.field_text("pattern") == "_")
}
