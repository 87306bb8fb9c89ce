//! Has the examiner write its tests, and keeps the valid ones.

use super::lay_over;
use crate::domain::{Code, Finding, Oid, SuiteRun};
use crate::error::Result;
use crate::gate::red::Red;
use crate::journal::{Event, Work};
use crate::phase::GateContext;
use crate::phase::examiner::Assignment;
use crate::referee::Lab;
use crate::referee::rules::exam::Exam;
use crate::referee::rules::{self, Edit, FileKind, Ruling, Target, old_tests};
use crate::session::{Flow, TaskState};
use crate::text;

const TRIES: u32 = 2;
/// One fault can hide the next, as a compiler's errors do.
const MOST_ROUNDS: u32 = 4;

/// `Err` says why there is no valid test. Only an examiner that wrote some gets a second try.
pub fn set(context: &GateContext, assignment: &Assignment) -> Flow<Result<Exam, String>> {
    let (session, start) = (context.session, &assignment.state.tree);
    let (mut draft, mut faults) = (start.clone(), Vec::new());
    for number in 1..=TRIES {
        let work = assignment.work(session, number, &draft, &faults)?;
        if work.tree == *start {
            return Ok(Err(why_nothing(&work)));
        }
        let step = assignment.step(number, "tests");
        let (exam, dropped) = valid_part(context, assignment, &step, &work)?;
        if let Some(exam) = exam {
            let message =
                format!("invalid tests of the examiner's were left out: {}", say(&dropped));
            let note = Event::Noted(Finding::new(Code::ExamTestDropped, message));
            let notes = Vec::from_iter((!dropped.is_empty()).then_some(note));
            session.journal.emit_once(&assignment.step(number, "dropped"), notes)?;
            return Ok(Ok(exam));
        }
        (draft, faults) = (work.tree, dropped);
    }
    Ok(Err(format!("the examiner wrote no valid test: {}", say(&faults))))
}

fn why_nothing(work: &Work) -> String {
    match work.report.notes().as_str() {
        _ if !work.faults.is_empty() => format!("the examiner broke off: {}", say(&work.faults)),
        "" => "the examiner wrote no test".to_owned(),
        notes => format!("the examiner wrote no test: {notes}"),
    }
}

fn say(faults: &[Finding]) -> String {
    text::list(faults.iter().map(|finding| &finding.message))
}

/// The tests that meet red's rules, if any does, and the faults of the others.
fn valid_part(
    context: &GateContext,
    Assignment { kind, state, .. }: &Assignment,
    step: &str,
    work: &Work,
) -> Result<(Option<Exam>, Vec<Finding>)> {
    let edits_to = |tree: &Oid| context.lab.edits(&state.tree, tree);
    let files = files_of(&edits_to(&work.tree)?);
    let (mut exam, mut dropped) = (Exam { kind: *kind, files, ..Exam::default() }, Vec::new());
    let had_red = state.proof.red.is_some();
    for round in 1..=MOST_ROUNDS {
        let tree = lay_over(context.lab, &exam, &state.tree)?;
        let edits = edits_to(&tree)?;
        if edits.is_empty() {
            break;
        }
        let mut faults = faults_in_text(&edits, &context.before);
        let is_run = faults.is_empty();
        if is_run {
            (faults, exam.targets) =
                try_out(context, state, &format!("{step}/{round}"), &tree, &edits)?;
        }
        // The lines of a finding are those of the tree that was read.
        exam.files = files_of(&edits);
        let files = exam.files.clone();
        let is_all_blamed = exam.drop_blamed(&context.layout, &faults);
        dropped.extend(faults);
        if exam.files != files {
            exam.targets.clear();
        } else if is_run && is_all_blamed && exam.targets.iter().any(|it| it.was_red == had_red) {
            let (criteria, none) = (&state.task.criteria, SuiteRun::default());
            let cases: Vec<_> = edits.iter().flat_map(Edit::fresh_cases).collect();
            exam.criteria = rules::criteria::covered(
                criteria,
                &exam.targets,
                &cases,
                &edits,
                &none,
                &work.report,
            )
            .1;
            return Ok((Some(exam), dropped));
        } else {
            break;
        }
    }
    let verb = if had_red { "fails" } else { "passes" };
    let message = format!("no valid test {verb} on the code as it was");
    dropped.push(Finding::new(Code::NoFailingTest, message).hint(format!("write one that {verb}")));
    Ok((None, dropped))
}

/// A change to an old test costs the examiner's whole version of that file.
fn faults_in_text(edits: &[Edit], before: &SuiteRun) -> Vec<Finding> {
    let amended = old_tests::amendments(edits, before).into_iter().map(|it| it.finding);
    let amended =
        amended.map(|it| Finding { path: it.path, ..Finding::new(Code::InvalidTest, it.message) });
    rules::red::sound(edits).findings.into_iter().chain(amended).collect()
}

/// Runs the tests on the old code. Gives their faults, and those that the new code has to pass.
/// Where there was no red, only tests that pass there count.
fn try_out(
    context: &GateContext,
    state: &TaskState,
    step: &str,
    tree: &Oid,
    edits: &[Edit],
) -> Result<(Vec<Finding>, Vec<Target>)> {
    // Red's own tests fail on its tree, whatever they have done since.
    let mut before = SuiteRun::clone(&context.before);
    let had_red = state.proof.red.is_some();
    before.tests.retain(|test| !had_red || state.proof.targets.iter().all(|it| it.id != test.id.0));
    let red = Red::run(context.session, state, step, tree, edits, &before)?;
    let (Ruling { mut findings, .. }, mut targets) = red.judge(context.session, state, &before)?;
    findings.retain(|it| it.blocks() && !matches!(it.code, Code::NoFailingTest | Code::Regression));
    if !had_red {
        let errors = rules::new_load_errors(&red.tested.run, &before).into_iter();
        findings.extend(
            errors
                .map(|it| Finding::of_failure(Code::InvalidTest, "it does not load", &it.failure)),
        );
    }
    let is_own = |target: &Target| match edits.iter().any(|edit| edit.is_unread) {
        true => {
            context.before.tests.iter().all(|old| old.id.0 != target.id)
                && state.proof.targets.iter().all(|it| it.id != target.id)
        }
        false => red.cases.iter().any(|case| target.is_from(case)),
    };
    targets.retain(|target| is_own(target) && (had_red || !target.was_red));
    Ok((findings, targets))
}

/// The examiner's tests, with the data that they need.
fn files_of(edits: &[Edit]) -> Vec<(String, String)> {
    let is_exam = |edit: &&Edit| match edit.kind {
        _ if edit.change.is_opaque() || edit.change.after.is_none() => false,
        FileKind::Test => true,
        FileKind::Data => edit.change.before.is_none(),
        _ => edit.fresh_cases().next().is_some(),
    };
    let file = |edit: &Edit| (edit.path().to_owned(), edit.change.new_text().to_owned());
    edits.iter().filter(is_exam).map(file).collect()
}
