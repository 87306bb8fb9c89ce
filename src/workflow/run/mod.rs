//! A run's life: begun, taken up again, and ended or aborted.

mod again;
mod batch;
mod damaged;
mod last_verdict;
mod preflight;
mod prune;
mod verify;

use std::sync::Mutex;

pub use batch::{Batch, Shard};
pub use damaged::abort_damaged;
pub use last_verdict::verify_once;
pub use preflight::config_on_disk;
pub use prune::{Leftover, Pruning};
pub use verify::begin_verify;

use super::{Job, Plan, fix, land};
use crate::domain::{Code, Finding, Usage};
use crate::error::{Cannot, Error, Result};
use crate::journal::{
    Event, FORMAT, Heading, Journal, Outcome, Parent, Record, Reply, Runs, Stop, VERSION, Watcher,
};
use crate::lock::Lock;
use crate::process;
use crate::session::{self, Options, Session, Settings};
use crate::workspace::{self, Repo, Start, TurnEnd, Workspace};
use preflight::{RunResources, config_for, starting_point};

/// One invocation of the program.
pub struct Launch<'a> {
    pub repo: &'a Repo,
    pub watcher: &'a dyn Watcher,
    pub options: Options,
    pub reply: Reply,
    /// The spending of the batch that this run is part of.
    pub shared_usage: Option<&'a Mutex<Usage>>,
}

/// A run's place in a batch.
pub(super) struct Member<'a> {
    pub parent: Parent,
    pub batch: &'a Start,
}

/// A run, and how this process left it.
pub struct RunResult {
    pub record: Record,
    pub stop: Stop,
}

/// Starts `job`, or resumes it if a run of it is unfinished.
pub fn begin(launch: Launch, job: Job, spares_checkout: bool) -> Result<RunResult> {
    // Until the new run has a record, the same command in another process would not find it.
    let starting = Lock::wait(&launch.repo.state().join("starting"))?;
    if let Some(record) = again::unfinished_run_of(&launch, &job)? {
        drop(starting);
        launch
            .watcher
            .remark(&format!("resuming run {}; `provegreen abort` would start afresh", record.id));
        return resume(launch, &record);
    }
    start(launch, job, spares_checkout, None, Some(starting))
}

pub(super) fn start(
    launch: Launch,
    job: Job,
    spares_checkout: bool,
    member: Option<&Member>,
    starting: Option<Lock>,
) -> Result<RunResult> {
    let turn = land::lock_landing(launch.repo, launch.watcher)?;
    let (repo, runs) = (launch.repo, Runs::under(&launch.repo.state()));
    // While a run holds the checkout, its inputs could be an agent's work.
    if !job.roles().is_empty() {
        repo.check_not_held()?;
    }
    let job = if member.is_some() { job.with_current_story(&repo.root)? } else { job };
    let settings = Settings { options: launch.options.clone(), config: config_for(repo, &job)? };
    let start = starting_point(repo, &job, &settings.config, spares_checkout, member)?;
    let resources = RunResources::open(&job, &settings, repo)?;
    let (folder, plan) = (runs.new_folder(), Plan { start, job });
    let heading = Heading {
        format: FORMAT,
        version: VERSION,
        command: plan.job.command().into(),
        title: plan.job.title(),
        plan: serde_json::to_value(&plan).cannot("write to", &folder)?,
        settings: serde_json::to_value(&settings).cannot("write to", &folder)?,
        is_batch: plan.job.is_batch(),
        parent: member.map(|member| member.parent.clone()),
    };
    let journal = Journal::create(&folder, heading, launch.watcher)?;
    drop((turn, starting));
    let stop = work(&launch, &journal, &plan, &settings, resources).unwrap_or_else(Stop::from);
    finish(&launch, &journal, stop)
}

pub fn resume(launch: Launch, record: &Record) -> Result<RunResult> {
    if let Some(stop) = record.stop().filter(|stop| stop.ended) {
        if stop.has_succeeded() {
            return Ok(RunResult { record: record.clone(), stop: stop.clone() });
        }
        return Err(Error::bad_input(
            format!("run {} has ended", record.id),
            "run its command again to start afresh",
        ));
    }
    if record.version() > VERSION {
        let hint = format!("upgrade provegreen, or `provegreen abort {}`", record.id);
        return Err(Error::bad_input(format!("a later version worked on run {}", record.id), hint));
    }
    let journal = Journal::open(&record.folder, launch.watcher)?;
    let (plan, earlier): (Plan, Settings) =
        (record.stored(&record.heading.plan)?, record.stored(record.settings())?);
    let repo = launch.repo.clone().at(&plan.start.prefix);
    // While the run holds the files, the configuration among them may be an agent's.
    let holds_checkout = repo.holder()?.is_some()
        || repo.current_branch()? == Some(workspace::branch_of(&record.id));
    let config = if holds_checkout { earlier.config } else { config_for(&repo, &plan.job)? };
    let settings = Settings { options: launch.options.clone().over(earlier.options), config };
    let resources = RunResources::open(&plan.job, &settings, &repo)?;
    // A task that is resumed alone still spends its batch's budget.
    let parent = record.heading.parent.as_ref().filter(|_| launch.shared_usage.is_none());
    let batch = parent.map(|parent| Runs::under(&repo.state()).named(&parent.run)).transpose()?;
    let shared_usage = batch.map(|batch| Mutex::new(batch.spent_by_tasks()));
    let launch = Launch {
        repo: &repo,
        shared_usage: launch.shared_usage.or(shared_usage.as_ref()),
        ..launch
    };
    let stop = work(&launch, &journal, &plan, &settings, resources)?;
    finish(&launch, &journal, stop)
}

pub fn abort(launch: &Launch, record: &Record) -> Result<RunResult> {
    if record.has_ended() {
        return Err(Error::bad_input(
            format!("run {} has ended already", record.id),
            "`provegreen status` lists the runs",
        ));
    }
    let journal = Journal::open(&record.folder, launch.watcher)?;
    let start = start_of(record)?;
    let repo = launch.repo.clone().at(&start.prefix);
    process::adopt_children_of(&journal.id);
    for task in record.tasks().iter().filter(|task| !task.has_ended()) {
        abort(launch, task)?;
    }
    if !record.heading.is_batch {
        let workspace = Workspace::enter(&repo, &start, &journal.id, &journal.folder)?;
        let was_announced = workspace.open_turn()?.is_some_and(|it| journal.awaits_answer(&it));
        workspace.drop_turn(if was_announced {
            TurnEnd::Aborted
        } else {
            TurnEnd::NeverAnnounced
        })?;
        if workspace.has_side_turn() {
            workspace.side_copy()?.forget_turn()?;
        }
        session::emit_workspace_notes(&journal, &workspace)?;
        fix::hand_back(&journal, &workspace)?;
    }
    let mut stop = Stop { ended: true, aborted: true, ..Stop::new(Outcome::Done, Vec::new()) };
    if let Some(tip) = repo.tip(&workspace::branch_of(&record.id))?.filter(|tip| *tip != start.head)
    {
        stop = stop.or(
            format!("git log -p {}..{}", start.head.short(), tip.short()),
            "see what was proved",
        );
    }
    finish(launch, &journal, stop)
}

/// An error here means that no work began, so the run is as it was.
fn work(
    launch: &Launch,
    journal: &Journal,
    plan: &Plan,
    settings: &Settings,
    RunResources { role_agents, sandbox }: RunResources,
) -> Result<Stop> {
    if let Job::Batch { batch, .. } = &plan.job {
        return batch::work(launch, journal, &plan.start, batch, settings);
    }
    process::adopt_children_of(&journal.id);
    let workspace = Workspace::enter(launch.repo, &plan.start, &journal.id, &journal.folder)?;
    workspace.check_checkout_turn_is_readable()?;
    launch.watcher.remark(&announcement(&journal.id, &workspace));
    launch.watcher.activity("bringing the copy up to date");
    workspace.fill()?;
    let _confinement = sandbox.map(|it| session::confine_to(it, &workspace.repo)).transpose()?;

    let session = journal
        .opened(settings)
        .and_then(|()| {
            Session::new(journal, &workspace, settings, role_agents, launch.reply.clone())
        })
        .map(|session| session.sharing(launch.shared_usage));
    let run = |session: Session| {
        if journal.is_outdated() {
            fix::hand_back(journal, &workspace)?;
        }
        session.upgrade()?;
        tell_left_out(journal, &plan.start)?;
        let flow = plan.job.run(&session);
        if flow.is_ok() {
            session.save_baseline_cache()
        } else {
            session.clear_baseline_cache()
        }
        if !flow.as_ref().is_err_and(|halt| has_broken_off(&halt.0)) {
            session.note_unused_work(flow.is_ok())?;
        }
        flow
    };
    let stop = match session.map_err(Into::into).and_then(run) {
        Ok(()) => Stop { ended: true, ..Stop::new(Outcome::Done, Vec::new()) },
        Err(halt) => *halt.0,
    };
    if !stop.next.is_empty() {
        return Ok(stop);
    }
    Ok(match close_turn(&workspace, journal) {
        Ok(()) if stop.outcome == Outcome::Done => {
            fix::run_on_ready(journal, &workspace, &settings.config)
                .map_or_else(Stop::from, |()| stop)
        }
        Ok(()) => stop,
        Err(error) => {
            Stop::new(Outcome::Broken, stop.findings.into_iter().chain([error.into()]).collect())
        }
    })
}

fn has_broken_off(stop: &Stop) -> bool {
    matches!(stop.outcome, Outcome::Broken | Outcome::Interrupted)
}

fn tell_left_out(journal: &Journal, start: &Start) -> Result<()> {
    let message = format!("uncommitted work is left out of this run: {}", start.left_out);
    let note = Finding::new(Code::Uncommitted, message).hint("commit it first if the run needs it");
    let events = (!start.left_out.is_empty()).then_some(Event::Noted(note));
    journal.emit_once("left-out-of-the-run", events.into_iter().collect())
}

fn announcement(run: &str, Workspace { checkout, start, .. }: &Workspace) -> String {
    let mut line = format!("run {run} in a copy of {}", checkout.root.display());
    if !checkout.prefix.is_empty() {
        line += &format!(" (git root {})", checkout.top.display());
    }
    match start.branch.as_str() {
        "" => format!("{line}, from {}", start.head.short()),
        branch => format!("{line}, from {branch} at {}", start.head.short()),
    }
}

/// A turn that the host has been told of stays open, whatever has gone wrong since.
fn close_turn(workspace: &Workspace, journal: &Journal) -> Result<()> {
    if workspace.open_turn()?.is_some_and(|turn| !journal.awaits_answer(&turn)) {
        workspace.drop_turn(TurnEnd::NeverAnnounced)?;
    }
    session::emit_workspace_notes(journal, workspace)
}

fn finish(launch: &Launch, journal: &Journal, mut stop: Stop) -> Result<RunResult> {
    let so_far = journal.record()?;
    stop.ended |= stop.outcome == Outcome::BadInput && !has_called(&so_far);
    // `verify` has no work to keep on a branch, even when it can be resumed.
    if stop.ended || so_far.heading.command == "verify" {
        workspace::retire_branch(launch.repo, &journal.id)?;
    }
    if stop.ended {
        session::clear_handovers(&journal.id);
    }
    if !stop.ended {
        stop = stop.or("provegreen abort", "give the run up; its work stays in git");
    }
    if so_far.heading.parent.is_some() {
        name_the_run(&mut stop, &journal.id);
    } else if let Err(error) = launch.repo.trim_copies() {
        launch.watcher.remark(&format!("an idle copy stays: {error}"));
    }
    if let Err(error) = journal.stopped(&stop) {
        stop.findings.push(error.into());
    }
    Ok(RunResult { record: journal.record()?, stop })
}

/// Without its id, the commands that a task suggests would act on the whole batch.
fn name_the_run(stop: &mut Stop, run: &str) {
    for (command, _) in &mut stop.ways_on {
        for verb in ["provegreen resume", "provegreen abort"] {
            *command = command.replace(verb, &format!("{verb} {run}"));
        }
    }
}

fn has_called(record: &Record) -> bool {
    record.events().any(|event| matches!(event, Event::Calling { .. }))
        || record.tasks().iter().any(has_called)
}

/// The rest of the plan may have a shape that this version cannot read.
fn start_of(record: &Record) -> Result<Start> {
    record.stored(record.heading.plan.get("start").unwrap_or(&serde_json::Value::Null))
}
