//! Scanning the work tree. A scan visits every file, so its result is cached until something may
//! have written to one.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use super::locked;
use super::snapshot::{Index, Status, WorktreeScan};
use crate::error::Result;
use crate::process;

/// A process that outlived its turn may still write, so the cache expires quickly.
const MAX_AGE: Duration = Duration::from_millis(500);
/// On a slow machine, a scan stays valid for this many times as long as it took.
const MAX_AGE_IN_SCANS: u32 = 10;

impl Index {
    /// The cached scan, unless a child process has run since or it was invalidated.
    pub fn scan(&self, ignored: &BTreeSet<String>) -> Result<WorktreeScan> {
        let (children, began) = (process::children_started(), Instant::now());
        let holds = |last: &WorktreeScan| last.children == children && began < last.expires;
        if let Some(last) = locked(&self.scan).clone().filter(holds) {
            return Ok(last);
        }
        let Status { changed, new, left_out } = self.status(ignored)?;
        let max_age = MAX_AGE.max(began.elapsed() * MAX_AGE_IN_SCANS);
        let tree = self.record([changed, new].concat())?;
        let expires = Instant::now() + max_age;
        let scan = WorktreeScan { tree, left_out, expires, children };
        *locked(&self.scan) = Some(scan.clone());
        Ok(scan)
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
}
