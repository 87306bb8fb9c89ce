//! Test binaries on standby: they are built once, and then started without their build tool.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, fs};

use super::{Batch, Duty, End, Outcome, Standby, Verdict};
use crate::disk;
use crate::error::Result;
use crate::harness::files;
use crate::harness::switchboard::Switchboard;
use crate::process::{Exit, Process};

/// More names than this might not fit on a command line.
const MOST_NAMES: usize = 500;
/// A survey starts a binary for each test or, where that would be more often, for each group.
const MOST_GROUPS: usize = 100;
/// The tests for which a survey has no time get ordinary runs.
const LONGEST_SURVEY: Duration = Duration::from_secs(60);

/// How a binary is told which tests to run, and how it reports on them.
#[derive(Clone, Copy)]
pub struct Harness {
    /// From the names, and the path for a report.
    pub arguments: fn(&[&str], &Path) -> Vec<String>,
    /// Whether each test that ran did not fail. From the names, the report and the output.
    pub verdicts: fn(&[&str], &Path, &Path) -> BTreeMap<String, bool>,
    /// The test that has to be named to run this one.
    pub outermost: fn(&str) -> &str,
    /// Whether tests may run in one process.
    pub shares_process: bool,
}

/// How the build tool would have started a binary.
pub struct Start {
    pub program: PathBuf,
    pub folder: PathBuf,
    arguments: Vec<String>,
    variables: BTreeMap<String, String>,
}

/// Has a build tool note how it starts its binaries.
pub struct StartNotes {
    /// To be run by a shell, with `stays` or `goes`.
    pub script: PathBuf,
}

impl StartNotes {
    pub fn in_folder(folder: &Path) -> Result<Self> {
        let script = folder.join("note-start.sh");
        disk::write_unsynced(&script, include_str!("note-start.sh")).map(|()| Self { script })
    }

    pub fn read(&self) -> Vec<Start> {
        let notes = fs::read_dir(self.script.with_file_name("")).into_iter().flatten().flatten();
        let mut starts: Vec<_> = notes.filter_map(|note| Start::read(&note.path())).collect();
        starts.sort_by(|one, other| {
            (&one.folder, &one.program).cmp(&(&other.folder, &other.program))
        });
        starts
    }
}

impl Start {
    fn read(note: &Path) -> Option<Self> {
        let (words, variables) =
            (files::text(note.join("words")), files::text(note.join("variables")));
        let mut words = words.split_terminator('\0').map(str::to_owned);
        let (folder, program) = (words.next()?.into(), PathBuf::from(words.next()?));
        let copy = Some(note.join(program.file_name()?)).filter(|it| it.exists());
        let variables = variables.split('\0').filter_map(|it| it.split_once('='));
        let variables =
            variables.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        Some(Self {
            program: copy.unwrap_or(program),
            folder,
            arguments: words.collect(),
            variables,
        })
    }

    pub fn process(&self) -> Process {
        let inherited = env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        let process = Process::new(&self.program, &self.folder).args(&self.arguments);
        let process = inherited.fold(process, |process, name| process.env_remove(&name));
        self.variables.iter().fold(process, |process, (name, value)| process.env(name, value))
    }
}

/// The least that a binary can be told to run.
struct Unit {
    start: usize,
    name: String,
    /// Each test in it, with its name there.
    tests: Vec<(usize, String)>,
}

pub struct Binaries {
    harness: Harness,
    starts: Vec<Start>,
    units: Vec<Unit>,
    scratch: PathBuf,
    switchboard: Switchboard,
}

impl Binaries {
    /// Each start comes with the tests that it may hold, and their names there.
    pub fn new(duty: &Duty, harness: Harness, starts: Vec<(Start, Vec<(usize, String)>)>) -> Self {
        let mut units = BTreeMap::<_, Vec<_>>::new();
        for (start, (_, tests)) in starts.iter().enumerate() {
            for test in tests {
                let name = (harness.outermost)(&test.1).to_owned();
                units.entry((start, name)).or_default().push(test.clone());
            }
        }
        Self {
            harness,
            starts: starts.into_iter().map(|(start, _)| start).collect(),
            units: units
                .into_iter()
                .map(|((start, name), tests)| Unit { start, name, tests })
                .collect(),
            scratch: duty.request.scratch.to_owned(),
            switchboard: duty.switchboard.clone(),
        }
    }

    /// The units of each process. The likeliest test gets one of its own, which may be the only one.
    fn processes(&self, batch: &Batch) -> Vec<Vec<&Unit>> {
        let turns: BTreeMap<_, _> = batch.tests.iter().zip(0..).collect();
        let turn =
            |unit: &Unit| unit.tests.iter().filter_map(|(test, _)| turns.get(test)).min().copied();
        let mut due: Vec<_> = self.units.iter().filter(|unit| turn(unit).is_some()).collect();
        due.sort_by_cached_key(|unit| turn(unit));
        let most = match self.harness.shares_process {
            true if batch.is_survey => due.len().div_ceil(MOST_GROUPS).min(MOST_NAMES),
            true => MOST_NAMES,
            false => 1,
        };
        let mut processes = Vec::<Vec<&Unit>>::new();
        for unit in due {
            let has_room = |it: &&mut Vec<&Unit>| it.len() < most && it[0].start == unit.start;
            match processes.iter_mut().skip(1).find(has_room) {
                Some(units) => units.push(unit),
                None => processes.push(vec![unit]),
            }
        }
        processes
    }

    fn run_process(&self, units: &[&Unit], limit: Duration) -> Result<Outcome> {
        let (report, output) = (self.scratch.join("report"), self.scratch.join("output"));
        disk::remove(&report).and_then(|()| disk::remove(&output))?;
        let (names, began): (Vec<_>, _) =
            (units.iter().map(|it| it.name.as_str()).collect(), Instant::now());
        let process =
            self.starts[units[0].start].process().args((self.harness.arguments)(&names, &report));
        let (exit, took) = (process.run(&output, limit)?, began.elapsed());
        let mut passes = (self.harness.verdicts)(&names, &report, &output);
        let is_explained = passes.values().any(|has_passed| !has_passed);
        let is_whole = names.iter().all(|name| passes.contains_key(*name));
        let end = match exit {
            Exit::TimedOut => End::Hung,
            _ if is_whole && (exit.success() || is_explained) => End::Orderly,
            _ => End::Crashed,
        };
        if let [name] = names[..]
            && end != End::Orderly
        {
            passes.insert(name.to_owned(), false);
        }
        let tests: Vec<_> = units.iter().flat_map(|unit| &unit.tests).collect();
        let each = took / tests.len() as u32;
        let verdict = |(test, name): &(usize, String)| {
            Some(Verdict { test: *test, has_passed: *passes.get(name)?, took: each })
        };
        Ok(Outcome { verdicts: tests.into_iter().filter_map(verdict).collect(), end, took })
    }
}

impl Standby for Binaries {
    fn run(&mut self, batch: &Batch) -> Result<Outcome> {
        let (mut all, began) = (Outcome::default(), Instant::now());
        for units in self.processes(batch) {
            let mut limit = batch.limit;
            if batch.is_survey && began.elapsed() > batch.limit.max(LONGEST_SURVEY) {
                break;
            } else if batch.is_survey {
                let tests = units.iter().flat_map(|unit| &unit.tests);
                self.switchboard.mark(tests.map(|(test, _)| *test))?;
            } else {
                limit = limit.saturating_sub(began.elapsed());
            }
            let own = self.run_process(&units, limit)?;
            let has_failed = own.failed().iter().any(|test| batch.tests.contains(test));
            all.verdicts.extend(own.verdicts);
            if !batch.is_survey && (has_failed || own.end != End::Orderly) {
                all.end = own.end;
                break;
            }
        }
        Ok(Outcome { took: began.elapsed(), ..all })
    }
}
