//! The declared packages that a turn installed, saved so that any copy can be given them.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::{Changes, Mirror, layer, listing};
use crate::disk;
use crate::domain::{InstallReason, Package};
use crate::error::Result;
use crate::stack::ecosystems;

#[derive(Serialize, Deserialize)]
pub struct KeptPackage {
    pub package: Package,
    pub reasons: Vec<InstallReason>,
    pub layer: PathBuf,
    /// It was installed in the user's checkout, so nobody need be told to.
    pub is_in_checkout: bool,
}

impl Mirror<'_> {
    pub fn keep(
        &self,
        changes: &Changes,
        packages: Vec<(&Package, Vec<InstallReason>)>,
    ) -> Result<()> {
        let mut kept = self.kept_by_run()?;
        let is_in_checkout = changes.top == self.checkout.top;
        let is_cache = |path: &OsStr| {
            Path::new(path)
                .ancestors()
                .any(|it| ecosystems::is_package_cache(&it.to_string_lossy()))
        };
        for (package, reasons) in packages {
            let layer = self.of_run.join("packages").join(kept.len().to_string());
            disk::remove_folder(&layer)?;
            let files = package.places.iter().flat_map(|it| listing::within(&changes.present, it));
            let files = files.map(|(path, _)| path).filter(|path| !is_cache(path));
            layer::save(&layer, &changes.top, files, package.replaces.clone())?;
            kept.push(KeptPackage { package: package.clone(), reasons, layer, is_in_checkout });
        }
        disk::write_json(&self.of_run.join("packages.json"), &kept)
    }

    pub fn kept_by_run(&self) -> Result<Vec<KeptPackage>> {
        Ok(disk::read_json(&self.of_run.join("packages.json"))?.unwrap_or_default())
    }

    /// The packages of runs that have landed, until the user installs anything in their folder.
    /// The next task of a batch needs them.
    pub fn kept_by_earlier_runs(&self) -> Result<Vec<KeptPackage>> {
        let mut kept: Vec<KeptPackage> = disk::read_json(&self.landed_file())?.unwrap_or_default();
        let mut last_installs = BTreeMap::new();
        kept.retain(|it| {
            let folder = self.checkout.top.join(&it.package.folder);
            let installed = last_installs.entry(folder).or_insert_with_key(|it| last_install(it));
            time_of(&it.layer).is_some_and(|saved| *installed <= Some(saved))
        });
        Ok(kept)
    }

    pub fn leave_to_later_runs(&self, landed: Vec<KeptPackage>) -> Result<()> {
        let mut kept = self.kept_by_earlier_runs()?;
        kept.retain(|old| landed.iter().all(|new| new.layer != old.layer));
        kept.extend(landed);
        disk::write_json(&self.landed_file(), &kept)
    }

    fn landed_file(&self) -> PathBuf {
        self.checkout.state().join("landed-packages.json")
    }
}

/// Tools keep caches among the packages, so the folder's own time says less than its entries'.
fn last_install(folder: &Path) -> Option<SystemTime> {
    let inside = folder.read_dir().into_iter().flatten().flatten().map(|it| it.path());
    let packages = inside.filter(|path| !ecosystems::is_package_cache(&path.to_string_lossy()));
    packages.filter_map(|path| time_of(&path)).max()
}

fn time_of(path: &Path) -> Option<SystemTime> {
    path.symlink_metadata().and_then(|it| it.modified()).ok()
}
