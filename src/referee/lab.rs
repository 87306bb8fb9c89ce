//! All that the referee needs from the outside world.

use super::rules::lint::CheckRun;
use super::rules::{Case, Edit, Layout};
use crate::domain::{Coverage, Oid, SuiteRun};
use crate::error::Result;
use crate::runner::Selection;
use crate::workspace::Repo;

/// Reads trees, and runs a project's tools on them.
///
/// Each experiment has a `step`, a name that is unique in the run. An experiment is made once, and
/// asking for the same step again gives the recorded result.
pub trait Lab {
    fn repo(&self) -> &Repo;

    fn layout(&self) -> Layout;

    /// The files that differ between two trees.
    fn edits(&self, from: &Oid, to: &Oid) -> Result<Vec<Edit>>;

    /// The tests that `files` hold in `tree`.
    fn cases(&self, tree: &Oid, files: &[String]) -> Result<Vec<Case>>;

    fn test(&self, step: &str, tree: &Oid, selection: Selection) -> Result<SuiteRun>;

    /// `None` if the project has turned coverage off.
    fn coverage(&self, step: &str, tree: &Oid, selection: Selection) -> Result<Option<Coverage>>;

    /// Runs a shell command in the project root.
    fn check(&self, step: &str, tree: &Oid, command: &str) -> Result<CheckRun>;
}
