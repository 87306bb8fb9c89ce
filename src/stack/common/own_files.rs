//! A project's files, without what its tools have downloaded or built.

use std::path::Path;

use walkdir::{DirEntry, WalkDir};

/// They hold other people's code, or copies of the project's, unless they lie among the sources.
const FOREIGN: &[&str] = &["node_modules", "vendor", "target", "build", "_build", "deps", "venv"];

/// The project's own files, from `root`.
pub fn own_files(root: &Path) -> Vec<String> {
    let relative =
        |entry: &DirEntry| Some(entry.path().strip_prefix(root).ok()?.to_str()?.to_owned());
    let is_own = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_source = || relative(entry).is_some_and(|it| it.split('/').any(|it| it == "src"));
        entry.depth() == 0 || !name.starts_with('.') && (!FOREIGN.contains(&&*name) || is_source())
    };
    let entries = WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_own).flatten();
    entries.filter(|entry| !entry.file_type().is_dir()).filter_map(|it| relative(&it)).collect()
}
