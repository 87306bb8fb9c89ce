//! The assertions of Go: an `if` that reports a failure, and the calls of assertion libraries.

use crate::pattern::Words;
use crate::syntax::assertion::Check;
use crate::syntax::file::File;
use crate::syntax::tree::{Node, Shape};

const FAILURES: &[&str] = &["Error", "Errorf", "Fatal", "Fatalf", "Fail", "FailNow"];
/// What tests call their `testing.T` where they keep it in a struct.
const HANDLES: Words = Words("t T tb TB");
/// Functions and methods that say whether two values are equal.
const COMPARERS: &[&str] = &["DeepEqual", "Equal", "Equals", "Is"];
/// What a testify suite inherits, by how the names begin.
const SUITE_CHECKS: Words = Words(
    "Equal Exactly Same Not No Nil True False Empty Zero Len Contains Elements Subset Error Is \
     Implements Greater Less Positive Negative In Within Regexp JSONEq YAMLEq Panics Eventually \
     Never Condition FileExists DirExists Fail",
);

pub fn check<'a>(node: Node<'a>, file: &File<'a>) -> Option<Check<'a>> {
    match node.shape() {
        Shape::Branch if is_guard(node) => Some(unless(node.field("condition")?, node)),
        Shape::Call if is_failure(node) => failure(node),
        Shape::Call => library_check(node, file).or_else(|| helper(node, file)),
        _ => None,
    }
}

/// It is the test's `testing.T`, or one of its like.
pub fn is_handle(node: Node) -> bool {
    let is_declared = |parameter: Node| {
        let kind = parameter.field_text("type");
        ["testing.T", "testing.TB", "testing.F"].iter().any(|it| kind.ends_with(it))
            && parameter.bound_names().any(|name| name == node.text())
    };
    let lists = fields_around(node, "parameters");
    !node.is(Shape::Name) && HANDLES.has(node.last_name())
        || lists.flat_map(Node::children).any(is_declared)
}

/// The file itself is not asked, since it has as many children as tests.
fn fields_around<'a>(node: Node<'a>, field: &str) -> impl Iterator<Item = Node<'a>> {
    node.ancestors_in(node.tree.root()).filter_map(move |function| function.field(field))
}

pub fn is_skip(call: Node) -> bool {
    call.is_call_of(&["Skip", "Skipf", "SkipNow"]) && is_on_handle(call)
}

fn is_failure(call: Node) -> bool {
    call.is_call_of(FAILURES) && is_on_handle(call)
}

fn is_on_handle(call: Node) -> bool {
    call.callee().and_then(Node::receiver).is_some_and(|it| HANDLES.has(it.text()) || is_handle(it))
}

/// An `if` whose own block fails the test.
fn is_guard(branch: Node) -> bool {
    let statements = branch.field("consequence").map(Node::statements).unwrap_or_default();
    statements.into_iter().any(|statement| is_failure(statement.inner()))
}

fn failure(call: Node) -> Option<Check> {
    let block = call.parent()?.parent()?;
    if block.role() == "consequence" && call.parent()?.is(Shape::Statement) {
        return None;
    }
    // After a call that should panic, a failure is not certain to be reached.
    let is_deferred = |it: &Node| it.kind() == "defer_statement";
    Some(if block.children().any(|it| is_deferred(&it)) { Check::Happens } else { Check::Fails })
}

/// What is demanded by failing whenever `condition` is true.
fn unless<'a>(condition: Node<'a>, branch: Node<'a>) -> Check<'a> {
    let value =
        |side: Node<'a>| branch.field("initializer").map_or(side, |it| side.resolved_in(it));
    let negated = condition.only_child().filter(|_| condition.operator() == "!").map(value);
    match (condition.truth(), negated, condition.sides(&["!="])) {
        (Some(true), ..) => Check::Fails,
        (Some(false), ..) => Check::Nothing,
        (_, Some(claim), _) => compared(claim, COMPARERS).unwrap_or(Check::Holds(claim)),
        (.., Some((left, right))) if right.text() != "nil" => compared(value(left), &["Diff"])
            .filter(|_| right.text() == "\"\"")
            .unwrap_or(Check::Equal(value(left), value(right))),
        _ => Check::Relates(operands(condition)),
    }
}

/// The two values of `f(a, b)` or `a.f(b)`, if `f` is one of `names`.
fn compared<'a>(call: Node<'a>, names: &[&str]) -> Option<Check<'a>> {
    match call.arguments()[..] {
        _ if !call.is_call_of(names) => None,
        [other] => Some(Check::Equal(call.callee()?.receiver()?, other)),
        [one, other, ..] => Some(Check::Equal(one, other)),
        [] => None,
    }
}

fn operands(condition: Node) -> Vec<Node> {
    match condition.sides(&["||", "&&", "==", "!=", "<", "<=", ">", ">="]) {
        Some((left, right)) => [operands(left), operands(right)].concat(),
        None => vec![condition],
    }
}

fn library_check<'a>(call: Node<'a>, file: &File) -> Option<Check<'a>> {
    let (origin, name) = (call.origin().text(), call.last_name().trim_end_matches('f'));
    let is_library = match file.import(origin) {
        Some(import) => import.module.ends_with("/assert") || import.module.ends_with("/require"),
        None => matches!(origin, "assert" | "require") || is_suite_check(call, file),
    };
    let mut values = call.arguments();
    values.retain(|value| !is_handle(*value));
    Some(match (name, values.as_slice()) {
        _ if !is_library || call.callee()?.receiver().is_none() => return None,
        ("New" | "AnythingOfType", _) | (_, []) => return None,
        ("Equal" | "EqualValues" | "Exactly" | "DeepEqual", [one, other, ..]) => {
            Check::Equal(*one, *other)
        }
        ("True" | "Assert" | "Check", [condition, ..]) => Check::Holds(*condition),
        ("Fail" | "FailNow", _) => Check::Fails,
        _ => Check::Relates(values),
    })
}

/// `s.Equal(…)` or `s.Require().Equal(…)`, in a method of `s`.
fn is_suite_check(call: Node, file: &File) -> bool {
    let mut receivers = fields_around(call, "receiver");
    let (origin, name) = match call.chain()[..] {
        [origin, name] | [origin, "Require" | "Assert", name] => (origin, name),
        _ => return false,
    };
    file.is_test
        && SUITE_CHECKS.iter().any(|start| name.starts_with(start))
        && file.definitions(name).next().is_none()
        && receivers.any(|receiver| receiver.bound_names().any(|it| it == origin))
}

/// A function from elsewhere that is handed the test, or a suite that holds it, may well fail it.
fn helper<'a>(call: Node<'a>, file: &File) -> Option<Check<'a>> {
    let arguments = call.arguments();
    let is_subtest = call.is_call_of(&["Run"]) && call.callee()?.receiver().is_some_and(is_handle);
    let is_on_suite = || {
        let mut receivers = fields_around(call, "receiver");
        matches!(call.chain()[..], [origin, name] if name.starts_with(char::is_lowercase)
            && receivers.any(|it| it.bound_names().any(|it| it == origin)))
    };
    let may_fail = match is_subtest {
        true => arguments.last().is_some_and(|it| !it.is(Shape::Function)),
        false => arguments.into_iter().any(is_handle) || is_on_suite(),
    };
    let is_defined_here = file.definitions(call.last_name()).next().is_some();
    (may_fail && !is_defined_here).then_some(Check::Implied)
}
