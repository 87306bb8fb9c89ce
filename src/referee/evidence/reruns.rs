//! Tells a test that fails by chance from one that fails for a reason.

use crate::domain::{SuiteRun, TestResult};
use crate::error::Result;
use crate::harness::Selection;
use crate::referee::End;
use crate::referee::rules::unsound;

const RUNS_ALONE: usize = 3;
const REPEATS: usize = 2;
/// When more fail at once, it is not by chance.
const MOST_RERUN: usize = 50;

/// A run in which tests failed.
pub struct Reruns<'a> {
    pub step: &'a str,
    pub failed_on: End<'a>,
    pub selection: Selection<'a>,
}

impl Reruns<'_> {
    /// Those of `failed` that gave both results in the same run on the same tree.
    ///
    /// Passing alone shows nothing, since a test may need its neighbours or suffer from them. But
    /// short runs save the long ones for a test that fails alone, and passes alone on `passed_on`.
    pub fn flaky(&self, failed: &[TestResult], passed_on: End) -> Result<Vec<TestResult>> {
        if failed.len() > MOST_RERUN {
            return Ok(Vec::new());
        }
        let (mut unsettled, mut flaky) = (failed.to_vec(), Vec::new());
        let mut alone = Vec::new();
        while alone.len() < RUNS_ALONE && !unsettled.is_empty() {
            // The selection stays the same, or the runs could not be compared.
            let step = format!("{}/alone/{}", self.step, alone.len() + 1);
            alone.push(run(self.failed_on, &step, Selection::Tests(failed))?);
            flaky.extend(unsettled.extract_if(.., |test| {
                alone.iter().any(|run| passes(run, test))
                    && alone.iter().any(|run| fails(run, test))
            }));
        }
        let always_fails = |test: &TestResult| alone.iter().all(|run| fails(run, test));
        if unsettled.iter().any(always_fails) {
            let step = format!("{}/control", self.step);
            let control = run(passed_on, &step, Selection::Tests(failed))?;
            unsettled.retain(|test| !(always_fails(test) && passes(&control, test)));
        }
        for time in 1..=REPEATS {
            if !unsettled.is_empty() {
                let step = format!("{}/again/{time}", self.step);
                let again = run(self.failed_on, &step, self.selection)?;
                flaky.extend(unsettled.extract_if(.., |test| passes(&again, test)));
            }
        }
        Ok(flaky)
    }
}

/// Runs only `tests`, up to `times` times, and takes out those that come out as `wanted` once.
pub fn take_alone(
    end: End,
    step: &str,
    times: usize,
    tests: &mut Vec<TestResult>,
    wanted: fn(&SuiteRun, &TestResult) -> bool,
) -> Result<Vec<TestResult>> {
    let mut taken = Vec::new();
    for time in 1..=times {
        if !tests.is_empty() {
            let alone = run(end, &format!("{step}/{time}"), Selection::Tests(tests))?;
            taken.extend(tests.extract_if(.., |test| wanted(&alone, test)));
        }
    }
    Ok(taken)
}

fn run(end: End, step: &str, selection: Selection) -> Result<SuiteRun> {
    end.lab.test(step, end.tree, selection)
}

pub fn passes(run: &SuiteRun, test: &TestResult) -> bool {
    unsound(run).is_none() && run.passed().any(|it| it.id == test.id)
}

pub fn fails(run: &SuiteRun, test: &TestResult) -> bool {
    unsound(run).is_none() && run.failed().any(|it| it.id == test.id)
}
