//! Our run and the user's own agree.

use serde_json::json;

use super::*;
use crate::config::TestConfig;

/// Passes only where `CI` is as the user has it.
pub fn sees_no_ci() -> String {
    let own = std::env::var("CI").is_ok();
    format!("test('ci', () => {{ if (('CI' in process.env) !== {own}) throw new Error('CI'); }});")
}

#[test]
fn an_obsolete_snapshot_fails_nothing_and_a_missing_one_fails_its_test() {
    for (tool, header) in [
        (Tool::Vitest, "Vitest Snapshot v1"),
        (Tool::Jest, "Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing"),
    ] {
        let snapshot =
            format!("// {header}\n\nexports[`a 1`] = `1`;\n\nexports[`gone 1`] = `2`;\n");
        let matches = |name| format!("test('{name}', () => expect(1).toMatchSnapshot());");
        let tests = matches("a") + &sees_no_ci();
        let bench =
            with_tool(tool, &[("a.test.js", &tests), ("__snapshots__/a.test.js.snap", &snapshot)]);
        assert_eq!(outcomes(&run_all(&bench)), ["a.test.js > a: Passed", "a.test.js > ci: Passed"]);
        bench.write(&[("a.test.js", &(tests + &matches("new")))]);
        let run = run_all(&bench);
        assert_eq!(Vec::from_iter(run.failed().map(|it| &*it.id.0)), ["a.test.js > new"]);
        assert_eq!(failure_of(&run, "new").0, &Cause::Setup);
    }
}

#[test]
fn a_plain_run_keeps_the_projects_flags_and_neither_watches_nor_hides_its_status() {
    let second_try = "let tries = 0; test('a', () => expect(tries++).toBe(1));";
    let failing = "require('node:test')('a', () => { throw new Error(); });";
    for (script, tests, expected) in [
        ("vitest --globals --retry 1", second_try, true),
        ("vitest watch --globals --retry 1", second_try, true),
        ("jest --watchAll", second_try, false),
        ("node --test", failing, false),
        ("node --test || true", failing, false),
        ("node --test; echo done", failing, false),
    ] {
        let bench = with_script(script, &[("a.test.js", tests)]);
        assert_eq!(bench.passes_plainly(&*opened(&bench)), Some(expected), "{script}");
    }
}

#[test]
fn several_suites_pass_plainly_only_if_all_do() {
    let manifest = r#"{"scripts": {"test": "node --test"}}"#;
    let mut bench = Bench::with(&[
        ("web/package.json", r#"{"workspaces": ["*"]}"#),
        ("web/a/package.json", manifest),
        ("web/b/package.json", manifest),
        ("pass.xml", "<testsuite><testcase name='a'/></testsuite>"),
    ]);
    let web = TestConfig { root: Some("web".into()), ..Default::default() };
    let (command, reports) = (Some("cp pass.xml r.xml".into()), vec!["r.xml".into()]);
    let other = TestConfig { command, reports, ..Default::default() };
    bench.config.suites = [("other".to_owned(), other), ("web".to_owned(), web)].into();
    let runner = opened(&bench);
    assert_eq!(bench.passes_plainly(&*runner), Some(true));
    bench.write(&[("web/b/a.test.js", "throw new Error();")]);
    assert_eq!(bench.passes_plainly(&*runner), Some(false));
}

#[test]
fn every_runner_of_the_script_and_its_hook_is_run_after_its_build() {
    let scripts = json!({
        "test": "jest a.test.js && npm run build", "build": "cp b.js b.test.js",
        "posttest": "node --test b.test.js",
    });
    let bench = with_packages(&[
        ("package.json", &json!({"scripts": scripts}).to_string()),
        ("a.test.js", "test('a', () => {});"),
        ("b.test.js", "require('node:test')('b', () => { throw new Error(); });"),
    ]);
    assert!(opened(&bench).build_step().unwrap().ends_with("cp b.js b.test.js"));
    assert_eq!(outcomes(&run_all(&bench)), ["a.test.js > a: Passed", "b.test.js > b: Raised"]);
    let files = ["b.test.js".to_owned()];
    assert_eq!(outcomes(&select(&bench, Selection::Files(&files))), ["b.test.js > b: Raised"]);
}

#[test]
fn a_test_of_two_projects_has_two_ids() {
    let project = |name| {
        format!("{{ test: {{ name: '{name}', globals: true, env: {{ SIDE: '{name}' }} }} }}")
    };
    let config = format!(
        "export default {{ test: {{ projects: [{}, {}] }} }};",
        project("one"),
        project("two")
    );
    let tests = "test('a', () => expect(process.env.SIDE).toBe('two'));";
    let bench = with_script("vitest", &[("vitest.config.mjs", &config), ("a.test.js", tests)]);
    let expected = ["a.test.js > a [one]: Assertion", "a.test.js > a [two]: Passed"];
    assert_eq!(outcomes(&run_all(&bench)), expected);
}
