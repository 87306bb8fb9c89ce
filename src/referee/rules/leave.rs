//! A person's leave to change old tests: `--allow`, and a story's `may_change`.

use std::collections::BTreeSet;

use crate::domain::SuiteRun;
use crate::paths::{file_name, is_within};

pub struct Leave<'a> {
    patterns: Vec<&'a str>,
    families: BTreeSet<&'a str>,
}

impl<'a> Leave<'a> {
    /// `known` holds the tests among which a part of an id has to be unique.
    pub fn new(patterns: impl IntoIterator<Item = &'a String>, known: &'a SuiteRun) -> Self {
        let patterns = patterns.into_iter().map(|pattern| pattern.trim().trim_start_matches("./"));
        Self {
            patterns: patterns.filter(|pattern| !pattern.is_empty()).collect(),
            families: known.tests.iter().map(|test| test.family.as_str()).collect(),
        }
    }

    pub fn covers(&self, path: Option<&str>, test: Option<&str>) -> bool {
        self.patterns.iter().any(|pattern| {
            path.is_some_and(|path| names_file(pattern, path))
                || test.is_some_and(|test| self.names_test(pattern, test))
        })
    }

    fn names_test(&self, pattern: &str, test: &str) -> bool {
        let at_most_one =
            |like: &dyn Fn(&str) -> bool| self.families.iter().filter(|it| like(it)).count() <= 1;
        // `test_a` names that test even beside `test_a_again`.
        let is_name_of =
            |id: &str| id.strip_suffix(pattern).is_some_and(|rest| rest.ends_with([':', ' ']));
        let is_in_group = |rest: &str| rest.starts_with("::") || rest.starts_with(" > ");
        test == pattern
            || test.strip_prefix(pattern).is_some_and(is_in_group)
            || is_name_of(test) && at_most_one(&is_name_of)
            || test.contains(pattern) && at_most_one(&|id| id.contains(pattern))
    }
}

fn names_file(pattern: &str, path: &str) -> bool {
    is_within(path, pattern)
        || file_name(path) == pattern
        || pattern.contains('*')
            && globset::Glob::new(pattern).is_ok_and(|glob| glob.compile_matcher().is_match(path))
}
