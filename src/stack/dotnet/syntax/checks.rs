//! The assertions of the test frameworks, FluentAssertions and Shouldly.

use super::attributes;
use crate::pattern::Words;
use crate::syntax::assertion::Check;
use crate::syntax::file::File;
use crate::syntax::tree::{Node, Shape};

/// Equalities with no tolerance, as long as nothing but a message follows the values.
const EQUALITIES: Words = Words(
    "Equal AreEqual StrictEqual Equivalent EqualTo IsEqualTo IsEquivalentTo Be BeEquivalentTo \
     ShouldBe ShouldBeEquivalentTo",
);
const TRUTHS: Words = Words("True IsTrue BeTrue ShouldBeTrue");
/// These end a test, or mark it, and check nothing.
const VERDICTS: Words = Words("Pass Ignore Inconclusive Skip SkipWhen SkipUnless Warn");
/// The members that block until a task has ended.
const WAITS: Words = Words("Result Wait GetResult");
/// How the names of helpers and of mocks' checks begin.
const CHECKING_VERBS: Words = Words(
    "Assert Check Verify Expect Ensure Should Must Compare Received DidNotReceive Then Match",
);

pub fn check<'a>(node: Node<'a>, file: &File<'a>) -> Option<Check<'a>> {
    if node.kind() != "invocation_expression" {
        return None;
    }
    let is_whole = node.ancestors().next().is_none_or(|it| it.receiver() != Some(node));
    let calls: Vec<_> = node.links().filter(|link| link.is(Shape::Call)).collect();
    if lacks_await(node, &calls) {
        return Some(Check::Nothing);
    }
    let start = calls.iter().position(|call| is_assert(*call) || call.last_name() == "Should");
    match start.and_then(|start| calls.get(..=start)) {
        // In `Assert.Single(items).Name.Trim()`, the assertion is the first call alone.
        Some([call]) if is_assert(*call) && (is_whole || call.last_name() != "That") => {
            assert_call(node)
        }
        Some([.., first]) if is_assert(*first) && first.last_name() != "That" => helper(node, file),
        Some(sentence) if is_whole => fluent(node, sentence),
        Some(_) => None,
        None if is_fluent(node.last_name()) && stands_alone(node) => {
            let subject = node.callee()?.receiver();
            subject.map(|it| claim(node, it)).or_else(|| helper(node, file))
        }
        None => helper(node, file),
    }
}

/// `calls` are those of the chain that ends in `whole`.
fn lacks_await(whole: Node, calls: &[Node]) -> bool {
    let method = || whole.ancestors().find(|it| it.kind() == "method_declaration");
    let is_dropped = match whole.parent() {
        Some(body) if body.kind() == "arrow_expression_clause" => {
            body.parent().is_some_and(|it| it.has_token("void"))
        }
        parent => parent.is_some_and(|it| it.is(Shape::Statement)),
    };
    // NUnit's own `Assert.ThrowsAsync` waits by itself, and its marks are others.
    let is_not_nunit = || {
        let mut marks = method().into_iter().flat_map(attributes::of).map(attributes::name);
        marks.any(|it| matches!(it, "Fact" | "Theory" | "TestMethod" | "DataTestMethod"))
            && !whole.tree.mentions(&["NUnit"])
    };
    let expects_later = |call: &Node| {
        let name = call.last_name();
        name.contains("Throw")
            && name.ends_with("Async")
            && (call.chain().into_iter().any(is_fluent) || is_assert(*call) && is_not_nunit())
    };
    let waits = |it: Node| {
        it.kind() == "await_expression" || it.is(Shape::Member) && WAITS.has(it.last_name())
    };
    is_dropped && calls.iter().any(|it| expects_later(it) && !it.ancestors_in(whole).any(waits))
}

pub fn is_fluent(name: &str) -> bool {
    starts_with_word(name, "Should")
}

/// A call of a method of `Assert`, `CollectionAssert` and their like.
pub fn is_assert(call: Node) -> bool {
    let owner = call.callee().filter(|callee| callee.is_path()).and_then(Node::receiver);
    owner.is_some_and(|it| it.last_name().ends_with("Assert"))
}

pub fn is_awaited(call: Node) -> bool {
    call.parent_kind() == "await_expression"
}

fn starts_with_word(name: &str, word: &str) -> bool {
    name.strip_prefix(word).is_some_and(|rest| !rest.starts_with(char::is_lowercase))
}

fn stands_alone(call: Node) -> bool {
    let user = call.ancestors().find(|it| !it.is(Shape::Wrapper));
    user.is_some_and(|it| matches!(it.shape(), Shape::Statement | Shape::Function))
}

/// The arguments, without their names.
fn values(call: Node) -> Vec<Node> {
    let arguments = call.arguments().into_iter();
    arguments.map(|it| it.children().last().filter(|_| it.is(Shape::Pair)).unwrap_or(it)).collect()
}

fn is_message(rest: &[Node]) -> bool {
    rest.first().is_none_or(|it| it.is(Shape::Text))
}

fn assert_call(call: Node) -> Option<Check> {
    let name = call.last_name();
    Some(match values(call).as_slice() {
        _ if VERDICTS.has(name) => return None,
        _ if name == "Fail" => Check::Fails,
        _ if name.contains("Throw") => Check::Happens,
        [subject, constraint, ..] if name == "That" && !constraint.is(Shape::Text) => {
            constrained(*subject, *constraint)
        }
        [condition, ..] if name == "That" || TRUTHS.has(name) => Check::Holds(*condition),
        [left, right, rest @ ..] if EQUALITIES.has(name) && is_message(rest) => {
            Check::Equal(*left, *right)
        }
        [] => Check::Happens,
        values => Check::Relates(values.iter().copied().take(2).collect()),
    })
}

/// NUnit's `Assert.That(subject, constraint)`.
fn constrained<'a>(subject: Node<'a>, constraint: Node<'a>) -> Check<'a> {
    match constraint.chain().as_slice() {
        ["Is", _] => claim(constraint, subject),
        ["Throws", ..] => Check::Happens,
        _ => Check::Relates(
            [subject].into_iter().chain(constraint.links().flat_map(values)).collect(),
        ),
    }
}

/// `x.Should().Be(1)`, or TUnit's `Assert.That(x).IsEqualTo(1)`. `calls` has the last one first.
fn fluent<'a>(whole: Node<'a>, calls: &[Node<'a>]) -> Option<Check<'a>> {
    let (start, claims) = calls.split_last()?;
    let subject = match is_assert(*start) {
        true => values(*start).first().copied()?,
        false => start.callee()?.receiver()?,
    };
    let is_dropped = whole.parent().is_some_and(|it| it.is(Shape::Statement));
    Some(match claims {
        // TUnit checks nothing until it is awaited.
        _ if is_dropped && (claims.is_empty() || is_assert(*start)) => Check::Nothing,
        [] => Check::Implied,
        [only] if only.chain().len() == start.chain().len() + 1 => claim(*only, subject),
        _ => Check::Happens,
    })
}

/// What `predicate`, such as `Be(1)`, says of `subject`.
fn claim<'a>(predicate: Node<'a>, subject: Node<'a>) -> Check<'a> {
    let name = predicate.last_name();
    match values(predicate).as_slice() {
        _ if name.contains("Throw") => Check::Happens,
        _ if TRUTHS.has(name) => Check::Holds(subject),
        [expected, rest @ ..] if EQUALITIES.has(name) && is_message(rest) => {
            Check::Equal(subject, *expected)
        }
        values => Check::Relates([&[subject], values].concat()),
    }
}

fn helper<'a>(call: Node<'a>, file: &File) -> Option<Check<'a>> {
    let sounds_so = |name: &&str| CHECKING_VERBS.iter().any(|verb| starts_with_word(name, verb));
    let is_defined_here = file.definitions(call.last_name()).next().is_some();
    // A bare name that this file lacks comes from a base class or another part of the class.
    let is_inherited = call.callee()?.is(Shape::Name) && stands_alone(call);
    let may_fail = call.chain().iter().any(sounds_so) || is_inherited;
    (may_fail && !is_defined_here).then_some(Check::Implied)
}
