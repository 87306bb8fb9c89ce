//! What a stack may ask, to learn which packages a turn installed.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::paths;
use crate::pattern::Words;

/// What a turn did to the ignored files. All paths are from [`Self::top`].
pub trait IgnoredChanges {
    fn top(&self) -> &Path;
    /// The tops below which a file's earlier version may lie, in the order in which to look.
    fn earlier_tops(&self) -> &[PathBuf];
    fn present(&self) -> Vec<&str>;
    /// New, or written to.
    fn changed(&self) -> &BTreeSet<OsString>;
    /// The changed files that now hold something else.
    fn altered(&self) -> &[String];
    fn removed(&self) -> &BTreeSet<OsString>;
    /// The path by which the user knows `path`: from the top, or absolute.
    fn original_of(&self, path: &str) -> String;
    /// The plain files at or below `place`.
    fn files_in(&self, place: &str) -> Vec<&Path>;
}

impl dyn IgnoredChanges + '_ {
    pub fn changed_names(&self) -> impl Iterator<Item = &str> {
        self.changed().iter().filter_map(|path| path.to_str())
    }

    pub fn read(&self, path: &str) -> Option<String> {
        read_file(&self.top().join(path))
    }

    pub fn read_earlier(&self, path: &str) -> Option<String> {
        self.earlier_tops().iter().find_map(|top| read_file(&top.join(path)))
    }

    pub fn time_of(&self, path: impl AsRef<Path>) -> Option<SystemTime> {
        self.top().join(path).symlink_metadata().ok()?.modified().ok()
    }

    /// An installer writes its record last, so a younger file with one of `extensions` was edited.
    pub fn is_edited(
        &self,
        places: &[String],
        extensions: Words,
        recorded: Option<SystemTime>,
    ) -> bool {
        let files = places.iter().flat_map(|place| self.files_in(place));
        let mut code =
            files.filter(|path| extensions.has(paths::extension(&path.to_string_lossy())));
        recorded.is_some() && code.any(|path| self.time_of(path) > recorded)
    }

    /// The nearest folder from `folder` up that has one of `files`, and what goes with that file.
    pub fn nearest<'a>(
        &self,
        folder: &str,
        files: &[(&str, &'a str)],
    ) -> Option<(String, &'a str)> {
        Path::new(folder).ancestors().find_map(|folder| {
            let found =
                files.iter().find(|(file, _)| self.top().join(folder).join(file).exists())?;
            Some((folder.to_string_lossy().into_owned(), found.1))
        })
    }
}

/// Reading a FIFO would never end.
fn read_file(path: &Path) -> Option<String> {
    path.is_file().then(|| fs::read_to_string(path).ok()).flatten()
}
