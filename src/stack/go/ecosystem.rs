//! What Go's tools install, build and cache.

use crate::pattern::Words;
use crate::process::ToolNeeds;
use crate::stack::common::ecosystem::{Builds, Caches, Ecosystem, Packages};
use crate::stack::common::vendored::Vendored;

pub const ECOSYSTEM: Ecosystem = Ecosystem {
    own_package_files: Words("go.mod"),
    files_with_paths: Words("*go.mod *go.work"),
    holds_dependencies: |_, _| false,
    packages: Packages {
        folders: Words("vendor"),
        vendored: &[Vendored { manifest: "go.mod", folder: "vendor", install: "go mod vendor" }],
        ..Packages::NONE
    },
    builds: Builds { native_sources: Words("go"), ..Builds::NONE },
    caches: Caches::NONE,
    sandbox: ToolNeeds {
        user_caches: Words("go-build"),
        downloads: &[
            ("GOCACHE", ".cache/go-build", &[""]),
            ("GOMODCACHE", "go/pkg/mod", &[""]),
            ("GOPATH", "go", &["pkg"]),
        ],
        lock_folders: Vec::new,
        temporary_option: None,
    },
};
