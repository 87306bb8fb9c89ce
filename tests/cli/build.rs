//! One sentence to reviewed code.

use serde_json::{Value, json};

use crate::crash::Crashes;
use crate::projects::{node, python};
use crate::script::{Step, files, idle, swap, writes};
use crate::world::{DONE, REFUSED, WAITING, World};

pub const BUILD: &[&str] = &["build", "make slugs of titles"];
const STORY: &str = "tasks/slugs-for-titles.md";

pub fn sheet(title: &str, file: &str) -> Value {
    let criteria = ["words are joined", "punctuation is dropped", "a title needs a letter"];
    json!({"title": title, "interface": "`slug(title)`", "criteria": criteria, "files": [file]})
}

fn verdict(verdict: &str) -> Value {
    json!({"verdict": verdict, "notes": "THE-REVIEWERS-WORDS"})
}

pub fn approves() -> Step {
    idle().reports(verdict("approve"))
}

fn analyst() -> Step {
    idle().reports(sheet("Slugs for titles", node::SOURCE))
}

pub fn world() -> World {
    let world = node::project().world();
    world.script("analyst", [analyst()]).script("reviewer", [approves()]);
    world
}

fn breaks_an_old_test() -> Step {
    writes(&node::project().green).and(node::OLD_SOURCE, "export const count = () => 0;\n")
}

#[test]
fn four_roles_land_a_story_its_tests_and_its_code() {
    let project = python::project().with("ruff.toml", "").with("src/blog/old.py", "import sys\n");
    let world = project.world();
    let implementer = writes(&project.green).and("src/blog/extra.py", "import os\n");
    world.script(
        "analyst",
        [idle().and("junk.txt", "x").reports(sheet("Slugs for titles", python::SOURCE))],
    );
    world.script("reviewer", [approves()]);
    world.script("implementer", [implementer.reports(json!({"notes": "KEPT-IT-FLAT"}))]);
    let ran = world.play(BUILD).ends(DONE).says("`slug`: 3 assertions").notes("set-aside");

    assert_eq!(world.roles_called(), ["analyst", "test-writer", "implementer", "reviewer"]);
    assert_eq!(world.git("diff --name-only main~2 main~"), format!("{STORY}\n{}", python::TESTS));
    assert!(world.git("log -1 --format=%b").contains("KEPT-IT-FLAT"));
    let told = &world.calls_of("reviewer")[0].prompt;
    assert!(
        told.contains("KEPT-IT-FLAT") && told.contains("src/blog/extra.py is not in the task file"),
        "{told}"
    );
    assert!(told.contains("extra.py:1:8: F401") && !told.contains("old.py"), "{told}");
    assert_eq!(ran.json["calls"][3]["role"], "reviewer");
    world.assert_tidy();
}

#[test]
fn ambiguities_and_criteria_wait_and_the_answers_reach_the_analyst() {
    let world = world();
    let unsure = idle().reports(json!({"ambiguities": ["Are accents KEPT?"]}));
    world.script("analyst", [idle().reports(json!({"title": "no criteria"})), unsure, analyst()]);
    world
        .play(&[BUILD, &["--review-criteria"]].concat())
        .ends(WAITING)
        .finds("ambiguous")
        .says("KEPT");
    assert!(world.calls()[1].prompt.contains("has no `criteria`"));
    world
        .run(&["resume", "--answer", "DROP-THEM"])
        .ends(WAITING)
        .says("AC-2: punctuation is dropped");
    assert_eq!(world.calls()[2].input["answers"], json!(["DROP-THEM"]));
    assert_eq!(world.roles_called(), ["analyst"; 3]);
    world.assert_untouched();
}

#[test]
fn three_bad_reds_wait_and_code_in_red_only_costs_one_of_them() {
    let (world, project) = (world(), node::project());
    world.script("test-writer", [writes(&project.green), idle()]);
    world.play(BUILD).ends(WAITING).finds("no-failing-test");
    assert_eq!(world.calls_of("test-writer").len(), 3);
}

#[test]
fn a_stuck_loop_gets_the_cross_checkers_code_as_a_hint() {
    let (world, project) = (world(), node::project());
    let wrong = || writes(&project.wrong);
    world.script("implementer", [wrong(), wrong(), wrong(), writes(&project.green)]);
    world.script(
        "cross-checker",
        [idle().and(node::SOURCE, &format!("// THE-HINT\n{}", node::GREEN))],
    );
    world.play(BUILD).ends(DONE);
    assert!(world.calls_of("implementer")[3].prompt.contains("THE-HINT"));
    assert_eq!(world.read(node::SOURCE), node::GREEN);
    assert_eq!(world.landed(), ["test", "feat"]);
}

#[test]
fn a_dispute_that_the_cross_checker_cannot_refute_shows_the_assertion() {
    let (world, project) = (world(), node::project());
    let dispute = json!({"outcome": "dispute", "test": "AC-2", "notes": "IMPOSSIBLE"});
    world.script("implementer", [writes(&project.wrong), idle().reports(dispute)]);
    let ran = world.play(BUILD).ends(WAITING).finds("disputed").says("probably wrong");
    assert!(
        ran.json["findings"][0]["failure"]["actual"].as_str().unwrap().contains("ready,-steady!")
    );
    assert_eq!(world.calls_of("cross-checker").len(), 1);
    world.assert_untouched();
}

#[test]
fn a_regression_is_rolled_back_or_patched_as_the_reviewer_says() {
    let world = world();
    let old = node::project().start[node::OLD_SOURCE].clone();
    let finds_red = format!("grep -q 'not implemented' {} || exit 7", node::SOURCE);
    world.script(
        "implementer",
        [breaks_an_old_test(), idle().runs(&finds_red), breaks_an_old_test()],
    );
    let patch = idle().and(node::OLD_SOURCE, &old).reports(verdict("patch"));
    world.script("reviewer", [idle().reports(verdict("rollback")), patch, approves()]);
    world.play(BUILD).ends(DONE);
    assert!(
        world.calls_of("reviewer")[0].input["failures"][0]["test"]
            .as_str()
            .unwrap()
            .contains("counts words")
    );
    assert!(world.calls_of("implementer")[1].prompt.contains("THE-REVIEWERS-WORDS"));
    assert_eq!(
        (world.landed(), world.read(node::OLD_SOURCE)),
        (vec!["test".into(), "feat".into()], old)
    );
}

#[test]
fn a_patch_lands_only_if_it_passes_and_there_are_two_rounds() {
    let (world, project) = (world(), node::project());
    let patch = |code| writes(code).reports(verdict("patch"));
    world.script(
        "reviewer",
        [patch(&project.wrong), patch(&project.refactored), patch(&project.green)],
    );
    world.play(BUILD).ends(DONE).notes("review-dropped");
    assert_eq!(world.landed(), ["test", "feat", "refactor"]);
    assert_eq!(world.read(node::SOURCE), project.refactored[node::SOURCE]);
}

#[test]
fn a_reviewer_without_a_verdict_is_asked_again_and_approves_nothing() {
    let world = world();
    world.script("reviewer", [idle(), idle().reports(json!({"notes": "fine"}))]);
    world.play(BUILD).ends(REFUSED).finds("bad-report");
    assert!(world.calls_of("reviewer")[1].prompt.contains("has no verdict"));
    world.assert_untouched();
    world.script("reviewer", [approves()]).run(&["resume"]).ends(DONE);
}

#[test]
fn code_lands_after_a_dropped_last_patch_only_at_a_persons_word() {
    let world = world();
    world.script("reviewer", [writes(&node::project().wrong).reports(verdict("patch"))]);
    world.play(BUILD).ends(WAITING).says("has not approved");
    world.assert_untouched();
    world.run(&["resume", "--answer", "MY-ADVICE"]).ends(WAITING);
    assert!(world.calls_of("implementer")[1].prompt.contains("MY-ADVICE"));
    let ran = world.run(&["resume"]).ends(DONE);
    assert_eq!(world.landed(), ["test", "feat"]);
    let reviews = ran.json["reviews"].as_array().unwrap();
    assert_eq!(Vec::from_iter(reviews.iter().map(|it| &it["verdict"])), ["patch"; 4]);
}

#[test]
fn a_wide_patch_waits_and_can_be_declined() {
    let world = world();
    let wide = files([("src/a.js", "1;\n"), ("src/b.js", "2;\n"), ("src/c.js", "3;\n")]);
    world.script("reviewer", [writes(&wide).reports(verdict("patch"))]);
    world.play(BUILD).ends(WAITING).finds("wide-patch");
    world.run(&["resume", "--answer", "no"]).ends(DONE);
    assert_eq!(world.landed(), ["test", "feat"]);
}

#[test]
fn code_that_the_reviewer_rejects_twice_does_not_land() {
    let world = world();
    world.script("reviewer", [idle().reports(verdict("rollback"))]);
    world.play(BUILD).ends(WAITING).says("THE-REVIEWERS-WORDS");
    assert_eq!(world.calls_of("implementer").len(), 2);
    world.assert_untouched();
}

#[test]
fn added_tests_have_to_reach_the_uncovered_lines() {
    let project = python::project();
    let world = project.world();
    let guarded = swap(
        python::GREEN,
        "    words = []\n",
        "    if len(title) > 99:\n        raise OverflowError\n    words = []\n",
    );
    let more = |body: &str| {
        idle().and(python::TESTS, &format!("{}\n\ndef test_more():\n    {body}\n", python::RED))
    };
    let beside_the_point = more("assert slug('a b') == 'a-b'");
    let reaches = more("with pytest.raises(OverflowError):\n        slug('a' * 100)")
        .runs(&format!("sed -i s/Garden/garden/ {}", python::TESTS));
    world
        .script("analyst", [analyst()])
        .script("implementer", [idle().and(python::SOURCE, &guarded)]);
    world.script("test-writer", [writes(&project.red), beside_the_point, reaches]);
    world.script("reviewer", [idle().reports(verdict("add_tests")), approves()]);
    let with_leave = [BUILD, &["--allow", python::TESTS]].concat();
    world
        .play(&with_leave)
        .ends(WAITING)
        .finds("old-test-changed")
        .says("reach none of src/blog/slug.py:3");
    world.run(&["resume"]).ends(DONE);
    let uncovered: Vec<_> = world
        .calls_of("reviewer")
        .into_iter()
        .map(|call| call.input["uncovered"].clone())
        .collect();
    assert_eq!(uncovered, [json!({python::SOURCE: [3]}), json!({})]);
    assert_eq!(world.landed(), ["test", "feat", "test"]);
}

#[test]
fn code_outlives_added_tests_that_are_sent_back() {
    let (world, red) = (world(), &node::project().red[node::TESTS]);
    let more = |slug: &str| {
        let test = format!("test('more', () => assert.equal(slug('a_b'), '{slug}'));\n");
        idle().and(node::TESTS, &format!("{red}{test}"))
    };
    let dispute = || idle().reports(json!({"outcome": "dispute", "test": "more"}));
    let splits = "sed -i 's/split(\" \")/split(\\/[ _]\\/)/' src/slug.js";
    world.script("test-writer", [idle().and(node::TESTS, red), more("no"), more("a-b")]);
    let mends = dispute().runs(splits);
    world.script("implementer", [idle().and(node::SOURCE, node::GREEN), mends, idle()]);
    world.script("cross-checker", [dispute()]);
    world.script("reviewer", [idle().reports(verdict("add_tests")), approves()]);
    world.play(BUILD).ends(WAITING).finds("disputed");
    world.run(&["resume", "--rewrite-tests", "--answer", "it is a-b"]).ends(DONE);
    assert_eq!(world.read(node::SOURCE), swap(node::GREEN, "split(\" \")", "split(/[ _]/)"));
    assert_eq!(world.landed(), ["test", "feat", "test", "feat"]);
}

#[test]
fn the_strong_tier_judges_and_takes_the_last_attempt() {
    let (world, project) = (world(), node::project());
    let strong = format!(
        "cmd:echo $PROVEGREEN_ROLE >> $OUTSIDE/strong; {}",
        world.agent().trim_start_matches("cmd:")
    );
    world.write(&files([(
        "provegreen.toml",
        &format!("[roles]\nstrong = {strong:?}\n[budget]\nescalate = true\n"),
    )]));
    world.script("implementer", [writes(&project.wrong), writes(&project.green)]);
    world.play(&[BUILD, &["--attempts", "2"]].concat()).ends(DONE);
    assert_eq!(world.sh("cat ../strong"), "analyst\nimplementer\nreviewer");
}

#[test]
fn a_host_can_play_every_role_and_is_offered_the_examiners_turn_with_the_implementers() {
    let (world, project) = (world(), node::project());
    let mut ran = world.run(&[BUILD, &["--agent", "host", "--exam", "always"]].concat());
    let turns = [
        ("analyst", files([]), sheet("Slugs for titles", node::SOURCE)),
        ("test-writer", project.red, json!({})),
        ("implementer", project.green, json!({})),
        ("reviewer", project.refactored, verdict("patch")),
        ("reviewer", files([]), verdict("approve")),
    ];
    for (role, work, report) in turns {
        let next = ran.ends(WAITING).json["next"].take();
        let turn = &next[0];
        assert_eq!(turn["role"], role);
        world.write(&work);
        std::fs::write(turn["output"].as_str().unwrap(), report.to_string()).unwrap();
        if role == "implementer" {
            assert_eq!(next[1]["role"], "examiner");
            let root = std::path::Path::new(next[1]["root"].as_str().unwrap());
            let seen = std::fs::read_to_string(root.join(node::SOURCE)).unwrap();
            assert_eq!(seen, project.start[node::SOURCE]);
            project.exam.iter().for_each(|(it, text)| std::fs::write(root.join(it), text).unwrap());
        }
        ran = world.run(&["resume"]);
    }
    ran.ends(DONE).says("1 unseen test passed");
    assert_eq!(world.landed(), ["test", "feat", "refactor"]);
    world.assert_tidy();
}

#[test]
fn a_build_killed_at_every_step_ends_as_an_undisturbed_one_does() {
    let new_world = || {
        let (world, project) = (world(), node::project());
        let dispute = idle().reports(json!({"outcome": "dispute"}));
        world.script("implementer", [dispute, writes(&project.green)]);
        world.script("cross-checker", [writes(&project.green)]);
        world.script(
            "reviewer",
            [writes(&project.refactored).reports(verdict("patch")), approves()],
        );
        world
    };
    Crashes::of(&new_world, BUILD, DONE).survive_in_a_row();
}
