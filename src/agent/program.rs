//! Runs an agent that is a program, and keeps what it prints.

use std::path::PathBuf;

use super::{Turn, fault};
use crate::error::{Error, Result};
use crate::process::{Exit, Process};
use crate::secrets::redact_file;
use crate::text;

const QUOTED_BYTES: usize = 2000;

pub struct Ran {
    pub exit: Exit,
    stdout: PathBuf,
    stderr: PathBuf,
}

pub fn stdout_log(turn: &Turn) -> PathBuf {
    turn.record.join("stdout.log")
}

/// Runs `process` with the prompt on stdin, until it ends or the turn's time does.
pub fn run(process: Process, turn: &Turn) -> Result<Ran> {
    let (stdout, stderr) = (stdout_log(turn), turn.record.join("stderr.log"));
    let process = process.with_api_keys().stdin_from(&turn.files.prompt).stderr_to(&stderr);
    let exit = process.run(&stdout, turn.limits.time);
    for file in [&stdout, &stderr] {
        if file.is_file() {
            redact_file(file)?;
        }
    }
    Ok(Ran { exit: exit?, stdout, stderr })
}

impl Ran {
    /// The error for a program that left no better account than its exit status and the end of its
    /// output.
    pub fn failure(&self, who: &str, turn: &Turn) -> Error {
        if self.exit == Exit::TimedOut {
            return turn.limits.out_of_time(who);
        }
        let tails = [&self.stderr, &self.stdout].map(|log| text::tail_of_file(log, QUOTED_BYTES));
        let words = tails.iter().find(|tail| !tail.is_empty());
        let words = words.map(|tail| format!(":\n{tail}")).unwrap_or_default();
        let ending = if self.exit.success() { " and gave no result" } else { "" };
        fault(
            format!("{who} {}{ending}{words}", self.exit),
            format!("see its output in {} and fix the cause", turn.record.display()),
        )
    }
}
