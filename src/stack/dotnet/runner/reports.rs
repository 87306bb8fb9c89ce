//! Reads a run's TRX reports, and evens out the frameworks' dialects.

use std::collections::BTreeMap;
use std::path::Path;

use roxmltree::Document;

use super::listing::files_under;
use super::platform::{Launch, NUNIT_REPORTS, Platform};
use super::project::Framework;
use crate::harness::formats::{self, Case, Outcome, Report, Unreadable, trx};

pub fn read(folder: &Path, launch: Launch) -> Result<Vec<Report>, Unreadable> {
    let parse = |path: &String| formats::read_with(&folder.join(path), trx::parse);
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
