//! Analysis of source code, with tree-sitter. Nothing here touches a file or starts a process.

pub mod assertion;
pub mod case;
pub mod echo;
pub mod edit;
pub mod file;
pub mod flaw;
pub mod growth;
pub mod item;
pub mod language;
pub mod logic;
pub mod mutant;
pub mod outline;
pub mod probe;
pub mod reach;
pub mod remarks;
pub mod removal;
pub mod smell;
pub mod substance;
pub mod transplant;
pub mod tree;

use std::collections::BTreeSet;

pub use file::Source;
pub use logic::{Plumbing, Step};
pub use mutant::Mutant;
pub use outline::{
    ByName, DocTest, Flaw, Function, Item, ItemKind, Literal, Outline, Print, TestCase,
};

use file::File;

/// A sign that code was written for its tests. It earns a closer look, never a refusal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Smell {
    pub kind: SmellKind,
    pub line: u32,
    /// The code in question, short.
    pub excerpt: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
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

/// A test file rewritten so that each probed test must fail.
#[derive(Clone, Debug)]
pub struct Probe {
    pub text: String,
    /// The [`TestCase::names`] of the tests that now must fail.
    pub probed: BTreeSet<Vec<String>>,
}

pub fn outline_of(file: &File) -> Outline {
    Outline {
        syntax_error: file.root.tree.syntax_error(),
        tests: case::cases(file).map(|case| case.describe()).collect(),
        doc_tests: file.language().doc_tests(file),
        items: file.parts.iter().flat_map(item::items).collect(),
        test_only_paths: file.language().test_only_paths(file),
    }
}
