//! A run as it happens, on stderr: a live line on a terminal, plain lines elsewhere.

use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use super::{BAD, FAINT, GOOD, STRONG, WARY, duration, output, paint, spending};
use crate::domain::{Finding, Judgement, Usage};
use crate::journal::{Event, Watcher};
use crate::{process, secrets, text};

const FINDINGS_SHOWN: usize = 5;

pub struct Progress {
    /// The terminal's live lines, and this one among them.
    live: Option<(MultiProgress, ProgressBar)>,
    /// Stands before each line of one task of a batch.
    label: String,
    now: Mutex<Now>,
}

#[derive(Default)]
struct Now {
    attempt: String,
    stage: String,
    activity: String,
    /// The activities of other threads, by the name of their work.
    aside: BTreeMap<&'static str, String>,
    spent: Usage,
}

impl Now {
    fn line(&self) -> String {
        let aside = self.aside.iter().map(|(name, activity)| format!("{name}: {activity}"));
        let own = [&self.attempt, &self.stage, &self.activity].map(String::clone);
        let parts = own.into_iter().chain(aside).chain([spending(&self.spent)]);
        parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · ")
    }
}

impl Progress {
    pub fn on_stderr() -> Self {
        let is_live = std::io::stderr().is_terminal()
            && std::env::var("TERM").is_ok_and(|term| term != "dumb");
        Self::among(is_live.then(MultiProgress::new), String::new())
    }

    fn among(lines: Option<MultiProgress>, label: String) -> Self {
        let live = lines.map(|lines| {
            let style = ProgressStyle::with_template("{spinner} {elapsed_precise} {wide_msg}");
            let style = style.unwrap_or_else(|_| ProgressStyle::default_spinner());
            let bar = lines.add(ProgressBar::new_spinner().with_style(style));
            bar.enable_steady_tick(Duration::from_millis(120));
            (lines, bar)
        });
        Self { live, label, now: Mutex::default() }
    }

    /// Prints above the live lines.
    pub fn print(&self, text: &str) {
        // A closed stderr is no reason to stop a run.
        let _ = self.hold(|| output::to_stderr(&format!("{}{text}\n", self.label)));
    }

    /// Keeps the live lines off the screen during `work`.
    pub fn hold<T>(&self, work: impl FnOnce() -> T) -> T {
        match &self.live {
            Some((lines, _)) => lines.suspend(work),
            None => work(),
        }
    }

    fn update(&self, change: impl FnOnce(&mut Now)) {
        let mut now = self.now.lock().unwrap_or_else(PoisonError::into_inner);
        change(&mut now);
        let message = secrets::redact(&text::plain(&(self.label.clone() + &now.line())));
        self.live.iter().for_each(|(_, bar)| bar.set_message(message.clone()));
    }

    fn judged(&self, judgement: &Judgement) {
        self.stage("");
        let Judgement { phase, attempt, findings, .. } = judgement;
        let verdict = match findings.first().and_then(|finding| finding.gate.as_ref()) {
            None => paint(GOOD, "passed"),
            Some(gate) => format!("{} at the {gate} gate", paint(BAD, "stopped")),
        };
        let label = paint(STRONG, format!("{phase} {attempt}:"));
        self.print(&format!(
            "{label} {verdict} {}",
            paint(FAINT, format!("({})", duration(judgement.millis)))
        ));
        findings.iter().take(FINDINGS_SHOWN).for_each(|finding| self.finding(finding));
        if findings.len() > FINDINGS_SHOWN {
            self.print(&format!("  and {} more", findings.len() - FINDINGS_SHOWN));
        }
    }

    fn finding(&self, finding: &Finding) {
        let line =
            text::head(text::plain(&finding.message).lines().next().unwrap_or_default(), 300);
        self.print(&format!("  {} {line}", paint(WARY, format!("{}:", finding.code))));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.live.iter().for_each(|(_, bar)| bar.finish_and_clear());
    }
}

impl Watcher for Progress {
    fn beside(&self, task: &str) -> Box<dyn Watcher> {
        let label = format!("[{}] ", text::head(&text::plain(task).replace('\n', " "), 24));
        Box::new(Self::among(self.live.as_ref().map(|(lines, _)| lines.clone()), label))
    }

    fn event(&self, event: &Event) {
        match event {
            Event::Calling { attempt, agent, .. } => {
                let label = paint(STRONG, format!("{} {}:", attempt.phase, attempt.number));
                self.print(&format!(
                    "{label} calling the {} {}",
                    attempt.role,
                    paint(FAINT, format!("({})", text::head(agent, 40)))
                ));
                self.update(|now| {
                    now.attempt = format!("{}, attempt {}", attempt.phase, attempt.number);
                    now.activity = format!("the {} is at work", attempt.role);
                });
            }
            Event::Spent { usage, .. } => self.update(|now| now.spent += *usage),
            Event::Judged(judgement) => self.judged(judgement),
            Event::Reviewed { verdict, .. } => {
                let verdict = super::review_verdict(verdict);
                self.print(&format!("{} {verdict}", paint(STRONG, "review:")));
            }
            Event::Noted(note) => self.finding(note),
            Event::ReusedCall { folder, .. } => {
                self.remark(&format!("taking the work of call {folder}"))
            }
            Event::Called { .. }
            | Event::ReusedReply(_)
            | Event::Unknown(_)
            | Event::Criteria(_)
            | Event::Red { .. }
            | Event::Proved(_)
            | Event::Fingerprint(_)
            | Event::Mutants(_)
            | Event::Standing(_)
            | Event::Covered(_)
            | Event::Landed { .. } => {}
        }
    }

    fn stage(&self, text: &str) {
        self.update(|now| (now.stage, now.activity) = (text.to_owned(), String::new()));
    }

    fn activity(&self, text: &str) {
        self.update(|now| match process::aside_name() {
            None => text.clone_into(&mut now.activity),
            Some(name) if text.is_empty() => drop(now.aside.remove(name)),
            Some(name) => drop(now.aside.insert(name, text.to_owned())),
        });
    }

    fn remark(&self, text: &str) {
        self.print(&paint(FAINT, text));
    }
}
