//! How each test platform and framework is started, and asked for a report, for some tests, and
//! for coverage.

use std::collections::BTreeSet;
use std::path::Path;

use super::command::Verb;
use super::project::{Framework, Project, Target};
use super::scope::Scope;
use super::solution::Solution;

pub const FILTERS: &[&str] = &[
    "--filter",
    "--filter-class",
    "--filter-method",
    "--filter-query",
    "--treenode-filter",
    "-class",
    "-filter",
    "-method",
];
pub const TRX_PACKAGE: &str = "Microsoft.Testing.Extensions.TrxReport";
/// The folder among a run's reports into which NUnit writes its own.
pub const NUNIT_REPORTS: &str = "nunit";
const XUNIT_PROGRAM: &str = "xunit.v3.runner.inproc.console";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Platform {
    VsTest,
    /// Microsoft.Testing.Platform.
    Mtp,
    /// The command line that xUnit v3 builds into a test program.
    XunitConsole,
}

#[derive(Clone, Copy, Debug)]
pub struct Launch<'a> {
    pub project: &'a Project,
    pub target: &'a Target,
    pub platform: Platform,
    /// With which the SDK would run it.
    pub verb: Verb,
}

impl<'a> Launch<'a> {
    /// `dotnet test` serves one platform at a time, and ignores or refuses the other's projects.
    /// Those are programs, so they are run.
    pub fn of(project: &'a Project, target: &'a Target, solution: &Solution, asked: Verb) -> Self {
        let is_platforms = target.is_on("IsTestingPlatformApplication");
        let is_tested =
            asked == Verb::Test && solution.wants_platform && target.sdk_is_at_least(10);
        let refuses_vstest = target.is_on("TestingPlatformDotnetTestSupport")
            || target.sdk_is_at_least(10)
                && target.has_at_least("microsoft.testing.platform.msbuild", 2);
        let is_program = target.is_test_program()
            && (asked == Verb::Run
                || !target.suits_vstest()
                || target.has(XUNIT_PROGRAM) && !target.has("xunit.runner.visualstudio")
                || is_platforms && (is_tested || refuses_vstest));
        let has_own_console = target.has(XUNIT_PROGRAM)
            && !(is_platforms && target.is_on("UseMicrosoftTestingPlatformRunner"));
        let (platform, verb) = match is_program {
            false => (Platform::VsTest, Verb::Test),
            true if has_own_console => (Platform::XunitConsole, Verb::Run),
            true => (Platform::Mtp, if is_tested { Verb::Test } else { Verb::Run }),
        };
        Self { project, target, platform, verb }
    }

    /// The arguments with which `dotnet` would run the tests of the project at `path`.
    pub fn through_the_sdk(&self, path: &str) -> Vec<String> {
        let mut start = match (self.verb, self.platform) {
            (Verb::Run, _) => words(["run", "--project", path]),
            (Verb::Test, Platform::VsTest) => words(["test", path]),
            (Verb::Test, _) => words(["test", "--project", path]),
        };
        start.extend(
            self.target.one_of_several().into_iter().flat_map(|it| words(["--framework", it])),
        );
        start
    }

    pub fn is(&self, framework: Framework) -> bool {
        self.target.framework() == Some(framework)
    }

    /// Whether xUnit writes the report itself, in a dialect of its own.
    pub fn has_xunit_report(&self) -> bool {
        self.platform != Platform::VsTest && self.target.has(XUNIT_PROGRAM)
    }

    /// Whether it cannot write a report, so that provegreen's host has to.
    pub fn needs_host(&self) -> bool {
        self.platform == Platform::Mtp && !self.has_xunit_report() && !self.target.has(TRX_PACKAGE)
    }

    pub fn reporting(&self, folder: &Path) -> Vec<String> {
        let folder = folder.to_string_lossy();
        match self.platform {
            Platform::VsTest => words(["--logger", "trx", "--results-directory", &folder]),
            Platform::XunitConsole => {
                let is_renamed = self.target.has_at_least(XUNIT_PROGRAM, 4);
                let flag = if is_renamed { "-result-trx" } else { "-trx" };
                words([flag, &format!("{folder}/results.trx")])
            }
            _ if self.needs_host() => words(["--results-directory", &folder]),
            _ if self.has_xunit_report() => {
                words(["--report-xunit-trx", "--results-directory", &folder])
            }
            _ => words(["--report-trx", "--results-directory", &folder]),
        }
    }

    /// Settings for VSTest. Only NUnit's own report has the method of a row with a name.
    pub fn settings(&self, folder: &Path) -> Option<String> {
        let is_wanted = self.platform == Platform::VsTest && self.target.has("nunit3testadapter");
        is_wanted.then(|| format!("NUnit.TestOutputXml={}", folder.join(NUNIT_REPORTS).display()))
    }

    pub fn filtering(&self, scope: &Scope) -> Vec<String> {
        let (names, is_class) = match scope {
            Scope::All => return Vec::new(),
            Scope::Classes(names) => (names, true),
            Scope::Methods(names) => (names, false),
        };
        let (kind, wildcard) = if is_class { ("class", "*") } else { ("method", "") };
        let patterns = names.iter().map(|name| format!("{wildcard}{name}"));
        match (self.platform, self.target.framework()) {
            (Platform::XunitConsole, _) => {
                patterns.flat_map(|it| [format!("-{kind}"), it]).collect()
            }
            (Platform::Mtp, None) => Vec::new(),
            (Platform::Mtp, Some(Framework::Xunit)) => {
                [format!("--filter-{kind}")].into_iter().chain(patterns).collect()
            }
            (Platform::Mtp, Some(Framework::TUnit)) => {
                let filter = match is_class {
                    true => format!("/*/*/{}/*", either(patterns)),
                    false => format!(
                        "/*/*/{}/{}",
                        either(parts(names, 1, "*")),
                        either(parts(names, 0, ""))
                    ),
                };
                words(["--treenode-filter", &filter])
            }
            _ => {
                // NUnit's full names end with the arguments.
                let is_exact =
                    !is_class && (self.is(Framework::Xunit) || self.is(Framework::MsTest));
                let operator = if is_exact { '=' } else { '~' };
                let terms = names.iter().map(|name| format!("FullyQualifiedName{operator}{name}"));
                words(["--filter", &terms.collect::<Vec<_>>().join("|")])
            }
        }
    }

    /// `None` if the project lacks what collects coverage.
    pub fn measuring(&self, folder: &Path) -> Option<Vec<String>> {
        let report = folder.join("cobertura.xml").display().to_string();
        match self.platform {
            Platform::VsTest if self.target.has("coverlet.collector") => {
                Some(words(["--collect", "XPlat Code Coverage"]))
            }
            // This collector comes with Microsoft.NET.Test.Sdk.
            Platform::VsTest => Some(words(["--collect", "Code Coverage;Format=cobertura"])),
            Platform::Mtp if self.target.has("coverlet.mtp") => {
                Some(words(["--coverlet", "--coverlet-output-format", "cobertura"]))
            }
            Platform::Mtp if self.target.has("microsoft.testing.extensions.codecoverage") => {
                let format = ["--coverage", "--coverage-output-format", "cobertura"];
                Some([words(format), words(["--coverage-output", &report])].concat())
            }
            _ => None,
        }
    }

    pub fn coverage_remedy(&self) -> String {
        let add = |package| format!("dotnet add {} package {package}", self.project.path);
        match self.platform {
            Platform::VsTest => add("coverlet.collector"),
            Platform::Mtp => add("Microsoft.Testing.Extensions.CodeCoverage"),
            Platform::XunitConsole => {
                format!("set UseMicrosoftTestingPlatformRunner to true in {}", self.project.path)
            }
        }
    }
}

pub fn words<const N: usize>(words: [&str; N]) -> Vec<String> {
    words.map(str::to_owned).into()
}

/// Of each dotted name, the part so far from its end, after `start`.
fn parts(names: &BTreeSet<String>, from_end: usize, start: &str) -> BTreeSet<String> {
    let parts = names.iter().filter_map(|name| name.rsplit(['.', '+']).nth(from_end));
    parts.map(|part| format!("{start}{part}")).collect()
}

/// One step of a tree filter.
fn either(names: impl IntoIterator<Item = String>) -> String {
    match names.into_iter().collect::<Vec<_>>().as_slice() {
        [only] => only.clone(),
        several => format!("({})", several.join(")|(")),
    }
}
