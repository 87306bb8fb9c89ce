//! Looking at the work tree. Each look visits every file, so one serves until something may write.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use super::{Workspace, locked};
use crate::domain::Oid;
use crate::error::Result;
use crate::process;

/// What a person saves this soon after a look is seen by the next, and git overwrites no such edit.
const SHELF_LIFE: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub(super) struct Glance {
    pub tree: Oid,
    /// What no commit would hold, in paths from the top.
    pub left_out: BTreeSet<String>,
    taken: Instant,
    children: u64,
}

impl Workspace {
    /// The files as a tree. What differs from the shown tree is still rescued if it is replaced.
    pub fn peek(&self) -> Result<Oid> {
        self.look_away();
        Ok(self.glance()?.tree)
    }

    /// The last look, unless a child has run since or it was given up.
    pub(super) fn glance(&self) -> Result<Glance> {
        let children = process::children_started();
        let holds = |last: &Glance| last.children == children && last.taken.elapsed() < SHELF_LIFE;
        if let Some(last) = locked(&self.glance).clone().filter(holds) {
            return Ok(last);
        }
        let status = self.index.status(&self.found.ignored)?;
        let tree = self.index.record(&status.changed)?;
        let glance = Glance { tree, left_out: status.left_out, taken: Instant::now(), children };
        *locked(&self.glance) = Some(glance.clone());
        Ok(glance)
    }

    /// For whatever writes to the work tree from within this process.
    pub(super) fn look_away(&self) {
        *locked(&self.glance) = None;
    }
}
