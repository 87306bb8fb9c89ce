//! The words and tones for how things came out, which every format shares.

use anstyle::Style;

use super::{BAD, GOOD, Summary, WARY};
use crate::domain::{Finding, Release, Weight};
use crate::journal::Outcome;
use crate::text;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Good,
    Bad,
    Wary,
    Plain,
}

impl Tone {
    pub fn of(finding: &Finding) -> Self {
        if finding.code.weight() > Weight::Question { Self::Bad } else { Self::Wary }
    }

    /// A review's check that did not pass, or could not be made, refuses nothing.
    pub fn of_check(passed: Option<bool>) -> Self {
        if passed == Some(true) { Self::Good } else { Self::Wary }
    }

    pub fn mark(self) -> &'static str {
        match self {
            Self::Good => "✓",
            Self::Bad => "✗",
            Self::Wary => "!",
            Self::Plain => "·",
        }
    }

    pub fn style(self) -> Style {
        match self {
            Self::Good => GOOD,
            Self::Bad => BAD,
            Self::Wary => WARY,
            Self::Plain => Style::new(),
        }
    }
}

impl Summary {
    pub(super) fn verdict(&self) -> (Tone, &'static str) {
        match self.status {
            Outcome::Done if self.aborted => (Tone::Wary, "Aborted"),
            Outcome::Done => (Tone::Good, "Done"),
            Outcome::Refused => (Tone::Bad, "Refused"),
            Outcome::Waiting => (Tone::Wary, "Waiting"),
            Outcome::Interrupted => (Tone::Wary, "Unfinished"),
            Outcome::BadInput | Outcome::Broken => (Tone::Bad, "Stopped"),
        }
    }

    /// The command and what it was about.
    pub(super) fn subject(&self) -> String {
        let parts = [&self.command, &self.title].map(|part| part.as_deref().unwrap_or_default());
        text::head(&text::line(&parts.join(" ")), 80)
    }

    /// A clause to follow the subject. Empty where nothing was meant to land yet.
    pub(super) fn landing(&self) -> String {
        match &self.branch {
            Some(branch) => {
                format!("; {} landed on {branch}", text::count(self.commits.len(), "commit"))
            }
            None if self.proved.is_some() || !self.next.is_empty() => String::new(),
            None => "; nothing has landed".to_owned(),
        }
    }

    pub(super) fn release(&self) -> Option<(Tone, String)> {
        let standing = self.standing.as_ref().filter(|standing| standing.rounds > 0)?;
        let (tone, word) = match standing.release {
            Release::Ready => (Tone::Good, "ready"),
            Release::Blocked => (Tone::Bad, "blocked"),
        };
        Some((tone, format!("Release: {word} in round {}", standing.rounds)))
    }
}
