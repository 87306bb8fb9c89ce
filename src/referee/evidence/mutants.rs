//! Tries the tests on mutants of the lines that a change adds or alters.

use std::collections::BTreeSet;

use super::chosen::Chosen;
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
    /// The tests that were written for the change.
    pub near: &'a Chosen,
    /// The score decides the verdict.
    pub is_decisive: bool,
}

impl Mutation<'_> {
    /// `None` if mutants are turned off, or the change has none.
    pub fn run(&self) -> Result<Option<Result<Mutated, NotRun>>> {
        let (End { lab, tree }, limits) = (self.head, self.head.lab.mutant_limits());
        let mutants = for_a_score(&lab.layout(), self.edits);
        if limits.mutants == 0 || self.suite.passed().next().is_none() {
            return Ok(None);
        }
        if mutants.is_empty() {
            let is_unread = self.edits.iter().any(|it| it.is_unread && it.kind == FileKind::Source);
            return Ok(is_unread.then(|| Err(NotRun::new("the code's language is not parsed", ""))));
        }
        let chosen = Vec::from_iter(0..mutants.len());
        let limits = if self.is_decisive { limits } else { for_notes(limits) };
        let (tests, until) = (self.near.selection(), Until::FirstFailure);
        let trial = Trial { tree, mutants: &mutants, chosen: &chosen, tests, until, limits };
        let results = near_then_all(lab, self.step, &trial, self.suite)?;
        Ok(Some(results.map(|(_, results)| Mutated { mutants, results, most: limits.mutants })))
    }
}

/// The trials for a score that only leads to notes, made before the head's whole suite has ended.
pub struct MutantsAhead {
    /// For each trial, its tests unless it had the whole suite, and the families that passed.
    controls: Vec<(Option<Chosen>, BTreeSet<String>)>,
    /// No test ran the code of some mutant, which one might have done with a server to talk to.
    pub has_unreached: bool,
}

impl MutantsAhead {
    /// `near` is as in [`Mutation`].
    pub fn try_out(
        End { lab, tree }: End,
        layout: &Layout,
        edits: &[Edit],
        near: Chosen,
    ) -> Result<Self> {
        let (mutants, limits) = (&for_a_score(layout, edits), for_notes(lab.mutant_limits()));
        let (mut chosen, mut controls) = (Vec::from_iter(0..mutants.len()), Vec::new());
        let mut has_unreached = false;
        for some in [Some(near), None] {
            let tests = some.as_ref().map_or(Selection::All, Chosen::selection);
            if chosen.is_empty() || limits.mutants == 0 || tests.is_empty() {
                continue;
            }
            let trial =
                Trial { tree, mutants, chosen: &chosen, tests, until: Until::FirstFailure, limits };
            let results = lab.try_mutants("", &trial)?.unwrap_or_default();
            chosen = results.those(Fate::got_through);
            has_unreached = results.fates.values().any(|fate| *fate == Fate::Unreached);
            controls.push((some, results.passing));
        }
        Ok(Self { controls, has_unreached })
    }

    /// Whether each test that passes in the head's whole `suite` had its chance at them.
    pub fn agrees_with(&self, suite: &SuiteRun) -> bool {
        self.controls.iter().all(|(some, passing)| {
            let is_due = |test: &&TestResult| some.iter().all(|chosen| chosen.holds(test));
            suite.passed().filter(is_due).all(|test| passing.contains(&test.family))
        })
    }
}

impl Referee<'_> {
    pub fn mutants(&self, is_decisive: bool) -> Result<Option<Result<Mutated, NotRun>>> {
        let mended = self.mended().into_iter().filter_map(|test| test.file.clone());
        let files = || Chosen::files(self.passing_fresh().map(|it| it.file.clone()).chain(mended));
        // What their neighbours would notice at once may find no time with the whole suite.
        let apart = self.fresh_apart()?.filter(|_| !is_decisive);
        let near = &apart.map_or_else(files, |apart| apart.chosen);
        let step = &self.step("mutants");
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

fn for_notes(limits: Limits) -> Limits {
    Limits { time: limits.time / SHARE_FOR_NOTES, ..limits }
}

fn for_a_score(layout: &Layout, edits: &[Edit]) -> Vec<Mutant> {
    of_new_lines(layout, edits).into_iter().filter(|mutant| !mutant.is_detail()).collect()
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
    let has_tests = !trial.tests.is_empty();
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
