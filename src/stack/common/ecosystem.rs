//! What a stack's tools install, build and cache. Paths are from the top of the checkout.

use std::path::{Path, PathBuf};

use super::changes::IgnoredChanges;
use super::vendored::Vendored;
use crate::domain::{Package, Requirement};
use crate::harness::Site;
use crate::paths;
use crate::pattern::Words;
use crate::process::ToolNeeds;

/// Whatever code lies in one of these is built.
const BUILD_FOLDERS: Words = Words("_build build dist out");
/// These count only if they are ignored as a whole.
const BUILD_FOLDERS_IF_IGNORED: Words = Words("bin lib obj");

/// A place outside the copy, and the path from the top of its counterpart.
pub type Alias = (PathBuf, PathBuf);
/// A requirement, and the words in which a manifest gives it.
pub type Declaration = (Requirement, String);

pub struct Ecosystem {
    /// The files that make a folder a package of the project's own.
    pub own_package_files: Words,
    /// Git's patterns for the files that can name a folder beside the checkout.
    pub files_with_paths: Words,
    /// Whether what lies at this path, with this name, holds dependencies. No commit takes it in.
    pub holds_dependencies: fn(&Path, &str) -> bool,
    pub packages: Packages,
    pub builds: Builds,
    pub caches: Caches,
    pub sandbox: ToolNeeds,
}

/// Other people's code that is installed within the project.
pub struct Packages {
    /// The names of the folders that hold it.
    pub folders: Words,
    pub lock_files: Words,
    pub vendored: &'static [Vendored],
    /// For packages that can be told apart.
    pub layout: Option<PackageLayout>,
    pub environments: Option<Environments>,
}

impl Packages {
    pub const NONE: Self = Self {
        folders: Words(""),
        lock_files: Words(""),
        vendored: &[],
        layout: None,
        environments: None,
    };
}

pub struct PackageLayout {
    pub is_manifest: fn(&str) -> bool,
    /// From a manifest's path and text.
    pub declarations: fn(&str, &str) -> Vec<Declaration>,
    /// The packages that a turn installed and did not edit, and those that they may need.
    pub installed: fn(&dyn IgnoredChanges) -> Vec<Package>,
    /// For a file among its packages: the package, or `Some(None)` for an installer's own record.
    pub package_of: fn(&str) -> Option<Option<String>>,
    /// Whether an installer writes into this file where it is.
    pub holds_own_path: fn(&str) -> bool,
    /// For packages that keep no record of their own, by which an edit could be told.
    pub fresh_install: Option<FreshInstall>,
}

pub struct FreshInstall {
    /// What installs all that this folder of a new clone declares: first as CI would, then
    /// without scripts and whatever the lock file lacks.
    pub commands: fn(&Path) -> [&'static str; 2],
    /// The installer's settings, which git often ignores for the tokens in them.
    pub settings: Words,
    /// They make it give up at once when it is offline.
    pub variables: &'static [(&'static str, &'static str)],
    /// Whether the package in the first folder is as the fresh one in the second, if that is known.
    pub is_same: fn(&Path, &Path) -> Option<bool>,
}

/// Folders that hold packages and their programs, whatever their name.
pub struct Environments {
    pub is_environment: fn(&Path) -> bool,
    /// The folders in one that change when a package is installed.
    pub package_folders: fn(&Path) -> Vec<PathBuf>,
    /// The other names by which the one in a folder below the top knows itself.
    pub aliases: fn(&Path, &str) -> Vec<Alias>,
    /// The project's own, if it lies outside the site, and the free name in the project root under
    /// which a copy of it would be found first.
    pub outside: fn(&Site) -> Option<(PathBuf, &'static str)>,
}

pub struct Builds {
    /// The extensions of the sources that an ignored file may be built from.
    pub built_from: fn(&IgnoredFile) -> Option<Words>,
    /// The extensions of the sources that go into native programs and libraries.
    pub native_sources: Words,
    /// The names of ignored folders that hold output, and nothing that a test depends on.
    pub output_folders: Words,
    /// Whether a compiler keeps track of its own work in this folder below the top.
    pub is_compilers_folder: fn(&Path, &str) -> bool,
}

impl Builds {
    pub const NONE: Self = Self {
        built_from: |_| None,
        native_sources: Words(""),
        output_folders: Words(""),
        is_compilers_folder: |_, _| false,
    };
}

/// What tools make again. An old one holds the checkout's code or paths.
pub struct Caches {
    /// Names that no commit takes in, even where the project forgot to ignore them.
    pub never_committed: Words,
    /// The endings of the paths of other caches.
    pub endings: Words,
    /// The endings of those that also lie among installed packages.
    pub among_packages: Words,
    /// For those that no ending tells: from the top, a path and whether that is a folder.
    pub is_cache: fn(&Path, &str, bool) -> bool,
}

impl Caches {
    pub const NONE: Self = Self {
        never_committed: Words(""),
        endings: Words(""),
        among_packages: Words(""),
        is_cache: |_, _, _| false,
    };
}

pub struct IgnoredFile<'a> {
    pub top: &'a Path,
    pub path: &'a str,
    /// The ignored folder that holds it, or the file itself.
    pub root: &'a str,
    pub is_program: bool,
}

impl IgnoredFile<'_> {
    pub fn is_in_build_folder(&self) -> bool {
        self.root.split('/').any(|part| BUILD_FOLDERS.has(part))
            || !self.is_loose() && BUILD_FOLDERS_IF_IGNORED.has(paths::file_name(self.root))
    }

    /// Whether it lies among tracked files.
    pub fn is_loose(&self) -> bool {
        self.root == self.path
    }

    /// Whether it has one of `extensions`, and lies where a compiler would put it.
    pub fn is_compiled_to(&self, extensions: Words) -> bool {
        extensions.has(paths::extension(self.path)) && self.is_placed_like_a_build()
    }

    pub fn is_native(&self) -> bool {
        self.is_compiled_to(Words("a dll dylib exe node o so wasm"))
            || self.is_program
                && paths::extension(self.path).is_empty()
                && self.is_placed_like_a_build()
    }

    fn is_placed_like_a_build(&self) -> bool {
        self.is_loose() || self.is_in_build_folder()
    }
}

/// Whether the folder that holds `path` has a file called `name`.
pub fn lies_beside(top: &Path, path: &str, name: &str) -> bool {
    top.join(paths::folder(path)).join(name).exists()
}
