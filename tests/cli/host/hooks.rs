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
fn a_role_is_approved_its_own_turn_and_nothing_else() {
    let own_command = "node --no-warnings --test";
    let settings = format!("test.command = '{own_command}'\n");
    let project = node::project().failing().with("provegreen.toml", &settings);
    let world = project.world();
    let is_approved = |agent: Option<&str>, tool: &str, input: Value| {
        let mut event = json!({"tool_name": tool, "tool_input": input});
        if let Some(agent) = agent {
            (event["agent_id"], event["agent_type"]) = (json!("1"), json!(agent));
        }
        hook(&world, "PermissionRequest", event).contains("allow")
    };
    let runs = |agent, line: &str| is_approved(agent, "Bash", json!({"command": line}));
    let (player, resume) =
        (Some("provegreen-implementer"), "provegreen resume --no-approval --json");
    assert!(!runs(None, resume) && !runs(player, "npm test"));

    let ran = world.run(&["green", "--agent", "host", "--exam", "always"]).ends(WAITING);
    let turn = |role| ran.json["next"].as_array().unwrap().iter().find(|it| it["role"] == role);
    let (own, exam) = (turn("implementer").unwrap(), turn("examiner").unwrap());
    assert!(runs(None, resume) && runs(player, "npm test 2>&1") && runs(player, own_command));
    for line in [resume, "npm test; rm a", "npm test $(rm a)", "npm testing", "cd / && npm test"] {
        assert!(!runs(player, line), "{line}");
    }
    assert!(!runs(None, "provegreen resume") && !runs(Some("general-purpose"), "npm test"));

    let uses = |agent, tool, path: &Value| is_approved(agent, tool, json!({"file_path": path}));
    assert!(uses(player, "Read", &own["prompt"]) && uses(player, "Write", &own["output"]));
    assert!(uses(player, "Edit", &json!(SOURCE)) && !uses(player, "Write", &own["prompt"]));
    for path in [TESTS, ".git/config", "../outside.js", "new/../../outside.js"] {
        assert!(!uses(player, "Write", &json!(path)), "{path}");
    }
    let exam_file = json!(format!("{}/test/exam.test.js", exam["root"].as_str().unwrap()));
    let examiner = Some("provegreen:examiner");
    assert!(uses(examiner, "Read", &exam["prompt"]) && uses(examiner, "Write", &exam_file));
    assert!(!uses(player, "Read", &exam_file));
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
