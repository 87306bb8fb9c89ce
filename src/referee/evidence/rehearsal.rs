//! The short experiments on the tests that a change is about, made while the head's whole suite runs.
//!
//! They run cut off from all that tests could share. So their results stand for ordinary ones only
//! if those tests do there just what they do in the whole suite.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::discriminant;
use std::sync::Arc;

use super::chosen::{Apart, Chosen};
use super::cross_run::{CrossRun, CrossRunResult, Tests, only_lacks_code};
use super::probe::{Probing, RELATED_FILES, most_related};
use crate::domain::{Oid, SuiteRun, TestResult};
use crate::error::Result;
use crate::harness::Selection;
use crate::referee::rules::{Edit, old_tests, suspicion};
use crate::referee::{End, Referee, Submission};

#[derive(Default)]
pub struct Rehearsal {
    /// The tests that it is about, and their run on the head.
    control: Option<(Chosen, Arc<SuiteRun>)>,
    /// The new tests on the old code, if they may have failed only for being cut off.
    doubted: Option<Oid>,
    old_forms: Option<OldTestsRun>,
}

/// The old tests of some files on the new code.
struct OldTestsRun {
    files: Chosen,
    /// The families of the new tests in them.
    fresh: BTreeSet<String>,
    crossed: CrossRunResult,
}

impl Rehearsal {
    /// `counts` tell how many tests each file held at the last verdict.
    pub fn make(
        base: End,
        head: End,
        counts: &BTreeMap<String, usize>,
        with_coverage: bool,
    ) -> Result<Self> {
        let (step, before, task_text, allow) = Default::default();
        let submission = Submission { step, base, head, before, task_text, allow };
        let mut referee = Referee::with_results(submission, || Ok(SuiteRun::default()))?;
        if referee.fresh.is_empty() {
            return Self::of_old_tests(&referee, counts);
        }
        let files = Chosen::files(referee.test_side()?.files().map(str::to_owned));
        if files.selection().is_empty() {
            return Ok(Self::default());
        }
        let apart =
            referee.changes_only_whole_tests().then(|| Apart::try_out(head, "", &referee.fresh));
        let chosen = apart.transpose()?.flatten().map_or(files, |apart| apart.chosen);
        let selection = chosen.selection();
        referee.after = head.lab.test("", head.tree, selection)?.into();
        referee.genuine()?;
        if with_coverage {
            referee.coverage()?;
        }
        let (side, mut doubted, mut old_forms) = (referee.test_side()?, None, None);
        if side.is_local() {
            let (tests, edits) = (Tests::New, &side.certain);
            let crossed =
                referee.cross(&CrossRun { tests, edits, selection, needs_settings: false })?;
            // The old code may have needed a server where the new does not.
            doubted = (!only_lacks_code(&crossed.run)).then_some(crossed.tree);
            old_forms = referee.rehearse_old_forms(edits)?;
        }
        Ok(Self { control: Some((chosen, referee.after)), doubted, old_forms })
    }

    /// Without new tests, some old ones are probed.
    fn of_old_tests(referee: &Referee, counts: &BTreeMap<String, usize>) -> Result<Self> {
        let Referee { head, base, edits, .. } = referee;
        let files = most_related(counts.keys(), edits, RELATED_FILES);
        // With their control they run twice, which must not take longer than the suite.
        let share: usize = files.iter().filter_map(|file| counts.get(file)).sum();
        if files.is_empty() || 2 * share > counts.values().sum() || suspicion::could_forge(edits) {
            return Ok(Self::default());
        }
        let chosen = Chosen::files(files);
        let control = head.lab.test("", head.tree, chosen.selection())?;
        Probing { step: "", head: *head, base: base.tree, before: &control }.judge(
            &[],
            None,
            edits,
        )?;
        Ok(Self { control: Some((chosen, control.into())), ..Self::default() })
    }

    /// `suite` is the whole one on the head, run in the ordinary way.
    pub fn agrees_with(&self, suite: &SuiteRun) -> bool {
        self.control.iter().all(|(chosen, control)| {
            let [apart, together] = [&**control, suite].map(|run| {
                let tests = run.tests.iter().filter(|test| chosen.holds(test));
                tests.map(|test| (&test.id, discriminant(&test.status))).collect::<BTreeMap<_, _>>()
            });
            control.is_whole() && apart == together
        })
    }

    /// The trees whose tests may have fallen short only for being cut off.
    pub fn doubted(&self, suite: &SuiteRun) -> impl Iterator<Item = &Oid> {
        let old_forms = self.old_forms.iter().filter(|it| !it.agrees_with(suite));
        self.doubted.iter().chain(old_forms.map(|it| &it.crossed.tree))
    }
}

impl OldTestsRun {
    /// Whether none fails, and the same ones pass and are skipped as in `suite`.
    fn agrees_with(&self, suite: &SuiteRun) -> bool {
        let run = &*self.crossed.run;
        let [apart, together] = [run, suite].map(|run| {
            let is_old =
                |it: &&TestResult| self.files.holds(it) && !self.fresh.contains(&it.family);
            let old = run.tests.iter().filter(is_old);
            let mut outcomes: Vec<_> = old.map(|test| (&test.family, test.passed())).collect();
            outcomes.sort();
            outcomes
        });
        run.is_whole() && run.failed().next().is_none() && apart == together
    }
}

impl Referee<'_> {
    /// An edited test might pass in its old form only for being cut off, so this is for a change
    /// that just adds tests.
    fn rehearse_old_forms(&self, edits: &[&Edit]) -> Result<Option<OldTestsRun>> {
        let old = edits.iter().filter(|edit| edit.change.before.is_some());
        let files: Vec<_> = old.map(|edit| edit.path().to_owned()).collect();
        if files.is_empty() || !old_tests::amendments(&self.edits, &self.before).is_empty() {
            return Ok(None);
        }
        let (tests, selection) = (Tests::Old, Selection::Files(&files));
        let crossed = self.cross(&CrossRun { tests, edits, selection, needs_settings: false })?;
        let fresh = self.fresh.iter().flat_map(|case| case.results(&self.after));
        let fresh = fresh.map(|test| test.family.clone()).collect();
        Ok(Some(OldTestsRun { files: Chosen::files(files), fresh, crossed }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::suite_run;

    #[test]
    fn it_counts_only_if_its_files_did_all_that_they_do_in_the_whole_suite() {
        let agrees = |control: &str| {
            let control = Some((Chosen::files(["a".to_owned()]), suite_run(control).into()));
            Rehearsal { control, ..Rehearsal::default() }
                .agrees_with(&suite_run("a:1=pass a:2=skip b:1=pass"))
        };
        assert!(agrees("a:1=pass a:2=skip"));
        for control in ["a:1=fail a:2=skip", "a:1=skip a:2=skip", "a:2=skip"] {
            assert!(!agrees(control), "{control}");
        }
    }

    #[test]
    fn old_forms_count_only_if_no_old_test_is_missing_or_skipped_for_being_cut_off() {
        let suite = suite_run("a:1=pass a:2=skip a:3=pass a:new=pass b:1=pass");
        let agrees = |run: &str| {
            let crossed = CrossRunResult { tree: Oid::of(b""), run: suite_run(run).into() };
            let fresh = [suite.tests[3].family.clone()].into();
            OldTestsRun { files: Chosen::files(["a".to_owned()]), fresh, crossed }
                .agrees_with(&suite)
        };
        assert!(agrees("a:1=pass a:2=skip a:3=pass"));
        for run in ["a:1=pass a:2=skip", "a:1=pass a:2=skip a:3=skip", "a:1=pass a:2=fail a:3=pass"]
        {
            assert!(!agrees(run), "{run}");
        }
    }

    #[test]
    fn a_wrong_value_on_the_old_code_may_come_from_being_cut_off() {
        assert!(only_lacks_code(&suite_run("a:1=pass")));
        assert!(!only_lacks_code(&suite_run("a:1=pass a:2=fail")));
    }
}
