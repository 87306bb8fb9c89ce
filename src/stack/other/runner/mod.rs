//! Any other test tool: a configured command that writes JUnit XML or TRX.

mod naming;
mod scripts;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::config::{self, TestConfig};
use crate::domain::{Coverage, SuiteRun};
use crate::error::{Error, Result};
use crate::harness::formats::{self, Report};
use crate::harness::fresh_reports::Watch;
use crate::harness::launch::{Call, Launcher};
use crate::harness::reported::{self, Ran};
use crate::harness::sources::Sources;
use crate::harness::{Registry, Request, Runner, RunnerKind, Site, shell};
use crate::paths;
use crate::process::{Exit, Process};
use crate::stack::common::command_files;
use crate::stack::common::own_files::own_files;

pub const KIND: RunnerKind = RunnerKind {
    name: "command",
    detect: |site, _| !site.config.reports.is_empty(),
    open: |site, registry| Ok(Box::new(Command::open(site, registry)?)),
};

/// How the files begin that steer well-known test tools, in any folder.
const TOOL_SETTINGS: &[&str] = &[
    ".busted",
    ".mocharc",
    ".proverc",
    ".rspec",
    "CTestCustom.",
    "ava.config.",
    "behat.y",
    "codeception.",
    "cypress.config.",
    "dart_test.yaml",
    "jest.config.",
    "karma.conf.",
    "phpunit.",
    "playwright.config.",
    "pytest.ini",
    "vitest.config.",
];

/// How a tool's last line begins when it found nothing to run.
const NO_TESTS: &[&str] = &["no tests", "no examples found", "error: no test files found"];

struct Command {
    root: PathBuf,
    line: String,
    config: TestConfig,
    registry: Registry,
    /// The scripts and task files that the command reads.
    scripts: BTreeSet<String>,
}

impl Command {
    fn open(site: &Site, registry: Registry) -> Result<Self> {
        let config = site.config;
        let line = config.command.clone().filter(|line| !line.trim().is_empty());
        let Some(line) = line.filter(|_| !config.reports.is_empty()) else {
            let hint = "under [test], set `command = \"phpunit --log-junit junit.xml\"` and \
                        `reports = [\"junit.xml\"]`, or the like";
            let message = "a test tool of your own needs both `command` and `reports`";
            return Err(Error::bad_input(message, hint).at(config::FILE, None));
        };
        let mut scripts = command_files::files_named_by(&line, site.root);
        let written = config::globs(&[&config.reports[..], &config.coverage_reports].concat());
        // The command may also name what it writes, and the code and tests that it compiles.
        let is_compiled = |path: &str| {
            (registry.is_code)(path)
                && ((registry.is_test_path)(path) || !is_script(path, &line, site))
        };
        scripts.retain(|path| !written.is_match(path) && !is_compiled(path));
        Ok(Self { root: site.root.to_owned(), line, config: config.clone(), registry, scripts })
    }

    fn start(&self, line: &str, request: &Request) -> Result<Call> {
        Launcher::new(request, self.config.timeout).run(Process::shell(line, &self.root))
    }
}

/// A program of the project's that starts the tests, and is not the product.
fn is_script(path: &str, line: &str, site: &Site) -> bool {
    let has_shebang = || std::fs::read(site.root.join(path)).is_ok_and(|it| it.starts_with(b"#!"));
    let is_tool =
        ["script", "scripts", "tools", "bin", "ci"].iter().any(|it| paths::is_below(path, it));
    let is_product = ["src", "lib"].iter().any(|it| paths::is_below(path, it));
    let is_started = !is_product && command_files::starts(line, paths::file_name(path));
    is_tool || is_started || speaks_of_tests(path) || has_shebang()
}

/// As `run_tests.sh` and `unittest.py` do, and `latest.c` does not.
fn speaks_of_tests(path: &str) -> bool {
    let starts = ["test", "runtest", "alltest", "dotest", "pytest", "selftest", "unittest"];
    let path = path.to_lowercase();
    path.split(|c: char| !c.is_alphanumeric())
        .any(|word| starts.iter().any(|it| word.starts_with(it)))
}

/// Whether the tool ended by saying that there are no tests. Said any earlier, it may be of one
/// package among several.
fn ends_without_tests(output: &str) -> bool {
    let is_the_tools = |line: &&str| !line.is_empty() && !line.starts_with("make");
    let last = output.lines().map(str::trim).rfind(is_the_tools).unwrap_or_default();
    let last = last.trim_start_matches(['=', ' ']).to_lowercase();
    NO_TESTS.iter().any(|sign| last.starts_with(sign))
}

impl Runner for Command {
    fn name(&self) -> &'static str {
        KIND.name
    }

    fn command_line(&self) -> String {
        self.line.clone()
    }

    fn run(&self, request: &Request) -> Result<SuiteRun> {
        let watch = Watch::start(&self.root, &self.config.reports);
        let call = self.start(&self.line, request)?;
        let (exit, output) = (call.exit, call.error_tail(8 << 10));
        let saw_a_report = watch.saw_a_report();
        let mut reports = watch.collect(formats::results)?;
        for case in reports.iter_mut().flatten().flat_map(|report| &mut report.cases) {
            naming::settle_suites(case, &self.root);
        }
        let is_blank = |report: &Report| report.cases.is_empty() && !report.failed;
        let has_no_results = reports.as_ref().map_or(!saw_a_report, |all| all.iter().all(is_blank));
        if has_no_results && matches!(exit, Exit::Code(_)) && ends_without_tests(&output) {
            return Ok(SuiteRun::default());
        }
        let (files, declared) = (own_files(&self.root), config::globs(&self.config.paths));
        let ran = Ran { command: &self.line, exit, output: &output, reports };
        let mut sources = Sources::new(&self.root, &files, &declared, self.registry);
        Ok(reported::suite_run(ran, &mut sources, naming::of))
    }

    fn passes_plainly(&self, _: &Path) -> Result<Option<bool>> {
        Ok(None)
    }

    fn coverage(&self, request: &Request) -> Result<Coverage> {
        let TestConfig { reports, coverage_reports, coverage_command, .. } = &self.config;
        let line = coverage_command.as_ref().unwrap_or(&self.line);
        if coverage_reports.is_empty() {
            let remedy = "name an lcov or Cobertura file in `coverage_reports` under [test]";
            return Ok(Coverage::unavailable("no coverage report is configured", remedy));
        }
        let [results, watch] = [reports, coverage_reports].map(|it| Watch::start(&self.root, it));
        let exit = self.start(line, request)?.exit;
        // Only so that none is left behind.
        results.collect(|_| Ok(()))?.ok();
        let remedy = format!("make `{line}` write that report");
        match watch.collect(|text| formats::coverage(text, &self.root))? {
            _ if !matches!(exit, Exit::Code(_)) => {
                Ok(Coverage::unavailable(format!("`{line}` {exit}"), remedy))
            }
            Ok(parts) => Ok(Coverage::Measured(formats::merged(parts))),
            Err(why) => Ok(Coverage::unavailable(why, remedy)),
        }
    }

    fn settings(&self, path: &str, text: &str) -> Option<String> {
        let name = paths::file_name(path);
        if matches!(name, "package.json" | "composer.json") {
            return scripts::part_of(name, text, &self.line);
        }
        let steers =
            self.scripts.contains(path) || TOOL_SETTINGS.iter().any(|it| name.starts_with(it));
        steers.then(|| shell::without_layout(text))
    }
}
