//! The test command, taken apart so that it can be run for one project at a time.

use std::env;
use std::path::Path;

use super::listing::{ends_in, is_project, joined};
use crate::config;
use crate::error::{Error, Result};
use crate::harness::command::{TestCommand, require_own_status, split_at_dashes, unreadable};
use crate::harness::files;
use crate::harness::launch::{with_arguments, with_variables};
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
/// They take a value, and decide only what is printed or collected.
const OF_OUTPUT: &str = "--collect --logger --verbosity -l -v";
const OF_OUTPUT_ALONE: &str = "--disable-build-servers --nologo --tl -m -maxcpucount";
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
/// The SDK's own programs start sooner so. Profiling pays only in one that lives longer.
pub const QUICK_START: &[(&str, &str)] =
    &[("DOTNET_EnableWriteXorExecute", "0"), ("DOTNET_TieredPGO", "0")];
/// MSBuild reads variables as properties.
const UNSET: &[&str] = &[
    "TESTINGPLATFORM_EXITCODE_IGNORE",
    "VSTEST_HOST_DEBUG",
    "VSTestListTests",
    "VSTestNoBuild",
    "VSTestTestCaseFilter",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verb {
    #[default]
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

#[derive(Clone, Debug, Default)]
pub struct Command {
    /// Shell text that ends with `dotnet`.
    program: String,
    pub verb: Verb,
    /// The solution or project that it names, from the root.
    pub target: Option<String>,
    /// What its options mean for the build, in the words of MSBuild.
    pub properties: Vec<String>,
    pub framework: Option<String>,
    pub filter: Option<String>,
    /// The `.runsettings` file.
    pub settings: Option<String>,
    pub other_options: Vec<String>,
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
        let mut command =
            Self { program: found.start(), verb, target, passed_on, ..Self::default() };
        command.take_options(words);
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

    fn take_options(&mut self, words: Vec<String>) {
        let (mut words, mut system, mut processor) = (words.into_iter(), None, None);
        while let Some(word) = words.next() {
            let (flag, attached) =
                word.split_once(['=', ':']).map_or((&*word, None), |it| (it.0, Some(it.1)));
            let mut value =
                || attached.map(str::to_owned).or_else(|| words.next()).unwrap_or_default();
            let mut set = |property: String| self.properties.push(format!("-property:{property}"));
            match flag {
                "-c" | "--configuration" => set(format!("Configuration={}", value())),
                "-r" | "--runtime" => set(format!("RuntimeIdentifier={}", value())),
                "-p" | "/p" | "-property" | "--property" | "/property" => set(value()),
                "-a" | "--arch" => processor = Some(value()),
                "--os" => system = Some(value()),
                "-f" | "--framework" => self.framework = Some(value()),
                "--filter" => self.filter = Some(value()),
                "-s" | "--settings" => self.settings = Some(value()),
                _ if is_one_of(flag, OF_OUTPUT) => drop(value()),
                _ if is_one_of(flag, OF_OUTPUT_ALONE) => {}
                _ => self.other_options.push(word),
            }
        }
        if system.is_some() || processor.is_some() {
            let system = system.unwrap_or_else(|| env::consts::OS.replace("macos", "osx"));
            let own = if env::consts::ARCH == "aarch64" { "arm64" } else { "x64" };
            let processor = processor.as_deref().unwrap_or(own);
            self.properties.push(format!("-property:RuntimeIdentifier={system}-{processor}"));
        }
    }

    pub fn has(&self, flags: &[&str]) -> bool {
        let words = self.other_options.iter().chain(&self.passed_on);
        let words = words.filter_map(|word| word.split(['=', ':']).next());
        words.chain(self.filter.as_ref().map(|_| "--filter")).any(|word| flags.contains(&word))
    }

    /// All of it that can change how a project is evaluated.
    pub fn identity(&self) -> (&str, &[String], bool) {
        (&self.program, &self.properties, self.verb == Verb::Test)
    }

    /// Whether what leads up to `dotnet` may work in the project root alone.
    pub fn is_relative(&self) -> bool {
        let is_relative = |word: &String| {
            let path = word.rsplit('=').next().unwrap_or(word);
            word == "&&" || path.contains('/') && !path.starts_with(['/', '$', '~'])
        };
        shlex::split(&self.program).is_none_or(|words| words.iter().any(is_relative))
    }

    /// `dotnet`, to which the caller adds arguments.
    pub fn dotnet(&self, folder: &Path) -> Process {
        quiet(with_arguments(&self.program, folder))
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
