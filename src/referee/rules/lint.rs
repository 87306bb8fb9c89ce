//! The project's own checks. Only what they did not say before is held against a change.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::domain::{Code, Failure, Finding};
use crate::error::{Error, Result};
use crate::stack::{project, source};
use crate::text;

const NOT_STARTED: &str = "install it or fix provegreen.toml, then `provegreen resume`";

/// An error and not a result, so that no journal keeps it and a resumed run tries again.
pub fn cannot_start(command: &str, output: &str) -> Error {
    Error::broken(format!("`{command}` cannot be run: {}", text::tail(output, 500)), NOT_STARTED)
}

pub fn could_not_start(error: &Error) -> bool {
    error.hint == NOT_STARTED
}

/// `None` if the command could not be started.
pub fn if_started(run: Result<CheckRun>) -> Result<Option<CheckRun>> {
    match run {
        Err(error) if could_not_start(&error) => Ok(None),
        run => run.map(Some),
    }
}

/// What a check says only once a change's silencers are undone.
#[derive(Debug, PartialEq, Eq)]
pub enum Hidden {
    Nothing,
    /// The check could not be run that way.
    Unknown,
    /// Complaints that the base had too.
    Old(String),
    New(String),
}

impl Hidden {
    /// `path` and `line` are the silencer's.
    pub fn finding(&self, command: &str, path: &str, line: u32) -> Option<Finding> {
        let says = |what: &str, output| {
            format!("{path}:{line} hides {what} from `{command}`: {}", text::tail(output, 600))
        };
        let finding = match self {
            Self::Nothing | Self::Unknown => return None,
            Self::Old(output) => {
                Finding::new(Code::ChecksWeakened, says("an old complaint", output))
            }
            Self::New(output) => Finding::new(Code::CheckFailed, says("a new complaint", output)),
        };
        let hint = format!(
            "fix the code instead of silencing the check; a person can accept this with `--allow {path}`"
        );
        Some(finding.hint(hint).at(path, Some(line)))
    }
}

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
        let new = new_lines(&self.output, &[earlier]);
        (!new.is_empty()).then(|| self.failure_showing(&new))
    }

    /// What this failed run, with the silencers undone, says beyond the runs on the head and base.
    pub fn hidden(&self, head: Option<&Self>, base: Option<&Self>, files: &[String]) -> Hidden {
        let output = without_idle_suppressions(&self.output);
        // A run that names none of the project's code broke before it judged any.
        if !names_code(&output, files) {
            let was_only_idle = output.lines().count() < self.output.lines().count();
            return if was_only_idle { Hidden::Nothing } else { Hidden::Unknown };
        }
        let [head, base] = [head, base].map(|run| run.filter(|it| !it.passed));
        let hidden = new_lines(&output, head.as_slice());
        match new_lines(&output, &[head.as_slice(), base.as_slice()].concat()) {
            _ if hidden.is_empty() => Hidden::Nothing,
            new if new.is_empty() => Hidden::Old(hidden),
            new => Hidden::New(new),
        }
    }
}

/// The lines that `output` has more often than any of the `others`.
fn new_lines(output: &str, others: &[&CheckRun]) -> String {
    let count = |run: &&CheckRun| {
        let mut known = BTreeMap::<String, usize>::new();
        run.output.lines().for_each(|line| *known.entry(shape(line)).or_default() += 1);
        known
    };
    let known: Vec<_> = others.iter().map(count).collect();
    let mut seen = BTreeMap::<String, usize>::new();
    let is_new = |line: &&str| {
        let shape = shape(line);
        let times = seen.entry(shape.clone()).or_default();
        *times += 1;
        known.iter().all(|it| it.get(&shape).is_none_or(|old| *old < *times))
            && !shape.is_empty()
            && !is_progress(line)
            && !is_excerpt(line)
    };
    output.lines().filter(is_new).collect::<Vec<_>>().join("\n")
}

fn names_code(output: &str, files: &[String]) -> bool {
    let words = output.split(|c: char| c.is_whitespace() || ":()[]\"'`,".contains(c));
    let mut paths = words.map(|word| word.trim_start_matches("./")).filter(|word| {
        source::is_code(word) && !project::is_in_a_library(word) && !super::checks::is_read(word)
    });
    let ends_with = |long: &str, short: &str| {
        long.strip_suffix(short).is_some_and(|it| it.is_empty() || it.ends_with('/'))
    };
    paths.any(|path| files.iter().any(|file| ends_with(path, file) || ends_with(file, path)))
}

/// Under the base's settings, a suppression of a rule that the change turns on is reported as idle.
fn without_idle_suppressions(output: &str) -> String {
    let is_idle = |line: &str| {
        let line = line.to_lowercase();
        line.contains("unused")
            && ["noqa", "directive", "type: ignore"].iter().any(|it| line.contains(it))
            && !is_excerpt(&line)
    };
    let (mut kept, mut lines) = (Vec::new(), output.lines().peekable());
    while let Some(line) = lines.next() {
        if !is_idle(line) {
            kept.push(line);
        } else if lines.peek().is_some_and(|next| next.trim_start().starts_with("-->")) {
            while lines.next_if(|next| !next.trim().is_empty()).is_some() {}
        }
    }
    kept.join("\n")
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

    #[test]
    fn a_hidden_complaint_is_new_or_old_and_a_broken_run_is_neither() {
        let files = ["src/a.py".to_owned()];
        let (one, two) = ("src/a.py:3: unused import", "src/a.py:9: undefined name");
        let hidden = |output: &str, head: Option<&str>, base: Option<&str>| {
            failing(output).hidden(head.map(failing).as_ref(), base.map(failing).as_ref(), &files)
        };
        let both = format!("{one}\n{two}");
        assert_eq!(hidden(&both, None, Some(one)), Hidden::New(two.into()));
        assert_eq!(hidden(&both, Some(two), Some(one)), Hidden::Old(one.into()));
        assert_eq!(hidden(one, Some(one), None), Hidden::Nothing);
        assert_eq!(hidden("cannot load node_modules/x/src/a.py", None, None), Hidden::Unknown);
        let idle =
            "RUF100 Unused `noqa` directive\n --> src/a.py:1:1\nhelp: Remove it\n\nFound 1 error.";
        assert_eq!(hidden(idle, None, None), Hidden::Nothing);
    }
}
