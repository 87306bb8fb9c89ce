//! Calling a role for its report, not for its edits.

use crate::agent::Brief;
use crate::domain::{Code, Finding, Oid, Report, Role};
use crate::error::Result;
use crate::journal::{Attempt, Event, Outcome, Stop};
use crate::session::{Call, Flow, Session, TaskState, Writes};
use crate::{briefing, text};

const TRIES: u32 = 3;

pub struct Consultation<'a> {
    /// Unique in the run, and the same on every replay.
    pub name: &'a str,
    pub phase: &'a str,
    pub role: Role,
    /// How often the role has been consulted on this task before.
    pub round: u32,
    pub writes: Writes,
    pub state: &'a TaskState,
}

pub struct Advice<T> {
    pub value: T,
    pub report: Report,
    /// What the role left. Nothing has judged it.
    pub tree: Oid,
}

impl Session<'_> {
    /// Calls a role on the state's tree until `read` can use its report. `brief` adds to what every
    /// role is told, and `read` says what is wrong with a report that it cannot use.
    pub fn consult<T>(
        &self,
        asked: &Consultation,
        brief: impl Fn(Brief) -> Result<Brief>,
        read: impl Fn(&Report) -> Result<T, String>,
    ) -> Flow<Advice<T>> {
        let Consultation { name, phase, role, round, writes, .. } = *asked;
        let (mut state, mut faults, mut spent) = (asked.state.clone(), Vec::<Finding>::new(), 0);
        let mut number = 0;
        loop {
            (number, spent) = (number + 1, spent + 1);
            let step = format!("{name}/{number}");
            let attempt = Attempt::new(phase, role, round + number);
            let call = Call {
                step: &format!("{step}/call"),
                attempt,
                writes,
                state: &state,
                tree: &state.tree,
                is_last_try: false,
            };
            let work = self.call(&call, || {
                let faults: Vec<_> = faults.iter().map(|fault| fault.message.clone()).collect();
                let brief = brief(briefing::common(self, &state, &call.attempt)?)?;
                Ok(briefing::with_answers(brief, &state).list(
                    "refused",
                    "Why your last report could not be used",
                    &faults,
                ))
            })?;
            faults = match read(&work.report) {
                _ if !work.faults.is_empty() => work.faults,
                Err(why) => {
                    vec![Finding::new(Code::BadReport, format!("the {role}'s report {why}"))]
                }
                Ok(value) => {
                    self.note_dropped_edits(&step, asked, &work.tree)?;
                    return Ok(Advice { value, report: work.report, tree: work.tree });
                }
            };
            if !self.journal.remember(&format!("{step}/retry"), spent < self.attempts_or(TRIES))? {
                let findings =
                    faults.iter().map(|it| Finding { phase: Some(phase.into()), ..it.clone() });
                let stop = Stop::new(Outcome::Refused, findings.collect())
                    .or("provegreen resume", format!("ask the {role} again"));
                let reply = self.pause(&format!("{step}/pause"), &state.commit, stop)?;
                state.answers.extend(reply.objection().map(str::to_owned));
                spent = 0;
            }
        }
    }

    fn note_dropped_edits(&self, step: &str, asked: &Consultation, tree: &Oid) -> Result<()> {
        let mut paths = self.repo().changed_paths(&asked.state.tree, tree)?;
        paths.retain(|path| {
            asked.writes == Writes::Nothing && !asked.state.proof.test_artifacts.contains(path)
        });
        let message = format!(
            "the {} may change nothing, so its edits were dropped: {}",
            asked.role,
            text::list(&paths)
        );
        let note = (!paths.is_empty()).then(|| Event::Noted(Finding::new(Code::SetAside, message)));
        self.journal.emit_once(&format!("{step}/dropped"), note.into_iter().collect())
    }
}
