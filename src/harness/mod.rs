//! What all test runners share.

#[cfg(test)]
pub mod bench;
pub mod build_step;
pub mod command;
pub mod files;
pub mod formats;
pub mod fresh_reports;
pub mod ids;
pub mod launch;
pub mod lines;
pub mod manifest;
pub mod mixed;
pub mod reported;
pub mod shell;
pub mod sources;
pub mod standby;
pub mod switchboard;

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::Path;
use std::time::Duration;

use crate::config::TestConfig;
use crate::disk;
use crate::domain::{Coverage, Status, SuiteRun, TestResult};
use crate::error::{Cannot, Result};
use crate::syntax::Outline;
use standby::{Duty, Standby};

/// Where a project is, and how it is configured.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    /// The project root in the tree under test: absolute, with links resolved.
    pub root: &'a Path,
    /// The top of that tree. `root` is this or lies below it.
    pub top: &'a Path,
    /// The top of the user's checkout, when the tree under test is a worktree of it.
    pub origin: Option<&'a Path>,
    /// A folder outside the tree that lasts between runs and serves this tree alone.
    pub cache: &'a Path,
    pub config: &'a TestConfig,
}

/// Which tests to run. A runner may run more, never fewer.
#[derive(Clone, Copy, Debug)]
pub enum Selection<'a> {
    All,
    /// The tests that these files define. Files that the whole suite leaves out stay out.
    Files(&'a [String]),
    /// Of those, the ones that the files give these names, each after those of its groups.
    Named {
        files: &'a [String],
        names: &'a [Vec<String>],
    },
    /// These tests from an earlier run, and as few others as the runner allows.
    Tests(&'a [TestResult]),
}

impl<'a> Selection<'a> {
    /// Those that it is confined to, if it goes by files.
    pub fn files(self) -> Option<&'a [String]> {
        match self {
            Self::Files(files) | Self::Named { files, .. } => Some(files),
            Self::All | Self::Tests(_) => None,
        }
    }

    pub fn is_empty(self) -> bool {
        matches!(self, Self::Tests([])) || self.files().is_some_and(<[String]>::is_empty)
    }

    /// The tests' own names, without those of their groups, if it goes by names.
    pub fn last_names(self) -> Option<Vec<&'a String>> {
        let Self::Named { names, .. } = self else { return None };
        names.iter().map(|it| it.last()).collect()
    }
}

pub struct Request<'a> {
    pub selection: Selection<'a>,
    /// A new, empty folder outside the tree, for reports. It is deleted afterwards.
    pub scratch: &'a Path,
    /// Where the runner's own output goes.
    pub log: &'a Path,
    /// Red is being judged, so it is worth watching what each test runs.
    pub inspect: bool,
}

impl Request<'_> {
    /// Gives `work` a request for the whole suite, whose scratch folder lies in `cache`.
    pub fn for_all<T>(
        cache: &Path,
        log: &Path,
        work: impl FnOnce(&Request) -> Result<T>,
    ) -> Result<T> {
        disk::make_folder(cache)?;
        let scratch = tempfile::tempdir_in(cache).cannot("create a folder in", cache)?;
        work(&Request { selection: Selection::All, scratch: scratch.path(), log, inspect: false })
    }

    /// Appends what a tool wrote to `file`, if anything.
    pub fn keep_in_log(&self, file: &Path) -> Result<()> {
        let Ok(mut file) = File::open(file) else { return Ok(()) };
        let log = File::options().create(true).append(true).open(self.log);
        let copied = log.and_then(|mut log| io::copy(&mut file, &mut log));
        copied.map(drop).cannot("write", self.log)
    }
}

pub trait Runner: Send + Sync {
    fn name(&self) -> &'static str;

    /// The command with which a person or an agent runs the suite in the project root.
    fn command_line(&self) -> String;

    /// The same for the tests of one file, with a word in capitals for what varies.
    fn command_for_one_file(&self) -> Option<String> {
        None
    }

    /// A build step that the project declares, which the caller runs before the tests.
    fn build_step(&self) -> Option<String> {
        None
    }

    /// Shell commands for the tests that the project's command also starts, and of which only the
    /// exit status can be read.
    fn other_tests(&self) -> Vec<String> {
        Vec::new()
    }

    /// Whether a run leaves the output of build steps that the runner takes by itself.
    fn builds_as_it_runs(&self) -> bool {
        false
    }

    /// Beside a shorter suite, work in a further copy costs more than it saves.
    fn shortest_suite_to_overlap(&self) -> Duration {
        Duration::ZERO
    }

    /// Globs for the tests, where the project's settings name others than the usual ones.
    fn test_paths(&self) -> &[String] {
        &[]
    }

    /// A command that brings `path` up to date with the manifests, if `path` is a lock file that
    /// running the tests would rewrite. It runs in that file's folder.
    fn lock_step(&self, _path: &str) -> Option<&'static str> {
        None
    }

    /// Runs tests. Whatever the code under test does is in the result; an error means that the
    /// tool itself is missing or that the run was interrupted.
    fn run(&self, request: &Request) -> Result<SuiteRun>;

    /// Gets ready to run tests many times on the code as it is now, if that is quicker than `run`.
    fn stand_by(&self, _duty: &Duty) -> Result<Option<Box<dyn Standby + '_>>> {
        Ok(None)
    }

    /// Whether `path` holds code that runs in a build which is not repeated while its files stay the same.
    fn runs_while_building(&self, _path: &str) -> bool {
        false
    }

    /// Whether the whole suite passes when it is run as the user would run it, without our
    /// reporters, flags and variables. `None` if that cannot be known, or if `run` is no different.
    /// Like the user's own run, it may write snapshots and reports, so the caller restores the tree.
    fn passes_plainly(&self, log: &Path) -> Result<Option<bool>>;

    /// Runs tests under the real coverage tool.
    fn coverage(&self, request: &Request) -> Result<Coverage>;

    /// The part of a file that steers this runner, in a form that ignores layout. `None` when
    /// there is none, so that a file without such a part equals no file. Starts no process.
    fn settings(&self, path: &str, text: &str) -> Option<String>;
}

/// How a runner is found and started.
pub struct RunnerKind {
    /// The value of `test.runner` that selects it.
    pub name: &'static str,
    /// Whether the project's files, or the configured command, point to this runner.
    pub detect: fn(&Site, Registry) -> bool,
    /// Reads the project's settings once, before any agent can change them. Fails with the
    /// install command when the tool is missing.
    pub open: fn(&Site, Registry) -> Result<Box<dyn Runner>>,
}

/// What takes the whole list of stacks to answer. It is handed to the runners that serve several
/// languages, since the list imports them and they cannot import it in turn.
#[derive(Clone, Copy)]
pub struct Registry {
    pub open: fn(&Site) -> Result<Box<dyn Runner>>,
    /// Whether a command names a program of another stack than that of the runner with this name.
    pub starts_another_stack: fn(command: &str, runner: &str) -> bool,
    pub is_code: fn(&str) -> bool,
    pub is_parsed: fn(&str) -> bool,
    pub is_test_path: fn(&str) -> bool,
    /// From a file's path and text.
    pub outline: fn(&str, &str) -> Option<Outline>,
    /// Whether a failed build step's output complains only of names that the project has yet to define.
    pub lacks_only_own_names: fn(&str) -> bool,
}

/// One result for each id. One test may be compiled into several targets.
pub fn worst_of_each(tests: &[TestResult]) -> Vec<TestResult> {
    let badness = |test: &TestResult| match test.status {
        Status::Passed => 0,
        Status::Skipped => 1,
        Status::Failed(..) => 2,
    };
    let mut worst = BTreeMap::new();
    for test in tests {
        let kept = worst.entry(&test.id).or_insert(test);
        if badness(test) > badness(kept) {
            *kept = test;
        }
    }
    worst.into_values().cloned().collect()
}
