//! Checking a tree out in the copy, and reporting the files and commits that were moved aside.

use super::Session;
use crate::domain::Oid;
use crate::error::Result;
use crate::journal::{Event, Journal};
use crate::workspace::Workspace;

impl Session<'_> {
    /// Puts `tree` in the copy, with the ignored files that go with it.
    pub fn check_out_tree(&self, commit: &Oid, tree: &Oid) -> Result<()> {
        self.put_back(commit, tree)?;
        self.sync_ignored_files(tree)
    }

    /// The same, and without the caches that earlier runs of the tests have left.
    pub fn renew_copy(&self, commit: &Oid, tree: &Oid) -> Result<()> {
        self.check_out_tree(commit, tree)?;
        self.restore_ignored_files(tree)
    }

    /// Restores `tree` after a command ran, and names the files that the command had changed.
    pub(super) fn put_back(&self, commit: &Oid, tree: &Oid) -> Result<Vec<String>> {
        let touched = self.workspace.check_out_tree(commit, tree)?;
        emit_workspace_notes(self.journal, self.workspace).map(|()| touched)
    }
}

/// Adds the workspace's notes on files and commits that it moved aside to the journal.
pub fn emit_workspace_notes(journal: &Journal, workspace: &Workspace) -> Result<()> {
    workspace.take_notes().into_iter().try_for_each(|note| journal.emit(Event::Noted(note)))
}
