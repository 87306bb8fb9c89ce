//! What `git status` answers, and what of that a commit would hold.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::strays;

/// What `git status` sees, in paths from the top.
#[derive(Default)]
pub(super) struct Answer {
    pub changed: Vec<Vec<u8>>,
    pub untracked: UntrackedPaths,
}

/// A folder ends in `/`.
pub(super) type UntrackedPaths = BTreeMap<Vec<u8>, Untracked>;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Untracked {
    Ignored,
    NotIgnored,
}

impl Answer {
    /// `ignored` is what was left out when the run began. It stays out whatever `.gitignore` says now.
    pub fn sorted_out(&self, top: &Path, ignored: &BTreeSet<String>) -> Status {
        let (mut new, mut left_out) = (Vec::new(), BTreeSet::new());
        for (path, state) in &self.untracked {
            let name = String::from_utf8_lossy(path);
            let own = (*state == Untracked::Ignored).then_some(&*name);
            match strays::left_out_part(top, &name, ignored).or(own) {
                Some(part) => drop(left_out.insert(part.to_owned())),
                None => new.push(path.clone()),
            }
        }
        Status { changed: self.changed.clone(), new, left_out }
    }
}

/// What a commit of the work tree would hold, in paths from the top.
pub(super) struct Status {
    /// Tracked, and differs from the index.
    pub changed: Vec<Vec<u8>>,
    /// Not tracked, and would be committed.
    pub new: Vec<Vec<u8>>,
    /// Would not be committed. A folder ends in `/`.
    pub left_out: BTreeSet<String>,
}
