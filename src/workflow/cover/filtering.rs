//! From what the writers left to tests that pass, are stable, and catch something.

use super::draft::Draft;
use super::rows;
use super::scoring::score;
use super::subject::Subject;
use crate::agent::Brief;
use crate::domain::{Code, Finding, Oid, Role};
use crate::error::Result;
use crate::gate::cover;
use crate::journal::Event;
use crate::phase::{Attempts, Setback};
use crate::referee::rules::Edit;
use crate::referee::rules::cover::{Extent, NewTestResults, Reject, bounds};
use crate::session::{Flow, Session, TaskState};
use crate::stack::source;
use crate::workflow::phases::MEND;

/// Taking one test out can bring another's fault to light, but not without end.
const MOST_PASSES: usize = 12;

pub(super) fn filter_tests(
    session: &Session,
    name: &str,
    subject: &Subject,
    mut draft: Draft,
) -> Flow<Draft> {
    let state = &subject.state;
    drop_unfixable(session, state, &mut draft)?;
    mend(session, name, subject, &mut draft)?;
    draft.unfiltered = draft.tree.clone();
    let mut new_tests = until_all_pass(session, state, &mut draft)?;
    if !draft.tests.is_empty() {
        let unstable_tests = cover::unstable_tests(session, state, &draft.tree, &new_tests)?;
        let rejects =
            unstable_tests.iter().map(|(test, why)| new_tests.reject(test, why)).collect();
        draft.take_out(session, state, rejects)?;
        new_tests = until_all_pass(session, state, &mut draft)?;
    }
    if !draft.tests.is_empty() {
        let rejects = score(session, name, subject, &mut draft, &new_tests)?;
        draft.take_out(session, state, rejects)?;
        until_all_pass(session, state, &mut draft)?;
    }
    Ok(draft)
}

/// What no executor could save: tests that assert nothing, and suspected bugs written again.
fn drop_unfixable(session: &Session, state: &TaskState, draft: &mut Draft) -> Result<()> {
    let (edits, _) = session.edits(state, &state.base.1, &draft.tree)?;
    let parsed = edits.iter().filter(|edit| edit.after.syntax_error.is_none());
    let (again, others): (Vec<_>, Vec<_>) =
        parsed.flat_map(Edit::fresh_cases).partition(|case| draft.refuted.contains(&case.label()));
    let dropped = draft.dropped.len();
    draft.take_out(session, state, again.iter().map(|case| Reject::of(case, "")).collect())?;
    // They are reported already.
    draft.dropped.truncate(dropped);
    let hopeless = others.iter().filter(|case| !case.test.has_slip).filter_map(Reject::if_vacuous);
    draft.take_out(session, state, hopeless.collect())
}

fn mend(session: &Session, name: &str, subject: &Subject, draft: &mut Draft) -> Flow<()> {
    let new_tests = cover::run_new_tests(session, &subject.state, &draft.tree)?;
    let faults = [new_tests.faults(), new_tests.slips()].concat();
    if faults.is_empty() {
        return Ok(());
    }
    let mut state = TaskState { tree: draft.tree.clone(), ..subject.state.clone() };
    state.proof.failures = faults.iter().map(Finding::to_failure).collect();
    let mut attempts = Attempts::new(session, MEND, format!("{name}/mend"), state);
    let brief = executor_brief(subject, &new_tests);
    attempts.brief_with(brief.clone());
    let mut refusals = Vec::new();
    loop {
        let earlier = attempts.tree().clone();
        let mut outcome = attempts.attempt()?;
        let report = attempts.report().clone();
        let blames_code = matches!(report.outcome().as_str(), "suspected_bug" | "dispute");
        let note =
            Finding::new(Code::SuspectedBug, format!("the executor says: {}", report.notes()));
        let note = (blames_code && !report.notes().is_empty()).then_some(Event::Noted(note));
        session.journal.emit_once(&attempts.step("says"), note.into_iter().collect())?;
        refusals.clear();
        refusals.extend(attempts.findings().iter().filter(|it| it.is_tampering()).cloned());
        if let Some(repair) = without_refused_code(session, &earlier, &refusals)? {
            let told: Vec<_> = refusals.iter().map(|it| it.to_failure().message).collect();
            let title = "Your change to the code was refused, and is undone";
            attempts.brief_with(brief.clone().list("refused", title, &told));
            attempts.offer(repair, report.clone());
            outcome = attempts.attempt()?;
        }
        let (edits, _) = session.edits(&subject.state, &earlier, attempts.tree())?;
        if edits.iter().any(bounds::is_code_change) && !report.notes().is_empty() {
            draft.explanations.push(report.notes());
        }
        let has_tampered = attempts.findings().iter().any(Finding::is_tampering);
        if !matches!(outcome, Err(Setback::Failed)) || blames_code && !has_tampered {
            break;
        }
    }
    draft.tree = attempts.tree().clone();
    draft.refusals = refusals;
    Ok(())
}

/// What is left of an attempt that was refused only for its changes to the code, if anything is.
fn without_refused_code(
    session: &Session,
    earlier: &Oid,
    refusals: &[Finding],
) -> Result<Option<Oid>> {
    let is_about_code = refusals.iter().all(|it| it.code == Code::CodeChanged);
    let attempt = refusals.first().and_then(|it| it.commit.as_ref()).filter(|_| is_about_code);
    let (Some(attempt), repo) = (attempt, session.repo()) else { return Ok(None) };
    let attempt = repo.tree_of(attempt)?;
    let is_refused = |path: &str| refusals.iter().any(|it| it.path.as_deref() == Some(path));
    let tree = repo.graft(&attempt, earlier, is_refused)?;
    let changes = repo.changes(&tree, &attempt)?.into_iter().filter(|it| it.before.is_some());
    let inline_tests = changes.filter_map(|it| {
        let text = source::with_tests_of(&it.path, it.old_text(), it.new_text());
        (text != it.old_text()).then_some((it.path, text))
    });
    let tree = repo.overlay(&tree, &Vec::from_iter(inline_tests))?;
    Ok((tree != *earlier).then_some(tree))
}

pub(super) fn executor_brief(subject: &Subject, new: &NewTestResults) -> Brief {
    let brief =
        subject.brief(Role::Executor).list("test_files", "The new tests are in", &new.files);
    let Some(permission) = &subject.state.permission else { return brief };
    let body = format!(
        "Where the application is at fault, you may change {}: in {}, and not in {}. Only \
         attributes and these calls may differ there, with their arguments and the conditions that \
         guard them: {}. One of these may replace another, with the same data: {}. \
         Never business logic, a new feature or the database schema.",
        permission.what,
        permission.files.join(", "),
        permission.never.join(", "),
        permission.calls.join(", "),
        permission.results.join(", "),
    );
    brief.part("may_change", permission, "Code that you may change", &body)
}

/// Takes out what does not pass, and notes the tests that are left.
fn until_all_pass(
    session: &Session,
    state: &TaskState,
    draft: &mut Draft,
) -> Result<NewTestResults> {
    let mut passed = draft.tests.clone();
    for _ in 0..MOST_PASSES {
        let new_tests = cover::run_new_tests(session, state, &draft.tree)?;
        if passed.is_empty() {
            passed = new_tests.passed();
        }
        let rejects = rows::rejects(session, state, &draft.tree, &new_tests)?;
        if rejects.is_empty() {
            draft.tests = new_tests.passed();
            draft.note_losses(&passed, "passed, and could not be parted from what had to go");
            if draft.tests.is_empty() {
                draft.tree = state.base.1.clone();
            }
            return Ok(new_tests);
        }
        draft.take_out(session, state, rejects)?;
    }
    let all = Reject::new(Extent::All, "every new test", "kept failing as others were taken out");
    draft.take_out(session, state, vec![all])?;
    draft.tests.clear();
    Ok(NewTestResults::default())
}

/// Undoes the executor's changes to the code unless a test that is kept needs them.
pub(super) fn without_needless_fix(
    session: &Session,
    state: &TaskState,
    draft: &mut Draft,
) -> Result<()> {
    let (edits, _) = session.edits(state, &state.base.1, &draft.tree)?;
    let is_fix =
        |path: &str| edits.iter().any(|it| it.path() == path && bounds::is_code_change(it));
    let unfixed = session.repo().graft(&draft.tree, &state.base.1, is_fix)?;
    if unfixed != draft.tree && cover::run_new_tests(session, state, &unfixed)?.rejects().is_empty()
    {
        draft.tree = unfixed;
        draft.explanations.clear();
    }
    Ok(())
}
