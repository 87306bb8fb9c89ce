//! A throwaway project, for testing a runner against its real tool.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::{Request, Runner, Selection, Site};
use crate::config::TestConfig;
use crate::domain::{Cause, Coverage, Ending, Failure, Status, SuiteRun, TestResult};
use crate::error::Result;
use crate::testing::{folder_with, write_files};

pub struct Bench {
    folder: TempDir,
    pub root: PathBuf,
    pub origin: Option<PathBuf>,
    pub cache: PathBuf,
    pub config: TestConfig,
}

impl Bench {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = folder_with(&[]);
        let [root, cache] = ["my 项目", "cache"].map(|name| {
            fs::create_dir(folder.path().join(name)).unwrap();
            folder.path().join(name).canonicalize().unwrap()
        });
        write_files(&root, files);
        Self { folder, root, origin: None, cache, config: TestConfig::default() }
    }

    pub fn write(&self, files: &[(&str, &str)]) {
        write_files(&self.root, files);
    }

    pub fn site(&self) -> Site<'_> {
        let Self { root, origin, cache, config, .. } = self;
        Site { root, top: root, origin: origin.as_deref(), cache, config }
    }

    pub fn run(&self, runner: &dyn Runner, selection: Selection) -> SuiteRun {
        self.ask(selection, false, |request| runner.run(request)).unwrap()
    }

    /// Selects `test` as its file's outline would name it.
    pub fn run_by_name(&self, runner: &dyn Runner, test: &TestResult) -> SuiteRun {
        let (files, names) = (test.file.as_slice(), std::slice::from_ref(&test.names));
        self.run(runner, Selection::Named { files, names })
    }

    pub fn inspect(&self, runner: &dyn Runner) -> SuiteRun {
        self.ask(Selection::All, true, |request| runner.run(request)).unwrap()
    }

    pub fn coverage(&self, runner: &dyn Runner) -> Coverage {
        self.ask(Selection::All, false, |request| runner.coverage(request)).unwrap()
    }

    pub fn passes_plainly(&self, runner: &dyn Runner) -> Option<bool> {
        self.ask(Selection::All, false, |request| runner.passes_plainly(request.log)).unwrap()
    }

    pub fn ask<T>(
        &self,
        selection: Selection,
        inspect: bool,
        act: impl FnOnce(&Request) -> Result<T>,
    ) -> Result<T> {
        let scratch = tempfile::tempdir_in(self.folder.path()).unwrap();
        let log = tempfile::NamedTempFile::new_in(self.folder.path()).unwrap();
        let answer = act(&Request { selection, scratch: scratch.path(), log: log.path(), inspect });
        println!("{}", crate::text::tail_of_file(log.path(), 4000));
        answer
    }

    /// Every file and link in the project.
    pub fn files(&self) -> Vec<String> {
        let entries = walkdir::WalkDir::new(&self.root).sort_by_file_name().into_iter().flatten();
        let name = |path: &Path| path.strip_prefix(&self.root).unwrap().display().to_string();
        entries.filter(|entry| !entry.file_type().is_dir()).map(|e| name(e.path())).collect()
    }
}

/// The one test whose id ends with `name`.
#[track_caller]
pub fn test<'a>(run: &'a SuiteRun, name: &str) -> &'a TestResult {
    let found: Vec<_> = run.tests.iter().filter(|test| test.id.0.ends_with(name)).collect();
    assert_eq!(found.len(), 1, "{name} in {run:#?}");
    found[0]
}

#[track_caller]
pub fn failure<'a>(run: &'a SuiteRun, name: &str) -> (&'a Cause, &'a Failure) {
    match &test(run, name).status {
        Status::Failed(cause, failure) => (cause, failure),
        status => panic!("{name} is {status:?}"),
    }
}

/// The sorted ids of a run that must have finished.
#[track_caller]
pub fn ids(run: &SuiteRun) -> Vec<&str> {
    assert_eq!(run.ending, Ending::Finished, "{run:#?}");
    let mut ids: Vec<_> = run.tests.iter().map(|test| test.id.0.as_str()).collect();
    ids.sort_unstable();
    ids
}

#[track_caller]
pub fn assert_unsound(run: &SuiteRun, part: &str) {
    assert!(matches!(&run.ending, Ending::Unsound(why) if why.contains(part)), "{part}: {run:#?}");
}
