//! Workflows: which phases run, in which order.

mod build;
pub mod cover;
pub mod fix;
mod green;
mod land;
pub mod phases;
mod refactor;
pub mod run;
mod survivors;
mod tdd;
pub mod verify;

use std::path::Path;

use serde::{Deserialize, Serialize};

pub use run::{Batch, Shard};

use crate::document::{self, TaskFile};
use crate::domain::{Role, Task};
use crate::error::Result;
use crate::journal::Event;
use crate::session::{BaselineCache, Flow, Session, TaskState};
use crate::workspace::Start;

/// The command in the record of a run that only analyses.
const ANALYSIS: &str = "analysis";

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
    Build {
        request: String,
        /// Given when a batch has had the request analysed.
        #[serde(rename = "sheet")]
        task_file: Option<TaskFile>,
        review_criteria: bool,
    },
    /// The first step of a build, as a batch runs it.
    Analyse {
        request: String,
        review_criteria: bool,
    },
    Batch {
        batch: Batch,
        /// The file that lists the requests, if it lies in the checkout.
        backlog: Option<String>,
    },
    Green {
        tests: Vec<String>,
    },
    Refactor {
        request: String,
    },
    Fix(fix::Request),
    FixOne(fix::SingleBug),
    Cover(cover::Request),
    Verify(verify::Request),
}

impl Job {
    fn command(&self) -> &'static str {
        match self {
            Self::Tdd { .. } => "tdd",
            Self::Build { .. } => "build",
            Self::Analyse { .. } => ANALYSIS,
            Self::Batch { batch, .. } => match batch.jobs.first() {
                Some(Self::Analyse { .. }) => "build",
                _ => "tdd",
            },
            Self::Green { .. } => "green",
            Self::Refactor { .. } => "refactor",
            Self::Fix(_) | Self::FixOne(_) => "fix",
            Self::Cover(_) => "cover",
            Self::Verify(_) => "verify",
        }
    }

    fn is_batch(&self) -> bool {
        matches!(self, Self::Batch { .. })
    }

    /// With the command, this tells whether two runs are of one task.
    fn title(&self) -> String {
        match self {
            Self::Tdd { task, .. } => task.id.clone(),
            Self::Green { tests } => tests.join(" "),
            Self::Fix(request) => request.title(),
            Self::FixOne(bug) => bug.description.summary(),
            Self::Cover(request) => request.names.join(" "),
            Self::Verify(request) => request.range.to_string(),
            Self::Refactor { request }
            | Self::Build { request, .. }
            | Self::Analyse { request, .. } => request.clone(),
            Self::Batch { batch, .. } => {
                batch.jobs.iter().map(Self::title).collect::<Vec<_>>().join(", ")
            }
        }
    }

    fn roles(&self) -> &'static [Role] {
        match self {
            Self::Tdd { .. } => {
                &[Role::TestWriter, Role::Implementer, Role::Refactorer, Role::Examiner]
            }
            Self::Build { .. } | Self::Analyse { .. } => &[
                Role::Analyst,
                Role::TestWriter,
                Role::Implementer,
                Role::Examiner,
                Role::CrossChecker,
                Role::Reviewer,
            ],
            Self::Batch { batch, .. } => batch.jobs.first().map_or(&[], Self::roles),
            Self::Green { .. } => &[Role::Implementer, Role::Examiner],
            Self::Refactor { .. } => &[Role::Refactorer, Role::Examiner],
            Self::Fix(request) => request.roles(),
            Self::FixOne(_) => &[Role::Reproducer, Role::Fixer, Role::Examiner],
            Self::Cover(_) => crate::profile::ROLES,
            Self::Verify(_) => &[],
        }
    }

    /// The flags that shape the plan, and that `resume` therefore cannot give.
    fn planned_flags(&self) -> Vec<String> {
        match self {
            Self::Tdd { review_tests: true, .. } => vec!["--review-tests".into()],
            Self::Build { review_criteria: true, .. }
            | Self::Analyse { review_criteria: true, .. } => vec!["--review-criteria".into()],
            Self::Batch { batch, .. } => batch.jobs.iter().flat_map(Self::planned_flags).collect(),
            Self::Fix(request) => request.flags(),
            _ => Vec::new(),
        }
    }

    /// The stories that it works on, with their files in the checkout.
    fn stories(&self) -> Vec<(&Task, Option<&String>)> {
        match self {
            Self::Tdd { task, story, .. } => vec![(task, story.as_ref())],
            Self::Batch { batch, .. } => batch.jobs.iter().flat_map(Self::stories).collect(),
            _ => Vec::new(),
        }
    }

    /// A story can be edited while its batch waits. The task lands the file as it is when the task
    /// begins, so that is the text which it has to prove.
    fn with_current_story(mut self, root: &Path) -> Result<Self> {
        if let Self::Tdd { task, story: Some(file), .. } = &mut self {
            *task = document::reread_story(task, file, root)?;
        }
        Ok(self)
    }

    fn run(&self, session: &Session) -> Flow<()> {
        // Landing is the last step of all but the bug loop, so nothing is left to judge.
        if !matches!(self, Self::Fix(_)) && has_landed_earlier(session)? {
            return Ok(());
        }
        let proved = match self {
            Self::Tdd { task, story, review_tests } => {
                tdd::run(session, task, story.as_ref(), *review_tests)?
            }
            Self::Build { request, task_file, review_criteria } => {
                build::run(session, request, task_file.as_ref(), *review_criteria)?
            }
            Self::Analyse { request, review_criteria } => {
                return build::analyse_alone(session, request, *review_criteria);
            }
            // A batch takes no copy, and so has no session: its tasks do.
            Self::Batch { .. } => return Ok(()),
            Self::Green { tests } => green::run(session, tests)?,
            Self::Refactor { request } => refactor::run(session, request)?,
            Self::Cover(request) => cover::run(session, request)?,
            Self::FixOne(bug) => fix::fix_single_bug(session, bug)?,
            Self::Fix(request) => return fix::run(session, request),
            Self::Verify(request) => return verify::run(session, request),
        };
        if !matches!(self, Self::Cover(_)) {
            survivors::report(session, "end", &proved)?;
        }
        land::land(session, "land", &proved).map(drop)
    }
}

fn has_landed_earlier(session: &Session) -> Flow<bool> {
    let Some(past) = session.journal.past()? else { return Ok(false) };
    Ok(past.earlier_events().any(|(_, event)| matches!(event, Event::Landed { .. })))
}

/// The run's first task state: its starting tree, and what passes there.
fn begin(session: &Session, task: Task, protected: Vec<String>) -> Flow<TaskState> {
    let start = &session.workspace.start;
    let base = (start.head.clone(), start.tree.clone());
    session.use_cached_baseline(BaselineCache::OfTasks, "start/baseline", &base, &protected)?;
    Ok(TaskState::begin(session, "start", task, protected, base)?)
}
