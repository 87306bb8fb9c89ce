//! A parsed file, and the language that splits it into parts.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use tree_sitter::Parser;

use super::assertion::{Assertion, Check, Equality};
use super::edit::Edit;
use super::mutant::MutantSpelling;
use super::outline::DocTest;
use super::part::{Doc, Part, Role};
use super::tree::{Grammar, Import, Node, Tree, Vocabulary};
use crate::paths::extension;
use crate::pattern::Words;

/// Words in the name of a module that holds helpers for tests.
const SUPPORT_WORDS: Words = Words(
    "test tests testing testutil testutils testlib conftest helper helpers support fixtures \
     common harness asserts assertions matchers",
);

/// What a language must tell the shared analysis about whole files.
pub trait Language: Grammar {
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

    /// The line and the mark, if a test or group is marked so that all others are skipped.
    fn focus(&self, _part: &Part) -> Option<(u32, String)> {
        None
    }

    /// The calls whose last argument is a snapshot, which the runner can bring up to date.
    fn inline_snapshot_calls(&self) -> &'static [&'static str] {
        &[]
    }

    /// What `node` checks, if it is an assertion.
    fn check<'a>(&self, node: Node<'a>, file: &File<'a>) -> Option<Check<'a>>;

    /// Whether a name that the file does not bind, and that is not built in, must be undefined.
    fn is_undefined(&self, _name: Node, _file: &File) -> bool {
        false
    }

    /// How to spell the mutants that are more than one token, in a file with this extension.
    fn mutant_spelling(&self, extension: &str) -> MutantSpelling;

    /// Whether a tool derives `part` from other code. Mutants of that code say all there is to say.
    fn is_derived(&self, _part: &Part, _file: &File) -> bool {
        false
    }

    /// Whether `node` lies in what only says how something looks.
    fn is_styling(&self, _node: Node) -> bool {
        false
    }

    /// Whether `node` looks for the test runner in a way that the vocabulary cannot describe.
    fn seeks_runner(&self, _node: Node) -> bool {
        false
    }

    /// Edits that make a test fail with `marker` if `equality` also holds for wrong values.
    fn probe_equality(&self, equality: &Equality, marker: &str) -> Vec<Edit>;

    /// Edits that make a test fail wherever it would have passed, by one of its `assertions`.
    fn probe_ending(&self, function: Node, assertions: &[Assertion]) -> Vec<Edit>;

    /// Code that the edits rely on, for the end of the file. With no marker, no comparison has any.
    fn probe_support(&self, _root: Node, _marker: &str) -> String {
        String::new()
    }
}

/// The text of a file, with what its path says about it.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub language: &'static dyn Language,
    pub path: &'a str,
    pub text: &'a str,
    pub is_test: bool,
    pub is_in_test_folder: bool,
}

impl Source<'_> {
    pub fn parser(&self) -> Option<Parser> {
        let mut parser = Parser::new();
        parser.set_language(&self.language.grammar(extension(self.path))?).ok()?;
        Some(parser)
    }

    /// What `look` makes of the parsed file, if the language has a grammar for it.
    pub fn read<T>(self, look: impl FnOnce(&File) -> T) -> Option<T> {
        let tree = Tree::parse(self.text, self.language, self.parser()?)?;
        Some(look(&File::new(self, &tree)))
    }
}

pub struct File<'a> {
    pub path: &'a str,
    language: &'static dyn Language,
    pub root: Node<'a>,
    pub is_test: bool,
    is_in_test_folder: bool,
    pub parts: Vec<Part<'a>>,
    /// From anywhere in the file.
    pub imports: Vec<Import>,
    /// The modules that the runner is told to replace whole.
    pub mocked: HashSet<String>,
    bound: HashSet<&'a str>,
    definitions: HashMap<String, Vec<usize>>,
    hooks: Vec<usize>,
    /// By the range of their node.
    tests: HashMap<Range<usize>, usize>,
}

impl<'a> File<'a> {
    fn new(source: Source<'a>, tree: &'a Tree<'a>) -> Self {
        let Source { language, path, is_test, is_in_test_folder, .. } = source;
        let root = tree.root();
        let parts = language.parts(root, is_test);
        let imports: Vec<_> = root.descendants().flat_map(|node| language.imports(node)).collect();
        let definitions = index_by_name(&parts);
        let tests = parts.iter().enumerate().filter(|(_, part)| part.test().is_some());
        let tests = tests.map(|(place, part)| (part.node.range(), place)).collect();
        let is_hook =
            |place: &usize| matches!(parts[*place].role, Role::Function { automatic: true, .. });
        let hooks = (0..parts.len()).filter(is_hook).collect();
        Self {
            path,
            language,
            root,
            is_test,
            is_in_test_folder,
            parts,
            imports,
            mocked: language.mocked_modules(root),
            bound: root.bound_names().collect(),
            definitions,
            hooks,
            tests,
        }
    }

    pub fn language(&self) -> &'static dyn Language {
        self.language
    }

    pub fn vocabulary(&self) -> &'static Vocabulary {
        self.language().vocabulary()
    }

    pub fn definitions(&self, name: &str) -> impl Iterator<Item = &Part<'a>> + use<'_, 'a> {
        self.definitions.get(name).into_iter().flatten().filter_map(|&index| self.parts.get(index))
    }

    /// The functions that run around tests without being named.
    pub fn hooks(&self) -> impl Iterator<Item = &Part<'a>> {
        self.hooks.iter().filter_map(|&index| self.parts.get(index))
    }

    pub fn test_around(&self, node: Node) -> Option<&Part<'a>> {
        node.ancestors().find_map(|outer| self.parts.get(*self.tests.get(&outer.range())?))
    }

    pub fn import(&self, name: &str) -> Option<&Import> {
        self.imports.iter().find(|import| !name.is_empty() && import.name == name)
    }

    pub fn globs(&self) -> impl Iterator<Item = &Import> {
        self.imports.iter().filter(|import| import.name.is_empty())
    }

    /// Whether the language, or any place in the file, gives `name` a meaning.
    pub fn knows(&self, name: &str) -> bool {
        self.bound.contains(name)
            || self.definitions.contains_key(name)
            || self.import(name).is_some()
            || self.vocabulary().builtins.has(name)
    }

    /// Whether `name` comes from a module of helpers for the project's tests.
    pub fn is_from_support(&self, name: &str) -> bool {
        let has_word =
            |text: &str| text.split(|c: char| !c.is_alphanumeric()).any(|it| SUPPORT_WORDS.has(it));
        let is_support = |Import { module, original, .. }: &Import| {
            let is_beside = module.starts_with('.') && !module.starts_with("..");

            !self.vocabulary().is_toolkit(module)
                && (has_word(module)
                    || SUPPORT_WORDS.has(original)
                    || (is_beside && self.is_in_test_folder))
        };
        match self.import(name) {
            Some(import) => is_support(import),
            None => SUPPORT_WORDS.has(name) || (self.globs().any(is_support) && !self.knows(name)),
        }
    }
}

fn index_by_name(parts: &[Part]) -> HashMap<String, Vec<usize>> {
    let mut index: HashMap<_, Vec<_>> = HashMap::new();
    for (position, part) in parts.iter().enumerate() {
        let names = match part.role {
            // One test may call another, unless its name could as well be the subject's.
            Role::Test(_) if part.name().starts_with("test_") => vec![part.name()],
            Role::Test(_) | Role::Import | Role::Group => Vec::new(),
            Role::Statement | Role::Value(_) if part.name().is_empty() => {
                part.node.bound_names().collect()
            }
            _ => vec![part.name()],
        };
        for name in names {
            index.entry(name.to_owned()).or_default().push(position);
        }
    }
    index
}
