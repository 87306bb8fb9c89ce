//! A story through red, green and refactor.

use super::phases::{GREEN, RED, REFACTOR, round_name};
use super::survivors;
use crate::domain::{Code, Finding, Task};
use crate::journal::{Event, Reply, Stop};
use crate::phase::{Attempts, Conclusion};
use crate::session::{Flow, Session, TaskState};
use crate::{document, text};

pub(super) fn run(
    session: &Session,
    task: &Task,
    story: Option<&String>,
    review_tests: bool,
) -> Flow<TaskState> {
    if task.criteria.is_empty() {
        let note = Finding::new(
            Code::NoCriteria,
            "the story has no acceptance criteria, so it is used whole",
        );
        session.journal.emit_once("story", vec![Event::Noted(note)])?;
    }
    let passed_over = document::lines_passed_over(&task.text);
    if !passed_over.is_empty() {
        let lines = text::list(passed_over);
        let message = format!("these lines of the story were not taken as criteria: {lines}");
        let note = Finding::new(Code::NotCriteria, message);
        session.journal.emit_once("passed-over", vec![Event::Noted(note)])?;
    }
    let start = super::begin(session, task.clone(), story.cloned().into_iter().collect())?;
    start.note_old_failures(session, "start")?;
    let green = red_then_green(session, start, review_tests)?;
    let green = survivors::send_back(session, "green", green, GREEN)?;
    match Attempts::new(session, REFACTOR, "refactor", green.clone()).conclude()? {
        Conclusion::Proved(refactored) => Ok(*refactored),
        Conclusion::Redirected(_) => Ok(green),
    }
}

/// Red is proved again whenever a person amends the tests or sends them back.
fn red_then_green(session: &Session, start: TaskState, review_tests: bool) -> Flow<TaskState> {
    let mut writing = Attempts::new(session, RED, "red", start);
    let (mut round, mut is_amended, mut draft) = (0, false, None);
    loop {
        round += 1;
        let Conclusion::Proved(red) = writing.conclude()? else { continue };
        let objection =
            if review_tests && !is_amended { review(session, &red, round)? } else { None };
        let reply = match objection {
            Some(reply) => reply,
            None => {
                let coding = Attempts::new(session, GREEN, round_name("green", round), *red);
                let mut coding = coding.going_on_from(draft)?;
                let reply = match coding.conclude()? {
                    Conclusion::Proved(green) => return Ok(*green),
                    Conclusion::Redirected(reply) => reply,
                };
                draft = Some(coding.draft());
                reply
            }
        };
        is_amended = reply.amended.is_some();
        writing.apply_reply(reply);
    }
}

/// Lets a person read the tests. `Some` if they want others.
fn review(session: &Session, red: &TaskState, round: u32) -> Flow<Option<Reply>> {
    let failing = red.proof.targets.iter().filter(|target| target.was_red).count();
    let question = format!(
        "Red is proved, with {}. Are these the tests you want?",
        text::count(failing, "failing test")
    );
    let stop = Stop::asking(question, Vec::new())
        .or(format!("git show {}", red.commit.short()), "read them")
        .or("provegreen resume", "go on to green")
        .or("provegreen resume --answer TEXT", "send them back to the test-writer")
        .or(session.workspace.switch_command(), "amend them yourself, then resume");
    let reply = session.invite_amendment(&round_name("review", round), &red.commit, stop)?;
    Ok((reply.amended.is_some() || reply.rewrite_tests || reply.objection().is_some())
        .then_some(reply))
}
