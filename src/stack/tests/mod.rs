mod boundary;
mod equalities;
mod manual;
mod mutants;
mod probes;
mod removal;
mod transplant;
mod trials;

pub use std::collections::BTreeSet;

pub use super::source::*;
pub use crate::syntax::{Flaw, Item, ItemKind, Literal, Outline, Probe, SyntaxHash, TestCase};

pub fn read(path: &str, text: &str) -> Outline {
    let outline = outline(path, text).unwrap();
    assert_eq!(outline.syntax_error, None, "{text}");
    outline
}

pub fn last_test(path: &str, text: &str) -> TestCase {
    read(path, text).tests.pop().unwrap_or_else(|| panic!("no test in {text}"))
}

pub fn hashes(path: &str, text: &str) -> Vec<SyntaxHash> {
    let Outline { tests, items, .. } = read(path, text);
    tests.iter().map(|test| test.hash).chain(items.iter().map(|item| item.hash)).collect()
}

pub fn test_names(path: &str, text: &str) -> Vec<String> {
    read(path, text).tests.iter().map(|test| test.names.join("/")).collect()
}

/// Each item as its names, its kind and its flags.
pub fn summary(path: &str, text: &str) -> Vec<String> {
    let describe = |item: &Item| {
        let flags = match &item.kind {
            ItemKind::Function(it) => {
                vec![
                    ("fn", true),
                    ("private", it.private),
                    ("stub", it.stub),
                    ("automatic", it.automatic),
                ]
            }
            ItemKind::Import => vec![("import", true)],
            ItemKind::Declaration => vec![("declaration", true)],
            ItemKind::Value { literal } => vec![("value", true), ("literal", *literal)],
            ItemKind::Statement => vec![("statement", true)],
        };
        let set = flags.into_iter().chain([("test-only", item.test_only)]).filter(|flag| flag.1);
        format!(
            "{}: {}",
            item.names.join("/"),
            set.map(|flag| flag.0).collect::<Vec<_>>().join(" ")
        )
    };
    read(path, text).items.iter().map(describe).collect()
}

pub fn is_stub(path: &str, text: &str) -> bool {
    summary(path, text)
        .iter()
        .filter(|line| line.contains(": fn"))
        .all(|line| line.contains(" stub"))
}

pub fn words<'a>(set: impl IntoIterator<Item = &'a String>) -> String {
    set.into_iter().cloned().collect::<Vec<_>>().join(" ")
}

pub fn seeks_runner(path: &str, code: &str) -> bool {
    read(path, code);
    !lines_that_seek_the_runner(path, "", code).is_empty()
}

/// Fails with all the samples that `holds` rejects.
#[track_caller]
pub fn for_all<T: std::fmt::Debug + Copy>(samples: &[T], holds: impl Fn(T) -> bool) {
    let rejected: Vec<_> = samples.iter().filter(|&&sample| !holds(sample)).collect();
    assert!(rejected.is_empty(), "not true of {rejected:#?}");
}

#[test]
pub fn convention_marks_tests_and_their_support() {
    let tests = [
        "tests/data/a.csv",
        "pkg/test_a.py",
        "a_test.py",
        "app/tests.py",
        "conftest.py",
        "src/a.test.tsx",
        "a.spec.mjs",
        "src/__mocks__/fs.js",
        "src/snapshots/a.snap",
        "src/a/tests.rs",
        "golden/out.txt",
        "test.js",
    ];
    for_all(&tests, is_test_path);
    let others = [
        "src/contest.py",
        "src/testing/tools.py",
        "app/fixtures/users.json",
        "spec/openapi.yaml",
        "api.spec.yaml",
        "src/golden/ratio.py",
        "src/latest.js",
        "src/test_runner.rs",
        "tests",
    ];
    for_all(&others, |path| !is_test_path(path));
}

#[test]
pub fn other_languages_are_not_read() {
    assert!(!is_source_path("py") && !is_source_path("a.py/notes.md"));
    assert!(outline("a.zig", "test {}").is_none());
    assert_eq!(with_tests_of("a.zig", "code", "tests"), "code");
}

#[test]
pub fn deep_nesting_is_read_and_still_counts() {
    for (path, head, tail) in [
        ("test_a.py", "def test_a(): assert ", ""),
        ("a.rs", "#[test] fn a() { assert!(", ") }"),
        ("a.test.ts", "test('a', () => ", ")"),
    ] {
        for (open, close) in [("(", ")"), ("[", "]"), ("f(", ")"), ("1 + ", ""), ("", ".a()")] {
            let nest =
                |core| format!("{head}{}{core}{}{tail}", open.repeat(3000), close.repeat(3000));
            assert_ne!(hashes(path, &nest("x")), hashes(path, &nest("y")));
            assert_eq!(
                probe(path, &nest("x"), &|_| true, "mark", &Default::default())
                    .unwrap()
                    .probed
                    .len(),
                1
            );
        }
    }
}

proptest::proptest! {
    #[test]
    fn no_text_causes_a_panic(
        pieces in proptest::collection::vec(
            r#"def test_a|class Test|fn a|mod a|use |#\[test\]|assert(_eq!| |\.equal)|test\(|expect\(|=> |==|///|```|>>>|[-(){}\[\]:;,.'"`\\#=! \nxé1]"#,
            0..40,
        )
    ) {
        let text = pieces.concat();
        for path in ["test_a.py", "a.rs", "a.test.js", "a.test.tsx", "ATests.cs", "test/A.java"] {
            outline(path, &text).unwrap();
            lines_that_seek_the_runner(path, "", &text);
            tokens(path, &text);
            with_tests_of(path, "", &text);
            let probed = probe(path, &text, &|_| true, "mark", &Default::default()).unwrap();
            proptest::prop_assert!(probed.text.matches('\n').count() >= text.matches('\n').count());
        }
    }
}
