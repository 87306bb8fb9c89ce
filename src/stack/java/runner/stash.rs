//! Maven trusts a class that is newer than its source, so each run starts with none.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use crate::disk;
use crate::error::Result;

/// What a test run reads or writes in a module's `target`.
const OUTPUT: &[&str] = &[
    "classes",
    "test-classes",
    "generated-sources",
    "generated-test-sources",
    "maven-status",
    "surefire-reports",
    "failsafe-reports",
    "site",
];
/// Within `target`. While a stash exists, the output beside it is provegreen's own.
const STASHES: [(Output, &str); 2] =
    [(Output::OfTests, ".provegreen-shelf"), (Output::All, ".provegreen-full-shelf")];
/// A stash's name while it is being filled or emptied, when the output beside it is the user's.
const IN_TRANSIT: &str = ".provegreen-transit";

#[derive(Clone, Copy, PartialEq)]
pub enum Output {
    OfTests,
    /// For a build that also packages, which can write anywhere in `target`.
    All,
}

impl Output {
    fn names_in(self, folder: &Path) -> Vec<OsString> {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let is_output = |name: &OsString| match self {
            Self::OfTests => OUTPUT.iter().any(|it| name == it),
            Self::All => name != IN_TRANSIT && STASHES.iter().all(|(_, stash)| name != stash),
        };
        entries.map(|entry| entry.file_name()).filter(is_output).collect()
    }
}

/// Does `work` with the earlier `output` of `targets` set aside, and then puts that back.
/// What a killed run set aside is put back by the next.
pub fn without_output<T>(
    targets: &[PathBuf],
    output: Output,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    targets.iter().try_for_each(|it| put_back(it).and_then(|()| set_aside(it, output)))?;
    let result = work();
    targets.iter().try_for_each(|target| put_back(target))?;
    result
}

fn set_aside(target: &Path, output: Output) -> Result<()> {
    let transit = target.join(IN_TRANSIT);
    disk::make_folder(&transit)?;
    move_output(output, target, &transit)?;
    let mut stashes = STASHES.iter().filter(|(kind, _)| *kind == output);
    stashes.try_for_each(|(_, stash)| disk::move_to(&transit, &target.join(stash)))
}

fn put_back(target: &Path) -> Result<()> {
    let transit = target.join(IN_TRANSIT);
    for (output, stash) in STASHES.iter().filter(|(_, stash)| target.join(stash).exists()) {
        for path in output.names_in(target).iter().map(|name| target.join(name)) {
            if path.is_dir() { disk::remove_folder(&path) } else { disk::remove(&path) }?;
        }
        disk::move_to(&target.join(stash), &transit)?;
    }
    move_output(Output::All, &transit, target)?;
    disk::remove_folder(&transit)?;
    // This succeeds only if it is empty.
    let _ = fs::remove_dir(target);
    Ok(())
}

fn move_output(output: Output, from: &Path, to: &Path) -> Result<()> {
    let mut names = output.names_in(from).into_iter().filter(|name| !to.join(name).exists());
    names.try_for_each(|name| disk::move_to(&from.join(&name), &to.join(&name)))
}
