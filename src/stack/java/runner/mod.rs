//! Maven and Gradle.

mod compiler;
mod gradle;
mod maven;
mod results;
mod selection;
mod settings;
mod stash;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::config::TestConfig;
use crate::domain::{Coverage, Ending, SuiteRun};
use crate::error::{Error, Result};
use crate::harness::command::require_own_status;
use crate::harness::formats::{self, jacoco};
use crate::harness::launch::{Call, Launcher, has_passed, with_arguments};
use crate::harness::{Registry, Request, Runner, RunnerKind, Site, files, shell};
use crate::paths;
use crate::stack::common::command_files;
use crate::stack::common::own_files::own_files;

pub const MAVEN: RunnerKind = RunnerKind {
    name: "maven",
    detect: |site, _| detect(site, &maven::TOOL),
    open: |site, registry| Ok(Box::new(Java::open(site, &maven::TOOL, registry)?)),
};
pub const GRADLE: RunnerKind = RunnerKind {
    name: "gradle",
    detect: |site, _| detect(site, &gradle::TOOL),
    open: |site, registry| Ok(Box::new(Java::open(site, &gradle::TOOL, registry)?)),
};

struct Tool {
    /// The arguments that run the tests of one class.
    one_class: &'static str,
    name: &'static str,
    program: &'static str,
    wrapper: &'static str,
    manifests: &'static [&'static str],
    /// What a person gives the tool to run all tests of the project in this folder.
    usual_goal: fn(&Path) -> &'static str,
    build: fn(&Build) -> Result<Built>,
    /// Runs the tests with only those options that keep earlier builds out of it.
    build_plainly: fn(&Build) -> Result<Call>,
}

/// One start of the build tool.
struct Build<'a> {
    java: &'a Java,
    request: &'a Request<'a>,
    /// The project's own files.
    files: &'a [String],
    with_coverage: bool,
}

struct Built {
    call: Call,
    results: Result<Vec<formats::Report>, String>,
    /// JaCoCo's reports.
    coverage: Vec<String>,
}

impl Tool {
    fn is_named_by(&self, word: &str) -> bool {
        [self.program, self.wrapper].contains(&paths::file_name(word))
    }
}

fn detect(site: &Site, tool: &Tool) -> bool {
    match &site.config.command {
        Some(command) => command.split_whitespace().any(|word| tool.is_named_by(word)),
        None => tool.manifests.iter().any(|name| site.root.join(name).is_file()),
    }
}

struct Java {
    tool: &'static Tool,
    root: PathBuf,
    cache: PathBuf,
    registry: Registry,
    line: String,
    config: TestConfig,
    /// The scripts that the command reads.
    scripts: BTreeSet<String>,
}

impl Java {
    fn open(site: &Site, tool: &'static Tool, registry: Registry) -> Result<Self> {
        let goal = || (tool.usual_goal)(site.root);
        let line = match (&site.config.command, wrapper(site, tool)) {
            (Some(command), _) => command.clone(),
            (None, Some(wrapper)) => format!("{wrapper} {}", goal()),
            (None, None) if which::which(tool.program).is_ok() => {
                format!("{} {}", tool.program, goal())
            }
            (None, None) => {
                let Tool { name, program, wrapper, .. } = tool;
                let hint = format!("install {name} and a JDK, or commit the `{wrapper}` wrapper");
                return Err(Error::bad_input(format!("{program} is not on PATH"), hint));
            }
        };
        require_own_status(&line)?;
        let mut scripts = command_files::files_named_by(&line, site.root);
        scripts.retain(|path| !tool.manifests.iter().any(|name| path.ends_with(name)));
        let (root, cache) = (site.root.to_owned(), site.cache.to_owned());
        Ok(Self { tool, root, cache, registry, line, config: site.config.clone(), scripts })
    }

    fn read_coverage(
        &self,
        run: &SuiteRun,
        reports: &[String],
        files: &[String],
    ) -> Result<formats::Covered, String> {
        match (&run.ending, run.load_errors.first()) {
            (Ending::Unsound(why), _) => return Err(why.clone()),
            (Ending::TimedOut, _) => return Err("the tests ran out of time".into()),
            (_, Some(error)) if run.tests.is_empty() => return Err(error.failure.summary()),
            _ if reports.is_empty() => return Err("JaCoCo wrote no report".into()),
            _ => {}
        }
        let folders = source_folders(files, self.registry);
        let parts = reports.iter().map(|text| jacoco::parse(text, &self.root, &folders));
        let parts: Result<Vec<_>, _> = parts.collect();
        parts.map(formats::merged).map_err(|why| format!("JaCoCo's report {why}"))
    }
}

impl Build<'_> {
    /// What the tests did, and JaCoCo's reports.
    fn run(&self) -> Result<(SuiteRun, Vec<String>)> {
        let Built { call, results, coverage } = (self.java.tool.build)(self)?;
        Ok((results::suite_run(self, &call, results), coverage))
    }

    fn passes_plainly(&self) -> Result<Option<bool>> {
        let call = (self.java.tool.build_plainly)(self)?;
        // A build can be set to succeed although tests fail.
        Ok(has_passed(call.exit).map(|passed| passed && !results::tells_of_failures(&call.out)))
    }

    fn start(&self, line: &str, arguments: &[String]) -> Result<Call> {
        let process = with_arguments(line, &self.java.root).args(arguments);
        Launcher::new(self.request, self.java.config.timeout).run(process)
    }
}

/// The wrapper script of the project or of the build around it, as a command.
fn wrapper(site: &Site, tool: &Tool) -> Option<String> {
    let mut folders = files::folders_up(site.root, site.top);
    let steps_up = folders.position(|folder| folder.join(tool.wrapper).is_file())?;
    let folder = if steps_up == 0 { "./".to_owned() } else { "../".repeat(steps_up) };
    let path = format!("{folder}{}", tool.wrapper);
    // A wrapper that was committed on Windows is not executable.
    let is_executable = which::which(site.root.join(&path)).is_ok();
    Some(if is_executable { path } else { format!("sh {path}") })
}

/// The folders in which the code's packages may start.
fn source_folders(files: &[String], registry: Registry) -> Vec<String> {
    let code = files.iter().filter(|path| (registry.is_code)(path));
    let folders = code.flat_map(|path| Path::new(path).ancestors()).filter(|folder| {
        ["java", "kotlin", "groovy", "scala", "src"].iter().any(|name| folder.ends_with(name))
    });
    let folders: BTreeSet<_> = folders.filter_map(Path::to_str).map(String::from).collect();
    folders.into_iter().collect()
}

impl Runner for Java {
    fn name(&self) -> &'static str {
        self.tool.name
    }

    fn command_for_one_file(&self) -> Option<String> {
        self.config.command.is_none().then(|| {
            let program = self.line.split(' ').next().unwrap_or_default();
            format!("{program} {}", self.tool.one_class)
        })
    }

    fn command_line(&self) -> String {
        self.line.clone()
    }

    fn run(&self, request: &Request) -> Result<SuiteRun> {
        let files = own_files(&self.root);
        Ok(Build { java: self, request, files: &files, with_coverage: false }.run()?.0)
    }

    fn passes_plainly(&self, log: &Path) -> Result<Option<bool>> {
        let files = own_files(&self.root);
        Request::for_all(&self.cache, log, |request| {
            Build { java: self, request, files: &files, with_coverage: false }.passes_plainly()
        })
    }

    fn coverage(&self, request: &Request) -> Result<Coverage> {
        let files = own_files(&self.root);
        let (run, reports) =
            Build { java: self, request, files: &files, with_coverage: true }.run()?;
        let remedy = "add JaCoCo's plugin to the build, in a version that knows your JDK; \
                      with Maven, an `argLine` has to keep `@{argLine}`";
        let unavailable = |why| Coverage::Unavailable { why, remedy: remedy.into() };
        Ok(self.read_coverage(&run, &reports, &files).map_or_else(unavailable, Coverage::Measured))
    }

    fn settings(&self, path: &str, text: &str) -> Option<String> {
        let of_script = || self.scripts.contains(path).then(|| shell::without_layout(text));
        settings::of(path, text).or_else(of_script)
    }
}
