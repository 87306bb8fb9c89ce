//! The assertions of JUnit, TestNG, AssertJ, Truth and Hamcrest.

use crate::pattern::Words;
use crate::syntax::assertion::Check;
use crate::syntax::file::File;
use crate::syntax::part::Role;
use crate::syntax::tree::{Node, Shape};

const EQUALITIES: Words = Words("assertEquals assertArrayEquals assertIterableEquals assertSame");
const OF_ONE_VALUE: Words = Words("assertFalse assertNull assertNotNull");
const OF_TWO_VALUES: Words = Words("assertNotEquals assertNotSame assertLinesMatch");
/// They say how to report a failure, and check nothing.
const DESCRIPTIONS: Words = Words("as describedAs withFailMessage overridingErrorMessage");
/// How MockMvc, REST Assured, Awaitility and their like fail a test.
const OTHER_CHECKS: Words = Words("andExpect andExpectAll then until untilAsserted orElseThrow");

pub fn check<'a>(node: Node<'a>, file: &File<'a>) -> Option<Check<'a>> {
    match node.kind() {
        "assert_statement" => node.children().next().map(Check::Holds),
        "method_invocation" => fluent(node).or_else(|| plain(node, file)),
        _ => None,
    }
}

/// The call that names the subject of a sentence such as `assertThat(x).isEqualTo(1)`.
pub fn opening(sentence: Node) -> Option<Node> {
    let opens = |call: &Node| {
        call.is(Shape::Call)
            && call.last_name().starts_with("assertThat")
            && call.arguments().len() <= 1
    };
    sentence.links().find(opens)
}

fn fluent(node: Node) -> Option<Check> {
    let opening = opening(node)?;
    let calls = node.links().take_while(|link| *link != opening).filter(|it| it.is(Shape::Call));
    let claims: Vec<_> = calls.filter(|call| !DESCRIPTIONS.has(call.last_name())).collect();
    let subject = opening.arguments().pop().filter(|_| opening.last_name() == "assertThat");
    Some(match (subject, claims.as_slice()) {
        _ if node.parent().is_some_and(|parent| parent.is(Shape::Member)) => Check::Implied,
        (Some(_), []) if node.parent().is_some_and(|it| it.is(Shape::Statement)) => Check::Nothing,
        (None, _) | (_, []) => Check::Happens,
        (Some(subject), [claim]) if claim.last_name() == "isTrue" => Check::Holds(subject),
        (Some(subject), claims) => {
            let values: Vec<_> = claims.iter().flat_map(|claim| claim.arguments()).collect();
            match (claims, values.as_slice()) {
                ([claim], [value]) if claim.last_name() == "isEqualTo" => {
                    Check::Equal(subject, *value)
                }
                _ => Check::Relates([vec![subject], values].concat()),
            }
        }
    })
}

fn plain<'a>(call: Node<'a>, file: &File<'a>) -> Option<Check<'a>> {
    let name = call.last_name();
    let is_bare = call.callee()?.is(Shape::Name);
    if is_bare && file.definitions(name).next().is_some() {
        return None;
    }
    let values = |count| without_message(call, count, file);
    Some(match name {
        "fail" if is_bare || call.chain().iter().any(|it| it.starts_with("Assert")) => Check::Fails,
        "assertTrue" => Check::Holds(*values(1).first()?),
        "assertThat" => matched(&values(2))?,
        _ if EQUALITIES.has(name) => match values(2).as_slice() {
            [left, right] => Check::Equal(*left, *right),
            values => Check::Relates(values.to_vec()),
        },
        _ if OF_ONE_VALUE.has(name) => Check::Relates(values(1)),
        _ if OF_TWO_VALUES.has(name) => Check::Relates(values(2)),
        _ if name.starts_with("assert") => Check::Happens,
        _ if OTHER_CHECKS.has(name) || is_bare && is_inherited(name, file) => Check::Implied,
        _ => return None,
    })
}

/// A base class's helper may well assert.
fn is_inherited(name: &str, file: &File) -> bool {
    let mut classes = file.parts.iter().filter(|part| matches!(part.role, Role::Class));
    file.import(name).is_none()
        && classes.any(|it| it.node.field("superclass").or(it.node.field("interfaces")).is_some())
}

/// The `count` values of a call. JUnit 4 and Hamcrest put a message first; the others, last.
fn without_message<'a>(call: Node<'a>, count: usize, file: &File) -> Vec<Node<'a>> {
    let mut values = call.arguments();
    let is_old = |module: &str| module == "org.junit" || module.starts_with("junit.");
    let comes_first = call.last_name() == "assertThat"
        || match file.import(call.origin().text()) {
            Some(import) => is_old(import.module.trim_end_matches(".Assert")),
            None => file.imports.iter().any(|it| is_old(it.module.trim_end_matches(".Assert"))),
        };
    if values.len() > count {
        let place = if comes_first { 0 } else { values.len() - 1 };
        let is_text = |it: &Node| it.descendants().any(|it| it.is(Shape::Text));
        // A third value may be a tolerance.
        if count == 1 || values.get(place).is_some_and(is_text) {
            values.remove(place);
        }
    }
    values
}

/// Hamcrest's `assertThat(subject, matcher)`.
fn matched<'a>(values: &[Node<'a>]) -> Option<Check<'a>> {
    let [.., subject, matcher] = *values else { return None };
    let (mut wanted, mut is_equality) = (matcher, false);
    while let ([inner], true) = (&*wanted.arguments(), wanted.is_call_of(&["is", "equalTo"])) {
        is_equality = wanted.last_name() == "equalTo" || inner.is_data();
        wanted = *inner;
    }
    Some(match is_equality {
        true => Check::Equal(subject, wanted),
        false => Check::Relates([vec![subject], wanted.arguments()].concat()),
    })
}
