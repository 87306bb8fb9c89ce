//! Which changed files belong to the tests, and which to the product.

use std::cell::RefCell;
use std::collections::BTreeMap;

use super::cross_run::has_inline_changes;
use crate::domain::Oid;
use crate::error::Result;
use crate::paths;
use crate::referee::rules::fixtures::{self, Guess};
use crate::referee::rules::{Edit, FileKind, Layout, old_tests};
use crate::referee::{Lab, Referee};
use crate::stack::source;

/// Looks up who names a changed file that no convention marks as the tests'.
pub struct Mentions<'a> {
    lab: &'a dyn Lab,
    layout: Layout,
    base: &'a Oid,
    head: &'a Oid,
    answers: RefCell<BTreeMap<(&'a Oid, String), Option<bool>>>,
}

impl<'a> Mentions<'a> {
    pub fn new(lab: &'a dyn Lab, layout: Layout, base: &'a Oid, head: &'a Oid) -> Self {
        Self { lab, layout, base, head, answers: RefCell::default() }
    }

    /// Whether only tests name the file or, if nothing does, its folder or its stem.
    /// `None` if nothing names any of them.
    pub fn are_from_tests(&self, edit: &Edit) -> Result<Option<bool>> {
        let handles = fixtures::handles(edit.path()).into_iter();
        handles.filter_map(|it| self.only_tests_name(edit, it).transpose()).next().transpose()
    }

    /// A stem or a folder that tests name may be a coincidence; the file's whole name is not.
    pub fn only_tests_name_file(&self, edit: &Edit) -> Result<bool> {
        Ok(edit.file_name().contains('.')
            && self.only_tests_name(edit, edit.file_name())? == Some(true))
    }

    pub fn code_names_file(&self, edit: &Edit) -> Result<bool> {
        Ok(self.only_tests_name(edit, edit.file_name())? == Some(false))
    }

    /// Whether a link among the tests leads to the file, and it is not the product's code, which
    /// tests link to as a way to import it. A manifest or other code names that.
    pub fn is_linked_fixture(
        &self,
        edit: &Edit,
        links: &[(String, Option<String>)],
    ) -> Result<bool> {
        let (path, layout) = (edit.path(), &self.layout);
        if !fixtures::is_linked(path, links, layout) || layout.is_declared_code(path) {
            return Ok(false);
        }
        if edit.kind != FileKind::Source {
            return Ok(true);
        }
        let (repo, name) = (self.lab.repo(), paths::stem(path));
        let mut manifests = repo.files_mentioning(self.base, &[name])?;
        manifests.retain(|it| layout.kind(it) == FileKind::Manifest);
        let texts = repo.read(self.base, &manifests)?;
        let is_shipped =
            texts.iter().flat_map(|it| it.1.lines()).any(|it| fixtures::names(it, name));
        Ok(!is_shipped && self.are_from_tests(edit)? != Some(false))
    }

    fn only_tests_name(&self, edit: &Edit, handle: &str) -> Result<Option<bool>> {
        if self.layout.is_declared_code(edit.path()) {
            return Ok(Some(false));
        }
        // For an old file, a mention that the same change added proves nothing.
        let tree = if edit.change.before.is_some() { self.base } else { self.head };
        let key = (tree, handle.to_owned());
        if let Some(answer) = self.answers.borrow().get(&key) {
            return Ok(*answer);
        }
        let repo = self.lab.repo();
        let files = repo.read(tree, &repo.files_mentioning(tree, &[handle])?)?;
        let answer = fixtures::only_tests_name(handle, &files, &self.layout);
        self.answers.borrow_mut().insert(key, answer);
        Ok(answer)
    }
}

#[derive(Default)]
pub struct TestSide<'e> {
    /// The changed files that belong to the tests, as a whole or in part.
    pub certain: Vec<&'e Edit>,
    /// Those that only tests name, and that may be the product all the same.
    pub possible: Vec<&'e Edit>,
}

impl TestSide<'_> {
    /// The files among the certain ones that the head has.
    pub(super) fn files(&self) -> impl Iterator<Item = &str> {
        self.certain.iter().filter(|edit| edit.change.after.is_some()).map(|edit| edit.path())
    }

    /// Whether it leaves the tests of all other files as they were.
    pub(super) fn is_local(&self) -> bool {
        self.possible.is_empty() && self.certain.iter().all(|edit| keeps_to_itself(edit))
    }
}

/// Whether a change to a file with tests leaves the tests of other files as they were.
pub(super) fn keeps_to_itself(edit: &Edit) -> bool {
    let is_new = edit.change.before.is_none();
    let mut support = edit.support(&edit.after).into_iter();
    let has_tests = [&edit.before, &edit.after]
        .iter()
        .any(|it| !it.tests.is_empty() || !it.doc_tests.is_empty());
    has_tests
        && !edit.settings_changed
        && !(is_new && support.any(|item| old_tests::acts_on_loading(item, edit)))
}

impl Referee<'_> {
    pub fn test_side(&self) -> Result<TestSide<'_>> {
        let lab = self.base.lab;
        let mentions = Mentions::new(lab, lab.layout(), self.base.tree, self.head.tree);
        let is_support = |it: &Edit| !matches!(it.kind, FileKind::Test | FileKind::Source);
        let has_support = self.edits.iter().any(is_support);
        let links = if has_support { lab.repo().links(self.base.tree)? } else { Vec::new() };
        let mut side = TestSide::default();
        for edit in &self.edits {
            let is_certain = match edit.kind {
                _ if edit.settings_changed => true,
                FileKind::Test => true,
                FileKind::Source => has_inline_changes(edit),
                // A test's data may look like a manifest.
                FileKind::Manifest | FileKind::Protected => {
                    source::is_test_path(edit.path()) && mentions.only_tests_name_file(edit)?
                }
                _ => self.holds_examples(edit) || mentions.is_linked_fixture(edit, &links)?,
            };
            let guess = fixtures::guess(edit, &self.edits, self.task_text);
            let list = match guess {
                _ if is_certain => &mut side.certain,
                Guess::Product => continue,
                _ => match (guess, mentions.are_from_tests(edit)?) {
                    (Guess::Fixture, Some(true)) => &mut side.certain,
                    (_, Some(true))
                        if is_support(edit) && mentions.only_tests_name_file(edit)? =>
                    {
                        &mut side.certain
                    }
                    (_, Some(true)) | (Guess::Fixture, None) => &mut side.possible,
                    _ => continue,
                },
            };
            list.push(edit);
        }
        Ok(side)
    }

    /// A document whose examples the runner executes.
    fn holds_examples(&self, edit: &Edit) -> bool {
        let mut results = self.before.tests.iter().chain(&self.after.tests);
        results.any(|test| test.file.as_deref() == Some(edit.path()))
    }
}
