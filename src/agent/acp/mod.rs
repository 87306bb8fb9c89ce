//! `acp:COMMAND`: any program that speaks version 1 of the Agent Client Protocol on its stdio.

mod connection;
mod session;
#[cfg(test)]
mod tests;

use std::fs;
use std::path::PathBuf;
use std::sync::Once;

use serde_json::Value;

use super::cli::claude::without_parent_variables;
use super::program::{self, DELIVERY, LONGEST_COMPLAINT};
use super::tokens::{Tokens, count};
use super::{Agent, Played, Spec, Turn, TurnFiles, fault};
use crate::config::Price;
use crate::domain::Usage;
use crate::error::{Cannot, Error, Result};
use crate::process::Process;
use crate::text;
use connection::Connection;
use session::{Failure, Progress, Session};

const LOGIN_NEEDED: i64 = -32000;

struct Acp {
    /// The command's first word, in backticks.
    name: String,
    path: PathBuf,
    arguments: Vec<String>,
    price: Option<Price>,
    limit_notice: Once,
}

pub fn open(spec: &Spec) -> Result<Box<dyn Agent>> {
    let words = shlex::split(spec.argument).unwrap_or_default();
    let (program, arguments) = words.split_first().ok_or_else(|| {
        Error::bad_input(format!("`{}` is not a command", spec.argument), "close its quotes")
    })?;
    let found = which::which_in(program, spec.variable("PATH"), ".").ok();
    let path = found.and_then(|path| std::path::absolute(path).ok()).ok_or_else(|| {
        Error::bad_input(format!("`{program}` is not on PATH"), "install it, or name another agent")
    })?;
    Ok(Box::new(Acp {
        name: format!("`{program}`"),
        path,
        arguments: arguments.to_vec(),
        price: spec.prices.get(spec.argument).copied(),
        limit_notice: Once::new(),
    }))
}

impl Agent for Acp {
    fn delivery(&self, _: &TurnFiles) -> String {
        DELIVERY.to_owned()
    }

    /// If the program reports it, which only a call can show.
    fn knows_cost(&self) -> bool {
        true
    }

    fn play(&self, turn: &Turn) -> Result<Played> {
        turn.limits.afford_more(Usage::default())?;
        let prompt = fs::read_to_string(&turn.files.prompt).cannot("read", &turn.files.prompt)?;
        // Claude Code may be behind the program.
        let process = without_parent_variables(Process::new(&self.path, turn.root));
        let process = process.args(&self.arguments).with_api_keys();
        let (result, progress) = {
            let mut session = Session::new(Connection::start(process, turn)?, turn);
            (session.run(&prompt), session.progress)
        };
        let tokens = result.as_ref().map(|it| tokens(&it["usage"])).unwrap_or_default();
        let price = self.price.filter(|_| tokens.input() > 0);
        let usage = Tokens { cost_usd: progress.cost_usd, ..tokens }.usage(price);
        (turn.meter)(usage);
        program::redact_logs(turn)?;
        let result = result.map_err(|failure| self.explain(failure, turn))?;
        self.point_out_blind_limit(usage, turn);
        self.conclude(&result["stopReason"], &progress, turn).map(|()| Played::Done)
    }
}

impl Acp {
    fn conclude(&self, stop_reason: &Value, progress: &Progress, turn: &Turn) -> Result<()> {
        let (name, said) = (&self.name, progress.last_message.as_str());
        let did_nothing = said.trim().is_empty() && !progress.has_used_tools;
        match stop_reason.as_str() {
            Some("end_turn") if !said.trim().is_empty() => program::take_report(said, turn),
            // Some programs end a turn in this way when their provider has failed.
            Some("end_turn") if !did_nothing => {
                turn.cut_short(&format!("{name} gave no last message"))
            }
            Some(limit @ ("max_tokens" | "max_turn_requests")) if !did_nothing => {
                turn.cut_short(&format!("{name} stopped at its limit `{limit}`"))
            }
            Some("refusal") => {
                Err(fault(format!("{name} refused the task"), "reword it or name another agent"))
            }
            _ => {
                let reason = text::head(&stop_reason.to_string(), 100);
                let message = format!("{name} ended its turn as {reason}, with no answer");
                Err(fault(message, program::see_output(turn)))
            }
        }
    }

    fn explain(&self, failure: Failure, turn: &Turn) -> Error {
        let name = &self.name;
        match failure {
            Failure::Ours(error) => error,
            Failure::Ended(exit) => program::failure(name, exit, turn),
            Failure::OtherVersion(version) => fault(
                format!("{name} speaks version {version} of the Agent Client Protocol, and not 1"),
                "name another agent",
            ),
            Failure::Answered(error) => {
                // Gemini CLI gives its provider's HTTP status as the code.
                let remedy = match error["code"].as_i64() {
                    Some(LOGIN_NEEDED | 401 | 403) => format!("log in to {name}, or check its key"),
                    Some(429 | 500..600) => "wait for the limit or the outage to pass".to_owned(),
                    _ => program::see_output(turn),
                };
                let message = error["message"].as_str().unwrap_or("it did not say why");
                let data = error.get("data").map(|data| format!(" {data}")).unwrap_or_default();
                let words = text::head(&format!("{message}{data}"), LONGEST_COMPLAINT);
                fault(format!("{name} failed: {words}"), remedy)
            }
        }
    }

    fn point_out_blind_limit(&self, usage: Usage, turn: &Turn) {
        let missing = match turn.limits {
            limits if limits.cost_usd.is_some() && usage.cost_usd.is_none() => "cost",
            limits if limits.tokens.is_some() && usage.tokens() == 0 => "token",
            _ => return,
        };
        let notice = format!("{} reports too little, so the {missing} limit misses it", self.name);
        self.limit_notice.call_once(|| (turn.notify)(&notice));
    }
}

/// The protocol leaves open whether the input includes the cached parts, and the total tells.
fn tokens(usage: &Value) -> Tokens {
    let (input, output) = (&usage["inputTokens"], &usage["outputTokens"]);
    let cache = [&usage["cachedReadTokens"], &usage["cachedWriteTokens"]];
    let apart = Tokens::cache_apart(input, cache, output);
    let is_apart = count(&usage["totalTokens"]) >= apart.input().saturating_add(apart.output);
    let tokens = if is_apart { apart } else { Tokens::cache_within(input, cache, output) };
    tokens.with_reasoning(&usage["thoughtTokens"])
}
