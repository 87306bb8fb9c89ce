use super::*;
use crate::stack::source::mutants_with_details;

/// What each mutant does, in order of lines. Every one has to parse.
fn changes(path: &str, text: &str) -> Vec<String> {
    for mutant in mutants_with_details(path, text) {
        assert_ne!(hashes(path, &mutant.applied_to(text)), hashes(path, text));
    }
    let mut found = mutants(path, text);
    found.sort_by_key(|it| (it.fault.line, it.fault.change.clone()));
    found.iter().map(|it| format!("{} {}", it.fault.line, it.fault.change)).collect()
}

fn details(path: &str, text: &str) -> Vec<String> {
    let details = mutants_with_details(path, text).into_iter().filter(|it| it.is_detail());
    details.map(|it| it.fault.change).collect()
}

const DISCOUNT: [&str; 8] = [
    "2 `100` becomes `101`",
    "2 `>=` becomes `>`",
    "2 the condition is always false",
    "2 the condition is always true",
    "3 `-` becomes `+`",
    "3 `10` becomes `11`",
    "3 the result is wrong",
    "4 the result is wrong",
];

#[test]
fn comparisons_arithmetic_conditions_constants_and_results_are_mutated_in_each_language() {
    let python = "def f(t):\n    if t >= 100:\n        return t - 10\n    return t\n";
    let script = "function f(t) {\n  if (t >= 100)\n    return t - 10;\n  return t;\n}\n";
    let rust = "fn f(t: u32) -> u32 {\n    if t >= 100 {\n        return t - 10; }\n    t\n}\n";
    let go = "package p; func f(t int) int {\nif t >= 100 {\nreturn t - 10 }\nreturn t\n}\n";
    let class = "class C { int f(int t) {\nif (t >= 100)\nreturn t - 10;\nreturn t;\n} }\n";
    let scripts = [("a.py", python), ("a.js", script), ("a.ts", script)];
    let compiled = [("a.rs", rust), ("a.go", go), ("A.java", class), ("A.cs", class)];
    for (path, text) in scripts.into_iter().chain(compiled) {
        assert_eq!(changes(path, text), DISCOUNT, "{path}");
    }
}

#[test]
fn a_filter_an_adjusting_call_an_error_and_a_named_constant_can_be_wrong() {
    let rust = "fn f(v: &mut Vec<&str>) {\nv.retain(|it| it.trim().is_ascii());\n}\n\
                fn g() { h(Kind::A); }\nenum Kind { A, B }\nconst B: Kind = Kind::B;";
    let found = changes("a.rs", rust);
    let wanted =
        ["2 the condition is always true", "2 `trim` is left out", "4 `Kind::A` becomes `Kind::B`"];
    assert!(wanted.iter().all(|it| found.contains(&it.to_string())), "{found:?}");
    let python = "import math\ndef f(x):\n    y = sorted(x)\n    z = math.floor(x)\n    raise ValueError\
                  (y)\n";
    let wanted = [
        "3 `sorted` is left out",
        "4 `floor` becomes `ceil`",
        "5 `ValueError` becomes `SystemError`",
        "5 the statement is left out",
    ];
    assert_eq!(changes("a.py", python), wanted);
}

#[test]
fn logs_and_messages_are_details_and_documentation_types_and_inline_tests_are_left_alone() {
    let python = "__all__ = ['f']\ndef f(x: Literal['a'] = None):\n    'Doc.'\n    logger.info(1)\n    \
                  raise Exception(f'no {x}')\n\nprint(1)\n";
    assert_eq!(changes("a.py", python), ["5 the statement is left out"]);
    let wanted = [
        "the statement is left out",
        "`1` becomes `2`",
        "`Exception` becomes `SystemError`",
        "`f'no {x}'` becomes `\"X\"`",
    ];
    assert_eq!(details("a.py", python), wanted);
    let rust = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() { assert!(1 < 2); }\n}\n";
    assert_eq!(changes("a.rs", rust), [""; 0]);
}

#[test]
fn the_start_of_the_list_touches_every_function() {
    let text = "def a(x):\n    return x * 2 + 1\n\ndef b(x):\n    return x > 1\n";
    let symbols: Vec<_> = mutants("a.py", text).into_iter().map(|it| it.fault.symbol).collect();
    assert_eq!(symbols[..4], ["a", "b", "a", "b"]);
}

#[test]
fn an_option_can_give_way_to_its_default() {
    let ignored = |path, text| details(path, text).iter().any(|it| it.ends_with("` is ignored"));
    assert!(ignored("a.js", "function f(o) { const gap = o.gap ?? ''; g(gap); }"));
    assert!(ignored("a.py", "def f(gap):\n    g(gap or '')\n"));
    assert!(!ignored("a.py", "def f(a, b):\n    if a or b:\n        g()\n"));
}

#[test]
fn null_checks_throws_patterns_queries_and_constraints_can_be_wrong() {
    let class = |member: &str| format!("import jakarta.validation.*; class C {{ {member} }}");
    let csharp = |member: &str| ("A.cs", format!("class C {{ {member} }}"));
    let body = |code: &str| csharp(&format!("void F() {{ var x = {code}; }}"));
    let host = "var b = DistributedApplication.CreateBuilder();\n";
    let wired = |code: &str| ("Program.cs", format!("{host}{code}"));
    let rule = "C() { RuleFor(it => it.A).NotEmpty().WithMessage(M); }";
    for ((path, text), mutated) in [
        (body("a ?? throw new E(b, c)"), "a ?? default!;"),
        (body("a switch { 1 => b, _ => throw new E() }"), "_ => default! }"),
        (body("a switch { Kind.A => b, _ => c }"), "Kind.A when false => b"),
        (body("a ?? b"), "a ?? default!;"),
        (body("a?.B"), "(a ?? throw new System.NullReferenceException())?.B"),
        (body("a is > Least and < Most"), "is >= Least and < Most"),
        (body("a is > Least and < Most"), "is > Least or < Most"),
        (body("a is Kind.A or Kind.B"), "is Kind.A;"),
        (body("a is not null"), "is null"),
        (body("a.OrderBy(F).First()"), "a.OrderByDescending(F).First()"),
        (body("a.Any(F)"), "a.All(F)"),
        (body("from a in b where a.C select a"), "where (a.C) || true select"),
        (csharp("async Task<bool> F() { return await G(); }"), "!(await G())"),
        (csharp("[Required, MaxLength(9)] public string A { get; set; }"), "[Required] public"),
        (csharp("record R([property: MaxLength(9)] string A);"), "[property: MaxLength(10)]"),
        (csharp(rule), "A).Must(provegreenValue => false).WithMessage"),
        (wired("b.Add().WithReference(db).WaitFor(db);"), "b.Add().WaitFor(db);"),
        (wired("b.Add().WithReference(db).WaitFor(db);"), "b.Add().WithReference(db);"),
        (wired("api.WithEnvironment(A, B);"), ";\n{}"),
        (("A.java", class("@Size(max = 9) String a;")), "{  String a;"),
        (("a.js", "function f(a) { g(a?.b); }".into()), "g(a.b)"),
        (("a.ts", "function f(a) { g(a ?? 'b'); }".into()), "g((a))"),
    ] {
        changes(path, &text);
        let made: Vec<_> = mutants(path, &text).iter().map(|it| it.applied_to(&text)).collect();
        assert!(made.iter().any(|it| it.contains(mutated)), "{mutated} in {made:#?}");
    }
}
