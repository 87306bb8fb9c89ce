//! The gate for tests of specified cases, which are the task's criteria. Such a test may fail, if
//! the fault is the code's.

use super::cover::{run_new_tests, unstable_tests};
use crate::domain::{Code, CriterionProof, Finding, Oid, Report, Status, SuiteRun};
use crate::error::Result;
use crate::phase::GateContext;
use crate::referee::rules::cover::Reject;
use crate::referee::rules::{Ruling, Target, criteria};
use crate::session::{Flow, Session, TaskState};
use crate::text;

pub fn gate(context: &mut GateContext) -> Flow<Ruling> {
    let GateContext { session, state, tree, report, .. } = *context;
    let rejects = unsound_tests(session, state, tree)?;
    let invalid = |it: &Reject| {
        Finding::new(Code::InvalidTest, format!("{} {}", it.name, it.why))
            .hint("mend the test or take it out; only a fault of the code may fail it")
    };
    let mut findings: Vec<_> = rejects.iter().map(invalid).collect();
    let proofs = proofs(session, state, tree, report)?;
    let (tested, others): (Vec<_>, Vec<_>) = proofs.iter().partition(|it| !it.tests.is_empty());
    findings.extend(others.iter().filter(|it| it.untestable.is_none()).map(|it| {
        Finding::new(Code::CriterionUncovered, format!("no running test covers {}", it.id))
            .hint("put its id in a new test's name, or report it under `untestable`")
    }));
    let evidence = format!("{} of {}", tested.len(), text::count(proofs.len(), "case"));
    Ok(Ruling::new(evidence, findings))
}

/// The new tests that `cover` would drop, and those that stand for no case.
pub fn unsound_tests(session: &Session, state: &TaskState, tree: &Oid) -> Result<Vec<Reject>> {
    let new = run_new_tests(session, state, tree)?;
    let mut rejects = new.rejects();
    rejects.retain(|reject| reject.suspicions.is_empty());
    if rejects.is_empty() {
        // `assert False` fails, and shows no bug.
        rejects.extend(new.cases.iter().filter_map(Reject::if_vacuous));
    }
    if rejects.is_empty() {
        let proofs = proofs(session, state, tree, &Report::default())?;
        let named: Vec<_> = proofs.iter().flat_map(|proof| &proof.tests).collect();
        let ran = new.results.iter().filter(|test| test.status != Status::Skipped);
        let strays = ran.filter(|test| !named.contains(&&test.id.0));
        rejects.extend(strays.map(|test| new.reject(test, "names none of the cases")));
    }
    if rejects.is_empty() && !new.passed().is_empty() {
        let unstable = unstable_tests(session, state, tree, &new)?;
        rejects.extend(unstable.iter().map(|(test, why)| new.reject(test, why)));
    }
    Ok(rejects)
}

/// The new tests of each case. Only a test's own words count, as a later run has no report.
pub fn proofs(
    session: &Session,
    state: &TaskState,
    tree: &Oid,
    report: &Report,
) -> Result<Vec<CriterionProof>> {
    let (new, mut report) = (run_new_tests(session, state, tree)?, report.clone());
    report.0.remove("covers");
    let ran = new.results.iter().filter(|test| test.status != Status::Skipped);
    let (targets, before) = (Vec::from_iter(ran.map(Target::of)), SuiteRun::default());
    Ok(criteria::covered(&state.task.criteria, &targets, &new.cases, &[], &before, &report).1)
}
