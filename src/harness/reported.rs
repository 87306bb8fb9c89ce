//! Reports and an exit status as one test run.

use super::formats::{Case, Fault, Outcome, Report};
use super::sources::Sources;
use super::{build_step, ids};
use crate::domain::{Cause, Ending, LoadError, SuiteRun, TestResult};
use crate::process::Exit;
use crate::text;

/// What tools put in the name of an entry that stands for tests which could not be loaded.
const STAND_IN_MARKS: &[&str] = &[
    "Test suite failed to run",
    "[build failed]",
    "[setup failed]",
    "._FailedTest",
    "\"before all\" hook",
];
/// These could be part of a real test's name, so they count only as a whole name or message.
const STAND_IN_NAMES: &[&str] = &["collection failure", "initializationError"];

pub struct Ran<'a> {
    pub command: &'a str,
    pub exit: Exit,
    /// The end of what the command printed.
    pub output: &'a str,
    pub reports: Result<Vec<Report>, String>,
}

/// What a runner calls a case.
pub struct Naming {
    pub id: String,
    pub family: String,
    /// The test's own name in its source.
    pub name: String,
    /// What tells it from a case of the same id, if there is one.
    pub place: String,
    /// If it failed, it stands for tests that could not be started.
    pub is_stand_in: bool,
}

pub fn suite_run(ran: Ran, sources: &mut Sources, naming: fn(&Case) -> Naming) -> SuiteRun {
    let Ran { command, exit, output, reports } = ran;
    let mut run = SuiteRun::default();
    let (reports, unreadable) = match reports {
        Ok(reports) => (reports, None),
        Err(why) => (Vec::new(), Some(why)),
    };
    let cases = reports.iter().flat_map(|report| &report.cases);
    let read = |case| read(case, naming(case), sources, &mut run.load_errors);
    run.tests = ids::told_apart(cases.filter_map(read).collect());
    let has_failed = run.failed().next().is_some() || !run.load_errors.is_empty();
    let is_empty = run.tests.is_empty() && !has_failed;
    let complaint = reports.iter().find(|report| report.failed).map(|it| it.errors.join("; "));
    let unsound = |why: String| {
        Ending::Unsound(format!("{why}; `{command}` {exit}: {}", text::tail(output, 400)))
    };
    run.ending = match (exit, unreadable, complaint) {
        (Exit::TimedOut, ..) => Ending::TimedOut,
        (Exit::Signal(_), ..) => unsound("the run was cut short".into()),
        (Exit::Code(1..), ..) if is_empty => {
            return build_step::failed(command, exit, output, sources.registry);
        }
        (_, Some(why), _) => unsound(why),
        _ if has_failed => Ending::Finished,
        (_, _, Some(why)) => unsound(format!("the report has an error outside any test ({why})")),
        (Exit::Code(0), ..) => Ending::Finished,
        _ => unsound("the report shows no failure".into()),
    };
    run
}

/// A test with its place, or else one more of the `load_errors`.
fn read(
    case: &Case,
    naming: Naming,
    sources: &mut Sources,
    load_errors: &mut Vec<LoadError>,
) -> Option<(TestResult, String)> {
    let Naming { id, family, name, place, is_stand_in } = naming;
    let is_label = |text: &str| STAND_IN_NAMES.contains(&text) || STAND_IN_MARKS.contains(&text);
    let is_known = |fault: &Fault| {
        is_label(&name)
            || is_label(&fault.message)
            || STAND_IN_MARKS.iter().any(|it| id.contains(it))
    };
    match &case.outcome {
        Outcome::Failed(fault) if is_stand_in || case.name.is_empty() || is_known(fault) => {
            let file = sources.file_of(case);
            let mut failure = sources.failure(fault, &id, file.as_deref(), None);
            if is_label(&fault.message) || fault.message == "Build error" {
                failure.message = text::tail(&fault.trace, 600);
            }
            let cause = if fault.cause() == Cause::Stub { Cause::Stub } else { Cause::Setup };
            load_errors.push(LoadError { file, cause, failure });
            None
        }
        _ => Some((sources.result(case, id, family, &name), place)),
    }
}
