//! The criteria that no failing test stood for at red.
//!
//! Such a criterion is met by a test of the exam that failed before, or by a test that passed all
//! along and holds the code that the task is about: it notices a mutant there. An unrelated test
//! notices only mutants of other code. Whatever is left, a person is asked about.

use std::collections::BTreeSet;

use super::exam;
use crate::domain::{Code, CriterionProof, Finding, Oid, TestResult};
use crate::error::Result;
use crate::harness::Selection;
use crate::phase::{GateContext, examiner};
use crate::referee::Lab;
use crate::referee::rules::{self, FileKind, Ruling};
use crate::referee::trial::{Fate, NotRun, Trial, Until};
use crate::session::{ExamPolicy, Flow};
use crate::syntax::{ItemKind, Mutant, mutant};
use crate::{briefing, text};

const MOST_FILES: usize = 12;
/// A test that holds the code mostly notices one of the first few mutants.
const FIRST_MUTANTS: usize = 3;
const MOST_MUTANTS: usize = 30;

enum Shown {
    By(Vec<String>),
    No,
    /// Its tests could not be tried, for this reason.
    NotTried(String),
}

/// Follows the whole suite.
pub fn gate(context: &mut GateContext) -> Flow<Ruling> {
    let (open, mut proofs) = (context.proof.open_criteria.clone(), context.proof.criteria.clone());
    let (mut shown, mut findings) = (Vec::new(), Vec::new());
    for (number, proof) in proofs.iter_mut().enumerate().filter(|(_, it)| open.contains(&it.id)) {
        match show(context, &format!("criteria/{number}"), proof)? {
            Shown::By(tests) => {
                (proof.tests, proof.untestable) = (tests, None);
                shown.push(proof.id.clone());
            }
            Shown::NotTried(why) if proof.untestable.is_none() => {
                let message = format!(
                    "the tests of {} passed before the change, and were not tried further: {why}",
                    proof.id
                );
                findings.push(Finding::new(Code::CheckUnavailable, message));
            }
            Shown::No | Shown::NotTried(_) => findings.push(rules::criteria::unproved(proof)),
        }
    }
    (context.proof.criteria, context.proof.open_criteria) = (proofs, Vec::new());
    let evidence = format!("the exam or a mutant shows {}", text::list(&shown));
    Ok(Ruling::new(if shown.is_empty() { "" } else { &evidence }, findings))
}

fn show(context: &GateContext, step: &str, proof: &CriterionProof) -> Result<Shown> {
    let has_sat = examiner::policy(context.session, context.state) != ExamPolicy::Never;
    let exams = context.proof.exams.iter().enumerate().filter(|_| has_sat);
    let in_the_exam = |id: &dyn ToString| format!("{} (in the exam)", id.to_string());
    let targets = exams.clone().flat_map(|(_, exam)| exam.targets_for(&proof.id));
    let red: Vec<_> = targets.filter(|it| it.was_red).map(|it| in_the_exam(it)).collect();
    if !red.is_empty() {
        return Ok(Shown::By(red));
    }

    let suite = context.session.shared_suite(&context.proof.suite)?;
    let own: Vec<_> = suite.passed().filter(|it| proof.tests.contains(&it.id.0)).cloned().collect();
    let mut shown = holds(context, step, context.tree, &own, false)?;
    for (number, exam) in exams {
        let targets = exam.targets_for(&proof.id);
        if !matches!(shown, Shown::No) || targets.is_empty() {
            continue;
        }
        let (tree, run) = exam::sit(context, number, exam)?;
        let tests = targets.iter().flat_map(|target| target.results(&run, &[])).cloned();
        shown =
            match holds(context, &format!("{step}/{number}"), &tree, &Vec::from_iter(tests), true)?
            {
                Shown::By(tests) => Shown::By(tests.iter().map(|it| in_the_exam(it)).collect()),
                other => other,
            };
    }
    Ok(shown)
}

/// Whether `tests` notice a mutant of the task's code. The examiner gains nothing by a test that is
/// beside the point, so whatever its tests call counts as that code too.
fn holds(
    context: &GateContext,
    step: &str,
    tree: &Oid,
    tests: &[TestResult],
    are_examiners: bool,
) -> Result<Shown> {
    let (lab, limits) = (context.lab, context.lab.mutant_limits());
    if tests.is_empty() {
        return Ok(Shown::No);
    } else if limits.mutants == 0 {
        return Ok(Shown::NotTried(NotRun::turned_off().why));
    }
    let files: BTreeSet<_> = tests.iter().filter_map(|test| test.file.clone()).collect();
    let mut cases = lab.cases(tree, &Vec::from_iter(files))?;
    cases.retain(|case| tests.iter().any(|test| case.produced(test)));
    let called: BTreeSet<_> = cases.into_iter().flat_map(|case| case.test.calls).collect();
    let mut names = tasks_code(context)?;
    names.extend(called.iter().filter(|_| are_examiners).cloned());
    let mut mutants = mutants_in(context, tree, &names)?;
    mutants.sort_by_key(|mutant| !called.contains(mutant.fault.name()));
    mutants.truncate(MOST_MUTANTS.min(limits.mutants));

    let (all, mut has_tried) = (Vec::from_iter(0..mutants.len()), false);
    let (first, rest) = all.split_at(FIRST_MUTANTS.min(all.len()));
    for (name, chosen) in
        [("first", first), ("rest", rest)].into_iter().filter(|it| !it.1.is_empty())
    {
        let (mutants, until) = (&mutants, Until::FirstFailure);
        let trial = Trial { tree, mutants, chosen, tests: Selection::Tests(tests), until, limits };
        let results = match lab.try_mutants(&context.step(&format!("{step}/{name}")), &trial)? {
            Ok(results) => results,
            Err(not_run) => return Ok(Shown::NotTried(not_run.why)),
        };
        if tests.iter().any(|test| results.has_noticed(&test.family)) {
            return Ok(Shown::By(tests.iter().map(|test| test.id.to_string()).collect()));
        }
        has_tried |= !results.those(Fate::got_through).is_empty();
    }
    Ok(if has_tried { Shown::No } else { Shown::NotTried("no mutant could be made".into()) })
}

/// The names of what the change edits, what the task names, and what its failing tests call.
fn tasks_code(context: &GateContext) -> Result<BTreeSet<String>> {
    let mut names = briefing::names_in(&context.state.task.text);
    let mut cases = context.target_cases()?;
    let red = &context.state.proof.targets;
    cases.retain(|case| red.iter().any(|target| target.was_red && target.is_from(case)));
    names.extend(cases.into_iter().flat_map(|case| case.test.calls));
    for edit in &context.edits {
        let old = edit.code(&edit.before);
        let mut new = edit.code(&edit.after);
        new.retain(|item| !old.iter().any(|it| it.names == item.names && it.hash == item.hash));
        let defined = new.into_iter().filter(|it| it.kind != ItemKind::Import);
        names.extend(defined.filter_map(|item| item.names.last().cloned()));
    }
    Ok(names)
}

fn mutants_in(context: &GateContext, tree: &Oid, names: &BTreeSet<String>) -> Result<Vec<Mutant>> {
    let (repo, layout) = (context.session.repo(), &context.layout);
    let words: Vec<_> = names.iter().map(String::as_str).filter(|it| !it.is_empty()).collect();
    let mut files = repo.files_mentioning(tree, &words)?;
    files.retain(|path| layout.kind(path) == FileKind::Source);
    files.sort_by_key(|path| context.edits.iter().all(|edit| edit.path() != path));
    files.truncate(MOST_FILES);
    let files = repo.read(tree, &files)?;
    let mutants = files.iter().flat_map(|(path, text)| layout.mutants(path, text));
    Ok(mutant::in_fair_order(
        mutants.filter(|it| !it.is_detail() && names.contains(it.fault.name())),
    ))
}
