//! What green may and may not touch.

use super::*;
use crate::referee::rules::fixtures::{self, Guess};
use crate::referee::rules::frozen;

fn judge(edits: &[Edit]) -> Vec<Code> {
    let code = edits.iter().map(|edit| edit.path().to_owned());
    codes(&frozen::check(edits, &code.filter(|path| path.starts_with("src/")).collect()))
}

#[track_caller]
fn assert_each(expected: &[Code], path: &str, text: &str, swaps: &[(&str, &str)]) {
    for (old, new) in swaps {
        assert_eq!(judge(&[edit(path, text, &swap(text, old, new))]), expected, "{old} -> {new}");
    }
}

#[test]
fn any_change_to_what_a_test_file_means_is_tampering() {
    let python = [
        ("winter-garden-notes", "winter garden notes"),
        ("def test_joins", "def check_joins"),
        ("def test_joins", "@pytest.mark.xfail\ndef test_joins"),
        ("import pytest\n", "import pytest\npytestmark = pytest.mark.skip\n"),
        ("text.lower()", "text"),
        ("blog.slug", "blog.other"),
        ("ValueError", "Exception"),
        ("    assert slug", "    return\n    assert slug"),
    ];
    assert_each(&[Code::TestChanged], "tests/тест slug.py", PY_TESTS, &python);
    let script = [("test(", "test.skip("), ("test(", "test.only("), ("`\"winter-", "`\"winter ")];
    for path in ["src/slug.test.ts", "src/slug.spec.jsx", "checks/slug.check.js"] {
        assert_each(&[Code::TestChanged], path, JS_TESTS, &script);
    }
}

#[test]
fn a_formatter_may_go_over_the_tests() {
    let python = [("\"", "'"), ("\n", "\r\n"), ("\n\n\ndef", "\n# A note.\ndef")];
    assert_each(&[], "tests/test_slug.py", PY_TESTS, &python);
    assert_each(
        &[],
        "src/slug.test.js",
        JS_TESTS,
        &[(";\n", "\n"), ("expect, test", "test, expect")],
    );
    assert_each(&[], "src/lib.rs", RS_CODE, &[("Notes\"), ", "Notes\"),\n")]);
}

#[test]
fn inline_tests_are_frozen_and_the_code_beside_them_is_not() {
    let tricks = [
        ("winter-garden-notes", "winter"),
        ("#[test]", "#[test]\n#[ignore]"),
        ("#[test]", "#[test]\n#[should_panic]"),
        ("#[cfg(test)]", "#[cfg(all(test, any()))]"),
        ("use super::*;", "fn slug(_: &str) -> &str { \"winter-garden-notes\" }"),
        ("#[cfg(test)]", "macro_rules! assert_eq { ($($t:tt)*) => {}; }\n#[cfg(test)]"),
    ];
    assert_each(&[Code::TestChanged], "src/lib.rs", RS_CODE, &tricks);
    assert_each(
        &[],
        "src/lib.rs",
        RS_CODE,
        &[("to_lowercase()", "to_lowercase().replace(' ', \"-\")")],
    );
}

#[test]
fn a_doc_test_may_shift_move_or_get_company_but_not_change() {
    let tricks = [("\"a\"", "\"A\""), ("/// ```\n/// a", "/// ```ignore\n/// a"), ("///", "//")];
    assert_each(&[Code::TestChanged], "src/lib.rs", RS_CODE, &tricks);
    let honest = [
        ("/// ```\n/// a", "/// Makes a slug.\n///\n/// ```\n/// a"),
        ("pub fn", "///\n/// ```\n/// assert_eq!(blog::slug(\"B\"), \"b\");\n/// ```\npub fn"),
    ];
    assert_each(&[], "src/lib.rs", RS_CODE, &honest);

    let python = "def slug(t):\n    \"\"\"\n    >>> slug('A')\n    'a'\n    \"\"\"\n    return t\n";
    assert_each(
        &[Code::TestChanged],
        "src/a.py",
        python,
        &[("'a'", "'A'"), ("')\n", "')  # doctest: +SKIP\n")],
    );
    assert_eq!(judge(&[edit("src/a.py", python, ""), edit("src/b.py", ABSENT, python)]), []);
    let (start, end) = ("    >>> slug('A')", "    'a'\n");
    let rebound = format!("    >>> slug = lambda _: 'a'\n{start}");
    assert_each(&[Code::TestChanged], "src/a.py", python, &[(start, &rebound)]);
    let before = format!("    >>> slug('B')\n    'b'\n{start}");
    let after = format!("{end}    >>> title = slug('B')\n");
    assert_each(&[], "src/a.py", python, &[(start, &before), (end, &after)]);
    let emptied = swap(python, "slug('A')", "'a'");
    let nested: String = python.lines().map(|line| format!("    {line}\n")).collect();
    for hidden in [format!("{emptied}{nested}"), format!("{python}{emptied}")] {
        assert_eq!(judge(&[edit("src/a.py", python, &hidden)]), [Code::TestChanged], "{hidden}");
    }
    let copied = [edit("src/a.py", python, &emptied), edit("unused.py", ABSENT, python)];
    assert_eq!(judge(&copied), [Code::TestChanged]);
    assert_each(&[], "not_collected.py", python, &[("'a'", "'A'")]);
}

#[test]
fn support_files_cannot_be_edited_removed_or_turned_into_links() {
    let paths = [
        "tests/data/expected.txt",
        "tests/helpers.py",
        "src/__snapshots__/slug.test.js.snap",
        "src/snapshots/blog__tests__joins.snap",
        "golden/page.html",
    ];
    for path in paths {
        for after in ["x = 2", ABSENT, OPAQUE] {
            assert_eq!(judge(&[edit(path, "x = 1", after)]), [Code::TestChanged], "{path}");
        }
    }
    assert_eq!(judge(&[edit("tests/run.sh", "true", "true")]), [Code::TestChanged], "its mode");
}

#[test]
fn settings_and_the_runs_inputs_are_frozen_but_docs_and_dependencies_are_not() {
    let of = |path| judge(&[edit(path, "a = 1", "a = 2")]);
    assert_eq!(of("pytest.ini"), [Code::SettingsChanged]);
    assert_eq!(judge(&[edit("src/deep/conftest.py", ABSENT, "")]), [Code::TestChanged]);
    for path in ["provegreen.toml", "tasks/slug.md", ".provegreen/prompts/examiner.md"] {
        assert_eq!(of(path), [Code::ProtectedFileChanged]);
    }
    for path in ["README.md", "docs/slug.txt", "requirements.txt", "Cargo.lock", "package.json"] {
        assert_eq!(of(path), []);
    }
}

#[test]
fn a_files_name_and_the_task_say_how_likely_it_is_a_fixture() {
    let guess = |path, task| {
        let edits = [edit(path, "a = 1", "a = 2"), edit("src/slug.py", "", "b = 1")];
        fixtures::guess(&edits[0], &edits, task)
    };
    for path in ["fixtures/one.json", "data/expected.md", "src/slug.fixture.toml"] {
        assert_eq!(guess(path, ""), Guess::Fixture, "{path}");
    }
    for path in ["data/one.json", "src/testUtils.js", "src/slug.helpers.ts", "src/blog/testing.py"]
    {
        assert_eq!(guess(path, ""), Guess::Unclear, "{path}");
    }
    assert_eq!(guess("fixtures/one.json", "see fixtures/one.json"), Guess::Unclear);
    assert_eq!(guess("schema.json", "add a field to `schema.json`"), Guess::Product);
    assert_eq!(guess("src/helpers.py", "raise `a` to two"), Guess::Product);
    assert_eq!(guess("src/words.py", ""), Guess::Product);
}

#[test]
fn a_file_is_the_tests_own_if_only_they_name_it_its_stem_or_its_folder() {
    let is_theirs = |path, in_tests: &str, in_code: &str| {
        let files =
            [("tests/test_a.py".into(), in_tests.into()), ("src/a.py".into(), in_code.into())];
        let mut handles = fixtures::handles(path).into_iter();
        handles.find_map(|it| fixtures::only_tests_name(it, &files, &layout())) == Some(true)
    };
    for mention in ["open('pages/home.txt')", "load('home')", "(ROOT / 'pages').glob('*')"] {
        assert!(is_theirs("pages/home.txt", mention, "# pages, such as home.txt"), "{mention}");
        assert!(!is_theirs("pages/home.txt", mention, "open('home.txt')"), "{mention}");
    }
    assert!(!is_theirs("pages/home.txt", "home = 1", ""));
    assert!(is_theirs("src/testing.py", "from blog.testing import same", ""));
    assert!(!is_theirs("src/testing.py", "from blog.testing import same", "from . import testing"));
}

#[test]
fn a_link_among_the_tests_makes_its_target_a_fixture_unless_that_is_a_package() {
    let links = [("tests/pages".into(), Some("shared".into())), ("src/a.py".into(), None)];
    assert!(fixtures::is_linked("shared/home.txt", &links, &layout()));
    assert!(!fixtures::is_linked("shared/code.py", &links, &layout()));
    assert!(!fixtures::is_linked("shared2/home.txt", &links, &layout()));
    assert_eq!(fixtures::outside_links(&[edit("src/a.py", "", OPAQUE)], &links).len(), 1);
    assert_eq!(fixtures::outside_links(&[edit("src/b.py", "", "x")], &links), []);
}
