//! What one process needs to work on a run: its journal, private copy, runner, agents and settings.
//! The files here add the methods that call an agent, run tests and ask a person.

mod agents;
mod ahead;
mod baseline_cache;
mod call;
mod check_out;
mod checkout_trial;
mod commands;
mod fresh_install;
mod handover;
mod ignored;
mod lab;
mod leaks;
mod missing_files;
mod mutation;
mod outward_writes;
mod reading;
mod results;
mod reuse;
mod sandbox;
mod setup;
mod side_call;
mod task_state;
mod test_runs;
mod upgrade;
mod write_rules;

use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use agents::RoleAgents;
pub use ahead::{AheadLab, TestRun};
pub use call::Call;
pub use check_out::emit_workspace_notes;
pub use checkout_trial::{TRIAL_COMMAND, run_trial};
pub use handover::clear_handovers;
pub use lab::RunLab;
pub use results::Tested;
pub use sandbox::{confine_to, open_folders, sandbox_for};
pub use task_state::{Lines, Proof, RED_PHASE, TaskState, test_artifacts_among};
pub use write_rules::OpenTurn;

use crate::config::Config;
use crate::domain::{Oid, Usage};
use crate::error::{Error, Result};
use crate::harness::Runner;
use crate::journal::{Journal, Reply, Stop};
use crate::referee::rules::{FileKind, Layout};
use crate::workspace::{Repo, Workspace};
pub use baseline_cache::BaselineCache;
use baseline_cache::Measurement;
use results::SuiteFile;
use reuse::{amendment_step, is_same_question};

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

/// What a role may write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Writes {
    Nothing,
    /// Tests, their support and stubs. They fail by design, so the pre-commit hook is skipped.
    Tests,
    /// Further tests for code that is there already.
    PassingTests,
    /// Code and docs, with the tests frozen.
    Code,
}

/// What flags can set. Those given on `resume` replace the earlier ones.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    pub agent: Option<String>,
    pub attempts: Option<NonZeroU32>,
    pub jobs: Option<NonZeroUsize>,
    pub allow: Vec<String>,
    pub min_helpers: Option<u32>,
    pub exam: Option<ExamPolicy>,
    pub mutants: Option<usize>,
    pub max_tokens: Option<NonZeroU64>,
    pub max_cost: Option<f64>,
    pub message: Option<String>,
    pub apply_review: bool,
    /// A person is at the terminal, and can be asked.
    pub is_attended: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum ExamPolicy {
    /// When the code looks written for the tests, or no failing test shows a criterion
    Auto,
    Always,
    Never,
}

impl Options {
    pub fn over(self, earlier: Self) -> Self {
        Self {
            agent: self.agent.or(earlier.agent),
            attempts: self.attempts.or(earlier.attempts),
            jobs: self.jobs.or(earlier.jobs),
            allow: [earlier.allow, self.allow].concat(),
            min_helpers: self.min_helpers.or(earlier.min_helpers),
            exam: self.exam.or(earlier.exam),
            mutants: self.mutants.or(earlier.mutants),
            max_tokens: self.max_tokens.or(earlier.max_tokens),
            max_cost: self.max_cost.or(earlier.max_cost),
            message: self.message.or(earlier.message),
            apply_review: self.apply_review || earlier.apply_review,
            is_attended: self.is_attended,
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Settings {
    pub options: Options,
    pub config: Config,
}

impl Settings {
    pub fn max_cost(&self) -> Option<f64> {
        self.options.max_cost.or(self.config.budget.max_cost)
    }
}

pub struct Session<'a> {
    pub journal: &'a Journal<'a>,
    pub workspace: &'a Workspace,
    pub options: &'a Options,
    pub config: &'a Config,
    settings: &'a Settings,
    pub role_agents: Arc<RoleAgents>,
    runner: OnceLock<Arc<dyn Runner>>,
    between_trials: mutation::BetweenTrials,
    /// What a whole batch has spent, when this run is one of its tasks and shares its budget.
    shared_usage: Option<&'a Mutex<Usage>>,
    /// The runs of the whole suite that this process saw.
    measurements: Mutex<Vec<(Measurement, SuiteFile)>>,
    /// How long the whole suite took when it last ran.
    suite_time: Mutex<Option<Duration>>,
    ahead: Mutex<ahead::Ahead>,
    last_read: Mutex<reading::Read>,
    reply: Reply,
}

impl<'a> Session<'a> {
    pub fn new(
        journal: &'a Journal<'a>,
        workspace: &'a Workspace,
        settings: &'a Settings,
        role_agents: RoleAgents,
        reply: Reply,
    ) -> Result<Self> {
        let Settings { options, config } = settings;
        let session = Self {
            journal,
            workspace,
            options,
            config,
            settings,
            role_agents: Arc::new(role_agents),
            runner: OnceLock::new(),
            between_trials: Default::default(),
            shared_usage: None,
            measurements: Mutex::default(),
            suite_time: Mutex::default(),
            ahead: Mutex::default(),
            last_read: Mutex::default(),
            reply,
        };
        session.close_open_turn()?;
        session.close_side_turn()?;
        Ok(session)
    }

    /// The same run without agents, with its runner set up as `tree` has it.
    pub fn with_runner_of(&self, tree: &Oid) -> Result<Self> {
        let Self { journal, workspace, settings, .. } = *self;
        let session =
            Self::new(journal, workspace, settings, RoleAgents::default(), Reply::default())?;
        session.open_runner(tree)?;
        Ok(session)
    }

    pub fn sharing(self, shared_usage: Option<&'a Mutex<Usage>>) -> Self {
        Self { shared_usage, ..self }
    }

    /// How many attempts a role gets, where its phase would give it `usual`.
    pub fn attempts_or(&self, usual: u32) -> u32 {
        self.options.attempts.or(self.config.budget.attempts).map_or(usual, u32::from)
    }

    pub fn repo(&self) -> &Repo {
        &self.workspace.repo
    }

    /// Stops for a person, with the run's branch at `tip`. Returns once they have gone on.
    /// What they have changed on that branch is set aside, with a note.
    pub fn pause(&self, step: &str, tip: &Oid, stop: Stop) -> Flow<Reply> {
        self.pause_until(step, tip, stop, Some)
    }

    /// A pause that running the same command again does not get past, as a retrying script would.
    pub fn ask_approval(&self, step: &str, tip: &Oid, stop: Stop) -> Flow<Reply> {
        self.pause_until(step, tip, stop, |reply| reply.deliberate.then_some(reply))
    }

    /// An approval of a change. To send the tests back, or to skip the refactoring, is to object.
    pub fn ask_consent(&self, step: &str, tip: &Oid, stop: Stop) -> Flow<Reply> {
        self.pause_until(step, tip, stop, |mut reply| {
            if (reply.rewrite_tests || reply.skip_refactor) && reply.objection().is_none() {
                reply.answer = Some("no".into());
            }
            reply.deliberate.then_some(reply)
        })
    }

    /// A pause whose caller takes up [`Reply::amended`].
    pub fn invite_amendment(&self, step: &str, tip: &Oid, stop: Stop) -> Flow<Reply> {
        // An amendment is the person's own work, so it holds whatever they had been asked.
        let amendment = self.reuse_reply(step, |past, question, reply| {
            (past.is_at(question) && reply.amended.is_some()).then_some(reply)
        })?;
        if let Some(reply) = amendment {
            reply
                .amended
                .iter()
                .try_for_each(|it| self.journal.remember(&amendment_step(it), ()))?;
            return Ok(reply);
        }
        if !self.journal.awaits_answer(step) {
            return self.pause(step, tip, stop);
        }
        let reply = Reply { amended: self.amendment(tip)?, ..self.reply.clone() };
        Ok(self.journal.remember(step, reply)?)
    }

    /// `accept` gives a reply as it counts at this pause, if it does.
    fn pause_until(
        &self,
        step: &str,
        tip: &Oid,
        stop: Stop,
        accept: impl Fn(Reply) -> Option<Reply>,
    ) -> Flow<Reply> {
        let known = self.reuse_reply(step, |past, question, reply| {
            let is_same = past.is_at(question) && is_same_question(&question.stop, &stop);
            accept(Reply { amended: None, ..reply }).filter(|_| is_same)
        })?;
        if let Some(reply) = known {
            return Ok(reply);
        }
        self.workspace.move_branch(tip)?;
        match accept(self.reply.clone()).filter(|_| self.journal.awaits_answer(step)) {
            Some(reply) => Ok(self.journal.remember(step, reply)?),
            None => Err(Stop { pause: Some(step.to_owned()), ..stop }.into()),
        }
    }

    /// Which of a person's uncommitted files count as an amendment when they edit them.
    fn is_amendable(&self) -> impl Fn(&str) -> bool {
        let layout = Layout::new(&self.config.test, Vec::new());
        move |path| matches!(layout.kind(path), FileKind::Test | FileKind::Source)
    }

    /// A person amends the run's branch, or their own uncommitted tests where they lie.
    fn amendment(&self, tip: &Oid) -> Result<Option<Oid>> {
        match self.workspace.amendment(tip)? {
            None => self.workspace.edited_inputs(tip, self.is_amendable()),
            amended => Ok(amended),
        }
    }
}
