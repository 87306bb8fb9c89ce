//! Tests that would pass in the checkout, and fail for want of something that the copy lacks.
//!
//! As old failures they would hide their own regressions, so the run stops and says what they need.

use std::collections::BTreeSet;
use std::path::Path;

use super::{Session, TestRun};
use crate::domain::{Ending, Oid, SuiteRun};
use crate::error::{Error, Result};
use crate::harness::Selection;
use crate::referee::rules::missing_files;
use crate::workspace::mirror::Choice;
use crate::{paths, text};

impl Session<'_> {
    /// Fails if `run` missed a file that the same test would find from the checkout.
    pub(super) fn require_missing_files(&self, run: &SuiteRun) -> Result<()> {
        let mirror = self.workspace.mirror();
        for (test, word) in missing_files::named(run) {
            if !self.is_verdict() && mirror.lacks_uncommitted(Path::new(word)) {
                let name = paths::file_name(word);
                return Err(Error::broken(
                    format!("{test} cannot pass in provegreen's copy: {name} is not committed"),
                    "commit it or have git ignore it, then `provegreen abort` and start again",
                ));
            }
            let Some(path) = mirror.lacks(Path::new(word)) else { continue };
            let is_outside = paths::joined(&self.repo().prefix, &path).starts_with("../");
            let (why, keys) = match is_outside {
                true => ("lies outside the checkout", "`worktree.share`"),
                false => ("was not copied", "`worktree.copy` or `worktree.share`"),
            };
            return Err(Error::broken(
                format!("{test} cannot pass in provegreen's copy: it needs {path}, which {why}"),
                format!(
                    "name it under {keys} in provegreen.toml, or have `test.before` make it; \
                     then `provegreen resume`"
                ),
            ));
        }
        Ok(())
    }

    /// As [`Self::run_tests`]. If tests fail for want of a build of the checkout's, they get it
    /// while it is of the code under test, and otherwise that is an error.
    pub fn run_tests_with_builds(
        &self,
        commit: &Oid,
        tree: &Oid,
        selection: Selection,
        inspect: bool,
    ) -> Result<TestRun> {
        if !inspect && let Some(made) = self.ahead().take_run(tree, selection) {
            return Ok(made);
        }
        let first = self.run_tests(commit, tree, selection, inspect)?;
        let (builds, mirror) = (self.builds(tree)?, self.workspace.mirror());
        let withheld = mirror.choice().unwrap_or_default().withheld;
        // With an outdated build that the step makes anew, a test of missing code would pass.
        let mut offered = match self.has_build_step() {
            true => &withheld - &(&builds.outdated - &builds.needed),
            false => withheld,
        };
        let named = named_in(&first.0, &offered);
        if !named.is_empty() || !matches!(selection, Selection::All) {
            offered = named;
        }
        let mut helped = self.helped_by(&offered, (commit, tree), selection, &first.0)?;
        if !helped.is_empty() && offered.is_disjoint(&builds.outdated) {
            mirror.need_builds(offered)?;
            return self.run_tests_with_builds(commit, tree, selection, inspect);
        }
        // If only the change has made them rest on ignored code, that is for its author to fix.
        let before = self.repo().tree_of(commit)?;
        if !helped.is_empty() && before != *tree {
            helped = &helped & &self.helped_by(&offered, (commit, &before), selection, &first.0)?;
            self.check_out_tree(commit, tree)?;
        }
        if helped.is_empty() {
            return Ok(first);
        }
        let offered =
            text::list(offered.iter().map(|path| self.repo().in_project(path.as_bytes())));
        Err(Error::broken(
            format!(
                "these tests pass only with what your checkout built ({offered}), and that cannot \
                 stand in for the code under test: {}",
                text::list(helped)
            ),
            "set `before` under [test] in provegreen.toml to the command that builds it, or name \
             it under `worktree.copy` if the work cannot change it; then `provegreen resume`",
        ))
    }

    /// The tests that pass on `tree` without the ignored `files`, which are from the top.
    pub fn passing_without(
        &self,
        step: &str,
        tree: &Oid,
        files: &[String],
    ) -> Result<BTreeSet<String>> {
        self.journal.step(step, || {
            self.journal.watcher.activity("running the tests without their ignored setup");
            let session = self.with_runner_of(tree)?;
            let mut choice = session.choice_for(tree)?;
            choice.withheld.extend(files.iter().cloned());
            let try_out = || {
                session.restore_to(tree, choice)?;
                session.run_checked_out(Selection::All, false, &self.new_log("tests")?)
            };
            let (run, _) = session.on_tree(&self.workspace.start.head, tree, try_out)?;
            session.restore_ignored_files(tree)?;
            Ok(run.passed().map(|test| test.id.0.clone()).collect())
        })
    }

    /// The tests that fall short in `run`, and pass on `tree` with `builds` and only with them.
    fn helped_by(
        &self,
        builds: &BTreeSet<String>,
        (commit, tree): (&Oid, &Oid),
        selection: Selection,
        run: &SuiteRun,
    ) -> Result<BTreeSet<String>> {
        let short: Vec<_> = run.tests.iter().filter(|test| !test.passed()).cloned().collect();
        let is_whole = run.load_errors.is_empty() && run.ending == Ending::Finished;
        if builds.is_empty() || is_whole && short.is_empty() || run.ending == Ending::TimedOut {
            return Ok(BTreeSet::new());
        }
        let names = short.iter().map(|test| test.id.0.as_str());
        let names: BTreeSet<_> =
            names.chain(missing_files::complaints(run).map(|it| it.0)).collect();
        let step = format!("needs-no-build/{}", Oid::of(format!("{builds:?}{names:?}").as_bytes()));
        if self.journal.result::<()>(&step)?.is_some() {
            return Ok(BTreeSet::new());
        }
        let selection = if is_whole { Selection::Tests(&short) } else { selection };
        let passing_with = |choice: Choice| -> Result<BTreeSet<String>> {
            let try_out = || {
                self.restore_to(tree, choice)?;
                self.run_checked_out(selection, false, &self.new_log("builds")?)
            };
            let (again, _) = self.on_tree(commit, tree, try_out)?;
            Ok(again.passed().map(|test| test.id.0.clone()).collect())
        };
        self.journal.watcher.activity("trying the failing tests with the checkout's builds");
        let usual = self.choice_for(tree)?;
        let mut helped =
            passing_with(Choice { withheld: &usual.withheld - builds, ..usual.clone() })?;
        for test in run.passed() {
            helped.remove(&test.id.0);
        }
        // A flaky test, or one that only fails after others, passes without them as well.
        if !helped.is_empty() {
            helped = &helped - &passing_with(usual.clone())?;
        }
        self.restore_to(tree, usual)?;
        if helped.is_empty() {
            self.journal.remember(&step, ())?;
        }
        Ok(helped)
    }
}

/// Those of `builds` that a failure in `run` speaks of.
fn named_in(run: &SuiteRun, builds: &BTreeSet<String>) -> BTreeSet<String> {
    let is_named = |build: &&String| {
        let folder = format!("{}/", paths::file_name(build));
        missing_files::complaints(run).any(|(_, it)| it.contains(&folder) || it.contains(*build))
    };
    builds.iter().filter(is_named).cloned().collect()
}
