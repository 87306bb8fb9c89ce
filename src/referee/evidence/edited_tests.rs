//! Runs only the old tests that a change has edited, in both of their forms.

use std::collections::BTreeSet;

use super::cross_run::{CrossRun, Tests};
use crate::domain::{Finding, Status, TestResult};
use crate::error::Result;
use crate::harness::Selection;
use crate::referee::Referee;
use crate::referee::rules::old_forms::{Evidence, OldForms};
use crate::referee::rules::{old_tests, regression};

impl Referee<'_> {
    /// Those of the base's tests, which lie in `files`, that are skipped now or pass only in their
    /// new form. A test that fails in both forms may just need the others to run before it.
    pub fn plainly_bent_tests(&self, files: &[String]) -> Result<Vec<Finding>> {
        let Self { edits, before, after, .. } = self;
        if !regression::compare(&self.expected, after).broken.is_empty() {
            return Ok(Vec::new());
        }
        let (amendments, undone) =
            (&old_tests::amendments(edits, before), &self.test_side()?.certain);
        let selection = Selection::Tests(&before.tests);
        let old = CrossRun { tests: Tests::Old, edits: undone, selection, needs_settings: false };
        let (run, files, inherited) = (&self.cross(&old)?.run, Some(files), &BTreeSet::new());
        let evidence = Evidence { edits, undone, amendments, before, after, run, files, inherited };
        let mut findings = OldForms::new(evidence).findings(&[]);
        findings.retain(|finding| {
            let is_it = |test: &&TestResult| finding.test.as_ref() == Some(&test.id.0);
            let now = after.tests.iter().find(is_it);
            let is_bent = |now: &TestResult| {
                now.status == Status::Skipped || now.passed() && finding.failure.is_some()
            };
            finding.is_question()
                && before.tests.iter().any(|it| is_it(&it))
                && now.is_some_and(is_bent)
        });
        Ok(findings)
    }
}
