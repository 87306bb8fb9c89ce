use std::time::Duration;

use super::*;

const FAILS: &str = "test('a', () => assert.equal(1, 2));";

#[track_caller]
fn assert_no_pass(run: &SuiteRun) {
    let is_unsound = matches!(run.ending, Ending::Unsound(_));
    let has_failure = run.tests.iter().any(|test| matches!(test.status, Status::Failed(..)));
    assert!(is_unsound || has_failure || !run.load_errors.is_empty(), "{run:#?}");
}

#[test]
fn an_exit_with_status_zero_is_no_pass() {
    let exits = [
        "require('./quit.js'); test('a', () => {});",
        "test('a', () => {}); test('b', async () => { await new Promise((go) => setTimeout(go, 50)); require('./quit.js'); });",
    ];
    for (tool, tests) in TOOLS.into_iter().flat_map(|tool| exits.map(|tests| (tool, tests))) {
        assert_no_pass(&run_all(&with_tool(
            tool,
            &[("quit.js", "process.exit(0);"), ("a.test.js", tests)],
        )));
    }
}

#[test]
fn a_status_that_the_code_forces_contradicts_the_report() {
    let tests = "test('a', () => {}); process.on('exit', () => { process.exitCode = 3; });";
    let run = run_all(&with_tool(Tool::Node, &[("a.test.js", tests)]));
    assert!(matches!(run.ending, Ending::Unsound(_)), "{run:#?}");
}

#[test]
fn no_tests_and_an_empty_file_are_a_finished_run_of_nothing() {
    for tool in TOOLS {
        let project = with_tool(tool, &[]);
        assert!(outcomes(&run_all(&project)).is_empty());
        project.write(&[("a.test.js", "")]);
        assert!(outcomes(&run_all(&project)).is_empty());
    }
}

#[test]
fn skipped_to_do_expected_to_fail_and_unfocused_tests_are_not_passes() {
    let marks = [
        (
            Tool::Node,
            "test.todo('b', () => { throw 1; }); describe.todo('c', () => test('d', () => {}));",
        ),
        (
            Tool::Jest,
            "test.failing('b', () => { throw 1; }); describe('c', () => { test.todo('d'); });",
        ),
        (
            Tool::Vitest,
            "test.fails('b', () => { throw 1; }); describe('c', () => { test.todo('d'); });",
        ),
    ];
    for (tool, marked) in marks {
        let tests = format!("test.skip('a', () => {{}}); {marked}");
        let focused = format!("test.only('z', () => {{}}); {FAILS}");
        let run = run_all(&with_tool(tool, &[("a.test.js", &tests), ("b.test.js", &focused)]));
        let expected = ["a", "b", "c > d"].map(|name| format!("a.test.js > {name}: Skipped"));
        assert_eq!(outcomes(&run)[..3], expected, "{tool:?}");
        assert_ne!(named(&run, "b.test.js > a").status, Status::Passed);
    }
}

#[test]
fn an_unhandled_rejection_or_a_failing_last_hook_is_no_pass() {
    let rejects = "test('a', () => { Promise.reject(new Error('late')); });
        test('b', () => new Promise((go) => setTimeout(go, 50)));";
    let hook = "afterAll(() => { throw new Error('late'); }); test('a', () => {});";
    let cases = TOOLS.into_iter().flat_map(|tool| [(tool, rejects), (tool, hook)]);
    // Mocha itself passes over such a rejection, so a green suite may be full of them.
    for (tool, tests) in cases.filter(|case| *case != (Tool::Mocha, rejects)) {
        assert_no_pass(&run_all(&with_tool(tool, &[("a.test.js", tests)])));
    }
}

#[test]
fn watching_bailing_retrying_and_updating_snapshots_are_turned_off() {
    let tests = "let calls = 0; RETRY
        test('a', () => expect(1).toMatchSnapshot());
        test('b', () => expect(1).toMatchSnapshot());
        test('c', OPTIONS () => expect(++calls).toBe(2));";
    let cases = [
        (
            "jest --watchAll -u --bail --coverage",
            "Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing",
            "jest.retryTimes(2);",
            "",
        ),
        ("vitest watch --globals -u --coverage", "Vitest Snapshot v1", "", "{ retry: 2 },"),
    ];
    for (script, header, retry, options) in cases {
        let snapshot = format!("// {header}\n\nexports[`a 1`] = `2`;\n");
        let project = with_script(
            script,
            &[
                ("a.test.js", &tests.replace("RETRY", retry).replace("OPTIONS", options)),
                ("b.test.js", "test('a', () => expect(1).toBe(2));"),
                ("__snapshots__/a.test.js.snap", &snapshot),
                ("jest.config.json", r#"{"bail": 1}"#),
                (
                    "vitest.config.mjs",
                    "export default { test: { bail: 1, update: true, watch: true } };",
                ),
            ],
        );
        let run = run_all(&project);
        assert_eq!(outcomes(&run).len(), 4);
        assert!(run.tests.iter().all(|test| matches!(test.status, Status::Failed(..))), "{run:#?}");
        assert_eq!(
            fs::read_to_string(project.root.join("__snapshots__/a.test.js.snap")).unwrap(),
            snapshot
        );
    }
}

#[test]
fn a_transformer_with_a_fixed_cache_key_serves_no_old_code() {
    let project = with_tool(
        Tool::Jest,
        &[
            ("a.test.js", "test('a', () => {});"),
            (
                "same.js",
                "module.exports = { getCacheKey: () => 'same', process: (code) => ({ code }) };",
            ),
            ("jest.config.json", r#"{"transform": {"test.js$": "./same.js"}}"#),
        ],
    );
    assert_eq!(outcomes(&run_all(&project)), ["a.test.js > a: Passed"]);
    project.write(&[("a.test.js", "test('a', () => expect(1).toBe(2));")]);
    assert_eq!(outcomes(&run_all(&project)), ["a.test.js > a: Assertion"]);
}

#[test]
fn a_masked_status_or_a_command_that_runs_nothing_is_no_pass() {
    let mut project =
        with_tool(Tool::Node, &[("a.test.js", FAILS), ("masked.sh", "node --test; true")]);
    project.config.runner = Some("node".into());
    for command in ["node --test --watch 2>&1 | tail -1", "npm test || true", "npm test; exit 0"] {
        project.config.command = Some(command.into());
        assert_eq!(outcomes(&run_all(&project)), ["a.test.js > a: Assertion"], "{command}");
    }
    for command in ["sh masked.sh", "true", "NODE_TEST_CONTEXT=child-v8 node --test"] {
        project.config.command = Some(command.into());
        let run = run_all(&project);
        assert!(matches!(run.ending, Ending::Unsound(_)), "{command} {run:#?}");
    }
}

#[test]
fn a_busy_loop_times_out() {
    let mut project = with_tool(Tool::Node, &[("a.test.js", "test('a', () => { for (;;); });")]);
    project.config.timeout = Duration::from_secs(1);
    assert_eq!(run_all(&project).ending, Ending::TimedOut);
}

#[test]
fn an_exit_that_node_forces_after_the_tests_is_not_early() {
    let tests = "test('a', () => { setInterval(() => {}, 99); });";
    let mut project = with_tool(Tool::Node, &[("a.test.js", tests)]);
    project.config.command = Some("node --test --test-force-exit".into());
    assert_eq!(outcomes(&run_all(&project)), ["a.test.js > a: Passed"]);
}
