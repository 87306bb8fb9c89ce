//! Running the project's tests on a tree.

use std::path::Path;
use std::sync::PoisonError;
use std::time::{Duration, Instant};

use super::results::{SuiteFile, Tested};
use super::sandbox::open_folders;
use super::{BaselineCache, Session, TaskState, TestRun};
use crate::domain::{Coverage, Ending, Oid, SuiteRun};
use crate::error::{Error, Result};
use crate::harness::{Request, Selection};
use crate::referee::rules::{self, FileKind};
use crate::stack::runner;
use crate::{disk, text};

/// A test run as the journal holds it: its results, and the files that it wrote.
pub(super) type Recorded = (SuiteFile, Vec<String>);

impl Session<'_> {
    /// The whole suite, before there is a state. A run that `must_work` and does not is not
    /// recorded, so that it is tried again once the cause is fixed.
    pub(super) fn baseline(
        &self,
        step: &str,
        (commit, tree): &(Oid, Oid),
        must_work: bool,
        to_mend: Option<&[String]>,
    ) -> Result<Tested> {
        let recorded = self.journal.step(step, || {
            let (run, touched, log) =
                self.run_tests_with_builds(commit, tree, Selection::All, false)?;
            self.require_missing_files(&run)?;
            self.require_same_results_as_checkout((commit, tree), &run, to_mend)?;
            if let Some(why) = rules::suite_blocker(&run).filter(|_| must_work) {
                let hint = format!(
                    "make `{}` work; its output is in {}",
                    self.runner()?.command_line(),
                    log.display()
                );
                return Err(Error::broken(format!("the suite does not run as it is: {why}"), hint));
            }
            self.keep_run(tree, &run, Selection::All, touched)
        })?;
        self.tested(recorded)
    }

    /// Lets `step` take an earlier run's results for the whole suite on `base`, if they still hold.
    /// Returns whether the step has its results now.
    pub fn use_cached_baseline(
        &self,
        cache: BaselineCache,
        step: &str,
        base: &(Oid, Oid),
        stories: &[String],
    ) -> Result<bool> {
        if self.journal.result::<Recorded>(step)?.is_none()
            && let Some(recalled) = self.cached_baseline(cache, base, stories)?
        {
            self.journal.finish(step, &recalled, Vec::new())?;
        }
        Ok(self.journal.result::<Recorded>(step)?.is_some())
    }

    pub fn test(
        &self,
        step: &str,
        state: &TaskState,
        tree: &Oid,
        selection: Selection,
    ) -> Result<Tested> {
        self.test_as(step, state, tree, selection, false)
    }

    /// As [`Self::test`], with the runner watching what each test runs.
    pub fn inspect(
        &self,
        step: &str,
        state: &TaskState,
        tree: &Oid,
        selection: Selection,
    ) -> Result<Tested> {
        self.test_as(step, state, tree, selection, true)
    }

    fn test_as(
        &self,
        step: &str,
        state: &TaskState,
        tree: &Oid,
        selection: Selection,
        inspect: bool,
    ) -> Result<Tested> {
        let recorded = self.journal.step::<_, Error>(step, || {
            let (mut run, touched, _) =
                self.run_tests_with_builds(&state.commit, tree, selection, inspect)?;
            let layout = self.layout(state);
            let frozen = touched.iter().filter(|path| layout.kind(path) == FileKind::Test);
            let frozen: Vec<_> = frozen
                .filter(|path| !inspect && !state.proof.test_artifacts.contains(*path))
                .collect();
            if let Some((path, _)) = self.repo().read(tree, &frozen)?.first() {
                run.ending = Ending::Unsound(format!("{path} was rewritten while the tests ran"));
            }
            self.keep_run(tree, &run, selection, touched)
        })?;
        self.tested(recorded)
    }

    fn keep_run(
        &self,
        tree: &Oid,
        run: &SuiteRun,
        selection: Selection,
        touched: Vec<String>,
    ) -> Result<Recorded> {
        let file = self.keep_suite(run)?;
        if matches!(selection, Selection::All) {
            self.note_measurement(tree, &file, &touched)?;
        }
        Ok((file, touched))
    }

    fn tested(&self, (file, touched): Recorded) -> Result<Tested> {
        Ok(Tested { run: self.suite(&file)?, file, touched })
    }

    pub(super) fn run_tests(
        &self,
        commit: &Oid,
        tree: &Oid,
        selection: Selection,
        inspect: bool,
    ) -> Result<TestRun> {
        // Opening the runner checks another tree out, so it has to come first.
        self.runner()?;
        let log = self.new_log("tests")?;
        let work = || {
            self.journal.watcher.activity(&describe(selection, self.suite_time()));
            let began = Instant::now();
            let run = self.run_checked_out(selection, inspect, &log)?;
            if matches!(selection, Selection::All) && run.passed().next().is_some() {
                self.expect_suite_time(Some(began.elapsed()));
            }
            Ok(run)
        };
        let (run, touched) = self.on_tree(commit, tree, work)?;
        Ok((run, touched, log))
    }

    pub fn suite_time(&self) -> Option<Duration> {
        *self.suite_time.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn expect_suite_time(&self, time: Option<Duration>) {
        *self.suite_time.lock().unwrap_or_else(PoisonError::into_inner) = time;
    }

    /// Builds and runs whatever the copy holds, and records nothing.
    pub(super) fn run_checked_out(
        &self,
        selection: Selection,
        inspect: bool,
        log: &Path,
    ) -> Result<SuiteRun> {
        let runner = self.runner()?;
        self.built(log, |failed| match failed {
            Some(failed) => Ok(failed),
            None => with_request(selection, log, inspect, |request| {
                with_room(runner.run(request)?, [request.scratch, &self.repo().root, log])
            }),
        })
    }

    /// Whether the project's own test command succeeds on `tree`, if that can be known.
    pub(super) fn passes_plainly(
        &self,
        step: &str,
        commit: &Oid,
        tree: &Oid,
    ) -> Result<Option<bool>> {
        self.journal.step(step, || {
            self.journal.watcher.activity("running the project's own test command");
            let (runner, log) = (self.runner()?, self.new_log("plain")?);
            let run = |failed_build: Option<_>| match failed_build {
                Some(_) => Ok(Some(false)),
                None => runner.passes_plainly(&log),
            };
            Ok(self.on_tree(commit, tree, || self.built(&log, run))?.0)
        })
    }

    pub fn coverage(
        &self,
        step: &str,
        state: &TaskState,
        tree: &Oid,
        selection: Selection,
    ) -> Result<Coverage> {
        self.journal.step(step, || {
            let made = self.ahead().take_coverage(tree, selection);
            made.map_or_else(|| self.measure_coverage(&state.commit, tree, selection), Ok)
        })
    }

    pub(super) fn measure_coverage(
        &self,
        commit: &Oid,
        tree: &Oid,
        selection: Selection,
    ) -> Result<Coverage> {
        self.journal.watcher.activity("measuring coverage");
        let (runner, log) = (self.runner()?, self.new_log("coverage")?);
        let measure =
            || self.built(&log, |_| with_request(selection, &log, false, |it| runner.coverage(it)));
        Ok(self.on_tree(commit, tree, measure)?.0)
    }

    /// Does `work` after the build step, if there is one. A build that fails is handed over as the
    /// run that it prevents.
    pub(super) fn built<T>(
        &self,
        log: &Path,
        work: impl FnOnce(Option<SuiteRun>) -> Result<T>,
    ) -> Result<T> {
        let (runner, root, config) = (self.runner()?, &self.repo().root, &self.config.test);
        let command = config.before.clone().or(runner.build_step());
        if command.is_none() && !runner.builds_as_it_runs() {
            return work(None);
        }
        let build = |command: String| runner::build(&command, root, log, config.timeout);
        self.workspace.leaving_no_build(|| work(command.map(build).transpose()?.flatten()))
    }
}

fn describe(selection: Selection, suite_time: Option<Duration>) -> String {
    match (selection, suite_time.map(|it| it.as_secs())) {
        (Selection::All, None | Some(0)) => "running the whole suite".to_owned(),
        (Selection::All, Some(seconds)) => {
            let time = humantime::format_duration(Duration::from_secs(seconds));
            format!("running the whole suite (about {time})")
        }
        (Selection::Files(files), _) => {
            format!("running {}", text::count(files.len(), "test file"))
        }
        (Selection::Named { names, .. }, _) => {
            format!("running {}", text::count(names.len(), "test"))
        }
        (Selection::Tests(tests), _) => format!("running {}", text::count(tests.len(), "test")),
    }
}

/// A run that a full disk has spoiled says nothing about the code, and must cost no attempt.
fn with_room(run: SuiteRun, places: [&Path; 3]) -> Result<SuiteRun> {
    let is_spoiled = run.ending != Ending::Finished || !run.load_errors.is_empty();
    match places.into_iter().find(|place| is_spoiled && disk::is_full(place)) {
        Some(place) => Err(Error::broken(
            format!(
                "the tests did not run as they should, and the disk of {} is full",
                place.display()
            ),
            "free some space, then `provegreen resume`",
        )),
        None => Ok(run),
    }
}

pub(super) fn with_request<T>(
    selection: Selection,
    log: &Path,
    inspect: bool,
    run: impl FnOnce(&Request) -> Result<T>,
) -> Result<T> {
    let scratch = disk::temporary_folder()?;
    let _opened = open_folders([scratch.path()])?;
    run(&Request { selection, scratch: scratch.path(), log, inspect })
}
