//! A word about an open turn, for a process that has no time to start git.

use std::fs;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Repo, Workspace};
use crate::disk;
use crate::error::Result;

/// From a work tree's git folder.
const FILE: &str = "provegreen/notice.json";

#[derive(Serialize, Deserialize)]
struct Notice<T> {
    /// It holds only until a person switches to another branch.
    head: String,
    content: T,
}

impl Workspace {
    /// It is taken down when the turn is forgotten.
    pub fn post_notice(&self, content: impl Serialize) -> Result<()> {
        let git_dir = &self.repo.git_dir;
        disk::write_json(&git_dir.join(FILE), &Notice { head: head(git_dir), content })
    }
}

pub(super) fn take_down(repo: &Repo) -> Result<()> {
    disk::remove(&repo.git_dir.join(FILE))
}

/// Those of every work tree of the repository around `folder`.
pub fn notices_around<T: DeserializeOwned>(folder: &Path) -> Vec<T> {
    let Some(common) = folder.ancestors().find_map(common_dir) else { return Vec::new() };
    let linked = fs::read_dir(common.join("worktrees")).into_iter().flatten().flatten();
    let read = |git_dir: PathBuf| {
        let notice: Notice<T> = disk::read_json(&git_dir.join(FILE)).ok()??;
        (notice.head == head(&git_dir)).then_some(notice.content)
    };
    linked.map(|entry| entry.path()).chain([common]).filter_map(read).collect()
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
