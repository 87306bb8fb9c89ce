//! The process that runs a built project's tests. The SDK would start MSBuild for that once more,
//! so it is asked only where the command or the project has it do more than start them.

use std::env;
use std::path::{Path, PathBuf};

use super::command::{Command, Verb};
use super::msbuild::{Evaluation, MsBuild};
use super::platform::{Launch, Platform, words};
use crate::process::Process;

/// Properties that only the SDK knows how to hand on.
const FOR_THE_SDK: &[&str] =
    &["TestingPlatformCommandLineArguments", "VSTestCLIRunSettings", "VSTestTestCaseFilter"];

#[derive(Clone, Copy)]
pub struct Start<'a> {
    pub msbuild: &'a MsBuild,
    pub evaluation: &'a Evaluation,
    pub launch: Launch<'a>,
}

impl Start<'_> {
    /// `options` are in the words of `dotnet test`, or of the test program. Reports go to `folder`.
    pub fn process(&self, options: Vec<String>, folder: &Path) -> Process {
        let Self { launch, msbuild: MsBuild { command, .. }, .. } = self;
        let mut passed_on = command.passed_on.clone();
        if launch.platform == Platform::VsTest {
            passed_on.extend(launch.settings(folder));
            passed_on.splice(..0, (!passed_on.is_empty()).then(|| "--".to_owned()));
        }
        let process = match launch.platform {
            _ if launch.needs_host() => {
                let own = self.own_filter().into_iter().chain(command.other_options.clone());
                self.host("report", folder).args(own).args(options)
            }
            _ if !self.is_direct() => self.through_the_sdk(options),
            Platform::VsTest => self.vstest(options),
            _ => self.program().args(self.own_filter()).args(options),
        };
        process.args(passed_on)
    }

    pub fn is_direct(&self) -> bool {
        let Self { launch: Launch { project, target, platform, .. }, msbuild, evaluation } = self;
        let has_profile =
            msbuild.root.join(project.folder()).join("Properties/launchSettings.json");
        let assembly = target.assembly();
        let is_usual_program = match target.property("RunArguments") {
            "" => Path::new(target.property("RunCommand")) == assembly.with_extension(""),
            arguments => arguments == format!("exec \"{}\"", assembly.display()),
        };
        let takes_options = self.launch.verb == msbuild.command.verb;
        // The SDK would resolve the paths among them.
        let hands_on = *platform == Platform::Mtp && self.launch.verb == Verb::Test;
        (msbuild.command.other_options.is_empty() || !takes_options)
            && (msbuild.command.passed_on.is_empty() || !hands_on)
            && !evaluation.has_own_steps()
            && !target.is_for_windows_runtime()
            && FOR_THE_SDK.iter().all(|it| target.property(it).is_empty())
            && (*platform == Platform::VsTest
                || is_usual_program && !has_profile.exists() && !msbuild.command.is_relative())
    }

    /// The test assembly, taken over by provegreen's host for this `job`.
    pub fn host(&self, job: &str, folder: &Path) -> Process {
        let (target, is_vstest) = (self.launch.target, self.launch.platform == Platform::VsTest);
        // xUnit v3's adapter would start another process for each run.
        let has_server = target.is_on("IsTestingPlatformApplication") || !is_vstest;
        self.program()
            .env("DOTNET_STARTUP_HOOKS", target.property("ProvegreenHost"))
            .env("PROVEGREEN_HOST_JOB", job)
            .env("PROVEGREEN_HOST_FOLDER", folder)
            .env("PROVEGREEN_HOST_ENGINE", if has_server { "server" } else { "adapter" })
            .env(
                "PROVEGREEN_HOST_SETTINGS",
                self.run_settings().filter(|_| is_vstest).unwrap_or_default(),
            )
    }

    fn through_the_sdk(&self, options: Vec<String>) -> Process {
        let Self { launch, msbuild, evaluation } = self;
        let MsBuild { root, command, .. } = msbuild;
        let start = launch.through_the_sdk(&root.join(&launch.project.path).to_string_lossy());
        let mut process =
            command.dotnet(root).args(start).arg("--no-build").args(&command.properties);
        if launch.verb == Verb::Run {
            let own = command.other_options.iter().filter(|_| command.verb == Verb::Run);
            process = process.args(own).arg("--");
        } else if command.verb == Verb::Test {
            let settings = command.settings.iter().flat_map(|file| ["--settings", file]);
            process = process.args(&command.other_options).args(settings);
        }
        msbuild.with_own_build(process.args(self.own_filter()).args(options), evaluation)
    }

    fn vstest(&self, options: Vec<String>) -> Process {
        let target = self.launch.target;
        let collectors = target.property("TraceDataCollectorDirectoryPath");
        let collectors = Some(collectors).filter(|_| options.iter().any(|it| it == "--collect"));
        let adapters = target.property("VSTestTestAdapterPath").split(';').chain(collectors);
        let adapters = adapters.filter(|it| !it.trim().is_empty());
        let mut arguments: Vec<_> = adapters
            .map(|it| format!("--TestAdapterPath:{}", self.in_project(it).display()))
            .collect();
        arguments.extend(self.run_settings().map(|it| format!("--Settings:{}", it.display())));
        arguments.push(format!("--Framework:{}", target.property("TargetFrameworkMoniker")));
        for [flag, value] in [self.own_filter(), options].concat().as_chunks().0 {
            arguments.push(match flag.as_str() {
                "--filter" => format!("--TestCaseFilter:{value}"),
                "--results-directory" => format!("--ResultsDirectory:{value}"),
                _ => format!("{flag}:{value}"),
            });
        }
        let process = self.exec(&target.sdk().join("vstest.console.dll"), &self.msbuild.root);
        process.arg(target.assembly()).args(arguments)
    }

    fn program(&self) -> Process {
        let (target, root) = (self.launch.target, &self.msbuild.root);
        let folder = match target.property("RunWorkingDirectory") {
            _ if self.launch.platform == Platform::VsTest => target.assembly().with_file_name(""),
            "" if self.launch.verb == Verb::Run => root.clone(),
            "" => target.assembly().with_file_name(""),
            folder => folder.into(),
        };
        self.exec(target.assembly(), &folder)
    }

    /// With the variables by which the SDK lets its children find it.
    fn exec(&self, assembly: &Path, folder: &Path) -> Process {
        let home = self.launch.target.sdk().ancestors().nth(2).unwrap_or(Path::new("/"));
        let MsBuild { command, root, .. } = self.msbuild;
        let folder = if command.is_relative() { root } else { folder };
        let process = command.dotnet(folder).arg("exec").arg(assembly);
        let process = process.env("DOTNET_HOST_PATH", home.join("dotnet"));
        process.env("DOTNET_ROOT", env::var_os("DOTNET_ROOT").unwrap_or(home.into()))
    }

    /// The command's filter, unless it was meant for another platform.
    fn own_filter(&self) -> Vec<String> {
        let Command { filter, verb, .. } = &self.msbuild.command;
        let filter = filter.as_deref().filter(|_| self.launch.verb == *verb);
        filter.map(|it| words(["--filter", it])).unwrap_or_default()
    }

    fn run_settings(&self) -> Option<PathBuf> {
        let MsBuild { root, command, .. } = self.msbuild;
        let own =
            ["VSTestSetting", "RunSettingsFilePath"].map(|it| self.launch.target.property(it));
        let own = own.into_iter().find(|it| !it.is_empty()).map(|it| self.in_project(it));
        command.settings.as_ref().map(|file| root.join(file)).or(own)
    }

    fn in_project(&self, path: &str) -> PathBuf {
        self.msbuild.root.join(self.launch.project.folder()).join(path.trim().replace('\\', "/"))
    }
}
