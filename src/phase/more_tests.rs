//! The gates that only `build` needs: for its tests' assertions, and for tests added in review.

use std::collections::BTreeMap;

use super::red::{Red, failures_of};
use super::trial::Trial;
use super::{Flow, briefing, checks, probe, suite};
use crate::domain::{Code, Coverage, Finding};
use crate::harness::Selection;
use crate::referee::rules::{Edit, Ruling};
use crate::text;

/// How many assertions each function of the task has got. It is guidance, and refuses nothing.
pub(super) fn assertions_per_function(trial: &mut Trial) -> Flow<Ruling> {
    let named = briefing::names_in(&trial.stage.task.text);
    let mut counts = BTreeMap::<String, usize>::new();
    for case in trial.edits.iter().flat_map(Edit::fresh_cases) {
        let subjects =
            case.test.calls.iter().filter(|name| named.contains(*name) && !name.ends_with("Error"));
        subjects.for_each(|name| *counts.entry(name.clone()).or_default() += case.test.assertions);
    }
    let counts = counts
        .iter()
        .map(|(name, count)| format!("`{name}`: {}", text::count(*count, "assertion")));
    Ok(Ruling::new(text::list(counts), []))
}

/// Red's rules, except that the tests may pass at once. One that fails makes this a new red.
pub(super) fn valid(trial: &mut Trial) -> Flow<Ruling> {
    let Trial { session, stage, .. } = *trial;
    let red =
        Red::run(session, stage, &trial.step("tests"), trial.tree, &trial.edits, &trial.before)?;
    let (mut ruling, targets) = red.judge(session, stage, &trial.before)?;
    if targets.iter().any(|target| target.was_red) {
        trial.proof.failures = failures_of(&targets, &red.tested.run);
        trial.proof.red = Some(trial.tree.clone());
    } else if !targets.is_empty() {
        ruling.findings.retain(|finding| finding.code != Code::NoFailingTest);
        ruling.evidence = format!("{} passed", text::count(targets.len(), "test"));
    }
    trial.proof.targets.retain(|old| targets.iter().all(|new| new.id != old.id));
    trial.proof.targets.extend(targets);
    Ok(ruling)
}

/// The new tests run at least one of the lines that they were asked for.
pub(super) fn reach(trial: &mut Trial) -> Flow<Ruling> {
    let Trial { session, stage, .. } = *trial;
    let (wanted, branches) = &stage.wanted;
    if !trial.proof.failures.is_empty() || wanted.is_empty() && branches.is_empty() {
        return Ok(Ruling::default());
    }
    let files = trial.target_files();
    let Coverage::Measured(measured) =
        session.coverage(&trial.step("coverage"), stage, trial.tree, Selection::Files(&files))?
    else {
        return Ok(Ruling::refuse(Finding::new(
            Code::ResultsUnreadable,
            "coverage could not be measured with the new tests",
        )));
    };
    // Inline tests can move the lines of the code below them.
    let moved = |path: &String, line: u32| {
        trial.edits.iter().find(|it| it.path() == path).map_or(line, |it| it.change.follow(line))
    };
    let places = |lines: &'_ super::inspection::Lines| -> Vec<(String, u32)> {
        lines
            .iter()
            .flat_map(|(path, lines)| lines.iter().map(|line| (path.clone(), moved(path, *line))))
            .collect()
    };
    let (lines, branches) = (places(wanted), places(branches));
    let is_run = |(path, line): &&(String, u32)| {
        measured.get(path).is_some_and(|it| it.lines.get(line) == Some(&true))
    };
    let is_taken = |(path, line): &&(String, u32)| {
        measured
            .get(path)
            .is_some_and(|it| it.branches.iter().all(|(at, taken)| at != line || *taken))
    };
    let (asked, reached) = if lines.is_empty() {
        (&branches, branches.iter().filter(is_taken).count())
    } else {
        (&lines, lines.iter().filter(is_run).count())
    };
    if reached == 0 {
        let asked = text::list(asked.iter().map(|(path, line)| format!("{path}:{line}")));
        let finding =
            Finding::new(Code::TestMissesCode, format!("the new tests reach none of {asked}"));
        return Ok(Ruling::refuse(finding.hint("choose inputs that make those lines run")));
    }
    Ok(Ruling::new(
        format!("{reached} of {} reached", text::count(asked.len(), "uncovered line")),
        [],
    ))
}

/// Tests that pass are held to all that green is. Ones that fail go to an implementer first.
fn if_passing(trial: &mut Trial, gate: fn(&mut Trial) -> Flow<Ruling>) -> Flow<Ruling> {
    if trial.proof.failures.is_empty() { gate(trial) } else { Ok(Ruling::default()) }
}

pub(super) fn checks(trial: &mut Trial) -> Flow<Ruling> {
    if_passing(trial, checks::gate)
}

pub(super) fn genuine(trial: &mut Trial) -> Flow<Ruling> {
    if_passing(trial, probe::genuine)
}

pub(super) fn whole_suite(trial: &mut Trial) -> Flow<Ruling> {
    if_passing(trial, suite::gate)
}
