//! One run: the test projects that it needs are built together, and then run one by one.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::diagnostics::Diagnostic;
use super::listing::files_under;
use super::locate::Sources;
use super::msbuild::{Build, BuildOptions, Evaluation};
use super::outputs::Outputs;
use super::platform::{self, Launch, Platform};
use super::project::Framework;
use super::scope::Scope;
use super::start::Start;
use super::{Dotnet, command, reports, results, server_log};
use crate::domain::{Cause, Coverage, Ending, LoadError, SuiteRun};
use crate::error::{Cannot, Result};
use crate::harness::formats::{self, Covered, cobertura};
use crate::harness::launch::{Call, Launcher, has_passed};
use crate::harness::{Request, ids, lines};
use crate::process::{Exit, Process, Sandbox};
use crate::{disk, text};

pub struct Session<'a> {
    dotnet: &'a Dotnet,
    request: &'a Request<'a>,
    launcher: Launcher<'a>,
    pub evaluation: Evaluation,
}

/// What is to be run of one test project.
pub struct Job<'a> {
    pub launches: Vec<Launch<'a>>,
    scope: Scope,
    sources: Sources,
}

impl<'a> Session<'a> {
    pub fn new(dotnet: &'a Dotnet, request: &'a Request<'a>) -> Result<Self> {
        let launcher = Launcher::new(request, dotnet.timeout);
        let evaluation = dotnet.msbuild.evaluate(&launcher)?;
        Ok(Self { dotnet, request, launcher, evaluation })
    }

    pub fn run(&self) -> Result<SuiteRun> {
        let (jobs, mut outputs) = (self.jobs(), self.dotnet.outputs(&self.evaluation)?);
        let (built, mut run) = self.build(&jobs, &mut outputs, false)?;
        for job in &jobs {
            for launch in job.launches.iter().filter(|it| built.contains(it.target.assembly())) {
                let (call, folder) = self.call(*launch, &job.scope, false)?;
                run.absorb(self.read(&call, folder, *launch, &job.sources));
            }
        }
        let left_out = self.dotnet.left_out(&self.evaluation.solution);
        if !left_out.is_empty() && self.dotnet.launches(&self.evaluation.solution).is_empty() {
            run.ending.doubt(format!("this machine cannot run {}", text::list(&left_out)));
        }
        Ok(SuiteRun { tests: ids::numbered(run.tests), left_out, ..run })
    }

    pub fn coverage(&self) -> Result<Coverage> {
        let (jobs, mut outputs) = (self.jobs(), self.dotnet.outputs(&self.evaluation)?);
        let unavailable = |launch: &Launch, why: &str| {
            let why = format!("{} {why}", launch.project.name());
            Ok(Coverage::Unavailable { why, remedy: launch.coverage_remedy() })
        };
        let launches = || jobs.iter().flat_map(|job| job.launches.iter().map(move |it| (it, job)));
        let lacks_collector = |it: &(&Launch, _)| it.0.measuring(self.request.scratch).is_none();
        if let Some((launch, _)) = launches().find(lacks_collector) {
            return unavailable(launch, "has nothing that collects coverage");
        }
        if let Some((launch, _)) = launches().find(|(launch, _)| launch.needs_host()) {
            let why = format!("{} can write no report", launch.project.name());
            let remedy =
                format!("dotnet add {} package {}", launch.project.path, platform::TRX_PACKAGE);
            return Ok(Coverage::Unavailable { why, remedy });
        }
        let (built, _) = self.build(&jobs, &mut outputs, false)?;
        let (root, mut covered) = (&self.dotnet.msbuild.root, Covered::new());
        for (launch, job) in launches() {
            if !built.contains(launch.target.assembly()) {
                return unavailable(launch, "does not build");
            }
            let (_, folder) = self.call(*launch, &job.scope, true)?;
            let mut reports = files_under(&folder, "", &[".xml"]);
            reports.retain(|it| crate::paths::file_name(it).contains("cobertura"));
            if reports.is_empty() {
                return unavailable(launch, "left no coverage report");
            }
            for report in reports {
                match formats::read_with(&folder.join(report), |it| cobertura::parse(it, root)) {
                    Ok(more) => covered = formats::merged([covered, more]),
                    Err(why) => {
                        return unavailable(launch, &format!("left a coverage report that {why}"));
                    }
                }
            }
        }
        Ok(Coverage::Measured(covered))
    }

    /// MSBuild trusts what an earlier build has left in `obj`, which may be of other code. So only
    /// a tree that has none is built in the usual folders, which are removed afterwards.
    pub fn passes_plainly(&self) -> Result<Option<bool>> {
        let Dotnet { msbuild, command_line, timeout, .. } = self.dotnet;
        let outputs = self.dotnet.outputs(&self.evaluation)?;
        outputs.add_committed_files()?;
        let projects = self.evaluation.solution.projects.iter();
        let homes = projects.map(|project| msbuild.root.join(project.folder()));
        let usual: Vec<_> = homes.flat_map(|home| [home.join("bin"), home.join("obj")]).collect();
        let process = command::quiet(Process::shell(command_line, &msbuild.root));
        let process = process.env("UseSharedCompilation", "false");
        if usual.iter().any(|folder| folder.symlink_metadata().is_ok()) {
            let process = msbuild.with_own_build(process, &self.evaluation);
            return process.run(self.request.log, *timeout).map(has_passed);
        }
        let exit = process.run(self.request.log, *timeout);
        usual.iter().try_for_each(|folder| disk::remove_folder(folder))?;
        exit.map(has_passed)
    }

    pub fn jobs(&self) -> Vec<Job<'_>> {
        let (msbuild, solution) = (&self.dotnet.msbuild, &self.evaluation.solution);
        let job = |launches: &[Launch<'_>]| {
            let project = launches.first()?.project;
            let sources = Sources::of(project, solution, &msbuild.root);
            let scope = Scope::of(self.request.selection, project, solution, &sources)?;
            // A second filter would replace the project's own, or widen it.
            let own = ["VSTestTestCaseFilter", "TestingPlatformCommandLineArguments"];
            let has_own = msbuild.command.has(platform::FILTERS)
                || launches.iter().any(|it| {
                    !it.target.property(own[0]).is_empty()
                        || it.target.property(own[1]).contains("filter")
                });
            Some((if has_own { Scope::All } else { scope }, sources))
        };
        let all = self.dotnet.launches(solution);
        let by_project = all.chunk_by(|one, other| one.project.path == other.project.path);
        let jobs = by_project.filter_map(|launches| {
            job(launches).map(|(scope, sources)| Job {
                launches: launches.to_vec(),
                scope,
                sources,
            })
        });
        jobs.collect()
    }

    /// The assemblies that can be run, and a run that tells what kept the others from it.
    pub fn build(
        &self,
        jobs: &[Job],
        outputs: &mut Outputs,
        with_host: bool,
    ) -> Result<(BTreeSet<PathBuf>, SuiteRun)> {
        let launches = || jobs.iter().flat_map(|job| &job.launches);
        let targets: Vec<_> = launches().map(|it| it.target).collect();
        let wanted: BTreeSet<_> = targets.iter().map(|it| it.assembly().to_owned()).collect();
        // A confined run is most often that before mutants, for which the same build then serves.
        let is_confined = Sandbox::current().is_some();
        let with_host = with_host || is_confined || launches().any(Launch::needs_host);
        let options = BuildOptions { with_host, allows_warnings: false };
        let unread = self.load_errors(&self.evaluation.errors, jobs);
        let mut run = SuiteRun { load_errors: unread, ..SuiteRun::default() };
        if wanted.is_empty() || outputs.reuse(&wanted, options)? {
            return Ok((wanted, run));
        }
        outputs.add_committed_files()?;
        let build = |options| {
            self.dotnet.msbuild.build(&self.evaluation, &targets, options, &self.launcher)
        };
        let Build { call, mut built, errors } = build(options)?;
        if call.exit.success() && wanted.is_subset(&built) {
            outputs.note(built.clone(), options, self.evaluation.has_own_targets())?;
            return Ok((built, run));
        }
        let load_errors = self.load_errors(&errors, jobs);
        if call.exit == Exit::TimedOut {
            run.ending = Ending::TimedOut;
        } else if load_errors.is_empty() {
            let said = call.error_tail(600);
            run.ending.doubt(format!("the build {} and left no tests to run: {said}", call.exit));
        } else if errors.iter().zip(&load_errors).all(|it| may_be_a_warning(it, jobs)) {
            // The errors stand. But an old test that only trips a warning can still show what it means.
            built.extend(build(BuildOptions { allows_warnings: true, ..options })?.built);
        }
        for error in load_errors {
            if !run.load_errors.contains(&error) {
                run.load_errors.push(error);
            }
        }
        Ok((built, run))
    }

    fn load_errors(&self, errors: &[Diagnostic], jobs: &[Job]) -> Vec<LoadError> {
        let (root, none) = (&self.dotnet.msbuild.root, Sources::default());
        let load_error = |error: &Diagnostic| {
            let file = error.file(root).unwrap_or_default();
            let sources = jobs.iter().map(|job| &job.sources).find(|it| it.has(&file));
            error.load_error(root, &self.evaluation.solution, sources.unwrap_or(&none))
        };
        errors.iter().map(load_error).collect()
    }

    /// The end of one run of the tests, and the folder that holds its reports.
    fn call(&self, launch: Launch, scope: &Scope, measures: bool) -> Result<(Call, PathBuf)> {
        let scratch = self.request.scratch;
        let folder = tempfile::tempdir_in(scratch).cannot("write in", scratch)?.keep();
        let measuring = launch.measuring(&folder).filter(|_| measures).unwrap_or_default();
        let options = [launch.reporting(&folder), launch.filtering(scope), measuring].concat();
        let start = Start { msbuild: &self.dotnet.msbuild, evaluation: &self.evaluation, launch };
        let call = self.launcher.run(start.process(options, &folder))?;
        Ok((call.require_started("dotnet", command::INSTALL)?, folder))
    }

    fn read(&self, call: &Call, folder: PathBuf, launch: Launch, sources: &Sources) -> SuiteRun {
        let (project, root) = (launch.project, self.dotnet.msbuild.root.as_path());
        let mut run = SuiteRun::default();
        let doubt = match reports::read(&folder, launch) {
            _ if call.exit == Exit::TimedOut => {
                return SuiteRun { ending: Ending::TimedOut, ..run };
            }
            Err(why) => Some(format!("its report {why}")),
            Ok(reports) if reports.is_empty() => {
                let said = results::last_words(&call.error_tail(8000));
                let remedy =
                    launch.needs_host().then(|| format!(" (try {})", platform::TRX_PACKAGE));
                Some(format!(
                    "it {} and wrote no report{}: {said}",
                    call.exit,
                    remedy.unwrap_or_default()
                ))
            }
            Ok(reports) => {
                let reader = results::Reader { project, sources, root };
                run.tests.extend(reports.iter().flat_map(|it| &it.cases).map(|it| reader.test(it)));
                if launch.platform == Platform::Mtp && launch.is(Framework::NUnit) {
                    let teardowns = reports::failed_teardowns(lines::printed(&call.out));
                    run.tests.extend(teardowns.iter().map(|it| reader.test(it)));
                }
                server_log::explain(&mut run.tests, &folder, &call.out);
                results::doubt(&reports, call.exit, &call.error_tail(8000))
            }
        };
        if let Some(doubt) = doubt {
            run.ending.doubt(format!("{}: {doubt}", project.name()));
        }
        run
    }
}

/// Whether an error lies in a test, and could be a warning that the project counts as one.
fn may_be_a_warning((diagnostic, error): (&Diagnostic, &LoadError), jobs: &[Job]) -> bool {
    let is_in_tests = |file: &String| jobs.iter().any(|job| job.sources.serves_tests(file));
    error.cause == Cause::Setup
        && error.file.iter().any(is_in_tests)
        && diagnostic.may_be_a_warning()
}
