//! Commits of documents that provegreen wrote itself. No gate judges them; the hooks still do.

use crate::domain::{Oid, Report};
use crate::error::{Error, Result};
use crate::phase::candidate::{self, Candidate};
use crate::phase::{Phase, message};
use crate::session::{Session, Stage};
use crate::workflow::phases::GREEN;

const DOCS: Phase = Phase { name: "docs", commit_type: Some("docs"), ..GREEN };

/// What becomes of the changes that the pre-commit hook makes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HookEdits {
    Kept,
    Dropped,
}

/// Commits the stage's tree, and moves the stage onto that commit.
pub fn commit(session: &Session, step: &str, stage: &mut Stage, edits: HookEdits) -> Result<()> {
    stage.tree =
        session.journal.step(&format!("{step}/hook"), || past_the_hook(session, stage, edits))?;
    if stage.tree == session.repo().tree_of(&stage.commit)? {
        return Ok(());
    }
    message::commit(session, step, &DOCS, stage, &Report::default())
}

/// A hook that fails without the documents too, as one that runs the tests may, is not about them.
fn past_the_hook(session: &Session, stage: &Stage, edits: HookEdits) -> Result<Oid> {
    if !session.workspace.has_pre_commit_hook()? {
        return Ok(stage.tree.clone());
    }
    let hooked = |tree: Oid| -> Result<_> {
        let mut candidate = Candidate { tree, hook: None, notes: Vec::new() };
        candidate::pass_hook(session, stage, &mut candidate)?;
        Ok((candidate.tree, candidate.hook.filter(|run| !run.passed)))
    };
    let (tree, refusal) = hooked(stage.tree.clone())?;
    if let Some(run) = refusal
        && hooked(session.repo().tree_of(&stage.commit)?)?.1.is_none()
    {
        return Err(Error::broken(run.failure().message, "mend that, then `provegreen resume`"));
    }
    let own = session.repo().changed_paths(&stage.commit, &stage.tree)?;
    let is_kept = |path: &str| edits == HookEdits::Kept && own.iter().any(|it| it == path);
    session.repo().graft(&stage.tree, &tree, is_kept)
}
