//! Trouble from outside a run: kills, a person at work, stale locks and a full disk.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::fs;

use crate::batch::{self, TWO_AT_ONCE};
use crate::crash::{Crashes, killed_at};
use crate::projects::node;
use crate::script::{Files, Step, files, writes};
use crate::world::{BAD_INPUT, BROKEN, DONE, World};

const PLAIN: &str = "[test]\ncoverage = false\n";

/// An agent that says so when it could not write.
fn carefully(files: &Files) -> Step {
    writes(files).runs(&format!("cmp -s \"$STEP/0\" {} || exit 1", node::SOURCE))
}

/// Uncommitted tests, and an ignored file.
fn own_tests() -> World {
    let project = node::project().with("provegreen.toml", PLAIN);
    let world = project.world();
    world.write(&project.red);
    world.write(&files([("local/notes.txt", "mine\n")]));
    world.script("implementer", [carefully(&project.green)]);
    world
}

#[test]
fn green_survives_a_kill_at_every_step_with_a_person_editing_after_each() {
    let edits = Cell::new(0);
    let edit = |world: &World| {
        let line = format!("// edit {}", edits.replace(edits.get() + 1));
        world.sh(&format!("echo '{line}' >> NOTES.md"));
    };
    let at_work = || {
        let world = own_tests();
        world.sh(
            "touch NOTES.md; git add NOTES.md; git commit -qm 'docs: notes'; echo begun >NOTES.md",
        );
        world
    };
    let world = Crashes::of(&at_work, &["green"], DONE).survive_in_a_row_despite(edit);
    assert!(edits.get() > 15);
    assert_eq!(world.read("NOTES.md").matches("// edit").count(), edits.get());
    assert!(!world.git("log --patch main").contains("// edit"));
}

#[test]
fn a_refactoring_survives_a_kill_at_every_step_while_its_branch_moves() {
    let new_world = || {
        let project = node::project().failing().with(node::SOURCE, node::GREEN);
        let world = project.clone().with("provegreen.toml", PLAIN).world();
        world.sh("git worktree add -q -b other ../other");
        world.sh("cd ../other; echo news > NEWS.md; git add .; git commit -qm 'docs: news'");
        let moves = "git merge -q --ff-only other";
        world.script("refactorer", [writes(&project.refactored).meanwhile(moves)]);
        world
    };
    let world = Crashes::of(&new_world, &["refactor", "split it"], DONE).survive_in_a_row();
    assert_eq!(world.landed(), ["docs", "refactor"]);
}

#[test]
fn a_parallel_batch_survives_one_kill_after_another() {
    let world = batch::world("");
    world.commit(&files([("provegreen.toml", PLAIN)]));
    world.write(&files([("local/notes.txt", "mine\n")]));
    let mut ran = killed_at(&world, &[TWO_AT_ONCE, &["--agent", &world.agent()]].concat(), 1);
    let mut kills = 0;
    while ran.code.is_none() {
        // Each resume writes about seven lines before it does anything new.
        kills += 1;
        ran = killed_at(&world, &["resume"], 8 + kills % 5 + kills / 10);
    }
    ran.ends(DONE);
    assert!(kills > 10, "only {kills} kills");
    assert_eq!(world.landed(), ["chore", "test", "feat", "test", "feat"]);
    for name in ["one", "two"] {
        assert_eq!(world.read(&format!("src/{name}.js")), node::GREEN);
    }
    assert_eq!(world.read("local/notes.txt"), "mine\n");
    assert_eq!(world.git("branch --format='%(refname:short)'"), "main");
    world.assert_tidy();

    let calls =
        world.sh(r#"cd .git/provegreen/runs; grep -oE '"call(ing|ed)":[^}]*' */journal.jsonl"#);
    let mut finished = BTreeSet::new();
    for line in calls.lines() {
        let call = line.replace("calling", "called");
        assert!(!finished.contains(&call), "called again: {line}");
        finished.extend((line == call).then_some(call));
    }
    assert_eq!(finished.len(), 6);
}

#[test]
fn a_stale_lock_is_named_and_costs_nothing() {
    Crashes::of(&own_tests, &["green"], DONE).survive_after(8, |world| {
        let branch = world.git("for-each-ref --format='%(refname)' refs/heads/provegreen");
        for locked in [&branch, "index", "HEAD", "refs/heads/main"] {
            let lock = world.repo.join(format!(".git/{locked}.lock"));
            fs::write(&lock, "").unwrap();
            let code = if locked == "index" { BAD_INPUT } else { BROKEN };
            world.run(&["resume"]).ends(code).says(&format!("{locked}.lock"));
            fs::remove_file(lock).unwrap();
        }
    });
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_stops_a_run_wherever_it_is_and_spends_no_attempt() {
    let (world, disk) = (own_tests(), "../disk");
    killed_at(&world, &["green", "--attempts", "1", "--agent", &world.agent()], 1);
    let codes = world.sh(&format!(
        "mkdir {disk}; bwrap --dev-bind / / --size 4000000 --tmpfs \"$PWD/{disk}\" \
         sh '{}/tests/support/fill-disk.sh' '{}' {disk}",
        env!("CARGO_MANIFEST_DIR"),
        env!("CARGO_BIN_EXE_provegreen"),
    ));
    let log = world.read("../resumed.log");
    assert!(codes.starts_with("4\n4\n4\n4\n") && codes.ends_with("4\n0"), "{codes}\n{log}");
    assert_eq!(world.landed(), ["test", "feat"], "{log}");
    assert_eq!(world.read(node::SOURCE), node::GREEN);
    assert_eq!(world.read(node::TESTS), node::project().red[node::TESTS]);
    assert_eq!(world.read("local/notes.txt"), "mine\n");
    world.assert_tidy();
}
