//! A valid red: new tests that fail, and only because the behaviour is missing.

use std::collections::BTreeSet;

use super::missing::{Project, is_missing};
use super::regression::{self, count_by_family};
use super::{Case, Edit, Ruling, Target, blocking_load_error, focus, new_load_errors, unsound};
use crate::domain::{Cause, Code, Failure, Finding, LoadError, Status, SuiteRun, TestResult};
use crate::stack::source;
use crate::syntax::{Flaw, Snapshot, TestCase};
use crate::text;

/// Calls with which a test makes sure that a name exists, before it goes on to use it.
const GUARDS: &[&str] = &["callable", "find_spec", "getattr", "hasattr"];

pub struct Evidence<'a> {
    /// The tests that are new or changed.
    pub cases: &'a [Case],
    pub run: &'a SuiteRun,
    pub before: &'a SuiteRun,
    /// What old tests depend on has changed, so one of them may rightly fail now.
    pub support_changed: bool,
    pub project: &'a Project<'a>,
}

/// What the tests' own text shows, before anything runs.
pub fn sound(edits: &[Edit]) -> Ruling {
    // Where a file does not parse, the runner has the better account.
    let parsed = edits.iter().filter(|edit| edit.after.syntax_error.is_none());
    let cases: Vec<_> =
        parsed.flat_map(|edit| edit.fresh_cases().filter(|case| !was_flawed(edit, case))).collect();
    let finding = |case: &Case| {
        if case.test.snapshot == Some(Snapshot::Blank) {
            return Some(lacks_its_snapshot(case));
        }
        // Only its run shows whether a test without assertions checks that nothing is raised.
        let flaw = case.test.flaw.as_ref().filter(|flaw| **flaw != Flaw::NoAssertion)?;
        let is_invalid = matches!(flaw, Flaw::UnknownName(_));
        let code = if is_invalid { Code::InvalidTest } else { Code::VacuousTest };
        Some(about(case, code, &flaw.to_string()))
    };
    let assertions = cases.iter().map(|case| case.test.assertions).sum();
    let evidence =
        format!("{} in {}", text::count(assertions, "assertion"), text::count(cases.len(), "test"));
    Ruling::new(evidence, cases.iter().filter_map(finding).chain(focus::left_in(edits)))
}

/// For work that no red has been through, in which they may have a point or not.
pub fn asserting_nothing(cases: &[Case]) -> impl Iterator<Item = Finding> {
    let silent = cases.iter().filter(|case| case.test.flaw == Some(Flaw::NoAssertion));
    silent.map(|case| about(case, Code::VacuousTest, &Flaw::NoAssertion.to_string()))
}

pub fn lacks_its_snapshot(case: &Case) -> Finding {
    let hint = "no later role may write it: write the snapshot that the task asks for, or assert exact values";
    about(case, Code::InvalidTest, "compares with a snapshot that does not exist").hint(hint)
}

/// The new tests that assert nothing, and so can only show that a call does not raise. That is
/// worth a test if the old code does raise, or if the call has no result and others test the rest.
/// Beside real tests it does harm only by standing for a criterion.
pub fn pointless(evidence: &Evidence, has_new_stubs: bool, has_criteria: bool) -> Vec<Finding> {
    let Evidence { cases, run, before, .. } = *evidence;
    let asserting = || cases.iter().filter(|case| case.test.flaw.is_none());
    let is_red = |case: &Case| {
        is_waiting(case, run) || case.results(run).iter().any(|it| it.failure().is_some())
    };
    if !has_criteria && asserting().any(is_red) {
        return Vec::new();
    }
    let is_old = |case: &Case| {
        let mut in_file = before.tests.iter().filter(|it| it.file.as_ref() == Some(&case.file));
        in_file.any(|old| old.names.ends_with(&case.test.names))
    };
    let has_a_point = |case: &Case| {
        let results = case.results(run);
        let shows_a_fault = |result: &&TestResult| match result.status {
            Status::Failed(Cause::Assertion, _) => true,
            Status::Failed(Cause::Raised, _) => !has_new_stubs,
            _ => false,
        };
        let beside = || asserting().filter(|it| !it.test.calls.is_disjoint(&case.test.calls));
        let checks_the_result =
            |other: &Case| other.test.checks.iter().any(|(_, is_exact)| *is_exact);
        let passes = !results.is_empty() && results.iter().all(|it| it.failure().is_none());
        results.iter().any(shows_a_fault)
            || passes && asserting().next().is_some()
            || beside().next().is_some() && !beside().any(checks_the_result)
    };
    let silent = cases.iter().filter(|case| case.test.flaw == Some(Flaw::NoAssertion));
    let pointless = silent.filter(|case| !is_old(case) && !has_a_point(case));
    pointless.map(|it| about(it, Code::VacuousTest, &Flaw::NoAssertion.to_string())).collect()
}

/// A test that fails or passes only by what its writer did to `path`, which is working code.
pub fn turned_by_the_edit(target: &Target, path: &str) -> Finding {
    let (then, now) = if target.was_red { ("passes", "fails") } else { ("fails", "passes") };
    let message = format!("{target} {then} on the old code, and {now} by the edit to {path}");
    Finding::new(Code::CodeInRed, message).at(path, None).about(target)
}

fn was_flawed(edit: &Edit, case: &Case) -> bool {
    let is_same_flaw = |old: &TestCase| old.names == case.test.names && old.flaw == case.test.flaw;
    case.test.flaw.is_some() && edit.before.tests.iter().any(is_same_flaw)
}

/// Judges the run, and names the tests that green will have to pass.
pub fn valid(evidence: &Evidence) -> (Ruling, Vec<Target>) {
    let Evidence { cases, run, .. } = *evidence;
    if let Some(finding) = unsound(run) {
        return (Ruling::refuse(finding), Vec::new());
    }
    let (fresh, errors) = (fresh_results(evidence), load_errors(evidence));
    let running = fresh.iter().filter(|result| result.status != Status::Skipped);
    let unloaded = cases.iter().filter(|case| is_waiting(case, run));
    let targets: Vec<_> =
        running.map(|it| Target::of(it)).chain(unloaded.map(Target::unloaded)).collect();

    let faulty = errors.iter().filter(|error| !is_missing(&error.cause, cases, evidence.project));
    let mut findings: Vec<_> = faulty.map(|error| invalid(&error.cause, &error.failure)).collect();
    if findings.is_empty() {
        findings.extend(cases.iter().filter_map(|case| idle(case, run)));
    }
    findings.extend(fresh.iter().filter_map(|result| failed_wrongly(result, evidence)));
    let astray = cases.iter().filter(|case| misses_the_code(case, &case.results(run)));
    findings
        .extend(astray.map(|it| about(it, Code::TestMissesCode, "never runs the project's code")));
    let broken = turned_red(evidence).into_iter().filter(|test| !fresh.contains(test));
    findings.extend(broken.filter_map(regression::regression));
    // Without their source, tests are known only once they load.
    if let Some(error) =
        errors.first().filter(|_| findings.is_empty() && cases.is_empty() && targets.is_empty())
    {
        findings.push(invalid(&Cause::Setup, &error.failure));
    }
    if !findings.iter().any(Finding::blocks) {
        findings.extend(passing(&targets, cases));
    }

    let red = text::count(targets.iter().filter(|target| target.was_red).count(), "test");
    let how = if errors.is_empty() { "" } else { ", as a name of the project's own is missing" };
    (Ruling::new(format!("{red} failed{how}"), findings), targets)
}

/// The old tests that passed before, and fail now although they are as they were.
pub fn turned_red<'a>(evidence: &Evidence<'a>) -> Vec<&'a TestResult> {
    let Evidence { cases, run, before, .. } = *evidence;
    let passed: BTreeSet<_> = before.passed().map(|test| &test.id).collect();
    let (were, are) = (count_by_family(before, |_| true), count_by_family(run, |_| true));
    let is_as_it_was = |test: &&TestResult| {
        let family = test.family.as_str();
        are.get(family) <= were.get(family) && !cases.iter().any(|case| case.produced(test))
    };
    run.failed().filter(|test| passed.contains(&test.id)).filter(is_as_it_was).collect()
}

/// The load errors that are new, or keep a new test from running.
fn load_errors<'a>(evidence: &Evidence<'a>) -> Vec<&'a LoadError> {
    let new = new_load_errors(evidence.run, evidence.before);
    let holds_cases =
        |error: &LoadError| evidence.cases.iter().any(|it| error.file.as_ref() == Some(&it.file));
    evidence.run.load_errors.iter().filter(|it| holds_cases(it) || new.contains(it)).collect()
}

/// Whether the test will run once its file loads.
fn is_waiting(case: &Case, run: &SuiteRun) -> bool {
    !case.test.is_off
        && case.results(run).is_empty()
        && blocking_load_error(run, Some(&case.file)).is_some()
}

fn idle(case: &Case, run: &SuiteRun) -> Option<Finding> {
    let is_skipped = case.results(run).iter().all(|result| result.status == Status::Skipped);
    (is_skipped && !is_waiting(case, run))
        .then(|| about(case, Code::TestIdle, "is skipped, or the runner does not collect it"))
}

/// What there is to say about new tests that do not fail.
fn passing(targets: &[Target], cases: &[Case]) -> Option<Finding> {
    let (red, passing): (Vec<_>, Vec<_>) = targets.iter().partition(|target| target.was_red);
    let (names, labels) = (text::list(&passing), text::list(cases.iter().map(Case::label)));
    let (code, message) = match (red.len(), passing.len(), cases.len()) {
        (0, 0, 0) => (Code::NoFailingTest, "no test was added or changed".to_owned()),
        (0, 0, _) => (Code::NoFailingTest, format!("none of the new tests runs: {labels}")),
        (0, _, _) => (Code::NoFailingTest, format!("every new test passes already: {names}")),
        (_, 0, _) => return None,
        _ => (Code::PassesAlready, format!("passing already: {names}")),
    };
    Some(Finding::new(code, message))
}

fn about(case: &Case, code: Code, what: &str) -> Finding {
    let finding = Finding::new(code, format!("{} {what}", case.label()));
    finding.at(&case.file, Some(*case.test.lines.start())).about(case.label())
}

/// The results that the change accounts for.
fn fresh_results<'a>(evidence: &Evidence<'a>) -> Vec<&'a TestResult> {
    let Evidence { cases, run, before, support_changed, .. } = *evidence;
    let (were, are) = (count_by_family(before, |_| true), count_by_family(run, |_| true));
    let turned = if support_changed { turned_red(evidence) } else { Vec::new() };
    // A row at the head of a table takes an old row's number, so the whole family counts.
    let is_fresh = |result: &&TestResult| {
        let family = result.family.as_str();
        cases.iter().any(|case| case.produced(result))
            || are.get(family) > were.get(family)
            || turned.contains(result)
    };
    run.tests.iter().filter(is_fresh).collect()
}

fn failed_wrongly(result: &TestResult, evidence: &Evidence) -> Option<Finding> {
    let Status::Failed(cause, failure) = &result.status else { return None };
    // These three can come from a class or table that lacks something, with no code running.
    let may_be_missing =
        ["AttributeError", "KeyError", "TypeError"].iter().any(|it| failure.message.contains(it));
    let is_right = match cause {
        Cause::Assertion => true,
        Cause::Raised => result.ran_project_code != Some(false) || may_be_missing,
        cause => is_missing(cause, evidence.cases, evidence.project),
    };
    (!is_right).then(|| invalid(cause, failure))
}

fn invalid(cause: &Cause, failure: &Failure) -> Finding {
    let what = match cause {
        Cause::Syntax => "a syntax error".to_owned(),
        Cause::UnknownLibrary(name) => {
            format!("`{name}` is not installed (if it is the project's own, add a stub)")
        }
        Cause::UnknownName => "an unknown name or fixture".to_owned(),
        Cause::Timeout => "a test that does not end".to_owned(),
        Cause::Setup => "a fault in the test itself, or a name that needs a stub".to_owned(),
        _ => "a fault in the test itself".to_owned(),
    };
    Finding::of_failure(Code::InvalidTest, &what, failure)
}

/// Whether the test's text, or the runner that watched it, shows that it runs none of the code.
pub fn misses_the_code(case: &Case, results: &[&TestResult]) -> bool {
    let test = &case.test;
    let may_reach = test.uses_unknown
        || test.modules.iter().any(|it| !source::is_toolkit_module(&case.file, it));
    let lacks_a_name =
        |it: &&TestResult| matches!(it.status, Status::Failed(Cause::MissingOwnName, _));
    if results.iter().any(|it| it.ran_project_code == Some(true))
        || results.iter().any(lacks_a_name)
    {
        return false;
    }
    let is_guarded = test.assertions > 1 && GUARDS.iter().any(|name| test.calls.contains(*name));
    let is_shown_idle = |it: &&TestResult| {
        let stopped_early = is_guarded && !it.passed() && !it.read_project_source;
        it.ran_project_code == Some(false) && !stopped_early
    };
    !may_reach || !results.is_empty() && results.iter().all(is_shown_idle)
}
