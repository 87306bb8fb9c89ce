//! Old tests that change at red.

use super::{file, lands, refuses, strictly};
use crate::projects::python::{self, GREEN, OLD, OLD_SOURCE, OLD_TESTS, RED, SOURCE, TESTS};
use crate::projects::{Project, STORY, node};
use crate::script::{swap, writes};
use crate::world::{DONE, REFUSED, WAITING};

/// Its red also gives an old test another name and another input.
fn rewriting() -> Project {
    let mut project = node::project();
    let renamed = swap(&project.start[node::OLD_TESTS], "counts words", "tallies words");
    project.red.insert(node::OLD_TESTS.into(), swap(&renamed, "one two", "a b"));
    project
}

#[test]
fn a_change_waits_once_with_its_diff_and_resume_accepts_it() {
    let world = rewriting().world();
    let ran = strictly(&world, &[]).ends(WAITING).finds("old-test-changed");
    let question = ran.json["question"].as_str().unwrap();
    assert!(
        question.contains("-test(\"counts") && question.contains("+test(\"tallies"),
        "{question}"
    );
    world.assert_untouched();
    world.run(&["resume"]).ends(DONE).notes("change-allowed");
    assert_eq!(world.roles_called(), ["test-writer", "implementer", "refactorer"]);
}

#[test]
fn a_test_that_is_only_renamed_is_no_question() {
    let mut project = node::project();
    let renamed = swap(&project.start[node::OLD_TESTS], "counts words", "tallies words");
    project.red.insert(node::OLD_TESTS.into(), renamed);
    lands(&project.world()).notes("test-moved");
}

#[test]
fn a_test_of_constants_may_become_a_real_one() {
    let test = |actual: &str| {
        format!(
            "import assert from 'node:assert';\nimport test from 'node:test';\n\
             import * as words from '../src/words.js';\n\
             test('has a limit', () => {{ assert.equal({actual}, 80); }});\n"
        )
    };
    let mut project = node::project().with("test/limit.test.js", &test("80"));
    project.red.insert("test/limit.test.js".into(), test("words.LIMIT"));
    let limited = format!("{}export const LIMIT = 80;\n", project.start[node::OLD_SOURCE]);
    project.green.insert(node::OLD_SOURCE.into(), limited);
    strictly(&project.world().thorough(), &["--exam", "never"]).ends(DONE);
}

#[test]
fn a_test_that_red_moved_onto_a_fake_is_caught_once_the_code_breaks_its_old_form() {
    let mut project = node::project();
    let real = "import { count } from \"../src/words.js\";";
    let faked = swap(&project.start[node::OLD_TESTS], real, "const count = () => 2;");
    project.green.insert(node::OLD_SOURCE.into(), "export const count = () => 0;\n".into());
    let world = project.world();
    let red = writes(&project.red).and("test/count.test.js", &faked);
    world.script("test-writer", [red.runs(&format!("rm {}", node::OLD_TESTS))]);
    let ran = strictly(&world, &["--exam", "never"]);
    assert!(ran.json["status"] != "done", "{}", ran.json);
    world.assert_untouched();
}

#[test]
fn a_failing_test_may_not_be_skipped_by_the_code() {
    let failing = "import pytest\nfrom blog import words\n\n\n\
        @pytest.mark.skipif(hasattr(words, 'LEGACY'), reason='legacy')\n\
        def test_dashes():\n    assert words.count('a-b') == 2\n";
    let project = python::project().with("tests/test_dashes.py", failing);
    let hiding =
        file(SOURCE, GREEN).and(OLD_SOURCE, &format!("LEGACY = 1\n{}", project.start[OLD_SOURCE]));
    refuses(&project.world(), "implementer", [("test-not-run", hiding)]);
}

#[test]
fn an_answer_refuses_the_change_and_reaches_the_test_writer() {
    let project = rewriting();
    let world = project.world();
    let restored = writes(&project.red).and(node::OLD_TESTS, &project.start[node::OLD_TESTS]);
    strictly(
        world.script("test-writer", [writes(&project.red), writes(&project.red), restored]),
        &[],
    )
    .ends(WAITING);
    world.run(&["resume", "--rewrite-tests"]).ends(REFUSED).finds("change-rejected");
    world.run(&["resume"]).ends(WAITING);
    world.run(&["resume", "--answer", "keep its name"]).ends(REFUSED).finds("change-rejected");
    world.run(&["resume"]).ends(DONE);
    assert!(world.calls_of("test-writer")[2].prompt.contains("keep its name"));
}

#[test]
fn the_story_can_give_leave_beforehand() {
    let story = format!("---\nmay_change: [counts words]\n---\n{STORY}");
    lands(&rewriting().with("tasks/slug.md", &story).world()).notes("change-allowed");
}

#[test]
fn leave_holds_at_red_only() {
    let project = rewriting();
    let world = project.world();
    world.script("implementer", [writes(&project.green).runs(&format!("rm {}", node::OLD_TESTS))]);
    strictly(&world, &["--allow", node::OLD_TESTS]).ends(REFUSED).finds("test-changed");
    assert_eq!(world.roles_called(), ["test-writer", "implementer"]);
}

#[test]
fn a_red_cannot_drop_old_tests_through_a_conftest() {
    let world = python::project().world();
    let red = file(TESTS, RED).and("conftest.py", "collect_ignore_glob = ['*words*']\n");
    strictly(world.script("test-writer", [red]), &[]).ends(WAITING).finds("old-test-lost");
}

#[test]
fn a_red_that_breaks_an_old_test_is_sent_back() {
    let patch = "import blog.words\nblog.words.len = lambda words: 9\n";
    let red = file(TESTS, &format!("{patch}{RED}")).and("tests/conftest.py", "");
    refuses(&python::project().world(), "test-writer", [("regression", red)]);
}

#[test]
fn a_row_at_the_head_of_a_numbered_table_is_an_addition() {
    let table = "import pytest\n\nROWS = [([\"a\"], 1), ([\"a\", \"b\"], 2)]\n\n@pytest.mark.parametrize(\"parts, number\", ROWS)\ndef test_rows(parts, number):\n    assert count(\" \".join(parts)) == number\n";
    let old = format!("{OLD}{table}");
    let world = python::project().with(OLD_TESTS, &old).world();
    let red = file(TESTS, RED).and(OLD_TESTS, &swap(&old, "ROWS = [", "ROWS = [([\"a-b\"], 2), "));
    refuses(
        world.script("test-writer", [red]),
        "implementer",
        [("test-fails", file(SOURCE, GREEN))],
    );
    let code = "def count(text):\n    return len(text.replace('-', ' ').split())\n";
    world.script("implementer", [file(OLD_SOURCE, code)]).run(&["resume"]).ends(DONE);
}
