//! From a request to a task file with no open question.

use crate::agent::Brief;
use crate::briefing;
use crate::document::TaskFile;
use crate::domain::{Code, Finding, Role, Task};
use crate::journal::Stop;
use crate::phase::Consultation;
use crate::session::{Flow, Session, TaskState, Writes};

pub(super) fn as_task(request: &str) -> Task {
    Task { title: request.to_owned(), text: request.to_owned(), ..Task::default() }
}

/// For a batch, which needs every task file before it can tell which tasks may run side by side.
pub fn analyse_alone(session: &Session, request: &str, review_criteria: bool) -> Flow<()> {
    let start = &session.workspace.start;
    let state =
        TaskState::unmeasured(session, as_task(request), (start.head.clone(), start.tree.clone()))?;
    analyse(session, state, request, review_criteria).map(drop)
}

pub(super) fn analyse(
    session: &Session,
    mut state: TaskState,
    request: &str,
    review_criteria: bool,
) -> Flow<TaskFile> {
    let (mut last, mut round) = (None::<TaskFile>, 0);
    loop {
        let name = format!("analysis/{}", round + 1);
        let asked = Consultation {
            name: &name,
            phase: "analysis",
            role: Role::Analyst,
            round,
            writes: Writes::Nothing,
            state: &state,
        };
        let brief = |brief: Brief| {
            let earlier =
                last.as_ref().map(|task_file| task_file.story(request)).unwrap_or_default();
            let questions = last.as_ref().map_or(&[][..], |task_file| &task_file.ambiguities);
            Ok(briefing::code_named(session, &state, brief)?
                .part("request", request, "", "")
                .quote(
                    "earlier_sheet",
                    "The task file so far, to be revised by the answers",
                    &earlier,
                )
                .list("questions", "The questions that were answered", questions))
        };
        let task_file =
            session.consult(&asked, brief, |report| TaskFile::read(report, request))?.value;
        let Some(answer) =
            ask(session, &format!("{name}/pause"), &state, &task_file, request, review_criteria)?
        else {
            return Ok(task_file);
        };
        state.answers.push(answer);
        (last, round) = (Some(task_file), round + 1);
    }
}

/// What a person wants changed in the task file, if anything.
fn ask(
    session: &Session,
    step: &str,
    state: &TaskState,
    task_file: &TaskFile,
    request: &str,
    review: bool,
) -> Flow<Option<String>> {
    if !task_file.ambiguities.is_empty() {
        let ambiguity = |text: &String| Finding {
            phase: Some("analysis".into()),
            ..Finding::new(Code::Ambiguous, text)
        };
        let question = format!(
            "The request can be read in more than one way. {}",
            task_file.ambiguities.join(" ")
        );
        let stop = Stop::asking(question, task_file.ambiguities.iter().map(ambiguity).collect())
            .or("provegreen resume --answer TEXT", "answer the analyst")
            .or("provegreen resume", "let the analyst choose");
        let answer = session.ask_approval(step, &state.commit, stop)?.answer;
        return Ok(Some(answer.unwrap_or_else(|| {
            "Take the most natural reading, and state it in the description.".into()
        })));
    }
    if !review {
        return Ok(None);
    }
    let stop = Stop::asking(
        format!("{}\nIs this what you want built?", task_file.story(request)),
        Vec::new(),
    )
    .or("provegreen resume", "go on to the tests")
    .or("provegreen resume --answer TEXT", "have the analyst revise it");
    Ok(session.pause(step, &state.commit, stop)?.objection().map(str::to_owned))
}
