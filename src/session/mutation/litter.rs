//! A quick look at what tests have written into the copy, for which git would take too long.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use walkdir::{DirEntry, WalkDir};

use crate::disk;
use crate::stack::ecosystems;

/// A file's size and time. `None` for a folder.
type Stamp = Option<(u64, SystemTime)>;

pub(super) struct Litter {
    top: PathBuf,
    before: BTreeMap<PathBuf, Stamp>,
    /// Packages and caches, which are the tools' own.
    passed_over: Vec<PathBuf>,
}

impl Litter {
    pub fn note(top: &Path) -> Self {
        let mut passed_over = vec![top.join(".git")];
        let before = listing(top, |entry| {
            if belongs_to_tools(top, entry) {
                passed_over.push(entry.path().to_owned());
            }
            passed_over.iter().any(|it| it == entry.path())
        });
        Self { top: top.to_owned(), before, passed_over }
    }

    /// Returns whether the files are then as they were.
    pub fn remove_new_files(&self) -> bool {
        let mut now = listing(&self.top, |entry| match self.before.contains_key(entry.path()) {
            true => false,
            false => {
                self.passed_over.iter().any(|it| it == entry.path())
                    || belongs_to_tools(&self.top, entry)
            }
        });
        for (path, stamp) in now.extract_if(.., |path, _| !self.before.contains_key(path)) {
            let removed =
                if stamp.is_some() { disk::remove(&path) } else { disk::remove_folder(&path) };
            // A failed test may have left a folder read-only.
            if removed.is_err() {
                return false;
            }
        }
        now == self.before
    }
}

fn belongs_to_tools(top: &Path, entry: &DirEntry) -> bool {
    let path = entry.path().strip_prefix(top).unwrap_or(entry.path()).to_string_lossy();
    entry.file_type().is_dir()
        && (ecosystems::is_package_folder(top, &path) || ecosystems::is_cache(top, &path, true))
}

fn listing(top: &Path, mut skips: impl FnMut(&DirEntry) -> bool) -> BTreeMap<PathBuf, Stamp> {
    let stamp = |entry: &DirEntry| {
        let file = entry.metadata().ok().filter(|it| !it.is_dir())?;
        Some((file.len(), file.modified().ok()?))
    };
    let entries = WalkDir::new(top).min_depth(1).into_iter().filter_entry(|it| !skips(it));
    entries.flatten().map(|entry| (entry.path().to_owned(), stamp(&entry))).collect()
}
