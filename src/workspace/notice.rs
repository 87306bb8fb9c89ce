//! A file that describes an open turn, for the host's hooks, which must be too quick to start git.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Repo, Workspace};
use crate::disk;
use crate::error::Result;

/// In the state folder of the checkout or the copy in which the turn is played.
const FILE: &str = "notice.json";
/// In the `.git` of a copy that a host works in: the checkout that `provegreen resume` means there.
const OWNER: &str = "provegreen-checkout";

#[derive(Serialize, Deserialize)]
struct Notice<T> {
    /// One for a checkout holds only until a person switches to another branch.
    head: Option<String>,
    content: T,
}

impl Workspace {
    /// It is removed when the turn is forgotten.
    pub fn post_notice(&self, content: impl Serialize) -> Result<()> {
        for state in self.held_states() {
            let head = (state == self.checkout.state()).then(|| head(&self.checkout.git_dir));
            disk::write_json(&state.join(FILE), &Notice { head, content: &content })?;
        }
        Ok(())
    }
}

pub(super) fn remove(state: &Path) -> Result<()> {
    disk::remove(&state.join(FILE))
}

pub(super) fn point_to(checkout: &Repo, git_dir: &Path) -> Result<()> {
    disk::write_unsynced(&git_dir.join(OWNER), checkout.root.as_os_str().as_bytes())
}

pub(super) fn pointed_to(git_dir: &Path) -> Option<PathBuf> {
    Some(OsStr::from_bytes(&fs::read(git_dir.join(OWNER)).ok()?).into())
}

/// Those of every checkout and copy of the repository around `folder`.
pub fn notices_around<T: DeserializeOwned>(folder: &Path) -> Vec<T> {
    let around = |folder: &Path| folder.ancestors().find_map(common_dir);
    let Some(common) = around(folder) else { return Vec::new() };
    let common = pointed_to(&common).and_then(|owner| around(&owner)).unwrap_or(common);
    let inside =
        |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path());
    let mut notices = Vec::new();
    for git_dir in inside(common.join("worktrees")).chain([common]) {
        let own = git_dir.join("provegreen");
        let states = inside(own.join("copies")).chain([own]);
        let posted = states.filter_map(|it| disk::read_json::<Notice<T>>(&it.join(FILE)).ok()?);
        let holds = |it: &Notice<T>| it.head.as_ref().is_none_or(|then| *then == head(&git_dir));
        notices.extend(posted.filter(holds).map(|it| it.content));
    }
    notices
}

fn head(git_dir: &Path) -> String {
    fs::read_to_string(git_dir.join("HEAD")).unwrap_or_default()
}

fn common_dir(top: &Path) -> Option<PathBuf> {
    let marker = top.join(".git");
    if marker.is_dir() {
        return Some(marker);
    }
    let git_dir = top.join(fs::read_to_string(marker).ok()?.strip_prefix("gitdir:")?.trim());
    let common = fs::read_to_string(git_dir.join("commondir")).unwrap_or_default();
    Some(git_dir.join(common.trim()))
}
