//! No test that passed before now fails, is skipped or is missing.

use std::collections::{BTreeMap, BTreeSet};

use super::{build_failure, new_load_errors, unsound};
use crate::domain::{Code, Failure, Finding, Status, SuiteRun, TestResult};
use crate::text;

/// How a run of the whole suite falls short of an earlier one.
#[derive(Default)]
pub struct Comparison<'r> {
    /// Certain: an unreadable run, or files that no longer load.
    pub broken: Vec<Finding>,
    /// Passed before; skipped or missing now.
    pub lost: Vec<Finding>,
    /// Failing now and not before. These may still turn out to be flaky.
    pub suspects: Vec<&'r TestResult>,
}

pub(super) fn count_by_family(
    run: &SuiteRun,
    like: impl Fn(&TestResult) -> bool,
) -> BTreeMap<&str, usize> {
    let mut counts = BTreeMap::new();
    for test in run.tests.iter().filter(|test| like(test)) {
        *counts.entry(test.family.as_str()).or_default() += 1;
    }
    counts
}

/// `retired` holds the families that a person allowed to go.
pub fn compare<'r>(
    before: &SuiteRun,
    now: &'r SuiteRun,
    retired: &BTreeSet<String>,
) -> Comparison<'r> {
    let mut broken: Vec<_> = unsound(now).into_iter().collect();
    broken.extend(new_load_errors(now, before).into_iter().map(build_failure));
    if !broken.is_empty() {
        return Comparison { broken, ..Comparison::default() };
    }
    let by_id = |run: &'_ SuiteRun| -> BTreeMap<_, _> {
        run.tests.iter().map(|test| (test.id.clone(), test.status == Status::Skipped)).collect()
    };
    let (was_skipped, is_skipped) = (by_id(before), by_id(now));
    // Where a family's ids have shifted, an old test may go by another id now.
    let gone = before.tests.iter().filter(|test| !is_skipped.contains_key(&test.id));
    let arrived = now.tests.iter().filter(|test| !was_skipped.contains_key(&test.id));
    let shifted: BTreeSet<_> = gone.chain(arrived).map(|test| test.family.as_str()).collect();

    let is_failure = |test: &TestResult| test.failure().is_some();
    let (failed, failing) = (count_by_family(before, is_failure), count_by_family(now, is_failure));
    let old_failures: BTreeSet<_> = before.failed().map(|test| &test.id).collect();
    let is_renamed_failure = |test: &TestResult| {
        let family = test.family.as_str();
        let how = |test: &TestResult| test.failure().map(Failure::summary);
        let mut olds = before.failed().filter(|old| old.family == family);
        !was_skipped.contains_key(&test.id)
            && failing.get(family) <= failed.get(family)
            && olds.any(|old| !is_skipped.contains_key(&old.id) || how(old) == how(test))
    };
    let suspects =
        now.failed().filter(|test| !old_failures.contains(&test.id) && !is_renamed_failure(test));

    let is_run = |test: &TestResult| test.status != Status::Skipped;
    let (ran, running) = (count_by_family(before, is_run), count_by_family(now, is_run));
    let (left_out, leaving_out) =
        (count_by_family(before, |it| !is_run(it)), count_by_family(now, |it| !is_run(it)));
    let lost = before.passed().filter(|test| !retired.contains(&test.family)).filter_map(|test| {
        let family = test.family.as_str();
        let what = match is_skipped.get(&test.id) {
            Some(false) => return None,
            Some(true) if leaving_out.get(family) > left_out.get(family) => "is skipped now",
            _ if shifted.contains(family) && running.get(family) >= ran.get(family) => return None,
            Some(true) => "is skipped now",
            None => "is missing from the results",
        };
        let finding =
            Finding::new(Code::TestNotRun, format!("{} passed before and {what}", test.id));
        Some(Finding { path: test.file.clone(), ..finding.about(&test.id) })
    });
    Comparison { broken, lost: lost.collect(), suspects: suspects.collect() }
}

pub fn regression(test: &TestResult) -> Option<Finding> {
    let what = format!("{} did not fail before, and does now", test.id);
    Some(Finding::of_failure(Code::Regression, &what, test.failure()?))
}

pub fn flaky(test: &TestResult) -> Finding {
    let message = format!("{} is flaky: it both passed and failed on the same code", test.id);
    Finding { path: test.file.clone(), ..Finding::new(Code::Flaky, message).about(&test.id) }
}

/// What was broken before anyone began.
pub fn old_failures(run: &SuiteRun) -> Vec<Finding> {
    const NAMED: usize = 20;
    let tests = run.failed().map(|test| (test.id.to_string(), test.file.clone()));
    let files =
        run.load_errors.iter().filter_map(|error| Some((error.file.clone()?, error.file.clone())));
    let mut broken: Vec<_> = tests.chain(files).collect();
    broken.dedup();
    let rest = broken.split_off(NAMED.min(broken.len()));
    let note = |what: String| {
        Finding::new(Code::OldFailure, format!("{what} failed before this work began"))
    };
    let named = broken.into_iter().map(|(id, path)| Finding { path, ..note(id.clone()).about(id) });
    named.chain((!rest.is_empty()).then(|| note(text::count(rest.len(), "more test")))).collect()
}

/// `12 passed, 1 failed, 2 skipped`.
pub fn tally(run: &SuiteRun) -> String {
    let (passed, failed) = (run.passed().count(), run.failed().count());
    let others = [(failed, "failed"), (run.tests.len() - passed - failed, "skipped")];
    let others = others
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!(", {count} {what}"));
    format!("{passed} passed{}", others.collect::<String>())
}
