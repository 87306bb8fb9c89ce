//! Many tasks under one command.

use serde_json::json;

use crate::build::sheet;
use crate::projects::{STORY, node};
use crate::script::{Step, files, idle};
use crate::world::{BAD_INPUT, BROKEN, DONE, REFUSED, WAITING, World};

pub const TWO_AT_ONCE: &[&str] = &["tdd", "one", "two", "--jobs", "2", "--min-helpers", "0"];

fn tests_for(name: &str) -> Step {
    let tests = format!("{}{}", node::HEAD, node::RED.replace("slug.js", &format!("{name}.js")));
    idle().and(&format!("test/{name}.test.js"), &tests)
}

fn code_for(name: &str) -> Step {
    idle().and(&format!("src/{name}.js"), node::GREEN)
}

/// Two stories, each with a module of its own, and `front` as the first one's front matter.
pub fn world(front: &str) -> World {
    let story = |name: &str| format!("{STORY}\n## Place\n\n`src/{name}.js`\n");
    let project = node::project().with("tasks/one.md", &(front.to_owned() + &story("one")));
    let world = World::new(&project.with("tasks/two.md", &story("two")).start);
    for name in ["one", "two"] {
        world.script(&format!("test-writer@{name}"), [tests_for(name)]);
        world.script(&format!("implementer@{name}"), [code_for(name)]);
    }
    world
}

/// A command that waits for `condition`, and fails the agent if it never holds.
fn until(condition: &str) -> String {
    format!("timeout 120 sh -c 'until {condition}; do sleep .1; done' || exit 9")
}

/// `step`, which fails unless the other task's implementer is at work at the same time.
fn meeting(world: &World, step: Step, own: &str, other: &str) -> Step {
    let place = world.outside.display();
    step.runs(&format!("touch {place}/{own}")).runs(&until(&format!("[ -e {place}/{other} ]")))
}

fn tasks_in_order(world: &World) -> Vec<String> {
    let mut tasks: Vec<_> = world.calls().into_iter().map(|call| call.task).collect();
    tasks.dedup();
    tasks
}

#[test]
fn tasks_run_side_by_side_and_one_that_conflicts_is_redone() {
    let world = world("");
    for (own, other) in [("one", "two"), ("two", "one")] {
        let step = code_for(own).runs(&format!("echo '// {own}' >> {}", node::OLD_SOURCE));
        world.script(&format!("implementer@{own}"), [meeting(&world, step, own, other)]);
    }
    let ran = world.play(TWO_AT_ONCE).ends(DONE).says("done again on the new base");
    assert_eq!(world.landed(), ["test", "feat", "test", "feat"]);
    assert_eq!(world.calls_of("test-writer").len(), 3);
    let shas: Vec<_> = ran.json["commits"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["sha"].as_str().unwrap())
        .collect();
    assert_eq!(shas.join("\n"), world.git(&format!("rev-list --reverse {}..main", world.base)));
    assert_eq!(world.git("branch --format='%(refname:short)'"), "main");
    world.assert_tidy();
    let pruned = world.run(&["prune", "--older-than", "0", "--dry-run"]).ends(DONE);
    assert!(!pruned.text.contains("never landed"), "{}", pruned.text);
}

#[test]
fn a_story_that_is_edited_while_its_batch_waits_is_proved_as_it_lands() {
    let world = world("");
    world.commit(&files([(
        "tasks/two.md",
        &format!("---\nblocked_by: [one]\n---\n{}", world.read("tasks/two.md")),
    )]));
    world
        .play(&["tdd", "one", "two", "--review-tests", "--min-helpers", "0", "--attempts", "1"])
        .ends(WAITING);
    let added = "- AC-4: accents are dropped.\n\n## Place";
    world.write(&files([(
        "tasks/two.md",
        &world.read("tasks/two.md").replace("\n## Place", added),
    )]));
    world.run(&["resume"]).ends(REFUSED).finds("criterion-uncovered").says("AC-4");
    assert!(!world.git("show main:tasks/two.md").contains("AC-4"));
}

#[test]
fn a_retry_after_one_tasks_fault_approves_nothing_in_another() {
    let world = world("");
    let skips = format!("sed -i 's/^test(/test.skip(/' {}", node::OLD_TESTS);
    world.script("test-writer@one", [tests_for("one").runs(&skips)]);
    world.script("test-writer@two", [idle().runs("exit 1"), tests_for("two")]);
    world.play(TWO_AT_ONCE).ends(BROKEN);
    world.run(&["resume"]).ends(WAITING).finds("old-test-changed");
    assert_eq!(world.landed(), ["test", "feat"]);
    world.run(&["resume"]).ends(DONE);
    assert!(world.read(node::OLD_TESTS).contains("test.skip("));
}

#[test]
fn a_retry_passes_no_review_of_tests_either() {
    let world = world("");
    world.script("test-writer@two", [idle().runs("exit 1"), tests_for("two")]);
    world.play(&[TWO_AT_ONCE, &["--review-tests"]].concat()).ends(BROKEN);
    world.run(&["resume"]).ends(WAITING);
    assert!(world.calls_of("implementer").is_empty());
}

#[test]
fn a_no_reaches_its_task_though_an_earlier_one_with_the_same_file_now_waits() {
    let world = world("");
    world.commit(&files([("tasks/two.md", &(world.read("tasks/two.md") + "\n`src/one.js`\n"))]));
    world.script("test-writer@one", [idle().runs("exit 1"), tests_for("one")]);
    world.script("test-writer@two", [tests_for("two")]);
    world.play(&[TWO_AT_ONCE, &["--review-tests"]].concat()).ends(BROKEN);
    world.run(&["resume", "--answer", "test the empty title"]).ends(WAITING);
    assert_eq!(world.calls_of("test-writer").iter().filter(|call| call.task == "two").count(), 2);
}

#[test]
fn a_task_that_breaks_another_only_in_combination_does_not_land() {
    let world = world("");
    let uses_it = format!("import \"./shared.js\";\n{}", node::GREEN);
    world.commit(&files([("src/shared.js", "export {};\n")]));
    let first = idle().and("src/one.js", &uses_it);
    let waits = idle().meanwhile(&until("git cat-file -e main:src/one.js"));
    world.script("implementer@one", [first]);
    world.script(
        "implementer@two",
        [waits.and("src/two.js", node::GREEN).runs("rm -f src/shared.js")],
    );
    world.play(&[TWO_AT_ONCE, &["--attempts", "1"]].concat()).ends(REFUSED).says("two: ");
    assert_eq!(world.landed(), ["chore", "test", "feat"]);
    world.sh("npm test");
}

#[test]
fn a_blocked_task_waits_for_its_blocker_also_across_a_refusal() {
    let world = world("---\nblocked_by: [two]\n---\n");
    world.script("implementer@two", [idle(), code_for("two")]);
    world.play(&[TWO_AT_ONCE, &["--attempts", "1"]].concat()).ends(REFUSED).finds("blocked");
    world.assert_untouched();
    world.run(&["resume"]).ends(DONE);
    assert_eq!(tasks_in_order(&world), ["two", "one"]);
}

#[test]
fn a_note_names_its_task() {
    let world = world("");
    world.script("implementer@two", [code_for("two").runs("echo x > test/two.log")]);
    let printed = world.printed(&[TWO_AT_ONCE, &["--agent", &world.agent()]].concat());
    assert!(printed.contains("set-aside: two: new files among the frozen"), "{printed}");
}

#[test]
fn a_killed_batch_repeats_no_finished_call() {
    let world = world("");
    let kill_once = format!("mkdir {}/killed && kill -9 $(cat {0}/pid)", world.outside.display());
    world.script("implementer@two", [code_for("two").runs(&kill_once)]);
    let mut command = world.provegreen(TWO_AT_ONCE);
    let mut child = command
        .args(["--agent", &world.agent()])
        .stderr(std::process::Stdio::null())
        .spawn()
        .unwrap();
    std::fs::write(world.outside.join("pid"), child.id().to_string()).unwrap();
    assert_eq!(child.wait().unwrap().code(), None);
    world.play(TWO_AT_ONCE).ends(DONE);
    assert_eq!(world.landed(), ["test", "feat", "test", "feat"]);
    assert_eq!(world.calls_of("test-writer").iter().filter(|call| call.task == "two").count(), 1);
    world.assert_tidy();
}

#[test]
fn without_jobs_uncommitted_stories_run_in_turn_and_share_a_budget() {
    let world = world("");
    world.sh("git rm -q --cached tasks/one.md tasks/two.md && git commit -qm 'chore: forget them'");
    let signs = |name| code_for(name).runs(&format!("echo '// {name}' >> {}", node::OLD_SOURCE));
    let usage = json!({"usage": {"input_tokens": 900, "output_tokens": 100}});
    world.script("implementer@one", [idle().reports(json!({"outcome": "dispute"})), signs("one")]);
    world.script("implementer@two", [signs("two").reports(usage)]);
    world.play(&["tdd", "one", "two", "--min-helpers", "0"]).ends(WAITING).finds("disputed");

    let alone = world.run(&["resume", "2", "--answer", "the tests hold", "--max-tokens", "500"]);
    let alone = alone.ends(WAITING).finds("over-budget");
    let run = alone.json["run"].as_str().unwrap();
    assert_eq!(alone.way_on("abort"), format!("provegreen abort {run}"));
    // Doing it again would drop the answer.
    world.run(&["resume", "--max-tokens", "5000"]).ends(REFUSED).finds("landing-failed");
    assert_eq!(world.calls_of("test-writer").len(), 2);

    world.run(&["abort"]).ends(DONE);
    assert_eq!(world.landed(), ["chore", "test", "feat"]);
    assert_eq!(world.git("status --porcelain"), "?? tasks/one.md");
    assert_eq!(world.git("branch --format='%(refname:short)'"), "main");
}

#[test]
fn requests_whose_sheets_name_one_file_are_built_in_order() {
    let world = world("");
    world.sh("git rm -qr tasks && git commit -qm 'chore: no stories'");
    world.write(&files([("backlog.txt", "- the first\n- the second\n")]));
    let report =
        |title| format!("echo '{}' > \"$PROVEGREEN_OUTPUT\"", sheet(title, "src/index.js"));
    let analyse = format!(
        "if grep -q 'the first' \"$PROVEGREEN_INPUT\"; then sleep 1; {}; else {}; fi",
        report("one"),
        report("two")
    );
    world.script("analyst", [idle().runs(&analyse)]).script("reviewer", [crate::build::approves()]);
    let ran = world.play(&["build", "--from", "backlog.txt", "--jobs", "2"]).ends(DONE);
    assert_eq!(tasks_in_order(&world), ["", "one", "two"]);
    assert_eq!(world.landed(), ["chore", "test", "feat", "test", "feat"]);
    assert_eq!(ran.json["usage"]["calls"], 8);
}

#[test]
fn the_host_gets_a_turn_in_each_copy() {
    let world = world("");
    let ran = world.run(&[TWO_AT_ONCE, &["--agent", "host"]].concat()).ends(WAITING);
    let roots: Vec<_> = ran.json["next"]
        .as_array()
        .unwrap()
        .iter()
        .map(|turn| turn["root"].as_str().unwrap())
        .collect();
    for (root, name) in roots.iter().zip(["one", "two"]) {
        let tests =
            format!("{}{}", node::HEAD, node::RED.replace("slug.js", &format!("{name}.js")));
        std::fs::write(format!("{root}/test/{name}.test.js"), tests).unwrap();
    }
    let ran = world.run(&["resume"]).ends(WAITING);
    assert_eq!([&ran.json["next"][0]["role"], &ran.json["next"][1]["role"]], ["implementer"; 2]);

    let report = ran.json["next"][0]["output"].as_str().unwrap();
    std::fs::write(report, r#"{"outcome": "dispute"}"#).unwrap();
    world.run(&["resume"]).ends(WAITING).finds("disputed");
    world.run(&["resume", "--answer", "no"]).ends(BAD_INPUT).says("resume RUN --answer");
    world.assert_untouched();
}

#[test]
fn a_shard_takes_its_part_and_an_empty_one_is_done() {
    let world = world("");
    world.play(&["tdd", "two", "one", "--min-helpers", "0", "--shard", "2/3"]).ends(DONE);
    world.play(&["tdd", "one", "two", "--shard", "3/3"]).ends(DONE);
    world.play(&["tdd", "one", "two", "--shard", "4/3"]).ends(BAD_INPUT);
    assert_eq!(tasks_in_order(&world), ["two"]);
}
