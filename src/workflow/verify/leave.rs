//! What `--allow` accepts, and why one had no effect.

use std::collections::BTreeSet;

use crate::domain::{Code, Finding, SuiteRun};
use crate::referee::rules::Leave;
use crate::text;

pub(super) struct Allowance<'a> {
    patterns: Vec<String>,
    known: &'a SuiteRun,
}

impl<'a> Allowance<'a> {
    /// A test file may go by the end of its path, if no other does.
    pub fn new(patterns: &[String], known: &'a SuiteRun) -> Self {
        let files: BTreeSet<_> = known.tests.iter().filter_map(|test| test.file.as_ref()).collect();
        let in_full = |pattern: &String| {
            let mut files =
                files.iter().filter(|file| format!("/{file}").ends_with(&format!("/{pattern}")));
            match (files.next(), files.next()) {
                (Some(file), None) => (*file).clone(),
                _ => pattern.clone(),
            }
        };
        Self { patterns: patterns.iter().map(in_full).collect(), known }
    }

    pub fn covers(&self, finding: &Finding) -> bool {
        covers(&Leave::new(&self.patterns, self.known), finding)
    }

    pub fn covers_file(&self, path: &str) -> bool {
        Leave::new(&self.patterns, self.known).covers(Some(path), None)
    }

    /// A note for each pattern that covers none of `findings`.
    pub fn without_effect(&self, findings: &[Finding]) -> Vec<Finding> {
        let is_idle = |pattern: &&String| {
            let leave = Leave::new([*pattern], self.known);
            !findings.iter().any(|finding| covers(&leave, finding))
        };
        let note = |pattern: &String| {
            let families = self.known.tests.iter().map(|test| &test.family);
            let fitting: BTreeSet<_> = families.filter(|it| it.contains(pattern)).collect();
            let why = match fitting.len() {
                0 | 1 => "it names nothing that was bent or dropped".to_owned(),
                count => format!("it fits {count} tests ({})", text::list(fitting)),
            };
            Finding::new(Code::AllowUnused, format!("`--allow {pattern}` had no effect: {why}"))
        };
        self.patterns.iter().filter(is_idle).map(note).collect()
    }
}

fn covers(leave: &Leave, finding: &Finding) -> bool {
    leave.covers(finding.path.as_deref(), finding.test.as_deref())
}
