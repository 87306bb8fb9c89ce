//! Signals during an agent's call, and what a person does before resuming.

use std::process::Stdio;
use std::time::{Duration, Instant};
use std::{fs, thread};

use crate::projects::node::{self, OLD_SOURCE, SOURCE};
use crate::script::{idle, writes};
use crate::world::{BAD_INPUT, BROKEN, DONE, Ran, WAITING, World};

pub fn wait_until(what: &str, is_so: impl Fn() -> bool) {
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
        "cd $OUTSIDE; setsid sleep 300 & echo $! >daemon; sleep 300 & echo $! >child; >ready; wait";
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
fn ctrl_c_ends_the_agent_and_leaves_the_checkout_as_it_was() {
    let (world, ran) = signalled("INT", |world| {
        world.play(&["green"]).ends(BAD_INPUT).says("at work");
        assert_eq!(world.run(&["status"]).json["runs"][0]["state"], "running");
    });
    let ran = ran.ends(130);
    assert_eq!(ran.json["status"], "interrupted");
    assert!(!is_running(&world, "child") && !is_running(&world, "daemon"));
    world.assert_untouched();
    world.run(&["resume", "--attempts", "1"]).ends(DONE);
}

#[test]
fn a_kill_leaves_no_process_and_a_persons_later_work_stays_where_it_is() {
    let (world, _) = signalled("KILL", |_| ());
    wait_until("the agent's child has ended", || !is_running(&world, "child"));
    assert_eq!(world.run(&["status"]).json["runs"][0]["state"], "killed");
    world.assert_untouched();
    world.sh("echo idea >idea.txt; git add idea.txt; git commit -qm 'docs: my idea'");
    fs::write(world.repo.join(OLD_SOURCE), "// mine\n").unwrap();

    world.run(&["resume"]).ends(DONE);
    assert!(!is_running(&world, "daemon"));
    assert_eq!(world.landed(), ["docs", "feat"]);
    assert_eq!(world.git("diff --name-only main~ main"), SOURCE);
    assert_eq!(world.read(OLD_SOURCE), "// mine\n");
}

#[test]
fn a_run_whose_journal_is_empty_or_damaged_can_be_aborted_and_pruned() {
    for journal in ["", "not json\n{}\n"] {
        let project = node::project();
        let world = project.world();
        world.run(&["tdd", "slug", "--agent", "host"]).ends(WAITING);
        world.write(&project.red);
        let ran = world.run(&["resume"]).ends(WAITING);
        let [run, record] = ["run", "record"].map(|key| ran.json[key].as_str().unwrap());
        fs::write(format!("{record}/journal.jsonl"), journal).unwrap();

        world.run(&["resume"]).ends(BAD_INPUT).says(&format!("provegreen abort {run}"));
        let aborted = world.run(&["abort", run]).ends(DONE);
        world.assert_untouched();
        assert!(world.sh(&aborted.way_on("git log")).contains("AC-1 joins words"));
        world.run(&["prune", "--older-than", "0", "--unlanded"]).ends(DONE);
        assert_eq!(world.sh("ls .git/provegreen/runs"), "");
    }
}

#[test]
fn one_story_started_three_times_at_once_lands_once() {
    let world = node::project().world();
    let start = |_| {
        let mut command = world.provegreen(&["tdd", "slug", "--agent", &world.agent()]);
        command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    };
    let mut codes = [1, 2, 3].map(start).map(|mut child| child.wait().unwrap().code());
    codes.sort();
    assert_eq!(codes, [DONE, BAD_INPUT, BAD_INPUT].map(Some));
    assert_eq!(world.landed(), ["test", "feat", "refactor"]);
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
