//! Around an agent's turn: what it must find locked, and what it did that no tree shows.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::guard::Guarded;
use super::{Repo, Workspace, belongings, locked, notice, strays};
use crate::disk;
use crate::error::Result;

/// The files of the turns that this process has begun.
static WRITTEN: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// On disk, because a host's turn or a kill ends the process in between.
#[derive(Serialize, Deserialize)]
struct Watch {
    turn: String,
    process: u32,
    strays: BTreeSet<String>,
    belongings: Vec<String>,
    /// Each read-only file, with its mode before.
    locked: Vec<(PathBuf, u32)>,
    git: Guarded,
}

impl Workspace {
    pub fn begin_turn(&self, turn: &str, read_only: &[&str]) -> Result<()> {
        let mode_of = |path: &&str| {
            let path = self.repo.root.join(path);
            let metadata = path.symlink_metadata().ok().filter(fs::Metadata::is_file)?;
            Some((path, metadata.permissions().mode()))
        };
        let (strays, file) = (self.strays()?, watch_file(&self.repo));
        let watch = Watch {
            turn: turn.to_owned(),
            process: std::process::id(),
            belongings: self.copy_belongings(&strays)?,
            strays,
            locked: read_only.iter().filter_map(mode_of).collect(),
            git: self.guard_git(turn_beside(&file).map(|watch| watch.git))?,
        };
        disk::write_json(&file, &watch)?;
        locked(&WRITTEN).insert(file);
        self.look_away();
        for (path, mode) in &watch.locked {
            // Only a courtesy to the agent: the gates compare content.
            let _ = fs::set_permissions(path, Permissions::from_mode(mode & !0o222));
        }
        Ok(())
    }

    /// The turn that an earlier process began and did not end.
    pub fn open_turn(&self) -> Result<Option<String>> {
        Ok(read_watch(&self.repo)?.map(|watch| watch.turn))
    }

    /// Undoes all that the turn did outside the files that would be committed. Safe to repeat.
    /// Returns what it had changed in git itself.
    pub fn settle_turn(&self) -> Result<Vec<String>> {
        read_watch(&self.repo)?.map_or(Ok(Vec::new()), |watch| self.settle(&watch, true))
    }

    /// Ends a turn that will not be judged.
    pub fn drop_turn(&self) -> Result<()> {
        let Some(watch) = read_watch(&self.repo)? else { return Ok(()) };
        // Once its process is gone, whoever visits the user's branch is likely the user.
        for breach in self.settle(&watch, watch.process == std::process::id())? {
            self.note(format!("undone after an unfinished turn: {breach}"), "");
        }
        self.forget_turn()
    }

    fn settle(&self, watch: &Watch, blames_visits: bool) -> Result<Vec<String>> {
        self.look_away();
        unlock(watch);
        let mut breaches = self.restore_git(&watch.git, blames_visits)?;
        breaches.extend(self.repo.stash_submodule_edits()?);
        self.freshen(watch)?;
        self.restore_belongings(&watch.belongings)?;
        let newcomers = strays::newcomers(&watch.strays, &self.strays()?);
        self.set_aside("new ignored files would not be committed, and were set aside", &newcomers)?;
        Ok(breaches)
    }

    /// Call this once the turn's work is recorded.
    pub fn forget_turn(&self) -> Result<()> {
        forget(&self.repo)
    }

    fn strays(&self) -> Result<BTreeSet<String>> {
        let mut left_out = self.glance()?.left_out;
        left_out.extend(self.repo.untracked_in_submodules()?);
        Ok(strays::expand(&self.repo.top, &left_out))
    }

    /// What tests may depend on and no tree holds: the checkout's ignored files, and the folders
    /// that change when a package is installed.
    pub fn untracked_inputs(&self) -> Result<Vec<PathBuf>> {
        let (top, left_out) = (&self.checkout.top, self.glance()?.left_out);
        let mut files = strays::expand(top, &left_out);
        files.retain(|path| !strays::is_cache(path) && !path.ends_with('/'));
        let installed = left_out.iter().filter(|path| strays::holds_dependencies(top, path));
        let installed = installed.flat_map(|path| {
            let versions = fs::read_dir(top.join(path).join("lib")).into_iter().flatten().flatten();
            versions.map(|it| it.path().join("site-packages")).chain([top.join(path)])
        });
        Ok(files.iter().map(|path| top.join(path)).chain(installed).collect())
    }

    /// Gives each touched file the time of now, so that no build cache takes it for an old one.
    fn freshen(&self, watch: &Watch) -> Result<()> {
        let touched = self.index.touched_files()?;
        let touched = touched.iter().map(|path| self.repo.top.join(OsStr::from_bytes(path)));
        for path in touched.chain(watch.locked.iter().map(|(path, _)| path.clone())) {
            if path.symlink_metadata().is_ok_and(|metadata| metadata.is_file()) {
                let _ = File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
            }
        }
        Ok(())
    }
}

fn watch_file(repo: &Repo) -> PathBuf {
    repo.state().join("turn.json")
}

/// A turn that another task of the batch has open.
fn turn_beside(own: &Path) -> Option<Watch> {
    let files = locked(&WRITTEN).clone();
    files.iter().filter(|file| *file != own).find_map(|file| disk::read_json(file).ok()?)
}

fn read_watch(repo: &Repo) -> Result<Option<Watch>> {
    disk::read_json(&watch_file(repo))
}

fn forget(repo: &Repo) -> Result<()> {
    notice::take_down(repo)?;
    disk::remove(&watch_file(repo))?;
    disk::remove_folder(&belongings::folder(repo))
}

/// For a checkout that a person took back in the middle of a turn.
pub(super) fn abandon_turn(repo: &Repo) -> Result<()> {
    read_watch(repo)?.iter().for_each(unlock);
    forget(repo)
}

fn unlock(watch: &Watch) {
    for (path, mode) in &watch.locked {
        if let Ok(now) = path.symlink_metadata().map(|metadata| metadata.permissions().mode())
            && now == mode & !0o222
        {
            let _ = fs::set_permissions(path, Permissions::from_mode(*mode));
        }
    }
}
