//! Turning to a person when a phase cannot go on, and acting on what they say.

use std::collections::BTreeSet;

use super::{Attempts, Setback};
use crate::domain::{Code, Oid};
use crate::journal::{Outcome, Reply, Stop};
use crate::referee::rules::{self, FileKind};
use crate::session::{Flow, TaskState, Writes};
use crate::text;

pub enum Conclusion {
    Proved(Box<TaskState>),
    /// A person wants something that only the workflow can do: other tests, or no refactoring.
    Redirected(Reply),
}

impl Attempts<'_> {
    /// Tries until the phase is proved, pausing for a person at each setback.
    pub fn conclude(&mut self) -> Flow<Conclusion> {
        loop {
            let setback = match self.advance()? {
                Ok(state) => return Ok(Conclusion::Proved(Box::new(state))),
                Err(setback) => setback,
            };
            if let Some(reply) = self.pause(self.stop_for(setback))? {
                return Ok(Conclusion::Redirected(reply));
            }
        }
    }

    /// Waits for a person, who gives the phase new attempts. `Some` if they want something else.
    pub fn pause(&mut self, stop: Stop) -> Flow<Option<Reply>> {
        let mut reply = if self.are_tests_rejected() && self.can_rewrite_tests() {
            Reply { rewrite_tests: true, ..Reply::default() }
        } else {
            self.session.invite_amendment(
                &self.step("pause"),
                &self.tip,
                self.with_ways_on(stop),
            )?
        };
        if !self.is_for_the_workflow(&reply)? {
            self.apply_reply(reply);
            return Ok(None);
        }
        if reply.rewrite_tests {
            reply.sent_back =
                Some(text::list(self.findings.iter().map(|finding| &finding.message)));
        }
        Ok(Some(reply))
    }

    pub fn stop_for(&self, setback: Setback) -> Stop {
        let (role, mut findings) = (self.phase.role, self.findings.clone());
        if setback == Setback::Disputed {
            findings.retain(|finding| finding.code == Code::Disputed);
            let question = format!("The {role} will not go on as things are. Who is right?");
            return Stop::asking(question, findings)
                .or("provegreen resume --answer TEXT", format!("answer the {role}"));
        }
        let stop = if setback == Setback::Exhausted && self.phase.when_exhausted == Outcome::Waiting
        {
            Stop::asking(
                format!("The {role} has used up its attempts. What should it do differently?"),
                findings,
            )
        } else {
            Stop::new(Outcome::Refused, findings)
        };
        stop.or(
            "provegreen resume [--answer TEXT]",
            format!("give the {role} new attempts, and tell it why"),
        )
    }

    fn with_ways_on(&self, mut stop: Stop) -> Stop {
        if self.can_rewrite_tests() {
            let command = "provegreen resume --rewrite-tests --answer TEXT";
            stop = stop.or(command, "send the tests back to their writer");
        }
        if self.has_failed_an_exam() {
            stop =
                stop.or("provegreen resume --exam never", "go on without the exam, if it is wrong");
        }
        if self.is_after_green() {
            stop = stop.or("provegreen resume --skip-refactor", "land the proven green as it is");
        }
        stop.or(self.session.workspace.switch_command(), "amend the work yourself, then resume")
    }

    fn has_failed_an_exam(&self) -> bool {
        self.findings.iter().any(|it| matches!(it.code, Code::ExamFailed | Code::BehaviourChanged))
    }

    fn is_after_red(&self) -> bool {
        self.phase.writes == Writes::Code && !self.state.proof.failures.is_empty()
    }

    fn is_after_green(&self) -> bool {
        self.state.proof.red.is_some() && self.state.proof.failures.is_empty()
    }

    /// Tests that a person wrote belong to no task, and have no writer to go back to.
    fn can_rewrite_tests(&self) -> bool {
        self.is_after_red() && !self.state.task.id.is_empty()
    }

    fn is_for_the_workflow(&self, reply: &Reply) -> Flow<bool> {
        match &reply.amended {
            Some(tree) if self.is_after_red() => self.amends_tests(tree),
            _ => Ok(reply.rewrite_tests && self.can_rewrite_tests()
                || reply.skip_refactor && self.is_after_green()),
        }
    }

    fn amends_tests(&self, tree: &Oid) -> Flow<bool> {
        self.session.journal.step(&self.step("amends-tests"), || {
            let (edits, _) = self.session.edits(&self.state, &self.state.tree, tree)?;
            let is_frozen = rules::frozen::check(&edits, &BTreeSet::new()).passes();
            Ok(!is_frozen || edits.iter().any(|edit| edit.kind == FileKind::Test))
        })
    }
}
