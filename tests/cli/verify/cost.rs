//! How little `verify` runs, and that running less lets nothing through.

use super::*;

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

pub(super) fn take_runs(world: &World) -> usize {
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
