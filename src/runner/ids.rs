//! Ids for tests whose tool lets several have one name.

use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub struct Ids {
    taken: BTreeSet<String>,
    repeats: BTreeMap<String, usize>,
}

impl Ids {
    /// A name that repeats gets ` #2`, ` #3` and so on.
    pub fn unique(&mut self, name: String) -> String {
        let mut id = name.clone();
        let repeats = self.repeats.entry(name.clone()).or_insert(1);
        while !self.taken.insert(id.clone()) {
            *repeats += 1;
            id = format!("{name} #{repeats}");
        }
        id
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_that_a_test_has_in_its_name_is_not_given_again() {
        let mut ids = Ids::default();
        assert_eq!(["a", "a #2", "a"].map(|name| ids.unique(name.into())), ["a", "a #2", "a #3"]);
    }
}
