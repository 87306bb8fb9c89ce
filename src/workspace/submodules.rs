//! Submodules, whose files no snapshot of the project holds.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use super::copy::PrivateCopy;
use super::git::Git;
use super::trees::Difference;
use super::{Repo, locked};
use crate::domain::Oid;
use crate::error::Result;

impl Repo {
    /// From the top, each submodule that is checked out and has uncommitted changes.
    pub fn edited_submodule_paths(&self) -> Result<Vec<String>> {
        if !self.top.join(".gitmodules").exists() {
            return Ok(Vec::new());
        }
        let each = ["submodule", "foreach", "--quiet", "--recursive", r#"echo "$displaypath""#];
        let mut edited = Vec::new();
        for path in self.git.call(&each).answer()?.unwrap_or_default().lines() {
            let git = Git::in_folder(&self.top.join(path));
            if git.call(&["diff", "--quiet", "--ignore-submodules", "HEAD"]).answer()?.is_none() {
                edited.push(path.to_owned());
            }
        }
        Ok(edited)
    }

    /// From the top, the links in the submodules of `tree` that lead out of theirs.
    pub(super) fn links_in_submodules(&self, tree: &Oid) -> Result<Vec<String>> {
        let mut found = Vec::new();
        for (path, commit) in self.submodules_of(tree)? {
            let Some((source, tree)) = self.open_submodule(&path, &commit)? else { continue };
            let own = source.links(&tree)?.into_iter().filter(|(_, inside)| inside.is_none());
            let links = own.map(|(link, _)| link).chain(source.links_in_submodules(&tree)?);
            found.extend(links.map(|link| format!("{}/{link}", path.to_string_lossy())));
        }
        Ok(found)
    }

    /// Each one's path from the top, and its commit.
    fn submodules_of(&self, tree: &Oid) -> Result<Vec<(OsString, Oid)>> {
        let mut submodules = Vec::new();
        if self.top.join(".gitmodules").exists() {
            self.git.walk(tree, |path, entry| {
                let commit = entry.submodule_commit();
                submodules.extend(commit.map(|it| (OsStr::from_bytes(path).to_owned(), it)));
            })?;
        }
        Ok(submodules)
    }

    /// With the tree of `commit`. `None` if it is not checked out, or lacks that commit.
    fn open_submodule(&self, path: &OsStr, commit: &Oid) -> Result<Option<(Repo, Oid)>> {
        let folder = self.top.join(path);
        if !folder.join(".git").exists() {
            return Ok(None);
        }
        let submodule = Repo::discover(&folder)?.at("");
        Ok(submodule.tree_of(commit).ok().map(|tree| (submodule, tree)))
    }

    /// Checks out the commits that `differences` name, where the submodule has them.
    pub(super) fn move_submodules(&self, differences: &[Difference]) -> Result<()> {
        for difference in differences {
            let folder = self.top.join(OsStr::from_bytes(&difference.path));
            let commit = difference.submodule_commit();
            if let Some(commit) = commit.filter(|_| folder.join(".git").exists()) {
                let checkout =
                    ["checkout", "--quiet", "--no-overwrite-ignore", "--detach", &commit.0];
                Git::in_folder(&folder).call(&checkout).anonymous().answer()?;
            }
        }
        Ok(())
    }
}

impl PrivateCopy {
    /// Makes each submodule of the checked-out tree a private copy of the checkout's, so no network
    /// is needed. Returns the files, from the top, that had been changed in them.
    pub fn check_out_submodules(&self) -> Result<Vec<String>> {
        let Some((_, tree)) = locked(&self.checked_out).clone() else { return Ok(Vec::new()) };
        let mut changed = Vec::new();
        for (path, commit) in self.source.submodules_of(&tree)? {
            let (name, files) = (path.to_string_lossy(), self.check_out_submodule(&path, &commit)?);
            changed.extend(files.iter().map(|file| format!("{name}/{file}")));
            self.index.invalidate_scan();
        }
        Ok(changed)
    }

    fn check_out_submodule(&self, path: &OsStr, commit: &Oid) -> Result<Vec<String>> {
        let top = self.repo.top.join(path);
        if top.ancestors().skip(1).any(|folder| folder.is_symlink()) {
            return Ok(Vec::new());
        }
        let Some((source, tree)) = self.source.open_submodule(path, commit)? else {
            return Ok(Vec::new());
        };
        let state = self.state.join("submodules").join(Oid::of(path.as_bytes()).short());
        let inner = Self::at(&source, &top, &state, &self.repo.cache(), "provegreen")?;
        if !inner.is_reusable() {
            return inner.fill(commit, &tree).map(|()| Vec::new());
        }
        *locked(&inner.checked_out) = Some((commit.clone(), tree.clone()));
        Ok([inner.check_out_tree(commit, &tree)?, inner.check_out_submodules()?].concat())
    }
}
