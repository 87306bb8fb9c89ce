//! Old lines that a change rewrites, and that no test holds.

use super::file;
use crate::projects::node::{self, GREEN, HEAD, SOURCE};
use crate::script::{Step, files, idle, swap};
use crate::world::{DONE, REFUSED, WAITING, World};

const FEE: &str = "src/fee.js";
const OLD: &str = "export function fee(total) {\n  if (total >= 50) return 0;\n  return 5;\n}\n";
const ONCE: &[&str] = &["green", "--attempts", "1"];

fn tests(body: &str) -> String {
    format!("{HEAD}import {{ fee }} from '../src/fee.js';\n{body}\n")
}

/// `green`, whose implementer also turns the fee's code into `new`. Its tests miss the boundary.
fn world(new: &str, examiner: Step) -> World {
    let held = tests("test('fee', () => assert.deepEqual([fee(10), fee(90)], [5, 0]));");
    let project = node::project().failing().with(FEE, OLD).with("test/fee.test.js", &held);
    let world = project.world().thorough();
    world.script("implementer", [file(SOURCE, GREEN).and(FEE, new)]).script("examiner", [examiner]);
    world
}

#[test]
fn a_rewrite_has_to_pass_the_pins() {
    let pin = file("test/pin.test.js", &tests("test('edge', () => assert.equal(fee(50), 0));"));
    let world = world(&swap(OLD, ">=", ">"), pin);
    world.play(ONCE).ends(REFUSED).finds("behaviour-changed");
    assert!(world.calls_of("examiner")[0].prompt.contains("`>=` becomes `>`"));
    world.script("implementer", [file(FEE, &swap(OLD, "total >= 50", "!(total < 50)"))]);
    world.run(&["resume"]).ends(DONE).says("1 test of the old behaviour passed");
    assert_eq!(world.calls_of("examiner").len(), 1);
}

#[test]
fn without_a_pin_a_person_is_asked_about_a_decision_that_is_gone() {
    let world = world(&swap(OLD, ">=", ">"), idle());
    world.play(ONCE).ends(WAITING).finds("untested-rewrite").says("total >= 50");
    world.run(&["resume"]).ends(DONE);
}

#[test]
fn what_the_tests_need_or_is_only_renamed_costs_no_call() {
    let mut world = world(&OLD.replace("total", "sum").replace(">= 50", "> 60"), idle());
    let wanted = tests("test('dearer', () => assert.equal(fee(60), 5));");
    world.base = world.commit(&files([("test/dearer.test.js", &wanted)]));
    world.play(ONCE).ends(DONE);
    assert_eq!(world.roles_called(), ["implementer"]);
}
