//! Running the project's tests and commands on a tree, and leaving that tree as it was.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Session, Stage};
use crate::domain::{Cause, Coverage, Ending, Oid, SuiteRun};
use crate::error::{Cannot, Error, Result};
use crate::gate::lint::CheckRun;
use crate::gate::{self, Case, Edit, FileKind, Layout};
use crate::process::{self, Exit, Process};
use crate::runner::{self, Request, Runner, Selection, Site};
use crate::{disk, source, text};

const LONGEST_CHECK_OUTPUT: usize = 256 << 10;

/// A run's results, kept beside the journal so that its lines stay short.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SuiteFile {
    path: PathBuf,
    /// Agents can reach the file, and what passed before is worth forging.
    digest: Oid,
}

pub struct Tested {
    pub run: SuiteRun,
    pub file: SuiteFile,
    /// The files that the run wrote, which have been put back.
    pub touched: Vec<String>,
}

impl Session<'_> {
    /// Opened on the tree that the run began with, whatever an agent has made of it since.
    pub fn runner(&self) -> Result<&dyn Runner> {
        if let Some(runner) = self.runner.get() {
            return Ok(runner.as_ref());
        }
        self.open_runner(&self.workspace.start.tree)
    }

    pub(super) fn open_runner(&self, tree: &Oid) -> Result<&dyn Runner> {
        let (workspace, repo) = (self.workspace, self.repo());
        let tip = repo.tip(&workspace.branch)?.unwrap_or_else(|| workspace.start.head.clone());
        self.show(&tip, tree)?;
        if workspace.is_worktree() {
            self.furnish_worktree(&tip, tree)?;
        }
        let cache = repo.state().join("cache");
        disk::make_folder(&cache)?;
        let origin = workspace.is_worktree().then_some(workspace.checkout.top.as_path());
        let site = Site {
            root: &repo.root,
            top: &repo.top,
            origin,
            cache: &cache,
            config: &self.config.test,
        };
        let runner = runner::open(&site).map_err(|error| match &self.config.test.runner {
            Some(name) => self.config.blame(name, error),
            None => error,
        })?;
        Ok(self.runner.get_or_init(|| runner).as_ref())
    }

    fn furnish_worktree(&self, tip: &Oid, tree: &Oid) -> Result<()> {
        self.workspace.furnish(&self.config.worktree.copy)?;
        let Some(command) = &self.config.worktree.setup else { return Ok(()) };
        let setup = self.run_check(command, Process::shell(command, &self.repo().root))?;
        self.workspace.show(tip, tree)?;
        if setup.passed {
            return Ok(());
        }
        Err(Error::broken(
            setup.failure().message,
            "mend `worktree.setup`, then `provegreen resume`",
        ))
    }

    /// The whole suite, before there is a stage. A run that `must_work` and does not is not
    /// recorded, so that it is tried again once the cause is mended.
    pub(super) fn baseline(
        &self,
        step: &str,
        (commit, tree): &(Oid, Oid),
        must_work: bool,
    ) -> Result<Tested> {
        let recorded = self.journal.step(step, || {
            let (run, touched, log) = self.run_tests(commit, tree, Selection::All, false)?;
            let fault = run
                .load_errors
                .iter()
                .find(|it| !matches!(it.cause, Cause::MissingOwnName | Cause::Stub));
            let fault = fault.filter(|_| run.tests.is_empty()).map(|it| it.failure.message.clone());
            if let Some(why) =
                gate::unsound(&run).map(|finding| finding.message).or(fault).filter(|_| must_work)
            {
                let hint = format!(
                    "make `{}` work; its output is in {}",
                    self.runner()?.command_line(),
                    log.display()
                );
                return Err(Error::broken(format!("the suite does not run as it is: {why}"), hint));
            }
            Ok((self.keep_suite(&run)?, touched))
        })?;
        self.tested(recorded)
    }

    pub fn test(
        &self,
        step: &str,
        stage: &Stage,
        tree: &Oid,
        selection: Selection,
    ) -> Result<Tested> {
        self.test_as(step, stage, tree, selection, false)
    }

    /// As [`Self::test`], with the runner watching what each test runs.
    pub fn inspect(
        &self,
        step: &str,
        stage: &Stage,
        tree: &Oid,
        selection: Selection,
    ) -> Result<Tested> {
        self.test_as(step, stage, tree, selection, true)
    }

    fn test_as(
        &self,
        step: &str,
        stage: &Stage,
        tree: &Oid,
        selection: Selection,
        inspect: bool,
    ) -> Result<Tested> {
        let recorded = self.journal.step::<_, Error>(step, || {
            let (mut run, touched, _) = self.run_tests(&stage.commit, tree, selection, inspect)?;
            let layout = self.layout(stage);
            let frozen = touched.iter().filter(|path| layout.kind(path) == FileKind::Test);
            let frozen: Vec<_> =
                frozen.filter(|path| !inspect && !stage.proof.litter.contains(*path)).collect();
            if let Some((path, _)) = self.repo().read(tree, &frozen)?.first() {
                run.ending = Ending::Unsound(format!("{path} was rewritten while the tests ran"));
            }
            Ok((self.keep_suite(&run)?, touched))
        })?;
        self.tested(recorded)
    }

    fn tested(&self, (file, touched): (SuiteFile, Vec<String>)) -> Result<Tested> {
        Ok(Tested { run: self.suite(&file)?, file, touched })
    }

    fn run_tests(
        &self,
        commit: &Oid,
        tree: &Oid,
        selection: Selection,
        inspect: bool,
    ) -> Result<(SuiteRun, Vec<String>, PathBuf)> {
        self.journal.watcher.activity(match selection {
            Selection::All => "running the whole suite",
            _ => "running tests",
        });
        let (runner, log) = (self.runner()?, self.new_log("tests")?);
        let test = |failed| match failed {
            Some(failed) => Ok(failed),
            None => with_request(selection, &log, inspect, |request| runner.run(request)),
        };
        let work = || self.built(&log, test);
        let (run, touched) = self.on_tree(commit, tree, work)?;
        if self.are_explained(tree, &touched)? {
            return Ok((run, touched, log));
        }
        let (run, touched_again) = self.on_tree(commit, tree, work)?;
        self.learn_rewrites(&touched, &touched_again)?;
        Ok((run, touched_again, log))
    }

    pub fn coverage(
        &self,
        step: &str,
        stage: &Stage,
        tree: &Oid,
        selection: Selection,
    ) -> Result<Coverage> {
        self.journal.step(step, || {
            self.journal.watcher.activity("measuring coverage");
            let (runner, log) = (self.runner()?, self.new_log("coverage")?);
            let measure = || {
                self.built(&log, |_| with_request(selection, &log, false, |it| runner.coverage(it)))
            };
            Ok(self.on_tree(&stage.commit, tree, measure)?.0)
        })
    }

    /// Does `work` after the build step, if there is one. A build that fails is handed over as the
    /// run that it prevents.
    fn built<T>(&self, log: &Path, work: impl FnOnce(Option<SuiteRun>) -> Result<T>) -> Result<T> {
        let Some(command) = self.config.test.before.clone().or(self.runner()?.build_step()) else {
            return work(None);
        };
        self.workspace.leaving_no_build(|| {
            let exit =
                Process::shell(&command, &self.repo().root).run(log, self.config.test.timeout)?;
            work((!exit.success()).then(|| {
                runner::build_step::failed(&command, exit, &text::tail_of_file(log, 64 << 10))
            }))
        })
    }

    /// Runs one of the project's shell commands on `tree`.
    pub(super) fn check(
        &self,
        step: &str,
        commit: &Oid,
        tree: &Oid,
        command: &str,
    ) -> Result<CheckRun> {
        self.journal.step(step, || {
            let run = || self.run_check(command, Process::shell(command, &self.repo().root));
            Ok(self.on_tree(commit, tree, run)?.0)
        })
    }

    /// Runs on whatever is shown.
    pub(super) fn run_check(&self, name: &str, process: Process) -> Result<CheckRun> {
        self.journal.watcher.activity(&format!("running {name}"));
        let log = self.new_log("check")?;
        let exit = process.run(&log, self.config.test.timeout)?;
        let mut output = text::tail_of_file(&log, LONGEST_CHECK_OUTPUT);
        match exit {
            Exit::Code(126 | 127) => {
                let message = format!("`{name}` cannot be run: {}", text::tail(&output, 500));
                return Err(Error::broken(
                    message,
                    "install it or mend provegreen.toml, then `provegreen resume`",
                ));
            }
            Exit::Code(_) => {}
            other => output += &format!("\nit {other}"),
        }
        Ok(CheckRun { command: name.to_owned(), passed: exit.success(), output })
    }

    /// Does `work` with `tree` shown, then puts back and names the files that it touched.
    fn on_tree<T>(
        &self,
        commit: &Oid,
        tree: &Oid,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<(T, Vec<String>)> {
        self.show(commit, tree)?;
        let result = work()?;
        Ok((result, self.put_back("the tests or checks", commit, tree)?))
    }

    pub fn new_log(&self, what: &str) -> Result<PathBuf> {
        let (folder, number) = self.journal.next_number("logs")?;
        Ok(folder.join(format!("{number:03}-{what}.log")))
    }

    pub(super) fn keep_suite(&self, run: &SuiteRun) -> Result<SuiteFile> {
        let (_, number) = self.journal.next_number("results")?;
        let path = PathBuf::from(format!("results/{number:03}-tests.json"));
        let text = process::redact(&serde_json::to_string(run).cannot("write", &path)?);
        disk::write(&self.journal.folder.join(&path), &text)?;
        Ok(SuiteFile { path, digest: self.repo().digest(text.as_bytes())? })
    }

    pub fn suite(&self, file: &SuiteFile) -> Result<SuiteRun> {
        let path = self.journal.folder.join(&file.path);
        let bytes = disk::read(&path)?.unwrap_or_default();
        if self.repo().digest(&bytes)? != file.digest {
            let message = format!("{} was changed after it was recorded", path.display());
            return Err(Error::broken(message, "the run cannot be trusted: `provegreen abort`"));
        }
        serde_json::from_slice(&bytes).cannot("read", &path)
    }

    pub fn layout(&self, stage: &Stage) -> Layout {
        let mut config = self.config.test.clone();
        config.paths.extend(self.runner.get().into_iter().flat_map(|it| it.test_paths().to_vec()));
        Layout::new(&config, stage.protected.clone()).with_support(stage.proof.support.clone())
    }

    /// The files that differ between two trees, read, and the layout that sorted them.
    pub fn edits(&self, stage: &Stage, from: &Oid, to: &Oid) -> Result<(Vec<Edit>, Layout)> {
        let (runner, changes) = (self.runner()?, self.repo().changes(from, to)?);
        let mut declarers: Vec<_> =
            changes.iter().flat_map(|change| source::declarers(&change.path)).collect();
        declarers.sort();
        declarers.dedup();
        let texts =
            [self.repo().read(from, &declarers)?, self.repo().read(to, &declarers)?].concat();
        let outlines = texts.iter().filter_map(|(path, text)| source::outline(path, text));
        let layout =
            self.layout(stage).with_support(outlines.flat_map(|outline| outline.test_only_paths));
        let edits = changes
            .into_iter()
            .map(|change| layout.edit(change, |path, text| runner.settings(path, text)));
        Ok((edits.collect(), layout))
    }

    /// The tests that `files` hold in `tree`.
    pub fn cases(&self, stage: &Stage, tree: &Oid, files: &[String]) -> Result<Vec<Case>> {
        let layout = self.layout(stage);
        Ok(self
            .repo()
            .read(tree, files)?
            .iter()
            .flat_map(|(path, text)| layout.cases(path, text))
            .collect())
    }
}

fn with_request<T>(
    selection: Selection,
    log: &Path,
    inspect: bool,
    run: impl FnOnce(&Request) -> Result<T>,
) -> Result<T> {
    let scratch = tempfile::Builder::new()
        .prefix("provegreen-")
        .tempdir()
        .cannot("create a folder in", &std::env::temp_dir())?;
    run(&Request { selection, scratch: scratch.path(), log, inspect })
}
