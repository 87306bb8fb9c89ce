//! Questions about what tools install, build and cache. Paths are from the top of the checkout.

use std::path::{Path, PathBuf};

use super::common::changes::IgnoredChanges;
use super::common::ecosystem::{
    Alias, Declaration, Ecosystem, Environments, FreshInstall, IgnoredFile, PackageLayout,
};
use super::common::vendored::Vendored;
use super::{list, runner};
use crate::domain::Package;
use crate::harness::Site;
use crate::paths;
use crate::pattern::Words;
use crate::process::ToolNeeds;

fn all() -> impl Iterator<Item = &'static Ecosystem> {
    list::all().map(|stack| stack.ecosystem)
}

fn layouts() -> impl Iterator<Item = &'static PackageLayout> {
    all().filter_map(|it| it.packages.layout.as_ref())
}

fn environments() -> impl Iterator<Item = &'static Environments> {
    all().filter_map(|it| it.packages.environments.as_ref())
}

fn vendored() -> impl Iterator<Item = &'static Vendored> {
    all().flat_map(|it| it.packages.vendored)
}

pub fn sandbox_needs() -> Vec<&'static ToolNeeds> {
    all().map(|it| &it.sandbox).collect()
}

/// The extensions of the sources that `file` may be built from. Empty for data.
pub fn built_from(file: &IgnoredFile) -> Vec<&'static str> {
    let is_native = file.is_native();
    let native = all().filter(|_| is_native).map(|it| it.builds.native_sources);
    all()
        .filter_map(|it| (it.builds.built_from)(file))
        .chain(native)
        .flat_map(Words::iter)
        .collect()
}

pub fn is_output_folder(name: &str) -> bool {
    all().any(|it| it.builds.output_folders.has(name))
}

/// A folder in which a compiler keeps track of its own work. Each copy has one of its own.
pub fn is_compilers_folder(top: &Path, folder: &str) -> bool {
    all().any(|it| (it.builds.is_compilers_folder)(top, folder))
}

fn has_ending(path: &str, endings: Words) -> bool {
    let mut rests = endings.iter().filter_map(|ending| path.strip_suffix(ending));
    rests.any(|rest| rest.is_empty() || rest.ends_with('/'))
}

pub fn is_never_committed(name: &str) -> bool {
    all().any(|it| it.caches.never_committed.has(name))
}

pub fn is_package_cache(path: &str) -> bool {
    all().any(|it| has_ending(path, it.caches.among_packages))
}

/// For a path outside installed packages.
pub fn is_cache(top: &Path, path: &str, is_folder: bool) -> bool {
    all()
        .any(|it| has_ending(path, it.caches.endings) || (it.caches.is_cache)(top, path, is_folder))
        || is_never_committed(paths::file_name(path))
        || is_package_cache(path)
        || is_folder && is_compilers_folder(top, path)
}

pub fn holds_dependencies(top: &Path, path: &str) -> bool {
    let (place, name) = (top.join(path), paths::file_name(path.trim_end_matches('/')));
    all().any(|it| (it.holds_dependencies)(&place, name))
}

pub fn is_environment(folder: &Path) -> bool {
    environments().any(|it| (it.is_environment)(folder))
}

/// The folders that change when a package is installed into `folder`, which holds dependencies.
pub fn changed_by_installs(folder: PathBuf) -> Vec<PathBuf> {
    let mut folders: Vec<_> = environments().flat_map(|it| (it.package_folders)(&folder)).collect();
    folders.push(folder);
    folders
}

/// As [`Environments::outside`] says.
pub fn outside_environment(site: &Site) -> Option<(PathBuf, &'static str)> {
    list::all().find_map(|stack| {
        let outside = stack.ecosystem.packages.environments.as_ref()?.outside;
        stack.runners.iter().any(|kind| runner::fits(kind, site)).then(|| outside(site))?
    })
}

pub fn aliases(top: &Path, folder: &str) -> impl Iterator<Item = Alias> {
    environments().flat_map(move |it| (it.aliases)(top, folder))
}

fn is_named_for_packages(name: &str) -> bool {
    all().any(|it| it.packages.folders.has(name))
}

pub fn is_package_folder(top: &Path, folder: &str) -> bool {
    is_named_for_packages(paths::file_name(folder)) || is_environment(&top.join(folder))
}

/// Judges by the path alone, so an environment's programs do not count.
pub fn is_among_packages(path: &str) -> bool {
    paths::folder(path).split('/').any(is_named_for_packages)
}

pub fn is_own_package(folder: &Path) -> bool {
    all().flat_map(|it| it.own_package_files.iter()).any(|name| folder.join(name).exists())
}

/// Git's patterns for the files that can name a folder beside the checkout.
pub fn files_with_paths() -> impl Iterator<Item = &'static str> {
    all().flat_map(|it| it.files_with_paths.iter())
}

pub fn holds_own_path(path: &str) -> bool {
    layouts().any(|it| (it.holds_own_path)(path))
}

pub fn installed(changes: &dyn IgnoredChanges) -> Vec<Package> {
    let single = layouts().flat_map(|it| (it.installed)(changes));
    single.chain(vendored().flat_map(|it| it.installed(changes))).collect()
}

/// What a person would call the package of `path`. `None` for an installer's own record.
pub fn package_of(path: &str) -> Option<String> {
    // Where one stack's packages lie within another's, the later stack answers.
    let answer = layouts().filter_map(|it| (it.package_of)(path)).last();
    answer.unwrap_or_else(|| Some(path.to_owned()))
}

/// How to tell whether the package at `place` was edited, if its files do not show it.
pub fn fresh_install(place: &str) -> Option<&'static FreshInstall> {
    layouts().filter(|it| (it.package_of)(place).is_some()).last()?.fresh_install.as_ref()
}

pub fn is_lock_file(path: &str) -> bool {
    all().any(|it| it.packages.lock_files.has_file(path))
}

/// Whether `path` decides what a fresh install puts into the project.
pub fn decides_installs(path: &str) -> bool {
    layouts().any(|it| (it.is_manifest)(path))
        || is_lock_file(path)
        || vendored().any(|it| it.manifest == paths::file_name(path))
}

/// Empty for a manifest of which it only counts whether it has changed.
pub fn declarations(path: &str, text: &str) -> Vec<Declaration> {
    let layout = layouts().find(|it| (it.is_manifest)(path));
    layout.map(|it| (it.declarations)(path, text)).unwrap_or_default()
}
