//! Many tasks under one command. Each is a run of its own, so the batch keeps no state:
//! where a task stands is what its latest run's journal says.

mod order;
mod schedule;

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, mpsc};
use std::thread;

use serde::{Deserialize, Serialize};

pub use order::Shard;

use super::{Launch, Member, RunResult};
use crate::document::TaskFile;
use crate::domain::{Code, Finding, Usage};
use crate::error::{Error, Result};
use crate::journal::{Journal, Outcome, Parent, Record, Reply, Stop};
use crate::session::{Options, Settings};
use crate::workflow::Job;
use crate::workspace::Start;
use crate::{process, text};
use schedule::{Schedule, State};

/// How often a task that conflicts is done again on the new base.
const MOST_REDOS: usize = 2;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Batch {
    /// Each after those that block it.
    pub jobs: Vec<Job>,
}

impl Batch {
    pub fn new(jobs: Vec<Job>, shard: Option<Shard>) -> Result<Self> {
        let mut seen = BTreeSet::new();
        if let Some(twice) = jobs.iter().map(Job::title).find(|name| !seen.insert(name.clone())) {
            return Err(Error::bad_input(
                format!("two tasks are named `{twice}`"),
                "give each once, under a name of its own",
            ));
        }
        let links = schedule::links_among(&jobs);
        let own = shard.map(|shard| shard.pick(&links));
        let ordered = order::sequence(&links)?.into_iter().filter_map(|place| jobs.get(place));
        let jobs = ordered.filter(|job| own.as_ref().is_none_or(|own| own.contains(&job.title())));
        Ok(Self { jobs: jobs.cloned().collect() })
    }
}

/// What the threads of a batch share.
struct Dispatcher<'a> {
    launch: &'a Launch<'a>,
    reply: Reply,
    settings: &'a Settings,
    start: &'a Start,
    run: &'a str,
    shared_usage: Mutex<Usage>,
}

pub(super) fn work(
    launch: &Launch,
    journal: &Journal,
    start: &Start,
    batch: &Batch,
    settings: &Settings,
) -> Result<Stop> {
    let record = journal.record()?;
    // A question counts as answered only if the batch showed it before it stopped.
    let has_asked = record
        .stop()
        .is_some_and(|stop| stop.next.is_empty() && stop.outcome != Outcome::Interrupted);
    let at_once = settings.options.jobs.map_or(1, usize::from);
    // After a refusal or a fault, a bare `resume` is a retry, and approves nothing in other tasks.
    let is_a_reply = launch.reply.answer.is_some()
        || record.stop().is_some_and(|stop| stop.outcome == Outcome::Waiting);
    let may_answer = |task: &Stop| has_asked && (is_a_reply || task.outcome != Outcome::Waiting);
    let mut schedule = Schedule::new(batch, at_once, &record.tasks(), may_answer);
    if launch.reply.answer.is_some() {
        check_answer_has_one_taker(&schedule.paused_runs(), has_asked)?;
    }
    let reply = Reply { deliberate: launch.reply.deliberate && is_a_reply, ..launch.reply.clone() };
    journal.opened(settings)?;
    let shared_usage = Mutex::new(record.spent_by_tasks());
    let dispatcher = Dispatcher { launch, reply, settings, start, run: &journal.id, shared_usage };

    thread::scope(|scope| {
        let (sender, receiver) = mpsc::channel();
        loop {
            while let Some((place, job, record)) =
                process::check_interrupt().ok().and_then(|()| schedule.take_next())
            {
                let (sender, dispatcher) = (sender.clone(), &dispatcher);
                let task = AssertUnwindSafe(move || dispatcher.run_task(place, job, record));
                // If a thread panicked without sending a result, the batch would wait for ever.
                let crashed = |_| Err(Error::broken("its thread crashed", "`provegreen resume`"));
                scope.spawn(move || {
                    drop(sender.send((place, catch_unwind(task).unwrap_or_else(crashed))));
                });
            }
            let Some((place, result)) = schedule.is_busy().then(|| receiver.recv().ok()).flatten()
            else {
                break;
            };
            schedule.finish(place, result);
        }
    });
    Ok(conclude(&schedule))
}

fn check_answer_has_one_taker(paused: &[&String], has_asked: bool) -> Result<()> {
    let message = match paused {
        [] => return Ok(()),
        [_] if has_asked => return Ok(()),
        [_] => "the batch did not stop at this question, so it cannot pass the answer on",
        _ => "several tasks are waiting",
    };
    let runs = text::list(paused);
    let hint = format!("answer each by its run: `provegreen resume RUN --answer TEXT` for {runs}");
    Err(Error::bad_input(message, hint))
}

impl Dispatcher<'_> {
    fn run_task(&self, place: usize, job: Job, mut record: Option<Record>) -> Result<RunResult> {
        let watcher = self.launch.watcher.beside(&job.title());
        let launch = |options: &Options| Launch {
            repo: self.launch.repo,
            watcher: watcher.as_ref(),
            options: options.clone(),
            reply: self.reply.clone(),
            shared_usage: Some(&self.shared_usage),
        };
        let member =
            Member { parent: Parent { run: self.run.to_owned(), task: place }, batch: self.start };
        let mut redos = 0;
        loop {
            let ran = match record.take() {
                Some(record) => super::resume(launch(&self.launch.options), &record)?,
                None => super::start(
                    launch(&self.settings.options),
                    job.clone(),
                    self.start.spares_checkout,
                    Some(&member),
                    None,
                )?,
            };
            if redos == MOST_REDOS
                || ran.stop.findings.iter().all(|finding| finding.code != Code::LandingFailed)
            {
                return Ok(ran);
            }
            if holds_a_persons_work(&ran.record) {
                watcher.remark("it is not done again, which would drop your answers or amendments");
                return Ok(ran);
            }
            redos += 1;
            watcher.remark(
                "it conflicts with what has landed meanwhile, and is done again on the new base",
            );
            super::abort(&launch(&self.launch.options), &ran.record)?;
        }
    }
}

fn holds_a_persons_work(record: &Record) -> bool {
    let mut replies = record.past().questions.into_iter().filter_map(|question| question.reply);
    replies.any(|reply| reply.amended.is_some() || reply.objection().is_some())
}

/// The batch ends as its worst task does.
fn conclude(schedule: &Schedule) -> Stop {
    const WORST_FIRST: [Outcome; 5] = [
        Outcome::Interrupted,
        Outcome::Broken,
        Outcome::BadInput,
        Outcome::Refused,
        Outcome::Waiting,
    ];
    let (mut all, mut outcomes, mut questions) =
        (Stop::new(Outcome::Done, Vec::new()), Vec::new(), Vec::new());
    for (place, task) in schedule.tasks.iter().enumerate() {
        let name = text::head(&task.links.name, 60);
        let named = |finding: &Finding| finding.of_task(&name);
        match &task.state {
            State::Landed => {}
            State::Stopped(stop) => {
                outcomes.push(stop.outcome);
                all.findings.extend(stop.findings.iter().map(named));
                all.next.extend(stop.next.clone());
                questions
                    .extend(stop.question.iter().map(|question| format!("{name}: {question}")));
            }
            State::Pending | State::Running => {
                let blockers =
                    schedule.blockers_of(place).into_iter().map(|other| &other.links.name);
                let why = Some(text::list(blockers)).filter(|names| !names.is_empty());
                all.findings.extend(why.map(|names| {
                    named(&Finding::new(Code::Blocked, format!("it is blocked by {names}")))
                }));
            }
        }
    }
    outcomes.extend(process::check_interrupt().err().map(|_| Outcome::Interrupted));
    all.outcome =
        WORST_FIRST.into_iter().find(|outcome| outcomes.contains(outcome)).unwrap_or(Outcome::Done);
    // The host reads exit 3 as its cue, whatever has happened to other tasks.
    if !all.next.is_empty() && all.outcome != Outcome::Interrupted {
        all.outcome = Outcome::Waiting;
    }
    all.question = Some(questions.join("\n")).filter(|questions| !questions.is_empty());
    all.ended = all.outcome == Outcome::Done;
    if all.ended { all } else { all.or("provegreen resume", "go on with every unfinished task") }
}

/// The build that follows from a finished analysis, whose last report holds the task file.
fn analysed(job: &Job, record: &Record) -> Option<Job> {
    let Job::Analyse { request, .. } = job else { return None };
    let past = record.past();
    let last = past.calls.iter().find(|call| Some(&call.folder) == past.last_call.as_ref())?;
    let task_file = TaskFile::read(&last.work.report, request).ok()?;
    Some(Job::Build {
        request: request.clone(),
        task_file: Some(task_file),
        review_criteria: false,
    })
}
