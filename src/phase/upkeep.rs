//! Changing the work tree's files, and telling a person about whatever had to make way.

use super::Session;
use crate::domain::{Code, Finding, Oid};
use crate::error::Result;
use crate::journal::{Event, Journal};
use crate::referee::rules::{FileKind, Layout};
use crate::text;
use crate::workspace::{Rescue, Workspace};

impl Session<'_> {
    /// Puts `tree` in the work tree.
    pub fn show(&self, commit: &Oid, tree: &Oid) -> Result<()> {
        tell_moves(self.journal, self.workspace, self.workspace.show(commit, tree)?)
    }

    /// Shows `tree` after `what` ran, and names the files that had changed meanwhile.
    ///
    /// A program's litter cannot be told from a file that a person saved just then, so each path
    /// is reported: code and prose every time, and the rest once.
    pub(super) fn put_back(&self, what: &str, commit: &Oid, tree: &Oid) -> Result<Vec<String>> {
        let rescue = self.workspace.show(commit, tree)?;
        tell_moves(self.journal, self.workspace, None)?;
        let Some(rescue) = rescue else { return Ok(Vec::new()) };
        let layout = Layout::new(&self.config.test, Vec::new());
        let is_written_by_people =
            |path: &String| layout.is_code(path) || layout.kind(path) == FileKind::Docs;
        let message = format!(
            "files changed while {what} ran, and were set aside: {}",
            text::list(&rescue.paths)
        );
        let note = Event::Noted(rescued(message, self.workspace, &rescue));
        if rescue.paths.iter().any(is_written_by_people) {
            self.journal.tell(note)?;
        } else {
            self.journal.tell_once(&format!("set-aside/{}", rescue.paths.join(",")), vec![note])?;
        }
        Ok(rescue.paths)
    }

    /// Whether a test run's changes to files of `tree` have all been seen twice in a row, so that
    /// they are the tests' doing and not a person's.
    pub(super) fn are_explained(&self, tree: &Oid, touched: &[String]) -> Result<bool> {
        if touched.is_empty() {
            return Ok(true);
        }
        for path in self.repo().files(tree)?.iter().filter(|path| touched.contains(path)) {
            if self.journal.result::<()>(&written_by_tests(path))?.is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(super) fn learn_rewrites(&self, first: &[String], second: &[String]) -> Result<()> {
        let mut twice = second.iter().filter(|path| first.contains(path));
        twice.try_for_each(|path| self.journal.remember(&written_by_tests(path), ()))
    }

    /// Ends an agent's turn. Returns what it did to git itself.
    pub(super) fn settle_turn(&self) -> Result<Vec<String>> {
        let breaches = self.workspace.settle_turn()?;
        tell_moves(self.journal, self.workspace, None).map(|()| breaches)
    }
}

fn written_by_tests(path: &str) -> String {
    format!("written-by-tests/{path}")
}

/// Records where things went that the workspace moved.
pub fn tell_moves(journal: &Journal, workspace: &Workspace, rescue: Option<Rescue>) -> Result<()> {
    let rescue = rescue.map(|rescue| {
        let paths = text::list(&rescue.paths);
        rescued(
            format!("edits that no gate had accepted were set aside: {paths}"),
            workspace,
            &rescue,
        )
    });
    let mut notes = workspace.take_notes().into_iter().chain(rescue);
    notes.try_for_each(|note| journal.tell(Event::Noted(note)))
}

fn rescued(message: String, workspace: &Workspace, rescue: &Rescue) -> Finding {
    let hint = format!(
        "`git restore --source {} -- PATH` brings a file back; \
         `git log --full-history {} -- PATH` lists its versions",
        rescue.commit.short(),
        workspace.ref_named("rescue"),
    );
    let note = Finding::new(Code::SetAside, message).hint(hint);
    Finding { commit: Some(rescue.commit.clone()), ..note }
}
