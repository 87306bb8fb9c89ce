//! What a turn did to the ignored files.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::listing::{self, Kind, Listing};
use super::outside::OutsideEnvironment;
use crate::domain::Package;
use crate::stack::common::changes::IgnoredChanges;
use crate::stack::ecosystems;

/// [`IgnoredChanges`] says what the fields hold.
pub struct Changes {
    pub(super) top: PathBuf,
    pub(super) present: Listing,
    pub(super) changed: BTreeSet<OsString>,
    pub(super) removed: BTreeSet<OsString>,
    pub(super) altered: Vec<String>,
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
}

impl IgnoredChanges for Changes {
    fn top(&self) -> &Path {
        &self.top
    }

    fn earlier_tops(&self) -> &[PathBuf] {
        &self.earlier
    }

    fn present(&self) -> Vec<&str> {
        self.present.keys().filter_map(|path| path.to_str()).collect()
    }

    fn changed(&self) -> &BTreeSet<OsString> {
        &self.changed
    }

    fn altered(&self) -> &[String] {
        &self.altered
    }

    fn removed(&self) -> &BTreeSet<OsString> {
        &self.removed
    }

    fn original_of(&self, path: &str) -> String {
        self.outside.as_ref().and_then(|it| it.original_of(path)).unwrap_or_else(|| path.to_owned())
    }

    fn files_in(&self, place: &str) -> Vec<&Path> {
        let files = listing::within(&self.present, place).filter(|it| it.1.kind == Kind::File);
        files.map(|(path, _)| Path::new(path)).collect()
    }
}
