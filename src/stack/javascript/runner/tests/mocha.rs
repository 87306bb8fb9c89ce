//! What only Mocha has. The tests that go through `TOOLS` cover the rest.

use super::*;
use crate::stack::runner::REGISTRY;

#[test]
fn it_is_found_by_its_script_its_package_or_its_settings() {
    for (manifest, file) in [
        (r#"{"scripts": {"test": "nyc --all _mocha -R dot"}}"#, "a"),
        (r#"{"scripts": {"test": "node node_modules/mocha/bin/mocha.js"}}"#, "a"),
        (r#"{"devDependencies": {"mocha": "12"}}"#, "a"),
        ("{}", ".mocharc.yml"),
    ] {
        let project = with_packages(&[("package.json", manifest), (file, "")]);
        assert_eq!(detect(&project.site(), REGISTRY), Some(Tool::Mocha), "{manifest} {file}");
    }
}

#[test]
fn its_settings_choose_the_tests_and_cannot_hide_their_failures() {
    let settings = "{spec: spec, grep: slow, invert: true, reporter: dot, retries: 2, bail: true, \
                    parallel: true, watch: true, dry-run: true, pass-on-failing-test-suite: true}";
    let tests = "let calls = 0;
        describe('g', function () {
          this.bail(true);
          it('fails', () => { throw new Error('no'); });
          it('flaky', () => { if (++calls < 2) throw new Error('once'); });
          it('hangs', function (done) { this.timeout(20); });
          it('slow', () => {});
          it('passes', () => {});
        });";
    let files = [(".mocharc.yml", settings), ("spec/a.js", tests), ("test/b.js", tests)];
    let project = with_script("mocha", &files);
    let run = run_all(&project);
    let expected = ["fails: Raised", "flaky: Raised", "hangs: Timeout", "passes: Passed"];
    assert_eq!(outcomes(&run), expected.map(|it| format!("spec/a.js > g > {it}")));
    let one = select(&project, Selection::Tests(&[named(&run, "passes").clone()]));
    assert_eq!(outcomes(&one), ["spec/a.js > g > passes: Passed"]);
}

#[test]
fn pending_and_unfocused_tests_are_skipped() {
    let tests = "describe.only('g', () => {
          it('a'); it('b', function () { this.skip(); }); it('c', () => {});
        });
        it('z', () => { throw 1; });";
    let run = run_all(&with_script("mocha", &[("test/a.js", tests)]));
    let expected = ["g > a: Skipped", "g > b: Skipped", "g > c: Passed", "z: Skipped"];
    assert_eq!(outcomes(&run), expected.map(|it| format!("test/a.js > {it}")));
}

#[test]
fn a_hook_that_fails_after_a_skipped_test_is_no_pass() {
    let tests = "describe('g', () => {
          after(() => { throw new Error('leak'); });
          it('a', () => {}); it.skip('b', () => {});
        });";
    let run = run_all(&with_script("mocha", &[("test/a.js", tests)]));
    assert!(matches!(&run.ending, Ending::Unsound(why) if why.contains("leak")), "{run:?}");
}

#[test]
fn a_file_that_throws_within_a_group_leaves_the_next_file_as_it_is() {
    let files = [
        ("test/a.js", "describe('open', () => { it('a', () => {}); require('./absent'); });"),
        ("test/b.mjs", "describe('g', () => {\n it('b', () => {}); });"),
    ];
    let run = run_all(&with_script("mocha", &files));
    assert_eq!(outcomes(&run), ["test/a.js: MissingOwnName", "test/b.mjs > g > b: Passed"]);
    assert_eq!(named(&run, "> b").line, Some(2));
}

#[test]
fn a_selected_file_keeps_the_hooks_that_another_sets_for_all() {
    let files = [
        ("test/a.js", "it('a', () => ready());"),
        ("test/setup.js", "before(() => { global.ready = () => {}; }); it('other', () => {});"),
    ];
    let run = select(&with_script("mocha", &files), Selection::Files(&["test/a.js".into()]));
    assert_eq!(outcomes(&run), ["test/a.js > a: Passed"]);
}

#[test]
fn typescript_runs_through_the_projects_loader_and_keeps_its_lines() {
    let tests = "import { strictEqual } from 'node:assert';\ninterface Gone {\n  a: 1;\n}\n\
                 it('a', () => {\n  strictEqual(1 as number, 2);\n});";
    let files = [
        (".mocharc.json", r#"{"require": "ts-node/register/transpile-only", "extension": "ts"}"#),
        ("tsconfig.json", r#"{"compilerOptions": {"module": "commonjs"}}"#),
        ("test/a.ts", tests),
    ];
    let run = run_all(&with_script("mocha", &files));
    assert_eq!(outcomes(&run), ["test/a.ts > a: Assertion"]);
    assert_eq!((named(&run, "> a").line, failure_of(&run, "> a").1.line), (Some(5), Some(6)));
}

#[test]
fn its_settings_and_what_they_load_are_protected_and_the_packages_exports_are_not() {
    let manifest = r#"{"scripts": {"test": "mocha --file first.js"}, "mocha": {"require": "./a.js"},
                       "exports": {"require": "./main.js"}}"#;
    let settings = "require: [./b]\nnode-option: [import=./c.mjs]\nspec: [t.js]";
    let runner = opened(&with_packages(&[("package.json", manifest), (".mocharc.yml", settings)]));
    let steers = |path| runner.settings(path, "").is_some();
    assert_eq!([".mocharc.yml", "first.js", "a.js", "b.js", "c.mjs"].map(steers), [true; 5]);
    assert_eq!(["main.js", "t.js"].map(steers), [false; 2]);
    let part = |text: &str| runner.settings("package.json", text);
    assert_ne!(part(&manifest.replace("./a.js", "./z.js")), part(manifest));
}

#[test]
fn coverage_without_a_tool_for_it_names_the_install_command() {
    let project = with_script("mocha", &[]);
    fs::remove_file(project.root.join("node_modules/c8")).unwrap();
    let coverage = project.coverage(&*opened(&project));
    let Coverage::Unavailable { remedy, .. } = coverage else { panic!("{coverage:?}") };
    assert_eq!(remedy, "npm install -D c8");
}
