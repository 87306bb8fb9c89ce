//! Where each task of a batch stands, and which may start next.

use super::order::{Ties, files_named_in};
use super::{Batch, analysed};
use crate::error::Result;
use crate::journal::{Outcome, Record, Stop};
use crate::workflow::Job;
use crate::workflow::run::Ran;

pub(super) enum State {
    Pending,
    Running,
    Landed,
    /// It will not move again in this process.
    Stopped(Box<Stop>),
}

pub(super) struct Slot {
    job: Job,
    pub ties: Ties,
    pub state: State,
    /// Its unfinished run.
    record: Option<Record>,
}

pub(super) struct Schedule {
    pub tasks: Vec<Slot>,
    at_once: usize,
}

pub(super) fn ties_of(job: &Job) -> Ties {
    let mut ties = Ties { name: job.title(), ..Ties::default() };
    match job {
        Job::Tdd { task, .. } => {
            (ties.alias, ties.blocked_by) = (task.alias.clone(), task.blocked_by.clone());
            ties.files = files_named_in(&task.text);
        }
        Job::Build { request, sheet: Some(sheet), .. } => {
            ties.files = files_named_in(&sheet.story(request));
            ties.files.extend(sheet.files.clone());
        }
        _ => ties.files = files_named_in(&ties.name),
    }
    ties
}

impl Slot {
    fn become_job(&mut self, job: Job) {
        (self.ties, self.job, self.state) = (ties_of(&job), job, State::Pending);
    }

    fn is_hosts_turn(&self) -> bool {
        matches!(&self.state, State::Stopped(stop) if !stop.next.is_empty())
    }

    /// Whether it holds a work tree.
    fn is_active(&self) -> bool {
        matches!(self.state, State::Running) || self.is_hosts_turn()
    }

    fn needs_analysis(&self) -> bool {
        matches!(self.job, Job::Analyse { .. })
    }

    /// Takes in one of its runs, oldest first.
    fn catch_up(&mut self, record: &Record, may_answer: bool) {
        self.record = Some(record.clone()).filter(|record| !record.has_ended());
        match record.stop() {
            Some(stop) if stop.outcome == Outcome::Done && !stop.aborted => self.complete(record),
            Some(stop)
                if !stop.ended && stop.pause.is_some() && stop.next.is_empty() && !may_answer =>
            {
                self.state = State::Stopped(Box::new(stop.clone()));
            }
            _ => self.state = State::Pending,
        }
    }

    fn complete(&mut self, record: &Record) {
        match analysed(&self.job, record) {
            Some(build) => self.become_job(build),
            None => self.state = State::Landed,
        }
    }
}

impl Schedule {
    /// `earlier` holds the batch's runs so far, oldest first.
    pub fn new(batch: &Batch, at_once: usize, earlier: &[Record], may_answer: bool) -> Self {
        let slot = |job: &Job| Slot {
            job: job.clone(),
            ties: ties_of(job),
            state: State::Pending,
            record: None,
        };
        let mut tasks: Vec<_> = batch.jobs.iter().map(slot).collect();
        for record in earlier {
            let slot = record.heading.parent.as_ref().and_then(|parent| tasks.get_mut(parent.task));
            slot.into_iter().for_each(|slot| slot.catch_up(record, may_answer));
        }
        Self { tasks, at_once }
    }

    /// The runs that are about to be answered.
    pub fn questions(&self) -> impl Iterator<Item = &String> {
        let records = self
            .tasks
            .iter()
            .filter(|it| matches!(it.state, State::Pending))
            .filter_map(|it| it.record.as_ref());
        records
            .filter(|record| record.stop().is_some_and(|stop| stop.pause.is_some()))
            .map(|record| &record.id)
    }

    pub fn is_busy(&self) -> bool {
        self.tasks.iter().any(|task| matches!(task.state, State::Running))
    }

    pub fn blockers_of<'s>(&'s self, task: &'s Slot) -> impl Iterator<Item = &'s Slot> {
        self.tasks.iter().filter(|other| {
            task.ties.depends_on(&other.ties) && !matches!(other.state, State::Landed)
        })
    }

    /// Marks the next task that may start as running. One that holds a work tree goes first.
    pub fn take_next(&mut self) -> Option<(usize, Job, Option<Record>)> {
        if self.tasks.iter().filter(|task| task.is_active()).count() >= self.at_once {
            return None;
        }
        let is_holding = |task: &Slot| {
            task.record
                .as_ref()
                .is_some_and(|it| it.stop().is_none_or(|stop| !stop.next.is_empty()))
        };
        let pending = || {
            self.tasks.iter().enumerate().filter(|(_, task)| matches!(task.state, State::Pending))
        };
        let (place, _) = pending()
            .find(|(_, task)| is_holding(task))
            .or_else(|| pending().find(|(place, task)| self.may_start(*place, task)))?;
        let task = self.tasks.get_mut(place)?;
        task.state = State::Running;
        Some((place, task.job.clone(), task.record.take()))
    }

    fn may_start(&self, place: usize, task: &Slot) -> bool {
        let is_in_the_way = |(other_place, other): (usize, &Slot)| {
            let comes_first = other_place < place && self.will_run(other);
            comes_first && other.needs_analysis()
                || (comes_first || other.is_active()) && other.ties.shares_a_file_with(&task.ties)
        };
        task.needs_analysis()
            || self.blockers_of(task).next().is_none()
                && !self.tasks.iter().enumerate().any(is_in_the_way)
    }

    /// Whether it is under way or still can be. One that has failed holds up only those that it blocks.
    fn will_run(&self, task: &Slot) -> bool {
        task.is_active()
            || matches!(task.state, State::Pending)
                && self.blockers_of(task).all(|other| self.will_run(other))
    }

    pub fn finish(&mut self, place: usize, result: Result<Ran>) {
        let Some(task) = self.tasks.get_mut(place) else { return };
        match result {
            Ok(ran) if ran.stop.outcome == Outcome::Done => task.complete(&ran.record),
            Ok(ran) => task.state = State::Stopped(Box::new(ran.stop)),
            Err(error) => task.state = State::Stopped(Box::new(error.into())),
        }
    }
}
