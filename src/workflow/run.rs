//! A run's life: begun, taken up again, and ended or aborted.

use std::path::Path;
use std::sync::Mutex;

use super::{Job, Plan, batch, fix, green, land};
use crate::config::{self, Config};
use crate::domain::{Oid, Usage};
use crate::error::{Cannot, Error, Result};
use crate::gate::{FileKind, Layout};
use crate::journal::{
    Event, FORMAT, Heading, Journal, Outcome, Parent, Record, Runs, Stop, Watcher,
};
use crate::phase::{self, Cast, Options, Reply, Session, Settings};
use crate::workspace::{self, Repo, Start, Workspace};
use crate::{disk, document, process};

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
    if let Some(record) = unfinished_run_of(&launch, &job)? {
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
    let turn = land::take_turn(launch.repo)?;
    let (repo, runs) = (launch.repo, Runs::under(&launch.repo.state()));
    // While a run holds the checkout, neither its branch nor its files are the user's.
    if !in_worktree || repo.holder()?.is_some() && !job.roles().is_empty() {
        repo.lock_for(None)?;
    }
    let settings = Settings { options: launch.options.clone(), config: config_for(repo, &job)? };
    let start = starting_point(repo, &job, &settings.config, in_worktree, member)?;
    let cast = Cast::open(job.roles(), &settings)?;
    let (folder, plan) = (runs.new_folder(), Plan { start, job });
    let heading = Heading {
        format: FORMAT,
        command: plan.job.command().into(),
        title: plan.job.title(),
        plan: serde_json::to_value(&plan).cannot("write to", &folder)?,
        settings: serde_json::to_value(&settings).cannot("write to", &folder)?,
        is_batch: matches!(plan.job, Job::Batch { .. }),
        parent: member.map(|member| member.parent.clone()),
    };
    let journal = Journal::create(&folder, heading, launch.watcher)?;
    drop(turn);
    let stop = work(&launch, &journal, &plan, &settings, cast).unwrap_or_else(Stop::from);
    finish(&launch, &journal, stop)
}

pub fn resume(launch: Launch, record: &Record) -> Result<Ran> {
    if let Some(stop) = record.stop().filter(|stop| stop.ended) {
        if stop.outcome == Outcome::Done && !stop.aborted {
            return Ok(Ran { record: record.clone(), stop: stop.clone() });
        }
        return Err(Error::bad_input(
            format!("run {} has ended", record.id),
            "run its command again to start afresh",
        ));
    }
    let journal = Journal::open(&record.folder, launch.watcher)?;
    let (plan, earlier): (Plan, Settings) =
        (read(&record.heading.plan, record)?, read(record.settings(), record)?);
    let repo = launch.repo.clone().at(&plan.start.prefix);
    // While the run holds the files, the configuration among them may be an agent's.
    let is_in_custody = repo.holder()?.is_some()
        || repo.current_branch()? == Some(workspace::branch_of(&record.id));
    let config = if is_in_custody { earlier.config } else { config_for(&repo, &plan.job)? };
    let settings = Settings { options: launch.options.clone().over(earlier.options), config };
    let cast = Cast::open(plan.job.roles(), &settings)?;
    let launch = Launch { repo: &repo, ..launch };
    let stop = work(&launch, &journal, &plan, &settings, cast)?;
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
    let plan: Plan = read(&record.heading.plan, record)?;
    let repo = launch.repo.clone().at(&plan.start.prefix);
    process::adopt_strays_of(&journal.id);
    for task in record.tasks().iter().filter(|task| !task.has_ended()) {
        abort(launch, task)?;
    }
    if plan.start.in_worktree && !record.heading.is_batch
        || repo.current_branch()? == Some(workspace::branch_of(&record.id))
    {
        leave(&Workspace::enter(&repo, &plan.start, &journal.id, &journal.folder)?, &journal)?;
    } else {
        repo.release_from(&record.id)?;
    }
    let mut stop = Stop { ended: true, aborted: true, ..Stop::new(Outcome::Done, Vec::new()) };
    if let Some(tip) =
        repo.tip(&workspace::branch_of(&record.id))?.filter(|tip| *tip != plan.start.head)
    {
        stop = stop.or(
            format!("git log -p {}..{}", plan.start.head.short(), tip.short()),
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
    cast: Cast,
) -> Result<Stop> {
    if let Job::Batch { batch, .. } = &plan.job {
        return batch::work(launch, journal, &plan.start, batch, settings);
    }
    process::adopt_strays_of(&journal.id);
    let turn = land::take_turn(launch.repo)?;
    let workspace = Workspace::enter(launch.repo, &plan.start, &journal.id, &journal.folder)?;
    drop(turn);
    let repo = &workspace.repo;
    let place = if repo.prefix.is_empty() {
        String::new()
    } else {
        format!(" (git root {})", repo.top.display())
    };
    let at = format!("{} at {}", plan.start.branch, plan.start.head.short());
    launch.watcher.remark(&format!(
        "run {} in {}{place}, from {}",
        journal.id,
        repo.root.display(),
        at.trim_start_matches(" at ")
    ));

    let session = journal
        .opened(settings)
        .and_then(|()| Session::new(journal, &workspace, settings, cast, launch.reply.clone()))
        .map(|session| session.sharing(launch.purse));
    let stop = match session.map_err(Into::into).and_then(|session| plan.job.run(&session)) {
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

fn leave(workspace: &Workspace, journal: &Journal) -> Result<()> {
    let has_landed = Record::read(&journal.folder)?
        .is_some_and(|record| record.events().any(|event| matches!(event, Event::Landed { .. })));
    let rescue = workspace.leave(has_landed)?;
    phase::tell_moves(journal, workspace, rescue)
}

fn finish(launch: &Launch, journal: &Journal, mut stop: Stop) -> Result<Ran> {
    let record =
        || Record::read(&journal.folder)?.ok_or("it is empty").cannot("read", &journal.folder);
    let so_far = record()?;
    stop.ended |= stop.outcome == Outcome::BadInput && !has_called(&so_far);
    // `verify` has no work to keep on a branch, even when it can be resumed.
    let plan: Plan = read(&so_far.heading.plan, &so_far)?;
    if stop.ended || matches!(plan.job, Job::Verify { .. }) {
        workspace::retire_branch(launch.repo, &journal.id)?;
    }
    if !stop.ended {
        stop = stop.or("provegreen abort", "give the run up; its work stays in git");
    }
    if let Err(error) = journal.stopped(&stop) {
        stop.findings.push(error.into());
    }
    Ok(Ran { record: record()?, stop })
}

fn has_called(record: &Record) -> bool {
    record.events().any(|event| matches!(event, Event::Calling { .. }))
        || record.tasks().iter().any(has_called)
}

fn read<T: serde::de::DeserializeOwned>(value: &serde_json::Value, record: &Record) -> Result<T> {
    T::deserialize(value).cannot("read the journal in", &record.folder)
}

fn unfinished_run_of(launch: &Launch, job: &Job) -> Result<Option<Record>> {
    let is_same = |record: &Record| {
        (record.heading.command.as_str(), &record.heading.title) == (job.command(), &job.title())
    };
    for record in Runs::under(&launch.repo.state())
        .all()
        .flatten()
        .filter(|it| is_same(it) && !it.has_ended())
    {
        let plan: Plan = read(&record.heading.plan, &record)?;
        if plan.start.prefix != launch.repo.prefix || record.is_at_work() && job.roles().is_empty()
        {
            continue;
        }
        let holds_checkout =
            launch.repo.current_branch()? == Some(workspace::branch_of(&record.id));
        // Nothing is lost by starting afresh, and the project may have been mended since.
        // The bug loop's state is in its files, so other flags can start afresh too.
        let has_other_flags =
            matches!(job, Job::Fix(_)) && *job != plan.job && !record.is_at_work();
        if !holds_checkout
            && (has_other_flags || !has_called(&record) || green::is_outdated(launch.repo, &plan)?)
        {
            abort(launch, &record)?;
            launch
                .watcher
                .remark(&format!("gave up the unfinished run {}, to start afresh", record.id));
            continue;
        }
        let texts =
            |job: &Job| job.stories().iter().map(|(task, _)| task.text.clone()).collect::<Vec<_>>();
        if texts(job) != texts(&plan.job) && launch.repo.holder()?.is_none() && !holds_checkout {
            let message =
                format!("the story has changed since the unfinished run {} began", record.id);
            let hint = "`provegreen abort` lets this command start afresh; `provegreen resume` keeps the old story";
            return Err(Error::bad_input(message, hint));
        }
        return Ok(Some(record));
    }
    Ok(None)
}

pub fn config_on_disk(repo: &Repo) -> Result<Config> {
    Config::parse(&config_text(repo)?.unwrap_or_default())
}

fn config_text(repo: &Repo) -> Result<Option<String>> {
    let bytes = disk::read(&repo.root.join(config::FILE))?;
    bytes.map(|bytes| document::decode(&bytes, config::FILE)).transpose()
}

/// `verify` takes the base's, so that the commits under review cannot choose how they are judged.
fn config_for(repo: &Repo, job: &Job) -> Result<Config> {
    let on_disk = config_text(repo)?;
    let committed = |commit: &Oid| -> Result<_> {
        let text = repo.read(commit, &[config::FILE])?.pop();
        text.map(|(_, text)| document::decode(text.as_bytes(), config::FILE)).transpose()
    };
    let text = match (job, repo.resolve("HEAD")?) {
        (Job::Verify { range, .. }, Some(head)) if committed(&head)? == on_disk => {
            committed(&range.base)?
        }
        _ => on_disk,
    };
    Config::parse(&text.unwrap_or_default())
}

/// The pre-flight: a branch to land on, and nothing uncommitted but the run's own inputs.
fn starting_point(
    repo: &Repo,
    job: &Job,
    config: &Config,
    in_worktree: bool,
    member: Option<&Member>,
) -> Result<Start> {
    let prefix = repo.prefix.clone();
    if let Job::Verify { range, .. } = job {
        let (head, tree) = (range.base.clone(), repo.tree_of(&range.base)?);
        return Ok(Start {
            branch: String::new(),
            head,
            tree,
            inputs: Vec::new(),
            prefix,
            in_worktree,
        });
    }
    let (branch, head) = repo.home()?;
    if let Some(began_on) = member.map(|it| &it.batch.branch).filter(|it| **it != branch) {
        let hint = format!("`git switch {began_on}`, then `provegreen resume`");
        return Err(Error::bad_input(format!("the checkout has left `{began_on}`"), hint));
    }
    let on_disk = repo.survey()?;
    let layout = Layout::new(&config.test, Vec::new());
    let edits =
        repo.changes(&head, &on_disk)?.into_iter().map(|change| layout.edit(change, |_, _| None));
    let is_setting =
        |path: &str| path == config::FILE || Path::new(path).starts_with(config::FOLDER);
    let mut inputs: Vec<_> = edits
        .filter(|edit| match job {
            _ if edit.kind == FileKind::Protected => is_setting(edit.path()),
            Job::Green { .. } => green::is_part_of_red(edit),
            _ => false,
        })
        .map(|edit| edit.change.path)
        .collect();
    if let Job::Fix(request) = job {
        inputs.extend(request.paths.all());
    }
    inputs.extend(job.stories().into_iter().filter_map(|(_, story)| story.cloned()));
    let tree =
        repo.graft(&repo.tree_of(&head)?, &on_disk, |path| inputs.iter().any(|it| it == path))?;
    // The rest of a batch's inputs may stay uncommitted while this task runs.
    inputs.extend(member.iter().flat_map(|member| member.batch.inputs.clone()));
    if let Job::Batch { backlog, .. } = job {
        inputs.extend(backlog.clone());
    }
    if !in_worktree {
        repo.check_clean(&head, &on_disk, |path| inputs.iter().any(|input| input == path))?;
    }
    Ok(Start { branch, head, tree, inputs, prefix, in_worktree })
}
