//! A tree as a flat list, the nodes that walk it, and the grammar that gives them their meaning.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::iter::successors;
use std::ops::Range;

use super::vocabulary::NodeKinds;
use super::{Import, Shape, Vocabulary};
use crate::pattern::Words;

/// What a language must tell about single nodes.
pub trait Grammar: Sync {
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

    /// Whether `node` handles the failure of `assertion`.
    fn catches(&self, node: Node, assertion: Node) -> bool;
}

/// How a node counts towards a hash.
pub enum Spelling<'a> {
    AsWritten,
    /// Not at all: a docstring, an optional semicolon.
    Nothing,
    /// As this node in it does.
    Like(Node<'a>),
    /// As if it were of this kind.
    Kind(&'static str),
    /// As this text does.
    Word(String),
}

pub struct Tree<'a> {
    pub(super) text: &'a str,
    pub(super) language: &'static dyn Grammar,
    /// In source order, each parent before its children.
    pub(super) entries: Vec<Entry>,
    /// The kinds and field names that entries refer to.
    pub(super) words: Vec<String>,
    pub(super) line_starts: Vec<usize>,
    pub(super) comments: Vec<Range<usize>>,
    pub(super) first_error: Option<usize>,
    /// The entries that are names or labels, by their text.
    pub(super) mentions: OnceCell<HashMap<String, Vec<usize>>>,
}

pub(super) struct Entry {
    pub(super) kind: usize,
    pub(super) field: usize,
    pub(super) shape: Shape,
    pub(super) named: bool,
    pub(super) range: Range<usize>,
    pub(super) parent: Option<usize>,
    /// The index after its last descendant.
    pub(super) end: usize,
}

impl<'a> Tree<'a> {
    pub fn root(&self) -> Node<'_> {
        Node { tree: self, index: 0 }
    }

    pub fn text(&self, range: Range<usize>) -> &'a str {
        self.text.get(range).unwrap_or_default()
    }

    pub fn source(&self) -> &'a str {
        self.text
    }

    /// The names and labels that read `word`. Each test asks, so the file is walked only once.
    pub fn mentions_of(&self, word: &str) -> impl Iterator<Item = Node<'_>> {
        let mentions = self.mentions.get_or_init(|| {
            let mut mentions = HashMap::<_, Vec<_>>::new();
            for node in self.root().descendants().filter(|node| node.is_word()) {
                mentions.entry(node.text().to_owned()).or_default().push(node.index);
            }
            mentions
        });
        mentions.get(word).into_iter().flatten().map(|&index| self.root().at(index))
    }

    pub fn mentions(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.mentions_of(word).next().is_some())
    }

    pub fn line_at(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32
    }

    pub fn syntax_error(&self) -> Option<u32> {
        self.first_error.map(|offset| self.line_at(offset))
    }

    pub fn comments_in(&self, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let first = self.comments.partition_point(|comment| comment.start < range.start);
        self.comments[first..].iter().take_while(move |comment| comment.start < range.end).cloned()
    }
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub tree: &'a Tree<'a>,
    index: usize,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl<'a> Node<'a> {
    fn entry(self) -> &'a Entry {
        &self.tree.entries[self.index]
    }

    fn at(self, index: usize) -> Self {
        Self { index, ..self }
    }

    pub fn language(self) -> &'static dyn Grammar {
        self.tree.language
    }

    /// The grammar's name for it.
    pub fn kind(self) -> &'a str {
        &self.tree.words[self.entry().kind]
    }

    /// The field of its parent that it fills, or nothing.
    pub fn role(self) -> &'a str {
        &self.tree.words[self.entry().field]
    }

    pub fn shape(self) -> Shape {
        self.entry().shape
    }

    pub fn is_among(self, kinds: fn(&NodeKinds) -> Words) -> bool {
        kinds(&self.language().vocabulary().kinds).has(self.kind())
    }

    pub fn is(self, shape: Shape) -> bool {
        self.shape() == shape
    }

    /// Not a keyword or punctuation.
    pub fn is_named(self) -> bool {
        self.entry().named
    }

    pub fn range(self) -> Range<usize> {
        self.entry().range.clone()
    }

    pub fn text(self) -> &'a str {
        self.tree.text(self.range())
    }

    pub fn line(self) -> u32 {
        self.tree.line_at(self.range().start)
    }

    pub fn last_line(self) -> u32 {
        self.tree.line_at(self.range().end.saturating_sub(1)).max(self.line())
    }

    pub fn contains(self, other: Self) -> bool {
        (self.index..self.entry().end).contains(&other.index)
    }

    pub fn parent(self) -> Option<Self> {
        self.entry().parent.map(|index| self.at(index))
    }

    pub fn parent_kind(self) -> &'a str {
        self.parent().map_or("", Self::kind)
    }

    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        successors(self.parent(), |node| node.parent())
    }

    /// Its ancestors below `outer`, nearest first.
    pub fn ancestors_in(self, outer: Self) -> impl Iterator<Item = Self> {
        self.ancestors().take_while(move |&node| node != outer && outer.contains(node))
    }

    /// Its children, with keywords and punctuation.
    pub fn tokens(self) -> impl Iterator<Item = Self> {
        let within = move |index| (index < self.entry().end).then(|| self.at(index));
        successors(within(self.index + 1), move |child| within(child.entry().end))
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.tokens().filter(|child| child.is_named())
    }

    pub fn only_child(self) -> Option<Self> {
        let mut children = self.children();
        children.next().filter(|_| children.next().is_none())
    }

    pub fn next_token(self) -> Option<Self> {
        let next = self.entry().end;
        (next < self.parent()?.entry().end).then(|| self.at(next))
    }

    pub fn field(self, name: &str) -> Option<Self> {
        self.tokens().find(|child| child.role() == name)
    }

    pub fn field_text(self, name: &str) -> &'a str {
        self.field(name).map_or("", Self::text)
    }

    pub fn has_token(self, text: &str) -> bool {
        self.tokens().any(|token| token.text() == text)
    }

    /// Itself and all below it, in source order.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        (self.index..self.entry().end).map(move |index| self.at(index))
    }

    /// Itself and all below it, without the branches that `skip` picks.
    pub fn descendants_except(self, skip: impl Fn(Self) -> bool) -> impl Iterator<Item = Self> {
        successors(Some(self), move |node| {
            let mut next = node.index + 1;
            while next < self.entry().end && skip(self.at(next)) {
                next = self.at(next).entry().end;
            }
            (next < self.entry().end).then(|| self.at(next))
        })
    }

    /// Where the comments begin that stand on their own lines above it; else its own start.
    pub fn start_with_comments(self) -> usize {
        let start = self.range().start;
        let earlier = self.tree.entries[..self.index].iter().rev();
        let previous = earlier.map(|entry| entry.range.end).find(|&end| end <= start);
        let taken_line = previous.map(|end| self.tree.line_at(end.saturating_sub(1)));
        self.tree
            .comments_in(previous.unwrap_or(0)..start)
            .find(|comment| Some(self.tree.line_at(comment.start)) != taken_line)
            .map_or(start, |comment| comment.start)
    }
}
