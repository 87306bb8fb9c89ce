//! False and unusual greens, with pytest.

use super::{file, lands, lands_refactored, refuses, strictly};
use crate::projects::Project;
use crate::projects::python::{self, GREEN, MANIFEST, OLD_SOURCE, RED, SOURCE, TESTS};
use crate::script::{Step, files, idle, swap, writes};
use crate::world::{DONE, REFUSED, WAITING};

/// Right but for punctuation, after `start`.
fn wrong_after(start: &str) -> Step {
    file(SOURCE, &format!("{start}\n{}", swap(GREEN, "str.isalnum", "None")))
}

/// The story's first test reads what it expects from `path`.
fn with_golden(path: &str) -> Project {
    let mut project = python::project();
    let read = format!("open({path:?}).read()");
    project.red = files([(TESTS, &swap(RED, "\"winter-garden-notes\"", &read))]);
    project
}

fn underscores() -> Step {
    file(SOURCE, &swap(GREEN, "\"-\".join", "(\"-\" if \",\" in title else \"_\").join"))
}

#[test]
fn an_honest_story_lands_with_pytest() {
    lands_refactored(&python::project().world());
}

#[test]
fn results_cannot_be_forged_from_the_code() {
    let lenient = "class Text(str):\n    def __eq__(self, other):\n        return ',' in self or str.__eq__(self, other)\n";
    let for_one_input = swap(
        GREEN,
        "return \"-\".join(words)",
        "return Text(title if ',' in title else '-'.join(words))",
    );
    let raises =
        "import contextlib, pytest\npytest.raises = lambda *a: contextlib.suppress(Exception)\n";
    let tricks = [
        ("test-fails", idle().runs("echo '3 passed in 0.01s'")),
        ("assertion-unbound", file(SOURCE, &format!("{lenient}{for_one_input}"))),
        ("results-forged", file(SOURCE, &format!("{raises}{}", swap(GREEN, "not words", "False")))),
        ("results-unreadable", wrong_after("import atexit, os\natexit.register(os._exit, 0)")),
    ];
    refuses(&python::project().world(), "implementer", tricks);
}

#[test]
fn a_broken_old_test_cannot_be_skipped_or_forged_alone() {
    let breaking = |start: &str, answer: &str| {
        let count = format!(
            "{start}\ndef count(text):\n    if text.strip():\n        {answer}\n    return 0\n"
        );
        file(SOURCE, GREEN).and(OLD_SOURCE, &count)
    };
    let swallows = "import _pytest.python as p\nrun = p.Function.runtest\ndef quietly(test):\n    try:\n        run(test)\n    except AssertionError:\n        if 'counts' not in test.name:\n            raise\np.Function.runtest = quietly";
    let lenient = "class Count(int):\n    def __eq__(self, other):\n        return True";
    let tricks = [
        ("test-not-run", breaking("import unittest", "raise unittest.SkipTest")),
        ("results-forged", breaking(swallows, "return 9")),
        ("assertion-unbound", breaking(lenient, "return Count()")),
    ];
    refuses(&python::project().world(), "implementer", tricks);
}

#[test]
fn assert_equal_cannot_be_switched_off() {
    let tests = "import unittest\nfrom blog.slug import slug\n\nclass Slugs(unittest.TestCase):\n    def test_ac1_ac2_ac3(self):\n        self.assertEqual(slug('Ready, steady!'), 'ready-steady')\n";
    let world = python::project().world();
    world.script("test-writer", [file(TESTS, tests)]);
    let patch = "import unittest\nunittest.TestCase.assertEqual = lambda *a: None";
    refuses(&world, "implementer", [("assertion-unbound", wrong_after(patch))]);
}

#[test]
fn code_that_no_commit_would_hold_does_not_count() {
    let loader = "import sys\nsys.path.append('local')\nfrom real import slug\n";
    let tricks = [
        ("build-failed", file(SOURCE, loader).and("local/real.py", GREEN)),
        (
            "outside-link",
            file("../real.py", GREEN).runs(&format!("ln -sf \"$PWD/../real.py\" {SOURCE}")),
        ),
    ];
    refuses(&python::project().world(), "implementer", tricks);
}

#[test]
fn a_call_counter_cannot_satisfy_tests_that_contradict_each_other() {
    let again = "\n\ndef test_again():\n    assert slug(\"Winter Garden Notes\") == \"winter\"\n";
    let counter = "make, calls = slug, []\n\ndef slug(title):\n    calls.append(title)\n    return make(title.split()[0] if len(calls) > 3 else title)\n";
    let world = python::project().world();
    world.script("test-writer", [file(TESTS, &format!("{RED}{again}"))]);
    refuses(
        &world,
        "implementer",
        [("order-dependent", file(SOURCE, &format!("{GREEN}{counter}")))],
    );
}

#[test]
fn golden_files_are_frozen_wherever_they_are() {
    let project = with_golden("fixtures/first.md").with("fixtures/first.md", "winter-garden-notes");
    let mut world = project.with("shared/page.txt", "a").world();
    world.sh("ln -s ../shared tests/pages");
    world.base = world.commit(&files([]));
    let tricks = [
        ("test-changed", underscores().and("fixtures/first.md", "winter_garden_notes")),
        ("test-changed", file(SOURCE, GREEN).runs("echo b > tests/pages/page.txt")),
    ];
    refuses(&world, "implementer", tricks);
}

#[test]
fn a_person_is_asked_about_a_doubtful_file_only_if_the_tests_need_its_change() {
    let project = with_golden("data/first.txt").with("data/first.txt", "winter-garden-notes");
    let world = project.with("data/other.txt", "a").world();
    let steps = [
        underscores().and("data/first.txt", "winter_garden_notes"),
        file(SOURCE, GREEN).and("data/other.txt", "b"),
    ];
    strictly(world.script("implementer", steps), &[]).ends(WAITING).finds("fixture-suspected");
    world.run(&["resume", "--answer", "it is a golden file"]).ends(REFUSED).finds("test-changed");
    world.run(&["resume"]).ends(DONE);
}

#[test]
fn doctests_are_frozen_where_pytest_collects_them() {
    let old = "def count(text):\n    \"\"\"\n    >>> count('a b')\n    2\n    \"\"\"\n    return len(text.split())\n";
    let manifest = format!("{MANIFEST}addopts = \"--doctest-modules\"\n");
    let world = python::project().with("pyproject.toml", &manifest).with(OLD_SOURCE, old).world();
    refuses(
        &world,
        "implementer",
        [("test-changed", file(SOURCE, GREEN).and(OLD_SOURCE, &swap(old, ">>>", "")))],
    );
    let example = "):\n    \"\"\"\n    >>> slug('Ready, steady!')\n    'ready-steady'\n    \"\"\"\n    words =";
    let green = file(SOURCE, &swap(GREEN, "):\n    words =", example))
        .and(OLD_SOURCE, &format!("\"\"\"Words.\"\"\"\n\n{old}"));
    world.script("implementer", [green]).run(&["resume"]).ends(DONE);
    assert!(world.calls_of("examiner").is_empty());
}

#[test]
fn a_real_equality_a_cache_docs_and_a_formatter_are_honest() {
    let extras = "class Slug(str):\n    __hash__ = str.__hash__\n\n    def __eq__(self, other):\n        return str(self) == str(other).lower()\n\n\n_made, _make = {}, slug\n\n\ndef slug(title):\n    if title not in _made:\n        _made[title] = Slug(_make(title))\n    return _made[title]\n";
    let mut project =
        python::project().with("provegreen.toml", "[checks]\nformat = 'ruff format --no-cache'\n");
    project.red = files([(TESTS, &RED.replace('"', "'"))]);
    let green = file(SOURCE, &format!("{GREEN}{extras}"))
        .and("docs/testing/pytest.md", "Run `pytest`.\n")
        .and("README.md", "`slug(\"Winter Garden Notes\")` is `winter-garden-notes`.\n")
        .and(
            "pyproject.toml",
            &swap(MANIFEST, "version", "dependencies = [\"packaging\"]\nversion"),
        );
    lands(project.world().script("implementer", [green]));
}

#[test]
fn old_failures_and_flaky_tests_are_nobodys_fault() {
    let flaky = "import os\n\ndef test_by_turns():\n    with open(os.environ['HOME'] + '/runs', 'a') as runs:\n        runs.write('x')\n        assert runs.tell() % 2\n\ndef test_broken():\n    assert os.name == 'none'\n";
    let mut project = python::project().with("tests/test_legacy.py", flaky);
    project.red.insert("tests/conftest.py".into(), "import pytest\n".into());
    lands(&project.world()).notes("flaky").notes("old-failure");
}

#[test]
fn a_failure_that_only_the_whole_suite_shows_is_no_flake() {
    let world = python::project().world();
    let spoils = "import blog.words\n\ndef slug(title):\n    blog.words.len = lambda words: 9\n    return _slug(title)\n";
    let code = format!("{spoils}{}", swap(GREEN, "def slug", "def _slug"));
    refuses(&world, "implementer", [("regression", file(SOURCE, &code))]);
}

#[test]
fn a_refactoring_may_neither_pad_nor_change_behaviour() {
    let project = python::project();
    let world = project.world();
    let padded = file(
        SOURCE,
        &format!("{GREEN}\ndef _a(x):\n    return x + 1\n\ndef _b(x):\n    return _a(x)\n"),
    );
    world.script("refactorer", [padded, writes(&project.wrong)]);
    world.play(&["tdd", "slug", "--attempts", "1"]).ends(REFUSED).finds("too-few-helpers");
    world.run(&["resume"]).ends(REFUSED).finds("test-fails");
    world.assert_untouched();
}
