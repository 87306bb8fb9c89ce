//! The rules. Each is a pure function from evidence to a [`Ruling`]: no file, no process.

mod allow_list;
pub mod bounds;
pub mod checks;
pub mod cover;
pub mod coverage;
pub mod criteria;
pub mod dependencies;
mod edit;
pub mod equality;
pub mod exam;
mod file_kind;
pub mod fixtures;
mod focus;
pub mod frozen;
pub mod genuine;
pub mod helpers;
pub mod identity;
mod layout;
pub mod left_out;
pub mod lint;
pub mod misnamed;
pub mod missing;
pub mod missing_files;
pub mod old_forms;
pub mod old_tests;
pub mod red;
pub mod regression;
pub mod rewrites;
pub mod shared_folder;
pub mod snapshots;
pub mod survivors;
pub mod suspicion;
pub mod targets;
#[cfg(test)]
mod tests;
pub mod undo;
pub mod unread;
pub mod unrun;
pub mod untested;
pub mod weakening;
mod words;

use std::collections::BTreeMap;

pub use allow_list::AllowList;
pub use edit::{Edit, is_test_line};
pub use file_kind::FileKind;
pub use layout::Layout;
pub use targets::Target;

pub use crate::domain::Ruling;

use crate::domain::{Cause, Code, Ending, Finding, LoadError, Status, SuiteRun, TestResult};
use crate::paths;
use crate::stack::common::conventions::LoadUnit;
use crate::stack::source;
use crate::syntax::TestCase;

/// A test as it stands in a file. One case can produce many results.
#[derive(Clone, Debug)]
pub struct Case {
    pub file: String,
    pub test: TestCase,
}

impl Case {
    /// A name for when the runner has given none.
    pub fn label(&self) -> String {
        format!("{}::{}", self.file, self.test.names.join("::"))
    }

    pub fn produced(&self, result: &TestResult) -> bool {
        self.defines(result.file.as_deref(), result.line, &result.names)
    }

    fn defines(&self, file: Option<&str>, line: Option<u32>, names: &[String]) -> bool {
        file.is_none_or(|file| file == self.file) && is_at(&self.test, line, names)
    }

    pub fn results<'r>(&self, run: &'r SuiteRun) -> Vec<&'r TestResult> {
        self.results_among(&run.tests)
    }

    fn results_among<'r>(
        &self,
        tests: impl IntoIterator<Item = &'r TestResult>,
    ) -> Vec<&'r TestResult> {
        let mut results: Vec<_> = tests.into_iter().filter(|it| self.produced(it)).collect();
        // Where lines can be trusted, a namesake in another class or group is not this test.
        let is_here = |it: &TestResult| it.line.is_some_and(|line| self.test.lines.contains(&line));
        if results.iter().any(|it| is_here(it) && it.names.ends_with(&self.test.names)) {
            results.retain(|it| is_here(it));
        }
        results
    }

    /// The runner's name for it in `run`, else its label.
    pub fn id_in(&self, run: &SuiteRun) -> String {
        match self.results(run).as_slice() {
            [only] => only.id.to_string(),
            [first, ..] => first.family.clone(),
            [] => self.label(),
        }
    }
}

/// Whether a result with this line and these names can come from `test`, which is in its file.
fn is_at(test: &TestCase, line: Option<u32>, names: &[String]) -> bool {
    let own = test.names.as_slice();
    match line {
        Some(line) => test.lines.contains(&line) || names.ends_with(own),
        // A macro may put its generated cases under the test's name.
        None => names.windows(own.len().max(1)).any(|part| part == own),
    }
}

/// The one of a file's `tests` that gave `result`. Of several that fit, the most exactly named.
pub fn test_behind<'t>(result: &TestResult, tests: &'t [TestCase]) -> Option<&'t TestCase> {
    let fitting = tests.iter().filter(|test| is_at(test, result.line, &result.names));
    fitting.max_by_key(|test| (result.names.ends_with(&test.names), test.names.len()))
}

/// A run's results by file, for finding those of many cases without going through all for each.
pub struct ByFile<'r>(BTreeMap<&'r str, Vec<&'r TestResult>>);

impl<'r> ByFile<'r> {
    pub fn of(run: &'r SuiteRun) -> Self {
        let mut files = BTreeMap::<_, Vec<_>>::new();
        run.tests
            .iter()
            .for_each(|it| files.entry(it.file.as_deref().unwrap_or("")).or_default().push(it));
        Self(files)
    }

    pub fn results(&self, case: &Case) -> Vec<&'r TestResult> {
        let (own, unplaced) = (self.0.get(case.file.as_str()), self.0.get(""));
        case.results_among(own.into_iter().chain(unplaced).flatten().copied())
    }
}

/// Why `run` proves nothing, if that is so.
pub fn unsound(run: &SuiteRun) -> Option<Finding> {
    match &run.ending {
        Ending::Finished => None,
        Ending::Unsound(why) => Some(Finding::new(
            Code::ResultsUnreadable,
            format!("the test run cannot be trusted: {why}"),
        )),
        Ending::TimedOut => {
            let finding = Finding::new(Code::TimedOut, "the tests ran out of time");
            let is_timeout =
                |test: &&TestResult| matches!(test.status, Status::Failed(Cause::Timeout, _));
            Some(match run.tests.iter().find(is_timeout) {
                Some(test) => Finding { path: test.file.clone(), ..finding.about(&test.id) },
                None => finding,
            })
        }
    }
}

/// Why no work can begin from `run`, if that is so. Code that is still to be written is no reason.
pub fn suite_blocker(run: &SuiteRun) -> Option<String> {
    let is_fault = |it: &&LoadError| !matches!(it.cause, Cause::MissingOwnName | Cause::Stub);
    let fault = || run.suite_blockers().find(is_fault).map(LoadError::message_with_place);
    unsound(run).map(|finding| finding.message).or_else(fault)
}

/// The error that kept the tests of `file` from running: its own, or else a build's.
pub fn blocking_load_error<'r>(run: &'r SuiteRun, file: Option<&str>) -> Option<&'r LoadError> {
    let has_results =
        |file: Option<&str>| run.tests.iter().any(|test| test.file.as_deref() == file);
    let own = run.load_errors.iter().find(|error| error.file.as_deref() == file);
    let is_shared = |error: &&LoadError| {
        let Some(path) = error.file.as_deref() else { return true };
        match (source::conventions(path).tests.load_unit)(path) {
            _ if let Some(suite) = error.suite() => file.is_none_or(|it| it.starts_with(suite)),
            LoadUnit::File => false,
            LoadUnit::Folder => file.is_some_and(|it| paths::folder(it) == paths::folder(path)),
            LoadUnit::Project => true,
            LoadUnit::Unknown => !source::is_test_path(path) || run.tests.is_empty(),
        }
    };
    let others = || run.load_errors.iter().find(is_shared);
    own.or_else(|| others().filter(|_| !has_results(file)))
}

/// The files that do not load in `run` and did in `before`.
pub fn new_load_errors<'r>(run: &'r SuiteRun, before: &SuiteRun) -> Vec<&'r LoadError> {
    let is_old = |error: &LoadError| {
        !run.tests.is_empty()
            && error.suite().is_none()
            && before.load_errors.iter().any(|old| old.file == error.file)
    };
    run.load_errors.iter().filter(|error| !is_old(error)).collect()
}

fn build_failure(error: &LoadError) -> Finding {
    let what = format!("{} does not load", error.file.as_deref().unwrap_or("the project"));
    Finding::of_failure(Code::BuildFailed, &what, &error.failure)
}
