//! The mutants that a task's tests let through go back to their writer once. The rest are shown.

use super::phases::MORE_TESTS;
use super::phases::round_name;
use crate::agent::{Brief, SURVIVORS};
use crate::domain::{Code, Finding, Role};
use crate::error::Result;
use crate::gate::{exam, mutants};
use crate::journal::Event;
use crate::phase::{Attempts, Conclusion, Phase};
use crate::referee::rules::survivors::{self, Mutated};
use crate::referee::trial::{Fate, NotRun};
use crate::session::{Flow, RunLab, Session, TaskState};
use crate::text;

const MOST_SENT_BACK: usize = 15;

/// Gives the test-writer one turn to add tests. If one of those fails, `coding` has to pass it.
pub(super) fn send_back(
    session: &Session,
    name: &str,
    green: TaskState,
    coding: Phase,
) -> Flow<TaskState> {
    let mut writing = writer(session, name, &green, MORE_TESTS.role);
    let mut tested = more_tests(session, &mut writing, Brief::default())?;
    let (mut round, mut draft) = (0, None);
    while !tested.proof.failures.is_empty() {
        round += 1;
        let name = round_name(&format!("{name}/mend"), round);
        let mending = Attempts::new(session, coding, name, tested.clone());
        let mut mending = mending.going_on_from(draft.take())?;
        match mending.conclude()? {
            Conclusion::Proved(mended) => tested = *mended,
            Conclusion::Redirected(reply) => {
                draft = Some(mending.draft());
                writing.apply_reply(reply);
                if let Conclusion::Proved(rewritten) = writing.conclude()? {
                    tested = *rewritten;
                }
            }
        }
    }
    Ok(tested)
}

pub(super) fn writer<'a>(
    session: &'a Session<'a>,
    name: &str,
    green: &TaskState,
    role: Role,
) -> Attempts<'a> {
    Attempts::new(
        session,
        Phase { role, ..MORE_TESTS },
        format!("{name}/more-tests"),
        green.clone(),
    )
}

/// The state with the tests that `writing` adds for the survivors. It is red if one of them fails.
pub(super) fn more_tests(
    session: &Session,
    writing: &mut Attempts,
    brief: Brief,
) -> Flow<TaskState> {
    let green = writing.state().clone();
    let missed = session.journal.step(&writing.step("survivors"), || -> Result<Vec<String>> {
        let mutated =
            tried(session, &green)?.and_then(Result::ok).filter(Mutated::are_worth_a_call);
        let Some(mutated) = mutated else { return Ok(Vec::new()) };
        let notes = mutated.notes().into_iter().take(MOST_SENT_BACK);
        let missed: Vec<_> = notes.map(|note| note.message).collect();
        let (score, list) = (mutated.score(), missed.join("\n  "));
        session
            .journal
            .watcher
            .remark(&format!("mutants: {score}, so more tests are asked for\n  {list}"));
        Ok(missed)
    })?;
    if missed.is_empty() {
        return Ok(green);
    }
    let brief = brief.instructed_as(SURVIVORS);
    writing.brief_with(brief.list("survivors", "Mistakes that no test notices", &missed));
    if let Ok(tested) = writing.attempt()? {
        return Ok(tested);
    }
    // To add none is an answer too.
    let mut faults =
        writing.findings().iter().filter(|it| it.code != Code::NoFailingTest).peekable();
    if faults.peek().is_some() {
        let why = text::list(faults.map(|finding| &finding.message));
        let note = format!("the tests for surviving mutants did not land: {why}");
        let note = Event::Noted(Finding::new(Code::TestsDropped, note));
        session.journal.emit_once(&writing.step("dropped"), vec![note])?;
    }
    Ok(green)
}

/// Puts the score of the finished work on record, with what still survives.
pub(super) fn report(session: &Session, name: &str, proved: &TaskState) -> Result<()> {
    session.journal.step_with_events(&format!("{name}/score"), || {
        let Some(mutated) = tried(session, proved)? else { return Ok(((), Vec::new())) };
        if let Ok(Mutated { mutants, results, .. }) = &mutated {
            let left = results.those(Fate::got_through).into_iter();
            let left: Vec<_> = left.filter_map(|place| mutants.get(place).cloned()).collect();
            exam::offer::offer_tests(session, &format!("{name}/offer"), proved, &left)?;
        }
        let notes = survivors::rule(&mutated, None).findings.into_iter().map(Event::Noted);
        Ok(((), notes.chain(mutated.iter().map(|it| Event::Mutants(it.score()))).collect()))
    })
}

fn tried(session: &Session, state: &TaskState) -> Result<Option<Result<Mutated, NotRun>>> {
    mutants::of_task(&RunLab { session, state }, &state.tree, &state.proof)
}
