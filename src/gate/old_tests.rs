//! What new tests do to old ones, as far as that can be judged before there is code.

use std::collections::BTreeSet;

use super::red::Red;
use crate::domain::{Code, Finding, Status};
use crate::error::Result;
use crate::journal::Stop;
use crate::phase::GateContext;
use crate::referee::End;
use crate::referee::evidence::weakening::Weakening;
use crate::referee::rules::old_tests::{self, Amendment};
use crate::referee::rules::{self, AllowList, Ruling, weakening};
use crate::session::{Flow, Writes};
use crate::text;

const LONGEST_DIFF: usize = 20_000;

/// Last of red's gates, so that a person is asked once, and about a red that is otherwise good.
pub fn gate(context: &mut GateContext) -> Flow<Ruling> {
    let GateContext { session, state, .. } = *context;
    let red = Red::of(context)?;
    let amendments = amendments(context, &red);
    if amendments.is_empty() {
        let evidence = if context.before.tests.is_empty() { "" } else { "none changed" };
        return Ok(Ruling::new(evidence, []));
    }

    let patterns = session.options.allow.iter().chain(&state.task.may_change);
    let is_at_red = context.phase.writes == Writes::Tests;
    let allow_list = AllowList::new(patterns.filter(|_| is_at_red), &context.before);
    let (mut accepted, open): (Vec<_>, Vec<_>) = amendments.iter().partition(|it| {
        context.by_person
            || allow_list.covers_finding(&it.finding)
            || it.is_text(&context.edits)
                && context.proof.answered.contains(&it.fingerprint(&context.edits))
    });
    let (findings, families) = judge(context, &red, &open)?;
    let (questions, mut notes): (Vec<_>, Vec<_>) = findings.into_iter().partition(Finding::blocks);
    if questions.is_empty() {
        context.proof.reworked.extend(families);
    } else {
        let stop = question(context, &open, questions);
        let reply = session.ask_consent(&context.step("approval"), &state.commit, stop)?;
        if let Some(answer) = reply.objection() {
            let message = format!("a person refused the changes to old tests: {answer}");
            return Ok(Ruling::refuse(Finding::new(Code::ChangeRejected, message)));
        }
        accepted.extend(open);
    }
    let names = accepted.iter().filter_map(|it| it.subjects().next());
    context.proof.allowed = names.collect::<BTreeSet<_>>().into_iter().collect();
    context.proof.approved.extend(accepted.iter().flat_map(|it| it.subjects()));
    context.proof.answered.extend(accepted.iter().map(|it| it.fingerprint(&context.edits)));
    notes.extend(accepted.iter().map(|it| it.finding.clone().accepted()));
    let evidence = match context.proof.allowed.len() {
        0 => format!("{}, and no loss seen", text::count(amendments.len(), "edit")),
        count => format!("{} accepted", text::count(count, "change")),
    };
    Ok(Ruling::new(evidence, notes))
}

/// What the edits do to old tests, and which others no longer run.
fn amendments(context: &GateContext, red: &Red) -> Vec<Amendment> {
    let mut amendments = old_tests::amendments(&context.edits, &context.before);
    amendments.retain(|amendment| !amendment.is_move);
    let expected = rules::identity::follow_moves(&context.edits, &context.before, &red.tested.run);
    let explained: BTreeSet<_> = amendments.iter().flat_map(|it| it.families.clone()).collect();
    let lost = old_tests::lost(&expected, &red.tested.run, |file| red.has_run(file)).into_iter();
    amendments.extend(lost.filter(|it| it.families.iter().any(|it| !explained.contains(it))));
    amendments
}

/// Tests that pass in both forms are tried on mutants of the old code. Those that wait for the new
/// code are left to green, unless they are already seen to demand something else than before.
/// Gives the families of all the tests concerned too.
fn judge(
    context: &GateContext,
    red: &Red,
    open: &[&Amendment],
) -> Result<(Vec<Finding>, Vec<String>)> {
    let GateContext { state, edits, before, .. } = context;
    let mut run = red.tested.run.clone();
    let is_apart = |file: &Option<String>| file.as_deref().is_some_and(|it| !red.has_run(it));
    run.tests.extend(before.tests.iter().filter(|test| is_apart(&test.file)).cloned());
    let base = End { lab: context.lab, tree: &state.proof.suite_tree };
    let step = &context.step("weakening");
    let experiment = Weakening { step, old: (base, before), new: (context.head(), &run), edits };

    let (mut certain, mut passing, mut families) = (Vec::new(), Vec::new(), Vec::new());
    for &amendment in open {
        let tests = experiment.tests_under(amendment)?;
        let waits = tests.iter().any(|old| {
            run.failed().any(|now| now.id == old.id)
                || rules::blocking_load_error(&run, old.file.as_deref()).is_some()
        });
        let fails = run.failed().any(|now| amendment.families.contains(&now.family));
        let is_bent = context.phase.writes == Writes::Tests
            && match &amendment.old {
                Some(old) => {
                    fails
                        && !weakening::keeps_its_checks(old, edits)
                        && !weakening::keeps_its_values(old, edits)
                        && !weakening::checked_nothing(old, edits)
                }
                None => waits && !amendment.is_in_code(edits),
            };
        let is_switched_off = amendment.old.as_ref().is_some_and(|old| {
            let mut own = run.tests.iter().filter(|now| amendment.families.contains(&now.family));
            !waits
                && !weakening::namesakes(old, edits).is_empty()
                && own.all(|it| it.status == Status::Skipped)
        });
        let is_beyond_mutants = tests.is_empty()
            || is_switched_off
            || amendment.finding.code == Code::OldTestLost
            || amendment.is_of_settings(edits);
        if is_bent || is_beyond_mutants {
            certain.push(amendment.finding.clone());
        } else if !waits {
            passing.push(amendment);
        }
        families.extend(tests.into_iter().map(|test| test.family));
    }
    Ok((if certain.is_empty() { experiment.judge(&passing)?.findings } else { certain }, families))
}

/// The diff shows every edit, since the answer accepts them all.
fn question(context: &GateContext, open: &[&Amendment], findings: Vec<Finding>) -> Stop {
    let mut diffs: Vec<_> = open.iter().map(|it| it.diff.as_str()).collect();
    diffs.dedup();
    let diff = text::head(&diffs.concat(), LONGEST_DIFF);
    let findings = findings.into_iter().map(|it| context.place(Finding { diff: None, ..it }));
    Stop::asking(
        format!("{diff}\nThe new tests change old ones. Is that right?").trim_start(),
        findings.collect(),
    )
    .or("provegreen resume", "accept these changes")
    .or("provegreen resume --answer TEXT", "refuse them, and tell the test-writer why")
}
