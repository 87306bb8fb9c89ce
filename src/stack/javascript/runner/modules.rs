//! Whose a module is: the project's, an installed package's, or nobody's.

use std::path::{Path, PathBuf};

use super::package::Package;
use crate::harness::Site;

#[derive(Debug, PartialEq, Eq)]
pub enum Owner {
    Project,
    Library,
    /// The package that would have to be installed.
    Nobody(String),
}

pub struct Modules {
    package: Package,
    /// The tree under test, and the checkout that a worktree's links lead to.
    trees: Vec<PathBuf>,
    /// The text of the files that can declare an alias.
    aliases: String,
}

impl Modules {
    pub fn of(site: &Site) -> Self {
        let package = Package::at(site.root);
        let can_alias = |name: &String| {
            ["tsconfig", "jsconfig", "vite", "jest.", "babel.", ".babelrc"]
                .iter()
                .any(|start| name.starts_with(start))
        };
        let files = package.entries().filter(can_alias).filter_map(|name| package.read(&name));
        let aliases = files.chain(package.manifest.get("jest").map(ToString::to_string)).collect();
        let trees = [site.top].into_iter().chain(site.origin).map(Path::to_owned).collect();
        Self { package, trees, aliases }
    }

    pub fn root(&self) -> &Path {
        &self.package.root
    }

    pub fn owner(&self, specifier: &str, builtins: &[String]) -> Owner {
        let specifier = specifier.trim_start_matches("file://");
        if specifier.starts_with('/') {
            return self.owner_of_path(Path::new(specifier));
        }
        let parts = if specifier.starts_with('@') && !specifier.starts_with("@/") { 2 } else { 1 };
        let name = specifier.split('/').take(parts).collect::<Vec<_>>().join("/");
        if name.starts_with(['.', '#', '~', '$'])
            || name == "@"
            || self.package.field("name") == Some(&name)
        {
            Owner::Project
        } else if name.contains(':') || builtins.contains(&name) {
            Owner::Library
        } else if let Some(folder) = self.package.installed(&name) {
            self.owner_of_path(&folder)
        } else if self.package.depends_on(&name) && self.package.needs_yarn() {
            Owner::Library
        } else if !self.package.depends_on(&name) && self.is_alias(specifier) {
            Owner::Project
        } else {
            Owner::Nobody(name)
        }
    }

    fn owner_of_path(&self, path: &Path) -> Owner {
        let mut inside = self.trees.iter().filter_map(|tree| path.strip_prefix(tree).ok());
        let is_own = inside.any(|path| path.iter().all(|part| part != "node_modules"));
        if is_own { Owner::Project } else { Owner::Library }
    }

    /// Whether its first part is a folder of the project, or a key in a table of aliases.
    fn is_alias(&self, specifier: &str) -> bool {
        let first = specifier.split('/').next().unwrap_or_default();
        let is_folder = ["", "src"].iter().any(|base| self.root().join(base).join(first).is_dir());
        let is_key = self.aliases.match_indices(first).any(|(at, _)| {
            let (before, rest) = self.aliases.split_at(at);
            let after = rest.strip_prefix(first).unwrap_or_default();
            let opens = before.ends_with(['"', '\'', '^', ' ', '\t', '{']);
            let is_found = before.trim_end_matches(['"', '\'', ' ']).ends_with("find:");
            let closes = [
                "/*",
                "/(",
                "\\/",
                "$",
                "\":",
                "':",
                "/':",
                "/\":",
                ": path",
                ": resolve",
                ": fileURL",
            ];
            opens && (is_found || closes.iter().any(|mark| after.starts_with(mark)))
        });
        is_folder || is_key
    }
}
