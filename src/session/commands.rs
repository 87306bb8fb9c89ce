//! Running the project's own commands on a tree, and leaving that tree as it was.

use std::path::PathBuf;

use super::Session;
use crate::domain::Oid;
use crate::error::Result;
use crate::process::{Exit, Process};
use crate::referee::rules::lint::{self, CheckRun};
use crate::text;

const LONGEST_CHECK_OUTPUT: usize = 256 << 10;

impl Session<'_> {
    /// Runs one of the project's shell commands on `tree`.
    pub fn check(&self, step: &str, commit: &Oid, tree: &Oid, command: &str) -> Result<CheckRun> {
        self.journal.step(step, || {
            let run = || self.run_check(command, Process::shell(command, &self.repo().root));
            Ok(self.on_tree(commit, tree, run)?.0)
        })
    }

    /// Runs on the tree that is checked out in the copy.
    pub fn run_check(&self, name: &str, process: Process) -> Result<CheckRun> {
        self.journal.watcher.activity(&format!("running {name}"));
        let log = self.new_log("check")?;
        let exit = process.run(&log, self.config.test.timeout)?;
        let mut output = text::tail_of_file(&log, LONGEST_CHECK_OUTPUT);
        match exit {
            Exit::Code(126 | 127) => return Err(lint::cannot_start(name, &output)),
            Exit::Code(_) => {}
            other => output += &format!("\nit {other}"),
        }
        Ok(CheckRun { command: name.to_owned(), passed: exit.success(), output })
    }

    /// Does `work` with `tree` checked out, then puts back and names the files that it touched.
    pub(super) fn on_tree<T>(
        &self,
        commit: &Oid,
        tree: &Oid,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<(T, Vec<String>)> {
        self.check_out_tree(commit, tree)?;
        let result = self.freeze_for_tests(tree).and_then(|_frozen| work())?;
        let touched = self.put_back(commit, tree)?;
        self.workspace.mirror().clear_leftovers(tree)?;
        Ok((result, touched))
    }

    pub fn new_log(&self, what: &str) -> Result<PathBuf> {
        self.journal.new_file("logs", &format!("{what}.log"))
    }
}
