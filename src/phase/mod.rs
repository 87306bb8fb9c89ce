//! The loop that every workflow is made of:
//!
//! ```text
//! brief -> agent -> candidate (formatter, hook) -> evidence -> gates -> advance, retry or stop
//! ```

mod approval;
mod attempts;
pub mod briefing;
mod call;
mod candidate;
mod cast;
pub mod catalog;
mod checks;
mod commands;
mod consult;
mod containment;
pub mod cover;
mod evidence;
mod exam;
mod fence;
mod fixtures;
mod green;
mod handover;
mod ignored;
pub mod inspection;
mod lab;
mod leaks;
pub mod message;
mod missing_files;
mod more_tests;
pub mod mutation;
pub mod paperwork;
mod pause;
mod probe;
mod reading;
mod recall;
pub mod red;
mod results;
mod reuse;
mod session;
mod setup;
mod stage;
pub mod suite;
mod trial;
mod upgrade;
mod upkeep;

pub use crate::journal::Reply;
pub use attempts::{Attempts, Setback};
pub use cast::Cast;
pub use catalog::{GREEN, RED, REFACTOR};
pub use consult::Consultation;
pub use containment::{confine_to, open_folders, sandbox_for};
pub use evidence::Tested;
pub use fence::OpenTurn;
pub use handover::clear_handovers;
pub use lab::RunLab;
pub use pause::Conclusion;
pub use session::{ExamPolicy, Options, Session, Settings};
pub use stage::Stage;
pub use upkeep::tell_moves;

use crate::agent::Brief;
use crate::domain::Role;
use crate::error::{Error, Result};
use crate::journal::{Outcome, Stop};
use crate::referee::rules::Ruling;
use trial::Trial;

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
    pub brief: fn(&Session, &Stage, Brief) -> Result<Brief>,
    /// In order. The first that refuses ends the attempt. The very first guards the files that the
    /// role may not change, and runs nothing.
    pub gates: &'static [Gate],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Writes {
    Nothing,
    /// Tests, their support and stubs. They fail by design, so the pre-commit hook is skipped.
    Tests,
    /// Further tests for code that is there already.
    PassingTests,
    /// Code and docs, with the tests frozen.
    Code,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnTampering {
    Stop,
    /// For workflows that run unattended.
    SpendAnAttempt,
}

/// Gathers evidence, and hands it to a rule in [`crate::referee::rules`].
pub struct Gate {
    name: &'static str,
    check: fn(&mut Trial) -> Flow<Ruling>,
}

/// Why a workflow returns before its end. The next process takes it up again from the journal.
pub struct Halt(pub Box<Stop>);

pub type Flow<T> = Result<T, Halt>;

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Self {
        Self(Box::new(stop))
    }
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Stop::from(error).into()
    }
}
