//! Getting the copy ready to run tests: its dependencies, and its runner.

use super::Session;
use crate::disk;
use crate::domain::Oid;
use crate::error::{Error, Result};
use crate::harness::{Runner, Site};
use crate::process::Process;
use crate::stack::runner;

impl Session<'_> {
    /// Opened on the tree that the run began with, whatever an agent has made of it since.
    pub fn runner(&self) -> Result<&dyn Runner> {
        if let Some(runner) = self.runner.get() {
            return Ok(runner.as_ref());
        }
        self.open_runner(&self.workspace.start.tree)
    }

    pub(super) fn open_runner(&self, tree: &Oid) -> Result<&dyn Runner> {
        let tip = self.check_out_at_tip(tree)?;
        self.run_setup(&tip, tree)?;
        self.open_runner_in_copy()
    }

    fn check_out_at_tip(&self, tree: &Oid) -> Result<Oid> {
        let workspace = self.workspace;
        let tip =
            self.repo().tip(&workspace.branch)?.unwrap_or_else(|| workspace.start.head.clone());
        self.check_out_tree(&tip, tree)?;
        Ok(tip)
    }

    fn open_runner_in_copy(&self) -> Result<&dyn Runner> {
        let (workspace, repo) = (self.workspace, self.repo());
        let cache = repo.cache();
        disk::make_folder(&cache)?;
        let origin = Some(workspace.checkout.top.as_path());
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
        Ok(self.runner.get_or_init(|| runner.into()).as_ref())
    }

    fn run_setup(&self, tip: &Oid, tree: &Oid) -> Result<()> {
        let Some(command) = &self.config.worktree.setup else { return Ok(()) };
        self.workspace.mirror().forget_setup()?;
        self.restore_ignored_files(tree)?;
        let setup = self.run_check(command, Process::shell(command, &self.repo().root))?;
        self.workspace.check_out_tree(tip, tree)?;
        if setup.passed {
            self.workspace.keep_ignoring()?;
            self.workspace.mirror().adopt_setup(tree)?;
            return self.restore_ignored_files(tree);
        }
        Err(Error::broken(
            setup.failure().message,
            "fix `worktree.setup`, then `provegreen resume`",
        ))
    }
}
