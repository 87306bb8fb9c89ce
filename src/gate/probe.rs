//! Experiments on tests that pass: can they still fail, and do they pass on their own?

use super::green;
use crate::domain::{Code, Finding, SuiteRun};
use crate::error::Result;
use crate::harness::Selection;
use crate::phase::GateContext;
use crate::referee::evidence::probe::{Probing, RELATED_FILES, related_files};
use crate::referee::rules::{self, Case, Ruling, equality, suspicion};
use crate::session::Flow;
use crate::text;

const MOST_RUN_ALONE: usize = 16;

pub fn genuine(context: &mut GateContext) -> Flow<Ruling> {
    if context.is_proven() {
        return Ok(Ruling::default());
    }
    let (head, base) = (context.head(), &context.state.proof.suite_tree);
    let probing = Probing { step: &context.step("probe"), head, base, before: &context.before };
    let mut ruling =
        probing.judge(&context.target_cases()?, green::targets_apart(context)?, &context.edits)?;
    // It may have come in with red's stubs.
    ruling.findings.extend(equality::always_true(&context.edits_of_task(context.tree)?));
    Ok(ruling)
}

/// The tests that a change is about: its targets or, without any, old tests near it.
pub(super) fn watched_cases(context: &GateContext) -> Result<Vec<Case>> {
    if context.proof.targets.is_empty() {
        let files = related_files(&context.before, &context.edits, RELATED_FILES);
        return context.session.cases(context.state, context.tree, &files);
    }
    context.target_cases()
}

/// Code that counts its calls can satisfy tests that contradict each other, but only in order.
pub fn alone(context: &mut GateContext) -> Flow<Ruling> {
    if context.is_proven() || context.proof.targets.is_empty() {
        return Ok(Ruling::default());
    }
    let GateContext { session, state, .. } = *context;
    let cases = context.target_cases()?;
    let doubted = suspicion::contradictory(&cases);
    let together = green::run_targets(context)?;
    let mut tests: Vec<_> =
        together.passed().filter(|test| doubted.iter().any(|case| case.produced(test))).collect();
    tests.drain(..tests.len().saturating_sub(MOST_RUN_ALONE));
    if tests.len() < 2 {
        return Ok(Ruling::default());
    }
    for test in &tests {
        let selection = Selection::Tests(std::slice::from_ref(test));
        let run = session
            .test(&context.step(&format!("alone/{}", test.id)), state, context.tree, selection)?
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
