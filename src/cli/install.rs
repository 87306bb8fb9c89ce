//! `install`, and the `hook` that it sets up.

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Args;
use serde_json::json;

use super::Place;
use crate::error::{Error, Result};
use crate::host::install::{Action, Plan};
use crate::host::{Host, Sources, hook};
use crate::view::{Summary, terminal};
use crate::workflow::run::config_on_disk;
use crate::workspace::Repo;

#[derive(Args)]
pub struct Install {
    /// The coding agent
    #[arg(value_name = "AGENT")]
    host: Host,
    /// For all your projects, in your home folder
    #[arg(long)]
    user: bool,
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Take away what was installed, except the files that you have edited
    #[arg(long)]
    uninstall: bool,
    /// Leave out Claude Code's hooks, which time the subagents and refuse forbidden edits early
    #[arg(long, conflicts_with = "uninstall")]
    no_hooks: bool,
}

pub(super) fn run<'a>(here: impl FnOnce() -> Result<Place<'a>>, args: Install) -> Result<Summary> {
    let Install { host, user, dry_run, uninstall, no_hooks } = args;
    let or_user = |error: Error| Error { hint: error.hint + "; `--user` needs none", ..error };
    let project = if user { None } else { Some(here().map_err(or_user)?.repo) };
    let folder =
        project.as_ref().map_or_else(|| host.user_folder(), |it| Ok(host.folder_in(&it.root)))?;
    let plan = if uninstall {
        Plan::to_uninstall(host, &folder)?
    } else {
        let sources = match &project {
            Some(repo) => Sources::of_project(&repo.root, config_on_disk(repo)?)?,
            None => Sources::built_in()?,
        };
        Plan::to_install(host, &folder, &sources, !no_hooks)?
    };
    let mut advice = Vec::new();
    if !dry_run {
        plan.carry_out()?;
        advice.extend(project.iter().flat_map(|repo| how_to_commit(repo, &plan)));
        if !uninstall && which::which("provegreen").is_err() {
            advice.push("put `provegreen` on PATH, where the skills look for it".into());
        }
        advice.extend((!uninstall).then(|| host.example().into()));
    }
    let facts =
        json!({"folder": plan.folder.to_string_lossy(), "files": plan.files, "dry_run": dry_run});
    Ok(Summary::answering(terminal::installation(&plan, dry_run, &advice), facts))
}

/// Common ignore rules, such as `build/` and `cover/`, catch a skill's folder by accident.
fn how_to_commit(repo: &Repo, plan: &Plan) -> Vec<String> {
    let changed: Vec<_> = plan.files.iter().filter(|step| step.changes()).collect();
    let written = changed.iter().filter(|step| step.action != Action::Remove);
    let paths = written.filter_map(|step| repo.locate(&plan.folder.join(&step.path)));
    // git cannot tell behind a link.
    let is_ignored = |path: &String| repo.ignores(path).is_ok_and(|ignores| ignores);
    if changed.is_empty() || repo.locate(&plan.folder).as_ref().is_some_and(is_ignored) {
        return Vec::new();
    }
    let ignored: Vec<_> = paths.filter(is_ignored).collect();
    let force = format!("git ignores some of the files: `git add -f {}`", ignored.join(" "));
    let commit = "commit the change, since a run needs a clean `git status`".to_owned();
    (!ignored.is_empty()).then_some(force).into_iter().chain([commit]).collect()
}

pub(super) fn hook() -> ExitCode {
    if let Some(answer) = hook::answer(io::stdin().lock()) {
        let _ = writeln!(io::stdout(), "{answer}");
    }
    ExitCode::SUCCESS
}
