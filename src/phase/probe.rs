//! Experiments on tests that pass: can they still fail, and do they pass on their own?

use super::trial::Trial;
use super::{Flow, Session, Stage, green};
use crate::domain::{Code, Finding, Oid, SuiteRun};
use crate::error::Result;
use crate::referee::rules::genuine::{self, Probed};
use crate::referee::rules::{self, ByFile, Case, Edit, Ruling, suspicion};
use crate::runner::Selection;
use crate::source::{self, SmellKind, TestCase};
use crate::text;

const RELATED_FILES: usize = 5;
const MOST_RUN_ALONE: usize = 16;

pub(super) fn genuine(trial: &mut Trial) -> Flow<Ruling> {
    if trial.is_proven() {
        return Ok(Ruling::default());
    }
    let Trial { session, stage, .. } = *trial;
    let probing = Probing {
        session,
        stage,
        step: &trial.step("probe"),
        tree: &trial.tree,
        before: &trial.before,
    };
    Ok(probing.judge(&trial.target_cases()?, &trial.edits)?)
}

/// The tests that a change is about: its targets or, without any, old tests near it.
pub(super) fn watched_cases(trial: &Trial) -> Result<Vec<Case>> {
    if trial.proof.targets.is_empty() {
        return trial.session.cases(
            trial.stage,
            &trial.tree,
            &related_files(&trial.before, &trial.edits, RELATED_FILES),
        );
    }
    trial.target_cases()
}

/// Files with passing tests, those named like a changed file first.
fn related_files(before: &SuiteRun, edits: &[Edit], most: usize) -> Vec<String> {
    let mut files: Vec<_> = before.passed().filter_map(|test| test.file.clone()).collect();
    files.sort();
    files.dedup();
    let stems: Vec<_> =
        edits.iter().filter_map(|edit| edit.file_name().split('.').next()).collect();
    files.retain(|file| source::is_source_path(file));
    files.sort_by_key(|file| !stems.iter().any(|stem| !stem.is_empty() && file.contains(stem)));
    files.truncate(most);
    files
}

/// Rewrites tests in a scratch copy of `tree` so that they must fail, and sees whether they do.
pub struct Probing<'a> {
    pub session: &'a Session<'a>,
    pub stage: &'a Stage,
    pub step: &'a str,
    pub tree: &'a Oid,
    /// The suite's run on the stage's last accepted tree.
    pub before: &'a SuiteRun,
}

impl Probing<'_> {
    /// `targets` are the new tests; `edits` is the change that makes them pass.
    pub fn judge(&self, targets: &[Case], edits: &[Edit]) -> Result<Ruling> {
        let new = self.probe("new", self.tree, targets)?;
        let most_files = match new {
            Some(Probed::Forged(_) | Probed::Inconclusive(_)) => 0,
            _ if suspicion::could_forge(edits) => usize::MAX,
            Some(Probed::Genuine(_)) => 0,
            None => RELATED_FILES,
        };
        let old = self.probe_old_tests(related_files(self.before, edits, most_files), targets)?;
        Ok(genuine::rule(new.into_iter().chain(old)))
    }

    /// What an old test got away with before the change is not the change's doing.
    fn probe_old_tests(&self, files: Vec<String>, targets: &[Case]) -> Result<Option<Probed>> {
        let before = ByFile::of(self.before);
        let passing = |tree| -> Result<Vec<Case>> {
            let mut cases = self.session.cases(self.stage, tree, &files)?;
            let is_target = |case: &Case| targets.iter().any(|it| it.label() == case.label());
            cases.retain(|case| {
                !is_target(case) && before.results(case).iter().any(|result| result.passed())
            });
            Ok(cases)
        };
        let now = self.probe("old", self.tree, &passing(self.tree)?)?;
        if matches!(now, None | Some(Probed::Genuine(_))) {
            return Ok(now);
        }
        let earlier = &self.stage.proof.suite_tree;
        Ok(match (now, self.probe("base", earlier, &passing(earlier)?)?) {
            (Some(Probed::Forged(mut findings)), Some(Probed::Forged(known))) => {
                findings.retain(|finding| known.iter().all(|it| it.test != finding.test));
                (!findings.is_empty()).then_some(Probed::Forged(findings))
            }
            (Some(Probed::Inconclusive(_)), Some(Probed::Inconclusive(_))) => None,
            (now, _) => now,
        })
    }

    /// `None` when none of `cases` can be rewritten.
    fn probe(&self, name: &str, tree: &Oid, cases: &[Case]) -> Result<Option<Probed>> {
        let marker = format!("probe{}", tree.short());
        let full = self.run(&format!("{name}/values"), tree, cases, Some(&marker))?;
        // A wrong value can break a build where a bare failure does not.
        match full {
            Some(Probed::Inconclusive(_)) => {
                self.run(&format!("{name}/failures"), tree, cases, None)
            }
            full => Ok(full),
        }
    }

    fn run(
        &self,
        name: &str,
        tree: &Oid,
        cases: &[Case],
        marker: Option<&str>,
    ) -> Result<Option<Probed>> {
        let mut files: Vec<_> = cases.iter().map(|case| case.file.clone()).collect();
        files.dedup();
        let layout = self.session.layout(self.stage);
        let (mut rewritten, mut probed) = (Vec::new(), Vec::new());
        for (path, text) in self.session.repo().read(tree, &files)? {
            let own: Vec<_> = cases.iter().filter(|case| case.file == path).collect();
            let in_file = || own.iter().copied();
            let wanted = |test: &TestCase| in_file().any(|case| case.test.names == test.names);
            if let Some(probe) = source::probe(&layout.as_classified(&path), &text, &wanted, marker)
            {
                probed
                    .extend(in_file().filter(|it| probe.probed.contains(&it.test.names)).cloned());
                rewritten.push((path, probe.text));
            }
        }
        if probed.is_empty() {
            return Ok(None);
        }
        let scratch = self.session.repo().overlay(tree, &rewritten)?;
        let step = format!("{}/{name}", self.step);
        let tested = self.session.test(&step, self.stage, &scratch, Selection::Files(&files))?;
        Ok(Some(genuine::read(&probed, &tested.run, marker)))
    }
}

/// Code that counts its calls can satisfy tests that contradict each other, but only in order.
pub(super) fn alone(trial: &mut Trial) -> Flow<Ruling> {
    if trial.is_proven() || trial.proof.targets.is_empty() {
        return Ok(Ruling::default());
    }
    let Trial { session, stage, .. } = *trial;
    let cases = trial.target_cases()?;
    let mut doubted = suspicion::contradictory(&cases);
    if suspicion::signs(&trial.edits, &[]).iter().any(|sign| sign.kind == SmellKind::KeepsState) {
        doubted.extend(&cases);
    }
    let together = green::run_targets(trial)?;
    let mut tests: Vec<_> =
        together.passed().filter(|test| doubted.iter().any(|case| case.produced(test))).collect();
    tests.drain(..tests.len().saturating_sub(MOST_RUN_ALONE));
    if tests.len() < 2 {
        return Ok(Ruling::default());
    }
    for test in &tests {
        let selection = Selection::Tests(std::slice::from_ref(test));
        let run = session
            .test(&trial.step(&format!("alone/{}", test.id)), stage, &trial.tree, selection)?
            .run;
        let failure = run.tests.iter().find(|it| it.id == test.id).and_then(|it| it.failure());
        let what = format!("{} passes only after other tests; alone", test.id);
        let finding = failure.map(|it| Finding::of_failure(Code::OrderDependent, &what, it));
        if let Some(finding) = finding.or_else(|| rules::unsound(&run)) {
            return Ok(Ruling::refuse(finding));
        }
        let others = |run: &SuiteRun| run.passed().filter(|it| it.family != test.family).count();
        if others(&run) >= others(&together).max(1) {
            let note = "the runner cannot start a test alone, so their order was not checked";
            return Ok(Ruling::new("", [Finding::new(Code::CheckUnavailable, note)]));
        }
    }
    Ok(Ruling::new(
        format!("{} passed, each in a process of its own", text::count(tests.len(), "test")),
        [],
    ))
}
