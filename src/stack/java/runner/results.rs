//! A build's reports, checked against its log.

use std::path::Path;

use super::{Build, compiler};
use crate::config;
use crate::domain::{Ending, SuiteRun};
use crate::harness::formats::{Case, Report};
use crate::harness::launch::Call;
use crate::harness::reported::{self, Naming, Ran};
use crate::harness::sources::Sources;
use crate::harness::{build_step, lines};
use crate::process::Exit;
use crate::text;

/// The test JVM ended before its tests did. Told to ignore failures, Maven ignores that too.
const CRASHES: &[&str] = &[
    "The forked VM terminated",
    "There was an error in the forked process",
    "There was a timeout",
    "finished with non-zero exit value",
    "Could not complete execution for Gradle Test Executor",
];
const MOST_COMPLAINTS: usize = 12;

/// What the build tool itself printed.
#[derive(Default)]
struct Log {
    has_crashed: bool,
    /// Maven began and did not end, as when a test exits in Maven's own JVM.
    is_open: bool,
    has_run_tests: bool,
    has_failures: bool,
    has_skipped_all: bool,
    complaints: Vec<String>,
}

impl Log {
    fn note(&mut self, line: &str) {
        let is_own = line.starts_with("[ERROR]") || line.starts_with("> ");
        let tells = |sign: &&str| line.starts_with(sign) || is_own && line.contains(sign);
        self.has_crashed |= CRASHES.iter().any(tells);
        self.is_open = match line {
            "[INFO] Scanning for projects..." => true,
            "[INFO] BUILD SUCCESS" | "[INFO] BUILD FAILURE" => false,
            _ => self.is_open,
        };
        self.has_skipped_all |= line == "[INFO] Tests are skipped.";
        if let Some((_, counts)) = line.split_once("] Tests run: ")
            && !counts.contains("Time elapsed")
        {
            self.has_run_tests |= !counts.starts_with("0,");
            self.has_failures |= !counts.contains("Failures: 0, Errors: 0");
        }
        let follows_heading = self.complaints.last().is_some_and(|it| it == "* What went wrong:");
        let is_complaint = line.starts_with("[ERROR] Failed to")
            || line.starts_with("[ERROR]  ")
            || line.starts_with("* What went wrong:")
            || !self.complaints.is_empty() && line.trim_start().starts_with("> ");
        if (is_complaint || follows_heading) && self.complaints.len() < MOST_COMPLAINTS {
            self.complaints.push(text::head(line, 400));
        }
    }

    fn contradiction(&self, run: &SuiteRun) -> Option<&'static str> {
        let is_empty = run.tests.is_empty() && run.load_errors.is_empty();
        Some(match is_empty {
            _ if self.has_crashed || self.is_open => "the JVM ended before its tests did",
            true if self.has_run_tests => "Surefire wrote no report to target/surefire-reports",
            true if self.has_skipped_all => "the build skips its tests",
            _ if self.has_failures && run.failed().count() + run.load_errors.len() == 0 => {
                "Maven counted failures that its reports do not show"
            }
            _ => return None,
        })
    }
}

/// Whether the build tool's log says that tests failed, whatever its exit status.
pub fn tells_of_failures(path: &Path) -> bool {
    let mut log = Log::default();
    let mut printed = lines::printed(path).map(|line| text::head(&line, 4000));
    printed.any(|line| {
        log.note(line.trim_end());
        log.has_failures || log.has_crashed || line.starts_with("There were failing tests")
    })
}

pub fn suite_run(build: &Build, call: &Call, reports: Result<Vec<Report>, String>) -> SuiteRun {
    let (java, exit, path) = (build.java, call.exit, &call.out);
    let printed = || lines::printed(path).map(|line| text::head(&line, 4000));
    if let Exit::Code(1..) = exit {
        // Other modules may have run, but that would make the tests of this one look lost.
        let load_errors = compiler::errors(printed(), &java.root, build.files);
        if !load_errors.is_empty() {
            return SuiteRun { load_errors, ..SuiteRun::default() };
        }
    }
    let mut log = Log::default();
    printed().for_each(|line| log.note(line.trim_end()));
    let output = match log.complaints.is_empty() {
        true => text::tail_of_file(path, 2000),
        false => text::head(&log.complaints.join("\n"), 1200),
    };
    let has_none = reports.as_ref().is_ok_and(Vec::is_empty);
    if matches!(exit, Exit::Code(1..)) && has_none && !log.has_crashed {
        return build_step::failed(&java.line, exit, &output, java.registry);
    }
    let mut sources =
        Sources::new(&java.root, build.files, &config::globs(&java.config.paths), java.registry);
    let ran = Ran { command: &java.line, exit, output: &output, reports };
    let mut run = reported::suite_run(ran, &mut sources, naming);
    if let Some(why) = log.contradiction(&run).filter(|_| exit != Exit::TimedOut) {
        run.ending = Ending::Unsound(why.into());
    }
    run
}

/// `shop.CartTest#adds`, after `core:` in a module.
fn naming(case: &Case) -> Naming {
    let module = case.suites.first().map_or("", |module| module.trim_matches('/'));
    let module = if module.is_empty() { String::new() } else { format!("{module}:") };
    let method = case.name.split(['(', '[', '{']).next().filter(|name| !name.is_empty());
    let (class, name) = (&case.class, case.name.strip_suffix("()").unwrap_or(&case.name));
    let method = method.unwrap_or(name);
    // A class may run once by itself, and again in a suite.
    let suites = case.suites.iter().skip(1).filter(|suite| !class.starts_with(*suite)).cloned();
    Naming {
        id: format!("{module}{class}#{name}"),
        family: format!("{module}{class}#{method}"),
        name: method.to_owned(),
        place: suites.collect::<Vec<_>>().join(" > "),
        is_stand_in: name == class || matches!(name, "classMethod" | "executionError"),
    }
}
