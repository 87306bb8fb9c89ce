//! Runs on disk: naming, finding and reading them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::entry::{Entry, Event, FORMAT, Heading, Line, Stop};
use super::{Past, stored};
use crate::disk;
use crate::domain::Usage;
use crate::error::{Error, Result};
use crate::lock::Lock;
use crate::{secrets, text};

pub(super) const JOURNAL: &str = "journal.jsonl";
pub(super) const LOCK: &str = "lock";

/// All that a run's journal held when it was read.
#[derive(Clone, Debug)]
pub struct Record {
    pub id: String,
    pub folder: PathBuf,
    pub started: Timestamp,
    /// When it last moved the user's branch.
    pub landed: Option<Timestamp>,
    pub last_written: Timestamp,
    pub heading: Heading,
    pub(super) entries: Vec<Entry>,
    /// For each entry, how long the run had been at work.
    clock: Vec<u64>,
    /// The length of the whole lines; a kill may have left part of another.
    pub(super) length: u64,
}

impl Record {
    /// `None` for a folder whose run was killed before its first line.
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(JOURNAL);
        let bytes = disk::read(&path)?.unwrap_or_default();
        let mut lines = Vec::<Line>::new();
        let mut length = 0;
        for (number, raw) in (1..).zip(bytes.split_inclusive(|byte| *byte == b'\n')) {
            let is_last = length + raw.len() == bytes.len();
            match secrets::from_sealed(raw) {
                Ok(line) if raw.ends_with(b"\n") => lines.push(line),
                Err(_) if raw.ends_with(b"\n") && is_of_unknown_kind(raw) => {}
                Err(cause) if !is_last => return Err(damaged(&path, number, &cause)),
                _ => break,
            }
            length += raw.len();
        }
        let lands =
            |line: &&Line| line.entry.events().iter().any(|it| matches!(it, Event::Landed { .. }));
        let landed = lines.iter().rfind(lands).map(|line| line.at);
        let (clock, last_written) = (clock(&lines), lines.last().map(|line| line.at));
        let mut lines = lines.into_iter();
        let Some(Line { at: started, entry: Entry::Started(heading) }) = lines.next() else {
            return Ok(None);
        };
        if heading.format > FORMAT {
            return Err(damaged(&path, 1, &format!("format {} is too new", heading.format)));
        }
        Ok(Some(Self {
            id: folder.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            folder: folder.to_owned(),
            started,
            landed,
            last_written: last_written.unwrap_or(started),
            clock,
            heading,
            entries: lines.map(|line| line.entry).collect(),
            length: length as u64,
        }))
    }

    /// Of the workflows that wrote its latest steps.
    pub fn version(&self) -> u32 {
        let upgrade = self.entries.iter().rev().find_map(|entry| match entry {
            Entry::Upgraded(version) => Some(*version),
            _ => None,
        });
        upgrade.unwrap_or(self.heading.version)
    }

    pub fn events(&self) -> impl Iterator<Item = &Event> {
        self.timed_events().map(|(_, event)| event)
    }

    /// Each event, with the milliseconds for which the run had been at work. The verdicts on a task
    /// are left out once a later version has judged that task again.
    pub fn timed_events(&self) -> impl Iterator<Item = (u64, &Event)> {
        let mut events = Vec::<(u64, &Event, &str)>::new();
        let (mut task, mut judged) = ("", BTreeSet::new());
        for (now, entry) in self.clock.iter().zip(&self.entries) {
            if matches!(entry, Entry::Upgraded(_)) {
                (task, judged) = ("", BTreeSet::new());
            }
            for event in entry.events() {
                if let Event::Calling { task: own, .. }
                | Event::ReusedCall { task: own, .. }
                | Event::Red { task: own, .. } = event
                {
                    task = own;
                }
                if is_verdict(event) && judged.insert(task) {
                    events.retain(|(_, earlier, about)| !is_verdict(earlier) || *about != task);
                }
                events.push((*now, event, task));
            }
        }
        events.into_iter().map(|(now, event, _)| (now, event))
    }

    pub fn past(&self) -> Past {
        Past::of(&self.entries)
    }

    /// Reads a part of the plan or the settings, whichever version stored them.
    pub fn stored<T: DeserializeOwned>(&self, value: &serde_json::Value) -> Result<T> {
        stored::read(value).map_err(|cause| {
            let hint = format!("`provegreen abort {}` gives it up; its work stays in git", self.id);
            Error::bad_input(format!("run {} cannot go on in this version: {cause}", self.id), hint)
        })
    }

    pub fn millis(&self) -> u64 {
        self.clock.last().copied().unwrap_or(0)
    }

    /// The last turn that was handed to the host, with the step that waits for it.
    pub fn hosts_turn(&self) -> Option<&Stop> {
        self.entries.iter().rev().find_map(|entry| match entry {
            Entry::Stopped(stop) if !stop.next.is_empty() => Some(stop),
            _ => None,
        })
    }

    /// What a batch's tasks have used together.
    pub fn spent_by_tasks(&self) -> Usage {
        let mut spent = Usage::default();
        self.tasks().iter().for_each(|task| spent += task.spent());
        spent
    }

    pub fn spent(&self) -> Usage {
        let mut spent = Usage::default();
        for event in self.events() {
            if let Event::Spent { usage, .. } = event {
                spent += *usage;
            }
        }
        spent
    }

    /// A batch's runs, oldest first.
    pub fn tasks(&self) -> Vec<Self> {
        let runs = Runs { folder: self.folder.parent().unwrap_or(&self.folder).to_owned() };
        let later =
            runs.all().flatten().take_while(|record| self.heading.is_batch && record.id != self.id);
        let mut tasks: Vec<_> = later
            .filter(|it| it.heading.parent.as_ref().is_some_and(|it| it.run == self.id))
            .collect();
        tasks.reverse();
        tasks
    }

    /// How the last process left the run. `None` if it is at work, or was killed.
    pub fn stop(&self) -> Option<&Stop> {
        match self.entries.last() {
            Some(Entry::Stopped(stop)) => Some(stop),
            _ => None,
        }
    }

    /// The settings of the last process that took the run up.
    pub fn settings(&self) -> &serde_json::Value {
        let latest = self.entries.iter().rev().find_map(|entry| match entry {
            Entry::Opened(settings) => Some(settings),
            _ => None,
        });
        latest.unwrap_or(&self.heading.settings)
    }

    pub fn has_ended(&self) -> bool {
        self.stop().is_some_and(|stop| stop.ended)
    }

    pub fn is_at_work(&self) -> bool {
        self.stop().is_none() && matches!(self.lock(), Ok(None))
    }

    /// Keeps any process from taking the run up. `None` if one has it.
    pub fn lock(&self) -> Result<Option<Lock>> {
        Lock::take(&self.folder.join(LOCK))
    }
}

fn is_verdict(event: &Event) -> bool {
    use Event::{Fingerprint, Judged, Proved, Reviewed};
    matches!(event, Judged(_) | Reviewed { .. } | Proved(_) | Fingerprint(_))
}

/// A line of a known kind that cannot be read is damage, and is not passed over.
fn is_of_unknown_kind(raw: &[u8]) -> bool {
    #[derive(Deserialize)]
    struct AnyLine {
        entry: BTreeMap<String, IgnoredAny>,
    }
    let is_unknown = |kind: &String| !Entry::KINDS.contains(&kind.as_str());
    serde_json::from_slice::<AnyLine>(raw).is_ok_and(|line| line.entry.keys().any(is_unknown))
}

/// The time at each line but the first. It stands still between processes, except on a host's turn.
fn clock(lines: &[Line]) -> Vec<u64> {
    let tick = |now: &mut u64, (before, line): (&Line, &Line)| {
        let was_at_work = match &before.entry {
            Entry::Stopped(stop) => !stop.next.is_empty(),
            Entry::Started(_) => true,
            _ => !matches!(line.entry, Entry::Opened(_)),
        };
        let passed = u64::try_from(line.at.duration_since(before.at).as_millis()).unwrap_or(0);
        *now = now.saturating_add(if was_at_work { passed } else { 0 });
        Some(*now)
    };
    lines.iter().zip(lines.iter().skip(1)).scan(0, tick).collect()
}

fn damaged(path: &Path, line: usize, cause: &dyn std::fmt::Display) -> Error {
    let run = path.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
    let hint =
        format!("if a newer provegreen wrote it, upgrade; otherwise `provegreen abort {run}`");
    Error::bad_input(format!("this run's record cannot be read: {cause}"), hint)
        .at(path.display().to_string(), u32::try_from(line).ok())
}

fn serial(id: &str) -> Option<u32> {
    id.split('-').next()?.parse().ok()
}

/// The runs of one checkout.
pub struct Runs {
    folder: PathBuf,
}

impl Runs {
    pub fn under(state: &Path) -> Self {
        Self { folder: state.join("runs") }
    }

    /// A folder whose name sorts by age and is unique across clones.
    pub fn new_folder(&self) -> PathBuf {
        let last = self.ids().first().and_then(|id| serial(id));
        let random: String = (0..6).map(|_| fastrand::digit(16)).collect();
        self.folder.join(format!("{:04}-{random}", last.unwrap_or(0).saturating_add(1)))
    }

    /// Newest first.
    fn ids(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut ids: Vec<_> =
            entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        ids.sort_by(|a, b| (b.len(), b).cmp(&(a.len(), a)));
        ids
    }

    /// Newest first, each read only when asked for.
    pub fn all(&self) -> impl Iterator<Item = Result<Record>> {
        self.ids().into_iter().filter_map(|id| Record::read(&self.folder.join(id)).transpose())
    }

    /// The folder of the named run, or else of the latest, if its journal is empty or damaged.
    pub fn unreadable(&self, name: Option<&str>) -> Option<PathBuf> {
        let folder = name
            .map_or_else(|| Some(self.folder.join(self.ids().first()?)), |it| self.folder_of(it))?;
        (!matches!(Record::read(&folder), Ok(Some(_)))).then_some(folder)
    }

    fn folder_of(&self, name: &str) -> Option<PathBuf> {
        let matches =
            |id: &String| id == name || name.parse().ok().is_some_and(|n| serial(id) == Some(n));
        Some(self.folder.join(self.ids().into_iter().find(matches)?))
    }

    /// The run with this id or serial number.
    pub fn named(&self, name: &str) -> Result<Record> {
        let ids = self.ids();
        let found = self.folder_of(name).map(|folder| {
            Record::read(&folder)?.ok_or_else(|| damaged(&folder.join(JOURNAL), 1, &"it is empty"))
        });
        found.transpose()?.ok_or_else(|| {
            let hint = match text::nearest(name, ids.iter().map(String::as_str)) {
                Some(id) => format!("did you mean `{id}`? `provegreen status` lists the runs"),
                None => "`provegreen status` lists the runs".into(),
            };
            Error::bad_input(format!("there is no run `{name}`"), hint)
        })
    }
}
