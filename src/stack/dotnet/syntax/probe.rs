//! Probes C# tests. What is added must compile without a warning, which may count as an error.

use super::checks::{is_assert, is_awaited};
use super::wrong;
use crate::syntax::SyntaxHash;
use crate::syntax::assertion::{Assertion, Check, Equality};
use crate::syntax::edit::Edit;
use crate::syntax::probe::{ending_candidates, quoted_halves, returns_of};
use crate::syntax::tree::{Node, Shape};

/// Not a constant, so that neither the compiler nor an analyzer objects.
const ONE: &str = "global::System.Math.Abs(1)";
const DONE: &str = "global::System.Threading.Tasks.Task.FromResult(0)";
/// Keeps the rules of style away from a method.
const GENERATED: &str = "[global::System.CodeDom.Compiler.GeneratedCode(\"provegreen\", \"1\")] ";

pub fn support(root: Node, marker: &str) -> String {
    let code = include_str!("probe.cs")
        .replace("ProvegreenProbe", &helper_class(root))
        .replace("\"MARKER\"", &quoted_halves(marker).join(" + "));
    if marker.is_empty() { String::new() } else { format!("\n{code}") }
}

/// The files of a project share their names, and each gets its own.
fn helper_class(root: Node) -> String {
    format!("ProvegreenProbe{:x}", SyntaxHash::of(root.tree.source()).0)
}

/// A wrong value stands where the right one does, so that a constant converts to the same type.
pub fn equality(equality: &Equality) -> Option<Vec<Edit>> {
    let Equality { node, actual, expected, scope } = *equality;
    if !node.is(Shape::Call) {
        return None;
    }
    let written = Some(expected.resolved_in(scope)).filter(|it| wrong::constructs(*it));
    let written = written.unwrap_or(expected);
    let helper = helper_class(node.tree.root());
    let attempt = |variant: usize, mut wrong: String| {
        if wrong::constructs(written) {
            let right = wrong::on_one_line(expected, [])?;
            let anew = wrong::on_one_line(written, [])?;
            wrong = format!("{helper}.Other({right}, () => {anew}, () => {wrong}, {variant})");
        }
        let again =
            wrong::on_one_line(node, [(expected, wrong), (actual, "provegreenActual".into())])?;
        Some(match is_awaited(node) {
            true => format!("async provegreenActual => {{ await {again}; }}"),
            false => format!("provegreenActual => {{ {again}; return {DONE}; }}"),
        })
    };
    let [near, far] = wrong::values(written, scope)?;
    let attempts = [attempt(0, near)?, attempt(1, far)?].join(", ");
    Some(vec![
        Edit::before(actual, format!("{helper}.Binds(")),
        Edit::after(actual, format!(", {}, {attempts})", node.line())),
    ])
}

pub fn ending(function: Node, assertions: &[Assertion]) -> Option<Vec<Edit>> {
    let is_equality =
        |node| assertions.iter().any(|it| it.node == node && matches!(it.check, Check::Equal(..)));
    let failure = ending_candidates(assertions)
        .filter(|it| !is_awaited(*it) || function.has_token("async"))
        .find_map(|it| failing_form(it, is_equality(it)));
    let failure = failure.unwrap_or_else(|| {
        format!("if ({ONE} == 1) {{ throw new global::System.InvalidOperationException(); }}")
    });
    let (body, returns) = (function.field("body")?, function.field_text("returns"));
    let has_result = returns.contains('<') || returns != "void" && !function.has_token("async");
    // Behind a condition, a body that never reaches its end leaves no unreachable code.
    let (opening, closing) = match has_result {
        true => ("{ ".to_owned(), " }".to_owned()),
        false => (format!("{{ if ({ONE} == 1) {{ "), format!(" }} {failure} }}")),
    };
    let mut edits = vec![Edit::before(function, GENERATED), Edit::after(function, closing)];
    edits.push(match body.tokens().next()? {
        _ if body.is(Shape::Block) => Edit::before(body, opening),
        arrow if has_result && !body.inner().is_raise() => {
            Edit::replace(arrow.range(), format!("{opening}{failure} return"))
        }
        arrow => Edit::replace(arrow.range(), opening),
    });
    let passes = |it: &Node| it.is(Shape::Statement) && it.chain() == ["Assert", "Pass"];
    for exit in returns_of(function).chain(body.descendants().filter(passes)) {
        edits.extend([Edit::before(exit, format!("{{ {failure} ")), Edit::after(exit, " }")]);
    }
    Some(edits)
}

/// A statement with the same assertion that must fail.
fn failing_form(call: Node, is_equality: bool) -> Option<String> {
    let (name, chain) = (call.last_name(), call.chain());
    let callee = wrong::on_one_line(call.callee()?, [])?;
    let is_plain =
        is_assert(call) && matches!(chain.as_slice(), [.., "Assert" | "ClassicAssert", _]);
    let is_generic = callee.ends_with('>');
    Some(match (is_plain, name) {
        (true, "Throws" | "ThrowsException" | "ThrowsExactly")
            if is_generic && !is_awaited(call) =>
        {
            format!("{callee}(() => {{ }});")
        }
        _ if is_generic => return None,
        (true, "Equal" | "AreEqual") => format!("{callee}(0, {ONE});"),
        (true, "True" | "IsTrue") => format!("{callee}({ONE} < 0);"),
        (true, "False" | "IsFalse") => format!("{callee}({ONE} > 0);"),
        (true, "That") if is_equality => format!("{callee}({ONE}, Is.EqualTo(0));"),
        (false, "IsEqualTo") if is_awaited(call) => {
            format!("await Assert.That({ONE}).IsEqualTo(0);")
        }
        (false, "Be") if chain.contains(&"Should") => format!("{ONE}.Should().Be(0);"),
        (false, "ShouldBe") => format!("{ONE}.ShouldBe(0);"),
        _ => return None,
    })
}
