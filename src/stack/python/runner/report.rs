//! Reads the plugin's events, and decides whether they tell the whole story.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::domain::{Cause, Ending, Failure, LoadError, Status, SuiteRun, TestId, TestResult};
use crate::harness::lines;
use crate::process::Exit;
use crate::text;

const NO_TESTS: i32 = 5;

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum Event {
    Opened { measuring_python: Option<PathBuf> },
    Loading { file: Option<String> },
    Unloadable(LoadError),
    Found(Identity),
    Collected,
    Started { id: TestId },
    Finished(Verdict),
    Unsound { why: String },
    Closed { status: i32 },
}

#[derive(Deserialize)]
struct Identity {
    id: TestId,
    family: String,
    file: Option<String>,
    line: Option<u32>,
    names: Vec<String>,
}

#[derive(Deserialize)]
struct Verdict {
    id: TestId,
    skipped: bool,
    fault: Option<Fault>,
    /// The framework's own view, which differs for a strict `xfail` that passes.
    #[serde(default)]
    fails_the_run: bool,
    ran_project_code: Option<bool>,
    #[serde(default)]
    read_project_source: bool,
}

#[derive(Deserialize)]
struct Fault {
    cause: Cause,
    failure: Failure,
}

/// A configured command may start the framework more than once, and xdist's workers repeat each other.
#[derive(Default)]
struct Report {
    framework: &'static str,
    opened: usize,
    statuses: Vec<i32>,
    loading: Option<String>,
    found: Vec<Identity>,
    known: BTreeSet<TestId>,
    running: BTreeSet<TestId>,
    verdicts: BTreeMap<TestId, Verdict>,
    load_errors: Vec<LoadError>,
    doubt: Option<String>,
}

pub fn read(framework: &'static str, path: &Path, exit: Exit, log: &Path) -> SuiteRun {
    let mut report = Report { framework, ..Report::default() };
    for line in lines::of(path) {
        match serde_json::from_str(&line) {
            Ok(event) => report.take(event),
            Err(cause) => report.doubt(format!("{framework}'s report cannot be read: {cause}")),
        }
    }
    let ending = if exit == Exit::TimedOut {
        report.blame_the_timeout();
        Ending::TimedOut
    } else {
        report.flaw(exit, log).map_or(Ending::Finished, Ending::Unsound)
    };
    let Report { found, mut verdicts, load_errors, .. } = report;
    let tests = found.into_iter().filter_map(|test| Some(result(verdicts.remove(&test.id)?, test)));
    SuiteRun { tests: tests.collect(), load_errors, ending, ..SuiteRun::default() }
}

/// The interpreter that ran the tests, if it had coverage.py.
pub fn measuring_python(path: &Path) -> Option<PathBuf> {
    match serde_json::from_str(&lines::of(path).next()?).ok()? {
        Event::Opened { measuring_python } => measuring_python,
        _ => None,
    }
}

impl Report {
    fn take(&mut self, event: Event) {
        match event {
            Event::Opened { .. } => self.opened += 1,
            Event::Loading { file } => self.loading = file,
            Event::Collected => self.loading = None,
            Event::Unloadable(error) => {
                let error = LoadError { failure: error.failure.bounded(), ..error };
                if !self.load_errors.contains(&error) {
                    self.load_errors.push(error);
                }
            }
            Event::Found(test) => {
                if self.known.insert(test.id.clone()) {
                    self.found.push(test);
                }
            }
            Event::Started { id } => drop(self.running.insert(id)),
            Event::Finished(verdict) => self.finish(verdict),
            Event::Unsound { why } => self.doubt(text::plain(&why)),
            Event::Closed { status } => self.statuses.push(status),
        }
    }

    /// A test that runs twice keeps its worse verdict.
    fn finish(&mut self, verdict: Verdict) {
        if !self.known.contains(&verdict.id) {
            self.doubt(format!("{} has a result, but was never collected", verdict.id));
        }
        self.running.remove(&verdict.id);
        let badness = |verdict: &Verdict| (verdict.fault.is_some(), verdict.skipped);
        if self.verdicts.get(&verdict.id).is_none_or(|old| badness(old) < badness(&verdict)) {
            self.verdicts.insert(verdict.id.clone(), verdict);
        }
    }

    fn doubt(&mut self, why: String) {
        self.doubt.get_or_insert(why);
    }

    fn blame_the_timeout(&mut self) {
        let failure = |file: &Option<String>, line| Failure {
            file: file.clone().unwrap_or_default(),
            line,
            message: "still running when the time ran out".into(),
            ..Failure::default()
        };
        for test in self.found.iter().filter(|test| self.running.contains(&test.id)) {
            let verdict = Verdict {
                id: test.id.clone(),
                skipped: false,
                fault: Some(Fault {
                    cause: Cause::Timeout,
                    failure: failure(&test.file, test.line),
                }),
                fails_the_run: true,
                ran_project_code: None,
                read_project_source: false,
            };
            self.verdicts.insert(test.id.clone(), verdict);
        }
        if self.loading.is_some() {
            let (failure, file) = (failure(&self.loading, None), self.loading.take());
            self.load_errors.push(LoadError { file, cause: Cause::Timeout, failure });
        }
    }

    fn flaw(&self, exit: Exit, log: &Path) -> Option<String> {
        let framework = self.framework;
        let with_log = |why: String| Some(format!("{why}: {}", text::tail_of_file(log, 400)));
        if let Some(why) = &self.doubt {
            return Some(why.clone());
        }
        if let Some(id) = self.running.first() {
            return Some(format!("{framework} {exit} in the middle of {id}"));
        }
        if let Some(file) = &self.loading {
            return with_log(format!("{framework} {exit} while it imported {file}"));
        }
        if self.opened == 0 || self.opened != self.statuses.len() {
            return with_log(format!("{framework} {exit} without finishing its report"));
        }
        if let Some(test) = self.found.iter().find(|test| !self.verdicts.contains_key(&test.id)) {
            return Some(format!("{framework} collected {}, but never ran it", test.id));
        }
        let complained = self.statuses.iter().any(|status| ![0, NO_TESTS].contains(status));
        let failed = !self.load_errors.is_empty()
            || self.verdicts.values().any(|test| test.fails_the_run || test.fault.is_some());
        let may_fail = self.statuses.contains(&NO_TESTS);
        if failed && (!complained || exit.success()) {
            Some(format!("{framework} claims success, but not every test passed"))
        } else if !failed && (complained || !(exit.success() || may_fail)) {
            with_log(format!("no test failed, but {framework} {exit}"))
        } else {
            None
        }
    }
}

fn result(verdict: Verdict, test: Identity) -> TestResult {
    let status = match verdict.fault {
        Some(Fault { cause, failure }) => {
            let failure = Failure { test: test.id.to_string(), ..failure };
            Status::Failed(cause, Box::new(failure.bounded()))
        }
        None if verdict.skipped => Status::Skipped,
        None => Status::Passed,
    };
    TestResult {
        id: test.id,
        family: test.family,
        file: test.file,
        line: test.line,
        names: test.names,
        status,
        ran_project_code: verdict.ran_project_code,
        read_project_source: verdict.read_project_source,
    }
}
