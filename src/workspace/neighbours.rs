//! Folders beside the checkout that its manifests name, such as a library at `../shared`.

use std::path::{Component, Path};

use super::Workspace;
use crate::disk;
use crate::domain::Oid;
use crate::error::Result;

const MANIFESTS: &[&str] = &[
    "*.csproj",
    "*.fsproj",
    "*.gradle",
    "*.gradle.kts",
    "*.props",
    "*.sln",
    "*.slnx",
    "*.toml",
    "*go.mod",
    "*go.work",
    "*package.json",
    "*pnpm-workspace.yaml",
    "*pom.xml",
    "*requirements*.txt",
    "*tsconfig*.json",
];
const UPWARD_PATH: &str = r"(\.\.[/\\])+[[:alnum:]_@.-]+";
/// A copy has this many folders of its own above it.
const MOST_LEVELS: usize = 2;

impl Workspace {
    /// An agent may have declared another, in a manifest that differs between the two trees.
    pub(super) fn link_new_neighbours(&self, last: &Oid, shown: &Oid) -> Result<()> {
        let endings = || MANIFESTS.iter().filter_map(|pattern| pattern.rsplit('*').next());
        let changed = self.repo.changed_paths(last, shown)?;
        if changed.iter().any(|path| endings().any(|ending| path.ends_with(ending))) {
            self.link_neighbours()?;
        }
        Ok(())
    }

    /// Links them beside the copy. They are no part of the repository, so nothing judges them.
    pub(super) fn link_neighbours(&self) -> Result<()> {
        let search = ["--no-literal-pathspecs", "grep", "--cached", "-z", "-o", "-I", "-E"];
        let plainly = ["--no-color", "--no-line-number", "--no-column", UPWARD_PATH, "--"];
        let hits = self.repo.git.call(&search).args(plainly).args(MANIFESTS).answer()?;
        for (manifest, path) in
            hits.iter().flat_map(|it| it.lines()).filter_map(|it| it.split_once('\0'))
        {
            let path = path.replace('\\', "/");
            let ups =
                Path::new(&path).components().filter(|it| *it == Component::ParentDir).count();
            let levels = ups.saturating_sub(manifest.matches('/').count());
            let beside =
                |top: &Path| Some(top.ancestors().nth(levels)?.join(Path::new(&path).file_name()?));
            if let (1..=MOST_LEVELS, Some(original), Some(link)) =
                (levels, beside(&self.checkout.top), beside(&self.repo.top))
                && original.exists()
                && !self.checkout.top.starts_with(&original)
                && link.symlink_metadata().is_err()
            {
                // Another task of a batch may be making the same link.
                disk::link(&original, &link)
                    .or_else(|error| link.exists().then_some(()).ok_or(error))?;
            }
        }
        Ok(())
    }
}
