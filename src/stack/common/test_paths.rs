//! The folders and names that mark tests in any language.

use crate::paths::{extension, folder, stem};
use crate::pattern::Words;

pub const TEST_FOLDERS: Words = Words(
    "test tests __test__ __tests__ __snapshots__ __mocks__ __fixtures__ testdata test_data \
     test-data test_fixtures test-fixtures unittests unit_tests integration_tests e2e_tests \
     proptest-regressions",
);
/// These hold expected output, unless the file is code.
pub const DATA_FOLDERS: Words = Words("golden goldens");
const SOURCE_SET_FOLDERS: Words = Words("java kotlin groovy scala");
const TEST_EXTENSIONS: Words = Words("snap ambr golden snapshot");

/// `fixtures/`, `testing/` and `snapshots/` are left out, since products ship folders so named.
pub fn is_test(path: &str, is_test_name: fn(&str) -> Option<bool>) -> bool {
    let is_expected_output = || {
        TEST_EXTENSIONS.has(extension(path))
            || is_in(DATA_FOLDERS, path)
            || path.ends_with(".snap.new")
    };
    by_source_set(path).unwrap_or_else(|| {
        is_in(TEST_FOLDERS, path)
            || folder(path).split('/').any(names_a_test_project)
            || is_test_name(path).unwrap_or_else(is_expected_output)
    })
}

pub fn is_test_folder(folder: &str) -> bool {
    is_test(&format!("{folder}/"), |_| None)
}

/// Whether any folder above `path` has one of `names`, in whatever case.
pub fn is_in(names: Words, path: &str) -> bool {
    folder(path).split('/').any(|folder| names.has(&folder.to_lowercase()))
}

pub fn stem_ends_in(path: &str, endings: &[&str]) -> bool {
    endings.iter().any(|ending| stem(path).ends_with(ending))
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
