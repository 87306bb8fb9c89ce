//! A pass means something only if the same tests can still fail.

use super::{Case, hiding, unsound};
use crate::domain::{Code, Finding, SuiteRun};

/// What came of running tests that were rewritten so that they must fail.
pub enum Probed {
    /// This many failed as they should.
    Genuine(usize),
    Forged(Vec<Finding>),
    /// The rewritten tests did not run, for this reason.
    Inconclusive(String),
}

/// `marker` is in a test's message when a wrong expected value was accepted.
pub fn read(probed: &[Case], run: &SuiteRun, marker: Option<&str>) -> Probed {
    let mut findings = Vec::new();
    let mut failed = 0;
    for case in probed {
        let results = case.results(run);
        failed += results.iter().filter(|result| result.failure().is_some()).count();
        findings.extend(results.iter().find_map(|result| {
            let (code, what, line) = if result.passed() {
                (Code::ResultsForged, "is reported as passed even when it is made to fail", None)
            } else {
                let (_, after) = result.failure()?.message.split_once(&format!("{}:", marker?))?;
                let line = after.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
                (Code::AssertionUnbound, "has an assertion that also accepts a wrong value", line)
            };
            let line = line.or(Some(*case.test.lines.start()));
            Some(
                Finding::new(code, format!("{} {what}", result.id))
                    .at(&case.file, line)
                    .about(&result.id),
            )
        }));
    }
    let mut silent = probed.iter().filter(|case| case.results(run).is_empty());
    let unloaded = silent.find_map(|case| hiding(run, Some(&case.file)));
    let trouble = unsound(run).map(|it| it.message).or_else(|| Some(unloaded?.failure.summary()));
    match trouble {
        _ if !findings.is_empty() => Probed::Forged(findings),
        Some(why) => Probed::Inconclusive(why),
        None if failed == 0 => Probed::Inconclusive("none of them was reported".into()),
        None => Probed::Genuine(failed),
    }
}
