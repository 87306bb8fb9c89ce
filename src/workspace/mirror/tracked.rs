//! The part of a copy that is git's: the files of a tree and of its submodules.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::listing::{Entry, folders_above};
use crate::domain::Oid;
use crate::error::Result;
use crate::workspace::Repo;

#[derive(Default)]
pub(super) struct Tracked {
    /// With each `.git`, and each submodule that the checkout does not have.
    pub files: BTreeSet<OsString>,
    pub folders: BTreeSet<OsString>,
}

impl Tracked {
    pub fn of(checkout: &Repo, tree: &Oid) -> Result<Self> {
        let mut tracked = Self::default();
        tracked.add_tree(checkout, tree, Path::new(""))?;
        Ok(tracked)
    }

    /// Asks the checkout's submodules, since an agent may have tampered with the copy's.
    fn add_tree(&mut self, repo: &Repo, tree: &Oid, prefix: &Path) -> Result<()> {
        let mut submodules = Vec::new();
        repo.git.walk(tree, |path, entry| {
            let path = Path::new(OsStr::from_bytes(path));
            match entry.submodule_commit() {
                Some(commit) => submodules.push((path.to_owned(), commit)),
                None => self.add_file(&prefix.join(path)),
            }
        })?;
        self.add_file(&prefix.join(".git"));
        for (path, commit) in submodules {
            let folder = repo.top.join(&path);
            let inner =
                folder.join(".git").exists().then(|| Repo::discover(&folder)).transpose()?;
            match inner.and_then(|it| Some((it.tree_of(&commit).ok()?, it))) {
                Some((tree, inner)) => self.add_tree(&inner, &tree, &prefix.join(path))?,
                None => self.add_file(&prefix.join(path)),
            }
        }
        Ok(())
    }

    fn add_file(&mut self, path: &Path) {
        for folder in folders_above(path.as_os_str()) {
            if !self.folders.insert(folder.to_owned()) {
                break;
            }
        }
        self.files.insert(path.into());
    }

    pub fn leaves_room_for(&self, path: &OsStr, entry: &Entry) -> bool {
        !folders_above(path).chain([path]).any(|it| self.files.contains(it))
            && (entry.is_folder() || !self.folders.contains(path))
    }
}
