//! A bug, as a tracker describes it.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Bug {
    pub id: String,
    pub summary: String,
    pub priority: Option<Priority>,
    pub state: State,
    pub layer: String,
    pub module: String,
    pub steps: String,
    pub expected: String,
    /// All that the tracker says about the bug, known columns or not.
    pub entry: String,
    #[serde(skip)]
    pub line: u32,
}

impl Bug {
    /// A bug without a priority is serious until someone says otherwise.
    pub fn rank(&self) -> Priority {
        let unstated = if self.state == State::KnownDebt { Priority::P2 } else { Priority::P1 };
        self.priority.unwrap_or(unstated)
    }

    pub fn is_serious(&self) -> bool {
        self.rank() <= Priority::P1
    }

    pub fn blocks_release(&self) -> bool {
        self.is_serious() && !self.state.is_settled()
    }

    pub fn is_called(&self, id: &str) -> bool {
        self.id.eq_ignore_ascii_case(id)
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub enum Priority {
    P0,
    P1,
    P2,
    P3,
}

impl Priority {
    pub const ALL: [Self; 4] = [Self::P0, Self::P1, Self::P2, Self::P3];
}

impl fmt::Display for Priority {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Open,
    Fixing,
    VerificationFailed,
    NeedsHuman,
    CannotReproduce,
    KnownDebt,
    ProductIssue,
    Fixed,
    Verified,
    /// Closed without a fix: a duplicate, not a bug, or one that will not be fixed.
    Dismissed,
}

impl State {
    /// Whether nothing is left to do about the bug in this tracker.
    pub fn is_settled(self) -> bool {
        matches!(self, Self::ProductIssue | Self::Fixed | Self::Verified | Self::Dismissed)
    }
}

/// What a tracker's column, or a labelled line under a heading, can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Field {
    Id,
    Status,
    Priority,
    Severity,
    Summary,
    Layer,
    Module,
    Steps,
    Expected,
    Actual,
    Date,
    Notes,
    Type,
}

/// What a run of `fix` came to.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Standing {
    /// The bugs to work on, in order.
    pub queue: Vec<String>,
    pub rounds: u32,
    pub release: Release,
    #[serde(default)]
    pub burn_down: Vec<RoundTally>,
}

impl Standing {
    /// Enters what is open now. A round ends with what the next one begins with.
    pub fn count(&mut self, open: [usize; 3]) {
        self.burn_down.last_mut().into_iter().for_each(|last| last.at_end = open);
        if self.burn_down.last().is_none_or(|last| last.round != self.rounds) {
            self.burn_down.push(RoundTally { round: self.rounds, at_start: open, at_end: open });
        }
    }
}

/// The open P0, P1 and lesser bugs at both ends of a round.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct RoundTally {
    pub round: u32,
    pub at_start: [usize; 3],
    pub at_end: [usize; 3],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Release {
    Ready,
    #[default]
    Blocked,
}
