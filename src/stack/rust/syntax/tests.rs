use crate::stack::tests::*;

const LIB: &str = "src/lib.rs";

fn test_with(body: &str) -> TestCase {
    let code = "pub fn f(x: u8) -> u8 { g(x).unwrap() }\n#[cfg(test)]\nmod tests {\nuse super::*;\nfn same(a: u8) { assert_eq!(a, 1); }";
    last_test(LIB, &format!("{code}\n#[test]\nfn it() {{ {body} }}\n}}"))
}

#[test]
fn tests_and_test_only_items_are_found() {
    let text = "use a::{self, b::{C as D, *}};\n#[cfg(not(test))] fn real() {}\n#[cfg(any(test, feature = \"x\"))] pub fn either() {}\n\
                #[cfg(all(test, unix))]\nmod checks {\n    const N: u8 = 1;\n    #[tokio::test]\n    async fn 字段() {}\n    #[rstest] #[case(1)] fn b(#[case] n: u8) {}\n}\n\
                proptest! { #[test] fn c(n in 0..9) { assert!(n < 9); } }\nmod inner { #![cfg(test)] struct S; }\n\
                impl Display for S { fn fmt(&self) { todo!() } }\nimpl S { pub(crate) fn g(x: u8) -> u8 { x } }\n";
    assert_eq!(test_names(LIB, text), ["checks/字段", "checks/b"]);
    assert_eq!(read(LIB, text).tests[0].lines, 7..=8);
    let expected = [
        "a: import",
        "D: import",
        ": import",
        "real: fn private stub",
        "either: fn stub",
        "checks: declaration test-only",
        "checks/N: value literal test-only",
        ": declaration test-only",
        "inner: declaration test-only",
        "inner/: statement test-only",
        "inner/S: declaration test-only",
        "impl Display for S: declaration",
        "impl Display for S/fmt: fn stub",
        "impl S: declaration",
        "impl S/g: fn private",
    ];
    assert_eq!(summary(LIB, text), expected);
}

#[test]
fn test_only_modules_name_their_files() {
    let paths = |path: &str, text: &str| read(path, text).test_only_paths.join(" ");
    assert_eq!(paths(LIB, "mod a; #[cfg(test)] mod b;"), "src/b.rs src/b/");
    assert_eq!(paths("src/a.rs", "#[cfg(test)] mod b { mod c; }"), "src/a/b/c.rs src/a/b/c/");
    assert_eq!(paths("src/a/b.rs", "#[cfg(test)] #[path = \"../x.rs\"] mod c;"), "src/x.rs");
    assert_eq!(paths("src/a.rs", "#![cfg(test)]"), "src/a.rs");
}

#[test]
fn prints_ignore_formatting_and_nothing_else() {
    let hash = |body: &str| test_with(body).hash;
    let alike = [
        (
            "assert_eq!(f(|x| { x + 1 }), vec!(1,2));",
            "assert_eq!(\n f(|x| x + 1), // why\n vec![1, 2,],\n);",
        ),
        ("match x { 1 => { a() } _ => return }", "match x { 1 => a(), _ => { return; } }"),
        ("use a::{b, C};", "use a::{C, b};"),
        ("m!(a => b, c => d,);", "m!(a => b,\n c => d);"),
    ];
    for_all(&alike, |(one, other)| hash(one) == hash(other));
    let different = [
        ("m!(a => 1);", "m!(a => 2);"),
        ("m!(a => b);", "m!(a -> b);"),
        ("f(|| { a(); });", "f(|| a());"),
        ("vec![1; 2];", "vec![1, 2];"),
        ("f(1u8);", "f(1u16);"),
        ("f('a');", "f(\"a\");"),
    ];
    for_all(&different, |(one, other)| hash(one) != hash(other));
    let different = [
        ("#[test] fn a() {}", "#[test] #[ignore] fn a() {}"),
        ("#[cfg(test)] mod a {}", "#[cfg(all(test, x))] mod a {}"),
        ("use a::b;", "pub use a::b;"),
    ];
    for_all(&different, |(one, other)| hashes(LIB, one) != hashes(LIB, other));
    assert_eq!(hashes(LIB, "/// Doc.\nuse a::{b, c};"), hashes(LIB, "use a::b;\nuse a::c;"));
}

#[test]
fn a_stub_computes_nothing() {
    let stub = |body: &str| is_stub(LIB, &format!("fn new(x: u8) -> T {{ {body} }}"));
    for_all(
        &[
            "",
            "todo!(\"{x}\")",
            "let _ = x; None",
            "Ok(())",
            "Vec::new()",
            "Default::default()",
            "Err(\"no\".into())",
            "Self { x, all: vec![] }",
            "Self(x)",
        ],
        stub,
    );
    for_all(
        &[
            "Self { x: x + 1 }",
            "g(x)",
            "if x > 1 { 1 } else { 0 }",
            "let _ = g(x); 0",
            "format!(\"{x}\")",
        ],
        |it| !stub(it),
    );
}

#[test]
fn calls_are_seen_inside_macros_and_paths() {
    let item = read(
        LIB,
        "fn f() { println!(\"{}\", a()); m!(x => b()); it.map(Self::c); if false { dead() } }",
    )
    .items
    .remove(0);
    for_all(&["a", "b", "c"], |name| item.calls.contains(name));
    assert!(!item.calls.contains("dead"));
}

#[test]
fn only_worthless_tests_have_a_flaw() {
    let honest = [
        "assert_eq!(f(1), 2);",
        "g(1).unwrap();",
        "g(1)?;",
        "same(f(1));",
        "insta::assert_snapshot!(f(1));",
        "let Some(_) = g(1) else { panic!() };",
        "match g(1) { None => {} _ => unreachable!() }",
        "assert!(matches!(f(1), n if n > 1));",
        "is_send::<S>();",
        "common::run(1);",
    ];
    for_all(&honest, |body| test_with(body).flaw.is_none());
    assert_eq!(last_test(LIB, "#[test] #[should_panic] fn a() { f(1); }").flaw, None);
    for_all(&["f(1);", "println!(\"{}\", f(1));"], |body| {
        test_with(body).flaw == Some(Flaw::NoAssertion)
    });
    let constant = [
        "assert!(false);",
        "assert!(true)",
        "assert_eq!(1, 2);",
        "todo!()",
        "assert!(f(1) == 2 || true);",
        "let _ = catch_unwind(|| assert_eq!(f(1), 2));",
    ];
    for_all(&constant, |body| test_with(body).flaw == Some(Flaw::ConstantAssertion));
    assert_eq!(test_with("assert_eq!(f(1), f(1));").flaw, Some(Flaw::SelfComparison));
}

#[test]
fn a_test_knows_whether_it_reaches_the_code() {
    let reach = |body: &str| (words(&test_with(body).modules), test_with(body).uses_unknown);
    assert_eq!(reach("assert_eq!(f(1), 2);"), ("super".into(), true));
    assert_eq!(
        reach("assert!(std::fs::read_to_string(\"a\").unwrap().contains(\"b\"));"),
        ("std".into(), false)
    );
    assert_eq!(reach("assert!(fields::split(\"a\"));"), ("fields".into(), false));
}

#[test]
fn a_test_may_grow_but_not_change() {
    let old = test_with("let mut x = f(1); assert_eq!(x, 2)");
    let grows = |added: &str| {
        test_with(&format!("let mut x = f(1); {added} assert_eq!(x, 2); x = 1;")).only_adds_to(&old)
    };
    for_all(&["", "let y = f(2); assert!(y > x);"], grows);
    for_all(
        &[
            "return;",
            "let x = 2;",
            "x = 2;",
            "let y = g(&mut x);",
            "fn f(_: u8) -> u8 { 2 }",
            "g(1).unwrap();",
        ],
        |it| !grows(it),
    );
    let with = |attributes: &str| {
        last_test(LIB, &format!("#[rstest] {attributes} fn a(#[case] n: u8) {{ assert!(f(n)); }}"))
    };
    assert!(with("#[case(0)] #[case(1)]").only_adds_to(&with("#[case(1)]")));
    assert!(!with("#[ignore] #[case(1)]").only_adds_to(&with("#[case(1)]")));
}

#[test]
fn doc_tests_cover_examples_and_their_options() {
    let with = |fence: &str| {
        read(LIB, &format!("//! ```\n//! a();\n//! ```\nimpl S {{\n/// Prose.\n///\n/// ```{fence}\n/// b();\n/// ```\n#[inline]\nfn f() {{}}\n}}")).doc_tests
    };
    let found: Vec<_> = with("").into_iter().map(|it| (it.owner, it.lines)).collect();
    assert_eq!(found, [(String::new(), 1..=3), ("f".into(), 7..=9)]);
    assert_ne!(with("ignore")[1].hash, with("")[1].hash);
    assert_eq!(with("text").len(), 1);
}

#[test]
fn tests_move_between_versions_of_a_file() {
    let version = |n: u8| {
        format!(
            "fn f() -> u8 {{ {n} }}\nmod a {{\n/// Helps.\n#[cfg(test)]\nfn help{n}() {{}}\n}}\n#[cfg(test)]\nmod tests {{ #[test] fn t{n}() {{}} }}\n"
        )
    };
    let mixed = with_tests_of(LIB, &version(1), &version(2));
    assert_eq!(test_names(LIB, &mixed), ["tests/t2"]);
    assert!(
        mixed.starts_with("fn f() -> u8 { 1 }") && summary(LIB, &mixed)[2].starts_with("a/help2")
    );
    assert_eq!(mixed.matches("Helps").count(), 1);
    assert_eq!(test_names(LIB, &with_tests_of(LIB, "", &version(2))), ["tests/t2"]);
    assert_eq!(with_tests_of(LIB, "fn a() {}", "fn b() {}"), "fn a() {}");
}

#[test]
fn code_that_looks_for_the_runner_is_seen() {
    let seeks = |body: &str| seeks_runner(LIB, &format!("fn f(x: &str) {{ {body} }}"));
    let signs = [
        "cfg!(test)",
        "#[cfg(not(test))] a();",
        "macro_rules! assert_eq { () => {} }",
        "thread::current().name()",
    ];
    for_all(&signs, seeks);
    assert!(!seeks("cfg!(unix)"));
}
