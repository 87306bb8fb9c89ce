//! The assertions of `node:assert`, Jest, Vitest and Chai.

use crate::pattern::Words;
use crate::syntax::assertion::Check;
use crate::syntax::file::File;
use crate::syntax::tree::{Node, Shape};

const ASSERT_MODULES: Words = Words("assert node:assert power-assert uvu/assert");
pub const EQUALITIES: Words =
    Words("equal strictEqual deepEqual deepStrictEqual toBe toEqual toStrictEqual equals eq eql");
/// Words in a Chai sentence that leave its meaning alone.
const FILLERS: Words = Words("to be deep");
/// How the names of calls begin that throw if something is amiss.
const QUERIES: Words = Words(
    "getBy getAllBy findBy findAllBy waitFor once Promise deepEqual deepStrictEqual strictEqual doesNotThrow throws rejects",
);
/// What a test's context offers besides assertions.
const CONTEXT_TOOLS: Words = Words("diagnostic log mock test before after");

pub fn check<'a>(node: Node<'a>, file: &File<'a>) -> Option<Check<'a>> {
    let check = assert_call(node, file).or_else(|| expect_sentence(node, file));
    check.or_else(|| may_fail(node).then_some(Check::Implied))
}

fn assert_call<'a>(call: Node<'a>, file: &File) -> Option<Check<'a>> {
    let callee =
        call.callee().filter(|callee| callee.is_path() && call.kind() == "call_expression")?;
    let import = file.import(callee.origin().text());
    let is_imported =
        import.is_some_and(|it| ASSERT_MODULES.has_module(&it.module) || it.original == "assert");
    if !is_imported && !callee.chain().contains(&"assert") {
        return None;
    }
    let name =
        import.filter(|_| callee.is(Shape::Name)).map_or(callee.last_name(), |it| &it.original);
    Some(match (name, call.arguments().as_slice()) {
        ("fail", _) => Check::Fails,
        ("" | "assert" | "strict" | "default" | "ok" | "isOk" | "isTrue", [condition, ..]) => {
            Check::Holds(*condition)
        }
        ("throws" | "rejects" | "doesNotThrow" | "doesNotReject", _) => Check::Happens,
        (_, [left, right, ..]) if EQUALITIES.has(name) => Check::Equal(*left, *right),
        (_, values) => Check::Relates(values.iter().copied().take(2).collect()),
    })
}

/// A whole chain that starts with `expect(value)`.
fn expect_sentence<'a>(node: Node<'a>, file: &File) -> Option<Check<'a>> {
    let is_whole = node.receiver().is_some() && node.parent()?.receiver() != Some(node);
    let origin = node.origin().text();
    let is_expect =
        origin == "expect" || file.import(origin).is_some_and(|it| it.original == "expect");
    if !(is_whole && is_expect) {
        return None;
    }
    let start = node.links().filter(|link| link.is(Shape::Call)).last()?;
    let subject = match start.chain().get(1..)? {
        [] | ["soft" | "poll" | "element"] => start.arguments().first().copied()?,
        ["fail" | "unreachable"] => return Some(Check::Fails),
        _ => return None,
    };
    let words: Vec<_> =
        node.chain().into_iter().skip(1).filter(|word| !FILLERS.has(word)).collect();
    let is_unfinished =
        node == start || (node.is(Shape::Member) && node.last_name().starts_with("to"));
    Some(match (words.as_slice(), node.arguments().as_slice()) {
        _ if is_unfinished && node.parent()?.is(Shape::Statement) => Check::Nothing,
        _ if is_unfinished => Check::Implied,
        (["toBeTruthy"], _) => Check::Holds(subject),
        ([matcher], [expected, ..]) if EQUALITIES.has(matcher) => Check::Equal(subject, *expected),
        ([.., matcher], _) if matcher.contains("hrow") => Check::Happens,
        (_, values) => Check::Relates([&[subject], values].concat()),
    })
}

fn may_fail(node: Node) -> bool {
    if node.is(Shape::Name) {
        return node.text() == "done" && node.parent().is_some_and(|it| it.is(Shape::Arguments));
    }
    let chain = node.chain();
    let is_query =
        node.is(Shape::Call) && QUERIES.iter().any(|it| node.last_name().starts_with(it));
    is_query
        || (node.is(Shape::Member) && node.last_name() == "should")
        || (node.is(Shape::Call) && uses_context(node, &chain))
}

/// `t.is(a, b)`, or `done()` from a callback that may never be called.
fn uses_context(call: Node, chain: &[&str]) -> bool {
    let mut functions = call.ancestors().filter(|it| it.is(Shape::Function));
    let depth =
        functions.position(|it| chain.first().is_some_and(|name| it.parameters().contains(name)));
    match chain {
        [_] => depth.is_some_and(|depth| depth > 0 || !call.arguments().is_empty()),
        [_, tool, ..] => depth.is_some() && !CONTEXT_TOOLS.has(tool),
        [] => false,
    }
}
