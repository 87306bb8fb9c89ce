//! How Python spells its mutants.

use crate::pattern::Words;
use crate::syntax::mutant::{MutantSpelling, WrongResult};

pub const SPELLING: MutantSpelling = MutantSpelling {
    fixed_truths: ["or True", "and False"],
    no_op: "pass",
    has_tail_values: false,
    has_characters: false,
    other_error: Some("SystemError"),
    adjusters: Words("strip lstrip rstrip lower upper casefold title replace sorted abs round"),
    opposites: &[("min", "max"), ("any", "all"), ("startswith", "endswith"), ("floor", "ceil")],
    wrong_results,
    futures: Words(""),
    rewrites: |_| Vec::new(),
    declarations: |_| Vec::new(),
    switch: super::switch::SPELLING,
};

/// These go by the class's name, since the code around may hide `list` or `type`.
const OTHER: &str = "{'bool': lambda: not v, 'int': lambda: v + 1, 'float': lambda: v + 1, \
    'Decimal': lambda: v + 1, 'str': lambda: v[:-1] + 'XY'[v[-1:] == 'X'], \
    'bytes': lambda: v[:-1] + (b'Y' if v[-1:] == b'X' else b'X'), \
    'list': lambda: [f(f, it) for it in v] or [None], \
    'tuple': lambda: (*[f(f, it) for it in v],) or (None,), \
    'set': lambda: {f(f, it) for it in v} or {None}, \
    'dict': lambda: {key: f(f, v[key]) for key in v} or {'X': None}, \
    'NoneType': lambda: 'X'}.get(v.__class__.__name__, lambda: None)()";

/// How a result differs, the classes that can differ so, and the expression for it.
const DETAILS: [(&str, &str, &str); 8] = [
    ("is reversed", "list tuple", "v[::-1]"),
    ("lacks its end", "list tuple str bytes", "v[:-1]"),
    ("has more at its end", "list tuple", "v + v[-1:]"),
    ("has a space at its end", "str", "v + ' '"),
    ("has another entry", "dict", "{**v, 'X': None}"),
    ("has its case swapped", "str", "v.swapcase()"),
    ("is slightly off", "float", "v * 1.0001"),
    ("is `0` in place of `None`", "NoneType", "0"),
];

fn wrong_results(value: &str, _: Option<&str>) -> Vec<WrongResult> {
    let other = format!("(lambda f, v: f(f, v))(lambda f, v: {OTHER}, ({value}))");
    let details = DETAILS.iter().map(|(how, classes, changed)| {
        let applies = format!("v.__class__.__name__ in '{classes}'.split()");
        WrongResult::detail(how, format!("(lambda v: {changed} if {applies} else v)(({value}))"))
    });
    [WrongResult::other(other)].into_iter().chain(details).collect()
}
