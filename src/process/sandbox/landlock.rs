//! Landlock, on Linux: it needs no program and no privilege, and costs a child no time.
//!
//! It restricts a thread for good, with all that the thread starts. So each child is started from
//! a thread that does nothing else.

use std::path::Path;
use std::process::{Child, Command};
use std::{env, io, thread};

use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, RulesetError, path_beneath_rules,
};

/// Python's `multiprocessing` keeps its locks in `/dev/shm`.
const DEVICES: &[&str] = &[
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
    "/dev/tty",
    "/dev/ptmx",
    "/dev/pts",
    "/dev/shm",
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
) -> io::Result<Child> {
    let restrict = || {
        let all = AccessFs::from_write(ABI::V3);
        ruleset(ABI::V2)?
            .add_rules(path_beneath_rules(writable, all))?
            .add_rules(path_beneath_rules(DEVICES, all))?
            // MSBuild's processes meet at sockets there, whatever TMPDIR says.
            .add_rules(path_beneath_rules(["/tmp"], AccessFs::MakeSock))?
            .restrict_self()
    };
    let start = || restrict().map_err(io::Error::other).and_then(|_| command.spawn());
    let started = thread::scope(|scope| scope.spawn(start).join());
    started.unwrap_or_else(|_| Err(io::Error::other("its thread crashed")))
}
