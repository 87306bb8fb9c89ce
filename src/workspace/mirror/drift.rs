//! Comparing a copy's ignored files with the wanted ones, by size and time.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::listing::{self, Entry, Listing};
use super::relocate::Relocation;
use super::tracked::Tracked;
use crate::disk;
use crate::error::Result;
use crate::stack::ecosystems;
use crate::workspace::stamps::{Stamps, mix};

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
    /// The `stamps` of a scan that still holds spare reading most folders again.
    pub fn compare(
        &self,
        top: &Path,
        tracked: &Tracked,
        stamps: Option<&Stamps>,
        ledger: &Path,
    ) -> Result<Drift> {
        let (found, compilers_folders) = self.look_at(top, tracked, stamps);
        let bytes = disk::read(ledger)?.unwrap_or_default();
        let placed: Vec<_> = bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
        let mut drift =
            Drift { found, changed: Vec::new(), missing: Vec::new(), intact: Vec::new() };
        // Both lists are in order, so one pass pairs them.
        let mut found = drift.found.iter().peekable();
        let is_stranger =
            |path: &OsString| !tracked.has_folder(path) && !compilers_folders.contains(path);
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
                Some(_) if !tracked.has_folder(path) => drift.changed.push(path.clone()),
                Some(_) | None => {}
            }
            if tracked.leaves_room_for(path, wanted) {
                drift.missing.push(path.clone());
            }
        }
        drift.changed.extend(found.map(|(path, _)| path).filter(|it| is_stranger(it)).cloned());
        Ok(drift)
    }

    /// All in the copy but the tree's files and the compilers' own, and the compilers' folders.
    fn look_at(
        &self,
        top: &Path,
        tracked: &Tracked,
        stamps: Option<&Stamps>,
    ) -> (Listing, BTreeSet<OsString>) {
        let (mut found, mut compilers_folders) = (Vec::new(), BTreeSet::new());
        let mut waiting = besides_tracked_files(top, OsStr::new(""), tracked, stamps);
        while let Some((path, file)) = waiting.pop() {
            let entry = Entry::of(&file);
            if entry.is_folder() && file.mode() & 0o700 != 0o700 {
                let _ = fs::set_permissions(top.join(&path), Permissions::from_mode(entry.mode));
            }
            let parent = listing::folders_above(&path).next();
            if parent.is_some_and(|it| compilers_folders.contains(it))
                && !self.entries.contains_key(&path)
                && is_compilers_own(&path, &entry)
            {
                continue;
            }
            if entry.is_folder() {
                let name = path.to_string_lossy();
                if !tracked.has_folder(&path)
                    && !ecosystems::is_among_packages(&name)
                    && ecosystems::is_compilers_folder(top, &name)
                {
                    compilers_folders.insert(path.clone());
                }
                waiting.extend(besides_tracked_files(top, &path, tracked, stamps));
            }
            found.push((path, entry));
        }
        (found.into_iter().collect(), compilers_folders)
    }
}

/// What lies right in `folder`, apart from tracked files. One that cannot be read counts as empty.
fn besides_tracked_files(
    top: &Path,
    folder: &OsStr,
    tracked: &Tracked,
    stamps: Option<&Stamps>,
) -> Vec<(OsString, Metadata)> {
    if let Some(inner) = stamps.and_then(|it| tracked.folders_if_only_tracked(folder, it)) {
        let described = |path| Some((top.join(&path).symlink_metadata().ok()?, path));
        return inner.into_iter().filter_map(described).map(|(file, path)| (path, file)).collect();
    }
    let entries = fs::read_dir(top.join(folder)).into_iter().flatten().flatten();
    let described = entries.filter_map(|entry| {
        let path = Path::new(folder).join(entry.file_name()).into_os_string();
        let file = (!tracked.has_file(&path)).then(|| entry.metadata())?;
        Some((path, file.ok()?))
    });
    described.collect()
}

/// For what lies right in a compiler's folder. A plain file there may be an agent's.
fn is_compilers_own(path: &OsStr, entry: &Entry) -> bool {
    let name = Path::new(path).file_name().unwrap_or_default().to_string_lossy();
    entry.is_folder() || name.starts_with('.') || name == "CACHEDIR.TAG"
}
