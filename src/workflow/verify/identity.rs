//! Which result in one run is which in another, where ids have changed.

use std::collections::{BTreeMap, BTreeSet};

use crate::domain::{SuiteRun, TestId, TestResult};
use crate::referee::rules::{Case, Edit};
use crate::source::{Outline, Print};

/// `before`, with each test that only moved to another file or group named as in `after`.
pub(super) fn follow_moves(edits: &[Edit], before: &SuiteRun, after: &SuiteRun) -> SuiteRun {
    let (old, new) = (families(before), families(after));
    let arrived = after.tests.iter().filter(|test| !old.contains_key(test.family.as_str()));
    let mut arrived: Vec<_> =
        arrived.map(|test| (definition(test, edits, |edit| &edit.after), test)).collect();
    let mut expected = before.clone();
    for test in expected.tests.iter_mut().filter(|test| !new.contains_key(test.family.as_str())) {
        let own = definition(test, edits, |edit| &edit.before);
        if let Some(place) = arrived.iter().position(|(it, _)| !own.is_empty() && *it == own) {
            *test = TestResult { status: test.status.clone(), ..arrived.remove(place).1.clone() };
        }
    }
    expected
}

/// The syntax of the test, or of the examples, behind a result. Empty if its file is unchanged.
fn definition(result: &TestResult, edits: &[Edit], side: fn(&Edit) -> &Outline) -> Vec<Print> {
    let Some(edit) = edits.iter().find(|edit| Some(edit.path()) == result.file.as_deref()) else {
        return Vec::new();
    };
    let mut cases =
        side(edit).tests.iter().map(|it| Case { file: edit.path().to_owned(), test: it.clone() });
    if let Some(case) = cases.find(|case| case.produced(result)) {
        return vec![case.test.print];
    }
    let owner = result.family.rsplit([' ', ':', '.']).next();
    let examples = side(edit).doc_tests.iter().filter(|it| Some(it.owner.as_str()) == owner);
    examples.map(|example| example.print).collect()
}

/// For each test of `run`, its result in `other`. Where the ids of a whole family have shifted,
/// as a doc test's do with its line, they are paired in order.
pub(super) fn counterparts<'r>(
    run: &'r SuiteRun,
    other: &'r SuiteRun,
) -> BTreeMap<&'r TestId, &'r TestResult> {
    let mut theirs = families(other);
    let mut pairs = BTreeMap::new();
    for (family, own) in families(run) {
        let theirs = theirs.remove(family).unwrap_or_default();
        let ids: BTreeSet<_> = own.iter().map(|test| &test.id).collect();
        if own.len() == theirs.len() && theirs.iter().any(|test| !ids.contains(&test.id)) {
            pairs.extend(own.iter().map(|test| &test.id).zip(theirs));
        } else {
            pairs.extend(theirs.into_iter().map(|test| (&test.id, test)));
        }
    }
    pairs
}

/// Each in the order of its file.
fn families(run: &SuiteRun) -> BTreeMap<&str, Vec<&TestResult>> {
    let mut families = BTreeMap::<_, Vec<_>>::new();
    for test in &run.tests {
        families.entry(test.family.as_str()).or_default().push(test);
    }
    families.values_mut().for_each(|tests| tests.sort_by_key(|test| test.line));
    families
}
