//! `resume`, `abort` and `status`.

use super::Place;
use super::flags::{Resume, RunFlags};
use crate::error::{Error, Result};
use crate::guard::{LastVerdict, is_guards};
use crate::journal::{Outcome, Record, Reply, Stop};
use crate::view::{Listing, Summary};
use crate::workflow::run;
use crate::workspace::Repo;

pub(super) fn resume(place: &Place, args: Resume) -> Result<Summary> {
    let Resume { run, answer, skip_refactor, rewrite_tests, apply_review, no_approval, flags } =
        args;
    let reply = Reply {
        deliberate: !no_approval,
        answer,
        skip_refactor,
        rewrite_tests,
        ..Reply::default()
    };
    let mut launch = place.launch(flags, reply);
    launch.options.apply_review = apply_review;
    Ok(run::resume(launch, &find(place, run.as_deref())?)?.into())
}

pub(super) fn abort(place: &Place, name: Option<&str>) -> Result<Summary> {
    let (launch, holder) =
        (place.launch(RunFlags::default(), Reply::default()), place.repo.holder()?);
    let ran = match place.runs().unreadable(name.or(holder.as_deref())) {
        Some(folder) => run::abort_damaged(&launch, &folder)?,
        None => run::abort(&launch, &find(place, name)?)?,
    };
    Ok(ran.into())
}

pub(super) fn status(place: &Place, name: Option<&str>) -> Result<Summary> {
    if let Some(name) = name {
        return Ok(Summary::as_it_stands(&place.runs().named(name)?));
    }
    let (mut latest, mut listings) = (None, Vec::new());
    for record in place.runs().all() {
        match record {
            // Its verdict is shown by itself.
            Ok(record) if is_guards(&record) => {}
            Ok(record) => {
                if is_users(&record) {
                    latest.get_or_insert_with(|| Summary::as_it_stands(&record));
                }
                listings.push(Listing::of(&record));
            }
            Err(error) => place.progress.print(&format!("{error}; {}", error.hint)),
        }
    }
    let latest =
        latest.unwrap_or_else(|| Summary::without_run(&Stop::new(Outcome::Done, Vec::new())));
    let unreadable = |error: &Error| place.progress.print(&error.to_string());
    let guard = LastVerdict::of(&place.repo).inspect_err(unreadable).ok().flatten();
    Ok(Summary { runs: Some(listings), guard, ..latest })
}

/// The named run, else the one whose branch or files are here, else the latest that is unfinished.
fn find(place: &Place, name: Option<&str>) -> Result<Record> {
    let runs = place.runs();
    if let Some(name) = name {
        return runs.named(name);
    }
    // In a run's copy, `place.repo` is the checkout that owns the run.
    let branch = Repo::discover(&place.folder)?.current_branch()?.unwrap_or_default();
    let of_branch =
        branch.rsplit_once('/').and_then(|(_, id)| runs.named(id).ok().filter(|it| it.id == id));
    let of_turn = || place.repo.holder()?.map(|id| runs.named(&id)).transpose();
    if let Some(record) = of_branch.map_or_else(of_turn, |record| Ok(Some(record)))? {
        return record.heading.parent.clone().map_or(Ok(record), |parent| runs.named(&parent.run));
    }
    let unfinished =
        runs.all().filter(is_own).find(|record| !record.as_ref().is_ok_and(Record::has_ended));
    unfinished.unwrap_or_else(|| named_or_latest(place, None))
}

pub(super) fn named_or_latest(place: &Place, name: Option<&str>) -> Result<Record> {
    let no_run = || {
        Error::bad_input("there is no run here", "`provegreen tdd STORY --agent AGENT` starts one")
    };
    let runs = place.runs();
    name.map(|name| runs.named(name)).or_else(|| runs.all().find(is_own)).ok_or_else(no_run)?
}

/// A batch's tasks are found through their batch.
fn is_users(record: &Record) -> bool {
    record.heading.parent.is_none() && !is_guards(record)
}

/// A record that cannot be read may be the one that is meant.
fn is_own(record: &Result<Record>) -> bool {
    record.as_ref().map_or(true, is_users)
}
