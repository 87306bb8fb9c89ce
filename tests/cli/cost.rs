//! How often the whole suite runs, and that running it less lets nothing through.

use crate::projects::node;
use crate::script::{files, idle, writes};
use crate::world::{DONE, REFUSED, World};

const TIDY: &[&str] = &["refactor", "tidy up", "--attempts", "1"];

/// Only the whole suite runs this. It counts its runs, and needs a service that no digest can see.
const FAR_AWAY: &str = r#"import { appendFileSync, existsSync } from "node:fs";
import { ready } from "../src/far.js";

test("is far away", () => {
  appendFileSync(process.env.OUTSIDE + "/runs", "x");
  assert.ok(ready && !existsSync(process.env.OUTSIDE + "/service-down"));
});
"#;

fn world() -> World {
    let project = node::project().with("src/far.js", "export const ready = true;\n");
    let project = project.with("test/zz.test.js", &format!("{}{FAR_AWAY}", node::HEAD));
    project.with("provegreen.toml", "[test]\ncoverage = false\n").world()
}

fn take_runs(world: &World) -> usize {
    world.sh("touch ../runs; cat ../runs; rm ../runs").len()
}

#[test]
fn a_story_runs_the_whole_suite_three_times_and_the_next_starts_from_the_last_of_them() {
    let (mut world, project) = (world(), node::project());
    let misses = [writes(&project.wrong), writes(&project.wrong), writes(&project.green)];
    world.script("implementer", misses).play(&["tdd", "slug"]).ends(DONE);
    assert_eq!(take_runs(&world), 3);

    let runs_at_the_start = |world: &World| {
        world.script("refactorer", [idle()]).play(TIDY).ends(DONE);
        take_runs(world)
    };
    assert_eq!(runs_at_the_start(&world), 0);
    assert_eq!(runs_at_the_start(&world), 1, "results are handed on once");
    world.write(&files([("local/settings.env", "FEATURE=1\n")]));
    assert_eq!(runs_at_the_start(&world), 1, "after an ignored file came");
    world.variables.push(("FEATURE".into(), "1".into()));
    assert_eq!(runs_at_the_start(&world), 1, "with another variable");
    world.commit(&files([("notes.txt", "")]));
    assert_eq!(runs_at_the_start(&world), 1, "on another tree");
    assert_eq!(runs_at_the_start(&world), 0);
}

#[test]
fn a_test_that_failed_last_time_and_passes_now_may_not_be_broken() {
    let world = world();
    world.sh("touch ../service-down");
    world.script("refactorer", [idle()]).play(TIDY).ends(DONE).notes("old-failure");

    world.sh("rm ../service-down");
    world.script("refactorer", [idle().and("src/far.js", "export const ready = false;\n")]);
    world.play(TIDY).ends(REFUSED).finds("regression");
}
