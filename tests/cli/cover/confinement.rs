//! Mutants write only to their copy, a temporary folder and build caches.

use super::{GOOD, QUICK, SOURCE, cover, world_with};
use crate::script::files;
use crate::world::{DONE, World};

const NO_LANDLOCK: (&str, &str) = ("PROVEGREEN_TEST_NO_LANDLOCK", "1");

/// Each mutant of the condition makes a real run of the test's dry one.
fn purging_world() -> World {
    let code = "const fs = require('node:fs');\nexports.fee = function fee(file, isDry) {\n  \
                if (!isDry) fs.rmSync(file);\n};\n";
    let test = "test('a dry run', () => {\n  const fs = require('node:fs');\n  \
                fs.writeFileSync(require('node:os').tmpdir() + '/own', '');\n  \
                const file = process.env.HOME + '/.cache/exports.csv';\n  \
                fee(file, true);\n  assert.ok(fs.existsSync(file));\n});\n";
    let world = world_with(&[test]);
    world.commit(&files([(SOURCE, code)]));
    world.sh("mkdir ~/.cache; echo mine > ~/.cache/exports.csv");
    world
}

fn deletes_nothing(world: &World) {
    let ran = cover(world).ends(DONE);
    assert_eq!(ran.json["mutants"]["killed"], 1, "{}", ran.text);
    assert_eq!(world.sh("cat ~/.cache/exports.csv"), "mine");
}

fn without_landlock(mut world: World) -> World {
    world.variables.push((NO_LANDLOCK.0.into(), NO_LANDLOCK.1.into()));
    world
}

#[test]
fn a_mutant_deletes_nothing_outside_its_copy() {
    deletes_nothing(&purging_world());
}

#[test]
#[cfg(target_os = "linux")]
fn nor_does_it_under_bubblewrap() {
    deletes_nothing(&without_landlock(purging_world()));
}

#[test]
#[cfg(target_os = "linux")]
fn without_any_sandbox_only_mutants_of_code_that_cannot_write_are_run() {
    let without_any = |world| {
        let mut world = without_landlock(world);
        world.break_bubblewrap();
        world
    };
    let world = without_any(purging_world());
    let ran = cover(&world).ends(DONE).notes("check-unavailable").says("has no sandbox");
    assert_eq!(ran.json["mutants"]["total"], 0);
    assert_eq!(world.sh("cat ~/.cache/exports.csv"), "mine");
    assert_eq!(cover(&without_any(world_with(&[GOOD]))).ends(DONE).json["mutants"]["killed"], 1);
}

#[test]
fn a_test_that_has_to_write_elsewhere_kills_nothing_until_that_place_is_opened() {
    let test = "test('keeps a note', () => {\n  \
                require('node:fs').writeFileSync(process.env.HOME + '/notes/last', '');\n  \
                assert.equal(fee(2), 6);\n});\n";
    for (settings, killed) in [("", 0), ("sandbox_writable = ['~/notes']\n", 1)] {
        let world = world_with(&[test]);
        world.commit(&files([("provegreen.toml", &format!("{settings}{QUICK}"))]));
        world.sh("mkdir ~/notes");
        let ran = cover(&world).ends(DONE);
        assert_eq!(ran.json["mutants"]["killed"], killed, "{}", ran.text);
        assert_eq!(ran.text.contains("under `sandbox_writable`"), killed == 0);
    }
}
