//! A workspace whose packages each start a runner of their own. Each is one suite.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::members::{self, FanOut};
use super::package::{self, Package};
use super::plan::Plan;
use super::settings::Settings;
use crate::config::TestConfig;
use crate::domain::{Cause, Coverage, Failure, LoadError, SuiteRun};
use crate::error::{Error, ErrorKind, Result};
use crate::harness::shell::{self, Step};
use crate::harness::standby::{Duty, Standby};
use crate::harness::{Registry, Request, Runner, RunnerKind, Site, mixed};
use crate::pattern::{is_named, is_one_of};

pub const KIND: RunnerKind = RunnerKind {
    name: "workspaces",
    detect: |site, _| !scripts(site).is_empty(),
    open: |site, registry| Ok(Box::new(Workspace::open(site, registry)?)),
};

/// The folder of each package that the test command reaches, with the command for its tests.
fn scripts(site: &Site) -> BTreeMap<String, String> {
    let (root, command) = (Package::at(site.root), site.config.command.as_deref());
    let mut fan_outs = Plan::of(&root, command).fan_outs;
    let is_unsaid = command.is_none()
        && package::script(&root.manifest, "test").is_none_or(is_placeholder)
        && !root.entries().any(|name| is_named("vitest.* jest.* .mocharc.*", &name));
    fan_outs.extend(is_unsaid.then(FanOut::to_all));
    let of_member = |folder: String| {
        let member = Package::at(&site.root.join(&folder));
        let is_there = |name: &&str| {
            package::script(&member.manifest, name).is_some_and(|script| !is_placeholder(script))
        };
        let asked = fan_outs
            .iter()
            .filter(|it| it.reaches(&folder, &member))
            .flat_map(FanOut::test_scripts);
        let calls: Vec<_> = asked.filter(is_there).map(|name| format!("npm run {name}")).collect();
        (!calls.is_empty()).then(|| (folder, calls.join(" && ")))
    };
    let folders = if fan_outs.is_empty() { Vec::new() } else { members::folders(&root) };
    folders.into_iter().filter_map(of_member).collect()
}

fn is_placeholder(script: &str) -> bool {
    let is_idle = |step: &Step| {
        step.words.first().is_some_and(|it| is_one_of(&it.0, "echo exit true"))
            && !step.text.contains(" | ")
    };
    shell::steps(script).iter().all(is_idle)
}

struct Workspace {
    root: PathBuf,
    top: PathBuf,
    origin: Option<PathBuf>,
    cache: PathBuf,
    config: TestConfig,
    registry: Registry,
    /// The packages that had tests at the start, and their runners as they were set up then.
    known: Vec<String>,
    suites: Box<dyn Runner>,
    list: &'static str,
    settings: Settings,
    build: Option<String>,
    other_tests: Vec<String>,
}

impl Workspace {
    fn open(site: &Site, registry: Registry) -> Result<Self> {
        let (root, command) = (Package::at(site.root), site.config.command.as_deref());
        let (mut scripts, plan) = (scripts(site), Plan::of(&root, command));
        if scripts.is_empty() {
            let hint = "list the packages under `workspaces`, and give each a `test` script";
            return Err(Error::bad_input("no package of a workspace has tests", hint));
        }
        plan.require_whole()?;
        let known = scripts.keys().cloned().collect();
        let has_own_tests = !plan.calls.is_empty();
        scripts
            .extend(has_own_tests.then(|| (String::new(), command.unwrap_or("npm test").into())));
        Ok(Self {
            root: site.root.to_owned(),
            top: site.top.to_owned(),
            origin: site.origin.map(PathBuf::from),
            cache: site.cache.to_owned(),
            config: site.config.clone(),
            registry,
            known,
            suites: open_suites(site, scripts, registry)?,
            list: members::list_of(&root),
            settings: Settings::of(&root, &[], command),
            build: root.build_step(&plan.build).filter(|_| !has_own_tests),
            other_tests: if has_own_tests { Vec::new() } else { plan.other_test_commands(&root) },
        })
    }

    /// The runner for the packages that have gained tests since the start.
    fn newcomers(&self) -> Result<Option<Box<dyn Runner>>> {
        let Self { root, top, origin, cache, config, .. } = self;
        let site = Site { root, top, origin: origin.as_deref(), cache, config };
        let mut scripts = scripts(&site);
        scripts.retain(|folder, _| !self.known.contains(folder));
        (!scripts.is_empty()).then(|| open_suites(&site, scripts, self.registry)).transpose()
    }
}

fn open_suites(
    site: &Site,
    scripts: BTreeMap<String, String>,
    registry: Registry,
) -> Result<Box<dyn Runner>> {
    let plain = TestConfig { timeout: site.config.timeout, ..TestConfig::default() };
    let suite = |(folder, command): (String, String)| {
        let plan = Plan::of(&Package::at(&site.root.join(&folder)), Some(&command));
        let Some((tool, _)) = plan.calls.first() else {
            let message =
                format!("`{command}` in {folder} starts no test runner that provegreen knows");
            let hint = "leave that package out with a filter in `command` under [test], \
                        or give each package a table under [test.suites]";
            return Err(Error::bad_input(message, hint));
        };
        let name = if folder.is_empty() { "root".to_owned() } else { folder.clone() };
        let (runner, command, root) = (Some(tool.name().into()), Some(command), Some(folder));
        Ok((name, TestConfig { runner, command, root, ..plain.clone() }))
    };
    let suites = scripts.into_iter().map(suite).collect::<Result<_>>()?;
    mixed::open(&Site { config: &TestConfig { suites, ..plain }, ..*site }, registry)
}

impl Runner for Workspace {
    fn name(&self) -> &'static str {
        KIND.name
    }

    fn command_line(&self) -> String {
        self.suites.command_line()
    }

    fn command_for_one_file(&self) -> Option<String> {
        self.suites.command_for_one_file()
    }

    fn build_step(&self) -> Option<String> {
        self.build.clone()
    }

    fn other_tests(&self) -> Vec<String> {
        [self.other_tests.clone(), self.suites.other_tests()].concat()
    }

    fn builds_as_it_runs(&self) -> bool {
        self.suites.builds_as_it_runs()
    }

    fn run(&self, request: &Request) -> Result<SuiteRun> {
        let mut run = self.suites.run(request)?;
        match self.newcomers() {
            Ok(None) => {}
            Ok(Some(newcomers)) => run.absorb(newcomers.run(request)?),
            // A package that an agent has just set up wrongly is that agent's to mend.
            Err(error) if error.kind == ErrorKind::BadInput => {
                let failure = Failure { message: error.to_string(), ..Failure::default() };
                run.load_errors.push(LoadError { file: None, cause: Cause::Setup, failure });
            }
            Err(error) => return Err(error),
        }
        Ok(run)
    }

    fn stand_by(&self, duty: &Duty) -> Result<Option<Box<dyn Standby + '_>>> {
        self.suites.stand_by(duty)
    }

    fn passes_plainly(&self, log: &Path) -> Result<Option<bool>> {
        let known = self.suites.passes_plainly(log)?;
        match self.newcomers() {
            _ if known != Some(true) => Ok(known),
            Ok(None) => Ok(known),
            Ok(Some(newcomers)) => newcomers.passes_plainly(log),
            Err(error) if error.kind == ErrorKind::BadInput => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn coverage(&self, request: &Request) -> Result<Coverage> {
        let mut all = self.suites.coverage(request)?;
        if let Ok(Some(newcomers)) = self.newcomers() {
            all.absorb(newcomers.coverage(request)?);
        }
        Ok(all)
    }

    fn settings(&self, path: &str, text: &str) -> Option<String> {
        let globs = (path == self.list).then(|| members::globs_in(path, text));
        let is_dropped =
            |folder: &&String| globs.as_ref().is_some_and(|it| !members::is_listed(folder, it));
        let dropped = self.known.iter().filter(is_dropped).map(|it| format!("without {it}"));
        let parts = [self.settings.part_of(path, text), self.suites.settings(path, text)];
        parts.into_iter().flatten().chain(dropped).reduce(|all, part| all + "\n" + &part)
    }
}
