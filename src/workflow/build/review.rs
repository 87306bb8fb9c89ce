//! The rounds of review, and what each verdict leads to.

use super::coding::Coding;
use super::reviewer::{Review, Reviewer, Verdict, rejection, with_lines};
use crate::agent::Brief;
use crate::document::TaskFile;
use crate::domain::{Code, Finding, Oid, Report};
use crate::error::Result;
use crate::journal::{Event, Stop};
use crate::phase::{Attempts, Conclusion};
use crate::session::{Flow, Session, TaskState};
use crate::text;
use crate::workflow::phases::{MORE_TESTS, REVIEW_PATCH, UNATTENDED_GREEN, round_name};
use crate::workflow::survivors;

const ROUNDS: u32 = 2;

/// From a proven red to code that has been through review.
pub(super) fn reviewed_code<'a>(
    session: &'a Session<'a>,
    name: &str,
    coding: &mut Coding<'a>,
    task_file: &TaskFile,
) -> Flow<Conclusion> {
    let mut reviewer = Reviewer::new(session, task_file);
    let (mut proven, mut round, mut is_first_green) = (None, 0, true);
    // The last round's step and report, unless all that it asked for is simply done.
    let mut unsettled: Option<(String, Report)> = None;
    loop {
        let state = match proven.take() {
            Some(state) => state,
            None => match coding.conclude(&mut reviewer)? {
                Conclusion::Proved(green) if std::mem::take(&mut is_first_green) => {
                    survivors::send_back(session, name, *green, UNATTENDED_GREEN)?
                }
                Conclusion::Proved(green) => *green,
                redirected => return Ok(redirected),
            },
        };
        if round == ROUNDS {
            let ask = |(step, report)| objection_to_landing(session, step, &state, &report);
            let Some(why) = unsettled.take().map(ask).transpose()?.flatten() else {
                return Ok(Conclusion::Proved(Box::new(state)));
            };
            if let Some(reply) = coding.roll_back(why, false)? {
                return Ok(Conclusion::Redirected(reply));
            }
            round = 0;
            continue;
        }
        round += 1;
        let step = format!("{name}/review{}", reviewer.calls + 1);
        let review = reviewer.review(&step, &state, coding.report(), &[])?;
        let reviewed = state.tree.clone();
        let (next, new_coding) = match &review.verdict {
            Verdict::Approve | Verdict::PatchDeclined => {
                tell(session, &format!("{step}/coverage-notes"), review.inspection.notes)?;
                return Ok(Conclusion::Proved(Box::new(state)));
            }
            Verdict::Patch(tree) => (patched(session, &step, state, tree, &review.report)?, None),
            Verdict::AddTests => with_more_tests(session, &step, state, &review, &mut reviewer)?,
            Verdict::Rollback => {
                // Code that a reviewer has rejected is not replaced by code that none has seen.
                if let Some(reply) = coding.roll_back(rejection(&review.report), round == ROUNDS)? {
                    return Ok(Conclusion::Redirected(reply));
                }
                round %= ROUNDS;
                continue;
            }
        };
        let is_settled = next.tree != reviewed && new_coding.is_none();
        unsettled = (!is_settled).then(|| (step.clone(), review.report));
        proven = Some(next);
        if let Some(new_coding) = new_coding {
            *coding = new_coding;
        }
    }
}

/// Asks a person about code that no reviewer has approved. `None` if it may land.
fn objection_to_landing(
    session: &Session,
    step: String,
    state: &TaskState,
    last: &Report,
) -> Flow<Option<Finding>> {
    let question = format!(
        "The code passes every gate, but the reviewer has not approved it. Its last verdict was `{}`. {}\n\
         Should the code land as it is?",
        last.word("verdict"),
        last.notes()
    );
    let stop = Stop::asking(question, Vec::new())
        .or("provegreen resume", "yes")
        .or("provegreen resume --answer TEXT", "have it written again");
    let reply = session.ask_consent(&format!("{step}/unapproved"), &state.commit, stop)?;
    Ok(reply.objection().map(|answer| {
        let message =
            format!("the code was not approved. {} You were told: {answer}", last.notes());
        Finding { message, ..rejection(last) }
    }))
}

/// The state with the reviewer's patch if that passes every gate, and without it otherwise.
fn patched(
    session: &Session,
    step: &str,
    state: TaskState,
    tree: &Oid,
    report: &Report,
) -> Flow<TaskState> {
    let mut patching = Attempts::new(session, REVIEW_PATCH, format!("{step}/patch"), state);
    patching.offer(tree.clone(), report.clone());
    patching.attempt()?.or_else(|_| Ok(dropped(session, &patching, "the reviewer's patch")?))
}

/// The state with the tests that the reviewer asks for, and the work on the code if one failed.
/// Tests that are sent back go to their own writer, so the code that was reviewed stays.
fn with_more_tests<'a>(
    session: &'a Session<'a>,
    step: &str,
    mut state: TaskState,
    review: &Review,
    reviewer: &mut Reviewer,
) -> Flow<(TaskState, Option<Coding<'a>>)> {
    state.wanted = (review.inspection.uncovered.clone(), review.inspection.untaken.clone());
    let wish = format!(
        "The code is written now. Add tests that make the lines below run, and leave the others as they are. \
         Unlike at first, these may pass at once. {}",
        review.report.notes()
    );
    let mut writing = Attempts::new(session, MORE_TESTS, format!("{step}/tests"), state);
    writing.brief_with(with_lines(
        Brief::default().text("review", "What the reviewer asks for", &wish),
        &review.inspection,
    ));
    let (mut round, mut draft, mut is_amended) = (0, None, false);
    loop {
        round += 1;
        let tested = if is_amended {
            // A person's work is never dropped unasked.
            let Conclusion::Proved(tested) = writing.conclude()? else { continue };
            *tested
        } else {
            let what = "the tests that the reviewer asked for";
            writing.advance()?.or_else(|_| dropped(session, &writing, what))?
        };
        if tested.proof.failures.is_empty() {
            return Ok((tested, None));
        }
        let name = round_name(&format!("{step}/green"), round);
        let mut coding = Coding::new(session, &name, tested, draft)?;
        match coding.conclude(reviewer)? {
            Conclusion::Proved(green) => return Ok((*green, Some(coding))),
            Conclusion::Redirected(reply) => {
                (draft, is_amended) = (Some(coding.draft()), reply.amended.is_some());
                writing.apply_reply(reply);
            }
        }
    }
}

/// Says that optional work was left out, and returns the state from before it.
fn dropped(session: &Session, attempts: &Attempts, what: &str) -> Result<TaskState> {
    let why = text::list(attempts.findings().iter().map(|finding| &finding.message));
    let commit = attempts.findings().iter().find_map(|finding| finding.commit.clone());
    let note = Finding {
        commit,
        ..Finding::new(Code::ReviewDropped, format!("{what} did not land: {why}"))
    };
    tell(session, &attempts.step("dropped"), vec![note])?;
    Ok(attempts.state().clone())
}

fn tell(session: &Session, step: &str, notes: Vec<Finding>) -> Result<()> {
    session.journal.emit_once(step, notes.into_iter().map(Event::Noted).collect())
}
