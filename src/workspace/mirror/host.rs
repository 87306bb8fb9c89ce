//! A turn in the user's own checkout. For the rest of the run, the copy goes without what it did
//! to ignored files.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;

use super::drift::Source;
use super::layer::{self, Layer};
use super::listing::{self, Entry, Kind, Listing};
use super::untracked::GitsList;
use super::{Changes, Mirror, inventory, place};
use crate::config::WorktreeConfig;
use crate::error::Result;
use crate::{disk, secrets};

/// Stands for a file that the turn removed.
const GONE: Entry = Entry::bare(Kind::Special);

impl Mirror<'_> {
    /// Call this before the turn.
    pub fn watch_checkout(&self, config: &WorktreeConfig) -> Result<()> {
        let files = self.list_checkout(config)?;
        listing::save(&files, &self.held("before"))?;
        disk::write_unsynced(&self.held("open"), "")
    }

    /// Call this after the turn, before the copy is brought up to date. It is safe to repeat. Only
    /// an edit to an `.env` file is taken over, since that is how a person fixes one.
    pub fn hold_back_changes_to_checkout(
        &self,
        config: &WorktreeConfig,
    ) -> Result<Option<Changes>> {
        if !self.held("open").exists() {
            return Ok(None);
        }
        let before = listing::load(&self.held("before"))?;
        let now = self.list_checkout(config)?;
        let copied = listing::load(&self.checkouts_files())?;
        let mut held = listing::load(&self.held("paths"))?;
        // What has changed between two turns is the user's doing.
        held.retain(|path, left| before.get(path).unwrap_or(&GONE) == left);
        let mut to_save = Vec::new();
        let mut altered = Vec::new();
        for path in before.keys().chain(now.keys()).collect::<BTreeSet<_>>() {
            let (old, new) = (before.get(path), now.get(path));
            if old == new || old.zip(new).is_some_and(|(a, b)| a.is_folder() && b.is_folder()) {
                continue;
            }
            let name = path.to_string_lossy();
            let is_held = held.contains_key(path);
            if old.is_some() && new.is_some() && !is_held && secrets::is_env_file(&name) {
                continue;
            }
            held.insert(path.clone(), *new.unwrap_or(&GONE));
            // Another run may have had the copy meanwhile, and taken the change over.
            if !is_held && old.is_some() && copied.get(path) != new {
                to_save.push(path);
            }
            let [ours, theirs] = [&self.copy.top, &self.checkout.top].map(|top| top.join(path));
            if new.is_some_and(|it| !it.is_folder()) && !place::is_same(&ours, &theirs) {
                altered.push(name.into_owned());
            }
        }
        layer::save(&self.held("layer"), &self.copy.top, to_save.into_iter(), Vec::new())?;
        listing::save(&held, &self.held("paths"))?;
        // A package that one turn installed may be declared by the next.
        let (changed, removed) = held.into_keys().partition(|path| now.contains_key(path));
        let (top, earlier) = (self.checkout.top.clone(), vec![self.copy.top.clone()]);
        Ok(Some(Changes { top, present: now, changed, removed, altered, earlier, outside: None }))
    }

    pub fn forget_checkout(&self) -> Result<()> {
        disk::remove(&self.held("open")).and_then(|()| disk::remove(&self.held("before")))
    }

    /// Puts the earlier files in place of those that are still as a turn left them.
    pub(super) fn hold_back(&self, entries: &mut Listing, sources: &mut Vec<Source>) -> Result<()> {
        let Some(mut earlier) = Layer::load(&self.held("layer"))? else { return Ok(()) };
        let mut held = listing::load(&self.held("paths"))?;
        held.retain(|path, left| entries.get(path).unwrap_or(&GONE) == left);
        for (path, left) in held.iter().rev() {
            let holds_more = listing::within(entries, &path.to_string_lossy()).nth(1).is_some();
            if !(left.is_folder() && holds_more) {
                entries.remove(path);
            }
        }
        let is_wanted = |path: &OsString, entry: &mut Entry| {
            held.contains_key(path)
                || entry.is_folder()
                    && listing::within(&held, &path.to_string_lossy()).next().is_some()
        };
        earlier.entries.retain(is_wanted);
        earlier.lay_over(entries, sources);
        Ok(())
    }

    fn list_checkout(&self, config: &WorktreeConfig) -> Result<Listing> {
        let ((beside, _), listed) = (self.find_neighbours(config)?, GitsList::of(self.checkout)?);
        Ok(inventory::take(self.checkout, &self.copy.top, config, beside, &listed)?.1)
    }

    /// The folder that holds the earlier version of each file which a turn changed or removed.
    pub fn earlier_files(&self) -> PathBuf {
        layer::files_of(&self.held("layer"))
    }

    fn held(&self, name: &str) -> PathBuf {
        self.of_run.join("held").join(name)
    }
}
