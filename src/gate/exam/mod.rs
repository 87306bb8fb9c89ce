//! The exam: tests that the examiner wrote from the task, and that the code's author never saw.

pub mod offer;
pub(super) mod setting;

use super::probe;
use crate::domain::{Code, Fault, Finding, Oid, SuiteRun};
use crate::error::Result;
use crate::harness::Selection;
use crate::journal::Event;
use crate::phase::GateContext;
use crate::phase::examiner::{self, Assignment};
use crate::referee::Lab;
use crate::referee::rules::exam::{Exam, ExamKind};
use crate::referee::rules::{self, Edit, FileKind, Ruling, suspicion};
use crate::session::{ExamPolicy, Flow, TaskState};
use crate::stack::source;
use crate::syntax::Mutant;
use crate::text;

pub fn gate(context: &mut GateContext) -> Flow<Ruling> {
    if context.is_proven() {
        return Ok(Ruling::default());
    }
    // An exam clears code of repeating the tests, but not of looking for them: it runs there too.
    let (echo, mut notes) = (echo(context)?, suspicion::seeks_runner(&context.edits));
    let policy = examiner::policy(context.session, context.state);
    if policy == ExamPolicy::Never {
        return Ok(Ruling::new("", echo.into_iter().chain(notes)));
    }
    let suspicion = echo.or(notes.first().cloned());
    let mut ruling = sit_from(context, 0)?;
    if ruling.passes() && is_due(context, policy, suspicion.is_some()) {
        set(context)?;
        ruling = sit_from(context, context.proof.exams.len() - 1)?;
    }
    if !ruling.passes() {
        return Ok(ruling);
    }
    let has_no_exam = exams(context).all(|exam| exam.is_seen || exam.targets.is_empty());
    notes.extend(suspicion.filter(|_| has_no_exam).map(
        |Finding { message, path, line, .. }| {
            let message = format!("{message}, and there is no valid exam to clear it");
            Finding { path, line, ..Finding::new(Code::ExamInvalid, message) }
        },
    ));
    let passed = |is_seen, what| {
        let exams = context.proof.exams.iter().filter(|exam| exam.is_seen == is_seen);
        let count: usize = exams.map(|exam| exam.targets.len()).sum();
        (count > 0).then(|| format!("{} passed", text::count(count, what)))
    };
    let evidence =
        text::list([passed(false, "unseen test"), passed(true, "seen test")].into_iter().flatten());
    Ok(Ruling::new(evidence, notes))
}

fn exams<'c>(context: &'c GateContext) -> impl Iterator<Item = &'c Exam> {
    context.proof.exams.iter().filter(|exam| exam.kind == ExamKind::Task)
}

/// Code may have learnt an exam that it failed. So it gets a second, and suspect code any number.
fn is_due(context: &GateContext, policy: ExamPolicy, is_suspect: bool) -> bool {
    let is_wanted = policy == ExamPolicy::Always || !context.proof.open_criteria.is_empty();
    is_wanted && exams(context).next().is_none()
        || (is_suspect || exams(context).count() == 1) && exams(context).all(|it| it.is_seen)
}

/// A failed exam shows the role its values, so those count as the tests' from then on.
fn echo(context: &GateContext) -> Result<Option<Finding>> {
    let seen = || exams(context).filter(|exam| exam.is_seen);
    let task = if examiner::has_words(context.state) { &context.state.task.text } else { "" };
    let mut cases = probe::watched_cases(context)?;
    cases.extend(seen().flat_map(|exam| exam.cases(&context.layout)));
    let mut echo = suspicion::by_heart(&context.edits, &cases, task);
    if echo.is_none() && context.edits.iter().any(|edit| edit.is_unread) {
        let mut tests = context.session.repo().read(context.tree, &context.target_files())?;
        tests.extend(seen().flat_map(|exam| exam.files.clone()));
        echo = suspicion::by_heart_unparsed(&context.edits, &tests, task);
    }
    Ok(echo)
}

/// Adds the next exam to the proof. If the examiner gives none, a note says so.
fn set(context: &mut GateContext) -> Flow<()> {
    let assignment =
        Assignment::exam(&TaskState { proof: context.proof.clone(), ..context.state.clone() });
    let exam = match setting::set(context, &assignment)? {
        Ok(exam) => exam,
        Err(why) => {
            let message =
                format!("only tests that its author could see have checked the code: {why}");
            let note = Event::Noted(Finding::new(Code::NoExam, message));
            context.session.journal.emit_once(&assignment.step(0, "none"), vec![note])?;
            Exam::default()
        }
    };
    context.proof.exams.push(exam);
    Ok(())
}

/// Runs the exams from number `first` on, until one fails.
pub(super) fn sit_from(context: &mut GateContext, first: usize) -> Result<Ruling> {
    for (number, exam) in context.proof.exams.clone().into_iter().enumerate().skip(first) {
        if exam.targets.is_empty() {
            continue;
        }
        let (tree, run) = sit(context, number, &exam)?;
        let cases = context.lab.cases(&tree, &exam.paths())?;
        let ruling = exam.explain(rules::targets::pass(&exam.targets, &run, &cases));
        if !ruling.passes() {
            context.proof.exams.splice(number..=number, [Exam { is_seen: true, ..exam }]);
            return Ok(ruling);
        }
    }
    Ok(Ruling::default())
}

/// The attempt's tree with the exam of this number, and how its tests fare there.
pub(super) fn sit(context: &GateContext, number: usize, exam: &Exam) -> Result<(Oid, SuiteRun)> {
    let (tree, step) = (lay_over(context.lab, exam, context.tree)?, format!("exam/{number}"));
    let run = context.lab.test(&context.step(&step), &tree, Selection::Files(&exam.paths()))?;
    Ok((tree, run))
}

/// `tree` with the exam's tests, and none of the examiner's code.
pub(super) fn lay_over(lab: &dyn Lab, exam: &Exam, tree: &Oid) -> Result<Oid> {
    let (repo, layout, mut files) = (lab.repo(), lab.layout(), exam.files.clone());
    for (path, text) in files.iter_mut().filter(|(path, _)| layout.kind(path) == FileKind::Source) {
        let code = repo.read(tree, &[&path])?.pop().map(|(_, code)| code).unwrap_or_default();
        *text = source::with_tests_of(path, &code, text);
    }
    repo.overlay(tree, &files)
}

/// The same mutant after the `edits` that lay an exam over its tree, since inline tests move code.
pub(super) fn moved(lab: &dyn Lab, edits: &[Edit], mutant: &Mutant) -> Option<Mutant> {
    let Some(edit) = edits.iter().find(|edit| edit.path() == mutant.fault.file) else {
        return Some(mutant.clone());
    };
    let fault = Fault { line: edit.change.follow(mutant.fault.line), ..mutant.fault.clone() };
    lab.layout()
        .mutants(edit.path(), edit.change.new_text())
        .into_iter()
        .find(|it| it.fault == fault)
}
