//! The commands that start work: `tdd`, `build`, `green` and `refactor`.

use super::Place;
use super::args::{Build, Tdd};
use super::flags::StartFlags;
use crate::document;
use crate::error::{Error, Result};
use crate::view::Summary;
use crate::workflow::{Batch, Job};

pub(super) fn tdd(place: &Place, args: Tdd) -> Result<Summary> {
    let job = |name: &String| {
        let story = document::read_story(name, &place.repo.root, &place.folder)?;
        Ok(Job::Tdd {
            task: story.task,
            story: place.repo.locate(&story.path),
            review_tests: args.review_tests,
        })
    };
    let jobs = args.stories.iter().map(job).collect::<Result<Vec<_>>>()?;
    let job = match jobs.as_slice() {
        [job] if args.shard.is_none() => job.clone(),
        _ => Job::Batch { batch: Batch::new(jobs, args.shard)?, backlog: None },
    };
    place.begin(job, args.start)
}

pub(super) fn build(place: &Place, args: Build) -> Result<Summary> {
    let Build { request, from, review_criteria, shard, start } = args;
    let Some(backlog) = from.map(|path| place.folder.join(path)) else {
        let request =
            filled(&request.unwrap_or_default(), "build \"parse dates such as 2031-02-28\"")?;
        return place.begin(Job::Build { request, task_file: None, review_criteria }, start);
    };
    let jobs = document::read_requests(&backlog)?
        .into_iter()
        .map(|request| Job::Analyse { request, review_criteria });
    let batch = Batch::new(jobs.collect(), shard)?;
    place.begin(Job::Batch { batch, backlog: place.repo.locate(&backlog) }, start)
}

pub(super) fn green(place: &Place, tests: &[String], flags: StartFlags) -> Result<Summary> {
    place.begin(
        Job::Green { tests: tests.iter().map(|name| place.in_project(name)).collect() },
        flags,
    )
}

pub(super) fn refactor(place: &Place, request: &str, flags: StartFlags) -> Result<Summary> {
    let request = filled(request, "refactor \"split parse_args into steps\"")?;
    place.begin(Job::Refactor { request }, flags)
}

fn filled(request: &str, example: &str) -> Result<String> {
    match request.trim() {
        "" => Err(Error::bad_input(
            "the request is empty",
            format!("say what you want: provegreen {example}"),
        )),
        request => Ok(request.to_owned()),
    }
}
