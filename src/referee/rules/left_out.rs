//! Tests that stand in the project's files, and that its test command does not run.

use std::collections::BTreeSet;

use super::old_tests::Amendment;
use super::regression::has_run;
use super::{ByFile, Case, Edit, blocking_load_error, test_behind};
use crate::domain::{Code, Finding, SuiteRun};
use crate::paths::folder;
use crate::syntax::TestCase;
use crate::text;

/// The tests of one file that `run` does not even list as skipped. `cases` are all in that file.
pub fn among<'c>(
    cases: &'c [Case],
    results: &ByFile,
    run: &SuiteRun,
    inherited: &BTreeSet<String>,
) -> Vec<&'c Case> {
    let unlisted: Vec<_> = cases.iter().filter(|case| results.results(case).is_empty()).collect();
    let tests: Vec<_> = cases.iter().map(|case| case.test.clone()).collect();
    let is_left_out = |case: &&Case| {
        blocking_load_error(run, Some(&case.file)).is_none()
            && !may_run_in_disguise(case, &tests, run, inherited)
    };
    unlisted.into_iter().filter(is_left_out).collect()
}

/// Whether `run` shows a pass or a failure of `old`, a test from before `edit`.
pub(super) fn has_any_run(
    old: &Case,
    edit: Option<&Edit>,
    results: &ByFile,
    run: &SuiteRun,
    inherited: &BTreeSet<String>,
) -> bool {
    match results.results(old).as_slice() {
        [] => may_run_in_disguise(old, edit.map_or(&[], |edit| &edit.before.tests), run, inherited),
        own => own.iter().copied().any(has_run),
    }
}

/// A test runs under the name of a class that inherits it, or under one that a macro makes up.
/// `neighbours` are all the tests of its file.
fn may_run_in_disguise(
    case: &Case,
    neighbours: &[TestCase],
    run: &SuiteRun,
    inherited: &BTreeSet<String>,
) -> bool {
    let is_inherited = matches!(&case.test.names[..], [_, .., name] if inherited.contains(name));
    is_inherited
        || run.tests.iter().filter(|test| has_run(test)).any(|test| {
            let is_here = test.file.as_ref().is_none_or(|file| *file == case.file);
            is_here && test.names.len() > 1 && test_behind(test, neighbours).is_none()
        })
}

pub fn note(cases: &[(String, String)], command: &str) -> Option<Finding> {
    let files: BTreeSet<_> = cases.iter().map(|(file, _)| file).collect();
    let which = match cases {
        [] => return None,
        [(_, label)] => label.clone(),
        _ => format!("{} in {}", text::count(cases.len(), "test"), text::list(files)),
    };
    let message = format!("`{command}` leaves out {which}, so the verdict does not cover that");
    Some(Finding::new(Code::TestsLeftOut, message))
}

/// A question about changed helpers or data, if the nearest tests are all among `idle_files`,
/// which hold tests of which none runs.
pub fn changed_support(
    amendment: &Amendment,
    idle_files: &[String],
    run: &SuiteRun,
) -> Option<Finding> {
    let path = amendment.finding.path.as_deref().filter(|_| amendment.finding.test.is_none())?;
    let running: BTreeSet<_> = run.tests.iter().filter_map(|test| test.file.as_deref()).collect();
    let mut place = path;
    let user = loop {
        let is_inside = |file: &str| file == place || crate::paths::is_below(file, place);
        if place.is_empty() || running.iter().any(|file| is_inside(file)) {
            return None;
        }
        match idle_files.iter().find(|file| is_inside(file)) {
            Some(user) => break user,
            None => place = folder(place.trim_end_matches('/')),
        }
    };
    let message = format!("{}; the test command leaves out {user}", amendment.finding.message);
    let diff = Some(text::head(&amendment.diff, 4000));
    Some(Finding { message, diff, ..amendment.finding.clone() })
}
