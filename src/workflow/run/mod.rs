//! A run's life: begun, taken up again, and ended or aborted.

mod again;
mod preflight;
mod prune;

use std::sync::Mutex;

pub use preflight::config_on_disk;
pub use prune::{Leftover, Pruning};

use super::{Job, Plan, batch, fix, land};
use crate::domain::Usage;
use crate::error::{Cannot, Error, Result};
use crate::journal::{
    Event, FORMAT, Heading, Journal, Outcome, Parent, Record, Runs, Stop, VERSION, Watcher,
};
use crate::phase::{self, Options, Reply, Session, Settings};
use crate::process;
use crate::workspace::{self, Repo, Start, Workspace};
use preflight::{Crew, config_for, starting_point};

/// One invocation of the program.
pub struct Launch<'a> {
    pub repo: &'a Repo,
    pub watcher: &'a dyn Watcher,
    pub options: Options,
    pub reply: Reply,
    /// The spending of the batch that this run is part of.
    pub purse: Option<&'a Mutex<Usage>>,
}

/// A run's place in a batch.
pub(super) struct Member<'a> {
    pub parent: Parent,
    pub batch: &'a Start,
}

/// A run, and how this process left it.
pub struct Ran {
    pub record: Record,
    pub stop: Stop,
}

/// Starts `job`, or resumes it if a run of it is unfinished.
pub fn begin(launch: Launch, job: Job, in_worktree: bool) -> Result<Ran> {
    if let Some(record) = again::unfinished_run_of(&launch, &job)? {
        launch
            .watcher
            .remark(&format!("resuming run {}; `provegreen abort` would start afresh", record.id));
        return resume(launch, &record);
    }
    start(launch, job, in_worktree, None)
}

pub(super) fn start(
    launch: Launch,
    job: Job,
    in_worktree: bool,
    member: Option<&Member>,
) -> Result<Ran> {
    let turn = land::take_turn(launch.repo, launch.watcher)?;
    let (repo, runs) = (launch.repo, Runs::under(&launch.repo.state()));
    // While a run holds the checkout, neither its branch nor its files are the user's.
    if !in_worktree || repo.holder()?.is_some() && !job.roles().is_empty() {
        repo.lock_for(None)?;
    }
    let settings = Settings { options: launch.options.clone(), config: config_for(repo, &job)? };
    let start = starting_point(repo, &job, &settings.config, in_worktree, member)?;
    let crew = Crew::engage(&job, &settings, repo)?;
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
    drop(turn);
    let stop = work(&launch, &journal, &plan, &settings, crew).unwrap_or_else(Stop::from);
    finish(&launch, &journal, stop)
}

pub fn resume(launch: Launch, record: &Record) -> Result<Ran> {
    if let Some(stop) = record.stop().filter(|stop| stop.ended) {
        if stop.has_succeeded() {
            return Ok(Ran { record: record.clone(), stop: stop.clone() });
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
    let is_in_custody = repo.holder()?.is_some()
        || repo.current_branch()? == Some(workspace::branch_of(&record.id));
    let config = if is_in_custody { earlier.config } else { config_for(&repo, &plan.job)? };
    let settings = Settings { options: launch.options.clone().over(earlier.options), config };
    let crew = Crew::engage(&plan.job, &settings, &repo)?;
    // A task that is resumed alone still spends its batch's budget.
    let parent = record.heading.parent.as_ref().filter(|_| launch.purse.is_none());
    let batch = parent.map(|parent| Runs::under(&repo.state()).named(&parent.run)).transpose()?;
    let purse = batch.map(|batch| Mutex::new(batch.spent_by_tasks()));
    let launch = Launch { repo: &repo, purse: launch.purse.or(purse.as_ref()), ..launch };
    let stop = work(&launch, &journal, &plan, &settings, crew)?;
    finish(&launch, &journal, stop)
}

pub fn abort(launch: &Launch, record: &Record) -> Result<Ran> {
    if record.has_ended() {
        return Err(Error::bad_input(
            format!("run {} has ended already", record.id),
            "`provegreen status` lists the runs",
        ));
    }
    let journal = Journal::open(&record.folder, launch.watcher)?;
    let start = start_of(record)?;
    let repo = launch.repo.clone().at(&start.prefix);
    process::adopt_strays_of(&journal.id);
    for task in record.tasks().iter().filter(|task| !task.has_ended()) {
        abort(launch, task)?;
    }
    if start.in_worktree && !record.heading.is_batch
        || repo.current_branch()? == Some(workspace::branch_of(&record.id))
    {
        leave(&enter(&repo, &start, &journal)?, &journal)?;
    } else {
        repo.release_from(&record.id)?;
    }
    workspace::release_scratch(&repo, &start, &journal.id, &journal.folder)?;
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

/// An error here means that the work tree was never taken, so the run is as it was.
fn work(
    launch: &Launch,
    journal: &Journal,
    plan: &Plan,
    settings: &Settings,
    Crew { cast, sandbox }: Crew,
) -> Result<Stop> {
    if let Job::Batch { batch, .. } = &plan.job {
        return batch::work(launch, journal, &plan.start, batch, settings);
    }
    process::adopt_strays_of(&journal.id);
    let workspace = enter(launch.repo, &plan.start, journal)?;
    launch.watcher.remark(&announcement(&journal.id, &workspace));
    let _confinement = sandbox.map(|it| phase::confine_to(it, &workspace.repo)).transpose()?;

    let session = journal
        .opened(settings)
        .and_then(|()| Session::new(journal, &workspace, settings, cast, launch.reply.clone()))
        .map(|session| session.sharing(launch.purse));
    let run = |session: Session| {
        session.upgrade()?;
        let flow = plan.job.run(&session);
        if flow.is_ok() {
            session.hand_on_results()
        } else {
            session.hand_on_nothing()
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
    Ok(match leave(&workspace, journal) {
        Ok(()) if stop.outcome == Outcome::Done => {
            fix::hand_over(journal, &workspace, &settings.config).map_or_else(Stop::from, |()| stop)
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

fn announcement(run: &str, Workspace { repo, start, .. }: &Workspace) -> String {
    let mut line = format!("run {run} in {}", repo.root.display());
    if !repo.prefix.is_empty() {
        line += &format!(" (git root {})", repo.top.display());
    }
    match start.branch.as_str() {
        "" => format!("{line}, from {}", start.head.short()),
        branch => format!("{line}, from {branch} at {}", start.head.short()),
    }
}

/// Runs look for their worktrees one at a time, as each look locks those that it passes.
fn enter(checkout: &Repo, start: &Start, journal: &Journal) -> Result<Workspace> {
    let _turn = land::take_turn(checkout, journal.watcher)?;
    Workspace::enter(checkout, start, &journal.id, &journal.folder)
}

fn leave(workspace: &Workspace, journal: &Journal) -> Result<()> {
    let rescue = workspace.leave(journal.record()?.landed.is_some())?;
    phase::tell_moves(journal, workspace, rescue)
}

fn finish(launch: &Launch, journal: &Journal, mut stop: Stop) -> Result<Ran> {
    let so_far = journal.record()?;
    stop.ended |= stop.outcome == Outcome::BadInput && !has_called(&so_far);
    // `verify` has no work to keep on a branch, even when it can be resumed.
    if stop.ended || so_far.heading.command == "verify" {
        workspace::retire_branch(launch.repo, &journal.id)?;
    }
    if stop.ended {
        phase::clear_handovers(&journal.id);
    }
    if !stop.ended {
        stop = stop.or("provegreen abort", "give the run up; its work stays in git");
    }
    if so_far.heading.parent.is_some() {
        name_the_run(&mut stop, &journal.id);
    }
    if let Err(error) = journal.stopped(&stop) {
        stop.findings.push(error.into());
    }
    Ok(Ran { record: journal.record()?, stop })
}

/// Without its id, a task's ways on would act on the whole batch.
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
