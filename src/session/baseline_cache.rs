//! A run's results for the whole suite, as the next one's baseline.
//!
//! A test that failed then and passes now would excuse an agent that breaks it. So only passes are
//! taken on trust: the other tests run again, and have to come out as before.

use std::fs;
use std::mem::discriminant;
use std::path::PathBuf;
use std::sync::{MutexGuard, PoisonError};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::Session;
use super::results::SuiteFile;
use super::test_runs::Recorded;
use crate::domain::{Ending, Oid, SuiteRun, TestResult};
use crate::error::Result;
use crate::harness::Selection;
use crate::{disk, process, secrets};

const MAX_AGE: SignedDuration = SignedDuration::from_hours(1);
const MOST_RUN_AGAIN: usize = 200;

/// Each is written by one kind of run, and read by the next of that kind.
#[derive(Clone, Copy)]
pub enum BaselineCache {
    OfTasks,
    OfVerdicts,
}

/// Under which circumstances the whole suite ran.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Measurement {
    tree: Oid,
    environment: Oid,
    at: Timestamp,
    touched: Vec<String>,
    took: Option<Duration>,
}

impl Session<'_> {
    pub(super) fn note_measurement(
        &self,
        tree: &Oid,
        file: &SuiteFile,
        touched: &[String],
    ) -> Result<()> {
        let (tree, touched, at) = (tree.clone(), touched.to_vec(), Timestamp::now());
        let (environment, took) = (self.environment()?, self.suite_time());
        let measurement = Measurement { tree, environment, at, touched, took };
        self.measurements().push((measurement, file.clone()));
        Ok(())
    }

    /// Saves this process's results for the tip of the user's branch, if it has any.
    pub fn save_baseline_cache(&self) {
        let tip = self.workspace.user_branch_tip().and_then(|tip| self.repo().tree_of(&tip));
        self.save_results(BaselineCache::OfTasks, Vec::from_iter(tip).as_slice());
    }

    /// After a run that stopped short, which stale results may have caused.
    pub fn clear_baseline_cache(&self) {
        self.save_results(BaselineCache::OfTasks, &[]);
    }

    /// The old cache is always replaced, since an agent could have written it.
    pub fn save_results(&self, cache: BaselineCache, trees: &[Oid]) {
        let results_on = |tree: &Oid| {
            let (measured, file) =
                self.measurements().iter().rfind(|it| it.0.tree == *tree)?.clone();
            Some((measured, self.suite(&file).ok()?))
        };
        let (results, file) =
            (Vec::from_iter(trees.iter().filter_map(results_on)), self.results_file(cache));
        let text = secrets::to_sealed(&results).ok().filter(|_| !results.is_empty());
        // A failure here costs the next run some time, and this one nothing.
        if text.is_none_or(|text| disk::write(&file, text).is_err()) {
            let _ = fs::remove_file(file);
        }
    }

    /// The cached results, if they hold for `tree`. It may differ in its `stories`.
    pub(super) fn cached_baseline(
        &self,
        cache: BaselineCache,
        (commit, tree): &(Oid, Oid),
        stories: &[String],
    ) -> Result<Option<Recorded>> {
        let stored = fs::read(self.results_file(cache)).unwrap_or_default();
        let is_of_tree = |(measured, _): &(Measurement, SuiteRun)| {
            let changed = self.repo().changed_paths(&measured.tree, tree);
            changed.is_ok_and(|paths| paths.iter().all(|path| stories.contains(path)))
        };
        let results: Vec<_> = secrets::from_sealed(&stored).unwrap_or_default();
        let Some((measured, run)) = results.into_iter().find(is_of_tree) else { return Ok(None) };
        let holds = Timestamp::now().duration_since(measured.at).abs() < MAX_AGE
            && run.is_whole()
            && measured.environment == self.environment()?
            && self.fall_short_as_before(commit, tree, &run)?;
        if !holds {
            return Ok(None);
        }
        self.journal
            .watcher
            .remark("the whole suite ran on this code before, and is not run again");
        self.expect_suite_time(measured.took);
        let file = self.keep_suite(&run)?;
        // A conversation is judged against one base, turn after turn.
        if matches!(cache, BaselineCache::OfVerdicts) {
            self.measurements().push((measured.clone(), file.clone()));
        }
        Ok(Some((file, measured.touched)))
    }

    /// Whether the tests that failed or were skipped in `run` still do so.
    fn fall_short_as_before(&self, commit: &Oid, tree: &Oid, run: &SuiteRun) -> Result<bool> {
        let short: Vec<_> = run.tests.iter().filter(|test| !test.passed()).cloned().collect();
        if short.is_empty() || short.len() > MOST_RUN_AGAIN {
            return Ok(short.is_empty());
        }
        let (again, ..) = self.run_tests(commit, tree, Selection::Tests(&short), false)?;
        let is_as_before = |old: &TestResult| {
            let now = again.tests.iter().find(|now| now.id == old.id);
            now.is_some_and(|now| discriminant(&now.status) == discriminant(&old.status))
        };
        Ok(again.ending == Ending::Finished && short.iter().all(is_as_before))
    }

    /// A digest of what steers the tests besides their tree.
    pub(super) fn environment(&self) -> Result<Oid> {
        let (config, workspace) = (self.config, self.workspace);
        let facts = (
            (&config.test, &config.worktree, config.sandbox, &config.sandbox_writable),
            (self.runner()?.command_line(), &workspace.repo.prefix),
            process::surroundings(workspace.untracked_inputs()?),
        );
        Ok(Oid::of(format!("{facts:?}").as_bytes()))
    }

    fn results_file(&self, cache: BaselineCache) -> PathBuf {
        self.workspace.checkout.state().join(match cache {
            BaselineCache::OfTasks => "last-results.json",
            BaselineCache::OfVerdicts => "verified-results.json",
        })
    }

    fn measurements(&self) -> MutexGuard<'_, Vec<(Measurement, SuiteFile)>> {
        self.measurements.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
