//! Questions about a file of source code, in whatever language its path says.

pub use super::go::syntax::{is_built_in as is_go_built_in, usual_name as go_package_name};
pub use super::placement::{is_hidden, subject_of, test_file};
pub use crate::syntax::effects::first_writer;
pub use crate::syntax::remarks::remarks;
pub use crate::syntax::removal::{without_rows, without_tests};

use crate::syntax::file::File;
use crate::syntax::tree::Tree;
use crate::syntax::{
    Mutant, Outline, Plumbing, Probe, Smell, Step, TestCase, case, compare, item, language, logic,
    mutant, paths, probe, read, smell, transplant,
};

/// A file of code holds tests only if it has one of these words.
pub const INLINE_TEST_MARKS: &[&str] = &["#[cfg(test)]", "#[test]", "import.meta.vitest"];

/// Whether convention marks `path` as a test, or as its support: fixtures, snapshots, mocks.
pub fn is_test_path(path: &str) -> bool {
    paths::is_test(path)
}

/// The names, in lower case, of the folders that make a path a test's.
pub fn test_folders() -> impl Iterator<Item = &'static str> {
    paths::TEST_FOLDERS.iter()
}

/// Whether `path` is in a language that [`outline`] reads.
pub fn is_source_path(path: &str) -> bool {
    language::of(path).is_some()
}

/// Whether `path` is in any programming language, whether or not [`outline`] reads it.
pub fn is_code(path: &str) -> bool {
    is_source_path(path) || paths::OTHER_CODE.has(crate::paths::extension(path))
}

/// The files that could name `path` among their [`Outline::test_only_paths`].
pub fn declarers(path: &str) -> Vec<String> {
    paths::declarers(path)
}

pub fn outline(path: &str, text: &str) -> Option<Outline> {
    let tree = Tree::parse(path, text)?;
    let file = File::new(path, &tree);
    Some(Outline {
        syntax_error: tree.syntax_error(),
        tests: case::cases(&file).map(|case| case.describe()).collect(),
        doc_tests: file.language().doc_tests(&file),
        items: file.parts.iter().flat_map(item::items).collect(),
        test_only_paths: file.language().test_only_paths(&file),
    })
}

/// Small mistakes in the code of a file, ordered so that any start of the list is a fair sample.
pub fn mutants(path: &str, text: &str) -> Vec<Mutant> {
    read(path, text, mutant::mutants).unwrap_or_default()
}

/// What a file computes, in order, without its plumbing.
pub fn logic(path: &str, text: &str, plumbing: &Plumbing) -> Vec<Step> {
    read(path, text, |file| logic::steps(file, plumbing)).unwrap_or_default()
}

/// Whether `module`, from [`TestCase::modules`] of a test in `path`, belongs to the language's
/// standard library or a test framework, so that using it cannot run the project's code.
pub fn is_toolkit_module(path: &str, module: &str) -> bool {
    language::of(path).is_some_and(|(language, _)| language.vocabulary().is_toolkit(module))
}

/// The smells in the non-test code of `after` that `before` did not have.
pub fn smells(path: &str, before: &str, after: &str, tests: &[&TestCase]) -> Vec<Smell> {
    compare(path, before, after, |before, after| smell::new_smells(before, after, tests))
        .unwrap_or_default()
}

/// Rewrites the tests that `wanted` picks, keeping their ids and every line number.
///
/// Each equality assertion is also tried with wrong values of the same type. If it holds anyway,
/// the test fails with `{marker}:{line}` in its message. Otherwise the test goes on, and fails
/// at its end, with the kind of assertion that it uses and without the marker. With no marker,
/// it only fails at its end.
pub fn probe(
    path: &str,
    text: &str,
    wanted: &dyn Fn(&TestCase) -> bool,
    marker: Option<&str>,
) -> Option<Probe> {
    let tree = Tree::parse(path, text)?;
    Some(probe::rewrite(&File::new(path, &tree), wanted, marker))
}

/// `code` with its inline tests and test-only items replaced by those of `tests`, which is
/// another version of the same file. Doc tests stay with the code.
pub fn with_tests_of(path: &str, code: &str, tests: &str) -> String {
    compare(path, code, tests, transplant::with_tests_of).unwrap_or_else(|| code.to_owned())
}

/// `code` with the documentation that its items have in `docs`, another version of the same file.
pub fn with_docs_of(path: &str, code: &str, docs: &str) -> String {
    compare(path, code, docs, transplant::with_docs_of).unwrap_or_else(|| code.to_owned())
}
