//! What a command means when a run of the same task is unfinished.

use super::{Launch, abort, has_called, start_of};
use crate::error::{Error, Result};
use crate::journal::{Record, Runs};
use crate::session::{Options, Settings};
use crate::workflow::{Job, Plan, green};
use crate::workspace::{self, Repo, Start};

/// The run to resume. One that it would be pointless to resume is given up instead.
pub(super) fn unfinished_run_of(launch: &Launch, job: &Job) -> Result<Option<Record>> {
    let (repo, runs) = (launch.repo, Runs::under(&launch.repo.state()));
    for record in runs.all().flatten().filter(|it| is_of(it, job) && !it.has_ended()) {
        let start = start_of(&record)?;
        let may_run_beside = job.roles().is_empty() && record.is_at_work();
        if start.prefix != repo.prefix || may_run_beside {
            continue;
        }
        let holds_checkout = repo.holder()?.as_ref() == Some(&record.id)
            || repo.current_branch()? == Some(workspace::branch_of(&record.id));
        if !holds_checkout && lands_elsewhere(repo, &start)? {
            continue;
        }
        if !holds_checkout && is_superseded(launch, &record, job)? {
            abort(launch, &record)?;
            let id = &record.id;
            launch.watcher.remark(&format!("gave up the unfinished run {id}, to start afresh"));
            continue;
        }
        let plan: Plan = record.stored(&record.heading.plan)?;
        if !holds_checkout && repo.holder()?.is_none() {
            check_same_stories(job, &plan.job, &record.id)?;
        }
        check_no_new_flags(job, &plan.job, &record.id)?;
        check_no_new_allowance(&launch.options, &record)?;
        return Ok(Some(record));
    }
    Ok(None)
}

fn is_of(record: &Record, job: &Job) -> bool {
    let heading = &record.heading;
    heading.command == job.command()
        && heading.title == job.title()
        && heading.is_batch == job.is_batch()
}

/// Whether the checkout is now on another of the user's branches than the run began on.
fn lands_elsewhere(repo: &Repo, start: &Start) -> Result<bool> {
    let current = repo.current_branch()?.filter(|it| !it.starts_with(&workspace::branch_of("")));
    let home = &start.branch;
    Ok(!home.is_empty() && current.is_some_and(|current| current != *home))
}

/// Nothing is lost by starting afresh before any agent was called, and the project may have been
/// fixed since. The bug loop's state is in its files, so other flags can start afresh too.
fn is_superseded(launch: &Launch, record: &Record, job: &Job) -> Result<bool> {
    if !has_called(record) {
        return Ok(true);
    }
    let plan: Plan = record.stored(&record.heading.plan)?;
    let is_fix = matches!(job, Job::Fix(_) | Job::FixOne(_));
    let has_other_flags = is_fix && *job != plan.job && !record.is_at_work();
    Ok(has_other_flags || green::is_outdated(launch.repo, &plan)?)
}

fn check_same_stories(job: &Job, earlier: &Job, run: &str) -> Result<()> {
    let mut pairs = job.stories().into_iter().zip(earlier.stories());
    if pairs.all(|((now, _), (then, _))| now.text == then.text) {
        return Ok(());
    }
    Err(Error::bad_input(
        format!("the story has changed since the unfinished run {run} began"),
        "`provegreen abort` lets this command start afresh; `provegreen resume` keeps the old story",
    ))
}

/// The plan is fixed when a run begins, so resuming would drop such a flag without a word.
fn check_no_new_flags(job: &Job, earlier: &Job, run: &str) -> Result<()> {
    let earlier = earlier.planned_flags();
    let Some(flag) = job.planned_flags().into_iter().find(|it| !earlier.contains(it)) else {
        return Ok(());
    };
    Err(Error::bad_input(
        format!("the unfinished run {run} began without `{flag}`"),
        "`provegreen abort` lets this command start afresh; `provegreen resume` goes on without it",
    ))
}

/// A host's model may run the start command unasked, so that must not settle a person's question.
fn check_no_new_allowance(now: &Options, record: &Record) -> Result<()> {
    let earlier = record.stored::<Settings>(record.settings())?.options;
    let flag = if now.agent.as_deref() != Some("host") {
        return Ok(());
    } else if now.allow.iter().any(|name| !earlier.allow.contains(name)) {
        "--allow"
    } else if now.exam.is_some() && now.exam != earlier.exam {
        "--exam"
    } else {
        return Ok(());
    };
    Err(Error::bad_input(
        format!("the unfinished run {} began without this `{flag}`", record.id),
        format!("that is a person's decision: they can give `{flag}` to `provegreen resume`"),
    ))
}
