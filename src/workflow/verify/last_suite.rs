//! What the last verdict saw of the suite. It only helps to plan the next, and excuses nothing.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::domain::{Oid, SuiteRun, TestResult};
use crate::session::Session;
use crate::{disk, secrets};

/// No runner takes any number of tests by name.
pub(super) const MOST_BY_NAME: usize = 200;
const REST: SignedDuration = SignedDuration::from_hours(24);

#[derive(Default, Serialize, Deserialize)]
pub(super) struct LastSuite {
    pub took: Option<Duration>,
    /// `None` unless every file loaded, and nearly every test passed.
    pub results: Option<Results>,
    /// When each kind of work beside the suite was last done in vain.
    in_vain: BTreeMap<String, Timestamp>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Results {
    pub tree: Oid,
    /// The tests that failed or were skipped.
    pub short: Vec<TestResult>,
    pub counts: BTreeMap<String, usize>,
}

impl Results {
    pub fn of(tree: &Oid, run: &SuiteRun) -> Option<Self> {
        let short: Vec<_> = run.tests.iter().filter(|it| !it.passed()).cloned().collect();
        (run.is_whole() && short.len() <= MOST_BY_NAME).then(|| Self {
            tree: tree.clone(),
            short,
            counts: count_by_file(run),
        })
    }
}

/// Tests without a file count under the empty name.
pub(super) fn count_by_file(run: &SuiteRun) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    for test in &run.tests {
        *counts.entry(test.file.clone().unwrap_or_default()).or_default() += 1;
    }
    counts
}

impl LastSuite {
    pub fn load(session: &Session) -> Self {
        secrets::from_sealed(&fs::read(file(session)).unwrap_or_default()).unwrap_or_default()
    }

    pub fn followed_by(&self, took: Option<Duration>, results: Option<Results>) -> Self {
        Self { took, results, in_vain: self.in_vain.clone() }
    }

    /// A failure here costs the next run some time, and this one nothing.
    pub fn save(&self, session: &Session) {
        let _ = secrets::to_sealed(self).map(|text| disk::write_unsynced(&file(session), text));
    }

    pub fn is_worth_trying(&self, work: &str) -> bool {
        self.in_vain.get(work).is_none_or(|at| Timestamp::now().duration_since(*at).abs() > REST)
    }

    pub fn note_in_vain(&mut self, work: &str) {
        self.in_vain.insert(work.to_owned(), Timestamp::now());
    }
}

/// Each project of a checkout has its own.
fn file(session: &Session) -> PathBuf {
    let project = Oid::of(session.repo().prefix.as_bytes());
    session.workspace.checkout.state().join(format!("last-suite-{}.json", project.short()))
}
