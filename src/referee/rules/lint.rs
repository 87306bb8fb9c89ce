//! The project's own checks. Only what they did not say before is held against a change.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::domain::{Code, Failure, Finding};
use crate::text;

/// How one check ended on one tree.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CheckRun {
    pub command: String,
    pub passed: bool,
    pub output: String,
}

impl CheckRun {
    pub fn failure(&self) -> Finding {
        self.failure_showing(&self.output)
    }

    fn failure_showing(&self, output: &str) -> Finding {
        let message = match output.trim() {
            "" => "it printed nothing".to_owned(),
            output => text::tail(output, 2000),
        };
        let finding = Finding::new(
            Code::CheckFailed,
            format!("`{}` fails: {}", self.command, text::tail(&message, 600)),
        );
        let failure = Failure { test: self.command.clone(), message, ..Failure::default() };
        Finding { failure: Some(failure), ..finding }
    }

    /// The complaints that `earlier` did not make, as a finding. Places and counts may differ.
    pub fn worse_than(&self, earlier: &Self) -> Option<Finding> {
        if self.passed || earlier.passed {
            return (!self.passed).then(|| self.failure());
        }
        let mut known = BTreeMap::<String, usize>::new();
        earlier.output.lines().for_each(|line| *known.entry(shape(line)).or_default() += 1);
        let is_new = |line: &&str| match known.get_mut(&shape(line)) {
            Some(left @ 1..) => {
                *left -= 1;
                false
            }
            _ => !shape(line).is_empty() && !is_progress(line) && !is_excerpt(line),
        };
        let new: Vec<_> = self.output.lines().filter(is_new).collect();
        (!new.is_empty()).then(|| self.failure_showing(&new.join("\n")))
    }
}

/// A line's words, without numbers or plurals.
fn shape(line: &str) -> String {
    let words = line.split(|c: char| !c.is_alphabetic()).map(|word| word.trim_end_matches('s'));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// What a build prints depends on what it had cached.
fn is_progress(line: &str) -> bool {
    const VERBS: &[&str] = &[
        "Blocking",
        "Checking",
        "Compiling",
        "Downloaded",
        "Downloading",
        "Finished",
        "Locking",
        "Updating",
    ];
    line.split_whitespace().next().is_some_and(|word| VERBS.contains(&word))
}

/// Source lines that a linter shows around a complaint, such as `12 | let x = 1;`.
fn is_excerpt(line: &str) -> bool {
    line.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ').starts_with('|')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failing(output: &str) -> CheckRun {
        CheckRun { command: "lint".into(), passed: false, output: output.into() }
    }

    #[test]
    fn an_old_complaint_on_another_line_is_not_new() {
        let before = failing("a.py:3: unused import\nFound 1 error");
        assert_eq!(failing("a.py:9: unused import\nFound 1 error").worse_than(&before), None);
    }

    #[test]
    fn a_second_complaint_of_an_old_kind_is_new() {
        let before = failing("a.py:3: unused import\nFound 1 error");
        let now = failing("a.py:3: unused import\na.py:4: unused import\nFound 2 errors");
        assert_eq!(now.worse_than(&before).unwrap().to_failure().message, "a.py:4: unused import");
    }
}
