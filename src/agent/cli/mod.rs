//! Coding agents that are programs of their own. Each says how it is started and how its
//! output reads; running it, metering it and taking its report are the same for all.

pub mod claude;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::iter;
use std::path::{Path, PathBuf};
use std::sync::Once;

use serde_json::Value;

use super::reply::Prose;
use super::{Agent, Played, Spec, Turn, TurnFiles, fault, program};
use crate::domain::Usage;
use crate::error::{Error, Result};
use crate::process::{Exit, Process};

const DELIVERY: &str = "Make any edits in place, and do not commit. Nobody can answer \
    questions. If you have a report, end your last message with it in a ```json block.";
const LONGEST_EVENT: u64 = 16 << 20;

struct Product {
    name: &'static str,
    program: &'static str,
    install: &'static str,
    /// When this is set, the program bills it and not the user's subscription.
    key_variable: &'static str,
    reports_cost: bool,
}

trait Cli: Send + Sync {
    /// Makes `process` headless, reading its prompt from stdin and printing JSON Lines.
    fn configure(&self, process: Process, turn: &Turn) -> Process;

    fn account(&self, events: &mut dyn Iterator<Item = Value>) -> Account;
}

/// What the program's output says about a call.
struct Account {
    usage: Usage,
    /// Absent when the output stops short.
    ending: Option<Ending>,
    /// The tools that the program refused to its own model.
    denied: Vec<String>,
}

enum Ending {
    Finished { last_message: String },
    OutOfTurns,
    OverBudget,
    Failed { message: String, remedy: &'static str },
}

struct CliAgent<C> {
    cli: C,
    product: Product,
    path: PathBuf,
    has_key: bool,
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
    let has_key = spec.variable(product.key_variable).is_some();
    Ok(Box::new(CliAgent { cli, product, path, has_key, billing_notice: Once::new() }))
}

impl<C: Cli> Agent for CliAgent<C> {
    fn delivery(&self, _: &TurnFiles) -> String {
        DELIVERY.to_owned()
    }

    fn knows_cost(&self) -> bool {
        self.product.reports_cost
    }

    fn play(&self, turn: &Turn) -> Result<Played> {
        let Product { name, key_variable, .. } = self.product;
        turn.limits.afford_more(Usage::default())?;
        if self.has_key {
            let notice =
                format!("{key_variable} is set: {name} bills that key, not a subscription");
            self.billing_notice.call_once(|| (turn.notify)(&notice));
        }
        let ran = program::run(self.cli.configure(Process::new(&self.path, turn.root), turn), turn);
        let account = self.cli.account(&mut events(&program::stdout_log(turn)));
        (turn.meter)(account.usage);
        let ran = ran?;
        if !account.denied.is_empty() {
            (turn.notify)(&format!("{name} was denied the use of {}", account.denied.join(", ")));
        }
        // A program that hangs after its result has still done the work.
        let ended_well = matches!(ran.exit, Exit::Code(0) | Exit::TimedOut);
        match account.ending {
            Some(Ending::Finished { last_message }) if ended_well => {
                take_report(&last_message, turn)?;
            }
            Some(Ending::OutOfTurns) => {
                (turn.notify)(&format!("{name} ran out of turns; its work so far is judged"));
            }
            Some(Ending::OverBudget) => {
                return Err(Error::over_budget(format!("{name} used up the cost budget")));
            }
            Some(Ending::Failed { message, remedy }) => {
                return Err(fault(format!("{name} failed: {message}"), remedy));
            }
            Some(Ending::Finished { .. }) | None => return Err(ran.failure(name, turn)),
        }
        Ok(Played::Done)
    }
}

fn take_report(last_message: &str, turn: &Turn) -> Result<()> {
    match Prose::new(last_message).report() {
        Ok(Some(report)) => turn.files.write_report(&report)?,
        Ok(None) => {}
        Err(cause) => (turn.notify)(&format!("the report is left out: it is not JSON ({cause})")),
    }
    Ok(())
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
