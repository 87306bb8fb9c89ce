//! The reproducer and the fixer: their phases, and what they are told about a bug.

use super::store::LedgerStore;
use super::triage;
use crate::agent::Brief;
use crate::config::{self, Owner};
use crate::document::ledger::Triage;
use crate::domain::{Bug, Report, Role, Task};
use crate::error::Result;
use crate::phase::{OnTampering, Phase, message};
use crate::session::{Session, TaskState};
use crate::text;
use crate::workflow::phases::{GREEN, RED};

pub(super) const CANNOT_REPRODUCE: &str = "cannot_reproduce";
const PRODUCT_ISSUE: &str = "product_issue";
pub(super) const LONGEST_PART: usize = 6000;

pub(super) const REPRODUCE: Phase = Phase {
    role: Role::Reproducer,
    on_tampering: OnTampering::SpendAnAttempt,
    exits: &[CANNOT_REPRODUCE, PRODUCT_ISSUE],
    ..RED
};

pub(super) const FIX: Phase = Phase {
    role: Role::Fixer,
    commit_type: Some("fix"),
    attempts: 3,
    on_tampering: OnTampering::SpendAnAttempt,
    exits: &[PRODUCT_ISSUE],
    ..GREEN
};

/// Where work on `bug` starts, in the hands of its owner's agent.
pub(super) fn task_state(store: &LedgerStore, bug: &Bug, triage: &Triage) -> TaskState {
    let title = format!("{} {}", bug.id, text::plain(&bug.summary).replace('\n', " "));
    let task = Task { id: bug.id.clone(), title, text: bounded(&bug.entry), ..Task::default() };
    let agent =
        Owner::named(&triage.owner).and_then(|owner| store.session.config.fix.agents.get(&owner));
    TaskState { agent: agent.cloned(), ..store.state_for(task) }
}

pub(super) fn brief(store: &LedgerStore, bug: &Bug, triage: &Triage) -> Result<Brief> {
    let specified =
        store.ledger.spec.iter().filter(|case| case.is_about(bug)).map(|case| case.text.as_str());
    let expected = bounded(
        [bug.expected.as_str()].into_iter().chain(specified).collect::<Vec<_>>().join("\n").trim(),
    );
    let facts = serde_json::json!({
        "id": bug.id, "summary": bounded(&bug.summary), "priority": bug.rank(), "module": bounded(&bug.module),
        "steps": bounded(&bug.steps), "expected": expected,
    });
    let prompt = Owner::named(&triage.owner)
        .map(|_| format!("{}/prompts/{}.md", config::FOLDER, triage.owner));
    let guidance =
        store.session.repo().read(store.tree(), prompt.as_slice())?.pop().map(|(_, text)| text);
    Ok(Brief::default()
        .part("bug", facts, "The bug", &format!("The task above is {}, a {}.", bug.id, bug.rank()))
        .quote("expected", "The expected result", &expected)
        .quote(
            "product",
            "What the product promises",
            &triage::product_context(&store.ledger.product, triage),
        )
        .list("options", "Ways to fix it that the triager saw", &triage.options)
        .quote(
            "similar_fixes",
            "Similar fixes from the log",
            &bounded(&store.ledger.similar_fixes(bug)),
        )
        .text(
            "guidance",
            "The project's guidance for this kind of bug",
            &guidance.unwrap_or_default(),
        ))
}

/// Folds the commits that surviving mutants have led to into the fix.
pub(super) fn as_one_fix(
    session: &Session,
    step: &str,
    red: &TaskState,
    mut proved: TaskState,
    report: &Report,
) -> Result<TaskState> {
    if proved.commits.len() > red.commits.len() + 1 {
        (proved.commit, proved.commits) = (red.commit.clone(), red.commits.clone());
        message::commit(session, step, &FIX, &mut proved, report)?;
    }
    Ok(proved)
}

pub(super) fn bounded(part: &str) -> String {
    text::head(&text::plain(part), LONGEST_PART)
}
