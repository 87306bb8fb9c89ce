//! What each family of tools keeps among a project's ignored files. No other part of the mirror
//! knows a tool by name.

mod compiled;
mod node;
mod python;
mod vendored;

use std::path::{Path, PathBuf};

pub(super) use compiled::is_compilers_folder;

use super::Changes;
use crate::domain::Package;
use crate::paths;

static ALL: [Ecosystem; 4] = [node::NODE, python::PYTHON, compiled::COMPILED, vendored::VENDORED];
/// Whatever code lies in one of these is built.
const BUILD_FOLDERS: &[&str] = &["_build", "build", "dist", "out"];
/// These count only if they are ignored as a whole.
const BUILD_FOLDERS_IF_IGNORED: &[&str] = &["bin", "lib", "obj"];

/// A place outside the copy, and the path from the top of its counterpart.
pub(super) type Alias = (PathBuf, PathBuf);

/// All paths are from the top.
struct Ecosystem {
    /// The names of folders that hold installed packages.
    package_folders: &'static [&'static str],
    /// The files that make a folder a package of the project's own.
    manifests: &'static [&'static str],
    /// The endings of paths that tools make again. An old one holds the checkout's code or paths.
    caches: &'static [&'static str],
    /// The same, among installed packages.
    package_caches: &'static [&'static str],
    /// Whether a folder holds packages and their programs, whatever its name.
    is_environment: fn(&Path) -> bool,
    /// The other names by which the environment in a folder below the top knows itself.
    aliases: fn(&Path, &str) -> Vec<Alias>,
    /// Whether an installer writes into this file where it is.
    holds_own_path: fn(&str) -> bool,
    /// The extensions of the sources that an ignored file may be built from.
    built_from: fn(&IgnoredFile) -> &'static [&'static str],
    /// The packages that a turn installed and did not edit, and those that they may need.
    installed: fn(&Changes) -> Vec<Package>,
    /// For a file among its packages: the package, or `Some(None)` for an installer's own record.
    package_of: fn(&str) -> Option<Option<String>>,
}

/// What an ecosystem leaves unsaid.
const NOTHING: Ecosystem = Ecosystem {
    package_folders: &[],
    manifests: &[],
    caches: &[],
    package_caches: &[],
    is_environment: |_| false,
    aliases: |_, _| Vec::new(),
    holds_own_path: |_| false,
    built_from: |_| &[],
    installed: |_| Vec::new(),
    package_of: |_| None,
};

pub(super) struct IgnoredFile<'a> {
    pub top: &'a Path,
    pub path: &'a str,
    /// The ignored folder that holds it, or the file itself.
    pub root: &'a str,
    pub is_program: bool,
}

impl IgnoredFile<'_> {
    /// The extensions of the sources that it may be built from. Empty for data.
    pub fn built_from(&self) -> impl Iterator<Item = &'static str> {
        ALL.iter().flat_map(|it| (it.built_from)(self)).copied()
    }

    fn is_in_build_folder(&self) -> bool {
        self.root.split('/').any(|part| BUILD_FOLDERS.contains(&part))
            || !self.is_loose() && BUILD_FOLDERS_IF_IGNORED.contains(&paths::file_name(self.root))
    }

    /// Whether it lies among tracked files.
    fn is_loose(&self) -> bool {
        self.root == self.path
    }
}

fn has_ending(path: &str, endings: &[&str]) -> bool {
    let mut rests = endings.iter().filter_map(|ending| path.strip_suffix(ending));
    rests.any(|rest| rest.is_empty() || rest.ends_with('/'))
}

pub(super) fn is_package_cache(path: &str) -> bool {
    ALL.iter().any(|it| has_ending(path, it.package_caches))
}

/// For a path outside installed packages.
pub(super) fn is_cache(top: &Path, path: &str, is_folder: bool) -> bool {
    ALL.iter().any(|it| has_ending(path, it.caches))
        || is_package_cache(path)
        || node::is_build_info(path)
        || is_folder && (compiled::is_dotnet_output(top, path) || is_compilers_folder(top, path))
}

pub(super) fn is_environment(folder: &Path) -> bool {
    ALL.iter().any(|it| (it.is_environment)(folder))
}

pub(super) fn aliases(top: &Path, folder: &str) -> impl Iterator<Item = Alias> {
    ALL.iter().flat_map(move |it| (it.aliases)(top, folder))
}

fn is_named_for_packages(name: &str) -> bool {
    ALL.iter().any(|it| it.package_folders.contains(&name))
}

pub(super) fn is_package_folder(top: &Path, folder: &str) -> bool {
    is_named_for_packages(paths::file_name(folder)) || is_environment(&top.join(folder))
}

/// Judges by the path alone, so an environment's programs do not count.
pub(super) fn is_among_packages(path: &str) -> bool {
    paths::folder(path).split('/').any(is_named_for_packages)
}

pub(super) fn has_manifest(folder: &Path) -> bool {
    ALL.iter().flat_map(|it| it.manifests).any(|name| folder.join(name).exists())
}

pub(super) fn holds_own_path(path: &str) -> bool {
    ALL.iter().any(|it| (it.holds_own_path)(path))
}

pub(super) fn installed(changes: &Changes) -> Vec<Package> {
    ALL.iter().flat_map(|it| (it.installed)(changes)).collect()
}

/// What a person would call the package of `path`. `None` for an installer's own record.
pub(super) fn package_of(path: &str) -> Option<String> {
    ALL.iter().find_map(|it| (it.package_of)(path)).unwrap_or_else(|| Some(path.to_owned()))
}
