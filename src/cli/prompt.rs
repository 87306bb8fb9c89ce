//! Putting the questions of `build` and `cover` to a person who is at the terminal.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use super::flags::Resume;
use super::{Place, runs};
use crate::domain::Code;
use crate::error::Result;
use crate::journal::Outcome;
use crate::process;
use crate::view::{Progress, Summary, terminal};

pub(super) fn is_attended() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal() && !super::wants_json()
}

/// Runs `command`, then asks and resumes for as long as the run waits and the person answers.
pub(super) fn run_interactively<Args>(
    place: &Place,
    command: fn(&Place, Args) -> Result<Summary>,
    args: Args,
) -> Result<Summary> {
    let mut summary = command(place, args)?;
    while is_attended() && is_a_question(&summary) {
        let Some(answer) = ask(place.progress, &summary) else { break };
        summary = runs::resume(
            place,
            Resume { run: summary.run, answer: Some(answer), ..Resume::default() },
        )?;
    }
    Ok(summary)
}

fn is_a_question(summary: &Summary) -> bool {
    let is_over_budget = summary.findings.iter().any(|finding| finding.code == Code::OverBudget);
    matches!(summary.command.as_deref(), Some("build" | "cover"))
        && summary.status == Outcome::Waiting
        && summary.next.is_empty()
        && summary.tasks.is_none()
        && !is_over_budget
}

fn ask(progress: &Progress, summary: &Summary) -> Option<String> {
    let question = terminal::question(summary);
    progress.print(&format!(
        "\n{question}Type an answer, `yes` to go on, or nothing to leave the run waiting."
    ));
    progress.hold(|| {
        // A blocked read would not notice Ctrl-C, so it is left to a thread.
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || sender.send(io::stdin().lines().next()));
        loop {
            process::check_interrupt().ok()?;
            match receiver.recv_timeout(Duration::from_millis(50)) {
                Err(RecvTimeoutError::Timeout) => {}
                line => {
                    return Some(line.ok()??.ok()?.trim().to_owned()).filter(|it| !it.is_empty());
                }
            }
        }
    })
}
