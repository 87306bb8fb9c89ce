//! The user's files that no commit holds, such as `.env`: copied before a turn, put back after it.
//!
//! The copies stay out of git's objects, since they may hold secrets.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use super::{Repo, Workspace, strays};
use crate::disk;
use crate::error::Result;

const MOST_FILES: usize = 2000;
const MOST_BYTES: u64 = 64 << 20;
const LARGEST_FILE: u64 = 8 << 20;
/// Another program may be writing to these, so they are put back only if they are gone.
const LIVE: &[&str] = &[".db", ".log", ".sqlite", ".sqlite3"];
/// An old version of these does harm.
const FLEETING: &[&str] = &["-journal", "-shm", "-wal", ".pid", ".tsbuildinfo"];

fn ends_in(path: &str, endings: &[&str]) -> bool {
    endings.iter().any(|ending| path.ends_with(ending))
}

pub(super) fn folder(repo: &Repo) -> PathBuf {
    repo.state().join("belongings")
}

impl Workspace {
    /// Copies as many as the limits allow, the topmost first, and names them.
    pub(super) fn copy_belongings(&self, strays: &BTreeSet<String>) -> Result<Vec<String>> {
        let mut paths: Vec<_> = strays.iter().cloned().chain(self.index.overlooked()?).collect();
        paths.retain(|path| !strays::is_cache(path) && !ends_in(path, FLEETING));
        paths.sort_by_key(|path| path.matches('/').count());
        let (mut copied, mut room) = (Vec::new(), MOST_BYTES);
        for path in paths {
            let (original, copy) = (self.repo.top.join(&path), folder(&self.repo).join(&path));
            let file = original.symlink_metadata().ok().filter(fs::Metadata::is_file);
            let size = file.map(|it| it.len()).filter(|size| *size <= LARGEST_FILE.min(room));
            // A file that cannot be read is no reason to stop the run.
            if let Some(size) = size.filter(|_| copied.len() < MOST_FILES)
                && disk::copy_with_time(&original, &copy).is_ok()
            {
                room -= size;
                copied.push(path);
            }
        }
        Ok(copied)
    }

    /// What is judged has to be what is committed, so a change to one of these may not count.
    pub(super) fn restore_belongings(&self, paths: &[String]) -> Result<()> {
        let (shelf, mut changed, mut removed) = (self.new_shelf(), Vec::new(), Vec::new());
        for path in paths {
            let (place, copy) = (self.repo.top.join(path), folder(&self.repo).join(path));
            let Some(before) = disk::read(&copy)? else { continue };
            match place.symlink_metadata() {
                Err(_) => removed.push(self.repo.in_project(path.as_bytes())),
                Ok(_) if ends_in(path, LIVE) => continue,
                Ok(now) if now.is_file() && fs::read(&place).is_ok_and(|it| it == before) => {
                    continue;
                }
                Ok(_) => {
                    disk::move_to(&place, &shelf.join(path))?;
                    changed.push(path);
                }
            }
            disk::copy_with_time(&copy, &place)?;
        }
        let what = "files that git ignores were put back as they were, and the changes set aside";
        self.note_shelf(what, changed, &shelf);
        if !removed.is_empty() {
            let removed = crate::text::list(removed);
            self.note(format!("files that git ignores were removed, and are back: {removed}"), "");
        }
        Ok(())
    }
}
