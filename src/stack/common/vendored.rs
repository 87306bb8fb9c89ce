//! Package folders whose layout is not read. One is kept as a whole when its manifest changes.

use std::collections::BTreeSet;
use std::path::Path;

use super::changes::IgnoredChanges;
use crate::domain::{Install, Novelty, Package};
use crate::paths;

pub struct Vendored {
    pub manifest: &'static str,
    /// It lies beside the manifest.
    pub folder: &'static str,
    pub install: &'static str,
}

impl Vendored {
    pub fn installed(&self, changes: &dyn IgnoredChanges) -> Vec<Package> {
        let folders = changes.altered().iter().flat_map(|path| Path::new(path).ancestors().skip(1));
        let folders = folders.filter(|it| it.ends_with(self.folder));
        let mut homes: BTreeSet<_> = folders.filter_map(|it| it.parent()?.to_str()).collect();
        homes.retain(|home| changes.top().join(home).join(self.manifest).exists());
        homes.into_iter().map(|home| self.package_in(home)).collect()
    }

    fn package_in(&self, home: &str) -> Package {
        let place = paths::joined(home, self.folder);
        Package {
            name: place.clone(),
            novelty: Novelty::Replaced,
            follows: Some(paths::joined(home, self.manifest)),
            places: vec![place.clone()],
            replaces: vec![place.clone()],
            folder: place,
            install: Install::from_manifest(home, self.install),
            ..Package::default()
        }
    }
}
