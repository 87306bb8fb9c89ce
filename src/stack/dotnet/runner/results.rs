//! The tests in a project's TRX reports, and whether its run can be trusted.

use std::path::Path;

use super::locate::Sources;
use super::project::Project;
use crate::domain::{Cause, Failure, Status, TestId, TestResult};
use crate::harness::formats::{Case, Fault, Outcome, Report};
use crate::pattern::groups;
use crate::process::Exit;
use crate::text;

/// Microsoft.Testing.Platform's status when no test ran.
const NO_TESTS: Exit = Exit::Code(8);
const LONGEST_STATEMENT: usize = 6;
/// How frameworks say that a test could not be started as it is written.
const BAD_SET_UPS: &[&str] = &[
    "did not have matching fixture data",
    "No data found for",
    "No arguments were provided",
    "The test method expected",
    "TargetParameterCountException",
    "cannot be converted to type",
];
/// How VSTest, xUnit and Microsoft.Testing.Platform say that the tests' process has died.
const CRASHES: &[&str] = &["test run was aborted", "Catastrophic failure", "Test host process pid"];

/// Why the run of one project proves nothing, if that is so. `output` is the end of what it printed.
pub fn doubt(reports: &[Report], exit: Exit, output: &str) -> Option<String> {
    let outcomes = || reports.iter().flat_map(|report| &report.cases).map(|case| &case.outcome);
    let has_failures = outcomes().any(|it| matches!(it, Outcome::Failed(_)));
    let errors = || reports.iter().flat_map(|report| &report.errors);
    let cause = || {
        let told = Vec::from_iter(errors().map(String::as_str)).join("\n");
        last_words(if told.trim().is_empty() { output } else { &told })
    };
    if errors().any(|error| CRASHES.iter().any(|sign| error.contains(sign))) {
        return Some(format!("its tests ended early: {}", cause()));
    }
    let what = match (exit, has_failures) {
        (Exit::Code(1 | 2), true) => return None,
        (NO_TESTS, false) if outcomes().all(|it| *it == Outcome::Skipped) => return None,
        (Exit::Code(0), false) if reports.iter().all(|report| !report.failed) => return None,
        (Exit::Code(0), false) => "its report says that the run failed, and no test did".into(),
        (_, true) => format!("it {exit}, and its report has failures"),
        (_, false) => format!("it {exit}, and its report has no failure"),
    };
    Some(format!("{what}: {}", cause()))
}

/// What a tool said, on one line and without stack frames and links. A cause may stand at either end.
pub fn last_words(output: &str) -> String {
    let missing = r"(?s)You must install or update \.NET.*?Framework: '([^']+)', version '([^']+)'";
    if let Some([name, version]) = groups(missing, output).first() {
        return format!("the runtime {name} {version} is not installed");
    }
    on_one_line(output, " ")
}

fn on_one_line(output: &str, separator: &str) -> String {
    let says_little = |line: &str| {
        line.is_empty() || ["at ", "--- End of", "https://"].iter().any(|it| line.starts_with(it))
    };
    let lines = output.lines().map(str::trim).filter(|line| !says_little(line));
    let said = Vec::from_iter(lines).join(separator);
    if said.len() <= 900 {
        said
    } else {
        text::head(&said, 600) + separator + &text::tail(&said, 300)
    }
}

/// The name that a test or a row was given, in place of its method's.
pub fn title(test: &TestResult) -> Option<&str> {
    let row = test.id.0.strip_prefix(&test.family)?.strip_prefix(" [")?;
    Some(row.rsplit_once(']')?.0)
}

/// Two projects may have a test of one name, so a name that does not show its project gets it in front.
fn qualified(project: &Project, name: &str) -> String {
    let shows_it = name.strip_prefix(project.name()).is_some_and(|rest| rest.starts_with('.'));
    if shows_it { name.to_owned() } else { format!("{}::{name}", project.name()) }
}

/// The runner's own name for a family of tests, if that can be in `project`.
pub fn name_in<'f>(project: &Project, family: &'f str) -> Option<&'f str> {
    let name = family.split_once("::").map_or(family, |(_, name)| name);
    (qualified(project, name) == family).then_some(name)
}

pub struct Reader<'a> {
    pub project: &'a Project,
    pub sources: &'a Sources,
    pub root: &'a Path,
}

impl Reader<'_> {
    pub fn test(&self, case: &Case) -> TestResult {
        let method = method_of(case);
        let full_name = [case.class.as_str(), method].join(".");
        let family = qualified(self.project, full_name.trim_start_matches('.'));
        let id = TestId(format!("{family}{}", row_of(case, method)));
        let class = case.class.split(['(', '<', '[']).next().unwrap_or_default();
        let (namespace, classes) = class.rsplit_once('.').unwrap_or(("", class));
        let classes: Vec<_> =
            classes.split_terminator('+').filter_map(|it| it.split('`').next()).collect();
        let place = self.sources.test(namespace, &classes, method);
        let reported = || classes.iter().chain([&method]).map(|name| (*name).to_owned()).collect();
        let status = match &case.outcome {
            Outcome::Passed => Status::Passed,
            Outcome::Skipped => Status::Skipped,
            Outcome::Failed(fault) => {
                let place = place.map(|(file, test)| (file.to_owned(), *test.lines.start()));
                let (cause, mut failure) = (cause(fault, case), self.failure(fault, &id, place));
                // A verdict quotes one line, and the inner exception comes last.
                if cause != Cause::Assertion {
                    failure.message =
                        on_one_line(&text::plain(&fault.summary()), Failure::LINE_BREAK);
                }
                Status::Failed(cause, Box::new(failure))
            }
        };
        TestResult {
            id,
            family,
            file: place.map(|(file, _)| file.to_owned()),
            line: place.map(|(_, test)| *test.lines.start()),
            names: place.map_or_else(reported, |(_, test)| test.names.clone()),
            status,
            ran_project_code: None,
            read_project_source: false,
        }
    }

    /// It is placed at the innermost frame in the tests' own code, or else at the test.
    fn failure(&self, fault: &Fault, id: &TestId, test: Option<(String, u32)>) -> Failure {
        let mut frames = fault.trace.lines().filter_map(|line| self.frame(line));
        let frame = frames.find(|(file, _)| self.sources.serves_tests(file));
        let mut statement = Vec::new();
        for line in frame.iter().flat_map(|(file, line)| self.sources.lines_from(file, *line)) {
            statement.push(line.trim());
            if line.contains(';') || statement.len() == LONGEST_STATEMENT {
                break;
            }
        }
        let (file, line) = frame.or(test).unzip();
        let (file, assertion) = (file.unwrap_or_default(), statement.join(" "));
        Failure { file, line, assertion, ..fault.failure(&id.0) }.bounded()
    }

    /// Reads `at Type.Method() in PATH:line N`. A reproducible build calls the root `/_`.
    fn frame(&self, line: &str) -> Option<(String, u32)> {
        let (path, number) = line.split_once(") in ")?.1.rsplit_once(":line ")?;
        let path = Path::new(path);
        let file = path.strip_prefix(self.root).or(path.strip_prefix("/_")).ok()?;
        Some((file.to_str()?.to_owned(), number.trim().parse().ok()?))
    }
}

/// Some frameworks give the class with it, and some the arguments.
fn method_of(case: &Case) -> &str {
    let method = case.method.as_deref().unwrap_or(&case.name);
    if case.class.is_empty() {
        return method;
    }
    let own =
        method.strip_prefix(&case.class).and_then(|it| it.strip_prefix('.')).unwrap_or(method);
    own.split(['(', '<']).next().unwrap_or(own).trim_end()
}

/// What tells one row from the others: its arguments, or the name that it was given.
fn row_of(case: &Case, method: &str) -> String {
    let shown =
        case.name.strip_prefix(&case.class).map_or(&*case.name, |it| it.trim_start_matches('.'));
    match shown.strip_prefix(method).map(str::trim_start) {
        Some(number) if number.starts_with('#') => format!(" {number}"),
        Some(rest) if rest.is_empty() || rest.starts_with(['(', '<']) => rest.to_owned(),
        _ => format!(" [{shown}]"),
    }
}

fn cause(fault: &Fault, case: &Case) -> Cause {
    // xUnit reports a failed clean-up as a test of no class.
    let is_bad_set_up =
        case.class.is_empty() || BAD_SET_UPS.iter().any(|sign| fault.message.contains(sign));
    if is_bad_set_up { Cause::Setup } else { fault.cause() }
}
