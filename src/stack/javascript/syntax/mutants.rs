//! How JavaScript and TypeScript spell their mutants.

use crate::pattern::Words;
use crate::syntax::mutant::{Mistake, MutantSpelling, Rewrite, WrongResult};
use crate::syntax::tree::{Node, Shape};

pub fn spelling(is_typed: bool) -> MutantSpelling {
    let wrong_results: fn(&str, Option<&str>) -> _ = match is_typed {
        true => |value, _| wrong_results(value, ": any"),
        false => |value, _| wrong_results(value, ""),
    };
    MutantSpelling {
        has_characters: false,
        other_error: Some("EvalError"),
        adjusters: Words(
            "trim trimStart trimEnd toLowerCase toUpperCase replace replaceAll filter sort \
             toSorted reverse toReversed abs round",
        ),
        opposites: &[
            ("min", "max"),
            ("some", "every"),
            ("startsWith", "endsWith"),
            ("floor", "ceil"),
        ],
        rewrites: without_null_check,
        ..MutantSpelling::with_braces(wrong_results, super::switch::SPELLING)
    }
}

fn without_null_check(node: Node) -> Vec<Rewrite> {
    let defaulted =
        node.sides(&["??"]).filter(|(_, it)| !matches!(it.text(), "null" | "undefined"));
    let undefaulted = defaulted.map(|(value, default)| {
        let code = format!("({})", value.text());
        Rewrite::new(Mistake::Call, default, code, "what stands after `??` is ignored")
    });
    let unchecked = node.tokens().find(|token| token.text() == "?.").map(|token| {
        let plain = if node.is(Shape::Member) { "." } else { "" };
        let rewrite = Rewrite::swapped(Mistake::Call, node, token, plain);
        Rewrite { change: "`?.` becomes `.`".into(), ..rewrite }
    });
    let is_access = matches!(node.shape(), Shape::Member | Shape::Index | Shape::Call);
    undefaulted.into_iter().chain(unchecked.filter(|_| is_access)).collect()
}

const OTHER: &str = "typeof v === 'boolean' ? !v : typeof v === 'number' ? v + 1 \
    : typeof v === 'string' ? v.slice(0, -1) + (v.slice(-1) === 'X' ? 'Y' : 'X') \
    : v == null ? 'X' : Array.isArray(v) ? (v.length ? v.map(f) : [null]) \
    : v.constructor === Object ? Object.keys(v).reduce((all$, key) => \
    Object.assign(all, { [key]: f(v[key]) }), Object.keys(v).length ? {} : { X: null }) : null";

/// How a result differs, when it can differ so, and the expression for it.
const DETAILS: [(&str, &str, &str); 8] = [
    ("is reversed", "Array.isArray(v)", "v.slice().reverse()"),
    ("lacks its end", "Array.isArray(v) || typeof v === 'string'", "v.slice(0, -1)"),
    ("has more at its end", "Array.isArray(v)", "v.concat(v.slice(-1))"),
    ("has a space at its end", "typeof v === 'string'", "v + ' '"),
    ("has another entry", "v && v.constructor === Object", "Object.assign({ X: null }, v)"),
    ("is in capitals", "typeof v === 'string'", "v.toUpperCase()"),
    ("is slightly off", "typeof v === 'number'", "v * 1.0001"),
    (
        "is `0` or `1` in place of a truth or nothing",
        "v == null || typeof v === 'boolean'",
        "v ? 1 : 0",
    ),
];

/// `any` is what follows a name to keep a type checker quiet.
fn wrong_results(value: &str, any: &str) -> Vec<WrongResult> {
    let through = |changed: &str| {
        let changed = changed.replace('$', any);
        let awaited = format!("v && typeof v.then === 'function' ? v.then(f) : {changed}");
        format!("(function f(v{any}){any} {{ return {awaited}; }})(({value}))")
    };
    let details = DETAILS.iter().map(|(how, applies, changed)| {
        WrongResult::detail(how, through(&format!("({applies}) ? ({changed}) : v")))
    });
    [WrongResult::other(through(OTHER))].into_iter().chain(details).collect()
}
