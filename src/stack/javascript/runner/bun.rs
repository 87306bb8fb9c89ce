//! `bun test`. It takes no reporter from outside, so its JUnit report is read.

use std::env;
use std::path::{Path, PathBuf};

use super::entry::{End, Entry, FileFault, Test};
use super::failure::Fault;
use super::job::{Job, LONGEST_SELECTION, Purpose};
use super::plan::Call;
use crate::harness::files;
use crate::harness::formats::{self, Case, Outcome, junit};
use crate::harness::shell::{Unwanted, Word};
use crate::pattern::is_one_of;
use crate::{paths, text};

pub const INSTALL: &str = "install Bun from https://bun.com, and put it on PATH";

const UNWANTED: Unwanted = Unwanted {
    switches: "--watch --hot -u --update-snapshots --coverage --bail --only --todo --dots \
               --randomize --changed --update-timings --pass-with-no-tests",
    with_value: "--reporter --reporter-outfile --reporter-junit-suites --coverage-reporter \
                 --coverage-dir --rerun-each --retry --seed",
    with_values: "",
};
const WITH_VALUE: &str = "--timeout -r --preload -t --test-name-pattern --max-concurrency \
                          --env-file --conditions --path-ignore-patterns --environment";
const BUILTINS: &str = "assert async_hooks buffer bun child_process cluster console crypto dgram \
                        dns events fs http http2 https module net os path perf_hooks process \
                        querystring readline stream string_decoder timers tls tty url util v8 vm \
                        vitest worker_threads ws zlib @jest/globals";

pub fn own_args(args: &[Word]) -> Vec<Word> {
    UNWANTED.remove_from(args)
}

pub fn command(call: &Call, job: &Job) -> String {
    let fixed = "--no-install --pass-with-no-tests --reporter=junit";
    let mut flags: Vec<_> = fixed.split(' ').map(str::to_owned).collect();
    flags.push(format!("--reporter-outfile={}", job.path("junit.xml")));
    if env::var_os("CI").is_none() {
        flags.push(format!("--preload={}", job.path("bun-preload.cjs")));
    }
    if job.purpose != Purpose::Results {
        flags.push("--coverage".into());
        flags.push("--coverage-reporter=lcov".into());
        flags.push(format!("--coverage-dir={}", job.path("coverage")));
    }
    let pattern = job.wanted.name_pattern(r"\s+");
    let pattern = pattern.filter(|_| !call.is_opaque && !call.has_flag("-t --test-name-pattern"));
    flags.extend(pattern.map(|pattern| format!("--test-name-pattern={pattern}")));
    flags.extend(filters(call, job).unwrap_or_default());
    format!("pwd -P >{} && {}", Word::quoting(&job.path("base")).0, call.with_flags(&flags))
}

/// A bare name only picks among the files that Bun finds, where a path would run any file.
/// Filters add up, so the project's own cannot be narrowed.
fn filters(call: &Call, job: &Job) -> Option<Vec<String>> {
    let before = [""].into_iter().chain(call.args.iter().map(|word| word.0.as_str()));
    let has_own = before
        .zip(&call.args)
        .any(|(flag, word)| !word.0.starts_with('-') && !is_one_of(flag, WITH_VALUE));
    let files = job.wanted.files.as_ref().filter(|_| !has_own && !call.is_opaque)?;
    let names = files.iter().map(|file| paths::file_name(file));
    let names: Vec<_> = names.map(|name| name.trim_start_matches(['-', '.']).to_owned()).collect();
    (names.iter().map(String::len).sum::<usize>() < LONGEST_SELECTION).then_some(names)
}

/// What a reporter would have written. Without a whole report there is no end.
pub fn entries(folder: &Path, log: &Path) -> Vec<Entry> {
    let base = files::text(folder.join("base"));
    let base = PathBuf::from(base.trim_end_matches('\n'));
    let cases = match formats::read(&folder.join("junit.xml")) {
        // A pass that needed a retry is none.
        Ok(xml) => junit::parse(
            &xml.replace("<flakyFailure", "<failure").replace("</flakyFailure", "</failure"),
        )
        .map(|report| (report.cases, xml.contains("<failure"))),
        Err(_) if text::tail_of_file(log, 400).contains("Tests need \".test\"") => {
            Ok(Default::default())
        }
        Err(why) => Err(why),
    };
    let Ok((cases, failed)) = cases else { return Vec::new() };
    let mut entries: Vec<_> = cases.into_iter().map(|case| entry(case, &base)).collect();
    let builtins = BUILTINS.split_whitespace().map(str::to_owned).collect();
    entries.push(Entry::End(End { failed, base, builtins }));
    entries
}

fn entry(case: Case, base: &Path) -> Entry {
    let file = base.join(case.file.unwrap_or_default());
    let skipped = case.outcome == Outcome::Skipped || is_expected_to_fail(&file, case.line);
    let fault = match case.outcome {
        Outcome::Failed(fault) => Some(Fault::of_report(&fault, base)),
        _ => None,
    };
    match fault {
        // No test has such a name and no line: the file, or one of its hooks, threw.
        Some(fault) if case.line.is_none() && case.name.starts_with("(un") => {
            Entry::Load(FileFault { file: Some(file), fault })
        }
        fault => {
            let names = case.suites.into_iter().skip(1).chain([case.name]).collect();
            Entry::Test(Test {
                file,
                project: None,
                names,
                line: case.line,
                skipped,
                fault: fault.map(Box::new),
            })
        }
    }
}

/// The report shows a `test.failing` as any other test.
fn is_expected_to_fail(file: &Path, line: Option<u32>) -> bool {
    let text = files::text(file);
    let own = line.and_then(|line| text.lines().nth((line as usize).checked_sub(1)?));
    let callee = own.unwrap_or_default().split(['"', '\'', '`']).next().unwrap_or_default();
    callee.contains(".failing")
}
