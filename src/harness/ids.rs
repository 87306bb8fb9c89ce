//! Ids for tests whose tool lets several have one name. None depends on the order of the results.

use std::collections::{BTreeMap, BTreeSet};

use crate::domain::{Status, TestId, TestResult};

/// Each result comes with where it ran, such as its project, or with an empty text. Namesakes
/// from different places gain ` [PLACE]`, and those that are still alike are numbered.
pub fn told_apart(results: Vec<(TestResult, String)>) -> Vec<TestResult> {
    let (mut first_places, mut spread) = (BTreeMap::new(), BTreeSet::new());
    for (test, place) in &results {
        if *first_places.entry(&test.id).or_insert(place) != place {
            spread.insert(test.id.clone());
        }
    }
    let placed = results.into_iter().map(|(mut test, place)| {
        if !place.is_empty() && spread.contains(&test.id) {
            let id = format!("{} [{place}]", test.id);
            rename(&mut test, id);
        }
        test
    });
    numbered(placed.collect())
}

/// A name that repeats gets ` #2`, ` #3` and so on. Those that pass come first, so that whenever
/// fewer pass than before, an id that passed is failed, skipped or gone.
pub fn numbered(mut tests: Vec<TestResult>) -> Vec<TestResult> {
    if tests.iter().map(|test| &test.id).collect::<BTreeSet<_>>().len() == tests.len() {
        return tests;
    }
    let mut taken: BTreeSet<_> = tests.iter().map(|test| test.id.0.clone()).collect();
    let mut namesakes = BTreeMap::<_, Vec<_>>::new();
    for test in &mut tests {
        namesakes.entry(test.id.clone()).or_default().push(test);
    }
    for (name, mut group) in namesakes {
        group.sort_by_cached_key(|test| {
            (test.failure().map(|failure| failure.summary()), test.status == Status::Skipped)
        });
        let ids = (2_usize..).map(|number| format!("{name} #{number}"));
        let free = ids.filter(|id| taken.insert(id.clone()));
        group.into_iter().skip(1).zip(free).for_each(|(test, id)| rename(test, id));
    }
    tests
}

fn rename(test: &mut TestResult, id: String) {
    if let Status::Failed(_, failure) = &mut test.status {
        failure.test.clone_from(&id);
    }
    test.id = TestId(id);
}
