//! Reading one of git's tree objects.

use std::ops::Range;

use crate::domain::Oid;
use crate::error::{Error, Result};

pub(super) const FILE: u32 = 0o100644;
pub(super) const PROGRAM: u32 = 0o100755;
pub(super) const LINK: u32 = 0o120000;
pub(super) const SUBMODULE: u32 = 0o160000;
pub(super) const FOLDER: u32 = 0o040000;

/// What a tree has under a name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Slot {
    pub mode: u32,
    pub id: Oid,
}

impl Slot {
    pub fn is_file(&self) -> bool {
        matches!(self.mode, FILE | PROGRAM)
    }

    pub fn submodule_commit(&self) -> Option<&Oid> {
        (self.mode == SUBMODULE).then_some(&self.id)
    }
}

/// A slot as it lies in its tree object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Entry<'a> {
    pub mode: u32,
    id: &'a [u8],
}

impl Entry<'_> {
    pub fn is_folder(self) -> bool {
        self.mode == FOLDER
    }

    pub fn submodule_commit(self) -> Option<Oid> {
        (self.mode == SUBMODULE).then(|| self.slot().id)
    }

    pub fn slot(self) -> Slot {
        let halves = self.id.iter().flat_map(|byte| [byte >> 4, byte & 0xf]);
        let digits = halves.filter_map(|half| char::from_digit(half.into(), 16));
        Slot { mode: self.mode, id: Oid(digits.collect()) }
    }
}

/// A row of `MODE NAME\0ID`, with ids as long as its own, in binary.
pub(super) struct TreeObject {
    /// A folder's name is followed by `/` in place of the zero, since it is sorted so.
    bytes: Vec<u8>,
    id_length: usize,
    rows: Vec<Row>,
}

struct Row {
    mode: u32,
    name: Range<usize>,
}

impl Row {
    /// The one that begins at `start`.
    fn parse(bytes: &[u8], start: usize) -> Option<Self> {
        let next =
            |from, wanted| Some(from + bytes.get(from..)?.iter().position(|it| *it == wanted)?);
        let space = next(start, b' ')?;
        let mode = u32::from_str_radix(str::from_utf8(&bytes[start..space]).ok()?, 8).ok()?;
        Some(Self { mode: usual_mode(mode), name: space + 1..next(space, 0)? })
    }

    fn sorted_name<'a>(&self, bytes: &'a [u8]) -> &'a [u8] {
        &bytes[self.name.start..self.name.end + usize::from(self.mode == FOLDER)]
    }
}

impl TreeObject {
    pub fn parse(mut bytes: Vec<u8>, id: &Oid) -> Result<Self> {
        let (id_length, mut rows, mut start) = (id.0.len() / 2, Vec::new(), 0);
        while start < bytes.len() {
            let row = Row::parse(&bytes, start).filter(|it| it.name.end + id_length < bytes.len());
            let row = row.ok_or_else(|| {
                Error::broken(format!("git's tree {id} is damaged"), "see what `git fsck` says")
            })?;
            if row.mode == FOLDER {
                bytes[row.name.end] = b'/';
            }
            start = row.name.end + 1 + id_length;
            rows.push(row);
        }
        // Some tools have written trees in another order.
        rows.sort_by_key(|row| row.sorted_name(&bytes));
        Ok(Self { bytes, id_length, rows })
    }

    pub fn entries(&self) -> impl Iterator<Item = (&[u8], Entry<'_>)> {
        self.entries_from(0)
    }

    pub fn entries_from(&self, first: usize) -> impl Iterator<Item = (&[u8], Entry<'_>)> {
        self.rows.get(first..).unwrap_or_default().iter().map(|Row { mode, name }| {
            let id = &self.bytes[name.end + 1..][..self.id_length];
            (&self.bytes[name.clone()], Entry { mode: *mode, id })
        })
    }

    /// A folder's ends in `/`.
    pub fn sorted_names(&self) -> impl Iterator<Item = &[u8]> {
        self.rows.iter().map(|row| row.sorted_name(&self.bytes))
    }

    /// Or a link, or a submodule.
    pub fn has_file(&self, name: &[u8]) -> bool {
        self.rows.binary_search_by_key(&name, |row| row.sorted_name(&self.bytes)).is_ok()
    }
}

/// Early versions of git kept more of a file's permissions than count today.
fn usual_mode(mode: u32) -> u32 {
    match mode & 0o170000 {
        0o100000 if mode & 0o100 != 0 => PROGRAM,
        0o100000 => FILE,
        kind @ (FOLDER | LINK) => kind,
        _ => SUBMODULE,
    }
}
