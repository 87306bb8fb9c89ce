//! One end's tests on the other end's code.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::domain::{Cause, LoadError, Oid, Status, SuiteRun};
use crate::error::Result;
use crate::harness::Selection;
use crate::referee::rules::{Edit, FileKind};
use crate::referee::{End, Referee};
use crate::stack::source;
use crate::syntax::Outline;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tests {
    Old,
    New,
}

/// Which manifests go with the tests. One file holds settings, dependencies and the code's layout.
#[derive(Clone, Copy)]
pub(super) enum Manifests {
    WithSettings,
    All,
    None,
}

pub(super) struct CrossRun<'a> {
    pub tests: Tests,
    /// The changed files that go with the tests.
    pub edits: &'a [&'a Edit],
    pub selection: Selection<'a>,
    /// The tests keep their runner's settings even if the code's dependencies are lost with that.
    pub needs_settings: bool,
}

pub(super) struct CrossRunResult {
    pub tree: Oid,
    pub run: Arc<SuiteRun>,
}

impl Referee<'_> {
    pub(super) fn cross(&self, cross_run: &CrossRun) -> Result<CrossRunResult> {
        let attempt = |manifests| -> Result<_> {
            let tree = self.crossed_tree(cross_run.tests, cross_run.edits, manifests)?;
            Ok(CrossRunResult { run: self.run_crossed(cross_run, &tree)?, tree })
        };
        let is_set_up = |it: &CrossRunResult| {
            let is_new = |error: &&LoadError| !self.after.load_errors.contains(error);
            !it.run.load_errors.iter().filter(is_new).any(|error| self.is_about_manifests(error))
        };
        let first = attempt(Manifests::WithSettings)?;
        if is_set_up(&first) {
            return Ok(first);
        }
        let last_resort = (!cross_run.needs_settings).then_some(Manifests::None);
        for manifests in [Manifests::All].into_iter().chain(last_resort) {
            let crossed = attempt(manifests)?;
            if is_set_up(&crossed) {
                return Ok(crossed);
            }
        }
        Ok(first)
    }

    /// An error that says nothing about the code: a package is lacking, or the build is not set up.
    pub(super) fn is_about_manifests(&self, error: &LoadError) -> bool {
        let is_own = |name: &str| {
            self.edits.iter().any(|edit| edit.path().split(['/', '.']).any(|part| part == name))
        };
        let is_manifest = |path: &String| self.base.lab.layout().kind(path) == FileKind::Manifest;
        match &error.cause {
            Cause::UnknownLibrary(name) => !is_own(name),
            Cause::Setup => error.file.as_ref().is_none_or(is_manifest),
            _ => false,
        }
    }

    /// Tests run as the settings of their own end say.
    pub(super) fn end_for<'t>(&'t self, tests: Tests, tree: &'t Oid) -> End<'t> {
        End { tree, ..if tests == Tests::New { self.head } else { self.base } }
    }

    /// A step is named for its tree, so that no tree runs twice.
    fn run_crossed(&self, cross_run: &CrossRun, tree: &Oid) -> Result<Arc<SuiteRun>> {
        if tree == self.base.tree {
            return Ok(self.before.clone());
        }
        if tree == self.head.tree {
            return Ok(self.after.clone());
        }
        let extent = match cross_run.selection {
            Selection::All => "all".to_owned(),
            some => Oid::of(format!("{some:?}").as_bytes()).short().to_string(),
        };
        let step = self.step(&format!("crossed/{tree}/{extent}"));
        self.end_for(cross_run.tests, tree).lab.test(&step, tree, cross_run.selection).map(Arc::new)
    }

    pub(super) fn crossed_tree(
        &self,
        tests: Tests,
        edits: &[&Edit],
        manifests: Manifests,
    ) -> Result<Oid> {
        let (repo, base, head) = (self.head.lab.repo(), self.base.tree, self.head.tree);
        let (code, theirs) = if tests == Tests::New { (base, head) } else { (head, base) };
        let is_manifest = |edit: &&Edit| edit.kind == FileKind::Manifest;
        let (in_part, mut whole): (Vec<&Edit>, Vec<_>) =
            edits.iter().partition(|it| has_inline_changes(it) && !it.settings_changed);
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

/// Whether all that fails in `run` does so for want of a name or a body.
pub(super) fn only_lacks_code(run: &SuiteRun) -> bool {
    let failures = run.tests.iter().filter_map(|test| match &test.status {
        Status::Failed(cause, _) => Some(cause),
        Status::Passed | Status::Skipped => None,
    });
    let mut causes = failures.chain(run.load_errors.iter().map(|error| &error.cause));
    causes.all(|cause| matches!(cause, Cause::MissingOwnName | Cause::UnknownName | Cause::Stub))
}

/// Whether the inline or doc tests of a source file differ.
pub(super) fn has_inline_changes(edit: &Edit) -> bool {
    edit.kind == FileKind::Source && mixed(edit, Tests::New).is_some()
}

pub(super) fn has_other_doc_tests(edit: &Edit) -> bool {
    let examples = |it: &Outline| it.doc_tests.iter().map(|it| it.hash).collect::<Vec<_>>();
    examples(&edit.before) != examples(&edit.after)
}

/// A source file's code from one side with the inline and doc tests of the other, if those differ.
fn mixed(edit: &Edit, tests: Tests) -> Option<String> {
    edit.change.before.as_ref().zip(edit.change.after.as_ref())?;
    let (path, old, new) = (edit.path(), edit.change.old_text(), edit.change.new_text());
    let (code, theirs) = if tests == Tests::New { (old, new) } else { (new, old) };
    let mut text = source::with_tests_of(path, code, theirs);
    if has_other_doc_tests(edit) {
        text = source::with_docs_of(path, &text, theirs);
    }
    (text != code).then_some(text)
}
