//! From what the writers left to tests that pass, are stable, and catch something.

use super::draft::Draft;
use super::subject::Subject;
use crate::agent::Brief;
use crate::domain::{Code, Finding, Role};
use crate::error::Result;
use crate::journal::Event;
use crate::phase::catalog::MEND;
use crate::phase::mutation::Mutation;
use crate::phase::{Attempts, Flow, Session, Setback, Stage, cover};
use crate::referee::rules::cover::{Extent, Reject, Sighting, bounds};
use crate::referee::rules::{Case, Edit};
use crate::stack::source;

/// Taking one test out can bring another's fault to light, but not without end.
const MOST_PASSES: usize = 12;

pub(super) fn sift(
    session: &Session,
    name: &str,
    subject: &Subject,
    mut draft: Draft,
) -> Flow<Draft> {
    let stage = &subject.stage;
    drop_the_hopeless(session, stage, &mut draft)?;
    mend(session, name, subject, &mut draft)?;
    let mut sighting = until_all_pass(session, stage, &mut draft)?;
    if !draft.tests.is_empty() {
        let unsteady = cover::unsteady(session, stage, &draft.tree, &sighting)?;
        let rejects = unsteady.iter().map(|(test, why)| sighting.reject(test, why)).collect();
        draft.take_out(session, stage, rejects)?;
        sighting = until_all_pass(session, stage, &mut draft)?;
    }
    if !draft.tests.is_empty() {
        let rejects = score(session, name, subject, &mut draft, &sighting)?;
        draft.take_out(session, stage, rejects)?;
        until_all_pass(session, stage, &mut draft)?;
    }
    Ok(draft)
}

/// What no executor could save: tests that assert nothing, and suspected bugs written again.
fn drop_the_hopeless(session: &Session, stage: &Stage, draft: &mut Draft) -> Result<()> {
    let (edits, _) = session.edits(stage, &stage.base.1, &draft.tree)?;
    let parsed = edits.iter().filter(|edit| edit.after.syntax_error.is_none());
    let (again, others): (Vec<_>, Vec<_>) =
        parsed.flat_map(Edit::fresh_cases).partition(|case| draft.refuted.contains(&case.label()));
    let dropped = draft.dropped.len();
    draft.take_out(session, stage, again.iter().map(|case| Reject::of(case, "")).collect())?;
    // They are reported already.
    draft.dropped.truncate(dropped);
    draft.take_out(session, stage, others.iter().filter_map(Reject::if_vacuous).collect())
}

fn mend(session: &Session, name: &str, subject: &Subject, draft: &mut Draft) -> Flow<()> {
    let sighting = cover::sight(session, &subject.stage, &draft.tree)?;
    let faults = sighting.faults();
    if faults.is_empty() {
        return Ok(());
    }
    let mut stage = Stage { tree: draft.tree.clone(), ..subject.stage.clone() };
    stage.proof.failures = faults.iter().map(Finding::to_failure).collect();
    let mut attempts = Attempts::new(session, MEND, format!("{name}/mend"), stage);
    attempts.brief_with(executor_brief(subject, &sighting));
    loop {
        let outcome = attempts.attempt()?;
        let report = attempts.report().clone();
        let blames_code = matches!(report.outcome().as_str(), "suspected_bug" | "dispute");
        let note =
            Finding::new(Code::SuspectedBug, format!("the executor says: {}", report.notes()));
        let note = (blames_code && !report.notes().is_empty()).then_some(Event::Noted(note));
        session.journal.tell_once(&attempts.step("says"), note.into_iter().collect())?;
        let has_tampered = attempts.findings().iter().any(Finding::is_tampering);
        if !matches!(outcome, Err(Setback::Failed)) || blames_code && !has_tampered {
            break;
        }
    }
    draft.tree = attempts.tree().clone();
    draft.refusals = attempts.findings().iter().filter(|it| it.is_tampering()).cloned().collect();
    Ok(())
}

pub(super) fn executor_brief(subject: &Subject, new: &Sighting) -> Brief {
    let brief =
        subject.brief(Role::Executor).list("test_files", "The new tests are in", &new.files);
    let Some(permission) = &subject.stage.permission else { return brief };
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
fn until_all_pass(session: &Session, stage: &Stage, draft: &mut Draft) -> Result<Sighting> {
    for _ in 0..MOST_PASSES {
        let sighting = cover::sight(session, stage, &draft.tree)?;
        let rejects = sighting.rejects();
        if rejects.is_empty() {
            draft.tests = sighting.passed();
            if draft.tests.is_empty() {
                draft.tree = stage.base.1.clone();
            }
            return Ok(sighting);
        }
        draft.take_out(session, stage, rejects)?;
    }
    let all = Reject::new(Extent::All, "every new test", "kept failing as others were taken out");
    draft.take_out(session, stage, vec![all])?;
    draft.tests.clear();
    Ok(Sighting::default())
}

/// Tries the mutants. Returns the tests that catch none.
pub(super) fn score(
    session: &Session,
    name: &str,
    subject: &Subject,
    draft: &mut Draft,
    new: &Sighting,
) -> Result<Vec<Reject>> {
    let (stage, target, layout) = (&subject.stage, subject.target, session.layout(&subject.stage));
    let (path, text) = (&target.path, target.text(session.repo(), &draft.tree)?);
    let mut mutants = source::mutants(&layout.as_classified(path), &text);
    let outline = layout.outline(path, &text);
    mutants.retain(|mutant| target.has_line(&outline, mutant.fault.line));
    let mut test_files = [new.files.clone(), subject.related.clone()].concat();
    test_files.sort();
    test_files.dedup();
    let (step, tree, file) =
        (&format!("{name}/mutants"), &draft.tree, (path.as_str(), text.as_str()));
    let mutation =
        Mutation { step, stage, tree, file, mutants: &mutants, new, test_files: &test_files };
    let unavailable = |why: &str, hint: &str| {
        let message = format!("the tests of {} were not tried on mutants: {why}", target.path);
        let note = Event::Noted(Finding::new(Code::CheckUnavailable, message).hint(hint));
        session.journal.tell_once(&format!("{step}/none"), vec![note]).map(|()| Vec::new())
    };
    if !session.journal.remember(&format!("{step}/wanted"), session.config.cover.mutants > 0)? {
        return unavailable("`cover.mutants` is 0", "");
    }
    if mutants.is_empty() {
        return unavailable("provegreen finds nothing in it to mutate", "");
    }
    let caught = match mutation.run(session)? {
        Ok(caught) => caught,
        Err(not_run) => return unavailable(&not_run.why, &not_run.hint),
    };
    draft.score = Some(caught.score);
    // A test whose source is not known could only go with its whole file.
    let catches_some = caught.idle.len() < draft.tests.len();
    // One that is known goes with all its subtests.
    let is_all_idle = |case: &Case| {
        let mut own = draft.tests.iter().filter(|test| case.produced(test));
        own.all(|test| caught.idle.iter().any(|it| it.id == test.id))
    };
    let idle =
        caught.idle.iter().filter(|test| new.case_of(test).map_or(!catches_some, is_all_idle));
    Ok(idle.map(|test| new.reject(test, "catches none of the mutants")).collect())
}

/// Undoes the executor's changes to the code unless a test that is kept needs them.
pub(super) fn without_needless_fix(
    session: &Session,
    stage: &Stage,
    draft: &mut Draft,
) -> Result<()> {
    let (edits, _) = session.edits(stage, &stage.base.1, &draft.tree)?;
    let is_fix =
        |path: &str| edits.iter().any(|it| it.path() == path && bounds::is_code_change(it));
    let unfixed = session.repo().graft(&draft.tree, &stage.base.1, is_fix)?;
    if unfixed != draft.tree && cover::sight(session, stage, &unfixed)?.rejects().is_empty() {
        draft.tree = unfixed;
    }
    Ok(())
}
