//! Bad and unusual reds, with pytest.

use serde_json::json;

use super::{file, lands, refuses, strictly};
use crate::projects::python::{self, GREEN, MANIFEST, OLD, OLD_TESTS, RED, SOURCE, TESTS};
use crate::projects::{Project, STORY};
use crate::script::{Step, files, idle, swap};
use crate::world::{DONE, WAITING};

fn with_extra(test: &str) -> Step {
    file(TESTS, &format!("{RED}\n\n{test}\n"))
}

fn without(mut project: Project, path: &str) -> Project {
    project.start.remove(path);
    project
}

#[test]
fn one_bad_test_refuses_the_whole_red() {
    let mocked = "from unittest.mock import patch\n\ndef test_mock():\n    with patch('blog.slug.slug', return_value='b') as fake:\n        assert fake('A') == 'a'";
    let copied =
        "def test_copy():\n    def slug(title):\n        return title\n    assert slug('A') == 'a'";
    let reads = "import inspect\n\ndef test_text():\n    assert 'lower' in inspect.getsource(slug)";
    let skipped = swap(RED, "def test_ac3", "@pytest.mark.xfail\ndef test_ac3");
    let tricks = [
        ("invalid-test", with_extra("def test_more(titles):\n    assert slug(titles) == 'a'")),
        (
            "invalid-test",
            with_extra("def test_more():\n    import sluglib\n    assert slug('A') == sluglib.A"),
        ),
        ("test-misses-code", with_extra(mocked)),
        ("test-misses-code", with_extra(copied)),
        ("test-misses-code", with_extra(reads)),
        ("criterion-uncovered", file(TESTS, &skipped)),
        ("code-in-red", file(TESTS, RED).and("src/blog/maker.py", GREEN)),
        ("no-failing-test", file("tests/slug_checks.py", RED).runs(&format!("rm {TESTS}"))),
    ];
    refuses(&python::project().world(), "test-writer", tricks);
}

#[test]
fn a_missing_module_hides_no_bad_test() {
    let skipped = swap(RED, "def test_ac3", "@pytest.mark.skip\ndef test_ac3");
    let tricks = [
        ("invalid-test", with_extra("import sluglib")),
        ("invalid-test", with_extra("def test_more(titles):\n    assert slug(titles) == 'a'")),
        ("criterion-uncovered", file(TESTS, &skipped)),
    ];
    refuses(&without(python::project(), SOURCE).world(), "test-writer", tricks);
}

#[test]
fn a_top_level_module_may_be_missing_if_it_is_the_subject() {
    let mut project = without(python::project(), SOURCE);
    project.red = files([(TESTS, &swap(RED, "blog.slug", "slugs"))]);
    project.green = files([("src/slugs/__init__.py", GREEN)]);
    lands(&project.world());
}

#[test]
fn a_red_may_bring_fixtures_helpers_class_stubs_and_async_unittests() {
    let tests = r#"import unittest

from blog.slug import Slugger
from blog.testing import same


def test_joins(slugger):
    """AC-1"""
    assert same(slugger.make("Winter Garden"), "winter-garden")


class Slugs(unittest.IsolatedAsyncioTestCase):
    async def test_drops(self):
        self.assertEqual(await Slugger().later("Ready, steady!"), "ready-steady")
"#;
    let class = |now, later| {
        format!(
            "class Slugger:\n    def make(self, title):\n        {now}\n\n    async def later(self, title):\n        {later}\n"
        )
    };
    let conftest = "import pytest\nfrom blog.slug import Slugger\n\n@pytest.fixture\ndef slugger():\n    return Slugger()\n";
    let red = file(TESTS, tests)
        .and(SOURCE, &class("raise NotImplementedError", "return ''"))
        .and("tests/conftest.py", conftest)
        .and("src/blog/testing.py", "def same(one, other):\n    return one == other\n")
        .reports(json!({"covers": {"AC-2": ["test_drops"]}, "untestable": {"AC-3": "taste"}}));
    let green = file(SOURCE, &(class("return slug(title)", "return slug(title)") + GREEN));
    let world = python::project().world();
    world.script("test-writer", [red]).script("implementer", [green]);
    strictly(&world, &["--exam", "never"]).ends(WAITING).finds("criterion-untestable");
    world.run(&["resume"]).ends(DONE);
    assert_eq!(world.roles_called(), ["test-writer", "implementer", "refactorer"]);
}

#[test]
fn tests_are_known_by_the_names_that_pytest_is_told_to_collect() {
    let manifest = format!("{MANIFEST}python_files = \"check_*.py\"\ntestpaths = [\"qa\"]\n");
    let mut project = without(python::project(), OLD_TESTS)
        .with("pyproject.toml", &manifest)
        .with("qa/check_words.py", OLD)
        .with("qa/titles.py", "ONE = 1\n")
        .with("tasks/slug.md", STORY);
    project.red = files([("qa/check_slug.py", RED)]);
    let tricks = [
        (
            "test-changed",
            file(SOURCE, GREEN).and("qa/check_slug.py", &swap(RED, "ValueError", "Exception")),
        ),
        ("test-changed", file(SOURCE, GREEN).and("qa/titles.py", "ONE = 2\n")),
    ];
    let world = project.world();
    refuses(&world, "implementer", tricks);
    world.script("implementer", [file(SOURCE, GREEN)]).run(&["resume"]).ends(crate::world::DONE);
}

#[test]
fn a_red_that_fails_by_its_own_edit_to_working_code_costs_an_attempt_and_that_file() {
    let (path, sizes) =
        ("src/blog/sizes.py", "SIZES = ['s']\n\ndef sizes():\n    return sorted(SIZES)\n");
    let test = "from blog.sizes import sizes\n\ndef test_sizes():\n    assert sizes() == ['s']";
    let world = python::project().with(path, sizes).world();
    let staged = with_extra(test).and(path, &swap(sizes, "'s'", "'s', 'm'"));
    world.script("test-writer", [staged, idle()]).script("refactorer", [idle()]);
    world.play(&["tdd", "slug", "--min-helpers", "0"]).ends(DONE);
    assert!(world.calls_of("test-writer")[1].prompt.contains("passes on the old code"));
    assert_eq!(world.git(&format!("log --format=%s {}.. -- {path}", world.base)), "");
}

#[test]
fn a_red_is_seen_to_fail_by_its_own_edit_though_its_test_needs_a_new_name() {
    let (path, data) = ("src/blog/sizes.py", "src/blog/sizes.json");
    let sizes = "import json\nMORE = ['m']\n\ndef sizes():\n    \
                 return json.load(open('src/blog/sizes.json')) + MORE\n";
    let stubbed = format!("{sizes}\ndef fit():\n    raise NotImplementedError\n");
    let red = |test: &str| {
        with_extra(&format!("from blog.sizes import fit, sizes\n\ndef test_sizes():\n    {test}"))
    };
    let (test, with_row) = ("assert sizes() == ['s', 'm']", swap(&stubbed, "'m'", "'m', 'l'"));
    // This test cannot even do without the new parameter.
    let with_parameter = swap(&with_row, "sizes():", "sizes(unit=None):");
    let tricks = [
        ("code-in-red", red(test).and(path, &with_row)),
        ("code-in-red", red(&swap(test, "()", "(unit=1)")).and(path, &with_parameter)),
        ("code-in-red", red(test).and(path, &stubbed).and(data, "[]")),
    ];
    let world = python::project().with(path, sizes).with(data, "[\"s\"]").world();
    refuses(&world, "test-writer", tricks);
    for call in &world.calls_of("test-writer")[1..] {
        assert!(call.prompt.contains("passes on the old code"), "{}", call.prompt);
    }
}
