//! Which result in one run is which in another, where ids have changed.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use super::Edit;
use crate::domain::{SuiteRun, TestId, TestResult};
use crate::syntax::{Outline, SyntaxHash, TestCase};

/// `before`, with each test that was only renamed or moved named as in `after`.
pub fn follow_moves<'r>(
    edits: &[Edit],
    before: &'r SuiteRun,
    after: &SuiteRun,
) -> Cow<'r, SuiteRun> {
    let (old, new) = (families(before), families(after));
    let arrived = after.tests.iter().filter(|test| !old.contains_key(test.family.as_str()));
    let mut arrived: Vec<_> = arrived
        .filter_map(|test| Some((Definition::of(test, edits, |edit| &edit.after)?, test)))
        .collect();
    if arrived.is_empty() || old.keys().all(|family| new.contains_key(family)) {
        return Cow::Borrowed(before);
    }
    let mut expected = before.clone();
    let mut gone: Vec<_> =
        expected.tests.iter_mut().filter(|test| !new.contains_key(test.family.as_str())).collect();
    // Among tests with one body, those that kept their name are paired first.
    for needs_its_name in [true, false] {
        gone.retain_mut(|test| {
            let Some(own) = Definition::of(test, edits, |edit| &edit.before) else { return false };
            let is_successor = |(definition, new): &(Definition, &TestResult)| {
                (!needs_its_name || new.names.last() == test.names.last())
                    && definition.continues(&own)
            };
            let Some(place) = arrived.iter().position(is_successor) else { return true };
            **test = TestResult { status: test.status.clone(), ..arrived.remove(place).1.clone() };
            false
        });
    }
    Cow::Owned(expected)
}

/// The source behind a result.
enum Definition<'e> {
    Test(&'e TestCase),
    Examples(Vec<SyntaxHash>),
    /// The name of a test that its class takes from another.
    Inherited(String),
}

impl<'e> Definition<'e> {
    /// `None` if its file is unchanged.
    fn of(result: &TestResult, edits: &'e [Edit], side: fn(&Edit) -> &Outline) -> Option<Self> {
        let edit = edits.iter().find(|edit| Some(edit.path()) == result.file.as_deref())?;
        if let Some(test) = super::test_behind(result, &side(edit).tests) {
            return Some(Self::Test(test));
        }
        let owner = result.family.rsplit([' ', ':', '.']).next();
        let examples = side(edit).doc_tests.iter().filter(|it| Some(it.owner.as_str()) == owner);
        let hashes: Vec<_> = examples.map(|example| example.hash).collect();
        match &result.names[..] {
            _ if !hashes.is_empty() => Some(Self::Examples(hashes)),
            [_, .., name] => Some(Self::Inherited(name.clone())),
            _ => None,
        }
    }

    fn continues(&self, old: &Self) -> bool {
        match (self, old) {
            (Self::Test(new), Self::Test(old)) => new.continues(old),
            (Self::Examples(new), Self::Examples(old)) => new == old,
            (Self::Inherited(new), Self::Inherited(old)) => new == old,
            _ => false,
        }
    }
}

/// For each test of `run`, its result in `other`. Where the ids of a whole family have shifted,
/// as a doc test's do with its line, they are paired in order.
pub fn counterparts<'r>(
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
