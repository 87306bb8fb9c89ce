//! A valid red: new tests that fail, and only because the behaviour is missing.

use std::collections::BTreeSet;

use super::regression::count_by_family;
use super::{Case, Edit, Ruling, Target, hiding, new_load_errors, unsound};
use crate::domain::{Cause, Code, Failure, Finding, LoadError, Status, SuiteRun, TestResult};
use crate::source::{self, Flaw, TestCase};
use crate::text;

/// Calls that look at code, or stand in for it, without running it.
const LOOKS_ONLY: &[&str] = &[
    "MagicMock",
    "Mock",
    "callable",
    "dir",
    "getsource",
    "hasattr",
    "isfunction",
    "object",
    "patch",
    "setattr",
    "signature",
];

pub struct Evidence<'a> {
    /// The tests that are new or changed.
    pub cases: &'a [Case],
    pub run: &'a SuiteRun,
    pub before: &'a SuiteRun,
    /// What old tests depend on has changed, so one of them may rightly fail now.
    pub support_changed: bool,
    pub task_text: &'a str,
}

/// What the tests' own text shows, before anything runs.
pub fn sound(edits: &[Edit]) -> Ruling {
    // Where a file does not parse, the runner has the better account.
    let parsed = edits.iter().filter(|edit| edit.after.syntax_error.is_none());
    let cases: Vec<_> =
        parsed.flat_map(|edit| edit.fresh_cases().filter(|case| !was_flawed(edit, case))).collect();
    let finding = |case: &Case| {
        let (code, what) = match case.test.flaw.as_ref()? {
            Flaw::NoAssertion => (Code::VacuousTest, "asserts nothing".to_owned()),
            Flaw::ConstantAssertion => {
                (Code::VacuousTest, "has an outcome that no code can change".to_owned())
            }
            Flaw::SelfComparison => (Code::VacuousTest, "compares a value with itself".to_owned()),
            Flaw::UnknownName(name) => {
                (Code::InvalidTest, format!("uses `{name}`, which nothing defines"))
            }
        };
        Some(about(case, code, &what))
    };
    let assertions = cases.iter().map(|case| case.test.assertions).sum();
    let evidence =
        format!("{} in {}", text::count(assertions, "assertion"), text::count(cases.len(), "test"));
    Ruling::new(evidence, cases.iter().filter_map(finding))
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
    let fresh = fresh_results(evidence);
    let holds_cases =
        |error: &LoadError| cases.iter().any(|case| error.file.as_ref() == Some(&case.file));
    let new_errors = new_load_errors(run, evidence.before);
    let errors =
        run.load_errors.iter().filter(|error| holds_cases(error) || new_errors.contains(error));
    let (missing, faulty): (Vec<_>, Vec<_>) =
        errors.partition(|it| is_missing(&it.cause, evidence.task_text));

    let mut findings: Vec<_> =
        faulty.iter().map(|error| invalid(&error.cause, &error.failure)).collect();
    findings.extend(fresh.iter().filter_map(|result| failed_wrongly(result, evidence.task_text)));
    let mut targets: Vec<_> =
        fresh.iter().filter(|it| it.status != Status::Skipped).map(|it| Target::of(it)).collect();
    for case in cases {
        let results = case.results(run);
        if misses_the_code(case, &results) {
            findings.push(about(case, Code::TestMissesCode, "never runs the project's code"));
        }
        if results.is_empty() && hiding(run, Some(&case.file)).is_some() {
            targets.push(Target::unloaded(case));
        } else if results.iter().all(|result| result.status == Status::Skipped) && faulty.is_empty()
        {
            findings.push(about(
                case,
                Code::TestIdle,
                "is skipped, or the runner does not collect it",
            ));
        }
    }

    let (red, passing): (Vec<_>, Vec<_>) = targets.iter().partition(|target| target.was_red);
    if red.is_empty() && !findings.iter().any(Finding::blocks) {
        let message = match (passing.len(), cases.len()) {
            (0, 0) => "no test was added or changed".to_owned(),
            (0, _) => {
                format!("none of the new tests runs: {}", text::list(cases.iter().map(Case::label)))
            }
            _ => format!("every new test passes already: {}", text::list(&passing)),
        };
        findings.push(Finding::new(Code::NoFailingTest, message));
    } else if !passing.is_empty() {
        findings.push(Finding::new(
            Code::PassesAlready,
            format!("passing already: {}", text::list(&passing)),
        ));
    }
    let how = if missing.is_empty() { "" } else { ", as a name of the project's own is missing" };
    (Ruling::new(format!("{} failed{how}", text::count(red.len(), "test")), findings), targets)
}

fn about(case: &Case, code: Code, what: &str) -> Finding {
    let finding = Finding::new(code, format!("{} {what}", case.label()));
    finding.at(&case.file, Some(*case.test.lines.start())).about(case.label())
}

/// The results that the change accounts for.
fn fresh_results<'a>(evidence: &Evidence<'a>) -> Vec<&'a TestResult> {
    let Evidence { cases, run, before, support_changed, .. } = *evidence;
    let (were, are) = (count_by_family(before, |_| true), count_by_family(run, |_| true));
    let failed = count_by_family(before, |test| test.failure().is_some());
    let known: BTreeSet<_> = before.tests.iter().map(|test| &test.id).collect();
    let is_fresh = |result: &&TestResult| {
        let family = result.family.as_str();
        let has_turned_red = result.failure().is_some() && !failed.contains_key(family);
        cases.iter().any(|case| case.produced(result))
            || !known.contains(&result.id) && are.get(family) > were.get(family)
            || support_changed && has_turned_red
    };
    run.tests.iter().filter(is_fresh).collect()
}

fn is_missing(cause: &Cause, task_text: &str) -> bool {
    match cause {
        Cause::MissingOwnName | Cause::Stub => true,
        // A new top-level module looks like a library, unless the task gives its path.
        Cause::UnknownLibrary(name) => {
            let paths = task_text.split(|c: char| !(c.is_alphanumeric() || "_-./".contains(c)));
            let is_own = |path: &str| {
                let parts: Vec<_> = path.trim_end_matches('.').split('/').collect();
                let is_code = parts.last().is_some_and(|file| source::is_source_path(file));
                is_code && parts.iter().any(|part| part.split('.').next() == Some(name))
            };
            paths.into_iter().any(is_own)
        }
        _ => false,
    }
}

fn failed_wrongly(result: &TestResult, task_text: &str) -> Option<Finding> {
    let Status::Failed(cause, failure) = &result.status else { return None };
    // These three can come from a class or table that lacks something, with no code running.
    let may_be_missing =
        ["AttributeError", "KeyError", "TypeError"].iter().any(|it| failure.message.contains(it));
    let is_right = match cause {
        Cause::Assertion => true,
        Cause::Raised => result.ran_project_code != Some(false) || may_be_missing,
        cause => is_missing(cause, task_text),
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
        _ => "a fault in the test itself".to_owned(),
    };
    Finding::of_failure(Code::InvalidTest, &what, failure)
}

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
    // A constant, a dataclass or a cached fixture is used without a line of the project running.
    let idle: Vec<_> = results.iter().filter(|it| it.ran_project_code == Some(false)).collect();
    let only_looks = idle.iter().any(|it| it.read_project_source)
        || !idle.is_empty() && LOOKS_ONLY.iter().any(|name| test.calls.contains(*name));
    !may_reach || only_looks
}
