//! Files that git does not track, moved into the run's record when they must leave the tree.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::trees::Difference;
use super::{Repo, Workspace, strays};
use crate::error::Result;
use crate::{disk, text};

impl Workspace {
    /// Moves paths, given from the top, and says so unless they are only caches.
    pub(super) fn set_aside(&self, what: &str, paths: &[String]) -> Result<()> {
        let shelf = self.new_shelf();
        let trimmed = paths.iter().map(|path| path.trim_end_matches('/'));
        // An editor's or a server's temporary file may be gone by now.
        for path in trimmed.filter(|path| exists(&self.repo.top.join(path))) {
            self.look_away();
            disk::move_to(&self.repo.top.join(path), &shelf.join(path))?;
        }
        self.note_shelf(what, paths.iter().filter(|path| !strays::is_cache(path)), &shelf);
        Ok(())
    }

    pub(super) fn note_shelf<'p>(
        &self,
        what: &str,
        paths: impl IntoIterator<Item = &'p String>,
        shelf: &Path,
    ) {
        let paths = text::list(paths.into_iter().map(|path| self.repo.in_project(path.as_bytes())));
        if !paths.is_empty() {
            self.note(format!("{what}: {paths}"), format!("look in {}", shelf.display()));
        }
    }

    pub(super) fn new_shelf(&self) -> PathBuf {
        let shelves = (1..).map(|number| self.attic.join(number.to_string()));
        shelves.into_iter().find(|shelf| !shelf.exists()).unwrap_or_default()
    }

    /// Git overwrites an ignored file without a word, so those in the way are moved first.
    pub(super) fn make_way_for(&self, differences: &[Difference]) -> Result<()> {
        let obstacles = self.repo.obstacles(differences);
        if obstacles.is_empty() {
            return Ok(());
        }
        let (shelf, mut displaced) = (self.new_shelf(), self.displaced()?);
        displaced.extend(obstacles.iter().map(|path| (path.clone(), shelf.join(path))));
        disk::write_json(&self.displaced_file(), &displaced)?;
        let what = "ignored files made way for tracked ones, and go back if their place comes free";
        self.set_aside(what, &obstacles)
    }

    pub(super) fn bring_back_displaced(&self) -> Result<()> {
        for (path, shelved) in self.displaced()? {
            let place = self.repo.top.join(path);
            let is_free = !exists(&place) && !place.ancestors().any(Path::is_file);
            if is_free && exists(&shelved) {
                self.look_away();
                disk::move_to(&shelved, &place)?;
            }
        }
        disk::remove(&self.displaced_file())
    }

    fn displaced(&self) -> Result<Vec<(String, PathBuf)>> {
        Ok(disk::read_json(&self.displaced_file())?.unwrap_or_default())
    }

    fn displaced_file(&self) -> PathBuf {
        self.attic.with_file_name("displaced.json")
    }
}

impl Repo {
    /// The files, from the top, that stand where `differences` add a file or need a folder.
    pub(super) fn obstacles(&self, differences: &[Difference]) -> Vec<String> {
        let place = |difference: &Difference| self.top.join(OsStr::from_bytes(&difference.path));
        let (added, tracked): (Vec<_>, Vec<_>) =
            differences.iter().partition(|it| it.before.is_none());
        let tracked: BTreeSet<_> = tracked.into_iter().map(place).collect();
        let added = added.into_iter().filter(|it| it.submodule_commit().is_none());
        let found = added.flat_map(|it| self.files_in_the_way_of(&place(it)));
        let untracked: BTreeSet<_> = found.filter(|path| !tracked.contains(path)).collect();
        let from_top = untracked.iter().filter_map(|path| path.strip_prefix(&self.top).ok());
        from_top.filter_map(|path| Some(path.to_str()?.to_owned())).collect()
    }

    fn files_in_the_way_of(&self, place: &Path) -> Vec<PathBuf> {
        let is_no_folder = |path: &&Path| path.symlink_metadata().is_ok_and(|it| !it.is_dir());
        let parts = place.ancestors().take_while(|part| *part != self.top);
        if let Some(topmost) = parts.filter(is_no_folder).last() {
            return vec![topmost.to_owned()];
        }
        let inside = WalkDir::new(place).into_iter().flatten();
        inside.filter(|entry| !entry.file_type().is_dir()).map(|entry| entry.into_path()).collect()
    }
}

fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}
