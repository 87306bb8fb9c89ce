//! Reads what the reporters wrote, and decides whether the run can be believed.

use std::fs;
use std::path::{Path, PathBuf};

use super::cause::{self, Moment};
use super::entry::{self, End, Entry, FileFault, Test};
use super::failure::Sources;
use super::modules::Modules;
use super::{Tool, bun};
use crate::domain::{Ending, LoadError, Status, SuiteRun, TestId, TestResult};
use crate::harness::ids;
use crate::process::Exit;
use crate::text;

pub struct Report {
    folder: PathBuf,
    tests: Vec<Test>,
    load_errors: Vec<FileFault>,
    strays: Vec<FileFault>,
    end: Option<End>,
    ending: Ending,
}

impl Report {
    pub fn read(folder: PathBuf, tool: Tool, exit: Exit, log: &Path) -> Self {
        let (mut tests, mut load_errors, mut strays, mut end) =
            (vec![], vec![], vec![], None::<End>);
        let entries =
            if tool == Tool::Bun { bun::entries(&folder, log) } else { entry::read(&folder) };
        for entry in entries {
            let earlier = end.take();
            match entry {
                Entry::Test(test) => tests.push(test),
                Entry::Load(fault) => load_errors.push(fault),
                Entry::Stray(fault) => strays.push(fault),
                Entry::End(last) if earlier.is_none() => end = Some(last),
                Entry::End(_) => break,
            }
        }
        let tool = tool.name();
        let unsound = |what| Ending::Unsound(format!("{tool} {exit} {what}: {}", log_tail(log)));
        let ending = match (exit, &end) {
            (Exit::TimedOut, _) => Ending::TimedOut,
            (_, None) => unsound("before its report was whole"),
            (Exit::Code(code), Some(end)) if (code != 0) == end.failed => Ending::Finished,
            _ => unsound("against its own report"),
        };
        Self { folder, tests, load_errors, strays, end, ending }
    }

    /// The coverage report, with absolute paths.
    pub fn lcov(&self) -> Option<String> {
        let base = &self.end.as_ref().filter(|_| self.ending != Ending::TimedOut)?.base;
        let text = fs::read_to_string(self.folder.join("coverage/lcov.info")).ok();
        let text = text.or_else(|| self.tests.is_empty().then(String::new))?;
        let anchored = text.lines().map(|line| match line.strip_prefix("SF:") {
            Some(path) => {
                let path = base.join(path);
                format!("SF:{}\n", path.canonicalize().unwrap_or(path).display())
            }
            None => format!("{line}\n"),
        });
        Some(anchored.collect())
    }

    /// An error outside the tests voids the run, unless a test in its file failed with it too.
    fn ending(&self, sources: &Sources) -> Ending {
        let is_reported = |stray: &FileFault| {
            let failed = self
                .tests
                .iter()
                .filter(|test| !test.skipped && Some(&test.file) == stray.file.as_ref());
            let mut messages = failed.filter_map(|test| Some(&test.fault.as_ref()?.message));
            messages.any(|message| !message.is_empty() && stray.fault.message.contains(message))
        };
        match self.strays.iter().find(|stray| !is_reported(stray)) {
            Some(FileFault { file, fault }) if self.ending != Ending::TimedOut => {
                let place = file.as_ref().map_or("the run".to_owned(), |file| sources.name(file));
                let message = text::head(&text::plain(&fault.message), 600);
                Ending::Unsound(format!("{place} failed outside its tests: {message}"))
            }
            _ => self.ending.clone(),
        }
    }
}

/// The end of the log, without the stack frames that would crowd out an error's message.
fn log_tail(log: &Path) -> String {
    let end = text::tail_of_file(log, 8000);
    let said: Vec<_> = end.lines().filter(|line| !line.trim_start().starts_with("at ")).collect();
    text::tail(&said.join("\n"), 600)
}

pub fn suite_run(reports: Vec<Report>, modules: &Modules, inspect: bool) -> SuiteRun {
    let mut run = SuiteRun::default();
    let mut tests = Vec::new();
    for report in reports {
        let builtins = report.end.as_ref().map_or(&[][..], |end| &end.builtins);
        let sources = Sources::new(modules, builtins, inspect);
        run.ending.absorb(report.ending(&sources));
        tests.reserve(report.tests.len());
        let mut reported = report.tests.into_iter().peekable();
        while let Some(test) = reported.next() {
            let result = result(&test, &sources);
            if reported.peek().is_none_or(|next| next.file != test.file) {
                sources.forget(&sources.name(&test.file));
            }
            tests.push((result, test.project.unwrap_or_default()));
        }
        run.load_errors.extend(report.load_errors.iter().map(|FileFault { file, fault }| {
            let file = file.as_ref().map(|file| sources.name(file));
            let name = file.as_deref().unwrap_or_default();
            let cause = cause::of(fault, Moment::Loading, name, &sources);
            LoadError { cause, failure: fault.failure(name, name, None, &sources), file }
        }));
    }
    SuiteRun { tests: ids::told_apart(tests), ..run }
}

fn result(test: &Test, sources: &Sources) -> TestResult {
    let file = sources.name(&test.file);
    let line = test.line.filter(|_| !sources.is_built(&test.file));
    let path_of = |names: &[String]| format!("{file} > {}", names.join(" > "));
    let id = path_of(&test.names);
    let titles = line.and_then(|line| sources.read(&file)?.computed_titles(line));
    let status = match &test.fault {
        _ if test.skipped => Status::Skipped,
        None => Status::Passed,
        Some(fault) => Status::Failed(
            cause::of(fault, Moment::Running, &file, sources),
            Box::new(fault.failure(&id, &file, line, sources)),
        ),
    };
    TestResult {
        id: TestId(id),
        family: path_of(titles.as_ref().unwrap_or(&test.names)),
        file: Some(file),
        line,
        names: test.names.clone(),
        status,
        ran_project_code: None,
        read_project_source: false,
    }
}
