//! The last gates for a target's tests, and the run's commits.

use std::collections::BTreeSet;

use super::draft::Draft;
use super::request::Request;
use super::subject::Subject;
use super::{filtering, scoring};
use crate::domain::{Code, CoverResult, Finding, Oid, Report, Task, TestRemark};
use crate::error::Result;
use crate::gate::cover;
use crate::journal::Event;
use crate::phase::{Attempts, Phase, message};
use crate::referee::rules::Edit;
use crate::referee::rules::cover::bounds;
use crate::session::{Flow, Session, TaskState};
use crate::stack::{project, source};
use crate::text;
use crate::workflow::phases::KEEP;

const LONGEST_WORD: usize = 70;
const CODE_FIX: Phase = Phase { name: "fix", commit_type: Some("fix"), ..KEEP };
const TESTS: Phase = Phase { commit_type: Some("test"), ..KEEP };

/// Holds the tests against the project's checks and its whole suite. Returns the new state if they
/// pass.
pub(super) fn keep(
    session: &Session,
    name: &str,
    subject: &Subject,
    mut draft: Draft,
) -> Flow<(Draft, Option<TaskState>)> {
    if draft.tests.is_empty() {
        return Ok((draft, None));
    }
    filtering::without_needless_fix(session, &subject.state, &mut draft)?;
    let name = format!("{name}/keep");
    let state = TaskState { filtered: Some(draft.tree.clone()), ..subject.state.clone() };
    let mut attempts = Attempts::new(session, KEEP, &name, state);
    let new_tests = cover::run_new_tests(session, &subject.state, &draft.tree)?;
    attempts.brief_with(filtering::executor_brief(subject, &new_tests));
    attempts.offer(draft.tree.clone(), Report::default());
    let mut kept = attempts.attempt()?.ok();
    if kept.is_none() && *attempts.tree() != subject.state.tree {
        kept = attempts.advance()?.ok();
        if let Some(state) = &kept {
            // The score has to be that of the tests as they land.
            draft.tree = state.tree.clone();
            let new_tests = cover::run_new_tests(session, &subject.state, &draft.tree)?;
            draft.tests = new_tests.passed();
            scoring::score(session, &name, subject, &mut draft, &new_tests)?;
        }
    }
    if kept.is_none() {
        draft.explanations.clear();
        let tests = std::mem::take(&mut draft.tests);
        draft = draft.rewritten(subject.state.tree.clone()).refused(attempts.findings());
        draft.note_losses(&tests, "passed, but its target's tests were refused as a whole");
        let why = text::list(draft.refusals.iter().map(|finding| &finding.message));
        let message = format!("the tests of {} were left out: {why}", subject.target.path);
        let note = Event::Noted(Finding::new(Code::SetAside, message));
        session.journal.emit_once(&format!("{name}/told"), vec![note])?;
    }
    Ok((draft, kept))
}

pub(super) fn packages(session: &Session, from: &Oid, to: &Oid) -> Result<Vec<String>> {
    let changes = session.repo().changes(from, to)?;
    let added = changes.iter().flat_map(|change| {
        let named = |text| project::packages_in(&change.path, text);
        &named(change.new_text()) - &named(change.old_text())
    });
    Ok(added.collect::<BTreeSet<_>>().into_iter().collect())
}

pub(super) fn code_changed(
    session: &Session,
    start: &TaskState,
    tree: &Oid,
) -> Result<Vec<String>> {
    let (edits, _) = session.edits(start, &start.tree, tree)?;
    Ok(edits.into_iter().filter(bounds::is_code_change).map(|edit| edit.change.path).collect())
}

pub(super) fn empty_assertions(
    session: &Session,
    start: &TaskState,
    tree: &Oid,
) -> Result<Vec<String>> {
    let (edits, _) = session.edits(start, &start.tree, tree)?;
    let cases = edits.iter().flat_map(Edit::fresh_cases);
    Ok(cases.filter(|case| case.test.has_slip).map(|case| case.label()).collect())
}

/// One commit for all the tests, after one for what the executor changed in the code, if anything.
pub(super) fn commit(
    session: &Session,
    request: &Request,
    (start, end): (TaskState, TaskState),
    result: &CoverResult,
    explanations: &[String],
) -> Result<TaskState> {
    let (tree, repo) = (end.tree.clone(), session.repo());
    let mut state = TaskState { base: start.base, ..end };
    let subjects: Vec<_> = request.targets.iter().map(|it| source::subject_of(&it.path)).collect();
    state.proof.scope = match request.names.as_slice() {
        [folder] if subjects.len() > 1 => Some(source::subject_of(folder)),
        _ => subjects.first().copied(),
    }
    .filter(|scope| !scope.is_empty())
    .map(str::to_owned);
    let titled = |title: String| Task { title, ..Task::default() };
    if !result.code_changed.is_empty() {
        let is_fix = |path: &str| result.code_changed.iter().any(|it| it == path);
        state.tree = repo.graft(&repo.tree_of(&state.commit)?, &tree, is_fix)?;
        state.task = titled("mend what the new tests showed".into());
        let files = text::list(&result.code_changed);
        let note = format!("the executor changed the code of {files}, in a commit of its own");
        let body = if explanations.is_empty() { note.clone() } else { explanations.join("\n\n") };
        message::commit(session, "fix", &CODE_FIX, &mut state, &Report::saying(&body))?;
        let note = Event::Noted(Finding::new(Code::CodeMended, note));
        session.journal.emit_once("fix/told", vec![note])?;
    }
    state.tree = tree;
    let tests = text::count(result.tests.len(), "test");
    let names = request.names.iter().filter_map(|name| name.rsplit(['/', ':']).next());
    let names = names.map(|name| if name == "." { "the project" } else { name });
    state.task = titled(format!("add {tests} for {}", text::list(names)));
    message::commit(session, "tests", &TESTS, &mut state, &Report::saying(&measures(result)))?;
    Ok(state)
}

fn measures(result: &CoverResult) -> String {
    let CoverResult { coverage, mutants, .. } = result;
    let lines = coverage.lines.after.map(|_| format!("Lines covered: {}.", coverage.lines));
    let score = Some(format!("Mutation score: {mutants}."));
    let remarks = |all: &[TestRemark]| {
        all.iter().map(|it| format!("{} {}", short(&it.test), text::head(&it.why, 200))).collect()
    };
    let failing = result.suspected_bugs.iter().map(|it| short(&it.test)).collect();
    let empty = result.empty_assertions.iter().map(|it| short(it)).collect();
    let lists = [
        listed("Left out as they fail", failing),
        listed("Tests dropped", remarks(&result.dropped)),
        listed("Kept unproven", remarks(&result.unproven)),
        listed("Kept with an assertion that checks nothing", empty),
    ];
    [lines, score].into_iter().chain(lists).flatten().collect::<Vec<_>>().join("\n")
}

fn listed(title: &str, entries: Vec<String>) -> Option<String> {
    let lines: String = entries.iter().map(|it| format!("\n- {}", text::line(it))).collect();
    (!lines.is_empty()).then(|| format!("\n{title}:{lines}"))
}

/// A word that is longer than a line would be cut in two, and a name's end says the most.
fn short(test: &str) -> String {
    Vec::from_iter(test.split(' ').map(|word| text::tail(word, LONGEST_WORD))).join(" ")
}
