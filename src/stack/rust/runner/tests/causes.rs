use super::*;
use crate::domain::Cause::{self, *};
use crate::harness::bench::{failure, ids};

const LIBRARY: &str = "pub struct Cart { pub size: u8 }\npub enum Kind { A }\npub mod tax {}\n\
                       pub fn add(a: u8) -> u8 { a }\nfn _hidden() {}\n";

fn library(name: &str) -> Cause {
    UnknownLibrary(name.into())
}

#[test]
fn each_build_error_says_whether_the_code_or_the_test_is_at_fault() {
    let cases = [
        ("use my_shop::div;", MissingOwnName),
        ("use my_shop::basket::Basket;", MissingOwnName),
        ("my_shop::tax::vat();", MissingOwnName),
        ("my_shop::fees::flat();", MissingOwnName),
        ("my_shop::_hidden();", MissingOwnName),
        ("use my_shop::*; div(1);", MissingOwnName),
        ("use my_shop::*; Basket::new(LIMIT);", MissingOwnName),
        ("use my_shop::tax; tax::vat();", MissingOwnName),
        ("use my_shop::{add, tax as t}; t::vat();", MissingOwnName),
        ("use my_shop as shop; shop::div();", MissingOwnName),
        ("use std::fs as tax; tax::nope();", UnknownName),
        ("my_shop::add(1, 2);", MissingOwnName),
        ("my_shop::Kind::B;", MissingOwnName),
        ("my_shop::Cart { size: 1 }.total();", MissingOwnName),
        ("my_shop::Cart { size: 1 }.owner;", MissingOwnName),
        ("assert_eq!(my_shop::Kind::A, my_shop::Kind::A);", MissingOwnName),
        ("\"\".parse::<my_shop::Kind>();", MissingOwnName),
        ("use nonesuch::Thing;", library("nonesuch")),
        ("nonesuch::call();", library("nonesuch")),
        ("use std::nope;", UnknownName),
        ("std::fs::nope();", UnknownName),
        ("use my_shop::*; add(nope);", UnknownName),
        ("use my_shop::*; HashMap::new();", UnknownName),
        ("div(1);", UnknownName),
        ("\"a\".nope();", UnknownName),
        ("\"a\".len(1);", Setup),
        ("let = ;", Syntax),
        ("let _: u8 = \"a\";", Setup),
    ];
    let bench = project(&[("src/lib.rs", LIBRARY), ("tests/fine.rs", "#[test] fn fine() {}")]);
    let path = |n| format!("tests/case_{n}.rs");
    for (n, (code, _)) in cases.iter().enumerate() {
        bench.write(&[(&path(n), &format!("#[test]\nfn it() {{\n{code}\n}}"))]);
    }
    let run = run_all(&bench);
    assert_eq!(ids(&run), ["tests/fine.rs::fine"]);
    let errors = |n| run.load_errors.iter().filter(move |error| error.file == Some(path(n)));
    for (n, (code, cause)) in cases.iter().enumerate() {
        assert!(errors(n).count() > 0, "{code}");
        for error in errors(n) {
            assert_eq!((&error.cause, error.failure.line), (cause, Some(3)), "{error:?}");
        }
    }
    let mismatch = &errors(cases.len() - 1).next().unwrap().failure;
    assert_eq!((&*mismatch.expected, &*mismatch.actual), ("u8", "&str"));
}

#[test]
fn inline_tests_and_doc_tests_may_name_missing_code() {
    let code = "/// ```\n/// my_shop::div();\n/// ```\npub fn a() {}\n\
                /// ```\n/// use nonesuch::Thing;\n/// ```\npub fn b() {}\n\
                #[cfg(test)]\nmod tests {\nuse super::*;\n#[test] fn it() { assert_eq!(div(), 1); } }";
    let run = run_all(&project(&[("src/lib.rs", code)]));
    assert_eq!(ids(&run).len(), 2);
    assert_eq!(failure(&run, "a (line 1)").0, &MissingOwnName);
    assert_eq!(failure(&run, "b (line 5)").0, &library("nonesuch"));
    let [error] = &run.load_errors[..] else { panic!("{run:#?}") };
    assert_eq!((&error.cause, error.failure.line), (&MissingOwnName, Some(12)));
}

#[test]
fn unit_tests_that_another_library_keeps_from_running_are_a_suite_blocker() {
    let manifest = format!("{MANIFEST}[lib]\ndoctest = false\n[workspace]\nmembers = ['b']\n");
    let run = run_all(&project(&[
        ("Cargo.toml", &manifest),
        ("src/lib.rs", "#[test] fn unit() {}"),
        ("tests/it.rs", "#[test] fn works() {}"),
        ("b/Cargo.toml", "[package]\nname = 'b'\nedition = '2024'\n[lib]\ndoctest = false\n"),
        ("b/src/lib.rs", "#[test] fn broken() { let _: u8 = \"a\"; }"),
    ]));
    assert_eq!(ids(&run), ["tests/it.rs::works"]);
    let [error] = run.suite_blockers().collect::<Vec<_>>()[..] else { panic!("{run:#?}") };
    assert_eq!((error.suite(), &error.cause), (Some(""), &Setup));
    assert!(error.failure.message.contains("until b/src/lib.rs builds"), "{error:?}");
}

#[test]
fn a_chosen_file_that_does_not_build_has_no_other_built() {
    let broken = "#[test] fn it() { nothing(); }";
    let bench = project(&[("src/lib.rs", ""), ("tests/a.rs", broken), ("tests/b.rs", broken)]);
    let run = bench.run(&open(&bench), Selection::Files(&["tests/a.rs".into()]));
    let files: Vec<_> = run.load_errors.iter().map(|error| error.file.as_deref()).collect();
    assert_eq!(files, [Some("tests/a.rs")]);
}

#[test]
fn a_broken_manifest_or_dependency_is_a_load_error() {
    let unknown = format!("{MANIFEST}[dependencies]\nnonesuch = '1'\n");
    let vendored = "[source.crates-io]\nreplace-with = 'here'\n[source.here]\ndirectory = 'vendor'";
    for (manifest, cause) in [("[package", Setup), (&unknown, library("nonesuch"))] {
        let files =
            [("Cargo.toml", manifest), (".cargo/config.toml", vendored), ("vendor/.keep", "")];
        let run = run_all(&project(&files));
        assert_eq!(ids(&run), [""; 0]);
        let [error] = &run.load_errors[..] else { panic!("{run:#?}") };
        assert_eq!((error.file.as_deref(), &error.cause), (Some("Cargo.toml"), &cause));
    }
}
