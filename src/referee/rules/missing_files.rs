//! The files that failing tests speak of.

use std::collections::BTreeSet;

use crate::domain::{Ending, Failure, SuiteRun};

const MOST_NAMES: usize = 5000;

/// All that went wrong in `run`, each with the test or file that it is about.
pub fn complaints(run: &SuiteRun) -> impl Iterator<Item = (&str, &str)> {
    let failures = run.tests.iter().filter_map(|test| test.failure());
    let failures = failures.chain(run.load_errors.iter().map(|error| &error.failure));
    let ending = match &run.ending {
        Ending::Unsound(why) => Some(("the suite", why.as_str())),
        Ending::Finished | Ending::TimedOut => None,
    };
    failures.map(|Failure { test, message, .. }| (test.as_str(), message.as_str())).chain(ending)
}

/// The words that may be paths, each with the first test that names it.
pub fn named(run: &SuiteRun) -> Vec<(&str, &str)> {
    let mut seen = BTreeSet::new();
    let words = complaints(run).flat_map(|(test, message)| {
        let words = message.split(|c: char| c.is_whitespace() || "'\"`()[]<>,;".contains(c));
        words.map(move |it| (test, it.trim_start_matches("file://").trim_end_matches([':', '.'])))
    });
    words
        .filter(|(_, word)| word.contains(['/', '.']) && seen.insert(*word))
        .take(MOST_NAMES)
        .collect()
}
