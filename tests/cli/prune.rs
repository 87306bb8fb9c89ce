//! `prune` frees what is old, and loses no work unless it is asked to.

use crate::projects::node;
use crate::script::{files, writes};
use crate::world::{DONE, REFUSED, Ran, WAITING, World};

fn prune(world: &World, flags: &[&str]) -> Ran {
    world.run(&[&["prune", "--older-than", "0"], flags].concat()).ends(DONE)
}

/// The runs by number, and how many copies there are, and whether runs have refs.
fn left(world: &World) -> (String, usize, bool) {
    let runs = world.sh("ls .git/provegreen/runs | cut -c4 | tr -d '\\n'");
    let refs = world.git("for-each-ref refs/provegreen refs/heads/provegreen");
    let copies = world.sh("ls -d ~/.cache/provegreen/worktrees/*/*/repo || true");
    (runs, copies.lines().count(), !refs.is_empty())
}

#[test]
fn a_landed_run_and_its_copy_go_once_they_are_old_and_hold_nothing() {
    let world = node::project().failing().with("provegreen.toml", "test.coverage = false").world();
    world.play(&["green"]).ends(DONE);
    assert!(world.printed(&["prune"]).contains("idle for 14days"));
    assert!(world.printed(&["prune", "--older-than", "0", "--dry-run"]).contains("Would remove"));
    assert_eq!(left(&world), ("1".into(), 1, true));

    let landed = world.git("rev-parse main");
    world.git(&format!("reset -q --hard {}", world.base));
    prune(&world, &[]).says("on no branch any more");
    assert_eq!(left(&world), ("1".into(), 0, true));

    world.git(&format!("reset -q --hard {landed}"));
    prune(&world, &[]);
    assert_eq!(left(&world), (String::new(), 0, false));
    world.run(&["refactor", "tidy", "--worktree", "--agent", "host"]).ends(WAITING);
    prune(&world, &["--unlanded"]);
    assert_eq!(left(&world), ("1".into(), 1, true), "the host's work lies in that copy");
    world.assert_tidy();
}

#[test]
fn a_linked_worktree_of_an_earlier_version_goes_unless_it_holds_work() {
    let world = node::project().failing().world();
    world.play(&["green"]).ends(DONE);
    let worktree = world.sh("echo ~/.cache/provegreen/worktrees/*") + "/1/repo";
    world.sh(&format!(
        "git worktree add -q --detach {worktree}; cd {worktree}; echo mine >notes.txt"
    ));
    prune(&world, &[]).says("edits or commits of its own");
    world.sh(&format!("cd {worktree}; git add notes.txt; git commit -qm mine"));
    prune(&world, &[]).says("edits or commits of its own");
    world.sh(&format!("cd {worktree}; git branch mine"));
    prune(&world, &[]);
    assert_eq!(world.git("worktree list").lines().count(), 1);
}

#[test]
fn unlanded_work_goes_only_on_request_and_a_run_in_use_never() {
    let project = node::project().failing();
    let world = project.world();
    world.script("implementer", [writes(&project.wrong)]);
    world.play(&["green", "--attempts", "1"]).ends(REFUSED);
    prune(&world, &[]).says("it can be resumed");
    world.run(&["abort"]).ends(DONE);
    assert!(world.printed(&["prune", "--older-than", "0"]).contains("work that never landed"));

    world.run(&["green", "--agent", "host"]).ends(WAITING);
    world.write(&files([(node::SOURCE, "// half done\n")]));
    let ran = prune(&world, &["--unlanded"]);
    assert_eq!(ran.json["leftovers"][1]["in_use"], true, "the first is the idle copy");
    assert_eq!(left(&world), ("2".into(), 0, true));

    world.run(&["abort"]).ends(DONE);
    prune(&world, &[]).says("saved files or commits");
    prune(&world, &["--unlanded"]);
    assert_eq!(left(&world), (String::new(), 0, false));
    world.assert_untouched();
}
