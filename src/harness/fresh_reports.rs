//! The report files that one run wrote, told from those that lay there before.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use walkdir::WalkDir;

use crate::disk;
use crate::error::Result;
use crate::harness::formats::{self, Unreadable};

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

/// When a file last changed, by a clock that no program can set, and which file it is.
type Stamp = (i64, i64, u64);

pub struct Watch<'a> {
    root: &'a Path,
    patterns: &'a [String],
    before: BTreeMap<PathBuf, Stamp>,
}

impl<'a> Watch<'a> {
    pub fn start(root: &'a Path, patterns: &'a [String]) -> Self {
        let before = patterns.iter().flat_map(|pattern| matches(root, pattern)).collect();
        Self { root, patterns, before }
    }

    /// Whether the run has written anything to any report.
    pub fn saw_a_report(&self) -> bool {
        let mut all = self.patterns.iter().flat_map(|pattern| matches(self.root, pattern));
        all.any(|(path, stamp)| {
            self.before.get(&path) != Some(&stamp) && path.metadata().is_ok_and(|it| it.len() > 0)
        })
    }

    /// Each new report as `parse` reads it. Every pattern must have one. Reports that were not
    /// there before are taken away, as they would be litter.
    pub fn collect<T>(
        self,
        parse: impl Fn(&str) -> Result<T, Unreadable>,
    ) -> Result<Result<Vec<T>, String>> {
        let (mut fresh, mut absent) = (BTreeMap::new(), None);
        for pattern in self.patterns {
            let mut found = matches(self.root, pattern);
            let is_stale = !found.is_empty();
            found.retain(|path, stamp| self.before.get(path) != Some(stamp));
            let what = if is_stale { "is left from an earlier run" } else { "was not written" };
            absent = absent.or(found.is_empty().then(|| format!("the report {pattern} {what}")));
            fresh.extend(found);
        }
        let read = |path: &PathBuf| {
            let name = path.strip_prefix(self.root).unwrap_or(path).display();
            let report = formats::read_with(path, &parse);
            report.map_err(|why| format!("the report {name} {why}"))
        };
        let reports = absent.map_or_else(|| fresh.keys().map(read).collect(), Err);
        for path in fresh.keys().filter(|path| !self.before.contains_key(*path)) {
            disk::remove(path)?;
        }
        Ok(reports)
    }
}

fn matches(root: &Path, pattern: &str) -> BTreeMap<PathBuf, Stamp> {
    let parts: Vec<_> = pattern.split('/').collect();
    let (fixed, open) =
        parts.split_at(parts.iter().take_while(|it| !it.contains(WILDCARDS)).count());
    let start = root.join(fixed.join("/"));
    let Ok(glob) = GlobBuilder::new(&open.join("/")).literal_separator(true).build() else {
        return BTreeMap::new();
    };
    let (glob, depth) = (glob.compile_matcher(), open.len());
    let walk =
        WalkDir::new(&start).max_depth(if pattern.contains("**") { usize::MAX } else { depth });
    let entries = walk.into_iter().filter_entry(|entry| entry.file_name() != ".git").flatten();
    let stamped = entries.filter_map(|entry| {
        let about = entry.path().metadata().ok().filter(|about| !about.is_dir())?;
        let is_match = depth == 0 || glob.is_match(entry.path().strip_prefix(&start).ok()?);
        is_match.then(|| (entry.into_path(), (about.ctime(), about.ctime_nsec(), about.ino())))
    });
    stamped.collect()
}
