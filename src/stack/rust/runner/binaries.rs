//! Test binaries. Their stdout is shared with the code under test, so verdicts come from
//! libtest's log file, and must agree with its list, its closing line and the exit status.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::Cargo;
use super::modules::{Definition, Modules};
use super::panics::{self, Captured};
use super::workspace::{Target, Workspace};
use crate::domain::{Cause, Failure, Status, SuiteRun, TestId, TestResult};
use crate::error::{Cannot, Result};
use crate::harness::launch::Call;
use crate::harness::{Request, Selection, lines};
use crate::process::Exit;
use crate::text;

/// More names than this might not fit on a command line.
const MOST_FILTERS: usize = 500;

pub struct Binary {
    pub executable: PathBuf,
    pub target: Target,
    pub manifest_path: PathBuf,
}

impl Binary {
    pub fn folder(&self, request: &Request) -> PathBuf {
        request.scratch.join("binaries").join(self.executable.file_name().unwrap_or_default())
    }

    pub fn output(&self, request: &Request) -> PathBuf {
        self.folder(request).join("output")
    }

    /// The names of its selected tests. None where all may run.
    pub fn filters(&self, workspace: &Workspace, request: &Request) -> Vec<String> {
        let tests = match request.selection {
            Selection::Tests(tests) if tests.len() <= MOST_FILTERS => tests,
            _ => &[],
        };
        tests.iter().filter_map(|it| Some(workspace.name_in(&self.target, it)?.into())).collect()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    Failed,
    Ignored,
}

/// Tells `launch.sh` what to run. Gives the option that makes cargo use it.
pub fn prepare(
    binaries: &[Binary],
    workspace: &Workspace,
    request: &Request,
    cargo: &Cargo,
) -> Result<String> {
    for binary in binaries {
        let folder = binary.folder(request);
        fs::create_dir_all(&folder).cannot("create", &folder)?;
        if binary.target.uses_libtest(&binary.manifest_path) {
            let mut words = binary.filters(workspace, request);
            words.extend(words.first().map(|_| "--exact".to_owned()));
            // A file does not tell which modules lie above it, so these match any part of a name.
            let names = request.selection.last_names().filter(|_| !cargo.command.is_configured());
            words.extend(names.into_iter().flatten().cloned());
            let arguments: String = words.iter().flat_map(|word| [word, "\n"]).collect();
            fs::write(folder.join("arguments"), arguments).cannot("write in", &folder)?;
        }
    }
    let script = request.scratch.join("binaries/launch.sh");
    let text = match cargo.command.nextest {
        Some(_) => include_str!("launch-one.sh"),
        None => include_str!("launch.sh"),
    };
    fs::write(&script, text).cannot("write", &script)?;
    let [shell, script] = [&*cargo.shell, &script.to_string_lossy()].map(toml::Value::from);
    Ok(format!("--config=target.'cfg(all())'.runner=[{shell}, {script}]"))
}

/// The test binaries, and the call of cargo that was to start them.
#[derive(Clone, Copy)]
pub struct Ran<'a> {
    pub binaries: &'a [Binary],
    pub workspace: &'a Workspace,
    pub request: &'a Request<'a>,
    pub call: &'a Call,
}

impl<'a> Ran<'a> {
    pub fn reader(self, binary: &'a Binary, folder: PathBuf) -> Reader<'a> {
        let status = lines::of(&folder.join("status")).next().and_then(|line| line.parse().ok());
        let hung = self.call.exit == Exit::TimedOut && status.is_none();
        Reader { binary, workspace: self.workspace, folder, status, hung }
    }
}

pub fn read(ran: Ran, run: &mut SuiteRun) {
    let Ran { binaries, workspace, request, call } = ran;
    let mut modules = Modules::default();
    let (mut flaw, mut all_succeeded) = (None, true);
    for binary in binaries {
        let reader = ran.reader(binary, binary.folder(request));
        let source = workspace.relative(&binary.target.src_path);
        let doubt = if !reader.folder.join("output").exists() {
            Some(format!("was not run by provegreen: {}", call.error_tail(300)))
        } else if reader.folder.join("arguments").exists() {
            reader.libtest(&mut modules, &mut run.tests)
        } else {
            run.tests.push(reader.whole_program());
            None
        };
        flaw = flaw.or(doubt.map(|doubt| format!("the test binary of {source} {doubt}")));
        all_succeeded &= reader.status == Some(0);
    }
    let disagrees = (all_succeeded != call.exit.success())
        .then(|| format!("cargo {}, which its test binaries contradict", call.exit));
    if let Some(why) = flaw.or(disagrees) {
        run.ending.doubt(why);
    }
}

/// What one process of a test binary left in `folder`.
pub struct Reader<'a> {
    pub binary: &'a Binary,
    workspace: &'a Workspace,
    pub folder: PathBuf,
    pub status: Option<i32>,
    hung: bool,
}

impl Reader<'_> {
    /// A target with `harness = false` is one test, judged by its exit status.
    fn whole_program(&self) -> TestResult {
        let Target { name, src_path, .. } = &self.binary.target;
        let place = Definition::of_file(src_path, vec![name.clone()]);
        let message = text::tail_of_file(&self.folder.join("output"), 500);
        let fault = match self.status {
            Some(0) => None,
            None if self.hung => Some(timeout()),
            _ => Some(match panics::in_text(lines::of(&self.folder.join("output"))) {
                captured if captured.has_panic() => self.explain(&captured, &place),
                _ => (Cause::Raised, Failure { message, ..Failure::default() }),
            }),
        };
        self.result(name, &place, Verdict::Passed, fault)
    }

    /// Adds the results, and says what is wrong with them as a whole.
    pub fn libtest(&self, modules: &mut Modules, tests: &mut Vec<TestResult>) -> Option<String> {
        let list = lines::of(&self.folder.join("list"));
        let listed: BTreeSet<String> = list
            .filter_map(|l| {
                Some(l.strip_suffix(": test").or(l.strip_suffix(": benchmark"))?.into())
            })
            .collect();
        let (verdicts, garbled) = read_log(&self.folder.join("results"), &listed);
        let output = panics::read(&self.folder.join("output"));
        let unfinished = listed.iter().find(|name| !verdicts.contains_key(*name));
        let nothing = Captured::default();
        for (name, &verdict) in &verdicts {
            let place = modules.find(&self.binary.target.src_path, name);
            let captured = output.tests.get(name).unwrap_or(&nothing);
            let met_a_stub = place.expects_any_panic && captured.met_a_stub();
            let failed = verdict == Verdict::Failed || met_a_stub;
            let fault = failed.then(|| self.explain(captured, &place));
            tests.push(self.result(name, &place, verdict, fault));
        }
        // libtest starts its tests in the order of their names.
        if let Some(name) = unfinished.filter(|_| self.hung) {
            let place = modules.find(&self.binary.target.src_path, name);
            tests.push(self.result(name, &place, Verdict::Failed, Some(timeout())));
        }
        let count = |kind| verdicts.values().filter(|verdict| **verdict == kind).count();
        let counts = [Verdict::Passed, Verdict::Failed, Verdict::Ignored].map(count);
        let said = || text::tail_of_file(&self.folder.join("output"), 300);
        let status = self.status.map_or("no status".into(), |code| format!("status {code}"));
        if let Some(name) = unfinished {
            Some(format!("ended with {status} before {name} had a result: {}", said()))
        } else if garbled || !self.folder.join("results").exists() {
            Some(format!("left no report that can be read: {}", said()))
        } else if !output.totals.contains(&counts) {
            Some(format!("printed no closing line that agrees with its report: {}", said()))
        } else if self.status.is_none_or(|code| (code == 0) != (count(Verdict::Failed) == 0)) {
            Some(format!("ended with {status}, which contradicts its report"))
        } else {
            None
        }
    }

    fn explain(&self, captured: &Captured, place: &Definition) -> (Cause, Failure) {
        let package = self.binary.manifest_path.parent().unwrap_or(Path::new(""));
        captured.explain(place, package, self.workspace)
    }

    pub fn result(
        &self,
        name: &str,
        place: &Definition,
        verdict: Verdict,
        fault: Option<(Cause, Failure)>,
    ) -> TestResult {
        let prefix = self.workspace.prefix(&self.binary.target);
        let family = format!("{prefix}{}", place.names.join("::"));
        let file = self.workspace.relative(&place.file);
        result(format!("{prefix}{name}"), family, file, place, verdict, fault)
    }
}

/// A fault outweighs the verdict. Where it has no line, it is put at the test's definition.
pub fn result(
    id: String,
    family: String,
    file: String,
    place: &Definition,
    verdict: Verdict,
    fault: Option<(Cause, Failure)>,
) -> TestResult {
    let line = place.lines.as_ref().map(|lines| *lines.start());
    let status = match fault {
        Some((cause, failure)) => {
            let (test, file, line) = (id.clone(), file.clone(), failure.line.or(line));
            Status::Failed(cause, Box::new(Failure { test, file, line, ..failure }.bounded()))
        }
        None if verdict == Verdict::Passed => Status::Passed,
        None => Status::Skipped,
    };
    TestResult {
        id: TestId(id),
        family,
        file: Some(file),
        line,
        names: place.names.clone(),
        status,
        ran_project_code: None,
        read_project_source: false,
    }
}

pub fn timeout() -> (Cause, Failure) {
    let message = "still running when the time ran out".into();
    (Cause::Timeout, Failure { message, ..Failure::default() })
}

/// Each record is a verdict, a reason of any number of lines, and a name. Also says whether the
/// log holds anything else, or anything twice.
pub fn read_log(path: &Path, listed: &BTreeSet<String>) -> (BTreeMap<String, Verdict>, bool) {
    let (mut verdicts, mut garbled, mut open) = (BTreeMap::new(), false, None);
    for line in lines::of(path) {
        let verdict = open.take().or(match line.split([' ', ':']).next() {
            Some("ok") => Some(Verdict::Passed),
            Some("failed") => Some(Verdict::Failed),
            Some("ignored") => Some(Verdict::Ignored),
            _ => None,
        });
        match (verdict, line.rsplit(' ').next().filter(|name| listed.contains(*name))) {
            (Some(verdict), Some(name)) if !verdicts.contains_key(name) => {
                verdicts.insert(name.to_owned(), verdict);
            }
            (Some(Verdict::Failed | Verdict::Ignored), None) => open = verdict,
            _ => garbled = true,
        }
    }
    (verdicts, garbled || open.is_some())
}
