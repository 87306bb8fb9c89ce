//! Coding agents that are programs of their own. Each says how it is started and how its
//! output reads; running it, metering it and taking its report are the same for all.

pub mod claude;
pub mod codex;
pub mod gemini;
pub mod opencode;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::iter;
use std::path::{Path, PathBuf};
use std::sync::Once;

use serde_json::Value;

use super::program::{DELIVERY, LONGEST_COMPLAINT, LONGEST_EVENT, take_report};
use super::tokens::Tokens;
use super::{Agent, Played, Spec, Turn, TurnFiles, fault, program};
use crate::config::Price;
use crate::domain::Usage;
use crate::error::{Error, Result};
use crate::process::{Exit, Process};
use crate::text;

struct Product {
    name: &'static str,
    program: &'static str,
    install: &'static str,
    /// How to fix a missing or refused login.
    login: &'static str,
    /// The least that shows whether the program works.
    trial: &'static str,
    /// When this variable is set, the program bills it and not the user's subscription.
    billed_key: Option<&'static str>,
    reports_cost: bool,
}

trait Cli: Send + Sync {
    /// Makes `process` headless, printing JSON Lines. It has the prompt on stdin.
    fn configure(&self, process: Process, turn: &Turn) -> Result<Process>;

    fn summary(&self, events: &mut dyn Iterator<Item = Value>) -> CallSummary;

    /// What the `child_sessions` of a summary spent. `program` is the one that ran them.
    fn spent_by(&self, _child_sessions: &[String], _program: &Path, _: &Turn) -> Tokens {
        Tokens::default()
    }

    /// For a program whose exit code says more than its output.
    fn cause_of(&self, _: Exit) -> Cause {
        Cause::Unknown
    }
}

/// What the program's output says about a call.
#[derive(Debug, Default, PartialEq)]
struct CallSummary {
    tokens: Tokens,
    /// The ids of subagents' sessions whose tokens the output leaves out.
    child_sessions: Vec<String>,
    /// Absent when the output stops short.
    ending: Option<Ending>,
    /// The tools that the program refused to its own model.
    denied: Vec<String>,
}

#[derive(Debug, PartialEq)]
enum Ending {
    Finished {
        last_message: String,
    },
    /// The model's last reply reached its limit of tokens, or broke off.
    CutOff {
        last_message: String,
    },
    /// The program stopped its model. The words follow its name, as in "ran out of turns".
    Stopped(&'static str),
    OverBudget,
    Failed {
        message: String,
        cause: Cause,
    },
}

impl Ending {
    const OUT_OF_TURNS: Self = Self::Stopped("ran out of turns");

    fn failed(message: &str, cause: Cause) -> Self {
        let message = if message.is_empty() { "it did not say why" } else { message };
        Self::Failed { message: text::head(message, LONGEST_COMPLAINT), cause }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Cause {
    Login,
    /// A rate limit or an outage.
    Provider,
    Unknown,
}

impl Cause {
    fn of_status(status: Option<u64>) -> Self {
        match status {
            Some(401 | 403) => Self::Login,
            Some(429 | 500..) => Self::Provider,
            _ => Self::Unknown,
        }
    }
}

struct CliAgent<C> {
    cli: C,
    product: Product,
    path: PathBuf,
    model: Option<String>,
    price: Option<Price>,
    billed_key: Option<&'static str>,
    billing_notice: Once,
}

fn open(spec: &Spec, product: Product, cli: impl Cli + 'static) -> Result<Box<dyn Agent>> {
    let found = which::which_in_global(product.program, spec.variable("PATH"));
    let path = found.ok().and_then(|mut paths| std::path::absolute(paths.next()?).ok());
    let path = path.ok_or_else(|| {
        Error::bad_input(
            format!("`{}` is not on PATH", product.program),
            format!("install {} with `{}`, or name another agent", product.name, product.install),
        )
    })?;
    Ok(Box::new(CliAgent {
        cli,
        path,
        model: Some(spec.argument.to_owned()).filter(|model| !model.is_empty()),
        price: spec.prices.get(spec.argument).copied(),
        billed_key: product.billed_key.filter(|name| spec.variable(name).is_some()),
        billing_notice: Once::new(),
        product,
    }))
}

impl<C: Cli> CliAgent<C> {
    fn failure(&self, message: &str, cause: Cause, exit: Exit) -> Error {
        let cause = if cause == Cause::Unknown { self.cli.cause_of(exit) } else { cause };
        let remedy = match cause {
            Cause::Login => self.product.login.to_owned(),
            Cause::Provider => "wait for the limit or the outage to pass".to_owned(),
            Cause::Unknown => format!("check that `{}` works", self.product.trial),
        };
        fault(format!("{} failed: {message}", self.product.name), remedy)
    }
}

impl<C: Cli> Agent for CliAgent<C> {
    fn delivery(&self, _: &TurnFiles) -> String {
        DELIVERY.to_owned()
    }

    fn knows_cost(&self) -> bool {
        self.product.reports_cost || self.price.is_some()
    }

    fn play(&self, turn: &Turn) -> Result<Played> {
        let name = self.product.name;
        turn.limits.afford_more(Usage::default())?;
        if let Some(variable) = self.billed_key {
            let notice = format!("{variable} is set: {name} bills that key, not a subscription");
            self.billing_notice.call_once(|| (turn.notify)(&notice));
        }
        let process = Process::new(&self.path, turn.root).stdin_from(&turn.files.prompt);
        let process = self.cli.configure(process, turn)?;
        let model = self.model.iter().map(|model| format!("--model={model}"));
        let exit = program::run(process.args(model), turn);
        let summary = self.cli.summary(&mut events(&program::stdout_log(turn)));
        let mut tokens = summary.tokens;
        tokens += self.cli.spent_by(&summary.child_sessions, &self.path, turn);
        (turn.meter)(tokens.usage(self.price));
        let exit = exit?;
        if !summary.denied.is_empty() {
            (turn.notify)(&format!("{name} was denied the use of {}", summary.denied.join(", ")));
        }
        // A program that hangs after its result has still done the work.
        let ended_well = matches!(exit, Exit::Code(0) | Exit::TimedOut);
        match summary.ending {
            Some(Ending::Finished { last_message }) if ended_well => {
                take_report(&last_message, turn)?;
            }
            Some(Ending::CutOff { last_message }) if ended_well => {
                turn.cut_short(&format!("the last reply of {name} was cut off"))?;
                take_report(&last_message, turn)?;
            }
            Some(Ending::Stopped(how)) => turn.cut_short(&format!("{name} {how}"))?,
            Some(Ending::OverBudget) => {
                return Err(Error::over_budget(format!("{name} used up the cost budget")));
            }
            Some(Ending::Failed { message, cause }) => {
                return Err(self.failure(&message, cause, exit));
            }
            Some(Ending::Finished { .. } | Ending::CutOff { .. }) | None => {
                return Err(program::failure(name, exit, turn));
            }
        }
        Ok(Played::Done)
    }
}

/// The lines of a log of any size that are JSON.
fn events(log: &Path) -> impl Iterator<Item = Value> {
    let mut reader = File::open(log).ok().map(BufReader::new);
    let lines = iter::from_fn(move || {
        let mut line = Vec::new();
        let length = reader.as_mut()?.take(LONGEST_EVENT).read_until(b'\n', &mut line).ok()?;
        (length > 0).then_some(line)
    });
    lines.filter_map(|line| serde_json::from_slice(&line).ok())
}
