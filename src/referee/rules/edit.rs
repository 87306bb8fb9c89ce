//! A changed file, read.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::words::has_word;
use super::{Case, FileKind};
use crate::domain::Change;
use crate::paths::file_name;
use crate::stack::common::conventions::Conventions;
use crate::stack::{project, source};
use crate::syntax::{ByName, Item, Outline, TestCase};

/// Of the diff that a finding shows.
pub(super) const LONGEST_DIFF: usize = 4000;

#[derive(Clone, Debug)]
pub struct Edit {
    pub change: Change,
    pub kind: FileKind,
    /// Text in the project's language, which provegreen does not parse.
    pub is_unread: bool,
    pub before: Outline,
    pub after: Outline,
    pub settings_changed: bool,
}

impl Edit {
    pub fn conventions(&self) -> &'static Conventions {
        source::conventions(self.path())
    }

    pub fn path(&self) -> &str {
        &self.change.path
    }

    pub fn file_name(&self) -> &str {
        file_name(self.path())
    }

    pub fn is_illustration(&self) -> bool {
        project::is_illustration(self.path())
    }

    /// Whether the outlines stand for the whole of both versions.
    pub fn is_parsed(&self) -> bool {
        source::is_source_path(self.path()) && !self.change.is_opaque()
    }

    /// The items of one of its outlines that serve the tests.
    pub fn support<'o>(&self, outline: &'o Outline) -> Vec<&'o Item> {
        outline.items.iter().filter(|item| self.kind == FileKind::Test || item.test_only).collect()
    }

    /// The items of one of its outlines that are the product.
    pub fn code<'o>(&self, outline: &'o Outline) -> Vec<&'o Item> {
        let items = outline.items.iter();
        items.filter(|item| self.kind == FileKind::Source && !item.test_only).collect()
    }

    /// The numbers of the new lines, apart from inline tests and their support.
    pub fn new_code_lines(&self) -> BTreeSet<u32> {
        let mut lines = self.change.new_lines();
        lines.retain(|line| !is_test_line(&self.after, *line));
        lines
    }

    /// Those lines with their text, without comments and doc tests.
    pub(super) fn new_code(&self) -> Vec<(u32, &str)> {
        let new = self.new_code_lines();
        let is_example = |line| self.after.doc_tests.iter().any(|it| it.lines.contains(&line));
        let is_comment = |text: &str| ["#", "//", "/*", "* "].iter().any(|it| text.starts_with(it));
        let lines = (1..).zip(self.change.new_text().lines().map(str::trim));
        lines.filter(|&(n, text)| new.contains(&n) && !is_example(n) && !is_comment(text)).collect()
    }

    pub(super) fn case(&self, test: &TestCase) -> Case {
        Case { file: self.path().to_owned(), test: test.clone() }
    }

    /// The tests that are new, differ in more than layout, or run through a table that grew.
    pub fn fresh_cases(&self) -> impl Iterator<Item = Case> {
        let tables: Vec<_> = self.grown_tables().filter_map(|table| table.names.last()).collect();
        let old = ByName::of(&self.before);
        let is_fresh = move |new: &&TestCase| {
            let uses =
                |name: &&String| has_word(&excerpt(self.change.new_text(), &new.lines), name);
            tables.iter().any(uses) || old.namesakes(new).iter().all(|it| it.hash != new.hash)
        };
        self.after.tests.iter().filter(is_fresh).map(|test| self.case(test))
    }

    /// The tests' named tables of cases that gained rows and lost none.
    pub(super) fn grown_tables(&self) -> impl Iterator<Item = &Item> {
        let grew_from = |new: &Item, old: &Item| {
            let mut rows = new.rows.iter();
            old.names == new.names
                && (1..new.rows.len()).contains(&old.rows.len())
                && old.rows.iter().all(|row| rows.any(|it| it == row))
        };
        let tables = self.support(&self.after).into_iter();
        tables.filter(move |new| self.before.items.iter().any(|old| grew_from(new, old)))
    }
}

/// Whether a line of a source file belongs to its inline tests.
pub fn is_test_line(outline: &Outline, line: u32) -> bool {
    let support = outline.items.iter().filter(|item| item.test_only).map(|item| &item.lines);
    outline.tests.iter().map(|test| &test.lines).chain(support).any(|lines| lines.contains(&line))
}

/// Whether `items` hold this one, layout aside.
pub(super) fn is_among(item: &Item, items: &[&Item]) -> bool {
    items.iter().any(|it| it.names == item.names && it.hash == item.hash)
}

/// What a message calls an item.
pub(super) fn called(item: &Item) -> String {
    let name = item.names.last().filter(|name| !name.is_empty());
    name.map_or("a statement".to_owned(), |name| format!("`{name}`"))
}

/// Lines of `text`, counted from 1.
pub(super) fn excerpt(text: &str, lines: &RangeInclusive<u32>) -> String {
    let wanted = (1..).zip(text.lines()).filter(|(number, _)| lines.contains(number));
    wanted.map(|(_, line)| format!("{line}\n")).collect()
}
