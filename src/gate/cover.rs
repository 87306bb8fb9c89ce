//! The evidence for `cover`'s gates. The state's base is its tree before the target got any test.

use super::red::files_with_tests;
use crate::domain::{Code, Finding, Oid, Role, SuiteRun, TestResult};
use crate::error::Result;
use crate::harness::Selection;
use crate::phase::GateContext;
use crate::referee::End;
use crate::referee::evidence::reruns;
use crate::referee::rules::cover::{NewTestResults, bounds, passes_again, weakening};
use crate::referee::rules::{Edit, Ruling, Target, unsound};
use crate::session::{Flow, RunLab, Session, TaskState};
use crate::text;

/// With the first, three runs.
const RERUNS: usize = 2;
/// Each costs a start of the runner.
const MOST_RUN_ALONE: usize = 40;

/// Runs the tests that `tree` adds to the state's base. Each tree is run once in a run's life.
pub fn run_new_tests(session: &Session, state: &TaskState, tree: &Oid) -> Result<NewTestResults> {
    let (edits, _) = session.edits(state, &state.base.1, tree)?;
    let files = files_with_tests(&edits);
    if files.is_empty() {
        return Ok(NewTestResults::default());
    }
    let step = step_for(state, tree);
    let run = session.test(&step, state, tree, Selection::Files(&files))?.run;
    let cases = edits.iter().flat_map(Edit::fresh_cases).collect();
    let mut new_tests = NewTestResults::of(files, cases, &run, &session.suite(&state.proof.suite)?);
    let (end, step) = (End { lab: &RunLab { session, state }, tree }, format!("{step}/again"));
    let passes =
        |run: &SuiteRun, test: &TestResult| unsound(run).is_none() && passes_again(run, test);
    let unstable = reruns::take_alone(end, &step, RERUNS, &mut new_tests.failed(), passes)?;
    new_tests.unstable = unstable.into_iter().map(|test| test.family).collect();
    Ok(new_tests)
}

/// The tests that passed in `new_tests` and not in a further run, each with how it was run.
pub fn unstable_tests(
    session: &Session,
    state: &TaskState,
    tree: &Oid,
    new_tests: &NewTestResults,
) -> Result<Vec<(TestResult, &'static str)>> {
    let (step, mut stable) = (step_for(state, tree), new_tests.passed());
    let run = |name: String, selection: Selection| {
        session.test(&format!("{step}/{name}"), state, tree, selection).map(|tested| tested.run)
    };
    let (mut found, mut renamed) = (Vec::new(), Vec::new());
    for time in 1..=RERUNS {
        let why = "is flaky: it did not pass in all of three runs";
        let run = run(format!("steady/{time}"), Selection::Files(&new_tests.files))?;
        found.extend(stable.extract_if(.., |it| !passes_again(&run, it)).map(|test| (test, why)));
        let is_renamed = |test: &&TestResult| run.tests.iter().all(|it| it.id != test.id);
        renamed.extend(stable.iter().filter(is_renamed).map(|test| test.id.clone()));
    }
    // A runner may report the rows of one test apart.
    let mut families = Vec::<Vec<TestResult>>::new();
    for test in stable {
        match families.iter_mut().find(|own| own.iter().any(|it| it.family == test.family)) {
            Some(own) => own.push(test),
            None => families.push(vec![test]),
        }
    }
    let most = if families.len() > 1 { MOST_RUN_ALONE } else { 0 };
    // Later tests are likelier to depend on earlier ones.
    for (number, family) in families.into_iter().enumerate().rev().take(most) {
        let why = "passes only together with other tests";
        let run = run(format!("alone/{number}"), Selection::Tests(&family))?;
        // A runner that selects by id finds no row whose id has changed.
        let is_lost = |test: &TestResult| match renamed.contains(&test.id) {
            true => run.failed().any(|it| it.family == test.family),
            false => !passes_again(&run, test),
        };
        found.extend(family.iter().filter(|it| is_lost(it)).map(|test| (test.clone(), why)));
    }
    Ok(found)
}

fn step_for(state: &TaskState, tree: &Oid) -> String {
    format!("new-tests/{}/{tree}", state.base.1.short())
}

pub fn only_new_tests(context: &mut GateContext) -> Flow<Ruling> {
    let edits = context.edits_of_task(context.tree)?;
    let mut ruling = match context.phase.role {
        Role::Executor => bounds::code_kept(&edits, context.state.permission.as_ref()),
        // An executor may have changed the code since the base.
        _ => bounds::code_kept(&context.edits, None),
    };
    ruling.findings.extend(bounds::old_tests_kept(&edits, &context.before));
    Ok(ruling)
}

pub fn some_test(context: &mut GateContext) -> Flow<Ruling> {
    let edits = context.edits_of_task(context.tree)?;
    let cases = edits.iter().flat_map(Edit::fresh_cases).count();
    Ok(match cases {
        0 if files_with_tests(&edits).is_empty() => Ruling::refuse(
            Finding::new(Code::NothingKept, "no test was added")
                .hint("write them in your test file"),
        ),
        0 => Ruling::default(),
        _ => Ruling::new(text::count(cases, "test"), []),
    })
}

/// Against the last attempt and against the start, so that no detour through a syntax error helps.
pub fn not_weakened(context: &mut GateContext) -> Flow<Ruling> {
    let GateContext { session, state, .. } = *context;
    let mut findings = Vec::new();
    for earlier in [context.found, &state.tree].into_iter().filter(|it| **it != state.base.1) {
        let (edits, _) = session.edits(state, earlier, context.tree)?;
        if findings.is_empty() {
            findings =
                weakening::weakened(&edits, &run_new_tests(session, state, earlier)?.results);
        }
    }
    Ok(Ruling::new("", findings))
}

pub fn as_filtered(context: &mut GateContext) -> Flow<Ruling> {
    let filtered =
        context.edits_of_task(context.state.filtered.as_ref().unwrap_or(&context.state.tree))?;
    Ok(Ruling::new("", bounds::unchecked(&filtered, &context.edits_of_task(context.tree)?)))
}

pub fn all_pass(context: &mut GateContext) -> Flow<Ruling> {
    let new_tests = run_new_tests(context.session, context.state, context.tree)?;
    context.proof.targets = new_tests.passed().iter().map(Target::of).collect();
    let evidence = format!("{} passed", text::count(context.proof.targets.len(), "test"));
    Ok(Ruling::new(evidence, new_tests.faults()))
}

pub fn all_mended(context: &mut GateContext) -> Flow<Ruling> {
    let mut ruling = all_pass(context)?;
    ruling.findings.extend(run_new_tests(context.session, context.state, context.tree)?.slips());
    Ok(ruling)
}
