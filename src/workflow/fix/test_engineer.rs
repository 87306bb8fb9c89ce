//! Tests for specified cases, under `cover`'s rules. One that fails because of the code lands too:
//! the next regression files it, and it is that bug's reproduction.

use super::roles;
use super::store::LedgerStore;
use crate::agent::Brief;
use crate::domain::{Code, Criterion, CriterionProof, Finding, Oid, Report, Role, Task};
use crate::error::Result;
use crate::gate::cover::run_new_tests;
use crate::gate::specified;
use crate::harness::Selection;
use crate::phase::{Attempts, Phase, Setback, message};
use crate::referee::rules::cover::Reject;
use crate::session::{Flow, Session, TaskState};
use crate::text;
use crate::workflow::cover::without_tests;
use crate::workflow::phases::{KEEP, TEST_CASES};

const PASSING: Phase =
    Phase { name: "passing-cases", role: Role::TestEngineer, commit_type: Some("test"), ..KEEP };
const FAILING: Phase = Phase { commit_type: Some("test"), ..TEST_CASES };

/// Taking one test out can bring another's fault to light, but not without end.
const MOST_PASSES: usize = 12;

/// Lands the sound tests, and says which case has which.
pub(super) fn write_tests(
    store: &mut LedgerStore,
    cases: Vec<Criterion>,
    answers: &[String],
) -> Flow<Vec<CriterionProof>> {
    store.suite()?;
    let (session, name) = (store.session, store.step("cases"));
    let start = TaskState { answers: answers.to_vec(), ..store.state_for(task_for(cases)) };
    let mut engineer = Attempts::new(session, TEST_CASES, &name, start.clone());
    let product = roles::bounded(&store.ledger.product);
    engineer.brief_with(Brief::default().quote("product", "What the product promises", &product));
    loop {
        // Once its attempts are used up, the sound tests among its last ones still count.
        let is_last = matches!(engineer.advance()?, Err(Setback::Exhausted));
        let tree = sift(session, &start, engineer.tree(), |tree| {
            specified::unsound_tests(session, &start, tree)
        })?;
        let mut proofs = specified::proofs(session, &start, &tree, engineer.report())?;
        let refusals = match commit(session, &engineer.step("keep"), &start, &tree, &proofs)? {
            Ok(state) => return store.land(&name, &state).map(|_| proofs),
            Err(refusals) => refusals,
        };
        if is_last || !engineer.has_attempts_left()? {
            let why = text::list(refusals.iter().map(|finding| &finding.message));
            let message = format!("the test-engineer's tests were left out: {why}");
            store.note(Finding::new(Code::TestsDropped, message))?;
            proofs.iter_mut().for_each(|proof| proof.tests.clear());
            return Ok(proofs);
        }
        engineer.roll_back(refusals);
    }
}

fn task_for(criteria: Vec<Criterion>) -> Task {
    let cases: Vec<_> = criteria.iter().map(|case| roles::bounded(&case.text)).collect();
    let text = format!("Write a test for each of these cases.\n\n{}", cases.join("\n\n"));
    Task { title: "test the specified cases".into(), text, criteria, ..Task::default() }
}

/// `tree` without the new tests that `rejects` finds, or the start if none is left.
fn sift(
    session: &Session,
    start: &TaskState,
    tree: &Oid,
    rejects: impl Fn(&Oid) -> Result<Vec<Reject>>,
) -> Result<Oid> {
    let mut tree = tree.clone();
    for _ in 0..MOST_PASSES {
        let rejects = rejects(&tree)?;
        if rejects.is_empty() {
            let has_tests = !run_new_tests(session, start, &tree)?.results.is_empty();
            return Ok(if has_tests { tree } else { start.tree.clone() });
        }
        tree = without_tests(session, start, &tree, rejects)?;
    }
    Ok(start.tree.clone())
}

/// One commit for the tests in `tree` that pass, and one for those that fail.
fn commit(
    session: &Session,
    step: &str,
    start: &TaskState,
    tree: &Oid,
    proofs: &[CriterionProof],
) -> Flow<Result<TaskState, Vec<Finding>>> {
    let results = run_new_tests(session, start, tree)?;
    let failed: Vec<_> = results.failed().into_iter().map(|test| test.id.0).collect();
    let (failing, passing): (Vec<_>, Vec<_>) = (proofs.iter())
        .filter(|proof| !proof.tests.is_empty())
        .cloned()
        .partition(|proof| proof.tests.iter().any(|test| failed.contains(test)));
    let ids = |proofs: &[CriterionProof]| text::list(proofs.iter().map(|proof| &proof.id));

    let mut state = start.clone();
    let green =
        sift(session, start, tree, |tree| Ok(run_new_tests(session, start, tree)?.rejects()))?;
    if green != start.tree && !passing.is_empty() {
        (state.task.title, state.filtered) =
            (format!("cover {}", ids(&passing)), Some(green.clone()));
        let mut keeping = Attempts::new(session, PASSING, step, state);
        keeping.offer(green, Report::default());
        state = match keeping.attempt()? {
            Ok(kept) => kept,
            Err(_) => return Ok(Err(keeping.findings().to_vec())),
        };
    }
    if !failing.is_empty() {
        let broken = broken_by(session, &format!("{step}/suite"), &state, tree)?;
        if !broken.is_empty() {
            return Ok(Err(broken));
        }
        (state.task.title, state.tree) =
            (format!("show the failure of {}", ids(&failing)), tree.clone());
        state.proof.criteria = failing;
        message::commit(
            session,
            &format!("{step}/failing"),
            &FAILING,
            &mut state,
            &Report::default(),
        )?;
    }
    Ok(Ok(state))
}

/// The tests that pass in the state, and fail beside those of `tree`. They would be filed as bugs.
fn broken_by(session: &Session, step: &str, state: &TaskState, tree: &Oid) -> Result<Vec<Finding>> {
    let before = session.suite(&state.proof.suite)?;
    let run = session.test(step, state, tree, Selection::All)?.run;
    let broken = run.failed().filter(|test| before.passed().any(|it| it.id == test.id));
    let findings = broken.filter_map(|test| {
        let what = format!("{} fails beside the new tests", test.id);
        Some(Finding::of_failure(Code::Regression, &what, test.failure()?))
    });
    Ok(findings.collect())
}
