//! The mutants that a task's tests let through go back to their writer once. The rest are shown.

use super::phases::MORE_TESTS;
use crate::agent::Brief;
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
const WISH: &str = "The code is written now, and passes your tests. But it would pass them with \
    each of these mistakes too. Add tests or assertions that fail on them, with values that the \
    task bears out: do not copy what the code does. Unlike at first, these may pass at once. Pass \
    over a mistake that changes nothing which the task asks for.";

/// Gives `writer` one turn to add tests. If one of those fails, `coding` has to make it pass.
pub(super) fn send_back(
    session: &Session,
    name: &str,
    green: TaskState,
    (writer, coding): (Role, Phase),
) -> Flow<TaskState> {
    let missed =
        session.journal.step(&format!("{name}/survivors"), || -> Result<Vec<String>> {
            let mutated =
                tried(session, &green)?.and_then(Result::ok).filter(Mutated::are_worth_a_call);
            Ok(mutated
                .iter()
                .flat_map(Mutated::notes)
                .take(MOST_SENT_BACK)
                .map(|note| note.message)
                .collect())
        })?;
    if missed.is_empty() {
        return Ok(green);
    }
    let phase = Phase { role: writer, ..MORE_TESTS };
    let mut writing = Attempts::new(session, phase, format!("{name}/more-tests"), green.clone());
    let brief = Brief::default().text("wish", "What is asked of you now", WISH);
    writing.brief_with(brief.list("survivors", "Mistakes that no test notices", &missed));
    let why = match writing.attempt()? {
        Ok(tested) if tested.proof.failures.is_empty() => return Ok(tested),
        Ok(red) => match Attempts::new(session, coding, format!("{name}/mend"), red).conclude()? {
            Conclusion::Proved(mended) => return Ok(*mended),
            Conclusion::Redirected(_) => "a person sent them back".to_owned(),
        },
        Err(_) if writing.findings().iter().all(|it| it.code == Code::NoFailingTest) => {
            return Ok(green);
        }
        Err(_) => text::list(writing.findings().iter().map(|finding| &finding.message)),
    };
    let note = format!("the {writer}'s tests for surviving mutants did not land: {why}");
    let note = Event::Noted(Finding::new(Code::TestsDropped, note));
    session.journal.emit_once(&format!("{name}/dropped"), vec![note])?;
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
