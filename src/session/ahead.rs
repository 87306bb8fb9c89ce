//! Experiments that are made before the referee asks for them.
//!
//! They are no steps of the run. A step that comes to the same experiment takes the result, once.

use std::fmt::Debug;
use std::path::PathBuf;
use std::sync::{MutexGuard, PoisonError};
use std::thread::{self, Scope};
use std::time::Duration;

use super::sandbox::open_work_tree;
use super::{RunLab, Session, TaskState};
use crate::domain::{Change, Coverage, Ending, Oid, SuiteRun};
use crate::error::{Error, Result};
use crate::harness::Selection;
use crate::process::{Aside, Sandbox};
use crate::referee::Lab;
use crate::referee::rules::lint::CheckRun;
use crate::referee::rules::{Case, Edit, Layout};
use crate::referee::trial::{Limits, NotRun, Trial, TrialResults};
use crate::stack::ecosystems;
use crate::workspace::Repo;

/// Beside a shorter suite, a further copy costs what it saves.
const SHORTEST_SUITE: Duration = Duration::from_secs(1);

/// Sharing the cores must not make the suite run out of time.
const MOST_SLOWDOWN: u32 = 4;

/// A run's results, the files that it wrote, and its log.
pub type TestRun = (SuiteRun, Vec<String>, PathBuf);

/// Results by their tree, and a digest of all else that was asked.
struct Shelf<T>(Vec<(Oid, Oid, T)>);

impl<T> Default for Shelf<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Shelf<T> {
    fn put(&mut self, tree: &Oid, asked: impl Debug, result: T) {
        self.0.push((tree.clone(), Oid::of(format!("{asked:?}").as_bytes()), result));
    }

    fn take(&mut self, tree: &Oid, asked: impl Debug) -> Option<T> {
        let is_it =
            |it: &(Oid, Oid, T)| it.0 == *tree && it.1 == Oid::of(format!("{asked:?}").as_bytes());
        self.0.iter().position(is_it).map(|place| self.0.remove(place).2)
    }
}

#[derive(Default)]
pub struct Ahead {
    runs: Shelf<TestRun>,
    coverage: Shelf<Coverage>,
    trials: Shelf<TrialResults>,
}

impl Ahead {
    pub fn put_run(&mut self, tree: &Oid, selection: Selection, run: TestRun) {
        self.runs.put(tree, selection, run);
    }

    pub fn forget_runs_on(&mut self, tree: &Oid) {
        self.runs.0.retain(|it| it.0 != *tree);
    }

    pub fn absorb(&mut self, other: Self) {
        self.runs.0.extend(other.runs.0);
        self.coverage.0.extend(other.coverage.0);
        self.trials.0.extend(other.trials.0);
    }

    pub(super) fn take_run(&mut self, tree: &Oid, selection: Selection) -> Option<TestRun> {
        self.runs.take(tree, selection)
    }

    pub(super) fn take_coverage(&mut self, tree: &Oid, selection: Selection) -> Option<Coverage> {
        self.coverage.take(tree, selection)
    }

    pub(super) fn take_trial(&mut self, trial: &Trial) -> Option<TrialResults> {
        self.trials.take(trial.tree, trial)
    }
}

impl Session<'_> {
    pub fn ahead(&self) -> MutexGuard<'_, Ahead> {
        self.ahead.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// One whose tests cannot meet those of any other copy. `None` if this machine has none, or
    /// if work beside the whole suite would gain nothing.
    pub fn sandbox_beside_the_suite(&self) -> Result<Option<Sandbox>> {
        // A set-up command would run in each copy, and needs the network as a rule.
        let fits = SHORTEST_SUITE..self.config.test.timeout / MOST_SLOWDOWN;
        if self.suite_time().is_none_or(|it| !fits.contains(&it))
            || thread::available_parallelism().is_ok_and(|it| it.get() == 1)
            || self.config.worktree.setup.is_some()
            || self
                .runner()
                .is_ok_and(|it| self.suite_time() < Some(it.shortest_suite_to_overlap()))
        {
            return Ok(None);
        }
        let mut sandbox = Sandbox::apart(&ecosystems::sandbox_needs())?;
        sandbox.iter_mut().for_each(|it| it.protect(&self.workspace.checkout.top));
        Ok(sandbox)
    }

    /// An error of `work` is met again, and explained, when the same is done in its usual turn.
    pub fn start_aside<'s, T: Send + 's>(
        &'s self,
        scope: &'s Scope<'s, '_>,
        name: &'static str,
        sandbox: &Sandbox,
        work: impl FnOnce() -> Result<T> + Send + 's,
    ) -> Aside<Option<T>> {
        let watcher = self.journal.watcher;
        Aside::start(scope, name, sandbox.clone(), move || {
            watcher.activity("getting a copy ready");
            let own = Sandbox::amend(Sandbox::renew_temporary_folder);
            let done = own.and_then(|_own| work()).ok();
            watcher.activity("");
            done
        })
    }

    /// Does `work` in a further copy, with the runner of `state`'s tree. It is for [`Self::start_aside`].
    pub fn in_side_copy<T>(
        &self,
        state: &TaskState,
        work: impl FnOnce(&AheadLab) -> Result<T>,
    ) -> Result<(T, Ahead)> {
        let copy = self.workspace.side_copy()?;
        let _opened = Sandbox::amend(|sandbox| open_work_tree(sandbox, &copy.repo))?;
        let session = self.in_copy(&copy);
        session.open_runner(&state.tree)?;
        session.with_ahead_lab(state, work)
    }

    /// The same for `work` that only tries mutants, which have a copy already.
    pub fn with_mutants_ahead<T>(
        &self,
        state: &TaskState,
        work: impl FnOnce(&AheadLab) -> Result<T>,
    ) -> Result<(T, Ahead)> {
        self.in_copy(self.workspace).with_ahead_lab(state, work)
    }

    fn with_ahead_lab<T>(
        &self,
        state: &TaskState,
        work: impl FnOnce(&AheadLab) -> Result<T>,
    ) -> Result<(T, Ahead)> {
        let done = work(&AheadLab(RunLab { session: self, state }))?;
        Ok((done, std::mem::take(&mut self.ahead())))
    }
}

/// Records no step, and keeps what its experiments show as [`Ahead`].
pub struct AheadLab<'a>(RunLab<'a>);

impl AheadLab<'_> {
    /// Runs tests, and keeps nothing.
    pub fn run(&self, tree: &Oid, selection: Selection) -> Result<TestRun> {
        self.0.session.run_tests(&self.0.state.commit, tree, selection, false)
    }
}

impl Lab for AheadLab<'_> {
    fn repo(&self) -> &Repo {
        self.0.repo()
    }

    fn layout(&self) -> Layout {
        self.0.layout()
    }

    fn edits(&self, from: &Oid, to: &Oid) -> Result<Vec<Edit>> {
        self.0.edits(from, to)
    }

    fn changes_settings(&self, change: &Change) -> Result<bool> {
        self.0.changes_settings(change)
    }

    fn cases(&self, tree: &Oid, files: &[String]) -> Result<Vec<Case>> {
        self.0.cases(tree, files)
    }

    fn test(&self, _: &str, tree: &Oid, selection: Selection) -> Result<SuiteRun> {
        let known = self.0.session.ahead().take_run(tree, selection);
        let ran = known.map_or_else(|| self.run(tree, selection), Ok)?;
        if ran.0.ending == Ending::Finished {
            self.0.session.ahead().put_run(tree, selection, ran.clone());
        }
        Ok(ran.0)
    }

    fn test_command(&self) -> Result<String> {
        self.0.test_command()
    }

    fn passes_plainly(&self, _: &str, _: &Oid) -> Result<Option<bool>> {
        Ok(None)
    }

    fn other_tests(&self) -> Result<Vec<String>> {
        self.0.other_tests()
    }

    fn coverage(&self, _: &str, tree: &Oid, selection: Selection) -> Result<Option<Coverage>> {
        let RunLab { session, state } = self.0;
        let measure = || session.measure_coverage(&state.commit, tree, selection);
        let coverage = session.config.test.coverage.then(measure).transpose()?;
        if let Some(measured @ Coverage::Measured(_)) = &coverage {
            session.ahead().coverage.put(tree, selection, measured.clone());
        }
        Ok(coverage)
    }

    fn mutant_limits(&self) -> Limits {
        self.0.mutant_limits()
    }

    fn try_mutants(&self, _: &str, trial: &Trial) -> Result<Result<TrialResults, NotRun>> {
        let RunLab { session, state } = self.0;
        // While the suite runs, it shares the cores and keeps nobody waiting.
        let time = trial.limits.time.saturating_add(session.suite_time().unwrap_or_default());
        let longer = Trial { limits: Limits { time, ..trial.limits }, ..*trial };
        let tried = session.make_trial(&state.commit, &longer)?;
        if let Ok(results) = &tried {
            session.ahead().trials.put(trial.tree, trial, results.clone());
        }
        Ok(tried)
    }

    fn check(&self, _: &str, _: &Oid, command: &str) -> Result<CheckRun> {
        Err(Error::broken(format!("`{command}` cannot be run ahead of its turn"), ""))
    }
}
