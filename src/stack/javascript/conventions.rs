//! How JavaScript and TypeScript projects are laid out.

use super::spec_folder;
use super::syntax::JavaScript;
use crate::paths::{extension, stem};
use crate::pattern::Words;
use crate::stack::common::conventions::{
    Conventions, LoadUnit, Manifests, PackageList, Scoping, TestStyle, Tests,
};
use crate::stack::common::placement::{Placement, folder_of};
use crate::stack::common::test_paths::stem_ends_in;

pub const CONVENTIONS: Conventions = Conventions {
    language: Some(&JavaScript),
    unparsed_code: Words(""),
    folder_modules: Words("index"),
    package_markers: Words(""),
    manifests: Manifests {
        files: Words(
            "bun.lockb npm-shrinkwrap.json package-lock.json package.json pnpm-lock.yaml \
             pnpm-workspace.yaml",
        ),
        even_among_tests: Words(""),
        root_markers: Words("package.json pnpm-workspace.yaml"),
        package_lists: &[(Words("package.json"), PackageList::JsonTables)],
        library_folders: Words("node_modules"),
    },
    tests: Tests {
        is_test_name,
        inline_marks: Words("import.meta.vitest"),
        declarers: |_| Vec::new(),
        needs_inline_tests: |_, _, _| false,
        new_file,
        load_unit: |_| LoadUnit::Unknown,
        are_picked_by_name: true,
        folder_setup: None,
        shared_folder: Some(spec_folder::FOLDER),
        style: TestStyle {
            naming: "a sentence about the outcome",
            fixtures: "helper functions that tests call",
            clock_name: "fakeClock",
        },
    },
    scoping: Scoping {
        imports_any_name: true,
        re_exports: &["export {", "export *", "module.exports"],
        harmless_statements: &["\"use strict\""],
        ..Scoping::PLAIN
    },
    writing_names: Words("fs child_process execa shelljs rimraf del Bun Deno"),
    usual_commands: &[
        "bun test",
        "node --test",
        "npm test",
        "npx --no -- jest",
        "npx --no -- mocha",
        "npx --no -- vitest",
        "pnpm test",
        "yarn test",
    ],
    lacks_only_own_names,
};

/// TypeScript's codes for an export, member, argument or property that does not exist yet, and
/// for what follows from that.
const MISSING_IN_TYPESCRIPT: &[&str] = &[
    "TS2305", "TS2306", "TS2339", "TS2353", "TS2459", "TS2551", "TS2554", "TS2614", "TS2724",
    "TS7006",
];

fn is_test_name(path: &str) -> Option<bool> {
    let endings = [".test", ".spec", "_test", "-test", "_spec", "-spec", ".test-d"];
    let is_marked = stem(path).starts_with("test-") && !stem(path).contains('.');
    Some(is_marked || stem_ends_in(path, &endings) || matches!(stem(path), "test" | "tests"))
}

fn new_file(place: &Placement) -> String {
    let mark = if place.tests.iter().any(|it| it.contains(".spec.")) { "spec" } else { "test" };
    let is_beside_code =
        |it: &&str| !CONVENTIONS.is_test_path(&format!("{}code.js", folder_of(it)));
    let apart = place.usual_folder().filter(|_| !place.tests.iter().any(is_beside_code));
    let folder = apart.unwrap_or(folder_of(place.target));
    format!("{folder}{}.{mark}.{}", place.name("-"), extension(place.target))
}

fn lacks_only_own_names(output: &str) -> bool {
    let is_missing = |error: &str| {
        MISSING_IN_TYPESCRIPT.iter().any(|code| error.starts_with(code.trim_start_matches("TS")))
            || error.starts_with("2307") && error.contains("module '.")
    };
    let mut errors = output.lines().filter_map(|line| line.split_once("error TS")).peekable();
    errors.peek().is_some() && errors.all(|(_, error)| is_missing(error))
}
