//! The head's run against the base's.

use std::collections::BTreeSet;

use super::review::Review;
use crate::domain::{Code, Finding, Ruling, Status, TestResult};
use crate::error::Result;
use crate::phase::suite::Reruns;
use crate::referee::rules::{Case, regression};
use crate::text;

pub(super) struct Suite {
    pub ruling: Ruling,
    /// The run ended as it should, and every file that loaded before still does.
    pub is_whole: bool,
    /// The tests that passed at the base and no longer run.
    pub lost: Vec<Finding>,
    pub flaky: Vec<TestResult>,
}

impl Review<'_> {
    pub(super) fn suite(&self) -> Result<Suite> {
        let comparison = regression::compare(&self.expected, &self.after, &BTreeSet::new());
        let is_whole = comparison.broken.is_empty();
        let suspects = comparison.suspects.into_iter().cloned().collect();
        let reruns =
            Reruns { session: self.at_head(), stage: &self.stage, step: "head", tree: &self.head };
        let (flaky, blamed) = reruns.sort(suspects, &self.expected)?;
        let mut findings = comparison.broken;
        findings.extend(blamed.into_iter().map(|finding| self.retold(finding)));
        findings.extend(flaky.iter().map(regression::flaky));
        findings.extend(self.old_failures());
        if is_whole {
            findings.extend(self.moved().into_iter().chain(self.idle()));
        }
        let ruling = Ruling::new(regression::tally(&self.after), findings);
        Ok(Suite { ruling, is_whole, lost: comparison.lost, flaky })
    }

    /// A failure as a reviewer reads it: of a new test, or of one that used to pass.
    fn retold(&self, finding: Finding) -> Finding {
        let (Some(id), Some(failure)) = (&finding.test, &finding.failure) else { return finding };
        let passed = self.expected.passed().any(|test| test.id.0 == *id);
        let (code, what, hint) = if passed {
            (Code::Regression, "passed at the base, and fails now", finding.hint.as_str())
        } else {
            (Code::TestFails, "fails", "mend the code, or the test")
        };
        Finding::of_failure(code, &format!("{id} {what}"), failure).hint(hint)
    }

    fn old_failures(&self) -> Vec<Finding> {
        let (mut still, now) = (self.expected.clone(), &self.after);
        still.tests.retain(|old| now.failed().any(|test| test.id == old.id));
        still.load_errors.retain(|old| now.load_errors.iter().any(|it| it.file == old.file));
        regression::old_failures(&still)
    }

    fn moved(&self) -> Option<Finding> {
        let pairs = self.before.tests.iter().zip(&self.expected.tests);
        let moved: Vec<_> =
            pairs.filter(|(old, new)| old.id != new.id).map(|it| &it.1.id).collect();
        let count = text::count(moved.len(), "old test");
        let message = format!("{count} moved without a change: {}", text::list(&moved));
        (!moved.is_empty()).then(|| Finding::new(Code::TestMoved, message))
    }

    fn idle(&self) -> Option<Finding> {
        let is_idle = |case: &&Case| {
            case.results(&self.after).iter().all(|test| test.status == Status::Skipped)
                && case.results(&self.expected).is_empty()
        };
        let idle: Vec<_> = self.fresh.iter().filter(is_idle).map(Case::label).collect();
        let message = format!("new, but skipped or not collected: {}", text::list(&idle));
        (!idle.is_empty()).then(|| Finding::new(Code::TestIdle, message))
    }
}
