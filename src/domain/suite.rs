//! What a test run showed, in the same terms for every runner.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize};

use crate::text;

/// A test's name as its runner prints it. Unique in a run, and the same in any selection.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TestId(pub String);

impl fmt::Display for TestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SuiteRun {
    pub tests: Vec<TestResult>,
    pub load_errors: Vec<LoadError>,
    pub ending: Ending,
    /// The parts of the suite that this machine cannot run, in words.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<String>,
}

impl SuiteRun {
    /// Adds what another part of the suite showed.
    pub fn absorb(&mut self, other: Self) {
        self.tests.extend(other.tests);
        self.load_errors.extend(other.load_errors);
        self.ending.absorb(other.ending);
        self.left_out.extend(other.left_out);
    }

    /// It ran to its end, and every file loaded.
    pub fn is_whole(&self) -> bool {
        self.ending == Ending::Finished && self.load_errors.is_empty()
    }

    pub fn passed(&self) -> impl Iterator<Item = &TestResult> {
        self.tests.iter().filter(|test| test.passed())
    }

    pub fn failed(&self) -> impl Iterator<Item = &TestResult> {
        self.tests.iter().filter(|test| test.failure().is_some())
    }

    /// The first load error that missing code does not explain, or else the first.
    pub fn worst_load_error(&self) -> Option<&LoadError> {
        let is_missing = |it: &&LoadError| matches!(it.cause, Cause::MissingOwnName | Cause::Stub);
        self.load_errors.iter().min_by_key(is_missing)
    }

    /// The load errors that left a suite without any result.
    pub fn suite_blockers(&self) -> impl Iterator<Item = &LoadError> {
        self.load_errors.iter().filter(|error| self.tests.is_empty() || error.suite().is_some())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// The report is whole, and the exit status agrees with it.
    #[default]
    Finished,
    TimedOut,
    /// An early exit, a crash, a missing report, or a status that contradicts the report.
    Unsound(String),
}

impl Ending {
    /// The first bad ending stands.
    pub fn absorb(&mut self, later: Self) {
        if *self == Self::Finished {
            *self = later;
        }
    }

    pub fn doubt(&mut self, why: String) {
        self.absorb(Self::Unsound(why));
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TestResult {
    pub id: TestId,
    /// The id without what shifts under honest edits: parameters, and a doc test's place.
    pub family: String,
    /// The file that defines the test.
    pub file: Option<String>,
    /// Any line of the definition, from 1.
    pub line: Option<u32>,
    /// The enclosing classes, modules or groups, then the test's own name. No parameters.
    #[serde(deserialize_with = "without_spare_room")]
    pub names: Vec<String>,
    pub status: Status,
    /// Set where the runner watched: `false` shows that the test ran none of the project's code
    /// and started no process.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ran_project_code: Option<bool>,
    /// The runner saw the test open one of the project's source files as data.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub read_project_source: bool,
}

/// A list that has grown holds room for four, and most tests have one name.
fn without_spare_room<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    Box::<[String]>::deserialize(from).map(Vec::from)
}

impl TestResult {
    pub fn passed(&self) -> bool {
        self.status == Status::Passed
    }

    pub fn failure(&self) -> Option<&Failure> {
        match &self.status {
            Status::Failed(_, failure) => Some(failure),
            Status::Passed | Status::Skipped => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Passed,
    /// Also ignored, to-do and expected-to-fail tests, whatever they then did.
    Skipped,
    Failed(Cause, Box<Failure>),
}

/// A file that could not be compiled or imported, so that its tests never ran.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LoadError {
    /// The test file that did not load or, for a compiler, the file with the error.
    pub file: Option<String>,
    pub cause: Cause,
    pub failure: Failure,
}

impl LoadError {
    /// An error that concerns a whole suite or package among several has its folder for a file.
    pub fn suite(&self) -> Option<&str> {
        let folder = self.file.as_deref().filter(|file| file.ends_with('/'));
        folder.map(|folder| folder.trim_start_matches("./"))
    }

    /// The message, led by its place unless it names that itself.
    pub fn message_with_place(&self) -> String {
        let Failure { file, line, message, .. } = &self.failure;
        match line {
            _ if message.contains(file.as_str()) => message.clone(),
            Some(line) => format!("{file}:{line}: {message}"),
            None => format!("{file}: {message}"),
        }
    }

    /// The lines of `path` that it lies at, or else that its message names. `None` for all of it.
    pub fn lines_in(&self, path: &str) -> Vec<Option<u32>> {
        if self.failure.file == path {
            return vec![self.failure.line];
        }
        let line = |rest: &str| {
            rest.strip_prefix([':', '('])?
                .split(|it: char| !it.is_ascii_digit())
                .next()?
                .parse()
                .ok()
        };
        self.failure.message.split(path).skip(1).filter_map(line).map(Some).collect()
    }
}

/// Why a test failed, as far as red needs to know.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Assertion,
    /// `NotImplementedError`, `todo!()` and their like.
    Stub,
    /// A module, name, member or parameter that the project's own code does not have yet.
    MissingOwnName,
    /// Any other exception or panic in the test's body or the code that it called.
    Raised,
    Syntax,
    /// A top-level package, by name, that is neither installed nor in the project.
    UnknownLibrary(String),
    /// A variable or fixture that nothing defines and the project would not provide.
    UnknownName,
    /// Any other fault in a fixture, a hook, an import or the build.
    Setup,
    Timeout,
}

/// A failure as agents and people get it: short, with no traceback.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Failure {
    pub test: String,
    pub file: String,
    pub line: Option<u32>,
    /// The source text of the statement that failed.
    pub assertion: String,
    pub expected: String,
    pub actual: String,
    pub message: String,
}

impl Failure {
    /// Stands for each line's end in a message that was put on one line to be quoted whole.
    pub const LINE_BREAK: &str = " ↵ ";

    /// One line: the values if they are known, else the start of the message.
    pub fn summary(&self) -> String {
        if self.expected.is_empty() && self.actual.is_empty() {
            return self.message.lines().next().unwrap_or("no message").to_owned();
        }
        let flat = |value: &str| match value.trim() {
            "" => format!("{value:?}"),
            _ => value.split_whitespace().collect::<Vec<_>>().join(" "),
        };
        format!("expected {}, got {}", flat(&self.expected), flat(&self.actual))
    }

    /// The same failure as plain text, each part cut to a size that suits a prompt.
    pub fn bounded(self) -> Self {
        let cut =
            |part: &str, limit| text::head(text::plain(&text::head(part, 8 * limit)).trim(), limit);
        Self {
            test: cut(&self.test, 300),
            assertion: cut(&self.assertion, 300),
            expected: cut(&self.expected, 300),
            actual: cut(&self.actual, 300),
            message: cut(&self.message, 600),
            ..self
        }
    }
}
