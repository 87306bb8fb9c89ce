//! A test that notices no mutant is useless only if mutants were made of what it exercises.

use crate::domain::{TestRemark, TestResult};
use crate::error::Result;
use crate::harness::Selection;
use crate::referee::Lab;
use crate::referee::rules::cover::NewTestResults;
use crate::referee::trial::{Fate, Limits, Trial, TrialResults};
use crate::stack::source;
use crate::syntax::{Item, ItemKind, Mistake, Mutant};

pub(super) struct IdleTests<'a> {
    pub lab: &'a dyn Lab,
    pub step: &'a str,
    /// The one that gave the score.
    pub trial: Trial<'a>,
    pub new: &'a NewTestResults,
    /// Those of the target, which is in `path`.
    pub items: &'a [&'a Item],
    pub path: &'a str,
}

impl IdleTests<'_> {
    /// Those of `idle` that are useless, and those that no mutant has put to the test.
    pub fn sort(
        &self,
        mut idle: Vec<TestResult>,
        scored: &TrialResults,
    ) -> Result<(Vec<TestResult>, Vec<TestRemark>)> {
        let mut fates = scored.clone();
        fates.fates.extend(self.try_the_rest(&idle, scored)?.fates);
        idle.retain(|test| !fates.has_noticed(&test.family));
        let (mut useless, mut unproven) = (Vec::new(), Vec::new());
        while let Some(family) = idle.first().map(|test| test.family.clone()) {
            let rows: Vec<_> = idle.extract_if(.., |it| it.family == family).collect();
            match self.excuse(&rows, &fates)? {
                Some(why) => unproven.push(TestRemark { test: family, why }),
                None => useless.extend(rows),
            }
        }
        Ok((useless, unproven))
    }

    /// The mutants that the sample left out, and the details. They do not count in the score.
    fn try_the_rest(&self, idle: &[TestResult], scored: &TrialResults) -> Result<TrialResults> {
        let is_open =
            |place: &usize| scored.fates.get(place).is_none_or(|it| *it == Fate::NotTried);
        let mut owed: Vec<_> = (0..self.trial.mutants.len()).filter(is_open).collect();
        owed.retain(|&place| idle.iter().any(|test| self.concerns(place, test)));
        if owed.is_empty() {
            return Ok(TrialResults::default());
        }
        let trial = Trial { chosen: &owed, tests: Selection::Tests(idle), ..self.trial };
        Ok(self.lab.try_mutants(&format!("{}/rest", self.step), &trial)?.unwrap_or_default())
    }

    /// A test that names none of the mutated functions could reach any of them.
    fn concerns(&self, place: usize, test: &TestResult) -> bool {
        let Some(case) = self.new.case_of(test) else { return true };
        let is_called = |mutant: &Mutant| case.test.calls.contains(mutant.fault.name());
        let mutants = self.trial.mutants;
        mutants.get(place).is_some_and(is_called) || !mutants.iter().any(is_called)
    }

    /// Why the mutants say nothing about the test that gave these `rows`, if that is so.
    fn excuse(&self, rows: &[TestResult], fates: &TrialResults) -> Result<Option<String>> {
        let Some(test) = rows.first() else { return Ok(None) };
        let scored = |is_so: fn(&Fate) -> bool| {
            let mut places = fates.those(is_so);
            places.retain(|place| self.trial.chosen.contains(place));
            places
        };
        let tried = scored(|fate| fate.got_through() || fate.is_noticed());
        if tried.is_empty() || scored(is_untried).iter().any(|&it| self.concerns(it, test)) {
            return Ok(Some("was not tried on all the mutants that it may reach".into()));
        }
        let Some(case) = self.new.case_of(test) else { return Ok(None) };
        let has_mutant = |item: &&&Item| tried.iter().any(|&it| self.lies_in(it, item));
        let is_called = |item: &&&Item| {
            is_function(item) && item.names.last().is_some_and(|it| case.test.calls.contains(it))
        };
        let called: Vec<_> = self.items.iter().filter(is_called).collect();
        if let Some(name) = called.iter().find(|it| !has_mutant(it)).and_then(|it| it.names.last())
        {
            return Ok(Some(format!("calls `{name}`, of which no mutant could be made")));
        }
        // A framework acts on types and on set-up, with no call that a test would show.
        let has_more_than_mutated_functions = self.items.iter().any(|item| {
            item.kind == ItemKind::Declaration
                || item.kind != ItemKind::Import && !has_mutant(&item)
        });
        Ok(match (called.is_empty(), case.test.expects_error) {
            (true, _) if !has_more_than_mutated_functions => None,
            (_, true) => Some("expects an error of which no mutant could be made".into()),
            (true, _) if !self.reaches_any(rows, &tried)? => {
                Some("runs no code of which a mutant could be made".into())
            }
            _ => None,
        })
    }

    /// Only functions count, and constructors only in a target that has no others: every test
    /// reaches those, whatever it is about.
    fn reaches_any(&self, rows: &[TestResult], tried: &[usize]) -> Result<bool> {
        let mutants = self.trial.mutants;
        let mut chosen = tried.to_vec();
        chosen.retain(|&place| {
            mutants[place].mistake != Mistake::Declaration
                && self.items.iter().any(|item| is_function(item) && self.lies_in(place, item))
        });
        let is_later =
            |place: &usize| !source::is_constructor(self.path, mutants[*place].fault.name());
        if chosen.iter().any(is_later) {
            chosen.retain(is_later);
        }
        let Some(test) = rows.first().filter(|_| !chosen.is_empty()) else { return Ok(false) };
        // With room for no mutant, only the run is made that shows which ones are reached.
        let limits = Limits { mutants: 0, ..self.trial.limits };
        let trial = Trial { chosen: &chosen, tests: Selection::Tests(rows), limits, ..self.trial };
        let results =
            self.lab.try_mutants(&format!("{}/reach/{}", self.step, test.family), &trial)?;
        Ok(results.is_ok_and(|it| !it.those(is_untried).is_empty()))
    }

    fn lies_in(&self, place: usize, item: &Item) -> bool {
        self.trial.mutants.get(place).is_some_and(|it| item.lines.contains(&it.fault.line))
    }
}

fn is_function(item: &Item) -> bool {
    matches!(item.kind, ItemKind::Function(_))
}

fn is_untried(fate: &Fate) -> bool {
    *fate == Fate::NotTried
}
