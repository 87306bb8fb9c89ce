//! What is known of projects in languages that are not parsed.

use crate::paths::{extension, stem};
use crate::pattern::Words;
use crate::stack::common::conventions::{
    Conventions, LoadUnit, Manifests, PackageList, Scoping, TestStyle, Tests,
};
use crate::stack::common::placement::Placement;
use crate::stack::common::test_paths::{DATA_FOLDERS, is_in, stem_ends_in};

pub const CONVENTIONS: Conventions = Conventions {
    language: None,
    unparsed_code: Words(""),
    folder_modules: Words(""),
    package_markers: Words(""),
    manifests: Manifests {
        files: Words(
            "*.lock .gitignore CMakeLists.txt Gemfile Package.swift composer.json meson.build \
             mix.exs pubspec.yaml",
        ),
        even_among_tests: Words(""),
        root_markers: Words(""),
        package_lists: &[(Words("*.toml"), PackageList::TomlTables)],
        library_folders: Words(""),
    },
    tests: Tests {
        is_test_name,
        inline_marks: Words(""),
        declarers: |_| Vec::new(),
        needs_inline_tests: |_, _, _| false,
        new_file,
        load_unit: |_| LoadUnit::Unknown,
        are_picked_by_name: false,
        folder_setup: None,
        shared_folder: None,
        style: TestStyle {
            naming: "a sentence about the outcome",
            fixtures: "helper functions that tests call",
            clock_name: "fakeClock",
        },
    },
    scoping: Scoping::PLAIN,
    writing_names: Words("rm rmdir unlink truncate delete Delete save Save execute"),
    usual_commands: &[],
    lacks_only_own_names: |_| false,
};

/// The extensions of their code.
pub const CODE: Words = Words(
    "adb ads asm bash bats c cc clj cljc cljs cpp cr cu cxx d dart el elm erl ex exs f90 fs \
     gd gleam groovy h hh hpp hrl hs jl kt lisp lua m ml mli mm nim pas php pl pm ps1 psm1 \
     purs pyx R r rb rkt scala scm sh sol sql sv svelte swift t tcl v vb vhd vue zig zsh",
);

fn is_test_name(path: &str) -> Option<bool> {
    CODE.has(extension(path)).then(|| {
        is_in(DATA_FOLDERS, path)
            || is_in(Words("spec specs t"), path) && !is_in_sources(path)
            || matches!(extension(path), "bats" | "t")
            || stem(path).starts_with("test_")
            || stem_ends_in(path, &["_test", "_tests", "_spec", "_unittest", ".Tests"])
    })
}

/// Below one of these, a folder called `spec` is about a specification.
fn is_in_sources(path: &str) -> bool {
    let mut above = path.split('/').take_while(|folder| !folder.starts_with("spec"));
    is_in(Words("spec specs"), path) && above.any(|folder| matches!(folder, "src" | "lib"))
}

fn new_file(place: &Placement) -> String {
    let folder = place.usual_folder().unwrap_or("tests/");
    format!("{folder}{}_test.{}", place.name("_"), extension(place.target))
}
