//! Writing the wanted ignored files into a copy, and removing the others.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, symlink};
use std::path::Path;
use std::time::SystemTime;

use indicatif::HumanBytes;
use rustix::fs::{AtFlags, CWD, Timespec, Timestamps};

use super::drift::{Drift, Wanted};
use super::listing::{self, Entry, Kind};
use super::relocate;
use crate::error::{Cannot, Error, Result};
use crate::process;
use crate::workspace::pool::remove_by_force;
use crate::workspace::stamps::mix;

/// The copy leaves this much of its disk free, or else as much as it takes.
const SPARE_ROOM: u64 = 1 << 30;
/// Progress is told this often, and before each large file.
const FILES_PER_REPORT: u64 = 500;
const LARGE_FILE: u64 = 16 << 20;

#[derive(Clone, Copy, Default)]
pub struct Amount {
    pub files: u64,
    pub bytes: u64,
}

impl Amount {
    pub(super) fn add(&mut self, entry: &Entry) {
        self.files += 1;
        self.bytes += entry.size;
    }

    pub fn exceeds(self, limit: Self) -> bool {
        self.files > limit.files || self.bytes > limit.bytes
    }
}

/// Is told how much is copied, and how much there is to copy.
pub type Progress<'a> = &'a dyn Fn(Amount, Amount);

impl Wanted {
    /// Undoes `drift`.
    pub fn enforce(&self, top: &Path, drift: Drift, ledger: &Path, show: Progress) -> Result<()> {
        let Drift { changed, missing, mut intact, .. } = drift;
        changed.iter().try_for_each(|path| remove_by_force(&top.join(path)))?;
        let replaced: BTreeSet<_> = changed.iter().collect();
        let missing: Vec<_> =
            missing.iter().filter_map(|path| Some((path, self.entries.get(path)?))).collect();
        let (mut done, mut total) = (Amount::default(), Amount::default());
        missing.iter().for_each(|(_, entry)| total.add(entry));
        require_room(top, total)?;
        let placing = missing.into_iter().try_for_each(|(path, entry)| {
            if done.files % FILES_PER_REPORT == 0 || entry.size > LARGE_FILE {
                process::check_interrupt()?;
                show(done, total);
            }
            let place = top.join(path);
            if self.place(path, entry, &place).cannot("write", &place)? && !entry.is_folder() {
                // With its old time, a build cache would take it for the file that it replaces.
                if entry.kind == Kind::File && replaced.contains(path) {
                    let freshened =
                        File::open(&place).and_then(|it| it.set_modified(SystemTime::now()));
                    freshened.cannot("write", &place)?;
                }
                let now = Entry::of(&place.symlink_metadata().cannot("read", &place)?);
                intact.push(mix(now.stamp, entry.stamp));
            }
            done.add(entry);
            Ok(())
        });
        // Also after an interruption, so that the next run goes on from here.
        intact.sort_unstable();
        let bytes: Vec<_> = intact.into_iter().map(u64::to_le_bytes).collect();
        placing.and(listing::write_if_changed(ledger, bytes.as_flattened()))
    }

    /// `false` if the original cannot be read, or is gone by now.
    fn place(&self, path: &OsStr, entry: &Entry, place: &Path) -> io::Result<bool> {
        let Some(source) = self.sources.get(entry.source) else { return Ok(false) };
        let original = source.folder.join(path);
        match entry.kind {
            Kind::Folder => {
                // Closed from the start, in case it is a private one.
                fs::DirBuilder::new().recursive(true).mode(0o700).create(place)?;
                fs::set_permissions(place, mode(entry.mode))?;
            }
            Kind::Shared => symlink(original, place)?,
            Kind::Link => match fs::read_link(original) {
                Ok(to) => symlink(self.relocation.link(&source.origin, path.as_ref(), to), place)?,
                Err(_) => return Ok(false),
            },
            Kind::File => {
                let Some(file) = original.metadata().ok().filter(|it| it.is_file()) else {
                    return Ok(false);
                };
                let copied = match self.relocated(path, entry, &original) {
                    Some(text) => write_new(place, &text, entry.mode),
                    // This shares the blocks, where the file system can.
                    None => fs::copy(&original, place).map(drop),
                };
                if copied.is_err() && File::open(&original).is_err() {
                    return Ok(false);
                }
                copied?;
                let time = Timespec { tv_sec: file.mtime(), tv_nsec: file.mtime_nsec() as _ };
                let times = Timestamps { last_access: time, last_modification: time };
                rustix::fs::utimensat(CWD, place, &times, AtFlags::empty())?;
            }
            Kind::Special => return Ok(false),
        }
        Ok(true)
    }

    fn relocated(&self, path: &OsStr, entry: &Entry, original: &Path) -> Option<Vec<u8>> {
        let name = path.to_string_lossy();
        let is_text = entry.size <= relocate::LARGEST_TEXT && relocate::may_hold_paths(&name);
        self.relocation.text(&name, &is_text.then(|| fs::read(original).ok())??)
    }

    /// Whether the file or link at `place` holds just what is wanted at `path`.
    pub fn matches(&self, path: &OsStr, place: &Path) -> bool {
        let Some(entry) = self.entries.get(path) else { return false };
        let Some(source) = self.sources.get(entry.source) else { return false };
        let original = source.folder.join(path);
        match entry.kind {
            Kind::Link => fs::read_link(&original).is_ok_and(|to| {
                fs::read_link(place).ok()
                    == Some(self.relocation.link(&source.origin, path.as_ref(), to))
            }),
            Kind::File if place.is_file() => match self.relocated(path, entry, &original) {
                Some(text) => fs::read(place).is_ok_and(|now| now == text),
                None => has_same_bytes(&original, place).unwrap_or(false),
            },
            _ => false,
        }
    }
}

fn has_same_bytes(one: &Path, other: &Path) -> io::Result<bool> {
    if one.metadata()?.len() != other.metadata()?.len() {
        return Ok(false);
    }
    let mut readers = [BufReader::new(File::open(one)?), BufReader::new(File::open(other)?)];
    loop {
        let [one, other] = &mut readers;
        let (ours, theirs) = (one.fill_buf()?, other.fill_buf()?);
        let length = ours.len().min(theirs.len());
        if length == 0 || ours[..length] != theirs[..length] {
            return Ok(ours.is_empty() && theirs.is_empty());
        }
        readers.iter_mut().for_each(|reader| reader.consume(length));
    }
}

fn mode(bits: u32) -> Permissions {
    Permissions::from_mode(bits & 0o7777)
}

fn write_new(place: &Path, text: &[u8], bits: u32) -> io::Result<()> {
    let mut file = File::options().write(true).create_new(true).mode(0o600).open(place)?;
    file.write_all(text)?;
    file.set_permissions(mode(bits))
}

fn require_room(top: &Path, amount: Amount) -> Result<()> {
    let Some(disk) = rustix::fs::statvfs(top).ok().filter(|it| it.f_blocks > 0) else {
        return Ok(());
    };
    let free = disk.f_bavail.saturating_mul(disk.f_frsize);
    // On average, a file leaves half of its last block empty.
    let needed = amount.bytes + amount.files * disk.f_frsize / 2;
    if needed + needed.min(SPARE_ROOM) <= free {
        return Ok(());
    }
    let (needed, free, top) = (HumanBytes(needed), HumanBytes(free), top.display());
    Err(Error::broken(
        format!("the ignored files take {needed}, and the disk of {top} has only {free} free"),
        "free some space (`provegreen prune` does), set XDG_CACHE_HOME to another disk, or name \
         large folders under `worktree.share` or `worktree.omit`; then `provegreen resume`",
    ))
}

/// Whether two files or links hold the same.
pub(super) fn is_same(one: &Path, other: &Path) -> bool {
    match [one, other].map(|path| fs::read_link(path).ok()) {
        [None, None] => {
            one.is_file() && other.is_file() && has_same_bytes(one, other).unwrap_or(false)
        }
        [ours, theirs] => ours == theirs,
    }
}
