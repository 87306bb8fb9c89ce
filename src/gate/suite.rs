//! The referee's verdict on the whole suite and on the old tests, with what a task adds: its
//! targets.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::domain::{Cause, Code, Finding, Oid, Status, SuiteRun, TestResult};
use crate::error::Result;
use crate::phase::GateContext;
use crate::referee::evidence::chosen::Chosen;
use crate::referee::evidence::{Search, coverage};
use crate::referee::rules::{self, Ruling, Target};
use crate::referee::{End, Lab, Referee, Submission};
use crate::session::{Flow, RunLab, TaskState};

pub fn gate(context: &mut GateContext) -> Flow<Ruling> {
    if context.is_proven() {
        return Ok(Ruling::new("nothing changed since its last run", []));
    }
    let GateContext { lab, tree, before, proof, .. } = &*context;
    let run_it = || ask(lab, context.step("suite"), tree, before.clone(), &proof.approved);
    let referee = super::mutants::beside(context, run_it)?;
    let (ruling, run) = judge(context.lab, &referee, context.tree)?;
    if ruling.passes() {
        // Tests that did not load at red have their runner's names by now.
        let cases = context.target_cases()?;
        let results = context.proof.targets.iter().flat_map(|target| target.results(&run, &cases));
        let mut targets: Vec<_> = results.map(Target::of).collect();
        targets.sort_by(|one, other| one.id.cmp(&other.id));
        targets.dedup();
        context.proof.targets = targets;
        context.proof.failures.clear();
        context.proof.suite = context.session.keep_shared_suite(&run)?;
        context.proof.suite_time = context.session.suite_time().unwrap_or_default();
        context.proof.suite_tree = context.tree.clone();
    }
    context.referee = Some(referee);
    Ok(ruling)
}

/// Follows [`gate`]. Red could only read its changes to the tests; now there is code to run them on.
pub fn old_tests(context: &mut GateContext) -> Flow<Ruling> {
    let Some(referee) = &context.referee else { return Ok(Ruling::default()) };
    let mut ruling = referee.old_tests(&referee.test_side()?)?.ruling;
    let blocked = referee.blocked_tests()?.into_iter();
    ruling.findings.extend(blocked.filter(|it| !waits_for_other_work(context, it)));
    // A landing on a branch that has moved will miss the same tests again.
    let lost: BTreeSet<_> = referee.lost().into_iter().filter_map(|finding| finding.test).collect();
    let gone = referee.before.tests.iter().filter(|test| lost.contains(&test.id.0));
    let gone: BTreeSet<_> = gone.map(|test| test.family.clone()).collect();
    let is_green = !context.state.proof.failures.is_empty();
    context.proof.reworked.retain(|family| !is_green || gone.contains(family));
    // Red has put on record what a person accepted.
    ruling.findings.retain(|finding| finding.code != Code::ChangeAllowed);
    if is_green {
        ruling.findings.extend(referee.left_out(Search::FilesWithoutResults)?);
    }
    Ok(ruling)
}

/// Whether the finding is about tests that were written ahead of their code, for another task.
fn waits_for_other_work(context: &GateContext, finding: &Finding) -> bool {
    let mut errors = context.before.load_errors.iter().filter(|it| it.file == finding.path);
    errors.any(|error| matches!(error.cause, Cause::MissingOwnName | Cause::Stub))
        || context.proof.left_out.iter().any(|target| target.file == finding.path)
}

pub fn coverage(context: &mut GateContext) -> Flow<Ruling> {
    let files = || Chosen::files(context.target_files());
    let tests = super::green::targets_apart(context)?.map_or_else(files, |apart| apart.chosen);
    Ok(coverage::of_changed_code(
        context.head(),
        &context.step("coverage"),
        &context.edits,
        &tests,
    )?)
}

/// Puts `tree` before the referee. Its base is where the state's suite ran, with `before` as the
/// result.
pub fn ask<'a>(
    lab: &'a RunLab<'a>,
    step: String,
    tree: &'a Oid,
    before: Arc<SuiteRun>,
    approved: &BTreeSet<String>,
) -> Result<Referee<'a>> {
    let TaskState { proof, task, .. } = lab.state;
    let (base, head) = (End { lab, tree: &proof.suite_tree }, End { lab, tree });
    let allow = approved.iter().cloned().collect();
    Referee::new(Submission { step, base, head, before, task_text: &task.text, allow })
}

/// The state's targets pass on `tree`, and nothing is worse than at the base. Gives the run too.
pub fn judge(lab: &RunLab, referee: &Referee, tree: &Oid) -> Result<(Ruling, Arc<SuiteRun>)> {
    let (proof, mut run) = (&lab.state.proof, referee.after.clone());
    let cases = lab.cases(tree, &proof.target_files())?;
    let ruling = rules::targets::pass(&proof.targets, &run, &cases);
    if !ruling.passes() {
        return Ok((ruling, run));
    }
    let suite = referee.whole_suite(left_to_fail(lab, tree, &referee.before)?)?;
    let mut ruling = suite.ruling;
    // The role may not touch the tests, so it is its code that keeps one from running.
    let reworked = referee.before.tests.iter().filter(|it| proof.reworked.contains(&it.family));
    let reworked: BTreeSet<_> = reworked.map(|test| &test.id.0).collect();
    let mut lost = referee.lost();
    lost.retain(|it| {
        suite.is_sound && it.blocks() && it.test.iter().all(|it| !reworked.contains(it))
    });
    ruling.findings.extend(lost.into_iter().map(|Finding { message, path, test, .. }| Finding {
        path,
        test,
        ..Finding::new(Code::TestNotRun, message)
    }));
    // Counted as passing, so that the next phase may not break them for good.
    if !suite.flaky.is_empty() {
        let flaky = Arc::make_mut(&mut run).tests.iter_mut().filter(|it| suite.flaky.contains(it));
        flaky.for_each(|test| test.status = Status::Passed);
    }
    Ok((ruling, run))
}

/// Picks the tests that a person did not name. `before` lacks them if their file did not load.
fn left_to_fail<'a>(
    lab: &'a RunLab,
    tree: &Oid,
    before: &'a SuiteRun,
) -> Result<impl Fn(&TestResult) -> bool + use<'a>> {
    let left_out: &[Target] = &lab.state.proof.left_out;
    let mut files: Vec<_> = left_out.iter().filter_map(|target| target.file.clone()).collect();
    files.dedup();
    let mut cases = if files.is_empty() { Vec::new() } else { lab.cases(tree, &files)? };
    cases.retain(|case| left_out.iter().any(|it| it.family.is_none() && it.is_from(case)));
    Ok(move |test: &TestResult| {
        let is_named = left_out.iter().any(|target| target.id == test.id.0);
        (is_named || cases.iter().any(|case| case.produced(test)))
            && before.passed().all(|old| old.family != test.family)
    })
}
