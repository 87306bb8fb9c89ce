//! One run: read the workspace, build, run each binary, then the doc tests.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::binaries::{self, Binary, Ran};
use super::command::Step;
use super::diagnostics::{self, Diagnostic};
use super::workspace::{Plan, Target, Workspace};
use super::{Cargo, command, doctests, nextest};
use crate::domain::{Ending, Failure, LoadError, SuiteRun};
use crate::error::{Error, Result};
use crate::harness::launch::{Call, Launcher, has_passed, with_variables};
use crate::harness::{Request, lines, shell, worst_of_each};
use crate::paths;
use crate::process::{Exit, Process};

/// Each would reshape libtest's output, or let a snapshot library accept whatever it gets.
const UNSET: &[&str] = &[
    "RUST_TEST_NOCAPTURE",
    "RUST_TEST_SHUFFLE",
    "RUST_TEST_SHUFFLE_SEED",
    "CARGO_TERM_QUIET",
    "BLESS",
    "INSTA_FORCE_PASS",
    "INSTA_FORCE_UPDATE",
    "REGENERATE_GOLDENFILES",
    "SNAPSHOTS",
    "TRYBUILD",
    "TRYCMD",
    "UPDATE_EXPECT",
    "UPDATE_GOLDENFILES",
];
const SET: &[(&str, &str)] = &[
    ("CARGO_TERM_COLOR", "never"),
    ("INSTA_UPDATE", "no"),
    // A backtrace leads from a panic in the code to the line of the test.
    ("RUST_BACKTRACE", "1"),
    ("RUST_LIB_BACKTRACE", "0"),
];

pub struct Session<'a> {
    cargo: &'a Cargo,
    request: &'a Request<'a>,
    launcher: Launcher<'a>,
    pub build_folder: PathBuf,
    pub variables: Vec<(&'static str, OsString)>,
    pub runs_doc_tests: bool,
    /// Every program that was built, test or not.
    pub executables: BTreeSet<PathBuf>,
    found: SuiteRun,
    /// The folders of packages with tests that did not run because others did not build.
    blocked: BTreeSet<String>,
}

#[derive(Deserialize)]
#[serde(tag = "reason", rename_all = "kebab-case")]
enum Message {
    CompilerMessage {
        message: Diagnostic,
    },
    CompilerArtifact {
        manifest_path: PathBuf,
        target: Target,
        profile: Profile,
        executable: PathBuf,
    },
}

#[derive(Deserialize)]
struct Profile {
    test: bool,
}

#[derive(Default)]
struct Build {
    binaries: Vec<Binary>,
    errors: Vec<Diagnostic>,
}

impl<'a> Session<'a> {
    pub fn new(cargo: &'a Cargo, request: &'a Request<'a>) -> Self {
        Self {
            cargo,
            request,
            launcher: Launcher::new(request, cargo.timeout),
            build_folder: cargo.build_folder.clone(),
            variables: SET.iter().map(|(name, value)| (*name, value.into())).collect(),
            runs_doc_tests: true,
            executables: BTreeSet::new(),
            found: SuiteRun::default(),
            blocked: BTreeSet::new(),
        }
    }

    pub fn run(&mut self) -> Result<SuiteRun> {
        if let Some(workspace) = self.read_workspace()? {
            let _lock = BorrowedLock::lend(&workspace.workspace_root, &self.cargo.cache);
            let plan = workspace.plan(self.request.selection);
            self.run_binaries(&workspace, &plan)?;
            self.run_doc_tests(&workspace, &plan)?;
            self.report_blocked();
        }
        Ok(SuiteRun { tests: worst_of_each(&self.found.tests), ..self.found.clone() })
    }

    /// It builds in the same folder as `run`, and tests the same packages.
    pub fn passes_plainly(&mut self) -> Result<Option<bool>> {
        self.variables.clear();
        let Some(workspace) = self.read_workspace()? else { return Ok(None) };
        let _lock = BorrowedLock::lend(&workspace.workspace_root, &self.cargo.cache);
        let call = self.call_on_packages(&workspace, Step::Plain, Vec::new(), &[])?;
        self.request.keep_in_log(&call.out)?;
        if !call.exit.success() || self.cargo.command.nextest.is_none() {
            return Ok(has_passed(call.exit));
        }
        // nextest leaves the doc tests to cargo, and they are part of the suite.
        self.run_doc_tests(&workspace, &workspace.plan(self.request.selection))?;
        let is_clean = self.found.failed().next().is_none() && self.found.load_errors.is_empty();
        Ok((self.found.ending == Ending::Finished).then_some(is_clean))
    }

    /// Builds the selected test binaries, and has cargo start each through the words of `launcher`.
    pub fn start_with(&mut self, launcher: &[String]) -> Result<Option<(Workspace, Vec<Binary>)>> {
        let Some(workspace) = self.read_workspace()? else { return Ok(None) };
        let _lock = BorrowedLock::lend(&workspace.workspace_root, &self.cargo.cache);
        let (command, plan) = (&self.cargo.command, workspace.plan(self.request.selection));
        if command.has(&["--doc"]) || plan.targets.as_ref().is_some_and(Vec::is_empty) {
            return Ok(None);
        }
        let mut options = match plan.targets {
            _ if command.chooses_targets() => Vec::new(),
            Some(targets) => workspace.options_for(&targets),
            None => vec!["--tests".into()],
        };
        let (_, build) = self.build(&workspace, "test", &options, "--no-run")?;
        let launcher = toml::Value::from(launcher.to_vec());
        options.push(format!("--config=target.'cfg(all())'.runner={launcher}"));
        let step = if command.nextest.is_some() { Step::Build("test") } else { Step::Binaries };
        self.call_on_packages(&workspace, step, options, &[])?;
        Ok(Some((workspace, build.binaries)))
    }

    fn read_workspace(&mut self) -> Result<Option<Workspace>> {
        let mut arguments = self.cargo.command.manifest_option();
        arguments.extend(["--no-deps".into(), "--format-version=1".into()]);
        let call = self.call("metadata", &arguments, "")?;
        let workspace = lines::of(&call.out).find_map(|line| serde_json::from_str(&line).ok());
        if workspace.is_none() && call.exit != Exit::TimedOut {
            self.found.load_errors.push(diagnostics::of_cargo(&call.err));
        }
        Ok(workspace.map(|workspace| Workspace { root: self.cargo.root.clone(), ..workspace }))
    }

    fn run_binaries(&mut self, workspace: &Workspace, plan: &Plan) -> Result<()> {
        let command = &self.cargo.command;
        if command.has(&["--doc"]) || plan.targets.as_ref().is_some_and(Vec::is_empty) {
            return Ok(());
        }
        let narrowed = plan.targets.as_ref().filter(|_| !command.chooses_targets());
        let mut options =
            narrowed.map(|targets| workspace.options_for(targets)).unwrap_or_default();
        let (call, mut build) = self.build(workspace, "test", &options, "--no-run")?;
        if !call.exit.success() && call.exit != Exit::TimedOut {
            build = self.build_what_compiles(workspace, (plan, options), &call, build)?;
            let runnable: BTreeSet<_> = build.binaries.iter().map(|b| b.target.option()).collect();
            options = runnable.into_iter().collect();
        }
        build.binaries.retain(|binary| plan.wants(&binary.target));
        if build.binaries.is_empty() || self.found.ending == Ending::TimedOut {
            return Ok(());
        }
        if options.is_empty() && !command.chooses_targets() {
            // All but the doc tests.
            options.push("--tests".into());
        }
        let (request, binaries) = (self.request, &build.binaries);
        options.push(binaries::prepare(binaries, workspace, request, self.cargo)?);
        if command.nextest.is_some() {
            options.extend(nextest::options(request)?);
            // `--exact` would also change what the command's own filters mean.
            let filters = binaries.iter().flat_map(|it| it.filters(workspace, request));
            let filters: Vec<_> = filters.filter(|_| command.harness_options.is_empty()).collect();
            let exact = filters.first().map(|_| "--exact".to_owned());
            let harness: Vec<_> = exact.into_iter().chain(filters).collect();
            let call = self.call_on_packages(workspace, Step::Binaries, options, &harness)?;
            nextest::read(Ran { binaries, workspace, request, call: &call }, &mut self.found);
            return Ok(());
        }
        let call = self.call_on_packages(workspace, Step::Binaries, options, &[])?;
        binaries::read(Ran { binaries, workspace, request, call: &call }, &mut self.found);
        binaries.iter().try_for_each(|binary| request.keep_in_log(&binary.output(request)))
    }

    /// After a failed build: records the errors of every chosen target, and gives those that can run.
    fn build_what_compiles(
        &mut self,
        workspace: &Workspace,
        (plan, mut chosen): (&Plan, Vec<String>),
        call: &Call,
        mut build: Build,
    ) -> Result<Build> {
        build.binaries.clear();
        if !build.errors.is_empty() && !self.cargo.command.chooses_targets() {
            // Asked for a library or a program, `cargo build` leaves its tests out.
            if chosen.is_empty() || !chosen.iter().all(|it| it.starts_with("--test=")) {
                chosen = vec!["--tests".into()];
            }
            let (_, rest) = self.build(workspace, "build", &chosen, "--keep-going")?;
            build.errors.extend(rest.errors);
            let built: BTreeSet<_> = rest.binaries.iter().map(|b| &b.target.src_path).collect();
            let unbuilt = workspace.targets().filter(|target| !built.contains(&target.src_path));
            let broken: BTreeSet<_> = unbuilt.map(Target::option).collect();
            // An option picks its namesakes in all packages, and cargo runs none unless all build.
            let blocked: Vec<_>;
            (blocked, build.binaries) =
                rest.binaries.into_iter().partition(|it| broken.contains(&it.target.option()));
            let wanted = blocked.iter().filter(|binary| plan.wants(&binary.target));
            self.blocked.extend(
                wanted.map(|it| paths::folder(&workspace.relative(&it.manifest_path)).to_owned()),
            );
        } else {
            self.blocked.insert(String::new());
        }
        self.found.load_errors = diagnostics::load_errors(&build.errors, workspace);
        if self.found.load_errors.is_empty() {
            self.found.load_errors.push(diagnostics::of_cargo(&call.err));
        }
        Ok(build)
    }

    /// Among other results, tests that never started would not be missed.
    fn report_blocked(&mut self) {
        let worst = self.found.worst_load_error().filter(|_| !self.found.tests.is_empty());
        let Some(LoadError { file, cause, failure }) = worst.cloned() else { return };
        let (culprit, why) = (file.unwrap_or("the project".into()), failure.summary());
        for folder in &self.blocked {
            let folder = if folder.is_empty() { "./".into() } else { format!("{folder}/") };
            let message = format!("tests in {folder} cannot run until {culprit} builds: {why}");
            let failure = Failure { message, ..Failure::default() }.bounded();
            self.found.load_errors.push(LoadError {
                file: Some(folder),
                cause: cause.clone(),
                failure,
            });
        }
    }

    fn build(
        &mut self,
        workspace: &Workspace,
        subcommand: &'static str,
        targets: &[String],
        mode: &str,
    ) -> Result<(Call, Build)> {
        let options = [targets, &[mode.into(), "--message-format=json".into()]].concat();
        let call = self.call_on_packages(workspace, Step::Build(subcommand), options, &[])?;
        let mut build = Build::default();
        for message in lines::of(&call.out).filter_map(|line| serde_json::from_str(&line).ok()) {
            match message {
                Message::CompilerMessage { message } if message.is_error() => {
                    build.errors.push(message);
                }
                Message::CompilerArtifact { manifest_path, target, profile, executable } => {
                    self.executables.insert(executable.clone());
                    if profile.test {
                        build.binaries.push(Binary { executable, target, manifest_path });
                    }
                }
                Message::CompilerMessage { .. } => {}
            }
        }
        build.binaries.sort_by(|a, b| a.target.src_path.cmp(&b.target.src_path));
        lines::append(self.request.log, build.errors.iter().flat_map(|it| it.rendered.clone()))?;
        Ok((call, build))
    }

    fn run_doc_tests(&mut self, workspace: &Workspace, plan: &Plan) -> Result<()> {
        let command = &self.cargo.command;
        let asked = command.has(&["--doc"]);
        let wanted = self.runs_doc_tests
            && (asked || command.nextest.is_some() || !command.chooses_targets());
        let filters = plan.doc_filters.as_ref().filter(|_| wanted);
        let Some(filters) = filters.filter(|_| self.found.ending != Ending::TimedOut) else {
            return Ok(());
        };
        // A filter of ours would widen one that the command has.
        let mut harness = vec!["--format=pretty".to_owned()];
        harness.extend(filters.iter().filter(|_| !command.is_configured()).cloned());
        let options = if asked { Vec::new() } else { vec!["--doc".into()] };
        let call = self.call_on_packages(workspace, Step::DocTests, options, &harness)?;
        doctests::read(&call, workspace, &mut self.found);
        self.request.keep_in_log(&call.out)
    }

    fn call_on_packages(
        &mut self,
        workspace: &Workspace,
        step: Step,
        mut options: Vec<String>,
        harness: &[String],
    ) -> Result<Call> {
        if workspace.workspace_root == workspace.root && !self.cargo.command.chooses_packages() {
            options.push("--workspace".into());
        }
        options.push(format!("--target-dir={}", self.build_folder.display()));
        let (start, theirs) = self.cargo.command.parts_for(step);
        let ours = shell::line(harness);
        let end = match step {
            Step::Build(_) => String::new(),
            Step::Plain => format!("-- {theirs}"),
            Step::Binaries | Step::DocTests => format!("--no-fail-fast -- {theirs} {ours}"),
        };
        self.call(&start, &options, &end)
    }

    /// `start` and `end` are shell text.
    fn call(&mut self, start: &str, options: &[String], end: &str) -> Result<Call> {
        let Cargo { command, root, path, .. } = self.cargo;
        let line = format!("{} {start} \"$@\" {end}", command.program);
        let process = Process::shell(&line, root).arg("sh").args(options).env("PATH", path);
        let process = with_variables(process, UNSET, &self.variables)
            .env("CARGO_TARGET_DIR", &self.build_folder)
            .env("CARGO_BUILD_BUILD_DIR", &self.build_folder);
        let call = self.launcher.run_apart(process)?.require_started("cargo", command::INSTALL)?;
        match call.exit {
            Exit::Code(101) if call.error_tail(600).contains("no such command: `nextest`") => {
                return Err(Error::broken("cargo-nextest is not installed", nextest::INSTALL));
            }
            Exit::TimedOut => self.found.ending = Ending::TimedOut,
            _ => {}
        }
        Ok(call)
    }
}

/// A project without a lock file gets one for the run, which is kept outside the tree otherwise.
struct BorrowedLock {
    in_tree: PathBuf,
    kept: PathBuf,
}

impl BorrowedLock {
    fn lend(workspace: &Path, cache: &Path) -> Option<Self> {
        let (in_tree, kept) = (workspace.join("Cargo.lock"), cache.join("Cargo.lock"));
        in_tree.symlink_metadata().is_err().then(|| {
            // Without a kept copy, cargo resolves the dependencies afresh.
            let _ = fs::copy(&kept, &in_tree);
            Self { in_tree, kept }
        })
    }
}

impl Drop for BorrowedLock {
    fn drop(&mut self) {
        let _ = fs::copy(&self.in_tree, &self.kept);
        let _ = fs::remove_file(&self.in_tree);
    }
}
