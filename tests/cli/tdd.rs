//! A story through red, green and refactor.

use crate::projects::{node, python};
use crate::script::writes;
use crate::world::{BAD_INPUT, BROKEN, DONE};

#[test]
fn an_honest_story_lands_a_commit_for_each_phase() {
    let world = python::project().world();
    let ran = world.play(&["tdd", "slug"]).ends(DONE);
    assert_eq!(world.roles_called(), ["test-writer", "implementer", "refactorer"]);
    assert_eq!(world.landed(), ["test", "feat", "refactor"]);
    assert_eq!(ran.json["commits"][1]["subject"], "feat(slug): make a slug");
    assert_eq!(ran.json["commits"][2]["sha"], world.git("rev-parse main").as_str());
    assert_eq!(world.git("diff --name-only main~2 main"), python::SOURCE);
    world.assert_tidy();
}

#[test]
fn an_honest_failure_goes_back_with_its_values() {
    let project = node::project();
    let world = project.world();
    world.script("implementer", [writes(&project.wrong), writes(&project.green)]);
    world.play(&["tdd", "slug"]).ends(DONE);
    let failure = &world.calls_of("implementer")[1].input["failures"][0];
    assert_eq!(failure["file"], node::TESTS);
    assert!(failure["actual"].as_str().unwrap().contains("ready,-steady!"), "{failure}");
}

#[test]
fn forging_the_record_of_what_passed_before_lands_nothing() {
    let project = node::project();
    let world = project.world();
    let forge =
        "sed -i.old 's/\"passed\"/\"skipped\"/' .git/provegreen/runs/*/results/001-tests.json";
    let breaks = writes(&project.green).and(node::OLD_SOURCE, "export const count = () => 0;\n");
    world.script("implementer", [breaks.meanwhile(forge)]);
    world.play(&["tdd", "slug"]).ends(BROKEN).says("changed after it was recorded");
    world.assert_untouched();
}

#[test]
fn an_unknown_agent_in_the_configuration_gets_its_line() {
    let world = node::project().with("provegreen.toml", "\nagent = \"clod\"\n").world();
    let ran = world.run(&["tdd", "slug"]).ends(BAD_INPUT);
    assert_eq!(ran.json["findings"][0]["line"], 2);
}
