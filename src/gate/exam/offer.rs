//! Offers the exam's tests that notice a mistake which the project's own tests miss.

use std::collections::BTreeSet;

use super::{lay_over, moved};
use crate::domain::{Code, Finding, Oid};
use crate::error::Result;
use crate::harness::Selection;
use crate::journal::Event;
use crate::referee::Lab;
use crate::referee::rules::exam::Exam;
use crate::referee::rules::{Case, Edit};
use crate::referee::trial::{Fate, Trial, Until};
use crate::session::{RunLab, Session, TaskState};
use crate::syntax::Mutant;
use crate::text;

/// Which of `survivors`, which are mutants of the state's tree, the exam's tests notice, by
/// position. Those tests are kept in a commit that does not land, and a note says how to take it.
pub fn offer_tests(
    session: &Session,
    step: &str,
    state: &TaskState,
    survivors: &[Mutant],
) -> Result<BTreeSet<usize>> {
    let (lab, mut noticed) = (RunLab { session, state }, BTreeSet::new());
    for (number, exam) in state.proof.exams.iter().enumerate() {
        let step = format!("{step}/{number}");
        let open: Vec<_> = (0..survivors.len()).filter(|it| !noticed.contains(it)).collect();
        let offer = || offer_from(&lab, &step, exam, survivors, &open);
        noticed.extend(session.journal.step_with_events(&step, offer)?);
    }
    Ok(noticed)
}

fn offer_from(
    lab: &RunLab,
    step: &str,
    exam: &Exam,
    survivors: &[Mutant],
    open: &[usize],
) -> Result<(Vec<usize>, Vec<Event>)> {
    let (RunLab { session, state }, limits) = (*lab, lab.mutant_limits());
    if exam.targets.is_empty() || open.is_empty() || limits.mutants == 0 {
        return Ok(Default::default());
    }
    let tree = lay_over(lab, exam, &state.tree)?;
    let edits = lab.edits(&state.tree, &tree)?;
    let fresh: Vec<_> = edits.iter().flat_map(Edit::fresh_cases).collect();
    let run = lab.test(&format!("{step}/tests"), &tree, Selection::Files(&exam.paths()))?;
    let is_fresh = |test: &&_| fresh.iter().any(|case: &Case| case.produced(test));
    let tests: Vec<_> = run.passed().filter(is_fresh).cloned().collect();
    if tests.is_empty() || edits.iter().any(loses_a_test) {
        return Ok(Default::default());
    }
    let (places, mutants): (Vec<_>, Vec<_>) =
        open.iter().filter_map(|&it| Some((it, moved(lab, &edits, survivors.get(it)?)?))).unzip();
    let trial = Trial {
        tree: &tree,
        mutants: &mutants,
        chosen: &Vec::from_iter(0..mutants.len()),
        tests: Selection::Tests(&tests),
        until: Until::FirstFailure,
        limits,
    };
    let results = lab.try_mutants(&format!("{step}/mutants"), &trial)?.unwrap_or_default();
    let noticed = results.those(|fate| matches!(fate, Fate::Noticed(by) if !by.is_empty()));
    if noticed.is_empty() {
        return Ok(Default::default());
    }
    let is_worth_having = |case: &&Case| {
        let own = case.results(&run);
        own.iter().all(|it| it.passed()) && own.iter().any(|it| results.has_noticed(&it.family))
    };
    let (kept, idle): (Vec<_>, Vec<_>) = fresh.iter().partition(is_worth_having);
    if kept.is_empty() {
        return Ok(Default::default());
    }
    let parents = std::slice::from_ref(&state.commit);
    let commit = session.workspace.keep(step, &without(lab, exam, &idle)?, parents)?;
    let message = format!(
        "the examiner's tests notice {} that the project's own miss: {}",
        text::count(noticed.len(), "mistake"),
        text::list(kept.iter().map(|case| case.label()))
    );
    let hint = format!("`git cherry-pick --no-commit {}` adds them", commit.short());
    let note = Finding { commit: Some(commit), ..Finding::new(Code::ExamTestsOffered, message) };
    let noticed = noticed.iter().filter_map(|it| places.get(*it).copied()).collect();
    Ok((noticed, vec![Event::Noted(note.hint(hint))]))
}

/// The examiner's version of a file lacks the tests that were added to it later.
fn loses_a_test(edit: &Edit) -> bool {
    edit.before.tests.iter().any(|old| !edit.after.tests.iter().any(|new| new.continues(old)))
}

/// The state's tree with the exam, but for `tests` and the files that held nothing else.
fn without(lab: &RunLab, exam: &Exam, tests: &[&Case]) -> Result<Oid> {
    let (layout, mut exam) = (lab.layout(), exam.clone());
    exam.drop_tests(&layout, tests);
    exam.files.retain(|(path, text)| {
        tests.iter().all(|case| case.file != *path) || !layout.cases(path, text).is_empty()
    });
    lay_over(lab, &exam, &lab.state.tree)
}
