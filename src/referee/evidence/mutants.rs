//! Tries the tests on mutants of the lines that a change adds or alters.

use std::collections::BTreeSet;

use crate::domain::{SuiteRun, TestResult};
use crate::error::Result;
use crate::harness::Selection;
use crate::referee::rules::survivors::Mutated;
use crate::referee::rules::{Edit, FileKind, Layout};
use crate::referee::trial::{Fate, Limits, NotRun, Trial, TrialResults, Until};
use crate::referee::{End, Lab, Referee};
use crate::syntax::Mutant;
use crate::syntax::mutant::in_fair_order;

/// A score that only leads to notes gets this part of the time, so that slow tools hold nobody up.
const SHARE_FOR_NOTES: u32 = 4;

pub struct Mutation<'a> {
    pub step: &'a str,
    pub head: End<'a>,
    pub edits: &'a [Edit],
    /// The whole suite on the head.
    pub suite: &'a SuiteRun,
    /// The files with the tests that were written for the change.
    pub near: &'a [String],
    /// The score decides the verdict.
    pub is_decisive: bool,
}

impl Mutation<'_> {
    /// `None` if mutants are turned off, or the change has none.
    pub fn run(&self) -> Result<Option<Result<Mutated, NotRun>>> {
        let (End { lab, tree }, limits) = (self.head, self.head.lab.mutant_limits());
        let mut mutants = of_new_lines(&lab.layout(), self.edits);
        mutants.retain(|mutant| !mutant.is_detail());
        if limits.mutants == 0 || self.suite.passed().next().is_none() {
            return Ok(None);
        }
        if mutants.is_empty() {
            let is_unread = self.edits.iter().any(|it| it.is_unread && it.kind == FileKind::Source);
            return Ok(is_unread.then(|| Err(NotRun::new("the code's language is not parsed", ""))));
        }
        let (chosen, until) = (Vec::from_iter(0..mutants.len()), Until::FirstFailure);
        let tests = Selection::Files(self.near);
        let time = if self.is_decisive { limits.time } else { limits.time / SHARE_FOR_NOTES };
        let limits = Limits { time, ..limits };
        let trial = Trial { tree, mutants: &mutants, chosen: &chosen, tests, until, limits };
        let results = near_then_all(lab, self.step, &trial, self.suite)?;
        Ok(Some(results.map(|(_, results)| Mutated { mutants, results, most: limits.mutants })))
    }
}

impl Referee<'_> {
    pub fn mutants(&self, is_decisive: bool) -> Result<Option<Result<Mutated, NotRun>>> {
        let mended = self.mended().into_iter().filter_map(|test| test.file.clone());
        let near: BTreeSet<_> =
            self.passing_fresh().map(|it| it.file.clone()).chain(mended).collect();
        let (step, near) = (&self.step("mutants"), &Vec::from_iter(near));
        Mutation {
            step,
            head: self.head,
            edits: &self.edits,
            suite: &self.after,
            near,
            is_decisive,
        }
        .run()
    }

    /// How `tests` do on the mutants of the change. `None` if those are turned off, or it has none.
    pub(super) fn try_each(
        &self,
        tests: &[TestResult],
    ) -> Result<Option<Result<TrialResults, NotRun>>> {
        let (End { lab, tree }, limits) = (self.head, self.head.lab.mutant_limits());
        let mutants = &of_new_lines(&lab.layout(), &self.edits);
        if limits.mutants == 0 || mutants.is_empty() {
            return Ok(None);
        }
        let (chosen, until) = (&Vec::from_iter(0..mutants.len()), Until::EachTestHasFailed);
        let (tests, limits) = (Selection::Tests(tests), Limits { mutants: usize::MAX, ..limits });
        let trial = Trial { tree, mutants, chosen, tests, until, limits };
        lab.try_mutants(&self.step("proof/mutants"), &trial).map(Some)
    }
}

fn of_new_lines(layout: &Layout, edits: &[Edit]) -> Vec<Mutant> {
    let of_file = |edit: &Edit| {
        let (lines, mut mutants) =
            (edit.new_code_lines(), layout.mutants(edit.path(), edit.change.new_text()));
        mutants.retain(|mutant| lines.range(mutant.lines.clone()).next().is_some());
        mutants
    };
    in_fair_order(edits.iter().filter(|edit| edit.kind == FileKind::Source).flat_map(of_file))
}

/// Makes `trial`, and then tries what got through on the whole `suite`. Gives the results of the
/// first alone, and of both together.
pub(super) fn near_then_all(
    lab: &dyn Lab,
    step: &str,
    trial: &Trial,
    suite: &SuiteRun,
) -> Result<Result<(TrialResults, TrialResults), NotRun>> {
    let has_tests = !matches!(trial.tests, Selection::Files([]) | Selection::Tests([]));
    let near = has_tests.then(|| lab.try_mutants(&format!("{step}/near"), trial)).transpose()?;
    let on_all = |chosen: &[usize]| {
        lab.try_mutants(&format!("{step}/all"), &Trial { chosen, tests: Selection::All, ..*trial })
    };
    let Some(Ok(near)) = near else {
        return Ok(on_all(trial.chosen)?.map(|all| (TrialResults::default(), all)));
    };
    let (mut both, rest) = (near.clone(), near.those(Fate::got_through));
    if !rest.is_empty() && suite.passed().any(|test| !near.passing.contains(&test.family)) {
        both.fates.extend(rest.iter().map(|place| (*place, Fate::NotTried)));
        both.fates.extend(on_all(&rest)?.unwrap_or_default().fates);
    }
    Ok(Ok((near, both)))
}
