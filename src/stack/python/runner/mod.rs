//! pytest, unittest and Django. All three report through the Python package in `plugin/`.

mod bytecode;
mod detect;
mod framework;
mod interpreter;
mod plugin;
mod report;
mod settings;
mod standby;
#[cfg(test)]
mod tests;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::config::TestConfig;
use crate::domain::{Coverage, Ending, SuiteRun};
use crate::error::{Cannot, Error, Result};
use crate::harness::command::require_own_status;
use crate::harness::formats::lcov;
use crate::harness::launch::{Call, Launcher, has_passed, with_variables};
use crate::harness::standby::{Duty, Standby};
use crate::harness::{Registry, Request, Runner, RunnerKind, Site};
use crate::process::{Exit, Process};
use crate::text;
use framework::{Framework, Start};
use interpreter::{Interpreter, Variables};
use plugin::{Plugin, Purpose};
use settings::Settings;

pub const KINDS: &[RunnerKind] = &[
    RunnerKind {
        name: Framework::Pytest.name(),
        detect: |site, registry| is_detected(Framework::Pytest, site, registry),
        open: |site, _| open(Framework::Pytest, site),
    },
    RunnerKind {
        name: Framework::Django.name(),
        detect: |site, registry| is_detected(Framework::Django, site, registry),
        open: |site, _| open(Framework::Django, site),
    },
    RunnerKind {
        name: Framework::Unittest.name(),
        detect: |site, registry| is_detected(Framework::Unittest, site, registry),
        open: |site, _| open(Framework::Unittest, site),
    },
];

fn is_detected(framework: Framework, site: &Site, registry: Registry) -> bool {
    detect::framework(site, registry, &Variables::current()) == Some(framework)
}

fn open(framework: Framework, site: &Site) -> Result<Box<dyn Runner>> {
    Ok(Box::new(PythonRunner::open(framework, site, &Variables::current())?))
}

/// Each would add options, drop `assert` statements or slow every start.
const UNSET: &[&str] =
    &["PYTHONOPTIMIZE", "PYTHONINSPECT", "PYTHONDONTWRITEBYTECODE", "PYTEST_XDIST_WORKER"];

/// The project's virtual environment, if it lies outside the site, and the name for its copy.
pub fn outside_environment(site: &Site) -> Option<(PathBuf, &'static str)> {
    const NAME: &str = ".venv";
    if site.root.join(NAME).symlink_metadata().is_ok() {
        return None;
    }
    let folder = interpreter::environment(site, &Variables::current())?;
    let is_outside = !folder.starts_with(site.top) && !site.top.starts_with(&folder);
    (is_outside && folder.is_absolute() && folder.join("pyvenv.cfg").exists())
        .then_some((folder, NAME))
}

struct PythonRunner {
    framework: Framework,
    root: PathBuf,
    top: PathBuf,
    origin: Option<PathBuf>,
    cache: PathBuf,
    bytecode: PathBuf,
    config: TestConfig,
    launch: Launch,
    /// `PATH` for the tests, with the scripts of the project's environment on it.
    path: OsString,
    settings: Settings,
}

enum Launch {
    Python(Interpreter, Start),
    /// The plugin comes in through the environment, so this may be `make test` or a script.
    Shell(String),
}

impl PythonRunner {
    fn open(framework: Framework, site: &Site, variables: &Variables) -> Result<Self> {
        let mut folders: Vec<_> = env::split_paths(&variables.path).collect();
        let launch = match &site.config.command {
            Some(command) => {
                require_own_status(command)?;
                folders
                    .extend(interpreter::environment(site, variables).map(|env| env.join("bin")));
                Launch::Shell(command.clone())
            }
            None => {
                let start = framework.start(site)?;
                let root = &site.root.join(&start.folder);
                let python = Interpreter::find(&Site { root, ..*site }, variables, framework)?;
                folders.splice(..0, python.scripts.clone());
                Launch::Python(python, start)
            }
        };
        let mut config = site.config.clone();
        config.paths.extend(match framework {
            Framework::Pytest => settings::test_paths(site.root),
            Framework::Unittest | Framework::Django => detect::oddly_named_tests(site.root),
        });
        Ok(Self {
            framework,
            root: site.root.to_owned(),
            top: site.top.to_owned(),
            origin: site.origin.map(|path| path.canonicalize().unwrap_or(path.to_owned())),
            cache: site.cache.to_owned(),
            bytecode: bytecode::folder(variables.bytecode.as_deref(), site.cache),
            config,
            launch,
            path: env::join_paths(folders).unwrap_or_else(|_| variables.path.clone()),
            settings: Settings::read(site, framework),
        })
    }

    fn execute(&self, request: &Request, purpose: Purpose) -> Result<SuiteRun> {
        let plugin = Plugin::write(self, request, purpose)?;
        let process = self.plugged_in(&plugin, "hooks");
        let Call { exit, out, .. } = self.start(process, &plugin, request)?;
        if !plugin.report.exists() && exit != Exit::TimedOut {
            self.explain_silence(&plugin, exit, &out)?;
        }
        Ok(report::read(self.framework.name(), &plugin.report, exit, &out))
    }

    fn start(&self, process: Process, plugin: &Plugin, request: &Request) -> Result<Call> {
        bytecode::forget(&self.bytecode, &self.top)?;
        let call = Launcher::new(request, self.config.timeout).run(process);
        bytecode::forget(&self.bytecode, &plugin.home)?;
        call
    }

    /// The test command with the plugin in it. `module` is the part of it that pytest is to load.
    fn plugged_in(&self, plugin: &Plugin, module: &str) -> Process {
        match self.framework {
            Framework::Pytest => self
                .process(plugin, Some(&plugin.launcher))
                .env("PYTEST_ADDOPTS", format!("-p {}.{module}", plugin.package)),
            Framework::Unittest | Framework::Django => {
                self.process(plugin, None).env("PROVEGREEN_UNITTEST", "1")
            }
        }
    }

    /// `script` takes the place of Python's arguments, where no command is configured.
    fn process(&self, plugin: &Plugin, script: Option<&Path>) -> Process {
        let process = match &self.launch {
            Launch::Python(python, start) => {
                let process = Process::new(&python.program, &self.root.join(&start.folder));
                match script {
                    Some(script) => process.args([script]),
                    None => process.args(&start.arguments),
                }
            }
            Launch::Shell(command) => {
                let command = command.replace("PYTHONPATH=", "PYTHONPATH=\"$PYTHONPATH\":");
                Process::shell(&command, &self.root)
            }
        };
        let mut imports = plugin.home.clone().into_os_string();
        if let Some(inherited) = env::var_os("PYTHONPATH").filter(|path| !path.is_empty()) {
            imports.extend([":".into(), inherited]);
        }
        with_variables(process, UNSET, &[("UV_NO_SYNC", "1")])
            .env("PYTHONPATH", imports)
            .env("PYTHONPYCACHEPREFIX", &self.bytecode)
            .env("PATH", &self.path)
    }

    /// Fails where the plugin was never loaded for a reason that no change to the code would mend.
    fn explain_silence(&self, plugin: &Plugin, exit: Exit, log: &Path) -> Result<()> {
        let (said, name) = (text::tail_of_file(log, 400), self.framework.name());
        let is_missing = said.replace('\'', "").contains(&format!("No module named {name}"))
            || said.contains("Couldn't import Django");
        let hint = if said.contains(&format!("{}.hooks", plugin.package)) {
            "let the test command add to PYTHONPATH instead of replacing it".to_owned()
        } else if self.framework != Framework::Unittest && (is_missing || exit == Exit::Code(127)) {
            format!(
                "install {name} with `python -m pip install {name}`, or fix `command` under [test]"
            )
        } else if exit == Exit::Code(127) {
            "fix `command` under [test]".to_owned()
        } else {
            return Ok(());
        };
        Err(Error::broken(format!("`{}` cannot start {name}: {said}", self.command_line()), hint))
    }
}

impl Runner for PythonRunner {
    fn name(&self) -> &'static str {
        self.framework.name()
    }

    fn command_for_one_file(&self) -> Option<String> {
        self.framework.command_for_one_file(&self.command_line())
    }

    fn command_line(&self) -> String {
        match &self.launch {
            Launch::Python(python, start) => start.line(&python.shown),
            Launch::Shell(command) => command.clone(),
        }
    }

    fn test_paths(&self) -> &[String] {
        &self.config.paths
    }

    fn run(&self, request: &Request) -> Result<SuiteRun> {
        self.execute(request, Purpose::Results)
    }

    fn stand_by(&self, duty: &Duty) -> Result<Option<Box<dyn Standby + '_>>> {
        self.forks(duty).map(Some)
    }

    fn passes_plainly(&self, log: &Path) -> Result<Option<bool>> {
        Request::for_all(&self.cache, log, |request| {
            let plugin = Plugin::write(self, request, Purpose::Plain)?;
            let process = self.process(&plugin, None);
            let exit = self.start(process, &plugin, request)?.exit;
            // A plain run writes there only if it has imported some other copy of the project.
            Ok(has_passed(exit).filter(|_| !plugin.report.exists()))
        })
    }

    fn coverage(&self, request: &Request) -> Result<Coverage> {
        let rc = request.scratch.join("coveragerc");
        fs::write(&rc, plugin::coverage_settings(&self.root, request.scratch))
            .cannot("write", &rc)?;
        let run = self.execute(request, Purpose::Coverage(&rc))?;
        let Some(python) = report::measuring_python(&Plugin::report_in(request.scratch)) else {
            let remedy = match &self.launch {
                Launch::Python(python, _) => python.install("coverage"),
                Launch::Shell(_) => "python -m pip install coverage".into(),
            };
            return Ok(Coverage::unavailable("coverage.py is not installed", remedy));
        };
        if run.ending != Ending::Finished {
            let remedy = format!("make `{}` run to its end", self.command_line());
            return Ok(Coverage::unavailable("the tests did not finish under coverage.py", remedy));
        }
        let report = request.scratch.join("coverage.lcov");
        Process::new(python, request.scratch)
            .args(["-c", include_str!("plugin/export.py")])
            .args([&rc, &report])
            .env("PYTHONPYCACHEPREFIX", &self.bytecode)
            .run(request.log, self.config.timeout)?;
        match fs::read_to_string(&report) {
            Ok(text) => Ok(Coverage::Measured(lcov::parse(&text, &self.root))),
            Err(_) => Ok(Coverage::unavailable(
                format!("coverage.py wrote no report: {}", text::tail_of_file(request.log, 200)),
                "check that coverage.py is version 6.3 or later",
            )),
        }
    }

    fn settings(&self, path: &str, text: &str) -> Option<String> {
        self.settings.of(path, text)
    }
}
