//! Ordinary runs of the tests in the mutants' copy.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::domain::{Ending, Oid, SuiteRun, TestResult};
use crate::error::Result;
use crate::harness::Selection;
use crate::harness::standby::{Batch, End, Outcome, Verdict};
use crate::harness::switchboard::Switchboard;
use crate::process::{self, Confinement, Sandbox};
use crate::referee::trial::Trial;
use crate::session::Session;

/// The session in the mutants' copy, and what confines its tests.
pub(super) struct TestBed<'a> {
    pub session: &'a Session<'a>,
    pub sandbox: Option<&'a Sandbox>,
    pub switchboard: Switchboard,
    pub log: PathBuf,
    pub commit: &'a Oid,
    pub trial: &'a Trial<'a>,
}

/// A run of the trial's tests without a mutant.
pub(super) struct Control {
    pub run: SuiteRun,
    pub took: Duration,
}

impl Control {
    pub fn is_usable(&self) -> bool {
        self.run.ending == Ending::Finished && self.run.passed().next().is_some()
    }
}

impl TestBed<'_> {
    /// Discards whatever the last run wrote here.
    pub fn check_out(&self, tree: &Oid) -> Result<()> {
        let session = self.session;
        session.workspace.check_out_tree(self.commit, tree)?;
        session.sync_ignored_files(tree)?;
        session.workspace.mirror().clear_leftovers(tree)
    }

    pub fn confine(&self) -> Option<Confinement> {
        self.sandbox.cloned().map(Sandbox::enter)
    }

    pub fn control(&self, tree: &Oid) -> Result<Control> {
        let (run, took) = self.run(tree, self.trial.tests, self.session.config.test.timeout)?;
        Ok(Control { run, took })
    }

    /// Runs a batch of `tests`, which passed in the control run.
    pub fn run_batch(&self, tree: &Oid, tests: &[TestResult], batch: &Batch) -> Result<Outcome> {
        let own: BTreeMap<_, _> = batch.tests.iter().map(|&it| (&tests[it].id, it)).collect();
        let some: Vec<_> = batch.tests.iter().map(|&it| tests[it].clone()).collect();
        let is_all = some.len() == tests.len();
        let selection = if is_all { self.trial.tests } else { Selection::Tests(&some) };
        let (mut run, mut took) = self.run(tree, selection, batch.limit)?;
        // A row of random values has another id each time, so a selection by id may miss it.
        let is_missed = |test: &TestResult| run.tests.iter().all(|it| it.family != test.family);
        if !is_all && run.is_whole() && some.iter().any(is_missed) {
            (run, took) = self.run(tree, self.trial.tests, batch.limit)?;
        }
        // Such a row stands for one of its family that is missing.
        let (known, ran): (BTreeSet<_>, BTreeSet<_>) =
            (tests.iter().map(|it| &it.id).collect(), run.tests.iter().map(|it| &it.id).collect());
        let mut missing = batch.tests.to_vec();
        missing.retain(|&it| !ran.contains(&tests[it].id));
        let verdicts = run.failed().chain(run.passed()).filter_map(|it| {
            let test = own.get(&it.id).copied().or_else(|| {
                let place = missing.iter().position(|&test| tests[test].family == it.family)?;
                (!known.contains(&it.id)).then(|| missing.remove(place))
            })?;
            Some(Verdict { test, has_passed: it.passed(), took: Duration::ZERO })
        });
        let mut verdicts: Vec<_> = verdicts.collect();
        verdicts.sort_by_key(|it| it.test);
        let is_of_batch = |file| some.iter().any(|test| test.file.as_ref() == Some(file));
        let lost_a_file = verdicts.len() < some.len()
            && run.load_errors.iter().any(|error| error.file.as_ref().is_some_and(is_of_batch));
        let end = match run.ending {
            Ending::TimedOut => End::Hung,
            _ if verdicts.is_empty() && !run.load_errors.is_empty() => End::DidNotBuild,
            Ending::Finished if !lost_a_file => End::Orderly,
            _ => End::Crashed,
        };
        Ok(Outcome { verdicts, end, took })
    }

    fn run(&self, tree: &Oid, tests: Selection, limit: Duration) -> Result<(SuiteRun, Duration)> {
        self.check_out(tree)?;
        let (_confined, began) = (self.confine(), Instant::now());
        let run = process::within(limit, || self.session.run_checked_out(tests, false, &self.log))?;
        Ok((run, began.elapsed()))
    }
}
