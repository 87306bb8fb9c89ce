//! The gates that only `build` needs: for its tests' assertions, and for tests added in review.

use std::collections::BTreeMap;

use super::red::{Red, failures_of};
use super::{checks, probe, suite};
use crate::domain::{Code, Coverage, Finding};
use crate::harness::Selection;
use crate::phase::GateContext;
use crate::referee::rules::{Edit, Ruling};
use crate::session::{Flow, Lines};
use crate::{briefing, text};

/// How many assertions each function of the task has got. It is guidance, and refuses nothing.
pub fn assertions_per_function(context: &mut GateContext) -> Flow<Ruling> {
    let named = briefing::names_in(&context.state.task.text);
    let mut counts = BTreeMap::<String, usize>::new();
    for case in context.edits.iter().flat_map(Edit::fresh_cases) {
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
pub fn valid(context: &mut GateContext) -> Flow<Ruling> {
    let GateContext { session, state, .. } = *context;
    let red = Red::run(
        session,
        state,
        &context.step("tests"),
        context.tree,
        &context.edits,
        &context.before,
    )?;
    let (mut ruling, targets) = red.judge(session, state, &context.before)?;
    if targets.iter().any(|target| target.was_red) {
        context.proof.failures = failures_of(&targets, &red.tested.run);
        let earlier = context.proof.red.replace(context.tree.clone());
        context.proof.first_red = context.proof.first_red.take().or(earlier);
    } else if !targets.is_empty() {
        ruling.findings.retain(|finding| finding.code != Code::NoFailingTest);
        ruling.evidence = format!("{} passed", text::count(targets.len(), "test"));
    }
    context.proof.targets.retain(|old| targets.iter().all(|new| new.id != old.id));
    context.proof.targets.extend(targets);
    Ok(ruling)
}

/// The new tests run at least one of the lines that they were asked for.
pub fn reach(context: &mut GateContext) -> Flow<Ruling> {
    let GateContext { session, state, .. } = *context;
    let (wanted, branches) = &state.wanted;
    if !context.proof.failures.is_empty() || wanted.is_empty() && branches.is_empty() {
        return Ok(Ruling::default());
    }
    let files = context.target_files();
    let Coverage::Measured(measured) = session.coverage(
        &context.step("coverage"),
        state,
        context.tree,
        Selection::Files(&files),
    )?
    else {
        return Ok(Ruling::refuse(Finding::new(
            Code::ResultsUnreadable,
            "coverage could not be measured with the new tests",
        )));
    };
    // Inline tests can move the lines of the code below them.
    let moved = |path: &String, line: u32| {
        context.edits.iter().find(|it| it.path() == path).map_or(line, |it| it.change.follow(line))
    };
    let places = |lines: &'_ Lines| -> Vec<(String, u32)> {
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
fn if_passing(
    context: &mut GateContext,
    gate: fn(&mut GateContext) -> Flow<Ruling>,
) -> Flow<Ruling> {
    if context.proof.failures.is_empty() { gate(context) } else { Ok(Ruling::default()) }
}

pub fn checks(context: &mut GateContext) -> Flow<Ruling> {
    if_passing(context, checks::gate)
}

pub fn genuine(context: &mut GateContext) -> Flow<Ruling> {
    if_passing(context, probe::genuine)
}

pub fn whole_suite(context: &mut GateContext) -> Flow<Ruling> {
    if_passing(context, suite::gate)
}
