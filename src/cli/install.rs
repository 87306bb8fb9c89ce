//! `install`.

use clap::Args;
use serde_json::json;

use super::Place;
use crate::error::{Error, Result};
use crate::host::install::{Action, Plan};
use crate::host::{GuardSettings, Host, Sources};
use crate::process;
use crate::view::{Summary, terminal};
use crate::workflow::run::config_on_disk;
use crate::workspace::Repo;

const PUT_ON_PATH: &str = "put `provegreen` on PATH, or the agent cannot start it. `uvx` and `npx` \
    do that for one command only: give the same package to `uv tool install` or `npm install -g`";

#[derive(Args)]
pub struct Install {
    /// The coding agent
    #[arg(value_name = "AGENT")]
    host: Host,
    /// Install the guard, which judges the end of every turn, and not the workflows' skills
    #[arg(long)]
    guard: bool,
    /// For all your projects, in your home folder
    #[arg(long)]
    user: bool,
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Take away what was installed, except what you have edited; with --guard, only the guard
    #[arg(long)]
    uninstall: bool,
    /// Leave out the skills' hooks, which approve a role's usual tools and refuse forbidden edits early
    #[arg(long, conflicts_with_all = ["uninstall", "guard"])]
    no_hooks: bool,
}

pub(super) fn run<'a>(here: impl FnOnce() -> Result<Place<'a>>, args: Install) -> Result<Summary> {
    let Install { host, guard, user, dry_run, uninstall, .. } = args;
    let or_user = |error: Error| Error { hint: error.hint + "; `--user` needs none", ..error };
    let project = if user { None } else { Some(here().map_err(or_user)?.repo) };
    let plan = plan(&args, project.as_ref())?;
    let is_out_of_reach = !uninstall && !process::stays_on_path();
    let mut advice = Vec::from_iter(is_out_of_reach.then(|| PUT_ON_PATH.to_owned()));
    if !dry_run {
        plan.carry_out()?;
        advice.extend(project.iter().flat_map(|repo| how_to_commit(repo, &plan)));
        let next = if guard { host.how_to_start_guard() } else { host.how_to_start_skill() };
        advice.extend(next.filter(|_| !uninstall).map(str::to_owned));
    }
    let folder = plan.folder.to_string_lossy();
    let facts =
        json!({"folder": folder, "files": plan.files, "dry_run": dry_run, "advice": advice});
    Ok(Summary::answering(terminal::installation(&plan, dry_run, &advice), facts))
}

fn plan(args: &Install, project: Option<&Repo>) -> Result<Plan> {
    let Install { host, guard, uninstall, no_hooks, .. } = *args;
    let root = project.map(|repo| repo.root.as_path());
    let (settings, name) = (GuardSettings::of(host, root)?, host.name());
    let has_skills = host.how_to_start_skill().is_some();
    if guard || uninstall && !has_skills {
        let settings = settings.ok_or_else(|| {
            let message = format!("{name} has no hook that could send an agent back");
            Error::bad_input(message, "`provegreen verify` judges its work")
        })?;
        return Plan::in_folder(&settings.folder).with_guard(&settings, !uninstall);
    }
    if !has_skills {
        let hint = format!("`provegreen install {name} --guard` installs the guard");
        return Err(Error::bad_input(format!("there are no skills for {name}"), hint));
    }
    let folder = root.map_or_else(|| host.user_folder(), |root| Ok(host.folder_in(root)))?;
    if uninstall {
        let plan = Plan::to_uninstall(host, &folder)?;
        return settings.iter().try_fold(plan, |plan, settings| plan.with_guard(settings, false));
    }
    let sources = match project {
        Some(repo) => Sources::of_project(&repo.root, config_on_disk(repo)?)?,
        None => Sources::built_in()?,
    };
    Plan::to_install(host, &folder, &sources, !no_hooks)
}

/// Common ignore rules, such as `build/` and `cover/`, catch a skill's folder by accident.
fn how_to_commit(repo: &Repo, plan: &Plan) -> Vec<String> {
    let changed: Vec<_> = plan.files.iter().filter(|step| step.changes()).collect();
    let written = changed.iter().filter(|step| step.action != Action::Remove);
    let paths = written.filter_map(|step| repo.locate(&step.place));
    // git cannot tell behind a link.
    let is_ignored = |path: &String| repo.ignores(path).is_ok_and(|ignores| ignores);
    if changed.is_empty() || repo.locate(&plan.folder).as_ref().is_some_and(is_ignored) {
        return Vec::new();
    }
    let ignored: Vec<_> = paths.filter(is_ignored).collect();
    let force = format!("git ignores some of the files: `git add -f {}`", ignored.join(" "));
    let commit = "commit the change, so that everyone who works on the project has it".to_owned();
    (!ignored.is_empty()).then_some(force).into_iter().chain([commit]).collect()
}
