//! Whether an assertion demands a certain value, that there is none, or certain calls of a fake.

use super::assertion::{Assertion, Check};
use super::tree::{Node, Shape};
use crate::pattern::{self, Words};

const OF_A_TYPE: &str = r"(?i)\b(typeof|(get)?type\(|isinstance)";
/// The whole names of the matchers that are about the calls of a fake.
const OF_CALLS: &str = concat!(
    "^(to(Be|HaveBeen(Last|Nth)?)Called|assert_(not_|any_|has_)?(call|await)(ed|s)?|called|notCalled)",
    "(_?([Oo]nce|Twice|Times|Exactly|[Ww]ith))*$"
);
/// The whole names of those that demand that there is nothing.
const OF_NOTHING: &str =
    "(?i)^(assert|should|to)?(be|is_?)?(null|none|nil|undefined|empty)(value|orempty)?$";
/// The mocking libraries' own checks, which only count as implied assertions.
const CHECKS_OF_FAKES: Words = Words(
    "Received ReceivedWithAnyArgs DidNotReceive DidNotReceiveWithAnyArgs Verify VerifyAll VerifyGet \
     VerifySet VerifyNoOtherCalls MustHaveHappened MustHaveHappenedOnceExactly \
     MustHaveHappenedTwiceExactly MustNotHaveHappened verify verifyNoInteractions \
     verifyNoMoreInteractions AssertCalled AssertNotCalled AssertNumberOfCalls AssertExpectations",
);

pub fn is_specific<'a>(assertion: &Assertion<'a>, scope: Node<'a>) -> bool {
    if !assertion.is_explicit() {
        return checks_a_fake(assertion.node);
    }
    let matchers = matchers(assertion);
    let says = |names| matchers.iter().any(|it| pattern::matches(names, it));
    let is_about_a_value =
        demands_a_value(assertion, scope) || says(OF_NOTHING) && !says("^[Nn]ot$");
    says(OF_CALLS) || is_about_a_value && !pattern::matches(OF_A_TYPE, assertion.node.text())
}

/// A call whose result is used is the code under test, whatever its name.
fn checks_a_fake(call: Node) -> bool {
    let user =
        call.ancestors().find(|it| !it.links().any(|link| link == call) || it.is(Shape::Statement));
    user.is_some_and(|it| it.is(Shape::Statement) || it.is(Shape::Function))
        && call.links().any(|it| it.is(Shape::Call) && CHECKS_OF_FAKES.has(it.last_name()))
}

/// The names that say what is claimed, without those of the values that it is claimed of.
fn matchers<'a>(assertion: &Assertion<'a>) -> Vec<&'a str> {
    match assertion.check {
        Check::Happens => vec![assertion.node.last_name()],
        Check::Holds(condition) => match condition.operator() {
            "not" | "!" => vec!["not", condition.only_child().map_or("", member_name)],
            "is" if !condition.has_token("not") => {
                condition.children().filter(|it| it.is(Shape::Atom)).map(Node::text).collect()
            }
            _ => vec![member_name(condition)],
        },
        _ => {
            let values = assertion.operands();
            let rest = assertion.node.descendants_except(|it| values.contains(&it));
            rest.filter(|it| it.is_word()).map(Node::text).collect()
        }
    }
}

fn member_name(node: Node<'_>) -> &str {
    if node.chain().len() > 1 { node.last_name() } else { "" }
}

/// To say that a comparison equals `true` demands no more than the comparison does.
fn demands_a_value<'a>(assertion: &Assertion<'a>, scope: Node<'a>) -> bool {
    let only_holds = |claim: Node<'a>, truth: Node| {
        claim.resolved_in(scope).is(Shape::Operator)
            && ["true", "false"].iter().any(|it| truth.text().eq_ignore_ascii_case(it))
    };
    match assertion.check {
        Check::Equal(left, right) => !only_holds(left, right) && !only_holds(right, left),
        _ => assertion.equalities(scope).iter().any(|it| !only_holds(it.actual, it.expected)),
    }
}
