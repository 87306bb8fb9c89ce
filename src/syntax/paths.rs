//! What a path says about a file.

use super::language::Words;
use crate::paths::extension;

pub const TEST_FOLDERS: Words = Words(
    "test tests __test__ __tests__ __snapshots__ __mocks__ __fixtures__ testdata test_data \
     test-data test_fixtures test-fixtures unittests unit_tests integration_tests e2e_tests \
     proptest-regressions",
);
/// These hold expected output, unless the file is code.
const DATA_FOLDERS: Words = Words("golden goldens");
const SOURCE_SET_FOLDERS: Words = Words("java kotlin groovy scala");
const TEST_EXTENSIONS: Words = Words("snap ambr golden snapshot");
pub const SCRIPT_EXTENSIONS: Words = Words("js jsx mjs cjs ts tsx mts cts");
pub const OTHER_CODE: Words = Words(
    "adb ads asm bash bats c cc clj cljc cljs cpp cr cu cxx d dart el elm erl ex exs f90 fs \
     gd gleam groovy h hh hpp hrl hs jl kt lisp lua m ml mli mm nim pas php pl pm ps1 psm1 \
     purs pyx R r rb rkt scala scm sh sol sql sv svelte swift t tcl v vb vhd vue zig zsh",
);

/// `fixtures/`, `testing/` and `snapshots/` are left out, since products ship folders so named.
pub fn is_test(path: &str) -> bool {
    if let Some(is_test) = by_source_set(path) {
        return is_test;
    }
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let is_in = |names: Words| folders.split('/').any(|folder| names.has(&folder.to_lowercase()));
    let extension = extension(name);
    let stem = name.strip_suffix(extension).unwrap_or(name).trim_end_matches('.');
    let ends_in = |suffixes: &[&str]| suffixes.iter().any(|suffix| stem.ends_with(suffix));
    is_in(TEST_FOLDERS)
        || folders.split('/').any(names_a_test_project)
        || match extension {
            "py" => {
                stem.starts_with("test_")
                    || ends_in(&["_test", "_tests"])
                    || matches!(stem, "test" | "tests" | "conftest")
            }
            "cs" => ends_in(&["Tests"]),
            "go" => ends_in(&["_test"]),
            "rs" => stem == "tests" || ends_in(&["_tests"]),
            _ if SCRIPT_EXTENSIONS.has(extension) => {
                ends_in(&[".test", ".spec", "_test", "-test", "_spec", "-spec", ".test-d"])
                    || matches!(stem, "test" | "tests")
                    || (stem.starts_with("test-") && !stem.contains('.'))
            }
            _ if OTHER_CODE.has(extension) => {
                is_in(DATA_FOLDERS)
                    || is_in(Words("spec specs t"))
                    || matches!(extension, "bats" | "t")
                    || stem.starts_with("test_")
                    || ends_in(&["_test", "_tests", "_spec", "_unittest", ".Tests"])
            }
            _ => {
                TEST_EXTENSIONS.has(extension) || is_in(DATA_FOLDERS) || name.ends_with(".snap.new")
            }
        }
}

/// As .NET has it: `Shop.Tests`, `Shop.Tests.Unit`, `Shop.Specs`, `IntegrationTests`.
fn names_a_test_project(folder: &str) -> bool {
    let mut later_words = folder.split('.').skip(1);
    folder.ends_with("Tests")
        || later_words.any(|word| matches!(word, "Test" | "Tests" | "UnitTest" | "Specs"))
}

/// In Maven's and Gradle's `src/SET/java`, the set decides, and a package may have any name.
fn by_source_set(path: &str) -> Option<bool> {
    let parts: Vec<_> = path.split('/').collect();
    let is_set = |it: &[&str]| {
        it[0] == "src" && (SOURCE_SET_FOLDERS.has(it[2]) || holds_test_resources(it[1], it[2]))
    };
    let start = parts.windows(3).position(is_set)?;
    let set = parts[start + 1];
    let is_in_tests = parts[..start].iter().any(|folder| TEST_FOLDERS.has(folder));
    Some(is_in_tests || set == "it" || set.to_lowercase().contains("test"))
}

/// Any language has folders called `resources`, so the name of the set has to be plain.
fn holds_test_resources(set: &str, folder: &str) -> bool {
    folder == "resources"
        && (matches!(set, "it" | "testFixtures") || set.ends_with("Test") || set.ends_with("-test"))
}

/// The files that may hold the `mod` line for a Rust file, or for a folder above it.
pub fn declarers(path: &str) -> Vec<String> {
    let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
    let roots =
        |folder| [".rs", "/mod.rs", "/lib.rs", "/main.rs"].map(|it| format!("{folder}{it}"));
    folders.filter(|_| extension(path) == "rs").flat_map(roots).collect()
}
