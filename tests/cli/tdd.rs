//! A story through red, green and refactor.

use crate::projects::{node, python};
use crate::script::writes;
use crate::world::DONE;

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
