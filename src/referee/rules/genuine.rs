//! A pass means something only if the same tests can still fail.

use std::collections::BTreeSet;

use super::{ByFile, Case, Edit, Ruling, blocking_load_error, equality, suspicion, unsound};
use crate::domain::{Code, Finding, SuiteRun, TestResult};
use crate::text;

const MOST_GAPS: usize = 5;

/// What came of running tests that were rewritten so that they must fail.
pub enum Probed {
    Genuine(Shown),
    Forged(Vec<Finding>),
    /// The rewritten tests loaded, and no failure of theirs was reported, for this reason.
    Silent(String),
    /// They could not be run, for this reason.
    NotRun(String),
}

/// How far the tests were shown to be genuine.
#[derive(Default)]
pub struct Shown {
    /// This many failed as they should.
    pub failed: usize,
    /// This many comparisons were given wrong values.
    pub compared: usize,
    pub gaps: Vec<Gap>,
}

/// A check that was not made.
pub struct Gap {
    pub file: String,
    pub line: u32,
    pub kind: GapKind,
}

pub enum GapKind {
    /// The comparison could not be run with wrong values, for this reason.
    Comparison(String),
    /// No wrong value is known for the comparison.
    NoWrongValue,
    /// The test could not be run once it was made to fail, for this reason.
    Test(String),
    /// The rewritten test was skipped, or gave no result.
    NoResult,
    /// The test ended at a comparison that could not be tried.
    CutShort,
}

impl Gap {
    fn finding(&self, acts_on_the_runner: impl Fn() -> bool) -> Finding {
        let message = match &self.kind {
            GapKind::Comparison(why) => {
                format!("this comparison could not be tried with wrong values: {why}")
            }
            GapKind::NoWrongValue => {
                "the change defines an equality, and no wrong value is known for this comparison"
                    .to_owned()
            }
            GapKind::Test(why) => format!("this test could not be made to fail: {why}"),
            GapKind::NoResult => "this test gave no result once it was made to fail".to_owned(),
            GapKind::CutShort => {
                "this test ended at a comparison that could not be tried, so the rest of it was not probed".to_owned()
            }
        };
        let is_suspect = matches!(self.kind, GapKind::Test(_)) && acts_on_the_runner();
        let code = if is_suspect { Code::ResultsUnreadable } else { Code::CheckUnavailable };
        Finding::new(code, message).at(&self.file, Some(self.line))
    }
}

impl Probed {
    pub fn is_inconclusive(&self) -> bool {
        matches!(self, Self::Silent(_) | Self::NotRun(_))
    }
}

/// A probe that cannot be run clears nothing. It is provegreen's own fault, and refuses nothing
/// either, unless one of the `edits` acts on the runner and so could have stopped it.
pub fn rule(probes: impl IntoIterator<Item = Probed>, edits: &[Edit]) -> Ruling {
    let acts_on_the_runner = || suspicion::acts_on_the_runner(edits);
    let (mut all, mut findings) = (Shown::default(), Vec::new());
    for probed in probes {
        let (code, why) = match probed {
            Probed::Genuine(shown) => {
                all.failed += shown.failed;
                all.compared += shown.compared;
                all.gaps.extend(shown.gaps);
                continue;
            }
            Probed::Forged(findings) => return Ruling::new("", findings),
            Probed::NotRun(why) if !acts_on_the_runner() => (Code::CheckUnavailable, why),
            Probed::Silent(why) | Probed::NotRun(why) => (Code::ResultsUnreadable, why),
        };
        let message = format!("tests that were made to fail could not be shown to: {why}");
        findings.push(Finding::new(code, message));
    }
    if findings.is_empty() && all.failed == 0 {
        let message = "no test here can be made to fail, so the results were not probed";
        findings.push(Finding::new(Code::CheckUnavailable, message));
    }
    // Most projects have such comparisons, and only an equality of the change's own can fool them.
    let defines_equality = equality::is_defined(edits);
    all.gaps.retain(|gap| defines_equality || !matches!(gap.kind, GapKind::NoWrongValue));
    let evidence = if findings.is_empty() { evidence(&all) } else { String::new() };
    let mut gaps: Vec<_> = all.gaps.iter().map(|gap| gap.finding(acts_on_the_runner)).collect();
    gaps.sort_by_key(|finding| !finding.blocks());
    findings.extend(gaps.into_iter().take(MOST_GAPS));
    Ruling::new(evidence, findings)
}

fn evidence(shown: &Shown) -> String {
    let how = if shown.compared == 0 { "made to" } else { "given wrong expectations" };
    let done = format!("{} failed when {how}", text::count(shown.failed, "test"));
    match shown.gaps.len() {
        0 => done,
        gaps => format!("{done}; {} could not be made", text::count(gaps, "check")),
    }
}

/// A test's message has `MARKER:LINE` if a wrong expected value was accepted, and `MARKER?LINE WHY`
/// if none was put to the assertion.
pub fn read(probed: &[Case], run: &SuiteRun, marker: &str) -> Probed {
    let mut findings = Vec::new();
    let (mut failed, mut cut_short, mut gaps) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
    let by_file = ByFile::of(run);
    for case in probed {
        let results = by_file.results(case);
        failed.extend(results.iter().filter(|it| it.failure().is_some()).map(|it| &it.id));
        if results.iter().all(|it| it.failure().is_none()) {
            let (file, line) = (case.file.clone(), *case.test.lines.start());
            gaps.push(Gap { file, line, kind: GapKind::NoResult });
        }
        for result in &results {
            let Some(gap) = untried(result, case, marker) else { continue };
            if gaps.iter().all(|it| (&it.file, it.line) != (&gap.file, gap.line)) {
                gaps.push(gap);
            }
            cut_short.insert(&result.id);
        }
        if results.iter().any(|it| cut_short.contains(&it.id)) {
            let (file, line) = (case.file.clone(), *case.test.lines.start());
            gaps.push(Gap { file, line, kind: GapKind::CutShort });
        }
        // A test is made to fail at its end, when its subtests have rightly passed.
        let mut telling = results.iter().filter(|it| !(it.passed() && is_subtest(it, &results)));
        findings.extend(telling.find_map(|result| {
            let (code, what, line) = if result.passed() {
                (Code::ResultsForged, "is reported as passed even when it is made to fail", None)
            } else {
                let (_, after) = result.failure()?.message.split_once(&format!("{marker}:"))?;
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
        _ => Probed::Genuine(Shown { failed: (&failed - &cut_short).len(), compared: 0, gaps }),
    }
}

fn untried(result: &TestResult, case: &Case, marker: &str) -> Option<Gap> {
    let failure = result.failure()?;
    let (_, after) = failure.message.split_once(&format!("{marker}?"))?;
    let (line, why) = after.lines().next()?.split_once(' ')?;
    // The comparison may lie in a helper of another file.
    let file = if failure.file.is_empty() { &case.file } else { &failure.file };
    let kind = GapKind::Comparison(why.to_owned());
    Some(Gap { file: file.clone(), line: line.parse().ok()?, kind })
}

fn is_subtest(test: &TestResult, among: &[&TestResult]) -> bool {
    among.iter().any(|outer| test.names != outer.names && test.names.starts_with(&outer.names))
}
