//! The real programs with the installed skills. The scripted model takes its commands and the
//! subagents' names from the skill's text, and its paths from what it is sent.

use std::path::Path;
use std::sync::Mutex;

use regex::Regex;
use serde_json::{Value, json};

use super::sealed;
use crate::model_server::{Answer, ModelServer, Request, calls, chosen, says};
use crate::projects::node::{self, SOURCE, TESTS};
use crate::script::files;
use crate::world::{DONE, Ran, World};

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
    let task = json!({"description": "turn", "subagent_type": subagent, "prompt": prompt});
    calls("Agent", task)
}

/// What a role's subagent does.
fn turn(world: &World, edits: &[(&str, &str)]) -> Vec<Answer> {
    let read = |path: Value| calls("Read", json!({"file_path": path}));
    let write =
        |path: Value, text: &str| calls("Write", json!({"file_path": path, "content": text}));
    let mut answers = vec![chosen(move |it| read(last(it, r"do what (\S+) says").into()))];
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
    ]);
    answers
}

/// Nobody is there to confirm, so whatever the skill has not approved is denied. As in an
/// interactive conversation, the subagents work in the background, and each one's end begins a turn.
fn claude_code(world: &World, args: &[&str], turns: &[Vec<Answer>]) -> (Ran, Vec<Request>) {
    world.sh("git config user.name Test && git config user.email test@example.com");
    let start = chosen(|it| {
        let command =
            last(it, r"1\. Run `([^`]+)`").replace("STORY...", &last(it, "<given>(.*?)<"));
        calls("Bash", json!({"command": command}))
    });
    let resume =
        chosen(|it| calls("Bash", json!({"command": last(it, "finished, run `([^`]+)`")})));
    let rounds = turns.iter().flat_map(|_| [chosen(delegate), says("Waiting."), resume.clone()]);
    let scripts = [[start].into_iter().chain(rounds).collect(), turns.concat()];
    let scripts = Mutex::new(scripts.map(Vec::into_iter));
    let server = ModelServer::start([chosen(move |request| {
        let is_subagent = !request.body["messages"].to_string().contains("<given>");
        match scripts.lock().unwrap()[usize::from(is_subagent)].next() {
            Some(Answer::Chosen(choose)) => choose(request),
            answer => answer.unwrap_or_else(|| says("That is all.")),
        }
    })]);
    let flags = ["--output-format", "stream-json", "--verbose", "--permission-mode", "default"];
    (sealed(world, "claude", &server, &[args, &flags].concat()).ends(0), server.requests())
}

/// The input of each tool call that was denied, in any turn.
fn denials(ran: &Ran) -> Vec<Value> {
    let events = ran.text.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let results = events.filter_map(|event| event["permission_denials"].as_array().cloned());
    results.flatten().map(|mut denial| denial["tool_input"].take()).collect()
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
    assert_eq!(denials(&ran), [json!({"file_path": world.repo.join(SNEAKED_TEST), "content": ""})]);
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
    assert_eq!(denials(&ran), [] as [Value; 0]);
    assert_eq!(subagents_seen(&world), ["provegreen:test-writer"]);
}

#[test]
fn codex_finds_the_installed_skills() {
    let (world, server) = (World::new(&files([])), ModelServer::start([says("Hello.")]));
    world.run(&["install", "codex"]).ends(DONE);
    sealed(&world, "codex", &server, &["exec", "$tdd slug"]).ends(0);
    assert!(server.requests()[0].body.to_string().contains("Run `provegreen tdd --agent host"));
}
