//! The test command, taken apart so that it can be run for one project at a time.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::project::{Project, joined};
use super::solution::{Solution, ends_in, is_project};
use crate::config;
use crate::error::{Error, Result};
use crate::harness::command::{TestCommand, require_own_status, split_at_dashes, unreadable};
use crate::harness::files;
use crate::harness::launch::{self, with_arguments, with_variables};
use crate::harness::shell::Word;
use crate::pattern::is_one_of;
use crate::process::Process;

pub const INSTALL: &str = "install the .NET SDK, in the version that global.json asks for, and put \
                           `dotnet` on PATH";

/// With these, tests would not run, would run stale, or would hide their results.
const REFUSED: &[&str] = &[
    "--artifacts-path",
    "--ignore-exit-code",
    "--list-tests",
    "--no-build",
    "--output",
    "--report-trx-filename",
    "--results-directory",
    "--test-modules",
    "-o",
    "-t",
];
/// provegreen restores and reports by itself.
const DROPPED: &[&str] = &["--no-restore", "--report-trx", "--report-xunit-trx"];
const QUIET: &[(&str, &str)] = &[
    ("DOTNET_CLI_TELEMETRY_OPTOUT", "1"),
    ("DOTNET_CLI_UI_LANGUAGE", "en"),
    ("DOTNET_CLI_USE_MSBUILD_SERVER", "0"),
    ("DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE", "true"),
    ("DOTNET_GENERATE_ASPNET_CERTIFICATE", "false"),
    ("DOTNET_NOLOGO", "1"),
    ("DiffEngine_Disabled", "true"),
    ("MSBUILDDISABLENODEREUSE", "1"),
    ("MSBUILDTERMINALLOGGER", "off"),
    ("TESTINGPLATFORM_TELEMETRY_OPTOUT", "1"),
];
/// MSBuild reads variables as properties.
const UNSET: &[&str] = &[
    "TESTINGPLATFORM_EXITCODE_IGNORE",
    "VSTEST_HOST_DEBUG",
    "VSTestListTests",
    "VSTestNoBuild",
    "VSTestTestCaseFilter",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Test,
    Run,
}

impl Verb {
    pub fn of(line: &str) -> Option<Self> {
        split(line).map(|(verb, _)| verb)
    }
}

fn split(line: &str) -> Option<(Verb, TestCommand)> {
    let verb = |words: &[Word]| match &*words.first()?.0 {
        "test" => Some(Verb::Test),
        "run" => Some(Verb::Run),
        _ => None,
    };
    let found =
        TestCommand::find(line, |word, rest| word.ends_in("dotnet") && verb(rest).is_some())?;
    Some((verb(&found.arguments)?, found))
}

#[derive(Clone, Debug)]
pub struct Command {
    /// Shell text that ends with `dotnet`.
    program: String,
    pub verb: Verb,
    /// The solution or project that it names, from the root.
    target: Option<String>,
    pub options: Vec<String>,
    /// What follows `--`.
    pub passed_on: Vec<String>,
}

impl Command {
    pub fn parse(line: Option<&str>, usual: Verb, root: &Path) -> Result<Self> {
        let line = line.unwrap_or(if usual == Verb::Run { "dotnet run" } else { "dotnet test" });
        require_own_status(line)?;
        let refusal = || {
            let hint = format!(
                "let `command` under [test] end with `dotnet test` or `dotnet run` and its options, \
                 with no `cd` before it and without {}",
                REFUSED.join(", ")
            );
            unreadable(line, hint)
        };
        let (verb, found) = split(line).ok_or_else(refusal)?;
        let (options, passed_on) = split_at_dashes(&found.arguments[1..]);
        let [mut words, passed_on] = [options, passed_on].map(|words| {
            words.iter().map(Word::value).filter(|it| !DROPPED.contains(&&**it)).collect::<Vec<_>>()
        });
        let target = take_target(&mut words, root);
        let command = Self { program: found.start(), verb, target, options: words, passed_on };
        let has_more_steps = is_one_of("cd", &found.lead) || found.has_later_steps();
        if has_more_steps || command.has(REFUSED) {
            return Err(refusal());
        }
        if let Some(missing) = command.target.as_ref().filter(|it| !root.join(it).is_file()) {
            let message =
                format!("the test command names `{missing}`, which is no solution or project");
            let hint = "in `command` under [test], give its path from the project root";
            return Err(Error::bad_input(message, hint).at(config::FILE, None));
        }
        Ok(command)
    }

    pub fn has(&self, flags: &[&str]) -> bool {
        let words = self.options.iter().chain(&self.passed_on);
        words.filter_map(|word| word.split(['=', ':']).next()).any(|word| flags.contains(&word))
    }

    /// The projects that it runs.
    pub fn projects<'s>(&self, solution: &'s Solution) -> Vec<&'s Project> {
        match &self.target {
            None => solution.test_projects().collect(),
            Some(path) if is_project(path) => solution.project(path).into_iter().collect(),
            Some(file) => solution.listed_in(file).into_iter().filter(|it| it.is_test()).collect(),
        }
    }

    /// `dotnet`, to which the caller adds arguments.
    pub fn dotnet(&self, root: &Path) -> Process {
        quiet(with_arguments(&self.program, root))
    }

    pub fn find_sdk(&self, root: &Path) -> Result<PathBuf> {
        let ask = |flag| launch::ask(self.dotnet(root).arg(flag), Duration::from_secs(120));
        let (version, all) = (ask("--version")?, ask("--list-sdks")?);
        let folder = || {
            let version = version.as_deref()?.lines().last()?.trim();
            let mut homes = all.as_deref()?.lines().filter_map(|line| line.split_once(" ["));
            let (_, home) = homes.find(|(installed, _)| *installed == version)?;
            Some(Path::new(home.trim_end_matches(']')).join(version))
        };
        folder().ok_or_else(|| Error::bad_input("`dotnet --version` finds no .NET SDK", INSTALL))
    }
}

/// With these variables, `dotnet` leaves no server behind and opens no window.
pub fn quiet(process: Process) -> Process {
    with_variables(process, UNSET, QUIET)
}

/// Removes the word that names a solution, a project or the folder of one, with its flag.
fn take_target(words: &mut Vec<String>, root: &Path) -> Option<String> {
    let is_target = |path: &str| is_project(path) || ends_in(path, &[".sln", ".slnx", ".slnf"]);
    let is_flag = |word: &String| matches!(word.as_str(), "--project" | "--solution");
    let flag = words.iter().position(is_flag);
    let bare = || {
        let is_first_path = words.first().is_some_and(|word| root.join(word).is_dir());
        words.iter().position(|word| is_target(word)).or(is_first_path.then_some(0))
    };
    let place = flag.or_else(bare)?;
    let mut taken = words.drain(place..words.len().min(place + 1 + usize::from(flag.is_some())));
    let path = joined("", taken.next_back()?.trim_start_matches("--project="));
    let mut inside = files::names_in(&root.join(&path));
    Some(inside.find(|name| is_target(name)).map_or(path.clone(), |name| joined(&path, &name)))
}
