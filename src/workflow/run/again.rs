//! What a command means when a run of the same task is unfinished.

use super::{Launch, abort, has_called, read};
use crate::error::{Error, Result};
use crate::journal::{Record, Runs};
use crate::workflow::{Job, Plan, green};
use crate::workspace;

/// The run to resume. One that it would be pointless to resume is given up instead.
pub(super) fn unfinished_run_of(launch: &Launch, job: &Job) -> Result<Option<Record>> {
    let (repo, runs) = (launch.repo, Runs::under(&launch.repo.state()));
    for record in runs.all().flatten().filter(|it| is_of(it, job) && !it.has_ended()) {
        let plan: Plan = read(&record.heading.plan, &record)?;
        let may_run_beside = job.roles().is_empty() && record.is_at_work();
        if plan.start.prefix != repo.prefix || may_run_beside {
            continue;
        }
        let holds_checkout = repo.current_branch()? == Some(workspace::branch_of(&record.id));
        if !holds_checkout && is_superseded(launch, &record, &plan, job)? {
            abort(launch, &record)?;
            let id = &record.id;
            launch.watcher.remark(&format!("gave up the unfinished run {id}, to start afresh"));
            continue;
        }
        if !holds_checkout && repo.holder()?.is_none() {
            check_same_stories(job, &plan.job, &record.id)?;
        }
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

/// Nothing is lost by starting afresh before any agent was called, and the project may have been
/// mended since. The bug loop's state is in its files, so other flags can start afresh too.
fn is_superseded(launch: &Launch, record: &Record, plan: &Plan, job: &Job) -> Result<bool> {
    let has_other_flags = matches!(job, Job::Fix(_)) && *job != plan.job && !record.is_at_work();
    Ok(has_other_flags || !has_called(record) || green::is_outdated(launch.repo, plan)?)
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
