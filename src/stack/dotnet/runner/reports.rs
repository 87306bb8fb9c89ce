//! Reads a run's TRX reports, and evens out the frameworks' dialects.

use std::collections::BTreeMap;
use std::iter;
use std::path::Path;

use roxmltree::Document;

use super::listing::files_under;
use super::platform::{Launch, NUNIT_REPORTS, Platform};
use super::project::Framework;
use crate::harness::formats::{self, Case, Fault, Outcome, Report, Unreadable, trx};

const MOST_LINES: usize = 10;

pub fn read(folder: &Path, launch: Launch) -> Result<Vec<Report>, Unreadable> {
    let parse = if launch.is(Framework::TUnit) { with_rows_numbered } else { trx::parse };
    let parse = |path: &String| formats::read_with(&folder.join(path), parse);
    let reports: Result<Vec<_>, _> = files_under(folder, "", &[".trx"]).iter().map(parse).collect();
    let mut reports = reports?;
    for report in &mut reports {
        if launch.has_xunit_report() {
            report.cases.iter_mut().for_each(from_xunit);
        }
        if launch.platform == Platform::Mtp && launch.is(Framework::NUnit) {
            report.cases.iter_mut().for_each(without_title_in_class);
        }
        for own in files_under(folder, NUNIT_REPORTS, &[".xml"]) {
            name_methods(&mut report.cases, &formats::read(&folder.join(own))?);
        }
    }
    Ok(reports)
}

/// TUnit gives the rows of a class one name. Their ids stay the same from run to run, so a row
/// keeps its number when it begins to fail.
pub fn with_rows_numbered(text: &str) -> Result<Report, Unreadable> {
    let mut report = trx::parse(text)?;
    let Ok(document) = Document::parse(text) else { return Ok(report) };
    let results = document.descendants().filter(|it| it.has_tag_name("UnitTestResult"));
    let mut rows = Vec::from_iter(results.map(|it| it.attribute("testId")).zip(&mut report.cases));
    rows.sort_by_key(|(id, _)| *id);
    let mut counts = BTreeMap::new();
    for (_, case) in rows {
        let key = (case.class.clone(), case.method.clone(), case.name.clone());
        let count = counts.entry(key).and_modify(|it| *it += 1).or_insert(1);
        if *count > 1 {
            case.name += &format!(" #{count}");
        }
    }
    Ok(report)
}

/// On Microsoft.Testing.Platform, NUnit only prints that a `[OneTimeTearDown]` has failed.
pub fn failed_teardowns(output: impl Iterator<Item = String>) -> Vec<Case> {
    let (mut output, mut cases) = (output.peekable(), Vec::new());
    while let Some(line) = output.next() {
        if let Some(fixture) = line.trim().strip_prefix("TearDown failed for test fixture ") {
            let said = iter::from_fn(|| output.next_if(|it| !it.starts_with("StackTrace")));
            let message = Vec::from_iter(said.take(MOST_LINES)).join("\n");
            let outcome = Outcome::Failed(Fault { message, ..Fault::default() });
            cases.push(Case {
                name: format!("{fixture}.OneTimeTearDown"),
                outcome,
                ..Case::default()
            });
        }
    }
    cases
}

/// xUnit escapes names, and calls an explicit test that was not asked for `NotRunnable`.
fn from_xunit(case: &mut Case) {
    case.name = unescaped(&case.name);
    match &mut case.outcome {
        Outcome::Failed(fault) if fault.kind == "NotRunnable" => case.outcome = Outcome::Skipped,
        Outcome::Failed(fault) => fault.message = unescaped(&fault.message),
        Outcome::Passed | Outcome::Skipped => {}
    }
}

/// NUnit takes all before the last dot of a row's name to be a part of its class.
fn without_title_in_class(case: &mut Case) {
    let starts = case.name.rmatch_indices('.').map(|(end, _)| format!(".{}", &case.name[..end]));
    let class = starts.filter_map(|start| case.class.strip_suffix(&start)).next();
    case.class = class.unwrap_or(&case.class).to_owned();
}

fn unescaped(text: &str) -> String {
    let (mut plain, mut rest) = (String::new(), text.chars());
    while let Some(c) = rest.next() {
        let meant = match rest.clone().next().filter(|_| c == '\\') {
            Some('t') => Some('\t'),
            Some(next @ ('"' | '\\')) => Some(next),
            _ => None,
        };
        plain.push(meant.inspect(|_| _ = rest.next()).unwrap_or(c));
    }
    plain
}

/// Under VSTest, a row with a name stands in the place of its method. NUnit's own report has both.
pub fn name_methods(cases: &mut [Case], nunit_report: &str) {
    let Ok(document) = Document::parse(nunit_report) else { return };
    let mut known = BTreeMap::<_, Vec<_>>::new();
    for test in document.descendants().filter(|it| it.has_tag_name("test-case")) {
        let about = |name| test.attribute(name).unwrap_or_default();
        let has_passed = about("result") == "Passed";
        known.entry((about("fullname").to_owned(), has_passed)).or_default().push(test);
    }
    for case in cases {
        let full_name = format!("{}.{}", case.class, case.method.as_deref().unwrap_or(&case.name));
        let namesakes = known.get_mut(&(full_name, case.outcome == Outcome::Passed));
        let Some(test) = namesakes.and_then(Vec::pop) else { continue };
        let fixture = test.ancestors().find(|it| it.attribute("type") == Some("TestFixture"));
        if let Some((class, method)) =
            fixture.and_then(|it| it.attribute("fullname")).zip(test.attribute("methodname"))
        {
            (case.class, case.method) = (class.to_owned(), Some(method.to_owned()));
        }
    }
}
