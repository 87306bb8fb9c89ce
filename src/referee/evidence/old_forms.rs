//! Runs the old tests, as they were at the base, on the head's code.

use std::collections::BTreeSet;

use super::cross_run::{CrossRun, CrossRunResult, Tests};
use super::reruns::Reruns;
use super::test_side::{TestSide, keeps_to_itself};
use super::weakening::Weakening;
use crate::domain::{Code, Finding, Ruling, TestId, TestResult};
use crate::error::Result;
use crate::harness::Selection;
use crate::referee::Referee;
use crate::referee::rules::old_forms::{Evidence, OldForms};
use crate::referee::rules::old_tests::{self, Amendment};
use crate::referee::rules::{Edit, FileKind, regression, weakening};
use crate::text;

pub struct OldTests {
    pub ruling: Ruling,
    /// Tests that failed before and pass now, and whose old form was not seen to pass.
    pub unproved: BTreeSet<TestId>,
}

/// What one run of the old forms showed.
struct Outcome {
    crossed: CrossRunResult,
    /// It ran only these. `None` for the whole suite.
    files: Option<Vec<String>>,
    findings: Vec<Finding>,
    unproved: BTreeSet<TestId>,
}

impl Referee<'_> {
    /// No old test was changed to fit the code, skipped or dropped.
    pub fn old_tests(&self, side: &TestSide) -> Result<OldTests> {
        let allow_list = self.allow_list();
        // Support that may change stays as it is now, so that what it does to tests is accepted.
        let is_accepted =
            |it: &&Edit| it.before.tests.is_empty() && allow_list.covers(Some(it.path()), None);
        let (mut accepted, certain): (Vec<_>, Vec<_>) =
            side.certain.iter().copied().partition(is_accepted);
        let (also_accepted, possible): (Vec<_>, Vec<_>) =
            side.possible.iter().copied().partition(is_accepted);
        accepted.extend(also_accepted);

        let mut amendments = old_tests::amendments(&self.edits, &self.before);
        // Inline tests go with a source file that is deleted, though there is nothing to undo.
        let counts = |edit: &&Edit| edit.kind == FileKind::Source && edit.change.after.is_none();
        let undone = certain.iter().copied().chain(self.edits.iter().filter(counts));
        let undone: BTreeSet<_> = undone.map(Edit::path).collect();
        amendments.retain(|it| it.finding.path.as_deref().is_some_and(|it| undone.contains(it)));

        let mut outcome = self.try_old_forms(&certain, &amendments)?;
        let mut caught = self.judge_by_mutants(&certain, &amendments, &mut outcome)?;
        let Outcome { mut findings, mut unproved, .. } = outcome;
        findings.extend(self.support_of_left_out_tests(&amendments)?);
        findings.extend(self.bent_other_tests(&certain)?);
        if !possible.is_empty() {
            let undone = [certain, possible.clone()].concat();
            let mut outcome = self.run_old_forms(&undone, &amendments, None)?;
            let old = possible.iter().filter(|edit| edit.change.before.is_some());
            let helpers: Vec<_> = old.map(|edit| Amendment::of_support(edit)).collect();
            caught += self.judge_by_mutants(&undone, &helpers, &mut outcome)?;
            let is_new = |it: &&Finding| {
                let is_gone = it.code == Code::OldTestLost && it.failure.is_none();
                !is_gone && findings.iter().all(|told| it.test.is_none() || told.test != it.test)
            };
            let further = outcome.findings.iter().filter(is_new);
            findings.extend(further.map(|it| blamed_on(&possible, it)).collect::<Vec<_>>());
            unproved.extend(outcome.unproved);
        }
        findings.extend(accepted.iter().map(|edit| {
            let message = format!("{} was {}", edit.path(), edit.change.verb());
            Finding::new(Code::OldTestChanged, message).at(edit.path(), None)
        }));
        allow_list.accept(&mut findings);
        let evidence = match findings.iter().filter(|it| it.code == Code::ChangeAllowed).count() {
            0 if self.before.tests.is_empty() => String::new(),
            0 if caught > 0 => format!(
                "the edited ones pass in their old form, and the {} that those notice are still noticed",
                text::count(caught, "mutant")
            ),
            0 => "none is gone, skipped, or failing in its old form".to_owned(),
            count => format!("{} accepted", text::count(count, "change")),
        };
        Ok(OldTests { ruling: Ruling::new(evidence, findings), unproved })
    }

    /// Runs as few old tests as will do. Whatever a short run finds, the whole suite has to confirm.
    fn try_old_forms(&self, undone: &[&Edit], amendments: &[Amendment]) -> Result<Outcome> {
        if let Some(files) = self.files_concerned(undone, amendments) {
            let outcome = self.run_old_forms(undone, amendments, Some(files))?;
            if outcome.findings.iter().all(|it| it.code == Code::OldTestLost) {
                return Ok(outcome);
            }
        }
        self.run_old_forms(undone, amendments, None)
    }

    /// The changed files with old tests. `None` if the change may act on tests in other files.
    fn files_concerned(&self, undone: &[&Edit], amendments: &[Amendment]) -> Option<Vec<String>> {
        let is_local = undone.iter().all(|edit| keeps_to_itself(edit))
            && amendments.iter().all(|it| it.finding.test.is_some())
            && self.before.tests.iter().all(|test| test.file.is_some())
            && self.before.load_errors.is_empty()
            && self.mended().is_empty();
        let old = undone.iter().filter(|edit| edit.change.before.is_some());
        is_local.then(|| old.map(|edit| edit.path().to_owned()).collect())
    }

    fn run_old_forms(
        &self,
        undone: &[&Edit],
        amendments: &[Amendment],
        chosen_files: Option<Vec<String>>,
    ) -> Result<Outcome> {
        let files = chosen_files.as_deref();
        let selection = files.map_or(Selection::All, Selection::Files);
        // With no old file to run, nothing is undone, and the head's own run stands in.
        let edits = if files.is_some_and(<[String]>::is_empty) { &[] } else { undone };
        let needs_settings = !self.mended().is_empty();
        let crossed =
            self.cross(&CrossRun { tests: Tests::Old, edits, selection, needs_settings })?;
        let Self { edits, before, after, .. } = self;
        let run = &crossed.run;
        let unlisted = amendments.iter().filter(|it| it.families.is_empty());
        let inherited =
            &self.inherited(unlisted.filter_map(|it| it.old.as_ref()), run, &crossed.tree)?;
        let evidence = Evidence { edits, undone, amendments, before, after, run, files, inherited };
        let old_forms = OldForms::new(evidence);

        let failing = old_forms.failing().into_iter();
        let unedited = failing.filter(|(then, _)| files.is_none() && !old_forms.was_edited(then));
        let unedited: Vec<TestResult> = unedited.map(|(_, old_form)| old_form.clone()).collect();
        let step = self.step(&format!("old-forms/{}", crossed.tree));
        let failed_on = self.end_for(Tests::Old, &crossed.tree);
        let flaky = Reruns { step: &step, failed_on, selection }.flaky(&unedited, self.head)?;

        let mut findings = old_forms.findings(&flaky);
        findings.extend(flaky.iter().map(regression::flaky));
        let unproved = old_forms.unproved();
        Ok(Outcome { crossed, files: chosen_files, findings, unproved })
    }

    /// Tells a tidying from a weakening, for the edits that their old forms leave unquestioned.
    /// Returns how many mutants those notice.
    fn judge_by_mutants(
        &self,
        undone: &[&Edit],
        amendments: &[Amendment],
        Outcome { crossed, files, findings, .. }: &mut Outcome,
    ) -> Result<usize> {
        let Self { edits, before, after, .. } = self;
        let (run, files, inherited) = (&crossed.run, files.as_deref(), &BTreeSet::new());
        let evidence = Evidence { edits, undone, amendments, before, after, run, files, inherited };
        let (old_forms, allow_list) = (OldForms::new(evidence), self.allow_list());
        let is_open = |it: &&Amendment| {
            weakening::is_possible(it, edits)
                && !allow_list.covers_finding(&it.finding)
                && !old_forms.is_in_question(it, findings)
        };
        let open: Vec<_> = amendments.iter().filter(is_open).collect();
        let step = &self.step(&format!("weakening/{}", crossed.tree));
        let old = (self.end_for(Tests::Old, &crossed.tree), &**run);
        let judged = Weakening { step, old, new: (self.head, after), edits }.judge(&open)?;
        findings.retain(|finding| !old_forms.is_cleared(finding, &judged.tidied));
        old_forms.merge(findings, judged.findings);
        Ok(judged.caught)
    }
}

/// The same finding, where it shows only once files that may be the product's are undone too.
fn blamed_on(files: &[&Edit], finding: &Finding) -> Finding {
    if !finding.blocks() || finding.test.is_none() {
        return finding.clone();
    }
    let names = text::list(files.iter().map(|edit| edit.path()));
    let message = format!("{} (with the old {names}, which only tests name)", finding.message);
    Finding { message, ..finding.clone() }
        .hint("if that is part of the product, list it under `test.not_paths`; else restore it")
}
