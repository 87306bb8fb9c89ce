//! What JavaScript's tools install, build and cache.

use super::{declared, installed};
use crate::paths;
use crate::pattern::Words;
use crate::process::ToolNeeds;
use crate::stack::common::ecosystem::{
    Builds, Caches, Ecosystem, FreshInstall, IgnoredFile, PackageLayout, Packages,
};

pub const ECOSYSTEM: Ecosystem = Ecosystem {
    own_package_files: Words("package.json"),
    files_with_paths: Words("*package.json *pnpm-workspace.yaml *tsconfig*.json"),
    holds_dependencies: |_, name| name == "node_modules",
    packages: Packages {
        folders: Words(".yarn bower_components node_modules"),
        lock_files: Words("npm-shrinkwrap.json package-lock.json pnpm-lock.yaml"),
        layout: Some(PackageLayout {
            is_manifest: declared::is_manifest,
            declarations: |_, text| declared::declarations(text),
            installed: installed::packages,
            package_of: installed::package_of,
            holds_own_path: installed::holds_own_path,
            fresh_install: Some(FreshInstall {
                commands: installed::fresh_installs,
                settings: Words(".env .npmrc .yarnrc .yarnrc.yml bunfig.toml"),
                variables: &[
                    ("npm_config_fetch_retries", "0"),
                    ("npm_config_update_notifier", "false"),
                    ("pnpm_config_fetch_retries", "0"),
                    ("YARN_HTTP_RETRY", "0"),
                ],
                is_same: installed::is_as_fresh,
            }),
        }),
        ..Packages::NONE
    },
    builds: Builds { built_from, output_folders: Words(".next"), ..Builds::NONE },
    caches: Caches {
        never_committed: Words(""),
        endings: Words(
            ".angular/cache .eslintcache .next/cache .next/dev .nx .nyc_output .parcel-cache \
             .pnp.cjs .pnp.data.json .pnp.loader.mjs .pnpm-store .turbo lcov-report",
        ),
        among_packages: Words(
            ".yarn/install-state.gz .yarn/unplugged node_modules/.cache node_modules/.tmp \
             node_modules/.vite node_modules/.vite-temp node_modules/.vitest",
        ),
        // With it, `tsc` would take a build for done that the copy goes without.
        is_cache: |_, path, _| path.ends_with(".tsbuildinfo"),
    },
    sandbox: ToolNeeds {
        user_caches: Words("deno node pnpm yarn"),
        downloads: &[
            ("XDG_DATA_HOME", ".local/share", &["pnpm/store"]),
            ("BUN_INSTALL", ".bun", &["install/cache"]),
            ("YARN_GLOBAL_FOLDER", ".yarn/berry", &[""]),
            ("npm_config_cache", ".npm", &[""]),
        ],
        lock_folders: Vec::new,
        temporary_option: None,
    },
};

const BUILD_FOLDERS: Words = Words(".next .output cjs es esm");
const SCRIPTS: Words = Words("cjs js mjs");
const COMPILED_TO_SCRIPTS: Words = Words("coffee cts jsx mts ts tsx");
const SOURCES: Words =
    Words("cjs coffee css cts elm graphql html js json jsx mjs mts res svelte ts tsx vue");

fn built_from(file: &IgnoredFile) -> Option<Words> {
    let has_source_beside = || {
        let exists = |extension| file.top.join(file.path).with_extension(extension).exists();
        file.top.join(format!("{}.map", file.path)).exists()
            || file.is_loose() && COMPILED_TO_SCRIPTS.iter().any(exists)
    };
    let is_built = SCRIPTS.has(paths::extension(file.path))
        && (file.is_in_build_folder()
            || BUILD_FOLDERS.has(paths::file_name(file.root))
            || has_source_beside());
    is_built.then_some(SOURCES)
}
