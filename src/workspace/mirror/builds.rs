//! Ignored files that were built from the checkout's code. One of them must not stand in for code
//! that has changed.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Mirror;
use super::listing::folders_above;
use crate::domain::Oid;
use crate::error::Result;
use crate::stack::{ecosystems, project, source};
use crate::{config, disk, paths};

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Build {
    pub path: String,
    /// The folder of the package that it belongs to.
    owner: String,
    /// The extensions of the files that it may be built from.
    sources: BTreeSet<String>,
    /// A bundler or a generator can make a folder from any kind of file.
    #[serde(default)]
    is_folder: bool,
    /// Its sources that had uncommitted changes when it was last written.
    uncommitted: Vec<String>,
}

impl Build {
    /// `uncommitted` are the files whose changes are older than the build.
    pub fn new(
        top: &Path,
        path: &str,
        sources: BTreeSet<String>,
        uncommitted: impl Iterator<Item = String>,
    ) -> Self {
        // A loose library is often linked from sources all over the repository.
        let is_folder = top.join(path).is_dir();
        let is_own_packages = is_folder || sources.contains(paths::extension(path));
        let mut above = folders_above(OsStr::new(path));
        let owner = above.find(|it| is_own_packages && ecosystems::is_own_package(&top.join(it)));
        let owner = owner.unwrap_or_default().to_string_lossy().into_owned();
        let build =
            Self { path: path.to_owned(), owner, sources, is_folder, uncommitted: Vec::new() };
        Self { uncommitted: uncommitted.filter(|it| build.may_come_from(it)).collect(), ..build }
    }

    fn may_come_from(&self, path: &str) -> bool {
        (self.owner.is_empty() || paths::is_below(path, &self.owner))
            && (self.sources.contains(paths::extension(path))
                || self.is_folder && is_of_unknown_use(path))
    }
}

/// Neither code in a language that a stack knows, nor docs, nor settings.
fn is_of_unknown_use(path: &str) -> bool {
    !(source::is_source_path(path)
        || project::is_docs(path)
        || project::is_manifest(path)
        || ecosystems::decides_installs(path)
        || paths::file_name(path) == config::FILE
        || path.split('/').any(|name| name.starts_with('.')))
}

/// The checkout's builds, in paths from the top.
#[derive(Default)]
pub struct Builds {
    pub all: BTreeSet<String>,
    /// Of other code than a tree that this run has tested.
    pub outdated: BTreeSet<String>,
    /// The tests were found to need them, and the build step does not make them.
    pub needed: BTreeSet<String>,
}

impl Mirror<'_> {
    /// Once `tree` is among the tested ones. `is_test` takes paths from the top.
    pub fn builds(&self, tree: &Oid, is_test: impl Fn(&str) -> bool) -> Result<Builds> {
        let Some(plan) = self.plan().filter(|it| !it.inventory.builds.is_empty()) else {
            return Ok(Builds::default());
        };
        let differences =
            self.copy.differences(plan.checkouts_tree.as_ref().unwrap_or(tree), tree)?;
        let changed = differences.iter().map(|it| String::from_utf8_lossy(&it.path).into_owned());
        let changed: Vec<_> = changed.collect();
        let is_outdated = |build: &&Build| {
            let mut paths = changed.iter().chain(&build.uncommitted);
            paths.any(|path| build.may_come_from(path) && !is_test(path))
        };
        let builds = &plan.inventory.builds;
        let all = builds.iter().map(|it| it.path.clone()).collect();
        let outdated = builds.iter().filter(is_outdated).map(|it| it.path.clone()).collect();
        let outdated = &self.add_to("outdated-builds.json", outdated)? & &all;
        Ok(Builds { all, outdated, needed: self.need_builds(BTreeSet::new())? })
    }

    /// Returns all that are needed so far.
    pub fn need_builds(&self, builds: BTreeSet<String>) -> Result<BTreeSet<String>> {
        self.add_to("needed-builds.json", builds)
    }

    fn add_to(&self, list: &str, more: BTreeSet<String>) -> Result<BTreeSet<String>> {
        let file = self.of_run.join(list);
        let known: BTreeSet<_> = disk::read_json(&file)?.unwrap_or_default();
        let all = &known | &more;
        if all != known {
            disk::write_json(&file, &all)?;
        }
        Ok(all)
    }
}
