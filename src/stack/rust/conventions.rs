//! How Rust projects are laid out.

use super::syntax::Rust;
use crate::paths::stem;
use crate::pattern::Words;
use crate::stack::common::conventions::{
    Conventions, LoadUnit, Manifests, Scoping, TestStyle, Tests,
};
use crate::stack::common::placement::{Placement, package_of};
use crate::stack::common::test_paths::stem_ends_in;

pub const CONVENTIONS: Conventions = Conventions {
    language: Some(&Rust),
    unparsed_code: Words(""),
    folder_modules: Words("mod"),
    package_markers: Words(""),
    manifests: Manifests {
        files: Words("Cargo.toml"),
        even_among_tests: Words(""),
        root_markers: Words("Cargo.toml"),
        package_lists: &[],
        library_folders: Words(""),
    },
    tests: Tests {
        is_test_name: |path| Some(stem(path) == "tests" || stem_ends_in(path, &["_tests"])),
        inline_marks: Words("#[cfg(test)] #[test]"),
        declarers,
        needs_inline_tests,
        new_file,
        load_unit: |_| LoadUnit::Unknown,
        are_picked_by_name: true,
        folder_setup: None,
        shared_folder: None,
        style: TestStyle {
            naming: "method_scenario",
            fixtures: "helper functions that tests call",
            clock_name: "fake_clock",
        },
    },
    scoping: Scoping {
        injects_fixtures: true,
        imports_own_modules_by_name: true,
        own_roots: Words("super crate"),
        re_exports: &["pub mod ", "pub use "],
        harmless_statements: &["#![allow("],
        ..Scoping::PLAIN
    },
    writing_names: Words("fs File Command libc"),
    usual_commands: &["cargo build", "cargo check", "cargo nextest run", "cargo test"],
    lacks_only_own_names: |_| false,
};

/// The files that may hold the `mod` line for a file, or for a folder above it.
fn declarers(path: &str) -> Vec<String> {
    let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
    let roots =
        |folder| [".rs", "/mod.rs", "/lib.rs", "/main.rs"].map(|it| format!("{folder}{it}"));
    folders.flat_map(roots).collect()
}

/// `tests/` reaches only a library, and only through modules that are all public.
fn needs_inline_tests(path: &str, files: &[String], declarers: &[(String, String)]) -> bool {
    let sources = format!("{}src/", package_of(path, files, "Cargo.toml"));
    let within = path.strip_prefix(&sources).unwrap_or(path).trim_end_matches(".rs");
    let mut modules = within.split('/').filter(|name| !matches!(*name, "lib" | "mod"));
    let is_public =
        |name| declarers.iter().any(|(_, text)| text.contains(&format!("pub mod {name};")));
    !(files.contains(&format!("{sources}lib.rs")) && modules.all(is_public))
}

fn new_file(place: &Placement) -> String {
    format!("{}tests/{}.rs", package_of(place.target, place.files, "Cargo.toml"), place.name("_"))
}
