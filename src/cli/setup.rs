//! `init` and `doctor`.

use clap::Args;
use serde_json::json;

use super::Place;
use crate::domain::Finding;
use crate::error::{Error, Result};
use crate::journal::Outcome;
use crate::setup::doctor::{self, Diagnosis, Health};
use crate::setup::init::Survey;
use crate::view::{Progress, Summary, terminal};
use crate::{config, disk};

#[derive(Args)]
pub struct Init {
    /// The agent to name in the file [default: the first coding agent on PATH]
    #[arg(long, value_name = "SPEC")]
    agent: Option<String>,
    /// Print the file, and write nothing
    #[arg(long)]
    print: bool,
}

#[derive(Args)]
pub struct Doctor {
    /// Check this agent, not the configured one
    #[arg(long, value_name = "SPEC")]
    agent: Option<String>,
    /// Run no test, which leaves the suite and the coverage tool unchecked
    #[arg(long)]
    quick: bool,
}

pub(super) fn init(place: &Place, args: Init) -> Result<Summary> {
    let path = place.repo.root.join(config::FILE);
    if !args.print && path.symlink_metadata().is_ok() {
        return Err(Error::bad_input(
            format!("{} exists already", path.display()),
            "`provegreen doctor` checks it, and `provegreen init --print` shows a new one",
        ));
    }
    let survey = Survey::of(&place.repo, args.agent)?;
    let text = survey.configuration();
    let facts = json!({"found": survey, "configuration": text});
    if args.print {
        return Ok(Summary::answering(text, facts));
    }
    disk::rewrite(&path, text)?;
    Ok(Summary::answering(terminal::survey(&survey, &path), facts))
}

pub(super) fn doctor(place: Result<Place>, args: Doctor, progress: &Progress) -> Result<Summary> {
    let doctor = doctor::Doctor { agent: args.agent, runs_tests: !args.quick, watcher: progress };
    let found = doctor.examine(place.map(|place| place.repo))?;
    let finding = |it: &Diagnosis| Finding::from(Error::bad_input(&it.detail, &it.remedy));
    let findings: Vec<_> =
        found.iter().filter(|it| it.health == Health::Fault).map(finding).collect();
    let status = if findings.is_empty() { Outcome::Done } else { Outcome::BadInput };
    let answer = Summary::answering(terminal::diagnoses(&found), json!({"checks": found}));
    Ok(Summary { status, findings, ..answer })
}
