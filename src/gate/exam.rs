//! The exam: tests that the code has never seen, for code that looks written for the others.

use super::probe;
use super::red::Red;
use crate::agent::Brief;
use crate::domain::{Claim, Code, Finding, Oid, Role};
use crate::error::Result;
use crate::harness::Selection;
use crate::journal::{Attempt, Stop};
use crate::phase::GateContext;
use crate::referee::rules::suspicion::{self, Sign};
use crate::referee::rules::{self, Edit, FileKind, Ruling, Target, old_tests};
use crate::session::{Call, Exam, ExamPolicy, Flow, RED_PHASE, Session, TaskState, Writes};
use crate::stack::source;
use crate::syntax::SmellKind;
use crate::{briefing, text};

const TRIES: u32 = 2;

pub fn gate(context: &mut GateContext) -> Flow<Ruling> {
    if context.is_proven() {
        return Ok(Ruling::default());
    }
    let signs = signs(context)?;
    let reason = signs.iter().find(|sign| sign.is_telling());
    let is_due = match context.session.options.exam.unwrap_or(ExamPolicy::Auto) {
        ExamPolicy::Never => return Ok(Ruling::new("", signs.into_iter().map(|sign| sign.note))),
        ExamPolicy::Always => reason.is_some() || context.proof.exams.is_empty(),
        ExamPolicy::Auto => reason.is_some(),
    };
    // Earlier exams first. Code that is still suspect may have learnt those too, and gets a new one.
    let mut ruling = sit_from(context, 0)?;
    if ruling.passes() && is_due {
        let (number, exam) = (context.proof.exams.len(), set(context)?);
        context.proof.exams.push(exam);
        ruling = sit_from(context, number)?;
    }
    if !ruling.passes() {
        return Ok(ruling);
    }
    let why = reason.map(|sign| format!(", set because {}", sign.note.message)).unwrap_or_default();
    let evidence = match context.proof.exams.iter().map(|exam| exam.targets.len()).sum() {
        0 => String::new(),
        passed => format!("{} passed{why}", text::count(passed, "unseen test")),
    };
    // An exam clears code of repeating the tests, but not of looking for them or hiding errors.
    let is_open =
        |sign: &Sign| matches!(sign.kind, SmellKind::SeeksRunner | SmellKind::SwallowsErrors);
    Ok(Ruling::new(evidence, signs.into_iter().filter(is_open).map(|sign| sign.note)))
}

/// A failed exam shows the role its values, so those count as the tests' from then on.
fn signs(context: &GateContext) -> Result<Vec<Sign>> {
    let mut cases = probe::watched_cases(context)?;
    let files = context.proof.exams.iter().flat_map(|exam| &exam.files);
    cases.extend(files.clone().flat_map(|(path, text)| context.layout.cases(path, text)));
    let mut signs = suspicion::signs(&context.edits, &cases);
    signs.extend(suspicion::disguises(&context.edits, &cases, &context.state.task.text));
    if context.edits.iter().any(|edit| edit.is_unread) {
        let mut tests = context.session.repo().read(context.tree, &context.target_files())?;
        tests.extend(files.cloned());
        signs.extend(suspicion::echoes(&context.edits, &tests, &context.state.task.text));
    }
    Ok(signs)
}

/// Runs the exams from number `first` on, until one fails.
fn sit_from(context: &GateContext, first: usize) -> Result<Ruling> {
    for (number, exam) in context.proof.exams.iter().enumerate().skip(first) {
        let ruling = sit(context, number, exam)?;
        if !ruling.passes() {
            return Ok(ruling);
        }
    }
    Ok(Ruling::default())
}

/// Has the examiner write an exam, on the tree from before the code was written.
fn set(context: &GateContext) -> Flow<Exam> {
    let mut state = before_the_code(context.state);
    let (mut draft, mut findings, mut number) = (state.tree.clone(), Vec::new(), 0);
    loop {
        number += 1;
        let step = context.step(&format!("examiner/{number}"));
        let call = Call {
            step: &format!("{step}/call"),
            attempt: Attempt::new(context.phase.name, Role::Examiner, number),
            writes: Writes::Tests,
            state: &state,
            tree: &draft,
            is_last_try: false,
        };
        let work = context.session.call(&call, || brief(context.session, &call, &findings))?;
        findings = match validate(context, &state, &step, &work.tree)? {
            Ok(exam) if work.faults.is_empty() => return Ok(exam),
            Ok(_) => work.faults,
            Err(_) if work.report.claim() == Claim::Dispute => {
                let message = format!("the examiner declined: {}", work.report.notes());
                vec![Finding::new(Code::NoFailingTest, message)]
            }
            Err(findings) => findings,
        };
        draft = work.tree;
        if number % TRIES == 0 {
            let (step, stop) = (format!("{step}/pause"), no_valid_exam(context, &findings));
            let reply = context.session.pause(&step, &context.state.commit, stop)?;
            state.answers.extend(reply.objection().map(str::to_owned));
        }
    }
}

fn before_the_code(state: &TaskState) -> TaskState {
    let tree = state.proof.red.clone().unwrap_or_else(|| state.tree.clone());
    let red = state.commits.iter().find(|commit| commit.phase == RED_PHASE);
    let commit = red.map_or(&state.base.0, |commit| &commit.sha).clone();
    let mut state = TaskState { commit, tree, ..state.clone() };
    state.proof.failures.clear();
    state
}

fn brief(session: &Session, call: &Call, faults: &[Finding]) -> Result<Brief> {
    let common = briefing::common(session, call.state, &call.attempt)?;
    let brief = briefing::examiner(session, call.state, common)?;
    Ok(briefing::feedback(brief, call.state, faults, *call.tree != call.state.tree))
}

fn no_valid_exam(context: &GateContext, faults: &[Finding]) -> Stop {
    let why = text::list(faults.iter().map(|finding| &finding.message));
    let finding =
        Finding::new(Code::ExamInvalid, format!("the examiner wrote no valid exam: {why}"));
    Stop::asking(
        "The code needs an exam, and there is none. Read it: is it a general solution?",
        vec![context.place(finding)],
    )
    .or("provegreen resume --exam never", "yes: go on without an exam")
    .or("provegreen resume", "ask the examiner again")
}

/// Holds an exam to red's rules. Where there was no red, it has to pass on the old code instead.
fn validate(
    context: &GateContext,
    state: &TaskState,
    step: &str,
    work: &Oid,
) -> Result<Result<Exam, Vec<Finding>>> {
    let session = context.session;
    let (edits, _) = session.edits(state, &state.tree, work)?;
    let mut exam = Exam { files: files_of(&edits), targets: Vec::new() };
    let tree = lay_over(context, &exam, &state.tree)?;
    let (edits, _) = session.edits(state, &state.tree, &tree)?;

    let mut findings = rules::red::sound(&edits).findings;
    let amended = old_tests::amendments(&edits, &context.before).into_iter();
    findings.extend(amended.map(|it| Finding::new(Code::InvalidTest, it.finding.message)));
    if findings.is_empty() {
        (findings, exam.targets) =
            try_out(context, state, &format!("{step}/tests"), &tree, &edits)?;
    }
    Ok(if findings.is_empty() { Ok(exam) } else { Err(findings) })
}

/// Runs an exam on the old code. Gives its faults, and the tests that the new code has to pass.
fn try_out(
    context: &GateContext,
    state: &TaskState,
    step: &str,
    tree: &Oid,
    edits: &[Edit],
) -> Result<(Vec<Finding>, Vec<Target>)> {
    // Red's own tests fail on this tree, whatever they have done since.
    let mut before = context.before.clone();
    before.tests.retain(|test| state.proof.targets.iter().all(|it| it.id != test.id.0));
    let red = Red::run(context.session, state, step, tree, edits, &before)?;
    let (Ruling { mut findings, .. }, mut targets) = red.judge(context.session, state, &before)?;
    findings.retain(|it| it.blocks() && !matches!(it.code, Code::NoFailingTest | Code::Regression));

    let had_red = state.proof.red.is_some();
    let is_own = |target: &Target| match edits.iter().any(|edit| edit.is_unread) {
        true => {
            context.before.tests.iter().all(|old| old.id.0 != target.id)
                && state.proof.targets.iter().all(|it| it.id != target.id)
        }
        false => red.cases.iter().any(|case| target.is_from(case)),
    };
    targets.retain(|target| is_own(target) && (had_red || !target.was_red));
    if findings.is_empty() && targets.iter().all(|target| target.was_red != had_red) {
        let verb = if had_red { "fails" } else { "passes" };
        let message = format!("no test of the exam {verb} on the code as it was");
        findings.push(Finding::new(Code::NoFailingTest, message));
    }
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

/// `tree` with the exam's tests, and none of the examiner's code.
fn lay_over(context: &GateContext, exam: &Exam, tree: &Oid) -> Result<Oid> {
    let repo = context.session.repo();
    let mut files = exam.files.clone();
    for (path, text) in
        files.iter_mut().filter(|(path, _)| context.layout.kind(path) == FileKind::Source)
    {
        let code = repo.read(tree, &[&path])?.pop().map(|(_, code)| code).unwrap_or_default();
        *text = source::with_tests_of(path, &code, text);
    }
    repo.overlay(tree, &files)
}

fn sit(context: &GateContext, number: usize, exam: &Exam) -> Result<Ruling> {
    let GateContext { session, state, .. } = *context;
    let tree = lay_over(context, exam, context.tree)?;
    let files: Vec<_> = exam.files.iter().map(|(path, _)| path.clone()).collect();
    let run = session
        .test(&context.step(&format!("exam/{number}")), state, &tree, Selection::Files(&files))?
        .run;
    let ruling = rules::targets::pass(&exam.targets, &run, &session.cases(state, &tree, &files)?);
    let as_exam = |finding: Finding| Finding {
        message: format!("in the exam (tests that are not in the project), {}", finding.message),
        hint: Finding::new(Code::ExamFailed, "").hint,
        code: Code::ExamFailed,
        ..finding
    };
    Ok(Ruling::new(ruling.evidence, ruling.findings.into_iter().map(as_exam)))
}
