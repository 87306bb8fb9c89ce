//! A copy's `.git`, which is there for agents, tests and hooks alone.
//!
//! It borrows the user's objects and lists their branches and tags. It has no remote, and nothing
//! that is written to it reaches the user's repository.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::pool::remove_by_force;
use super::settings::{GitSettings, lines_for};
use super::{Repo, branch_of};
use crate::disk;
use crate::domain::Oid;
use crate::error::Result;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Audience<'a> {
    Agents,
    /// The user's hooks, which git takes from this folder.
    Hooks(&'a Path),
}

pub(super) struct GitFolder {
    pub path: PathBuf,
    branch: String,
    /// The files that stay the same throughout a run.
    fixed: BTreeMap<PathBuf, Vec<u8>>,
    settings_for_agents: Vec<u8>,
    settings_for_hooks: Vec<u8>,
}

impl GitFolder {
    pub fn of(source: &Repo, settings: &GitSettings, top: &Path, branch: &str) -> Result<Self> {
        let (path, common) = (top.join(".git"), &source.common_dir);
        let objects = [common.join("objects").as_os_str().as_bytes(), b"\n"].concat();
        let mut fixed = BTreeMap::from([
            (path.join("HEAD"), format!("ref: refs/heads/{branch}\n").into_bytes()),
            (path.join("objects/info/alternates"), objects),
            (path.join("packed-refs"), users_refs(source)?),
        ]);
        for (folder, name) in [
            (common, "shallow"),
            (common, "info/attributes"),
            (common, "info/exclude"),
            (&source.git_dir, "info/sparse-checkout"),
        ] {
            fixed.extend(fs::read(folder.join(name)).ok().map(|bytes| (path.join(name), bytes)));
        }
        let (settings_for_agents, settings_for_hooks) =
            (settings.for_agents(), settings.for_hooks());
        Ok(Self { path, branch: branch.to_owned(), fixed, settings_for_agents, settings_for_hooks })
    }

    pub fn index(&self) -> PathBuf {
        self.path.join("index")
    }

    /// Leaves alone what is right already, since some builds start afresh when `HEAD` is touched.
    pub fn reset(&self, head: &Oid, audience: Audience) -> Result<()> {
        let varying = [
            (self.path.join("config"), self.config(head, audience)),
            (self.path.join("refs/heads").join(&self.branch), format!("{head}\n").into_bytes()),
        ];
        let varying = varying.iter().map(|(path, bytes)| (path, bytes));
        let mut lacking: BTreeMap<_, _> = self.fixed.iter().chain(varying).collect();
        let wanted: Vec<_> = lacking.keys().copied().collect();
        let mut walk = WalkDir::new(&self.path).follow_root_links(false).into_iter();
        while let Some(entry) = walk.next() {
            let Ok(entry) = entry else { continue };
            let (path, kind) = (entry.path().to_owned(), entry.file_type());
            let is_plain =
                kind.is_file() && path.symlink_metadata().is_ok_and(|it| it.nlink() == 1);
            let is_right = match lacking.get(&path) {
                Some(bytes) => is_plain && fs::read(&path).is_ok_and(|now| now == **bytes),
                None if kind.is_dir() => wanted.iter().any(|file| file.starts_with(&path)),
                None => is_plain && path == self.index(),
            };
            if is_right {
                lacking.remove(&path);
                continue;
            }
            if kind.is_dir() {
                walk.skip_current_dir();
            }
            remove_by_force(&path)?;
        }
        lacking.into_iter().try_for_each(|(path, bytes)| disk::write_unsynced(path, bytes))
    }

    /// Of two values for a key, the later counts.
    fn config(&self, head: &Oid, audience: Audience) -> Vec<u8> {
        let (users, hooks) = match audience {
            // A folder of hooks in the user's global settings would be open to an installer.
            Audience::Agents => (&self.settings_for_agents, &*self.path.join("hooks")),
            Audience::Hooks(folder) => (&self.settings_for_hooks, folder),
        };
        let is_sha256 = head.0.len() == 64;
        let first = [
            ("core.repositoryformatversion", if is_sha256 { "1" } else { "0" }),
            ("user.name", "provegreen"),
            ("user.email", "provegreen@localhost"),
        ];
        let last = [
            ("commit.gpgsign", "false"),
            ("core.fsmonitor", "false"),
            ("core.hooksPath", &hooks.to_string_lossy()),
            ("core.splitIndex", "false"),
            ("gc.auto", "0"),
            ("maintenance.auto", "false"),
            ("tag.gpgsign", "false"),
        ];
        let first =
            first.into_iter().chain(is_sha256.then_some(("extensions.objectformat", "sha256")));
        let first = first.flat_map(|(key, value)| lines_for(key, value));
        let last = last.into_iter().flat_map(|(key, value)| lines_for(key, value));
        first.chain(users.iter().copied()).chain(last).collect()
    }
}

/// Builds ask for the nearest tag, and linters for the difference from another branch.
fn users_refs(source: &Repo) -> Result<Vec<u8>> {
    let asked = ["for-each-ref", "--format=%(objectname) %(refname)"];
    let listing =
        source.git.call(&asked).args(["refs/heads", "refs/remotes", "refs/tags"]).text()?;
    let of_runs = format!(" refs/heads/{}", branch_of(""));
    let lines = listing.lines().filter(|line| !line.contains(&of_runs));
    Ok(lines.flat_map(|line| [line.as_bytes(), b"\n"].concat()).collect())
}
