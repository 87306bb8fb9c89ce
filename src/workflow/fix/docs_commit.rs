//! Commits of documents that provegreen wrote itself. No gate judges them; the hooks still do.

use crate::domain::{Oid, Report};
use crate::error::{Error, Result};
use crate::phase::candidate::{self, Candidate};
use crate::phase::{Phase, message};
use crate::session::{Session, TaskState};
use crate::workflow::phases::GREEN;

const DOCS: Phase = Phase { name: "docs", commit_type: Some("docs"), ..GREEN };

/// What becomes of the changes that the pre-commit hook makes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HookEdits {
    Kept,
    Dropped,
}

/// Commits the state's tree, and moves the state onto that commit.
pub fn commit(
    session: &Session,
    step: &str,
    state: &mut TaskState,
    report: &Report,
    edits: HookEdits,
) -> Result<()> {
    state.tree =
        session.journal.step(&format!("{step}/hook"), || past_the_hook(session, state, edits))?;
    if state.tree == session.repo().tree_of(&state.commit)? {
        return Ok(());
    }
    message::commit(session, step, &DOCS, state, report)
}

/// A hook that fails without the documents too, as one that runs the tests may, is not about them.
fn past_the_hook(session: &Session, state: &TaskState, edits: HookEdits) -> Result<Oid> {
    if !session.workspace.has_pre_commit_hook()? {
        return Ok(state.tree.clone());
    }
    let hooked = |tree: Oid| -> Result<_> {
        let mut candidate = Candidate { tree, hook: None, notes: Vec::new() };
        candidate::pass_hook(session, state, &mut candidate)?;
        Ok((candidate.tree, candidate.hook.filter(|run| !run.passed)))
    };
    let (tree, refusal) = hooked(state.tree.clone())?;
    if let Some(run) = refusal
        && hooked(session.repo().tree_of(&state.commit)?)?.1.is_none()
    {
        return Err(Error::broken(run.failure().message, "fix that, then `provegreen resume`"));
    }
    let own = session.repo().changed_paths(&state.commit, &state.tree)?;
    let is_kept = |path: &str| edits == HookEdits::Kept && own.iter().any(|it| it == path);
    session.repo().graft(&state.tree, &tree, is_kept)
}
