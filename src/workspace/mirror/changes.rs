//! What a turn did to the ignored files.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::listing::{self, Kind, Listing};
use super::{OutsideEnvironment, ecosystems};
use crate::domain::Package;
use crate::paths;

const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// All paths are from `top`.
pub struct Changes {
    pub(super) top: PathBuf,
    pub(super) present: Listing,
    /// New, or written to.
    pub(super) changed: BTreeSet<OsString>,
    pub(super) removed: BTreeSet<OsString>,
    /// The files of `changed` that now hold something else.
    pub(super) altered: Vec<String>,
    /// The tops below which a file's earlier version may lie, in the order in which to look.
    pub(super) earlier: Vec<PathBuf>,
    pub(super) outside: Option<OutsideEnvironment>,
}

impl Changes {
    /// The packages that were installed anew and not edited since, and those that they may need.
    pub fn packages(&self) -> Vec<Package> {
        ecosystems::installed(self)
    }

    /// What was changed besides `kept`: the packages, and the other files.
    pub fn besides(&self, kept: &[&Package]) -> (BTreeSet<String>, Vec<String>) {
        let places: BTreeSet<_> = kept.iter().flat_map(|it| &it.places).map(Path::new).collect();
        let is_kept = |path: &&String| Path::new(path).ancestors().any(|it| places.contains(it));
        let (mut packages, mut files) = (BTreeSet::new(), Vec::new());
        for path in self.altered.iter().filter(|path| !is_kept(path)) {
            let mut above = Path::new(path).ancestors().skip(1);
            if ecosystems::is_among_packages(path) {
                packages.extend(ecosystems::package_of(path));
            } else if above.any(|it| ecosystems::is_environment(&self.top.join(it))) {
                packages.insert(path.clone());
            } else {
                files.push(path.clone());
            }
        }
        (packages, files)
    }

    /// The files that are gone, apart from packages' and built ones.
    pub fn lost(&self, is_built: impl Fn(&str) -> bool) -> impl Iterator<Item = &str> {
        let removed = self.removed.iter().filter_map(|path| path.to_str());
        removed.filter(move |path| !ecosystems::is_among_packages(path) && !is_built(path))
    }

    /// The path by which the user knows `path`: from the top, or absolute.
    pub(super) fn original_of(&self, path: &str) -> String {
        self.outside.as_ref().and_then(|it| it.original_of(path)).unwrap_or_else(|| path.to_owned())
    }

    pub(super) fn changed_names(&self) -> impl Iterator<Item = &str> {
        self.changed.iter().filter_map(|path| path.to_str())
    }

    pub(super) fn read(&self, path: &str) -> Option<String> {
        read_file(&self.top.join(path))
    }

    pub(super) fn read_earlier(&self, path: &str) -> Option<String> {
        self.earlier.iter().find_map(|top| read_file(&top.join(path)))
    }

    pub(super) fn time_of(&self, path: impl AsRef<Path>) -> Option<SystemTime> {
        self.top.join(path).symlink_metadata().ok()?.modified().ok()
    }

    /// An installer writes its record last, so a younger file with one of `extensions` was edited.
    pub(super) fn is_edited(
        &self,
        places: &[String],
        extensions: &[&str],
        recorded: Option<SystemTime>,
    ) -> bool {
        let files = places.iter().flat_map(|place| listing::within(&self.present, place));
        let mut code = files
            .filter(|(_, entry)| entry.kind == Kind::File)
            .filter(|(path, _)| extensions.contains(&paths::extension(&path.to_string_lossy())));
        recorded.is_some() && code.any(|(path, _)| self.time_of(path) > recorded)
    }

    /// A package is unpacked in one go, so a file that was written after a pause was edited.
    /// This holds although a later install has renewed the installer's record.
    pub(super) fn is_written_after_pause(&self, place: &str) -> bool {
        let born = self.top.join(place).symlink_metadata().and_then(|it| it.created());
        let Ok(born) = born else { return false };
        let files = listing::within(&self.present, place).filter(|it| it.1.kind == Kind::File);
        let is_own = |path: &&OsString| {
            let inside = Path::new(path).strip_prefix(place).unwrap_or(Path::new(""));
            !ecosystems::is_among_packages(&inside.to_string_lossy())
        };
        let times = files.map(|it| it.0).filter(is_own).filter_map(|path| self.time_of(path));
        let times: BTreeSet<_> = times.filter(|time| *time > born).chain([born]).collect();
        times.iter().zip(times.iter().skip(1)).any(|(last, next)| *next > *last + LONGEST_PAUSE)
    }

    /// The nearest folder from `folder` up that has one of `files`, and what goes with that file.
    pub(super) fn nearest<'a>(
        &self,
        folder: &str,
        files: &[(&str, &'a str)],
    ) -> Option<(String, &'a str)> {
        Path::new(folder).ancestors().find_map(|folder| {
            let found = files.iter().find(|(file, _)| self.top.join(folder).join(file).exists())?;
            Some((folder.to_string_lossy().into_owned(), found.1))
        })
    }
}

/// Reading a FIFO would never end.
fn read_file(path: &Path) -> Option<String> {
    path.is_file().then(|| fs::read_to_string(path).ok()).flatten()
}
