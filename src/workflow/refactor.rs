//! The refactor phase alone.

use super::phases::REFACTOR;
use crate::domain::Task;
use crate::error::Error;
use crate::phase::{Attempts, Conclusion};
use crate::session::{Flow, Session, TaskState};

pub(super) fn run(session: &Session, request: &str) -> Flow<TaskState> {
    let task = Task { title: request.to_owned(), text: request.to_owned(), ..Task::default() };
    let start = super::begin(session, task, Vec::new())?;
    if session.suite(&start.proof.suite)?.passed().next().is_none() {
        let message = "no test passes here, so nothing would show that the behaviour is kept";
        return Err(Error::bad_input(message, "write tests for the code first").into());
    }
    start.note_old_failures(session, "start")?;
    match Attempts::new(session, REFACTOR, "refactor", start.clone()).conclude()? {
        Conclusion::Proved(refactored) => Ok(*refactored),
        Conclusion::Redirected(_) => Ok(start),
    }
}
