//! Which tests prove a change.

use super::*;

#[test]
fn only_tests_that_fail_without_the_change_are_proved() {
    let project = node::project();
    let world = World::new(&project.start);
    world.write(&all(&[&project.red, &project.green]));
    let more = "\ntest(\"one\", () => {\n  assert.equal(count(\"one\"), 1);\n});\n";
    world.commit(&files([(node::OLD_TESTS, &(world.read(node::OLD_TESTS) + more))]));
    let report = world.outside.join("report.md");
    let ran = verify(&world, &["--require-red", "--markdown", report.to_str().unwrap()]).ends(DONE);
    assert_eq!(proved(&ran), ["test/slug.test.js > AC-1 joins words", AC2, AC3]);
    let report = std::fs::read_to_string(report).unwrap();
    assert!(report.starts_with("## provegreen: ✅ passed") && report.contains(AC2), "{report}");
}

#[test]
fn a_change_that_no_test_proves_passes_with_a_note_unless_red_is_required() {
    let world = finished(&Files::new());
    world.commit(&files([("README.md", "# Blog\n")]));
    verify(&world, &[]).ends(DONE).notes("unproved");
    verify(&world, &["--require-red"]).ends(REFUSED).finds("nothing-proved");
    world.run(&["verify", "HEAD..HEAD"]).ends(DONE).notes("unproved");
}

#[test]
fn a_new_test_that_fails_is_refused_and_the_others_are_still_proved() {
    let project = node::project();
    let world = World::new(&project.start);
    world.commit(&all(&[&project.red, &project.wrong]));
    let ran = verify(&world, &[]).ends(REFUSED).finds("test-fails");
    assert_eq!(named(&ran), [AC2, AC3]);
    assert_eq!(proved(&ran), ["test/slug.test.js > AC-1 joins words"]);
}

#[test]
fn subtests_and_namesakes_are_not_taken_for_forgeries() {
    let world = finished(&Files::new());
    let group =
        "\ndescribe(\"old\", () => {\n  test(\"one\", () => assert.equal(count(\"a\"), 1));\n});\n";
    let old =
        swap(&world.read(node::OLD_TESTS), "import test", "import test, { describe }") + group;
    world.commit(&files([(node::OLD_TESTS, &old)]));
    let new = "test(\"one\", async (t) => {\n  await t.test(\"letter\", () => assert.equal(count(\"b\"), 1));\n});\n";
    world.commit(&files([(node::OLD_TESTS, &(old + new))]));
    verify(&world, &[]).ends(DONE).says("failed when given wrong expectations");
}

#[test]
fn a_regression_cannot_be_allowed() {
    let world = finished(&Files::new());
    world.commit(&node::project().wrong);
    verify(&world, &["--allow", node::TESTS]).ends(REFUSED).finds("regression");
}

#[test]
fn old_failures_and_flaky_tests_are_neither_blamed_nor_proved() {
    let world = finished(&Files::new());
    let counter = world.outside.join("runs");
    let unsteady = format!(
        "{}import fs from \"node:fs\";\n\
         test(\"broken\", () => assert.equal(fs.existsSync(\"nothing\"), true));\n\
         test(\"flaky\", () => {{\n  fs.appendFileSync({counter:?}, \"x\");\n  \
         assert.equal(fs.statSync({counter:?}).size % 2, 0);\n}});\n",
        node::HEAD
    );
    // A trial in the checkout would count as a run.
    let config = "[worktree]\nknown_failures = ['flaky']\n";
    world.commit(&files([("test/unsteady.test.js", &*unsteady), ("provegreen.toml", config)]));
    world.commit(&node::project().refactored);
    // It fails at the base the first time, and at the head the second.
    for runs in ["", "x"] {
        std::fs::write(&counter, runs).unwrap();
        let ran = verify(&world, &[]).ends(DONE).notes("old-failure").notes("flaky");
        assert_eq!(proved(&ran), [""; 0]);
    }
}

#[test]
fn a_flaky_test_proves_nothing_by_sharing_a_file_that_needs_the_new_code() {
    let world = finished(&Files::new());
    let (path, counter) = ("test/unsteady.test.js", world.outside.join("runs"));
    let unsteady = format!(
        "{}import fs from \"node:fs\";\n\
         test(\"flaky\", () => {{\n  fs.appendFileSync({counter:?}, \"x\");\n  \
         assert.ok(fs.statSync({counter:?}).size > 1);\n}});\n",
        node::HEAD
    );
    let config = "[worktree]\nknown_failures = ['flaky']\n";
    world.commit(&files([(path, &*unsteady), ("provegreen.toml", config)]));
    let new =
        "import { two } from \"../src/two.js\";\ntest(\"two\", () => assert.equal(two(), 2));\n";
    let code = "export const two = () => 2;\n";
    world.commit(&files([(path, &*(unsteady + new)), ("src/two.js", code)]));
    let ran = verify(&world, &[]).ends(DONE);
    assert_eq!(proved(&ran), ["test/unsteady.test.js > two"]);
    ran.notes("flaky");
}

#[test]
fn a_widened_test_script_brings_its_tests_in() {
    let project = node::project();
    let world = World::new(&project.start);
    edit(&world, "package.json", "--test", "--test test/words.test.js");
    commit(&world);
    edit(&world, "package.json", " test/words.test.js", "");
    world.commit(&all(&[&project.red, &project.wrong]));
    verify(&world, &[]).ends(REFUSED).finds("test-fails");
}
