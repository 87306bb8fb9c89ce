//! A test that does not pass in the copy is tried in the checkout before it counts as an old failure.

use crate::ignored_files::{ONE_TRY, with_old_tests_that};
use crate::projects::node::{OLD_TESTS, TESTS};
use crate::projects::python;
use crate::script::files;
use crate::world::{BAD_INPUT, BROKEN, DONE, REFUSED, World};

/// Its old tests fail unless `place` holds `on`, and do not say so. They also delete a file.
fn with_a_silent_need(place: &str) -> World {
    let line = format!(
        "let switched; try {{ switched = fs.readFileSync('{place}', 'utf8'); \
         fs.rmSync('local/precious'); }} catch {{}}\nif (switched !== 'on') throw Error('off');"
    );
    let world = with_old_tests_that(&line, "[worktree]\nomit = ['local']\n");
    world.write(&files([("local/precious", "mine")]));
    world
}

#[test]
fn a_test_that_passes_only_in_the_checkout_is_an_error_whatever_it_says() {
    for weaken in [|_: &mut World| (), World::break_bubblewrap, World::forbid_namespaces] {
        let mut world = with_a_silent_need("local/switch");
        world.write(&files([("local/switch", "on"), ("notes.txt", "uncommitted")]));
        weaken(&mut world);
        world.play(ONE_TRY).ends(BROKEN).says("pass in your checkout").says("counts words");
        assert_eq!(world.read("local/precious"), "mine");
    }
}

/// Its old tests need `local/switch`, and then write beside it.
#[cfg(target_os = "linux")]
fn with_a_need_and_a_write() -> World {
    let line = "import needy from 'node:test';\n\
                needy('uses the switch', () => {\n\
                  if (!fs.existsSync('local/switch')) throw Error('off');\n\
                  fs.writeFileSync('local/switch', 'used');\n\
                });";
    let world = with_old_tests_that(line, "[worktree]\nomit = ['local']\n");
    world.write(&files([("local/switch", "mine")]));
    world
}

#[test]
#[cfg(target_os = "linux")]
fn a_test_that_writes_in_the_project_is_tried_without_bubblewrap() {
    let mut world = with_a_need_and_a_write();
    world.break_bubblewrap();
    world.play(ONE_TRY).ends(BROKEN).says("pass in your checkout").says("uses the switch");
    assert_eq!(world.read("local/switch"), "mine");
}

#[test]
#[cfg(target_os = "linux")]
fn a_test_that_cannot_be_tried_is_an_old_failure_only_on_the_users_word() {
    let mut world = with_a_need_and_a_write();
    world.forbid_namespaces();
    // It is not excused where it has to pass.
    world.play(ONE_TRY).ends(REFUSED).says("uses the switch fails");
    world.run(&["abort"]);
    let ran = world.play(&["green", TESTS]).ends(BROKEN);
    ran.says("were not seen to do the same").says("worktree.known_failures");
    assert_eq!(world.read("local/switch"), "mine");
    let config = format!("[worktree]\nomit = ['local']\nknown_failures = ['{OLD_TESTS}']\n");
    world.write(&files([("provegreen.toml", &*config)]));
    world.run(&["resume"]).ends(DONE).notes("old-failure");
}

#[test]
#[cfg(target_os = "linux")]
fn a_regression_that_fails_just_as_the_copy_does_is_no_old_failure() {
    let line = "import needy from 'node:test';\n\
                const reads = (file) => fs.existsSync(file) && fs.readFileSync(file, 'utf8');\n\
                needy('is on', () => { if (reads('local/a') !== reads('b')) throw Error('off'); });";
    for weaken in [|_: &mut World| (), World::break_bubblewrap] {
        let mut world = with_old_tests_that(line, "[worktree]\nomit = ['local']\n");
        world.commit(&files([("b", "on")]));
        world.write(&files([("local/a", "on"), ("b", "broken"), ("new.js", "")]));
        weaken(&mut world);
        let ran = world.run(&["verify"]).ends(BROKEN).says("pass in your checkout").says("is on");
        ran.says("verify --allow provegreen.toml");
        assert_eq!(world.sh("cat b; ls new.js"), "brokennew.js");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn an_old_failure_that_needs_a_build_and_names_a_random_value_is_only_that() {
    let line = "import needy from 'node:test';\nimport '../dist/built.js';\n\
                needy('is lucky', () => { throw Error(`drew ${Math.random()}`); });";
    let world = with_old_tests_that(line, "[test]\nbefore = 'mkdir -p dist; :>dist/built.js'\n");
    world.write(&files([("README.md", "new")]));
    world.run(&["verify"]).ends(DONE).notes("old-failure");
    assert!(!world.repo.join("dist").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn a_test_that_first_writes_outside_the_project_is_tried_to_its_end() {
    let line = "import needy from 'node:test';\n\
                needy('logs', () => {\n\
                  fs.appendFileSync(process.env.OUTSIDE + '/log', 'x');\n\
                  if (!fs.existsSync('local/a')) throw Error('off');\n\
                });";
    let mut world = with_old_tests_that(line, "[worktree]\nomit = ['local']\n");
    world.write(&files([("local/a", ""), ("README.md", "new")]));
    world.break_bubblewrap();
    world.run(&["verify"]).ends(BROKEN).says("pass in your checkout").says("logs");
}

#[test]
fn a_python_file_that_skips_itself_only_in_the_copy_is_an_error() {
    let test = "import os, pytest\nif not os.path.exists('local/a'):\n    \
                pytest.skip('no data', allow_module_level=True)\ndef test_reads(): pass\n";
    let project = python::project().with("tests/test_data.py", test).with(".gitignore", "local/\n");
    let world = project.with("provegreen.toml", "[worktree]\nomit = ['local']\n").world();
    world.write(&files([("local/a", ""), ("README.md", "new")]));
    world.run(&["verify"]).ends(BROKEN).says("pass in your checkout").says("test_reads");
}

#[test]
fn a_test_that_skips_itself_only_in_the_copy_is_an_error() {
    let line = "import needy from 'node:test';\n\
                needy('reads the data', { skip: !fs.existsSync('local/data') }, () => {});";
    let world = with_old_tests_that(line, "[worktree]\nomit = ['local']\n");
    world.write(&files([("local/data", "")]));
    world.play(ONE_TRY).ends(BROKEN).says("pass in your checkout").says("reads the data");
    world.sh("rm local/data");
    world.run(&["resume"]).ends(DONE);
}

#[test]
fn a_test_that_only_an_uncommitted_edit_mends_is_an_old_failure() {
    let world = with_a_silent_need("switch.txt");
    world.commit(&files([("switch.txt", "off")]));
    world.write(&files([("switch.txt", "on")]));
    world.play(&["refactor", "tidy"]).ends(BAD_INPUT).says("no test passes here");
}

#[test]
#[cfg(target_os = "linux")]
fn the_copy_can_be_written_in_a_trial_and_the_checkout_gets_a_cache_of_its_own() {
    let line = "fs.mkdirSync('local', { recursive: true });\n\
                if (fs.readFileSync('switch.txt', 'utf8') !== 'on') throw Error('off');";
    let mut world = with_old_tests_that(line, "[worktree]\nomit = ['local']\n");
    world.commit(&files([("switch.txt", "off")]));
    world.write(&files([("switch.txt", "on"), ("local/a", ""), ("token.txt", "private")]));
    world.forbid_namespaces();
    world.play(&["refactor", "tidy"]).ends(BAD_INPUT).says("no test passes here");
    assert_eq!(world.sh("git cat-file -e $(git hash-object token.txt) || echo absent"), "absent");
    assert_ne!(world.sh("find ../home -path '*.cache/checkout'"), "");
}
