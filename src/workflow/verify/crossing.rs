//! One side's tests on the other side's code.

use std::collections::BTreeSet;

use super::Review;
use crate::domain::{Cause, Code, Finding, LoadError, Oid, Status, SuiteRun, TestResult};
use crate::error::Result;
use crate::gate::{self, Edit, FileKind, old_tests};
use crate::phase::fixtures::is_named_only_by_tests;
use crate::runner::Selection;
use crate::source;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Tests {
    Old,
    New,
}

impl Review<'_> {
    /// The tests that failed at the base and pass at the head.
    pub(super) fn mended(&self) -> impl Iterator<Item = &TestResult> {
        let failed: BTreeSet<_> = self.before.failed().map(|test| &test.id).collect();
        let unloaded =
            |test: &TestResult| gate::hiding(&self.before, test.file.as_deref()).is_some();
        self.after.passed().filter(move |test| failed.contains(&test.id) || unloaded(test))
    }

    /// The ids of the tests that fail on the base's code and pass on the head's.
    pub(super) fn proved(&self) -> Result<Vec<String>> {
        let cases = self.fresh_cases();
        let known: BTreeSet<_> = self.before.tests.iter().map(|test| &test.family).collect();
        let is_fresh = |test: &TestResult| {
            cases.iter().any(|it| it.produced(test)) || !known.contains(&test.family)
        };
        let is_worthless = |test: &TestResult| {
            let case = cases.iter().find(|case| case.produced(test));
            case.is_some_and(|case| {
                case.test.flaw.is_some() || gate::red::misses_the_code(case, &[test])
            })
        };
        let mut tree = self.crossed(Tests::New, false)?;
        let mut run = self.run("new-tests", &tree)?;
        if run.load_errors.iter().any(|error| self.lacks_a_library(&error.cause)) {
            tree = self.crossed(Tests::New, true)?;
            run = self.run("new-tests-and-dependencies", &tree)?;
        }
        let did_not_load = |test: &TestResult| {
            gate::hiding(&run, test.file.as_deref())
                .is_some_and(|it| !self.lacks_a_library(&it.cause))
        };
        let mended: BTreeSet<_> = self.mended().map(|test| &test.id).collect();
        let fails_there = |test: &&TestResult| match run.tests.iter().find(|it| it.id == test.id) {
            Some(there) => there.failure().is_some(),
            None => (is_fresh(test) || mended.contains(&test.id)) && did_not_load(test),
        };
        let proved = self.after.passed().filter(fails_there).filter(|test| !is_worthless(test));
        Ok(proved.map(|test| test.id.to_string()).collect())
    }

    /// The tests that passed at the base and, as they were then, fail on the head's code.
    pub(super) fn bent(&self) -> Result<Vec<Finding>> {
        let amendments = old_tests::amendments(&self.edits, &self.before);
        if amendments.is_empty() {
            return Ok(Vec::new());
        }
        let tree = self.crossed(Tests::Old, false)?;
        let run = self.run("old-tests", &tree)?;
        let passed: BTreeSet<_> = self.before.passed().map(|test| &test.family).collect();
        let failed: BTreeSet<_> =
            self.before.failed().chain(self.after.failed()).map(|test| &test.id).collect();
        let mut failing: Vec<_> = run
            .failed()
            .filter(|it| passed.contains(&it.family) && !failed.contains(&it.id))
            .cloned()
            .collect();
        let is_edited =
            |test: &TestResult| amendments.iter().any(|it| it.families.contains(&test.family));
        if !failing.iter().all(is_edited) {
            let again =
                self.session.test("old-tests/again", &self.stage, &tree, Selection::All)?.run;
            failing.retain(|test| is_edited(test) || !again.passed().any(|it| it.id == test.id));
        }
        let finding = |test: &TestResult| {
            let what = format!("{}, as it was at the base, fails on the new code", test.id);
            Some(Finding::of_failure(Code::OldTestChanged, &what, test.failure()?).about(&test.id))
        };
        let mut findings: Vec<_> = failing.iter().filter_map(finding).collect();

        // Where the old form does not even load, each edit to it is in question.
        let ran = |family: &String| {
            run.tests.iter().any(|it| it.family == *family && it.status != Status::Skipped)
        };
        for amendment in amendments {
            let is_new = |error: &&LoadError| {
                self.before.load_errors.iter().all(|old| old.file != error.file)
            };
            let error = gate::hiding(&run, amendment.finding.path.as_deref()).filter(is_new);
            let why = error.map(|error| error.failure.summary());
            let why = why.or_else(|| gate::unsound(&run).map(|finding| finding.message));
            let mattered = amendment.families.iter().any(|it| passed.contains(it) && !ran(it));
            if let Some(why) = why.filter(|_| mattered || amendment.finding.test.is_none()) {
                let message = format!(
                    "{}, and its old form does not run on the new code: {why}",
                    amendment.finding.message
                );
                findings.push(Finding { message, ..amendment.finding });
            }
        }
        Ok(findings)
    }

    fn run(&self, step: &str, tree: &Oid) -> Result<SuiteRun> {
        Ok(match tree {
            tree if *tree == self.stage.tree => self.before.clone(),
            tree if *tree == self.head => self.after.clone(),
            tree => self.session.test(step, &self.stage, tree, Selection::All)?.run,
        })
    }

    /// A package that the base lacks proves nothing, unless it is the head's own new module.
    fn lacks_a_library(&self, cause: &Cause) -> bool {
        let Cause::UnknownLibrary(name) = cause else { return false };
        !self.edits.iter().any(|edit| edit.path().split(['/', '.']).any(|part| part == name))
    }

    /// The one side's tests, fixtures and, if asked, dependencies, with the other side's code.
    fn crossed(&self, tests: Tests, with_manifests: bool) -> Result<Oid> {
        let (repo, base) = (self.session.repo(), &self.stage.tree);
        let (code_tree, test_tree) =
            if tests == Tests::New { (base, &self.head) } else { (&self.head, base) };
        let (mut whole, mut mixed) = (BTreeSet::new(), Vec::new());
        for edit in &self.edits {
            let (old, new) = (edit.change.old_text(), edit.change.new_text());
            let is_whole = match edit.kind {
                FileKind::Test => true,
                FileKind::Manifest => with_manifests,
                FileKind::Data => {
                    is_named_only_by_tests(repo, &self.layout, edit, (base, &self.head))?
                }
                _ => edit.settings_changed,
            };
            if is_whole {
                whole.insert(edit.path());
            } else if edit.kind == FileKind::Source
                && edit.change.before.is_some()
                && edit.change.after.is_some()
            {
                let (code, theirs) = if tests == Tests::New {
                    (old.to_owned(), new)
                } else {
                    (with_old_examples(edit), old)
                };
                mixed.push((
                    edit.path().to_owned(),
                    source::with_tests_of(edit.path(), &code, theirs),
                ));
            }
        }
        repo.overlay(&repo.graft(code_tree, test_tree, |path| whole.contains(path))?, &mixed)
    }
}

/// The new text, with each doc test that was rewritten as it was before.
fn with_old_examples(edit: &Edit) -> String {
    let old_lines: Vec<_> = edit.change.old_text().split_inclusive('\n').collect();
    let mut lines: Vec<_> = edit.change.new_text().split_inclusive('\n').collect();
    let (old, new) = (&edit.before.doc_tests, &edit.after.doc_tests);
    let mut gone: Vec<_> =
        old.iter().filter(|it| new.iter().all(|new| new.print != it.print)).collect();
    let span = |lines: &std::ops::RangeInclusive<u32>| {
        lines.start().saturating_sub(1) as usize..*lines.end() as usize
    };
    for example in new.iter().rev().filter(|it| old.iter().all(|old| old.print != it.print)) {
        let Some(place) = gone.iter().rposition(|old| old.owner == example.owner) else { continue };
        let earlier = old_lines.get(span(&gone.remove(place).lines));
        if let Some(earlier) = earlier.filter(|_| lines.get(span(&example.lines)).is_some()) {
            lines.splice(span(&example.lines), earlier.iter().copied());
        }
    }
    lines.concat()
}
