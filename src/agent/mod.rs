//! Agents: whatever can play a role for one call, in a fresh context.

mod acp;
mod api;
mod brief;
mod cli;
mod command;
#[cfg(test)]
pub mod fixture;
mod host;
mod program;
mod replay;
mod reply;
mod spec;
mod tokens;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use brief::{APPEAL, Brief, PINS, SURVIVORS, TEST_REVIEWER, instructions};
pub use spec::check_form;

use crate::config::Price;
use crate::domain::{Role, Usage};
use crate::error::{Error, Result};
use crate::secrets::redact;
use spec::{Kind, Spec};

/// One call of one role.
pub struct Turn<'a> {
    pub role: Role,
    pub task: &'a str,
    /// The attempt within the phase, from 1.
    pub attempt: u32,
    /// How many calls this role has finished in this run before this one.
    pub earlier_calls: usize,
    /// The project root, where the agent works.
    pub root: &'a Path,
    /// Already written, outside the project.
    pub files: &'a TurnFiles,
    /// This call's folder in the run's record, for transcripts and logs. Never for an API key.
    pub record: &'a Path,
    /// The project's files that git does not ignore.
    pub project_files: &'a [String],
    /// Why the role may not write a path, if it may not. Saves an attempt; the gates decide.
    pub forbids: &'a (dyn Fn(&str) -> Option<String> + Sync),
    pub limits: Limits,
    /// Takes usage as it accrues, so that a call that breaks is still counted.
    pub meter: &'a (dyn Fn(Usage) + Sync),
    /// Takes a short line for the person watching: a retry, a wait, which key is billed.
    pub notify: &'a (dyn Fn(&str) + Sync),
}

impl Turn<'_> {
    /// Ends a call that the agent did not finish. The gates judge edits, but nothing judges a
    /// review, so half of one counts for nothing.
    fn cut_short(&self, cause: &str) -> Result<()> {
        if self.role == Role::Reviewer {
            let message = format!("{cause}, so the review has no verdict");
            return Err(fault(message, "if it happens again, name another reviewer under [roles]"));
        }
        (self.notify)(&format!("{cause}; its work so far is judged"));
        Ok(())
    }
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct TurnFiles {
    pub prompt: PathBuf,
    pub input: PathBuf,
    /// Where the role's report, a JSON object, is when the call ends. No file is an empty report.
    pub output: PathBuf,
}

impl TurnFiles {
    /// The delivery of an agent that can write anywhere.
    fn delivery_in_place(&self) -> String {
        format!(
            "Make any edits in place, and do not commit. \
             Write your report, if any, as one JSON object to `{}`.",
            self.output.display()
        )
    }

    fn write_report(&self, report: &impl Display) -> Result<()> {
        crate::disk::write(&self.output, format!("{report:#}\n"))
    }
}

/// What one call may still spend.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub time: Duration,
    pub tokens: Option<u64>,
    pub cost_usd: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Played {
    /// The work is in the tree.
    Done,
    /// Whoever started the command is to do the work, then resume.
    HandedToHost,
}

pub trait Agent: Send + Sync {
    /// The prompt's last paragraph: how this agent edits files and hands in its report.
    fn delivery(&self, files: &TurnFiles) -> String;

    /// Whether `--max-cost` can be enforced.
    fn knows_cost(&self) -> bool;

    fn play(&self, turn: &Turn) -> Result<Played>;
}

/// The names of a call's files in the run's record, under `calls/NNN-ROLE/`.
pub mod recorded {
    pub const CALLS: &str = "calls";
    pub const PROMPT: &str = "prompt.md";
    pub const INPUT: &str = "input.json";
    /// Absent when the role gave no report.
    pub const OUTPUT: &str = "output.json";
    /// `git diff --binary`, relative to the project root. Every finished call has one, if empty.
    pub const PATCH: &str = "changes.patch";
}

/// Every kind of agent, by the form of its spec. What is in brackets may be left out.
const KINDS: &[Kind] = &[
    Kind::new("claude[:MODEL]", cli::claude::open),
    Kind::new("codex[:MODEL]", cli::codex::open),
    Kind::new("gemini[:MODEL]", cli::gemini::open),
    Kind::new("opencode[:PROVIDER/MODEL]", cli::opencode::open),
    Kind::new("acp:COMMAND", acp::open),
    Kind::new("anthropic:MODEL", api::anthropic::open),
    Kind::new("openai:MODEL", api::openai::open),
    Kind::new("ollama:MODEL", api::ollama::open),
    Kind::new("cmd:COMMAND", command::open),
    Kind::new("replay:PATH", replay::open),
    Kind::new("host", host::open),
];

/// Opens the agent that `spec` names, or says what is wrong with it, without calling it.
pub fn open(spec: &str, prices: &BTreeMap<String, Price>) -> Result<Box<dyn Agent>> {
    spec::open(spec, prices, &|name| std::env::var(name).ok())
}

/// The agents that this machine is set up for, as specs. `MODEL` is left for the user to fill in.
pub fn present() -> Vec<String> {
    KINDS.iter().filter_map(|kind| kind.if_present(&|name| std::env::var(name).ok())).collect()
}

/// A fault of the agent or its provider. It costs no attempt.
fn fault(message: impl AsRef<str>, remedy: impl AsRef<str>) -> Error {
    let message = crate::text::plain(&redact(message.as_ref()));
    Error::broken(message, format!("{}, then run `provegreen resume`", remedy.as_ref()))
}

impl Limits {
    /// What each of `agents` may spend, so that together they keep to these limits.
    pub fn shared_by(self, agents: usize) -> Self {
        let agents = u32::try_from(agents).unwrap_or(u32::MAX).max(1);
        Self {
            tokens: self.tokens.map(|tokens| tokens.div_ceil(agents.into())),
            cost_usd: self.cost_usd.map(|cost| cost / f64::from(agents)),
            ..self
        }
    }

    /// Fails when `spent` leaves nothing for another request.
    fn afford_more(&self, spent: Usage) -> Result<()> {
        if self.tokens.is_some_and(|limit| spent.tokens() >= limit) {
            return Err(Error::over_budget("the token budget is used up"));
        }
        if self.cost_usd.is_some_and(|limit| spent.cost_usd.unwrap_or_default() >= limit) {
            return Err(Error::over_budget("the cost budget is used up"));
        }
        Ok(())
    }

    fn out_of_time(&self, who: &str) -> Error {
        let time = humantime::format_duration(self.time);
        fault(
            format!("{who} did not finish within {time}"),
            "if it needs longer, raise `agent_timeout` under [budget] in provegreen.toml",
        )
    }
}
