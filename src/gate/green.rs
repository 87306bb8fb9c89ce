//! The evidence for the gates that every change to the code has to pass.

use std::collections::BTreeSet;

use super::fixtures;
use crate::domain::{Code, Finding, Oid, SuiteRun};
use crate::error::Result;
use crate::harness::Selection;
use crate::phase::GateContext;
use crate::referee::evidence::chosen::Apart;
use crate::referee::rules::{self, Ruling, snapshots};
use crate::session::Flow;

pub fn frozen(context: &mut GateContext) -> Flow<Ruling> {
    context.proof.misnamed = context.layout.misnamed().to_vec();
    let old = context.before.tests.iter().filter_map(|test| test.file.clone());
    let with_tests: BTreeSet<_> = old.chain(context.target_files()).collect();
    let (questions, subjects) = updated_snapshots(context)?;
    let mut others = context.edits.clone();
    others.retain(|edit| questions.iter().all(|it| it.path.as_deref() != Some(edit.path())));
    let mut ruling = rules::frozen::check(&others, &with_tests);
    if ruling.passes() && !context.by_person {
        ruling.findings.extend(fixtures::altered(context)?);
    }
    if !ruling.passes() && context.hook.is_some() {
        blame_the_hook(context, &mut ruling.findings)?;
    }
    if ruling.passes() && !questions.is_empty() {
        // The question comes last, and the old forms need not raise it again on the way.
        context.proof.approved.extend(subjects);
        ruling = Ruling::new("no test or setting changed, apart from old snapshots", questions);
    }
    Ok(ruling)
}

/// A question for each file whose old snapshots follow the code, and the files and tests that a yes
/// accepts. A refactoring changes none.
fn updated_snapshots(context: &GateContext) -> Result<(Vec<Finding>, Vec<String>)> {
    let GateContext { session, state, edits, before, .. } = context;
    let (mut questions, mut subjects) = (Vec::new(), Vec::new());
    for edit in edits.iter().filter(|_| !state.proof.failures.is_empty()) {
        if snapshots::is_updated(edit) {
            let at_start = session.repo().read(&state.base.1, &[edit.path()])?.pop();
            let question = at_start.and_then(|(_, text)| snapshots::follow_the_code(edit, &text));
            subjects.extend(question.iter().map(|_| edit.path().to_owned()));
            questions.extend(question);
        }
        let cases = snapshots::updated_inline(edit);
        // The task's own tests are its specification.
        let is_target = |case| state.proof.targets.iter().any(|target| target.is_from(case));
        if !cases.is_empty() && !cases.iter().any(is_target) {
            let names = cases.iter().filter_map(|case| case.test.names.last());
            questions.push(snapshots::question(edit, names.map(String::as_str)));
            subjects.extend(cases.iter().map(|case| case.id_in(before)));
        }
    }
    Ok((questions, subjects))
}

/// The hook is skipped at red, so this is the first that it sees of red's files. No attempt of the
/// role's can help with what it does to them.
fn blame_the_hook(context: &GateContext, findings: &mut [Finding]) -> Result<()> {
    let own = context.session.repo().changed_paths(&context.state.tree, context.handed_in)?;
    for finding in findings.iter_mut().filter(|it| it.is_tampering()) {
        let Some(path) = finding.path.as_ref().filter(|path| !own.contains(path)) else { continue };
        finding.message = format!("the pre-commit hook rewrites {path}: {}", finding.message);
        finding.hint = format!(
            "amend the tests with the hook's version (`git restore --source {} -- {path}`), \
             or have the hook leave this file alone",
            context.kept.short()
        );
    }
    Ok(())
}

pub fn targets(context: &mut GateContext) -> Flow<Ruling> {
    if context.is_proven() {
        return Ok(Ruling::default());
    }
    let mut ruling = Ruling::default();
    if !context.proof.targets.is_empty() {
        let run = run_targets(context)?;
        ruling = rules::targets::pass(&context.proof.targets, &run, &context.target_cases()?);
        if ruling.passes() && context.edits.is_empty() {
            let message = "the tests pass now although nothing was changed, so they are not stable";
            ruling.findings.push(Finding::new(Code::OrderDependent, message).hint("dispute them"));
        }
    }
    if ruling.passes() && !context.by_person {
        ruling.findings.extend(fixtures::ask(context)?);
    }
    Ok(ruling)
}

/// Runs the targets once for an attempt: by name if they pass so, and else with their files.
pub(super) fn run_targets(context: &GateContext) -> Result<SuiteRun> {
    let with_files = || run_targets_on(context, "tests", context.tree);
    targets_apart(context)?.map_or_else(with_files, |apart| Ok(apart.control))
}

pub(super) fn targets_apart(context: &GateContext) -> Result<Option<Apart>> {
    let (targets, cases) = (&context.proof.targets, &context.target_cases()?);
    let apart = Apart::try_out(context.head(), &context.step("apart"), cases)?;
    Ok(apart.filter(|it| rules::targets::pass(targets, &it.control, cases).passes()))
}

pub(super) fn run_targets_on(context: &GateContext, name: &str, tree: &Oid) -> Result<SuiteRun> {
    let files = context.target_files();
    let are_placed = context.proof.targets.iter().all(|target| target.file.is_some());
    let selection = if are_placed { Selection::Files(&files) } else { Selection::All };
    Ok(context.session.test(&context.step(name), context.state, tree, selection)?.run)
}

pub fn helpers(context: &mut GateContext) -> Flow<Ruling> {
    if context.state.proof.red.is_none() {
        return Ok(Ruling::default());
    }
    Ok(rules::helpers::enough(&rules::helpers::Evidence {
        green: &context.edits_of_task(&context.state.tree)?,
        refactored: &context.edits_of_task(context.tree)?,
        tests: &context.target_cases()?,
        report: context.report,
        asked_for: context.session.options.min_helpers,
    }))
}
