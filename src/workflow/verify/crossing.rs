//! One side's tests on the other side's code.

use std::collections::BTreeSet;

use super::review::Review;
use crate::domain::{Cause, LoadError, Oid, SuiteRun};
use crate::error::Result;
use crate::phase::Session;
use crate::referee::rules::{Edit, FileKind};
use crate::runner::Selection;
use crate::source::{self, Outline};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tests {
    Old,
    New,
}

/// Which manifests go with the tests. One file holds settings, dependencies and the code's layout.
#[derive(Clone, Copy)]
enum Manifests {
    WithSettings,
    All,
    None,
}

pub(super) struct Crossed {
    pub tree: Oid,
    pub run: SuiteRun,
}

impl<'a> Review<'a> {
    /// Runs one side's version of `edits` on the other side's code.
    pub(super) fn cross(&self, tests: Tests, edits: &[&Edit]) -> Result<Crossed> {
        let first = self.crossed(tests, edits, Manifests::WithSettings)?;
        let first = Crossed { run: self.run(tests, &first)?, tree: first };
        if !first.run.load_errors.iter().any(|error| self.is_about_manifests(error)) {
            return Ok(first);
        }
        for manifests in [Manifests::All, Manifests::None] {
            let tree = self.crossed(tests, edits, manifests)?;
            let run = self.run(tests, &tree)?;
            if !run.load_errors.iter().any(|error| self.is_about_manifests(error)) {
                return Ok(Crossed { tree, run });
            }
        }
        Ok(first)
    }

    /// An error that says nothing about the code: a package is lacking, or the build is not set up.
    pub(super) fn is_about_manifests(&self, error: &LoadError) -> bool {
        let is_own = |name: &str| {
            self.edits.iter().any(|edit| edit.path().split(['/', '.']).any(|part| part == name))
        };
        match &error.cause {
            Cause::UnknownLibrary(name) => !is_own(name),
            Cause::Setup => {
                error.file.as_ref().is_none_or(|it| self.layout.kind(it) == FileKind::Manifest)
            }
            _ => false,
        }
    }

    fn session_of(&self, tests: Tests) -> &Session<'a> {
        if tests == Tests::New { self.at_head() } else { self.at_base() }
    }

    /// A step is named for its tree, so that no tree runs twice.
    fn run(&self, tests: Tests, tree: &Oid) -> Result<SuiteRun> {
        if *tree == self.stage.tree {
            return Ok(self.before.clone());
        }
        if *tree == self.head {
            return Ok(self.after.clone());
        }
        let step = format!("crossed/{tree}");
        Ok(self.session_of(tests).test(&step, &self.stage, tree, Selection::All)?.run)
    }

    fn crossed(&self, tests: Tests, edits: &[&Edit], manifests: Manifests) -> Result<Oid> {
        let (repo, base) = (self.at_head().repo(), &self.stage.tree);
        let (code, theirs) =
            if tests == Tests::New { (base, &self.head) } else { (&self.head, base) };
        let is_manifest = |edit: &&Edit| edit.kind == FileKind::Manifest;
        let (in_part, mut whole): (Vec<&Edit>, Vec<_>) =
            edits.iter().partition(|it| it.kind == FileKind::Source && !it.settings_changed);
        match manifests {
            Manifests::WithSettings => {}
            Manifests::All => whole.extend(self.edits.iter().filter(is_manifest)),
            Manifests::None => whole.retain(|edit| !is_manifest(edit)),
        }
        let whole: BTreeSet<_> = whole.iter().map(|edit| edit.path()).collect();
        let in_part =
            in_part.iter().filter_map(|it| Some((it.path().to_owned(), mixed(it, tests)?)));
        let tree = repo.graft(code, theirs, |path| whole.contains(path))?;
        repo.overlay(&tree, &in_part.collect::<Vec<_>>())
    }
}

/// A source file's code from one side with the inline and doc tests of the other, if those differ.
pub(super) fn mixed(edit: &Edit, tests: Tests) -> Option<String> {
    edit.change.before.as_ref().zip(edit.change.after.as_ref())?;
    let (path, old, new) = (edit.path(), edit.change.old_text(), edit.change.new_text());
    let (code, theirs) = if tests == Tests::New { (old, new) } else { (new, old) };
    let examples = |it: &Outline| it.doc_tests.iter().map(|it| it.print).collect::<Vec<_>>();
    let mut text = source::with_tests_of(path, code, theirs);
    if examples(&edit.before) != examples(&edit.after) {
        text = source::with_docs_of(path, &text, theirs);
    }
    (text != code).then_some(text)
}
