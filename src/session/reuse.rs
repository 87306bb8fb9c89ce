//! Handing an earlier version's recorded calls and replies to today's workflow.

use std::collections::BTreeSet;

use serde_json::Value;

use super::Session;
use super::call::Call;
use super::upgrade::{amendment_ref, call_ref};
use crate::agent::recorded;
use crate::disk;
use crate::domain::{Code, Finding, Oid, Role, Weight};
use crate::error::Result;
use crate::journal::{Event, Outcome, Past, PastCall, PastQuestion, Reply, Stop, Work};

impl Session<'_> {
    /// The work of the first unused call of this role and task that began from the same files,
    /// and that had heard all that a person has said.
    pub(super) fn reusable_work(&self, call: &Call) -> Result<Option<(Work, Event)>> {
        let Some(past) = self.journal.past()? else { return Ok(None) };
        let (role, task) = (call.attempt.role, &call.state.task.id);
        for earlier in past.unused_calls().filter(|it| it.attempt.role == role && it.task == *task)
        {
            if !past.has_news_for(earlier) && self.start_of(earlier)?.as_ref() == Some(call.tree) {
                let event =
                    Event::ReusedCall { folder: earlier.folder.clone(), task: task.clone() };
                return Ok(Some((earlier.work.clone(), event)));
            }
        }
        Ok(None)
    }

    /// The files that a call began with, which its patches lead back to.
    pub fn start_of(&self, call: &PastCall) -> Result<Option<Oid>> {
        let (calls, mut tree) = (self.journal.folder.join(recorded::CALLS), call.work.tree.clone());
        for folder in call.other_folders.iter().rev().chain([&call.folder]) {
            let patch = disk::read(&calls.join(folder).join(recorded::PATCH))?;
            match patch.map(|patch| self.repo().before_patch(&tree, &patch)).transpose()? {
                Some(Some(before)) => tree = before,
                _ => return Ok(None),
            }
        }
        Ok(Some(tree))
    }

    /// What a call was told, in the form that agents get it. `Null` if that is lost.
    pub fn input_of(&self, call: &PastCall) -> Value {
        let folder = self.journal.folder.join(recorded::CALLS).join(&call.folder);
        disk::read_json(&folder.join(recorded::INPUT)).ok().flatten().unwrap_or_default()
    }

    /// The reply that `step` has had, else the first unused one that `take` takes.
    pub fn reuse_reply(
        &self,
        step: &str,
        take: impl Fn(&Past, &PastQuestion, Reply) -> Option<Reply>,
    ) -> Result<Option<Reply>> {
        if let Some(reply) = self.journal.result(step)? {
            return Ok(Some(reply));
        }
        let Some(past) = self.journal.past()? else { return Ok(None) };
        let taken = past.unused_replies().find_map(|(question, reply)| {
            Some((question.number, take(&past, question, reply.clone())?))
        });
        let Some((number, reply)) = taken else { return Ok(None) };
        self.journal.finish(step, &reply, vec![Event::ReusedReply(number)])?;
        Ok(Some(reply))
    }

    /// Whether an earlier version called `role` again after the last call, or turned to a person.
    /// The limit on attempts may have been another one then.
    pub fn retried_here(&self, role: Role) -> Result<Option<bool>> {
        let Some(past) = self.journal.past()? else { return Ok(None) };
        let mut here = past.unused_replies().filter(|(question, _)| past.is_at(question));
        if here.any(|(question, reply)| reply.amended.is_some() || is_a_refusal(&question.stop)) {
            return Ok(Some(false));
        }
        let is_last = |call: &&PastCall| Some(&call.folder) == past.last_call.as_ref();
        let Some(last) = past.earlier_calls().find(is_last) else { return Ok(None) };
        let is_retry = |next: &PastCall| next.attempt.role == role && next.task == last.task;
        let mut later = past.unused_calls().filter(|call| call.place > last.place);
        let next = later.find(|call| call.attempt.role != Role::Examiner);
        Ok(next.is_some_and(is_retry).then_some(true))
    }

    /// Whether an earlier version refused the last call's work, and a person then amended it.
    pub fn was_amended_here(&self, step: &str) -> Result<bool> {
        let Some(past) = self.journal.past()? else { return Ok(false) };
        let was_amended = past.unused_replies().any(|(question, reply)| {
            past.is_at(question) && reply.amended.is_some() && is_a_refusal(&question.stop)
        });
        self.journal.remember(step, was_amended)
    }

    /// Tells of a person's words and work, and of finished calls, that today's workflow has passed by.
    pub fn note_unused_work(&self, has_ended: bool) -> Result<()> {
        let Some(past) = self.journal.past()? else { return Ok(()) };
        let has_parted = has_ended || past.has_called_anew();
        let note = |name: &str, message: String, hint: String| {
            let note = Event::Noted(Finding::new(Code::SetAside, message).hint(hint));
            self.journal.emit_once(&format!("unused/{name}"), vec![note])
        };
        let kept = |name: &str, what: String| {
            let message = format!("{what} was set aside: today's workflow took another course");
            note(name, message, format!("`git show {}` shows it", self.workspace.ref_named(name)))
        };
        let last = past.earlier_questions().next_back().map(|question| question.number);
        let unused: BTreeSet<_> = past.unused_replies().map(|(it, _)| it.number).collect();
        for question in past.earlier_questions().filter(|it| has_parted || past.is_at(it)) {
            let Some(reply) = &question.reply else { continue };
            let is_unused = unused.contains(&question.number);
            if let Some(tree) = &reply.amended
                && self.journal.result::<()>(&amendment_step(tree))?.is_none()
            {
                kept(&amendment_ref(question.number), "your amendment".into())?;
            }
            if let Some(answer) = reply.objection().filter(|_| is_unused)
                && Some(question.number) == last
            {
                let message =
                    format!("your answer was not used, as its question is gone: {answer}");
                note("answer", message, String::new())?;
            }
        }
        // A host's edits were in the checkout a moment ago, so the user is told where they went.
        let last = past.earlier_calls().next_back().map(|call| call.place);
        match past.unused_calls().find(|call| Some(call.place) == last && has_parted) {
            Some(call) if self.is_unlanded_edit(&past, call)? => {
                kept(&call_ref(&call.folder), format!("the {}'s last work", call.attempt.role))
            }
            _ => Ok(()),
        }
    }

    fn is_unlanded_edit(&self, past: &Past, call: &PastCall) -> Result<bool> {
        let mut later = past.earlier_events().filter(|(place, _)| *place > call.place);
        Ok(call.attempt.role != Role::Examiner
            && !later.any(|(_, event)| matches!(event, Event::Landed { .. }))
            && self.start_of(call)?.as_ref() != Some(&call.work.tree))
    }
}

/// Marks an amendment as taken up.
pub(super) fn amendment_step(tree: &Oid) -> String {
    format!("amendment/{tree}")
}

/// Whether `seen` asked all that `now` asks. A reply to it can then approve nothing unseen.
pub(super) fn is_same_question(seen: &Stop, now: &Stop) -> bool {
    let is_same = |one: &Finding, other: &Finding| {
        (one.code, &one.path, &one.test) == (other.code, &other.path, &other.test)
            && (one.test.is_some() || one.message == other.message)
    };
    let mut to_decide = now.findings.iter().filter(|it| it.code.weight() == Weight::Question);
    seen.question == now.question
        && to_decide.all(|finding| seen.findings.iter().any(|it| is_same(it, finding)))
}

/// Whether the gates had refused the work, as opposed to asking for a decision on it.
fn is_a_refusal(stop: &Stop) -> bool {
    let has_failed = |it: &Finding| it.code.weight() > Weight::Question;
    stop.outcome == Outcome::Refused || stop.findings.iter().any(has_failed)
}
