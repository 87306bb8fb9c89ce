//! Vitest, Jest, Mocha, `node --test` and `bun test`, for JavaScript and TypeScript.
//!
//! All but Bun run with a reporter from `reporters/`, and write one format.

mod bun;
mod cause;
mod entry;
mod failure;
mod jest;
mod job;
mod members;
mod mocha;
mod modules;
mod node;
mod package;
mod plain;
mod plan;
mod report;
mod session;
mod settings;
mod standby;
mod syntax;
#[cfg(test)]
mod tests;
mod vitest;
mod workspace;

use std::path::Path;
use std::time::Duration;

use crate::domain::{Coverage, Ending, SuiteRun};
use crate::error::{Error, Result};
use crate::harness::formats::lcov;
use crate::harness::launch::{Launcher, has_passed};
use crate::harness::shell::Word;
use crate::harness::standby::{Duty, Standby};
use crate::harness::{Registry, Request, Runner, RunnerKind, Site};
use crate::pattern::is_one_of;
use job::{Job, Purpose, Wanted};
use modules::Modules;
use package::Package;
use plan::{Call, Plan};
use report::Report;
use settings::Settings;
pub use settings::{scripts_in, steering_part};
pub use workspace::KIND as WORKSPACES;

pub const VITEST: RunnerKind = RunnerKind {
    name: Tool::Vitest.name(),
    detect: |site, registry| detect(site, registry) == Some(Tool::Vitest),
    open: |site, _| open(Tool::Vitest, site),
};
pub const JEST: RunnerKind = RunnerKind {
    name: Tool::Jest.name(),
    detect: |site, registry| detect(site, registry) == Some(Tool::Jest),
    open: |site, _| open(Tool::Jest, site),
};
pub const MOCHA: RunnerKind = RunnerKind {
    name: Tool::Mocha.name(),
    detect: |site, registry| detect(site, registry) == Some(Tool::Mocha),
    open: |site, _| open(Tool::Mocha, site),
};
pub const BUN: RunnerKind = RunnerKind {
    name: Tool::Bun.name(),
    detect: |site, registry| detect(site, registry) == Some(Tool::Bun),
    open: |site, _| open(Tool::Bun, site),
};
pub const NODE: RunnerKind = RunnerKind {
    name: Tool::Node.name(),
    detect: |site, registry| detect(site, registry) == Some(Tool::Node),
    open: |site, _| open(Tool::Node, site),
};

const OTHER_RUNNERS: &str = "ava tap tape jasmine uvu karma qunit deno playwright cypress";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Tool {
    Vitest,
    Jest,
    Mocha,
    Node,
    Bun,
}

impl Tool {
    const fn name(self) -> &'static str {
        match self {
            Self::Vitest => "vitest",
            Self::Jest => "jest",
            Self::Mocha => "mocha",
            Self::Node => "node",
            Self::Bun => "bun",
        }
    }

    /// The project's own arguments, without those that watch, update, report or stop early.
    fn own_args(self, args: &[Word]) -> Vec<Word> {
        match self {
            Self::Vitest => vitest::own_args(args),
            Self::Jest => jest::own_args(args),
            Self::Mocha => mocha::own_args(args),
            Self::Node => node::own_args(args),
            Self::Bun => bun::own_args(args),
        }
    }

    /// The runner's name for what measures coverage, if that is installed.
    fn coverage_tool(self, package: &Package) -> std::result::Result<&'static str, Coverage> {
        match self {
            Self::Vitest => vitest::coverage_provider(package),
            Self::Jest => Ok("babel"),
            Self::Mocha => mocha::coverage_tool(package),
            Self::Node => Ok("v8"),
            Self::Bun => Ok("bun"),
        }
    }

    /// The shell command for a job.
    fn command(self, call: &Call, job: &Job) -> String {
        match self {
            Self::Vitest => vitest::command(call, job),
            Self::Jest => jest::command(call, job),
            Self::Mocha => mocha::command(call, job),
            Self::Node => node::command(call, job),
            Self::Bun => bun::command(call, job),
        }
    }
}

fn detect(site: &Site, registry: Registry) -> Option<Tool> {
    let package = Package::at(site.root);
    let command = site.config.command.as_deref();
    if let Some((tool, _)) = Plan::of(&package, command).calls.first() {
        return Some(*tool);
    }
    let script = command.or(package::script(&package.manifest, "test")).unwrap_or_default();
    if script.split_whitespace().any(|word| is_one_of(word, OTHER_RUNNERS))
        || (registry.starts_another_stack)(script, NODE.name)
    {
        return None;
    }
    let is_set_up = |tool: &Tool| {
        let name = tool.name();
        let settings = [format!("{name}.config."), format!(".{name}rc.")];
        package.depends_on(name)
            || package.manifest.get(name).is_some()
            || package.entries().any(|file| settings.iter().any(|start| file.starts_with(start)))
    };
    let has_no_runner = site.root.join("package.json").is_file()
        && (script.is_empty() || script.contains("no test specified"))
        && !OTHER_RUNNERS.split(' ').any(|name| package.depends_on(name));
    let built_in = if package.manager() == "bun" { Tool::Bun } else { Tool::Node };
    [Tool::Vitest, Tool::Jest, Tool::Mocha]
        .into_iter()
        .find(is_set_up)
        .or(has_no_runner.then_some(built_in))
}

struct JavaScript {
    tool: Tool,
    package: Package,
    calls: Vec<(Tool, Call)>,
    /// The command of a plain run, if one can tell anything.
    plain: Option<String>,
    build: Vec<String>,
    other_tests: Vec<String>,
    modules: Modules,
    settings: Settings,
    variables: Vec<(&'static str, String)>,
    timeout: Duration,
}

fn open(tool: Tool, site: &Site) -> Result<Box<dyn Runner>> {
    let package = Package::at(site.root);
    package.check()?;
    let command = site.config.command.as_deref();
    let plan = Plan::of(&package, command);
    // A configured command in which no runner can be seen is run as it is.
    if command.is_none() || !plan.calls.is_empty() {
        plan.require_whole()?;
    }
    let install = site.origin.and_then(|_| package.yarn_install());
    let build = install.into_iter().chain(plan.build.clone()).collect();
    let mut calls = plan.calls.clone();
    if calls.iter().all(|(own, _)| *own != tool) {
        let program = if tool == Tool::Bun { "bun test" } else { tool.name() };
        let call = command.and_then(Call::opaque).unwrap_or_else(|| Call::plain(program));
        calls = vec![(tool, call)];
    }
    for (_, call) in calls.iter_mut().filter(|(_, call)| !call.is_opaque && package.needs_yarn()) {
        call.program.insert(0, Word("yarn".into()));
    }
    let plain = plain::line(&package, command, &plan, &calls);
    for (tool, call) in calls.iter_mut().filter(|(_, call)| !call.is_opaque) {
        call.args = tool.own_args(&call.args);
    }
    let starts: Vec<_> = calls.iter().map(|(_, call)| call.clone()).collect();
    let runner = JavaScript {
        tool,
        plain,
        modules: Modules::of(site),
        settings: Settings::of(&package, &starts, command),
        variables: session::npm_variables(&package),
        timeout: site.config.timeout,
        other_tests: plan.other_test_commands(&package),
        package,
        calls,
        build,
    };
    runner.require_programs()?;
    Ok(Box::new(runner))
}

impl JavaScript {
    fn require_programs(&self) -> Result<()> {
        for (tool, _) in &self.calls {
            let (engine, hint) = match tool {
                Tool::Bun => ("bun", bun::INSTALL),
                _ => ("node", "install Node.js 20 or later, from https://nodejs.org"),
            };
            if !self.package.has_program(engine) {
                return Err(Error::bad_input(format!("`{engine}` is not on PATH"), hint));
            }
        }
        let calls = || self.calls.iter().map(|(_, call)| call);
        // After other commands, such as `cd`, the shell may find what cannot be seen from here.
        let is_in_root = |call: &&Call| {
            call.before.iter().all(|c| c.starts_with("export ") && !c.contains("PATH="))
        };
        let mut programs = calls().filter(is_in_root).filter_map(|call| call.program.first());
        let Some(missing) =
            programs.find(|word| !word.0.contains('$') && !self.package.has_program(&word.value()))
        else {
            return Ok(());
        };
        let hint = match calls().any(|call| call.is_opaque) {
            true => "check `command` under [test] in provegreen.toml".to_owned(),
            false => format!("run `{}`", self.package.install_command(&missing.program(), None)),
        };
        Err(Error::bad_input(format!("`{}` is not installed", missing.value()), hint))
    }

    /// A call as a person would type it.
    fn line_of(&self, tool: Tool, call: &Call) -> String {
        let is_local =
            |name: &Word| self.package.root.join("node_modules/.bin").join(&name.0).exists();
        let launcher = if call.program.first().is_some_and(is_local) { "npx --no -- " } else { "" };
        let watches = tool == Tool::Jest && call.program.ends_with(&[Word("test".into())]);
        let once = if watches && !call.is_opaque { " --watchAll=false" } else { "" };
        call.after_its_commands(&format!("{launcher}{}{once}", call.with_flags(&[])))
    }

    /// Makes each call of a runner, all within the one time limit.
    fn reports(
        &self,
        request: &Request,
        wanted: &Wanted,
        purpose: impl Fn(Tool) -> Purpose,
    ) -> Result<Vec<Report>> {
        self.require_programs()?;
        let launcher = Launcher::new(request, self.timeout);
        let run = |(number, (tool, call)): (usize, &(Tool, Call))| {
            let folder = request.scratch.join(format!("call-{number}"));
            let job = Job { folder: &folder, wanted, tool: *tool, purpose: purpose(*tool) };
            job.run(self, call, &launcher)
        };
        self.calls.iter().enumerate().filter(|_| !wanted.is_nothing()).map(run).collect()
    }
}

impl Runner for JavaScript {
    fn name(&self) -> &'static str {
        self.tool.name()
    }

    fn command_for_one_file(&self) -> Option<String> {
        let [(tool, call)] = self.calls.as_slice() else { return None };
        // The project's own patterns would add their files to this one.
        let is_pattern = |at: usize| {
            let follows_a_flag = at.checked_sub(1).and_then(|it| call.args.get(it));
            let is_value =
                follows_a_flag.is_some_and(|it| it.0.starts_with('-') && it.0 != "--test");
            !is_value
                && call
                    .args
                    .get(at)
                    .is_some_and(|it| !it.0.starts_with('-') && it.0.contains(['*', '/']))
        };
        let args = (0..).zip(&call.args).filter(|(at, _)| !is_pattern(*at));
        let args = args.map(|(_, word)| word.clone()).collect();
        Some(format!("{} FILE", self.line_of(*tool, &Call { args, ..call.clone() })))
    }

    fn command_line(&self) -> String {
        let lines = self.calls.iter().map(|(tool, call)| self.line_of(*tool, call));
        lines.collect::<Vec<_>>().join(" && ")
    }

    fn build_step(&self) -> Option<String> {
        self.package.build_step(&self.build)
    }

    fn other_tests(&self) -> Vec<String> {
        self.other_tests.clone()
    }

    fn run(&self, request: &Request) -> Result<SuiteRun> {
        let wanted = Wanted::of(request.selection, &self.package.root);
        let reports = self.reports(request, &wanted, |_| Purpose::Results)?;
        let mut run = report::suite_run(reports, &self.modules, request.inspect);
        wanted.drop_filtered(&mut run.tests);
        Ok(run)
    }

    fn stand_by(&self, duty: &Duty) -> Result<Option<Box<dyn Standby + '_>>> {
        self.server(duty)
    }

    fn passes_plainly(&self, log: &Path) -> Result<Option<bool>> {
        let Some(line) = &self.plain else { return Ok(None) };
        session::process(self, line).run(log, self.timeout).map(has_passed)
    }

    fn coverage(&self, request: &Request) -> Result<Coverage> {
        let measurer = |tool: Tool| tool.coverage_tool(&self.package);
        if let Some(unavailable) = self.calls.iter().find_map(|(tool, _)| measurer(*tool).err()) {
            return Ok(unavailable);
        }
        let purpose = |tool| Purpose::Coverage(measurer(tool).unwrap_or_default());
        let wanted = Wanted::of(request.selection, &self.package.root);
        let reports = self.reports(request, &wanted, purpose)?;
        let Some(texts) = reports.iter().map(Report::lcov).collect::<Option<Vec<_>>>() else {
            let why = match report::suite_run(reports, &self.modules, false).ending {
                Ending::Finished => format!("{} wrote no coverage report", self.name()),
                Ending::TimedOut => "the tests ran out of time under coverage".to_owned(),
                Ending::Unsound(why) => why,
            };
            return Ok(Coverage::Unavailable { why, remedy: "read the runner's log".to_owned() });
        };
        Ok(Coverage::Measured(lcov::parse(&texts.concat(), &self.package.root)))
    }

    fn settings(&self, path: &str, text: &str) -> Option<String> {
        self.settings.part_of(path, text)
    }
}
