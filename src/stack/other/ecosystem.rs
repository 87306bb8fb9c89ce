//! What the tools of all other languages install, build and cache.

use crate::pattern::Words;
use crate::process::ToolNeeds;
use crate::stack::common::ecosystem::{Builds, Caches, Ecosystem, Packages};
use crate::stack::common::vendored::Vendored;

pub const ECOSYSTEM: Ecosystem = Ecosystem {
    own_package_files: Words(""),
    files_with_paths: Words("*.toml"),
    holds_dependencies: |_, name| name == ".direnv",
    packages: Packages {
        folders: Words("Pods deps vendor"),
        lock_files: Words("*.lock"),
        vendored: &[
            Vendored { manifest: "composer.json", folder: "vendor", install: "composer install" },
            Vendored { manifest: "Gemfile", folder: "vendor", install: "bundle install" },
            Vendored { manifest: "mix.exs", folder: "deps", install: "mix deps.get" },
        ],
        ..Packages::NONE
    },
    builds: Builds {
        built_from: |file| file.is_compiled_to(Words("beam")).then_some(Words("erl ex")),
        native_sources: Words("c cc cpp cu cxx f90 h hpp m swift zig"),
        output_folders: Words(".cache build coverage dist out"),
        is_compilers_folder: |_, _| false,
    },
    caches: Caches::NONE,
    sandbox: ToolNeeds {
        user_caches: Words("ccache zig"),
        downloads: &[],
        lock_folders: Vec::new,
        temporary_option: None,
    },
};
