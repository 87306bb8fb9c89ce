//! The reviewer's report on the tests, and a person's decision on its suggestions.

use super::draft::Draft;
use super::subject::Subject;
use crate::agent::{Brief, TEST_REVIEWER};
use crate::domain::{Code, Finding, Role};
use crate::journal::{Event, Stop};
use crate::phase::Consultation;
use crate::session::{Flow, Session, TaskState, Writes};
use crate::text;

const LONGEST_DIFF: usize = 16_000;
const MOST_LISTED: usize = 20;

/// Returns the suggestions that are to be applied.
pub(super) fn review(
    session: &Session,
    name: &str,
    subject: &Subject,
    draft: &mut Draft,
    drift: &[Finding],
) -> Flow<Vec<String>> {
    let name = &format!("{name}/review");
    let state = &TaskState { tree: draft.tree.clone(), ..subject.state.clone() };
    let (role, writes) = (Role::Reviewer, Writes::Nothing);
    let asked = Consultation { name, phase: "review", role, round: 0, writes, state };
    let brief = |brief: Brief| {
        let changes = session.repo().changes(&state.base.1, &state.tree)?;
        let diff: String = changes.iter().map(|change| change.unified()).collect();
        let survivors = draft.survivors().iter().take(MOST_LISTED).map(ToString::to_string);
        let suspected = draft.suspected.iter().map(|it| format!("{}: {}", it.test, it.summary()));
        let drift = drift.iter().map(|finding| finding.message.clone());
        let score = draft.score.iter().map(|it| format!("Mutants: {it}"));
        Ok((brief.instructed_as(TEST_REVIEWER).and(&subject.brief(role)))
            .quote("diff", "The new tests", &text::head(&diff, LONGEST_DIFF))
            .list("checks", "Checks", &Vec::from_iter(score.chain(drift)))
            .list("survivors", "Mistakes that no test noticed", &Vec::from_iter(survivors))
            .list(
                "suspected_bugs",
                "Left out, as they fail",
                &Vec::from_iter(suspected.take(MOST_LISTED)),
            ))
    };
    let report = session.consult(&asked, brief, |_| Ok(()))?.report;
    draft.review = report.notes();
    let mut suggestions = report.list("suggestions");
    suggestions.truncate(MOST_LISTED);
    if suggestions.is_empty() || is_wanted(session, name, state, &suggestions)? {
        return Ok(suggestions);
    }
    let note = |text| {
        Event::Noted(
            Finding::new(Code::Suggestion, text).hint("`--apply-review` has these applied"),
        )
    };
    session
        .journal
        .emit_once(&format!("{name}/told"), suggestions.into_iter().map(note).collect())?;
    Ok(Vec::new())
}

fn is_wanted(
    session: &Session,
    name: &str,
    state: &TaskState,
    suggestions: &[String],
) -> Flow<bool> {
    let (journal, options) = (session.journal, session.options);
    let mut agrees = false;
    if journal.remember(&format!("{name}/asks"), options.is_attended && !options.apply_review)? {
        let list: String = suggestions.iter().map(|it| format!("- {it}\n")).collect();
        let stop = Stop::asking(
            format!("The reviewer suggests:\n{list}Apply these? `no` lands the tests as they are."),
            Vec::new(),
        )
        .or("provegreen resume --apply-review", "have them applied")
        .or("provegreen resume", "land the tests as they are");
        let reply = session.pause(&format!("{name}/pause"), &state.commit, stop)?;
        agrees = reply.answer.is_some() && reply.objection().is_none();
    }
    Ok(journal.remember(&format!("{name}/applies"), agrees || options.apply_review)?)
}
