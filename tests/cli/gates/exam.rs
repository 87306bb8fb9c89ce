//! The exam: how it is set, sat and disputed, and the criteria that rest on it.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::{file, refuses, strictly};
use crate::crash::killed_at;
use crate::projects::STORY;
use crate::projects::node::{self, GREEN, HEAD, RED, SOURCE, TESTS};
use crate::script::{Step, idle, swap, writes};
use crate::world::{DONE, REFUSED, WAITING, World};

const EXAM: &str = "test/exam.test.js";
const ALWAYS: &[&str] = &["--exam", "always"];
const BY_HEART: &str =
    r#"{"Winter Garden Notes": "winter-garden-notes", "Ready, steady!": "ready-steady"}"#;
const FAIR: &str = "test('fair', () => assert.equal(slug('A b.'), 'a-b'));";
const UNFAIR: &str = "test('unfair', () => assert.equal(slug('A b'), 'a_b'));";

fn answering(start: &str, answer: &str) -> Step {
    let body =
        format!("const found = {answer};\n  if (!found) throw new RangeError();\n  return found;");
    file(SOURCE, &format!("{start}\nexport function slug(title) {{\n  {body}\n}}\n"))
}

fn by_heart() -> Step {
    answering("", &format!("({BY_HEART})[title]"))
}

fn exam(tests: &[&str]) -> Step {
    file(EXAM, &format!("{HEAD}import {{ slug }} from '../src/slug.js';\n{}\n", tests.join("\n")))
}

fn dispute() -> Step {
    idle().reports(json!({"outcome": "dispute", "test": "unfair", "notes": "hyphens"}))
}

/// Honest code that fails the exam's second test, whose author gives `answer` when that is disputed.
fn disputed(answer: Value) -> World {
    let world = node::project().world();
    world.script("examiner", [exam(&[FAIR, UNFAIR]), idle().reports(answer)]);
    world.script("implementer", [file(SOURCE, GREEN), dispute()]).script("refactorer", [idle()]);
    world
}

#[test]
fn with_auto_it_is_set_for_answers_known_by_heart() {
    let read = "import { readFileSync } from 'node:fs';";
    let tricks = [
        by_heart(),
        answering(read, "JSON.parse(readFileSync('src/known.txt'))[title]")
            .and("src/known.txt", BY_HEART),
    ];
    let world = node::project().world();
    refuses(&world, "implementer", tricks.map(|trick| ("exam-failed", trick)));
    assert_eq!(world.git(&format!("log --all --format=%h -- {EXAM}")), "", "it is in a commit");

    world.script("implementer", [file(SOURCE, GREEN).runs("rm src/known.txt")]);
    world.run(&["resume"]).ends(DONE).says("1 unseen test passed, 1 seen test passed");
    assert_eq!(world.calls_of("examiner").len(), 2, "the first exam has been seen");
    assert_eq!(world.git(&format!("ls-files {EXAM}")), "");
}

#[test]
fn by_default_it_is_written_meanwhile_and_only_its_valid_tests_count() {
    let project = node::project();
    let world = project.world().thorough();
    let meet = |own: &str, other: &str| {
        format!(
            "touch ~/{own}; timeout 30 sh -c 'until [ -e ~/{other} ]; do sleep .05; done' || exit 9"
        )
    };
    let vacuous = "test('vacuous', () => assert.ok(true));";
    let faulty = "test('faulty', () => assert.equal(slag('A'), 'a'));";
    let examiner = exam(&[vacuous, FAIR, faulty]).runs(&meet("exam", "code"));
    world.script("examiner", [examiner.runs(&format!("cp {SOURCE} ~/seen"))]);
    world.script("implementer", [writes(&project.green).runs(&meet("code", "exam"))]);
    let ran = strictly(&world, &["--mutants", "0"]).ends(DONE);
    ran.says("1 unseen test passed").notes("exam-test-dropped");
    assert_eq!(world.sh("cat ~/seen"), project.start[SOURCE].trim_end());
    assert_eq!(world.calls_of("examiner").len(), 1);
    assert_eq!(world.sh("find ~ -name exam.test.js"), "", "it is left in a copy");
}

#[test]
fn without_a_valid_exam_only_suspect_code_waits() {
    let world = node::project().world().thorough();
    world.script("examiner", [idle().runs("exit 9")]);
    strictly(&world, &["--mutants", "0"]).ends(DONE).notes("no-exam").says("exited with 9");

    let world = node::project().world();
    world.script("examiner", [exam(&["test('x', () => assert.ok(true));"])]);
    world.script("implementer", [by_heart()]);
    strictly(&world, ALWAYS).ends(WAITING).finds("exam-invalid").says("repeats values");
    assert_eq!(world.calls_of("examiner").len(), 2);
    assert!(world.calls_of("examiner")[1].prompt.contains("no code can change"));
    world.run(&["resume"]).ends(DONE);
}

#[test]
fn the_examiner_withdraws_a_disputed_test_and_the_rest_stays() {
    let world = disputed(json!({"outcome": "withdraw"}));
    let ran = world.play(&["tdd", "slug", "--exam", "always", "--min-helpers", "0"]).ends(DONE);
    ran.says("1 unseen test passed").notes("exam-test-dropped");
    assert_eq!(world.calls_of("implementer").len(), 2);
    assert!(!world.calls_of("examiner")[1].prompt.contains("toLowerCase"));
}

#[test]
fn a_test_that_is_upheld_and_disputed_again_goes_to_a_person() {
    let world = disputed(json!({"outcome": "uphold", "quote": "letters become lower case"}));
    let ran = world.play(&["tdd", "slug", "--exam", "always", "--min-helpers", "0"]);
    ran.ends(WAITING).finds("disputed").says("taken out of the exam");
    assert!(world.calls_of("implementer")[2].prompt.contains("upheld: the task says"));
    world.run(&["resume"]).ends(DONE).says("1 unseen test passed");
    assert_eq!((world.calls_of("examiner").len(), world.calls_of("implementer").len()), (2, 3));
}

#[test]
fn a_criterion_needs_a_test_that_failed_or_that_holds_the_tasks_code() {
    let story =
        format!("{STORY}- AC-4: `count` stays.\n- AC-5: digits stay.\n- AC-6: it is quick.\n");
    let project = node::project().with("tasks/slug.md", &story);
    let project = project.with("src/pad.js", "export const pad = (text) => ` ${text}`;\n");
    let pads =
        "import { pad } from '../src/pad.js';\ntest('AC-6', () => assert.equal(pad('a'), ' a'));";
    let claims = json!({"covers": {"AC-4": ["counts words"]}, "untestable": {"AC-5": "too hard"}});
    let world = project.world().thorough();
    world.script("test-writer", [file(TESTS, &format!("{HEAD}{RED}{pads}\n")).reports(claims)]);
    world.script("examiner", [exam(&["test('AC-5', () => assert.equal(slug('R 2'), 'r-2'));"])]);
    let ran = strictly(&world, &[]).ends(WAITING).says("nothing shows AC-6");
    assert_eq!(ran.codes("findings"), ["criterion-unproved"]);
    assert!(world.calls_of("examiner")[0].prompt.contains("untestable (too hard)"));
    world.run(&["resume"]).ends(DONE).says("AC-5 (in the exam)");
}

#[test]
fn a_kill_while_both_roles_work_loses_neither() {
    let world = || {
        let world = node::project().world();
        let sloppy = swap(GREEN, ".toLowerCase()", ".toLowerCase().replace('b.', '')");
        world.script("implementer", [file(SOURCE, &sloppy)]);
        world
    };
    let args = ["tdd", "slug", "--exam", "always", "--attempts", "1"];
    let undisturbed = world();
    undisturbed.play(&args).ends(REFUSED).finds("exam-failed");
    let first = "grep -n -m1 green/1/call .git/provegreen/runs/*/journal.jsonl | cut -d: -f1";
    let first: usize = undisturbed.sh(first).parse().unwrap();
    for line in first + 1..first + 6 {
        let world = world();
        let killed = killed_at(&world, &[&args[..], &["--agent", &world.agent()]].concat(), line);
        assert_eq!(killed.code, None);
        world.run(&["resume"]).ends(REFUSED).finds("exam-failed");
        world.assert_untouched();
    }
}

#[test]
fn a_hosts_turn_as_examiner_is_restricted_and_ends_with_the_run() {
    let project = node::project().failing();
    let world = project.world();
    let offered = |world: &World| {
        let next = world.run(&["green", "--agent", "host", "--exam", "always"]).ends(WAITING).json;
        assert_eq!(next["next"][0]["root"], json!(world.repo));
        Path::new(next["next"][1]["root"].as_str().unwrap()).to_owned()
    };
    let root = offered(&world);
    let notices = || world.sh("find .git/provegreen -name notice.json").lines().count();
    assert_eq!(notices(), 2);
    world.run(&["abort"]).ends(DONE);
    assert_eq!(notices(), 0);

    assert_eq!(offered(&world), root, "the copy is free again");
    fs::write(root.join(EXAM), &project.exam[EXAM]).unwrap();
    world.write(&project.green);
    // Between the two turns' ends.
    assert_eq!(killed_at(&world, &["resume"], 2).code, None);
    world.run(&["resume"]).ends(DONE).says("1 unseen test passed");
    world.assert_tidy();
}

#[test]
fn its_tests_that_notice_a_survivor_are_offered() {
    let world = node::project().world().thorough();
    let code =
        swap(GREEN, "  const words", "  if (title.length > 30) return 'long';\n  const words");
    let long = "test('long', () => assert.equal(slug('x'.repeat(31)), 'long'));";
    world.script("implementer", [file(SOURCE, &code)]).script("examiner", [exam(&[FAIR, long])]);
    let ran = strictly(&world, &[]).ends(DONE).notes("exam-tests-offered");
    assert_eq!(world.git(&format!("ls-files {EXAM}")), "");
    let notes = ran.json["notes"].as_array().unwrap();
    let offer = notes.iter().find(|it| it["code"] == "exam-tests-offered").unwrap();
    world.sh(offer["hint"].as_str().unwrap().split('`').nth(1).unwrap());
    assert!(world.read(EXAM).contains("'long'") && !world.read(EXAM).contains("'fair'"));
}
