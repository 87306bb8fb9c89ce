//! A second call, made at the same time as another and in a copy of its own.

use std::sync::{Arc, Mutex, OnceLock};
use std::thread;

use super::sandbox::open_work_tree;
use super::{Call, Flow, Halt, Session};
use crate::agent::Brief;
use crate::error::Result;
use crate::journal::{Reply, Stop, Work};
use crate::process::{self, Access, Sandbox};
use crate::workspace::Workspace;

impl Session<'_> {
    /// Makes `call` and, meanwhile, `side`. A host is offered both turns at once.
    ///
    /// The side call is only a head start. Whoever needs its work makes the same call later, and
    /// gets the recorded work or, if it broke off here, calls the agent again.
    pub fn call_with_side(
        &self,
        call: &Call,
        briefs: impl FnOnce() -> Result<Vec<Brief>>,
        side: &Call,
        side_brief: impl FnOnce() -> Result<Brief>,
    ) -> Flow<Work> {
        if self.returned_by_host(side.step)?.is_some() {
            self.call(side, side_brief)?;
            return self.call_together(call, briefs);
        }
        // Split between two calls, a budget could stop work that it would have paid for.
        let has_budget = self.settings.max_cost().is_some()
            || self.options.max_tokens.or(self.config.budget.max_tokens).is_some();
        if has_budget || self.was_played(call)? || self.was_played(side)? {
            return self.call_together(call, briefs);
        }
        // Writing a brief may check a tree out, so it cannot wait until an agent is at work.
        let side_brief = side_brief()?;
        let (work, side_work) = thread::scope(|scope| {
            let thread = scope.spawn(process::as_this_thread(|| self.call_aside(side, side_brief)));
            (self.call_together(call, briefs), thread.join())
        });
        let side_stop = side_work.ok().and_then(Result::err).map(|halt| *halt.0);
        let Some(side_stop) = side_stop.filter(|stop| !stop.next.is_empty()) else { return work };
        let side_stop = Stop { pause: None, side_turn: side_stop.pause.clone(), ..side_stop };
        match work {
            Ok(_) => Err(side_stop.into()),
            Err(Halt(stop)) if !stop.next.is_empty() => Err(both_turns(*stop, side_stop).into()),
            Err(halt) => Err(self.close_side_turn().map_or_else(Halt::from, |()| halt)),
        }
    }

    fn was_played(&self, call: &Call) -> Result<bool> {
        Ok(self.journal.result::<Work>(call.step)?.is_some()
            || self.returned_by_host(call.step)?.is_some())
    }

    fn call_aside(&self, call: &Call, brief: Brief) -> Flow<()> {
        let copy = self.workspace.side_copy()?;
        let _confined = Sandbox::amend(|sandbox| {
            sandbox.set(Access::Read, [&self.repo().top]);
            open_work_tree(sandbox, &copy.repo)
        })?;
        let session = self.in_copy(&copy);
        // This also runs `worktree.setup`, so that the agent can run the tests there.
        session.runner()?;
        session.call_together(call, || Ok(vec![brief]))?;
        // The work is on record, and must not lie where the other role could find it.
        Ok(copy.fill()?)
    }

    /// As [`Self::close_open_turn`], for a turn in the side copy.
    pub(super) fn close_side_turn(&self) -> Result<()> {
        if !self.workspace.has_side_turn() {
            return Ok(());
        }
        let copy = self.workspace.side_copy()?;
        self.in_copy(&copy).close_open_turn()?;
        copy.fill()
    }

    pub(super) fn in_copy<'s>(&'s self, workspace: &'s Workspace) -> Session<'s> {
        Session {
            workspace,
            role_agents: Arc::clone(&self.role_agents),
            runner: OnceLock::new(),
            between_trials: Default::default(),
            measurements: Mutex::default(),
            suite_time: Mutex::new(self.suite_time()),
            ahead: Mutex::default(),
            last_read: Mutex::default(),
            reply: Reply::default(),
            ..*self
        }
    }
}

fn both_turns(mut stop: Stop, side: Stop) -> Stop {
    let questions: Vec<_> = stop.question.into_iter().chain(side.question).collect();
    stop.next.extend(side.next);
    Stop { question: Some(questions.join("\n")), side_turn: side.side_turn, ..stop }
}
