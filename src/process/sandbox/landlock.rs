//! Landlock, on Linux: it needs no program and no privilege, and costs a child no time.
//!
//! It restricts a thread for good, with all that the thread starts. So each child is started from
//! a thread that does nothing else.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::{env, io, thread};

use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, RulesetError, path_beneath_rules,
};

/// Python's `multiprocessing` keeps its locks there. Tests could meet in it as well.
const SHARED_MEMORY: &str = "/dev/shm";
const DEVICES: &[&str] = &[
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
    "/dev/tty",
    "/dev/ptmx",
    "/dev/pts",
    SHARED_MEMORY,
];

/// Linux 5.19 and later. Before that, no build could move a file to another folder.
pub(super) fn is_available() -> bool {
    // Tests stand in for an older kernel with this. Release builds leave it out.
    let is_hidden = cfg!(debug_assertions) && env::var_os("PROVEGREEN_TEST_NO_LANDLOCK").is_some();
    !is_hidden && ruleset(ABI::V2).is_ok()
}

/// Linux 6.2 and later.
pub(super) fn forbids_truncating() -> bool {
    ruleset(ABI::V3).is_ok()
}

pub(super) fn can_protect(folder: &Path) -> bool {
    is_available() && forbids_truncating() && !DEVICES.iter().any(|it| folder.starts_with(it))
}

/// Landlock can only allow. So all but `closed` is all that lies beside the paths to them.
pub(super) fn all_but(closed: &[PathBuf]) -> Vec<PathBuf> {
    let above: BTreeSet<_> = closed.iter().flat_map(|it| it.ancestors().skip(1)).collect();
    let beside = above.iter().flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
    // A rule for a link would open what it leads to.
    let is_open = |path: &PathBuf| {
        !path.is_symlink()
            && !above.contains(path.as_path())
            && !closed.iter().any(|it| path.starts_with(it))
    };
    beside.map(|entry| entry.path()).filter(is_open).collect()
}

fn ruleset(least: ABI) -> Result<RulesetCreated, RulesetError> {
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_write(least))?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(AccessFs::from_write(ABI::V3))?
        .create()
}

pub(super) fn spawn<'a>(
    command: &mut Command,
    writable: impl Iterator<Item = &'a Path> + Send,
    is_cut_off: bool,
) -> io::Result<Child> {
    let restrict = || {
        let all = AccessFs::from_write(ABI::V3);
        let devices = DEVICES.iter().filter(|it| !is_cut_off || **it != SHARED_MEMORY);
        ruleset(ABI::V2)?
            .add_rules(path_beneath_rules(writable, all))?
            .add_rules(path_beneath_rules(devices, all))?
            // MSBuild's processes meet at sockets there, whatever TMPDIR says.
            .add_rules(path_beneath_rules(["/tmp"], AccessFs::MakeSock))?
            .restrict_self()
    };
    let start = || {
        restrict().map_err(io::Error::other)?;
        if is_cut_off {
            super::seccomp::forbid_sockets()?;
        }
        command.spawn()
    };
    let started = thread::scope(|scope| scope.spawn(start).join());
    started.unwrap_or_else(|_| Err(io::Error::other("its thread crashed")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::folder_with;

    #[test]
    fn nothing_that_is_opened_holds_a_closed_folder_or_leads_to_one() {
        let folder =
            folder_with(&[("a/data/inner/x", ""), ("a/data/y", ""), ("a/b", ""), ("c", "")]);
        let top = folder.path().canonicalize().unwrap();
        std::os::unix::fs::symlink("a", top.join("link")).unwrap();
        let mut opened = all_but(&["a/data", "a/data/inner"].map(|it| top.join(it)));
        opened.retain(|path| path.starts_with(&top) || top.starts_with(path));
        opened.sort();
        assert_eq!(opened, ["a/b", "c"].map(|it| top.join(it)));
    }
}
