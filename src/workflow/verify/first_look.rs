//! A look at the edited test files alone, which can refuse a bent test before any whole suite has run.

use std::collections::BTreeSet;

use super::Range;
use crate::domain::{Finding, SuiteRun, Task};
use crate::error::{ErrorKind, Result};
use crate::harness::Selection;
use crate::referee::rules::{Edit, FileKind, Layout, old_tests};
use crate::referee::{End, Lab, Referee, Submission};
use crate::session::{RunLab, Session, TaskState};

/// The gate of its findings. They are not all that may be wrong.
pub const FIRST_LOOK: &str = "edited tests";

/// Finding nothing clears nothing. So whatever keeps it from running is left to the whole judgement.
pub(super) fn bent_tests(session: &Session, range: &Range) -> Result<Vec<Finding>> {
    match look(session, range) {
        Err(error) if error.kind != ErrorKind::Interrupted => Ok(Vec::new()),
        found => found,
    }
}

fn look(session: &Session, range: &Range) -> Result<Vec<Finding>> {
    let (repo, layout) = (session.repo(), Layout::new(&session.config.test, Vec::new()));
    let (base, head) = (repo.tree_of(&range.base)?, repo.tree_of(&range.head)?);
    let changes = repo.changes(&base, &head)?.into_iter();
    let edits: Vec<_> = changes.map(|change| layout.edit(change, |_, _| None)).collect();
    let files = files_with_edited_tests(&edits);
    // With another manifest, the head may need a runner of its own.
    if files.is_empty() || edits.iter().any(|edit| edit.kind == FileKind::Manifest) {
        return Ok(Vec::new());
    }
    let session = &session.with_runner_of(&base)?;
    let start = (range.base.clone(), base.clone());
    let state = &TaskState::unmeasured(session, Task::default(), start)?;
    let lab = &RunLab { session, state };
    // A runner picks single tests only by the results of an earlier run.
    let mut before = lab.test("first-look/base", &base, Selection::Files(&files))?;
    let amendments = old_tests::amendments(&edits, &before).into_iter();
    let families: BTreeSet<_> =
        amendments.filter(|it| it.old.is_some()).flat_map(|it| it.families).collect();
    before.tests.retain(|test| families.contains(&test.family));
    let edited = before.tests.clone();
    if edited.is_empty() {
        return Ok(Vec::new());
    }
    let submission = Submission {
        step: "first-look".into(),
        base: End { lab, tree: &base },
        head: End { lab, tree: &head },
        before: before.into(),
        task_text: "",
        allow: Vec::new(),
    };
    Referee::of_some_tests(submission, Selection::Tests(&edited))?.plainly_bent_tests(&files)
}

fn files_with_edited_tests(edits: &[Edit]) -> Vec<String> {
    let mut amendments = old_tests::amendments(edits, &SuiteRun::default());
    amendments.retain(|amendment| !amendment.is_move);
    let is_amended = |edit: &&Edit| {
        let mut old = amendments.iter().filter_map(|amendment| amendment.old.as_ref());
        edit.change.after.is_some() && old.any(|test| test.file == edit.path())
    };
    edits.iter().filter(is_amended).map(|edit| edit.path().to_owned()).collect()
}
