//! Signals during an agent's call, and what a person does before resuming.

use std::process::Stdio;
use std::time::{Duration, Instant};
use std::{fs, thread};

use crate::projects::node::{self, OLD_SOURCE, SOURCE};
use crate::script::{idle, writes};
use crate::world::{BAD_INPUT, BROKEN, DONE, Ran, World};

fn wait_until(what: &str, is_so: impl Fn() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < Duration::from_secs(120), "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(20));
    }
}

fn is_running(world: &World, pid_file: &str) -> bool {
    let state = world.sh(&format!("ps -o stat= -p $(cat ../{pid_file}) || true"));
    !state.is_empty() && !state.starts_with('Z')
}

/// Signals `green` while its agent, half done, waits with a child and a daemon.
fn signalled(signal: &str, meanwhile: impl FnOnce(&World)) -> (World, Ran) {
    let project = node::project().failing();
    let world = project.world();
    let hang =
        "setsid sleep 300 & echo $! >../daemon; sleep 300 & echo $! >../child; >../ready; wait";
    world.script(
        "implementer",
        [idle().and(SOURCE, "// half\n").runs(hang), writes(&project.green)],
    );
    let mut command = world.provegreen(&["green", "--json", "--agent", &world.agent()]);
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until("the agent is at work", || world.outside.join("ready").exists());
    meanwhile(&world);
    world.sh(&format!("kill -s {signal} {}", child.id()));
    (world, child.wait_with_output().unwrap().into())
}

#[test]
fn ctrl_c_ends_the_agent_and_gives_the_checkout_back() {
    let (world, ran) = signalled("INT", |world| {
        world.play(&["refactor", "tidy"]).ends(BAD_INPUT).says("another run is at work");
        assert_eq!(world.run(&["status"]).json["runs"][0]["state"], "running");
    });
    let ran = ran.ends(130);
    assert_eq!(ran.json["status"], "interrupted");
    assert!(!is_running(&world, "child") && !is_running(&world, "daemon"));
    world.assert_untouched();
    assert_eq!(world.rescued(&ran, SOURCE), "// half");
    world.run(&["resume", "--attempts", "1"]).ends(DONE);
}

#[test]
fn a_kill_leaves_no_process_and_a_persons_later_work_is_kept() {
    let (world, _) = signalled("KILL", |_| ());
    wait_until("the agent's child has ended", || !is_running(&world, "child"));
    assert_eq!(world.run(&["status"]).json["runs"][0]["state"], "killed");
    world.play(&["refactor", "tidy"]).ends(BAD_INPUT).says("holds this checkout");
    world.sh("echo idea >idea.txt; git add idea.txt; git commit -qm 'my idea'");
    let commit = world.git("rev-parse HEAD");
    fs::write(world.repo.join(OLD_SOURCE), "// mine\n").unwrap();

    let ran = world.run(&["resume"]).ends(DONE).says(&format!("git log -p {}", &commit[..7]));
    assert!(!is_running(&world, "daemon"));
    assert_eq!(world.rescued(&ran, OLD_SOURCE), "// mine");
    assert_ne!(world.git(&format!("for-each-ref --contains {commit} refs/provegreen")), "");
    assert_eq!(world.git("diff --name-only main~ main"), SOURCE);
    world.assert_tidy();
}

#[test]
fn a_commit_to_the_users_branch_after_a_kill_stays_there() {
    let (world, _) = signalled("KILL", |_| ());
    world.sh("git switch -q main; git commit -q --allow-empty -m 'docs: mine'; git switch -q -");
    world.run(&["resume"]).ends(DONE);
    assert_eq!(world.landed(), ["docs", "feat"]);
}

#[test]
fn a_crashed_agent_costs_no_attempt() {
    let project = node::project().failing();
    let world = project.world();
    world
        .script("implementer", [idle().runs("echo no credit >&2; exit 7"), writes(&project.green)]);
    world.play(&["green", "--attempts", "1"]).ends(BROKEN).says("no credit");
    world.assert_untouched();
    world.play(&["green"]).ends(DONE).says("resuming run");
}
