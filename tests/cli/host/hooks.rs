//! `provegreen hook`, given events in the form that Claude Code sends.

use std::fs::{self, File};

use serde_json::{Value, json};

use crate::projects::node::{self, SOURCE, TESTS};
use crate::script::files;
use crate::world::{DONE, WAITING, World};

/// What the hook prints. It may never fail, or write to stderr.
fn hook_reading(world: &World, input: &str) -> String {
    let path = world.outside.join("event");
    fs::write(&path, input).unwrap();
    let output = world.provegreen(&["hook"]).stdin(File::open(path).unwrap()).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn hook(world: &World, name: &str, mut event: Value) -> String {
    (event["hook_event_name"], event["cwd"]) = (json!(name), json!(world.repo));
    hook_reading(world, &event.to_string())
}

fn edit(world: &World, path: &str) -> String {
    let event = json!({"tool_name": "Write", "tool_input": {"file_path": world.repo.join(path)}});
    hook(world, "PreToolUse", event)
}

#[test]
fn edits_are_refused_only_while_a_turn_forbids_them() {
    let project = node::project().failing().with("provegreen.toml", "test.paths = ['golden']\n");
    let world = project.world();
    for input in ["", "{", "[1]", r#"{"hook_event_name": "Stop", "cwd": "/nowhere"}"#] {
        assert_eq!(hook_reading(&world, input), "");
    }
    assert_eq!(edit(&world, TESTS), "");
    assert!(!world.repo.join(".git/provegreen").exists());

    let turn = world.run(&["green", "--agent", "host"]).ends(WAITING).json["next"][0].take();
    world.sh("ln -s repo ../link");
    for path in [TESTS, "test/new/a.test.js", "golden/a.txt", "provegreen.toml", "../link/golden/b"]
    {
        let answer: Value = serde_json::from_str(&edit(&world, path)).expect(path);
        assert_eq!(answer["hookSpecificOutput"]["permissionDecision"], "deny");
    }
    for path in [SOURCE, "README.md", "../test/a.test.js", turn["output"].as_str().unwrap()] {
        assert_eq!(edit(&world, path), "", "{path}");
    }
    world.git("switch -qc side");
    assert_eq!(edit(&world, TESTS), "");
    world.git("switch -q -");
    assert!(edit(&world, TESTS).contains("implementer's turn"));
    world.run(&["abort"]).ends(DONE);
    assert_eq!(edit(&world, TESTS), "");
}

#[test]
fn a_turn_in_a_worktree_is_restricted_and_credited_to_the_subagent_that_opened_its_prompt() {
    let project = node::project().failing();
    let world = project.world();
    let ran = world.run(&["green", "--worktree", "--agent", "host"]).ends(WAITING);
    let (root, prompt) =
        (ran.json["next"][0]["root"].as_str().unwrap(), &ran.json["next"][0]["prompt"]);
    assert!(edit(&world, &format!("{root}/{TESTS}")).contains("frozen"));
    assert_eq!(edit(&world, TESTS), "");

    for (name, reads) in [("before", &json!(SOURCE)), ("player", prompt), ("after", &json!(SOURCE))]
    {
        let event = json!({
            "agent_id": format!("id-{name}"), "agent_type": name,
            "tool_name": "Read", "tool_input": {"file_path": reads},
        });
        for step in ["SubagentStart", "PreToolUse", "SubagentStop"] {
            assert_eq!(hook(&world, step, event.clone()), "");
        }
    }
    world.write(&files([(&format!("{root}/{SOURCE}"), &project.green[SOURCE])]));
    let call = world.run(&["resume"]).ends(DONE).json["calls"][0].take();
    assert_eq!(call["subagent"]["name"], "player");
    assert!(world.printed(&["report"]).contains("player from "));
    let time = |name| call["subagent"][name].as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
    let took = time("stopped").duration_since(time("started"));
    assert_eq!(call["millis"].as_i64().map(i128::from), Some(took.as_millis()));
}

#[test]
fn permissions_that_a_person_grants_in_a_turn_are_not_taken_back() {
    let project = node::project().failing().with(".claude/.gitignore", "settings.local.json\n");
    let world = project.world();
    world.run(&["green", "--agent", "host"]).ends(WAITING);
    world.write(&project.green);
    world.write(&files([(".claude/settings.local.json", "{}")]));
    world.run(&["resume"]).ends(DONE);
    assert_eq!(world.read(".claude/settings.local.json"), "{}");
}
