//! `prune`.

use std::time::Duration;

use clap::Args;
use serde_json::json;

use super::Place;
use crate::error::Result;
use crate::view::{Summary, terminal};
use crate::workflow::run::Pruning;

#[derive(Args)]
pub struct Prune {
    /// Take only what has been idle for this long, such as 12h, or 0 for any age
    #[arg(long, value_name = "AGE", default_value = "14days", value_parser = humantime::parse_duration)]
    older_than: Duration,
    /// Also remove what holds work that never landed, for good
    #[arg(long)]
    unlanded: bool,
    /// Say what would be removed, and remove nothing
    #[arg(long)]
    dry_run: bool,
}

pub(super) fn run(
    place: &Place,
    Prune { older_than, unlanded, dry_run }: Prune,
) -> Result<Summary> {
    let pruning = Pruning { older_than, unlanded, dry_run };
    let leftovers = pruning.apply(&place.repo, place.progress)?;
    let facts = json!({"leftovers": leftovers, "dry_run": dry_run});
    Ok(Summary::answering(terminal::pruned(&leftovers, &pruning), facts))
}
