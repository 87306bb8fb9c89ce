//! What a language must tell the shared analysis.

use std::collections::HashSet;

use super::assertion::{Assertion, Check, Equality};
use super::edit::Edit;
use super::file::{File, Import, Part};
use super::mutant::Mistakes;
use super::transplant::Doc;
use super::tree::{Node, Shape, Spelling};
use super::{DocTest, SmellKind};
use crate::pattern::Words;

pub trait Language: Sync {
    /// The grammar for files with this extension, if they are in this language.
    fn grammar(&self, extension: &str) -> Option<tree_sitter::Language>;

    fn vocabulary(&self) -> &'static Vocabulary;

    /// The shape of a node of `kind` that fills `field` of a node of kind `parent`.
    fn shape(&self, kind: &str, field: &str, parent: &str) -> Shape;

    /// The field that a named node fills, where the grammar gives none or an unusual one.
    fn field<'f>(&self, _kind: &str, field: &'f str, _parent: &str) -> &'f str {
        field
    }

    /// Whether a node that the grammar allows anywhere, as it does comments, has a meaning.
    fn keeps_extra(&self, _kind: &str) -> bool {
        false
    }

    fn spelling<'a>(&self, node: Node<'a>) -> Spelling<'a>;

    /// For a node that the grammar leaves as loose tokens, code to parse in its place. The code
    /// starts with a stand-in for `text` of the same length.
    fn embedded(&self, _kind: &str, _parent: &str, _text: &str) -> Option<String> {
        None
    }

    /// Whether a node with this many named children only groups them, so that they take its place.
    fn only_groups(&self, _kind: &str, _children: usize) -> bool {
        false
    }

    /// Whether `path` stands for a constant or, where it is called, for a constructor.
    fn names_data(&self, path: Node) -> bool {
        path.is_capitalised()
    }

    /// Whether the grammar leaves a call's receiver and name loose. They become one `callee` node.
    fn has_loose_callee(&self, _call: tree_sitter::Node) -> bool {
        false
    }

    /// The names that `node` itself imports.
    fn imports(&self, node: Node) -> Vec<Import>;

    /// Splits a file into tests and items, in source order.
    fn parts<'a>(&self, root: Node<'a>, is_test_file: bool) -> Vec<Part<'a>>;

    /// The modules that a file has its runner replace whole.
    fn mocked_modules(&self, _root: Node) -> HashSet<String> {
        HashSet::new()
    }

    /// Each place that can hold examples, whether or not it is documented.
    fn docs(&self, _file: &File) -> Vec<Doc> {
        Vec::new()
    }

    fn doc_tests(&self, _file: &File) -> Vec<DocTest> {
        Vec::new()
    }

    fn test_only_paths(&self, _file: &File) -> Vec<String> {
        Vec::new()
    }

    /// What `node` checks, if it is an assertion.
    fn check<'a>(&self, node: Node<'a>, file: &File<'a>) -> Option<Check<'a>>;

    /// Whether `node` handles errors of any type, or at least the failure of `assertion`.
    fn catches(&self, node: Node, assertion: Option<Node>) -> bool;

    /// Whether a name that the file does not bind, and that is not built in, must be undefined.
    fn is_undefined(&self, _name: Node, _file: &File) -> bool {
        false
    }

    /// How to spell the mutants that are more than one token, in a file with this extension.
    fn mistakes(&self, _extension: &str) -> Mistakes {
        Mistakes::typed("null")
    }

    /// A smell that the vocabulary cannot describe.
    fn smell(&self, node: Node) -> Option<SmellKind>;

    /// Edits that make a test fail with `marker` if `equality` also holds for wrong values.
    fn probe_equality(&self, equality: &Equality, marker: &str) -> Vec<Edit>;

    /// Edits that make a test fail wherever it would have passed, by one of its `assertions`.
    fn probe_ending(&self, function: Node, assertions: &[Assertion]) -> Vec<Edit>;

    /// Code that the edits rely on, for the end of the file.
    fn probe_support(&self, _marker: &str) -> String {
        String::new()
    }
}

/// The words of a language and its libraries. Long lists are separated by spaces.
pub struct Vocabulary {
    /// The kinds of node that introduce names, each with the field that holds them, or `*`.
    pub binders: &'static [(&'static str, &'static str)],
    /// Calls that never return.
    pub raisers: &'static [&'static str],
    /// Calls whose arguments are the elements of a list.
    pub list_makers: &'static [&'static str],
    /// Constructors whose names do not start with a capital.
    pub constructors: &'static [&'static str],
    /// Methods that turn a literal into another type.
    pub conversions: &'static [&'static str],
    /// The names of the function that sets up a new object.
    pub initialisers: &'static [&'static str],
    /// Names that need no import.
    pub builtins: Words,
    /// Modules of the standard library.
    pub standard_modules: Words,
    /// Modules that only tests have a use for.
    pub test_modules: Words,
    /// Names through which a test can run code that it does not import.
    pub launchers: Words,
    /// Names, or the last two parts of paths, through which code can tell that it is under test.
    pub runner_signs: Words,
    /// Pieces of the names of its runners and of the variables that they set, in lower case.
    pub runner_names: Words,
    /// Calls that act on the whole test, wherever in it they stand: a name, or `Receiver.name`.
    pub overrides: Words,
    /// Names that show that a test is left out only on some condition.
    pub conditions: &'static [&'static str],
}

impl Vocabulary {
    pub fn is_toolkit(&self, module: &str) -> bool {
        self.standard_modules.has_module(module) || self.test_modules.has_module(module)
    }
}
