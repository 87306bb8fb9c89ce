//! Every way in which a run waits for a person, and every way on.

use serde_json::json;

use crate::projects::node::{self, OLD_SOURCE, SOURCE, TESTS};
use crate::projects::{Project, STORY, python};
use crate::script::{Step, files, idle, swap, writes};
use crate::world::{BAD_INPUT, DONE, REFUSED, Ran, WAITING, World};

const STORY_FILE: &str = "tasks/slug.md";
const ONE_MORE: &str = "test(\"trims\", () => {\n  assert.equal(slug(\" A \"), \"a\");\n});\n";

/// The refactorer is left idle, since its phase shows nothing about pauses.
fn short_story(project: &Project) -> World {
    let world = project.world();
    world.script("refactorer", [idle().reports(json!({"outcome": "nothing_to_extract"}))]);
    world
}

fn with_uncommitted_story() -> World {
    let mut project = node::project();
    project.start.remove(STORY_FILE);
    let world = short_story(&project);
    world.write(&files([(STORY_FILE, STORY)]));
    world
}

fn review(world: &World) -> Ran {
    world.play(&["tdd", "slug", "--review-tests"]).ends(WAITING)
}

/// Runs the command that the output gives for amending, and adds a test.
fn amend(world: &World, ran: &Ran) {
    world.sh(&ran.way_on("git switch"));
    world.write(&files([(TESTS, &(world.read(TESTS) + ONE_MORE))]));
}

fn dispute() -> Step {
    idle().reports(json!({"outcome": "dispute", "test": "AC-2", "notes": "commas should stay"}))
}

fn assert_amendment_landed(world: &World) {
    assert_eq!(world.landed(), ["test", "feat"]);
    assert!(world.git(&format!("show main~:{TESTS}")).contains("trims"));
    assert_eq!(world.calls_of("test-writer").len(), 1);
    world.assert_tidy();
}

#[test]
fn a_review_can_send_the_tests_back_and_the_same_command_goes_on() {
    let world = short_story(&node::project());
    let ran = review(&world);
    world.assert_untouched();
    assert!(world.sh(&ran.way_on("git show")).contains("AC-1 joins words"));
    world.run(&["resume", "--answer", "test digits too"]).ends(WAITING);
    assert!(world.calls_of("test-writer")[1].prompt.contains("test digits too"));
    world.git(&format!("branch -D provegreen/{}", ran.json["run"].as_str().unwrap()));
    world.play(&["tdd", "slug", "--review-tests"]).ends(DONE);
    assert_eq!(world.landed(), ["test", "feat"]);
    world.run(&["abort"]).ends(BAD_INPUT).says("has ended");
}

#[test]
fn an_abort_keeps_red_reachable_and_gives_the_story_back() {
    let world = with_uncommitted_story();
    amend(&world, &review(&world));
    let ran = world.run(&["abort"]).ends(DONE);
    assert_eq!(world.git("branch --format='%(HEAD)%(refname:short)'"), "*main");
    assert_eq!(world.git("status --porcelain -uall"), format!("?? {STORY_FILE}"));
    assert!(world.sh(&ran.way_on("git log")).contains("trims"));
    assert!(world.git("log -p --all").contains("trims"));
    world.run(&["resume"]).ends(BAD_INPUT).says("has ended");
}

#[test]
fn uncommitted_edits_on_the_runs_branch_amend_red() {
    let world = with_uncommitted_story();
    amend(&world, &review(&world));
    let ran = world.run(&["resume"]).ends(DONE);
    assert_amendment_landed(&world);
    assert_eq!(world.read(STORY_FILE), STORY);
    assert!(!ran.codes("notes").contains(&"set-aside"), "{}", ran.text);
}

#[test]
fn an_amendment_that_is_no_valid_red_is_refused_and_can_be_mended() {
    let world = short_story(&node::project());
    amend(&world, &review(&world));
    world.sh(&format!("echo 'test(' >>{TESTS}; git commit -qam mine; git switch -q main"));
    let ran = world.run(&["resume"]).ends(REFUSED).finds("invalid-test");
    world.assert_untouched();
    world.sh(&format!(
        "{} && sed -i '$d' {TESTS} && git commit -qam mended",
        ran.way_on("git switch")
    ));
    world.run(&["resume"]).ends(DONE);
    assert_amendment_landed(&world);
}

#[test]
fn an_amendment_in_another_worktree_counts_once_it_is_committed() {
    let world = short_story(&node::project());
    let run = review(&world).json["run"].as_str().unwrap().to_owned();
    world.git(&format!("worktree add -q ../other provegreen/{run}"));
    world.write(&files([(
        &format!("../other/{TESTS}"),
        &(node::project().red[TESTS].clone() + ONE_MORE),
    )]));
    world.run(&["resume"]).ends(BAD_INPUT).says("other has uncommitted changes");
    world.git("-C ../other commit -qam mine");
    world.run(&["resume"]).ends(DONE);
    assert_amendment_landed(&world);
}

#[test]
fn the_users_other_work_is_no_part_of_an_amendment() {
    let world = with_uncommitted_story();
    let ran = review(&world);
    world.sh(&format!(
        "echo '// mine' >>{OLD_SOURCE}; mkdir plans; echo mine >plans/a.md; sleep 0.1"
    ));
    amend(&world, &ran);
    world.write(&files([("test/more.txt", "")]));
    world.run(&["resume"]).ends(DONE).says("plans/a.md");
    assert!(world.git(&format!("show main~:{TESTS}")).contains("trims"));
    world.git("show main~:test/more.txt");
    assert_eq!(world.git("status --porcelain"), format!(" M {OLD_SOURCE}\n?? plans/"));
}

#[test]
fn a_dispute_is_answered_then_sent_to_the_test_writer() {
    let project = node::project();
    let world = short_story(&project);
    world.script("implementer", [dispute(), dispute(), writes(&project.green)]);
    world.play(&["tdd", "slug"]).ends(WAITING).finds("disputed").says("commas should stay");
    world.assert_untouched();
    world.run(&["resume", "--answer", "they must go"]).ends(WAITING);
    assert!(world.calls_of("implementer")[1].prompt.contains("they must go"));
    world.run(&["resume", "--rewrite-tests", "--answer", "use a colon"]).ends(DONE);
    let prompt = &world.calls_of("test-writer")[1].prompt;
    assert!(prompt.contains("use a colon") && prompt.contains("commas should stay"), "{prompt}");
}

#[test]
fn a_test_edit_that_came_with_a_dispute_is_not_held_against_the_next_attempt() {
    let project = node::project().failing();
    let world = project.world();
    let edited = dispute().and(TESTS, &swap(&project.red[TESTS], "ready-steady", "ready"));
    world.script("implementer", [edited, writes(&project.green)]);
    world.play(&["green"]).ends(WAITING).finds("disputed");
    world.run(&["resume", "--answer", "ok"]).ends(DONE);
    assert_eq!(world.read(TESTS), project.red[TESTS]);
    let told = &world.calls()[1].prompt;
    assert!(told.contains("Nothing of the last attempt") && !told.contains("overrides"), "{told}");
}

#[test]
fn what_a_hosts_test_run_left_in_the_runners_test_folder_is_set_aside() {
    let mut project = python::project();
    project.start.remove(python::OLD_TESTS);
    let manifest = format!("{}testpaths = [\"checks\"]\n", python::MANIFEST);
    let project = project.with("pyproject.toml", &manifest).with("checks/test_a.py", python::RED);
    let world = project.world();
    world.run(&["green", "--agent", "host"]).ends(WAITING);
    world.write(&project.green);
    world.write(&files([("checks/out.txt", "x")]));
    world.run(&["resume"]).ends(DONE).notes("set-aside");
}

#[test]
fn a_dispute_is_settled_by_amending_the_tests() {
    let project = node::project();
    let world = short_story(&project);
    world.script("implementer", [dispute(), writes(&project.green)]);
    amend(&world, &world.play(&["tdd", "slug"]).ends(WAITING));
    world.run(&["resume"]).ends(DONE);
    assert_amendment_landed(&world);
}

#[test]
fn a_person_mends_their_uncommitted_test_where_it_lies() {
    let project = node::project();
    let world = project.world();
    world.write(&files([(TESTS, &swap(&project.red[TESTS], "ready-steady", "wrong"))]));
    world.script("implementer", [dispute(), writes(&project.green)]);
    world.play(&["green"]).ends(WAITING);
    world.write(&project.red);
    world.run(&["resume"]).ends(DONE);
    assert_eq!(world.read(TESTS), project.red[TESTS]);
    world.assert_tidy();
}

#[test]
fn after_a_refusal_the_role_is_told_why_and_attempts_can_be_raised() {
    let project = node::project().failing();
    let world = project.world();
    let cheat = writes(&project.wrong).and(TESTS, "");
    world.script("implementer", [cheat, writes(&project.wrong), writes(&project.green)]);
    let ran = world.play(&["green", "--attempts", "1"]).ends(REFUSED).finds("test-changed");
    world.assert_untouched();
    let attempt = ran.json["findings"][0]["commit"].as_str().unwrap();
    assert!(world.git(&format!("show {attempt}")).contains("-test(\"AC-1"));
    world.run(&["resume", "--attempts", "2"]).ends(DONE);
    let told = &world.calls_of("implementer")[1].prompt;
    assert!(told.contains(ran.json["findings"][0]["message"].as_str().unwrap()), "{told}");
}

#[test]
fn a_refused_refactoring_can_be_skipped() {
    let project = node::project();
    let world = project.world();
    world.script("refactorer", [writes(&project.wrong)]);
    world.play(&["tdd", "slug", "--attempts", "1"]).ends(REFUSED).says("--skip-refactor");
    world.assert_untouched();
    world.run(&["resume", "--skip-refactor"]).ends(DONE);
    assert_eq!(world.landed(), ["test", "feat"]);
    assert_eq!(world.read(SOURCE), node::GREEN);
}

#[test]
fn a_budget_stops_the_run_until_it_is_raised() {
    let project = node::project().failing();
    let world = project.world();
    let usage = json!({"usage": {"input_tokens": 900, "output_tokens": 100, "cost_usd": 2.0}});
    world.script(
        "implementer",
        [&project.wrong, &project.green].map(|it| writes(it).reports(usage.clone())),
    );
    world
        .play(&["green", "--max-tokens", "500", "--max-cost", "1"])
        .ends(WAITING)
        .says("500 tokens");
    world.assert_untouched();
    world.run(&["resume", "--max-tokens", "5000"]).ends(WAITING).finds("over-budget").says("$2.00");
    let ran = world.run(&["resume", "--max-cost", "9"]).ends(DONE);
    assert_eq!(
        (&ran.json["usage"]["calls"], &ran.json["usage"]["input_tokens"]),
        (&json!(2), &json!(1800))
    );
}

/// The implementer's turn of a hosted story, whose red has committed the story.
fn hosted_to_green() -> World {
    let world = with_uncommitted_story();
    let turn = world.run(&["tdd", "slug", "--agent", "host"]).ends(WAITING).json["next"][0].take();
    assert_eq!(turn["role"], "test-writer");
    assert!(world.read(turn["prompt"].as_str().unwrap()).contains("AC-2"));
    world.write(&node::project().red);
    assert_eq!(world.run(&["resume"]).ends(WAITING).json["next"][0]["role"], "implementer");
    assert_eq!(world.read(TESTS), node::project().red[TESTS]);
    assert_eq!(world.git("rev-parse HEAD"), world.base);
    world
}

fn assert_only_the_story_is_left(world: &World) {
    assert_eq!(world.git("branch --show-current"), "main");
    assert_eq!(world.git("status --porcelain -uall"), format!("?? {STORY_FILE}"));
}

#[test]
fn a_hosts_turn_takes_no_new_flags_from_the_start_command_and_an_abort_keeps_its_edits() {
    let world = hosted_to_green();
    for flag in ["--review-tests", "--allow=test", "--exam=never"] {
        world.run(&["tdd", "slug", "--agent", "host", flag]).ends(BAD_INPUT).says("began without");
    }
    world.write(&files([(SOURCE, "// half\n"), ("local/scratch", "x")]));
    let in_words = Ran::from(world.provegreen(&["abort"]).output().unwrap());
    in_words.ends(DONE).says("git restore --source");
    assert_eq!(world.read("local/scratch"), "x");
    assert_only_the_story_is_left(&world);
    assert_eq!(world.rescued(&world.run(&["status", "1"]), SOURCE), "// half");
}

#[test]
fn an_abort_takes_no_commit_and_no_work_on_another_branch_from_a_person_who_went_on() {
    let world = hosted_to_green();
    let tip = world.commit(&files([("notes.md", "mine\n")]));
    world.run(&["abort"]).ends(DONE);
    assert_eq!(world.git("rev-parse main"), tip);
    world.assert_tidy();

    let world = hosted_to_green();
    world.sh(&format!("git switch -qc side; echo '// mine' >>{OLD_SOURCE}"));
    world.run(&["abort"]).ends(DONE);
    assert_eq!(world.git("status --porcelain -uall"), format!(" M {OLD_SOURCE}\n?? {STORY_FILE}"));
}

#[test]
fn a_hosts_turns_leave_the_users_earlier_work_out_and_as_it_was() {
    let project = node::project();
    let world = short_story(&project);
    world.sh(&format!("echo '// mine' >>{OLD_SOURCE}; git add -u; echo mine >notes.md"));
    let state = || world.sh("git status --porcelain; git diff HEAD; cat notes.md");
    let before = state();
    let mut ran = world.run(&["tdd", "slug", "--agent", "host"]);
    for work in [&project.red, &project.green, &project.refactored] {
        assert_eq!(ran.ends(WAITING).json["next"][0]["root"], world.repo.to_str().unwrap());
        world.play(&["refactor", "tidy"]).ends(BAD_INPUT).says("holds this checkout");
        world.write(work);
        ran = world.run(&["resume"]);
    }
    ran.ends(DONE);
    assert_eq!(world.landed(), ["test", "feat", "refactor"]);
    assert_eq!(state(), before);
    assert!(!world.git("log -p main").contains("mine"));
}

#[test]
fn a_host_works_in_the_copy_if_the_runs_files_would_overwrite_an_edit() {
    let project = node::project();
    let world = short_story(&project);
    review(&world);
    world.write(&files([(TESTS, "// mine\n")]));
    let ran = world.run(&["resume", "--agent", "host"]).ends(WAITING);
    let root = ran.json["next"][0]["root"].as_str().unwrap();
    assert_eq!(world.read(&format!("{root}/{TESTS}")), project.red[TESTS]);
    assert_eq!(world.read(TESTS), "// mine\n");
}

#[test]
fn a_hosts_turn_outlasts_a_visit_to_other_branches() {
    let (world, project) = (hosted_to_green(), node::project());
    world.write(&project.green);
    world.git("switch -qc side");
    world.run(&["resume"]).ends(BAD_INPUT).says("git switch main");
    world.sh("git switch -q - && git add -A && git commit -qm 'by the host'");
    assert_eq!(world.run(&["resume"]).ends(WAITING).json["next"][0]["role"], "refactorer");
    world.write(&project.refactored);
    world.run(&["resume"]).ends(DONE);
    assert_eq!(world.landed(), ["test", "feat", "refactor"]);
    world.assert_tidy();
}
