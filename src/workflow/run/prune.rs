//! The end of a run's life: its record and its refs are removed, and so are idle copies.

use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;

use super::has_called;
use crate::disk;
use crate::error::Result;
use crate::journal::{Event, Record, Runs, Stop, Watcher};
use crate::workflow::land;
use crate::workspace::{Repo, has_hosts_turn};

pub struct Pruning {
    pub older_than: Duration,
    /// Work that exists nowhere else may go too.
    pub unlanded: bool,
    pub dry_run: bool,
}

/// An old run or copy, and what became of it.
#[derive(Serialize)]
pub struct Leftover {
    /// A run's id, or a copy's folder.
    pub name: String,
    pub what: String,
    pub removed: bool,
    /// What removing it loses.
    pub unlanded: Option<&'static str>,
    pub in_use: bool,
}

impl Pruning {
    pub fn apply(&self, repo: &Repo, watcher: &dyn Watcher) -> Result<Vec<Leftover>> {
        let _turn = land::lock_landing(repo, watcher)?;
        let mut leftovers = Vec::new();
        for copy in repo.idle_copies()?.iter().filter(|it| self.is_old(it.last_used())) {
            leftovers.push(self.decide(copy.top.display().to_string(), "copy".into(), None, false));
            if !self.dry_run {
                copy.remove()?;
            }
        }
        // Worktrees first: the runs' refs may be all that shows their commits to be no one's own.
        for worktree in repo.idle_worktrees()?.iter().filter(|it| self.is_old(it.last_used)) {
            let unlanded = worktree.holds_work()?.then_some("it has edits or commits of its own");
            let name = worktree.repo.top.display().to_string();
            let leftover = self.decide(name, "worktree".into(), unlanded, false);
            if leftover.removed && !self.dry_run {
                repo.remove_worktree(worktree)?;
            }
            leftovers.push(leftover);
        }
        for record in Runs::under(&repo.state()).all() {
            match record {
                Ok(record) if record.heading.parent.is_none() => {
                    leftovers.extend(self.prune_run(repo, &record)?);
                }
                Ok(_) => {}
                Err(error) => watcher.remark(&format!("left alone: {error}")),
            }
        }
        Ok(leftovers)
    }

    /// A batch and its tasks go together or stay together.
    fn prune_run(&self, repo: &Repo, record: &Record) -> Result<Option<Leftover>> {
        let family: Vec<_> = record.tasks().into_iter().chain([record.clone()]).collect();
        if !family.iter().all(|it| self.is_old(it.last_written)) {
            return Ok(None);
        }
        let (mut locks, mut in_use, mut unlanded) = (Vec::new(), false, None);
        for (place, member) in family.iter().enumerate() {
            let lock = member.lock()?;
            in_use |=
                lock.is_none() || repo.is_held_by(&member.id)? || has_hosts_turn(&member.folder);
            locks.push(lock);
            let mut later = family.iter().skip(place + 1);
            let was_redone = later.any(|it| it.heading.parent == member.heading.parent);
            unlanded = unlanded.or(unlanded_work(repo, member, was_redone)?);
        }
        let what = format!("{} {}", record.heading.command, record.heading.title);
        let leftover = self.decide(record.id.clone(), what, unlanded, in_use);
        for member in family.iter().filter(|_| leftover.removed && !self.dry_run) {
            repo.forget_run(&member.id)?;
            disk::remove_folder(&member.folder)?;
        }
        Ok(Some(leftover))
    }

    fn is_old(&self, last_used: Timestamp) -> bool {
        Timestamp::now().duration_since(last_used).as_secs_f64() >= self.older_than.as_secs_f64()
    }

    fn decide(
        &self,
        name: String,
        what: String,
        unlanded: Option<&'static str>,
        in_use: bool,
    ) -> Leftover {
        let removed = !in_use && (self.unlanded || unlanded.is_none());
        Leftover { name, what, removed, unlanded, in_use }
    }
}

/// The refused attempts of a run that landed do not count, nor does a task that was done again:
/// better work took their place.
fn unlanded_work(repo: &Repo, record: &Record, was_redone: bool) -> Result<Option<&'static str>> {
    if repo.has_rescued(&record.id, &record.folder)? {
        return Ok(Some("it saved files or commits that were in its way"));
    }
    if !record.has_ended() && record.heading.command != "verify" {
        return Ok(Some("it can be resumed"));
    }
    if !record.stop().is_some_and(Stop::has_succeeded) && !was_redone && has_called(record) {
        return Ok(Some("it ended with work that never landed"));
    }
    for event in record.events() {
        if let Event::Landed { commits, .. } = event
            && let Some(last) = commits.last()
            && !repo.keeps_without_runs(&last.sha)?
        {
            return Ok(Some("what it landed is on no branch any more"));
        }
    }
    Ok(None)
}
