//! Takes two trees, and says what the change between them proves.
//!
//! [`evidence`] runs experiments in a [`Lab`], and [`rules`] turns their results into findings.
//! `verify` and every workflow ask this one referee.

pub mod evidence;
mod lab;
pub mod rules;
pub mod trial;

use std::borrow::Cow;
use std::sync::Arc;

pub use lab::Lab;

use crate::domain::{Oid, SuiteRun, TestResult};
use crate::error::Result;
use crate::harness::Selection;
use rules::{AllowList, Case, Edit, identity};

/// One end of a change: a tree, and the lab that runs tests as that tree's settings say.
#[derive(Clone, Copy)]
pub struct End<'a> {
    pub lab: &'a dyn Lab,
    pub tree: &'a Oid,
}

/// What the referee is asked to judge.
pub struct Submission<'a> {
    /// Names its experiments. Unique in the run.
    pub step: String,
    pub base: End<'a>,
    pub head: End<'a>,
    /// The whole suite on the base.
    pub before: Arc<SuiteRun>,
    /// What the work was meant to do, if that is known. A file that it names is the product's.
    pub task_text: &'a str,
    /// The old tests and files whose change a person has accepted, as `--allow` takes them.
    pub allow: Vec<String>,
}

/// A change whose whole suite has run at both ends. Each of its methods makes one judgement.
pub struct Referee<'a> {
    step: String,
    pub base: End<'a>,
    pub head: End<'a>,
    task_text: &'a str,
    allow: Vec<String>,
    pub edits: Vec<Edit>,
    pub before: Arc<SuiteRun>,
    pub after: Arc<SuiteRun>,
    /// `before`, with each test that was only renamed or moved under the id that it has now.
    expected: Arc<SuiteRun>,
    /// The new and changed tests.
    fresh: Vec<Case>,
}

impl<'a> Referee<'a> {
    /// Runs the whole suite on the head.
    pub fn new(submission: Submission<'a>) -> Result<Self> {
        Self::of_some_tests(submission, Selection::All)
    }

    /// For a submission whose run on the base holds only `selection`. It can find faults, and
    /// cannot clear the change.
    pub fn of_some_tests(submission: Submission<'a>, selection: Selection) -> Result<Self> {
        let (End { lab, tree }, step) = (submission.head, format!("{}/head", submission.step));
        Self::with_results(submission, || lab.test(&step, tree, selection))
    }

    fn with_results(
        submission: Submission<'a>,
        at_head: impl FnOnce() -> Result<SuiteRun>,
    ) -> Result<Self> {
        let Submission { step, base, head, before, task_text, allow } = submission;
        let mut edits = base.lab.edits(base.tree, head.tree)?;
        for edit in &mut edits {
            edit.settings_changed |= head.lab.changes_settings(&edit.change)?;
        }
        let after = Arc::new(at_head()?);
        let expected = match identity::follow_moves(&edits, &before, &after) {
            Cow::Borrowed(_) => Arc::clone(&before),
            Cow::Owned(moved) => Arc::new(moved),
        };
        let fresh = edits.iter().flat_map(Edit::fresh_cases).collect();
        Ok(Self { step, base, head, task_text, allow, edits, before, after, expected, fresh })
    }

    pub fn allow_list(&self) -> AllowList<'_> {
        AllowList::new(&self.allow, &self.before)
    }

    fn step(&self, name: &str) -> String {
        format!("{}/{name}", self.step)
    }

    /// The tests that failed or did not load at the base, and pass at the head.
    fn mended(&self) -> Vec<&TestResult> {
        rules::old_forms::mended(&self.expected, &self.after)
    }

    /// The new and changed tests that pass at the head.
    fn passing_fresh(&self) -> impl Iterator<Item = &Case> {
        let results = rules::ByFile::of(&self.after);
        self.fresh.iter().filter(move |case| results.results(case).iter().any(|it| it.passed()))
    }
}
