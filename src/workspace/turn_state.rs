//! What is kept on disk about an open turn, so that a later process can end it.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::domain::Oid;

/// In a run's record: the host's turn that is open, and the last one that has ended.
pub(super) const OPEN: &str = "turn.json";
pub(super) const ENDED: &str = "last-turn.json";
/// In a run's record: the folder with those files for a turn in the side copy.
pub(super) const SIDE: &str = "side";
/// In the state folder of a checkout or a copy: the record of the run whose turn is played there.
pub(super) const HOLDER: &str = "holder";

/// On disk, because the process ends while the host works.
#[derive(Serialize, Deserialize)]
pub(super) struct HostTurn {
    pub step: String,
    /// The tree that the turn began with.
    pub given: Oid,
    pub place: Place,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Place {
    Checkout(Box<CheckoutTurn>),
    Copy {
        commit: Oid,
        ignored: BTreeSet<String>,
    },
    /// Its files have been read already, as this tree.
    Read(Oid),
}

/// What it takes to read a turn in the checkout, and to restore the checkout afterwards.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct CheckoutTurn {
    /// The checkout's commit, index and files before the turn.
    pub head: Oid,
    pub staged: Oid,
    pub before: Oid,
    /// Those files, with the run's among them.
    #[serde(rename = "lent")]
    pub with_run_files: Oid,
    pub ignored: BTreeSet<String>,
    pub may_write: bool,
    /// Saved before any file is taken back, so that a kill leaves nothing to guess.
    pub reading: Option<Reading>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Reading {
    /// The run's tree, with the turn's edits.
    pub work: Oid,
    /// The checkout's files at the end of the turn, and its files and index as they are to be.
    pub after: Oid,
    pub restored: Oid,
    pub staged: Oid,
}

/// Why a host's turn ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TurnEnd {
    /// Its edits and its commits are judged.
    HandedIn,
    /// Its edits are set aside. Commits stay on their branch.
    Aborted,
    /// The host never heard of it, so whatever was edited since is a person's, and stays.
    NeverAnnounced,
}

pub fn has_hosts_turn(record: &Path) -> bool {
    is_open(record) || is_open(&record.join(SIDE))
}

pub(super) fn is_open(turns: &Path) -> bool {
    turns.join(OPEN).exists()
}

/// The record of the run whose host has a turn open in the checkout or copy of `state`. For a side
/// copy, the record's folder for that.
pub(super) fn holder_of(state: &Path) -> Option<PathBuf> {
    let record = PathBuf::from(OsStr::from_bytes(&fs::read(state.join(HOLDER)).ok()?));
    // Only the name counts, since the repository may have been moved.
    let runs = state.ancestors().map(|folder| folder.join("runs")).find(|runs| runs.is_dir())?;
    let name = if record.ends_with(SIDE) { record.as_os_str() } else { record.file_name()? };
    Some(runs.join(name)).filter(|turns| is_open(turns))
}

/// An agent may have put a link in its place, or in that of a folder above it.
fn is_plain_file(path: &Path) -> bool {
    path.is_file() && path.canonicalize().is_ok_and(|real| real == path)
}

/// Gives a file the time of now.
pub(super) fn touch(path: &Path) {
    if is_plain_file(path) {
        let _ = fs::File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
    }
}

/// Undoes the read-only bits of those files that still have them.
pub(super) fn restore_modes(files: &[(PathBuf, u32)]) {
    for (path, mode) in files.iter().filter(|(path, _)| is_plain_file(path)) {
        if path.metadata().is_ok_and(|now| now.permissions().mode() == mode & !0o222) {
            let _ = fs::set_permissions(path, Permissions::from_mode(*mode));
        }
    }
}
