//! Tells a test that only grew from one that was changed.

use std::collections::BTreeSet;

use super::tree::SyntaxHash;

type Names = BTreeSet<String>;

/// A test as a tree of the places where it may grow.
#[derive(Clone, Debug, Default)]
pub struct TestStructure {
    pub(super) head: Vec<Step>,
    pub(super) test: Step,
    pub(super) mentions: Names,
    pub(super) variables: Names,
}

/// A statement, a table row or an attribute.
#[derive(Clone, Debug, Default)]
pub(super) struct Step {
    /// Its hash without its lists.
    pub(super) frame: SyntaxHash,
    /// Its blocks and tables.
    pub(super) lists: Vec<Vec<Step>>,
    /// Its blocks run at most once, and in place.
    pub(super) runs_once: bool,
    pub(super) fits: Fits,
    pub(super) binds: Names,
    pub(super) changes: Names,
}

/// Where a step can be added without harm, if its names allow it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fits {
    #[default]
    Nowhere,
    AtTheEnd,
    Anywhere,
}

impl TestStructure {
    pub fn only_adds_to(&self, old: &Self) -> bool {
        old.allows_list(&old.head, &self.head, false) && old.allows(&old.test, &self.test, true)
    }

    fn allows(&self, old: &Step, new: &Step, is_last: bool) -> bool {
        let at_end = is_last && old.runs_once;
        old.frame == new.frame
            && old.lists.len() == new.lists.len()
            && old.lists.iter().zip(&new.lists).all(|(old, new)| self.allows_list(old, new, at_end))
    }

    fn allows_list(&self, old: &[Step], new: &[Step], at_end: bool) -> bool {
        let mut rest = old;
        for step in new {
            match rest.split_first() {
                Some((next, later)) if self.allows(next, step, at_end && later.is_empty()) => {
                    rest = later
                }
                _ if self.admits(step, at_end && rest.is_empty()) => {}
                _ => return false,
            }
        }
        rest.is_empty()
    }

    fn admits(&self, step: &Step, at_end: bool) -> bool {
        let mut rebound = step.binds.intersection(&self.mentions);
        if at_end {
            // Some languages let a late binding hide an outer name from the start of the block.
            return step.fits >= Fits::AtTheEnd
                && rebound.all(|name| self.variables.contains(name));
        }
        step.fits == Fits::Anywhere
            && rebound.next().is_none()
            && step.changes.is_disjoint(&self.variables)
    }
}
