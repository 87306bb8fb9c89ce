//! A test that notices no mutant is useless only if mutants were made of what it exercises.

use crate::domain::{TestRemark, TestResult};
use crate::error::Result;
use crate::harness::Selection;
use crate::referee::Lab;
use crate::referee::rules::cover::NewTestResults;
use crate::referee::trial::{Fate, Limits, Trial, TrialResults};
use crate::stack::source;
use crate::syntax::{Item, ItemKind, Mistake};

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

    /// The mutants that the sample left out, the details, and those of which it is not known who
    /// noticed them. This does not count in the score.
    fn try_the_rest(&self, idle: &[TestResult], scored: &TrialResults) -> Result<TrialResults> {
        let is_open = |place: &usize| {
            scored.fates.get(place).is_none_or(|it| is_untried(it) || is_noticed_namelessly(it))
        };
        let owed: Vec<_> = (0..self.trial.mutants.len()).filter(is_open).collect();
        if owed.is_empty() || idle.is_empty() {
            return Ok(TrialResults::default());
        }
        let trial = Trial { chosen: &owed, tests: Selection::Tests(idle), ..self.trial };
        Ok(self.lab.try_mutants(&format!("{}/rest", self.step), &trial)?.unwrap_or_default())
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
        if tried.is_empty() || !scored(is_untried).is_empty() {
            return Ok(Some("was not tried on all the mutants that it may reach".into()));
        }
        if !fates.those(is_noticed_namelessly).is_empty() {
            return Ok(Some("may be the test that hangs or crashes on a mutant".into()));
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
        let is_about_errors = case.test.is_about_errors && !case.test.has_slip;
        let runs_mutated_code = !called.is_empty() || self.reaches_any(rows, &tried)?;
        let why = match runs_mutated_code {
            false if !has_more_than_mutated_functions => return Ok(None),
            _ if is_about_errors => "is about an error of which no mutant could be made",
            false => "runs no code of which a mutant could be made",
            // Each result has a mutant, so such a test is about something else, or about no result.
            true if case.test.is_specific => "checks a value or a call that no mutant changes",
            true => return Ok(None),
        };
        Ok(Some(why.into()))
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

fn is_noticed_namelessly(fate: &Fate) -> bool {
    matches!(fate, Fate::Noticed(by) if by.is_empty())
}
