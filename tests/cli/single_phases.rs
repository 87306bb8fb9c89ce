//! `green` for a person's own tests, and `refactor`.

use crate::projects::{node, python};
use crate::script::{files, idle, swap, writes};
use crate::world::{BAD_INPUT, DONE, REFUSED, World};

#[test]
fn uncommitted_tests_of_a_missing_module_land_as_red() {
    let mut project = python::project();
    project.start.remove(python::SOURCE);
    let world = project.world();
    let skipped = "\n\n@pytest.mark.skip\ndef test_ac4():\n    assert slug('&') == 'and'\n";
    let unnamed = "\n\ndef test_later():\n    assert slug('+') == 'plus'\n";
    world.write(&files([(python::TESTS, &format!("{}{skipped}{unnamed}", python::RED))]));
    world.play(&["green", "test_ac"]).ends(DONE).says("test_later failed before");
    assert_eq!(world.landed(), ["test", "feat"]);
    assert_eq!(world.git("diff --name-only main~2 main~"), python::TESTS);
    world.assert_tidy();
}

#[test]
fn only_the_named_tests_have_to_pass() {
    let project = node::project().failing();
    let world = project.world();
    world.script("implementer", [writes(&project.wrong)]);
    world.play(&["green", "AC-9"]).ends(BAD_INPUT).says("AC-1 joins words");
    world.play(&["green", "AC-1"]).ends(DONE).notes("old-failure");
    assert_eq!(world.landed(), ["feat"]);
}

#[test]
fn the_same_command_starts_afresh_once_the_tests_have_changed() {
    let project = node::project();
    let world = project.world();
    world.play(&["green"]).ends(BAD_INPUT).says("no test fails");
    world
        .commit(&files([(node::TESTS, &swap(&project.red[node::TESTS], "ready-steady", "wrong"))]));
    world.play(&["green", "--attempts", "1"]).ends(REFUSED);
    world.commit(&project.red);
    world.play(&["green"]).ends(DONE);
    world.assert_tidy();
}

#[test]
fn inline_rust_tests_with_a_stub_are_a_red() {
    let with_body = |body: &str| {
        format!(
            "pub fn double(number: u32) -> u32 {{\n    {body}\n}}\n\n#[cfg(test)]\nmod tests {{\n    \
             #[test]\n    fn doubles() {{\n        assert_eq!(super::double(21), 42);\n    }}\n}}\n"
        )
    };
    let manifest = "[package]\nname = \"twice\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
    let world = World::new(&files([
        ("Cargo.toml", manifest),
        ("src/lib.rs", ""),
        (".gitignore", "target\n"),
    ]));
    world.write(&files([("src/lib.rs", &with_body("number + 1"))]));
    world.play(&["green"]).ends(BAD_INPUT).says("src/lib.rs");
    world.write(&files([("src/lib.rs", &with_body("todo!()"))]));
    world.script("implementer", [idle().and("src/lib.rs", &with_body("number + number"))]);
    world.play(&["green"]).ends(DONE);
    assert_eq!(world.landed(), ["test", "feat"]);
    world.assert_tidy();
}

#[test]
fn a_refactoring_keeps_the_suite_green_and_needs_no_helpers() {
    let project = node::project().failing().with(node::SOURCE, node::GREEN);
    let world = project.world();
    let renamed = idle().and(node::SOURCE, &swap(node::GREEN, "clean", "letters"));
    world.script("refactorer", [writes(&project.wrong), renamed]);
    world.play(&["refactor", "name things well"]).ends(DONE);
    assert!(world.calls()[0].prompt.contains("name things well"));
    assert_eq!(world.landed(), ["refactor"]);
    assert!(world.read(node::SOURCE).contains("letters"));
}

#[test]
fn a_run_that_lands_nothing_leaves_the_uncommitted_configuration() {
    let world = node::project().world();
    world.script("refactorer", [idle()]);
    world.write(&files([("provegreen.toml", "# mine\n")]));
    world.play(&["refactor", "tidy"]).ends(DONE);
    assert_eq!(world.git("rev-parse main"), world.base);
    assert_eq!(world.read("provegreen.toml"), "# mine\n");
}
