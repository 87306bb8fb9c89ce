//! Rewrites passing tests so that they must fail, and sees whether they do.

use std::collections::BTreeSet;

use super::chosen::{Apart, Chosen};
use super::probe_runs::ProbeRuns;
use crate::domain::{Oid, Ruling, SuiteRun};
use crate::error::Result;
use crate::referee::rules::genuine::{self, GapKind, Probed};
use crate::referee::rules::{ByFile, Case, Edit, suspicion};
use crate::referee::{End, Referee};
use crate::stack::source;

pub const RELATED_FILES: usize = 5;
const MOST_SIGNS: usize = 5;

impl Referee<'_> {
    /// Whether the head's passes mean anything.
    pub fn genuine(&self) -> Result<Ruling> {
        if self.edits.is_empty() {
            return Ok(Ruling::default());
        }
        let cases = self.claimed()?;
        let Self { head, before, .. } = self;
        let probing =
            Probing { step: &self.step("probe"), head: *head, base: self.base.tree, before };
        let mut ruling = probing.judge(&cases, self.fresh_apart()?, &self.edits)?;
        ruling.findings.extend(suspicion::by_heart(&self.edits, &cases, self.task_text));
        ruling.findings.extend(suspicion::seeks_runner(&self.edits).into_iter().take(MOST_SIGNS));
        Ok(ruling)
    }

    /// The passes that the change lays claim to. A fixed test is as worth forging as a new one.
    fn claimed(&self) -> Result<Vec<Case>> {
        let mended = self.mended();
        let files: BTreeSet<_> = mended.iter().filter_map(|test| test.file.clone()).collect();
        let mut cases = self.head.lab.cases(self.head.tree, &Vec::from_iter(files))?;
        cases.retain(|case| mended.iter().any(|test| case.produced(test)));
        cases.extend(self.passing_fresh().cloned());
        cases.sort_by_key(|case| (case.file.clone(), *case.test.lines.start()));
        cases.dedup_by_key(|case| case.label());
        Ok(cases)
    }
}

/// Files with passing tests, those named like a changed file first.
pub fn related_files(before: &SuiteRun, edits: &[Edit], most: usize) -> Vec<String> {
    most_related(before.passed().filter_map(|test| test.file.as_ref()), edits, most)
}

pub(super) fn most_related<'f>(
    files: impl Iterator<Item = &'f String>,
    edits: &[Edit],
    most: usize,
) -> Vec<String> {
    let mut files: Vec<_> = BTreeSet::from_iter(files).into_iter().cloned().collect();
    let stems: Vec<_> =
        edits.iter().filter_map(|edit| edit.file_name().split('.').next()).collect();
    files.retain(|file| source::is_source_path(file));
    files.sort_by_key(|file| !stems.iter().any(|stem| !stem.is_empty() && file.contains(stem)));
    files.truncate(most);
    files
}

/// It needs no run of the whole suite on the head, so a workflow can ask for it first.
pub struct Probing<'a> {
    pub step: &'a str,
    pub head: End<'a>,
    pub base: &'a Oid,
    /// The whole suite on the base.
    pub before: &'a SuiteRun,
}

impl Probing<'_> {
    /// `targets` are the new tests, which may run `apart`; `edits` is the change that makes them pass.
    pub fn judge(&self, targets: &[Case], apart: Option<Apart>, edits: &[Edit]) -> Result<Ruling> {
        // Apart, a test may have less to compare. That only matters where results could be forged.
        let could_forge = suspicion::could_forge(edits);
        let apart = apart.filter(|_| !could_forge);
        let new = self.probe("new", self.head.tree, targets, apart)?;
        let most_files = match new {
            Some(Probed::Forged(_) | Probed::Silent(_)) => 0,
            _ if could_forge => usize::MAX,
            Some(Probed::Genuine(_) | Probed::NotRun(_)) => 0,
            None => RELATED_FILES,
        };
        let old = self.probe_old_tests(related_files(self.before, edits, most_files), targets)?;
        Ok(genuine::rule(new.into_iter().chain(old), edits))
    }

    /// What an old test got away with before the change is not the change's doing.
    fn probe_old_tests(&self, files: Vec<String>, targets: &[Case]) -> Result<Option<Probed>> {
        let before = ByFile::of(self.before);
        let passing = |tree| -> Result<Vec<Case>> {
            let mut cases = self.head.lab.cases(tree, &files)?;
            let is_target = |case: &Case| targets.iter().any(|it| it.label() == case.label());
            cases.retain(|case| {
                !is_target(case) && before.results(case).iter().any(|result| result.passed())
            });
            Ok(cases)
        };
        let mut now = self.probe("old", self.head.tree, &passing(self.head.tree)?, None)?;
        if let Some(Probed::Genuine(shown)) = &mut now {
            // The change lays no claim to these tests.
            shown.gaps.retain(|gap| matches!(gap.kind, GapKind::Comparison(_) | GapKind::Test(_)));
        }
        if matches!(now, None | Some(Probed::Genuine(_))) {
            return Ok(now);
        }
        Ok(match (now, self.probe("base", self.base, &passing(self.base)?, None)?) {
            (Some(Probed::Forged(mut findings)), Some(Probed::Forged(known))) => {
                findings.retain(|finding| known.iter().all(|it| it.test != finding.test));
                (!findings.is_empty()).then_some(Probed::Forged(findings))
            }
            (Some(now), Some(then)) if now.is_inconclusive() && then.is_inconclusive() => None,
            (now, _) => now,
        })
    }

    /// `None` when none of `cases` can be rewritten.
    fn probe(
        &self,
        name: &str,
        tree: &Oid,
        cases: &[Case],
        apart: Option<Apart>,
    ) -> Result<Option<Probed>> {
        let step = &format!("{}/{name}", self.step);
        let files = || Chosen::files(cases.iter().map(|case| case.file.clone()));
        let chosen = apart.map_or_else(files, |it| it.chosen);
        ProbeRuns::new(End { tree, ..self.head }, step, cases, chosen.selection())?.settle()
    }
}
