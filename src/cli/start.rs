//! `tdd`, `green` and `refactor`.

use super::Place;
use super::args::StartFlags;
use crate::document;
use crate::error::{Error, Result};
use crate::phase::Reply;
use crate::view::Summary;
use crate::workflow::{Job, run};

pub(super) fn tdd(
    place: &Place,
    story: &str,
    review_tests: bool,
    flags: StartFlags,
) -> Result<Summary> {
    let story = document::read_story(story, &place.repo.root, &place.folder)?;
    begin(
        place,
        Job::Tdd { task: story.task, story: place.repo.locate(&story.path), review_tests },
        flags,
    )
}

pub(super) fn green(place: &Place, tests: &[String], flags: StartFlags) -> Result<Summary> {
    begin(
        place,
        Job::Green { tests: tests.iter().map(|name| place.in_project(name)).collect() },
        flags,
    )
}

pub(super) fn refactor(place: &Place, request: &str, flags: StartFlags) -> Result<Summary> {
    if request.trim().is_empty() {
        let hint = "say what to improve: provegreen refactor \"split parse_args into steps\"";
        return Err(Error::bad_input("the request is empty", hint));
    }
    begin(place, Job::Refactor { request: request.trim().to_owned() }, flags)
}

fn begin(place: &Place, job: Job, flags: StartFlags) -> Result<Summary> {
    Ok(run::begin(place.launch(flags.run, Reply::default()), job, flags.worktree)?.into())
}
