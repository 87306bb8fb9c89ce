//! Probes Python tests, with the functions of `probe.py` added to the file.

use super::checks::EQUALITIES;
use crate::syntax::assertion::{Assertion, Equality};
use crate::syntax::edit::Edit;
use crate::syntax::probe::{ending_candidates, quoted_halves, returns_of};
use crate::syntax::tree::{Node, Shape};

pub fn support(marker: &str) -> String {
    let code = include_str!("probe.py").replace("\"MARKER\"", &quoted_halves(marker).join(" + "));
    format!("\n\n{code}")
}

pub fn equality(equality: &Equality) -> Vec<Edit> {
    let node = equality.node;
    let probe = format!(
        "_provegreen_probe({}, {}",
        node.line(),
        u8::from(!equality.expected_comes_first())
    );
    if let Some(callee) = node.callee() {
        return vec![Edit::before(callee, format!("{probe}, ")), Edit::after(callee, ")")];
    }
    let Some(operator) = node.tokens().find(|token| !token.is_named()) else { return Vec::new() };
    vec![
        Edit::before(node, format!("{probe})(")),
        Edit::replace(operator.range(), ","),
        Edit::after(node, ")"),
    ]
}

pub fn ending(function: Node, assertions: &[Assertion]) -> Vec<Edit> {
    let failure = ending_candidates(assertions).find_map(failing_form);
    let failure = failure.as_deref().unwrap_or("assert 0 == 1");
    let Some(body) = function.field("body") else { return Vec::new() };
    let Some(at_end) = append(body, failure) else {
        let start = body.children().next().unwrap_or(body).range().start;
        return vec![Edit::replace(start..body.range().end, failure)];
    };
    let returns = returns_of(function).map(|node| Edit::before(node, format!("{failure}; ")));
    returns.chain([at_end]).collect()
}

/// Adds `statement` to the end of `body`, if there is room without a new line.
fn append(body: Node, statement: &str) -> Option<Edit> {
    let last = body.children().last()?;
    if !last.descendants().any(|node| node.is(Shape::Block)) {
        return Some(Edit::after(last, format!("; {statement}")));
    }
    let (before, after) =
        (body.tree.text(0..last.range().start), body.tree.source().get(last.range().end..)?);
    let indent = before.rsplit('\n').next()?;
    let Some((rest_of_line, following)) = after.split_once('\n') else {
        let end = body.tree.source().len();
        return Some(Edit::replace(end..end, format!("\n{indent}{statement}")));
    };
    let next_line = following.lines().next().unwrap_or_default().trim();
    let at = last.range().end + rest_of_line.len() + 1;
    (next_line.is_empty() || next_line.starts_with('#'))
        .then(|| Edit::replace(at..at, format!("{indent}{statement} ")))
}

/// A use of the same assertion that must fail.
fn failing_form(assertion: Node) -> Option<String> {
    let callee = assertion.callee().filter(|callee| callee.is_path())?.chain().join(".");
    let arguments = match assertion.last_name() {
        "raises" | "assertRaises" => return Some(format!("_provegreen_raise_nothing({callee})")),
        "assertTrue" => "False",
        "assertFalse" | "assertIsNone" => "True",
        "assertIn" => "0, []",
        name if EQUALITIES.has(name) => "[0], [1]",
        _ => return None,
    };
    Some(format!("{callee}({arguments})"))
}
