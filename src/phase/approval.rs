//! Puts the referee's questions to a person, once an attempt has passed all else.

use super::context::GateContext;
use crate::domain::{Code, Finding, Ruling};
use crate::journal::Stop;
use crate::referee::rules::AllowList;
use crate::session::Flow;
use crate::text;

pub fn ask(context: &mut GateContext, mut questions: Vec<Finding>) -> Flow<Ruling> {
    let GateContext { session, state, .. } = *context;
    questions.retain(|question| !context.proof.answered.contains(&question.fingerprint()));
    let patterns = session.options.allow.iter().chain(&state.task.may_change);
    let allow_list = AllowList::new(patterns, &context.before);
    let open = questions.iter().filter(|it| !context.by_person && !allow_list.covers_finding(it));
    let open: Vec<_> = open.map(|question| context.place(question.clone())).collect();
    if !open.is_empty() {
        let subjects = text::list(open.iter().map(|question| &question.message));
        // The role that writes the code may not touch the tests, so their writer has to hear of it.
        let is_about_tests = |it: &Finding| {
            matches!(it.code, Code::OldTestChanged | Code::OldTestLost | Code::OldTestWeakened)
        };
        let is_reds_doing = !state.proof.reworked.is_empty() && !state.proof.failures.is_empty();
        let (code, role) = match open.iter().any(is_about_tests) && is_reds_doing {
            true => (Code::TestsRejected, "tests' writer"),
            false => (Code::ChangeRejected, context.phase.role.name()),
        };
        let stop = Stop::asking("The work passes every other gate. Do you accept this?", open)
            .or("provegreen resume", "yes: accept it")
            .or("provegreen resume --answer TEXT", format!("no: tell the {role} why"));
        let reply = session.ask_consent(&context.step("questions"), &state.commit, stop)?;
        if let Some(answer) = reply.objection() {
            let message = format!("a person did not accept that {subjects}. They say: {answer}");
            return Ok(Ruling::refuse(Finding::new(code, message)));
        }
    }
    context.proof.answered.extend(questions.iter().map(Finding::fingerprint));
    Ok(Ruling::new("", questions.into_iter().map(Finding::accepted)))
}
