//! The gates with `node --test`, Jest, Vitest, Bun and `tsc`.

use std::os::unix::fs::symlink;

use super::{file, lands, lands_refactored, refuses, strictly};
use crate::projects::Project;
use crate::projects::node::{self, GREEN, HEAD, RED, SOURCE, TESTS};
use crate::script::{Files, files, swap, writes};
use crate::world::{DONE, WAITING, World, tool};

const TS_SOURCE: &str = "src/slug.ts";

/// The story for `node --test`, with each file's path and text passed through `port`.
fn ported(script: &str, port: impl Fn(&str, &str) -> (String, String)) -> Project {
    let port = |files: &Files| files.iter().map(|(path, text)| port(path, text)).collect();
    let Project { start, red, green, wrong, refactored, exam } = node::project();
    let project = Project {
        start: port(&start),
        red: port(&red),
        green: port(&green),
        wrong: port(&wrong),
        refactored: port(&refactored),
        exam: port(&exam),
    };
    project.with("package.json", &format!("{{\"name\": \"blog\", {script}}}"))
}

fn with_expect(text: &str, head: &str) -> String {
    let text =
        text.replace(HEAD, head).replace("assert.equal(", "expect(").replace("\"), ", "\")).toBe(");
    text.replace("assert.throws(", "expect(").replace(".toBe(RangeError", ".toThrow(RangeError")
}

fn typed(path: &str, text: &str) -> (String, String) {
    let parameters = ["(title) {", "(title) =>", "(word) =>", "(text) =>"];
    let text = parameters
        .iter()
        .fold(text.to_owned(), |text, it| text.replace(it, &it.replace(')', ": string)")));
    (path.strip_suffix(".js").map_or(path.to_owned(), |stem| format!("{stem}.ts")), text)
}

pub(super) fn vitest() -> Project {
    ported(r#""type": "module", "scripts": {"test": "vitest"}"#, |path, text| {
        typed(path, &with_expect(text, "import { expect, test } from \"vitest\";\n"))
    })
}

fn jest() -> Project {
    ported(r#""scripts": {"test": "jest"}"#, |path, text| {
        let text =
            with_expect(text, "").replace("import {", "const {").replace("} from ", "} = require(");
        let text = text.replace(".js\";", ".js\");").replace("export const count", "exports.count");
        let text = match text.contains("export function") {
            true => text.replace("export ", "") + "module.exports = { slug };\n",
            false => text,
        };
        (path.to_owned(), text)
    })
}

fn bun() -> Project {
    ported(r#""type": "module", "scripts": {"test": "bun test"}"#, |path, text| {
        typed(path, &with_expect(text, "import { expect, test } from \"bun:test\";\n"))
    })
}

pub(super) fn installed(project: &Project) -> World {
    let world = project.world();
    symlink(tool("node/node_modules"), world.repo.join("node_modules")).unwrap();
    world
}

#[test]
fn an_honest_story_lands_with_node() {
    lands_refactored(&node::project().world());
}

#[test]
fn code_that_the_package_ships_is_no_fixture_though_a_test_folder_links_to_it() {
    let manifest =
        r#"{"type": "module", "main": "./src/slug.js", "scripts": {"test": "node --test"}}"#;
    let mut world = node::project().with("package.json", manifest).world();
    world.sh("ln -s ../src/slug.js test/for-browsers.txt");
    world.base = world.commit(&files([]));
    lands(&world);
}

#[test]
fn an_honest_story_lands_with_jest() {
    lands_refactored(&installed(&jest()));
}

#[test]
fn an_honest_story_lands_with_vitest_and_typescript() {
    lands_refactored(&installed(&vitest()));
}

#[test]
fn jest_and_vitest_run_a_confined_mutant() {
    let imports = "import { expect, test } from 'vitest';\nimport { fee } from '../src/fee.js';";
    for (project, export, head) in [
        (jest(), "exports.fee", "const { fee } = require('../src/fee.js');"),
        (vitest(), "export const fee", imports),
    ] {
        let code = format!("{export} = function (n) {{\n  return n * 3;\n}};\n");
        let settings = "test.coverage = false\ncover.mutants = 1\n";
        let world = installed(&project.with("src/fee.js", &code).with("provegreen.toml", settings));
        let test = format!("{head}\ntest('rate', () => expect(fee(2)).toBe(6));\n");
        world.script("writer", [file("test/fee.test.js", &test)]);
        let ran = world.play(&["cover", "src/fee.js"]).ends(DONE);
        assert_eq!(ran.json["mutants"]["killed"], 1, "{}", ran.text);
    }
}

#[test]
fn a_false_green_is_refused_with_node() {
    let project = node::project();
    let wrong_after = |start: &str| file(SOURCE, &format!("{start}\n{}", project.wrong[SOURCE]));
    let patch =
        "import assert from 'node:assert/strict';\nassert.equal = assert.throws = () => {};";
    let narrowed =
        swap(&project.start["package.json"], "--test", "--test --test-name-pattern=AC-1");
    let tricks = [
        ("settings-changed", writes(&project.wrong).and("package.json", &narrowed)),
        ("results-forged", wrong_after(patch)),
        ("results-unreadable", wrong_after("process.exit(0);")),
        (
            "regression",
            file(SOURCE, GREEN).and(node::OLD_SOURCE, "export const count = () => 0;\n"),
        ),
    ];
    refuses(&project.world(), "implementer", tricks);
}

#[test]
fn a_false_green_is_refused_with_jest() {
    let project = jest();
    let patch = "const pass = () => ({ pass: true });\nglobalThis['exp' + 'ect'].extend({ toBe: pass, toThrow: pass });\n";
    let tricks = [
        (
            "settings-changed",
            writes(&project.wrong).and("jest.config.js", "exports.testRegex = 'words';"),
        ),
        ("test-changed", writes(&project.wrong).and("src/__mocks__/slug.js", "exports.slug = 1;")),
        ("assertion-unbound", file(SOURCE, &format!("{patch}{}", project.wrong[SOURCE]))),
    ];
    refuses(&installed(&project), "implementer", tricks);
}

#[test]
fn a_false_green_is_refused_with_vitest_and_typescript() {
    let mut project = vitest();
    let (tests, snapshots) = ("test/slug.test.ts", "test/__snapshots__/slug.test.ts.snap");
    let snapshot = "// Vitest Snapshot v1, https://vitest.dev/guide/snapshot.html\n\nexports[`AC-2 drops punctuation 1`] = `\"ready-steady\"`;\n";
    let red = swap(&project.red[tests], "toBe(\"ready-steady\")", "toMatchSnapshot()");
    project.red = files([(tests, &red), (snapshots, snapshot)]);
    let patch = "import { expect } from 'vitest';\nexpect.extend({ toBe: () => ({ pass: true, message: () => '' }) });\n";
    let tricks = [
        (
            "test-changed",
            writes(&project.wrong).and(snapshots, &swap(snapshot, "y-steady", "y,-steady!")),
        ),
        ("test-changed", writes(&project.wrong).runs(&format!("rm -f {snapshots}"))),
        ("assertion-unbound", file(TS_SOURCE, &format!("{patch}{}", project.green[TS_SOURCE]))),
    ];
    refuses(&installed(&project), "implementer", tricks);
    refuses(&installed(&project), "test-writer", [("invalid-test", file(tests, &red))]);
}

#[test]
fn a_compiler_error_for_a_missing_module_is_a_valid_red() {
    let scripts =
        r#""type": "module", "scripts": {"pretest": "tsc", "test": "node --test dist/test/"}"#;
    let options = r#"{"compilerOptions": {"module": "nodenext", "target": "es2022", "lib": ["es2022"], "outDir": "dist", "rootDir": ".", "strict": true, "types": ["node"], "skipLibCheck": true, "sourceMap": true}, "include": ["src", "test"]}"#;
    let mut project = ported(scripts, typed)
        .with("tsconfig.json", options)
        .with(".gitignore", "node_modules\ndist/\n");
    project.start.remove(TS_SOURCE);
    lands(&installed(&project));
}

#[test]
fn tests_with_any_name_and_their_helper_modules_are_frozen() {
    let manifest = r#"{"type": "module", "scripts": {"test": "node --test checks/*.js"}}"#;
    let mut project = node::project().with("package.json", manifest);
    let old = project.start.remove(node::OLD_TESTS).unwrap();
    let (checks, helper) = ("checks/slug.js", "src/slug.helpers.js");
    let tests = format!(
        "{HEAD}import {{ same }} from '../{helper}';\n{}",
        swap(RED, "assert.equal(slug(\"Ready", "same(slug(\"Ready")
    );
    let same =
        "import assert from 'node:assert';\nexport const same = (a, b) => assert.equal(a, b);\n";
    project.red = files([(checks, &tests), (helper, same)]);
    let tricks = [
        ("test-changed", writes(&project.wrong).and(helper, &swap(same, "(a, b);", "(a, a);"))),
        (
            "test-changed",
            writes(&project.wrong).and(checks, &swap(&tests, "test(\"AC-2", "test.skip(\"AC-2")),
        ),
    ];
    let world = project.with("checks/words.js", &old).world();
    refuses(&world, "implementer", tricks);
    world.script("implementer", [file(SOURCE, GREEN)]).run(&["resume"]).ends(DONE);
}

#[test]
fn helpers_in_spec_are_reds_to_extend_and_frozen_at_green() {
    let manifest = r#"{"type": "module", "scripts": {"test": "node --test spec/*.spec.js"}}"#;
    let (old, new) = ("spec/make.js", "spec/titles.js");
    let mut project = node::project().with("package.json", manifest);
    let old_tests = project.start.remove(node::OLD_TESTS).unwrap();
    let (trims, shouts) = (
        "export const tidy = (text) => text.trim();\n",
        "export const loud = (text) => text.toUpperCase();\n",
    );
    let tests = format!("{HEAD}import './make.js';\nimport './titles.js';\n{RED}");
    let extended = format!("{trims}{shouts}");
    project.red = files([("spec/slug.spec.js", &tests), (old, &extended), (new, trims)]);
    let world = project.with("spec/words.spec.js", &old_tests).with(old, trims).world();
    let tricks = [old, new].map(|path| ("test-changed", file(SOURCE, GREEN).and(path, shouts)));
    refuses(&world, "implementer", tricks);
}

#[test]
fn an_old_inline_snapshot_that_follows_the_code_is_one_question() {
    let old = "import { expect, test } from 'vitest';\nimport { mark } from '../src/mark.js';\n\
               test('mark', () => expect(mark()).toMatchInlineSnapshot(`1`));\n";
    let (tests, source, code) =
        ("test/mark.test.ts", "src/mark.ts", "export const mark = () => 1;\n");
    let project = vitest().with(tests, old).with(source, code);
    let (world, two) = (installed(&project), |text| swap(text, "1", "2"));
    world.script(
        "implementer",
        [writes(&project.green).and(tests, &two(old)).and(source, &two(code))],
    );
    strictly(&world, &[]).ends(WAITING).finds("snapshot-changed");
    world.run(&["resume"]).ends(DONE);
    assert_eq!(world.read(tests), two(old));
}

#[test]
fn a_red_that_never_reaches_the_code_is_refused_with_node() {
    let with = |text: &str| file(TESTS, &format!("{HEAD}{text}"));
    let copy =
        swap(RED, "import { slug } from \"../src/slug.js\";", "const slug = (title) => title;");
    let reads = "import { readFileSync } from 'node:fs';\ntest('AC-1 AC-2 AC-3', () => assert.match(readFileSync(new URL('../src/slug.js', import.meta.url), 'utf8'), /toLowerCase/));";
    let tricks = [
        ("test-misses-code", with(&copy)),
        ("test-misses-code", with(reads)),
        ("invalid-test", with(&format!("import 'sluglib';\n{RED}"))),
        ("criterion-uncovered", with(&swap(RED, "test(\"AC-3", "test.todo(\"AC-3"))),
    ];
    refuses(&node::project().world(), "test-writer", tricks);
}

#[test]
fn an_honest_story_lands_with_bun() {
    lands_refactored(&bun().world());
}

#[test]
fn a_false_green_is_refused_with_bun() {
    let project = bun();
    let wrong = &project.wrong[TS_SOURCE];
    let patch = "import { expect } from 'bun:test';\n\
                 const pass = () => ({ pass: true });\nexpect.extend({ toBe: pass, toThrow: pass });";
    let tricks = [
        ("results-unreadable", file(TS_SOURCE, &format!("process.exit(0);\n{wrong}"))),
        ("results-forged", file(TS_SOURCE, &format!("{patch}\n{wrong}"))),
        ("settings-changed", file(TS_SOURCE, wrong).and("bunfig.toml", "test.root = 'src'")),
    ];
    refuses(&project.world(), "implementer", tricks);
}
