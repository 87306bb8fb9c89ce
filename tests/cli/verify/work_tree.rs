//! `verify` with no range.

use super::*;

const NARROW: &str = "[test]\ncommand = \"node --test test/words.test.js\"\n";

/// Checks that no file, branch or byte of the index changes.
fn verify_work_tree(world: &World, flags: &[&str]) -> Ran {
    let state = || {
        world.sh("git for-each-ref refs/heads; cksum .git/index; find . -path ./.git -prune -o -type f -print | sort | xargs cksum")
    };
    let before = state();
    let ran = world.run(&[&["verify"], flags].concat());
    assert_eq!(state(), before);
    ran
}

#[test]
fn committed_staged_unstaged_and_untracked_work_is_judged_together() {
    let project = node::project();
    let world = World::new(&project.start);
    world.git("switch -qc slug");
    world.commit(&project.wrong);
    world.write(&project.green);
    world.git("add -A");
    world.write(&all(&[&project.red, &project.refactored]));
    assert_eq!(proved(&verify_work_tree(&world, &[]).ends(DONE)).len(), 3);
    let report = world.printed(&["verify"]);
    assert!(
        report.starts_with("Passed: 3 tests prove the change, and nothing broke.\n"),
        "{report}"
    );
}

#[test]
fn on_the_main_branch_the_base_is_head_and_the_offered_commands_work() {
    let world = finished(&Files::new());
    edit(&world, node::OLD_SOURCE, ".length", ".length + 1");
    edit(&world, node::OLD_TESTS, "2);", "3);");
    let ran = verify_work_tree(&world, &[]).ends(WAITING);
    for way in ran.json["ways_on"].as_array().unwrap() {
        let command = shlex::split(way["command"].as_str().unwrap()).unwrap();
        world.run(&command[1..].iter().map(String::as_str).collect::<Vec<_>>()).ends(DONE);
    }
    let report = String::from_utf8(world.provegreen(&["verify"]).output().unwrap().stdout).unwrap();
    let lines: Vec<_> = report.lines().collect();
    assert!(lines[0].starts_with("Needs approval: ") && lines[2] == "What to do", "{report}");
    assert!(report.contains("+  assert.equal(count(\"one two\"), 3);"), "{report}");
}

#[test]
fn an_edit_that_git_is_told_to_overlook_is_judged_too() {
    let world = finished(&Files::new());
    world.git(&format!("update-index --skip-worktree {}", node::SOURCE));
    world.write(&node::project().wrong);
    verify_work_tree(&world, &[]).ends(REFUSED).finds("regression");
}

#[test]
fn an_uncommitted_configuration_cannot_narrow_the_suite_unseen() {
    let world = finished(&Files::new());
    world.write(&files([("provegreen.toml", NARROW)]));
    verify_work_tree(&world, &[]).ends(WAITING).finds("config-changed");
    world.write(&node::project().wrong);
    verify_work_tree(&world, &[]).ends(REFUSED).finds("regression");
    verify_work_tree(&world, &["--allow", "provegreen.toml"]).ends(DONE).notes("tests-left-out");
    world.git("commit -qam 'chore: change'");
    verify(&world, &[]).ends(REFUSED).finds("regression").notes("uncommitted");
}

#[test]
fn a_first_configuration_counts_where_nothing_runs_without_it() {
    let world =
        finished(&files([("package.json", r#"{"type": "module", "scripts": {"test": "make"}}"#)]));
    edit(&world, node::OLD_SOURCE, "text", "words");
    verify_work_tree(&world, &[]).ends(BAD_INPUT);
    world.write(&files([("provegreen.toml", NARROW)]));
    verify_work_tree(&world, &[]).ends(DONE).says("the new values were used");
}

#[test]
fn a_configuration_that_replaces_a_broken_one_is_a_question() {
    let world = finished(&files([("provegreen.toml", "[worktree]\nsetup = 'false'\n")]));
    world.write(&all(&[&node::project().wrong, &files([("provegreen.toml", NARROW)])]));
    world.run(&["verify"]).ends(WAITING).finds("config-changed").says("the new values were used");
}
