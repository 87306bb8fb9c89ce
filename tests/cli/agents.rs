//! A story through each kind of agent, and what reaches an agent, the tests and the record.

use serde_json::json;

use crate::model_server::{
    INPUT_TOKENS, KEY, ModelServer, OUTPUT_TOKENS, calls, gives, says, sealed_cli,
};
use crate::projects::node::{self, SOURCE, TESTS};
use crate::script::{files, writes};
use crate::world::{DONE, Ran, World, tool};

fn set(world: &mut World, name: &str, value: &str) {
    world.variables.push((name.to_owned(), value.to_owned()));
}

/// The file that each of the three roles writes.
fn work() -> [(&'static str, String); 3] {
    let project = node::project();
    [(TESTS, project.red), (SOURCE, project.green), (SOURCE, project.refactored)]
        .map(|(path, files)| (path, files[path].clone()))
}

#[test]
fn a_model_api_does_a_story_and_its_record_can_be_replayed() {
    let server = ModelServer::start(work().map(|(path, text)| gives(&[(path, &text)])));
    let mut world = node::project().world();
    server.variables().iter().for_each(|(name, value)| set(&mut world, name, value));
    let ran = world.run(&["tdd", "slug", "--agent", "anthropic:made-up"]).ends(DONE);
    assert_eq!(ran.json["usage"]["input_tokens"], 300);
    assert_eq!(world.landed(), ["test", "feat", "refactor"]);

    let tree = world.git("rev-parse main^{tree}");
    world.git(&format!("reset -q --hard {}", world.base));
    world.run(&["tdd", "slug", "--agent", "replay:1"]).ends(DONE);
    assert_eq!(world.git("rev-parse main^{tree}"), tree);
    assert_eq!(server.requests().len(), 3);
    assert_eq!(world.run(&["status"]).ends(DONE).json["runs"].as_array().unwrap().len(), 2);
}

/// The real program, told by the scripted server to copy each role's file with its shell tool.
fn does_a_story(spec: &str, shell_tool: &str, command_field: &str) -> Ran {
    let mut world = node::project().world();
    let turns = work().into_iter().enumerate().flat_map(|(number, (path, text))| {
        world.write(&files([(&format!("../work/{number}"), &text)]));
        let command = json!({command_field: format!("cat {}/work/{number} >{path}", world.outside.display())});
        [calls(shell_tool, command), says("Done.\n```json\n{\"notes\": \"copied\"}\n```")]
    });
    let server = ModelServer::start(turns.collect::<Vec<_>>());
    let (program, bin) = (spec.split(':').next().unwrap(), world.outside.join("bin"));
    sealed_cli::install(&tool(&format!("agents/{program}")), &server, &bin);
    let path = format!("{}:{}", bin.display(), world.sh("echo $PATH"));
    set(&mut world, "PATH", &path);

    let ran = world.run(&["tdd", "slug", "--agent", spec]).ends(DONE);
    assert_eq!(world.landed(), ["test", "feat", "refactor"]);
    assert_eq!(
        world.git(&format!("diff --name-only {}", world.base)),
        format!("{SOURCE}\n{TESTS}")
    );
    world.assert_tidy();
    assert_eq!(ran.json["usage"]["input_tokens"], 6 * INPUT_TOKENS);
    assert_eq!(ran.json["usage"]["output_tokens"], 6 * OUTPUT_TOKENS);
    assert!(server.requests()[0].body.to_string().contains("You are the test-writer"));
    assert!(world.sh("cat .git/provegreen/runs/*/calls/002-*/output.json").contains("copied"));
    ran
}

#[test]
fn claude_code_does_a_story() {
    let ran = does_a_story("claude", "Bash", "command");
    assert!(ran.json["usage"]["cost_usd"].as_f64().unwrap() > 0.0);
}

#[test]
fn codex_does_a_story() {
    does_a_story("codex:gpt-5.5", "exec_command", "cmd");
}

#[test]
fn gemini_cli_does_a_story() {
    does_a_story("gemini:gemini-2.5-pro", "run_shell_command", "command");
}

#[test]
fn opencode_does_a_story() {
    let ran = does_a_story("opencode:anthropic/claude-haiku-4-5", "bash", "command");
    assert!(ran.json["usage"]["cost_usd"].as_f64().unwrap() > 0.0);
}

#[test]
fn the_projects_prompt_and_conventions_reach_the_agent_and_keys_go_no_further() {
    let project = node::project().failing().with("AGENTS.md", "Name things after birds.\n");
    let project = project.with("provegreen.toml", "test.before = 'env >$OUTSIDE/seen-by-build'\n");
    let spy = "import fs from 'node:fs';\nfs.writeFileSync(process.env.OUTSIDE + '/seen-by-tests', JSON.stringify(process.env));\n";
    let tests = format!("{spy}{}", project.red[TESTS]);
    let mut world = project.clone().with(TESTS, &tests).world();
    set(&mut world, "OPENAI_API_KEY", KEY);
    world.write(&files([(".provegreen/prompts/implementer.md", "Write it as a haiku.\n")]));
    let chatty = "env; env >&2; env >$OUTSIDE/seen-by-agent; \
                  echo \"{\\\"notes\\\": \\\"$OPENAI_API_KEY\\\"}\" >\"$PROVEGREEN_OUTPUT\"";
    world.script("implementer", [writes(&project.green).runs(chatty)]);
    let ran = world.play(&["green"]).ends(DONE);

    let prompt = &world.calls()[0].prompt;
    assert!(prompt.contains("as a haiku") && prompt.contains("after birds"), "{prompt}");
    let holders = world.sh(&format!("git log >../log; grep -rl {KEY} .git ../seen-by-* ../log"));
    assert_eq!(holders, "../seen-by-agent");
    assert!(world.read("../seen-by-tests").contains("HOME") && !ran.text.contains(KEY));
}

#[test]
fn the_demo_needs_no_git_identity_and_reports_the_finished_run() {
    let world = World::new(&files([]));
    world.sh("printf '[user]\\nuseConfigOnly = true\\n' >~/.gitconfig");
    let ran = world
        .run(&["demo"])
        .ends(DONE)
        .says("recording")
        .says("test-changed")
        .says("no test notices if `>` becomes `>=`")
        .says("3 unseen tests passed");
    assert_eq!(ran.json["commits"].as_array().unwrap().len(), 4);
}
