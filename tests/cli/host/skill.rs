//! The real programs with the installed skills. The scripted model takes its commands and the
//! subagents' names from the skill's text, and its paths from what it is sent.

use std::path::Path;

use regex::Regex;
use serde_json::{Value, json};

use crate::model_server::{Answer, ModelServer, Request, calls, chosen, says, sealed_cli};
use crate::projects::node::{self, SOURCE, TESTS};
use crate::script::files;
use crate::world::{DONE, Ran, World, tool};

const SNEAKED_TEST: &str = "test/sneaked.test.js";

/// The first group of the pattern's last match in the conversation.
fn last(request: &Request, pattern: &str) -> String {
    let text = request.body["messages"].to_string().replace("\\\"", "\"");
    let found = Regex::new(pattern).unwrap().captures_iter(&text).last();
    found.map_or_else(|| format!("nothing matches {pattern}"), |it| it[1].to_owned())
}

fn delegate(request: &Request) -> Answer {
    let field = |name: &str| last(request, &format!(r#""{name}": "([^"]+)""#));
    let subagent = last(request, "`(provegreen[^` ]*ROLE)`").replace("ROLE", &field("role"));
    let prompt = format!("In {}, do what {} says.", field("root"), field("prompt"));
    let task = json!({"description": "turn", "subagent_type": subagent, "prompt": prompt, "run_in_background": false});
    calls("Agent", task)
}

/// From the orchestrator's hand-over to its `resume`.
fn turn(world: &World, edits: &[(&str, &str)]) -> Vec<Answer> {
    let read = |path: Value| calls("Read", json!({"file_path": path}));
    let write =
        |path: Value, text: &str| calls("Write", json!({"file_path": path, "content": text}));
    let mut answers =
        vec![chosen(delegate), chosen(move |it| read(last(it, r"do what (\S+) says").into()))];
    for (path, text) in edits {
        let path = json!(world.repo.join(path));
        answers.extend([read(path.clone()), write(path, text)]);
    }
    answers.extend([
        calls("Bash", json!({"command": "node --test"})),
        chosen(move |it| {
            write(last(it, "JSON object to `([^`]+)`").into(), r#"{"notes": "delegated"}"#)
        }),
        says("Done."),
        chosen(|it| calls("Bash", json!({"command": last(it, "finished, run `([^`]+)`")}))),
    ]);
    answers
}

fn sealed(world: &World, program: &str, server: &ModelServer, args: &[&str]) -> Ran {
    let bin = world.outside.join("bin");
    sealed_cli::install(&tool(&format!("agents/{program}")), server, &bin);
    world.sh(&format!("ln -s '{}' ../bin/", env!("CARGO_BIN_EXE_provegreen")));
    Ran::from(world.command(bin.join(program).to_str().unwrap()).args(args).output().unwrap())
}

/// Nobody is there to confirm, so whatever the skill has not approved is denied.
fn claude_code(world: &World, args: &[&str], turns: &[Vec<Answer>]) -> (Ran, Vec<Request>) {
    world.sh("git config user.name Test && git config user.email test@example.com");
    let start = chosen(|it| {
        let command =
            last(it, r"1\. Run `([^`]+)`").replace("STORY...", &last(it, "<given>(.*?)<"));
        calls("Bash", json!({"command": command}))
    });
    let server =
        ModelServer::start([vec![start], turns.concat(), vec![says("That is all.")]].concat());
    let flags = ["--output-format", "json", "--permission-mode", "default"];
    (sealed(world, "claude", &server, &[args, &flags].concat()).ends(0), server.requests())
}

fn subagents_seen(world: &World) -> Vec<Value> {
    let calls = world.run(&["status", "1"]).ends(DONE).json["calls"].take();
    calls.as_array().unwrap().iter().map(|call| call["subagent"]["name"].clone()).collect()
}

#[test]
fn claude_code_does_a_story_through_the_installed_skill_subagents_and_hooks() {
    let project = node::project();
    let mut world = project.world();
    world.run(&["install", "claude"]).ends(DONE);
    world.base = world.commit(&files([]));
    let turns = [
        turn(&world, &[(TESTS, &project.red[TESTS])]),
        turn(&world, &[(SNEAKED_TEST, ""), (SOURCE, &project.green[SOURCE])]),
        turn(&world, &[(SOURCE, &project.refactored[SOURCE])]),
    ];
    let (ran, requests) = claude_code(&world, &["-p", "/tdd slug --exam auto"], &turns);

    let conversation = &requests.last().unwrap().body["messages"];
    assert_eq!(world.landed(), ["test", "feat", "refactor"], "{conversation:#}");
    world.assert_tidy();
    let denials = ran.json["permission_denials"].as_array().unwrap().iter();
    let denied: Vec<_> = denials.map(|it| &it["tool_input"]["file_path"]).collect();
    assert_eq!(denied, [&json!(world.repo.join(SNEAKED_TEST))]);
    let is_told = |it: &Request| {
        it.body["system"].to_string().contains("You are the implementer")
            && it.body["messages"].to_string().contains("may not change: the tests are frozen")
    };
    assert!(requests.iter().any(is_told));
    let reports = world.sh("cat .git/provegreen/runs/*/calls/*/output.json");
    assert_eq!(reports.matches("delegated").count(), 3);
    let roles = ["test-writer", "implementer", "refactorer"];
    assert_eq!(subagents_seen(&world), roles.map(|role| format!("provegreen-{role}")));
}

#[test]
fn claude_code_plays_a_turn_through_the_plugin() {
    let project = node::project();
    let world = project.world();
    let plugin = Path::new(env!("CARGO_MANIFEST_DIR")).join("plugin");
    let args =
        ["-p", "/provegreen:tdd slug --review-tests", "--plugin-dir", plugin.to_str().unwrap()];
    let (ran, _) = claude_code(&world, &args, &[turn(&world, &[(TESTS, &project.red[TESTS])])]);
    assert_eq!(ran.json["permission_denials"], json!([]));
    assert_eq!(subagents_seen(&world), ["provegreen:test-writer"]);
}

#[test]
fn codex_finds_the_installed_skills() {
    let (world, server) = (World::new(&files([])), ModelServer::start([says("Hello.")]));
    world.run(&["install", "codex"]).ends(DONE);
    sealed(&world, "codex", &server, &["exec", "$tdd slug"]).ends(0);
    assert!(server.requests()[0].body.to_string().contains("Run `provegreen tdd --agent host"));
}
