//! The assertions of Python, pytest and unittest.

use crate::pattern::Words;
use crate::syntax::assertion::Check;
use crate::syntax::file::File;
use crate::syntax::tree::{Node, Shape};

pub const EQUALITIES: Words = Words(
    "assertEqual assertEquals assertListEqual assertTupleEqual assertDictEqual assertSetEqual \
     assertSequenceEqual assertMultiLineEqual assertCountEqual",
);
const RELATIONS: Words = Words(
    "assertNotEqual assertIs assertIsNot assertIn assertNotIn assertGreater assertGreaterEqual \
     assertLess assertLessEqual assertAlmostEqual assertRegex",
);
const PROPERTIES: Words = Words("assertFalse assertIsNone assertIsNotNone");
/// Calls that raise if something is amiss.
const GUARDS: Words =
    Words("raise_for_status fnmatch_lines re_match_lines simplefilter validate wait_for match");

pub fn check<'a>(node: Node<'a>, file: &File<'a>) -> Option<Check<'a>> {
    if node.kind() == "assert_statement" {
        return node.children().next().map(Check::Holds);
    }
    let stands_alone = node.parent().is_some_and(|it| it.is(Shape::Statement));
    if stands_alone && node.is(Shape::Member) && node.last_name().starts_with("assert_") {
        return Some(Check::Nothing);
    }
    let callee = node.callee()?;
    let origin = callee.origin().text();
    let imported = file.import(origin).filter(|_| callee.is(Shape::Name));
    let name = imported.map_or(callee.last_name(), |import| &import.original);
    let is_framework =
        origin == "self" || file.import(origin).is_some_and(|it| it.module == "pytest");
    let values: Vec<_> = node.arguments().into_iter().filter(|it| !it.is(Shape::Pair)).collect();
    Some(match (name, values.as_slice()) {
        ("fail", _) if is_framework => Check::Fails,
        // It lacks its `with`.
        ("raises" | "assertRaises", [_]) if stands_alone && is_framework && !may_call(node) => {
            Check::Nothing
        }
        ("raises" | "warns" | "deprecated_call" | "RaisesGroup", _) => Check::Happens,
        ("assertTrue", [condition, ..]) => Check::Holds(*condition),
        ("assertFalse", [value, ..]) if value.truth() == Some(true) => Check::Fails,
        (_, [left, right, ..]) if EQUALITIES.has(name) => Check::Equal(*left, *right),
        (_, [left, right, ..]) if RELATIONS.has(name) => Check::Relates(vec![*left, *right]),
        (_, [value, ..]) if PROPERTIES.has(name) => Check::Relates(vec![*value]),
        _ if name.starts_with("assert") && file.definitions(name).next().is_none() => {
            Check::Happens
        }
        _ if GUARDS.has(name) || is_handed_in(callee, file) => Check::Implied,
        _ => return None,
    })
}

/// Whether `raises` may be handed what to call in another way than by its place.
fn may_call(raises: Node) -> bool {
    let mut arguments = raises.arguments().into_iter();
    arguments.any(|it| it.kind().ends_with("_splat") || it.field_text("name") == "func")
}

/// Whether `callee` comes from a fixture or a base class that the file does not show.
fn is_handed_in(callee: Node, file: &File) -> bool {
    let origin = callee.origin().text();
    let is_unseen = |name: &str| file.definitions(name).next().is_none();
    let is_inherited = matches!(origin, "self" | "super") && callee.chain().len() == 2;
    let Some(test) = file.test_around(callee) else { return false };
    let mut unseen = test.needs.iter().filter(|need| is_unseen(need));
    unseen.any(|need| need == origin || (is_inherited && is_unseen(callee.last_name())))
}

pub fn catches(node: Node, assertion: Node) -> bool {
    let caught: Vec<_> = match node.kind() {
        "except_clause" => node.children().filter(|child| !child.is(Shape::Block)).collect(),
        "with_statement" => {
            let header = node.descendants_except(|it| it.is(Shape::Block));
            header.filter(|it| it.is_call_of(&["suppress"])).collect()
        }
        _ => return false,
    };
    // The failures of pytest's own helpers are no `Exception`.
    let types: &[&str] = match assertion {
        it if it.is_call_of(&["fail", "raises"]) && it.origin().text() != "self" => {
            &["BaseException"]
        }
        _ => &["BaseException", "Exception", "AssertionError"],
    };
    (caught.is_empty() && node.is(Shape::Handler)) || caught.iter().any(|it| it.mentions(types))
}
