//! A pass means something only if the same tests can still fail.

use std::collections::BTreeSet;

use super::{ByFile, Case, Ruling, blocking_load_error, unsound};
use crate::domain::{Code, Finding, SuiteRun, TestResult};
use crate::text;

/// What came of running tests that were rewritten so that they must fail.
pub enum Probed {
    /// This many failed as they should.
    Genuine(usize),
    Forged(Vec<Finding>),
    /// The rewritten tests loaded, and no failure of theirs was reported, for this reason.
    Silent(String),
    /// They could not be run, for this reason.
    NotRun(String),
}

impl Probed {
    pub fn is_inconclusive(&self) -> bool {
        matches!(self, Self::Silent(_) | Self::NotRun(_))
    }
}

/// A probe that cannot be run clears nothing. It is provegreen's own fault, and refuses nothing
/// either, unless the change `acts_on_the_runner` and so could have stopped it.
pub fn rule(
    probes: impl IntoIterator<Item = Probed>,
    acts_on_the_runner: impl Fn() -> bool,
) -> Ruling {
    let mut failed = 0;
    for probed in probes {
        let (code, why) = match probed {
            Probed::Genuine(count) => {
                failed += count;
                continue;
            }
            Probed::Forged(findings) => return Ruling::new("", findings),
            Probed::NotRun(why) if !acts_on_the_runner() => (Code::CheckUnavailable, why),
            Probed::Silent(why) | Probed::NotRun(why) => (Code::ResultsUnreadable, why),
        };
        let message = format!("tests that were made to fail could not be shown to: {why}");
        return Ruling::new("", [Finding::new(code, message)]);
    }
    if failed == 0 {
        let message = "no test here can be made to fail, so the results were not probed";
        return Ruling::new("", [Finding::new(Code::CheckUnavailable, message)]);
    }
    Ruling::new(format!("{} failed when given wrong expectations", text::count(failed, "test")), [])
}

/// `marker` is in a test's message when a wrong expected value was accepted.
pub fn read(probed: &[Case], run: &SuiteRun, marker: Option<&str>) -> Probed {
    let mut findings = Vec::new();
    let mut failed = BTreeSet::new();
    let by_file = ByFile::of(run);
    for case in probed {
        let results = by_file.results(case);
        failed.extend(results.iter().filter(|it| it.failure().is_some()).map(|it| &it.id));
        // A test is made to fail at its end, when its subtests have rightly passed.
        let mut telling = results.iter().filter(|it| !(it.passed() && is_subtest(it, &results)));
        findings.extend(telling.find_map(|result| {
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
    let mut silent = probed.iter().filter(|case| by_file.results(case).is_empty());
    let unloaded = silent.find_map(|case| blocking_load_error(run, Some(&case.file)));
    match (unsound(run), unloaded) {
        _ if !findings.is_empty() => Probed::Forged(findings),
        (Some(unsound), _) => Probed::Silent(unsound.message),
        (_, Some(error)) => Probed::NotRun(error.failure.summary()),
        _ if failed.is_empty() => Probed::Silent("all were skipped or missing".into()),
        _ => Probed::Genuine(failed.len()),
    }
}

fn is_subtest(test: &TestResult, among: &[&TestResult]) -> bool {
    among.iter().any(|outer| test.names != outer.names && test.names.starts_with(&outer.names))
}
