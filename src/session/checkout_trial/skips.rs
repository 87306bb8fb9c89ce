//! The skipped tests that are worth a trial: a test may skip itself for want of a file.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::outcome::{Outcome, Outcomes};
use crate::domain::{Code, Finding, Oid, Status, SuiteRun, TestResult};
use crate::error::Result;
use crate::journal::Event;
use crate::referee::rules;
use crate::session::Session;
use crate::stack::source;
use crate::{disk, text};

/// Most suites skip something, and should not pay for a trial with each verdict.
const MAX_AGE: SignedDuration = SignedDuration::from_hours(24);

/// Tests that were seen to be skipped in both places.
#[derive(Serialize, Deserialize)]
struct Tried {
    environment: Oid,
    at: Timestamp,
    tests: BTreeSet<Oid>,
}

/// An id can hold a secret.
fn digest(id: &str) -> Oid {
    Oid::of(id.as_bytes())
}

impl Session<'_> {
    pub(super) fn skipped_on_a_condition(
        &self,
        tree: &Oid,
        run: &SuiteRun,
    ) -> Result<Vec<TestResult>> {
        let skipped = run.tests.iter().filter(|test| test.status == Status::Skipped);
        let mut tests: Vec<_> = skipped.cloned().collect();
        if !tests.is_empty()
            && let Some(tried) = self.tried_skips()?
        {
            tests.retain(|test| !tried.tests.contains(&digest(&test.id.0)));
        }
        let files: BTreeSet<_> = tests.iter().filter_map(|test| test.file.clone()).collect();
        for (path, text) in self.repo().read(tree, &Vec::from_iter(files))? {
            let Some(outline) = source::outline(&path, &text) else { continue };
            let is_off = |test: &TestResult| {
                let is_example = |line| outline.doc_tests.iter().any(|it| it.lines.contains(&line));
                rules::test_behind(test, &outline.tests).is_some_and(|it| it.is_off)
                    || test.line.is_some_and(is_example)
            };
            tests.retain(|test| test.file.as_ref() != Some(&path) || !is_off(test));
        }
        Ok(tests)
    }

    /// Remembers those that are skipped `there` too, and names those that could not be tried.
    pub(super) fn note_skips(&self, here: &Outcomes, there: &Outcomes) -> Result<()> {
        let skipped = || here.iter().filter(|it| *it.1 == Outcome::Skipped).map(|it| it.0);
        let untried = text::list(skipped().filter(|name| !there.contains_key(*name)));
        if !untried.is_empty() {
            let message = format!("skipped in the copy, and not tried in your checkout: {untried}");
            let note = Finding::new(Code::CheckUnavailable, message);
            self.journal
                .emit(Event::Noted(note.hint("if they run there, the copy lacks something")))?;
        }
        let alike = skipped().filter(|name| there.get(*name) == Some(&Outcome::Skipped));
        let mut tests: BTreeSet<_> = alike.map(|name| digest(name)).collect();
        if tests.is_empty() {
            return Ok(());
        }
        let earlier = self.tried_skips()?;
        let at = earlier.as_ref().map_or_else(Timestamp::now, |it| it.at);
        tests.extend(earlier.into_iter().flat_map(|it| it.tests));
        disk::write_json(&self.skips_file(), &Tried { environment: self.environment()?, at, tests })
    }

    fn tried_skips(&self) -> Result<Option<Tried>> {
        let stored = fs::read(self.skips_file()).unwrap_or_default();
        let Ok(tried) = serde_json::from_slice::<Tried>(&stored) else { return Ok(None) };
        let holds = Timestamp::now().duration_since(tried.at).abs() < MAX_AGE
            && tried.environment == self.environment()?;
        Ok(holds.then_some(tried))
    }

    fn skips_file(&self) -> PathBuf {
        self.workspace.checkout.state().join("tried-skips.json")
    }
}
