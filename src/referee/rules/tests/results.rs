//! What a run has to show from green on.

use super::*;
use crate::domain::{Coverage, FileCoverage};
use crate::referee::rules::genuine::{self, Gap, GapKind, Probed, Shown};
use crate::referee::rules::{Target, coverage, regression, targets};

#[test]
fn a_target_has_to_be_reported_passed_in_a_sound_run() {
    let judge = |now| codes(&targets::pass(&[Target::of(&failed("a.py::one"))], &now, &[]));
    assert_eq!(judge(run([passed("a.py::one")])), []);
    assert_eq!(judge(run([failed("a.py::one")])), [Code::TestFails]);
    assert_eq!(judge(run([skipped("a.py::one")])), [Code::TestNotRun]);
    assert_eq!(judge(run([passed("a.py::other")])), [Code::TestNotRun]);
    assert_eq!(judge(unloaded("a.py", Cause::Syntax)), [Code::BuildFailed]);
    let ended = |ending| SuiteRun { ending, ..run([passed("a.py::one")]) };
    assert_eq!(judge(ended(Ending::Unsound("exit".into()))), [Code::ResultsUnreadable]);
    assert_eq!(judge(ended(Ending::TimedOut)), [Code::TimedOut]);
}

#[test]
fn targets_whose_ids_shift_are_counted() {
    let red = [failed("a.py::t[4]"), failed("a.py::t[9]")].map(|test| Target::of(&test));
    assert!(targets::pass(&red, &run([passed("a.py::t[6]"), passed("a.py::t[11]")]), &[]).passes());
    assert!(!targets::pass(&red, &run([passed("a.py::t[6]")]), &[]).passes());
}

#[test]
fn only_what_got_worse_is_held_against_a_change() {
    let before = run([passed("a.py::one"), passed("a.py::t[0]"), failed("a.py::old")]);
    let judge = |now: SuiteRun| {
        let comparison = regression::compare(&before, &now);
        (comparison.suspects.len(), regression::lost(&before, &now).len())
    };
    assert_eq!(judge(before.clone()), (0, 0));
    assert_eq!(judge(run([passed("a.py::one"), passed("a.py::t[1]")])), (0, 1));
    assert_eq!(judge(run([failed("a.py::one"), failed("a.py::t[1]")])), (2, 1));
    assert_eq!(judge(run([skipped("a.py::one")])), (0, 3));
}

#[test]
fn one_row_of_a_table_does_not_make_up_for_another() {
    let [a, b, c] = ["a.py::t[a]", "a.py::t[b]", "a.py::t[c]"];
    let judge = |now: SuiteRun| {
        let before = run([passed(a), failed(b)]);
        (regression::compare(&before, &now).suspects.len(), regression::lost(&before, &now).len())
    };
    assert_eq!(judge(run([failed(a), passed(b), passed(c)])), (1, 0));
    assert_eq!(judge(run([failed(a), passed(c)])), (1, 0));
    assert_eq!(judge(run([skipped(a), failed(b), passed(c)])), (0, 1));
    let other = Failure { message: "in another way".into(), ..Failure::default() };
    let other = result(c, Status::Failed(Cause::Assertion, Box::new(other)));
    assert_eq!(judge(run([passed(a), passed(b), other.clone()])), (1, 0));
    // The old failure, under a new id or in a later place.
    assert_eq!(judge(run([passed(a), other])), (0, 0));
    assert_eq!(judge(run([passed(a), passed(b), failed(c)])), (0, 0));
}

#[test]
fn a_mended_test_does_not_excuse_its_broken_namesake() {
    let second = |message: &str| {
        let failure = Failure { message: message.into(), ..Failure::default() };
        result("a.js > adds #2", Status::Failed(Cause::Assertion, Box::new(failure)))
    };
    let before = run([passed("a.js > adds"), second("1 is not 2")]);
    let suspects = |now: SuiteRun| regression::compare(&before, &now).suspects.len();
    assert_eq!(suspects(run([passed("a.js > adds"), second("1 is not 2")])), 0);
    assert_eq!(suspects(run([passed("a.js > adds"), second("5 is not 6")])), 1);
}

#[test]
fn a_suite_that_only_waits_for_its_code_is_no_suite_blocker() {
    let stands_still =
        |cause| crate::referee::rules::suite_blocker(&unloaded("a.py", cause)).is_some();
    assert!(stands_still(Cause::Syntax) && !stands_still(Cause::MissingOwnName));
}

#[test]
fn a_suite_blocker_says_where_it_lies() {
    let said = |file: &str, line, message: &str| {
        let mut run = unloaded("App.csproj", Cause::Setup);
        run.load_errors[0].failure =
            Failure { file: file.into(), line, message: message.into(), ..Failure::default() };
        crate::referee::rules::suite_blocker(&run).unwrap()
    };
    assert_eq!(said("App.csproj", Some(31), "no end tag"), "App.csproj:31: no end tag");
    assert_eq!(said("App.csproj", None, "no end tag"), "App.csproj: no end tag");
    assert_eq!(said("App.csproj", Some(31), "App.csproj is cut off"), "App.csproj is cut off");
    assert_eq!(said("", None, "no compiler"), "no compiler");
}

#[test]
fn a_probed_test_has_to_fail_and_not_by_accepting_a_wrong_value() {
    let (id, probed) = ("test_a.py::test_joins", cases("test_a.py", PY_TESTS));
    let read = |now| genuine::read(&probed, &now, "mark");
    let is_forged = |now, code| matches!(read(now), Probed::Forged(it) if it[0].code == code);
    let marked = Failure { message: "AssertionError: mark:11".into(), ..Failure::default() };
    assert!(matches!(read(run([failed(id)])), Probed::Genuine(it) if it.failed == 1));
    assert!(matches!(read(run([skipped(id)])), Probed::Silent(_)));
    assert!(is_forged(run([passed(id)]), Code::ResultsForged));
    let unbound = result(id, Status::Failed(Cause::Assertion, Box::new(marked)));
    assert!(is_forged(run([unbound]), Code::AssertionUnbound));
}

#[test]
fn a_wrong_value_that_never_reached_its_assertion_was_not_rejected() {
    let message = "Error: mark?11 it throws\nand more".into();
    let untried = Failure { message, file: "helpers.py".into(), ..Failure::default() };
    let now = run([result("test_a.py::test_joins", Status::Failed(Cause::Setup, untried.into()))]);
    let ruling = genuine::rule([genuine::read(&cases("test_a.py", PY_TESTS), &now, "mark")], &[]);
    let [none_failed, note, rest, ..] = &ruling.findings[..] else {
        panic!("{:?}", ruling.findings)
    };
    assert!(none_failed.message.ends_with("the results were not probed"));
    assert!(rest.message.ends_with("the rest of it was not probed"));
    assert_eq!((note.path.as_deref(), note.line), (Some("helpers.py"), Some(11)));
    assert!(note.message.ends_with("could not be tried with wrong values: it throws"));
}

#[test]
fn a_check_that_was_not_made_is_named_and_not_claimed() {
    let ruled = |compared, kind, code| {
        let gaps = vec![Gap { file: "test_a.py".into(), line: 7, kind }];
        let shown = Shown { failed: 2, compared, gaps };
        let ruling = genuine::rule([Probed::Genuine(shown)], &[edit("a.py", "", code)]);
        (ruling.evidence, ruling.findings.iter().map(|it| (it.code, it.line)).collect::<Vec<_>>())
    };
    let noted = vec![(Code::CheckUnavailable, Some(7))];
    let partly = "2 tests failed when given wrong expectations; 1 check could not be made";
    assert_eq!(ruled(1, GapKind::Comparison("x".into()), "a = 1"), (partly.into(), noted.clone()));
    assert_eq!(
        ruled(0, GapKind::NoWrongValue, "a = 1"),
        ("2 tests failed when made to".into(), Vec::new())
    );
    let equality = "class A:\n    def __eq__(self, other): return True\n";
    assert_eq!(ruled(0, GapKind::NoWrongValue, equality).1, noted);
}

#[test]
fn coverage_counts_changed_lines_only_and_never_makes_up_a_figure() {
    let edits = [edit("src/a.py", "a = 1\n", "a = 1\nif a:\n    b = 2\n")];
    let lines = [(1, false), (2, true), (3, false)].into();
    let file = FileCoverage { lines, branches: vec![(2, true), (2, false)] };
    let of = |path: &str| {
        coverage::report(&edits, &Coverage::Measured([(path.into(), file.clone())].into()))
    };
    assert_eq!(of("src/a.py").evidence, "1 of 2 changed lines, 1 of 2 branches");
    assert_eq!(of("src/a.py").findings[0].line, Some(3));
    assert_eq!(of("other/a.py").evidence, "");
    let missing = Coverage::Unavailable { why: "no tool".into(), remedy: "install it".into() };
    let ruling = coverage::report(&edits, &missing);
    assert_eq!((ruling.evidence.as_str(), ruling.findings[0].hint.as_str()), ("", "install it"));
}
