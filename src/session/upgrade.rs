//! Taking over a run that an earlier version of the workflows left unfinished.
//!
//! What that version left open is first closed on its own side of the record. Then one line ends
//! its steps, so a kill before that line only has all this done again.

use super::Session;
use crate::domain::Role;
use crate::error::Result;
use crate::journal::{Event, Record, Reply};

impl Session<'_> {
    pub fn upgrade(&self) -> Result<()> {
        if !self.journal.is_outdated() {
            return Ok(());
        }
        let record = self.journal.record()?;
        self.finish_hosts_call(&record)?;
        self.answer_last_question(&record)?;
        self.record_last_landing(&record)?;
        self.keep_earlier_work()?;
        let start = &self.workspace.start;
        self.check_out_tree(&start.head, &start.tree)?;
        self.journal.upgrade()?;
        self.journal.watcher.remark("an earlier version began this run: its work is judged again");
        Ok(())
    }

    /// This process's reply is to the question that the person saw, whatever is asked today.
    fn answer_last_question(&self, record: &Record) -> Result<()> {
        let past = record.past();
        let Some(last) = past.questions.last() else { return Ok(()) };
        let amended = self.workspace.amendment_to_any_tip(self.is_amendable())?;
        let mut reply = last.reply.clone();
        if let Some(step) = past.waiting().and_then(|it| it.stop.pause.as_ref()) {
            let given = Reply { amended: amended.clone(), ..self.reply.clone() };
            reply = Some(self.journal.remember(step, given)?);
            self.journal.sync()?;
        }
        // Commits that are left unclaimed are reported as set aside.
        if reply.is_some_and(|reply| reply.amended == amended) {
            self.workspace.claim_foreign_commits()?;
        }
        Ok(())
    }

    /// A kill can come between a landing and the line that tells of it.
    fn record_last_landing(&self, record: &Record) -> Result<()> {
        let commits = self.workspace.last_landing()?;
        let Some(last) = commits.last() else { return Ok(()) };
        let tells_of_it = |event: &Event| match event {
            Event::Landed { commits, .. } => commits.iter().any(|it| it.sha == last.sha),
            _ => false,
        };
        if record.events().any(tells_of_it) {
            return Ok(());
        }
        self.journal.emit(Event::Landed { branch: self.workspace.start.branch.clone(), commits })
    }

    /// Today's steps may take the names of the refs that hold this work.
    fn keep_earlier_work(&self) -> Result<()> {
        let (past, parent) = (self.journal.record()?.past(), [self.workspace.start.head.clone()]);
        let calls = past.calls.iter().filter(|call| call.attempt.role != Role::Examiner);
        let calls = calls.map(|call| (call_ref(&call.folder), &call.work.tree));
        let amendments = past.questions.iter().filter_map(|question| {
            Some((amendment_ref(question.number), question.reply.as_ref()?.amended.as_ref()?))
        });
        for (name, tree) in calls.chain(amendments) {
            self.workspace.keep(&name, tree, &parent)?;
        }
        Ok(())
    }
}

pub(super) fn call_ref(folder: &str) -> String {
    format!("earlier-{folder}")
}

pub(super) fn amendment_ref(question: usize) -> String {
    format!("earlier-amendment-{}", question + 1)
}
