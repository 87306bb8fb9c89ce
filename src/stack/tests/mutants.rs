use super::*;

/// What each mutant does, in order of lines. Every one has to parse.
fn changes(path: &str, text: &str) -> Vec<String> {
    let mut found = mutants(path, text);
    for mutant in &found {
        assert_ne!(hashes(path, &mutant.applied_to(text)), hashes(path, text));
    }
    found.sort_by_key(|it| (it.fault.line, it.fault.change.clone()));
    found.iter().map(|it| format!("{} {}", it.fault.line, it.fault.change)).collect()
}

const DISCOUNT: [&str; 7] = [
    "2 negated",
    "2 with `101` for `100`",
    "2 with `>` for `>=`",
    "3 returned wrongly",
    "3 with `+` for `-`",
    "3 with `11` for `10`",
    "4 returned wrongly",
];

#[test]
fn comparisons_arithmetic_conditions_constants_and_results_are_mutated_in_each_language() {
    let python = "def f(t):\n    if t >= 100:\n        return t - 10\n    return t\n";
    let script = "function f(t) {\n  if (t >= 100)\n    return t - 10;\n  return t;\n}\n";
    let rust = "fn f(t: u32) -> u32 {\n    if t >= 100 {\n        return t - 10; }\n    t\n}\n";
    for (path, text) in [("a.py", python), ("a.js", script), ("a.ts", script), ("a.rs", rust)] {
        assert_eq!(changes(path, text), DISCOUNT, "{path}");
    }
}

#[test]
fn logs_documentation_messages_types_and_inline_tests_are_left_alone() {
    let python = "def f(x: Literal['a'] = None):\n    'Doc.'\n    logger.info('hi', 1 + 1)\n    \
                  raise ValueError('no')\n\nprint(1)\n";
    assert_eq!(changes("a.py", python), ["4 left out"]);
    let rust = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() { assert!(1 < 2); }\n}\n";
    assert_eq!(changes("a.rs", rust), [""; 0]);
}

#[test]
fn the_start_of_the_list_touches_every_function() {
    let text = "def a(x):\n    return x * 2 + 1\n\ndef b(x):\n    return x > 1\n";
    let symbols: Vec<_> = mutants("a.py", text).into_iter().map(|it| it.fault.symbol).collect();
    assert_eq!(symbols[..4], ["a", "b", "a", "b"]);
}
