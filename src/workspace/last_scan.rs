//! What the last scan has established, and which of it the next has to ask git about again.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use super::places::Places;
use super::stamps::Stamps;
use super::status::{Untracked, UntrackedPaths};
use crate::disk;
use crate::domain::Oid;
use crate::error::{Cannot, Result};

/// The files of a work tree, as they were at one moment.
#[derive(Clone)]
pub(super) struct WorktreeScan {
    pub tree: Oid,
    /// What no commit would hold, in paths from the top.
    pub left_out: BTreeSet<String>,
    pub stamps: Arc<Stamps>,
    pub expires: Instant,
    /// How many child processes this thread had run by then.
    pub children: u64,
}

/// A file that still has its stamp is as `tree` has it, or among the `untracked`.
pub(super) struct Known {
    pub tree: Oid,
    pub untracked: UntrackedPaths,
    stamps: Arc<Stamps>,
    /// Their stamps prove nothing.
    unsure: Vec<Vec<u8>>,
}

/// Whether the file is one of git's own, such as `.gitignore`, which bear on their whole folder.
pub(super) fn steers_git(path: &[u8]) -> bool {
    split(path).1.get(..4).is_some_and(|start| start.eq_ignore_ascii_case(b".git"))
}

fn split(path: &[u8]) -> (&[u8], &[u8]) {
    let path = path.strip_suffix(b"/").unwrap_or(path);
    path.split_at(path.iter().rposition(|byte| *byte == b'/').map_or(0, |slash| slash + 1))
}

impl Known {
    /// Git has `recorded` its files after the `stamps` were taken, so perhaps in a later state.
    pub fn new(
        tree: Oid,
        stamps: Arc<Stamps>,
        untracked: UntrackedPaths,
        recorded: Vec<Vec<u8>>,
    ) -> Self {
        Self { tree, untracked, unsure: [recorded, stamps.unsure.clone()].concat(), stamps }
    }

    /// Git ignores a folder as a whole only if it holds no tracked file.
    pub fn ignores(&self, folder: &[u8]) -> bool {
        self.untracked.get(folder) == Some(&Untracked::Ignored)
    }

    /// The index has got other entries for the `switched` paths meanwhile.
    pub fn places_in_doubt(&self, now: &Stamps, switched: Vec<Vec<u8>>) -> Places {
        let changed = now.changes_since(&self.stamps).into_iter().map(|(path, _)| path);
        let changed: Vec<_> = changed.chain(switched).collect();
        let paths = changed.iter().chain(&self.unsure).chain(&now.unsure);
        let paths = paths.map(|path| if steers_git(path) { split(path).0 } else { path });
        // No stamp tells which commit a submodule is at.
        let repositories = now.folders_with(b".git").chain(now.folders_with(b".git/"));
        let inner = repositories.filter(|folder| !folder.is_empty()).map(Vec::as_slice);
        let folders = self.untracked.keys().filter(|path| path.ends_with(b"/"));
        Places::around(paths.chain(inner)).widened_to(folders.map(Vec::as_slice))
    }

    pub fn save(&self, file: &Path) -> Result<()> {
        let head = (&self.tree, Vec::from_iter(&self.untracked), &self.unsure);
        let mut bytes = serde_json::to_vec(&head).cannot("write", file)?;
        bytes.push(b'\n');
        self.stamps.write_to(&mut bytes);
        disk::write_unsynced(file, bytes)
    }

    pub fn load(file: &Path) -> Option<Self> {
        let bytes = fs::read(file).ok()?;
        let (head, stamps) = bytes.split_at(bytes.iter().position(|byte| *byte == b'\n')? + 1);
        let (tree, untracked, mut unsure): (_, Vec<(Vec<u8>, _)>, Vec<_>) =
            serde_json::from_slice(head).ok()?;
        // The user may have changed what git ignores since.
        unsure.extend(untracked.iter().map(|(path, _)| path.clone()));
        let stamps = Arc::new(Stamps::from_bytes(stamps)?);
        Some(Self { tree, untracked: untracked.into_iter().collect(), stamps, unsure })
    }
}
