//! The words and tones for how things came out, which every format shares.

use anstyle::Style;

use super::{BAD, GOOD, Summary, WARY};
use crate::domain::{Code, Finding, Release, Weight};
use crate::journal::Outcome;
use crate::text;

const LONGEST_REASON: usize = 200;
const MOST_HINTS: usize = 5;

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

    /// The verdict of `verify`: a word or two, and the reason.
    pub(super) fn sentence(&self) -> (Tone, &'static str, String) {
        let word = match self.status {
            Outcome::Done => "Passed",
            Outcome::Refused => "Refused",
            Outcome::Waiting => "Needs approval",
            Outcome::BadInput | Outcome::Broken | Outcome::Interrupted => "No verdict",
        };
        let worst = self.findings.iter().rev().max_by_key(|finding| finding.code.weight());
        let reason = match (worst, self.findings.len()) {
            (None, _) if self.status == Outcome::Done => self.what_passed(),
            (None, _) => "the run did not finish".to_owned(),
            (Some(only), 1) => text::head(&text::line(&only.message), LONGEST_REASON),
            (Some(worst), count) => {
                let reason = text::head(&text::line(&worst.message), LONGEST_REASON);
                format!("{reason} (and {})", text::count(count - 1, "more finding"))
            }
        };
        (self.verdict().0, word, format!("{}.", reason.trim_end_matches('.')))
    }

    fn what_passed(&self) -> String {
        let proof = match self.proved.as_ref().map_or(0, Vec::len) {
            0 => "nothing broke, but no test proves the change".to_owned(),
            1 => "1 test proves the change, and nothing broke".to_owned(),
            count => format!("{count} tests prove the change, and nothing broke"),
        };
        let caveats = [
            (Code::OldFailure, "some tests or checks fail as they did before"),
            (Code::TestsLeftOut, "some tests were left out"),
            (Code::ChangeAllowed, "changes to tests or settings were accepted"),
        ];
        let noted = caveats.iter().filter(|(code, _)| self.notes.iter().any(|it| it.code == *code));
        noted.fold(proof, |sentence, (_, caveat)| format!("{sentence}; {caveat}"))
    }

    /// The findings' next steps, each once. A question brings its own.
    pub(super) fn advice(&self) -> Vec<String> {
        let mut hints = Vec::new();
        for Finding { hint, .. } in self.findings.iter().filter(|_| self.question.is_none()) {
            if !hint.is_empty() && !hints.contains(hint) && hints.len() < MOST_HINTS {
                hints.push(hint.clone());
            }
        }
        hints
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
