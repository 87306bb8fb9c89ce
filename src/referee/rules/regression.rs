//! No test that passed before now fails, and none that ran is skipped or missing.

use std::collections::{BTreeMap, BTreeSet};

use super::lint::CheckRun;
use super::{build_failure, new_load_errors, unsound};
use crate::domain::{Code, Failure, Finding, Status, SuiteRun, TestId, TestResult};
use crate::text;

/// How a run of the whole suite falls short of an earlier one.
#[derive(Default)]
pub struct Comparison<'r> {
    /// Certain: an unreadable run, or files that no longer load.
    pub broken: Vec<Finding>,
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

pub fn compare<'r>(before: &SuiteRun, now: &'r SuiteRun) -> Comparison<'r> {
    let mut broken: Vec<_> = unsound(now).into_iter().collect();
    broken.extend(new_load_errors(now, before).into_iter().map(build_failure));
    if !broken.is_empty() {
        return Comparison { broken, ..Comparison::default() };
    }
    let (was_skipped, is_skipped) = (skips_by_id(before), skips_by_id(now));
    let is_failure = |test: &TestResult| test.failure().is_some();
    let (failed, failing) = (count_by_family(before, is_failure), count_by_family(now, is_failure));
    let old_failures: BTreeSet<_> = before.failed().map(|test| &test.id).collect();
    let how = |test: &TestResult| test.failure().map(Failure::summary);
    let is_renamed_failure = |test: &TestResult| {
        let family = test.family.as_str();
        let mut olds = before.failed().filter(|old| old.family == family);
        !was_skipped.contains_key(&test.id)
            && failing.get(family) <= failed.get(family)
            && olds.any(|old| !is_skipped.contains_key(&old.id) || how(old) == how(test))
    };
    // Namesakes are numbered by outcome, so a fixed one and a broken one would swap their ids.
    let passed: BTreeSet<_> = before.passed().map(|test| test.id.0.as_str()).collect();
    let may_have_swapped = |test: &TestResult| {
        let mut olds = before.failed().filter(|old| old.family == test.family);
        name_before_number(&test.id).is_some_and(|name| passed.contains(name))
            && olds.all(|old| how(old) != how(test))
    };
    let is_excused = |test: &TestResult| {
        (old_failures.contains(&test.id) || is_renamed_failure(test)) && !may_have_swapped(test)
    };
    Comparison { broken, suspects: now.failed().filter(|test| !is_excused(test)).collect() }
}

fn name_before_number(id: &TestId) -> Option<&str> {
    let (name, number) = id.0.rsplit_once(" #")?;
    number.parse::<usize>().is_ok().then_some(name)
}

fn skips_by_id(run: &SuiteRun) -> BTreeMap<&TestId, bool> {
    run.tests.iter().map(|test| (&test.id, test.status == Status::Skipped)).collect()
}

/// The tests that passed or failed in `before`, and that `now` skips or lacks.
pub fn lost(before: &SuiteRun, now: &SuiteRun) -> Vec<Finding> {
    let (was_skipped, is_skipped) = (skips_by_id(before), skips_by_id(now));
    // Where a family's ids have shifted, an old test may go by another id now.
    let gone = before.tests.iter().filter(|test| !is_skipped.contains_key(&test.id));
    let arrived = now.tests.iter().filter(|test| !was_skipped.contains_key(&test.id));
    let shifted: BTreeSet<_> = gone.chain(arrived).map(|test| test.family.as_str()).collect();
    let (ran, running) = (count_by_family(before, has_run), count_by_family(now, has_run));
    let (left_out, leaving_out) =
        (count_by_family(before, |it| !has_run(it)), count_by_family(now, |it| !has_run(it)));
    let finding = |test: &TestResult| {
        let family = test.family.as_str();
        let what = match is_skipped.get(&test.id) {
            Some(false) => return None,
            Some(true) if leaving_out.get(family) > left_out.get(family) => "is skipped now",
            _ if shifted.contains(family) && running.get(family) >= ran.get(family) => return None,
            Some(true) => "is skipped now",
            None => "is missing from the results",
        };
        let how = if test.passed() { "passed" } else { "failed" };
        let finding =
            Finding::new(Code::OldTestLost, format!("{} {how} before and {what}", test.id));
        Some(Finding { path: test.file.clone(), ..finding.about(&test.id) })
    };
    before.tests.iter().filter(|test| has_run(test)).filter_map(finding).collect()
}

pub(super) fn has_run(test: &TestResult) -> bool {
    test.status != Status::Skipped
}

/// A test that fails, and that `before` does not excuse.
pub fn failing(test: &TestResult, before: &SuiteRun) -> Option<Finding> {
    if before.tests.iter().any(|old| old.id == test.id) {
        return regression(test);
    }
    let what = format!("{} fails", test.id);
    Some(
        Finding::of_failure(Code::TestFails, &what, test.failure()?)
            .about(&test.id)
            .hint("fix the code, or the test"),
    )
}

pub fn regression(test: &TestResult) -> Option<Finding> {
    let what = format!("{} did not fail before, and does now", test.id);
    Some(Finding::of_failure(Code::Regression, &what, test.failure()?))
}

/// A test command that does not pass now. A run is `None` if the command could not be started.
pub fn of_command(command: &str, before: Option<CheckRun>, now: Option<CheckRun>) -> Finding {
    match (before.is_some_and(|it| it.passed), now) {
        (true, now) => {
            let output = now.map(|it| text::tail(&it.output, 600)).unwrap_or_default();
            let message = format!("`{command}` passed before, and does not now: {output}");
            Finding::new(Code::Regression, message.trim_end_matches([':', ' ']))
        }
        (false, Some(_)) => {
            Finding::new(Code::OldFailure, format!("`{command}` failed before this work began"))
        }
        (false, None) => {
            let message = format!("`{command}` cannot be started, so its tests did not run");
            Finding::new(Code::TestsLeftOut, message)
        }
    }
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

/// What failed in `before`, and still does in `now`.
pub fn still_failing(before: &SuiteRun, now: &SuiteRun) -> Vec<Finding> {
    let failing: BTreeSet<_> = now.failed().map(|test| &test.family).collect();
    let fails_now = |old: &&TestResult| {
        let same = now.tests.iter().find(|test| test.id == old.id);
        same.map_or(failing.contains(&old.family), |test| test.failure().is_some())
    };
    let errors = before.load_errors.iter();
    let errors = errors.filter(|old| now.load_errors.iter().any(|it| it.file == old.file));
    old_failures(&SuiteRun {
        tests: before.failed().filter(fails_now).cloned().collect(),
        load_errors: errors.cloned().collect(),
        ..SuiteRun::default()
    })
}

/// `12 passed, 1 failed, 2 skipped`, and what was left out.
pub fn tally(run: &SuiteRun) -> String {
    let (passed, failed) = (run.passed().count(), run.failed().count());
    let others = [(failed, "failed"), (run.tests.len() - passed - failed, "skipped")];
    let others = others
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!(", {count} {what}"));
    let left_out = match run.left_out.is_empty() {
        true => String::new(),
        false => format!("; this machine cannot run {}", text::list(&run.left_out)),
    };
    format!("{passed} passed{}{left_out}", others.collect::<String>())
}
