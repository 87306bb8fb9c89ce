//! Where a task stands between two phases.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Session;
use super::results::{SuiteFile, Tested};
use crate::domain::{Commit, CriterionProof, Failure, Oid, RedTest, SuiteRun, Task};
use crate::error::Result;
use crate::journal::Event;
use crate::profile::Permission;
use crate::referee::rules::exam::Exam;
use crate::referee::rules::{self, FileKind, Layout, Target};

/// The name of the phase that commits failing tests.
pub const RED_PHASE: &str = "red";

/// Line numbers by path.
pub type Lines = BTreeMap<String, Vec<u32>>;

#[derive(Clone)]
pub struct TaskState {
    pub task: Task,
    /// Files that no role may change, such as the story.
    pub protected: Vec<String>,
    /// The agent for this task's reproducer and fixer, if it has its own.
    pub agent: Option<String>,
    /// What a person has answered so far. Every later role is told.
    pub answers: Vec<String>,
    /// The commit and tree that the task began on. The tree holds the uncommitted inputs too.
    pub base: (Oid, Oid),
    /// The last proven commit, and the tree that the next phase starts from.
    pub commit: Oid,
    pub tree: Oid,
    pub commits: Vec<Commit>,
    pub proof: Proof,
    /// The lines, and the lines with branches, that further tests have to reach.
    pub wanted: (Lines, Lines),
    /// What the executor may change in the code itself.
    pub permission: Option<Permission>,
    /// The tree whose new tests `cover` has found stable, and worth keeping.
    pub filtered: Option<Oid>,
}

/// What the gates have established. Each phase adds to it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Proof {
    /// The last run of the whole suite that was accepted, and its tree.
    pub suite: SuiteFile,
    pub suite_tree: Oid,
    /// How long that run took, if a gate made it.
    pub suite_time: Duration,
    /// Files that running the tests writes. They are never judged or committed.
    #[serde(rename = "litter")]
    pub test_artifacts: BTreeSet<String>,
    /// The tree in which the targets failed.
    pub red: Option<Oid>,
    /// The one before any code was written, once later tests have failed on that code.
    pub first_red: Option<Oid>,
    pub targets: Vec<Target>,
    /// Tests that failed or did not load at red, and that a person did not name as targets.
    pub left_out: Vec<Target>,
    /// How the targets fail. Empty once they pass.
    pub failures: Vec<Failure>,
    pub criteria: Vec<CriterionProof>,
    /// The ids of those that no failing test stands for. Green has to show them in another way.
    pub open_criteria: Vec<String>,
    /// Files outside the test folders that red added for its tests.
    pub support: Vec<String>,
    /// Code that serves only the tests, in a folder that could hold the product too.
    pub helpers: Vec<String>,
    /// Files of code that are only named like tests.
    pub misnamed: Vec<String>,
    /// Old tests and files that a person allowed this red to change, for its commit message.
    pub allowed: Vec<String>,
    /// All the tests and files whose change a person has accepted during the task.
    pub approved: BTreeSet<String>,
    /// The old tests that red edited with no question, and that green's referee judges again.
    pub reworked: BTreeSet<String>,
    /// The fingerprints of the questions that they have said yes to.
    pub answered: BTreeSet<String>,
    pub exams: Vec<Exam>,
    pub scope: Option<String>,
}

impl Proof {
    pub fn target_files(&self) -> Vec<String> {
        let files: BTreeSet<_> = self.targets.iter().filter_map(|it| it.file.clone()).collect();
        files.into_iter().collect()
    }

    /// How the targets stand before the code is written, for the report.
    pub fn red_event(&self, task: &Task) -> Event {
        let test = |target: &Target| {
            // A file that did not load has one failure for all its tests.
            let is_own = |it: &&Failure| match target.family {
                Some(_) => it.test == target.id,
                None => Some(&it.file) == target.file.as_ref(),
            };
            let failure = self.failures.iter().find(is_own).cloned();
            RedTest { id: target.id.clone(), was_red: target.was_red, failure }
        };
        let tests = self.targets.iter().map(test).collect();
        Event::Red { task: task.id.clone(), title: task.title.clone(), tests }
    }

    fn new(
        suite: SuiteFile,
        suite_tree: Oid,
        test_artifacts: BTreeSet<String>,
        task: &Task,
    ) -> Self {
        Self {
            suite,
            suite_tree,
            suite_time: Duration::ZERO,
            test_artifacts,
            red: None,
            first_red: None,
            targets: Vec::new(),
            left_out: Vec::new(),
            failures: Vec::new(),
            criteria: Vec::new(),
            open_criteria: Vec::new(),
            support: Vec::new(),
            helpers: Vec::new(),
            misnamed: Vec::new(),
            allowed: Vec::new(),
            approved: BTreeSet::new(),
            reworked: BTreeSet::new(),
            answered: BTreeSet::new(),
            exams: Vec::new(),
            scope: task.scope.clone(),
        }
    }
}

impl TaskState {
    /// Runs the whole suite, to learn what passes before any agent is called.
    pub fn begin(
        session: &Session,
        name: &str,
        task: Task,
        protected: Vec<String>,
        base: (Oid, Oid),
    ) -> Result<Self> {
        let tested = session.baseline(&format!("{name}/baseline"), &base, true, None)?;
        Self::on(session, &tested, task, protected, base)
    }

    /// As [`Self::begin`], for work that has to pass the `named` failing tests, or else all of them.
    pub fn begin_red(
        session: &Session,
        name: &str,
        base: (Oid, Oid),
        named: &[String],
    ) -> Result<Self> {
        let tested = session.baseline(&format!("{name}/baseline"), &base, true, Some(named))?;
        Self::on(session, &tested, Task::default(), Vec::new(), base)
    }

    /// As [`Self::begin`], for a base whose suite may not run at all.
    pub fn survey(session: &Session, name: &str, base: (Oid, Oid)) -> Result<Self> {
        let tested = session.baseline(name, &base, false, None)?;
        Self::on(session, &tested, Task::default(), Vec::new(), base)
    }

    /// The state for a role that only reads, where no test needs to run.
    pub fn unmeasured(session: &Session, task: Task, base: (Oid, Oid)) -> Result<Self> {
        let run = SuiteRun::default();
        let file = session.journal.step("unmeasured", || session.keep_suite(&run))?;
        Self::on(session, &Tested { run, file, touched: Vec::new() }, task, Vec::new(), base)
    }

    fn on(
        session: &Session,
        tested: &Tested,
        task: Task,
        protected: Vec<String>,
        base: (Oid, Oid),
    ) -> Result<Self> {
        let layout = Layout::new(&session.config.test, protected.clone());
        let test_artifacts = test_artifacts_among(&tested.touched, &layout).collect();
        let mut proof = Proof::new(tested.file.clone(), base.1.clone(), test_artifacts, &task);
        let SuiteRun { tests, load_errors, .. } = &tested.run;
        let collected =
            tests.iter().map(|it| &it.file).chain(load_errors.iter().map(|it| &it.file));
        let collected: BTreeSet<_> = collected.flatten().collect();
        let files = session.repo().files(&base.1)?;
        let others: Vec<_> = files.iter().filter(|path| !collected.contains(path)).collect();
        let suite = || Ok(tested.run.clone());
        proof.helpers = session.helpers_among(&others, &base.1, suite, &layout, &task.text)?;
        proof.misnamed = session.misnamed_among(others, &base.1, &layout, &task.text)?;
        Ok(Self::standing_on(base, task, protected, proof))
    }

    fn standing_on(base: (Oid, Oid), task: Task, protected: Vec<String>, proof: Proof) -> Self {
        let (commit, tree) = base.clone();
        Self {
            task,
            protected,
            agent: None,
            answers: Vec::new(),
            base,
            commit,
            tree,
            commits: Vec::new(),
            proof,
            wanted: Default::default(),
            permission: None,
            filtered: None,
        }
    }

    /// The start of another task on `base`, whose code and tests are as this state has them, so
    /// that the suite need not run again.
    pub fn next_task(&self, task: Task, protected: Vec<String>, base: (Oid, Oid)) -> Self {
        let Proof { suite, suite_tree, test_artifacts, helpers, misnamed, .. } = self.proof.clone();
        let proof =
            Proof { helpers, misnamed, ..Proof::new(suite, suite_tree, test_artifacts, &task) };
        Self::standing_on(base, task, protected, proof)
    }

    /// Reports the tests that fail already and are not this task's business.
    pub fn note_old_failures(&self, session: &Session, name: &str) -> Result<()> {
        let mut run = session.suite(&self.proof.suite)?;
        let targets = &self.proof.targets;
        run.tests.retain(|test| targets.iter().all(|target| target.id != test.id.0));
        run.load_errors.retain(|error| targets.iter().all(|target| target.file != error.file));
        let notes = rules::regression::old_failures(&run);
        session.journal.emit_once(
            &format!("{name}/old-failures"),
            notes.into_iter().map(Event::Noted).collect(),
        )
    }
}

/// Code and lock files stay an agent's work even if a test run also writes to them.
pub fn test_artifacts_among<'a>(
    touched: &'a [String],
    layout: &'a Layout,
) -> impl Iterator<Item = String> + 'a {
    let is_artifact =
        |path: &&String| !layout.is_code(path) && layout.kind(path) != FileKind::Manifest;
    touched.iter().filter(is_artifact).cloned()
}
