//! Git's tree objects, one folder at a time, so that a small change costs little in a large tree.

use std::collections::BTreeMap;

use super::git::Git;
use super::tree_object::{Entry, FOLDER, SUBMODULE, Slot};
use crate::domain::Oid;
use crate::error::Result;

/// A path from the top, and what is to be there.
pub(super) type Placement = (Vec<u8>, Option<Slot>);

impl Git {
    /// Visits each file of a tree, in the order of their paths.
    pub fn walk(&self, tree: &Oid, mut visit: impl FnMut(&[u8], Entry)) -> Result<()> {
        // Each open folder, with the length of its path and how many of its entries are done.
        let (mut path, mut open) = (Vec::new(), vec![(self.tree_object(tree)?, 0, 0)]);
        while let Some((object, folder_end, done)) = open.pop() {
            for (at, (name, entry)) in (done..).zip(object.entries_from(done)) {
                path.truncate(folder_end);
                path.extend_from_slice(name);
                if entry.is_folder() {
                    path.push(b'/');
                    let inner = (self.tree_object(&entry.slot().id)?, path.len(), 0);
                    open.extend([(object.clone(), folder_end, at + 1), inner]);
                    break;
                }
                visit(&path, entry);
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
        if trees[0] == trees[1] {
            return self.tree_object(trees[0]).map(drop);
        }
        let mut pending = vec![(Vec::new(), trees.map(|tree| Some(tree.clone())))];
        while let Some((folder, ids)) = pending.pop() {
            let [old, new] = ids.map(|id| id.map(|id| self.tree_object(&id)).transpose());
            let objects = [old?, new?];
            // A file that became a folder is one removal and some additions.
            let mut pairs = BTreeMap::<_, [Option<Entry>; 2]>::new();
            for (side, object) in objects.iter().enumerate() {
                for (name, entry) in object.iter().flat_map(|it| it.entries()) {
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
            let object = self.tree_object(&id)?;
            let is_it = |(name, entry): &(&[u8], Entry)| *name == part && entry.mode == FOLDER;
            match object.entries().find(is_it) {
                Some((_, entry)) => id = entry.slot().id,
                None => return Ok(BTreeMap::new()),
            }
        }
        Ok(self.tree_object(&id)?.entries().map(|(name, it)| (name.to_vec(), it.slot())).collect())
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

#[cfg(test)]
mod tests;
