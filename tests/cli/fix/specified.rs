//! The test-engineer, and the cases of the test specification.

use serde_json::json;

use super::{code, fixed, is_blocked, is_ready, status, test, world_with};
use crate::script::{Files, files, idle, swap, writes};
use crate::world::DONE;

const SPEC: &str = "- S-1 double(2) is 4\n- S-2 half(8) is 4\n- S-3 the logo looks right\n";

/// The first passes, and the second finds a bug.
fn tests_of_cases() -> Files {
    let named = |case: &str, (path, text): (String, String)| {
        (path, swap(&text, "test(\"", &format!("test(\"{case} ")))
    };
    let tests = test("double", 2, 4).into_iter().chain(test("half", 8, 4));
    ["S-1", "S-2"].into_iter().zip(tests).map(|(case, test)| named(case, test)).collect()
}

#[test]
fn each_specified_case_gets_a_test_a_bug_or_a_reason_or_else_blocks() {
    let spec = format!("{SPEC}- S-4 is passed over\n");
    let world = world_with(&[], files([("test-spec.md", &spec)]));
    let reasons = json!({"untestable": {"S-3": "takes an eye"}});
    let stray = test("half", 4, 2).into_values().collect::<String>();
    let work = writes(&tests_of_cases()).and("test/stray.test.js", &stray).reports(reasons);
    world.script("test-engineer", [work]).script("fixer", [writes(&code("half", "n / 2"))]);
    let ran = is_blocked(world.play(&["fix", "--attempts", "1"])).says("S-4 is in the test spec");
    assert_eq!(ran.codes("findings"), ["release-blocked"]);
    assert_eq!(world.roles_called(), ["test-engineer", "triager", "fixer"]);
    assert_eq!(status(&world, &fixed(&world)[0]), "Verified (round 2)");
    assert_eq!(world.landed(), ["test", "test", "docs", "fix", "docs"]);
    assert_eq!(world.git("ls-files test/d* test/h* test/s*").lines().count(), 2);

    is_ready(world.run(&["resume", "--answer", "waive S-4: next year"]));
    let listed = "not run\n\n- S-3 (cannot be automated: takes an eye)\n- S-4 (waived)\n";
    assert!(world.read("final-test-report.md").contains(listed));
    // A run about one bug calls no test-engineer, and goes by the last report.
    is_ready(world.play(&["fix", "BUG-001"]));
    assert_eq!(world.calls().len(), 3);
    world.assert_tidy();
}

#[test]
fn init_files_the_specified_cases_that_fail() {
    let world = world_with(&[], files([("test-spec.md", SPEC), ("BUGS.md", "")]));
    let reasons = idle().reports(json!({"untestable": {"S-3": "takes an eye"}}));
    world.script("test-engineer", [writes(&tests_of_cases()), reasons]);
    world.play(&["fix", "--init"]).ends(DONE).says("S-3 (cannot be automated");
    assert!(world.calls()[1].prompt.contains("no running test covers S-3"));
    let tracker = world.read("BUGS.md");
    assert!(tracker.contains("case S-2") && !tracker.contains("S-1"), "{tracker}");
    world.assert_tidy();
}

#[test]
fn a_specification_in_which_no_case_is_found_blocks_until_it_is_waived() {
    let specs =
        [("docs/test-spec.md", "# Cases\nHalving works.\n"), ("test-spec-2.md", "# Later\n")];
    let world = world_with(&[], files(specs));
    let ran = is_blocked(world.play(&["fix"])).says("waive docs/test-spec.md: WHY");
    assert_eq!(ran.codes("findings"), ["release-blocked"]);
    is_ready(world.run(&["resume", "--answer", "waive docs/test-spec.md: only prose"]));
    is_ready(world.play(&["fix"]));
}
