//! Bugs as people report them: `--describe`, `--import`, and prose in the tracker.

use std::fs::File;

use serde_json::json;

use super::{DOUBLE, HEADER, code, fixed, is_blocked, is_ready, status, test, world, world_with};
use crate::script::{files, idle, writes};
use crate::world::{BAD_INPUT, DONE, Ran, WAITING};

const NOTES: &str = "Things that I saw\n\nhalf(8) gives 6 | always\nwe could add a logo\n";

#[test]
fn a_described_bug_leaves_two_commits_and_nothing_else() {
    let world = world_with(&[], files([("BUGS.md", NOTES)])).thorough();
    let gives_up = idle().reports(json!({"outcome": "cannot_reproduce"}));
    // The first fix lets mutants through, and the test that they lead to has it mended.
    let large = idle().and("test/large.test.js", &test("half", 200, 100)["test/half.test.js"]);
    world.script("reproducer", [gives_up, writes(&test("half", 8, 4)), large]);
    let cause = json!({"root_cause": "a minus for a slash"});
    let hasty = writes(&code("half", "n - 4 + (n % 8)")).reports(cause);
    world.script("fixer", [hasty, writes(&code("half", "n / 2"))]);
    world.write(&files([("../trace", "RangeError: ODD\r\n    at half.js:1\r\n")]));
    let words =
        format!("-8 is halved wrongly{}, says ANN\nIt began in MAY.", " again and".repeat(6));
    let args = ["fix", "--describe", &words, "--trace", "-", "--json"];
    let mut command = world.provegreen(&args);
    command
        .args(["--agent", &world.agent()])
        .stdin(File::open(world.outside.join("trace")).unwrap());
    Ran::from(command.output().unwrap()).ends(WAITING).finds("cannot-reproduce");

    let ran = world.run(&["resume", "--answer", "take EIGHT"]).ends(DONE).notes("bug-not-filed");
    assert_eq!(ran.json["release"], json!(null));
    let prompt = &world.calls_of("fixer")[0].prompt;
    assert!(["RangeError: ODD", "EXACT", "EIGHT"].iter().all(|it| prompt.contains(it)), "{prompt}");
    assert_eq!(world.landed(), ["test", "fix"]);
    let changed = world.git(&format!("diff --name-only {}", world.base));
    assert_eq!(changed, "src/half.js\ntest/half.test.js\ntest/large.test.js");
    assert!(world.read("src/half.js").ends_with("=> n / 2;\n"));
    assert!(world.calls_of("examiner")[0].prompt.contains("RangeError: ODD"));
    assert!(world.git("log -1 --format=%b").contains("ANN\n\na minus for a slash"));
    let body = world.git("log -1 --format=%b HEAD~");
    assert!(body.contains("It began in MAY.") && !body.contains("RangeError"), "{body}");
    assert_eq!(world.git("branch"), "* main");
    world.assert_tidy();
}

#[test]
fn a_described_bug_is_filed_in_the_tracker_and_is_the_only_one_worked_on() {
    let world = world(&[DOUBLE]);
    let ran =
        world.play(&["fix", "--describe", "half(8) gives 6\nIt should give FOUR."]).ends(DONE);
    assert_eq!((&ran.json["release"], fixed(&world)), (&json!("blocked"), vec!["B-2".into()]));
    assert!(world.calls_of("reproducer")[0].prompt.contains("FOUR"));
    assert_eq!([status(&world, "B-1"), status(&world, "B-2")], ["Open", "Verified (round 1)"]);
    assert_eq!(world.landed(), ["test", "fix", "docs"]);
    assert!(world.git("log -1 --format=%s HEAD~").ends_with("`B-2` half(8) gives 6"));
}

#[test]
fn an_import_counts_once_it_is_whole_and_approved_and_until_its_source_changes() {
    let world = world_with(&[], files([("BUGS.md", NOTES)]));
    let bugs = json!([{"items": "3", "quote": "gives 6 | always", "summary": "Halving is wrong"}]);
    let whole = json!({"bugs": bugs, "left_out": [{"items": "1, 4", "why": "no fault"}]});
    world.script("importer", [idle().reports(json!({"bugs": bugs})), idle().reports(whole)]);
    let import = ["fix", "--import", "BUGS.md"];
    world.play(&import).ends(WAITING).says("Halving is wrong").says("add a logo (no fault)");
    assert!(world.calls()[1].prompt.contains("these items: 1, 4"));
    world.play(&import).ends(WAITING);
    world.assert_untouched();

    world.run(&["resume"]).ends(DONE);
    assert_eq!((world.read("BUGS.md").as_str(), world.landed()), (NOTES, vec!["docs".into()]));
    let queue = || world.run(&["fix", "--plan"]).ends(DONE).json["queue"].take();
    assert_eq!(queue(), json!(["BUG-001"]));
    let row = json!({"reading": "bug", "lines": {"start": 7, "end": 7}, "count": 1});
    assert_eq!(world.run(&["fix", "--plan"]).json["account"][1], row);

    world.commit(&files([("BUGS.md", &NOTES.replace("a logo", "a mascot"))]));
    world.play(&["fix"]).ends(BAD_INPUT).says("provegreen fix --import BUGS.md");
    world.play(&import).ends(WAITING).says("filed before as BUG-001");
    world.commit(&files([("BUGS.md", &NOTES.replace("a logo", "a motto"))]));
    world.run(&["resume"]).ends(WAITING).says("add a motto");
    world.run(&["resume"]).ends(DONE);
    assert_eq!(queue(), json!(["BUG-001"]));
}

#[test]
fn an_import_needs_no_test_tool() {
    let config = "[test]\nrunner = 'pytest'\ncommand = 'no-such-python -m pytest'\n";
    let world = world_with(&[], files([("BUGS.md", NOTES), ("provegreen.toml", config)]));
    let none = json!({"left_out": [{"items": "1-4", "why": "no fault"}]});
    world.script("importer", [idle().reports(none)]);
    world.play(&["fix", "--import", "BUGS.md"]).ends(WAITING);
    world.run(&["resume"]).ends(DONE);
    assert_eq!(world.landed(), ["docs"]);
}

#[test]
fn a_bug_in_the_tracker_s_prose_blocks_until_it_is_filed_or_waived_and_is_read_once() {
    let prose =
        "\nAlso, half(8) gives 6.\n\n## Notes\n\n- the logo is odd\n\n## Team\n\nAnn and Bo\n";
    let world = world_with(&[], files([("BUGS.md", &format!("{HEADER}{DOUBLE}{prose}"))]));
    let bugs = json!([
        {"items": "7", "quote": "half(8) gives 6", "summary": "Halving is wrong"},
        {"items": "9-11", "quote": "the logo is odd", "summary": "An odd logo"},
    ]);
    let whole = json!({"bugs": bugs, "left_out": [{"items": "13-15", "why": "names"}]});
    world.script("importer", [idle().reports(json!({"bugs": bugs})), idle().reports(whole)]);
    is_blocked(world.play(&["fix"])).says("Halving is wrong (line 7)").says("waive line 11: ");
    assert_eq!(status(&world, "B-1"), "Verified (round 1)");
    assert!(world.calls_of("importer")[1].prompt.contains("these items: 13, 15"));

    let ran = is_blocked(world.run(&["resume", "--answer", "waive line 11: by design"]));
    assert_eq!(ran.codes("findings"), ["release-blocked"]);
    is_ready(world.run(&["resume", "--answer", "file"]));
    assert_eq!(status(&world, "B-2"), "Verified (round 3)");
    world.sh("rm -r .git/provegreen");
    is_ready(world.play(&["fix"]));
    assert_eq!(world.calls_of("importer").len(), 2);
    world.assert_tidy();
}

#[test]
fn without_a_report_only_the_introduction_passes_and_that_is_said() {
    let tracker = HEADER.replace("# Bugs\n", "# Bugs\nKept by Ann.\n");
    let world = world_with(&[], files([("BUGS.md", &format!("{tracker}\nIt hangs.\n"))]));
    let ran = is_blocked(world.play(&["fix"])).says("nobody has read line 7");
    assert_eq!(ran.codes("findings"), ["release-blocked"]);
    is_ready(world.run(&["resume", "--answer", "waive text: a joke"])).notes("text-not-read");

    // A script that does report is held to it.
    world.script("importer", [idle().reports(json!({"bugs": []}))]);
    is_blocked(world.play(&["fix"])).says("nobody has read line 2");
}

#[test]
fn each_found_bug_needs_its_own_waiver_and_outlasts_the_run_and_a_new_reading() {
    let notes = format!("{HEADER}\n## Notes\n- the logo is odd\n- saving loses data\n");
    let world = world_with(&[], files([("BUGS.md", &notes)]));
    let bug = |item, words| json!({"items": item, "quote": words, "summary": words});
    let bugs = [bug("7", "the logo is odd"), bug("8", "saving loses data")];
    let found = json!({"bugs": bugs, "left_out": [{"items": "6", "why": "a title"}]});
    let none = json!({"left_out": [{"items": "6-9", "why": "notes"}]});
    world.script("importer", [idle().reports(found), idle().reports(none)]);
    is_blocked(world.play(&["fix"])).says("waive line 7: ").says("waive line 8: ");
    is_blocked(world.run(&["resume", "--answer", "waive line 7: by design"]));

    world.sh("rm -r .git/provegreen");
    world.commit(&files([("BUGS.md", &notes.replace("Notes\n", "Notes\n- ask Ann\n"))]));
    is_blocked(world.play(&["fix"])).says("saving loses data (line 9)");
    assert_eq!(world.calls_of("importer").len(), 2);
    is_ready(world.run(&["resume", "--answer", "waive line 9: it does not"]));
}

#[test]
fn a_remark_that_trails_a_bug_reaches_the_importer() {
    for priority in ["P1", "P2"] {
        let bug = format!("## B-1: double(3) gives 5\nStatus: Open\nPriority: {priority}\n");
        let world = world_with(&[], files([("BUGS.md", &format!("{bug}\nAlso, it hangs.\n"))]));
        let bugs = json!([{"items": "5", "quote": "it hangs", "summary": "It hangs"}]);
        world.script("importer", [idle().reports(json!({"bugs": bugs}))]);
        is_blocked(world.play(&["fix"])).says("It hangs (line 5)").way_on("--answer file");
    }
}

#[test]
fn a_silent_script_gets_by_with_the_report_that_it_fixed_and_not_with_later_words() {
    let tracker = "# Bugs\n\n## B-1: double(3) gives 5\nStatus: Open\nNotes: since May\n";
    let world = world_with(&[], files([("BUGS.md", tracker)]));
    is_ready(world.play(&["fix"]));

    let later = world.read("BUGS.md").replace("since May", "since May; back on Safari");
    world.commit(&files([("BUGS.md", &later)]));
    let ran = is_blocked(world.play(&["fix"])).says("nobody has read line 5");
    assert_eq!(ran.codes("findings"), ["release-blocked"]);
}

#[test]
fn the_import_hint_works_in_a_subfolder() {
    let world = world_with(&[], files([("BUGS.md", NOTES)]));
    let none = json!({"left_out": [{"items": "1-4", "why": "no fault"}]});
    world.script("importer", [idle().reports(none)]);
    let in_src = |args: &[&str]| {
        let mut command = world.provegreen(args);
        command.args(["--json", "--agent", &world.agent()]).current_dir(world.repo.join("src"));
        Ran::from(command.output().unwrap())
    };
    in_src(&["fix"]).ends(BAD_INPUT).says("`provegreen fix --import BUGS.md`");
    in_src(&["fix", "--import", "BUGS.md"]).ends(WAITING);
}

#[test]
fn words_that_the_tracker_s_encoding_lacks_are_refused_before_any_change() {
    let world = world(&[]);
    let tracker = [HEADER.as_bytes(), b"| B-1 | Gr\xf6\xdfe falsch | P2 | L1 | Fixed |\n"].concat();
    std::fs::write(world.repo.join("BUGS.md"), tracker).unwrap();
    world.write(&files([("../notes", "сумма равна 0")]));
    for args in [["fix", "--describe", "сумма равна 0"], ["fix", "--import", "../notes"]]
    {
        world.play(&args).ends(BAD_INPUT).says("windows-1252").says("save it as UTF-8");
    }
    assert!(world.calls().is_empty() && world.landed().is_empty());
}
