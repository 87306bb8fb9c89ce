//! The tests that fail on the base's code and pass on the head's.

use std::collections::BTreeSet;

use super::crossing::{Crossed, Tests};
use super::identity;
use super::review::{Baseline, Review};
use crate::domain::{Code, Finding, Ruling, Status, SuiteRun, TestResult};
use crate::error::Result;
use crate::phase::measure;
use crate::phase::suite::Reruns;
use crate::referee::rules::{self, Case, Edit};
use crate::text;

/// How often an old test has to fail again on the base's code, since it may do so by chance.
const RERUNS: usize = 2;

impl Review<'_> {
    pub(super) fn proof(
        &self,
        test_side: &[&Edit],
        flaky: &[TestResult],
        require_red: bool,
    ) -> Result<(Ruling, Vec<String>)> {
        let flaws = rules::red::sound(&self.edits).findings.into_iter();
        let mut findings: Vec<_> =
            flaws.map(|it| Finding { code: Code::Suspicious, ..it }).collect();
        findings.extend(rules::unread::caveat(&self.edits));
        let mut proved = match self.baseline {
            Baseline::Absent => self.after.passed().filter(|it| !self.is_hollow(it)).collect(),
            _ => self.failing_on_the_base(&self.cross(Tests::New, test_side)?, &mut findings)?,
        };
        proved.retain(|test| flaky.iter().all(|it| it.id != test.id));
        if proved.is_empty() {
            let code = if require_red { Code::NothingProved } else { Code::Unproved };
            findings.push(Finding::new(code, self.why_unproved()));
            return Ok((Ruling::new("", findings), Vec::new()));
        }
        let count = text::count(proved.len(), "test");
        let evidence = format!("{count} failed on the base's code and passed on the head's");
        let proved = proved.iter().map(|test| test.id.to_string()).collect();
        Ok((Ruling::new(evidence, findings), proved))
    }

    pub(super) fn coverage(&self) -> Result<Ruling> {
        let mut files: Vec<_> = self.passing_fresh().map(|case| case.file.clone()).collect();
        files.dedup();
        measure::changed_code(
            self.at_head(),
            &self.stage,
            "coverage",
            &self.head,
            &self.edits,
            &files,
        )
    }

    fn why_unproved(&self) -> &'static str {
        if self.edits.is_empty() {
            return "the range changes no file, so there is nothing to prove";
        }
        "no test fails on the base's code and passes on the head's"
    }

    fn failing_on_the_base(
        &self,
        Crossed { tree, run }: &Crossed,
        notes: &mut Vec<Finding>,
    ) -> Result<Vec<&TestResult>> {
        if let Some(unsound) = rules::unsound(run) {
            let message = format!("more may be proved; on the base's code, {}", unsound.message);
            notes.push(Finding::new(Code::CheckUnavailable, message));
        }
        let there = identity::counterparts(&self.after, run);
        let known: BTreeSet<_> = self.expected.tests.iter().map(|test| &test.family).collect();
        let mended: BTreeSet<_> = self.mended().map(|test| &test.id).collect();
        let is_new = |test: &TestResult| !known.contains(&test.family) || self.was_edited(test);

        let (mut failing, mut old) = (Vec::new(), Vec::new());
        for test in self.after.passed() {
            let fails = match there.get(&test.id) {
                Some(there) => there.failure().is_some(),
                None if self.is_hollow(test) => false,
                None => (is_new(test) || mended.contains(&test.id)) && self.cannot_run(test, run),
            };
            failing.extend(fails.then_some(test));
            old.extend(there.get(&test.id).filter(|_| fails && !is_new(test)).copied().cloned());
        }
        let reruns = Reruns { session: self.at_head(), stage: &self.stage, step: "proof", tree };
        let lucky = reruns.take("again", RERUNS, tree, &mut old, TestResult::passed)?;
        notes.extend(lucky.iter().map(rules::regression::flaky));
        let is_lucky = |it: &TestResult| lucky.iter().any(|lucky| lucky.id == it.id);
        failing.retain(|test| !there.get(&test.id).is_some_and(|it| is_lucky(it)));
        Ok(failing)
    }

    /// Whether a test has no result in `run` for want of the head's code: its file does not load,
    /// or it lives in a module that the base lacks.
    fn cannot_run(&self, test: &TestResult, run: &SuiteRun) -> bool {
        if let Some(error) = rules::hiding(run, test.file.as_deref()) {
            return !self.is_about_manifests(error);
        }
        let mut neighbours = run.tests.iter().filter(|it| it.file == test.file).peekable();
        let is_skipped =
            neighbours.peek().is_some() && neighbours.all(|it| it.status == Status::Skipped);
        let has_relatives = run.tests.iter().any(|it| it.family == test.family);
        rules::unsound(run).is_none() && !is_skipped && !has_relatives
    }

    /// Whether an old test was edited where it stands. One that only moved was not.
    fn was_edited(&self, test: &TestResult) -> bool {
        self.case_of(test).is_some() && self.before.tests.iter().any(|it| it.family == test.family)
    }

    /// Its text shows that it checks nothing, so that it proves nothing by failing to load.
    fn is_hollow(&self, test: &TestResult) -> bool {
        self.case_of(test).is_some_and(|case| case.test.flaw.is_some())
    }

    fn case_of(&self, test: &TestResult) -> Option<&Case> {
        self.fresh.iter().find(|case| case.produced(test))
    }
}
