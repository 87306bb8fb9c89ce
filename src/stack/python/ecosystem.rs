//! What Python's tools install, build and cache.

use std::fs;
use std::path::{Path, PathBuf};

use super::{declared, installed, runner};
use crate::pattern::Words;
use crate::process::ToolNeeds;
use crate::stack::common::ecosystem::{
    Alias, Builds, Caches, Ecosystem, Environments, IgnoredFile, PackageLayout, Packages,
};

pub const ECOSYSTEM: Ecosystem = Ecosystem {
    own_package_files: declared::PROJECT_FILES,
    files_with_paths: Words("*requirements*.txt"),
    holds_dependencies,
    packages: Packages {
        folders: Words(installed::FOLDER),
        layout: Some(PackageLayout {
            is_manifest: declared::is_manifest,
            declarations: declared::declarations,
            installed: installed::packages,
            package_of: installed::package_of,
            holds_own_path: installed::holds_own_path,
            fresh_install: None,
        }),
        environments: Some(Environments {
            is_environment,
            package_folders,
            aliases,
            outside: runner::outside_environment,
        }),
        ..Packages::NONE
    },
    builds: Builds { built_from, native_sources: Words("pxd pyx"), ..Builds::NONE },
    caches: Caches {
        never_committed: Words(
            ".coverage .hypothesis .mypy_cache .pytest_cache .ruff_cache __pycache__",
        ),
        endings: Words(".nox .tox htmlcov"),
        among_packages: Words("__pycache__"),
        is_cache: |_, _, _| false,
    },
    sandbox: ToolNeeds {
        user_caches: Words("pip uv"),
        downloads: &[("UV_CACHE_DIR", ".cache/uv", &[""])],
        lock_folders: Vec::new,
        temporary_option: None,
    },
};

fn holds_dependencies(place: &Path, name: &str) -> bool {
    matches!(name, ".nox" | ".tox" | ".venv")
        || name.ends_with(".egg-info")
        || name.ends_with("env") && place.join("pyvenv.cfg").exists()
}

fn is_environment(folder: &Path) -> bool {
    folder.join("pyvenv.cfg").exists() || folder.join("conda-meta").exists()
}

/// An environment that was made through a link to the checkout knows itself by that name.
fn aliases(top: &Path, folder: &str) -> Vec<Alias> {
    let own = top.join(folder);
    let is_same = |one: &Path, other: &Path| {
        one != other && one.canonicalize().is_ok_and(|it| Some(it) == other.canonicalize().ok())
    };
    let script = fs::read_to_string(own.join("bin/activate")).unwrap_or_default();
    let values = script.lines().filter_map(|line| line.split_once("VIRTUAL_ENV="));
    let mut names = values.map(|(_, value)| PathBuf::from(value.trim().trim_matches(['"', '\''])));
    let alias = names.find(|name| name.is_absolute() && is_same(name, &own));
    let depth = Path::new(folder).components().count();
    let above = alias.as_ref().and_then(|it| it.ancestors().nth(depth));
    let above = above.filter(|it| is_same(it, top)).map(|it| (it.to_owned(), PathBuf::new()));
    alias.map(|it| (it, folder.into())).into_iter().chain(above).collect()
}

fn package_folders(environment: &Path) -> Vec<PathBuf> {
    let versions = fs::read_dir(environment.join("lib")).into_iter().flatten().flatten();
    versions.map(|it| it.path().join(installed::FOLDER)).collect()
}

fn built_from(file: &IgnoredFile) -> Option<Words> {
    (file.path.ends_with(".py") && file.is_in_build_folder()).then_some(Words("py"))
}
