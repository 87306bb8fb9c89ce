//! Comparing a copy's ignored files with the wanted ones, by size and time.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::listing::{self, Entry, Listing, mix};
use super::relocate::Relocation;
use super::tracked::Tracked;
use crate::disk;
use crate::error::Result;
use crate::stack::ecosystems;

/// Where wanted files lie, and the top below which they were made.
pub(super) struct Source {
    pub folder: PathBuf,
    pub origin: PathBuf,
}

pub(super) struct Wanted {
    pub entries: Listing,
    pub sources: Vec<Source>,
    pub relocation: Relocation,
}

/// How the copy differs from what is wanted.
pub(super) struct Drift {
    /// All that the tree does not hold.
    pub found: Listing,
    /// The part of `found` that is new, or not as it was placed.
    pub changed: Vec<OsString>,
    /// What has to be placed, because it is changed or gone.
    pub missing: Vec<OsString>,
    /// The ledger's numbers for all the rest.
    pub intact: Vec<u64>,
}

impl Wanted {
    /// `ledger` holds a number for each file that was placed, made of its stamp and its source's.
    pub fn compare(&self, top: &Path, tracked: &Tracked, ledger: &Path) -> Result<Drift> {
        let (found, lasting) = self.look_at(top, tracked)?;
        let bytes = disk::read(ledger)?.unwrap_or_default();
        let placed: Vec<_> = bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
        let mut drift =
            Drift { found, changed: Vec::new(), missing: Vec::new(), intact: Vec::new() };
        // Both lists are in order, so one pass pairs them.
        let mut found = drift.found.iter().peekable();
        let is_stranger = |path: &OsString| !lasting.contains(path);
        for (path, wanted) in &self.entries {
            while let Some((extra, _)) = found.next_if(|(other, _)| *other < path) {
                drift.changed.extend(Some(extra).filter(|it| is_stranger(it)).cloned());
            }
            match found.next_if(|(other, _)| *other == path).map(|(_, now)| now) {
                Some(now) if now.is_folder() && wanted.is_folder() => {
                    if now.mode == wanted.mode {
                        continue;
                    }
                }
                Some(now) if placed.binary_search(&mix(now.stamp, wanted.stamp)).is_ok() => {
                    drift.intact.push(mix(now.stamp, wanted.stamp));
                    continue;
                }
                Some(_) if !tracked.folders.contains(path) => drift.changed.push(path.clone()),
                Some(_) | None => {}
            }
            if tracked.leaves_room_for(path, wanted) {
                drift.missing.push(path.clone());
            }
        }
        drift.changed.extend(found.map(|(path, _)| path).filter(|it| is_stranger(it)).cloned());
        Ok(drift)
    }

    /// All in the copy but the tree's files and the compilers' own, and the folders that stay.
    fn look_at(&self, top: &Path, tracked: &Tracked) -> Result<(Listing, BTreeSet<OsString>)> {
        let (mut found, mut lasting) = (Vec::new(), tracked.folders.clone());
        let mut compilers_folders = BTreeSet::new();
        listing::walk(top, OsStr::new(""), &mut |path, file| {
            if tracked.files.contains(path) {
                return Ok(false);
            }
            let Ok(file) = file.metadata() else { return Ok(false) };
            let entry = Entry::of(&file);
            if entry.is_folder() && file.mode() & 0o700 != 0o700 {
                let _ = fs::set_permissions(top.join(path), Permissions::from_mode(entry.mode));
            }
            let parent = listing::folders_above(path).next();
            if parent.is_some_and(|it| compilers_folders.contains(it))
                && !self.entries.contains_key(path)
                && is_compilers_own(path, &entry)
            {
                return Ok(false);
            }
            if entry.is_folder() && !tracked.folders.contains(path) {
                let name = path.to_string_lossy();
                if !ecosystems::is_among_packages(&name)
                    && ecosystems::is_compilers_folder(top, &name)
                {
                    compilers_folders.insert(path.to_owned());
                    lasting.insert(path.to_owned());
                }
            }
            found.push((path.to_owned(), entry));
            Ok(entry.is_folder())
        })?;
        Ok((found.into_iter().collect(), lasting))
    }
}

/// For what lies right in a compiler's folder. A plain file there may be an agent's.
fn is_compilers_own(path: &OsStr, entry: &Entry) -> bool {
    let name = Path::new(path).file_name().unwrap_or_default().to_string_lossy();
    entry.is_folder() || name.starts_with('.') || name == "CACHEDIR.TAG"
}
