//! Decides a mutant's fate from as few runs as are safe.
//!
//! A failure counts only if it comes again, and if the same tests in the same order pass without
//! the mutant straight afterwards. So a test that is flaky, needs its neighbours, or suffers from
//! what an earlier mutant left behind notices nothing by that.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::domain::{Fault, TestResult};
use crate::error::Result;
use crate::harness::standby::{Batch, End, Outcome};
use crate::referee::trial::{Fate, Until};

/// A mutant that makes its tests take this many times as long, and the margin, loops for ever.
const SLOWDOWN: u32 = 3;
const MARGIN: Duration = Duration::from_millis(300);
/// A failure is repeated, unless its test has passed this often and never wavered.
const ENOUGH_PASSES: usize = 4;
/// After so many failures that did not come again, a test counts no more.
const MOST_FLUKES: usize = 2;
/// The other tests keep their order, in which they share their set-up.
const FAVOURITES: usize = 3;

/// Runs a batch with the mutant, or without.
pub(super) type Run<'r> = dyn FnMut(bool, &Batch) -> Result<Outcome> + 'r;

pub(super) struct Case<'c> {
    pub fault: &'c Fault,
    /// In their usual order.
    pub reaching: Vec<usize>,
    /// What other tests have made of it.
    pub so_far: Fate,
}

pub(super) struct Judge<'a> {
    tests: &'a [TestResult],
    until: Until,
    records: Vec<Record>,
    /// The families that have noticed a mutant.
    proven: BTreeSet<String>,
    /// By file and symbol, the tests that noticed a mutant there, the latest last.
    noticed_in: BTreeMap<(String, String), Vec<usize>>,
    /// The tests that passed in the control run, in its order.
    usual: Vec<usize>,
    /// Sequences of tests that were seen to pass.
    clean: Vec<Vec<usize>>,
    /// What a run takes besides its tests.
    overhead: Duration,
}

#[derive(Clone, Default)]
struct Record {
    took: Duration,
    passes: usize,
    flukes: usize,
    noticed: usize,
}

/// What a search among some tests has found.
#[derive(Default)]
struct Findings {
    /// `Some` if the mutant was noticed, if only by a crash.
    noticed_by: Option<BTreeSet<String>>,
    /// Some test could not say, since it fails in such company anyway.
    needs_other_tests: bool,
    /// Why the tests had no fair chance.
    unfair: Option<Fate>,
}

impl<'a> Judge<'a> {
    pub fn new(tests: &'a [TestResult], until: Until) -> Self {
        let records = vec![Record::default(); tests.len()];
        let (proven, noticed_in, usual, clean, overhead) = Default::default();
        Self { tests, until, records, proven, noticed_in, usual, clean, overhead }
    }

    pub fn with_tests<'b>(&self, tests: &'b [TestResult]) -> Judge<'b> {
        Judge { proven: self.proven.clone(), ..Judge::new(tests, self.until) }
    }

    /// Later runs are like `control`, which had no mutant.
    pub fn begin(&mut self, control: &Outcome) {
        let mut overhead = control.took;
        for verdict in &control.verdicts {
            self.records[verdict.test].took = verdict.took;
            overhead = overhead.saturating_sub(verdict.took);
        }
        let failed = control.failed();
        self.usual = control.passed();
        self.usual.retain(|test| !failed.contains(test));
        // They have passed in the trial's own control run, too.
        self.usual.iter().for_each(|&test| self.records[test].passes += 2);
        self.clean = Vec::from_iter(failed.is_empty().then(|| self.usual.clone()));
        self.overhead = overhead;
    }

    /// Later runs take about this long, whatever their tests.
    pub fn begin_ordinary(&mut self, took: Duration) {
        self.records.iter_mut().for_each(|it| it.took = Duration::ZERO);
        self.usual = Vec::from_iter(0..self.tests.len());
        (self.clean, self.overhead) = (vec![self.usual.clone()], took);
    }

    /// Whether `tests` could add to what is known.
    pub fn has_use_for(&self, tests: &[usize], so_far: &Fate) -> bool {
        tests.iter().any(|&test| !so_far.is_noticed() || self.has_yet_to_notice(test))
    }

    fn has_yet_to_notice(&self, test: usize) -> bool {
        self.until == Until::EachTestHasFailed && !self.proven.contains(&self.tests[test].family)
    }

    pub fn fate(&mut self, Case { fault, reaching, so_far }: Case, run: &mut Run) -> Result<Fate> {
        let mut found = Findings::default();
        if let Fate::Noticed(families) = so_far {
            found.noticed_by = Some(families);
        }
        let place = (fault.file.clone(), fault.symbol.clone());
        // Where all tests cost as much as one, nothing is gained by their order.
        let is_ordered = reaching.iter().any(|&it| !self.records[it].took.is_zero());
        let mut tests = if is_ordered { self.likeliest_first(&place, reaching) } else { reaching };
        if is_ordered {
            tests.sort_by_key(|&test| !self.has_yet_to_notice(test));
        }
        let mut noticing = self.search(tests, &mut found, run)?;
        if found.needs_other_tests && found.noticed_by.is_none() {
            noticing = self.search(self.usual.clone(), &mut found, run)?;
        }
        self.noticed_in.entry(place).or_default().extend(noticing);
        Ok(found.noticed_by.map(Fate::Noticed).or(found.unfair).unwrap_or(Fate::Survived))
    }

    fn likeliest_first(&self, place: &(String, String), mut tests: Vec<usize>) -> Vec<usize> {
        let nearby = self.noticed_in.get(place).map_or(&[][..], Vec::as_slice);
        let mut favourites = tests.clone();
        favourites.sort_by_cached_key(|test| {
            let Record { noticed, took, .. } = self.records[*test];
            (Reverse((nearby.iter().rposition(|it| it == test), noticed)), took)
        });
        favourites.truncate(FAVOURITES);
        tests.retain(|test| !favourites.contains(test));
        [favourites, tests].concat()
    }

    /// Returns the tests that noticed the mutant.
    fn search(
        &mut self,
        mut tests: Vec<usize>,
        found: &mut Findings,
        run: &mut Run,
    ) -> Result<Vec<usize>> {
        let mut noticing = Vec::new();
        loop {
            let is_noticed = found.noticed_by.is_some();
            if tests.extract_if(.., |it| self.records[*it].flukes >= MOST_FLUKES).count() > 0 {
                found.unfair = Some(Fate::NotTried);
            }
            tests.retain(|&it| !is_noticed || self.has_yet_to_notice(it));
            if tests.is_empty() {
                return Ok(noticing);
            }
            let limit = self.limit_for(&tests);
            let first = self.run(run, true, &tests, limit)?;
            if first.end == End::DidNotBuild {
                found.unfair = Some(Fate::DidNotBuild);
                return Ok(noticing);
            }
            if first.is_clean() {
                // A mutant of a constant can give a test another name, under which it is not run.
                if first.verdicts.len() < tests.len() {
                    found.unfair = Some(Fate::NotTried);
                }
                return Ok(noticing);
            }
            let mut failed = first.failed();
            let ran = if failed.is_empty() {
                tests.clone()
            } else {
                first.verdicts.iter().map(|it| it.test).collect()
            };
            let is_settled = self.is_steady(&first)
                || self.comes_again(&mut failed, &first, (&ran, limit), run)?;
            if !is_settled {
                if first.failed().is_empty() {
                    return Ok(noticing);
                }
                tests.retain(|test| !ran.contains(test));
                continue;
            }
            let has_passed_so = self.clean.iter().any(|clean| clean.starts_with(&ran));
            let control = self.run(run, false, &ran, limit * 10)?;
            if first.end == End::Hung && control.is_clean() && control.took * 2 > limit {
                self.overhead += control.took;
                continue;
            }
            if !control.is_clean() {
                let anyway = control.failed();
                if !anyway.iter().any(|test| tests.contains(test)) {
                    found.unfair = Some(Fate::NotTried);
                    return Ok(noticing);
                }
                found.needs_other_tests = true;
                if has_passed_so {
                    anyway.iter().for_each(|&it| self.records[it].flukes = MOST_FLUKES);
                    found.unfair = Some(Fate::NotTried);
                }
                tests.retain(|test| !anyway.contains(test));
                continue;
            }
            let families = found.noticed_by.get_or_insert_default();
            for &test in &failed {
                self.records[test].noticed += 1;
                families.insert(self.tests[test].family.clone());
            }
            self.proven.extend(families.iter().cloned());
            noticing.extend(failed);
            // Each further test that hangs would cost the whole limit again.
            tests.retain(|test| first.end != End::Hung && !ran.contains(test));
        }
    }

    fn is_steady(&self, outcome: &Outcome) -> bool {
        let failed = outcome.failed();
        let is_steady = |&test: &usize| {
            self.records[test].passes >= ENOUGH_PASSES && self.records[test].flukes == 0
        };
        outcome.end == End::Orderly && failed.iter().any(is_steady)
    }

    /// Repeats a run that was not clean, and keeps in `failed` the tests that do not pass now.
    fn comes_again(
        &mut self,
        failed: &mut Vec<usize>,
        first: &Outcome,
        (ran, limit): (&[usize], Duration),
        run: &mut Run,
    ) -> Result<bool> {
        let is_suspect = failed.iter().any(|&it| self.records[it].flukes > 0);
        for _ in 0..if is_suspect { 4 } else { 1 } {
            let again = self.run(run, true, ran, limit)?;
            let passed = again.passed();
            let passing_now: Vec<_> = failed.extract_if(.., |test| passed.contains(test)).collect();
            for &test in passing_now.iter().filter(|_| first.end != End::Hung) {
                self.records[test].flukes += 1;
            }
            if again.is_clean() || failed.is_empty() && !passing_now.is_empty() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn limit_for(&self, tests: &[usize]) -> Duration {
        let own: Duration = tests.iter().map(|&test| self.records[test].took).sum();
        (own + self.overhead) * SLOWDOWN + MARGIN
    }

    fn run(
        &mut self,
        run: &mut Run,
        is_on: bool,
        tests: &[usize],
        limit: Duration,
    ) -> Result<Outcome> {
        let mut outcome = run(is_on, &Batch { tests, is_survey: false, reloads: false, limit })?;
        let asked = BTreeSet::from_iter(tests);
        outcome.verdicts.retain(|verdict| asked.contains(&verdict.test));
        // A runner may tell of a test twice.
        let mut told = BTreeSet::new();
        outcome.verdicts.retain(|verdict| told.insert((verdict.test, verdict.has_passed)));
        let passed = outcome.passed();
        passed.iter().for_each(|&test| self.records[test].passes += 1);
        if outcome.is_clean() && !self.clean.iter().any(|clean| clean.starts_with(&passed)) {
            self.clean.push(passed);
        }
        Ok(outcome)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{Status, TestId};
    use crate::harness::standby::Verdict;

    /// The fate of a mutant that tests `a` and `b` reach. `passes` is given the mutant's state, the
    /// test, and the number of the run.
    fn fate(until: Until, mut passes: impl FnMut(bool, usize, usize) -> bool) -> Fate {
        let tests = ["a", "b"].map(|name| TestResult {
            id: TestId(name.into()),
            family: name.into(),
            file: None,
            line: None,
            names: Vec::new(),
            status: Status::Passed,
            ran_project_code: None,
            read_project_source: false,
        });
        let (file, symbol, original, change) = Default::default();
        let fault = &Fault { file, line: 1, symbol, original, change };
        let mut runs = 0;
        let run = &mut |is_on: bool, batch: &Batch| {
            runs += 1;
            let mut outcome = Outcome::default();
            for &test in batch.tests {
                let has_passed = passes(is_on, test, runs);
                outcome.verdicts.push(Verdict { test, has_passed, took: Duration::ZERO });
                if !has_passed {
                    break;
                }
            }
            Ok(outcome)
        };
        let case = Case { fault, reaching: vec![0, 1], so_far: Fate::Survived };
        let mut judge = Judge::new(&tests, until);
        judge.begin_ordinary(Duration::ZERO);
        judge.fate(case, run).unwrap()
    }

    fn noticed_by(families: &[&str]) -> Fate {
        Fate::Noticed(families.iter().map(|it| (*it).to_owned()).collect())
    }

    #[test]
    fn the_first_failure_ends_a_trial_unless_each_test_has_yet_to_notice() {
        assert_eq!(fate(Until::FirstFailure, |is_on, _, _| !is_on), noticed_by(&["a"]));
        assert_eq!(fate(Until::EachTestHasFailed, |is_on, _, _| !is_on), noticed_by(&["a", "b"]));
    }

    #[test]
    fn what_an_earlier_mutant_has_broken_for_good_is_not_noticed_by_later_ones() {
        assert!(!fate(Until::FirstFailure, |_, _, _| false).is_noticed());
    }

    #[test]
    fn a_failure_that_does_not_come_again_or_comes_anyway_is_none() {
        assert_eq!(fate(Until::FirstFailure, |_, _, run| run != 1), Fate::Survived);
        assert_eq!(fate(Until::FirstFailure, |_, test, _| test != 0), Fate::NotTried);
        let only_b = |is_on: bool, test, run| if test == 0 { run != 1 } else { !is_on };
        assert_eq!(fate(Until::FirstFailure, only_b), noticed_by(&["b"]));
    }
}
