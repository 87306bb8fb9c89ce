//! Tries a draft's tests on the mutants of their target.

use super::draft::Draft;
use super::subject::Subject;
use crate::domain::TestResult;
use crate::error::Result;
use crate::harness::Selection;
use crate::journal::Event;
use crate::referee::Lab;
use crate::referee::rules::Case;
use crate::referee::rules::cover::{NewTestResults, Reject};
use crate::referee::trial::{Fate, Limits, NotRun, Trial, TrialResults, Until};
use crate::session::{RunLab, Session};
use crate::syntax::Mutant;

/// Gives the draft its score. Returns the tests that catch no mutant.
pub(super) fn score(
    session: &Session,
    name: &str,
    subject: &Subject,
    draft: &mut Draft,
    new: &NewTestResults,
) -> Result<Vec<Reject>> {
    let (state, target, layout) = (&subject.state, subject.target, session.layout(&subject.state));
    let (path, text) = (&target.path, target.text(session.repo(), &draft.tree)?);
    let (mut mutants, outline) = (layout.mutants(path, &text), layout.outline(path, &text));
    mutants.retain(|it| !it.is_detail() && target.has_line(&outline, it.fault.line));
    let mut test_files = [new.files.clone(), subject.related.clone()].concat();
    test_files.sort();
    test_files.dedup();

    let (step, config) = (&format!("{name}/mutants"), &session.config.cover);
    let most = session.options.mutants.unwrap_or(config.mutants);
    let most = session.journal.remember(&format!("{step}/most"), most)?;
    let (lab, tree) = (RunLab { session, state }, draft.tree.clone());
    let trial = Trial {
        tree: &tree,
        mutants: &mutants,
        chosen: &Vec::from_iter(0..mutants.len()),
        tests: Selection::Files(&test_files),
        until: Until::EachTestHasFailed,
        limits: Limits { mutants: most, time: config.mutation_time },
    };
    let all_pass =
        |it: &TrialResults| draft.tests.iter().all(|test| it.passing.contains(&test.family));
    let results = match (most, mutants.len()) {
        (0, _) => Err(NotRun::turned_off()),
        (_, 0) => Err(NotRun::new("provegreen finds nothing in it to mutate", "")),
        _ => lab
            .try_mutants(step, &trial)?
            .and_then(|it| if all_pass(&it) { Ok(it) } else { Err(NotRun::when_confined()) }),
    };
    let results = match results {
        Ok(results) => results,
        Err(not_run) => {
            let note = not_run.note(&format!("the tests of {path} were not tried on mutants"));
            let note = Event::Noted(note);
            return session
                .journal
                .emit_once(&format!("{step}/none"), vec![note])
                .map(|()| Vec::new());
        }
    };
    let score = results.score(&mutants);
    session.journal.watcher.remark(&format!("mutants: {score}"));
    let mut idle = new.passed();
    idle.retain(|test| score.total > 0 && !results.has_noticed(&test.family));
    draft.score = Some(score);
    let untried = results.those(|fate| *fate == Fate::NotTried);
    let idle =
        still_idle(&lab, &format!("{step}/rest"), Trial { chosen: &untried, ..trial }, new, idle)?;
    Ok(rejects(&idle, &draft.tests, new))
}

/// A test is not dropped for the luck of the sample: it first gets the mutants that were left out
/// of the functions that it calls. They do not count in the score.
fn still_idle(
    lab: &RunLab,
    step: &str,
    rest: Trial,
    new: &NewTestResults,
    mut idle: Vec<TestResult>,
) -> Result<Vec<TestResult>> {
    // A test that names none of the mutated functions could reach any of them.
    let concerns = |place: usize, test: &TestResult| {
        let Some(case) = new.case_of(test) else { return true };
        let is_called = |mutant: &Mutant| case.test.calls.contains(mutant.fault.name());
        rest.mutants.get(place).is_some_and(is_called) || !rest.mutants.iter().any(is_called)
    };
    let mut owed = rest.chosen.to_vec();
    owed.retain(|&place| idle.iter().any(|test| concerns(place, test)));
    if owed.is_empty() {
        return Ok(idle);
    }
    let trial = Trial { chosen: &owed, tests: Selection::Tests(&idle), ..rest };
    let Ok(results) = lab.try_mutants(step, &trial)? else { return Ok(Vec::new()) };
    let untried = results.those(|fate| *fate == Fate::NotTried);
    idle.retain(|test| {
        !results.has_noticed(&test.family) && !untried.iter().any(|&place| concerns(place, test))
    });
    Ok(idle)
}

fn rejects(idle: &[TestResult], all: &[TestResult], new: &NewTestResults) -> Vec<Reject> {
    // A test whose source is not known could only go with its whole file.
    let catches_some = idle.len() < all.len();
    // One that is known goes with all its subtests.
    let is_all_idle = |case: &Case| {
        let mut own = all.iter().filter(|test| case.produced(test));
        own.all(|test| idle.iter().any(|it| it.id == test.id))
    };
    let idle = idle.iter().filter(|test| new.case_of(test).map_or(!catches_some, is_all_idle));
    idle.map(|test| new.reject(test, "catches none of the mutants")).collect()
}
