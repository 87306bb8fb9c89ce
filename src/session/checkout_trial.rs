//! Telling an old failure from a test that passes in the checkout and cannot in the copy.
//!
//! The failing tests are tried in the checkout, by a second provegreen that can change nothing
//! there. It is a process of its own because runners write files too.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Session;
use crate::config::TestConfig;
use crate::domain::{Oid, SuiteRun, TestResult};
use crate::error::{Cannot, Error, Result};
use crate::harness::{Request, Selection, Site};
use crate::process::{Access, Process, Sandbox};
use crate::stack::{ecosystems, runner, source};
use crate::workspace::Repo;
use crate::workspace::mirror::Choice;
use crate::{disk, text};

/// What the second provegreen is started with, before the folder that holds its trial.
pub const TRIAL_COMMAND: &str = "--trial-in";
const TRIAL: &str = "trial.json";
const PASSED: &str = "passed.json";
/// A test that fails at random seldom gives the same two results this often.
const ROUNDS: usize = 3;

#[derive(Serialize, Deserialize)]
struct Trial {
    root: PathBuf,
    top: PathBuf,
    origin: Option<PathBuf>,
    /// The copy's, since a cold one would cost more than the tests.
    cache: PathBuf,
    config: TestConfig,
    failures: Failures,
}

#[derive(Clone, Serialize, Deserialize)]
struct Failures {
    tests: Vec<TestResult>,
    /// The files that did not load.
    files: Vec<String>,
}

impl Failures {
    /// Without those that a daemon might run, since it would be in no sandbox.
    fn of(run: &SuiteRun) -> Self {
        let can_try = |file: &String| !source::conventions(file).tests.may_run_in_daemon;
        let failed = run.tests.iter().filter(|test| test.failure().is_some());
        let files = run.load_errors.iter().filter_map(|error| error.file.clone());
        Self {
            tests: failed.filter(|it| it.file.as_ref().is_some_and(can_try)).cloned().collect(),
            files: files.filter(can_try).collect(),
        }
    }

    fn has(&self, test: &TestResult) -> bool {
        self.tests.iter().any(|it| it.id == test.id)
            || test.file.as_ref().is_some_and(|file| self.files.contains(file))
    }
}

impl Session<'_> {
    /// Fails if a test that fails in `run`, of `tree`, does so because it runs in the copy.
    pub(super) fn require_same_results_as_checkout(
        &self,
        commit: &Oid,
        tree: &Oid,
        run: &SuiteRun,
    ) -> Result<()> {
        let (checkout, failures) = (&self.workspace.checkout, Failures::of(run));
        if failures.tests.is_empty() && failures.files.is_empty() {
            return Ok(());
        }
        self.journal.watcher.activity("trying the failing tests in the checkout, read-only");
        let mut passed = self.passing_in(checkout, &failures)?.unwrap_or_default();
        passed.retain(|id| run.passed().all(|test| test.id.0 != *id));
        if passed.is_empty() {
            return Ok(());
        }
        // With the checkout's edits and builds, the place is all that differs.
        let edited = checkout.survey()?;
        self.put_back(commit, &edited)?;
        self.restore_to(&edited, Choice::default())?;
        let only_there = self.never_passing_in_copy(passed, &failures);
        self.put_back(commit, tree)?;
        self.restore_ignored_files(tree)?;
        let only_there = only_there?;
        if only_there.is_empty() {
            return Ok(());
        }
        Err(Error::broken(
            format!(
                "these tests pass in your checkout, and fail on the same code in provegreen's copy: {}",
                text::list(only_there)
            ),
            format!(
                "run them in {} to see what they lack; provide that with `worktree.copy`, \
                 `worktree.share` or `worktree.setup`, or leave them out of `test.command`; then \
                 `provegreen resume`",
                self.repo().root.display()
            ),
        ))
    }

    /// Those of `tests`, which have passed in the checkout, that do so each time and only there.
    fn never_passing_in_copy(
        &self,
        mut tests: BTreeSet<String>,
        failures: &Failures,
    ) -> Result<BTreeSet<String>> {
        for _ in 0..ROUNDS {
            let in_copy = self.passing_in(self.repo(), failures)?;
            tests = in_copy.map(|passed| &tests - &passed).unwrap_or_default();
            if tests.is_empty() {
                break;
            }
            tests =
                &tests & &self.passing_in(&self.workspace.checkout, failures)?.unwrap_or_default();
        }
        Ok(tests)
    }

    /// The ids of the `failures` that pass in `place`. `None` if they could not be tried.
    fn passing_in(&self, place: &Repo, failures: &Failures) -> Result<Option<BTreeSet<String>>> {
        let Some(mut sandbox) = Sandbox::preserving(&place.top, &ecosystems::sandbox_needs())?
        else {
            return Ok(None);
        };
        let (folder, checkout) = (disk::temporary_folder()?, &self.workspace.checkout.top);
        let trial = Trial {
            root: place.root.clone(),
            top: place.top.clone(),
            origin: (place.top != *checkout).then(|| checkout.clone()),
            cache: self.repo().cache(),
            config: self.config.test.clone(),
            failures: failures.clone(),
        };
        disk::write_json(&folder.path().join(TRIAL), &trial)?;
        sandbox.set(Access::Write, [folder.path(), &trial.cache]);
        let _confinement = sandbox.enter();
        let program = std::env::current_exe().cannot("find", Path::new("provegreen"))?;
        let process = Process::new(program, &place.root).arg(TRIAL_COMMAND).arg(folder.path());
        process.run(&self.new_log("trial")?, self.config.test.timeout)?;
        disk::read_json(&folder.path().join(PASSED))
    }
}

/// The second provegreen's work, on the trial that lies in `folder`.
pub fn run_trial(folder: &Path) -> Result<()> {
    let Some(Trial { root, top, origin, cache, config, failures }) =
        disk::read_json(&folder.join(TRIAL))?
    else {
        return Ok(());
    };
    let scratch = disk::temporary_folder()?;
    let site =
        Site { root: &root, top: &top, origin: origin.as_deref(), cache: &cache, config: &config };
    let of_tests = failures.tests.iter().filter_map(|test| test.file.clone());
    let files = Vec::from_iter(of_tests.chain(failures.files.clone()).collect::<BTreeSet<_>>());
    let selection = match failures.files.is_empty() {
        true => Selection::Tests(&failures.tests),
        false => Selection::Files(&files),
    };
    let log = folder.join("log");
    let request = Request { selection, scratch: scratch.path(), log: &log, inspect: false };
    let run = runner::open(&site)?.run(&request)?;
    let passed: Vec<_> = run.passed().filter(|it| failures.has(it)).map(|it| &it.id.0).collect();
    disk::write_json(&folder.join(PASSED), &passed)
}
