//! Keeping secrets out of a run's record.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::entry::Line;
use crate::error::Result;
use crate::secrets;

/// The parts of a line that a resumed run has to get back exactly as they were.
const REPLAYED: &[&str] = &[
    "/started/title",
    "/started/plan",
    "/started/settings",
    "/opened",
    "/began",
    "/finished/step",
    "/finished/value",
    "/stopped/pause",
];

pub(super) fn to_json(line: &Line) -> serde_json::Result<String> {
    if !secrets::are_known() {
        return serde_json::to_string(line);
    }
    let mut json = serde_json::to_value(line)?;
    let entry = &mut json["entry"];
    let take = |place: &'static &str| Some((*place, entry.pointer_mut(place)?.take()));
    let replayed: Vec<_> = REPLAYED.iter().filter_map(take).collect();
    secrets::redact_json(entry);
    for (place, mut value) in replayed {
        secrets::seal(&mut value);
        if let Some(slot) = entry.pointer_mut(place) {
            *slot = value;
        }
    }
    Ok(json.to_string())
}

/// Children write their logs themselves, and runners read test ids from them. So a log is redacted
/// only once its step is over.
#[derive(Default)]
pub(super) struct Logs {
    /// The length of each when it was last redacted.
    done: HashMap<PathBuf, u64>,
}

impl Logs {
    /// Takes the logs anywhere below `folder` that are new or have grown.
    pub fn redact(&mut self, folder: &Path) -> Result<()> {
        if !secrets::are_known() {
            return Ok(());
        }
        for entry in WalkDir::new(folder).into_iter().flatten() {
            let path = entry.path();
            let length = || path.metadata().map_or(0, |it| it.len());
            let is_log =
                entry.file_type().is_file() && path.extension().is_some_and(|it| it == "log");
            if is_log && self.done.get(path) != Some(&length()) {
                secrets::redact_file(path)?;
                self.done.insert(path.to_owned(), length());
            }
        }
        Ok(())
    }
}
