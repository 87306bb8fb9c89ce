//! Several suites on standby, each with the tests that are its own.

use std::collections::{BTreeMap, BTreeSet};

use super::{Mixed, about};
use crate::disk;
use crate::error::Result;
use crate::harness::standby::{Batch, Duty, End, Outcome, Standby};
use crate::harness::switchboard::Switchboard;
use crate::harness::{Request, Selection};

struct Suites<'a> {
    suites: Vec<(BTreeSet<usize>, Box<dyn Standby + 'a>)>,
    switchboard: Switchboard,
}

impl Mixed {
    pub(super) fn suites_on_standby(&self, duty: &Duty) -> Result<Box<dyn Standby + '_>> {
        let mut suites = Vec::new();
        for suite in &self.suites {
            let own = duty
                .tests
                .iter()
                .filter_map(|(number, it)| Some((*number, suite.place.import(it)?)));
            let tests: BTreeMap<_, _> = own.collect();
            if tests.is_empty() {
                continue;
            }
            let scratch = duty.request.scratch.join(&suite.place.name);
            disk::make_folder(&scratch)?;
            let selected: Vec<_> = tests.values().cloned().collect();
            let request = &Request {
                selection: Selection::Tests(&selected),
                scratch: &scratch,
                ..*duty.request
            };
            let standby = suite.built(request, |_| {
                suite.runner.stand_by(&Duty { request, tests: &tests, ..*duty })
            });
            let standby = standby.map_err(|error| about(&suite.place.name, error))?;
            suites.extend(standby.map(|it| (tests.into_keys().collect(), it)));
        }
        Ok(Box::new(Suites { suites, switchboard: duty.switchboard.clone() }))
    }
}

impl Standby for Suites<'_> {
    fn run(&mut self, batch: &Batch) -> Result<Outcome> {
        let mut all = Outcome::default();
        for (own, standby) in &mut self.suites {
            let tests: Vec<_> = batch.tests.iter().copied().filter(|it| own.contains(it)).collect();
            if tests.is_empty() {
                continue;
            }
            if batch.is_survey {
                self.switchboard.mark([])?;
            }
            let outcome = standby.run(&Batch { tests: &tests, ..*batch })?;
            let has_failed = outcome.failed().iter().any(|it| tests.contains(it));
            all.verdicts.extend(outcome.verdicts);
            (all.end, all.took) = (outcome.end, all.took + outcome.took);
            if !batch.is_survey && (has_failed || all.end != End::Orderly) {
                break;
            }
        }
        Ok(all)
    }
}
