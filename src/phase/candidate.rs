//! From what an agent left to what would be committed: no litter, formatted, past the hook.

use serde::{Deserialize, Serialize};

use super::{Session, Stage, Writes};
use crate::domain::{Code, Finding, Oid};
use crate::error::Result;
use crate::gate::FileKind;
use crate::gate::lint::CheckRun;
use crate::process::Process;
use crate::{source, text};

#[derive(Serialize, Deserialize)]
pub(super) struct Candidate {
    pub tree: Oid,
    /// How the pre-commit hook ended, if it ran.
    pub hook: Option<CheckRun>,
    pub notes: Vec<Finding>,
}

pub(super) fn prepare(
    session: &Session,
    stage: &Stage,
    writes: Writes,
    work: &Oid,
) -> Result<Candidate> {
    let mut candidate = Candidate { tree: work.clone(), hook: None, notes: Vec::new() };
    drop_litter(session, stage, writes, &mut candidate)?;
    if candidate.tree == stage.tree {
        return Ok(candidate);
    }
    if let Some(command) = &session.config.checks.format {
        format(session, stage, command, &mut candidate)?;
    }
    update_lock_files(session, stage, &mut candidate)?;
    if writes != Writes::Tests && session.workspace.has_pre_commit_hook()? {
        pass_hook(session, stage, &mut candidate)?;
    }
    Ok(candidate)
}

/// An agent that runs the tests leaves what they write. New data among frozen tests is either
/// that, or a golden file of the agent's own making: neither may be judged or committed.
fn drop_litter(
    session: &Session,
    stage: &Stage,
    writes: Writes,
    candidate: &mut Candidate,
) -> Result<()> {
    let (repo, layout) = (session.repo(), session.layout(stage));
    let added =
        repo.changes(&stage.tree, &candidate.tree)?.into_iter().filter(|it| it.before.is_none());
    let is_test_data =
        |path: &String| layout.kind(path) == FileKind::Test && !source::is_source_path(path);
    let is_unknown = |path: &String| writes == Writes::Code && !stage.proof.litter.contains(path);
    let dropped: Vec<_> = added.map(|it| it.path).filter(is_test_data).filter(is_unknown).collect();
    let is_litter =
        |path: &str| stage.proof.litter.contains(path) || dropped.iter().any(|it| it == path);
    candidate.tree = repo.graft(&candidate.tree, &stage.tree, is_litter)?;
    if !dropped.is_empty() {
        let message =
            format!("new files among the frozen tests were left out: {}", text::list(dropped));
        candidate.notes.push(Finding::new(Code::SetAside, message));
    }
    Ok(())
}

/// Keeps the formatter's changes to the role's own files only, so that the commit stays small.
fn format(
    session: &Session,
    stage: &Stage,
    command: &str,
    candidate: &mut Candidate,
) -> Result<()> {
    let repo = session.repo();
    session.show(&stage.commit, &candidate.tree)?;
    let run = session.run_check(command, Process::shell(command, &repo.root))?;
    let own = repo.changed_paths(&stage.tree, &candidate.tree)?;
    candidate.tree = repo.graft(&candidate.tree, &session.workspace.peek()?, |path| {
        own.iter().any(|it| it == path)
    })?;
    session.put_back("the formatter", &stage.commit, &candidate.tree)?;
    if !run.passed {
        // Mostly a syntax error, of which the tests give the better account.
        candidate.notes.push(Finding::new(Code::CheckUnavailable, run.failure().message));
    }
    Ok(())
}

/// A lock file that lags behind its manifest would be rewritten by everyone's next test run.
fn update_lock_files(session: &Session, stage: &Stage, candidate: &mut Candidate) -> Result<()> {
    let (repo, layout) = (session.repo(), session.layout(stage));
    let changed = repo.changed_paths(&stage.tree, &candidate.tree)?;
    if changed.iter().all(|path| layout.kind(path) != FileKind::Manifest) {
        return Ok(());
    }
    for lock in repo.files(&candidate.tree)? {
        let Some(command) = session.runner()?.lock_step(&lock) else { continue };
        session.show(&stage.commit, &candidate.tree)?;
        // If it fails, the tests do too, and give the better account.
        session.run_check(command, Process::shell(command, &repo.root))?;
        candidate.tree =
            repo.graft(&candidate.tree, &session.workspace.peek()?, |it| it == lock)?;
        session.workspace.show(&stage.commit, &candidate.tree)?;
    }
    Ok(())
}

/// Hooks that mend files often fail to say so, and pass when run again.
fn pass_hook(session: &Session, stage: &Stage, candidate: &mut Candidate) -> Result<()> {
    let repo = session.repo();
    session.show(&stage.commit, &candidate.tree)?;
    for _ in 0..2 {
        let shown = candidate.tree.clone();
        let run = session.run_check("the pre-commit hook", session.workspace.pre_commit_hook()?)?;
        let (staged, left) = (repo.staged_paths(&shown)?, session.workspace.peek()?);
        let changes = repo.changes(&shown, &left)?.into_iter();
        let meant = changes.filter(|it| {
            staged.contains(&it.path)
                || it.before.is_some() && !stage.proof.litter.contains(&it.path)
        });
        let meant: Vec<_> = meant.map(|it| it.path).collect();
        candidate.tree = repo.graft(&shown, &left, |path| meant.iter().any(|it| it == path))?;
        session.put_back("the pre-commit hook", &stage.commit, &candidate.tree)?;
        let is_settled = run.passed || candidate.tree == shown;
        candidate.hook = Some(run);
        if is_settled {
            break;
        }
    }
    Ok(())
}
