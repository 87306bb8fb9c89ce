//! The lines of `journal.jsonl`. This is a stored format: add to it, never change it.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Subagent;
use crate::domain::{
    Check, Commit, CoverResult, CriterionProof, Finding, Judgement, MutantScore, RedTest, Role,
    Standing, Usage,
};
use crate::error::{Error, ErrorKind};

pub const FORMAT: u32 = 1;
/// The version of the workflows. Raise it when a step's name, order, value or meaning changes.
pub const VERSION: u32 = 4;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Line {
    pub at: Timestamp,
    pub entry: Entry,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    Started(Heading),
    /// A process took the run up, with these settings.
    Opened(Value),
    Began(String),
    /// A step's result, with the events that are true only once it is recorded.
    Finished {
        step: String,
        value: Value,
        events: Vec<Event>,
    },
    Happened(Event),
    Stopped(Stop),
    /// This version of the workflows took the run over. The steps before are not replayed.
    Upgraded(u32),
}

impl Entry {
    pub const KINDS: &[&str] =
        &["started", "opened", "began", "finished", "happened", "stopped", "upgraded"];

    /// Whether no replay could make up for its loss in a power cut. Other lines reach the disk with
    /// the next such one.
    pub fn is_irreplaceable(&self) -> bool {
        let is_dear = |event: &Event| {
            use Event::{Called, Calling, Landed, Spent};
            matches!(event, Calling { .. } | Spent { .. } | Called { .. } | Landed { .. })
        };
        matches!(self, Self::Started(_) | Self::Stopped(_) | Self::Upgraded(_))
            || self.events().iter().any(is_dear)
    }

    pub fn events(&self) -> &[Event] {
        match self {
            Self::Finished { events, .. } => events,
            Self::Happened(event) => std::slice::from_ref(event),
            _ => &[],
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Heading {
    pub format: u32,
    /// Of the workflows that began the run.
    #[serde(default = "first_version")]
    pub version: u32,
    pub command: String,
    pub title: String,
    /// What the workflow needs to run again from its start. Its `start` is a stored format.
    pub plan: Value,
    pub settings: Value,
    /// Its tasks are runs of their own.
    #[serde(default)]
    pub is_batch: bool,
    pub parent: Option<Parent>,
}

fn first_version() -> u32 {
    1
}

/// The batch that a run belongs to, and which of its tasks it is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parent {
    pub run: String,
    pub task: usize,
}

/// Which attempt of which role an event belongs to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attempt {
    pub phase: String,
    pub role: Role,
    pub number: u32,
    /// Which of several agents that work at the same time, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub share: Option<u32>,
}

impl Attempt {
    pub fn new(phase: &str, role: Role, number: u32) -> Self {
        Self { phase: phase.to_owned(), role, number, share: None }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Calling {
        attempt: Attempt,
        agent: String,
        #[serde(default)]
        task: String,
        /// The name of the call's folder in the record.
        #[serde(default)]
        folder: String,
    },
    Spent {
        attempt: Attempt,
        usage: Usage,
    },
    Called {
        attempt: Attempt,
        millis: u64,
        prompt_bytes: usize,
        /// Known from a host's hooks. `millis` is then its time alone.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        subagent: Option<Subagent>,
    },
    Judged(Judgement),
    Reviewed {
        verdict: String,
        checks: Vec<Check>,
    },
    Noted(Finding),
    Criteria(Vec<CriterionProof>),
    /// The tests of an accepted red.
    Red {
        task: String,
        #[serde(default)]
        title: String,
        tests: Vec<RedTest>,
    },
    Proved(Vec<String>),
    /// How the tests did on the mutants of one change.
    Mutants(MutantScore),
    /// Names the changes to old tests that `verify` found.
    Fingerprint(String),
    Standing(Standing),
    Covered(CoverResult),
    Landed {
        branch: String,
        commits: Vec<Commit>,
    },
    /// The work of an earlier version's call stands for a call of this one.
    ReusedCall {
        folder: String,
        task: String,
    },
    /// So does the reply to the question with this number.
    ReusedReply(usize),
    /// Of another version, and passed over.
    #[serde(untagged)]
    Unknown(Value),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Done,
    Refused,
    BadInput,
    Waiting,
    Broken,
    Interrupted,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Done => "done",
            Self::Refused => "refused",
            Self::BadInput => "bad_input",
            Self::Waiting => "waiting",
            Self::Broken => "broken",
            Self::Interrupted => "interrupted",
        }
    }
}

/// How one process left the run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stop {
    pub outcome: Outcome,
    pub findings: Vec<Finding>,
    pub question: Option<String>,
    /// What a person can do now: a command, and what it does.
    pub ways_on: Vec<(String, String)>,
    pub next: Vec<HostTurn>,
    /// The step that the next process answers.
    pub pause: Option<String>,
    /// The step of a host's turn in the side copy, which it answers too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub side_turn: Option<String>,
    /// Nothing can resume the run.
    pub ended: bool,
    pub aborted: bool,
}

impl Stop {
    pub fn new(outcome: Outcome, findings: Vec<Finding>) -> Self {
        Self {
            outcome,
            findings,
            question: None,
            ways_on: Vec::new(),
            next: Vec::new(),
            pause: None,
            side_turn: None,
            ended: false,
            aborted: false,
        }
    }

    pub fn asking(question: impl Into<String>, findings: Vec<Finding>) -> Self {
        Self { question: Some(question.into()), ..Self::new(Outcome::Waiting, findings) }
    }

    pub fn has_succeeded(&self) -> bool {
        self.outcome == Outcome::Done && !self.aborted
    }

    /// Whether it stopped at a step that a person answers, which a host's turn is not.
    pub fn awaits_a_person(&self) -> bool {
        !self.ended && self.pause.is_some() && self.next.is_empty()
    }

    pub fn or(mut self, command: impl Into<String>, effect: impl Into<String>) -> Self {
        self.ways_on.push((command.into(), effect.into()));
        self
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        let (outcome, question) = match error.kind {
            ErrorKind::BadInput => (Outcome::BadInput, None),
            ErrorKind::Broken => (Outcome::Broken, None),
            ErrorKind::OverBudget => (Outcome::Waiting, Some("Raise the budget and go on?".into())),
            ErrorKind::Interrupted => (Outcome::Interrupted, None),
        };
        Self { question, ..Self::new(outcome, vec![error.into()]) }
    }
}

/// A role that the caller is to play.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HostTurn {
    pub role: Role,
    pub prompt: PathBuf,
    pub input: PathBuf,
    pub output: PathBuf,
    /// The project root to work in.
    pub root: PathBuf,
}
