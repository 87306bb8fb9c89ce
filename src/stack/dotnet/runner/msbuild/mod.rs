//! Has MSBuild say what the projects are, and build them.

mod facts;
mod inputs;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::command::{self, Command, Verb};
use super::compiler::Compiler;
use super::diagnostics::{self, Diagnostic};
use super::listing;
use super::project::Target;
use super::solution::Solution;
use crate::error::{Cannot, Error, Result};
use crate::harness::launch::{self, Call, Launcher};
use crate::harness::{Site, files, lines};
use crate::lock::Lock;
use crate::pattern::matches;
use crate::process::{Exit, Process, Sandbox};
use crate::{disk, text};
use inputs::Inputs;

/// In the user's checkout, the name of each output folder gains this.
pub const SUFFIX: &str = ".provegreen";
const OWN_FILES: &[(&str, &str)] = &[
    ("build.props", include_str!("build.props")),
    ("checkout.targets", include_str!("checkout.targets")),
    ("solution.proj", include_str!("solution.proj")),
    ("Engines.cs", include_str!("../host/Engines.cs")),
    ("Host.cs", include_str!("../host/Host.cs")),
];

pub struct MsBuild {
    pub root: PathBuf,
    pub top: PathBuf,
    pub cache: PathBuf,
    pub command: Command,
    /// The tree is the user's own, and not a copy.
    pub is_checkout: bool,
    /// With `global.json`, they decide which SDK is used.
    installed_sdks: String,
    compiler: Arc<Compiler>,
}

pub struct Evaluation {
    pub solution: Solution,
    /// What kept projects that may hold tests from being read or restored.
    pub errors: Vec<Diagnostic>,
    inputs: Inputs,
}

/// An evaluation without errors, which holds while its inputs and its packages stay.
#[derive(Serialize, Deserialize)]
struct Kept {
    fingerprint: String,
    restored: BTreeSet<PathBuf>,
    solution: Solution,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct BuildOptions {
    pub allows_warnings: bool,
    /// Each test project also gets a build of provegreen's host.
    pub with_host: bool,
}

pub struct Build {
    pub call: Call,
    /// The assemblies of the targets that were built.
    pub built: BTreeSet<PathBuf>,
    pub errors: Vec<Diagnostic>,
}

impl MsBuild {
    pub fn find(site: &Site, command: Command) -> Result<Self> {
        let list = command.dotnet(site.root).arg("--list-sdks");
        let sdks = launch::ask(list, Duration::from_secs(120))?.unwrap_or_default();
        let sdks = String::from_iter(sdks.lines().filter(|line| matches(r"^\d\S* \[", line)));
        let none = || Error::bad_input("`dotnet --list-sdks` finds no .NET SDK", command::INSTALL);
        Ok(Self {
            root: site.root.to_owned(),
            top: site.top.to_owned(),
            cache: site.cache.join("dotnet"),
            is_checkout: site.origin.is_none(),
            installed_sdks: Some(sdks).filter(|it| !it.is_empty()).ok_or_else(none)?,
            compiler: Compiler::shared(),
            command,
        })
    }

    /// Restores the packages and reads the projects, unless the last answer still holds.
    pub fn evaluate(&self, launcher: &Launcher) -> Result<Evaluation> {
        for (name, text) in OWN_FILES {
            if disk::read(&self.cache.join(name))?.as_deref() != Some(text.as_bytes()) {
                disk::write(&self.cache.join(name), text)?;
            }
        }
        let _alone = Lock::wait(&self.cache.join("evaluating"))?;
        let (inputs, file) =
            (Inputs::read(&self.root, &self.top), self.cache.join("solution.json"));
        // As an argument, `dotnet` would read it by other rules than MSBuild does.
        let options = inputs.response_file.iter().map(|it| format!("@\"{}\"", it.display()));
        disk::write_unsynced(&self.cache.join("Directory.Build.rsp"), String::from_iter(options))?;
        let entries = listing::entry_projects(&self.root, self.command.target.as_deref());
        let own =
            (OWN_FILES, facts::PROPERTIES, &self.installed_sdks, &self.root, self.is_checkout);
        let fingerprint = inputs.fingerprint((own, &entries, self.command.identity()));
        let holds = |kept: &Kept| {
            kept.fingerprint == fingerprint && kept.restored.iter().all(|it| it.exists())
        };
        if let Some(Kept { solution, .. }) = disk::read_json(&file).ok().flatten().filter(holds) {
            return Ok(Evaluation { solution, errors: Vec::new(), inputs });
        }

        disk::remove(&file)?;
        let answers = self.ask_about(entries.iter().map(|path| (path.as_str(), None)))?;
        let describe = |options: &[&str]| {
            let process = self.start(&inputs, answers.path()).arg("-target:Describe");
            launcher.run(process.args(options).env("ProvegreenProperties", facts::names()))
        };
        let mut call = describe(&["-restore"])?;
        let mut errors = diagnostics::read(&call.out);
        // MSBuild stops after a restore with errors, though the other projects have their packages.
        if !errors.is_empty() && facts::read(answers.path(), &self.root).0.is_empty() {
            call = describe(&[])?;
            errors.extend(diagnostics::read(&call.out));
        }
        errors.sort();
        errors.dedup();
        let (projects, restored) = facts::read(answers.path(), &self.root);
        let solution = Solution { projects, entries, wants_platform: inputs.wants_platform };
        let has_failed_silently = errors.is_empty() && !call.exit.success();
        errors.retain(|it| it.project(&self.root).is_none_or(|it| solution.may_serve_tests(&it)));
        let is_whole = solution.entries.iter().all(|path| solution.project(path).is_some());
        if call.exit == Exit::TimedOut || has_failed_silently || errors.is_empty() && !is_whole {
            let said = text::tail_of_file(&call.out, 800);
            let message =
                format!("MSBuild {} and did not describe the projects: {said}", call.exit);
            return Err(Error::broken(message, "make `dotnet restore` work in the project root"));
        }
        if errors.is_empty() {
            disk::write_json(&file, &Kept { fingerprint, restored, solution: solution.clone() })?;
        }
        Ok(Evaluation { solution, errors, inputs })
    }

    pub fn build(
        &self,
        evaluation: &Evaluation,
        targets: &[&Target],
        options: BuildOptions,
        launcher: &Launcher,
    ) -> Result<Build> {
        let answers =
            self.ask_about(targets.iter().map(|it| (&*it.project, it.one_of_several())))?;
        let process = self.start(&evaluation.inputs, answers.path()).arg("-target:Build");
        let process = process
            .env("ProvegreenAllowsWarnings", options.allows_warnings.to_string())
            .env("ProvegreenHostsTests", options.with_host.to_string());
        let process = self.with_compiler(process, &evaluation.solution);
        let call = launcher.run(process)?.require_started("dotnet", command::INSTALL)?;
        let notes = files::paths_in(&answers.path().join("built"));
        let built = notes.iter().flat_map(|note| lines::of(note)).map(PathBuf::from).collect();
        Ok(Build { built, errors: diagnostics::read(&call.out), call })
    }

    fn with_compiler(&self, process: Process, solution: &Solution) -> Process {
        let may_share = match Sandbox::current() {
            // It cannot reach our server. One that it starts itself serves all of this build.
            Some(sandbox) if sandbox.has_own_tmp() => return process,
            // Our server would run the solution's own generators outside the sandbox.
            Some(sandbox) => !sandbox.is_cut_off() && !solution.has_analyzers(),
            None => true,
        };
        let sdk = solution.targets().next().map(Target::sdk).filter(|_| may_share);
        match sdk.and_then(|sdk| self.compiler.address(sdk)) {
            Some(address) => process.env("SharedCompilationId", address),
            None => process.env("UseSharedCompilation", "false"),
        }
    }

    /// With these variables, `dotnet` sees the projects as provegreen builds them.
    pub fn with_own_build(&self, process: Process, evaluation: &Evaluation) -> Process {
        self.with_variables(process, &evaluation.inputs)
    }

    fn with_variables(&self, process: Process, inputs: &Inputs) -> Process {
        let mut process = process
            .env("CustomAfterDirectoryBuildProps", self.cache.join("build.props"))
            .env("ProvegreenTop", self.top.join(""))
            .env("ProvegreenSuffix", if self.is_checkout { SUFFIX } else { "" })
            .env("ProvegreenSharedInputs", &inputs.shared_digest);
        if let Some(file) = listing::solution_file(&self.root, self.command.target.as_deref()) {
            process = process.env("SolutionDir", self.root.join(file).with_file_name(""));
        }
        // `dotnet test` would have xUnit speak this platform, and so should a program started directly.
        if inputs.wants_platform && self.command.verb == Verb::Test {
            process = process.env("UseMicrosoftTestingPlatformRunner", "true");
        }
        process
    }

    fn start(&self, inputs: &Inputs, answers: &Path) -> Process {
        let process = self.command.dotnet(&self.root).arg("msbuild");
        let process =
            process.arg(self.cache.join("solution.proj")).args(["-nologo", "-verbosity:quiet"]);
        let process = process.args(&self.command.properties);
        let process = launch::with_variables(process, &[], command::QUICK_START);
        self.with_variables(process, inputs).env("ProvegreenAnswers", answers)
    }

    /// An empty folder for MSBuild's answers, with the list of projects and their frameworks.
    fn ask_about<'p>(
        &self,
        projects: impl Iterator<Item = (&'p str, Option<&'p str>)>,
    ) -> Result<TempDir> {
        let item = |(path, framework): (&str, Option<&str>)| {
            let path = escaped(&self.root.join(path).to_string_lossy());
            let properties = framework.map(|it| format!("TargetFramework={}", escaped(it)));
            let properties = properties.unwrap_or_default();
            format!(r#"<ProvegreenProject Include="{path}" AdditionalProperties="{properties}" />"#)
        };
        let folder = tempfile::tempdir_in(&self.cache).cannot("write in", &self.cache)?;
        let items = String::from_iter(projects.map(item));
        let list = format!("<Project><ItemGroup>{items}</ItemGroup></Project>");
        disk::write_unsynced(&folder.path().join("projects.props"), list).map(|()| folder)
    }
}

impl Evaluation {
    /// Whether the projects add steps of their own to `dotnet test` or `dotnet run`.
    pub fn has_own_steps(&self) -> bool {
        self.inputs.has_own_steps
    }

    /// Whether they add any step at all, which may write anywhere.
    pub fn has_own_targets(&self) -> bool {
        self.inputs.has_own_targets
    }
}

/// Text that means nothing to MSBuild, nor to XML.
fn escaped(text: &str) -> String {
    let spelled = |c: char| match "%$@';?*<>&\"".contains(c) {
        true => format!("%{:02X}", c as u32),
        false => c.to_string(),
    };
    text.chars().map(spelled).collect()
}
