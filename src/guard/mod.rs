//! The guard: `verify`'s referee at the end of each turn of an ordinary conversation.
//!
//! This module knows no coding agent. `host` turns an agent's hook into an [`Event`], and the
//! [`Answer`] into what that agent understands.

mod acceptance;
mod base;
mod conversation;
mod judging;
mod status;
#[cfg(test)]
mod tests;
mod visits;
mod wording;

use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use judging::is_guards;
pub use status::{LastVerdict, Outcome};

use crate::disk;
use crate::domain::Oid;
use crate::error::Result;
use crate::lock::Lock;
use crate::workspace::{self, Repo};
use crate::{process, secrets, text};
use base::Base;
use conversation::Conversation;
use visits::Visits;

/// What the agents are told to allow a hook. The guard ends well before, so that it can say why.
pub const HOOK_TIME: Duration = Duration::from_secs(60 * 60);
/// A conversation is forgotten before git would drop its trees, which no ref holds.
const FORGOTTEN_AFTER: Duration = Duration::from_secs(7 * 24 * 60 * 60);

pub struct Event {
    pub conversation: String,
    pub folder: PathBuf,
    /// Which of the installed hooks brought it. An agent may run several for one event.
    pub hook: String,
    /// That hook is for all of the user's projects, and so also runs where there is none.
    pub is_for_all_projects: bool,
    pub moment: Moment,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Moment {
    Start,
    /// The user's message. Some agents also send their own, such as the guard's refusal.
    Prompt(String),
    /// A turn begins that no person asked for, because a background task has ended.
    Notice,
    /// What the agent said, where its stop does not tell.
    Reply(String),
    Stop {
        reply: Option<String>,
        /// It may edit files after this stop.
        has_running_task: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Answer {
    Silence,
    /// For the user, where the agent can show it.
    Note(String),
    /// The turn ends with something wrong, and the user has to learn of it.
    Warning(String),
    /// Sends the agent back.
    Refusal(String),
}

impl Answer {
    fn map(self, change: impl Fn(String) -> String) -> Self {
        match self {
            Self::Silence => Self::Silence,
            Self::Note(text) => Self::Note(change(text)),
            Self::Warning(text) => Self::Warning(change(text)),
            Self::Refusal(text) => Self::Refusal(change(text)),
        }
    }

    /// Both as one. What a refusal displaces comes back as a reminder at the next stop.
    fn and(self, other: Self) -> Self {
        use Answer::{Note, Refusal, Silence, Warning};
        match (self, other) {
            (Refusal(one), Refusal(other)) => Refusal(format!("{one}\n{other}")),
            (Note(one), Note(other)) => Note(format!("{one}\n{other}")),
            (Note(one) | Warning(one), Note(other) | Warning(other)) => {
                Warning(format!("{one}\n{other}"))
            }
            (answer @ Refusal(_), _) | (_, answer @ Refusal(_)) => answer,
            (answer, Silence) | (Silence, answer) => answer,
        }
    }
}

pub fn answer(event: &Event) -> Answer {
    // An agent that a workflow has started answers to that workflow's gates.
    if process::is_child_of_a_run() {
        return Answer::Silence;
    }
    let cache = workspace::user_cache().unwrap_or_else(std::env::temp_dir);
    answer_everywhere(event, &cache.join("provegreen/conversations"))
}

/// In the agent's present checkout, and in each that it has been in.
fn answer_everywhere(event: &Event, all_visits: &Path) -> Answer {
    let (arrived, is_stop) = (Timestamp::now(), matches!(event.moment, Moment::Stop { .. }));
    let (here, file) = (Repo::discover(&event.folder), file_in(all_visits, event));
    // Conversations without a name cannot be told apart.
    let mut visits =
        if event.conversation.is_empty() { Visits::default() } else { Visits::read(&file) };
    let others = visits.other_than(here.as_ref().ok());
    if here.is_err() && others.is_empty() && event.is_for_all_projects {
        return Answer::Silence;
    }
    // An agent may also report a start in the middle of a turn.
    if matches!(event.moment, Moment::Prompt(_)) || visits.is_empty() {
        visits.turn_began = arrived;
    }
    if let Ok(repo) = &here {
        visits.add(repo);
        // Without it the present checkout is still judged.
        let _ = visits.save(&file);
    }
    if event.moment == Moment::Start {
        forget_old_conversations(all_visits);
    }
    let or_warning = |answer: Result<Answer>| match answer {
        Err(error) if is_stop => Answer::Warning(wording::not_judged(&error)),
        answer => answer.unwrap_or(Answer::Silence),
    };
    let answer_here = match here {
        Err(_) if !others.is_empty() => Answer::Silence,
        here => or_warning(here.and_then(|repo| {
            let is_worktree = others.iter().any(|other| other.is_same_repository(&repo));
            answer_in(&repo, event, arrived, is_worktree.then_some(visits.turn_began))
        })),
    };
    others.iter().fold(answer_here, |answer, repo| {
        let there = or_warning(answer_in(repo, event, arrived, None));
        answer.and(there.map(|text| wording::in_checkout(&repo.top, &text)))
    })
}

fn file_in(folder: &Path, event: &Event) -> PathBuf {
    folder.join(Oid::of(event.conversation.as_bytes()).0).with_extension("json")
}

/// A refusal is given only once it is saved, or a full disk would hold an agent for ever.
/// `turn_began` is given for a worktree that the agent may have made in this turn.
fn answer_in(
    repo: &Repo,
    event: &Event,
    arrived: Timestamp,
    turn_began: Option<Timestamp>,
) -> Result<Answer> {
    let folder = repo.state().join("guard/conversations");
    let file = file_in(&folder, event);
    let _only_one = Lock::wait(&file.with_extension("lock"))?;
    let mut known =
        disk::read_json::<Conversation>(&file).ok().flatten().filter(|it| it.is_whole(repo));
    if let (None, Some(time), Moment::Stop { .. } | Moment::Reply(_) | Moment::Notice) =
        (&known, turn_began, &event.moment)
    {
        known = Base::as_committed_at(repo, time)?.map(|base| Conversation::on(repo, base));
    }
    let is_new = known.is_none();
    let mut conversation = known.map_or_else(|| Conversation::begin(repo), Ok)?;
    // The agent may have moved into another project of the same repository.
    let repo = &repo.clone().at(&conversation.prefix);
    let answer = match &event.moment {
        Moment::Stop { .. } if is_new => Answer::Warning(wording::began_late()),
        Moment::Stop { reply, has_running_task } => {
            conversation.has_running_task = *has_running_task;
            reply.iter().for_each(|reply| conversation.hear_reply(reply));
            let mut judge = |base: &_, tree: &_, purpose| judging::judge(repo, base, tree, purpose);
            conversation.stop(repo, &event.hook, arrived, &mut judge)?
        }
        Moment::Prompt(prompt) => {
            conversation.hear_prompt(repo, prompt).map(|()| Answer::Silence)?
        }
        Moment::Notice => {
            conversation.begin_turn();
            Answer::Silence
        }
        Moment::Reply(reply) => {
            conversation.hear_reply(reply);
            Answer::Silence
        }
        Moment::Start => Answer::Silence,
    };
    disk::write_json(&file, &conversation)?;
    if is_new {
        forget_old_conversations(&folder);
    }
    Ok(answer)
}

fn forget_old_conversations(folder: &Path) {
    let files = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path());
    for file in files.filter(|file| file.extension().is_some_and(|it| it == "json")) {
        let idle =
            file.metadata().and_then(|it| it.modified()).ok().and_then(|it| it.elapsed().ok());
        if idle.is_some_and(|idle| idle > FORGOTTEN_AFTER) {
            let _ = disk::remove(&file).and_then(|()| disk::remove(&file.with_extension("lock")));
        }
    }
}

/// Text from tests, as it may be stored, and shown to a model and on a terminal.
fn safe(text: &str) -> String {
    secrets::redact(&text::plain(text))
}
