//! What the gates know about the attempt that they judge.

use std::sync::Arc;

use super::Phase;
use crate::domain::{Finding, Oid, Report, SuiteRun};
use crate::error::Result;
use crate::journal::Work;
use crate::referee::rules::lint::CheckRun;
use crate::referee::rules::{Case, Edit, Layout};
use crate::referee::{End, Referee};
use crate::session::{Proof, RunLab, Session, TaskState};

/// What a gate is given, and the proof that it may add to.
pub struct GateContext<'a> {
    pub session: &'a Session<'a>,
    pub state: &'a TaskState,
    pub lab: &'a RunLab<'a>,
    pub phase: &'a Phase,
    step: &'a str,
    /// The tree that the role was given: the state's, or its own last attempt.
    pub found: &'a Oid,
    /// The tree that it left, before the formatter and the hook made `tree` of it.
    pub handed_in: &'a Oid,
    pub tree: &'a Oid,
    /// A commit that holds `tree`, for people to look at.
    pub kept: Oid,
    pub report: &'a Report,
    /// The work is a person's own amendment.
    pub by_person: bool,
    /// Since the phase began.
    pub edits: Vec<Edit>,
    pub layout: Layout,
    pub hook: Option<CheckRun>,
    /// The last accepted run of the whole suite.
    pub before: Arc<SuiteRun>,
    pub proof: Proof,
    /// Set once the whole suite has run.
    pub referee: Option<Referee<'a>>,
}

pub(super) struct Submission<'a> {
    pub step: &'a str,
    pub number: u32,
    pub found: &'a Oid,
    pub work: &'a Work,
    pub by_person: bool,
}

impl<'a> GateContext<'a> {
    pub(super) fn new(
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
            before: session.suite(&state.proof.suite)?.into(),
            proof: state.proof.clone(),
            referee: None,
        })
    }

    /// A journal name for one of this attempt's steps.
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
