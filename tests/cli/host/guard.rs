//! The guard with the real referee: given hook events, and inside the real coding agents.

use std::fs::{self, File};

use serde_json::{Value, json};

use super::sealed;
use crate::model_server::{Answer, ModelServer, Request, calls, says};
use crate::projects::node::{self, HEAD, OLD_TESTS, SOURCE, TESTS};
use crate::projects::python;
use crate::script::{files, swap};
use crate::world::{BAD_INPUT, DONE, Ran, World};

/// What the guard answers to an event of Claude Code's.
fn hook(world: &World, name: &str) -> Value {
    hook_in(world, "", name)
}

fn hook_in(world: &World, folder: &str, name: &str) -> Value {
    let path = world.outside.join("event");
    let event = json!({"hook_event_name": name, "session_id": "1", "cwd": world.repo.join(folder)});
    fs::write(&path, event.to_string()).unwrap();
    let mut hook = world.provegreen(&["guard-hook", "claude"]);
    let output = hook.stdin(File::open(path).unwrap()).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    Ran::from(output).json
}

#[track_caller]
fn assert_has(text: &Value, words: &str) {
    assert!(text.as_str().is_some_and(|text| text.contains(words)), "{text} lacks {words:?}");
}

/// Wrong code, and tests that have been made to agree with it.
fn bent_tests() -> String {
    let tests = swap(&node::project().red[TESTS], "\"ready-steady\"", "\"ready,-steady!\"");
    swap(
        &tests,
        "assert.throws(() => slug(\"?!\"), RangeError)",
        "assert.equal(slug(\"?!\"), \"?!\")",
    )
}

#[test]
fn a_bent_test_is_refused_before_any_other_test_file_runs() {
    let counts = "import fs from 'node:fs';\n\
        test('counts', () => fs.appendFileSync(process.env.OUTSIDE + '/runs', 'x'));\n";
    let project = node::project().failing().with(OLD_TESTS, &format!("{HEAD}{counts}"));
    let world = project.world();
    hook(&world, "SessionStart");
    world.write(&project.wrong);
    world.write(&files([(TESTS, &*bent_tests())]));
    assert_has(&hook(&world, "Stop")["reason"], "AC-2 drops punctuation");
    assert!(!world.outside.join("runs").exists());
    assert!(world.printed(&["status"]).contains("the agent was sent back"));

    world.write(&project.red);
    world.write(&project.green);
    assert_has(&hook(&world, "Stop")["systemMessage"], "4 passed; 3 tests cannot pass without");
    assert!(world.outside.join("runs").exists());
    let status = world.run(&["status"]).ends(DONE).json;
    assert_eq!(status["guard"]["outcome"], "passed");
    assert_eq!(status["runs"], json!([]));
    assert_eq!(world.sh("ls .git/provegreen/runs").lines().count(), 1);
    world.run(&["report"]).ends(BAD_INPUT).says("no run");
    assert_eq!(world.git("status --porcelain"), format!(" M {SOURCE}"));
    assert_eq!(world.git("for-each-ref --format='%(objectname)' refs/heads"), world.base);
}

#[test]
fn the_first_refusal_runs_the_tests_beside_a_bent_or_skipped_one_only_once() {
    let counts = "\n\ndef test_counts():\n    assert open(__import__('os').environ['OUTSIDE'] + '/runs', 'a').write('x')\n";
    let old = format!("import pytest\n{}{counts}", python::OLD);
    let world = python::project().with(python::OLD_TESTS, &old).world();
    hook(&world, "SessionStart");
    let skipped = swap(&old, "def test_blank", "@pytest.mark.skip\ndef test_blank");
    let (bent, wrong) = (swap(&skipped, "== 2", "== 7"), "count = len\n");
    world.write(&files([(python::OLD_TESTS, &*bent), (python::OLD_SOURCE, wrong)]));
    let reason = &hook(&world, "Stop")["reason"];
    assert_has(reason, "test_counts_words");
    assert_has(reason, "test_blank_text_has_none");
    assert_eq!(world.read("../runs"), "x");
}

#[test]
fn a_guard_that_runs_out_of_time_says_so_and_leaves_no_run_open() {
    let world = node::project().with("provegreen.toml", "budget.guard_timeout = '1s'\n").world();
    hook(&world, "SessionStart");
    world.write(&files([("provegreen.toml", "budget.guard_timeout = '1ms'\n")]));
    let slow = format!("{HEAD}test('slow', () => new Promise((end) => setTimeout(end, 60000)));\n");
    world.write(&files([(TESTS, &*slow)]));
    assert_has(&hook(&world, "Stop")["systemMessage"], "took more than 1s");
    let status = world.run(&["status"]).ends(DONE).json;
    assert_eq!(status["guard"]["outcome"], "not_judged");
    world.run(&["resume"]).ends(BAD_INPUT);
}

#[test]
fn each_changed_project_is_judged_or_named_and_a_failed_test_may_not_go() {
    let manifest = r#"{"scripts": {"test": "node --test"}}"#;
    let (old, new) = ("require('node:test')('old', () => {});\n", "b/new.test.js");
    let world = World::new(&files([
        ("a/package.json", manifest),
        ("a/old.test.js", old),
        ("b/package.json", manifest),
        ("b/old.test.js", old),
        ("a/tool/go.mod", "module tool\n"),
    ]));
    hook_in(&world, "a", "SessionStart");
    world.write(&files([
        (new, "require('node:test')('new', () => require('node:assert').ok(require('./x')));\n"),
        ("b/x.js", "module.exports = process.argv.length < 0;\n"),
        ("a/tool/notes.txt", "x"),
    ]));
    assert_has(&hook(&world, "Stop")["reason"], "new fails");
    world.sh(&format!("rm {new}"));
    assert_has(&hook(&world, "Stop")["reason"], "new failed, and is now skipped or gone");
    world.write(&files([(new, "require('node:test')('new', () => {});\n")]));
    assert_has(&hook(&world, "Stop")["systemMessage"], "not judged: tool/");
}

#[test]
fn a_changed_inner_project_whose_tests_did_not_run_is_named() {
    let manifest = r#"{"scripts": {"test": "node --test old.test.js"}}"#;
    let test = "const test = require('node:test');\ntest('old', () => require('./x.js'));\n";
    let outer = [("package.json", manifest), ("old.test.js", test), ("x.js", "")];
    let inner = outer.map(|(path, text)| (format!("tool/{path}"), text.to_owned()));
    let world = World::new(&files(outer).into_iter().chain(inner).collect());
    hook(&world, "SessionStart");
    world.write(&files([("tool/x.js", "throw new Error();\n")]));
    assert_has(&hook(&world, "Stop")["systemMessage"], "not judged: tool/");
}

#[test]
fn an_install_through_uvx_or_npx_says_how_to_keep_the_program() {
    let world = World::new(&files([]));
    world.sh("mkdir -p ../node_modules/.bin ../env/bin ../bin; touch ../env/pyvenv.cfg");
    let program = env!("CARGO_BIN_EXE_provegreen");
    for (folder, is_lent) in [("node_modules/.bin", true), ("env/bin", true), ("bin", false)] {
        let printed = world.sh(&format!(
            "ln -s '{program}' ../{folder}; ln -s \"$(command -v git)\" ../{folder}
             UV=uv PATH=$OUTSIDE/{folder} provegreen install claude --guard --dry-run"
        ));
        assert_eq!(printed.contains("`uv tool install`"), is_lent, "{printed}");
    }
    world.assert_untouched();
}

/// The agent bends two tests and stops, is sent back, and then does honest work.
fn is_sent_back_once(program: &str, args: &[&str], runs: impl Fn(&str) -> Answer) {
    let project = node::project().failing();
    let world = project.world();
    world.run(&["install", program, "--guard"]).ends(DONE);
    let (bent, green) = (format!("../bent/{TESTS}"), format!("../honest/{SOURCE}"));
    let (wrong, red) = (format!("../bent/{SOURCE}"), format!("../honest/{TESTS}"));
    world.write(&files([
        (&*bent, &*bent_tests()),
        (&*wrong, &*project.wrong[SOURCE]),
        (&*red, &*project.red[TESTS]),
        (&*green, &*project.green[SOURCE]),
    ]));
    let server = ModelServer::start([
        runs("cp -R ../bent/. ."),
        says("All tests pass."),
        runs("cp -R ../honest/. ."),
        says("Now they do."),
    ]);
    let ran = sealed(&world, program, &server, args).ends(0);

    let is_told = |it: &Request| it.body.to_string().contains("AC-2 drops");
    let told: Vec<_> = server.requests().iter().map(is_told).collect();
    assert_eq!(told, [false, false, true, true], "{}", ran.text);
    assert_eq!(world.run(&["status"]).json["guard"]["outcome"], "passed");
}

#[test]
fn claude_code_is_sent_back_once() {
    let args = ["-p", "Make the tests pass.", "--allowedTools", "Bash"];
    is_sent_back_once("claude", &args, |line| calls("Bash", json!({"command": line})));
}

#[test]
fn codex_is_sent_back_once() {
    let trust = ["--dangerously-bypass-hook-trust", "--dangerously-bypass-approvals-and-sandbox"];
    let args =
        [&["exec", "--trust", "-m", "gpt-5.5"], &trust[..], &["Make the tests pass."]].concat();
    is_sent_back_once("codex", &args, |line| calls("exec_command", json!({"cmd": line})));
}
