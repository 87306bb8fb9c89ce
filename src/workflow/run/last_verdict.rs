//! `verify`'s last verdict, which answers the same request again while nothing has changed.

use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Launch, RunResult, begin_verify};
use crate::domain::{Code, Oid};
use crate::error::Result;
use crate::journal::{Event, Outcome, Runs};
use crate::workflow::verify::{self, Range, Request};
use crate::workspace::{Repo, mirror};
use crate::{disk, process};

/// Services, the clock and the system's packages are in no digest, so a verdict is not kept long.
const MAX_AGE: SignedDuration = SignedDuration::from_mins(10);

#[derive(Serialize, Deserialize)]
struct LastVerdict {
    question: Oid,
    run: String,
    at: Timestamp,
}

/// As [`begin_verify`], unless the last verdict holds and is not to be found `again`.
pub fn verify_once<'a>(
    launch: impl Fn() -> Launch<'a>,
    request: Request,
    again: bool,
) -> Result<RunResult> {
    let Launch { repo, watcher, .. } = launch();
    // A request that cannot be put into a digest fails in the run too, and is explained there.
    let question = question(&launch(), &request).ok().flatten().filter(|_| request.claim.is_none());
    if let Some(kept) = question.as_ref().filter(|_| !again).and_then(|it| answer_to(repo, it)) {
        let run = &kept.record.id;
        watcher.remark(&format!("run {run} has just judged this; `--again` runs the tests anew"));
        return Ok(kept);
    }
    disk::remove(&file(repo))?;
    let result = begin_verify(launch, request)?;
    if let Some(question) = question.filter(|_| may_be_kept(&result)) {
        let (run, at) = (result.record.id.clone(), Timestamp::now());
        disk::write_json(&file(repo), &LastVerdict { question, run, at })?;
    }
    Ok(result)
}

/// A digest of all that the verdict depends on. `None` where that is not known.
fn question(Launch { repo, options, .. }: &Launch, request: &Request) -> Result<Option<Oid>> {
    // Each look at the work tree makes a new commit of the same files.
    let range = Range { head: repo.tree_of(&request.range.head)?, ..request.range.clone() };
    let named = Some(&request.range.head).filter(|_| !range.is_work_tree);
    let untracked = mirror::stamp(repo, &range.head, &verify::config(repo, request)?)?;
    let (asked, around) = (Request { range, ..request.clone() }, process::surroundings(Vec::new()));
    let facts = |files| format!("{:?}", (asked, named, options, &repo.root, files, around));
    Ok(untracked.map(|files| Oid::of(facts(files).as_bytes())))
}

fn answer_to(repo: &Repo, question: &Oid) -> Option<RunResult> {
    let last: LastVerdict = disk::read_json(&file(repo)).ok()??;
    let is_recent = Timestamp::now().duration_since(last.at).abs() < MAX_AGE;
    let record = Runs::under(&repo.state()).named(&last.run).ok()?;
    let stop = record.stop()?.clone();
    (is_recent && last.question == *question).then_some(RunResult { record, stop })
}

/// A refusal may be the machine's fault, and a failure is excused only by a run that has just seen it.
fn may_be_kept(RunResult { record, stop }: &RunResult) -> bool {
    let excuses_a_failure = |event: &Event| match event {
        Event::Judged(it) => {
            it.notes.iter().any(|it| matches!(it.code, Code::OldFailure | Code::Flaky))
        }
        _ => false,
    };
    matches!(stop.outcome, Outcome::Done | Outcome::Waiting)
        && !record.events().any(excuses_a_failure)
}

fn file(repo: &Repo) -> PathBuf {
    repo.state().join("last-verdict.json")
}
