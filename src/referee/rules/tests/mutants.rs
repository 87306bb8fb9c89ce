//! Survivors, code that no test runs, and edits to old tests, on made-up fates.

use std::collections::BTreeSet;

use super::super::survivors::{self, Mutated};
use super::super::weakening::{
    Catch, Edited, Evidence, Now, Verdict, changed_names, is_possible, keeps_its_values,
};
use super::super::{old_tests, unrun};
use super::*;
use crate::domain::Fault;
use crate::referee::trial::{Fate, NotRun, TrialResults};

const FEE: &str = "def fee(total):\n    if total >= 50:\n        return 0\n    return 5\n";

/// The mutants of `code`. `fate` gives that of those which no test notices.
fn mutated(code: &str, fate: impl Fn(&Fault) -> Option<Fate>) -> Mutated {
    let mut mutants = layout().mutants("fee.py", code);
    mutants.retain(|mutant| !mutant.is_detail());
    let fates = mutants.iter().map(|it| fate(&it.fault).unwrap_or(Fate::Noticed(BTreeSet::new())));
    let results = TrialResults { fates: fates.enumerate().collect(), ..TrialResults::default() };
    Mutated { mutants, results, most: 60 }
}

fn surviving(code: &str, change: &str) -> Mutated {
    mutated(code, |it| it.change.contains(change).then_some(Fate::Survived))
}

fn unreached_from(line: u32, code: &str) -> Mutated {
    mutated(code, |it| (it.line >= line).then_some(Fate::Unreached))
}

#[test]
fn a_line_gets_one_note_about_its_most_telling_survivor() {
    let notes = surviving(FEE, "becomes").few_notes();
    let messages: Vec<_> = notes.iter().map(|note| note.message.as_str()).collect();
    assert_eq!(messages, ["fee.py:2: no test notices if `>=` becomes `>`, in `total >= 50`"]);
}

#[test]
fn a_score_counts_no_more_mutants_than_the_limit() {
    let score = Mutated { most: 2, ..unreached_from(1, FEE) }.score();
    assert_eq!((score.total, score.survivors.len(), score.not_tried), (2, 2, 4));
}

#[test]
fn a_least_score_is_met_exactly_and_never_by_mutants_that_did_not_run() {
    let passes = |mutated, least| survivors::rule(&mutated, Some(least)).passes();
    let half = || {
        Ok(mutated(FEE, |it| (it.line > 2 || it.change.contains("51")).then_some(Fate::Survived)))
    };
    assert!(passes(half(), 50.0) && !passes(half(), 51.0));
    assert!(!passes(Ok(mutated(FEE, |it| (it.line > 2).then_some(Fate::NotTried))), 100.0));
    assert!(!passes(Err(NotRun::when_confined()), 1.0));
    assert!(!passes(Ok(mutated(FEE, |_| Some(Fate::DidNotBuild))), 1.0));
}

#[test]
fn a_constant_or_one_untripped_guard_is_not_worth_another_call() {
    assert!(surviving(FEE, "`>=`").are_worth_a_call());
    assert!(!surviving(FEE, "`50`").are_worth_a_call());
    let guard = |it: &Fault| match it.line {
        2 => Some(Fate::Survived),
        3 => Some(Fate::Unreached),
        _ => None,
    };
    assert!(!mutated(FEE, guard).are_worth_a_call());
    assert!(unreached_from(3, FEE).are_worth_a_call());
}

#[test]
fn a_block_that_no_test_runs_goes_back_unless_it_is_explained_or_only_moved() {
    let extra =
        "\ndef export(rows):\n    rows.sort()\n    save(rows)\n    notify()\n    return rows\n";
    let code = format!("{FEE}{extra}");
    let judged = |before: &str, reason| {
        codes(&unrun::rule(&unreached_from(6, &code), &[edit("fee.py", before, &code)], reason))
    };
    assert_eq!(judged(ABSENT, ""), [Code::CodeNotRun]);
    assert_eq!(judged(ABSENT, "cron calls it"), [Code::UntestedCode]);
    assert_eq!(judged(&format!("{extra}\n"), ""), []);
}

#[test]
fn defensive_lines_are_no_block() {
    let guards: String =
        (0..6).map(|it| format!("    if x == {it}:\n        raise Bad{it}(x)\n")).collect();
    let code = format!("def f(x):\n{guards}    return x\n");
    let mutated = mutated(&code, |it| (it.line % 2 == 1).then_some(Fate::Unreached));
    assert_eq!(codes(&unrun::rule(&mutated, &[edit("fee.py", ABSENT, &code)], "")), []);
}

const JOINS: &str = "tests/test_slug.py::test_joins";
const CHECK: &str = r#"assert slug("Winter Garden Notes") == "winter-garden-notes""#;

/// The code of the finding on `test_joins`, whose old form notices a mutant for each of `now`.
fn verdict(after: &str, now: &[Now], untried: &[&str]) -> Option<Code> {
    let edits = [edit("tests/test_slug.py", PY_TESTS, after)];
    let amendments = old_tests::amendments(&edits, &run([passed(JOINS)]));
    let (fault, by) = (layout().mutants("fee.py", FEE).remove(0).fault, [JOINS.to_owned()].into());
    let catches: Vec<_> = now.iter().map(|&now| Catch { fault: &fault, by: &by, now }).collect();
    let evidence =
        Evidence { edits: &edits, catches: &catches, untried: &untried.iter().copied().collect() };
    match (Edited { amendment: &amendments[0], tests: vec![passed(JOINS)] }).judge(&evidence) {
        Verdict::Tidied(note) => note.map(|note| note.code),
        Verdict::InQuestion(question) => Some(question.code),
    }
}

#[test]
fn an_edit_is_cleared_only_by_mutants_that_ran_and_are_still_noticed() {
    let reworded = swap(PY_TESTS, CHECK, r#"assert slug("A b") == "a-b""#);
    assert_eq!(verdict(&reworded, &[Now::Successors], &[]), None);
    assert_eq!(verdict(&reworded, &[Now::Successors; 200], &["other"]), None);
    assert_eq!(verdict(&reworded, &[Now::OtherTests], &[]), Some(Code::TestWeaker));
    let weakened = verdict(&reworded, &[Now::Successors, Now::Nobody], &[]);
    assert_eq!(weakened, Some(Code::OldTestWeakened));
    for (now, untried) in [
        (&[][..], &[][..]),
        (&[Now::Unknown], &[]),
        (&[Now::Successors], &["other"]),
        (&[Now::Successors; 200], &["slug"]),
    ] {
        assert_eq!(verdict(&reworded, now, untried), Some(Code::OldTestChanged));
    }
}

#[test]
fn a_test_that_only_demands_a_longer_text_needs_a_small_sample() {
    let sharpened = swap(PY_TESTS, "Winter Garden Notes", "Winter Garden Notes!");
    assert_eq!(verdict(&sharpened, &[Now::Successors; 10], &["other"]), None);
    let loosened = swap(&sharpened, r#"== "winter"#, r#">= "winter"#);
    for (after, untried) in [(&sharpened, "slug"), (&loosened, "other")] {
        assert_eq!(verdict(after, &[Now::Successors; 10], &[untried]), Some(Code::OldTestChanged));
    }
}

#[test]
fn other_tests_excuse_no_test_that_was_emptied_or_simply_dropped() {
    let dropped = swap(PY_TESTS, &format!("def test_joins():\n    {CHECK}\n"), "");
    for after in [swap(PY_TESTS, CHECK, "pass"), dropped.clone()] {
        assert_eq!(verdict(&after, &[Now::OtherTests], &[]), Some(Code::OldTestWeakened));
    }
    assert_eq!(verdict(&dropped, &[Now::Successors], &[]), None);
}

#[test]
fn a_changed_helper_is_known_by_its_own_name_and_by_those_of_its_users() {
    let old = "def same(a, b):\n    assert a == b\n\ndef check(a):\n    same(a, 1)\n\ndef other():\n    pass\n";
    let loosened = edit("tests/helpers.py", old, &swap(old, "a == b", "a"));
    assert_eq!(changed_names(&loosened), ["check", "same"].into());
    let patching = format!("{old}\npatch_everything()\n");
    assert_eq!(changed_names(&edit("tests/helpers.py", old, &patching)), BTreeSet::new());
}

#[test]
fn a_move_needs_no_experiment_only_if_the_test_takes_its_helpers_along() {
    let old = "from shop import f\n\ndef check(a):\n    assert a == 1\n\ndef other():\n    pass\n\ndef test_a():\n    check(f())\n";
    let could_weaken = |new: &str| {
        let edits = [edit("tests/test_a.py", old, ABSENT), edit("tests/test_b.py", ABSENT, new)];
        let amendments = old_tests::amendments(&edits, &run([passed("tests/test_a.py::test_a")]));
        assert!(amendments[0].is_move);
        is_possible(&amendments[0], &edits)
    };
    assert!(!could_weaken(&swap(old, "pass", "return 2")));
    assert!(could_weaken(&swap(old, "a == 1", "a")) && could_weaken(&swap(old, "shop", "fake")));
}

#[test]
fn a_test_that_keeps_its_values_may_only_demand_more() {
    let tests = |check: &str| format!("def test_it():\n    with raises(E, match={check}): f(1)\n");
    let keeps = |check| {
        let edits = [edit("tests/test_a.py", &tests("'must be set'"), &tests(check))];
        let amendments = old_tests::amendments(&edits, &run([passed("tests/test_a.py::test_it")]));
        keeps_its_values(amendments[0].old.as_ref().unwrap(), &edits)
    };
    assert!(keeps("'the name must be set'"));
    assert!(!keeps("'must be given'") && !keeps("'must be set', strict=flag"));
}

#[test]
fn a_tidied_test_takes_its_new_name_along_to_those_who_inherit_it() {
    use super::super::old_forms::{Evidence, OldForms};
    let class =
        |name, n| format!("class TestA:\n    def test_{name}(self):\n        assert f({n}) == 1\n");
    let edits = &[edit("tests/test_a.py", &class("old", 1), &class("new", 2))];
    let ids =
        |name| ["a.py::TestA", "b.py::TestB"].map(|it| format!("tests/test_{it}::test_{name}"));
    let before = &run(ids("old").map(|id| passed(&id)));
    let is_cleared = |after: &SuiteRun, tidied: &[String]| {
        let (amendments, inherited) = (&old_tests::amendments(edits, before), &BTreeSet::new());
        let (undone, run, files) = (&[&edits[0]], before, None);
        let evidence = Evidence { edits, undone, amendments, before, after, run, files, inherited };
        let lost = super::super::regression::lost(before, after).remove(1);
        OldForms::new(evidence).is_cleared(&lost, &tidied.iter().cloned().collect())
    };
    let (after, tidied) = (run(ids("new").map(|id| passed(&id))), &ids("old")[..1]);
    assert!(is_cleared(&after, tidied) && !is_cleared(&after, &[]));
    assert!(!is_cleared(&run([passed(&ids("new")[0])]), tidied));
}
