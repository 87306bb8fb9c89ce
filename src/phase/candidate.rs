//! From what an agent left to what would be committed: no litter, formatted, past the hook.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{RED, Session, Stage, Writes};
use crate::domain::{Change, Code, Finding, Oid};
use crate::error::Result;
use crate::process::Process;
use crate::referee::rules::FileKind;
use crate::referee::rules::lint::CheckRun;
use crate::stack::source;
use crate::text;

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
    let mut candidate = without_litter(session, stage, writes, work)?;
    if candidate.tree == stage.tree {
        return Ok(candidate);
    }
    if let Some(command) = &session.config.checks.format {
        format(session, stage, command, &mut candidate)?;
    }
    update_lock_files(session, stage, &mut candidate)?;
    if writes != Writes::Tests && session.workspace.has_pre_commit_hook()? {
        pass_hook(session, stage, &mut candidate)?;
        if candidate.hook.as_ref().is_some_and(|run| run.passed) {
            candidate.hook = refusal_of_stubs(session, stage, &candidate.tree)?.or(candidate.hook);
        }
    }
    // A person's amendment, the formatter or the hook may have brought one in.
    let (tree, leaks) = session.refuse_secrets(&stage.tree, &candidate.tree)?;
    candidate.tree = tree;
    candidate.notes.extend(leaks);
    Ok(candidate)
}

/// An agent that runs the tests leaves what they write. New data among frozen tests is either
/// that, or a golden file of the agent's own making: neither may be judged or committed.
pub(super) fn without_litter(
    session: &Session,
    stage: &Stage,
    writes: Writes,
    work: &Oid,
) -> Result<Candidate> {
    // The layout knows the runner's test folders only once it is open, and a replay opens nothing.
    session.runner()?;
    let mut candidate = Candidate { tree: work.clone(), hook: None, notes: Vec::new() };
    let (repo, layout, litter) = (session.repo(), session.layout(stage), &stage.proof.litter);
    let is_new_test_data = |change: &Change| {
        change.before.is_none()
            && layout.kind(&change.path) == FileKind::Test
            && !source::is_source_path(&change.path)
    };
    let changes = repo.changes(&stage.tree, &candidate.tree)?.into_iter();
    let dropped = changes.filter(|change| writes == Writes::Code && is_new_test_data(change));
    let dropped: BTreeSet<_> = dropped.map(|change| change.path).collect();
    let unknown = text::list(dropped.difference(litter));
    if !unknown.is_empty() {
        let message = format!("new files among the frozen tests were left out: {unknown}");
        let hint =
            format!("`git restore --source {} -- PATH` brings one back", candidate.tree.short());
        candidate.notes.push(Finding::new(Code::SetAside, message).hint(hint));
    }
    let is_litter = |path: &str| litter.contains(path) || dropped.contains(path);
    candidate.tree = repo.graft(&candidate.tree, &stage.tree, is_litter)?;
    Ok(candidate)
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
    let own = BTreeSet::from_iter(repo.changed_paths(&stage.tree, &candidate.tree)?);
    let formatted = session.workspace.peek()?;
    candidate.tree = repo.graft(&candidate.tree, &formatted, |path| own.contains(path))?;
    session.show(&stage.commit, &candidate.tree)?;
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
        let file = repo.root.join(&lock);
        session.run_check(command, Process::shell(command, file.parent().unwrap_or(&repo.root)))?;
        candidate.tree =
            repo.graft(&candidate.tree, &session.workspace.peek()?, |it| it == lock)?;
        session.workspace.show(&stage.commit, &candidate.tree)?;
    }
    Ok(())
}

/// Hooks that mend files often fail to say so, and pass when run again.
pub(super) fn pass_hook(session: &Session, stage: &Stage, candidate: &mut Candidate) -> Result<()> {
    session.show(&stage.commit, &candidate.tree)?;
    let _opened = session.open_git()?;
    for _ in 0..2 {
        let shown = candidate.tree.clone();
        // Red was committed without the hook, which has to see those files before they land.
        let hook = session.workspace.pre_commit_hook(&stage.base.0)?;
        let run = session.run_check("the pre-commit hook", hook)?;
        candidate.tree = left_by_hook(session, stage, &shown)?;
        session.show(&stage.commit, &candidate.tree)?;
        let is_settled = run.passed || candidate.tree == shown;
        candidate.hook = Some(run);
        if is_settled {
            break;
        }
    }
    Ok(())
}

/// What `tree` replaces of red's commit lands too, so a hook that scans for secrets has to see it.
/// A hook that also fails with those files empty only misses the code, as it would have at red.
fn refusal_of_stubs(session: &Session, stage: &Stage, tree: &Oid) -> Result<Option<CheckRun>> {
    let (repo, base, red) = (session.repo(), &stage.base.0, &stage.commit);
    if stage.commits.last().is_none_or(|last| last.phase != RED.name) {
        return Ok(None);
    }
    let replaced = repo.changed_paths(red, tree)?;
    let written = repo.changes(base, red)?.into_iter().filter(|change| change.after.is_some());
    let stubs: Vec<_> = written.map(|it| it.path).filter(|it| replaced.contains(it)).collect();
    if stubs.is_empty() {
        return Ok(None);
    }
    let _opened = session.open_git()?;
    let run_on = |staged: &Oid| {
        let hook = session.workspace.pre_commit_hook_on(base, staged, &stubs)?;
        let run = session.run_check("the pre-commit hook, on red's stubs", hook)?;
        session.show(red, tree).map(|()| run)
    };
    let run = run_on(red)?;
    let emptied: Vec<_> = stubs.iter().map(|path| (path.clone(), "")).collect();
    let is_about_them = !run.passed && run_on(&repo.overlay(tree, &emptied)?)?.passed;
    Ok(is_about_them.then_some(run))
}

/// `shown`, with what the hook changed or staged, and without what its tests wrote.
fn left_by_hook(session: &Session, stage: &Stage, shown: &Oid) -> Result<Oid> {
    let (repo, left) = (session.repo(), session.workspace.peek()?);
    let changes = repo.changes(shown, &left)?.into_iter();
    let edited = changes.filter(|change| change.before.is_some()).map(|change| change.path);
    let edited = edited.filter(|path| !stage.proof.litter.contains(path));
    let meant: BTreeSet<_> = edited.chain(session.workspace.staged_by_hook(shown)?).collect();
    repo.graft(shown, &left, |path| meant.contains(path))
}
