//! One attempt before its gates.

use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::candidate::{self, Candidate};
use super::{Phase, approval};
use crate::domain::{Finding, Judgement, Oid, Report, SuiteRun};
use crate::error::Result;
use crate::journal::{Event, Work};
use crate::referee::rules::lint::CheckRun;
use crate::referee::rules::{Case, Edit, Layout, Ruling};
use crate::referee::{End, Referee};
use crate::session::{Flow, Proof, RunLab, Session, TaskState, Writes};

/// What a gate is given, and the proof that it may add to.
pub struct GateContext<'a> {
    pub session: &'a Session<'a>,
    pub state: &'a TaskState,
    pub lab: &'a RunLab<'a>,
    pub phase: &'a Phase,
    step: &'a str,
    /// The tree that the role was given: the stage's, or its own last attempt.
    pub found: &'a Oid,
    /// The tree that it left, before the formatter and the hook made `tree` of it.
    pub handed_in: &'a Oid,
    pub tree: &'a Oid,
    /// A commit that holds `tree`, for people to look at.
    pub kept: Oid,
    pub report: &'a Report,
    /// The work is a person's own amendment.
    pub by_person: bool,
    /// Since the stage.
    pub edits: Vec<Edit>,
    pub layout: Layout,
    pub hook: Option<CheckRun>,
    /// The last accepted run of the whole suite.
    pub before: SuiteRun,
    pub proof: Proof,
    /// Set once the whole suite has run.
    pub referee: Option<Referee<'a>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Verdict {
    pub tree: Oid,
    pub kept: Oid,
    /// Empty when every gate passed.
    pub findings: Vec<Finding>,
    pub proof: Proof,
}

pub(super) struct Submission<'a> {
    pub step: &'a str,
    pub number: u32,
    pub found: &'a Oid,
    pub work: &'a Work,
    pub by_person: bool,
}

impl<'a> GateContext<'a> {
    fn new(
        lab: &'a RunLab<'a>,
        phase: &'a Phase,
        submission: &Submission<'a>,
        tree: &'a Oid,
    ) -> Result<Self> {
        let RunLab { session, state } = *lab;
        let Submission { step, found, work, by_person, .. } = *submission;
        let (edits, layout) = session.edits(state, &state.tree, tree)?;
        Ok(Self {
            session,
            state,
            lab,
            phase,
            step,
            found,
            handed_in: &work.tree,
            tree,
            kept: state.commit.clone(),
            report: &work.report,
            by_person,
            edits,
            layout,
            hook: None,
            before: session.suite(&state.proof.suite)?,
            proof: state.proof.clone(),
            referee: None,
        })
    }

    /// A journal name for one of this trial's steps.
    pub fn step(&self, name: &str) -> String {
        format!("{}/{name}", self.step)
    }

    /// The work, as the referee takes it.
    pub fn head(&self) -> End<'a> {
        End { lab: self.lab, tree: self.tree }
    }

    /// Says which phase and commit a finding is about.
    pub fn place(&self, finding: Finding) -> Finding {
        Finding { phase: Some(self.phase.name.into()), commit: Some(self.kept.clone()), ..finding }
    }

    /// Whether this very tree has passed everything already, so that nothing needs running.
    pub fn is_proven(&self) -> bool {
        *self.tree == self.state.proof.suite_tree && self.state.proof.failures.is_empty()
    }

    pub fn target_files(&self) -> Vec<String> {
        self.proof.target_files()
    }

    /// The source of the tests that have to pass.
    pub fn target_cases(&self) -> Result<Vec<Case>> {
        let mut cases = self.session.cases(self.state, self.tree, &self.target_files())?;
        cases.retain(|case| self.proof.targets.iter().any(|target| target.is_from(case)));
        Ok(cases)
    }

    /// The files that differ from the task's start.
    pub fn edits_of_task(&self, tree: &Oid) -> Result<Vec<Edit>> {
        Ok(self.session.edits(self.state, &self.state.base.1, tree)?.0)
    }
}

pub fn judge(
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
        for gate in phase.gates {
            if stands {
                let mut ruling = (gate.check)(&mut context)?;
                questions.extend(ruling.findings.extract_if(.., |it| it.is_question()));
                stands = judgement.enter(gate.name, ruling);
            }
        }
        stands = stands && judgement.enter("approval", approval::ask(&mut context, questions)?);
        judgement.took(started);

        let findings = judgement.findings.clone();
        let mut events = vec![Event::Judged(judgement)];
        if stands && phase.writes == Writes::Tests {
            events.push(Event::Criteria(context.proof.criteria.clone()));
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
