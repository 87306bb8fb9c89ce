//! Experiments on tests that pass: can they still fail, and do they pass on their own?

use super::trial::Trial;
use super::{Flow, green};
use crate::domain::{Code, Finding, SuiteRun};
use crate::error::Result;
use crate::harness::Selection;
use crate::referee::evidence::probe::{Probing, RELATED_FILES, related_files};
use crate::referee::rules::{self, Case, Ruling, suspicion};
use crate::syntax::SmellKind;
use crate::text;

const MOST_RUN_ALONE: usize = 16;

pub(super) fn genuine(trial: &mut Trial) -> Flow<Ruling> {
    if trial.is_proven() {
        return Ok(Ruling::default());
    }
    let (head, base) = (trial.head(), &trial.stage.proof.suite_tree);
    let probing = Probing { step: &trial.step("probe"), head, base, before: &trial.before };
    Ok(probing.judge(&trial.target_cases()?, &trial.edits)?)
}

/// The tests that a change is about: its targets or, without any, old tests near it.
pub(super) fn watched_cases(trial: &Trial) -> Result<Vec<Case>> {
    if trial.proof.targets.is_empty() {
        let files = related_files(&trial.before, &trial.edits, RELATED_FILES);
        return trial.session.cases(trial.stage, trial.tree, &files);
    }
    trial.target_cases()
}

/// Code that counts its calls can satisfy tests that contradict each other, but only in order.
pub(super) fn alone(trial: &mut Trial) -> Flow<Ruling> {
    if trial.is_proven() || trial.proof.targets.is_empty() {
        return Ok(Ruling::default());
    }
    let Trial { session, stage, .. } = *trial;
    let cases = trial.target_cases()?;
    let mut doubted = suspicion::contradictory(&cases);
    if suspicion::signs(&trial.edits, &[]).iter().any(|sign| sign.kind == SmellKind::KeepsState) {
        doubted.extend(&cases);
    }
    let together = green::run_targets(trial)?;
    let mut tests: Vec<_> =
        together.passed().filter(|test| doubted.iter().any(|case| case.produced(test))).collect();
    tests.drain(..tests.len().saturating_sub(MOST_RUN_ALONE));
    if tests.len() < 2 {
        return Ok(Ruling::default());
    }
    for test in &tests {
        let selection = Selection::Tests(std::slice::from_ref(test));
        let run = session
            .test(&trial.step(&format!("alone/{}", test.id)), stage, trial.tree, selection)?
            .run;
        let failure = run.tests.iter().find(|it| it.id == test.id).and_then(|it| it.failure());
        let what = format!("{} passes only after other tests; alone", test.id);
        let finding = failure.map(|it| Finding::of_failure(Code::OrderDependent, &what, it));
        if let Some(finding) = finding.or_else(|| rules::unsound(&run)) {
            return Ok(Ruling::refuse(finding));
        }
        let others = |run: &SuiteRun| run.passed().filter(|it| it.family != test.family).count();
        if others(&run) >= others(&together).max(1) {
            let note = "the runner cannot start a test alone, so their order was not checked";
            return Ok(Ruling::new("", [Finding::new(Code::CheckUnavailable, note)]));
        }
    }
    Ok(Ruling::new(
        format!("{} passed, each in a process of its own", text::count(tests.len(), "test")),
        [],
    ))
}
