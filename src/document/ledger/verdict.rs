//! What stands between a project and its release.

use std::collections::BTreeMap;

use super::{Entry, Ledger, Unlisted};
use crate::document::markup::one_line;
use crate::document::tracker::Passage;
use crate::domain::{State, SuiteRun};

#[derive(Clone, Debug, PartialEq)]
pub enum Blocker {
    /// A P0 or P1 in a blocking state.
    Open(String, State),
    /// A P0 or P1 that was open in some round, and left that state without evidence.
    Unproved(String),
    /// The full regression found this, and no bug accounts for it.
    Failing(String),
    /// A case of the test specification that has neither a test nor an excuse.
    Uncovered(String),
    /// A file of the test specification in which no case could be found.
    NoCases(String),
    /// The code has changed since the last full regression.
    Untested,
    /// Free text in the tracker that nobody has read.
    Unread(Passage),
    /// A bug that an agent found in such text, and that is neither filed nor waived.
    Unlisted(Box<Unlisted>),
}

impl Ledger {
    /// Empty only if the release is ready, given that `regression` ran on the present code.
    pub fn blockers(&self, regression: &SuiteRun) -> Vec<Blocker> {
        let bugs = self.tracker.bugs();
        let open = bugs
            .iter()
            .filter(|bug| bug.blocks_release())
            .map(|bug| Blocker::Open(bug.id.clone(), bug.state));
        let unproved = self.unproved(regression).into_iter().map(Blocker::Unproved);
        let failing =
            super::failures(regression).into_iter().filter(|failure| !self.explains(&failure.test));
        let failing = failing.map(|failure| Blocker::Failing(failure.test));
        let unread = self.specs_without_cases.iter().filter(|path| !self.is_waived(path));
        open.chain(unproved).chain(failing).chain(unread.cloned().map(Blocker::NoCases)).collect()
    }

    fn unproved(&self, regression: &SuiteRun) -> Vec<String> {
        let (rounds, entries) = (self.rounds(), self.entries());
        let released =
            rounds.iter().filter(|round| round.was_ready()).map(|round| round.number).max();
        let mut last_open = BTreeMap::new();
        for round in &rounds {
            last_open.extend(round.serious.iter().map(|id| (id, round.number)));
        }
        let is_proved = |id: &str, round: u32| {
            // Tests may be renamed in time, so those of an earlier release need not be found again.
            let holds = |entry: &Entry| {
                entry.shows_red_and_green()
                    && (Some(round) <= released || passes(entry, regression))
            };
            let mut about = entries
                .iter()
                .filter(|entry| entry.bug.eq_ignore_ascii_case(id) && entry.round >= round);
            about.any(|entry| holds(entry) || !entry.waiver.is_empty())
        };
        let is_accounted_for = |id: &str| {
            self.tracker
                .bug(id)
                .is_some_and(|bug| bug.blocks_release() || bug.state == State::ProductIssue)
        };
        let owed = last_open
            .into_iter()
            .filter(|(id, round)| !is_accounted_for(id) && !is_proved(id, *round));
        owed.map(|(id, _)| id.clone()).collect()
    }
}

/// Whether every test of the entry passed in `run`.
pub fn passes(entry: &Entry, run: &SuiteRun) -> bool {
    let has_passed = |id: &String| {
        let is_it = |other: &str| {
            other == id || other.contains(char::is_whitespace) && one_line(other) == *id
        };
        run.passed().any(|test| is_it(&test.id.0))
    };
    !entry.tests.is_empty() && entry.tests.iter().all(has_passed)
}
