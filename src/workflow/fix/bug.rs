//! One bug: reproduced and fixed, or handed to a person.

use super::roles::{self, CANNOT_REPRODUCE, FIX, REPRODUCE};
use super::round::{FixLoop, OpenTurn};
use super::store::LedgerStore;
use super::takeover;
use super::{answers, delivery};
use crate::agent::Brief;
use crate::document::ledger::{self, Triage};
use crate::domain::{Bug, Code, Finding, Oid, State};
use crate::error::Result;
use crate::gate::red;
use crate::journal::{PastQuestion, Reply, Stop};
use crate::phase::{Attempts, Setback};
use crate::session::{Flow, TaskState};
use crate::workflow::{green, survivors};

enum Outcome {
    Fixed(Box<delivery::Fix>),
    ProductIssue(String),
    Stuck(Obstacle),
}

struct Obstacle {
    state: State,
    /// The first is the main reason.
    findings: Vec<Finding>,
    /// Set if the loop stops here, unless it is to keep going.
    question: Option<String>,
}

/// A fixer that has used up its attempts. It goes on if the bug and the code stay as they are.
struct Paused<'a> {
    fixer: Attempts<'a>,
    red: TaskState,
}

impl<'a> FixLoop<'a> {
    /// `turn` is given if an earlier version left the bug's turn open.
    pub(super) fn work_on(&mut self, mut bug: Bug, turn: Option<&OpenTurn>) -> Flow<()> {
        let mut paused = None;
        let since = turn.map_or(usize::MAX, |turn| turn.place);
        loop {
            self.store.remark(&format!("{} ({}): {}", bug.id, bug.rank(), bug.summary))?;
            let obstacle = match self.attempt(&bug, &mut paused)? {
                Outcome::Fixed(fix) => {
                    self.parked.remove(&bug.id);
                    return delivery::deliver(
                        &mut self.store,
                        &bug,
                        &fix,
                        turn.and_then(|turn| turn.landed.as_ref()),
                        self.request.pull_requests,
                    );
                }
                Outcome::ProductIssue(why) => return move_to_product(&mut self.store, &bug, &why),
                Outcome::Stuck(obstacle) => obstacle,
            };
            let earlier = self.earlier_pause(&obstacle, since)?;
            match &earlier {
                // It was parked then, and the person may have moved it since.
                Some((tip, _)) => self.store.set_tip(tip)?,
                None => self.park(&bug, &obstacle)?,
            }
            self.parked.insert(bug.id.clone(), obstacle.findings.clone());
            let Some(question) = obstacle.question.filter(|_| !self.request.keep_going) else {
                return Ok(());
            };
            let (parked, tree) =
                (self.store.ledger.tracker.bug(&bug.id).cloned(), self.store.tree().clone());
            let Some((now, reply)) = self.ask(&bug, &question, &obstacle.findings, since)? else {
                return Ok(());
            };
            let went_on = earlier.is_some_and(|(_, went_on)| went_on);
            if !went_on && !is_unchanged(&self.store, &now, parked.as_ref(), &tree)? {
                paused = None;
            }
            self.answers.entry(bug.id.clone()).or_default().extend(reply.answer.clone());
            paused.iter_mut().for_each(|paused| {
                paused.fixer.apply_reply(Reply { amended: None, ..reply.clone() })
            });
            bug = now;
        }
    }

    fn attempt(&mut self, bug: &Bug, paused: &mut Option<Paused<'a>>) -> Flow<Outcome> {
        let triage = self.triage.get(&bug.id).cloned().unwrap_or_default();
        if let Some(obstacle) = self.decision_needed(bug, &triage) {
            return Ok(Outcome::Stuck(obstacle));
        }
        let (name, brief) = (self.store.step("bug"), roles::brief(&self.store, bug, &triage)?);
        let Paused { mut fixer, red } = match paused.take() {
            Some(paused) => paused,
            None => match self.reproduce(&name, bug, &triage)? {
                Ok(red) => Paused {
                    fixer: Attempts::new(
                        self.store.session,
                        FIX,
                        format!("{name}/green"),
                        red.clone(),
                    ),
                    red,
                },
                Err(outcome) => return Ok(outcome),
            },
        };
        fixer.brief_with(brief.clone());
        let setback = match fixer.advance()? {
            Ok(proved) => {
                let fix = delivery::Fix { name, red, proved, report: fixer.report().clone() };
                return self.with_more_tests(bug, fix, brief);
            }
            Err(setback) => setback,
        };
        let outcome = after_setback(bug, &fixer, setback, "fixer");
        *paused = (setback == Setback::Exhausted).then_some(Paused { fixer, red });
        Ok(outcome)
    }

    /// The reproducer hears of surviving mutants. A test of its that fails shows the fix unfinished.
    fn with_more_tests(&self, bug: &Bug, mut fix: delivery::Fix, brief: Brief) -> Flow<Outcome> {
        let (session, name) = (self.store.session, &fix.name);
        let mut reproducer = survivors::writer(session, name, &fix.proved, REPRODUCE.role);
        fix.proved = survivors::more_tests(session, &mut reproducer, brief.clone())?;
        if !fix.proved.proof.failures.is_empty() {
            let mut fixer = Attempts::new(session, FIX, format!("{name}/mend"), fix.proved);
            fixer.brief_with(brief);
            fix.proved = match fixer.advance()? {
                Ok(proved) => proved,
                Err(setback) => return Ok(after_setback(bug, &fixer, setback, "fixer")),
            };
        }
        survivors::report(session, name, &fix.proved)?;
        Ok(Outcome::Fixed(Box::new(fix)))
    }

    /// A failing test that the bug names is its reproduction. Else the reproducer writes one.
    fn reproduce(
        &mut self,
        name: &str,
        bug: &Bug,
        triage: &Triage,
    ) -> Flow<Result<TaskState, Outcome>> {
        let (run, session) = (self.store.suite()?, self.store.session);
        let mut state = roles::task_state(&self.store, bug, triage);
        state.answers = self.answers.get(&bug.id).cloned().unwrap_or_default();
        let mut failing = green::failing(session, &state, &run, &[])?;
        let shows_it = |id: &str| self.store.ledger.is_shown_by(bug, id);
        failing.retain(|test| {
            let unloaded = test.file.as_deref().filter(|_| test.family.is_none());
            shows_it(&test.id) || unloaded.is_some_and(|file| shows_it(&ledger::loading(file)))
        });
        green::drop_skipped(&mut failing);
        if !failing.is_empty() {
            state.proof.failures = red::failures_of(&failing, &run);
            (state.proof.targets, state.proof.red) = (failing, Some(state.tree.clone()));
            let red = state.proof.red_event(&state.task);
            session.journal.emit_once(&format!("{name}/adopted"), vec![red])?;
            return Ok(Ok(state));
        }
        let mut reproducer = Attempts::new(session, REPRODUCE, format!("{name}/red"), state);
        reproducer.brief_with(roles::brief(&self.store, bug, triage)?);
        Ok(reproducer
            .advance()?
            .map_err(|setback| after_setback(bug, &reproducer, setback, "reproducer")))
    }

    /// A bug that was parked in this run comes back only if a person asks for it, and that counts
    /// as their decision.
    fn decision_needed(&self, bug: &Bug, triage: &Triage) -> Option<Obstacle> {
        let id = &bug.id;
        let (finding, question) = if self.parked.contains_key(id) {
            return None;
        } else if triage.is_uncertain {
            let options: String = (1..)
                .zip(&triage.options)
                .map(|(number, it)| format!("\n{number}. {it}"))
                .collect();
            let message = format!("the way to fix {id} ({}) is not certain{options}", bug.summary);
            (
                Finding::new(Code::FixUncertain, message),
                Some(format!("How should {id} be fixed?{options}")),
            )
        } else if self.store.ledger.product.is_empty() && !triage.is_internal && !self.is_named(bug)
        {
            let message =
                format!("fixing {id} changes what users see, and there is no product definition");
            (Finding::new(Code::NeedsHuman, message), None)
        } else {
            return None;
        };
        Some(Obstacle { state: State::NeedsHuman, findings: vec![finding], question })
    }

    /// If an earlier version stopped at this obstacle: the tip of the user's branch then, and whether
    /// the same fixer went on afterwards.
    fn earlier_pause(&mut self, obstacle: &Obstacle, since: usize) -> Result<Option<(Oid, bool)>> {
        let (journal, step) = (self.store.session.journal, self.store.step("asked"));
        let Some(past) = journal.past()? else { return Ok(None) };
        let mut asked = past.unused_replies().map(|(question, _)| question);
        let asked = asked.find(|it| it.place > since && it.stop.question == obstacle.question);
        let pause = asked.and_then(|asked| {
            let mut later = past.earlier_calls().filter(|call| call.place > asked.place);
            let went_on = later.any(|call| call.attempt.role == FIX.role);
            Some((takeover::tip_at(&past, asked.place)?, went_on))
        });
        journal.remember(&step, pause)
    }

    fn park(&mut self, bug: &Bug, obstacle: &Obstacle) -> Flow<()> {
        let what = if obstacle.state == State::NeedsHuman {
            "needs a person"
        } else {
            "cannot be reproduced"
        };
        self.store.update(&format!("{} {what}", bug.id), |ledger, stamp| {
            // A person who has moved the bug meanwhile has the last word.
            let is_as_found = ledger.tracker.bug(&bug.id).is_some_and(|now| now.state == bug.state);
            ledger.set_state(
                is_as_found.then_some(bug.id.as_str()).as_slice(),
                obstacle.state,
                stamp,
            )
        })
    }

    /// The bug as it is now, and the reply, if the person wants another try. The replies that an
    /// earlier version got after the place `since` in the record count.
    fn ask(
        &mut self,
        bug: &Bug,
        question: &str,
        findings: &[Finding],
        since: usize,
    ) -> Flow<Option<(Bug, Reply)>> {
        let needs_answer =
            findings.iter().any(|it| matches!(it.code, Code::FixUncertain | Code::Disputed));
        loop {
            let mut stop = Stop::asking(question, findings.to_vec())
                .or("provegreen resume --answer TEXT", "tell the agents this, and try again")
                .or("provegreen resume --answer skip", "leave this bug, and go on to the next");
            if !needs_answer {
                stop = stop.or("provegreen resume", "try again, with new attempts");
            }
            let is_same = |it: &PastQuestion| it.place > since && it.stop.question == stop.question;
            let reply = match self.store.earlier_reply(is_same)? {
                Some(reply) => reply,
                None => self.store.pause(stop)?,
            };
            let now = self.store.ledger.tracker.bug(&bug.id).cloned();
            let now = now.filter(|now| !now.state.is_settled() && now.state != State::KnownDebt);
            match now.filter(|_| !reply.answer.as_deref().is_some_and(answers::is_refusal)) {
                Some(now)
                    if needs_answer && reply.answer.is_none() && now.state == State::NeedsHuman => {
                }
                now => return Ok(now.map(|now| (now, reply))),
            }
        }
    }
}

fn is_unchanged(store: &LedgerStore, now: &Bug, parked: Option<&Bug>, tree: &Oid) -> Result<bool> {
    Ok(parked.is_some_and(|parked| parked.entry == now.entry) && store.has_code_of(tree)?)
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

fn move_to_product(store: &mut LedgerStore, bug: &Bug, why: &str) -> Flow<()> {
    let title = format!("move {} to the product tracker", bug.id);
    store.update(&title, |ledger, stamp| match ledger.tracker.bug(&bug.id) {
        Some(now) if now.state == bug.state => ledger.move_to_product(bug, why, stamp),
        _ => Ok(()),
    })
}
