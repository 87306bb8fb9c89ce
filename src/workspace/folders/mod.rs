//! Git's tree objects, one folder at a time, so that a small change costs little in a large tree.

use std::collections::{BTreeMap, VecDeque};

use super::git::Git;
use crate::domain::Oid;
use crate::error::{Error, Result};

pub(super) const FILE: u32 = 0o100644;
pub(super) const PROGRAM: u32 = 0o100755;
pub(super) const LINK: u32 = 0o120000;
const SUBMODULE: u32 = 0o160000;
const FOLDER: u32 = 0o040000;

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
    pub fn submodule_commit(self) -> Option<Oid> {
        (self.mode == SUBMODULE).then(|| self.slot().id)
    }

    pub fn slot(self) -> Slot {
        let halves = self.id.iter().flat_map(|byte| [byte >> 4, byte & 0xf]);
        let digits = halves.filter_map(|half| char::from_digit(half.into(), 16));
        Slot { mode: self.mode, id: Oid(digits.collect()) }
    }
}

/// A path from the top, and what is to be there.
pub(super) type Placement = (Vec<u8>, Option<Slot>);

impl Git {
    /// Visits each file of a tree, in no order.
    pub fn walk(&self, tree: &Oid, mut visit: impl FnMut(&[u8], Entry)) -> Result<()> {
        let mut pending = VecDeque::from([(Vec::new(), tree.clone())]);
        while let Some((mut path, id)) = pending.pop_front() {
            let (bytes, folder_end) = (self.tree_object(&id)?, path.len());
            for (name, entry) in entries(&bytes, &id)? {
                path.truncate(folder_end);
                path.extend_from_slice(name);
                match entry.mode {
                    FOLDER => pending.push_back(([&path[..], b"/"].concat(), entry.slot().id)),
                    _ => visit(&path, entry),
                }
            }
        }
        Ok(())
    }

    /// Visits each file that differs between two trees, in no order.
    pub fn compare(
        &self,
        trees: [&Oid; 2],
        mut visit: impl FnMut(Vec<u8>, [Option<Entry>; 2]),
    ) -> Result<()> {
        let mut pending = vec![(Vec::new(), trees.map(|tree| Some(tree.clone())))];
        while let Some((folder, ids)) = pending.pop() {
            let read = |id: Oid| self.tree_object(&id).map(|bytes| (bytes, id));
            let [old, new] = ids.map(|id| id.map(read).transpose());
            let objects = [old?, new?];
            // A file that became a folder is one removal and some additions.
            let mut pairs = BTreeMap::<_, [Option<Entry>; 2]>::new();
            for (side, object) in objects.iter().enumerate() {
                let Some((bytes, id)) = object else { continue };
                for (name, entry) in entries(bytes, id)? {
                    pairs.entry((name, entry.mode == FOLDER)).or_default()[side] = Some(entry);
                }
            }
            for ((name, is_folder), pair) in pairs.into_iter().filter(|(_, [old, new])| old != new)
            {
                if is_folder {
                    let ids = pair.map(|entry| Some(entry?.slot().id));
                    pending.push(([&folder, name, b"/"].concat(), ids));
                } else {
                    visit([&folder, name].concat(), pair);
                }
            }
        }
        Ok(())
    }

    pub fn slot_at(&self, tree: &Oid, path: &[u8]) -> Result<Option<Slot>> {
        let (folder, name) = split(path);
        Ok(self.folder_at(tree, folder)?.remove(name))
    }

    /// `tree` with these files placed or removed. A file replaces a folder of the same name, and
    /// the reverse.
    pub fn rebuild(&self, tree: &Oid, files: Vec<Placement>) -> Result<Oid> {
        let mut pending = BTreeMap::<_, Vec<_>>::new();
        for (path, slot) in &files {
            let (folder, name) = split(path);
            pending.entry(folder).or_default().push((name, false, slot.clone()));
        }
        // A folder sorts before all that it holds, so the last one waits for no other.
        while let Some((folder, mut changes)) = pending.pop_last() {
            let mut slots = self.folder_at(tree, folder)?;
            changes.sort_by_key(|(_, is_folder, _)| !is_folder);
            for (name, is_folder, slot) in changes {
                if let Some(slot) = slot {
                    slots.insert(name.to_vec(), slot);
                } else if slots.get(name).is_some_and(|old| (old.mode == FOLDER) == is_folder) {
                    slots.remove(name);
                }
            }
            let id = self.write_folder(&slots)?;
            if folder.is_empty() {
                return Ok(id);
            }
            let (parent, name) = split(folder);
            let slot = (!slots.is_empty()).then_some(Slot { mode: FOLDER, id });
            pending.entry(parent).or_default().push((name, true, slot));
        }
        Ok(tree.clone())
    }

    /// Empty where `tree` has no such folder.
    fn folder_at(&self, tree: &Oid, path: &[u8]) -> Result<BTreeMap<Vec<u8>, Slot>> {
        let mut id = tree.clone();
        for part in path.split(|byte| *byte == b'/').filter(|part| !part.is_empty()) {
            let bytes = self.tree_object(&id)?;
            let is_it = |(name, entry): &(&[u8], Entry)| *name == part && entry.mode == FOLDER;
            match entries(&bytes, &id)?.into_iter().find(is_it) {
                Some((_, entry)) => id = entry.slot().id,
                None => return Ok(BTreeMap::new()),
            }
        }
        let bytes = self.tree_object(&id)?;
        Ok(entries(&bytes, &id)?.into_iter().map(|(name, it)| (name.to_vec(), it.slot())).collect())
    }

    fn write_folder(&self, slots: &BTreeMap<Vec<u8>, Slot>) -> Result<Oid> {
        let mut request = Vec::new();
        for (name, Slot { mode, id }) in slots {
            let kind = match *mode {
                FOLDER => "tree",
                SUBMODULE => "commit",
                _ => "blob",
            };
            request.extend([format!("{mode:06o} {kind} {id}\t").as_bytes(), name, b"\0"].concat());
        }
        request.push(0);
        // A partial clone lacks files that no change concerns.
        self.with_batch_process(&["mktree", "-z", "--batch", "--missing"], |git| git.ask(request))
            .map(Oid)
    }
}

/// The folder, without its last `/`, and the name.
fn split(path: &[u8]) -> (&[u8], &[u8]) {
    match path.iter().rposition(|byte| *byte == b'/') {
        Some(slash) => (&path[..slash], &path[slash + 1..]),
        None => (&[], path),
    }
}

/// A tree object is a row of `MODE NAME\0ID`, with ids as long as its own, in binary.
fn entries<'a>(mut bytes: &'a [u8], id: &Oid) -> Result<Vec<(&'a [u8], Entry<'a>)>> {
    let first = |bytes: &'a [u8]| {
        let (mode, rest) = bytes.split_at(bytes.iter().position(|byte| *byte == b' ')?);
        let (name, rest) = rest.split_at(rest.iter().position(|byte| *byte == 0)?);
        let (its_id, rest) = rest.get(1..)?.split_at_checked(id.0.len() / 2)?;
        let mode = usual_mode(u32::from_str_radix(str::from_utf8(mode).ok()?, 8).ok()?);
        Some((name.get(1..)?, Entry { mode, id: its_id }, rest))
    };
    let mut entries = Vec::new();
    while !bytes.is_empty() {
        let (name, entry, rest) = first(bytes).ok_or_else(|| {
            Error::broken(format!("git's tree {id} is damaged"), "see what `git fsck` says")
        })?;
        entries.push((name, entry));
        bytes = rest;
    }
    Ok(entries)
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

#[cfg(test)]
mod tests;
