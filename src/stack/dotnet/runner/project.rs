//! A project as MSBuild has evaluated it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::paths;

/// Parts of the names of the packages that make a project one of tests.
const TEST_PACKAGES: &[&str] = &["test", "nunit", "tunit", "xunit"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framework {
    Xunit,
    NUnit,
    MsTest,
    TUnit,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Project {
    /// Of the project file, from the root.
    pub path: String,
    pub targets: Vec<Target>,
}

/// A project for one of its target frameworks. Paths are from the root.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Target {
    pub project: String,
    /// Those that `facts::PROPERTIES` asks for.
    pub properties: BTreeMap<String, String>,
    /// The packages that it references itself, as written.
    pub packages: Vec<String>,
    /// The version of each package that it gets, directly or not. Names are in lower case.
    pub restored: BTreeMap<String, String>,
    /// The projects that it references itself.
    pub references: Vec<String>,
    /// Those of them that run in the compiler.
    pub analyzers: Vec<String>,
    /// Where the files lie that it compiles.
    pub source_folders: Vec<String>,
}

impl Project {
    /// Without the last slash. Empty at the root.
    pub fn folder(&self) -> &str {
        paths::folder(&self.path)
    }

    pub fn name(&self) -> &str {
        paths::stem(&self.path)
    }

    /// The packages that it references itself, each with the version that was restored.
    pub fn packages(&self) -> BTreeMap<&str, &str> {
        let targets = self.targets.iter();
        let own = targets.flat_map(|target| target.packages.iter().map(move |name| (name, target)));
        own.map(|(name, target)| (&**name, target.version_of(name).unwrap_or_default())).collect()
    }

    /// The paths of the projects that it references itself.
    pub fn references(&self) -> BTreeSet<&str> {
        self.targets.iter().flat_map(|it| &it.references).map(String::as_str).collect()
    }

    /// Whether it references a package whose name starts so, in lower case.
    pub fn uses(&self, start: &str) -> bool {
        self.packages().keys().any(|package| package.to_lowercase().starts_with(start))
    }

    pub fn is_test(&self) -> bool {
        self.targets.iter().any(Target::is_test)
    }
}

impl Target {
    /// Such as `net10.0`.
    pub fn name(&self) -> &str {
        self.property("TargetFramework")
    }

    /// Its name, if the project has a list of targets.
    pub fn one_of_several(&self) -> Option<&str> {
        self.properties.contains_key("TargetFrameworks").then(|| self.name())
    }

    /// Empty if it is not set.
    pub fn property(&self, name: &str) -> &str {
        self.properties.get(name).map_or("", String::as_str)
    }

    pub fn is_on(&self, property: &str) -> bool {
        self.property(property).eq_ignore_ascii_case("true")
    }

    pub fn assembly(&self) -> &Path {
        Path::new(self.property("TargetPath"))
    }

    /// The folder of the SDK that `global.json` chose.
    pub fn sdk(&self) -> &Path {
        Path::new(self.property("MSBuildToolsPath"))
    }

    pub fn sdk_is_at_least(&self, version: u32) -> bool {
        major(self.property("NETCoreSdkVersion")) >= Some(version)
    }

    pub fn version_of(&self, package: &str) -> Option<&str> {
        self.restored.get(&package.to_lowercase()).map(String::as_str)
    }

    pub fn has(&self, package: &str) -> bool {
        self.version_of(package).is_some()
    }

    pub fn has_at_least(&self, package: &str, version: u32) -> bool {
        self.version_of(package).and_then(major) >= Some(version)
    }

    /// By what runs the tests, since one framework's assertions may serve another.
    pub fn framework(&self) -> Option<Framework> {
        let engines = [
            ("tunit.engine", Framework::TUnit),
            ("xunit.v3.runner.inproc.console", Framework::Xunit),
            ("xunit.runner.visualstudio", Framework::Xunit),
            ("nunit3testadapter", Framework::NUnit),
            ("mstest.testadapter", Framework::MsTest),
        ];
        let mut found = engines.into_iter().filter(|(package, _)| self.has(package)).map(|it| it.1);
        found.next().filter(|first| found.all(|other| other == *first))
    }

    /// Whether VSTest can load it. A library of helpers has a framework and no host.
    pub fn suits_vstest(&self) -> bool {
        let has_host = self.has("microsoft.net.test.sdk")
            || self.has("microsoft.testplatform.testhost")
            || self.is_for_windows_runtime() && self.framework().is_some();
        self.is_on("IsTestProject") && has_host
    }

    /// Whether it runs its tests when it is started.
    pub fn is_test_program(&self) -> bool {
        self.property("OutputType").eq_ignore_ascii_case("exe")
            && (self.is_on("IsTestingPlatformApplication")
                || self.has("xunit.v3.runner.inproc.console"))
    }

    pub fn is_test(&self) -> bool {
        self.suits_vstest() || self.is_test_program()
    }

    /// For one that could not be restored. Only its packages would have said that it holds
    /// tests, so their names have to do.
    pub fn may_be_test(&self) -> bool {
        let mut names = self.packages.iter().map(|it| it.to_lowercase());
        self.is_test() || names.any(|it| TEST_PACKAGES.iter().any(|part| it.contains(part)))
    }

    /// .NET Framework, which only Mono runs elsewhere.
    pub fn is_for_windows_runtime(&self) -> bool {
        self.property("TargetFrameworkIdentifier") == ".NETFramework"
    }

    /// Whether no runtime would let its tests run on this machine.
    pub fn needs_another_system(&self) -> bool {
        let platform = self.property("TargetPlatformIdentifier").to_lowercase();
        match platform.as_str() {
            _ if self.is_for_windows_runtime() => which::which("mono").is_err(),
            // Without a desktop, the ordinary runtime serves.
            "windows" => ["UseWPF", "UseWindowsForms", "UseWinUI"].iter().any(|it| self.is_on(it)),
            platform => !platform.is_empty() && platform != std::env::consts::OS,
        }
    }

    /// Whether the version of .NET that it asks for is not installed beside the SDK.
    pub fn lacks_its_runtime(&self) -> bool {
        let takes_any =
            ["RollForward", "DOTNET_ROLL_FORWARD"].map(|it| self.property(it)) != ["", ""];
        let wanted = major(self.property("TargetFrameworkVersion").trim_start_matches('v'));
        let runtimes = self.sdk().join("../../shared/Microsoft.NETCore.App");
        let installed: Vec<_> = crate::harness::files::names_in(&runtimes).collect();
        self.property("TargetFrameworkIdentifier") == ".NETCoreApp"
            && !takes_any
            && !installed.is_empty()
            && installed.iter().all(|version| major(version) != wanted)
    }
}

fn major(version: &str) -> Option<u32> {
    version.split('.').next()?.parse().ok()
}
