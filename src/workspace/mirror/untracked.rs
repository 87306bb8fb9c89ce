//! What git says about the checkout's files that are ignored or not committed.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::listing::folders_above;
use crate::error::Result;
use crate::stack::ecosystems;
use crate::workspace::Repo;
use crate::workspace::git::{Git, fields};

/// In paths from the top.
#[derive(Default)]
pub(super) struct GitsList {
    /// The ignored paths, and the dependency folders that the project forgot to ignore.
    pub roots: BTreeSet<OsString>,
    pub uncommitted: Vec<String>,
    /// The folders without a tracked file, and so the empty ones too.
    pub folders: Vec<OsString>,
}

impl GitsList {
    pub fn of(checkout: &Repo) -> Result<Self> {
        let asked = ["ls-files", "-z", "--others", "--directory", "--exclude-standard"];
        let untracked = checkout.git.call(&asked).bytes()?;
        let folders = fields(&untracked).filter_map(|path| path.strip_suffix(b"/"));
        let folders = folders.map(|path| OsStr::from_bytes(path).to_owned()).collect();
        let mut list = Self { folders, ..Self::default() };
        list.add(&checkout.top, &checkout.git, "").map(|()| list)
    }

    /// Adds the repository at `prefix`, and its submodules.
    fn add(&mut self, top: &Path, git: &Git, prefix: &str) -> Result<()> {
        let asked = ["status", "--porcelain", "-z", "--no-renames", "-unormal"];
        let status =
            git.call(&asked).args(["--ignored=matching", "--ignore-submodules"]).bytes()?;
        for line in fields(&status) {
            let [state, _, _, path @ ..] = line else { continue };
            let path = [prefix.as_bytes(), path.strip_suffix(b"/").unwrap_or(path)].concat();
            let path = OsStr::from_bytes(&path);
            let holds_dependencies =
                |it: &OsStr| ecosystems::holds_dependencies(top, &it.to_string_lossy());
            let mut places = folders_above(path).chain([path]);
            if *state == b'!' || *state == b'?' && places.any(holds_dependencies) {
                self.roots.insert(path.to_owned());
            } else {
                self.uncommitted.push(path.to_string_lossy().into_owned());
            }
        }
        if top.join(prefix).join(".gitmodules").exists() {
            let each = ["submodule", "foreach", "--quiet", r#"echo "$displaypath""#];
            for path in git.call(&each).answer()?.unwrap_or_default().lines() {
                let prefix = format!("{prefix}{path}/");
                self.add(top, &Git::in_folder(&top.join(&prefix)), &prefix)?;
            }
        }
        Ok(())
    }
}
