//! A walk over all files that notes a stamp for each, so that the next walk tells which have changed.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Mutex;
use std::{io, thread};

use super::locked;

/// Fewer folders are read before a thread has started.
const FOLDERS_PER_THREAD: usize = 8;
const MOST_THREADS: usize = 8;

/// All paths are from the top, and a folder's ends in `/`.
#[derive(Default)]
pub struct Stamps {
    /// What each folder that was entered holds, sorted by name.
    folders: BTreeMap<Vec<u8>, Vec<Stamped>>,
    /// What could change and keep its stamp: it could not be read, or the clock has yet to move on.
    pub unsure: Vec<Vec<u8>>,
}

struct Stamped {
    name: Vec<u8>,
    stamp: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Added,
    Altered,
    Removed,
}

/// The time of the last change of status catches an edit that restores size and time.
pub(super) fn stamp_of(file: &Metadata) -> u64 {
    let mode = file.mode() & 0o7777;
    let stamp = mix(mix(file.ino(), file.len()), mix(file.mtime() as u64, mode.into()));
    mix(stamp, mix(file.ctime() as u64, file.ctime_nsec() as u64))
}

/// A hash of two numbers that stays the same from one version of the compiler to the next.
pub(super) fn mix(one: u64, other: u64) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let mixed = (one.wrapping_mul(ODD).rotate_left(29) ^ other).wrapping_mul(ODD);
    mixed ^ (mixed >> 32)
}

/// Seconds and nanoseconds.
type Time = (i64, i64);

fn last_change(file: &Metadata) -> Time {
    (file.ctime(), file.ctime_nsec())
}

/// By the file system's own clock, which may tick slowly or be another machine's.
fn time_beside(top: &Path) -> io::Result<Time> {
    Ok(last_change(&tempfile::tempfile_in(top.parent().unwrap_or(top))?.metadata()?))
}

impl Stamps {
    /// Reads `top`, and the folders below it that `enters` accepts.
    pub fn take(top: &Path, enters: impl Fn(&[u8]) -> bool) -> Self {
        let (mut stamps, mut level) = (Self::default(), vec![Vec::new()]);
        let now = time_beside(top).ok();
        stamps.unsure.extend(now.is_none().then(Vec::new));
        while !level.is_empty() {
            for mut part in read_all(top, std::mem::take(&mut level), now) {
                for (folder, held) in part.folders {
                    let inner = held.iter().filter(|it| it.name.ends_with(b"/"));
                    let inner = inner.map(|it| [&folder[..], &it.name].concat());
                    level.extend(inner.filter(|path| enters(path)));
                    stamps.folders.insert(folder, held);
                }
                stamps.unsure.append(&mut part.unsure);
            }
        }
        stamps
    }

    fn read(&mut self, top: &Path, folder: Vec<u8>, now: Option<Time>) {
        let mut held = Vec::new();
        let mut list = || {
            for entry in fs::read_dir(top.join(OsStr::from_bytes(&folder)))? {
                let entry = entry?;
                let mut name = entry.file_name().into_vec();
                let file = entry.metadata().ok();
                let is_fresh = |file: &Metadata| now.is_some_and(|now| last_change(file) >= now);
                if file.as_ref().is_none_or(|it| !it.is_dir() && is_fresh(it)) {
                    self.unsure.push([&folder[..], &name].concat());
                }
                name.extend(file.as_ref().is_some_and(Metadata::is_dir).then_some(b'/'));
                let stamp =
                    |it: Metadata| if it.is_dir() { it.mode().into() } else { stamp_of(&it) };
                held.push(Stamped { name, stamp: file.map_or(0, stamp) });
            }
            io::Result::Ok(())
        };
        if list().is_err() {
            self.unsure.push(folder.clone());
        }
        held.sort_unstable_by(|one, other| one.name.cmp(&other.name));
        self.folders.insert(folder, held);
    }

    /// A folder that came or went stands for all that it holds.
    pub fn changes_since(&self, earlier: &Self) -> Vec<(Vec<u8>, Change)> {
        let mut changes = Vec::new();
        for (folder, now) in &self.folders {
            let Some(before) = earlier.folders.get(folder) else { continue };
            let path = |it: &Stamped| [&folder[..], &it.name].concat();
            let is_newly_entered = |it: &Stamped| {
                it.name.ends_with(b"/")
                    && self.has_entered(&path(it))
                    && !earlier.has_entered(&path(it))
            };
            let mut before = before.iter().peekable();
            for new in now {
                let mut change = Some(Change::Added);
                while let Some(old) = before.peek() {
                    match old.name.cmp(&new.name) {
                        Ordering::Less => changes.push((path(old), Change::Removed)),
                        Ordering::Equal => {
                            let is_altered = old.stamp != new.stamp || is_newly_entered(new);
                            change = is_altered.then_some(Change::Altered);
                            before.next();
                            break;
                        }
                        Ordering::Greater => break,
                    }
                    before.next();
                }
                changes.extend(change.map(|change| (path(new), change)));
            }
            changes.extend(before.map(|old| (path(old), Change::Removed)));
        }
        changes
    }

    pub fn has_entered(&self, folder: &[u8]) -> bool {
        self.folders.contains_key(folder)
    }

    /// Sorted. A folder's ends in `/`.
    pub(super) fn names_in(&self, folder: &[u8]) -> Option<impl Iterator<Item = &[u8]>> {
        Some(self.folders.get(folder)?.iter().map(|it| it.name.as_slice()))
    }

    pub(super) fn folders_with(&self, name: &[u8]) -> impl Iterator<Item = &Vec<u8>> {
        let has_it = |held: &[Stamped]| held.binary_search_by(|it| it.name[..].cmp(name)).is_ok();
        self.folders.iter().filter(move |(_, held)| has_it(held)).map(|(folder, _)| folder)
    }

    /// Without [`Self::unsure`]. Not JSON, since there may be a million names.
    pub(super) fn write_to(&self, bytes: &mut Vec<u8>) {
        let mut write = |name: &[u8], number: u64| {
            bytes.extend_from_slice(&number.to_le_bytes());
            bytes.extend_from_slice(name);
            bytes.push(0);
        };
        for (folder, held) in &self.folders {
            write(folder, held.len() as u64);
            held.iter().for_each(|it| write(&it.name, it.stamp));
        }
    }

    /// `None` if they are cut off in the middle of a folder.
    pub(super) fn from_bytes(mut bytes: &[u8]) -> Option<Self> {
        fn read(bytes: &mut &[u8]) -> Option<Stamped> {
            let (number, rest) = bytes.split_first_chunk()?;
            let (name, rest) = rest.split_at(rest.iter().position(|byte| *byte == 0)?);
            *bytes = rest.get(1..)?;
            Some(Stamped { name: name.to_vec(), stamp: u64::from_le_bytes(*number) })
        }
        let mut stamps = Self::default();
        while !bytes.is_empty() {
            let Stamped { name: folder, stamp: count } = read(&mut bytes)?;
            let held = (0..count).map(|_| read(&mut bytes)).collect::<Option<_>>()?;
            stamps.folders.insert(folder, held);
        }
        stamps.has_entered(b"").then_some(stamps)
    }
}

/// Returns one part for each thread.
fn read_all(top: &Path, folders: Vec<Vec<u8>>, now: Option<Time>) -> Vec<Stamps> {
    let cores = || thread::available_parallelism().map_or(1, usize::from);
    let threads = match folders.len() / FOLDERS_PER_THREAD {
        0 | 1 => 1,
        useful => useful.min(cores()).min(MOST_THREADS),
    };
    let (waiting, parts) = (Mutex::new(folders), Mutex::new(Vec::new()));
    let next = || locked(&waiting).pop();
    let work = || {
        let mut part = Stamps::default();
        while let Some(folder) = next() {
            part.read(top, folder, now);
        }
        locked(&parts).push(part);
    };
    thread::scope(|scope| {
        // This thread does the share of one that cannot be started.
        (1..threads).for_each(|_| drop(thread::Builder::new().spawn_scoped(scope, work)));
        work();
    });
    std::mem::take(&mut locked(&parts))
}
