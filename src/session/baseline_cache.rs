//! One task's last run of the whole suite, as the next one's baseline.
//!
//! A test that failed then and passes now would excuse an agent that breaks it. So only passes are
//! taken on trust: the other tests run again, and have to come out as before.

use std::mem::discriminant;
use std::path::PathBuf;
use std::sync::{MutexGuard, PoisonError};
use std::{env, fs};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::Session;
use super::results::SuiteFile;
use super::test_runs::Recorded;
use crate::domain::{Ending, Oid, SuiteRun, TestResult};
use crate::error::Result;
use crate::harness::Selection;
use crate::{disk, secrets};

const MAX_AGE: SignedDuration = SignedDuration::from_hours(1);
const MOST_RUN_AGAIN: usize = 200;
/// A shell changes these between any two commands.
const VOLATILE_VARIABLES: &[&str] = &["_", "OLDPWD", "PWD", "SHLVL"];

/// Under which circumstances the whole suite ran.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Measurement {
    tree: Oid,
    environment: Oid,
    at: Timestamp,
    touched: Vec<String>,
}

impl Session<'_> {
    pub(super) fn note_measurement(
        &self,
        tree: &Oid,
        file: &SuiteFile,
        touched: &[String],
    ) -> Result<()> {
        let (tree, touched, at) = (tree.clone(), touched.to_vec(), Timestamp::now());
        let measurement = Measurement { tree, environment: self.environment()?, at, touched };
        self.measurements().push((measurement, file.clone()));
        Ok(())
    }

    /// Saves this process's results for the tip of the user's branch, if it has any. The old cache
    /// is always replaced, since an agent could have written it.
    pub fn save_baseline_cache(&self) {
        let results = || {
            let tree = self.repo().tree_of(&self.workspace.user_branch_tip().ok()?).ok()?;
            let (measured, file) =
                self.measurements().iter().rfind(|it| it.0.tree == tree)?.clone();
            secrets::to_sealed(&(measured, self.suite(&file).ok()?)).ok()
        };
        // A failure here costs the next run some time, and this one nothing.
        if results().is_none_or(|results| disk::write(&self.results_file(), results).is_err()) {
            self.clear_baseline_cache();
        }
    }

    /// After a run that stopped short, which stale results may have caused.
    pub fn clear_baseline_cache(&self) {
        let _ = fs::remove_file(self.results_file());
    }

    /// The cached results, if they hold for `tree`. It may differ in its `stories`.
    pub(super) fn cached_baseline(
        &self,
        (commit, tree): &(Oid, Oid),
        stories: &[String],
    ) -> Result<Option<Recorded>> {
        let stored = fs::read(self.results_file()).unwrap_or_default();
        let Ok((measured, run)) = secrets::from_sealed::<(Measurement, SuiteRun)>(&stored) else {
            return Ok(None);
        };
        let changed = self.repo().changed_paths(&measured.tree, tree);
        let holds = changed.is_ok_and(|paths| paths.iter().all(|path| stories.contains(path)))
            && Timestamp::now().duration_since(measured.at).abs() < MAX_AGE
            && run.ending == Ending::Finished
            && run.load_errors.is_empty()
            && measured.environment == self.environment()?
            && self.fall_short_as_before(commit, tree, &run)?;
        if !holds {
            return Ok(None);
        }
        self.journal
            .watcher
            .remark("the whole suite ran on this code before, and is not run again");
        Ok(Some((self.keep_suite(&run)?, measured.touched)))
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
    fn environment(&self) -> Result<Oid> {
        let mut variables: Vec<_> = env::vars_os().collect();
        variables.retain(|(name, _)| !VOLATILE_VARIABLES.iter().any(|it| name == it));
        variables.sort();
        let programs = env::var_os("PATH").unwrap_or_default();
        let places = env::split_paths(&programs).chain(self.workspace.untracked_inputs()?);
        let versions = places.filter_map(|place| {
            let found = place.metadata().ok()?;
            Some((place, found.len(), found.modified().ok()))
        });
        let (config, workspace) = (self.config, self.workspace);
        let facts = (
            (env!("CARGO_PKG_VERSION"), crate::journal::VERSION),
            (&config.test, &config.worktree, config.sandbox, &config.sandbox_writable),
            (self.runner()?.command_line(), &workspace.repo.prefix),
            (variables, versions.collect::<Vec<_>>()),
        );
        Ok(Oid::of(format!("{facts:?}").as_bytes()))
    }

    fn results_file(&self) -> PathBuf {
        self.workspace.checkout.state().join("last-results.json")
    }

    fn measurements(&self) -> MutexGuard<'_, Vec<(Measurement, SuiteFile)>> {
        self.measurements.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
