//! Where each task of a batch stands, and which may start next.

use super::order::{self, TaskLinks, files_named_in};
use super::{Batch, analysed};
use crate::error::Result;
use crate::journal::{Outcome, Record, Stop};
use crate::workflow::run::RunResult;
use crate::workflow::{ANALYSIS, Job};

pub(super) enum State {
    Pending,
    Running,
    Landed,
    /// It will not move again in this process.
    Stopped(Box<Stop>),
}

pub(super) struct Slot {
    job: Job,
    pub links: TaskLinks,
    pub state: State,
    /// Its unfinished run.
    record: Option<Record>,
}

pub(super) struct Schedule {
    pub tasks: Vec<Slot>,
    at_once: usize,
}

pub(super) fn links_among(jobs: &[Job]) -> Vec<TaskLinks> {
    order::resolve(&jobs.iter().map(links_of).collect::<Vec<_>>())
}

fn links_of(job: &Job) -> TaskLinks {
    let mut links = TaskLinks { name: job.title(), ..TaskLinks::default() };
    match job {
        Job::Tdd { task, .. } => {
            (links.alias, links.blocked_by) = (task.alias.clone(), task.blocked_by.clone());
            links.files = files_named_in(&task.text);
        }
        Job::Build { request, task_file: Some(task_file), .. } => {
            links.files = files_named_in(&task_file.story(request));
            links.files.extend(task_file.files.clone());
        }
        _ => links.files = files_named_in(&links.name),
    }
    links
}

impl Slot {
    fn become_job(&mut self, job: Job) {
        (self.links, self.job, self.state) = (links_of(&job), job, State::Pending);
    }

    fn is_hosts_turn(&self) -> bool {
        matches!(&self.state, State::Stopped(stop) if !stop.next.is_empty())
    }

    /// Whether it holds a private copy.
    fn is_active(&self) -> bool {
        matches!(self.state, State::Running) || self.is_hosts_turn()
    }

    fn is_waiting(&self) -> bool {
        matches!(&self.state, State::Stopped(stop) if stop.outcome == Outcome::Waiting)
    }

    fn is_paused(&self) -> bool {
        self.record.as_ref().and_then(Record::stop).is_some_and(Stop::awaits_a_person)
    }

    fn needs_analysis(&self) -> bool {
        matches!(self.job, Job::Analyse { .. })
    }

    /// Takes in one of its runs, oldest first.
    fn catch_up(&mut self, record: &Record, may_answer: &impl Fn(&Stop) -> bool) {
        self.record = Some(record.clone()).filter(|record| !record.has_ended());
        match record.stop() {
            Some(stop) if stop.has_succeeded() => self.complete(record),
            Some(stop) if stop.awaits_a_person() && !may_answer(stop) => {
                self.state = State::Stopped(Box::new(stop.clone()));
            }
            _ => self.state = State::Pending,
        }
    }

    fn complete(&mut self, record: &Record) {
        match analysed(&self.job, record) {
            Some(build) => self.become_job(build),
            // Only an earlier version can have accepted a task_file that cannot be read.
            None if record.heading.command == ANALYSIS => self.state = State::Pending,
            None => self.state = State::Landed,
        }
    }
}

impl Schedule {
    /// `earlier` holds the batch's runs so far, oldest first.
    pub fn new(
        batch: &Batch,
        at_once: usize,
        earlier: &[Record],
        may_answer: impl Fn(&Stop) -> bool,
    ) -> Self {
        let slot = |(job, links)| Slot { job, links, state: State::Pending, record: None };
        let mut tasks: Vec<_> =
            batch.jobs.iter().cloned().zip(links_among(&batch.jobs)).map(slot).collect();
        for record in earlier {
            let slot = record.heading.parent.as_ref().and_then(|parent| tasks.get_mut(parent.task));
            slot.into_iter().for_each(|slot| slot.catch_up(record, &may_answer));
        }
        Self { tasks, at_once }
    }

    /// The runs that an answer could be meant for.
    pub fn paused_runs(&self) -> Vec<&String> {
        let paused = self.tasks.iter().filter(|task| task.is_paused());
        paused.filter_map(|task| Some(&task.record.as_ref()?.id)).collect()
    }

    pub fn is_busy(&self) -> bool {
        self.tasks.iter().any(|task| matches!(task.state, State::Running))
    }

    /// The tasks that keep the one at `place` from starting.
    pub fn blockers_of(&self, place: usize) -> Vec<&Slot> {
        self.in_the_way(place, &self.will_run()).collect()
    }

    /// Marks the next task that may start as running. One that holds a copy goes first.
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
        let will_run = self.will_run();
        let (place, _) = pending().find(|(_, task)| is_holding(task)).or_else(|| {
            pending().find(|(place, _)| self.in_the_way(*place, &will_run).next().is_none())
        })?;
        let task = self.tasks.get_mut(place)?;
        task.state = State::Running;
        Some((place, task.job.clone(), task.record.take()))
    }

    fn in_the_way<'s>(&'s self, place: usize, will_run: &[bool]) -> impl Iterator<Item = &'s Slot> {
        let task = self.tasks.get(place).filter(|task| !task.needs_analysis());
        let others = self.tasks.iter().zip(will_run).enumerate();
        others.filter_map(move |(other_place, (other, will_run))| {
            // Were a task left waiting for its turn, the answer that it was given would be lost.
            let comes_first = other_place < place && *will_run && !task?.is_paused();
            let links = &task?.links;
            let blocks = links.depends_on(&other.links) && !matches!(other.state, State::Landed);
            let may_name_any_file = comes_first && other.needs_analysis() && !other.is_waiting();
            let has_the_file =
                (comes_first || other.is_active()) && other.links.shares_a_file_with(links);
            (blocks || may_name_any_file || has_the_file).then_some(other)
        })
    }

    /// For each task, whether it is under way, waits for a person, or still can start. One that
    /// has failed holds up only those that it blocks.
    fn will_run(&self) -> Vec<bool> {
        let mut given_up = Vec::<&TaskLinks>::new();
        let mut will_run = Vec::new();
        // Each task comes after its blockers, so one pass settles all.
        for task in &self.tasks {
            let runs = match task.state {
                State::Pending => !given_up.iter().any(|other| task.links.depends_on(other)),
                _ => task.is_active() || task.is_waiting(),
            };
            if !runs && !matches!(task.state, State::Landed) {
                given_up.push(&task.links);
            }
            will_run.push(runs);
        }
        will_run
    }

    pub fn finish(&mut self, place: usize, result: Result<RunResult>) {
        let Some(task) = self.tasks.get_mut(place) else { return };
        match result {
            Ok(ran) if ran.stop.outcome == Outcome::Done => task.complete(&ran.record),
            Ok(ran) => task.state = State::Stopped(Box::new(ran.stop)),
            Err(error) => task.state = State::Stopped(Box::new(error.into())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::Task;

    fn story(id: &str, text: &str, blocked_by: &[&str]) -> Job {
        let blocked_by = blocked_by.iter().map(|name| (*name).to_owned()).collect();
        let task = Task { id: id.into(), text: text.into(), blocked_by, ..Task::default() };
        Job::Tdd { task, story: None, review_tests: false }
    }

    /// The places of the tasks that start once the first has stopped in this way.
    fn started_after(outcome: Outcome, jobs: &[Job]) -> Vec<usize> {
        let mut schedule = Schedule::new(&Batch { jobs: jobs.to_vec() }, 9, &[], |_| false);
        schedule.tasks[0].state = State::Stopped(Box::new(Stop::new(outcome, Vec::new())));
        std::iter::from_fn(|| Some(schedule.take_next()?.0)).collect()
    }

    #[test]
    fn a_task_that_waits_keeps_its_files_and_one_that_failed_does_not() {
        let jobs = [
            story("first", "a.js", &[]),
            story("same-file", "a.js", &[]),
            story("blocked", "b.js", &["first"]),
            story("after-the-blocked", "b.js", &[]),
            story("free", "c.js", &[]),
        ];
        assert_eq!(started_after(Outcome::Waiting, &jobs), [4]);
        assert_eq!(started_after(Outcome::Refused, &jobs), [1, 3, 4]);
    }

    #[test]
    fn an_analysis_that_waits_holds_up_no_other_request() {
        let analysis = Job::Analyse { request: "parse dates".into(), review_criteria: false };
        assert_eq!(started_after(Outcome::Waiting, &[analysis, story("other", "", &[])]), [1]);
    }
}
