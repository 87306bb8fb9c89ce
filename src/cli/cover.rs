//! The `cover` command.

use clap::Args;

use super::Place;
use super::flags::StartFlags;
use crate::error::Result;
use crate::journal::Reply;
use crate::view::Summary;
use crate::workflow::{Job, cover, run};

#[derive(Args)]
pub struct Cover {
    /// Files, folders, FILE::CLASS, or the name of a class
    #[arg(required = true, value_name = "PATH")]
    targets: Vec<String>,
    /// unit, integration, aspire, tunit, general, or one of the project's own [default: detected]
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// Give a large target to one writer, not two
    #[arg(long)]
    no_split: bool,
    /// Have the reviewer's suggestions applied without asking
    #[arg(long)]
    apply_review: bool,
    #[command(flatten)]
    start: StartFlags,
}

pub(super) fn run(place: &Place, args: Cover) -> Result<Summary> {
    let Cover { targets, profile, no_split, apply_review, start } = args;
    let repo = &place.repo;
    let name = |name: &String| match repo.locate(&place.folder.join(name)) {
        Some(root) if root.is_empty() => ".".to_owned(),
        _ => place.in_project(name).trim_end_matches('/').to_owned(),
    };
    let (names, config) = (targets.iter().map(name).collect(), run::config_on_disk(repo)?);
    let request = cover::Request::new(repo, &config, names, profile.as_deref(), !no_split)?;
    let spares_checkout = start.spares_checkout();
    let mut launch = place.launch(start.run, Reply::default());
    launch.options.apply_review = apply_review;
    Ok(run::begin(launch, Job::Cover(request), spares_checkout)?.into())
}
