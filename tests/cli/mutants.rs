//! Mutants of the changed lines, and of what edited tests run.

use serde_json::json;

use crate::projects::python::{self, GREEN, RED, SOURCE, TESTS};
use crate::script::{files, idle, swap, writes};
use crate::world::{DONE, REFUSED, Ran, WAITING, World};

const FEE: &str = "def fee(total):\n    if total >= 50:\n        return 0\n    return 5\n";
const FEE_TEST: &str =
    "from blog.fee import fee\n\n\ndef test_fee():\n    assert (fee(10), fee(90)) == (5, 0)\n";
const AT_THE_LIMIT: &str = "\n\ndef test_limit():\n    assert (fee(49), fee(50)) == (5, 0)\n";
const FEE_SOURCE: &str = "src/blog/fee.py";
const FEE_TESTS: &str = "tests/test_fee.py";

fn finished() -> World {
    let project = python::project().with(SOURCE, GREEN).with(TESTS, RED);
    World::new(&project.with("provegreen.toml", "test.coverage = false").start).thorough()
}

fn fee_story() -> World {
    let story = "# Fee\n\n`fee(total)` is 5, and 0 from a total of 50 on.\n";
    let project = python::project().with("tasks/fee.md", story);
    let world = World::new(&project.with("provegreen.toml", "test.coverage = false").start);
    world.script("test-writer", [idle().and(FEE_TESTS, FEE_TEST)]);
    world.script("implementer", [idle().and(FEE_SOURCE, FEE)]);
    world.thorough()
}

fn tdd(world: &World, story: &str) -> Ran {
    world.play(&["tdd", story, "--exam", "never", "--min-helpers", "0"])
}

#[test]
fn verify_names_the_boundary_that_no_test_holds_and_a_least_score_refuses() {
    let world = finished();
    world.write(&files([(FEE_SOURCE, FEE), (FEE_TESTS, FEE_TEST)]));
    let ran = world.run(&["verify", "--min-score", "80"]).ends(REFUSED).finds("score-too-low");
    let ran = ran.says("src/blog/fee.py:2: no test notices if `>=` becomes `>`");
    assert_eq!(
        (&ran.json["mutants"]["killed"], &ran.json["mutants"]["total"]),
        (&json!(4), &json!(6))
    );
}

#[test]
fn an_import_alone_is_no_proof() {
    let world = finished();
    let test = "from blog.fee import fee\n\n\ndef test_fee():\n    assert callable(fee)\n";
    world.write(&files([(FEE_SOURCE, FEE), (FEE_TESTS, test)]));
    let ran = world.run(&["verify", "--require-red"]).ends(REFUSED).finds("nothing-proved");
    assert_eq!(ran.json["proved"], json!([]));
}

#[test]
fn tests_that_become_a_table_are_no_question_until_a_row_checks_less() {
    let world = finished();
    let (start, rest) = RED.split_once("def test_ac1").unwrap();
    let table = format!(
        "{start}@pytest.mark.parametrize('title, wanted', [('Winter Garden Notes', 'winter-garden-notes'), \
         ('Ready, steady!', 'ready-steady')])\ndef test_slugs(title, wanted):\n    \
         assert slug(title) == wanted\n\n\ndef test_ac3{}",
        rest.split_once("def test_ac3").unwrap().1
    );
    world.write(&files([(TESTS, &table)]));
    world.run(&["verify"]).ends(DONE).says("still noticed");
    world.write(&files([(TESTS, &swap(&table, "ValueError", "Exception"))]));
    let ran = world.run(&["verify"]).ends(WAITING).says("`ValueError` becomes");
    assert_eq!(ran.codes("findings"), ["old-test-weakened"]);
}

#[test]
fn a_loosened_helper_outside_the_tests_is_a_question() {
    let world = finished();
    let helper = "def same(got, wanted):\n    assert got == wanted\n";
    let test = "from blog.compare import same\nfrom blog.fee import fee\n\n\ndef test_fee():\n    same(fee(10), 5)\n";
    world.commit(&files([(FEE_SOURCE, FEE), (FEE_TESTS, test), ("src/blog/compare.py", helper)]));
    world.write(&files([("src/blog/compare.py", &swap(helper, "==", ">="))]));
    world.run(&["verify"]).ends(WAITING).finds("old-test-weakened").says("compare.py");
}

#[test]
fn survivors_go_back_once_and_a_test_that_then_fails_has_the_code_mended() {
    let world = fee_story();
    let stronger = idle().and(FEE_TESTS, &format!("{FEE_TEST}{AT_THE_LIMIT}"));
    world.script("test-writer", [idle().and(FEE_TESTS, FEE_TEST), stronger]);
    let wrong = idle().and(FEE_SOURCE, &swap(FEE, ">=", ">"));
    world.script("implementer", [wrong, idle().and(FEE_SOURCE, FEE)]);
    let ran = tdd(&world, "fee").ends(DONE);
    assert!(
        world.calls_of("test-writer")[1].prompt.contains("no test notices if `>` becomes `>=`")
    );
    assert_eq!(world.landed(), ["test", "feat", "test", "feat"]);
    assert_eq!(
        (world.read(FEE_SOURCE).as_str(), &ran.json["mutants"]["survivors"]),
        (FEE, &json!([]))
    );
}

#[test]
fn code_that_no_test_runs_goes_back_until_its_author_says_why_it_is_needed() {
    let world = fee_story();
    world.script("test-writer", [idle().and(FEE_TESTS, &format!("{FEE_TEST}{AT_THE_LIMIT}"))]);
    let extra = "\n\ndef export(rows, out):\n    rows.sort()\n    out.extend(rows)\n    rows.clear()\n    return out\n";
    let more = idle().and(FEE_SOURCE, &format!("{FEE}{extra}"));
    world.script("implementer", [more.clone(), more.reports(json!({"untested": "cron calls it"}))]);
    tdd(&world, "fee").ends(DONE).notes("untested-code").says("cron calls it");
    assert!(world.calls_of("implementer")[1].prompt.contains("`export` at src/blog/fee.py:8-11"));
}

#[test]
fn a_weakening_that_only_the_new_code_can_show_goes_back_to_the_test_writer() {
    let project = python::project().with("provegreen.toml", "test.coverage = false");
    let world = project.world().thorough();
    let waits = |tests: &str| format!("from blog.slug import slug, VERSION\n{tests}");
    let old = swap(&swap(python::OLD, " == 2", " > 0"), " == 0", " < 2");
    let red = writes(&project.red).and(python::OLD_TESTS, &waits(&old));
    world.script("test-writer", [red, writes(&project.red).and(python::OLD_TESTS, python::OLD)]);
    world.script("implementer", [idle().and(SOURCE, &format!("VERSION = None\n{GREEN}"))]);
    tdd(&world, "slug").ends(WAITING).finds("old-test-weakened");
    world.run(&["resume", "--answer", "keep the exact counts"]).ends(DONE);
    assert!(world.calls_of("test-writer")[1].prompt.contains("keep the exact counts"));
    assert_eq!(world.read(python::OLD_TESTS), python::OLD);
}
