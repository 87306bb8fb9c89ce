//! How each test platform and framework is asked for a report, for some tests, and for coverage.

use std::collections::BTreeSet;
use std::path::Path;

use super::command::Verb;
use super::project::{Framework, Project};
use super::scope::Scope;
use super::solution::Solution;

const RUNNER_SWITCHES: &[&str] =
    &["EnableMSTestRunner", "EnableNUnitRunner", "UseMicrosoftTestingPlatformRunner"];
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
    pub platform: Platform,
    pub verb: Verb,
}

impl<'a> Launch<'a> {
    /// `dotnet test` serves one platform at a time, and ignores or refuses the other's projects.
    /// Those are programs, so they are run.
    pub fn of(project: &'a Project, solution: &Solution, asked: Verb) -> Self {
        let framework = project.framework();
        let is_switched = RUNNER_SWITCHES.iter().any(|switch| project.is_on(switch));
        let has_vstest =
            project.uses("microsoft.net.test.sdk") || project.packages.contains("mstest");
        let is_program = framework == Some(Framework::TUnit)
            || project.has_sdk("MSTest.Sdk") && !project.is_on("UseVSTest")
            || is_switched && (!has_vstest || project.is_on("TestingPlatformDotnetTestSupport"))
            || project.uses("xunit.v3") && !has_vstest;
        let (platform, verb) = match asked {
            Verb::Test if solution.uses_testing_platform() => (Platform::Mtp, Verb::Test),
            Verb::Test if !is_program => (Platform::VsTest, Verb::Test),
            Verb::Run if has_vstest && !is_program && !is_switched && !project.uses("xunit.v3") => {
                (Platform::VsTest, Verb::Test)
            }
            _ if framework == Some(Framework::Xunit) && !is_switched => {
                (Platform::XunitConsole, Verb::Run)
            }
            _ => (Platform::Mtp, Verb::Run),
        };
        Self { project, platform, verb }
    }

    /// The arguments of `dotnet`, up to the project's `path`.
    pub fn start(&self, path: &str) -> Vec<String> {
        match (self.verb, self.platform) {
            (Verb::Run, _) => words(["run", "--project", path]),
            (Verb::Test, Platform::VsTest) => words(["test", path]),
            (Verb::Test, _) => words(["test", "--project", path]),
        }
    }

    /// `dotnet run` needs to be told one of several.
    pub fn target_frameworks(&self) -> Vec<&'a str> {
        let listed = self.project.property("TargetFrameworks").filter(|_| self.verb == Verb::Run);
        let names = listed.unwrap_or_default().split(';').map(str::trim);
        names.filter(|name| name.starts_with("net") && name.contains('.')).collect()
    }

    fn is(&self, framework: Framework) -> bool {
        self.project.framework() == Some(framework)
    }

    /// Reports are left to name themselves, or those of two frameworks would overwrite each other.
    pub fn reporting(&self, folder: &Path) -> Vec<String> {
        let folder = folder.to_string_lossy();
        match self.platform {
            Platform::VsTest => words(["--logger", "trx", "--results-directory", &folder]),
            Platform::XunitConsole => words(["-trx", &format!("{folder}/results.trx")]),
            _ if self.is(Framework::Xunit) => {
                words(["--report-xunit-trx", "--results-directory", &folder])
            }
            _ => words(["--report-trx", "--results-directory", &folder]),
        }
    }

    pub fn filtering(&self, scope: &Scope) -> Vec<String> {
        let (names, is_class) = match scope {
            Scope::All => return Vec::new(),
            Scope::Classes(names) => (names, true),
            Scope::Methods(names) => (names, false),
        };
        let (kind, wildcard) = if is_class { ("class", "*") } else { ("method", "") };
        let patterns = names.iter().map(|name| format!("{wildcard}{name}"));
        match self.platform {
            Platform::XunitConsole => patterns.flat_map(|it| [format!("-{kind}"), it]).collect(),
            Platform::Mtp if self.is(Framework::Xunit) => {
                [format!("--filter-{kind}")].into_iter().chain(patterns).collect()
            }
            Platform::Mtp if !self.is(Framework::NUnit) && !self.is(Framework::MsTest) => {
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
        let has_extension = self.project.uses("microsoft.testing.extensions.codecoverage")
            || self.project.has_sdk("MSTest.Sdk")
            || ["tunit", "mstest"].iter().any(|name| self.project.packages.contains(*name));
        let report = folder.join("cobertura.xml").display().to_string();
        match self.platform {
            Platform::VsTest if self.project.uses("coverlet.collector") => {
                Some(words(["--collect", "XPlat Code Coverage"]))
            }
            // This collector comes with Microsoft.NET.Test.Sdk.
            Platform::VsTest => Some(words(["--collect", "Code Coverage;Format=cobertura"])),
            Platform::Mtp if self.project.uses("coverlet.mtp") => {
                Some(words(["--coverlet", "--coverlet-output-format", "cobertura"]))
            }
            Platform::Mtp if has_extension => Some(words([
                "--coverage",
                "--coverage-output-format",
                "cobertura",
                "--coverage-output",
                &report,
            ])),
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

fn words<const N: usize>(words: [&str; N]) -> Vec<String> {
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
