//! Every test that was red is reported passed.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Case, Ruling, build_failure, unsound};
use crate::domain::{Code, Finding, Status, SuiteRun, TestResult};
use crate::text;

/// A test that has to pass from green on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    pub id: String,
    /// `None` while the test is known from its source only, because its file did not load.
    pub family: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub names: Vec<String>,
    pub was_red: bool,
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.id)
    }
}

impl Target {
    pub fn of(result: &TestResult) -> Self {
        Self {
            id: result.id.to_string(),
            family: Some(result.family.clone()),
            file: result.file.clone(),
            line: result.line,
            names: result.names.clone(),
            was_red: !result.passed(),
        }
    }

    pub fn unloaded(case: &Case) -> Self {
        Self {
            id: case.label(),
            family: None,
            file: Some(case.file.clone()),
            line: None,
            names: case.test.names.clone(),
            was_red: !case.test.is_off,
        }
    }

    /// Whether `case`, in the tree in which the target was seen, defines it.
    pub fn is_from(&self, case: &Case) -> bool {
        case.defines(self.file.as_deref(), self.line, &self.names)
    }

    /// Its results in `run`. `cases` are the tests in the files of the tree that ran.
    pub fn results<'r>(&self, run: &'r SuiteRun, cases: &[Case]) -> Vec<&'r TestResult> {
        let Some(family) = &self.family else {
            return cases
                .iter()
                .filter(|case| self.is_from(case))
                .flat_map(|case| case.results(run))
                .collect();
        };
        match run.tests.iter().find(|test| test.id.0 == self.id) {
            Some(result) => vec![result],
            None => run.tests.iter().filter(|test| test.family == *family).collect(),
        }
    }
}

pub fn pass(targets: &[Target], run: &SuiteRun, cases: &[Case]) -> Ruling {
    if let Some(finding) = unsound(run) {
        return Ruling::refuse(finding);
    }
    let mut findings = Vec::new();
    let mut passed = BTreeSet::new();
    for target in targets {
        let results = target.results(run, cases);
        let siblings =
            targets.iter().filter(|it| it.family.is_some() && it.family == target.family).count();
        let has_shifted = results.iter().all(|result| result.id.0 != target.id);
        let not_run = |what| {
            let finding = Finding::new(Code::TestNotRun, format!("{target} {what}"));
            Finding { path: target.file.clone(), ..finding.about(target) }
        };
        if results.is_empty() || has_shifted && results.len() < siblings {
            match run.load_errors.as_slice() {
                [] => findings.push(not_run("is missing from the results")),
                errors => findings.extend(errors.iter().map(build_failure)),
            }
        }
        for result in results {
            match &result.status {
                Status::Passed => drop(passed.insert(&result.id)),
                Status::Skipped => findings.push(not_run("was skipped")),
                Status::Failed(_, failure) => {
                    findings.push(Finding::of_failure(
                        Code::TestFails,
                        &format!("{} fails", result.id),
                        failure,
                    ));
                }
            }
        }
    }
    let mut seen = BTreeSet::new();
    findings.retain(|finding| seen.insert((finding.message.clone(), finding.line)));
    Ruling::new(format!("{} passed", text::count(passed.len(), "test")), findings)
}
