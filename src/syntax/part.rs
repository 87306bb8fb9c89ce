//! The tests and items that a file is split into. Each still holds its syntax.

use std::ops::{Range, RangeInclusive};

use super::tree::{Node, SyntaxHash};

/// A test or an item.
pub struct Part<'a> {
    pub names: Vec<String>,
    pub role: Role<'a>,
    /// What belongs to it from outside `node`: attributes, the table of a loop around it.
    pub head: Vec<Node<'a>>,
    pub node: Node<'a>,
    /// What within `node` belongs to other parts.
    pub holes: Vec<Node<'a>>,
    /// Its hash, where `node` says more than this part.
    pub meaning: Option<SyntaxHash>,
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
    /// The names of the members that supply further cases.
    pub row_sources: Vec<String>,
    /// The lists that give each case of a table its name.
    pub row_names: Vec<Node<'a>>,
    pub docstring: Option<String>,
    pub snapshot: Option<Snapshot>,
    /// It passes by failing.
    pub inverted: bool,
    /// It is inverted because the code is meant to throw, and so is not switched off.
    pub throws: bool,
    /// It may be skipped, or allowed to fail.
    pub excused: bool,
    /// Whether it is skipped is worked out as the tests run.
    pub on_a_condition: bool,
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

    pub fn hash(&self) -> SyntaxHash {
        let head: Vec<_> = self.head.iter().map(|node| node.hash()).collect();
        SyntaxHash::of((head, self.meaning.unwrap_or_else(|| self.node.hash_without(&self.holes))))
    }
}

/// An item's documentation or, as an empty range, the place for it.
pub struct Doc {
    pub owner: Vec<String>,
    pub range: Range<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Snapshot {
    /// The runner is expected to write it into the test.
    Blank,
    /// It lies in a file of snapshots, under a name that holds this title.
    Filed {
        title: String,
        /// That is so only in a project that uses this library.
        library: Option<&'static str>,
    },
}
