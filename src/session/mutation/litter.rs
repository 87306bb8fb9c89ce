//! A quick look at what tests have written into the copy, for which git would take too long.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::disk;
use crate::domain::Oid;
use crate::stack::ecosystems;
use crate::workspace::stamps::{Change, Stamps};

pub(super) struct Litter {
    top: PathBuf,
    before: Stamps,
    /// Of the files that were so new that an edit could leave their stamps as they are.
    hashes: Vec<Option<Oid>>,
}

impl Litter {
    pub fn note(top: &Path) -> Self {
        Self::with(top, Stamps::take(top, |folder| !belongs_to_tools(top, folder)))
    }

    fn with(top: &Path, before: Stamps) -> Self {
        Self { top: top.to_owned(), hashes: hash_unsure_files(top, &before), before }
    }

    /// Returns whether the files are then as they were.
    pub fn remove_new_files(&self) -> bool {
        let Self { top, before, hashes } = self;
        let now = Stamps::take(top, |it| before.has_entered(it) || !belongs_to_tools(top, it));
        let mut is_as_before = hash_unsure_files(top, before) == *hashes;
        for (path, change) in now.changes_since(before) {
            let (place, is_folder) = (top.join(OsStr::from_bytes(&path)), path.ends_with(b"/"));
            let is_passed_over = is_folder && !now.has_entered(&path) && !before.has_entered(&path);
            // A failed test may have left a folder read-only.
            is_as_before &= match change {
                _ if is_passed_over => true,
                Change::Added if is_folder => disk::remove_folder(&place).is_ok(),
                Change::Added => disk::remove(&place).is_ok(),
                Change::Altered | Change::Removed => false,
            };
        }
        is_as_before
    }
}

fn hash_unsure_files(top: &Path, stamps: &Stamps) -> Vec<Option<Oid>> {
    let places = stamps.unsure.iter().map(|path| top.join(OsStr::from_bytes(path)));
    places.filter(|it| it.is_file()).map(|it| Some(Oid::of(&fs::read(it).ok()?))).collect()
}

/// Packages and caches are the tools' own.
fn belongs_to_tools(top: &Path, folder: &[u8]) -> bool {
    let folder = String::from_utf8_lossy(folder);
    let folder = folder.trim_end_matches('/');
    folder == ".git"
        || ecosystems::is_package_folder(top, folder)
        || ecosystems::is_cache(top, folder, true)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{folder_with, write_files};

    #[test]
    fn new_files_go_and_the_tools_own_stay_and_an_edit_is_told_of() {
        let folder = folder_with(&[("src/a", "1"), ("node_modules/old", "")]);
        let (top, litter) = (folder.path(), Litter::note(folder.path()));
        let new = ["src/log", "made/in/log", "node_modules/new", "src/__pycache__/a.pyc"];
        write_files(top, &new.map(|path| (path, "")));
        assert!(litter.remove_new_files());
        assert_eq!(new.map(|path| top.join(path).exists()), [false, false, true, true]);
        write_files(top, &[("src/a", "22")]);
        assert!(!litter.remove_new_files());
    }

    #[test]
    fn an_edit_within_one_tick_of_the_clock_is_told_of() {
        let folder = folder_with(&[("a", "1")]);
        let top = folder.path();
        let stamps = || {
            let mut stamps = Stamps::take(top, |_| true);
            stamps.unsure = vec![b"a".to_vec()];
            stamps
        };
        let litter = Litter::with(top, stamps());
        assert!(litter.remove_new_files());
        write_files(top, &[("a", "2")]);
        // A slow clock would have given the file the same stamp.
        assert!(!Litter { before: stamps(), ..litter }.remove_new_files());
    }
}
