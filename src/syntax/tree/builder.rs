//! Copies what tree-sitter parsed into a flat list.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;

use tree_sitter::{Parser, TreeCursor};

use super::node::Entry;
use super::{Grammar, Shape, Tree};

/// Anything nested deeper is kept as one token.
const MAX_DEPTH: usize = 150;

impl<'a> Tree<'a> {
    pub fn parse(
        text: &'a str,
        language: &'static dyn Grammar,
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
