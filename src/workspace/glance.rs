//! Looking at the work tree. Each look visits every file, so one serves until something may write.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use super::locked;
use super::snapshot::{Index, Status};
use crate::domain::Oid;
use crate::error::Result;
use crate::process;

/// A process that outlived its turn may still write, so no look serves for long.
const SHELF_LIFE: Duration = Duration::from_millis(500);
/// Where a look is slow, all else is too, and it lasts this many times as long as it took.
const SHELF_LIFE_IN_LOOKS: u32 = 10;

#[derive(Clone)]
pub(super) struct Glance {
    pub tree: Oid,
    /// What no commit would hold, in paths from the top.
    pub left_out: BTreeSet<String>,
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
        let Status { changed, new, left_out } = self.status(ignored)?;
        let shelf_life = SHELF_LIFE.max(began.elapsed() * SHELF_LIFE_IN_LOOKS);
        let tree = self.record([changed, new].concat())?;
        let expires = Instant::now() + shelf_life;
        let glance = Glance { tree, left_out, expires, children };
        *locked(&self.glance) = Some(glance.clone());
        Ok(glance)
    }

    /// For whatever writes to the work tree from within this process.
    pub fn look_away(&self) {
        *locked(&self.glance) = None;
    }

    /// For children that write nothing to the work tree, so that the last look outlasts them.
    pub fn with_eyes_closed<T>(&self, run: impl FnOnce() -> T) -> T {
        let before = process::children_started();
        let result = run();
        if let Some(last) = locked(&self.glance).as_mut().filter(|it| it.children == before) {
            last.children = process::children_started();
        }
        result
    }
}
