//! The loop that every workflow is made of:
//!
//! ```text
//! brief -> agent -> candidate (formatter, hook) -> evidence -> gates -> advance, retry or stop
//! ```

mod appeal;
mod approval;
mod attempts;
pub mod candidate;
mod consult;
mod context;
mod draft;
pub mod examiner;
pub mod message;
mod pause;
mod verdict;

pub use attempts::{Attempts, Setback};
pub use consult::{Advice, Consultation};
pub use context::GateContext;
pub use draft::Draft;
pub use pause::Conclusion;

use crate::agent::Brief;
use crate::domain::Role;
use crate::error::Result;
use crate::journal::Outcome;
use crate::referee::rules::Ruling;
use crate::session::{Flow, Session, TaskState, Writes};

/// A phase is data. [`Attempts`] runs any of them.
#[derive(Clone, Copy)]
pub struct Phase {
    pub name: &'static str,
    pub role: Role,
    pub writes: Writes,
    /// The Conventional Commits type of its commit. `None` if its work is only looked at.
    pub commit_type: Option<&'static str>,
    pub attempts: u32,
    pub on_tampering: OnTampering,
    /// How the command ends when the attempts are used up.
    pub when_exhausted: Outcome,
    /// Whether a dispute stops the phase. Otherwise the work that came with it is judged.
    pub hears_disputes: bool,
    /// The outcomes, besides a dispute, with which the role may decline the work.
    pub exits: &'static [&'static str],
    /// Adds what this role needs to know to what every role is told.
    pub brief: fn(&Session, &TaskState, Brief) -> Result<Brief>,
    /// In order. The first that refuses ends the attempt. The very first protects the files that the
    /// role may not change, and runs nothing.
    pub gates: &'static [Gate],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnTampering {
    Stop,
    /// For workflows that run unattended.
    SpendAnAttempt,
}

/// Gathers evidence, and hands it to a rule in [`crate::referee::rules`].
pub struct Gate {
    pub name: &'static str,
    pub check: fn(&mut GateContext) -> Flow<Ruling>,
}
