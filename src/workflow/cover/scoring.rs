//! Tries a draft's tests on the mutants of their target.

use super::draft::Draft;
use super::idle::IdleTests;
use super::subject::Subject;
use crate::domain::{MutantScore, TestResult};
use crate::error::Result;
use crate::harness::Selection;
use crate::journal::Event;
use crate::referee::Lab;
use crate::referee::rules::Case;
use crate::referee::rules::cover::{NewTestResults, Reject};
use crate::referee::trial::{Limits, NotRun, Trial, TrialResults, Until};
use crate::session::{RunLab, Session};
use crate::syntax::{Mutant, Outline};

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
    let outline = layout.outline(path, &text);
    let mutants = mutants_of(session, subject, &text, &outline);
    // The details are in no score. They are in the list so that an idle test can meet them too.
    let scored: Vec<_> = (0..mutants.len()).filter(|&it| !mutants[it].is_detail()).collect();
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
        chosen: &scored,
        tests: Selection::Files(&test_files),
        until: Until::EachTestHasFailed,
        limits: Limits { mutants: most, time: config.mutation_time },
    };
    let all_pass =
        |it: &TrialResults| draft.tests.iter().all(|test| it.passing.contains(&test.family));
    let results = match (most, scored.len()) {
        (0, _) => Err(NotRun::turned_off()),
        (_, 0) => Err(NotRun::new("provegreen finds nothing in it to mutate", "")),
        _ => lab
            .try_mutants(step, &trial)?
            .and_then(|it| if all_pass(&it) { Ok(it) } else { Err(NotRun::when_confined()) }),
    };
    let results = match results {
        Ok(results) => results,
        Err(not_run) => {
            draft.score = Some(MutantScore { not_tried: scored.len(), ..MutantScore::default() });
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
    idle.retain(|test| !results.has_noticed(&test.family));
    draft.score = Some(score);
    let items = &target.items(&outline);
    let (useless, unproven) =
        IdleTests { lab: &lab, step, trial, new, items, path }.sort(idle, &results)?;
    draft.unproven = unproven;
    Ok(rejects(&useless, &draft.tests, new))
}

/// The score of a target whose tests were all left out before they met a mutant.
pub(super) fn untried(session: &Session, subject: &Subject) -> MutantScore {
    let mutants = mutants_of(session, subject, &subject.text, &subject.outline);
    let not_tried = mutants.iter().filter(|it| !it.is_detail()).count();
    MutantScore { not_tried, ..MutantScore::default() }
}

fn mutants_of(session: &Session, subject: &Subject, text: &str, outline: &Outline) -> Vec<Mutant> {
    let mut mutants = session.layout(&subject.state).mutants(&subject.target.path, text);
    mutants.retain(|it| subject.target.has_line(outline, it.fault.line));
    mutants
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
