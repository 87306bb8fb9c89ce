//! How much of the changed code the new tests run. It is reported, and refuses nothing.

use super::trial::Trial;
use super::{Flow, Session, Stage};
use crate::domain::Oid;
use crate::error::Result;
use crate::referee::rules::{self, Edit, FileKind, Ruling};
use crate::runner::Selection;

pub(super) fn gate(trial: &mut Trial) -> Flow<Ruling> {
    let Trial { session, stage, .. } = *trial;
    Ok(changed_code(
        session,
        stage,
        &trial.step("coverage"),
        &trial.tree,
        &trial.edits,
        &trial.target_files(),
    )?)
}

pub fn changed_code(
    session: &Session,
    stage: &Stage,
    step: &str,
    tree: &Oid,
    edits: &[Edit],
    test_files: &[String],
) -> Result<Ruling> {
    if !session.config.test.coverage
        || test_files.is_empty()
        || edits.iter().all(|edit| edit.kind != FileKind::Source)
    {
        return Ok(Ruling::default());
    }
    Ok(rules::coverage::report(
        edits,
        &session.coverage(step, stage, tree, Selection::Files(test_files))?,
    ))
}
