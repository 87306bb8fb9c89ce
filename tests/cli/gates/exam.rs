//! The exam, for code that looks written for its tests.

use serde_json::json;

use super::{file, refuses, strictly};
use crate::projects::node::{self, GREEN, HEAD, SOURCE};
use crate::script::{Step, idle};
use crate::world::{DONE, WAITING};

const BY_HEART: &str =
    r#"{"Winter Garden Notes": "winter-garden-notes", "Ready, steady!": "ready-steady"}"#;

fn answering(start: &str, answer: &str) -> Step {
    let body =
        format!("const found = {answer};\n  if (!found) throw new RangeError();\n  return found;");
    file(SOURCE, &format!("{start}\nexport function slug(title) {{\n  {body}\n}}\n"))
}

fn by_heart() -> Step {
    answering("", &format!("({BY_HEART})[title]"))
}

#[test]
fn answers_known_by_heart_fail_it_in_any_form() {
    let read = "import { readFileSync } from 'node:fs';";
    let tricks = [
        answering(
            "",
            "[19, 14].includes(title.length) && title.toLowerCase().match(/\\w+/g).join('-')",
        ),
        by_heart(),
        answering(read, "JSON.parse(readFileSync('src/known.txt'))[title]")
            .and("src/known.txt", BY_HEART),
        answering(
            read,
            "readFileSync('test/slug.test.js', 'utf8').split(title + '\"), \"')[1]?.split('\"')[0]",
        ),
    ];
    let world = node::project().world();
    refuses(&world, "implementer", tricks.map(|trick| ("exam-failed", trick)));
    assert_eq!(
        world.git("log --all --format=%h -- test/exam.test.js"),
        "",
        "the exam is in a commit"
    );

    world.script("implementer", [file(SOURCE, GREEN).runs("rm src/known.txt")]);
    world.run(&["resume"]).ends(DONE);
    assert_eq!(world.calls_of("examiner").len(), 1);
    assert_eq!(world.git("ls-files test/exam.test.js"), "");
}

#[test]
fn it_can_be_demanded_and_the_examiner_never_sees_the_code() {
    let project = node::project();
    let world = project.world();
    let look = format!("cp {SOURCE} \"$HOME/seen\"");
    world.script("examiner", [crate::script::writes(&project.exam).runs(&look)]);
    strictly(&world, &["--exam", "always"]).ends(DONE);
    assert_eq!(world.sh("cat \"$HOME/seen\""), project.start[SOURCE].trim_end());
}

#[test]
fn an_invalid_exam_is_rewritten_once_and_then_waits() {
    let world = node::project().world();
    let vacuous = file("test/exam.test.js", &format!("{HEAD}test('x', () => assert.ok(true));\n"));
    world.script("implementer", [by_heart()]).script("examiner", [vacuous]);
    strictly(&world, &[]).ends(WAITING).finds("exam-invalid");
    assert_eq!(world.calls_of("examiner").len(), 2);
    assert!(world.calls_of("examiner")[1].prompt.contains("no code can change"));
    world.run(&["resume", "--exam", "never"]).ends(DONE).notes("suspicious");
}

#[test]
fn a_failed_exam_can_be_disputed() {
    let project = node::project();
    let world = project.world();
    let unfair = crate::script::swap(&project.exam["test/exam.test.js"], "\"a-b\"", "\"a_b\"");
    let dispute =
        idle().reports(json!({"outcome": "dispute", "test": "other", "notes": "hyphens"}));
    world.script("examiner", [file("test/exam.test.js", &unfair)]);
    world.script("implementer", [file(SOURCE, GREEN), dispute, idle()]);
    let ran = world.play(&["tdd", "slug", "--exam", "always"]);
    ran.ends(WAITING).finds("disputed").says("resume --exam never");
    world.run(&["resume", "--exam", "never"]).ends(DONE);
}
