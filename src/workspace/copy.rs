//! A private copy of a checkout, or of one of its submodules.
//!
//! provegreen reads and writes its files through the user's git folder and an index of its own, so
//! the user's filters and excludes apply, and nothing that is done to the copy's `.git` counts.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::git_folder::{Audience, GitFolder};
use super::last_scan::WorktreeScan;
use super::pool::remove_by_force;
use super::scan::Look;
use super::settings::GitSettings;
use super::snapshot::Index;
use super::{Repo, locked};
use crate::disk;
use crate::domain::Oid;
use crate::error::Result;

/// In a copy's state folder: the scan after it was last filled.
const LAST_SCAN: &str = "scan";

pub(super) struct PrivateCopy {
    pub repo: Repo,
    /// What it is a copy of.
    pub source: Repo,
    pub state: PathBuf,
    pub index: Index,
    pub settings: GitSettings,
    pub git_folder: GitFolder,
    /// Paths from the top that stay out of every tree, whatever `.gitignore` says.
    pub ignored: Mutex<BTreeSet<String>>,
    /// The commit and the tree that were last checked out.
    pub checked_out: Mutex<Option<(Oid, Oid)>>,
}

impl PrivateCopy {
    pub fn at(source: &Repo, top: &Path, state: &Path, cache: &Path, branch: &str) -> Result<Self> {
        let (file, settings) = (state.join("index"), GitSettings::of(source)?);
        let repo = source.with_files_in(top, &file, cache);
        disk::make_folder(state)?;
        let copy = Self {
            index: Index::at(&repo, &file)?,
            git_folder: GitFolder::of(source, &settings, top, branch)?,
            source: source.clone(),
            state: state.to_owned(),
            ignored: Mutex::default(),
            checked_out: Mutex::default(),
            repo,
            settings,
        };
        copy.index.note_sparse_checkout(copy.is_sparse());
        copy.index.load_scan(&state.join(LAST_SCAN));
        copy.make_top().map(|()| copy)
    }

    fn is_sparse(&self) -> bool {
        self.settings.is_on("core.sparsecheckout")
    }

    /// An agent may have removed the folder, or left a link in its place.
    pub fn make_top(&self) -> Result<()> {
        let top = &self.repo.top;
        if !top.symlink_metadata().is_ok_and(|it| it.is_dir()) {
            disk::remove(top).and_then(|()| disk::make_folder(top))?;
        }
        Ok(())
    }

    /// Whether its files were written by an earlier run, and as git would write them today.
    pub fn is_reusable(&self) -> bool {
        let made_with = fs::read(self.state.join("settings")).ok();
        self.state.join("index").exists() && made_with == Some(self.settings.of_files())
    }

    /// Checks `tree` out, whatever state an earlier run left the copy in. Ignored files stay.
    pub fn fill(&self, commit: &Oid, tree: &Oid) -> Result<()> {
        let check_out = || {
            if !self.switch_if_untouched(commit, tree).unwrap_or(false) {
                self.index.reset(tree)?;
            }
            self.keep_ignoring()
        };
        if !self.is_reusable() || check_out().is_err() {
            self.empty()?;
            check_out()?;
            disk::write_unsynced(&self.state.join("settings"), self.settings.of_files())?;
        }
        self.index.save_scan(&self.state.join(LAST_SCAN))?;
        self.check_out_tree(commit, tree)?;
        self.check_out_submodules().map(drop)
    }

    /// Spares git a look at every file, if none has been touched since it was written or recorded.
    fn switch_if_untouched(&self, commit: &Oid, tree: &Oid) -> Result<bool> {
        // The patterns of a sparse checkout may have changed.
        if !self.is_reusable() || self.is_sparse() {
            return Ok(false);
        }
        let look = self.index.look();
        if !self.index.touched_files(&look.places)?.is_empty() {
            return Ok(false);
        }
        self.finish_scan(look)?;
        self.check_out_tree(commit, tree).map(|_| true)
    }

    fn empty(&self) -> Result<()> {
        disk::remove(&self.state.join("settings"))?;
        disk::remove(&self.state.join("index"))?;
        disk::remove(&self.state.join(LAST_SCAN))?;
        self.index.load_scan(&self.state.join(LAST_SCAN));
        disk::remove_folder(&self.state.join("submodules"))?;
        remove_by_force(&self.repo.top).and_then(|()| self.make_top())
    }

    pub fn scan(&self) -> Result<WorktreeScan> {
        self.index.scan(&locked(&self.ignored))
    }

    pub fn finish_scan(&self, look: Look) -> Result<WorktreeScan> {
        self.index.finish_scan(look, &locked(&self.ignored))
    }

    pub fn keep_ignoring(&self) -> Result<()> {
        let left_out = self.scan()?.left_out;
        locked(&self.ignored).extend(left_out);
        Ok(())
    }

    /// Returns the files that had changed since the last tree was checked out.
    pub fn check_out_tree(&self, commit: &Oid, tree: &Oid) -> Result<Vec<String>> {
        self.make_top()?;
        let scan = self.scan()?;
        let now = scan.tree.clone();
        let last = locked(&self.checked_out).replace((commit.clone(), tree.clone()));
        let differences = self.repo.differences(&now, tree)?;
        if !differences.is_empty() {
            for path in self.repo.obstacles(&differences) {
                // The scan still lists it, and must not stand for the new tree.
                self.index.invalidate_scan();
                disk::remove(&self.repo.top.join(path))?;
            }
            self.index.switch_scanned(scan, tree, &differences)?;
        }
        if differences.iter().any(|it| it.submodule_commit().is_some()) {
            self.check_out_submodules()?;
        }
        self.reset_git_folder(commit, Audience::Agents)?;
        last.map_or(Ok(Vec::new()), |(_, last)| self.repo.changed_paths(&last, &now))
    }

    /// Resets the copy's `.git` to `head`, with the checked-out files staged.
    pub fn reset_git_folder(&self, head: &Oid, audience: Audience) -> Result<()> {
        self.git_folder.reset(head, audience)?;
        self.index.publish(&self.git_folder.index())
    }
}
