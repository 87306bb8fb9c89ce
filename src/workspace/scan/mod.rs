//! Scanning a copy's files. Every scan looks at every file, and git is then asked only about those
//! that may have changed. The result is cached until something may have written to one.

#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::last_scan::{Known, WorktreeScan, steers_git};
use super::locked;
use super::places::Places;
use super::snapshot::Index;
use super::stamps::Stamps;
use super::status::{Answer, Status};
use super::trees::Difference;
use super::turn_state::touch;
use crate::domain::Oid;
use crate::error::Result;
use crate::process;

/// A process that outlived its turn may still write, so the cache expires quickly.
const MAX_AGE: Duration = Duration::from_millis(500);
/// On a slow machine, a scan stays valid for this many times as long as it took.
const MAX_AGE_IN_SCANS: u32 = 10;

/// The first half of a scan.
pub(super) struct Look {
    /// Everything else is as the last scan found it.
    pub places: Places,
    stamps: Stamps,
    began: Instant,
    children: u64,
}

impl Index {
    /// The cached scan, unless a child process has run since or it was invalidated.
    pub fn scan(&self, ignored: &BTreeSet<String>) -> Result<WorktreeScan> {
        self.cached_scan().map_or_else(|| self.finish_scan(self.look(), ignored), Ok)
    }

    pub fn cached_scan(&self) -> Option<WorktreeScan> {
        let holds = |last: &&WorktreeScan| {
            last.children == process::children_started() && Instant::now() < last.expires
        };
        locked(&self.scan).as_ref().filter(holds).cloned()
    }

    pub fn look(&self) -> Look {
        let (children, began) = (process::children_started(), Instant::now());
        let known = locked(&self.known);
        let is_ignored = |folder: &[u8]| known.as_ref().is_some_and(|it| it.ignores(folder));
        let is_gits = |folder: &[u8]| folder == b".git/" || folder.ends_with(b"/.git/");
        let stamps = Stamps::take(&self.top, |folder| !is_gits(folder) && !is_ignored(folder));
        // The index may hold a conflict, and the earlier tree may have been pruned.
        let places = known.as_ref().and_then(|known| {
            let (mut switched, tree) = (Vec::new(), self.tree().ok()?);
            self.git.compare([&known.tree, &tree], |path, _| switched.push(path)).ok()?;
            Some(known.places_in_doubt(&stamps, switched))
        });
        Look { places: places.unwrap_or_else(Places::all), stamps, began, children }
    }

    pub fn finish_scan(&self, look: Look, ignored: &BTreeSet<String>) -> Result<WorktreeScan> {
        let Look { places, stamps, began, children } = look;
        let mut untracked = locked(&self.known).take().map(|it| it.untracked).unwrap_or_default();
        untracked.retain(|path, _| !places.hold(path));
        let mut answer = self.ask(&places)?;
        untracked.append(&mut answer.untracked);
        let answer = Answer { untracked, ..answer };
        let Status { changed, new, left_out } = answer.sorted_out(&self.top, ignored);
        let max_age = MAX_AGE.max(began.elapsed() * MAX_AGE_IN_SCANS);
        let recorded = [changed, new].concat();
        // Git counts whole seconds, and reads a file again only if its time is as late as the index's.
        recorded.iter().for_each(|path| touch(&self.top.join(OsStr::from_bytes(path))));
        let (tree, stamps) = (self.record(recorded.clone())?, Arc::new(stamps));
        let known = Known::new(tree.clone(), Arc::clone(&stamps), answer.untracked, recorded);
        *locked(&self.known) = Some(known);
        let expires = Instant::now() + max_age;
        let scan = WorktreeScan { tree, left_out, stamps, expires, children };
        *locked(&self.scan) = Some(scan.clone());
        Ok(scan)
    }

    /// Switches the files, which have just been scanned, to `tree`. That scan then stands for
    /// `tree`, unless the switch may change what is left out.
    pub fn switch_scanned(
        &self,
        scan: WorktreeScan,
        tree: &Oid,
        differences: &[Difference],
    ) -> Result<()> {
        let is_cached = locked(&self.scan).take().is_some();
        self.switch(&scan.tree, tree, differences)?;
        let is_plain = |it: &Difference| it.is_of_plain_file() && !steers_git(&it.path);
        if is_cached && differences.iter().all(is_plain) {
            *locked(&self.scan) = Some(WorktreeScan { tree: tree.clone(), ..scan });
        }
        Ok(())
    }

    /// For whatever writes to the work tree from within this process.
    pub fn invalidate_scan(&self) {
        *locked(&self.scan) = None;
    }

    /// For children that write nothing to the work tree, so that the cached scan stays valid.
    pub fn keeping_scan<T>(&self, run: impl FnOnce() -> T) -> T {
        let before = process::children_started();
        let result = run();
        if let Some(last) = locked(&self.scan).as_mut().filter(|it| it.children == before) {
            last.children = process::children_started();
        }
        result
    }

    /// Lets a later process start from the last scan.
    pub fn save_scan(&self, file: &Path) -> Result<()> {
        locked(&self.known).as_ref().map_or(Ok(()), |known| known.save(file))
    }

    pub fn load_scan(&self, file: &Path) {
        *locked(&self.known) = Known::load(file);
    }
}
