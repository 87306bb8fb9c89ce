//! `dotnet test` and `dotnet run`: VSTest and Microsoft.Testing.Platform, a test project at a time.

mod command;
mod compiler;
mod diagnostics;
mod listing;
mod locate;
mod msbuild;
mod outputs;
mod platform;
mod project;
mod reports;
mod results;
mod scope;
mod server_log;
mod session;
mod settings;
mod solution;
mod standby;
mod start;
mod test_projects;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::time::Duration;

use crate::disk;
use crate::domain::{Coverage, SuiteRun};
use crate::error::Result;
use crate::harness::launch::Launcher;
use crate::harness::standby::{Duty, Standby};
use crate::harness::{Request, Runner, RunnerKind, Selection, Site, shell};
use command::{Command, Verb};
use msbuild::{Evaluation, MsBuild};
use outputs::{KeptBuilds, Outputs};
use platform::{Launch, Platform};
use project::{Project, Target};
use session::Session;
use settings::Settings;
use solution::Solution;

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
    let owns_the_root = listing::begins_at(site.root)
        || !has_other_manifest && !listing::entry_projects(site.root, None).is_empty();
    owns_the_root.then_some(Verb::Test)
}

/// The projects at `site`, as MSBuild sees them. Their packages are restored for that.
pub fn evaluate(site: &Site) -> Result<Solution> {
    let line = site.config.command.as_deref().filter(|line| Verb::of(line).is_some());
    let msbuild = MsBuild::find(site, Command::parse(line, Verb::Test, site.root)?)?;
    Ok(first_evaluation(&msbuild, site)?.solution)
}

fn first_evaluation(msbuild: &MsBuild, site: &Site) -> Result<Evaluation> {
    let folder = disk::temporary_folder()?;
    let (scratch, log) = (folder.path(), &folder.path().join("log"));
    let request = Request { selection: Selection::All, scratch, log, inspect: false };
    msbuild.evaluate(&Launcher::new(&request, site.config.timeout))
}

struct Dotnet {
    msbuild: MsBuild,
    kept_builds: KeptBuilds,
    timeout: Duration,
    settings: Settings,
    /// As it was at the start.
    solution: Solution,
    command_line: String,
    test_paths: Vec<String>,
}

impl Dotnet {
    fn open(site: &Site, verb: Verb) -> Result<Self> {
        let command = Command::parse(site.config.command.as_deref(), verb, site.root)?;
        let msbuild = MsBuild::find(site, command)?;
        let solution = first_evaluation(&msbuild, site)?.solution;
        let mut dotnet = Self {
            msbuild,
            kept_builds: KeptBuilds::default(),
            timeout: site.config.timeout,
            settings: Settings::read(&solution, site),
            command_line: String::new(),
            test_paths: solution.test_folders().map(globset::escape).collect(),
            solution,
        };
        dotnet.command_line = site.config.command.clone().unwrap_or_else(|| dotnet.usual_line());
        Ok(dotnet)
    }

    /// The project's targets that the command asks for, and whether this machine can run each.
    fn targets<'p>(&self, project: &'p Project) -> Vec<(&'p Target, bool)> {
        let only = self.msbuild.command.framework.as_deref();
        let is_asked = |it: &&Target| it.is_test() && only.is_none_or(|name| name == it.name());
        let asked: Vec<_> = project.targets.iter().filter(is_asked).collect();
        let is_ready = |it: &Target| !it.needs_another_system() && !it.lacks_its_runtime();
        // If no runtime is there at all, the attempt says which one to install.
        let has_any = asked.iter().any(|it| is_ready(it));
        let can_run = |it: &Target| is_ready(it) || !has_any && !it.needs_another_system();
        asked.into_iter().map(|it| (it, can_run(it))).collect()
    }

    fn launches<'s>(&self, solution: &'s Solution) -> Vec<Launch<'s>> {
        let launches = solution.test_projects().flat_map(|project| {
            let targets = self.targets(project).into_iter().filter(|(_, can_run)| *can_run);
            targets.map(|(it, _)| Launch::of(project, it, solution, self.msbuild.command.verb))
        });
        launches.collect()
    }

    fn left_out(&self, solution: &Solution) -> Vec<String> {
        let left_out = solution.test_projects().flat_map(|project| {
            let targets = self.targets(project).into_iter().filter(|(_, can_run)| !can_run);
            targets.map(|(target, _)| format!("{} for {}", project.name(), target.name()))
        });
        let others = solution.projects.iter().filter(|it| !it.is_test());
        let unrestored = others.flat_map(|project| {
            let targets = project.targets.iter().filter(|it| it.restored.is_empty());
            let targets = targets.filter(|it| it.needs_another_system() && it.may_be_test());
            targets.map(|target| format!("{} for {}", project.name(), target.name()))
        });
        left_out.chain(unrestored).collect()
    }

    fn outputs(&self, evaluation: &Evaluation) -> Result<Outputs<'_>> {
        Outputs::clear(&self.msbuild, &evaluation.solution, &self.kept_builds)
    }

    fn usual_line(&self) -> String {
        let launches = self.launches(&self.solution);
        let is_plain = listing::solutions_in(&self.msbuild.root).len() == 1
            && self.left_out(&self.solution).is_empty()
            && launches.iter().all(|it| it.verb == Verb::Test);
        if is_plain || launches.is_empty() {
            return "dotnet test".to_owned();
        }
        let line =
            |it: &Launch| format!("dotnet {}", shell::line(&it.through_the_sdk(&it.project.path)));
        Vec::from_iter(launches.iter().map(line)).join(" && ")
    }
}

impl Runner for Dotnet {
    fn name(&self) -> &'static str {
        let launches = self.launches(&self.solution);
        let are_programs = !launches.is_empty() && launches.iter().all(|it| it.verb == Verb::Run);
        if are_programs || self.msbuild.command.verb == Verb::Run { RUN.name } else { TEST.name }
    }

    fn command_for_one_file(&self) -> Option<String> {
        // The testing platform's filters differ by framework.
        let is_vstest = self.command_line == "dotnet test"
            && self.launches(&self.solution).iter().all(|it| it.platform == Platform::VsTest);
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

    fn stand_by(&self, duty: &Duty) -> Result<Option<Box<dyn Standby + '_>>> {
        Ok(Some(Box::new(standby::Hosts::new(self, duty)?)))
    }

    /// A build that a host stands by on lies in the tree until the host has gone.
    fn builds_as_it_runs(&self) -> bool {
        true
    }

    /// Each build in a sandbox starts a compiler of its own, which takes several seconds.
    fn shortest_suite_to_overlap(&self) -> Duration {
        Duration::from_secs(20)
    }

    fn runs_while_building(&self, path: &str) -> bool {
        self.solution.analyzer_folders().any(|folder| listing::holds(folder, path))
    }

    fn passes_plainly(&self, log: &Path) -> Result<Option<bool>> {
        let cache = &self.msbuild.cache;
        Request::for_all(cache, log, |request| Session::new(self, request)?.passes_plainly())
    }

    fn coverage(&self, request: &Request) -> Result<Coverage> {
        Session::new(self, request)?.coverage()
    }

    fn settings(&self, path: &str, text: &str) -> Option<String> {
        self.settings.of(path, text)
    }
}
