//! Probes JavaScript and TypeScript tests, with the functions of `probe.js` added to the file.

use super::checks::EQUALITIES;
use crate::syntax::assertion::{Assertion, Equality};
use crate::syntax::edit::Edit;
use crate::syntax::probe::{ending_candidates, quoted_halves, returns_of};
use crate::syntax::tree::{Node, Shape};

/// One line that no type checker looks at, since TypeScript files ignore its JSDoc types.
pub fn support(marker: &str) -> String {
    let code = include_str!("probe.js").replace("\"MARKER\"", &quoted_halves(marker).join(" + "));
    let lines: Vec<_> =
        code.lines().map(str::trim).filter(|line| !line.starts_with(['/', '*'])).collect();
    format!("\n// @ts-ignore\n;{}\n", lines.join(" "))
}

pub fn equality(equality: &Equality) -> Option<Vec<Edit>> {
    let call = equality.node;
    let callee = call.callee()?;
    let side = call.arguments().iter().position(|&argument| argument == equality.expected)?;
    let probe = format!("provegreenProbe({}, {side}, ", call.line());
    if !callee.is(Shape::Member) {
        return Some(vec![
            Edit::before(callee, probe + "{ call: "),
            Edit::after(callee, " }, \"call\")"),
        ]);
    }
    let member = callee.tokens().nth(1)?.range().start..callee.range().end;
    Some(vec![
        Edit::before(callee, probe),
        Edit::replace(member, format!(", {:?})", callee.last_name())),
    ])
}

pub fn ending(function: Node, assertions: &[Assertion]) -> Option<Vec<Edit>> {
    let failure = ending_candidates(assertions).find_map(failing_form);
    // A type test is never run. The needless argument makes the compiler fail it.
    let checks_types = assertions.iter().all(|it| !it.is_explicit())
        && (function.tree.mentions(&["expectTypeOf", "assertType"])
            || function.text().contains("@ts-expect-error"));
    let plain = if checks_types { "provegreenFail(0)" } else { "provegreenFail()" };
    let failure = failure.as_deref().unwrap_or(plain);
    let body = function.field("body")?;
    // Such a test ends out of sight, and work that it began would outlive an early failure.
    let takes_done =
        function.parameters().iter().any(|it| matches!(*it, "done" | "cb" | "callback" | "next"));
    let after_promise = |value| {
        [
            Edit::before(value, "Promise.resolve("),
            Edit::after(value, format!(").then(() => {failure})")),
        ]
    };
    Some(match (body.is(Shape::Block), takes_done) {
        (true, true) => vec![Edit::after(body.tokens().next()?, format!("{failure};"))],
        (false, true) => vec![Edit::before(body, format!("({failure}, ")), Edit::after(body, ")")],
        (false, false) => after_promise(body).into(),
        (true, false) => {
            let mut edits = vec![Edit::before(body.tokens().last()?, format!(";{failure};"))];
            for exit in returns_of(function) {
                match exit.only_child() {
                    Some(value) => edits.extend(after_promise(value)),
                    None => edits.push(Edit::after(exit.tokens().next()?, format!(" {failure};"))),
                }
            }
            edits
        }
    })
}

/// A use of the same assertion that must fail.
fn failing_form(assertion: Node) -> Option<String> {
    let (callee, chain) = (assertion.callee()?, assertion.chain());
    let (first, rest) = chain.split_first()?;
    let (subject, argument) = match assertion.last_name() {
        "throws" | "toThrow" => ("() => {}", ""),
        "ok" | "assert" | "toBeTruthy" => ("Date.now() < 0", ""),
        name if EQUALITIES.has(name) => ("Number(0)", "Number(1)"),
        _ => return None,
    };
    let is_plain =
        !chain.iter().any(|word| matches!(*word, "not" | "resolves" | "rejects" | "soft" | "poll"));
    is_plain.then(|| match callee.is_path() {
        true => format!("{}({subject}, {argument})", chain.join(".")),
        false => format!("{first}({subject}).{}({argument})", rest.join(".")),
    })
}
