//! Reports and an exit status as one test run.

use crate::domain::{Cause, Ending, LoadError, SuiteRun};
use crate::process::Exit;
use crate::runner::build_step;
use crate::runner::formats::{Case, Outcome, Report};
use crate::runner::sources::{self, Sources};
use crate::text;

/// How tools name the entry that stands for tests which could not be loaded.
const STAND_INS: &[&str] = &[
    "Test suite failed to run",
    "[build failed]",
    "[setup failed]",
    "collection failure",
    "_FailedTest",
    "initializationError",
    "\"before all\" hook",
];
const NO_TESTS: &[&str] = &["no tests", "no test files", "no examples found"];

pub struct Ran<'a> {
    pub command: &'a str,
    pub exit: Exit,
    /// The end of what the command printed.
    pub output: &'a str,
    pub reports: Result<Vec<Report>, String>,
}

pub fn suite_run(ran: Ran, sources: &mut Sources) -> SuiteRun {
    let Ran { command, exit, output, reports } = ran;
    let mut run = SuiteRun { tests: Vec::new(), load_errors: Vec::new(), ending: Ending::Finished };
    let (reports, unreadable) = match reports {
        Ok(reports) => (reports, None),
        Err(why) => (Vec::new(), Some(why)),
    };
    for case in reports.iter().flat_map(|report| &report.cases) {
        add(case, sources, &mut run);
    }
    sources::number_namesakes(&mut run.tests);
    let has_failed = run.failed().next().is_some() || !run.load_errors.is_empty();
    let is_empty = run.tests.is_empty() && !has_failed;
    let has_no_tests = || NO_TESTS.iter().any(|sign| output.to_lowercase().contains(sign));
    let complaint = reports.iter().find(|report| report.failed).map(|it| it.errors.join("; "));
    let unsound = |why: String| {
        Ending::Unsound(format!("{why}; `{command}` {exit}: {}", text::tail(output, 400)))
    };
    run.ending = match (exit, unreadable, complaint) {
        (Exit::TimedOut, ..) => Ending::TimedOut,
        (Exit::Signal(_), ..) => unsound("the run was cut short".into()),
        _ if is_empty && has_no_tests() => Ending::Finished,
        (Exit::Code(1..), ..) if is_empty => return build_step::failed(command, exit, output),
        (_, Some(why), _) => unsound(why),
        _ if has_failed => Ending::Finished,
        (_, _, Some(why)) => unsound(format!("the report has an error outside any test ({why})")),
        (Exit::Code(0), ..) => Ending::Finished,
        _ => unsound("the report shows no failure".into()),
    };
    run
}

fn add(case: &Case, sources: &mut Sources, run: &mut SuiteRun) {
    let is_repeated = case.class.is_empty() || case.name.starts_with(&case.class);
    let group = Some(&case.class).filter(|_| !is_repeated);
    let group = group.or(case.suites.last().filter(|_| case.class.is_empty()));
    let qualified = |name: &str| group.map_or(name.to_owned(), |group| format!("{group}::{name}"));
    let (id, bare) = (qualified(&case.name), without_parameters(&case.name));
    if let Outcome::Failed(fault) = &case.outcome
        && (case.name.is_empty()
            || STAND_INS.iter().any(|sign| id.contains(sign) || fault.message == *sign))
    {
        let file = sources.file_of(case);
        let mut failure = sources.failure(fault, &id, file.as_deref(), None);
        failure.message = text::tail(&format!("{}\n{}", fault.message, fault.trace), 600);
        return run.load_errors.push(LoadError { file, cause: Cause::Setup, failure });
    }
    let name = case.method.as_deref().map_or(bare, without_parameters);
    run.tests.push(sources.result(case, id, qualified(bare), name));
}

fn without_parameters(name: &str) -> &str {
    let is_call = |(start, _): &(&str, &str)| !start.contains(' ') && name.ends_with([')', ']']);
    let split = name.split_once(" with data set ").or(name.split_once(['(', '[']).filter(is_call));
    split.map(|(start, _)| start).filter(|start| !start.is_empty()).unwrap_or(name)
}
