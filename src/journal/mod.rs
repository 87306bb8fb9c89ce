//! A run's record, and resuming by replay.
//!
//! A workflow is a plain function whose effects go through [`Journal::step`]. To resume, it runs
//! again from its start, and each finished step returns what it returned before.

mod entry;
mod past;
mod record;
mod redaction;
mod stored;
pub mod subagent;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use entry::{Attempt, Event, FORMAT, Heading, HostTurn, Outcome, Parent, Stop, VERSION};
pub use past::{Past, PastCall, PastQuestion, Reply, Work};
pub use record::{Record, Runs};
pub use subagent::Subagent;

use crate::disk;
use crate::domain::{Role, Usage};
use crate::error::{Cannot, Error, Result};
use crate::lock::Lock;
use crate::process;
use entry::{Entry, Line};

/// Follows a run as it happens. Replayed steps are silent.
pub trait Watcher: Sync {
    fn event(&self, event: &Event);
    /// Which part of the judgement the run has come to.
    fn stage(&self, _text: &str) {}
    /// What the calling thread is busy with now. Empty once work beside the run's has ended.
    fn activity(&self, text: &str);
    /// A line that is worth showing and not worth recording.
    fn remark(&self, text: &str);
    /// A watcher for one task of a batch.
    fn beside(&self, task: &str) -> Box<dyn Watcher>;
}

pub struct Journal<'a> {
    pub id: String,
    pub folder: PathBuf,
    pub watcher: &'a dyn Watcher,
    state: Mutex<State>,
    _lock: Lock,
}

struct State {
    file: File,
    length: u64,
    results: HashMap<String, Value>,
    spent: Usage,
    calls: Vec<Role>,
    pauses: Vec<String>,
    logs: redaction::Logs,
    version: u32,
    is_upgraded: bool,
}

impl<'a> Journal<'a> {
    pub fn create(folder: &Path, heading: Heading, watcher: &'a dyn Watcher) -> Result<Self> {
        let journal = Self::open(folder, watcher)?;
        journal.append(Entry::Started(heading))?;
        Ok(journal)
    }

    /// Begins anew in a folder whose journal is of no use. That is kept under another name.
    pub fn replace(folder: &Path, heading: Heading, watcher: &'a dyn Watcher) -> Result<Self> {
        let path = folder.join(record::JOURNAL);
        // If a process has the run, the next step says so.
        if let Some(_lock) = Lock::take(&folder.join(record::LOCK))?.filter(|_| path.exists()) {
            disk::move_to(&path, &path.with_extension("damaged"))?;
        }
        Self::create(folder, heading, watcher)
    }

    /// Takes the run's lock, and drops a line that a kill left unfinished.
    pub fn open(folder: &Path, watcher: &'a dyn Watcher) -> Result<Self> {
        let id = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let lock = Lock::take(&folder.join(record::LOCK))?.ok_or_else(|| {
            let hint = "wait for it, or interrupt it with Ctrl-C in its own terminal";
            Error::bad_input(format!("run {id} is at work in another process"), hint)
        })?;
        let path = folder.join(record::JOURNAL);
        let file = File::options().create(true).append(true).open(&path).cannot("write", &path)?;
        let mut state = State {
            file,
            length: 0,
            results: HashMap::new(),
            spent: Usage::default(),
            calls: Vec::new(),
            pauses: Vec::new(),
            logs: redaction::Logs::default(),
            version: VERSION,
            is_upgraded: false,
        };
        if let Some(record) = Record::read(folder)? {
            (state.length, state.version) = (record.length, record.heading.version);
            record.entries.into_iter().for_each(|entry| state.absorb(entry));
        }
        state.file.set_len(state.length).cannot("write", &path)?;
        Ok(Self { id, folder: folder.to_owned(), watcher, state: Mutex::new(state), _lock: lock })
    }

    /// Does `effect` once in the life of the run. `name` must be the same on every replay.
    pub fn step<T, E>(&self, name: &str, effect: impl FnOnce() -> Result<T, E>) -> Result<T, E>
    where
        T: Serialize + DeserializeOwned,
        E: From<Error>,
    {
        self.step_with_events(name, || Ok((effect()?, Vec::new())))
    }

    /// A step whose events are recorded together with its result, so never twice.
    pub fn step_with_events<T, E>(
        &self,
        name: &str,
        effect: impl FnOnce() -> Result<(T, Vec<Event>), E>,
    ) -> Result<T, E>
    where
        T: Serialize + DeserializeOwned,
        E: From<Error>,
    {
        if let Some(result) = self.result(name)? {
            return Ok(result);
        }
        process::check_interrupt()?;
        self.append(Entry::Began(name.to_owned()))?;
        let (result, events) = effect()?;
        self.finish(name, &result, events)?;
        Ok(result)
    }

    pub fn result<T: DeserializeOwned>(&self, step: &str) -> Result<Option<T>> {
        let recorded = self.state().results.get(step).map(|value| T::deserialize(value));
        recorded.transpose().cannot(&format!("replay `{step}` from"), &self.folder)
    }

    /// Whether its steps are those of an earlier version of the workflows.
    pub fn is_outdated(&self) -> bool {
        self.state().version < VERSION
    }

    /// Leaves those steps behind, so that the workflow begins again.
    pub fn upgrade(&self) -> Result<()> {
        self.append(Entry::Upgraded(VERSION))
    }

    /// `None` unless the run was taken over from an earlier version.
    pub fn past(&self) -> Result<Option<Past>> {
        let is_upgraded = self.state().is_upgraded;
        is_upgraded.then(|| Ok(self.record()?.past())).transpose()
    }

    /// Records a result that needed no effect: a decision, an answer, something read.
    pub fn finish(&self, step: &str, result: &impl Serialize, events: Vec<Event>) -> Result<()> {
        let value = serde_json::to_value(result).cannot("write to", &self.folder)?;
        self.append(Entry::Finished { step: step.to_owned(), value, events: events.clone() })?;
        events.iter().for_each(|event| self.watcher.event(event));
        Ok(())
    }

    /// The value that `step` had the first time, so that replay takes the same turns.
    pub fn remember<T: Serialize + DeserializeOwned>(&self, step: &str, value: T) -> Result<T> {
        match self.result(step)? {
            Some(earlier) => Ok(earlier),
            None => self.finish(step, &value, Vec::new()).map(|()| value),
        }
    }

    /// Records events under a name, the first time that the workflow comes by.
    pub fn emit_once(&self, step: &str, events: Vec<Event>) -> Result<()> {
        if events.is_empty() || self.result::<()>(step)?.is_some() {
            return Ok(());
        }
        self.finish(step, &(), events)
    }

    pub fn emit(&self, event: Event) -> Result<()> {
        self.append(Entry::Happened(event.clone()))?;
        self.watcher.event(&event);
        Ok(())
    }

    pub fn opened(&self, settings: &impl Serialize) -> Result<()> {
        self.append(Entry::Opened(serde_json::to_value(settings).cannot("write to", &self.folder)?))
    }

    pub fn stopped(&self, stop: &Stop) -> Result<()> {
        self.append(Entry::Stopped(stop.clone()))
    }

    /// All that has been written so far.
    pub fn record(&self) -> Result<Record> {
        Record::read(&self.folder)?.ok_or("it is empty").cannot("read", &self.folder)
    }

    /// Waits until every line is on the disk: before an effect that a replay must know of.
    pub fn sync(&self) -> Result<()> {
        self.state().file.sync_data().cannot("write to", &self.folder)
    }

    /// All that the run has used, in calls that broke too.
    pub fn spent(&self) -> Usage {
        self.state().spent
    }

    pub fn finished_calls(&self, role: Role) -> usize {
        self.state().calls.iter().filter(|called| **called == role).count()
    }

    /// Whether an earlier process stopped at `step` and said so. Only then can it be answered:
    /// resuming a killed run must not approve what nobody has seen.
    pub fn awaits_answer(&self, step: &str) -> bool {
        let state = self.state();
        state.pauses.iter().any(|pause| pause == step) && !state.results.contains_key(step)
    }

    /// The next free number for a file or folder under `kind`, and the folder for that kind.
    pub fn next_number(&self, kind: &str) -> Result<(PathBuf, u32)> {
        let folder = self.folder.join(kind);
        disk::make_folder(&folder)?;
        let names = std::fs::read_dir(&folder).cannot("read", &folder)?.flatten();
        let numbers =
            names.filter_map(|entry| entry.file_name().to_str()?.split('-').next()?.parse().ok());
        let next = numbers.max().unwrap_or(0_u32).saturating_add(1);
        Ok((folder, next))
    }

    /// Makes the next numbered folder under `kind`. Two threads never get the same number.
    pub fn new_folder(&self, kind: &str, name: &str) -> Result<PathBuf> {
        let _alone = self.state();
        let (parent, number) = self.next_number(kind)?;
        let folder = parent.join(format!("{number:03}-{name}"));
        disk::make_folder(&folder).map(|()| folder)
    }

    /// The same for an empty file.
    pub fn new_file(&self, kind: &str, name: &str) -> Result<PathBuf> {
        let _alone = self.state();
        let (parent, number) = self.next_number(kind)?;
        let file = parent.join(format!("{number:03}-{name}"));
        File::create(&file).cannot("write", &file).map(|_| file)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn append(&self, entry: Entry) -> Result<()> {
        let path = self.folder.join(record::JOURNAL);
        let line = Line { at: Timestamp::now(), entry };
        let text = redaction::to_json(&line).cannot("write", &path)? + "\n";
        let mut state = self.state();
        match line.entry {
            Entry::Finished { .. } => state.logs.redact(&self.folder.join("logs"))?,
            // A process that was killed has left its last logs as they were written.
            Entry::Opened(_) | Entry::Stopped(_) => {
                let folders = ["logs", "calls"].map(|name| self.folder.join(name));
                folders.iter().try_for_each(|folder| state.logs.redact(folder))?;
            }
            _ => {}
        }
        let must_last = line.entry.is_irreplaceable();
        let written = state.file.write_all(text.as_bytes());
        let written =
            written.and_then(|()| if must_last { state.file.sync_data() } else { Ok(()) });
        if written.is_err() {
            // Half a line in the middle would spoil every later one.
            let _ = state.file.set_len(state.length);
        }
        written.cannot("write", &path)?;
        state.length += text.len() as u64;
        state.absorb(line.entry);
        #[cfg(debug_assertions)]
        kill_if_a_test_asks();
        Ok(())
    }
}

impl State {
    fn absorb(&mut self, entry: Entry) {
        match entry {
            Entry::Finished { step, value, events } => {
                self.results.insert(step, value);
                self.calls.extend(events.iter().filter_map(|event| match event {
                    Event::Called { attempt, .. } => Some(attempt.role),
                    _ => None,
                }));
            }
            Entry::Upgraded(version) => {
                (self.version, self.is_upgraded) = (version, true);
                self.results.clear();
                self.pauses.clear();
            }
            Entry::Stopped(stop) => {
                self.pauses.extend(stop.pause.into_iter().chain(stop.side_turn))
            }
            Entry::Happened(Event::Spent { usage, .. }) => self.spent += usage,
            _ => {}
        }
    }
}

/// The crash tests set this to die after the Nth line. Release builds leave it out.
#[cfg(debug_assertions)]
fn kill_if_a_test_asks() {
    use std::sync::atomic::{AtomicU32, Ordering};
    static LINES: AtomicU32 = AtomicU32::new(0);
    let line = LINES.fetch_add(1, Ordering::SeqCst) + 1;
    if std::env::var("PROVEGREEN_TEST_KILL_AT").is_ok_and(|at| at == line.to_string()) {
        let _ =
            rustix::process::kill_process(rustix::process::getpid(), rustix::process::Signal::KILL);
    }
}
