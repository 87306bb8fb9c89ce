//! Maven trusts a class that is newer than its source, so each run starts with none.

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
/// Within `target`. While it exists, the output beside it is provegreen's own.
const SHELF: &str = ".provegreen-shelf";
/// The shelf's name while it is being filled or emptied, when the output beside it is the user's.
const IN_TRANSIT: &str = ".provegreen-transit";

/// Does `work` with the earlier output of `targets` set aside, and then puts that back.
/// What a killed run set aside is put back by the next.
pub fn without_output<T>(targets: &[PathBuf], work: impl FnOnce() -> Result<T>) -> Result<T> {
    targets.iter().try_for_each(|target| put_back(target).and_then(|()| set_aside(target)))?;
    let result = work();
    targets.iter().try_for_each(|target| put_back(target))?;
    result
}

fn set_aside(target: &Path) -> Result<()> {
    let transit = target.join(IN_TRANSIT);
    disk::make_folder(&transit)?;
    move_output(target, &transit)?;
    disk::move_to(&transit, &target.join(SHELF))
}

fn put_back(target: &Path) -> Result<()> {
    let (shelf, transit) = (target.join(SHELF), target.join(IN_TRANSIT));
    if shelf.exists() {
        OUTPUT.iter().try_for_each(|name| disk::remove_folder(&target.join(name)))?;
        disk::move_to(&shelf, &transit)?;
    }
    move_output(&transit, target)?;
    disk::remove_folder(&transit)?;
    // This succeeds only if it is empty.
    let _ = std::fs::remove_dir(target);
    Ok(())
}

fn move_output(from: &Path, to: &Path) -> Result<()> {
    let names = OUTPUT.iter().filter(|name| from.join(name).exists() && !to.join(name).exists());
    names.into_iter().try_for_each(|name| disk::move_to(&from.join(name), &to.join(name)))
}
