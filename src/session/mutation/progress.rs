//! A trial's fates so far, and what is left of its limits.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use crate::journal::Watcher;
use crate::referee::trial::{Fate, Limits};

pub(super) struct Progress<'a> {
    pub fates: BTreeMap<usize, Fate>,
    watcher: &'a dyn Watcher,
    limits: Limits,
    /// How many mutants are to be tried, if there is time.
    total: usize,
    begun: BTreeSet<usize>,
    began: Option<Instant>,
}

impl<'a> Progress<'a> {
    /// `fates` has [`Fate::NotTried`] for the mutants that are to be tried.
    pub fn new(fates: BTreeMap<usize, Fate>, limits: Limits, watcher: &'a dyn Watcher) -> Self {
        let total = fates.values().filter(|it| **it == Fate::NotTried).count().min(limits.mutants);
        Self { fates, watcher, limits, total, begun: BTreeSet::new(), began: None }
    }

    /// Whether the limits leave room to work on `mutant` now.
    pub fn take_up(&mut self, mutant: usize) -> bool {
        self.began.get_or_insert_with(Instant::now);
        let has_room = self.has_room_for(mutant);
        if has_room && self.begun.insert(mutant) {
            let (number, total) = (self.begun.len(), self.total.max(self.begun.len()));
            self.watcher.activity(&format!("mutant {number} of {total}"));
        }
        has_room
    }

    pub fn has_room_for(&self, mutant: usize) -> bool {
        self.began.map_or(Duration::ZERO, |it| it.elapsed()) < self.limits.time
            && (self.begun.len() < self.limits.mutants || self.begun.contains(&mutant))
    }
}
