//! Old lines that the change rewrites, and that no test holds.
//!
//! The examiner pins what they did, with tests that pass on the old code, and the new code has to
//! pass those. A person is asked only where a decision has vanished and no pin reaches it.

use std::collections::BTreeSet;

use super::exam::{self, setting};
use super::green;
use crate::domain::{Code, Fault, Finding, Oid};
use crate::error::Result;
use crate::harness::Selection;
use crate::journal::Event;
use crate::phase::GateContext;
use crate::phase::examiner::{self, Assignment};
use crate::referee::Lab;
use crate::referee::rules::exam::{Exam, ExamKind};
use crate::referee::rules::rewrites::{self, Hunk, Rewrite};
use crate::referee::rules::{self, Edit, Ruling};
use crate::referee::trial::{Fate, NotRun, Trial, TrialResults, Until};
use crate::session::{ExamPolicy, Flow};
use crate::{briefing, text};

/// Each costs a run of the task's tests.
const MOST_HUNKS_UNDONE: usize = 12;

/// Follows the whole suite.
pub fn gate(context: &mut GateContext) -> Flow<Ruling> {
    if context.is_proven() || context.lab.mutant_limits().mutants == 0 {
        return Ok(Ruling::default());
    }
    let (state, mut notes) = (context.state, Vec::new());
    let (base, is_green) = (&state.proof.suite_tree, !state.proof.failures.is_empty());
    let edits = context.lab.edits(base, context.tree)?;
    let mut rewrites = of_old_lines(context, &edits)?;
    let mut subjects = if is_green { subjects(context)? } else { BTreeSet::new() };
    let named = briefing::names_in(&state.task.text);
    rewrites.retain(|it| !is_asked_for(it, is_green, &subjects, &named));
    if is_green {
        let [needed, others] = by_need(context, &edits, &rewrites, &mut notes)?;
        subjects.extend(needed.iter().map(|it| it.mutant.fault.name().to_owned()));
        rewrites = others;
    }
    let unheld = not_held(context, &rewrites, &mut notes)?;
    if unheld.is_empty() {
        return Ok(Ruling::new("", notes));
    }

    let (place, pins) = pins_for(context, &unheld)?;
    let ruling = exam::sit_from(context, place)?;
    if !ruling.passes() {
        return Ok(ruling);
    }
    // A function that the task is about is meant to change, and its new tests are there to be read.
    let mut vanished = unheld;
    vanished.retain(|it| it.has_vanished && !subjects.contains(it.mutant.fault.name()));
    notes.extend(questions(&not_reached(context, &pins, vanished)?));
    let evidence =
        format!("{} of the old behaviour passed", text::count(pins.targets.len(), "test"));
    Ok(Ruling::new(if pins.targets.is_empty() { "" } else { &evidence }, notes))
}

/// Lines that the task itself has added are for its own tests to hold.
fn of_old_lines(context: &GateContext, edits: &[Edit]) -> Result<Vec<Rewrite>> {
    let (start, base) = (&context.state.base.1, &context.state.proof.suite_tree);
    let changes = context.session.repo().changes(start, base)?;
    let added: Vec<_> = changes.iter().map(|it| (it.path.as_str(), it.new_lines())).collect();
    let is_old = |path: &str, line| !added.iter().any(|it| it.0 == path && it.1.contains(&line));
    Ok(rewrites::of(edits, &context.layout, is_old))
}

/// The functions that the task names, or that its tests call.
fn subjects(context: &GateContext) -> Result<BTreeSet<String>> {
    let called = context.target_cases()?.into_iter().flat_map(|case| case.test.calls);
    Ok(called.chain(briefing::names_in(&context.state.task.text)).collect())
}

/// A stub that is filled in, or a function that is removed by name. A private one that green removes
/// has lost its callers, whose own lines are judged.
fn is_asked_for(
    rewrite: &Rewrite,
    is_green: bool,
    subjects: &BTreeSet<String>,
    named: &BTreeSet<String>,
) -> bool {
    let name = rewrite.mutant.fault.name();
    rewrite.function.as_ref().is_some_and(|function| {
        function.stub && subjects.contains(name)
            || rewrite.is_removed && (named.contains(name) || is_green && function.private)
    })
}

/// The rewrites in hunks without which the task's tests fail, and those in other hunks.
fn by_need(
    context: &GateContext,
    edits: &[Edit],
    rewrites: &[Rewrite],
    notes: &mut Vec<Finding>,
) -> Result<[Vec<Rewrite>; 2]> {
    let (mut needed, mut others) = (Vec::new(), Vec::new());
    let (mut tried, mut passed_over) = (0, BTreeSet::new());
    for edit in
        edits.iter().filter(|edit| rewrites.iter().any(|it| it.mutant.fault.file == edit.path()))
    {
        for hunk in Hunk::all_of(&edit.change) {
            let is_in =
                |it: &&Rewrite| it.mutant.fault.file == edit.path() && hunk.replaces(it.line);
            let own: Vec<_> = rewrites.iter().filter(is_in).cloned().collect();
            if own.is_empty() {
                continue;
            } else if tried == MOST_HUNKS_UNDONE {
                passed_over.insert(edit.path());
                continue;
            }
            tried += 1;
            let undone = [(edit.path().to_owned(), hunk.undone(&edit.change))];
            let tree = context.session.repo().overlay(context.tree, &undone)?;
            let run = green::run_targets_on(context, &format!("pins/undone/{tried}"), &tree)?;
            let is_needed = !rules::targets::pass(&context.proof.targets, &run, &[]).passes();
            if is_needed { &mut needed } else { &mut others }.extend(own);
        }
    }
    let message = format!(
        "too many old lines were rewritten to check them all, in {}",
        text::list(&passed_over)
    );
    notes.extend((!passed_over.is_empty()).then(|| Finding::new(Code::CheckUnavailable, message)));
    Ok([needed, others])
}

/// Tries `tests` on each rewrite's mutant, those that could lead to a question first.
fn try_mutants(
    context: &GateContext,
    name: &str,
    tree: &Oid,
    tests: Selection,
    rewrites: &[Rewrite],
) -> Result<Result<TrialResults, NotRun>> {
    if rewrites.is_empty() {
        return Ok(Ok(TrialResults::default()));
    }
    let mutants: Vec<_> = rewrites.iter().map(|it| it.mutant.clone()).collect();
    let mut chosen = Vec::from_iter(0..rewrites.len());
    chosen.sort_by_key(|&place| rewrites.get(place).is_some_and(|it| !it.has_vanished));
    let (until, limits) = (Until::FirstFailure, context.lab.mutant_limits());
    let trial = Trial { tree, mutants: &mutants, chosen: &chosen, tests, until, limits };
    context.lab.try_mutants(&context.step(&format!("pins/{name}")), &trial)
}

/// The rewrites whose mutants get through the whole suite on the old code.
fn not_held(
    context: &GateContext,
    rewrites: &[Rewrite],
    notes: &mut Vec<Finding>,
) -> Result<Vec<Rewrite>> {
    let base = &context.state.proof.suite_tree;
    let (results, not_run) = match try_mutants(context, "suite", base, Selection::All, rewrites)? {
        Ok(results) => {
            let is_cut_short = results.fates.values().any(|fate| *fate == Fate::NotTried);
            (results, is_cut_short.then(NotRun::past_the_limits))
        }
        Err(not_run) => (TrialResults::default(), Some(not_run)),
    };
    notes.extend(not_run.map(|it| it.note("not all rewritten old lines were tried on mutants")));
    let places = results.those(Fate::got_through).into_iter();
    Ok(places.filter_map(|place| rewrites.get(place).cloned()).collect())
}

/// The phase's pins, and the place in the proof from which exams have yet to be sat. The examiner is
/// asked once in a phase, and the exam's gate runs its pins on later attempts.
fn pins_for(context: &mut GateContext, unheld: &[Rewrite]) -> Flow<(usize, Exam)> {
    let (state, place) = (context.state, context.proof.exams.len());
    let none = Exam { kind: ExamKind::Pins, ..Exam::default() };
    let base = Some(state.proof.suite_tree.clone());
    if examiner::policy(context.session, state) == ExamPolicy::Never {
        return Ok((place, none));
    } else if let Some(pins) = context.proof.exams.iter().find(|exam| exam.pinned_tree == base) {
        return Ok((place, pins.clone()));
    }
    let describe = |Rewrite { mutant, line, code, .. }: &Rewrite| {
        let Fault { file, symbol, change, .. } = &mutant.fault;
        format!(
            "{file}:{line}, in `{symbol}`: `{}`. No test notices if {change}",
            text::head(code, 120)
        )
    };
    let assignment = Assignment::pins(state, unheld.iter().map(describe).collect());
    let written = setting::set(context, &assignment)?;
    let note = written.as_ref().err().map(|why| {
        let message = format!("old lines that no test holds were rewritten without pins: {why}");
        Event::Noted(Finding::new(Code::NoExam, message))
    });
    context.session.journal.emit_once(&assignment.step(0, "none"), Vec::from_iter(note))?;
    let pins = Exam { pinned_tree: base, ..written.unwrap_or(none) };
    context.proof.exams.push(pins.clone());
    Ok((place, pins))
}

/// The rewrites on lines where the pins notice none of the mutants. If the
/// new code is one of those very mutants, pins that pass have missed it.
fn not_reached(
    context: &GateContext,
    pins: &Exam,
    mut rewrites: Vec<Rewrite>,
) -> Result<Vec<Rewrite>> {
    if pins.targets.is_empty() || rewrites.is_empty() {
        return Ok(rewrites);
    }
    let base = &context.state.proof.suite_tree;
    let tree = exam::lay_over(context.lab, pins, base)?;
    let edits = context.lab.edits(base, &tree)?;
    let with_pins = |it: &Rewrite| {
        Some(Rewrite { mutant: exam::moved(context.lab, &edits, &it.mutant)?, ..it.clone() })
    };
    let tried: Vec<_> = rewrites.iter().filter_map(with_pins).collect();
    let results = try_mutants(context, "pinned", &tree, Selection::Files(&pins.paths()), &tried)?;
    let noticed = results.unwrap_or_default().those(Fate::is_noticed);
    let reached: Vec<_> = noticed.into_iter().filter_map(|place| tried.get(place)).collect();
    let place = |it: &Rewrite| (it.mutant.fault.file.clone(), it.line);
    rewrites.retain(|rewrite| {
        rewrite.is_the_new_code || reached.iter().all(|it| place(it) != place(rewrite))
    });
    Ok(rewrites)
}

/// One for each line. It quotes the line and not its number, so that it reads the same each time.
fn questions(rewrites: &[Rewrite]) -> Vec<Finding> {
    let lines = rewrites
        .iter()
        .map(|it| (&it.mutant.fault.file, it.line, it.mutant.fault.name(), &it.code));
    let ask = |(file, _, name, code): (&String, _, _, &String)| {
        let message = format!(
            "`{name}` no longer has `{}`, and no test shows whether it still does what that did",
            text::head(code, 120)
        );
        Finding::new(Code::UntestedRewrite, message).at(file, None)
    };
    BTreeSet::from_iter(lines).into_iter().map(ask).collect()
}
