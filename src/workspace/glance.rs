//! Looking at the work tree. Each look visits every file, so one serves until something may write.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use super::snapshot::{Index, Status};
use super::{Workspace, locked};
use crate::domain::Oid;
use crate::error::Result;
use crate::process;

/// What a person saves this soon after a look is seen by the next, and git overwrites no such edit.
const SHELF_LIFE: Duration = Duration::from_millis(500);
/// Where a look is slow, all else is too, and it lasts this many times as long as it took.
const SHELF_LIFE_IN_LOOKS: u32 = 10;

#[derive(Clone)]
pub(super) struct Glance {
    pub tree: Oid,
    /// What no commit would hold, in paths from the top.
    pub left_out: BTreeSet<String>,
    /// The part of `left_out` that git itself would list as untracked.
    pub untracked: BTreeSet<String>,
    expires: Instant,
    children: u64,
}

impl Index {
    /// The last look, unless a child has run since or it was given up.
    pub fn glance(&self, ignored: &BTreeSet<String>) -> Result<Glance> {
        let (children, began) = (process::children_started(), Instant::now());
        let holds = |last: &Glance| last.children == children && began < last.expires;
        if let Some(last) = locked(&self.glance).clone().filter(holds) {
            return Ok(last);
        }
        let Status { changed, left_out, untracked } = self.status(ignored)?;
        let shelf_life = SHELF_LIFE.max(began.elapsed() * SHELF_LIFE_IN_LOOKS);
        let tree = self.record(changed)?;
        let expires = Instant::now() + shelf_life;
        let glance = Glance { tree, left_out, untracked, expires, children };
        *locked(&self.glance) = Some(glance.clone());
        Ok(glance)
    }

    pub fn look_away(&self) {
        *locked(&self.glance) = None;
    }
}

impl Workspace {
    /// The files as a tree. What differs from the shown tree is still rescued if it is replaced.
    pub fn peek(&self) -> Result<Oid> {
        self.look_away();
        Ok(self.glance()?.tree)
    }

    pub(super) fn glance(&self) -> Result<Glance> {
        self.index.glance(&self.found.ignored)
    }

    /// For whatever writes to the work tree from within this process.
    pub(super) fn look_away(&self) {
        self.index.look_away();
    }

    /// For children that write nothing to the work tree, so that the last look outlasts them.
    pub(super) fn with_eyes_closed<T>(&self, run: impl FnOnce() -> T) -> T {
        let before = process::children_started();
        let result = run();
        if let Some(last) = locked(&self.index.glance).as_mut().filter(|it| it.children == before) {
            last.children = process::children_started();
        }
        result
    }
}
