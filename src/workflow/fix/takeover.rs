//! Going on from where an earlier version left the loop.
//!
//! The tracker and its logs say most of it. The record adds the bug that was in hand, whose turn
//! is played again from the commit on which it began, and what a person had answered.

use super::answers::{names, waived};
use super::delivery::Landed;
use super::release::is_about_the_release;
use super::round::{FixLoop, OpenTurn};
use crate::document::ledger::Ledger;
use crate::domain::{Bug, Code, Finding, Oid, Role, State};
use crate::error::Result;
use crate::journal::{Event, Past, PastCall};
use crate::session::Flow;

impl FixLoop<'_> {
    /// Recalls what the earlier version knew beyond the files. Returns the turn that it left open.
    pub(super) fn take_over(&mut self) -> Flow<Option<OpenTurn>> {
        let Some(past) = self.store.session.journal.past()? else { return Ok(None) };
        // The standing is published before each bug's turn, and at both ends of a round.
        let published = past.earlier_events().rev().find_map(|(place, event)| match event {
            Event::Standing(standing) => Some((place, standing.clone())),
            _ => None,
        });
        let Some((since, standing)) = published else { return Ok(None) };
        self.standing = standing;
        let question = past.earlier_questions().rfind(|it| is_about_the_release(&it.stop));
        let asked_at = question.map_or(0, |question| question.place);
        for call in past.earlier_calls() {
            self.wanted.remove(&call.task);
        }
        self.take_last_answer(&past, asked_at)?;
        for call in past.earlier_calls().filter(|call| call.place > asked_at) {
            self.wanted.remove(&call.task);
            self.note_if_parked(&call.task);
        }
        let turn = self.open_turn(&past, since)?;
        self.wanted.extend(turn.iter().map(|turn| turn.bug.clone()));
        Ok(turn)
    }

    pub(super) fn finish_turn(&mut self, turn: OpenTurn) -> Flow<()> {
        self.wanted.remove(&turn.bug);
        self.tried.insert(turn.bug.clone());
        self.store.set_tip(&turn.base)?;
        if let Some(bug) = self.store.ledger.tracker.bug(&turn.bug).cloned() {
            self.work_on(bug, Some(&turn))?;
        }
        self.store.reread()
    }

    /// The answer to the last question about the release, unless it is a waiver that was written.
    fn take_last_answer(&mut self, past: &Past, asked_at: usize) -> Flow<()> {
        let (session, step) = (self.store.session, self.store.step("answer"));
        let reply =
            session.reuse_reply(&step, |_, it, reply| (it.place == asked_at).then_some(reply))?;
        let Some(reply) = reply else { return Ok(()) };
        let answer = reply.answer.clone().unwrap_or_default();
        let is_waiver = waived(&answer, std::iter::empty()).is_some();
        let mut later = past.earlier_events().filter(|(place, _)| *place > asked_at);
        if !is_waiver {
            return self.take_answer(&[], reply);
        } else if later.any(|(_, event)| matches!(event, Event::Landed { .. })) {
            return Ok(());
        }
        let run = self.store.suite()?;
        self.take_answer(&self.store.ledger.blockers(&run), reply)
    }

    fn note_if_parked(&mut self, id: &str) {
        let (code, what) = match self.store.ledger.tracker.bug(id).map(|bug| bug.state) {
            Some(State::NeedsHuman) => (Code::NeedsHuman, "needs a person"),
            Some(State::CannotReproduce) => (Code::CannotReproduce, "cannot be reproduced"),
            _ => return,
        };
        self.parked.insert(id.to_owned(), vec![Finding::new(code, format!("{id} {what}"))]);
    }

    fn open_turn(&mut self, past: &Past, since: usize) -> Result<Option<OpenTurn>> {
        // A person's answer can start a turn over, and then only its last start counts.
        let start = |role: Role| {
            let mut calls = past.earlier_calls().filter(|call| call.place > since);
            calls.rfind(|call| call.attempt.role == role && call.attempt.number == 1)
        };
        let turn = match start(Role::Reproducer).or_else(|| start(Role::Fixer)) {
            Some(call) => self.turn_from(past, call)?,
            None => self.turn_without_calls(past, since),
        };
        let is_open = |bug: &Bug| !bug.state.is_settled() && bug.state != State::KnownDebt;
        Ok(turn.filter(|turn| self.store.ledger.tracker.bug(&turn.bug).is_some_and(is_open)))
    }

    fn turn_from(&mut self, past: &Past, call: &PastCall) -> Result<Option<OpenTurn>> {
        let (session, bug) = (self.store.session, call.task.clone());
        let Some(tree) = session.start_of(call)? else { return Ok(None) };
        let first = &session.workspace.start.head;
        let Some(base) = session.repo().commit_with(&tree, first, self.store.tip())? else {
            return Ok(None);
        };
        let logged =
            |ledger: &Ledger| ledger.entries().iter().filter(|entry| entry.bug == bug).count();
        if logged(&self.store.ledger) > logged(&self.store.ledger_on(&base)?) {
            return Ok(None);
        }
        let told = session.input_of(call).get("answers").cloned().unwrap_or_default();
        self.answers.insert(bug.clone(), serde_json::from_value(told).unwrap_or_default());
        // Work had begun, so whatever had to be decided first was decided.
        self.parked.entry(bug.clone()).or_default();
        Ok(Some(OpenTurn { bug, base, place: call.place, landed: landed_after(past, call.place) }))
    }

    /// A bug about which a person was asked before any agent had worked on it.
    fn turn_without_calls(&mut self, past: &Past, since: usize) -> Option<OpenTurn> {
        let question = past.earlier_questions().find(|it| it.place > since)?;
        question.stop.findings.iter().find(|it| it.code == Code::FixUncertain)?;
        let asked = question.stop.question.as_ref()?.lines().next()?;
        let bug = self.store.ledger.tracker.bugs().iter().find(|bug| names(asked, &bug.id))?;
        let (bug, base) = (bug.id.clone(), self.store.tip().clone());
        self.parked.remove(&bug);
        Some(OpenTurn { bug, base, place: since, landed: None })
    }
}

fn landed_after(past: &Past, start: usize) -> Option<Landed> {
    let (mut judged, mut landed) = (None, None::<Landed>);
    for (_, event) in past.earlier_events().filter(|(place, _)| *place > start) {
        match event {
            Event::Judged(it) if it.findings.is_empty() => judged = Some(it.commit.clone()),
            Event::Landed { commits, .. } if commits.iter().any(|it| it.phase != "docs") => {
                let before = landed.map(|it| it.commits).unwrap_or_default();
                let commits = [before, commits.clone()].concat();
                landed = Some(Landed { judged: judged.clone()?, commits });
            }
            _ => {}
        }
    }
    landed
}

/// The tip of the user's branch when the question at `place` was asked, if the run had moved it.
pub(super) fn tip_at(past: &Past, place: usize) -> Option<Oid> {
    past.earlier_events().rev().filter(|(at, _)| *at < place).find_map(|(_, event)| match event {
        Event::Landed { commits, .. } => Some(commits.last()?.sha.clone()),
        _ => None,
    })
}
