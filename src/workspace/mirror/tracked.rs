//! The part of a copy that is git's: the files of a tree and of its submodules.

use std::collections::{BTreeSet, HashMap};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::listing::{Entry, folders_above};
use crate::domain::Oid;
use crate::error::Result;
use crate::workspace::Repo;
use crate::workspace::stamps::Stamps;
use crate::workspace::tree_object::TreeObject;

#[derive(Default)]
pub(super) struct Tracked {
    /// A submodule that the checkout does not have counts as a file.
    folders: HashMap<OsString, Arc<TreeObject>>,
    /// Further files, such as each `.git`.
    others: BTreeSet<OsString>,
}

impl Tracked {
    pub fn of(checkout: &Repo, tree: &Oid) -> Result<Self> {
        let mut tracked = Self::default();
        tracked.add_tree(checkout, tree, Path::new(""))?;
        Ok(tracked)
    }

    pub fn only(files: BTreeSet<OsString>) -> Self {
        Self { others: files, ..Self::default() }
    }

    /// Asks the checkout's submodules, since an agent may have tampered with the copy's.
    fn add_tree(&mut self, repo: &Repo, tree: &Oid, prefix: &Path) -> Result<()> {
        self.others.insert(prefix.join(".git").into());
        let mut waiting = vec![(PathBuf::new(), tree.clone())];
        while let Some((folder, id)) = waiting.pop() {
            let object = repo.git.tree_object(&id)?;
            let path_of = |name| folder.join(OsStr::from_bytes(name));
            for (name, entry) in object.entries() {
                if entry.is_folder() {
                    waiting.push((path_of(name), entry.slot().id));
                } else if let Some(commit) = entry.submodule_commit() {
                    self.add_submodule(repo, &path_of(name), &commit, prefix)?;
                }
            }
            let path: PathBuf = prefix.iter().chain(&folder).collect();
            self.folders.insert(path.into(), object);
        }
        Ok(())
    }

    fn add_submodule(&mut self, of: &Repo, path: &Path, commit: &Oid, prefix: &Path) -> Result<()> {
        let folder = of.top.join(path);
        let inner = folder.join(".git").exists().then(|| Repo::discover(&folder)).transpose()?;
        match inner.and_then(|it| Some((it.tree_of(commit).ok()?, it))) {
            Some((tree, inner)) => self.add_tree(&inner, &tree, &prefix.join(path)),
            None => Ok(()),
        }
    }

    pub fn has_file(&self, path: &OsStr) -> bool {
        let folder = folders_above(path).next().unwrap_or_default();
        let name = &path.as_bytes()[folder.len()..];
        let name = name.strip_prefix(b"/").unwrap_or(name);
        self.others.contains(path)
            || self.folders.get(folder).is_some_and(|it| it.has_file(name))
                && !self.has_folder(path)
    }

    pub fn has_folder(&self, path: &OsStr) -> bool {
        self.folders.contains_key(path)
    }

    /// The folders in `folder`, if the `stamps` show that it holds nothing but what git tracks.
    pub fn folders_if_only_tracked(
        &self,
        folder: &OsStr,
        stamps: &Stamps,
    ) -> Option<Vec<OsString>> {
        let (object, start) = (self.folders.get(folder)?, Path::new(folder).join(""));
        let is_same = stamps.names_in(start.as_os_str().as_bytes())?.eq(object.sorted_names());
        let inner = object.entries().filter(|(_, entry)| entry.is_folder());
        is_same.then(|| inner.map(|(name, _)| start.join(OsStr::from_bytes(name)).into()).collect())
    }

    pub fn leaves_room_for(&self, path: &OsStr, entry: &Entry) -> bool {
        !folders_above(path).chain([path]).any(|it| self.has_file(it))
            && (entry.is_folder() || !self.has_folder(path))
    }
}
