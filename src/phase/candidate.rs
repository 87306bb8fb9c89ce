//! Turns an agent's work into what would be committed: drops the files that test runs wrote, then
//! runs the formatter and the pre-commit hook.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::domain::{Change, Code, Finding, Oid};
use crate::error::Result;
use crate::process::Process;
use crate::referee::rules::FileKind;
use crate::referee::rules::lint::CheckRun;
use crate::session::{RED_PHASE, Session, TaskState, Writes};
use crate::stack::source;
use crate::text;

#[derive(Serialize, Deserialize)]
pub struct Candidate {
    pub tree: Oid,
    /// How the pre-commit hook ended, if it ran.
    pub hook: Option<CheckRun>,
    pub notes: Vec<Finding>,
}

pub(super) fn prepare(
    session: &Session,
    state: &TaskState,
    writes: Writes,
    work: &Oid,
) -> Result<Candidate> {
    let mut candidate = without_test_artifacts(session, state, writes, work)?;
    if candidate.tree == state.tree {
        return Ok(candidate);
    }
    if let Some(command) = &session.config.checks.format {
        format(session, state, command, &mut candidate)?;
    }
    update_lock_files(session, state, &mut candidate)?;
    if writes != Writes::Tests && session.workspace.has_pre_commit_hook()? {
        pass_hook(session, state, &mut candidate)?;
        if candidate.hook.as_ref().is_some_and(|run| run.passed) {
            candidate.hook = refusal_of_stubs(session, state, &candidate.tree)?.or(candidate.hook);
        }
    }
    // A person's amendment, the formatter or the hook may have brought one in.
    let (tree, leaks) = session.refuse_secrets(&state.tree, &candidate.tree)?;
    candidate.tree = tree;
    candidate.notes.extend(leaks);
    Ok(candidate)
}

/// An agent that runs the tests leaves what they write. New data among frozen tests is either
/// that, or a golden file of the agent's own making: neither may be judged or committed.
pub(super) fn without_test_artifacts(
    session: &Session,
    state: &TaskState,
    writes: Writes,
    work: &Oid,
) -> Result<Candidate> {
    // The layout knows the runner's test folders only once it is open, and a replay opens nothing.
    session.runner()?;
    let mut candidate = Candidate { tree: work.clone(), hook: None, notes: Vec::new() };
    let (repo, layout, test_artifacts) =
        (session.repo(), session.layout(state), &state.proof.test_artifacts);
    let is_new_test_data = |change: &Change| {
        change.before.is_none()
            && layout.kind(&change.path) == FileKind::Test
            && !source::is_source_path(&change.path)
    };
    let changes = repo.changes(&state.tree, &candidate.tree)?.into_iter();
    let dropped = changes.filter(|change| writes == Writes::Code && is_new_test_data(change));
    let dropped: BTreeSet<_> = dropped.map(|change| change.path).collect();
    let unknown = text::list(dropped.difference(test_artifacts));
    if !unknown.is_empty() {
        let message = format!("new files among the frozen tests were left out: {unknown}");
        let hint =
            format!("`git restore --source {} -- PATH` brings one back", candidate.tree.short());
        candidate.notes.push(Finding::new(Code::SetAside, message).hint(hint));
    }
    let is_artifact = |path: &str| test_artifacts.contains(path) || dropped.contains(path);
    candidate.tree = repo.graft(&candidate.tree, &state.tree, is_artifact)?;
    Ok(candidate)
}

/// Keeps the formatter's changes to the role's own files only, so that the commit stays small.
fn format(
    session: &Session,
    state: &TaskState,
    command: &str,
    candidate: &mut Candidate,
) -> Result<()> {
    let repo = session.repo();
    session.check_out_tree(&state.commit, &candidate.tree)?;
    let run = session.run_check(command, Process::shell(command, &repo.root))?;
    let own = BTreeSet::from_iter(repo.changed_paths(&state.tree, &candidate.tree)?);
    let formatted = session.workspace.current_tree()?;
    candidate.tree = repo.graft(&candidate.tree, &formatted, |path| own.contains(path))?;
    session.check_out_tree(&state.commit, &candidate.tree)?;
    if !run.passed {
        // Mostly a syntax error, of which the tests give the better account.
        candidate.notes.push(Finding::new(Code::CheckUnavailable, run.failure().message));
    }
    Ok(())
}

/// A lock file that lags behind its manifest would be rewritten by everyone's next test run.
fn update_lock_files(
    session: &Session,
    state: &TaskState,
    candidate: &mut Candidate,
) -> Result<()> {
    let (repo, layout) = (session.repo(), session.layout(state));
    let changed = repo.changed_paths(&state.tree, &candidate.tree)?;
    if changed.iter().all(|path| layout.kind(path) != FileKind::Manifest) {
        return Ok(());
    }
    for lock in repo.files(&candidate.tree)? {
        let Some(command) = session.runner()?.lock_step(&lock) else { continue };
        session.check_out_tree(&state.commit, &candidate.tree)?;
        // If it fails, the tests do too, and give the better account.
        let file = repo.root.join(&lock);
        session.run_check(command, Process::shell(command, file.parent().unwrap_or(&repo.root)))?;
        candidate.tree =
            repo.graft(&candidate.tree, &session.workspace.current_tree()?, |it| it == lock)?;
        session.workspace.check_out_tree(&state.commit, &candidate.tree)?;
    }
    Ok(())
}

/// Hooks that fix files often fail to say so, and pass when run again.
pub fn pass_hook(session: &Session, state: &TaskState, candidate: &mut Candidate) -> Result<()> {
    session.check_out_tree(&state.commit, &candidate.tree)?;
    let _opened = session.open_git()?;
    for _ in 0..2 {
        let before_hook = candidate.tree.clone();
        // Red was committed without the hook, which has to see those files before they land.
        let hook = session.workspace.pre_commit_hook(&state.base.0)?;
        let run = session.run_check("the pre-commit hook", hook)?;
        candidate.tree = left_by_hook(session, state, &before_hook)?;
        session.check_out_tree(&state.commit, &candidate.tree)?;
        let is_settled = run.passed || candidate.tree == before_hook;
        candidate.hook = Some(run);
        if is_settled {
            break;
        }
    }
    Ok(())
}

/// What `tree` replaces of red's commit lands too, so a hook that scans for secrets has to see it.
/// A hook that also fails with those files empty only misses the code, as it would have at red.
fn refusal_of_stubs(session: &Session, state: &TaskState, tree: &Oid) -> Result<Option<CheckRun>> {
    let (repo, base, red) = (session.repo(), &state.base.0, &state.commit);
    if state.commits.last().is_none_or(|last| last.phase != RED_PHASE) {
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
        session.check_out_tree(red, tree).map(|()| run)
    };
    let run = run_on(red)?;
    let emptied: Vec<_> = stubs.iter().map(|path| (path.clone(), "")).collect();
    let is_about_them = !run.passed && run_on(&repo.overlay(tree, &emptied)?)?.passed;
    Ok(is_about_them.then_some(run))
}

/// `before_hook`, with what the hook changed or staged, and without what its tests wrote.
fn left_by_hook(session: &Session, state: &TaskState, before_hook: &Oid) -> Result<Oid> {
    let (repo, left) = (session.repo(), session.workspace.current_tree()?);
    let changes = repo.changes(before_hook, &left)?.into_iter();
    let edited = changes.filter(|change| change.before.is_some()).map(|change| change.path);
    let edited = edited.filter(|path| !state.proof.test_artifacts.contains(path));
    let meant: BTreeSet<_> = edited.chain(session.workspace.staged_by_hook(before_hook)?).collect();
    repo.graft(before_hook, &left, |path| meant.contains(path))
}
