//! The way out of a run whose journal is empty or cannot be read.

use std::path::Path;

use serde_json::json;

use super::{Launch, RunResult, abort};
use crate::error::Result;
use crate::journal::{FORMAT, Heading, Journal, VERSION};
use crate::session::Settings;
use crate::workspace::Start;

/// Gives the run a new journal with what can still be known of it, and then aborts it as any other.
pub fn abort_damaged(launch: &Launch, folder: &Path) -> Result<RunResult> {
    let (repo, run) = (launch.repo, folder.file_name().unwrap_or_default().to_string_lossy());
    let (branch, head) = repo.likely_start_of(&run)?;
    let (tree, prefix) = (repo.tree_of(&head)?, repo.prefix.clone());
    let (inputs, spares_checkout, left_out) = Default::default();
    let start = Start { branch, head, tree, inputs, prefix, spares_checkout, left_out };
    let heading = Heading {
        format: FORMAT,
        version: VERSION,
        command: "unknown".into(),
        title: "(its journal was lost)".into(),
        plan: json!({ "start": start }),
        settings: json!(Settings::default()),
        is_batch: false,
        parent: None,
    };
    let record = Journal::replace(folder, heading, launch.watcher)?.record()?;
    abort(launch, &record)
}
