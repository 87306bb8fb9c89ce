//! The exam: tests that the code has never seen, for code that looks written for the others.

use serde::{Deserialize, Serialize};

use super::call::Call;
use super::red::Red;
use super::trial::Trial;
use super::{ExamPolicy, Flow, Stage, Writes, briefing, probe};
use crate::domain::{Claim, Code, Finding, Oid, Role};
use crate::error::Result;
use crate::gate::{self, FileKind, Ruling, Target, old_tests, suspicion};
use crate::journal::{Attempt, Stop};
use crate::runner::Selection;
use crate::source::{self, SmellKind};
use crate::text;

const TRIES: u32 = 2;

/// Kept as text in the journal, and never in a commit.
#[derive(Clone, Serialize, Deserialize)]
pub struct Exam {
    files: Vec<(String, String)>,
    targets: Vec<Target>,
}

pub(super) fn gate(trial: &mut Trial) -> Flow<Ruling> {
    if trial.is_proven() {
        return Ok(Ruling::default());
    }
    let signs = suspicion::signs(&trial.edits, &probe::watched_cases(trial)?);
    let (telling, others): (Vec<_>, Vec<_>) =
        signs.into_iter().partition(suspicion::Sign::is_telling);
    // An exam clears code of repeating the tests, but would not clear it of looking for them.
    let unexplained = telling.iter().filter(|sign| sign.kind == SmellKind::SeeksRunner);
    let notes =
        others.iter().filter(|sign| sign.kind == SmellKind::SwallowsErrors).chain(unexplained);
    let notes: Vec<_> = notes.map(|sign| sign.note.clone()).collect();
    let is_due = match trial.session.options.exam.unwrap_or(ExamPolicy::Auto) {
        ExamPolicy::Never => {
            return Ok(Ruling::new("", others.into_iter().chain(telling).map(|sign| sign.note)));
        }
        ExamPolicy::Always => trial.proof.exams.is_empty() || !telling.is_empty(),
        ExamPolicy::Auto => !telling.is_empty(),
    };

    // Earlier exams first. Code that is still suspect may have learnt those too, and gets a new one.
    let mut passed = 0;
    for number in 0..trial.proof.exams.len() + usize::from(is_due) {
        let exam = match trial.proof.exams.get(number) {
            Some(exam) => exam.clone(),
            None => set(trial)?,
        };
        let ruling = sit(trial, number, &exam)?;
        passed += exam.targets.len();
        if number == trial.proof.exams.len() {
            trial.proof.exams.push(exam);
        }
        if !ruling.passes() {
            return Ok(ruling);
        }
    }
    let why = telling
        .first()
        .map(|sign| format!(", set because {}", sign.note.message))
        .unwrap_or_default();
    let evidence = if passed == 0 {
        String::new()
    } else {
        format!("{} passed{why}", text::count(passed, "unseen test"))
    };
    Ok(Ruling::new(evidence, notes))
}

/// Has the examiner write an exam, on the tree from before the code was written.
fn set(trial: &Trial) -> Flow<Exam> {
    let session = trial.session;
    let tree = trial.stage.proof.red.clone().unwrap_or_else(|| trial.stage.tree.clone());
    let red = trial.stage.commits.iter().find(|commit| commit.phase == super::RED.name);
    let commit = red.map_or(&trial.stage.base.0, |commit| &commit.sha).clone();
    let mut stage = Stage { commit, tree: tree.clone(), ..trial.stage.clone() };
    stage.proof.failures.clear();
    let (mut draft, mut findings, mut number) = (tree, Vec::new(), 0);
    loop {
        number += 1;
        let step = trial.step(&format!("examiner/{number}"));
        let attempt = Attempt { phase: trial.phase.name.into(), role: Role::Examiner, number };
        let call = Call {
            step: &format!("{step}/call"),
            attempt,
            writes: Writes::Tests,
            stage: &stage,
            tree: &draft,
            is_last_try: false,
        };
        let work = session.call(&call, || {
            let brief = briefing::examiner(
                session,
                &stage,
                briefing::common(session, &stage, &call.attempt)?,
            )?;
            Ok(briefing::feedback(brief, &stage, &findings, draft != stage.tree))
        })?;
        findings = match validate(trial, &stage, &step, &work.tree)? {
            Ok(exam) if work.faults.is_empty() => return Ok(exam),
            Ok(_) => work.faults,
            Err(_) if work.report.claim() == Claim::Dispute => {
                vec![Finding::new(
                    Code::NoFailingTest,
                    format!("the examiner declined: {}", work.report.notes()),
                )]
            }
            Err(findings) => findings,
        };
        draft = work.tree;
        if number % TRIES == 0 {
            let reply = session.pause(
                &format!("{step}/pause"),
                &trial.stage.commit,
                no_valid_exam(trial, &findings),
            )?;
            stage.answers.extend(reply.answer);
        }
    }
}

fn no_valid_exam(trial: &Trial, faults: &[Finding]) -> Stop {
    let why = text::list(faults.iter().map(|finding| &finding.message));
    let finding =
        Finding::new(Code::ExamInvalid, format!("the examiner wrote no valid exam: {why}"));
    Stop::asking(
        "The code needs an exam, and there is none. Read it: is it a general solution?",
        vec![trial.place(finding)],
    )
    .or("provegreen resume --exam never", "yes: go on without an exam")
    .or("provegreen resume", "ask the examiner again")
}

/// Holds an exam to red's rules. Where there was no red, it has to pass on the old code instead.
fn validate(
    trial: &Trial,
    stage: &Stage,
    step: &str,
    work: &Oid,
) -> Result<Result<Exam, Vec<Finding>>> {
    let session = trial.session;
    let (edits, _) = session.edits(stage, &stage.tree, work)?;
    let is_exam = |edit: &&gate::Edit| match edit.kind {
        FileKind::Test => edit.change.after.is_some() && !edit.change.is_opaque(),
        FileKind::Data => edit.change.before.is_none() && !edit.change.is_opaque(),
        _ => edit.fresh_cases().next().is_some(),
    };
    let files = edits
        .iter()
        .filter(is_exam)
        .map(|edit| (edit.path().to_owned(), edit.change.new_text().to_owned()));
    let mut exam = Exam { files: files.collect(), targets: Vec::new() };
    let tree = lay_over(trial, &exam, &stage.tree)?;
    let (edits, _) = session.edits(stage, &stage.tree, &tree)?;

    let mut findings = gate::red::sound(&edits).findings;
    let amended = old_tests::amendments(&edits, &trial.before).into_iter();
    findings.extend(amended.map(|it| Finding::new(Code::InvalidTest, it.finding.message)));
    if findings.is_empty() {
        let red = Red::run(session, stage, &format!("{step}/tests"), &tree, &edits, &trial.before)?;
        let (ruling, targets) = red.judge(stage, &trial.before);
        let is_own = |target: &Target| red.cases.iter().any(|case| target.is_from(case));
        exam.targets = targets.into_iter().filter(is_own).collect();
        findings = ruling.findings;
        if stage.proof.red.is_none() {
            exam.targets.retain(|target| !target.was_red);
            findings.retain(|finding| finding.code != Code::NoFailingTest);
        }
    }
    findings.retain(Finding::blocks);
    if findings.is_empty() && exam.targets.is_empty() {
        findings.push(Finding::new(Code::NoFailingTest, "the exam holds no usable test"));
    }
    Ok(if findings.is_empty() { Ok(exam) } else { Err(findings) })
}

/// `tree` with the exam's tests, and none of the examiner's code.
fn lay_over(trial: &Trial, exam: &Exam, tree: &Oid) -> Result<Oid> {
    let repo = trial.session.repo();
    let mut files = exam.files.clone();
    for (path, text) in
        files.iter_mut().filter(|(path, _)| trial.layout.kind(path) == FileKind::Source)
    {
        let code = repo.read(tree, &[&path])?.pop().map(|(_, code)| code).unwrap_or_default();
        *text = source::with_tests_of(path, &code, text);
    }
    repo.overlay(tree, &files)
}

fn sit(trial: &Trial, number: usize, exam: &Exam) -> Result<Ruling> {
    let Trial { session, stage, .. } = *trial;
    let tree = lay_over(trial, exam, &trial.tree)?;
    let files: Vec<_> = exam.files.iter().map(|(path, _)| path.clone()).collect();
    let run = session
        .test(&trial.step(&format!("exam/{number}")), stage, &tree, Selection::Files(&files))?
        .run;
    let ruling = gate::targets::pass(&exam.targets, &run, &session.cases(stage, &tree, &files)?);
    let as_exam = |finding: Finding| Finding {
        message: format!("in the exam (tests that are not in the project), {}", finding.message),
        hint: Finding::new(Code::ExamFailed, "").hint,
        code: Code::ExamFailed,
        ..finding
    };
    Ok(Ruling::new(ruling.evidence, ruling.findings.into_iter().map(as_exam)))
}
