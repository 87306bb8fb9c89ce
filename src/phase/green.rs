//! The evidence for the gates that every change to the code has to pass.

use std::collections::BTreeSet;

use super::trial::Trial;
use super::{Flow, fixtures};
use crate::domain::{Code, Finding, SuiteRun};
use crate::error::Result;
use crate::harness::Selection;
use crate::referee::rules::{self, Ruling};

pub(super) fn frozen(trial: &mut Trial) -> Flow<Ruling> {
    let old = trial.before.tests.iter().filter_map(|test| test.file.clone());
    let with_tests: BTreeSet<_> = old.chain(trial.target_files()).collect();
    let mut ruling = rules::frozen::check(&trial.edits, &with_tests);
    if ruling.passes() && !trial.by_person {
        ruling.findings.extend(fixtures::altered(trial)?);
    }
    if !ruling.passes() && trial.hook.is_some() {
        blame_the_hook(trial, &mut ruling.findings)?;
    }
    Ok(ruling)
}

/// The hook is skipped at red, so this is the first that it sees of red's files. No attempt of the
/// role's can help with what it does to them.
fn blame_the_hook(trial: &Trial, findings: &mut [Finding]) -> Result<()> {
    let own = trial.session.repo().changed_paths(&trial.stage.tree, trial.handed_in)?;
    for finding in findings.iter_mut().filter(|it| it.is_tampering()) {
        let Some(path) = finding.path.as_ref().filter(|path| !own.contains(path)) else { continue };
        finding.message = format!("the pre-commit hook rewrites {path}: {}", finding.message);
        finding.hint = format!(
            "amend the tests with the hook's version (`git restore --source {} -- {path}`), \
             or have the hook leave this file alone",
            trial.kept.short()
        );
    }
    Ok(())
}

pub(super) fn targets(trial: &mut Trial) -> Flow<Ruling> {
    if trial.is_proven() {
        return Ok(Ruling::default());
    }
    let mut ruling = Ruling::default();
    if !trial.proof.targets.is_empty() {
        let run = run_targets(trial)?;
        ruling = rules::targets::pass(&trial.proof.targets, &run, &trial.target_cases()?);
        if ruling.passes() && trial.edits.is_empty() {
            let message = "the tests pass now although nothing was changed, so they are not stable";
            ruling.findings.push(Finding::new(Code::OrderDependent, message).hint("dispute them"));
        }
    }
    if ruling.passes() && !trial.by_person {
        ruling.findings.extend(fixtures::ask(trial)?);
    }
    Ok(ruling)
}

/// Runs the files that hold the targets, once for a trial.
pub(super) fn run_targets(trial: &Trial) -> Result<SuiteRun> {
    let files = trial.target_files();
    let are_placed = trial.proof.targets.iter().all(|target| target.file.is_some());
    let selection = if are_placed { Selection::Files(&files) } else { Selection::All };
    Ok(trial.session.test(&trial.step("tests"), trial.stage, trial.tree, selection)?.run)
}

pub(super) fn helpers(trial: &mut Trial) -> Flow<Ruling> {
    if trial.stage.proof.red.is_none() {
        return Ok(Ruling::default());
    }
    Ok(rules::helpers::enough(&rules::helpers::Evidence {
        green: &trial.edits_of_task(&trial.stage.tree)?,
        refactored: &trial.edits_of_task(trial.tree)?,
        tests: &trial.target_cases()?,
        report: trial.report,
        asked_for: trial.session.options.min_helpers,
    }))
}
