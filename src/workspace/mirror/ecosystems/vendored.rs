//! Package folders whose layout is not read. One is kept as a whole when its manifest changes.

use std::collections::BTreeSet;
use std::path::Path;

use super::{Changes, Ecosystem, NOTHING};
use crate::domain::{Install, Novelty, Package};
use crate::paths;

pub(super) const VENDORED: Ecosystem =
    Ecosystem { package_folders: &["Pods", "deps", "vendor"], installed, ..NOTHING };

/// Manifest, folder and installer.
const FOLDERS: &[(&str, &str, &str)] = &[
    ("composer.json", "vendor", "composer install"),
    ("Gemfile", "vendor", "bundle install"),
    ("go.mod", "vendor", "go mod vendor"),
    ("mix.exs", "deps", "mix deps.get"),
];

fn installed(changes: &Changes) -> Vec<Package> {
    let mut packages = Vec::new();
    for (manifest, name, install) in FOLDERS {
        let folders = changes.altered.iter().flat_map(|path| Path::new(path).ancestors().skip(1));
        let homes: BTreeSet<_> = folders
            .filter(|it| it.ends_with(name))
            .filter_map(|it| it.parent()?.to_str())
            .collect();
        for home in homes.into_iter().filter(|it| changes.top.join(it).join(manifest).exists()) {
            let place = paths::joined(home, name);
            packages.push(Package {
                name: place.clone(),
                novelty: Novelty::Replaced,
                follows: Some(paths::joined(home, manifest)),
                places: vec![place.clone()],
                replaces: vec![place.clone()],
                folder: place,
                install: Install::from_manifest(home, install),
                ..Package::default()
            });
        }
    }
    packages
}
