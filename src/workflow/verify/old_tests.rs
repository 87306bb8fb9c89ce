//! The tests that passed at the base and are gone, skipped, or fail as they were on the new code.

use super::crossing::{Crossed, Tests};
use super::identity;
use super::leave::Allowance;
use super::review::{Baseline, Review};
use crate::domain::{Code, Finding, Ruling, Status, SuiteRun, TestResult};
use crate::error::Result;
use crate::phase::red;
use crate::referee::rules::old_tests::{self, Amendment};
use crate::referee::rules::{self, Edit};
use crate::runner::Selection;
use crate::text;

impl Review<'_> {
    pub(super) fn old_tests(
        &self,
        test_side: &[&Edit],
        lost: Vec<Finding>,
        flaky: &[TestResult],
    ) -> Result<Ruling> {
        if self.baseline == Baseline::Absent {
            return Ok(Ruling::default());
        }
        let leave = Allowance::new(&self.at_head().options.allow, &self.before);
        // Support that may change stays as it is now, so that what it does to tests is accepted.
        let is_accepted = |it: &&Edit| it.before.tests.is_empty() && leave.covers_file(it.path());
        let (accepted, edits): (Vec<_>, Vec<_>) = test_side.iter().copied().partition(is_accepted);
        let mut bent = self.bent(&edits, flaky)?;
        let mut findings: Vec<_> = lost.into_iter().map(|it| as_lost(it, &mut bent)).collect();
        findings.extend(self.shutdown.clone().into_iter().chain(bent));
        findings.extend(accepted.iter().map(|edit| {
            let message = format!("{} was {}", edit.path(), edit.change.verb());
            Finding::new(Code::OldTestChanged, message).at(edit.path(), None)
        }));
        let evidence = match findings.len() {
            0 => "none is gone, skipped, or failing in its old form".to_owned(),
            count => format!("{} accepted with --allow", text::count(count, "change")),
        };
        let idle = leave.without_effect(&findings);
        let judged =
            findings.into_iter().map(|it| if leave.covers(&it) { red::allowed(it) } else { it });
        Ok(Ruling::new(evidence, judged.chain(idle)))
    }

    /// Runs the old version of `edits` on the head's code.
    fn bent(&self, edits: &[&Edit], flaky: &[TestResult]) -> Result<Vec<Finding>> {
        let mut amendments = old_tests::amendments(&self.edits, &self.before);
        amendments
            .retain(|it| edits.iter().any(|edit| it.finding.path.as_deref() == Some(edit.path())));
        if self.baseline == Baseline::Partial {
            return Ok(amendments.into_iter().map(|it| it.finding).collect());
        }
        // New files of tests leave the old ones as they were.
        let is_addition =
            |edit: &&Edit| edit.change.before.is_none() && !edit.after.tests.is_empty();
        if amendments.is_empty() && edits.iter().all(is_addition) {
            return Ok(Vec::new());
        }
        let crossed = self.cross(Tests::Old, edits)?;
        let mut findings = self.failing_as_they_were(&crossed, flaky)?;
        findings.extend(amendments.into_iter().filter_map(|it| self.untried(it, &crossed.run)));
        Ok(findings)
    }

    fn failing_as_they_were(
        &self,
        crossed: &Crossed,
        flaky: &[TestResult],
    ) -> Result<Vec<Finding>> {
        let there = identity::counterparts(&self.before, &crossed.run);
        // What fails at the head too is a regression, and has been reported as one.
        let is_reported =
            |test: &TestResult| self.after.failed().chain(flaky).any(|it| it.id == test.id);
        let mut failing: Vec<_> = self
            .before
            .passed()
            .filter_map(|test| Some((test, there.get(&test.id)?.failure()?)))
            .filter(|(test, _)| !is_reported(test))
            .collect();
        let is_edited = |test: &TestResult| {
            let mut in_file = self.fresh.iter().filter(|it| Some(&it.file) == test.file.as_ref());
            in_file.any(|case| test.names.ends_with(&case.test.names))
        };
        if !failing.iter().all(|(test, _)| is_edited(test)) {
            let again = self.at_base().test(
                "old-tests/again",
                &self.stage,
                &crossed.tree,
                Selection::All,
            )?;
            let again = identity::counterparts(&self.before, &again.run);
            failing.retain(|(test, _)| !again.get(&test.id).is_some_and(|it| it.passed()));
        }
        let finding = |(test, failure): (&TestResult, _)| {
            let what = format!("{}, as it was at the base, fails on the new code", test.id);
            let finding = Finding::of_failure(Code::OldTestChanged, &what, failure).about(&test.id);
            match &test.file {
                Some(file) if finding.path.as_ref() != Some(file) => finding.at(file, test.line),
                _ => finding,
            }
        };
        Ok(failing.into_iter().map(finding).collect())
    }

    /// An edit is in question if a test that it may act on could not be run in its old form.
    fn untried(&self, amendment: Amendment, run: &SuiteRun) -> Option<Finding> {
        let ran = |test: &TestResult| {
            run.tests.iter().any(|it| it.family == test.family && it.status != Status::Skipped)
        };
        let Amendment { finding, families, .. } = amendment;
        let own: Vec<_> = self.before.passed().filter(|it| it.file == finding.path).collect();
        let is_affected = |test: &&TestResult| match finding.test {
            Some(_) => families.contains(&test.family),
            None => own.is_empty() || own.contains(test),
        };
        let has_moved = |test: &TestResult| self.expected.tests.iter().all(|it| it.id != test.id);
        let why = |test: &TestResult| {
            let error = rules::hiding(run, test.file.as_deref()).map(|it| it.failure.summary());
            let is_unexplained = finding.test.is_some() && !has_moved(test);
            let unexplained = is_unexplained.then(|| "it is skipped, or not collected".to_owned());
            error.or_else(|| Some(rules::unsound(run)?.message)).or(unexplained)
        };
        let why = self.before.passed().filter(is_affected).filter(|it| !ran(it)).find_map(why)?;
        let message =
            format!("{}, and its old form does not run on the new code: {why}", finding.message);
        Some(Finding { message, ..finding })
    }
}

/// One finding for a test that no longer runs, with what `bent` knows of it taken from there.
fn as_lost(lost: Finding, bent: &mut Vec<Finding>) -> Finding {
    let finding = Finding {
        path: lost.path,
        test: lost.test,
        ..Finding::new(Code::OldTestLost, lost.message)
    };
    let same = bent.extract_if(.., |it| it.test == finding.test).last();
    match same.and_then(|it| it.failure) {
        Some(failure) => Finding {
            message: format!("{}; as it was, it fails: {}", finding.message, failure.summary()),
            failure: Some(failure),
            ..finding
        },
        None => finding,
    }
}
