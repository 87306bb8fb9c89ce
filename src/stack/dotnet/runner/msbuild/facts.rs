//! Reads what `build.props` has each project say about itself.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::super::listing::from_root;
use super::super::project::{Project, Target};
use crate::harness::{files, lines};

pub const PROPERTIES: &str = "DOTNET_ROLL_FORWARD ImplicitUsings IsTestProject IsTestingPlatformApplication \
    LangVersion MSBuildProjectFullPath MSBuildToolsPath ManagePackageVersionsCentrally \
    NETCoreSdkVersion Nullable OutputType PlatformTarget ProjectAssetsFile ProvegreenHost RollForward \
    RunArguments RunCommand RunSettingsFilePath RunWorkingDirectory TargetFramework \
    TargetFrameworkIdentifier TargetFrameworkMoniker TargetFrameworkVersion TargetFrameworks TargetPath \
    TargetPlatformIdentifier TestingPlatformCommandLineArguments TestingPlatformDotnetTestSupport \
    TraceDataCollectorDirectoryPath TreatWarningsAsErrors UseMicrosoftTestingPlatformRunner UseWPF \
    UseWinUI UseWindowsForms UsingMicrosoftNETSdkWeb \
    VSTestCLIRunSettings VSTestSetting VSTestTestAdapterPath VSTestTestCaseFilter";

/// As a list for MSBuild.
pub fn names() -> String {
    Vec::from_iter(PROPERTIES.split_whitespace()).join(";")
}

/// The projects, and the files that show that their packages are in place.
pub fn read(answers: &Path, root: &Path) -> (Vec<Project>, BTreeSet<PathBuf>) {
    let (mut projects, mut restored) = (BTreeMap::<_, Vec<Target>>::new(), BTreeSet::new());
    for file in
        files::paths_in(answers).iter().filter(|it| it.extension() == Some("facts".as_ref()))
    {
        let mut target = target(lines::of(file), root);
        let assets = PathBuf::from(target.property("ProjectAssetsFile"));
        target.restored = restored_packages(&json(&assets), &target);
        let record = json(&assets.with_file_name("project.nuget.cache"));
        let expected = record["expectedPackageFiles"].as_array().into_iter().flatten();
        restored.extend(expected.filter_map(Value::as_str).map(PathBuf::from));
        restored.extend(Some(assets).filter(|it| it.is_file()));
        projects.entry(target.project.clone()).or_default().push(target);
    }
    let project = |(path, mut targets): (String, Vec<Target>)| {
        targets.sort_by(|one, other| one.name().cmp(other.name()));
        targets.dedup_by(|one, other| one.name() == other.name());
        Project { path, targets }
    };
    (projects.into_iter().map(project).collect(), restored)
}

fn target(lines: impl Iterator<Item = String>, root: &Path) -> Target {
    let mut target = Target::default();
    for line in lines {
        let Some((name, value)) = line.split_once('=').filter(|it| !it.1.is_empty()) else {
            continue;
        };
        let path = || from_root(Path::new(value), root);
        match name {
            "MSBuildProjectFullPath" => target.project = path(),
            "Package" => target.packages.push(value.to_owned()),
            "Reference" => target.references.push(path()),
            "Analyzer" => target.analyzers.push(path()),
            "Folder" if Path::new(value).starts_with(root) => target.source_folders.push(path()),
            "Folder" => {}
            _ => drop(target.properties.insert(name.to_owned(), value.to_owned())),
        }
    }
    target
}

fn json(path: &Path) -> Value {
    serde_json::from_str(&files::text(path)).unwrap_or_default()
}

/// NuGet lists them under the framework's short name or, for older ones, its long one.
fn restored_packages(assets: &Value, target: &Target) -> BTreeMap<String, String> {
    let names = [target.name(), target.property("TargetFrameworkMoniker")];
    let mut lists = names.into_iter().filter_map(|name| assets["targets"][name].as_object());
    let entries = lists.next().or(assets["libraries"].as_object()).into_iter().flatten();
    let packages = entries.filter(|(_, about)| about["type"] == "package");
    let packages = packages.filter_map(|(entry, _)| entry.split_once('/'));
    packages.map(|(name, version)| (name.to_lowercase(), version.to_owned())).collect()
}
