//! Copies what tree-sitter parsed into a flat list, and walks it.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::iter::successors;
use std::ops::Range;

use tree_sitter::{Parser, TreeCursor};

use super::Shape;
use crate::syntax::language::Language;

/// Anything nested deeper is kept as one token.
const MAX_DEPTH: usize = 150;

pub struct Tree<'a> {
    text: &'a str,
    language: &'static dyn Language,
    /// In source order, each parent before its children.
    entries: Vec<Entry>,
    /// The kinds and field names that entries refer to.
    words: Vec<String>,
    line_starts: Vec<usize>,
    comments: Vec<Range<usize>>,
    first_error: Option<usize>,
    /// The entries that are names or labels, by their text.
    mentions: OnceCell<HashMap<String, Vec<usize>>>,
}

struct Entry {
    kind: usize,
    field: usize,
    shape: Shape,
    named: bool,
    range: Range<usize>,
    parent: Option<usize>,
    /// The index after its last descendant.
    end: usize,
}

impl<'a> Tree<'a> {
    pub fn parse(
        text: &'a str,
        language: &'static dyn Language,
        mut parser: Parser,
    ) -> Option<Self> {
        let parsed = parser.parse(text, None)?;
        let breaks = text.match_indices('\n').map(|(at, _)| at + 1);
        let tree = Self {
            text,
            language,
            entries: Vec::new(),
            words: Vec::new(),
            line_starts: [0].into_iter().chain(breaks).collect(),
            comments: Vec::new(),
            first_error: None,
            mentions: OnceCell::new(),
        };
        let mut builder = Builder { tree, parser, word_indexes: HashMap::new() };
        builder.add(&mut parsed.walk(), "", Place { parent: None, depth: 0, offset: 0 });
        Some(builder.tree)
    }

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

struct Builder<'a> {
    tree: Tree<'a>,
    parser: Parser,
    word_indexes: HashMap<String, usize>,
}

#[derive(Clone, Copy)]
struct Place {
    parent: Option<usize>,
    depth: usize,
    /// Where in the file the parsed text begins.
    offset: usize,
}

impl Builder<'_> {
    /// Adds the node under `cursor`, and returns the end of its last token if it has one.
    fn add(&mut self, cursor: &mut TreeCursor, field: &str, place: Place) -> Option<usize> {
        let node = cursor.node();
        let range = node.start_byte() + place.offset..node.end_byte() + place.offset;
        let is_cut_off = place.depth >= MAX_DEPTH && node.child_count() > 0;
        if node.is_error() || node.is_missing() || (is_cut_off && node.has_error()) {
            self.tree.first_error.get_or_insert(range.start);
        }
        if node.is_extra() && !node.is_error() && !self.tree.language.keeps_extra(node.kind()) {
            if node.kind().ends_with("comment") {
                self.tree.comments.push(range);
            }
            return None;
        }
        let end = range.end;
        let deeper = Place { depth: place.depth + 1, ..place };
        if is_cut_off {
            self.push("unread", field, true, range, place);
        } else if is_redundant_parentheses(node) {
            self.add_inside_parentheses(cursor, field, deeper);
        } else if self.tree.language.only_groups(node.kind(), count_children(node)) {
            return self.add_children(cursor, field, deeper);
        } else if self.tree.language.has_loose_callee(node) {
            self.add_call(cursor, field, range, place);
        } else if !self.add_embedded(node.kind(), field, range.clone(), deeper) {
            let index = self.push(node.kind(), field, node.is_named(), range, place);
            let end = self.add_children(cursor, "", Place { parent: Some(index), ..deeper });
            self.close(index, end);
            return Some(self.tree.entries[index].range.end);
        }
        Some(end)
    }

    /// `field` is for those that fill none of their own.
    fn add_children(
        &mut self,
        cursor: &mut TreeCursor,
        field: &str,
        place: Place,
    ) -> Option<usize> {
        let whole = cursor.node().byte_range();
        if !cursor.goto_first_child() {
            return None;
        }
        let (mut covered, mut end) = (whole.start, None);
        loop {
            let child = cursor.node();
            end = self.add_hidden_text(covered..child.start_byte(), place).or(end);
            end = self.add(cursor, cursor.field_name().unwrap_or(field), place).or(end);
            covered = child.end_byte();
            if !cursor.goto_next_sibling() {
                break;
            }
        }
        cursor.goto_parent();
        self.add_hidden_text(covered..whole.end, place).or(end)
    }

    /// Puts all of a call's children but the last, its arguments, under a node of their own.
    fn add_call(&mut self, cursor: &mut TreeCursor, field: &str, range: Range<usize>, at: Place) {
        let below = |parent| Place { parent: Some(parent), depth: at.depth + 1, ..at };
        let call = self.push(cursor.node().kind(), field, true, range.clone(), at);
        let callee = self.push("callee", "function", true, range, below(call));
        let end = self.add_children(cursor, "", below(callee));
        self.close(call, end);
        let entries = &mut self.tree.entries;
        if let Some(arguments) = entries.iter().rposition(|entry| entry.parent == Some(callee)) {
            entries[arguments].parent = Some(call);
            entries[callee].end = arguments;
            entries[callee].range.end = entries[arguments - 1].range.end;
        }
    }

    fn add_inside_parentheses(&mut self, cursor: &mut TreeCursor, field: &str, place: Place) {
        let mut more = cursor.goto_first_child();
        while more {
            if cursor.node().is_named() {
                self.add(cursor, field, place);
            }
            more = cursor.goto_next_sibling();
        }
        cursor.goto_parent();
    }

    /// Grammars give no node to some text, which must count all the same.
    fn add_hidden_text(&mut self, gap: Range<usize>, place: Place) -> Option<usize> {
        let gap = gap.start + place.offset..gap.end + place.offset;
        let is_layout = |c: char| c.is_whitespace() || matches!(c, '\\' | '\u{feff}');
        if self.tree.text(gap.clone()).chars().all(is_layout) {
            return None;
        }
        self.push("text", "", false, gap.clone(), place);
        Some(gap.end)
    }

    /// Reads as code what the grammar leaves as loose tokens, if it parses.
    fn add_embedded(&mut self, kind: &str, field: &str, range: Range<usize>, place: Place) -> bool {
        let text = self.tree.text(range.clone());
        let Some(code) = self.tree.language.embedded(kind, self.kind_of(place.parent), text) else {
            return false;
        };
        let Some(parsed) = self.parser.parse(code, None) else { return false };
        let root = parsed.root_node();
        let whole = root.named_descendant_for_byte_range(0, range.len());
        let Some(node) = whole.filter(|node| !root.has_error() && node.end_byte() == range.len())
        else {
            return false;
        };
        self.add(&mut node.walk(), field, Place { offset: range.start, ..place });
        true
    }

    fn push(
        &mut self,
        kind: &str,
        field: &str,
        named: bool,
        range: Range<usize>,
        at: Place,
    ) -> usize {
        let (language, parent) = (self.tree.language, self.kind_of(at.parent));
        let (shape, field) = match named {
            true => (language.shape(kind, field, parent), language.field(kind, field, parent)),
            false => (Shape::Other, field),
        };
        let (kind, field, index) = (self.word(kind), self.word(field), self.tree.entries.len());
        let entry = Entry { kind, field, shape, named, range, parent: at.parent, end: index + 1 };
        self.tree.entries.push(entry);
        index
    }

    /// Grammars count trailing comments to a block; here it ends with its last token.
    fn close(&mut self, index: usize, last_token_end: Option<usize>) {
        let end = self.tree.entries.len();
        let entry = &mut self.tree.entries[index];
        entry.end = end;
        entry.range.end = last_token_end.unwrap_or(entry.range.end);
    }

    fn kind_of(&self, index: Option<usize>) -> &str {
        index.map_or("", |index| &self.tree.words[self.tree.entries[index].kind])
    }

    fn word(&mut self, word: &str) -> usize {
        if let Some(&index) = self.word_indexes.get(word) {
            return index;
        }
        self.word_indexes.insert(word.to_owned(), self.tree.words.len());
        self.tree.words.push(word.to_owned());
        self.tree.words.len() - 1
    }
}

fn is_redundant_parentheses(node: tree_sitter::Node) -> bool {
    matches!(node.kind(), "parenthesized_expression" | "parenthesized_type")
        && !node.has_error()
        && count_children(node) == 1
}

fn count_children(node: tree_sitter::Node) -> usize {
    match node.named_child_count() {
        0 => 0,
        _ => node.named_children(&mut node.walk()).filter(|child| !child.is_extra()).count(),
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

    pub fn language(self) -> &'static dyn Language {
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
