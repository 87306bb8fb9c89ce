//! Whether the head's passes mean anything.

use std::collections::BTreeSet;

use super::review::Review;
use crate::domain::{Code, Finding, Ruling, TestResult};
use crate::error::Result;
use crate::phase::probe::Probing;
use crate::referee::rules::{self, Case, suspicion};
use crate::source::{self, SmellKind};

const MOST_SIGNS: usize = 5;

impl Review<'_> {
    pub(super) fn genuine(&self) -> Result<Ruling> {
        if self.edits.is_empty() {
            return Ok(Ruling::default());
        }
        let cases = self.claimed()?;
        let probing = Probing {
            session: self.at_head(),
            stage: &self.stage,
            step: "probe",
            tree: &self.head,
            before: &self.before,
        };
        let mut ruling = probing.judge(&cases, &self.edits)?;
        let signs = suspicion::signs(&self.edits, &cases);
        let acts_on_the_runner = signs.iter().any(|sign| sign.kind == SmellKind::SeeksRunner)
            || self.edits.iter().any(|it| it.settings_changed && source::is_source_path(it.path()));
        // With nothing in the commits to stop it, a probe that does not run is our own fault.
        let is_ours = |it: &&mut Finding| it.code == Code::ResultsUnreadable && !acts_on_the_runner;
        for finding in ruling.findings.iter_mut().filter(is_ours) {
            *finding = Finding::new(Code::CheckUnavailable, finding.message.clone());
        }
        let telling = signs.into_iter().filter(|sign| sign.is_telling());
        ruling.findings.extend(telling.take(MOST_SIGNS).map(|sign| sign.note));
        Ok(ruling)
    }

    /// The tests that failed at the base and pass at the head.
    pub(super) fn mended(&self) -> impl Iterator<Item = &TestResult> {
        let failed: BTreeSet<_> = self.expected.failed().map(|test| &test.id).collect();
        let unloaded =
            |test: &TestResult| rules::hiding(&self.expected, test.file.as_deref()).is_some();
        self.after.passed().filter(move |test| failed.contains(&test.id) || unloaded(test))
    }

    /// The passes that the commits lay claim to. A mended test is as worth forging as a new one.
    fn claimed(&self) -> Result<Vec<Case>> {
        let mended: Vec<_> = self.mended().collect();
        let files: BTreeSet<_> = mended.iter().filter_map(|test| test.file.clone()).collect();
        let mut cases = self.at_head().cases(&self.stage, &self.head, &Vec::from_iter(files))?;
        cases.retain(|case| mended.iter().any(|test| case.produced(test)));
        cases.extend(self.passing_fresh().cloned());
        cases.sort_by_key(|case| (case.file.clone(), *case.test.lines.start()));
        cases.dedup_by_key(|case| case.label());
        Ok(cases)
    }
}
