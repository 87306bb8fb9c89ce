//! All that the referee needs from the outside world.

use super::rules::lint::CheckRun;
use super::rules::{Case, Edit, Layout};
use super::trial::{Limits, NotRun, Trial, TrialResults};
use crate::domain::{Change, Coverage, Oid, SuiteRun};
use crate::error::Result;
use crate::harness::Selection;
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

    /// Whether a change alters what its file tells this lab's runner.
    fn changes_settings(&self, change: &Change) -> Result<bool>;

    /// The tests that `files` hold in `tree`.
    fn cases(&self, tree: &Oid, files: &[String]) -> Result<Vec<Case>>;

    fn test(&self, step: &str, tree: &Oid, selection: Selection) -> Result<SuiteRun>;

    /// The command with which a person runs the tests.
    fn test_command(&self) -> Result<String>;

    /// Whether that command succeeds, with nothing of provegreen's added. `None` if unknown.
    fn passes_plainly(&self, step: &str, tree: &Oid) -> Result<Option<bool>>;

    /// Commands for the tests that it also starts, and of which only the exit status can be read.
    fn other_tests(&self) -> Result<Vec<String>>;

    /// `None` if the project has turned coverage off.
    fn coverage(&self, step: &str, tree: &Oid, selection: Selection) -> Result<Option<Coverage>>;

    /// How much may be spent on the mutants of a change.
    fn mutant_limits(&self) -> Limits;

    fn try_mutants(&self, step: &str, trial: &Trial) -> Result<Result<TrialResults, NotRun>>;

    /// Runs a shell command in the project root. If it cannot be started, the error is
    /// [`cannot_start`](super::rules::lint::cannot_start).
    fn check(&self, step: &str, tree: &Oid, command: &str) -> Result<CheckRun>;
}
