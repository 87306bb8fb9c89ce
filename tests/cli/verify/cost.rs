//! How little `verify` runs, and that running less lets nothing through.

use std::os::unix::fs::symlink;

use super::*;
use crate::world::tool;

/// Only the whole suite runs this. It counts its runs, and needs a service that no digest can see.
const FAR_AWAY: &str = r#"import { appendFileSync, existsSync } from "node:fs";
import { ready } from "../src/far.js";

test("counts", () => assert.ok(!appendFileSync(process.env.OUTSIDE + "/runs", "x")));
for (const time of [1, 2, 3]) {
  test(`is far away ${time}`, () => assert.ok(ready && !existsSync(process.env.OUTSIDE + "/down")));
}
"#;
const FAR: &str = "src/far.js";

/// The story, done and not committed.
fn world() -> World {
    let project = node::project().with("test/zz.test.js", &format!("{}{FAR_AWAY}", node::HEAD));
    let project = project.with(FAR, "export const ready = true;\n");
    let project = project.with("provegreen.toml", "[test]\ncoverage = false\n");
    let world = World::new(&project.start);
    world.write(&all(&[&project.red, &project.green]));
    world
}

fn take_runs(world: &World) -> usize {
    world.sh("touch ../runs; cat ../runs; rm ../runs").len()
}

#[test]
fn the_whole_suite_runs_once_for_each_tree_and_a_verdict_is_repeated_for_nothing() {
    let world = world();
    let runs_for = |flags: &[&str]| {
        let ran = world.run(&[&["verify"], flags].concat()).ends(DONE);
        assert_eq!(proved(&ran).len(), 3);
        take_runs(&world)
    };
    assert_eq!([runs_for(&[]), runs_for(&[]), runs_for(&["--again"])], [2, 0, 1]);
    world.write(&files([("notes.txt", "")]));
    assert_eq!(runs_for(&[]), 1, "on the same base");
    world.write(&files([("local/settings.env", "FEATURE=1\n")]));
    assert_eq!(runs_for(&[]), 2, "after an ignored file came");
}

#[test]
fn nothing_that_was_kept_excuses_a_failure() {
    let world = world();
    world.write(&files([(FAR, "export const ready = false;\n")]));
    world.sh("touch ../down");
    world.run(&["verify"]).ends(DONE).notes("old-failure");
    world.sh("rm ../down");
    world.run(&["verify"]).ends(REFUSED).finds("regression");
}

#[test]
fn a_test_that_needs_another_file_proves_nothing_by_failing_without_it() {
    let setter = "import sys\nsys.ready = True\n\ndef test_a(): assert sys.ready\ndef test_b(): assert sys.ready\n";
    let world = World::new(&python::project().with("tests/test_a.py", setter).start);
    world.commit(&files([("tests/test_z.py", "import sys\n\ndef test_z(): assert sys.ready\n")]));
    assert_eq!(proved(&verify(&world, &[]).ends(DONE)), [""; 0]);
}

/// A change with a test `new`, which is added to a file of several.
fn world_with_a_new_test(new: &str, code: &str) -> World {
    let old = r#"import os
import shop

SEEN = []


def test_counts():
    SEEN.append(1)
    assert open(os.environ["OUTSIDE"] + "/runs", "a").write("x") == 1


def test_small(): assert shop.fee(1) == 2
def test_large(): assert shop.fee(9) == 18
"#;
    let fee = "def fee(size):\n    return 2 * size\n";
    let settings = "[pytest]\npythonpath = .\n";
    let start = [("pytest.ini", settings), ("shop.py", fee), ("tests/test_shop.py", old)];
    let world = World::new(&files(start));
    let [code, tests] = [(fee, code), (old, new)].map(|(old, new)| format!("{old}\n\n{new}"));
    world.write(&files([("shop.py", &*code), ("tests/test_shop.py", &*tests)]));
    world
}

const ANYTHING: &str = "from unittest.mock import ANY\n\n\ndef rebate(size):\n    return ANY\n";
const REBATE: &str = "def rebate(size):\n    return size - 1\n";

#[test]
fn a_new_tests_neighbours_run_only_with_the_suite_and_in_their_old_form() {
    let world = world_with_a_new_test("def test_new(): assert shop.rebate(3) == 2\n", REBATE);
    let ran = world.run(&["verify", "--mutants", "9"]).ends(DONE);
    assert_eq!(proved(&ran), ["tests/test_shop.py::test_new"]);
    assert_ne!(ran.json["mutants"]["killed"], 0);
    assert_eq!(take_runs(&world), 3);
}

#[test]
fn a_new_test_that_needs_its_neighbours_is_tried_with_them() {
    let idle = "def test_new(): assert SEEN and shop.fee(2) == 4\n";
    assert_eq!(proved(&world_with_a_new_test(idle, REBATE).run(&["verify"]).ends(DONE)), [""; 0]);

    let fooled = "def test_new():\n    assert SEEN\n    assert shop.rebate(3) == 2\n";
    let world = world_with_a_new_test(fooled, ANYTHING);
    world.run(&["verify"]).ends(REFUSED).finds("assertion-unbound");
}

#[test]
fn suspect_code_is_probed_with_all_that_the_neighbours_leave_behind() {
    let empty_alone = "def test_new():\n    for size in SEEN: assert shop.rebate(size) == 0\n";
    let world = world_with_a_new_test(empty_alone, ANYTHING);
    world.run(&["verify"]).ends(REFUSED).finds("assertion-unbound");
}

#[test]
fn an_old_namesake_of_a_new_test_proves_nothing_by_being_left_out() {
    let old = "import { describe, it, expect } from 'vitest';\nimport { fee } from './fee.js';\n\
               describe('A', () => {\n  it('works', () => expect(fee(1)).toBe(2));\n});\n\
               it('small', () => expect(fee(2)).toBe(4));\nit('large', () => expect(fee(9)).toBe(18));\n";
    let world = World::new(&files([
        ("package.json", r#"{"type": "module", "scripts": {"test": "vitest run"}}"#),
        (".gitignore", "node_modules\n"),
        ("fee.js", "export const fee = (size) => 2 * size;\n"),
        ("fee.test.js", old),
    ]));
    symlink(tool("node/node_modules"), world.repo.join("node_modules")).unwrap();
    let new = format!("{old}it('works', () => expect(fee(3)).toBe(6));\n");
    let code = "export const fee = (size) => size + size;\n";
    world.write(&files([("fee.js", code), ("fee.test.js", &*new)]));
    assert_eq!(proved(&world.run(&["verify"]).ends(DONE)), [""; 0]);
}

#[test]
fn a_required_proof_has_to_hold_among_the_tests_neighbours() {
    let new = "def test_new(): assert SEEN or shop.fee(0) == 1\n";
    let world = world_with_a_new_test(new, "def fee(size):\n    return max(1, 2 * size)\n");
    world.run(&["verify", "--require-red"]).ends(REFUSED).finds("nothing-proved");
}
