//! Gathers the results of all the calls of one run.

use std::collections::BTreeMap;
use std::path::Path;

use super::failure;
use super::package::Package;
use super::stream::{Outcome, Record, Test, Verdict};
use crate::domain::{Cause, Ending, Failure, LoadError, Status, SuiteRun, TestId, TestResult};
use crate::harness::files::relative;
use crate::paths::is_below;
use crate::text;

pub struct Results<'a> {
    root: &'a Path,
    tests: BTreeMap<TestId, TestResult>,
    /// When each test first began, so that a table's results come in the order of its rows.
    turns: BTreeMap<String, usize>,
    load_errors: Vec<LoadError>,
    pub ending: Ending,
}

impl<'a> Results<'a> {
    pub fn new(root: &'a Path) -> Self {
        let (tests, turns, load_errors) = Default::default();
        Self { root, tests, turns, load_errors, ending: Ending::Finished }
    }

    pub fn finish(self) -> SuiteRun {
        let Self { tests, turns, load_errors, ending, .. } = self;
        let mut tests: Vec<_> = tests.into_values().collect();
        tests.sort_by_cached_key(|test| (turns.get(&test.family), turns.get(&test.id.0)));
        SuiteRun { tests, load_errors, ending, ..SuiteRun::default() }
    }

    pub fn doubt(&mut self, why: String) {
        self.ending.doubt(why);
    }

    pub fn unloaded(&mut self, file: Option<String>, cause: Cause, message: &str) {
        let test = file.clone().unwrap_or_default();
        let failure = Failure { test, message: message.to_owned(), ..Failure::default() };
        self.load_errors.push(LoadError { file, cause, failure: failure.bounded() });
    }

    /// Takes the compiler's errors, and sees that each package has one to explain it.
    pub fn unbuilt(&mut self, packages: &[&Package], errors: Vec<LoadError>, output: &[String]) {
        let explains = |error: &LoadError, package: &Package| {
            let test_file = error.file.as_ref().filter(|file| file.ends_with("_test.go"));
            test_file.is_none_or(|file| self.root.join(file).parent() == Some(&package.dir))
        };
        let unexplained =
            packages.iter().filter(|it| !errors.iter().any(|error| explains(error, it)));
        // go places a missing package at the first file that imports it, and at no other.
        let is_missing = errors.iter().any(|error| error.cause == Cause::MissingOwnName);
        let cause = if is_missing { Cause::MissingOwnName } else { Cause::Setup };
        for package in unexplained.collect::<Vec<_>>() {
            let file = self.first_test_file(package);
            self.unloaded(file, cause.clone(), &text::tail(&output.join("\n"), 600));
        }
        self.load_errors.extend(errors);
    }

    /// If the process died and others may not have run, names the tests that it died in.
    pub fn record<'r>(&mut self, package: &Package, record: &'r Record) -> Option<Vec<&'r str>> {
        let outcome = record.outcome();
        let crash = Some(&record.crash).filter(|it| !it.is_empty());
        let crash = crash.map(|lines| failure::crashed(lines, self.root));
        if outcome != Outcome::Whole && matches!(crash, Some((Cause::Timeout, _))) {
            self.ending = Ending::TimedOut;
        }
        let is_late = self.ending == Ending::TimedOut;
        let plain = |message: &str| Failure { message: message.to_owned(), ..Failure::default() };
        let (culprits, fate) = match &outcome {
            _ if is_late => (record.running(), (Cause::Timeout, plain("it ran out of time"))),
            Outcome::Died(names) if names.len() == 1 => {
                let last = record.tests.iter().rev().find(|test| test.name == names[0]);
                let words = last.and_then(|test| test.output.last()).map_or("", String::as_str);
                let exit = (Cause::Raised, plain(&format!("it ended the process\n{words}")));
                (names.clone(), crash.clone().unwrap_or(exit))
            }
            _ => (Vec::new(), (Cause::Raised, Failure::default())),
        };
        for test in &record.tests {
            let turn = self.turns.len();
            self.turns.entry(package.id_of(&test.name)).or_insert(turn);
        }
        // Subtests first, since a test that only failed through them takes their cause.
        for test in record.tests.iter().rev() {
            let status = match test.verdict {
                _ if culprits.contains(&test.name.as_str()) => {
                    Status::Failed(fate.0.clone(), fate.1.clone().into())
                }
                Some(Verdict::Pass) => Status::Passed,
                Some(Verdict::Skip) => Status::Skipped,
                None if !culprits.iter().any(|name| is_below(name, &test.name)) => continue,
                Some(Verdict::Fail) | None => self.failed(package, test),
            };
            self.add(package, &test.name, status);
        }
        match outcome {
            _ if is_late => {}
            Outcome::Whole => {}
            Outcome::Died(suspects) => return Some(suspects),
            Outcome::Unsound(why) => self.doubt(format!("{} {why}", package.import_path)),
            Outcome::Unbuilt => self.doubt(format!("{} no longer builds", package.import_path)),
            Outcome::FailedOutside => {
                let words =
                    crash.map_or(text::tail(&record.output.join("\n"), 500), |it| it.1.message);
                let message = format!("the package failed outside its tests: {words}");
                self.unloaded(self.first_test_file(package), Cause::Setup, &message);
            }
        }
        None
    }

    fn failed(&self, package: &Package, test: &Test) -> Status {
        let own = failure::reported(&test.output, &package.dir, self.root);
        let id = package.id_of(&test.name);
        let later = self.tests.range(TestId(format!("{id}/"))..).map(|(_, result)| result);
        let inner =
            later.take_while(|it| is_below(&it.id.0, &id)).find_map(|it| match &it.status {
                Status::Failed(cause, _) => Some((cause, it.names.join("/"))),
                _ => None,
            });
        match inner.filter(|_| own.line.is_none()) {
            Some((cause, name)) => {
                let message = format!("its subtest {name} failed");
                Status::Failed(cause.clone(), Failure { message, ..Failure::default() }.into())
            }
            None => Status::Failed(Cause::Assertion, own.into()),
        }
    }

    /// A test that ran again keeps its first failure.
    fn add(&mut self, package: &Package, name: &str, status: Status) {
        let mut result = package.result(name, status, self.root);
        if let Status::Failed(_, failure) = &mut result.status {
            if failure.file.is_empty() {
                (failure.file, failure.line) =
                    (result.file.clone().unwrap_or_default(), result.line);
            }
            **failure = Failure { test: result.id.to_string(), ..*failure.clone() }.bounded();
        }
        if self.tests.get(&result.id).is_none_or(|old| {
            old.passed() || old.status == Status::Skipped && result.failure().is_some()
        }) {
            self.tests.insert(result.id.clone(), result);
        }
    }

    fn first_test_file(&self, package: &Package) -> Option<String> {
        package.test_files().find_map(|file| relative(&file, self.root))
    }
}
