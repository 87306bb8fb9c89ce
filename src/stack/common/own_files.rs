//! A project's files, without what its tools have downloaded or built.

use std::path::Path;

use crate::harness::files::{self, Entry};

/// They hold other people's code, or copies of the project's, unless they lie among the sources.
const FOREIGN: &str = "node_modules vendor target build _build deps venv";

pub fn own_files(root: &Path) -> Vec<String> {
    let is_skipped = |it: &Entry| {
        it.is_hidden_or(if it.path.split('/').any(|part| part == "src") { "" } else { FOREIGN })
    };
    let entries = files::below(root, files::ANY_DEPTH, is_skipped);
    entries.filter(|it| !it.is_folder).map(|it| it.path).collect()
}
