//! The guard: `verify`'s referee at the end of each turn of an ordinary conversation.
//!
//! This module knows no coding agent. `host` turns an agent's hook into an [`Event`], and the
//! [`Answer`] into what that agent understands.

mod base;
mod conversation;
mod judging;
mod status;
#[cfg(test)]
mod tests;
mod wording;

use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use judging::is_guards;
pub use status::{LastVerdict, Outcome};

use crate::disk::{self, Lock};
use crate::domain::Oid;
use crate::error::Result;
use crate::workspace::Repo;
use crate::{process, secrets, text};
use conversation::Conversation;

/// What the agents are told to allow a hook. The guard ends well before, so that it can say why.
pub const HOOK_TIME: Duration = Duration::from_secs(60 * 60);
/// A conversation is forgotten before git would drop its trees, which no ref holds.
const FORGOTTEN_AFTER: Duration = Duration::from_secs(7 * 24 * 60 * 60);

pub struct Event {
    pub conversation: String,
    pub folder: PathBuf,
    /// Which of the installed hooks brought it. An agent may run several for one event.
    pub hook: String,
    pub moment: Moment,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Moment {
    Start,
    /// The user's message. Some agents also send their own, such as the guard's refusal.
    Prompt(String),
    /// What the agent said, where its stop does not tell.
    Reply(String),
    Stop {
        reply: Option<String>,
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

pub fn answer(event: &Event) -> Answer {
    // An agent that a workflow has started answers to that workflow's gates.
    if process::is_child_of_a_run() {
        return Answer::Silence;
    }
    let arrived = Timestamp::now();
    match Repo::discover(&event.folder).and_then(|repo| answer_in(&repo, event, arrived)) {
        Ok(answer) => answer,
        Err(error) if matches!(event.moment, Moment::Stop { .. }) => {
            Answer::Warning(wording::not_judged(&error))
        }
        Err(_) => Answer::Silence,
    }
}

/// A refusal is given only once it is saved, or a full disk would hold an agent for ever.
fn answer_in(repo: &Repo, event: &Event, arrived: Timestamp) -> Result<Answer> {
    let folder = repo.state().join("guard/conversations");
    let file = folder.join(Oid::of(event.conversation.as_bytes()).0).with_extension("json");
    let _only_one = Lock::wait(&file.with_extension("lock"))?;
    let known =
        disk::read_json::<Conversation>(&file).ok().flatten().filter(|it| it.is_whole(repo));
    let is_new = known.is_none();
    let mut conversation = known.map_or_else(|| Conversation::begin(repo), Ok)?;
    // The agent may have moved into another project of the same repository.
    let repo = &repo.clone().at(&conversation.prefix);
    let answer = match &event.moment {
        Moment::Stop { .. } if is_new => Answer::Warning(wording::began_late()),
        Moment::Stop { reply } => {
            reply.iter().for_each(|reply| conversation.hear_reply(reply));
            let mut judge = |base: &_, tree: &_, purpose| judging::judge(repo, base, tree, purpose);
            conversation.stop(repo, &event.hook, arrived, &mut judge)?
        }
        Moment::Prompt(prompt) => {
            conversation.hear_prompt(repo, prompt).map(|()| Answer::Silence)?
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

fn forget_old_conversations(folder: &std::path::Path) {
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
