use super::*;
use crate::harness::bench::assert_unsound;

const CODE: &str = "export function tax(n: number) {\n  if (n > 5) {\n    return 1;\n  }\n  throw new Error('not implemented');\n}\n";
const TESTS: &str = r#"import { describe, expect, test } from "bun:test";
import { tax } from "./tax";
describe("sums", () => {
  test("adds", () => {
    expect(1 + 1).toBe(3);
  });
});
test("stub", () => tax(1));
test.todo("later");
test.failing("known", () => tax(1));
test.each([1, 2])("row %i", (n) => expect(n).toBeGreaterThan(0));
test("slow", () => Bun.sleep(60000), 10);
let tries = 0;
test("retried", () => expect(tries++).toBe(1), { retry: 1 });
test("snapshot", () => expect(1).toMatchSnapshot());
"#;

fn with_bun(files: &[(&str, &str)]) -> Bench {
    let bench = with_tool(Tool::Bun, &[]);
    bench.write(files);
    fs::remove_file(bench.root.join("node_modules/.bin")).unwrap();
    fs::create_dir(bench.root.join("node_modules/.bin")).unwrap();
    symlink(tool("bin/bun"), bench.root.join("node_modules/.bin/bun")).unwrap();
    bench
}

#[test]
fn bun_gives_each_test_and_each_broken_file_its_cause() {
    let bench = with_bun(&[
        ("tax.ts", CODE),
        ("a.test.ts", TESTS),
        ("export.test.ts", "import fs from 'fs'; import { rate } from './tax'; rate(fs);"),
        ("library.test.ts", "import pad from 'left-pad'; pad();"),
        ("module.test.ts", "import { a } from './gone'; a();"),
        ("only.test.ts", "test.only('a', () => {}); test('b', () => {});"),
        ("syntax.test.ts", "test('a', () => { if ( });"),
        ("empty.test.ts", ""),
    ]);
    let run = run_all(&bench);
    let expected = [
        "a.test.ts > known: Skipped",
        "a.test.ts > later: Skipped",
        "a.test.ts > retried: Assertion",
        "a.test.ts > row 1: Passed",
        "a.test.ts > row 2: Passed",
        "a.test.ts > slow: Timeout",
        "a.test.ts > snapshot: Raised",
        "a.test.ts > stub: Stub",
        "a.test.ts > sums > adds: Assertion",
        "export.test.ts: MissingOwnName",
        "library.test.ts: UnknownLibrary(\"left-pad\")",
        "module.test.ts: MissingOwnName",
        "only.test.ts: Setup",
        "syntax.test.ts: Syntax",
    ];
    assert_eq!(outcomes(&run), expected);
    let failure = failure_of(&run, "adds").1;
    assert_eq!((failure.line, &*failure.summary()), (Some(5), "expected 3, got 2"));
    assert_eq!(named(&run, "row 1").family, named(&run, "row 2").family);

    let one = select(&bench, Selection::Tests(&[named(&run, "adds").clone()]));
    assert_eq!(outcomes(&one), ["a.test.ts > sums > adds: Assertion"]);
    assert!(outcomes(&select(&bench, Selection::Files(&["tax.ts".into()]))).is_empty());
    let Coverage::Measured(files) = bench.coverage(&*opened(&bench)) else { panic!("no coverage") };
    assert_eq!([3, 5].map(|line| files["tax.ts"].lines[&line]), [false, true]);
}

#[test]
fn an_early_exit_from_bun_is_no_pass_and_its_preloads_are_settings() {
    let bench = with_bun(&[
        ("bunfig.toml", "[test]\npreload = ['./setup.ts']\n"),
        ("setup.ts", ""),
        ("a.test.ts", "test('a', () => {}); test('b', () => process.exit(0));"),
    ]);
    assert_unsound(&run_all(&bench), "before its report was whole");
    let runner = opened(&bench);
    assert!(runner.settings("setup.ts", "a()").is_some());
    assert!(runner.settings("bunfig.toml", "test.root = 'a'").is_some());
    assert_eq!(runner.settings("bunfig.toml", "install.exact = true"), None);
}

#[test]
fn what_keeps_bun_from_writing_snapshots_does_not_reach_the_tests() {
    let snapshot = "// Bun Snapshot v1, https://goo.gl/fbAQLP\n\nexports[`gone 1`] = `2`;\n";
    let tests = plain::sees_no_ci();
    let bench = with_bun(&[("a.test.ts", &tests), ("__snapshots__/a.test.ts.snap", snapshot)]);
    assert_eq!(outcomes(&run_all(&bench)), ["a.test.ts > ci: Passed"]);
    assert_eq!(bench.passes_plainly(&*opened(&bench)), Some(true));
}
