//! The changes to old tests that a person has accepted: `--allow`, and a story's `may_change`.

use std::collections::{BTreeMap, BTreeSet};

use crate::domain::{Code, Finding, SuiteRun};
use crate::paths::{file_name, is_within};
use crate::text;

pub struct AllowList<'a> {
    patterns: Vec<&'a str>,
    /// The family of each known test.
    family_of: BTreeMap<&'a str, &'a str>,
    families: BTreeSet<&'a str>,
    files: BTreeSet<&'a str>,
}

impl<'a> AllowList<'a> {
    /// `known` holds the tests among which a part of an id or of a path has to be unique.
    pub fn new(patterns: impl IntoIterator<Item = &'a String>, known: &'a SuiteRun) -> Self {
        let patterns = patterns.into_iter().map(|pattern| pattern.trim().trim_start_matches("./"));
        let patterns: Vec<_> = patterns.filter(|pattern| !pattern.is_empty()).collect();
        let tests = || known.tests.iter().filter(|_| !patterns.is_empty());
        Self {
            family_of: tests().map(|test| (test.id.0.as_str(), test.family.as_str())).collect(),
            families: tests().map(|test| test.family.as_str()).collect(),
            files: tests().filter_map(|test| test.file.as_deref()).collect(),
            patterns,
        }
    }

    pub fn covers(&self, path: Option<&str>, test: Option<&str>) -> bool {
        self.patterns.iter().any(|pattern| self.names(pattern, path, test))
    }

    pub fn covers_finding(&self, finding: &Finding) -> bool {
        self.covers(finding.path.as_deref(), finding.test.as_deref())
    }

    /// Turns the questions that it covers into records of their acceptance.
    pub fn accept(&self, findings: &mut [Finding]) {
        for finding in findings.iter_mut().filter(|it| it.is_question() && self.covers_finding(it))
        {
            *finding = finding.clone().accepted();
        }
    }

    /// A note for each pattern that covers none of `accepted`.
    pub fn unused(&self, accepted: &[&Finding]) -> Vec<Finding> {
        let is_unused = |pattern: &&&str| {
            !accepted.iter().any(|it| self.names(pattern, it.path.as_deref(), it.test.as_deref()))
        };
        let note = |pattern: &&str| {
            let fitting: Vec<_> = self.families.iter().filter(|it| it.contains(pattern)).collect();
            let why = match fitting.len() {
                0 | 1 => "it names nothing that was bent or dropped".to_owned(),
                count => format!("it fits {count} tests ({})", text::list(fitting)),
            };
            Finding::new(Code::AllowUnused, format!("`--allow {pattern}` had no effect: {why}"))
        };
        self.patterns.iter().filter(is_unused).map(note).collect()
    }

    fn names(&self, pattern: &str, path: Option<&str>, test: Option<&str>) -> bool {
        let family = test.and_then(|test| self.family_of.get(test).copied());
        path.is_some_and(|path| self.names_file(pattern, path))
            || [test, family].into_iter().flatten().any(|test| self.names_test(pattern, test))
    }

    fn names_file(&self, pattern: &str, path: &str) -> bool {
        let ends_so = |file: &str| file.strip_suffix(pattern).is_some_and(|it| it.ends_with('/'));
        is_within(path, pattern)
            || file_name(path) == pattern
            || ends_so(path) && self.files.iter().filter(|file| ends_so(file)).count() == 1
            || pattern.contains('*')
                && globset::Glob::new(pattern).is_ok_and(|it| it.compile_matcher().is_match(path))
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
