//! Coverage of files that a report may list several times, and under several names.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use super::Covered;
use crate::domain::FileCoverage;

/// More than any real `switch` has.
const MOST_BRANCHES: u32 = 1024;

#[derive(Default)]
pub struct Tally {
    lines: BTreeMap<u32, bool>,
    branches: BTreeMap<(u32, String), bool>,
}

impl Tally {
    pub fn line(&mut self, line: u32, ran: bool) {
        *self.lines.entry(line).or_default() |= ran;
    }

    pub fn branch(&mut self, line: u32, name: String, taken: bool) {
        *self.branches.entry((line, name)).or_default() |= taken;
    }

    /// For formats that only count a line's branches. Of two counts, the higher stands.
    pub fn branches(&mut self, line: u32, taken: u32, total: u32) {
        for index in 0..total.min(MOST_BRANCHES) {
            self.branch(line, format!("{index:04}"), index < taken);
        }
    }

    pub fn merge(&mut self, other: Self) {
        other.lines.into_iter().for_each(|(line, ran)| self.line(line, ran));
        other.branches.into_iter().for_each(|((line, name), taken)| self.branch(line, name, taken));
    }
}

pub fn finish(files: BTreeMap<String, Tally>) -> Covered {
    let coverage = |tally: Tally| {
        let branches = tally.branches.into_iter().map(|((line, _), taken)| (line, taken));
        FileCoverage { lines: tally.lines, branches: branches.collect() }
    };
    files.into_iter().map(|(path, tally)| (path, coverage(tally))).collect()
}

/// Several reports as one. A line's branches are told apart by their order.
pub fn merged(reports: impl IntoIterator<Item = Covered>) -> Covered {
    let mut files = BTreeMap::<String, Tally>::new();
    for (path, coverage) in reports.into_iter().flatten() {
        let file = files.entry(path).or_default();
        coverage.lines.into_iter().for_each(|(line, ran)| file.line(line, ran));
        for fork in coverage.branches.chunk_by(|one, next| one.0 == next.0) {
            for (index, (line, taken)) in fork.iter().enumerate() {
                file.branch(*line, format!("{index:04}"), *taken);
            }
        }
    }
    finish(files)
}

/// `file` from `root`, in the first of `folders` that has it. `None` if it lies outside.
pub fn locate(file: &str, folders: &[String], root: &Path) -> Option<String> {
    let slashed = |path: &str| PathBuf::from(path.replace('\\', "/"));
    let folders = folders.iter().map(|folder| root.join(slashed(folder))).chain([root.to_owned()]);
    let places: Vec<_> = folders.map(|folder| folder.join(slashed(file))).collect();
    let place = places.iter().find(|place| place.exists()).or(places.first())?;
    let is_plain =
        place.starts_with(root) && !place.components().any(|part| part == Component::ParentDir);
    let place = if is_plain { place.components().collect() } else { place.canonicalize().ok()? };
    Some(place.strip_prefix(root).ok()?.to_str()?.to_owned())
}

pub fn is_positive(count: &str) -> bool {
    count.trim().parse::<f64>().is_ok_and(|count| count > 0.0)
}
