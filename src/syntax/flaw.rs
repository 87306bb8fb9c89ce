//! Finds tests that are worthless for certain. Any doubt counts in the test's favour.

use super::Flaw;
use super::assertion::{Assertion, Check};
use super::case::{Case, assertions_in};
use super::tree::{Node, Shape};
use crate::pattern::Words;

/// In a test so named, comparing two like expressions is the point.
const SAMENESS: Words = Words(
    "determin equal _eq eq_ hash stable same idempot cach reflex repeat reproduc consisten \
     singleton memo twice identi",
);
const LOGGERS: &[&str] = &["print", "log", "debug", "info", "warn", "warning", "error"];

#[derive(Clone, Copy, PartialEq)]
enum Strength {
    Real,
    Constant,
    Circular,
}

pub struct FlawFinder<'c, 'f, 'a> {
    case: &'c Case<'f, 'a>,
    body: Node<'a>,
}

impl<'c, 'f, 'a> FlawFinder<'c, 'f, 'a> {
    /// Nothing, if the test cannot be read in full.
    pub fn of(case: &'c Case<'f, 'a>) -> Option<Self> {
        let is_read =
            case.scope.descendants().all(|node| !matches!(node.kind(), "ERROR" | "unread"));
        Some(Self { case, body: case.body.filter(|_| is_read)? })
    }

    pub fn flaw(&self) -> Option<Flaw> {
        let Case { test, assertions, .. } = self.case;
        if let Some(name) = self.undefined_name() {
            return Some(Flaw::UnknownName(name.to_owned()));
        }
        if test.inverted {
            return None;
        }
        if assertions.iter().any(|it| always_fails(it) && self.always_runs(it.node)) {
            return Some(Flaw::ConstantAssertion);
        }
        let strengths: Vec<_> =
            assertions.iter().map(|assertion| self.strength(assertion)).collect();
        if strengths.contains(&Strength::Real) || test.checked_outside || self.has_checking_helper()
        {
            None
        } else if strengths.contains(&Strength::Circular) {
            Some(Flaw::SelfComparison)
        } else if strengths.is_empty() {
            Some(Flaw::NoAssertion)
        } else {
            Some(Flaw::ConstantAssertion)
        }
    }

    fn undefined_name(&self) -> Option<&'a str> {
        let file = self.case.file;
        let is_undefined =
            |name: &Node| !file.knows(name.text()) && file.language().is_undefined(*name, file);
        let names = self.body.live_descendants(|_| false).filter(|node| node.is(Shape::Name));
        names.filter(|_| file.globs().next().is_none()).find(is_undefined).map(Node::text)
    }

    fn has_checking_helper(&self) -> bool {
        let helpers = self.case.reach.helpers.iter();
        helpers.flat_map(|helper| assertions_in(helper.node, self.case.file)).any(|assertion| {
            always_fails(&assertion) || !assertion.operands().into_iter().all(Node::is_constant)
        })
    }

    fn always_runs(&self, node: Node) -> bool {
        let may_leave_first = (self.body.own_descendants())
            .take_while(|&earlier| earlier != node)
            .any(|earlier| earlier.is(Shape::Return) && !earlier.contains(node));
        let is_plain =
            |it: Node| matches!(it.shape(), Shape::Statement | Shape::Wrapper | Shape::Return);
        !may_leave_first && node.ancestors_in(self.body).all(is_plain)
    }

    fn strength(&self, assertion: &Assertion<'a>) -> Strength {
        if self.is_swallowed(assertion.node) {
            return Strength::Constant;
        }
        if always_fails(assertion) {
            return Strength::Real;
        }
        let is_fixed = |operand: Node<'a>| self.is_fixed(operand, assertion.node);
        let sides = match assertion.check {
            Check::Holds(condition) if condition.truth().is_some() => return Strength::Constant,
            _ if assertion.operands().into_iter().all(is_fixed) => return Strength::Constant,
            Check::Holds(condition) => condition.sides(&["==", "===", "is", "<=", ">="]),
            Check::Equal(left, right) => Some((left, right)),
            _ => None,
        };
        match sides {
            Some((left, right)) if self.is_circular(assertion, left, right) => Strength::Circular,
            _ => Strength::Real,
        }
    }

    /// Made of literals, and of variables that hold one and that nothing else touches.
    fn is_fixed(&self, operand: Node<'a>, assertion: Node<'a>) -> bool {
        operand.is_made_of(&|name| {
            let mut uses = self.body.names().filter(|other| other.text() == name.text());
            name.resolved_in(self.body).is_constant()
                && uses.all(|it| it.binds() || assertion.contains(it))
        })
    }

    fn is_circular(&self, assertion: &Assertion, left: Node, right: Node) -> bool {
        let name = self.case.part.name().to_lowercase();
        let is_identity = assertion.operands().iter().any(|operand| operand.operator() == "is");
        let tests_sameness = (left.is(Shape::Call) && (left.is_data() || is_identity))
            || SAMENESS.iter().any(|word| name.contains(word));
        (left.hash() == right.hash() || self.is_computed_twice(assertion, left, right))
            && !tests_sameness
    }

    /// The two sides are one expression behind variables, and the test does nothing else.
    fn is_computed_twice(&self, assertion: &Assertion, left: Node, right: Node) -> bool {
        let sides = [left, right].map(|side| side.inner().resolved_in(self.body));
        let is_part =
            |node| assertion.node.contains(node) || sides.iter().any(|side| side.contains(node));
        let mut actions = (self.body.descendants())
            .filter(|node| matches!(node.shape(), Shape::Call | Shape::Update | Shape::Loop));
        sides[0].hash() == sides[1].hash()
            && sides[0].is(Shape::Call)
            && !sides[0].is_data()
            && actions.all(is_part)
            && self.body.statements().len() <= 3
    }

    fn is_swallowed(&self, assertion: Node<'a>) -> bool {
        let language = assertion.language();
        let guarded = assertion
            .ancestors_in(self.body)
            .chain([assertion])
            .filter(|node| node.role() == "body");
        guarded.filter_map(Node::parent).any(|guard| match guard.shape() {
            Shape::Try => (guard.children().filter(|child| child.is(Shape::Handler)))
                .find(|&handler| language.catches(handler, assertion))
                .is_some_and(ignores_the_error),
            Shape::Handler => false,
            _ => language.catches(guard, assertion),
        })
    }
}

fn always_fails(assertion: &Assertion) -> bool {
    match assertion.check {
        Check::Fails => true,
        Check::Holds(condition) => condition.truth() == Some(false),
        Check::Equal(left, right) => left.equals(right) == Some(false),
        _ => false,
    }
}

fn ignores_the_error(handler: Node) -> bool {
    let is_idle = |statement: Node| {
        let node = statement.inner();
        node.is_call_of(LOGGERS) || node.is_constant() || node.children().next().is_none()
    };
    handler.children().last().is_some_and(|body| body.statements().into_iter().all(is_idle))
}
