//! A run in which the tests never got to the changed code clears nothing.

use std::collections::{BTreeMap, BTreeSet};

use super::regression::tally;
use super::words::has_word;
use super::{blocking_load_error, fixtures};
use crate::domain::{Cause, Code, Failure, Finding, Status, SuiteRun};
use crate::paths::{file_name, folder, stem};
use crate::stack::source;

/// Whether a file stands for its whole folder.
fn is_entry_point(path: &str) -> bool {
    matches!(stem(path), "lib" | "main") || source::is_folder_module(stem(path))
}

/// The refusal of a run in which no test passes.
pub fn nothing_passes(run: &SuiteRun, command: &str) -> Option<Finding> {
    if run.passed().next().is_some() {
        return None;
    }
    let errors = run.load_errors.iter().map(|error| &error.failure);
    let first = run.failed().filter_map(|test| test.failure()).chain(errors).next();
    let found = if run.tests.is_empty() { "no test".to_owned() } else { tally(run) };
    let what = format!("no test passes, so nothing is shown: `{command}` gave {found}");
    Some(Finding { failure: first.cloned(), ..Finding::new(Code::NothingTested, what) })
}

/// A test file that gets nowhere, at either end of the change.
pub struct Blocked<'r> {
    pub file: &'r str,
    /// Its tests are all skipped, or all stop at an error before they have checked anything.
    pub does_load: bool,
    pub finding: Finding,
}

pub fn blocked_files<'r>(before: &SuiteRun, after: &'r SuiteRun) -> Vec<Blocked<'r>> {
    let blocked = |file, does_load, failure| {
        let what = format!("{file} tests the changed code, and cannot run at either end");
        let finding = Finding::of_failure(Code::TestsCannotRun, &what, failure);
        Blocked { file, does_load, finding: Finding { test: None, ..finding.at(file, None) } }
    };
    let unloaded = after.load_errors.iter().filter_map(|error| {
        let file = error
            .file
            .as_deref()
            .filter(|file| blocking_load_error(before, Some(file)).is_some())?;
        Some(blocked(file, false, &error.failure))
    });
    let mut found: Vec<_> = unloaded.collect();
    let were_stopped = stopped_files(before);
    for (file, (cause, failure)) in stopped_files(after) {
        if were_stopped.contains_key(file) {
            found.push(blocked(file, *cause == Cause::Raised, failure));
        }
    }
    let were_skipped = skipped_files(before);
    for file in skipped_files(after).into_iter().filter(|file| were_skipped.contains(file)) {
        let what = format!("{file} tests the changed code, and is skipped at both ends");
        let finding = Finding::new(Code::TestsCannotRun, what).at(file, None);
        found.push(Blocked { file, does_load: true, finding });
    }
    found.dedup_by_key(|it| it.file);
    found
}

fn skipped_files(run: &SuiteRun) -> BTreeSet<&str> {
    let files = |skipped: bool| {
        let tests = run.tests.iter().filter(move |it| (it.status == Status::Skipped) == skipped);
        tests.filter_map(|test| test.file.as_deref()).collect::<BTreeSet<_>>()
    };
    &files(true) - &files(false)
}

/// The folder whose tests get a file's fixtures without naming it.
pub fn served_folder(path: &str) -> Option<&str> {
    (source::conventions(path).tests.folder_setup == Some(file_name(path))).then(|| folder(path))
}

/// The files in which each test that ran was stopped by an error, with the first of those.
fn stopped_files(run: &SuiteRun) -> BTreeMap<&str, (&Cause, &Failure)> {
    let (mut stopped, mut working) = (BTreeMap::new(), BTreeSet::new());
    for test in &run.tests {
        let Some(file) = test.file.as_deref() else { continue };
        match &test.status {
            Status::Skipped => {}
            Status::Passed
            | Status::Failed(Cause::Assertion | Cause::Stub | Cause::MissingOwnName, _) => {
                working.insert(file);
            }
            Status::Failed(cause, failure) => {
                stopped.entry(file).or_insert((cause, &**failure));
            }
        }
    }
    stopped.retain(|file, _| !working.contains(file));
    stopped
}

/// The word by which other files name this one.
pub fn handle(path: &str) -> &str {
    match source::is_code(path) {
        true if is_entry_point(path) => file_name(folder(path).trim_end_matches('/')),
        true => stem(path),
        false => file_name(path),
    }
}

/// The package's folder, if `path` is the entry point that its tests import by the package's name.
pub fn package_of(path: &str) -> Option<&str> {
    let is_root = is_entry_point(path) && matches!(handle(path), "" | "src" | "lib");
    is_root.then(|| folder(folder(path).trim_end_matches('/')))
}

/// Whether `text` imports or loads the file with this handle. A class needs no import.
pub fn uses(text: &str, handle: &str) -> bool {
    handle.starts_with(char::is_uppercase) && has_word(text, handle)
        || text.lines().any(|line| fixtures::names(line, handle))
}
