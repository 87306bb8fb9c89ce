//! Tests for code that exists: analyse, write, mend, try on mutants, review, and keep what is left.

mod analysis;
mod delivery;
mod draft;
mod facts;
mod filtering;
mod gain;
mod idle;
mod request;
mod review;
mod rows;
mod scoring;
mod skills;
mod style;
mod subject;
mod writing;

use std::time::Duration;

pub(super) use draft::without_tests;
pub use request::Request;

use crate::domain::{Code, CoverResult, Finding, Task};
use crate::error::{Error, Result};
use crate::journal::{Event, Outcome, Stop};
use crate::process::Process;
use crate::profile::ROLES;
use crate::session::{Flow, Session, TaskState};
use crate::text;
use draft::Draft;
use subject::Subject;
use writing::{WriteGoal, Writers};

const LONGEST_CHECK: Duration = Duration::from_secs(120);

pub(super) fn run(session: &Session, request: &Request) -> Flow<TaskState> {
    session.journal.step("environment", || check_environment(session, request))?;
    let mut start = super::begin(session, Task::default(), Vec::new())?;
    start.note_old_failures(session, "start")?;
    let before = gain::measure(session, "start/coverage", &start)?;
    let mut earlier = Draft::empty(&start.tree);
    for round in 1.. {
        let (mut state, mut all) = (start.clone(), Draft::empty(&start.tree));
        for (number, target) in (1..).zip(&request.targets) {
            let subject = Subject::read(session, request, target, &state)?;
            let names = (format!("target{number}"), format!("target{number}/round{round}"));
            let (draft, kept) = cover(session, subject, names, &earlier)?;
            all.join(draft);
            state = kept.unwrap_or(state);
        }
        all.keep_suspicions_of(earlier);
        let step = format!("round{round}");
        let mut result = all.result(request);
        result.coverage = gain::of(session, &step, request, (&start, &before), &state)?;
        result.packages = delivery::packages(session, &start.tree, &state.tree)?;
        result.empty_assertions = delivery::empty_assertions(session, &start, &state.tree)?;
        result.code_changed = delivery::code_changed(session, &start, &state.tree)?;
        session
            .journal
            .emit_once(&format!("{step}/result"), vec![Event::Covered(result.clone())])?;
        if !result.tests.is_empty() {
            return Ok(delivery::commit(
                session,
                request,
                (start, state),
                &result,
                &all.explanations,
            )?);
        }
        let stop = nothing_kept(&result, all.refusals.clone());
        start.answers.extend(session.pause(&format!("{step}/pause"), &start.commit, stop)?.answer);
        earlier = all;
    }
    Ok(start)
}

/// One target. Returns the new state if its tests were kept. `earlier` is the run's last try.
fn cover(
    session: &Session,
    mut subject: Subject,
    (name, round): (String, String),
    earlier: &Draft,
) -> Flow<(Draft, Option<TaskState>)> {
    let analysis = analysis::analyse(session, &name, &subject)?;
    subject.skills.add(&analysis.skills);
    let subject = &subject;
    let mut writers = Writers::new(session, &round, subject, analysis)?;
    let mut draft =
        writers.write(Draft::after(earlier, &subject.state.tree), WriteGoal::Scenarios(earlier))?;
    if !draft.survivors().is_empty() || !draft.losses.is_empty() {
        draft = writers.write(draft, WriteGoal::Gaps)?;
    }
    if !draft.tests.is_empty() {
        let drift = writers.drift(&draft)?;
        let suggestions = review::review(session, &round, subject, &mut draft, &drift)?;
        if !suggestions.is_empty() {
            draft = writers.write(draft, WriteGoal::Suggestions(&suggestions))?;
        }
        let notes = writers.drift(&draft)?.into_iter().map(Event::Noted).collect();
        session.journal.emit_once(&format!("{round}/style"), notes)?;
    }
    let skills = ROLES.iter().flat_map(|role| subject.skills_for(*role));
    draft.skills = skills.map(|(name, _)| name).collect();
    let (mut draft, kept) = delivery::keep(session, &round, subject, draft)?;
    draft.score.get_or_insert_with(|| scoring::untried(session, subject));
    Ok((draft, kept))
}

fn check_environment(session: &Session, request: &Request) -> Result<()> {
    for check in &request.checks {
        let (log, command) = (session.new_log("check")?, &check.command);
        if !Process::shell(command, &session.repo().root).run(&log, LONGEST_CHECK)?.success() {
            let output = text::tail_of_file(&log, 400);
            let message =
                format!("this needs {}, and `{command}` fails: {}", check.needs, output.trim());
            return Err(Error::bad_input(message, &check.remedy));
        }
    }
    Ok(())
}

fn nothing_kept(result: &CoverResult, mut findings: Vec<Finding>) -> Stop {
    let (failed, dropped) = (result.suspected_bugs.len(), result.dropped.len());
    let message = format!("no test is worth keeping: {failed} failed, {dropped} dropped");
    findings.push(Finding::new(Code::NothingKept, message));
    Stop::new(Outcome::Refused, findings)
        .or("provegreen resume [--answer TEXT]", "have the tests written again, and say why")
}
