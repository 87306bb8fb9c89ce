//! One run: each test project that is needed is built and run on its own, into a folder of its own.

use std::fs;
use std::path::PathBuf;

use super::command::{self, Verb};
use super::locate::Sources;
use super::platform::{self, Launch};
use super::scope::Scope;
use super::solution::{Solution, files_under};
use super::{Dotnet, diagnostics, results};
use crate::domain::{Coverage, Ending, SuiteRun};
use crate::error::{Cannot, Result};
use crate::harness::formats::{self, Covered, Report, cobertura, trx};
use crate::harness::launch::{Launcher, has_passed};
use crate::harness::{Request, ids};
use crate::process::{Exit, Process};
use crate::{disk, text};

/// Where `build.props` has each project put its binaries.
const OUTPUT: &str = "bin/provegreen";

pub struct Session<'a> {
    dotnet: &'a Dotnet,
    request: &'a Request<'a>,
    solution: Solution,
    launcher: Launcher<'a>,
}

/// The end of one call of `dotnet`, and the folder that holds its reports.
struct Call {
    exit: Exit,
    folder: PathBuf,
    output: PathBuf,
}

impl<'a> Session<'a> {
    pub fn new(dotnet: &'a Dotnet, request: &'a Request<'a>) -> Result<Self> {
        let solution = Solution::read(&dotnet.root);
        let session =
            Self { dotnet, request, solution, launcher: Launcher::new(request, dotnet.timeout) };
        session.remove_binaries();
        let props = dotnet.cache.join("build.props");
        if disk::read(&props)?.as_deref() != Some(include_bytes!("build.props")) {
            disk::write(&props, include_bytes!("build.props"))?;
        }
        Ok(session)
    }

    pub fn run(&self) -> Result<SuiteRun> {
        let mut run = SuiteRun::default();
        for (launch, scope, sources) in self.plan() {
            for call in self.calls(launch, &scope, false)? {
                self.read(&call, launch, &sources, &mut run);
            }
        }
        Ok(SuiteRun { tests: ids::numbered(run.tests), ..run })
    }

    pub fn coverage(&self) -> Result<Coverage> {
        let mut covered = Covered::new();
        for (launch, scope, _) in self.plan() {
            let unavailable = |why: &str| {
                let why = format!("{} {why}", launch.project.name());
                Ok(Coverage::Unavailable { why, remedy: launch.coverage_remedy() })
            };
            if launch.measuring(self.request.scratch).is_none() {
                return unavailable("has nothing that collects coverage");
            }
            for call in self.calls(launch, &scope, true)? {
                let mut reports = call.files(".xml");
                reports.retain(|it| {
                    it.file_name().is_some_and(|it| it.to_string_lossy().contains("cobertura"))
                });
                if reports.is_empty() {
                    return unavailable("left no coverage report");
                }
                for report in reports {
                    match formats::read_with(&report, |it| cobertura::parse(it, &self.dotnet.root))
                    {
                        Ok(more) => covered = formats::merged([covered, more]),
                        Err(why) => {
                            return unavailable(&format!("left a coverage report that {why}"));
                        }
                    }
                }
            }
        }
        Ok(Coverage::Measured(covered))
    }

    /// An earlier build in the tree may be of other code, and is the user's. So only a tree that
    /// has none is built in the usual folders, which are removed afterwards.
    pub fn passes_plainly(&self) -> Result<Option<bool>> {
        let Dotnet { root, command_line, timeout, .. } = self.dotnet;
        let homes = self.solution.projects.iter().map(|project| root.join(project.folder()));
        let usual: Vec<_> = homes.flat_map(|home| [home.join("bin"), home.join("obj")]).collect();
        let process =
            command::quiet(Process::shell(command_line, root)).env("UseSharedCompilation", "false");
        if usual.iter().any(|folder| folder.symlink_metadata().is_ok()) {
            return self.building_apart(process).run(self.request.log, *timeout).map(has_passed);
        }
        let exit = process.run(self.request.log, *timeout);
        usual.iter().try_for_each(|folder| disk::remove_folder(folder))?;
        exit.map(has_passed)
    }

    fn building_apart(&self, process: Process) -> Process {
        process
            .env("CustomAfterDirectoryBuildProps", self.dotnet.cache.join("build.props"))
            .env("ProvegreenRoot", self.dotnet.root.join(""))
    }

    fn plan(&self) -> impl Iterator<Item = (Launch<'_>, Scope, Sources)> {
        let Self { dotnet, solution, request, .. } = self;
        dotnet.command.projects(solution).into_iter().filter_map(|project| {
            let sources = Sources::of(project, solution, &dotnet.root);
            let scope = Scope::of(request.selection, project, solution, &sources)?;
            // A second filter would replace the project's own, or widen it.
            let has_own = dotnet.command.has(platform::FILTERS)
                || project.property("VSTestTestCaseFilter").is_some();
            let launch = Launch::of(project, solution, dotnet.command.verb);
            Some((launch, if has_own { Scope::All } else { scope }, sources))
        })
    }

    fn calls(&self, launch: Launch, scope: &Scope, measures: bool) -> Result<Vec<Call>> {
        let frameworks = launch.target_frameworks();
        if frameworks.is_empty() || self.dotnet.command.has(&["-f", "--framework"]) {
            return Ok(vec![self.call(launch, scope, measures, &[])?]);
        }
        frameworks
            .iter()
            .map(|it| self.call(launch, scope, measures, &["--framework", it]))
            .collect()
    }

    fn call(
        &self,
        launch: Launch,
        scope: &Scope,
        measures: bool,
        options: &[&str],
    ) -> Result<Call> {
        let Dotnet { root, cache, command, sdk, compiler, .. } = self.dotnet;
        let folder = tempfile::tempdir_in(self.request.scratch)
            .cannot("write in", self.request.scratch)?
            .keep();
        let stamp = cache.join("restored").join(&launch.project.path);
        let fingerprint = format!("{:x} {:?}", self.solution.fingerprint(), command.options);
        let is_restored = disk::read(&stamp)?.as_deref() == Some(fingerprint.as_bytes());

        let mut arguments = launch.start(&root.join(&launch.project.path).to_string_lossy());
        arguments.extend(options.iter().map(|option| (*option).to_owned()));
        arguments.extend(command.options.clone());
        arguments.extend(is_restored.then(|| "--no-restore".to_owned()));
        arguments.extend((launch.verb == Verb::Run).then(|| "--".to_owned()));
        arguments.extend(launch.reporting(&folder));
        arguments.extend(launch.filtering(scope));
        arguments.extend(launch.measuring(&folder).filter(|_| measures).unwrap_or_default());
        let is_vstest = launch.platform == platform::Platform::VsTest;
        arguments.extend((is_vstest && !command.passed_on.is_empty()).then(|| "--".to_owned()));
        arguments.extend(command.passed_on.clone());

        let mut process = self.building_apart(command.dotnet(root).args(arguments));
        if !self.solution.files.is_empty() {
            process = process.env("SolutionDir", root.join(""));
        }
        process = match compiler.address(sdk, root) {
            Some(address) => process.env("SharedCompilationId", address),
            None => process.env("UseSharedCompilation", "false"),
        };

        disk::remove(&stamp)?;
        let ended = self.launcher.run(process)?.require_started("dotnet", command::INSTALL)?;
        let call = Call { exit: ended.exit, folder, output: ended.out };
        let was_compiled = !call.files(".trx").is_empty()
            || diagnostics::read(&call.output).iter().any(|it| it.is_from_the_compiler());
        if was_compiled {
            disk::write(&stamp, fingerprint)?;
        }
        Ok(call)
    }

    fn read(&self, call: &Call, launch: Launch, sources: &Sources, run: &mut SuiteRun) {
        let (project, root) = (launch.project, self.dotnet.root.as_path());
        let parse = |path: &PathBuf| formats::read_with(path, trx::parse);
        let reports: std::result::Result<Vec<Report>, _> =
            call.files(".trx").iter().map(parse).collect();
        let doubt = match reports {
            _ if call.exit == Exit::TimedOut => {
                run.ending = Ending::TimedOut;
                None
            }
            Err(why) => Some(format!("its report {why}")),
            Ok(reports) if reports.is_empty() => {
                let errors = diagnostics::read(&call.output);
                let is_unbuilt = !errors.is_empty() && !call.exit.success();
                for error in errors.iter().map(|it| it.load_error(root, &self.solution, sources)) {
                    if !run.load_errors.contains(&error) {
                        run.load_errors.push(error);
                    }
                }
                let log_tail = text::tail_of_file(&call.output, 400);
                (!is_unbuilt).then(|| format!("it {} and wrote no report: {log_tail}", call.exit))
            }
            Ok(reports) => {
                let reader = results::Reader { project, sources, root };
                run.tests.extend(reports.iter().flat_map(|it| &it.cases).map(|it| reader.test(it)));
                results::doubt(&reports, call.exit)
            }
        };
        if let Some(doubt) = doubt {
            run.ending.doubt(format!("{}: {doubt}", project.name()));
        }
    }

    /// Before a run too, so that nothing can be planted beside the tests.
    fn remove_binaries(&self) {
        for project in &self.solution.projects {
            let binaries = self.dotnet.root.join(project.folder()).join(OUTPUT);
            if binaries.is_dir() && fs::remove_dir_all(&binaries).is_ok() {
                // Goes only if it is empty.
                binaries.parent().map(fs::remove_dir);
            }
        }
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        self.remove_binaries();
    }
}

impl Call {
    fn files(&self, ending: &str) -> Vec<PathBuf> {
        files_under(&self.folder, "", &[ending]).iter().map(|it| self.folder.join(it)).collect()
    }
}
