//! Questions about a file of source code, in whatever language its path says.

use std::collections::BTreeSet;

use super::common::conventions::{Conventions, SharedFolder};
use super::common::placement::Placement;
use super::common::test_paths;
use super::common::test_projects::TestProjects;
use super::{list, other};
use crate::harness::Site;
use crate::paths::{extension, file_name, folder, is_below, stem};
use crate::syntax::file::File;
use crate::syntax::mutant::switch::{self, Switched, Wiring};
use crate::syntax::remarks::{self, Remark};
use crate::syntax::tree::Import;
use crate::syntax::{
    Fallbacks, Mutant, Outline, Plumbing, Probe, Row, Source, Step, TestCase, Token, logic, mutant,
    probe, removal, rows, runner_signs, snapshots, tokens, transplant,
};

/// Products whose names read like those of files.
const PRODUCT_NAMES: &[&str] = &["Node.js", "Next.js", "Vue.js"];

/// Those of the stack that `path` belongs to.
pub fn conventions(path: &str) -> &'static Conventions {
    list::conventions().find(|it| it.parses(path)).unwrap_or(other::STACK.conventions)
}

/// Those at `site`, if the stack that `path` belongs to keeps its tests in such projects.
pub fn test_projects(path: &str, site: &Site) -> Option<Box<dyn TestProjects>> {
    list::all().find(|it| it.conventions.parses(path))?.test_projects.map(|read| read(site))
}

/// Whether the conventions of any stack pass `test`.
pub fn any_stack(test: impl Fn(&Conventions) -> bool) -> bool {
    list::conventions().any(test)
}

/// A file of code holds tests only if it has one of these words.
pub fn inline_test_marks() -> Vec<&'static str> {
    list::conventions().flat_map(|it| it.tests.inline_marks.iter()).collect()
}

/// A test holds a snapshot only if it has one of these words.
pub fn inline_snapshot_marks() -> Vec<&'static str> {
    let languages = list::conventions().filter_map(|it| it.language);
    languages.flat_map(|it| it.inline_snapshot_calls()).copied().collect()
}

/// Whether convention marks `path` as a test, or as its support: fixtures, snapshots, mocks.
pub fn is_test_path(path: &str) -> bool {
    conventions(path).is_test_path(path)
}

/// Whether `path` is a test by nothing but its name, and code could import it all the same.
pub fn is_test_by_name_alone(path: &str) -> bool {
    let own = conventions(path);
    own.scoping.imports_any_name
        && own.is_test_path(path)
        && !test_paths::is_test_folder(folder(path))
        && !stem(path).contains('.')
        && own.tests.folder_setup != Some(file_name(path))
}

/// The folder around `path`, if its name leaves open whether the file is the tests' or the product's.
pub fn shared_folder(path: &str) -> Option<&'static SharedFolder> {
    conventions(path).tests.shared_folder.as_ref().filter(|it| is_below(path, it.name))
}

/// Whether `path` is in a language that [`outline`] reads.
pub fn is_source_path(path: &str) -> bool {
    conventions(path).parses(path)
}

/// Whether `path` is in any programming language, whether or not [`outline`] reads it.
pub fn is_code(path: &str) -> bool {
    is_source_path(path) || other::conventions::CODE.has(extension(path))
}

pub fn is_product_name(word: &str) -> bool {
    PRODUCT_NAMES.contains(&word)
}

/// Whether a file with this stem stands for its folder.
pub fn is_folder_module(stem: &str) -> bool {
    any_stack(|it| it.folder_modules.has(stem))
}

/// The file's stem or, for one that stands for its folder, the folder's name.
pub fn subject_of(path: &str) -> &str {
    let mut stems = path.rsplit('/').map(|part| part.split('.').next().unwrap_or(part));
    let own = stems.clone().next().unwrap_or_default();
    let telling = stems.find(|stem| *stem != "src" && !is_folder_module(stem));
    telling.unwrap_or(own).trim_matches('_')
}

/// The `number`th name, from 1, for a file of tests about `target` in a project with `files`.
/// `topic` has words for the part of it that they test, if that is not all.
pub fn test_file(target: &str, files: &[String], topic: &[String], number: usize) -> String {
    let own = conventions(target);
    let is_alike = |path: &&str| own.parses(path) || extension(path) == extension(target);
    let tests = files.iter().map(String::as_str).filter(is_alike).filter(|it| is_test_path(it));
    let (subject, tests) = (subject_of(target), tests.collect());
    (own.tests.new_file)(&Placement { target, subject, files, tests, topic, number })
}

/// Whether only tests within `target` itself can reach it. `declarers` come with their text.
pub fn is_hidden(target: &str, files: &[String], declarers: &[(String, String)]) -> bool {
    (conventions(target).tests.needs_inline_tests)(target, files, declarers)
}

/// The files that could name `path` among their [`Outline::test_only_paths`].
pub fn declarers(path: &str) -> Vec<String> {
    (conventions(path).tests.declarers)(path)
}

pub fn outline(path: &str, text: &str) -> Option<Outline> {
    conventions(path).outline(path, text)
}

pub fn imports(path: &str, text: &str) -> Vec<Import> {
    read(path, text, |file| file.imports.clone()).unwrap_or_default()
}

/// Whether only tests have a use for `module`, which the file at `path` imports.
pub fn is_test_module(path: &str, module: &str) -> bool {
    conventions(path).language.is_some_and(|it| it.vocabulary().test_modules.has_module(module))
}

/// Small mistakes in the code of a file, ordered so that any start of the list is a fair sample.
pub fn mutants(path: &str, text: &str) -> Vec<Mutant> {
    let mut mutants = mutants_with_details(path, text);
    mutants.retain(|mutant| !mutant.is_detail());
    mutants
}

/// The same, followed by the mistakes that are too slight to demand a test for.
pub fn mutants_with_details(path: &str, text: &str) -> Vec<Mutant> {
    read(path, text, mutant::mutants).unwrap_or_default()
}

/// The file with its `mutants` behind a switch. Each has a number that no other file's has.
pub fn switched(
    path: &str,
    text: &str,
    mutants: &[(usize, &Mutant)],
    wiring: &Wiring,
) -> Option<Switched> {
    read(path, text, |file| switch::switched(file, mutants, wiring))
}

/// What a file computes, in order, without its plumbing.
pub fn logic(path: &str, text: &str, plumbing: &Plumbing) -> Vec<Step> {
    read(path, text, |file| logic::steps(file, plumbing)).unwrap_or_default()
}

/// Whether `module`, from [`TestCase::modules`] of a test in `path`, belongs to the language's
/// standard library or a test framework, so that using it cannot run the project's code.
pub fn is_toolkit_module(path: &str, module: &str) -> bool {
    conventions(path).language.is_some_and(|it| it.vocabulary().is_toolkit(module))
}

/// Whether a function of this name in `path` sets up a new object.
pub fn is_constructor(path: &str, name: &str) -> bool {
    conventions(path).language.is_some_and(|it| it.vocabulary().initialisers.contains(&name))
}

/// A file's code without its layout, its variables' names and its inline tests.
pub fn tokens(path: &str, text: &str) -> Vec<Token> {
    read(path, text, tokens::tokens).unwrap_or_default()
}

/// Where the non-test code of `after` looks for the test runner, and `before` did not.
pub fn lines_that_seek_the_runner(path: &str, before: &str, after: &str) -> BTreeSet<u32> {
    let lines = |before: &File, after: &File| runner_signs::new_lines(before, after, is_of_tests);
    compare(path, before, after, lines).unwrap_or_default()
}

/// Whether `word` names a test runner, or is the path of a test.
fn is_of_tests(word: &str) -> bool {
    let languages = list::conventions().filter_map(|it| it.language);
    let mut names = languages.flat_map(|it| it.vocabulary().runner_names.iter());
    let lower = word.to_lowercase();
    names.any(|name| lower.contains(name)) || is_test_path(word)
}

/// Rewrites the tests that `wanted` picks, keeping their ids and every line number.
///
/// Each equality assertion is also tried with wrong values of the same type. If it holds anyway,
/// the test fails with `{marker}:{line}` in its message. Otherwise the test goes on, and fails
/// at its end, with the kind of assertion that it uses and without the marker.
pub fn probe(
    path: &str,
    text: &str,
    wanted: &dyn Fn(&TestCase) -> bool,
    marker: &str,
    fallbacks: &Fallbacks,
) -> Option<Probe> {
    read(path, text, |file| probe::rewrite(file, wanted, marker, fallbacks))
}

/// Whether two versions of a file differ in nothing but the snapshots within its tests.
pub fn differ_only_in_snapshots(path: &str, one: &str, other: &str) -> bool {
    let calls = conventions(path).language.map_or(&[][..], |it| it.inline_snapshot_calls());
    let judge = |one: &File, other: &File| snapshots::are_all_that_differs(one, other, calls);
    compare(path, one, other, judge).unwrap_or(false)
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

/// `text` without the tests whose names `is_unwanted` picks, and without what only they needed.
pub fn without_tests(path: &str, text: &str, is_unwanted: &dyn Fn(&[String]) -> bool) -> String {
    source(path, text).map_or_else(|| text.to_owned(), |it| removal::without_tests(it, is_unwanted))
}

/// The rows of the test or member with these names, as far as its file spells them out.
pub fn rows(path: &str, text: &str, names: &[String]) -> Vec<Row> {
    read(path, text, |file| rows::rows(file, names)).unwrap_or_default()
}

/// `text` without some rows of a test's table. `None` unless that has one row for each of `keep`.
pub fn without_rows(path: &str, text: &str, names: &[String], keep: &[bool]) -> Option<String> {
    removal::without_rows(source(path, text)?, names, keep)
}

/// A file's comments, attributes and pragmas, in order.
pub fn remarks(path: &str, text: &str) -> Vec<Remark> {
    source(path, text).map(remarks::remarks).unwrap_or_default()
}

fn source<'a>(path: &'a str, text: &'a str) -> Option<Source<'a>> {
    conventions(path).source(path, text)
}

/// What `look` makes of a file, if it is in a known language.
fn read<T>(path: &str, text: &str, look: impl FnOnce(&File) -> T) -> Option<T> {
    source(path, text)?.read(look)
}

/// What `judge` makes of two versions of a file, if it is in a known language.
fn compare<T>(path: &str, one: &str, other: &str, judge: impl Fn(&File, &File) -> T) -> Option<T> {
    read(path, one, |one| read(path, other, |other| judge(one, other)))?
}
