//! How tests came out, in a form that can be compared between the checkout and the copy.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::domain::{Cause, Ending, Failure, Status, SuiteRun, TestResult};
use crate::error::Result;
use crate::harness::Selection;
use crate::referee::rules;

/// By a test's id, or by the path of a file that did not load. What no longer exists has none.
pub type Outcomes = BTreeMap<String, Outcome>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Outcome {
    Passed,
    Skipped,
    Failed(Manner),
    /// The run broke down before it came to this.
    NotRun,
}

/// How a test failed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manner {
    cause: Cause,
    statement: String,
    said: String,
}

impl PartialEq for Manner {
    /// Paths and addresses differ between any two places, and say nothing. Nor do later lines.
    fn eq(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|it| {
            let first_line = it.said.split(Failure::LINE_BREAK).next().unwrap_or_default();
            first_line.split_whitespace().filter(|word| !word.contains('/') && !word.contains("0x"))
        });
        (&self.cause, &self.statement) == (&other.cause, &other.statement) && own.eq(others)
    }
}

impl Outcome {
    fn failed(cause: &Cause, failure: &Failure) -> Self {
        let (cause, statement) = (cause.clone(), failure.assertion.clone());
        Self::Failed(Manner { cause, statement, said: failure.summary() })
    }

    pub fn fails_at_the_same_place_as(&self, other: &Self) -> bool {
        let (Self::Failed(own), Self::Failed(other)) = (self, other) else { return false };
        (&own.cause, &own.statement) == (&other.cause, &other.statement)
    }

    /// For each absolute path that its failure names: that file if it exists, or else its folder.
    pub fn named_places(&self) -> Vec<PathBuf> {
        let Self::Failed(Manner { said, .. }) = self else { return Vec::new() };
        let paths = said.split([' ', '\'', '"', ':', '`']).filter(|word| word.starts_with('/'));
        let existing = |path| Path::new(path).ancestors().take(2).find(|it| it.exists());
        paths.filter_map(existing).map(Path::to_owned).collect()
    }
}

/// What did not pass in the copy.
#[derive(Clone, Serialize, Deserialize)]
pub struct Subjects {
    pub tests: Vec<TestResult>,
    /// The files that did not load.
    pub files: Vec<String>,
}

impl Subjects {
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.tests.iter().map(|test| &test.id.0).chain(&self.files)
    }

    pub fn run(&self, run: impl FnOnce(Selection) -> Result<SuiteRun>) -> Result<Outcomes> {
        // A file that skips itself is reported like one test, and so names none of its own.
        let is_file = |test: &TestResult| test.file.as_ref() == Some(&test.id.0);
        if self.files.is_empty() && !self.tests.iter().any(is_file) {
            return Ok(self.outcomes_in(&run(Selection::Tests(&self.tests))?));
        }
        let of_tests = self.tests.iter().filter_map(|test| test.file.as_ref());
        let files: BTreeSet<_> = of_tests.chain(&self.files).cloned().collect();
        Ok(self.outcomes_in(&run(Selection::Files(&Vec::from_iter(files)))?))
    }

    /// Theirs, and those of the tests in such of them as are files.
    pub fn outcomes_in(&self, run: &SuiteRun) -> Outcomes {
        let of_tests = self.tests.iter().map(|test| (&test.id.0, test.file.as_deref()));
        let is_blocked = |file| {
            run.ending != Ending::Finished || rules::blocking_load_error(run, file).is_some()
        };
        let mut outcomes: Outcomes = of_tests
            .chain(self.files.iter().map(|file| (file, Some(file.as_str()))))
            .filter(|(_, file)| is_blocked(*file))
            .map(|(name, _)| (name.clone(), Outcome::NotRun))
            .collect();
        let names: BTreeSet<_> = self.names().collect();
        for error in run.load_errors.iter().rev() {
            let file = error.file.clone().filter(|it| names.contains(it));
            outcomes.extend(file.map(|it| (it, Outcome::failed(&error.cause, &error.failure))));
        }
        for TestResult { id, file, status, .. } in &run.tests {
            let outcome = match status {
                _ if !file.iter().chain([&id.0]).any(|it| names.contains(it)) => continue,
                Status::Passed => Outcome::Passed,
                Status::Skipped => Outcome::Skipped,
                Status::Failed(cause, failure) => Outcome::failed(cause, failure),
            };
            outcomes.insert(id.0.clone(), outcome);
        }
        outcomes
    }
}

pub fn passed(outcomes: &Outcomes) -> BTreeSet<String> {
    outcomes.iter().filter(|it| *it.1 == Outcome::Passed).map(|it| it.0.clone()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_is_the_same_in_another_folder_and_not_with_other_values() {
        let raised = |message: &str| {
            let failure = Failure { message: message.into(), ..Failure::default() };
            Outcome::failed(&Cause::Raised, &failure)
        };
        let in_copy = raised("<Table at 0x7f01> has 0 rows in /copy/a");
        assert_eq!(in_copy, raised("<Table at 0x55e3> has 0 rows in /checkout/a"));
        assert_ne!(in_copy, raised("<Table at 0x7f01> has 4 rows in /copy/a"));
        assert_eq!(raised("No server ↵ on port 4071"), raised("No server ↵ on port 5113"));
    }
}
