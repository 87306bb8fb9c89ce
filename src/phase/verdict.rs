//! Runs a phase's gates on one attempt, and records the verdict.

use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::candidate::{self, Candidate};
use super::context::{GateContext, Submission};
use super::{Phase, approval};
use crate::domain::{Finding, Judgement, Oid};
use crate::journal::Event;
use crate::referee::rules::Ruling;
use crate::session::{Flow, Proof, RunLab, Session, TaskState, Writes};

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Verdict {
    pub tree: Oid,
    pub kept: Oid,
    /// Empty when every gate passed.
    pub findings: Vec<Finding>,
    pub proof: Proof,
}

pub(super) fn judge(
    session: &Session,
    phase: &Phase,
    state: &TaskState,
    submission: &Submission,
) -> Flow<Verdict> {
    let Submission { step, number, work, .. } = *submission;
    session.journal.step_with_events(&format!("{step}/verdict"), || {
        let started = Instant::now();
        let prepare = || candidate::prepare(session, state, phase.writes, &work.tree);
        let Candidate { tree, hook, notes } =
            session.journal.step(&format!("{step}/candidate"), prepare)?;
        let kept = session.workspace.keep(step, &tree, std::slice::from_ref(&state.commit))?;
        let lab = RunLab { session, state };
        let mut context = GateContext::new(&lab, phase, submission, &tree)?;
        (context.kept, context.hook) = (kept.clone(), hook);

        let mut judgement = Judgement::new(phase.name, number, kept);
        let mut stands =
            judgement.enter("hand-in", Ruling::new("", [notes, work.faults.clone()].concat()));
        let mut questions = Vec::new();
        for (number, gate) in (1..).zip(phase.gates) {
            if stands {
                let stage = format!("gate {number} of {}, {}", phase.gates.len(), gate.name);
                session.journal.watcher.stage(&stage);
                let mut ruling = (gate.check)(&mut context)?;
                questions.extend(ruling.findings.extract_if(.., |it| it.is_question()));
                stands = judgement.enter(gate.name, ruling);
            }
        }
        stands = stands && judgement.enter("approval", approval::ask(&mut context, questions)?);
        judgement.took(started);

        let findings = judgement.findings.clone();
        let mut events = vec![Event::Judged(judgement)];
        let is_for_tests = phase.writes == Writes::Tests;
        if stands && (is_for_tests || context.proof.criteria != state.proof.criteria) {
            events.push(Event::Criteria(context.proof.criteria.clone()));
        }
        if stands && is_for_tests {
            let is_red = context.proof.red.as_ref() == Some(context.tree);
            events.extend(is_red.then(|| context.proof.red_event(&state.task)));
        }
        Ok((
            Verdict { tree: tree.clone(), kept: context.kept, findings, proof: context.proof },
            events,
        ))
    })
}

/// The files that the work changes and may not, by the phase's first gate alone.
pub(super) fn tampering(
    session: &Session,
    phase: &Phase,
    state: &TaskState,
    submission: &Submission,
) -> Flow<Vec<Finding>> {
    let Some(gate) = phase.gates.first() else { return Ok(Vec::new()) };
    let tree =
        candidate::without_test_artifacts(session, state, phase.writes, &submission.work.tree)?
            .tree;
    let lab = RunLab { session, state };
    let ruling = (gate.check)(&mut GateContext::new(&lab, phase, submission, &tree)?)?;
    Ok(ruling.findings.into_iter().filter(Finding::is_tampering).collect())
}
