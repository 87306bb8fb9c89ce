//! One run: list the packages, test them, and test again what a panic kept from running.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::{env, mem};

use super::command::Arguments;
use super::diagnostics::Diagnostics;
use super::modules::{self, Module};
use super::package::{self, Package};
use super::results::Results;
use super::stream::{Outcome, Record, Stream, Verdict};
use super::{Go, INSTALL, UNSET};
use crate::disk;
use crate::domain::{Cause, Ending, SuiteRun};
use crate::error::Result;
use crate::harness::files::{self, relative};
use crate::harness::launch::{Call, Launcher, with_arguments, with_variables};
use crate::harness::{Request, Selection, lines};
use crate::paths::is_below;
use crate::process::{Exit, Process};

/// With `-count`, no result comes from the cache.
const FORCED: [&str; 4] = ["-json", "-count=1", "-failfast=false", "-shuffle=off"];
/// Linux takes no argument above 128 KiB.
const LONGEST_PATTERN: usize = 100_000;

pub struct Session<'a> {
    go: &'a Go,
    request: &'a Request<'a>,
    launcher: Launcher<'a>,
    pub modules: Vec<Module>,
    /// The cover profiles so far, if any are wanted.
    pub profiles: Option<Vec<PathBuf>>,
    results: Results<'a>,
}

/// Where go runs, and with what.
struct Invocation {
    folder: PathBuf,
    is_left_out: bool,
    arguments: Arguments,
}

impl<'a> Session<'a> {
    pub fn new(go: &'a Go, request: &'a Request<'a>) -> Self {
        let (modules, results) = (modules::find(&go.root, &go.top), Results::new(&go.root));
        let launcher = Launcher::new(request, go.timeout);
        Self { go, request, launcher, modules, profiles: None, results }
    }

    pub fn run(&mut self) -> Result<SuiteRun> {
        for invocation in self.invocations()? {
            let mut packages = self.list(&invocation)?;
            packages.retain(|package| self.is_selected(package));
            if !packages.is_empty() && self.results.ending != Ending::TimedOut {
                self.test(&invocation, &packages)?;
            }
        }
        Ok(mem::replace(&mut self.results, Results::new(&self.go.root)).finish())
    }

    /// Builds the selected packages' tests, and has go start them as the flag `launcher` says.
    pub fn start_with(&mut self, launcher: &str) -> Result<Vec<Package>> {
        let mut started = Vec::new();
        for invocation in self.invocations()? {
            let mut packages = self.list(&invocation)?;
            packages.retain(|package| self.is_selected(package));
            if packages.is_empty() {
                continue;
            }
            let own = ["-count=1", "-failfast=false", "-shuffle=off", "-vet=off", launcher];
            let words = ["test".to_owned()].into_iter().chain(self.defaults());
            let words =
                words.chain(invocation.arguments.for_testing()).chain(own.map(str::to_owned));
            let words = words.chain(packages.iter().map(|package| package.import_path.clone()));
            self.go(&invocation, &Vec::from_iter(words.chain(invocation.arguments.tail.clone())))?;
            started.extend(packages);
        }
        Ok(started)
    }

    fn invocations(&mut self) -> Result<Vec<Invocation>> {
        let Some(command) = &self.go.command else {
            if self.modules.is_empty() {
                self.results.unloaded(Some("go.mod".into()), Cause::Setup, "there is no go.mod");
            }
            let invocation = |module: &Module| Invocation {
                folder: module.folder.clone(),
                is_left_out: module.is_left_out,
                arguments: Arguments::all_packages(),
            };
            return Ok(self.modules.iter().map(invocation).collect());
        };
        // The shell alone knows what `$(go list ./...)` stands for, and where `cd` leads.
        let line = format!("{}printf '\\0%s' \"$PWD\" {}", command.lead, command.arguments);
        let call = self.call(Process::shell(&line, &self.go.root))?;
        let words = files::text(&call.out);
        let mut words = words.split('\0').skip(1).map(str::to_owned);
        let Some(folder) = words.next().map(PathBuf::from) else {
            self.results.unloaded(None, Cause::Setup, &call.error_tail(600));
            return Ok(Vec::new());
        };
        Ok(vec![Invocation { folder, is_left_out: false, arguments: Arguments::sort(words) }])
    }

    fn list(&mut self, invocation: &Invocation) -> Result<Vec<Package>> {
        let start = ["list", "-e", package::FIELDS].map(str::to_owned).to_vec();
        let words =
            [start, invocation.arguments.for_listing(), invocation.arguments.patterns.clone()]
                .concat();
        let call = self.go(invocation, &words)?;
        let listing = files::text(&call.out);
        // Steps that come before go in the command may print too.
        let listing = listing.find("{\n\t\"").map_or("", |start| &listing[start..]);
        let packages = serde_json::Deserializer::from_str(listing).into_iter().collect();
        match (call.exit, packages) {
            (Exit::Code(0), Ok(packages)) => return Ok(packages),
            (Exit::TimedOut, _) => {}
            _ => {
                let message = call.error_tail(600);
                let cause = if message.contains("parsing") { Cause::Syntax } else { Cause::Setup };
                let manifest = relative(&invocation.folder.join("go.mod"), &self.go.root);
                self.results.unloaded(manifest, cause, &message);
            }
        }
        Ok(Vec::new())
    }

    fn is_selected(&self, package: &Package) -> bool {
        match self.request.selection {
            Selection::All => self.profiles.is_none() || package.test_files().next().is_some(),
            Selection::Files(files) | Selection::Named { files, .. } => {
                files.iter().any(|file| self.go.root.join(file).parent() == Some(&package.dir))
            }
            Selection::Tests(tests) => tests.iter().any(|test| package.name_of(test).is_some()),
        }
    }

    fn test(&mut self, invocation: &Invocation, packages: &[Package]) -> Result<()> {
        let all: Vec<_> = packages.iter().collect();
        let stream = self.go_test(invocation, &all, &[])?;
        let mut unbuilt = Vec::new();
        for package in packages {
            match stream.packages.get(&package.import_path) {
                Some(record) if record.outcome() == Outcome::Unbuilt => unbuilt.push(package),
                Some(record) => self.record_with_reruns(invocation, package, record)?,
                // go gave up at the start, as it did for any bad import before version 1.24.
                None if stream.packages.values().all(|it| it.outcome() == Outcome::Unbuilt) => {
                    unbuilt.push(package)
                }
                None => {
                    self.results.doubt(format!("go reported nothing of {}", package.import_path))
                }
            }
        }
        if !unbuilt.is_empty() && self.results.ending != Ending::TimedOut {
            let output = self.with_hidden_errors(invocation, &unbuilt, stream.build_output)?;
            let errors = self.diagnostics(invocation).load_errors(&output);
            self.results.unbuilt(&unbuilt, errors, &output);
        }
        Ok(())
    }

    /// Records a package's run and, each time that a test takes the process down, runs the rest.
    fn record_with_reruns(
        &mut self,
        invocation: &Invocation,
        package: &Package,
        first: &Record,
    ) -> Result<()> {
        let (mut fatal, mut over) = (BTreeSet::<String>::new(), BTreeSet::<String>::new());
        let (mut rerun, mut flags) = (None, BTreeMap::new());
        loop {
            let record = rerun.as_ref().unwrap_or(first);
            let Some(suspects) = self.results.record(package, record) else { return Ok(()) };
            let is_news = match suspects[..] {
                [culprit] => fatal.insert(culprit.to_owned()),
                _ => flags.insert("-parallel", "1".to_owned()).is_none(),
            };
            if !is_news {
                self.results
                    .doubt(format!("{} keeps ending before its tests do", package.import_path));
                return Ok(());
            }
            let ended =
                record.tests.iter().filter(|it| it.verdict.is_some() && !it.name.contains('/'));
            let ended = ended.filter(|it| !suspects.iter().any(|name| is_below(name, &it.name)));
            // A process that dies writes no profile, so its other tests have to be measured again.
            over.extend(ended.filter(|_| self.profiles.is_none()).map(|test| test.name.clone()));
            let skipped =
                Some(pattern(fatal.iter().chain(&over))).filter(|it| it.len() < LONGEST_PATTERN);
            let skipped = skipped.unwrap_or_else(|| pattern(&fatal));
            let patterns = [&skipped, invocation.arguments.value_of("skip").unwrap_or_default()];
            flags.insert("-skip", patterns.join("|").trim_matches('|').to_owned());
            let flags: Vec<_> =
                flags.iter().map(|(name, value)| format!("{name}={value}")).collect();
            let mut stream = self.go_test(invocation, &[package], &flags)?;
            rerun = Some(stream.packages.remove(&package.import_path).unwrap_or_default());
        }
    }

    /// go stops at the first package that is missing. An empty one in its place shows what else
    /// is wrong with the tests.
    fn with_hidden_errors(
        &mut self,
        invocation: &Invocation,
        unbuilt: &[&Package],
        mut output: Vec<String>,
    ) -> Result<Vec<String>> {
        let mut stand_ins = BTreeMap::new();
        loop {
            let known = stand_ins.len();
            for folder in self.diagnostics(invocation).missing_packages(&output) {
                let name = folder.file_name().unwrap_or_default().to_string_lossy();
                if name.chars().all(|c| c.is_ascii_lowercase() || c == '_') {
                    let file = self.request.scratch.join(format!("{name}.go"));
                    disk::write(&file, format!("package {name}\n"))?;
                    stand_ins.insert(folder.join("provegreen.go"), file);
                }
            }
            if stand_ins.len() == known {
                return Ok(output);
            }
            let overlay = self.request.scratch.join("overlay.json");
            disk::write_json(&overlay, &BTreeMap::from([("Replace", &stand_ins)]))?;
            let flags =
                [format!("-overlay={}", overlay.display()), "-vet=off".into(), "-run=^$".into()];
            output.extend(self.go_test(invocation, unbuilt, &flags)?.build_output);
        }
    }

    fn diagnostics<'s>(&'s self, invocation: &'s Invocation) -> Diagnostics<'s> {
        Diagnostics { root: &self.go.root, modules: &self.modules, folder: &invocation.folder }
    }

    fn go_test(
        &mut self,
        invocation: &Invocation,
        packages: &[&Package],
        flags: &[String],
    ) -> Result<Stream> {
        let mut words = vec!["test".to_owned()];
        words.extend(self.defaults());
        let name_of = |test| packages.iter().find_map(|it| it.name_of(test));
        let names: Option<BTreeSet<_>> = match self.request.selection {
            Selection::All | Selection::Files(_) => None,
            Selection::Named { names, .. } => {
                names.iter().map(|it| it.first().map(String::as_str)).collect()
            }
            Selection::Tests(tests) => Some(tests.iter().filter_map(name_of).collect()),
        };
        let wanted = names.map(|names| format!("-run={}", pattern(names)));
        words.extend(wanted.filter(|it| it.len() < LONGEST_PATTERN));
        words.extend(invocation.arguments.for_testing());
        words.extend(FORCED.map(str::to_owned));
        if let Some(profiles) = &mut self.profiles {
            let profile = self.request.scratch.join(format!("{}.cover", profiles.len()));
            let own: Vec<_> = self.modules.iter().map(|it| format!("{}/...", it.path)).collect();
            words.push(format!("-coverprofile={}", profile.display()));
            words.push(format!("-coverpkg={}", own.join(",")));
            profiles.push(profile);
        }
        words.extend_from_slice(flags);
        words.extend(packages.iter().map(|package| package.import_path.clone()));
        words.extend_from_slice(&invocation.arguments.tail);
        let call = self.go(invocation, &words)?;
        let mut stream = Stream::read(lines::of(&call.out));
        stream.build_output.extend(lines::of(&call.err));
        let verdicts = || stream.packages.values().map(|record| record.verdict);
        let is_clean = verdicts().all(|it| it != Some(Verdict::Fail));
        if is_clean != call.exit.success() && verdicts().next().is_some() {
            self.results.doubt(format!("go test {}, which its report does not explain", call.exit));
        }
        lines::append(self.request.log, lines::of(&call.out).filter_map(super::stream::printed))?;
        Ok(stream)
    }

    /// A command may set others. These show every compile error, and leave the time limit to
    /// provegreen. Go's own comes later, and is there because `t.Deadline` tells of it.
    fn defaults(&self) -> Vec<String> {
        let timeout = format!("-timeout={}s", self.go.timeout.as_secs().saturating_add(60));
        // Ours would replace those of the project, which may need inlining off.
        let lead = self.go.command.as_ref().map_or("", |command| &command.lead);
        let has_own = lead.contains("gcflags")
            || env::var("GOFLAGS").is_ok_and(|flags| flags.contains("gcflags"));
        [timeout].into_iter().chain((!has_own).then(|| "-gcflags=-e".to_owned())).collect()
    }

    fn go(&mut self, invocation: &Invocation, words: &[String]) -> Result<Call> {
        let process = match &self.go.command {
            Some(command) => {
                with_arguments(&format!("{}{}", command.lead, command.program), &self.go.root)
            }
            None => with_arguments("go", &invocation.folder),
        };
        let process = if invocation.is_left_out { process.env("GOWORK", "off") } else { process };
        self.call(process.args(words))
    }

    fn call(&mut self, process: Process) -> Result<Call> {
        let process = with_variables(process, UNSET, &self.go.variables);
        let call = self.launcher.run_apart(process)?.require_started("go", INSTALL)?;
        if call.exit == Exit::TimedOut {
            self.results.ending = Ending::TimedOut;
        }
        Ok(call)
    }
}

/// For `-run` or `-skip`: exactly these tests and subtests.
pub fn pattern(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let exact = |name: &str| {
        name.split('/')
            .map(|part| format!("^{}$", regex::escape(part)))
            .collect::<Vec<_>>()
            .join("/")
    };
    names.into_iter().map(|name| exact(name.as_ref())).collect::<Vec<_>>().join("|")
}
