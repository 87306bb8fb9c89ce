//! Moving the user's branch, once every gate has passed on what it will hold.

use std::time::{Duration, Instant};

use crate::domain::{Code, Commit, Finding, Oid};
use crate::error::{Error, Result};
use crate::gate::suite;
use crate::harness::Selection;
use crate::journal::{Event, Outcome, Stop, Watcher};
use crate::lock::Lock;
use crate::process;
use crate::referee::rules;
use crate::session::{BaselineCache, Flow, RunLab, Session, TaskState};
use crate::workspace::Repo;

/// Returns the commits as they landed. `name` is unique in the run.
pub(super) fn land(session: &Session, name: &str, state: &TaskState) -> Flow<Vec<Commit>> {
    let (journal, workspace) = (session.journal, session.workspace);
    let _turn = lock_landing(&workspace.checkout, journal.watcher)?;
    for round in (1..).take_while(|_| !state.commits.is_empty()) {
        let step = format!("{name}/{round}");
        let tip: Oid = journal.step(&format!("{step}/tip"), || workspace.user_branch_tip())?;
        let moved = (tip != state.base.0).then(|| move_onto(session, &step, state, &tip));
        let commits = match moved.transpose()?.unwrap_or_else(|| Ok(state.commits.clone())) {
            Ok(commits) => commits,
            Err(findings) => {
                session.pause(&format!("{step}/pause"), &state.commit, refusal(state, findings))?;
                continue;
            }
        };
        let has_landed = journal.step_with_events::<_, Error>(&step, || {
            journal.sync()?;
            let has_landed =
                workspace.land(&tip, commits.last().map_or(&tip, |commit| &commit.sha))?;
            let landed =
                Event::Landed { branch: workspace.start.branch.clone(), commits: commits.clone() };
            Ok((has_landed, has_landed.then_some(landed).into_iter().collect()))
        })?;
        if has_landed {
            session.tell_of_new_packages(&format!("{step}/packages"), &state.tree)?;
            session.save_baseline_cache();
            return Ok(commits);
        }
    }
    Ok(Vec::new())
}

/// Runs of one checkout land one at a time, and none starts while another lands.
pub(super) fn lock_landing(checkout: &Repo, watcher: &dyn Watcher) -> Result<Lock> {
    let mut remark_at = Some(Instant::now() + Duration::from_secs(3));
    loop {
        if let Some(lock) = Lock::take(&checkout.state().join("landing"))? {
            return Ok(lock);
        }
        if remark_at.take_if(|at| *at <= Instant::now()).is_some() {
            watcher.remark("waiting for another run of this checkout to land or start");
        }
        process::sleep(Duration::from_millis(10))?;
    }
}

fn refusal(state: &TaskState, findings: Vec<Finding>) -> Stop {
    let findings = findings.into_iter().map(|it| Finding { phase: Some("land".into()), ..it });
    let by_hand = format!("git cherry-pick {}..{}", state.base.0.short(), state.commit.short());
    Stop::new(Outcome::Refused, findings.collect())
        .or(by_hand, "bring the proven commits over yourself")
        .or("provegreen resume", "try to land again")
}

/// Repeats the commits on a branch that has moved, and runs the whole suite on the result.
fn move_onto(
    session: &Session,
    step: &str,
    state: &TaskState,
    tip: &Oid,
) -> Result<Result<Vec<Commit>, Vec<Finding>>> {
    let branch = &session.workspace.start.branch;
    let picked: Result<Vec<Commit>, String> =
        session.journal.step(&format!("{step}/pick"), || pick(session, state, tip))?;
    let commits = match picked {
        Ok(commits) => commits,
        Err(files) => {
            let message =
                format!("`{branch}` moved during the run, and now conflicts with it in {files}");
            return Ok(Err(vec![Finding::new(Code::LandingFailed, message)]));
        }
    };
    let last = commits.last().map_or(tip, |commit| &commit.sha).clone();
    let (theirs, combined) = (session.repo().tree_of(tip)?, session.repo().tree_of(&last)?);
    let mut moved = TaskState { commit: last, tree: combined.clone(), ..state.clone() };
    moved.proof.suite_tree = theirs.clone();
    let their_step = format!("{step}/theirs");
    session.use_cached_baseline(
        BaselineCache::OfTasks,
        &their_step,
        &(moved.commit.clone(), theirs.clone()),
        &[],
    )?;
    let before = session.test(&their_step, &moved, &theirs, Selection::All)?.run;
    let (lab, step_of_both) = (RunLab { session, state: &moved }, format!("{step}/combined"));
    let referee = suite::ask(&lab, step_of_both, &combined, before.into(), &moved.proof.approved)?;
    let (ruling, _) = suite::judge(&lab, &referee, &combined)?;
    let mut findings = ruling.findings;
    findings.extend(rules::unsound(&referee.before));
    findings.retain(Finding::blocks);
    if !findings.is_empty() {
        let message =
            format!("`{branch}` moved during the run, and the suite fails on the two together");
        findings.insert(0, Finding::new(Code::LandingFailed, message));
        return Ok(Err(findings));
    }
    let message = format!(
        "`{branch}` moved during the run; the commits were moved onto it ({})",
        ruling.evidence
    );
    session.journal.emit_once(
        &format!("{step}/moved"),
        vec![Event::Noted(Finding::new(Code::BranchMoved, message))],
    )?;
    Ok(Ok(commits))
}

/// Repeats the state's commits on `tip`. `Err` inside names the files that conflict.
pub(super) fn pick(
    session: &Session,
    state: &TaskState,
    tip: &Oid,
) -> Result<Result<Vec<Commit>, String>> {
    let (log, timeout) = (session.new_log("land")?, session.config.budget.commit_timeout);
    let mut commits = Vec::<Commit>::new();
    for commit in &state.commits {
        let onto = commits.last().map_or(tip, |last| &last.sha).clone();
        match session.workspace.pick(&commit.sha, &onto, &log, timeout)? {
            // Another run of the same task has landed this very change.
            Ok(sha) if sha == onto => {}
            Ok(sha) => commits.push(Commit { sha, ..commit.clone() }),
            Err(conflicts) => return Ok(Err(conflicts)),
        }
    }
    Ok(Ok(commits))
}
