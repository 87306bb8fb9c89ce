use super::*;

const CODE: &str = "exports.add = (a, b) => a - b;
exports.stub = () => { throw new Error('Not implemented'); };
exports.broken = () => nowhere;
exports.sign = (n) => {
  if (n < 0) {
    return -1;
  }
  return 1;
};
";

const CAUSES: &str = "const own = require('./code.js'); const semver = require('semver');
describe('sums', () => {
  test('wrong', () => {
    assert.equal(
      own.add(2, 3), 5);
  });
  test('right', () => {});
  test('right', () => {});
});
test('marked', () => assert.fail('marker:7'));
test('stub', () => own.stub());
test('own member', () => own.absent());
test('own class', () => new own.Absent());
test('library member', () => semver.absent());
test('typo', () => nowhere);
test('raised', () => own.broken());
test('thrown text', () => { throw 'text'; });
describe('stub hook', () => { beforeAll(() => own.stub()); test('a', () => {}); });
describe('bad hook', () => { beforeEach(() => { throw new Error('no'); }); test('a', () => {}); });
for (const n of [1, 2]) {
  test(`row ${n}`, () => {});
}
";

#[test]
fn each_failure_has_its_cause_its_statement_and_its_values() {
    for tool in TOOLS {
        let run = run_all(&with_tool(tool, &[("code.js", CODE), ("a.test.js", CAUSES)]));
        let expected = [
            "bad hook > a: Setup",
            "library member: UnknownName",
            "marked: Assertion",
            "own class: MissingOwnName",
            "own member: MissingOwnName",
            "raised: Raised",
            "row 1: Passed",
            "row 2: Passed",
            "stub hook > a: Stub",
            "stub: Stub",
            "sums > right #2: Passed",
            "sums > right: Passed",
            "sums > wrong: Assertion",
            "thrown text: Raised",
            "typo: UnknownName",
        ];
        assert_eq!(outcomes(&run), expected.map(|line| format!("a.test.js > {line}")), "{tool:?}");
        let wrong = failure_of(&run, "wrong").1;
        assert_eq!((&*wrong.file, wrong.line), ("a.test.js", Some(4)), "{tool:?}");
        assert_eq!(wrong.assertion, "assert.equal( own.add(2, 3), 5);");
        assert_eq!((&*wrong.expected, &*wrong.actual), ("5", "-1"), "{tool:?}");
        assert!(failure_of(&run, "marked").1.message.starts_with("marker:7"), "{run:#?}");
        assert_eq!(named(&run, "wrong").names, ["sums", "wrong"]);
        let row = named(&run, "row 2");
        assert_eq!((row.line, &*row.family), (Some(21), "a.test.js > row ${n}"), "{tool:?}");
    }
}

#[test]
fn expect_tables_and_timeouts_are_read_from_jest_and_vitest() {
    let tests = "\ntest.each([\n[1],\n[2],\n])('is %i', (n) => {\n  expect([n]).toEqual([1]);\n});
        test('slow', () => new Promise(() => {}), 20);
        test('quiet', () => expect(() => {}).toThrow());
        test('resolved', () => expect(Promise.resolve(1)).rejects.toThrow());
        test('matcher', () => expect(1).toBeAbsent());";
    for tool in [Tool::Jest, Tool::Vitest] {
        let run = run_all(&with_tool(tool, &[("a.test.js", tests)]));
        let expected = [
            "is 1: Passed",
            "is 2: Assertion",
            "matcher: UnknownName",
            "quiet: Assertion",
            "resolved: Assertion",
            "slow: Timeout",
        ];
        assert_eq!(outcomes(&run), expected.map(|line| format!("a.test.js > {line}")), "{tool:?}");
        assert_eq!(named(&run, "is 2").family, "a.test.js > is %i", "{tool:?}");
        let failure = failure_of(&run, "is 2").1;
        assert!(failure.expected.contains('1') && failure.actual.contains('2'), "{failure:?}");
        assert_eq!(failure.assertion, "expect([n]).toEqual([1]);");
    }
}

#[test]
fn a_file_that_does_not_load_says_whose_fault_that_is() {
    for tool in TOOLS {
        let load = |specifier: &str| match tool {
            Tool::Vitest => format!("import '{specifier}';"),
            _ => format!("require('{specifier}');"),
        };
        let files = [
            ("alias.test.js", load("@/absent")),
            ("hidden.test.js", load("./absent.js") + &load("path") + &load("@no/such/part")),
            ("library.test.js", load("no-such")),
            ("own.test.js", load("./absent.js") + &load("semver")),
            ("syntax.test.js", "\ntest('a', () => { let = = 1; });".into()),
            ("thrown.test.js", "throw new Error('no');".into()),
        ];
        let run = run_all(&with_tool(tool, &files.each_ref().map(|(name, text)| (*name, &**text))));
        let expected = [
            "alias.test.js: MissingOwnName",
            "hidden.test.js: UnknownLibrary(\"@no/such\")",
            "library.test.js: UnknownLibrary(\"no-such\")",
            "own.test.js: MissingOwnName",
            "syntax.test.js: Syntax",
            "thrown.test.js: Setup",
        ];
        assert_eq!(outcomes(&run), expected, "{tool:?} {run:#?}");
        let failure =
            |name| &run.load_errors.iter().find(|e| e.failure.file == name).unwrap().failure;
        assert_eq!(failure("library.test.js").assertion, load("no-such"), "{tool:?}");
        assert_eq!(
            failure("syntax.test.js").line,
            Some(2),
            "{tool:?} {:?}",
            failure("syntax.test.js")
        );
    }
}

#[test]
fn node_reads_modules_subtests_and_tests_that_a_helper_defines() {
    let files = [
        ("code.mjs", "export const here = 1;"),
        ("export.test.mjs", "\nimport { absent } from './code.mjs';"),
        ("builtin.test.mjs", "import { absent } from 'node:fs';"),
        (
            "shared.mjs",
            "import test from 'node:test'; export default () => test('shared', () => {});",
        ),
        (
            "a.test.mjs",
            "import shared from './shared.mjs'; import test from 'node:test'; shared();
            test('outer', (t) => t.test('inner', () => { throw new Error('TODO'); }));
            test('slow', { timeout: 5 }, () => new Promise((end) => setTimeout(end, 200)));
            test('clean', () => { if (process.env.NODE_OPTIONS?.includes('preload')) throw 1; });",
        ),
        ("b.test.mjs", "import shared from './shared.mjs'; shared();"),
    ];
    let run = run_all(&with_script("node --test --test-concurrency=4", &files));
    let expected = [
        "a.test.mjs > clean: Passed",
        "a.test.mjs > outer > inner: Stub",
        "a.test.mjs > outer: Stub",
        "a.test.mjs > shared: Passed",
        "a.test.mjs > slow: Timeout",
        "b.test.mjs > shared: Passed",
        "builtin.test.mjs: UnknownName",
        "export.test.mjs: MissingOwnName",
    ];
    assert_eq!(outcomes(&run), expected);
    let failure =
        &run.load_errors.iter().find(|error| error.cause == Cause::MissingOwnName).unwrap().failure;
    assert_eq!(
        (failure.line, &*failure.assertion),
        (Some(2), "import { absent } from './code.mjs';")
    );
}

#[test]
fn compiled_typescript_is_reported_and_selected_by_its_source() {
    let test = "declare const require: any;\ntype N = number;\nconst { test } = require('node:test');\ntest('a', () => {});";
    let script = "tsc src/a.test.ts --outDir dist --sourceMap --lib es5 --skipLibCheck && node --test dist/*.js";
    let project = with_script(script, &[("src/a.test.ts", test)]);
    let build =
        crate::process::Process::shell(&opened(&project).build_step().unwrap(), &project.root);
    assert!(build.run(&project.root.join("log"), project.config.timeout).unwrap().success());
    let run = select(&project, Selection::Files(&["src/a.test.ts".into()]));
    assert_eq!(outcomes(&run), ["src/a.test.ts > a: Passed"]);
    assert_eq!(named(&run, "a").line, Some(4));
}

#[test]
fn a_selection_runs_only_what_the_whole_suite_would() {
    let tests = "describe('g (1)', () => { test('a', () => {}); }); test('b', () => {});";
    let names = ["in/a.test.js", "in/b.test.js", "other/c.test.js"];
    for (tool, script) in TOOLS.into_iter().zip([
        "node --test in/*.js",
        "jest /in/",
        "vitest run in/ --globals",
        "mocha in",
    ]) {
        let mut project = with_tool(tool, &names.map(|name| (name, tests)));
        project.config.command = Some(script.into());
        let run = select(&project, Selection::Files(&[names[0].into(), names[2].into()]));
        assert_eq!(
            outcomes(&run),
            ["in/a.test.js > b: Passed", "in/a.test.js > g (1) > a: Passed"]
        );
        let one = select(&project, Selection::Tests(&[named(&run, ") > a").clone()]));
        assert_eq!(outcomes(&one), ["in/a.test.js > g (1) > a: Passed"], "{tool:?}");
        let by_name =
            Selection::Named { files: &[names[0].into()], names: &[one.tests[0].names.clone()] };
        assert_eq!(outcomes(&select(&project, by_name)), outcomes(&one), "{tool:?}");
        assert!(outcomes(&select(&project, Selection::Files(&[names[2].into()]))).is_empty());
    }
}

#[test]
fn coverage_ignores_failures_and_the_projects_thresholds_and_leaves_no_litter() {
    for tool in TOOLS {
        let (code, load) = match tool {
            Tool::Vitest => {
                (CODE.replace("exports.", "export const "), "import * as own from './src/code.js';")
            }
            _ => (CODE.to_owned(), "const own = require('./src/code.js');"),
        };
        let tests = format!("{load} test('a', () => assert.equal(own.sign(1), 2));");
        let project = with_tool(
            tool,
            &[
                ("src/code.js", &code),
                ("a.test.js", &tests),
                (
                    "jest.config.json",
                    r#"{"collectCoverageFrom": ["lib/**"], "coverageThreshold": {"global": {"lines": 100}}}"#,
                ),
                (".c8rc.json", r#"{"include": ["lib/**"], "check-coverage": true, "lines": 100}"#),
                (
                    "vitest.config.mjs",
                    "export default { test: { coverage: { include: ['lib/**'], thresholds: { lines: 1, autoUpdate: true } } } };",
                ),
            ],
        );
        let files = || {
            let entries =
                walkdir::WalkDir::new(&project.root).sort_by_file_name().into_iter().flatten();
            entries
                .filter(|entry| entry.file_type().is_file())
                .map(|entry| fs::read(entry.path()).unwrap())
                .collect::<Vec<_>>()
        };
        let before = files();
        let coverage = project.coverage(&*opened(&project));
        let Coverage::Measured(measured) = coverage else { panic!("{coverage:?}") };
        let code = &measured["src/code.js"];
        assert_eq!((code.lines[&6], code.lines[&8]), (false, true), "{tool:?}");
        assert!(code.branches.contains(&(5, false)), "{tool:?} {code:?}");
        assert!(before == files(), "{tool:?}");
    }
}

#[test]
fn vitest_without_a_coverage_provider_names_the_install_command() {
    let project = with_tool(Tool::Vitest, &[]);
    fs::remove_file(project.root.join("node_modules/@vitest")).unwrap();
    let coverage = project.coverage(&*opened(&project));
    let Coverage::Unavailable { remedy, .. } = coverage else { panic!("{coverage:?}") };
    assert!(remedy.starts_with("npm install -D @vitest/coverage-v8@4."), "{remedy}");
}

#[test]
fn type_errors_are_results_and_a_type_test_can_be_made_to_fail() {
    let head = "import { expectTypeOf, test } from 'vitest';\nimport { f } from './f';\n";
    let typed = format!("{head}test('fits', () => {{ expectTypeOf(f('a')).toBeString(); }});\n");
    let probe =
        crate::stack::source::probe("p.test-d.ts", &typed, &|_| true, "mark", &Default::default());
    let options = r#"{"compilerOptions": {"module": "esnext", "moduleResolution": "bundler", "skipLibCheck": true, "strict": true, "types": []}}"#;
    let files = [
        ("tsconfig.json", options),
        ("f.ts", "export const f = (a: string) => a;"),
        ("a.test-d.ts", &typed),
        ("p.test-d.ts", &probe.unwrap().text),
        ("b.test.ts", &format!("{head}test('runs', () => {{ f('a', 2); }});\n")),
    ];
    let run = run_all(&with_script("vitest --typecheck", &files));
    let expected = [
        "a.test-d.ts > fits: Passed",
        "b.test.ts > runs: Passed",
        "b.test.ts: MissingOwnName",
        "p.test-d.ts > fits: Assertion",
    ];
    assert_eq!(outcomes(&run), expected);
}
