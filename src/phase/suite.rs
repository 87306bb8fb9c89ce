//! The whole suite against its last accepted run, with flaky tests told from broken ones.

use std::time::Instant;

use super::trial::Trial;
use super::{Flow, Session, Stage};
use crate::domain::{Finding, Oid, Status, SuiteRun, TestResult};
use crate::error::Result;
use crate::referee::rules::{self, Ruling, Target, regression};
use crate::runner::Selection;

const RERUNS: usize = 2;
const RERUNS_ON_THE_BASE: usize = 3;
/// When more fail at once, it is not by chance.
const MOST_RERUN: usize = 50;

pub(super) fn gate(trial: &mut Trial) -> Flow<Ruling> {
    if trial.is_proven() {
        return Ok(Ruling::new("nothing changed since its last run", []));
    }
    let began = Instant::now();
    let (ruling, run) =
        judge(trial.session, trial.stage, &trial.step("suite"), &trial.tree, &trial.before)?;
    if ruling.passes() {
        // Tests that did not load at red have their runner's names by now.
        let cases = trial.target_cases()?;
        let results = trial.proof.targets.iter().flat_map(|target| target.results(&run, &cases));
        let mut targets: Vec<_> = results.map(Target::of).collect();
        targets.sort_by(|one, other| one.id.cmp(&other.id));
        targets.dedup();
        trial.proof.targets = targets;
        trial.proof.failures.clear();
        trial.proof.suite = trial.session.keep_suite(&run)?;
        trial.proof.suite_time = began.elapsed();
        trial.proof.suite_tree = trial.tree.clone();
    }
    Ok(ruling)
}

/// Runs all tests on `tree`: the stage's targets pass, and nothing is worse than in `before`.
pub fn judge(
    session: &Session,
    stage: &Stage,
    step: &str,
    tree: &Oid,
    before: &SuiteRun,
) -> Result<(Ruling, SuiteRun)> {
    let mut run = session.test(step, stage, tree, Selection::All)?.run;
    let targets = &stage.proof.targets;
    let files = stage.proof.target_files();
    let ruling = rules::targets::pass(targets, &run, &session.cases(stage, tree, &files)?);
    if !ruling.passes() {
        return Ok((ruling, run));
    }
    let comparison = regression::compare(before, &run, &stage.proof.retired);
    let mut findings = [comparison.broken, comparison.lost].concat();
    let mut suspects = comparison.suspects.into_iter().cloned().collect();
    let tests = take_left_out(session, stage, tree, before, &mut suspects)?;
    findings.extend(regression::old_failures(&SuiteRun {
        tests,
        load_errors: Vec::new(),
        ending: run.ending.clone(),
    }));
    let (flaky, blamed) = Reruns { session, stage, step, tree }.sort(suspects, before)?;
    findings.extend(blamed);
    findings.extend(flaky.iter().map(regression::flaky));
    // Counted as passing, so that the next phase may not break them for good.
    run.tests
        .iter_mut()
        .filter(|test| flaky.contains(test))
        .for_each(|test| test.status = Status::Passed);
    Ok((Ruling::new(regression::tally(&run), findings), run))
}

/// Takes out the tests that were left to fail. `before` lacks them if their file did not load.
fn take_left_out(
    session: &Session,
    stage: &Stage,
    tree: &Oid,
    before: &SuiteRun,
    suspects: &mut Vec<TestResult>,
) -> Result<Vec<TestResult>> {
    let left_out = &stage.proof.left_out;
    if left_out.is_empty() {
        return Ok(Vec::new());
    }
    let mut files: Vec<_> = left_out.iter().filter_map(|target| target.file.clone()).collect();
    files.dedup();
    let mut cases = session.cases(stage, tree, &files)?;
    cases.retain(|case| left_out.iter().any(|it| it.family.is_none() && it.is_from(case)));
    let is_left_out = |test: &mut TestResult| {
        let is_named = left_out.iter().any(|target| target.id == test.id.0);
        (is_named || cases.iter().any(|case| case.produced(test)))
            && before.passed().all(|old| old.family != test.family)
    };
    Ok(suspects.extract_if(.., is_left_out).collect())
}

pub struct Reruns<'a> {
    pub session: &'a Session<'a>,
    pub stage: &'a Stage,
    pub step: &'a str,
    pub tree: &'a Oid,
}

impl Reruns<'_> {
    /// Splits tests that failed in the suite into the flaky ones and findings about the rest.
    ///
    /// Passing alone is not enough: a change can spoil state that only the whole suite shares.
    /// The test must also fail by chance on the old code, or pass in a second whole run.
    pub fn sort(
        &self,
        suspects: Vec<TestResult>,
        before: &SuiteRun,
    ) -> Result<(Vec<TestResult>, Vec<Finding>)> {
        let is_old = |test: &TestResult| before.passed().any(|old| old.family == test.family);
        let mut hopeful: Vec<_> = suspects
            .iter()
            .filter(|test| suspects.len() <= MOST_RERUN && is_old(test))
            .cloned()
            .collect();
        let passed_alone =
            self.take("alone", RERUNS, self.tree, &mut hopeful, TestResult::passed)?;

        let mut flaky = Vec::new();
        let mut doubtful = passed_alone.clone();
        let base = &self.stage.proof.suite_tree;
        flaky.extend(self.take("base", RERUNS_ON_THE_BASE, base, &mut doubtful, |test| {
            test.failure().is_some()
        })?);
        if !doubtful.is_empty() && passed_alone.len() == suspects.len() {
            let again = self
                .session
                .test(&format!("{}/again", self.step), self.stage, self.tree, Selection::All)?
                .run;
            flaky.extend(doubtful.into_iter().filter(|test| has(&again, test, TestResult::passed)));
        }
        let blamed = suspects
            .iter()
            .filter(|test| !flaky.contains(test))
            .filter_map(regression::regression)
            .collect();
        Ok((flaky, blamed))
    }

    /// Runs `tests` up to `times` times, and takes out those that come out as `wanted` once.
    pub fn take(
        &self,
        name: &str,
        times: usize,
        tree: &Oid,
        tests: &mut Vec<TestResult>,
        wanted: fn(&TestResult) -> bool,
    ) -> Result<Vec<TestResult>> {
        let mut taken = Vec::new();
        for time in 1..=times {
            if !tests.is_empty() {
                let step = format!("{}/{name}/{time}", self.step);
                let run = self.session.test(&step, self.stage, tree, Selection::Tests(tests))?.run;
                taken.extend(tests.extract_if(.., |test| has(&run, test, wanted)));
            }
        }
        Ok(taken)
    }
}

fn has(run: &SuiteRun, test: &TestResult, wanted: fn(&TestResult) -> bool) -> bool {
    rules::unsound(run).is_none() && run.tests.iter().any(|it| it.id == test.id && wanted(it))
}
