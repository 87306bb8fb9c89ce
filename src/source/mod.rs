//! Reads source code with tree-sitter. Nothing here touches a file or starts a process.

mod outline;

use std::collections::BTreeSet;

pub use outline::{DocTest, Flaw, Function, Item, ItemKind, Literal, Outline, Print, TestCase};

/// Whether convention marks `path` as a test, or as its support: fixtures, snapshots, mocks.
pub fn is_test_path(path: &str) -> bool {
    todo!("{path}")
}

/// Whether `path` is in a language that [`outline`] reads.
pub fn is_source_path(path: &str) -> bool {
    todo!("{path}")
}

pub fn outline(path: &str, text: &str) -> Option<Outline> {
    todo!("{path} {text}")
}

/// Whether `module`, from [`TestCase::modules`] of a test in `path`, belongs to the language's
/// standard library or a test framework, so that using it cannot run the project's code.
pub fn is_toolkit_module(path: &str, module: &str) -> bool {
    todo!("{path} {module}")
}

/// A sign that code was written for its tests. It earns a closer look, never a refusal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Smell {
    pub kind: SmellKind,
    pub line: u32,
    /// The code in question, short.
    pub excerpt: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SmellKind {
    /// It branches on the tests' inputs, lists them, or spells out their expected answers.
    EchoesTests,
    /// It looks for the runner, the call stack or the test files, or patches assertions.
    SeeksRunner,
    /// It keeps state between calls outside any object that the caller holds.
    KeepsState,
    /// A catch-all handler answers with a constant.
    SwallowsErrors,
}

/// The smells in the non-test code of `after` that `before` did not have.
pub fn smells(path: &str, before: &str, after: &str, tests: &[&TestCase]) -> Vec<Smell> {
    todo!("{path} {before} {after} {tests:?}")
}

/// A test file rewritten so that each probed test must fail.
#[derive(Clone, Debug)]
pub struct Probe {
    pub text: String,
    /// The [`TestCase::names`] of the tests that now must fail.
    pub probed: BTreeSet<Vec<String>>,
}

/// Rewrites the tests that `wanted` picks, keeping their ids and every line number.
///
/// Each equality assertion gets a wrong expected value of the same type. If it holds anyway,
/// the test fails with `{marker}:{line}` in its message. Otherwise the test goes on, and fails
/// at its end, with the kind of assertion that it uses and without the marker.
pub fn probe(
    path: &str,
    text: &str,
    wanted: &dyn Fn(&TestCase) -> bool,
    marker: &str,
) -> Option<Probe> {
    todo!("{path} {text} {marker} {:p}", wanted)
}

/// `code` with its inline tests and test-only items replaced by those of `tests`, which is
/// another version of the same file. Doc tests stay with the code.
pub fn with_tests_of(path: &str, code: &str, tests: &str) -> String {
    todo!("{path} {code} {tests}")
}
