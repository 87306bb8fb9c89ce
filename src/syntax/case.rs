//! A test with its assertions and all that it uses.

use super::assertion::{Assertion, Check, sounds_like_a_check};
use super::file::File;
use super::part::{Part, Test};
use super::reach::Reach;
use super::tree::Node;

/// A test with all that is known about it.
pub struct Case<'f, 'a> {
    pub file: &'f File<'a>,
    pub part: &'f Part<'a>,
    pub test: &'f Test<'a>,
    /// Its function, or all of it if it has none.
    pub scope: Node<'a>,
    pub body: Option<Node<'a>>,
    pub assertions: Vec<Assertion<'a>>,
    pub reach: Reach<'f, 'a>,
}

pub fn cases<'f, 'a>(file: &'f File<'a>) -> impl Iterator<Item = Case<'f, 'a>> {
    file.parts.iter().filter_map(move |part| {
        let test = part.test()?;
        let body = test.function.and_then(|function| function.field("body"));
        let assertions = body.map(|body| assertions_in(body, file)).unwrap_or_default();
        let scope = test.function.unwrap_or(part.node);
        Some(Case { file, part, test, scope, body, assertions, reach: Reach::of(part, file) })
    })
}

/// The assertions in `scope` that can run, in source order.
pub fn assertions_in<'a>(scope: Node<'a>, file: &File<'a>) -> Vec<Assertion<'a>> {
    let mut found: Vec<Assertion> = Vec::new();
    for node in scope.live_descendants(|_| false).filter(|node| node.is_named()) {
        let check = file.language().check(node, file).or_else(|| general_check(node, file));
        let is_operand =
            || found.last().is_some_and(|it| it.is_explicit() && it.node.contains(node));
        match check {
            Some(Check::Implied) if is_operand() => {}
            Some(check) => found.push(Assertion { node, check }),
            None => {}
        }
    }
    found
}

fn general_check<'a>(node: Node<'a>, file: &File) -> Option<Check<'a>> {
    if node.is_raise() {
        return Some(Check::Fails);
    }
    let origin = node.callee()?.origin().text();
    let is_defined_here = file.definitions(node.last_name()).next().is_some();
    let is_helper = (sounds_like_a_check(node) && !is_defined_here) || file.is_from_support(origin);
    is_helper.then_some(Check::Implied)
}
