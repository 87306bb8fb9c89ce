//! Telling an old failure from a test that passes in the checkout and cannot in the copy.
//!
//! The failing tests are tried in the checkout, by a second provegreen that cannot write
//! there. It is a process of its own because runners write files too.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Session;
use crate::config::TestConfig;
use crate::domain::{Code, Finding, Oid, SuiteRun, TestResult};
use crate::error::{Cannot, Error, Result};
use crate::harness::{Request, Selection, Site};
use crate::journal::Event;
use crate::process::{Access, Process, Sandbox};
use crate::stack::{ecosystems, runner, source};
use crate::workspace::Repo;
use crate::workspace::mirror::{Amount, Choice};
use crate::{disk, secrets, text};

/// What the second provegreen is started with, before the folder that holds its trial.
pub const TRIAL_COMMAND: &str = "--trial-in";
const TRIAL: &str = "trial.json";
const FOUND: &str = "found.json";
/// A test that fails at random seldom gives the same two results this often.
const ROUNDS: usize = 3;
/// Untracked files reach the copy through the user's git objects, where they stay for weeks.
const MOST_UNTRACKED: Amount = Amount { files: 1000, bytes: 20 << 20 };
const LARGEST_UNTRACKED: u64 = 1 << 20;

#[derive(Serialize, Deserialize)]
struct Trial {
    root: PathBuf,
    top: PathBuf,
    origin: Option<PathBuf>,
    cache: PathBuf,
    config: TestConfig,
    failures: Failures,
}

/// By id.
#[derive(Serialize, Deserialize)]
struct Found {
    ran: BTreeSet<String>,
    passed: BTreeSet<String>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Failures {
    tests: Vec<TestResult>,
    /// The files that did not load.
    files: Vec<String>,
}

impl Failures {
    fn of(run: &SuiteRun) -> Self {
        Self {
            tests: run.failed().cloned().collect(),
            files: run.load_errors.iter().filter_map(|error| error.file.clone()).collect(),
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
        let passing_in = |place: &Repo| self.passing_in(place, &failures);
        self.journal.watcher.activity("trying the failing tests in the checkout, read-only");
        let Some(mut passed) = passing_in(checkout)? else {
            return self.journal.emit(Event::Noted(not_tried()));
        };
        passed.retain(|id| run.passed().all(|test| test.id.0 != *id));
        if passed.is_empty() {
            return Ok(());
        }
        // With the checkout's edits and builds, the place is all that differs.
        let taken = Cell::default();
        let edited = checkout.survey_of(|path| may_store(&checkout.root, path, &taken))?;
        let in_copy = || {
            self.put_back(commit, &edited.tree)?;
            self.restore_to(&edited.tree, Choice::default())?;
            passing_in(self.repo())
        };
        let only_there = passing_only_in_checkout(passed, in_copy, || passing_in(checkout));
        self.put_back(commit, tree)?;
        self.restore_ignored_files(tree)?;
        let only_there = only_there?;
        if only_there.is_empty() {
            return Ok(());
        }
        let untracked = match edited.passed_over.is_empty() {
            true => String::new(),
            false => format!(", such as the untracked {}", text::list(&edited.passed_over)),
        };
        Err(Error::broken(
            format!(
                "these tests pass in your checkout, and fail on the same code in provegreen's copy: {}",
                text::list(only_there)
            ),
            format!(
                "run them in {} to see what they lack{untracked}; provide that with a commit, \
                 `worktree.copy`, `worktree.share` or `worktree.setup`, or leave them out of \
                 `test.command`; then `provegreen resume`",
                self.repo().root.display()
            ),
        ))
    }

    fn passing_in(&self, place: &Repo, failures: &Failures) -> Result<Passed> {
        let sandbox = Sandbox::preserving(&place.top, &ecosystems::sandbox_needs())?;
        let parts = sandbox.map(|it| contained(it, &self.config.test)).unwrap_or_default();
        let mut found = Vec::new();
        for (sandbox, config) in parts {
            found.extend(self.try_in(place, sandbox, config, failures)?);
        }
        let passed: BTreeSet<_> = found.iter().flat_map(|it| it.passed.clone()).collect();
        let was_tried = |test: &TestResult| found.iter().any(|it| it.ran.contains(&test.id.0));
        let is_known = !found.is_empty() && failures.tests.iter().all(was_tried);
        Ok((is_known || !passed.is_empty()).then_some(passed))
    }

    fn try_in(
        &self,
        place: &Repo,
        mut sandbox: Sandbox,
        config: TestConfig,
        failures: &Failures,
    ) -> Result<Option<Found>> {
        let (folder, checkout) = (disk::temporary_folder()?, &self.workspace.checkout.top);
        let (is_copy, cache) = (place.top != *checkout, self.repo().cache());
        let trial = Trial {
            root: place.root.clone(),
            top: place.top.clone(),
            origin: is_copy.then(|| checkout.clone()),
            // A build of the checkout's code would look fresh to the copy.
            cache: if is_copy { cache } else { cache.join("checkout") },
            config,
            failures: failures.clone(),
        };
        disk::make_folder(&trial.cache)?;
        disk::write_json(&folder.path().join(TRIAL), &trial)?;
        sandbox.set(Access::Write, [folder.path(), &trial.cache]);
        sandbox.set(Access::Write, is_copy.then_some(&place.top));
        let _confinement = sandbox.enter();
        let program = std::env::current_exe().cannot("find", Path::new("provegreen"))?;
        let process = Process::new(program, &place.root).arg(TRIAL_COMMAND).arg(folder.path());
        process.run(&self.new_log("trial")?, self.config.test.timeout)?;
        disk::read_json(&folder.path().join(FOUND))
    }
}

/// The ids of the failures that pass in one place. `None` if they could not be tried.
type Passed = Option<BTreeSet<String>>;

/// Those of `tests`, which have passed in the checkout, that do so each time and only there.
fn passing_only_in_checkout(
    mut tests: BTreeSet<String>,
    in_copy: impl Fn() -> Result<Passed>,
    in_checkout: impl Fn() -> Result<Passed>,
) -> Result<BTreeSet<String>> {
    for _ in 0..ROUNDS {
        tests = in_copy()?.map(|passed| &tests - &passed).unwrap_or_default();
        if tests.is_empty() {
            break;
        }
        tests = &tests & &in_checkout()?.unwrap_or_default();
    }
    Ok(tests)
}

fn not_tried() -> Finding {
    let message = "tests that fail before any work could not be tried in your checkout";
    Finding::new(Code::CheckUnavailable, message)
        .hint("if they pass there, the copy lacks something, and they hold nothing; bubblewrap 0.11 lets more be tried")
}

/// Each part of `config` that a sandbox can hold. A command that is more than a call of a runner
/// may have a daemon, such as Docker's, write the checkout, and so is cut off from all of them.
fn contained(sandbox: Sandbox, config: &TestConfig) -> Vec<(Sandbox, TestConfig)> {
    let plain = part_of(config, &runner::starts_runner_itself);
    let is_all = plain.as_ref().is_some_and(|it| it.suites.len() == config.suites.len());
    let whole = part_of(config, &|_| true).filter(|_| !is_all);
    let cut_off = whole.and_then(|whole| Some((sandbox.cut_off()?, whole)));
    Some(sandbox).zip(plain).into_iter().chain(cut_off).collect()
}

/// The suites whose command `may_run`, without their build steps.
fn part_of(config: &TestConfig, may_run: &dyn Fn(&str) -> bool) -> Option<TestConfig> {
    let suites = config.suites.iter();
    let suites = suites.filter_map(|(name, it)| Some((name.clone(), part_of(it, may_run)?)));
    let own = TestConfig { before: None, suites: suites.collect(), ..config.clone() };
    let has_tests = own.suites.is_empty() == config.suites.is_empty();
    (has_tests && config.command.as_deref().is_none_or(may_run)).then_some(own)
}

/// Whether the untracked file at `path` is small work on code or tests, and holds no secret.
/// If so, it is added to `taken`.
fn may_store(root: &Path, path: &str, taken: &Cell<Amount>) -> bool {
    let is_work =
        source::is_code(path) || source::is_test_path(path) || ecosystems::decides_installs(path);
    let Ok(file) = root.join(path).symlink_metadata() else { return false };
    let all = Amount { files: taken.get().files + 1, bytes: taken.get().bytes + file.len() };
    let holds_secret = |bytes: Vec<u8>| {
        String::from_utf8_lossy(&bytes).contains("PRIVATE KEY")
            || !secrets::leaked_in(&bytes).is_empty()
    };
    let may = is_work
        && !secrets::is_env_file(path)
        && file.len() <= LARGEST_UNTRACKED
        && !all.exceeds(MOST_UNTRACKED)
        && (file.is_symlink() || fs::read(root.join(path)).is_ok_and(|it| !holds_secret(it)));
    if may {
        taken.set(all);
    }
    may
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
    let passed = run.passed().filter(|it| failures.has(it)).map(|it| it.id.0.clone()).collect();
    let ran = run.tests.into_iter().map(|it| it.id.0).collect();
    disk::write_json(&folder.join(FOUND), &Found { ran, passed })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::folder_with;

    #[test]
    fn only_small_work_without_secrets_goes_into_the_users_objects() {
        let large = "x".repeat(2 << 20);
        let files = [
            ("src/new.py", ""),
            ("tests/words.json", "[]"),
            ("tests/dump.json", &large),
            ("tests/.env", "A=1"),
            ("tests/key.pem", "-----BEGIN PRIVATE KEY-----"),
            ("credentials.json", "{}"),
        ];
        let (folder, taken) = (folder_with(&files), Cell::default());
        let stored = files.iter().map(|it| it.0).filter(|it| may_store(folder.path(), it, &taken));
        assert_eq!(Vec::from_iter(stored), ["src/new.py", "tests/words.json"]);
        assert!(!may_store(folder.path(), "src/new.py", &Cell::new(MOST_UNTRACKED)));
    }

    #[test]
    fn a_suite_that_could_call_a_daemon_is_told_from_a_plain_one() {
        let plain = |config: &TestConfig| part_of(config, &runner::starts_runner_itself);
        let suite = |command: &str| TestConfig {
            command: Some(command.into()),
            before: Some("docker compose up".into()),
            ..TestConfig::default()
        };
        let mut config = TestConfig::default();
        config.suites.insert("api".into(), suite("docker compose run api pytest"));
        assert!(plain(&config).is_none());
        config.suites.insert("tool".into(), suite("pytest -q"));
        let suites = plain(&config).unwrap().suites;
        assert_eq!(Vec::from_iter(suites.keys()), ["tool"]);
        assert_eq!(suites["tool"].before, None);
    }
}
