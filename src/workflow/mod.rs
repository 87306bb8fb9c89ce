//! Workflows: which phases run, in which order.

mod green;
mod land;
mod refactor;
pub mod run;
mod tdd;
mod verify;

use serde::{Deserialize, Serialize};

pub use verify::Range;

use crate::domain::{Role, Task};
use crate::phase::{Flow, Session, Stage};
use crate::workspace::Start;

/// All that a run needs to replay. It is the journal's first line.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    pub start: Start,
    pub job: Job,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Job {
    Tdd {
        task: Task,
        /// The story's file, if it lies in the checkout.
        story: Option<String>,
        review_tests: bool,
    },
    Green {
        tests: Vec<String>,
    },
    Refactor {
        request: String,
    },
    Verify {
        range: Range,
        require_red: bool,
    },
}

impl Job {
    fn command(&self) -> &'static str {
        match self {
            Self::Tdd { .. } => "tdd",
            Self::Green { .. } => "green",
            Self::Refactor { .. } => "refactor",
            Self::Verify { .. } => "verify",
        }
    }

    /// With the command, this tells whether two runs are of one task.
    fn title(&self) -> String {
        match self {
            Self::Tdd { task, .. } => task.id.clone(),
            Self::Green { tests } => tests.join(" "),
            Self::Refactor { request } => request.clone(),
            Self::Verify { range, .. } => range.to_string(),
        }
    }

    fn roles(&self) -> &'static [Role] {
        match self {
            Self::Tdd { .. } => {
                &[Role::TestWriter, Role::Implementer, Role::Refactorer, Role::Examiner]
            }
            Self::Green { .. } => &[Role::Implementer, Role::Examiner],
            Self::Refactor { .. } => &[Role::Refactorer, Role::Examiner],
            Self::Verify { .. } => &[],
        }
    }

    fn run(&self, session: &Session) -> Flow<()> {
        let proved = match self {
            Self::Tdd { task, story, review_tests } => {
                tdd::run(session, task, story.as_ref(), *review_tests)?
            }
            Self::Green { tests } => green::run(session, tests)?,
            Self::Refactor { request } => refactor::run(session, request)?,
            Self::Verify { range, require_red } => {
                return verify::run(session, range, *require_red);
            }
        };
        land::land(session, "land", &proved).map(drop)
    }
}

/// The run's first stage: its starting tree, and what passes there.
fn begin(session: &Session, task: Task, protected: Vec<String>) -> Flow<Stage> {
    let start = &session.workspace.start;
    Ok(Stage::begin(session, "start", task, protected, (start.head.clone(), start.tree.clone()))?)
}
