//! What a source file holds, in the same terms for every language.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::ops::RangeInclusive;

use super::makeup::Makeup;
use super::part::Snapshot;
use super::structure::TestStructure;
use super::substance::Substance;
use super::tree::{Literal, SyntaxHash};

/// Every token of the file that is not a comment belongs to exactly one test or item.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    /// The first line that does not parse. Grammars lag their languages, so the code may be valid.
    pub syntax_error: Option<u32>,
    pub tests: Vec<TestCase>,
    /// Examples in documentation that a runner would execute.
    pub doc_tests: Vec<DocTest>,
    /// All the rest. A class, `impl`, module or `describe` is an item for its header alone,
    /// followed by its members. An import is one item for each name that it binds.
    /// A named function within a function follows it, and counts towards both hashes.
    pub items: Vec<Item>,
    /// Files that this one declares to be test-only, as `#[cfg(test)] mod checks;` does.
    /// Paths from the project root; one that ends in `/` stands for a folder.
    pub test_only_paths: Vec<String>,
    /// The tests and groups that are marked to run alone: the line, and the mark as written.
    pub focused: Vec<(u32, String)>,
}

/// A file's tests by their names, for finding many without going through all for each.
pub struct ByName<'o>(HashMap<&'o [String], Vec<&'o TestCase>>);

impl<'o> ByName<'o> {
    pub fn of(outline: &'o Outline) -> Self {
        let mut tests = HashMap::<_, Vec<_>>::new();
        outline.tests.iter().for_each(|it| tests.entry(it.names.as_slice()).or_default().push(it));
        Self(tests)
    }

    pub fn namesakes(&self, test: &TestCase) -> &[&'o TestCase] {
        self.0.get(test.names.as_slice()).map_or(&[], Vec::as_slice)
    }
}

#[derive(Clone, Debug)]
pub struct TestCase {
    /// The enclosing classes, modules or groups in this file, then the test's own name.
    pub names: Vec<String>,
    /// From its first decorator or attribute to its end, from 1.
    pub lines: RangeInclusive<u32>,
    pub hash: SyntaxHash,
    /// Its hash without its name.
    pub(super) body: SyntaxHash,
    /// Its names, docstring and comments, those just above it included, one on each line.
    pub labels: String,
    /// What makes it worthless, where that is certain from its text.
    pub flaw: Option<Flaw>,
    /// It is marked as skipped or as expected to fail, on no condition.
    pub is_off: bool,
    /// The snapshot that it compares with, unless that is written into the test.
    pub snapshot: Option<Snapshot>,
    /// Assertions in its own body.
    pub assertions: usize,
    /// Each of them, and whether it demands an exact value.
    pub checks: Vec<(SyntaxHash, bool)>,
    /// The same, each without its `await`s, and with their number.
    pub unawaited_checks: Vec<(SyntaxHash, usize)>,
    /// Something in it looks like an assertion, and lacks the word or call that makes it one.
    pub has_slip: bool,
    /// It demands a certain value, that there is none, or certain calls of a fake.
    pub is_specific: bool,
    /// The names of the members that supply its rows.
    pub row_sources: Vec<String>,
    /// It expects the code to raise an error, or to raise none.
    pub is_about_errors: bool,
    /// The modules that the names it uses were imported from, also through this file's helpers,
    /// fixtures and hooks: `fields.split`, `./split.js`, `super`.
    pub modules: BTreeSet<String>,
    /// It uses something whose origin this file does not show: a fixture from elsewhere, a glob
    /// import, a base class, a child process, a name defined in this file's own non-test code.
    pub uses_unknown: bool,
    /// The functions, methods and types that it calls, by their last name.
    pub calls: BTreeSet<String>,
    /// The fixtures and base classes that it, or a helper that it uses, asks for by name.
    pub needs: BTreeSet<String>,
    /// The literal values that it feeds to the code, also from its parameter table.
    pub inputs: BTreeSet<Literal>,
    /// The literal values that it expects back.
    pub expectations: BTreeSet<Literal>,
    /// Each assertion that a call with only literal arguments equals a value: call, then value.
    pub claims: Vec<(SyntaxHash, SyntaxHash)>,
    pub(super) structure: TestStructure,
}

impl TestCase {
    /// Whether this is `old` with only more assertions, what those need, or more table rows.
    /// Nothing added may keep an old assertion from running or change what it sees.
    pub fn only_adds_to(&self, old: &Self) -> bool {
        self.hash == old.hash || self.structure.only_adds_to(&old.structure)
    }

    /// Whether this checks all that `old` did, under whatever name and in whatever place.
    pub fn continues(&self, old: &Self) -> bool {
        self.body == old.body || self.names.last() == old.names.last() && self.only_adds_to(old)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// Nor does any helper that it calls, as far as this file shows.
    NoAssertion,
    /// All its assertions are about constants, like `assert False`, or are swallowed.
    ConstantAssertion,
    /// All its assertions compare a value with itself.
    SelfComparison,
    /// It uses a variable that nothing in the file or the language defines.
    UnknownName(String),
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoAssertion => f.write_str("asserts nothing"),
            Self::ConstantAssertion => f.write_str("has an outcome that no code can change"),
            Self::SelfComparison => f.write_str("compares a value with itself"),
            Self::UnknownName(name) => write!(f, "uses `{name}`, which nothing defines"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct DocTest {
    /// The name of the item that it documents; empty for a module.
    pub owner: String,
    pub lines: RangeInclusive<u32>,
    /// Of the example and its options (`ignore`, `+SKIP`), not of the prose around it.
    pub hash: SyntaxHash,
}

#[derive(Clone, Debug)]
pub struct Item {
    /// The enclosing names, then its own: the name that it binds, or empty if it binds none.
    /// An entry of an export list is `export name`; an `impl` is `impl Trait for Type`.
    pub names: Vec<String>,
    pub kind: ItemKind,
    pub lines: RangeInclusive<u32>,
    /// Docstrings are left out.
    pub hash: SyntaxHash,
    /// Compiled or run only for tests, inside a file that also holds code.
    pub test_only: bool,
    /// The names that it calls or passes to a call, outside branches that can never run.
    pub calls: BTreeSet<String>,
    /// The rows of a list whose only use in the file is to be run through. Else empty.
    pub rows: Vec<SyntaxHash>,
    /// Of a declaration or a stub. Else empty.
    pub substance: Substance,
    pub makeup: Makeup,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ItemKind {
    Function(Function),
    /// Also a re-export, an export list and `mod name;`.
    Import,
    /// A type, or the header of a class, `impl`, module or group. It runs nothing.
    Declaration,
    /// A name bound to a value. `literal` when that is plain data, with no call in it.
    Value {
        literal: bool,
    },
    /// Anything else: it runs, or changes how the file is compiled.
    Statement,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    /// On one line, without the body.
    pub signature: String,
    /// Not part of the module's public interface, by the language's rules or convention.
    pub private: bool,
    /// The body only raises, returns a constant, or is empty.
    pub stub: bool,
    /// Conditions, loops, handlers and match arms after the first. `else` does not count.
    pub branches: usize,
    /// The runner calls it unasked: an autouse fixture, `setUp`, `beforeEach`, a `pytest_` hook.
    pub automatic: bool,
    /// It defines an equality, which holds for any two values of its type.
    pub equates_all: bool,
}
