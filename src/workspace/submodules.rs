//! Submodules, whose files no snapshot of the project holds.

use std::ffi::OsStr;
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
        let checked_out = locked(&self.checked_out).clone();
        let Some((_, tree)) = checked_out.filter(|_| self.source.top.join(".gitmodules").exists())
        else {
            return Ok(Vec::new());
        };
        let (mut submodules, mut changed) = (Vec::new(), Vec::new());
        self.repo.git.walk(&tree, |path, entry| {
            submodules.extend(entry.submodule_commit().map(|commit| (path.to_vec(), commit)));
        })?;
        for (path, commit) in submodules {
            let name = String::from_utf8_lossy(&path);
            let files = self.check_out_submodule(OsStr::from_bytes(&path), &commit)?;
            changed.extend(files.iter().map(|file| format!("{name}/{file}")));
            self.index.invalidate_scan();
        }
        Ok(changed)
    }

    fn check_out_submodule(&self, path: &OsStr, commit: &Oid) -> Result<Vec<String>> {
        let (original, top) = (self.source.top.join(path), self.repo.top.join(path));
        let is_behind_a_link = top.ancestors().skip(1).any(|folder| folder.is_symlink());
        if is_behind_a_link || !original.join(".git").exists() {
            return Ok(Vec::new());
        }
        let source = Repo::discover(&original)?.at("");
        let Ok(tree) = source.tree_of(commit) else { return Ok(Vec::new()) };
        let state = self.state.join("submodules").join(Oid::of(path.as_bytes()).short());
        let inner = Self::at(&source, &top, &state, &self.repo.cache(), "provegreen")?;
        if !inner.is_reusable() {
            return inner.fill(commit, &tree).map(|()| Vec::new());
        }
        *locked(&inner.checked_out) = Some((commit.clone(), tree.clone()));
        Ok([inner.check_out_tree(commit, &tree)?, inner.check_out_submodules()?].concat())
    }
}
