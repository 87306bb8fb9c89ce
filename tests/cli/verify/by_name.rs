//! New tests run without the others of their file, unless those could change the verdict.

use std::os::unix::fs::symlink;

use super::cost::take_runs;
use super::*;
use crate::world::tool;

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
fn a_proof_has_to_hold_among_the_tests_neighbours() {
    let new = "def test_new(): assert SEEN or shop.fee(0) == 1\n";
    let world = world_with_a_new_test(new, "def fee(size):\n    return max(1, 2 * size)\n");
    assert_eq!(proved(&world.run(&["verify"]).ends(DONE)), [""; 0]);
    world.run(&["verify", "--require-red"]).ends(REFUSED).finds("nothing-proved");
}

/// The same with Vitest. The `code` replaces the old.
fn vitest_with_a_new_test(new: &str, code: &str) -> World {
    let old = r#"import { writeSync } from "node:fs";
import { describe, it, expect } from "vitest";
import * as shop from "./shop.js";

describe("A", () => {
  it("works", () => expect(shop.fee(1)).toBe(2));
});
it("prints", () => expect(writeSync(2, "a neighbour ran\n")).toBe(16));
it("large", () => expect(shop.fee(9)).toBe(18));
"#;
    let world = World::new(&files([
        ("package.json", r#"{"type": "module", "scripts": {"test": "vitest run"}}"#),
        (".gitignore", "node_modules\n"),
        ("shop.js", FEE),
        ("shop.test.js", old),
    ]));
    symlink(tool("node/node_modules"), world.repo.join("node_modules")).unwrap();
    world.write(&files([("shop.js", code), ("shop.test.js", &*format!("{old}{new}"))]));
    world
}

const FEE: &str = "export const fee = (size) => 2 * size;\n";

#[test]
fn an_old_namesake_of_a_new_test_proves_nothing_by_being_left_out() {
    let new = "it('works', () => expect(shop.fee(3)).toBe(6));\n";
    let world = vitest_with_a_new_test(new, &swap(FEE, "2 * size", "size + size"));
    assert_eq!(proved(&world.run(&["verify"]).ends(DONE)), [""; 0]);
}

#[test]
fn mutants_that_the_new_test_notices_meet_none_of_its_neighbours() {
    let new = "it('takes one off', () => expect(shop.rebate(3)).toBe(2));\n";
    let world = vitest_with_a_new_test(new, &format!("{FEE}export const rebate = (n) => n - 1;\n"));
    let ran = world.run(&["verify", "--mutants", "9"]).ends(DONE);
    assert_ne!(ran.json["mutants"]["killed"], 0);
    let logs = world.sh(&format!("cd {}/logs; grep -l 'a neighbour ran' *", ran.json["record"]));
    assert!(logs.contains("tests") && !logs.contains("mutants"), "{logs}");
}

#[test]
fn tests_in_a_group_of_the_projects_own_that_hands_them_a_value_are_probed() {
    let new = "function withSize(title, body) { describe(title, () => body(3)); }\n\
               withSize('rebate', (size) => { it('takes one off', () => expect(shop.rebate(size)).toBe(2)); });\n";
    let world = vitest_with_a_new_test(new, &format!("{FEE}export const rebate = (n) => n - 1;\n"));
    world.run(&["verify"]).ends(DONE).says("1 test failed when given wrong expectations");
}
