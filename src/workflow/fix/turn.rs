//! The agents' work on one bug of the tracker, up to a proven fix or an obstacle.

use super::delivery::Fix;
use super::roles::{self, CANNOT_REPRODUCE, FIX, REPRODUCE};
use crate::agent::Brief;
use crate::domain::{Bug, Code, Finding, State};
use crate::journal;
use crate::phase::{Attempts, Setback};
use crate::session::{Flow, Halt, Session, TaskState};
use crate::workflow::survivors;

/// To play a turn again replays what was recorded of it, and goes on from there.
pub(super) struct Turn {
    /// The start of its journal names.
    pub name: String,
    pub start: TaskState,
    pub brief: Brief,
}

pub(super) enum Outcome {
    Fixed(Box<Fix>),
    ProductIssue(String),
    Stuck(Obstacle),
}

pub(super) struct Obstacle {
    pub state: State,
    /// The first is the main reason.
    pub findings: Vec<Finding>,
    /// Set if the loop stops here, unless it is to keep going.
    pub question: Option<String>,
}

/// A fixer that has used up its attempts. It goes on if the bug and the code stay as they are.
pub(super) struct Paused<'a> {
    pub fixer: Attempts<'a>,
    pub red: TaskState,
}

impl Turn {
    pub fn play<'a>(
        &self,
        session: &'a Session<'a>,
        bug: &Bug,
        paused: &mut Option<Paused<'a>>,
    ) -> Flow<Outcome> {
        let (name, mut red) = (self.name.clone(), self.start.clone());
        if red.proof.red.is_none() {
            let mut reproducer = Attempts::new(session, REPRODUCE, format!("{name}/red"), red);
            reproducer.brief_with(self.brief.clone());
            red = match reproducer.advance()? {
                Ok(red) => red,
                Err(setback) => return Ok(after_setback(bug, &reproducer, setback, "reproducer")),
            };
        }
        let mut fixer = match paused.take() {
            Some(paused) => paused.fixer,
            None => Attempts::new(session, FIX, format!("{name}/green"), red.clone()),
        };
        fixer.brief_with(self.brief.clone());
        let setback = match fixer.advance()? {
            Ok(proved) => {
                let fix = Fix { name, red, proved, report: fixer.report().clone() };
                return self.with_more_tests(session, bug, fix);
            }
            Err(setback) => setback,
        };
        let outcome = after_setback(bug, &fixer, setback, "fixer");
        *paused = (setback == Setback::Exhausted).then_some(Paused { fixer, red });
        Ok(outcome)
    }

    /// As [`Self::play`], but where a gate would ask a person, its questions are returned unanswered.
    pub fn play_unattended<'a>(
        &self,
        session: &'a Session<'a>,
        bug: &Bug,
    ) -> Flow<Result<Outcome, Vec<Finding>>> {
        // A replay has to stop here too, though a flag may have settled the questions since.
        let step = format!("{}/set-aside", self.name);
        if let Some(questions) = session.journal.result(&step)? {
            return Ok(Err(questions));
        }
        match self.play(session, bug, &mut None) {
            Err(Halt(stop))
                if stop.awaits_a_person() && stop.outcome == journal::Outcome::Waiting =>
            {
                Ok(Err(session.journal.remember(&step, stop.findings)?))
            }
            played => played.map(Ok),
        }
    }

    /// The reproducer hears of surviving mutants. A test of its that fails shows the fix unfinished.
    fn with_more_tests(&self, session: &Session, bug: &Bug, mut fix: Fix) -> Flow<Outcome> {
        let name = &self.name;
        let mut reproducer = survivors::writer(session, name, &fix.proved, REPRODUCE.role);
        fix.proved = survivors::more_tests(session, &mut reproducer, self.brief.clone())?;
        if !fix.proved.proof.failures.is_empty() {
            let mut fixer = Attempts::new(session, FIX, format!("{name}/mend"), fix.proved);
            fixer.brief_with(self.brief.clone());
            fix.proved = match fixer.advance()? {
                Ok(proved) => proved,
                Err(setback) => return Ok(after_setback(bug, &fixer, setback, "fixer")),
            };
        }
        let step = format!("{name}/whole-fix");
        fix.proved = roles::as_one_fix(session, &step, &fix.red, fix.proved, &fix.report)?;
        survivors::report(session, name, &fix.proved)?;
        Ok(Outcome::Fixed(Box::new(fix)))
    }
}

impl Obstacle {
    pub fn awaiting_approval(bug: &Bug, questions: Vec<Finding>) -> Self {
        let message = format!("the work on {} was set aside, as it needs your approval", bug.id);
        let headline = Finding::new(Code::NeedsHuman, message)
            .hint("`provegreen resume` takes it up again, and asks you");
        Self {
            state: State::NeedsHuman,
            findings: [vec![headline], questions].concat(),
            question: None,
        }
    }
}

fn after_setback(bug: &Bug, attempts: &Attempts, setback: Setback, role: &str) -> Outcome {
    let (id, report, details) = (&bug.id, attempts.report(), attempts.findings());
    let cannot_reproduce = |why: &str| {
        let message = format!("no test could show {id}: {why}");
        let findings =
            vec![Finding::new(Code::CannotReproduce, message.trim_end_matches([':', ' ']))];
        Outcome::Stuck(Obstacle { state: State::CannotReproduce, findings, question: None })
    };
    let needs_human = |what: &str| {
        let headline = Finding::new(Code::NeedsHuman, format!("the {role} {what} {id}"));
        let question = Some(format!("{id} needs a person. How should it go on?"));
        Outcome::Stuck(Obstacle {
            state: State::NeedsHuman,
            findings: [&[headline], details].concat(),
            question,
        })
    };
    match (setback, details) {
        (Setback::Declined, _) if report.outcome() == CANNOT_REPRODUCE => {
            cannot_reproduce(&report.notes())
        }
        (Setback::Declined, _) => Outcome::ProductIssue(report.notes()),
        (Setback::Disputed, _) => needs_human("will not go on with"),
        (Setback::TestsRejected, _) => needs_human("needs other tests for"),
        (_, [only]) if only.code == Code::NoFailingTest => cannot_reproduce(&only.message),
        _ => needs_human("has used up its attempts at"),
    }
}
