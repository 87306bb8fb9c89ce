//! The short experiments on the changed test files, made while the head's whole suite runs.
//!
//! They run cut off from all that tests could share. So their results stand for ordinary ones only
//! if those files do there just what they do in the whole suite.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::discriminant;
use std::sync::Arc;

use super::cross_run::{CrossRun, CrossRunResult, Tests};
use crate::domain::{Cause, Ending, Oid, Status, SuiteRun, TestResult};
use crate::error::Result;
use crate::harness::Selection;
use crate::referee::rules::{Edit, old_tests};
use crate::referee::{End, Referee, Submission};

#[derive(Default)]
pub struct Rehearsal {
    files: Vec<String>,
    /// Those files on the head.
    control: Arc<SuiteRun>,
    /// The trees whose tests may have failed only for being cut off.
    pub doubted: Vec<Oid>,
}

impl Rehearsal {
    pub fn make(base: End, head: End, with_coverage: bool) -> Result<Self> {
        let (step, before, task_text, allow) = Default::default();
        let submission = Submission { step, base, head, before, task_text, allow };
        let mut referee = Referee::with_results(submission, || Ok(SuiteRun::default()))?;
        let files: BTreeSet<_> = referee.test_side()?.files().map(str::to_owned).collect();
        if files.is_empty() || referee.fresh.is_empty() {
            return Ok(Self::default());
        }
        let files = Vec::from_iter(files);
        let selection = Selection::Files(&files);
        referee.after = head.lab.test("", head.tree, selection)?.into();
        referee.genuine()?;
        let (side, mut doubted) = (referee.test_side()?, Vec::new());
        if side.is_local() {
            let (tests, edits) = (Tests::New, &side.certain);
            let crossed =
                referee.cross(&CrossRun { tests, edits, selection, needs_settings: false })?;
            doubted.extend((!only_lacks_code(&crossed.run)).then_some(crossed.tree));
            doubted.extend(referee.rehearse_old_forms(edits)?);
        }
        if with_coverage {
            referee.coverage()?;
        }
        Ok(Self { files, control: referee.after, doubted })
    }

    /// `suite` is the whole one on the head, run in the ordinary way.
    pub fn agrees_with(&self, suite: &SuiteRun) -> bool {
        let is_chosen = |test: &&TestResult| test.file.iter().any(|it| self.files.contains(it));
        let [apart, together] = [&*self.control, suite].map(|run| {
            let tests = run.tests.iter().filter(is_chosen);
            tests.map(|test| (&test.id, discriminant(&test.status))).collect::<BTreeMap<_, _>>()
        });
        self.control.ending == Ending::Finished
            && self.control.load_errors.is_empty()
            && apart == together
    }
}

impl Referee<'_> {
    /// Returns their tree if they did not pass. An edited test might pass in its old form only for
    /// being cut off, so this is for a change that just adds tests.
    fn rehearse_old_forms(&self, edits: &[&Edit]) -> Result<Option<Oid>> {
        let old = edits.iter().filter(|edit| edit.change.before.is_some());
        let files: Vec<_> = old.map(|edit| edit.path().to_owned()).collect();
        if files.is_empty() || !old_tests::amendments(&self.edits, &self.before).is_empty() {
            return Ok(None);
        }
        let (tests, selection) = (Tests::Old, Selection::Files(&files));
        let CrossRunResult { tree, run } =
            self.cross(&CrossRun { tests, edits, selection, needs_settings: false })?;
        Ok((run.failed().next().is_some() || !run.load_errors.is_empty()).then_some(tree))
    }
}

/// The old code may have needed a server where the new does not, so other failures prove nothing.
fn only_lacks_code(run: &SuiteRun) -> bool {
    let failures = run.tests.iter().filter_map(|test| match &test.status {
        Status::Failed(cause, _) => Some(cause),
        Status::Passed | Status::Skipped => None,
    });
    let mut causes = failures.chain(run.load_errors.iter().map(|error| &error.cause));
    causes.all(|cause| matches!(cause, Cause::MissingOwnName | Cause::UnknownName | Cause::Stub))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::suite_run;

    #[test]
    fn it_counts_only_if_its_files_did_all_that_they_do_in_the_whole_suite() {
        let agrees = |control: &str| {
            let (files, control) = (vec!["a".to_owned()], suite_run(control).into());
            Rehearsal { files, control, doubted: Vec::new() }
                .agrees_with(&suite_run("a:1=pass a:2=skip b:1=pass"))
        };
        assert!(agrees("a:1=pass a:2=skip"));
        for control in ["a:1=fail a:2=skip", "a:1=skip a:2=skip", "a:2=skip"] {
            assert!(!agrees(control), "{control}");
        }
    }

    #[test]
    fn a_wrong_value_on_the_old_code_may_come_from_being_cut_off() {
        assert!(only_lacks_code(&suite_run("a:1=pass")));
        assert!(!only_lacks_code(&suite_run("a:1=pass a:2=fail")));
    }
}
