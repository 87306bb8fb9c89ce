//! pytest, which also runs unittest suites and doctests.

mod bytecode;
mod interpreter;
mod plugin;
mod report;
mod settings;
mod standby;
#[cfg(test)]
mod tests;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::config::TestConfig;
use crate::domain::{Coverage, Ending, SuiteRun};
use crate::error::{Cannot, Error, Result};
use crate::harness::command::require_own_status;
use crate::harness::formats::lcov;
use crate::harness::launch::{Call, Launcher, has_passed, with_variables};
use crate::harness::standby::{Duty, Standby};
use crate::harness::{Request, Runner, RunnerKind, Site};
use crate::process::{Exit, Process};
use crate::text;
use interpreter::{Interpreter, Variables};
use plugin::{Plugin, Purpose};
use settings::Settings;

pub const KIND: RunnerKind = RunnerKind {
    name: settings::NAME,
    detect: settings::detect,
    open: |site, _| Ok(Box::new(Pytest::open(site, &Variables::current())?)),
};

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

struct Pytest {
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
    Python(Interpreter),
    /// The plugin comes in through the environment, so this may be `make test` or a script.
    Shell(String),
}

impl Pytest {
    fn open(site: &Site, variables: &Variables) -> Result<Self> {
        let mut folders: Vec<_> = env::split_paths(&variables.path).collect();
        let launch = match &site.config.command {
            Some(command) => {
                require_own_status(command)?;
                folders
                    .extend(interpreter::environment(site, variables).map(|env| env.join("bin")));
                Launch::Shell(command.clone())
            }
            None => {
                let python = Interpreter::find(site, variables)?;
                folders.splice(..0, python.scripts.clone());
                Launch::Python(python)
            }
        };
        let mut config = site.config.clone();
        config.paths.extend(settings::test_paths(site.root));
        Ok(Self {
            root: site.root.to_owned(),
            top: site.top.to_owned(),
            origin: site.origin.map(|path| path.canonicalize().unwrap_or(path.to_owned())),
            cache: site.cache.to_owned(),
            bytecode: variables.bytecode.clone().unwrap_or_else(|| site.cache.join("pycache")),
            config,
            launch,
            path: env::join_paths(folders).unwrap_or_else(|_| variables.path.clone()),
            settings: Settings::read(site),
        })
    }

    fn execute(&self, request: &Request, purpose: Purpose) -> Result<SuiteRun> {
        let plugin = Plugin::write(self, request, purpose)?;
        let process = self.process(&plugin, &[plugin.launcher.as_os_str()]);
        let process = process.env("PYTEST_ADDOPTS", format!("-p {}.hooks", plugin.package));
        let Call { exit, out, .. } = self.start(process, &plugin, request)?;
        if !plugin.report.exists() && exit != Exit::TimedOut {
            self.explain_silence(&plugin, exit, &out)?;
        }
        Ok(report::read(&plugin.report, exit, &out))
    }

    fn start(&self, process: Process, plugin: &Plugin, request: &Request) -> Result<Call> {
        bytecode::forget(&self.bytecode, &self.top)?;
        let call = Launcher::new(request, self.config.timeout).run(process);
        bytecode::forget(&self.bytecode, &plugin.home)?;
        call
    }

    /// `arguments` are for Python, where no command is configured.
    fn process(&self, plugin: &Plugin, arguments: &[&OsStr]) -> Process {
        let process = match &self.launch {
            Launch::Python(python) => Process::new(&python.program, &self.root).args(arguments),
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
        let said = text::tail_of_file(log, 400);
        let hint = if said.contains(&format!("{}.hooks", plugin.package)) {
            "let the test command add to PYTHONPATH instead of replacing it"
        } else if exit == Exit::Code(127) || said.contains("No module named pytest") {
            "install pytest with `python -m pip install pytest`, or fix `command` under [test]"
        } else {
            return Ok(());
        };
        Err(Error::broken(format!("`{}` cannot start pytest: {said}", self.command_line()), hint))
    }
}

impl Runner for Pytest {
    fn name(&self) -> &'static str {
        KIND.name
    }

    fn command_for_one_file(&self) -> Option<String> {
        let line = self.command_line();
        line.split(' ').any(|word| word.ends_with("pytest")).then(|| format!("{line} FILE"))
    }

    fn command_line(&self) -> String {
        match &self.launch {
            Launch::Python(python) => format!("{} -m pytest", python.shown),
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
            let process = self.process(&plugin, &["-m", "pytest"].map(OsStr::new));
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
                Launch::Python(python) => python.install("coverage"),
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
