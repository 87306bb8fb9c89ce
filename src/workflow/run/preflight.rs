//! What is read and checked before a run is begun.

use std::path::Path;

use super::Member;
use crate::config::{self, Config};
use crate::error::{Error, Result};
use crate::process::Sandbox;
use crate::profile::skills;
use crate::referee::rules::{Edit, FileKind, Layout};
use crate::session::{self, RoleAgents, Settings};
use crate::workflow::{Job, green, verify};
use crate::workspace::{Repo, Start};
use crate::{disk, document, text};

/// The agents that do a run's work, and the sandbox that they run in.
pub(super) struct RunResources {
    pub role_agents: RoleAgents,
    pub sandbox: Option<Sandbox>,
}

impl RunResources {
    pub fn open(job: &Job, settings: &Settings, repo: &Repo) -> Result<Self> {
        let sandbox = session::sandbox_for(&settings.config, repo)?;
        Ok(Self { role_agents: RoleAgents::open(job.roles(), settings)?, sandbox })
    }
}

pub fn config_on_disk(repo: &Repo) -> Result<Config> {
    let bytes = disk::read(&repo.root.join(config::FILE))?;
    Config::parse(&document::decode(&bytes.unwrap_or_default(), config::FILE)?)
}

pub(super) fn config_for(repo: &Repo, job: &Job) -> Result<Config> {
    if let Job::Verify(request) = job {
        return verify::config(repo, request);
    }
    let mut config = config_on_disk(repo)?;
    if let Job::Cover(request) = job {
        request.adjust(&mut config);
    }
    Ok(config)
}

/// The branch to land on, with the run's own inputs and nothing else that is uncommitted.
pub(super) fn starting_point(
    repo: &Repo,
    job: &Job,
    config: &Config,
    spares_checkout: bool,
    member: Option<&Member>,
) -> Result<Start> {
    let prefix = repo.prefix.clone();
    if let Job::Verify(verify::Request { range, .. }) = job {
        let (head, tree) = (range.base.clone(), repo.tree_of(&range.base)?);
        let (branch, inputs, left_out) = Default::default();
        return Ok(Start { branch, head, tree, inputs, prefix, spares_checkout, left_out });
    }
    let (branch, head) = repo.landing_branch()?;
    if let Some(began_on) = member.map(|it| &it.batch.branch).filter(|it| **it != branch) {
        let hint = format!("`git switch {began_on}`, then `provegreen resume`");
        return Err(Error::bad_input(format!("the checkout has left `{began_on}`"), hint));
    }
    let named = inputs_of(job, std::iter::empty());
    let may_be_input = |path: &str| {
        matches!(job, Job::Green { .. }) || is_setting(path) || named.iter().any(|it| it == path)
    };
    let survey = repo.survey_of(may_be_input)?;
    let on_disk = &survey.tree;
    let layout = Layout::new(&config.test, Vec::new());
    let uncommitted = repo.changes(&head, on_disk)?.into_iter();
    let mut inputs = inputs_of(job, uncommitted.map(|change| layout.edit(change, |_, _| None)));
    let tree =
        repo.graft(&repo.tree_of(&head)?, on_disk, |path| inputs.iter().any(|it| it == path))?;
    if let Some(leak) = repo.without_secrets(&repo.tree_of(&head)?, &tree)?.1.first() {
        let message = format!("it holds the value of {}, and would land with the run", leak.name);
        let hint = "take the value out; the variable's name will do";
        return Err(Error::bad_input(message, hint).at(&leak.path, leak.line));
    }

    // The rest of a batch's inputs may stay uncommitted while this task runs.
    inputs.extend(member.iter().flat_map(|member| member.batch.inputs.clone()));
    if let Job::Batch { backlog, .. } = job {
        inputs.extend(backlog.clone());
    }
    let edited = [repo.changed_paths(&head, on_disk)?, repo.edited_submodule_paths()?].concat();
    let left_out = edited.into_iter().chain(survey.passed_over).filter(|it| !inputs.contains(it));
    let left_out: Vec<_> = left_out.collect();
    // The roles of `cover` get a skill that was never committed from the checkout.
    let is_skill = |path: &&String| matches!(job, Job::Cover(_)) && skills::is_installed_at(path);
    let skills: Vec<_> = left_out.iter().filter(is_skill).cloned().collect();
    let committed = repo.read_bytes(&tree, &skills)?;
    let left_out =
        text::list(left_out.iter().filter(|it| !is_skill(it) || committed.contains_key(*it)));
    Ok(Start { branch, head, tree, inputs, prefix, spares_checkout, left_out })
}

fn is_setting(path: &str) -> bool {
    path == config::FILE || Path::new(path).starts_with(config::FOLDER)
}

/// The paths that land with the run if they are not committed yet.
fn inputs_of(job: &Job, uncommitted: impl Iterator<Item = Edit>) -> Vec<String> {
    let is_input = |edit: &Edit| match job {
        _ if edit.kind == FileKind::Protected => is_setting(edit.path()),
        Job::Green { .. } => green::is_part_of_red(edit),
        _ => false,
    };
    let mut inputs: Vec<_> = uncommitted.filter(is_input).map(|edit| edit.change.path).collect();
    if let Job::Fix(request) = job {
        inputs.extend(request.paths.all());
    }
    inputs.extend(job.stories().into_iter().filter_map(|(_, story)| story.cloned()));
    inputs
}
