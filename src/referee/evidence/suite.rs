//! The head's run of the whole suite against the base's.

use std::collections::BTreeSet;

use super::reruns::Reruns;
use crate::domain::{Code, Finding, Ruling, Status, SuiteRun, TestResult};
use crate::error::Result;
use crate::harness::Selection;
use crate::referee::Referee;
use crate::referee::rules::{ByFile, Case, regression};
use crate::text;

pub struct WholeSuite {
    pub ruling: Ruling,
    /// The run ended as it should, and every file that loaded before still does.
    pub is_sound: bool,
    pub flaky: Vec<TestResult>,
}

impl Referee<'_> {
    /// Nothing fails that did not before. `may_fail` picks tests that nobody has set out to pass.
    pub fn whole_suite(&self, may_fail: impl Fn(&TestResult) -> bool) -> Result<WholeSuite> {
        let comparison = regression::compare(&self.expected, &self.after);
        if !comparison.broken.is_empty() {
            let ruling = Ruling::new("", comparison.broken);
            return Ok(WholeSuite { ruling, is_sound: false, flaky: Vec::new() });
        }
        let (tests, suspects): (Vec<_>, Vec<_>) =
            comparison.suspects.into_iter().cloned().partition(may_fail);
        let flaky = self.flaky_among(&suspects)?;
        let blamed = suspects.iter().filter(|test| !flaky.contains(test));
        let mut findings: Vec<_> =
            blamed.filter_map(|test| regression::failing(test, &self.expected)).collect();

        let old_failures = regression::still_failing(&self.expected, &self.after);
        if findings.is_empty() && !old_failures.is_empty() {
            findings.extend(self.doubt_about(&old_failures)?);
        }
        findings.extend(self.other_tests()?);
        findings.extend(flaky.iter().map(regression::flaky).chain(old_failures));
        findings.extend(regression::old_failures(&SuiteRun { tests, ..SuiteRun::default() }));
        findings.extend(self.moved().into_iter().chain(self.idle()));
        let has_passes = self.after.passed().next().is_some();
        let evidence = if has_passes { regression::tally(&self.after) } else { String::new() };
        Ok(WholeSuite { ruling: Ruling::new(evidence, findings), is_sound: true, flaky })
    }

    /// The tests that ran at the base and no longer do.
    pub fn lost(&self) -> Vec<Finding> {
        let mut lost = regression::lost(&self.expected, &self.after);
        self.allow_list().accept(&mut lost);
        lost
    }

    /// A new test has to pass every time, so only old ones can be excused.
    fn flaky_among(&self, suspects: &[TestResult]) -> Result<Vec<TestResult>> {
        let old: BTreeSet<_> = self.expected.passed().map(|test| &test.family).collect();
        let old: Vec<_> = suspects.iter().filter(|it| old.contains(&it.family)).cloned().collect();
        let step = self.step("head");
        Reruns { step: &step, failed_on: self.head, selection: Selection::All }
            .flaky(&old, self.base)
    }

    /// An old failure hides whatever else goes wrong in that test. So if the project's own command
    /// passes at the base, the failure is provegreen's doing, and that command has to pass again.
    fn doubt_about(&self, old_failures: &[Finding]) -> Result<Option<Finding>> {
        let [base, head] = [self.base, self.head]
            .map(|end| move || end.lab.passes_plainly(&format!("plain/{}", end.tree), end.tree));
        if base()? != Some(true) {
            return Ok(None);
        }
        let command = self.head.lab.test_command()?;
        let tests = text::list(old_failures.iter().filter_map(|it| it.test.as_ref()));
        let ours = format!("only in provegreen's own runs did this fail before: {tests}");
        Ok(Some(match head()? {
            Some(true) => {
                let message = format!("`{command}` passes before and after the change; {ours}");
                Finding::new(Code::CheckUnavailable, message)
            }
            _ => Finding::new(
                Code::Regression,
                format!("`{command}` passed before, and does not now; {ours}"),
            )
            .hint(format!("run `{command}`, and restore what it says is broken")),
        }))
    }

    fn moved(&self) -> Option<Finding> {
        let pairs = self.before.tests.iter().zip(&self.expected.tests);
        let moved: Vec<_> =
            pairs.filter(|(old, new)| old.id != new.id).map(|it| &it.1.id).collect();
        let count = text::count(moved.len(), "old test");
        let message = format!("{count} only moved or got a new name: {}", text::list(&moved));
        (!moved.is_empty()).then(|| Finding::new(Code::TestMoved, message))
    }

    fn idle(&self) -> Option<Finding> {
        let (then, now) = (ByFile::of(&self.expected), ByFile::of(&self.after));
        let is_idle = |case: &&Case| {
            now.results(case).iter().all(|test| test.status == Status::Skipped)
                && then.results(case).is_empty()
        };
        let idle: Vec<_> = self.fresh.iter().filter(is_idle).map(Case::label).collect();
        let message = format!("new, but skipped or not collected: {}", text::list(&idle));
        (!idle.is_empty()).then(|| Finding::new(Code::TestIdle, message))
    }
}
