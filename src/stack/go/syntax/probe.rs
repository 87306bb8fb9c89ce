//! Probes Go tests. No code can redefine `==` or `reflect.DeepEqual`, so only the comparisons that
//! call a method of the code's own are tried with wrong values, by the functions of `probe.go`.

use super::checks::is_handle;
use crate::syntax::SyntaxHash;
use crate::syntax::assertion::{Assertion, Equality};
use crate::syntax::edit::Edit;
use crate::syntax::probe::{ending_candidates, quoted_halves};
use crate::syntax::tree::Node;

const END: &str = "\"the end of the test\"";

pub fn equality(equality: &Equality, marker: &str) -> Option<Vec<Edit>> {
    let compares = |call: &Node| call.contains(equality.expected) && calls_the_code(*call);
    let callee = equality.node.descendants().find(compares)?.callee()?;
    let root = callee.tree.root();
    // The files of a package share their names, and a file is probed on its own.
    let prefix = format!("provegreen{:x}", SyntaxHash::of(root.tree.source()).0);
    let support = include_str!("probe.go")
        .split_once("\n)\n")?
        .1
        .replace("provegreen", &prefix)
        .replace("\"MARKER\"", &quoted_halves(marker).join(" + "));
    let imports = ["errors", "reflect", "unsafe"]
        .map(|name| format!("; import {prefix}{name} \"{name}\""))
        .concat();
    let package = root.children().next()?;
    let last = root.children().last()?.descendants().last()?;
    // Of several replacements at one place only the first is made, so a file gets these once.
    Some(vec![
        Edit::replace(package.range(), format!("{}{imports}", package.text())),
        Edit::replace(last.range(), format!("{}\n{support}", last.text())),
        Edit::before(callee, format!("{prefix}Probe(\"{}\", ", equality.node.line())),
        Edit::after(callee, ")"),
    ])
}

/// With options, `cmp` may rightly ignore what differs.
fn calls_the_code(call: Node) -> bool {
    match call.arguments().len() {
        1 => call.is_call_of(&["Equal", "Equals"]),
        2 => matches!(call.chain()[..], ["cmp", "Equal" | "Diff"] | ["errors", "Is"]),
        _ => false,
    }
}

/// A deferred failure comes last, however the test returns.
pub fn ending(function: Node, assertions: &[Assertion]) -> Option<Edit> {
    let by_library = ending_candidates(assertions).find_map(|call| {
        let handle = *call.arguments().first().filter(|it| is_handle(**it))?;
        let is_own = function.parameters().contains(&handle.text());
        let (callee, handle) = (call.callee()?.text(), handle.text());
        let values = match call.last_name() {
            "Equal" => "0, 1",
            "True" => "false",
            _ => return None,
        };
        is_own.then(|| format!("{callee}({handle}, {values})"))
    });
    let receiver = function.field("receiver").and_then(|it| it.bound_names().next());
    let failure = match (by_library, &function.parameters()[..], receiver) {
        (Some(failure), ..) => failure,
        (_, [handle], _) if *handle != "_" => format!("{handle}.Error({END})"),
        (.., Some(suite)) if suite != "_" => format!("{suite}.T().Error({END})"),
        _ => format!("panic({END})"),
    };
    Some(Edit::after(function.field("body")?.tokens().next()?, format!("defer {failure};")))
}
