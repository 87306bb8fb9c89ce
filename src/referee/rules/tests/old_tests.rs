//! What red may do to the tests that were there.

use super::*;
use crate::referee::rules::{AllowList, old_tests};

const PATH: &str = "tests/test_slug.py";
const CONFTEST: &str = "tests/conftest.py";

fn needs_approval(path: &str, before: &str, after: &str) -> bool {
    let old = run([passed("tests/test_slug.py::test_joins"), passed("src/lib.rs::slug")]);
    old_tests::amendments(&[edit(path, before, after)], &old).iter().any(|it| !it.is_move)
}

#[track_caller]
fn assert_each(expected: bool, path: &str, text: &str, swaps: &[(&str, &str)]) {
    for (old, new) in swaps {
        assert_eq!(needs_approval(path, text, &swap(text, old, new)), expected, "{old} -> {new}");
    }
}

#[test]
fn additions_and_new_layout_need_no_approval() {
    let python = [
        ("notes\"\n", "notes\"\n    assert slug(\"A\") == \"a\"\n"),
        ("import slug", "import slug, unslug"),
        ("def test_joins", "@pytest.fixture\ndef title():\n    return \"A\"\n\n\ndef test_joins"),
        ("\"?!\")\n", "\"?!\")\n\n\nif __name__ == \"__main__\":\n    pytest.main()\n"),
        ("\"", "'"),
        ("test_joins", "test_joins_words"),
    ];
    assert_each(false, PATH, PY_TESTS, &python);
    let script =
        [("{ slug }", "{ slug, unslug }"), ("`);\n", "`);\n  expect(slug(\"A\")).toBe(\"a\");\n")];
    assert_each(false, "src/slug.test.ts", JS_TESTS, &script);
    let rust = [(
        "    #[test]",
        "    use std::fmt;\n    #[test]\n    fn new() { assert!(slug(\"\").is_empty()); }\n    #[test]",
    )];
    assert_each(false, "src/lib.rs", RS_CODE, &rust);
}

#[test]
fn any_other_edit_needs_approval() {
    let python = [
        ("winter-garden-notes", "winter"),
        ("def test_joins", "@pytest.mark.skip\ndef test_joins"),
        ("    assert slug", "    return\n    assert slug"),
        ("text.lower()", "text"),
        ("import pytest\n", "import pytest\npytestmark = pytest.mark.xfail\n"),
        ("def expected", "slug = str\n\n\ndef expected"),
        ("def test_rejects", "def test_joins():\n    assert slug\n\n\ndef test_rejects"),
    ];
    assert_each(true, PATH, PY_TESTS, &python);
    let script = [("`\"winter-", "`\"summer-"), ("\ntest(", "\nvi.mock(\"./slug.js\");\ntest(")];
    assert_each(true, "src/slug.test.ts", JS_TESTS, &script);
    let rust = [("\"a\"", "\"b\""), ("#[test]", "#[test]\n#[ignore]")];
    assert_each(true, "src/lib.rs", RS_CODE, &rust);
    assert!(needs_approval(PATH, PY_TESTS, ABSENT));
    assert!(needs_approval("tests/data/page.txt", "a", "b"));
    assert!(needs_approval("pytest.ini", ABSENT, "[pytest]\naddopts = -k new"));
}

#[test]
fn a_new_name_needs_leave_only_if_old_tests_get_it_in_place_of_another() {
    let python = "from blog import *\n\ndef test_joins(client):\n    assert slug(client.get())\n";
    let fixture = |name| format!("@pytest.fixture\ndef {name}():\n    return Fake()\n\ndef test");
    let (client, other) = (fixture("client"), fixture("other"));
    let rebinding = [
        ("def test", &*client),
        ("def test", "from fakes import client\ndef test"),
        ("def test", "from fakes import slug\ndef test"),
        ("def test", "from fakes import *\ndef test"),
    ];
    assert_each(true, PATH, python, &rebinding);
    let harmless = [
        ("def test", &*other),
        ("def test", "from web import get\ndef test"),
        ("import *", "import slug, unslug"),
    ];
    assert_each(false, PATH, python, &harmless);
    assert_each(true, "src/lib.rs", RS_CODE, &[("*;", "*;\n    use crate::fakes::slug;")]);
    let rust = [("*;", "{slug, unslug};"), ("*;", "*;\n    use crate::words::{Word, *};")];
    assert_each(false, "src/lib.rs", RS_CODE, &rust);
}

#[test]
fn a_table_of_cases_may_gain_rows_anywhere_but_an_expected_list_may_not() {
    let inline = "@pytest.mark.parametrize('a, b', [('A', 'a')])\ndef test_it(a, b):\n    assert slug(a) == b\n";
    let named = format!("ROWS = [('A', 'a')]\n\n{}", swap(inline, "[('A', 'a')]", "ROWS"));
    let looped = "ROWS = [('A', 'a')]\n\ndef test_it():\n    for a, b in ROWS:\n        assert slug(a) == b\n";
    let script =
        "const ROWS = [['A', 'a']];\ntest.each(ROWS)('%s', (a, b) => expect(slug(a)).toBe(b));\n";
    let grow = |text: &str| {
        text.replace("[('A'", "[('B', 'b'), ('A'").replace("[['A'", "[['B', 'b'], ['A'")
    };
    for (path, text) in [(PATH, inline), (PATH, &named), (PATH, looped), ("a.test.js", script)] {
        assert!(!needs_approval(path, text, &grow(text)), "{text}");
        assert!(needs_approval(path, &grow(text), text), "{text}");
        assert_eq!(edit(path, text, &grow(text)).fresh_cases().count(), 1, "{text}");
    }
    let expected = "ROWS = [('A', 'a')]\n\ndef test_it():\n    assert pairs() == ROWS\n";
    assert!(needs_approval(PATH, expected, &grow(expected)));
}

#[test]
fn a_conftest_may_gain_fixtures_but_nothing_that_acts_unasked_on_old_tests() {
    let fixture = "import pytest\n\n@pytest.fixture\ndef title():\n    return 'A'\n";
    let automatic = swap(fixture, "fixture", "fixture(autouse=True)");
    assert!(!needs_approval(CONFTEST, ABSENT, fixture));
    assert!(!needs_approval(CONFTEST, "import pytest\n", fixture));
    assert!(!needs_approval(CONFTEST, ABSENT, "import sys\nsys.path.insert(0, 'src')\n"));
    assert!(!needs_approval("tests/new/conftest.py", ABSENT, &automatic));
    let hook = "def pytest_collection_modifyitems(items):\n    del items[0]\n";
    for text in [&automatic, hook, "collect_ignore = ['test_slug.py']\n", "patch(sys.path)\n"] {
        assert!(needs_approval(CONFTEST, ABSENT, text), "{text}");
    }
    assert!(needs_approval(CONFTEST, fixture, &swap(fixture, "'A'", "'B'")));
}

#[test]
fn a_test_that_stops_running_is_lost_even_if_its_text_is_the_same() {
    let before = run([passed("a.py::one"), passed("a.py::two[0]"), passed("b.py::three")]);
    let now = run([skipped("a.py::one"), passed("a.py::two[1]")]);
    let lost = old_tests::lost(&before, &now, |file| file == "a.py");
    assert_eq!(lost.into_iter().flat_map(|it| it.families).collect::<Vec<_>>(), ["a.py::one"]);
}

#[test]
fn leave_is_given_by_file_group_or_a_unique_part_of_an_id() {
    let id = "tests/test_a.py::TestSlug::test_joins";
    let known = run([passed(id), passed("tests/test_a.py::TestSlug::test_joins_again")]);
    let covers = |pattern: &str| {
        AllowList::new([&pattern.to_owned()], &known).covers(Some("tests/test_a.py"), Some(id))
    };
    for pattern in
        [id, "test_joins", "tests/test_a.py::TestSlug", "./tests/", "test_a.py", "tests/*.py"]
    {
        assert!(covers(pattern), "{pattern}");
    }
    for pattern in ["", "joins", "test", "test_joins_again", "tests/test_b.py"] {
        assert!(!covers(pattern), "{pattern}");
    }
}
