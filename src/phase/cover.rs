//! The evidence for `cover`'s gates. A stage's base is its tree before the target got any test.

use super::red::files_with_tests;
use super::trial::Trial;
use super::{Flow, RunLab, Session, Stage};
use crate::domain::{Code, Finding, Oid, Role, TestResult};
use crate::error::Result;
use crate::harness::Selection;
use crate::referee::End;
use crate::referee::evidence::reruns;
use crate::referee::rules::cover::{Sighting, bounds, weakening};
use crate::referee::rules::{Edit, Ruling, Target};
use crate::text;

/// With the first, three runs.
const RERUNS: usize = 2;
/// Each costs a start of the runner.
const MOST_RUN_ALONE: usize = 40;

/// Runs the tests that `tree` adds to the stage's base. Each tree is run once in a run's life.
pub fn sight(session: &Session, stage: &Stage, tree: &Oid) -> Result<Sighting> {
    let (edits, _) = session.edits(stage, &stage.base.1, tree)?;
    let files = files_with_tests(&edits);
    if files.is_empty() {
        return Ok(Sighting::default());
    }
    let step = step_for(stage, tree);
    let run = session.test(&step, stage, tree, Selection::Files(&files))?.run;
    let cases = edits.iter().flat_map(Edit::fresh_cases).collect();
    let mut sighting = Sighting::of(files, cases, &run, &session.suite(&stage.proof.suite)?);
    let (end, step) = (End { lab: &RunLab { session, stage }, tree }, format!("{step}/again"));
    let unstable = reruns::take_alone(end, &step, RERUNS, &mut sighting.failed(), reruns::passes)?;
    sighting.unstable = unstable.into_iter().map(|test| test.family).collect();
    Ok(sighting)
}

/// The tests that passed in `sighting` and not in a further run, each with how it was run.
pub fn unsteady(
    session: &Session,
    stage: &Stage,
    tree: &Oid,
    sighting: &Sighting,
) -> Result<Vec<(TestResult, &'static str)>> {
    let (step, mut steady) = (step_for(stage, tree), sighting.passed());
    let mut found = Vec::new();
    let mut run =
        |name: String, tests: &mut Vec<TestResult>, selection: Selection, why| -> Result<()> {
            let run = session.test(&format!("{step}/{name}"), stage, tree, selection)?.run;
            let is_lost = |test: &mut TestResult| run.passed().all(|it| it.id != test.id);
            found.extend(tests.extract_if(.., is_lost).map(|test| (test, why)));
            Ok(())
        };
    for time in 1..=RERUNS {
        let why = "is flaky: it did not pass in all of three runs";
        run(format!("steady/{time}"), &mut steady, Selection::Files(&sighting.files), why)?;
    }
    let families: Vec<_> = steady.chunk_by(|one, other| one.family == other.family).collect();
    let most = if families.len() > 1 { MOST_RUN_ALONE } else { 0 };
    // Later tests have more to lean on.
    for (number, family) in families.into_iter().enumerate().rev().take(most) {
        let why = "passes only together with other tests";
        run(format!("alone/{number}"), &mut family.to_vec(), Selection::Tests(family), why)?;
    }
    Ok(found)
}

fn step_for(stage: &Stage, tree: &Oid) -> String {
    format!("new-tests/{}/{tree}", stage.base.1.short())
}

pub(super) fn only_new_tests(trial: &mut Trial) -> Flow<Ruling> {
    let edits = trial.edits_of_task(trial.tree)?;
    let mut ruling = match trial.phase.role {
        Role::Executor => bounds::code_kept(&edits, trial.stage.permission.as_ref()),
        // An executor may have changed the code since the base.
        _ => bounds::code_kept(&trial.edits, None),
    };
    ruling.findings.extend(bounds::old_tests_kept(&edits, &trial.before));
    Ok(ruling)
}

pub(super) fn some_test(trial: &mut Trial) -> Flow<Ruling> {
    let edits = trial.edits_of_task(trial.tree)?;
    let cases = edits.iter().flat_map(Edit::fresh_cases).count();
    Ok(match cases {
        0 if files_with_tests(&edits).is_empty() => Ruling::refuse(
            Finding::new(Code::NothingKept, "no test was added")
                .hint("write them in your test file"),
        ),
        0 => Ruling::default(),
        _ => Ruling::new(text::count(cases, "test"), []),
    })
}

/// Against the last attempt and against the start, so that no detour through a syntax error helps.
pub(super) fn not_weakened(trial: &mut Trial) -> Flow<Ruling> {
    let Trial { session, stage, .. } = *trial;
    let mut findings = Vec::new();
    for earlier in [trial.found, &stage.tree].into_iter().filter(|it| **it != stage.base.1) {
        let (edits, _) = session.edits(stage, earlier, trial.tree)?;
        if findings.is_empty() {
            findings = weakening::weakened(&edits, &sight(session, stage, earlier)?.results);
        }
    }
    Ok(Ruling::new("", findings))
}

pub(super) fn as_sifted(trial: &mut Trial) -> Flow<Ruling> {
    let sifted = trial.edits_of_task(trial.stage.sifted.as_ref().unwrap_or(&trial.stage.tree))?;
    Ok(Ruling::new("", bounds::unchecked(&sifted, &trial.edits_of_task(trial.tree)?)))
}

pub(super) fn all_pass(trial: &mut Trial) -> Flow<Ruling> {
    let sighting = sight(trial.session, trial.stage, trial.tree)?;
    trial.proof.targets = sighting.passed().iter().map(Target::of).collect();
    let evidence = format!("{} passed", text::count(trial.proof.targets.len(), "test"));
    Ok(Ruling::new(evidence, sighting.faults()))
}
