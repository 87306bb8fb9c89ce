//! A run's attempts in order: each an agent's call, the gates' verdict on it, or both.

use std::fs::File;
use std::io::BufReader;

use super::Diff;
use crate::agent::recorded;
use crate::disk;
use crate::domain::{Finding, Judgement, Report, Role};
use crate::journal::{Event, Record};
use crate::view::summary::{CallCost, Review};
use crate::view::{Summary, Tone, delegation, duration, spending};

#[derive(Default)]
pub struct Step<'a> {
    pub task: String,
    /// The phase and the attempt's number.
    pub name: String,
    pub call: Option<(&'a CallCost, Span)>,
    pub judged: Option<(&'a Judgement, Span)>,
    pub review: Option<&'a Review>,
    pub agent: String,
    /// What the agent said of its work.
    pub notes: String,
    pub diff: Diff,
    /// The call's folder in the record.
    folder: String,
}

/// In milliseconds on the run's own clock.
#[derive(Clone, Copy)]
pub struct Span {
    pub start: u64,
    pub length: u64,
}

pub(super) fn steps<'a>(record: &Record, summary: &'a Summary) -> Vec<Step<'a>> {
    let (mut calls, mut attempts) = (summary.calls.iter(), summary.attempts.iter());
    let mut reviews = summary.reviews.iter();
    let mut steps = Vec::<Step>::new();
    for (now, event) in record.timed_events() {
        match event {
            Event::Calling { agent, task, folder, .. } => {
                let Some(call) = calls.next() else { continue };
                let (diff, notes) = work_of(record, call.role, folder).unwrap_or_default();
                steps.push(Step {
                    task: task.clone(),
                    name: format!("{} {}", call.phase, call.attempt),
                    call: Some((call, Span { start: now, length: call.millis })),
                    agent: public_name(agent),
                    notes,
                    diff,
                    folder: folder.clone(),
                    ..Step::default()
                });
            }
            // Its new verdict follows.
            Event::ReusedCall { folder, .. } => {
                let call = steps.iter().position(|step| step.folder == *folder);
                let call = call.map(|place| steps.remove(place));
                steps.extend(call);
            }
            Event::Judged(_) => {
                let Some(judgement) = attempts.next() else { continue };
                let length = judgement.millis.min(now);
                enter_verdict(&mut steps, judgement, Span { start: now - length, length });
            }
            Event::Reviewed { .. } => {
                let review = reviews.next();
                let step = steps.iter_mut().rfind(|step| step.role() == Some(Role::Reviewer));
                step.into_iter().for_each(|step| step.review = review);
            }
            _ => {}
        }
    }
    steps
}

/// A verdict follows its call, though an examiner may be called in between.
fn enter_verdict<'a>(steps: &mut Vec<Step<'a>>, judgement: &'a Judgement, span: Span) {
    let (name, judged) =
        (format!("{} {}", judgement.phase, judgement.attempt), Some((judgement, span)));
    let task = steps.last().map(|step| step.task.clone()).unwrap_or_default();
    match steps.iter_mut().rfind(|step| step.role() != Some(Role::Examiner)) {
        Some(step) if step.name == name && step.judged.is_none() => step.judged = judged,
        _ => steps.push(Step { task, name, judged, ..Step::default() }),
    }
}

/// A report is passed on, and a command line or a path may say too much about this machine.
fn public_name(spec: &str) -> String {
    match spec.split_once(':') {
        Some((kind @ ("cmd" | "replay"), _)) => kind.to_owned(),
        _ => spec.to_owned(),
    }
}

/// An exam is not shown while an agent could still be asked to pass it.
fn work_of(record: &Record, role: Role, folder: &str) -> Option<(Diff, String)> {
    if folder.is_empty() || role == Role::Examiner && !record.has_ended() {
        return None;
    }
    let folder = record.folder.join(recorded::CALLS).join(folder);
    let diff = Diff::read(BufReader::new(File::open(folder.join(recorded::PATCH)).ok()?));
    let report = disk::read_json::<Report>(&folder.join(recorded::OUTPUT)).ok().flatten();
    let report = report.unwrap_or_default();
    let said = ["root_cause", "notes", "suggestions"].map(|field| report.text(field));
    Some((diff, said.into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>().join("\n")))
}

impl Step<'_> {
    pub fn role(&self) -> Option<Role> {
        self.call.map(|(call, _)| call.role)
    }

    pub fn findings(&self) -> &[Finding] {
        self.judged.map_or(&[], |(judgement, _)| &judgement.findings)
    }

    pub fn outcome(&self) -> (Tone, String) {
        if let Some(finding) = self.findings().first() {
            let gate = finding.gate.as_deref().unwrap_or("first");
            return (Tone::of(finding), format!("stopped at the {gate} gate"));
        }
        match (self.judged, self.review, self.call) {
            (Some(_), ..) => (Tone::Good, "passed".into()),
            (_, Some(review), _) => (Tone::Plain, format!("verdict: {}", review.verdict)),
            (.., Some((call, _))) if !call.finished => (Tone::Wary, "not finished".into()),
            _ => (Tone::Plain, "handed in".into()),
        }
    }

    /// The gates that it passed and the checks that its reviewer saw, each with its evidence.
    pub fn evidence(&self) -> Vec<(Tone, &str, &str)> {
        let gates = self.judged.iter().flat_map(|(judgement, _)| &judgement.passed);
        let checks = self.review.iter().flat_map(|review| &review.checks);
        let gates = gates.map(|it| (Tone::Good, it.gate.as_str(), it.evidence.as_str()));
        gates
            .chain(
                checks.map(|it| (Tone::of_check(it.passed), it.name.as_str(), it.detail.as_str())),
            )
            .collect()
    }

    /// Who took how long, and at what price.
    pub fn cost(&self) -> String {
        let call = self.call.map(|(call, _)| format!("{} {}", call.role, duration(call.millis)));
        let gates = self.judged.map(|(it, _)| format!("gates {}", duration(it.millis)));
        let spent = self.call.map(|(call, _)| spending(&call.usage)).filter(|it| !it.is_empty());
        let subagent = self.call.map(|(call, _)| delegation(call)).filter(|it| !it.is_empty());
        [call, subagent, gates, spent].into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

impl super::History<'_> {
    /// The steps of each task in turn, with its name if the run had several.
    pub fn chapters(&self) -> impl Iterator<Item = (&str, &[Step<'_>])> {
        let mut tasks = self.steps.iter().map(|step| &step.task).filter(|task| !task.is_empty());
        let first = tasks.next();
        let has_several = tasks.any(|task| Some(task) != first);
        let chapters =
            self.steps.chunk_by(move |one, other| !has_several || one.task == other.task);
        chapters.map(move |steps| match steps.first().filter(|_| has_several) {
            Some(step) if step.task.is_empty() => ("all tasks", steps),
            first => (first.map_or("", |step| step.task.as_str()), steps),
        })
    }
}
