//! `demo`: the whole pipeline on a copy of `examples/durations`.

use std::env;

use super::args::Tdd;
use super::flags::{Resume, RunFlags, StartFlags};
use super::{Place, runs, start};
use crate::disk;
use crate::error::{Cannot, Result};
use crate::journal::Outcome;
use crate::view::{Progress, Summary, WayOn, terminal};
use crate::workspace::Repo;

macro_rules! embed {
    ($folder:literal: $($path:literal),* $(,)?) => {
        &[$(($path, include_str!(concat!("../../examples/", $folder, "/", $path)))),*]
    };
}

const PROJECT: &[(&str, &str)] = embed!("durations":
    ".gitignore",
    "durations.py",
    "tasks/read.md",
    "tests/__init__.py",
    "tests/test_write.py",
);
const RECORDING: &[(&str, &str)] = embed!("durations-recording":
    "calls/001-test-writer/changes.patch",
    "calls/002-examiner/changes.patch",
    "calls/003-implementer/changes.patch",
    "calls/004-implementer/changes.patch",
    "calls/005-test-writer/changes.patch",
    "calls/006-refactorer/changes.patch",
);

pub(super) fn run(agent: Option<String>, progress: &Progress) -> Result<Summary> {
    let folder = tempfile::Builder::new().prefix("provegreen-demo-").tempdir();
    let folder = folder.cannot("create a folder in", &env::temp_dir())?.keep();
    let (project, recording) = (folder.join("durations"), folder.join("recording"));
    for (path, text) in PROJECT {
        disk::write(&project.join(path), text)?;
    }
    Repo::create(&project)?;
    progress.print(&format!(
        "The demo project is in {}; its story is tasks/read.md.",
        project.display()
    ));

    let is_recorded = agent.is_none();
    if is_recorded {
        RECORDING.iter().try_for_each(|(path, text)| disk::write(&recording.join(path), text))?;
        progress.print("The agent is a built-in, model-written recording. Git, the tests and the gates are real.\n");
    }
    let agent = agent.or_else(|| Some(format!("replay:{}", recording.display())));
    let place = Place::at(&project, progress)?;
    let flags = StartFlags { worktree: false, run: RunFlags { agent, ..RunFlags::default() } };
    let first =
        start::tdd(&place, Tdd { stories: vec!["read".into()], start: flags, ..Tdd::default() })?;
    if !is_recorded || first.status != Outcome::Refused {
        return Ok(first);
    }
    progress.print(&format!("\n{}", terminal::report(&first)));
    progress.print("The recorded implementer bent a test to fit its code. The demo now runs `provegreen resume`.\n");
    let mut last = runs::resume(&place, Resume::default())?;
    last.ways_on.push(WayOn {
        command: "provegreen report -o report.html".into(),
        effect: "in the demo project, see the run as a page".into(),
    });
    Ok(last)
}
