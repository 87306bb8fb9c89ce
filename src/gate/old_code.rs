//! What red did to the working product must not be the reason why a new test fails, or passes.

use std::collections::BTreeSet;

use super::fixtures;
use crate::domain::{Cause, Finding, Status, SuiteRun, TestResult};
use crate::error::Result;
use crate::harness::Selection;
use crate::phase::GateContext;
use crate::referee::rules::undo::{self, Undo};
use crate::referee::rules::{Case, Edit, FileKind, Target, bounds, red};
use crate::stack::source;

/// Each may be a build, and red may have touched every caller of a function.
const MOST_PARTIAL_RUNS: usize = 6;

/// `cases` are the new tests, and `targets` what became of them in `at_red`.
pub(super) fn turned_by_the_edit(
    context: &GateContext,
    cases: &[Case],
    at_red: &SuiteRun,
    targets: &[Target],
) -> Result<Vec<Finding>> {
    let code = context.edits.iter().filter(|it| bounds::touches_working_code(it));
    let touched: Vec<_> = code.chain(fixtures::product_data(context)?).collect();
    if touched.is_empty() {
        return Ok(Vec::new());
    }
    let experiment = Experiment { context, cases, touched };
    let run = experiment.run("old-code", targets, |Edit { change, .. }| {
        source::with_tests_of(&change.path, change.old_text(), change.new_text())
    })?;
    let is_turned = |target: &&Target| match target.was_red {
        true => experiment.passes(target, &run),
        false => experiment.results(target, &run).into_iter().any(fails_a_check),
    };
    if let Some(target) = targets.iter().find(is_turned) {
        return Ok(blame(target, experiment.touched));
    }
    let needs_new_names = |it: &&Target| {
        it.was_red && experiment.has_run(it, at_red) && !experiment.has_run(it, &run)
    };
    experiment.with_new_names(&Vec::from_iter(targets.iter().filter(needs_new_names).cloned()))
}

struct Experiment<'a> {
    context: &'a GateContext<'a>,
    cases: &'a [Case],
    touched: Vec<&'a Edit>,
}

impl Experiment<'_> {
    /// For tests that cannot run on the old code: undoes all the edits that they can run without.
    fn with_new_names(&self, targets: &[Target]) -> Result<Vec<Finding>> {
        if targets.is_empty() {
            return Ok(Vec::new());
        }
        let all: Vec<_> = self.touched.iter().flat_map(|edit| undo::all_of(edit)).collect();
        let (mut undone, mut waiting) = (Vec::<Undo>::new(), vec![all.as_slice()]);
        for number in 1..=MOST_PARTIAL_RUNS {
            let Some(group) = waiting.pop() else { break };
            let tried = [&undone, group].concat();
            let run = self.run(&format!("new-names{number}"), targets, |edit| match edit.kind {
                FileKind::Source => undo::text_after(edit, &tried),
                _ => edit.change.old_text().to_owned(),
            })?;
            if let Some(target) = targets.iter().find(|it| self.passes(it, &run)) {
                let is_undone = |edit: &&Edit| {
                    edit.kind != FileKind::Source
                        || tried.iter().any(|it| it.edit.path() == edit.path())
                };
                return Ok(blame(target, self.touched.iter().copied().filter(is_undone)));
            }
            if targets.iter().all(|it| self.has_run(it, &run)) {
                undone = tried;
            } else if group.len() > 1 {
                waiting.extend(group.chunks(group.len().div_ceil(2)));
            }
        }
        Ok(Vec::new())
    }

    /// Runs the files of `targets`, with `text` for each file that red touched.
    fn run(
        &self,
        name: &str,
        targets: &[Target],
        text: impl Fn(&Edit) -> String,
    ) -> Result<SuiteRun> {
        let GateContext { session, state, tree, .. } = self.context;
        let texts = self.touched.iter().map(|edit| (edit.path().to_owned(), text(edit)));
        let tree = session.repo().overlay(tree, &Vec::from_iter(texts))?;
        let files: BTreeSet<_> = targets.iter().filter_map(|target| target.file.clone()).collect();
        let selection = Selection::Files(&Vec::from_iter(files));
        Ok(session.test(&self.context.step(name), state, &tree, selection)?.run)
    }

    fn passes(&self, target: &Target, run: &SuiteRun) -> bool {
        let results = self.results(target, run);
        !results.is_empty() && results.iter().all(|result| result.passed())
    }

    fn has_run(&self, target: &Target, run: &SuiteRun) -> bool {
        let has_its_names =
            |it: &&TestResult| !matches!(it.status, Status::Failed(Cause::MissingOwnName, _));
        self.results(target, run).iter().any(has_its_names)
    }

    /// The other rows of its table say nothing about it.
    fn results<'r>(&self, target: &Target, run: &'r SuiteRun) -> Vec<&'r TestResult> {
        let mut results = target.results(run, self.cases);
        results.retain(|result| target.family.is_none() || result.id.0 == target.id);
        results
    }
}

fn fails_a_check(result: &TestResult) -> bool {
    matches!(result.status, Status::Failed(Cause::Assertion, _))
}

fn blame<'e>(target: &Target, edits: impl IntoIterator<Item = &'e Edit>) -> Vec<Finding> {
    edits.into_iter().map(|edit| red::turned_by_the_edit(target, edit.path())).collect()
}
