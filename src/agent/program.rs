//! Runs an agent that is a program, and keeps what it prints.

use std::path::PathBuf;

use super::reply::{Prose, holds_a_decision};
use super::{Turn, fault};
use crate::domain::Role;
use crate::error::{Error, Result};
use crate::process::{Exit, Process};
use crate::secrets::redact_file;
use crate::text;

/// For a program whose last message is read.
pub const DELIVERY: &str = "Make any edits in place, and do not commit. Nobody can answer \
    questions. If you have a report, end your last message with it in a ```json block.";
pub const LONGEST_EVENT: u64 = 16 << 20;
pub const LONGEST_COMPLAINT: usize = 1000;
const QUOTED_BYTES: usize = 2000;

pub fn stdout_log(turn: &Turn) -> PathBuf {
    turn.record.join("stdout.log")
}

pub fn stderr_log(turn: &Turn) -> PathBuf {
    turn.record.join("stderr.log")
}

/// Runs `process` until it ends or the turn's time does.
pub fn run(process: Process, turn: &Turn) -> Result<Exit> {
    let process = process.with_api_keys().stderr_to(&stderr_log(turn));
    let exit = process.run(&stdout_log(turn), turn.limits.time);
    redact_logs(turn).and(exit)
}

pub fn redact_logs(turn: &Turn) -> Result<()> {
    let logs = [stdout_log(turn), stderr_log(turn)];
    logs.iter().filter(|log| log.is_file()).try_for_each(|log| redact_file(log))
}

/// The error for a program that left no better account than its exit and the end of its output.
pub fn failure(who: &str, exit: Exit, turn: &Turn) -> Error {
    if exit == Exit::TimedOut {
        return turn.limits.out_of_time(who);
    }
    let logs = [stderr_log(turn), stdout_log(turn)];
    let tails = logs.map(|log| text::tail_of_file(&log, QUOTED_BYTES));
    let words = tails.iter().find(|tail| !tail.is_empty());
    let words = words.map(|tail| format!(":\n{tail}")).unwrap_or_default();
    let ending = if exit.success() { " and gave no result" } else { "" };
    fault(format!("{who} {exit}{ending}{words}"), see_output(turn))
}

pub fn see_output(turn: &Turn) -> String {
    format!("see its output in {} and fix the cause", turn.record.display())
}

pub fn take_report(last_message: &str, turn: &Turn) -> Result<()> {
    let prose = Prose::new(last_message);
    // Not every program tells of a cut, and a verdict before one may not have been the last word.
    if turn.role == Role::Reviewer && prose.ends_inside_a_block() {
        return turn.files.write_report(&last_message);
    }
    match prose.report() {
        Ok(Some(report)) => turn.files.write_report(&report),
        // Handed in as it is, so that the agent is told what is wrong with it.
        Err(broken) if turn.role == Role::Reviewer || holds_a_decision(broken.text) => {
            turn.files.write_report(&broken.text)
        }
        Ok(None) | Err(_) => Ok(()),
    }
}
