//! Python trusts bytecode whose source has the same size and second, so the project's is never
//! kept. That of installed packages is: compiling pytest takes longer than most runs.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::error::{Cannot, Result};

/// The one that the user has `chosen`, unless a sandbox would keep it from being cleared.
pub fn folder(chosen: Option<&Path>, cache: &Path) -> PathBuf {
    let is_open =
        |it: &&Path| fs::create_dir_all(it).and_then(|()| tempfile::tempfile_in(it)).is_ok();
    chosen.filter(is_open).map_or_else(|| cache.join("pycache"), Path::to_owned)
}

/// Deletes the bytecode under `prefix` that was compiled from `folder`.
pub fn forget(prefix: &Path, folder: &Path) -> Result<()> {
    let mirror = prefix.join(folder.strip_prefix("/").unwrap_or(folder));
    let entries = WalkDir::new(mirror).into_iter();
    let mut folders = Vec::new();
    for entry in entries.filter_entry(|entry| entry.file_name() != "site-packages").flatten() {
        if entry.file_type().is_dir() {
            folders.push(entry.into_path());
        } else {
            fs::remove_file(entry.path()).cannot("remove", entry.path())?;
        }
    }
    for folder in folders.iter().rev() {
        // Those above an environment are not empty, and stay.
        let _ = fs::remove_dir(folder);
    }
    Ok(())
}
