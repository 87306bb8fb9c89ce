//! What Rust's tools install, build and cache.

use std::path::Path;

use crate::paths::file_name;
use crate::pattern::Words;
use crate::process::ToolNeeds;
use crate::stack::common::ecosystem::{Builds, Caches, Ecosystem, Packages, lies_beside};

pub const ECOSYSTEM: Ecosystem = Ecosystem {
    own_package_files: Words("Cargo.toml"),
    // Any TOML file is searched already.
    files_with_paths: Words(""),
    holds_dependencies: |place, name| name == "target" && place.join("CACHEDIR.TAG").exists(),
    packages: Packages::NONE,
    builds: Builds { native_sources: Words("rs"), is_compilers_folder, ..Builds::NONE },
    caches: Caches::NONE,
    sandbox: ToolNeeds {
        user_caches: Words("sccache"),
        downloads: &[(
            "CARGO_HOME",
            ".cargo",
            &["registry", "git", ".package-cache", ".global-cache"],
        )],
        lock_folders: Vec::new,
        temporary_option: None,
    },
};

fn is_compilers_folder(top: &Path, folder: &str) -> bool {
    file_name(folder) == "target" && lies_beside(top, folder, "Cargo.toml")
        || top.join(folder).join(".rustc_info.json").exists()
}
