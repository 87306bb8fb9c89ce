//! Moving the user's branch, once every gate has passed on what it will hold.

use crate::domain::{Code, Commit, Finding, Oid};
use crate::error::{Error, Result};
use crate::gate;
use crate::journal::{Event, Outcome, Stop};
use crate::phase::{Flow, Session, Stage, suite};
use crate::runner::Selection;

pub(super) fn land(session: &Session, stage: &Stage) -> Flow<()> {
    let (journal, workspace) = (session.journal, session.workspace);
    for round in (1..).take_while(|_| !stage.commits.is_empty()) {
        let step = format!("land/{round}");
        let tip: Oid = journal.step(&format!("{step}/tip"), || workspace.home_tip())?;
        let commits = if tip == stage.base.0 {
            Ok(stage.commits.clone())
        } else {
            move_onto(session, &step, stage, &tip)?
        };
        let commits = match commits {
            Ok(commits) => commits,
            Err(findings) => {
                let findings =
                    findings.into_iter().map(|it| Finding { phase: Some("land".into()), ..it });
                let stop = Stop::new(Outcome::Refused, findings.collect())
                    .or(
                        format!(
                            "git cherry-pick {}..{}",
                            stage.base.0.short(),
                            stage.commit.short()
                        ),
                        "bring the proven commits over yourself",
                    )
                    .or("provegreen resume", "try to land again");
                session.pause(&format!("{step}/pause"), &stage.commit, stop)?;
                continue;
            }
        };
        let has_landed = journal.step_with_events::<_, Error>(&step, || {
            let has_landed =
                workspace.land(&tip, commits.last().map_or(&tip, |commit| &commit.sha))?;
            let landed = Event::Landed { branch: workspace.start.branch.clone(), commits };
            Ok((has_landed, has_landed.then_some(landed).into_iter().collect()))
        })?;
        if has_landed {
            break;
        }
    }
    Ok(())
}

/// Repeats the commits on a branch that has moved, and runs the whole suite on the result.
fn move_onto(
    session: &Session,
    step: &str,
    stage: &Stage,
    tip: &Oid,
) -> Result<Result<Vec<Commit>, Vec<Finding>>> {
    let branch = &session.workspace.start.branch;
    let picked: Result<Vec<Commit>, String> =
        session.journal.step(&format!("{step}/pick"), || pick(session, stage, tip))?;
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
    let mut moved = Stage { commit: last, tree: combined.clone(), ..stage.clone() };
    moved.proof.suite_tree = theirs.clone();
    let before = session.test(&format!("{step}/theirs"), &moved, &theirs, Selection::All)?.run;
    let (ruling, _) =
        suite::judge(session, &moved, &format!("{step}/combined"), &combined, &before)?;
    let mut findings = ruling.findings;
    findings.extend(gate::unsound(&before));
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
    session.journal.tell_once(
        &format!("{step}/moved"),
        vec![Event::Noted(Finding::new(Code::BranchMoved, message))],
    )?;
    Ok(Ok(commits))
}

fn pick(session: &Session, stage: &Stage, tip: &Oid) -> Result<Result<Vec<Commit>, String>> {
    session.show(tip, &session.repo().tree_of(tip)?)?;
    let (log, timeout) = (session.new_log("land")?, session.config.budget.commit_timeout);
    let mut commits = Vec::new();
    for commit in &stage.commits {
        match session.workspace.pick(&commit.sha, &log, timeout)? {
            Ok(sha) => commits.push(Commit { sha, ..commit.clone() }),
            Err(conflicts) => return Ok(Err(conflicts)),
        }
    }
    Ok(Ok(commits))
}
