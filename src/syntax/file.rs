//! A parsed file, split into parts that still hold their syntax.

use std::collections::{HashMap, HashSet};
use std::ops::{Range, RangeInclusive};

use tree_sitter::Parser;

use super::Print;
use super::language::{Language, Vocabulary};
use super::tree::{Node, Tree};
use crate::paths::extension;
use crate::pattern::Words;

/// Words in the name of a module that holds helpers for tests.
const SUPPORT_WORDS: Words = Words(
    "test tests testing testutil testutils testlib conftest helper helpers support fixtures \
     common harness asserts assertions matchers",
);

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

pub struct Import {
    /// The name that it binds. Empty if it may bring in anything.
    pub name: String,
    /// The name within the module. Empty for the module itself.
    pub original: String,
    pub module: String,
    /// It may act on a test that never names it, as a trait or a side effect does.
    pub ambient: bool,
}

impl Import {
    pub fn new(name: &str, original: &str, module: &str) -> Self {
        let (name, original, module) = (name.to_owned(), original.to_owned(), module.to_owned());
        Self { ambient: name.is_empty(), name, original, module }
    }

    pub fn print(&self) -> Print {
        Print::of((&self.name, &self.original, &self.module))
    }
}

/// A test or an item.
pub struct Part<'a> {
    pub names: Vec<String>,
    pub role: Role<'a>,
    /// What belongs to it from outside `node`: attributes, the table of a loop around it.
    pub head: Vec<Node<'a>>,
    pub node: Node<'a>,
    /// What within `node` belongs to other parts.
    pub holes: Vec<Node<'a>>,
    /// Its print, where `node` says more than this part.
    pub meaning: Option<Print>,
    /// What it expects to be handed by name: fixtures, base classes.
    pub needs: Vec<String>,
    pub test_only: bool,
}

pub enum Role<'a> {
    Test(Test<'a>),
    Function {
        function: Node<'a>,
        private: bool,
        automatic: bool,
    },
    Import,
    /// The header of a type with members.
    Class,
    /// The header of a module or a group of tests.
    Group,
    Declaration,
    Value(Option<Node<'a>>),
    Statement,
}

#[derive(Default)]
pub struct Test<'a> {
    /// Missing where the test is only announced, or defined elsewhere.
    pub function: Option<Node<'a>>,
    /// The lists of cases that it runs for.
    pub tables: Vec<Node<'a>>,
    /// The nodes of its head that are one case each.
    pub rows: Vec<Node<'a>>,
    pub docstring: Option<String>,
    /// It passes by failing.
    pub inverted: bool,
    /// It is inverted because the code is meant to throw, and so is not switched off.
    pub throws: bool,
    /// It may be skipped, or allowed to fail.
    pub excused: bool,
    /// Something around it does the checking.
    pub checked_outside: bool,
}

impl<'a> Part<'a> {
    pub fn new(scope: &[String], name: &str, role: Role<'a>, node: Node<'a>) -> Self {
        let names = scope.iter().cloned().chain([name.to_owned()]).collect();
        let (head, holes, needs) = Default::default();
        Self { names, role, head, node, holes, meaning: None, needs, test_only: false }
    }

    pub fn name(&self) -> &str {
        self.names.last().map_or("", String::as_str)
    }

    pub fn scope(&self) -> &[String] {
        self.names.split_last().map_or(&[], |(_, scope)| scope)
    }

    pub fn test(&self) -> Option<&Test<'a>> {
        match &self.role {
            Role::Test(test) => Some(test),
            _ => None,
        }
    }

    pub fn nodes(&self) -> impl Iterator<Item = Node<'a>> {
        self.head.iter().copied().chain([self.node])
    }

    /// Its first attribute, or itself.
    pub fn first(&self) -> Node<'a> {
        let is_sibling = |node: &Node| node.parent() == self.node.parent();
        self.nodes().find(is_sibling).unwrap_or(self.node)
    }

    /// With the comments above it.
    pub fn range(&self) -> Range<usize> {
        self.first().start_with_comments()..self.node.range().end
    }

    pub fn lines(&self) -> RangeInclusive<u32> {
        self.first().line()..=self.node.last_line()
    }

    pub fn print(&self) -> Print {
        let head: Vec<_> = self.head.iter().map(|node| node.print()).collect();
        Print::of((head, self.meaning.unwrap_or_else(|| self.node.print_without(&self.holes))))
    }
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
        self.root.language()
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
