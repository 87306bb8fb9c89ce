//! `dotnet test` and `dotnet run`: VSTest and Microsoft.Testing.Platform, a test project at a time.

mod command;
mod compiler;
mod diagnostics;
mod locate;
mod platform;
mod project;
mod results;
mod scope;
mod session;
mod settings;
mod solution;
mod test_projects;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub use solution::Solution;

use crate::domain::{Coverage, SuiteRun};
use crate::error::Result;
use crate::harness::{Request, Runner, RunnerKind, Site, shell};
use command::{Command, Verb};
use compiler::Compiler;
use project::{Framework, Project};
use session::Session;
use settings::Settings;

pub const TEST: RunnerKind = RunnerKind {
    name: "dotnet-test",
    detect: |site, _| detect(site) == Some(Verb::Test),
    open: |site, _| Ok(Box::new(Dotnet::open(site, Verb::Test)?)),
};

pub const RUN: RunnerKind = RunnerKind {
    name: "dotnet-run",
    detect: |site, _| detect(site) == Some(Verb::Run),
    open: |site, _| Ok(Box::new(Dotnet::open(site, Verb::Run)?)),
};

fn detect(site: &Site) -> Option<Verb> {
    if let Some(command) = &site.config.command {
        return Verb::of(command);
    }
    let has_other_manifest =
        ["package.json", "go.mod", "go.work"].iter().any(|it| site.root.join(it).exists());
    if has_other_manifest && !solution::begins_at(site.root) {
        return None;
    }
    let solution = Solution::read(site.root);
    let owns_the_root = !solution.files.is_empty() || !solution.projects.is_empty();
    let mut frameworks = solution.test_projects().map(Project::framework).peekable();
    let is_tunit = frameworks.peek().is_some() && frameworks.all(|it| it == Some(Framework::TUnit));
    owns_the_root.then_some(if is_tunit { Verb::Run } else { Verb::Test })
}

struct Dotnet {
    root: PathBuf,
    cache: PathBuf,
    command: Command,
    command_line: String,
    timeout: Duration,
    test_paths: Vec<String>,
    settings: Settings,
    /// The folder of the SDK that `global.json` chose.
    sdk: PathBuf,
    compiler: Compiler,
}

impl Dotnet {
    fn open(site: &Site, verb: Verb) -> Result<Self> {
        let command = Command::parse(site.config.command.as_deref(), verb, site.root)?;
        let solution = Solution::read(site.root);
        Ok(Self {
            root: site.root.to_owned(),
            cache: site.cache.join("dotnet"),
            command_line: site
                .config
                .command
                .clone()
                .unwrap_or_else(|| usual_line(&solution, verb)),
            timeout: site.config.timeout,
            test_paths: solution.test_folders().map(globset::escape).collect(),
            settings: Settings::read(&solution, site),
            sdk: command.find_sdk(site.root)?,
            compiler: Compiler::default(),
            command,
        })
    }
}

fn usual_line(solution: &Solution, verb: Verb) -> String {
    let line = |project: &Project| {
        let launch = platform::Launch::of(project, solution, verb);
        let words = launch.start(&project.path);
        format!("dotnet {}", shell::line(&words))
    };
    let lines: Vec<_> = solution.test_projects().map(line).collect();
    let is_plain =
        solution.files.len() == 1 && lines.iter().all(|it| it.starts_with("dotnet test"));
    if is_plain || lines.is_empty() { "dotnet test".to_owned() } else { lines.join(" && ") }
}

impl Runner for Dotnet {
    fn name(&self) -> &'static str {
        match self.command.verb {
            Verb::Test => TEST.name,
            Verb::Run => RUN.name,
        }
    }

    fn command_for_one_file(&self) -> Option<String> {
        // The testing platform's filters differ by framework, and only `global.json` turns it on.
        let is_vstest = self.command_line == "dotnet test"
            && !crate::harness::files::text(self.root.join("global.json"))
                .contains("Testing.Platform");
        is_vstest.then(|| "dotnet test --filter CLASS".to_owned())
    }

    fn command_line(&self) -> String {
        self.command_line.clone()
    }

    fn test_paths(&self) -> &[String] {
        &self.test_paths
    }

    fn lock_step(&self, path: &str) -> Option<&'static str> {
        path.ends_with("packages.lock.json").then_some("dotnet restore --disable-build-servers")
    }

    fn run(&self, request: &Request) -> Result<SuiteRun> {
        Session::new(self, request)?.run()
    }

    fn passes_plainly(&self, log: &Path) -> Result<Option<bool>> {
        Request::for_all(&self.cache, log, |request| Session::new(self, request)?.passes_plainly())
    }

    fn coverage(&self, request: &Request) -> Result<Coverage> {
        Session::new(self, request)?.coverage()
    }

    fn settings(&self, path: &str, text: &str) -> Option<String> {
        self.settings.of(path, text)
    }
}
