//! Finds the Python that the project's owner would run the tests with.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::framework::Framework;
use crate::error::{Error, Result};
use crate::harness::{Site, files, launch, lines, shell};
use crate::process::Process;

const OLDEST_PYTEST: u32 = 7;
const PATIENCE: Duration = Duration::from_secs(60);

/// The variables that point to an environment.
#[derive(Default)]
pub struct Variables {
    pub path: OsString,
    pub virtual_env: Option<PathBuf>,
    pub uv_environment: Option<PathBuf>,
    /// Where the user has Python keep its bytecode.
    pub bytecode: Option<PathBuf>,
}

impl Variables {
    pub fn current() -> Self {
        let folder = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        Self {
            path: env::var_os("PATH").unwrap_or_default(),
            virtual_env: folder("VIRTUAL_ENV"),
            uv_environment: folder("UV_PROJECT_ENVIRONMENT"),
            bytecode: folder("PYTHONPYCACHEPREFIX").filter(|path| path.is_absolute()),
        }
    }

    fn which(&self, program: impl AsRef<OsStr>, root: &Path) -> Option<PathBuf> {
        which::which_in(program, Some(&self.path), root).ok()
    }
}

pub struct Interpreter {
    pub program: PathBuf,
    /// As typed in the project root.
    pub shown: String,
    /// The `bin` folder of the project's environment, if it has one.
    pub scripts: Option<PathBuf>,
    installer: String,
}

impl Interpreter {
    pub fn find(site: &Site, variables: &Variables, framework: Framework) -> Result<Self> {
        let scripts = environment(site, variables).map(|folder| folder.join("bin"));
        let candidates = match &scripts {
            Some(folder) => vec![folder.join("python")],
            None => on_path(site.root, variables, framework),
        };
        let describe = |program: &Path| Self::new(program, scripts.clone(), site);
        for candidate in &candidates {
            let probe = Process::new(candidate, site.root).args(["-B", "-c", &probe(framework)]);
            let said = launch::ask(probe, PATIENCE)?.unwrap_or_default();
            let last = said.lines().last().unwrap_or_default();
            let Some((version, program)) = last.split_once(' ') else { continue };
            let python = describe(Path::new(program));
            let major = version.split('.').next().and_then(|major| major.parse::<u32>().ok());
            if framework == Framework::Pytest && major.is_some_and(|major| major < OLDEST_PYTEST) {
                let hint =
                    format!("run `{}`", python.install(&format!("'pytest>={OLDEST_PYTEST}'")));
                return Err(Error::bad_input(format!("pytest {version} is too old"), hint));
            }
            return Ok(python);
        }
        let (python, name) = (candidates.first().map(|it| describe(it)), framework.name());
        let Some(python) = python.filter(|_| framework != Framework::Unittest) else {
            let mut hint = "install Python 3.8 or later".to_owned();
            if framework != Framework::Unittest {
                hint += &format!(", then run `python3 -m pip install {name}`");
            }
            return Err(Error::bad_input("found no Python for this project", hint));
        };
        let message = format!("{name} is not installed for {}", python.shown);
        Err(Error::bad_input(message, format!("run `{}`", python.install(name))))
    }

    fn new(program: &Path, scripts: Option<PathBuf>, site: &Site) -> Self {
        let above = site.root.parent().filter(|it| it.starts_with(site.top));
        let from_above = || Some(Path::new("..").join(program.strip_prefix(above?).ok()?));
        let shown = program.strip_prefix(site.root).map(Path::to_owned).ok().or_else(from_above);
        let shown = shell::quote(&shown.as_deref().unwrap_or(program).to_string_lossy());
        let made_by_uv = scripts
            .as_ref()
            .is_some_and(|bin| files::text(bin.with_file_name("pyvenv.cfg")).contains("\nuv ="));
        let installer = if folders(site).any(|folder| folder.join("uv.lock").exists()) {
            "uv add --dev".into()
        } else if uses_poetry(site.root) {
            "poetry add --group dev".into()
        } else if made_by_uv {
            format!("uv pip install --python {shown}")
        } else {
            format!("{shown} -m pip install")
        };
        Self { program: program.to_owned(), shown, scripts, installer }
    }

    pub fn install(&self, package: &str) -> String {
        format!("{} {package}", self.installer)
    }
}

/// A program that prints the framework's version and the real interpreter, which may be behind a shim.
fn probe(framework: Framework) -> String {
    let (module, version) = match framework {
        Framework::Pytest => ("_pytest", "_pytest.__version__"),
        Framework::Unittest => ("sys", "sys.version_info[0]"),
        Framework::Django => ("django", "django.__version__"),
    };
    format!(
        "import sys; sys.path = [p for p in sys.path if p]; import {module}; \
         print({version}, sys.executable)"
    )
}

/// The project's virtual environment. Looking for it creates and changes nothing.
pub fn environment(site: &Site, variables: &Variables) -> Option<PathBuf> {
    let is_environment = |folder: &PathBuf| folder.join("bin/python").exists();
    let named = |names: Vec<PathBuf>| {
        folders(site).flat_map(move |folder| names.clone().into_iter().map(move |n| folder.join(n)))
    };
    // An active environment in the checkout has its counterpart in the copy.
    let active = variables.virtual_env.as_ref().and_then(|it| it.strip_prefix(site.origin?).ok());
    named(vec![".venv".into(), "venv".into()])
        .chain(active.map(|inside| site.top.join(inside)))
        .chain(variables.virtual_env.clone())
        .chain(named(variables.uv_environment.iter().cloned().collect()))
        .find(is_environment)
        .or_else(|| poetry_environment(site, variables).filter(is_environment))
}

/// From the project root up to the top, then the same in the user's checkout.
fn folders<'a>(site: &'a Site) -> impl Iterator<Item = PathBuf> + 'a {
    let inner = site.root.strip_prefix(site.top).unwrap_or(Path::new(""));
    let tops = [site.top].into_iter().chain(site.origin);
    tops.flat_map(move |top| inner.ancestors().map(move |folder| top.join(folder)))
}

fn uses_poetry(root: &Path) -> bool {
    root.join("poetry.lock").exists()
        || lines::of(&root.join("pyproject.toml")).any(|line| line.starts_with("[tool.poetry"))
}

fn poetry_environment(site: &Site, variables: &Variables) -> Option<PathBuf> {
    let poetry = variables.which("poetry", site.root).filter(|_| uses_poetry(site.root))?;
    // Poetry names an environment after the project's path.
    let root = site.origin.unwrap_or(site.top).join(site.root.strip_prefix(site.top).ok()?);
    let ask = Process::new(poetry, &root).args(["env", "info", "--path"]);
    Some(launch::ask(ask, PATIENCE).ok()??.trim().into())
}

/// The interpreter of the `pytest` script first: pipx and the like give it one of its own.
fn on_path(root: &Path, variables: &Variables, framework: Framework) -> Vec<PathBuf> {
    let script = variables.which("pytest", root).filter(|_| framework == Framework::Pytest);
    let script = script.and_then(|script| script.canonicalize().ok());
    let shebang = script.as_deref().and_then(|script| lines::of(script).next());
    let named = shebang.and_then(|line| Some(line.strip_prefix("#!")?.split(' ').next()?.into()));
    let named = named.filter(|program: &PathBuf| {
        program.file_name().is_some_and(|name| name.to_string_lossy().starts_with("py"))
    });
    let beside = script.map(|script| script.with_file_name("python"));
    let plain = ["python3", "python"].map(|name| variables.which(name, root));
    [named, beside].into_iter().chain(plain).flatten().filter(|path| path.exists()).collect()
}
