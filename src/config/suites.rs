//! `[test.suites.NAME]`: several suites in one project.

use std::path::{Component, Path};

use super::{Fault, TestConfig};

impl TestConfig {
    /// A suite's `root` in its plain form: empty, or ending in `/`.
    pub fn folder(&self) -> String {
        let parts = self.root.as_deref().unwrap_or_default().split('/');
        parts.filter(|part| !matches!(*part, "" | ".")).map(|part| format!("{part}/")).collect()
    }

    /// A suite's globs, from the project root.
    pub fn rooted(&self, globs: &[String]) -> Vec<String> {
        let folder = globset::escape(&self.folder());
        globs.iter().map(|glob| format!("{folder}{glob}")).collect()
    }

    pub(super) fn take_in_globs_of_suites(&mut self) {
        for suite in self.suites.values() {
            self.paths.extend(suite.rooted(&suite.paths));
            self.not_paths.extend(suite.rooted(&suite.not_paths));
            self.reports.extend(suite.rooted(&suite.reports));
            self.coverage_reports.extend(suite.rooted(&suite.coverage_reports));
        }
    }

    pub(super) fn suites_fault(&self) -> Option<Fault> {
        let fault =
            |key: &str, message: String, hint: &str| Some((key.into(), message, hint.into()));
        let misplaced = [
            ("root", self.root.is_some()),
            ("runner", self.runner.is_some() && !self.suites.is_empty()),
            ("command", self.command.is_some() && !self.suites.is_empty()),
        ];
        if let Some((key, _)) = misplaced.iter().find(|(_, is_misplaced)| *is_misplaced) {
            let message = format!("`{key}` under [test] belongs to one suite");
            return fault(key, message, "move it under [test.suites.NAME]");
        }
        self.suites.iter().find_map(|(name, suite)| {
            let root = suite.root.as_deref().unwrap_or_default();
            let leaves = |part| matches!(part, Component::ParentDir | Component::RootDir);
            let is_plain = |c: char| c.is_alphanumeric() || "-_".contains(c);
            if name.is_empty() || !name.chars().all(is_plain) {
                let hint = "use letters, digits, `-` and `_`, and give its folder as `root`";
                fault(name, format!("`{name}` cannot be a suite's name"), hint)
            } else if Path::new(root).components().any(leaves) {
                let hint = "give a folder below the project root";
                fault(root, format!("`{root}` lies outside the project"), hint)
            } else if !suite.suites.is_empty() {
                let key = format!("{name}.suites");
                fault(&key, "suites do not nest".into(), "list each under [test.suites.NAME]")
            } else {
                None
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::config::Config;

    #[test]
    fn a_suite_takes_the_common_timeout_and_its_globs_start_at_its_root() {
        let text = "[test]\ntimeout = '7s'\n[test.suites.web]\nroot = './w[e]b/'\npaths = ['e2e']";
        let test = Config::parse(text).unwrap().test;
        assert_eq!(test.suites["web"].timeout.as_secs(), 7);
        assert_eq!(test.paths, ["w[[]e[]]b/e2e"]);
    }

    #[test]
    fn a_suite_that_cannot_be_meant_is_refused_at_its_line() {
        let mistakes = [
            "[test]\nroot = 'web'",
            "[test]\nrunner = 'jest'\n[test.suites.a]",
            "[test.suites.a]\nroot = '../other'",
            "[test.suites.a]\ntimeout = '0s'",
            "[test.suites.a]\npaths = ['[x']",
            "\n[test.suites.'../a']",
            "\n[test.suites.a.suites.b]",
        ];
        for text in mistakes {
            assert_eq!(Config::parse(text).unwrap_err().line, Some(2), "{text}");
        }
    }
}
