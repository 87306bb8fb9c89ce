//! Lists of files, each with a stamp that changes whenever the file does.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, DirEntry, Metadata};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use crate::disk;
use crate::error::Result;
use crate::workspace::stamps::stamp_of;

/// By path from the top. A folder comes before what it holds.
pub(super) type Listing = BTreeMap<OsString, Entry>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Folder,
    File,
    Link,
    /// Not copied: the copy gets a link to it.
    Shared,
    /// A socket, a FIFO or a device.
    Special,
}

const KINDS: [Kind; 5] = [Kind::Folder, Kind::File, Kind::Link, Kind::Shared, Kind::Special];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Entry {
    pub kind: Kind,
    pub mode: u32,
    pub size: u64,
    pub stamp: u64,
    /// Which of the sources holds it. The checkout is the first.
    pub source: usize,
}

impl Entry {
    /// One of which only the kind is known.
    pub const fn bare(kind: Kind) -> Self {
        Self { kind, mode: 0, size: 0, stamp: 0, source: 0 }
    }

    pub fn of(file: &Metadata) -> Self {
        let mode = file.mode() & 0o7777;
        if file.is_dir() {
            // Its owner has to be able to fill and empty a folder of the copy.
            return Self { mode: mode | 0o700, ..Self::bare(Kind::Folder) };
        }
        let kind = if file.is_file() {
            Kind::File
        } else if file.is_symlink() {
            Kind::Link
        } else {
            Kind::Special
        };
        Self { kind, mode, size: file.len(), stamp: stamp_of(file), source: 0 }
    }

    pub fn is_folder(&self) -> bool {
        self.kind == Kind::Folder
    }
}

/// Visits what `folder` holds, and what lies in each folder for which `visit` says yes.
/// A folder that cannot be read counts as empty.
pub(super) fn walk(
    top: &Path,
    folder: &OsStr,
    visit: &mut dyn FnMut(&OsStr, &DirEntry) -> Result<bool>,
) -> Result<()> {
    let mut waiting = vec![folder.to_owned()];
    while let Some(folder) = waiting.pop() {
        let Ok(entries) = fs::read_dir(top.join(&folder)) else { continue };
        let mut path = folder.into_vec();
        path.extend((!path.is_empty()).then_some(b'/'));
        let length = path.len();
        for entry in entries.flatten() {
            path.truncate(length);
            path.extend_from_slice(entry.file_name().as_bytes());
            if visit(OsStr::from_bytes(&path), &entry)? {
                waiting.push(OsString::from_vec(path.clone()));
            }
        }
    }
    Ok(())
}

/// The folders above `path`, the nearest first.
pub(super) fn folders_above(path: &OsStr) -> impl Iterator<Item = &OsStr> {
    let mut rest = path.as_bytes();
    std::iter::from_fn(move || {
        rest = rest.get(..rest.iter().rposition(|byte| *byte == b'/')?)?;
        Some(OsStr::from_bytes(rest))
    })
}

/// `path` itself if it is listed, and all that lies in it.
pub(super) fn within<'a>(
    listing: &'a Listing,
    path: &str,
) -> impl Iterator<Item = (&'a OsString, &'a Entry)> + use<'a> {
    // `0` is the character after the slash.
    let below = OsString::from(format!("{path}/"))..OsString::from(format!("{path}0"));
    listing.get_key_value(OsStr::new(path)).into_iter().chain(listing.range(below))
}

pub(super) fn remove_within(listing: &mut Listing, path: &str) {
    let paths: Vec<_> = within(listing, path).map(|(path, _)| path.clone()).collect();
    for path in paths {
        listing.remove(&path);
    }
}

/// Not JSON, since names need not be text and there may be a million of them.
pub(super) fn save(listing: &Listing, file: &Path) -> Result<()> {
    let mut bytes = Vec::new();
    for (path, entry) in listing {
        bytes.push(entry.kind as u8);
        bytes.extend_from_slice(&entry.mode.to_le_bytes());
        bytes.extend_from_slice(&entry.size.to_le_bytes());
        bytes.extend_from_slice(&entry.stamp.to_le_bytes());
        bytes.extend_from_slice(&(path.len() as u32).to_le_bytes());
        bytes.extend_from_slice(path.as_bytes());
    }
    write_if_changed(file, &bytes)
}

pub(super) fn write_if_changed(file: &Path, bytes: &[u8]) -> Result<()> {
    if disk::read(file)?.unwrap_or_default() == bytes { Ok(()) } else { disk::write(file, bytes) }
}

/// Empty if there is no such file.
pub(super) fn load(file: &Path) -> Result<Listing> {
    fn take(rest: &mut &[u8]) -> Option<(OsString, Entry)> {
        let (kind, bytes) = rest.split_first()?;
        let (mode, bytes) = bytes.split_first_chunk()?;
        let (size, bytes) = bytes.split_first_chunk()?;
        let (stamp, bytes) = bytes.split_first_chunk()?;
        let (length, bytes) = bytes.split_first_chunk()?;
        let (path, bytes) = bytes.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        *rest = bytes;
        let entry = Entry {
            kind: *KINDS.get(usize::from(*kind))?,
            mode: u32::from_le_bytes(*mode),
            size: u64::from_le_bytes(*size),
            stamp: u64::from_le_bytes(*stamp),
            source: 0,
        };
        Some((OsStr::from_bytes(path).to_owned(), entry))
    }
    let bytes = disk::read(file)?.unwrap_or_default();
    let mut rest = bytes.as_slice();
    Ok(std::iter::from_fn(|| take(&mut rest)).collect())
}
