//! One bug: reproduced and fixed, or handed to a person.

use super::round::{FixLoop, OpenTurn};
use super::store::LedgerStore;
use super::turn::{Obstacle, Outcome, Paused, Turn};
use super::{answers, delivery, roles, takeover};
use crate::document::ledger::{self, Triage};
use crate::domain::{Bug, Code, Finding, Oid, State};
use crate::error::Result;
use crate::gate::red;
use crate::journal::{PastQuestion, Reply, Stop};
use crate::session::{Flow, TaskState};
use crate::workflow::green;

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
                Outcome::ProductIssue(why) => return move_to_product(&mut self.store, bug, why),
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
        let session = self.store.session;
        if let Some(turn) = self.set_aside.remove(&bug.id) {
            return turn.play(session, bug, paused);
        }
        let (name, brief) = (self.store.step("bug"), roles::brief(&self.store, bug, &triage)?);
        let start = match paused {
            Some(paused) => paused.red.clone(),
            None => self.starting_point(&name, bug, &triage)?,
        };
        let turn = Turn { name, start, brief };
        if !self.request.keep_going {
            return turn.play(session, bug, paused);
        }
        Ok(turn.play_unattended(session, bug)?.unwrap_or_else(|questions| {
            self.set_aside.insert(bug.id.clone(), turn);
            Outcome::Stuck(Obstacle::awaiting_approval(bug, questions))
        }))
    }

    /// A failing test that the bug names is its reproduction, so the state is red already.
    fn starting_point(&mut self, name: &str, bug: &Bug, triage: &Triage) -> Flow<TaskState> {
        let (run, session) = (self.store.suite()?, self.store.session);
        let mut state = roles::task_state(&self.store, bug, triage);
        self.other_text.note_work_on(&self.store.ledger, &[&bug.id], roles::LONGEST_PART);
        if let Some(described) = &self.request.described {
            state.task.title = format!("{} {}", bug.id, described.summary());
            state.task.text = format!("{}\n\n{}", bug.id, described.text());
        }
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
        }
        Ok(state)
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
            let hint = format!("if it should be fixed: `provegreen resume --answer \"{id}: yes\"`");
            (Finding::new(Code::NeedsHuman, message).hint(hint), None)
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
            let went_on = later.any(|call| call.attempt.role == roles::FIX.role);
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
        let (id, found, parked) = (bug.id.clone(), bug.state, obstacle.state);
        self.store.update(&format!("{} {what}", bug.id), move |ledger, stamp| {
            // A person who has moved the bug meanwhile has the last word.
            let is_as_found = ledger.tracker.bug(&id).is_some_and(|now| now.state == found);
            ledger.set_state(is_as_found.then_some(id.as_str()).as_slice(), parked, stamp)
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

fn move_to_product(store: &mut LedgerStore, bug: Bug, why: String) -> Flow<()> {
    let title = format!("move {} to the product tracker", bug.id);
    store.update(&title, move |ledger, stamp| match ledger.tracker.bug(&bug.id) {
        Some(now) if now.state == bug.state => ledger.move_to_product(&bug, &why, stamp),
        _ => Ok(()),
    })
}
