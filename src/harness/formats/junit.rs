//! JUnit XML, in the dialects of Surefire, Gradle, pytest, Jest, PHPUnit, RSpec and their like.

use roxmltree::Node;

use super::{Case, Fault, Outcome, Report, Unreadable, xml};

pub fn parse(text: &str) -> Result<Report, Unreadable> {
    xml::with_root(text, read)
}

pub(super) fn read(root: Node) -> Result<Report, Unreadable> {
    xml::require(root, &["testsuites", "testsuite"], "a test report")?;
    let cases = xml::below(root, "testcase").map(case).collect::<Result<_, _>>()?;
    let suites = root.descendants().filter(|node| *node == root || xml::is(*node, "testsuite"));
    let strays = suites.flat_map(faults).map(|fault| fault.summary());
    let errors: Vec<_> = strays.collect();
    Ok(Report { cases, failed: !errors.is_empty(), errors })
}

fn case(node: Node) -> Result<Case, Unreadable> {
    let (outcome, name) = (outcome(node), xml::attribute(node, "name"));
    // An interrupted pytest leaves a bare element. Surefire names no method when a class fails.
    if name.is_none() && outcome == Outcome::Passed {
        return Err("has a test with no name: the run was cut short".into());
    }
    let suites = node.ancestors().filter(|above| xml::is(*above, "testsuite"));
    let mut suites: Vec<_> =
        suites.filter_map(|suite| xml::attribute(suite, "name")).map(String::from).collect();
    suites.reverse();
    Ok(Case {
        suites,
        class: xml::attribute(node, "classname").unwrap_or_default().to_owned(),
        name: name.unwrap_or_default().to_owned(),
        method: None,
        file: node.ancestors().find_map(|node| xml::attribute(node, "file")).map(String::from),
        line: xml::number(node, "line"),
        outcome,
    })
}

fn outcome(case: Node) -> Outcome {
    if let Some(fault) = faults(case).next() {
        return Outcome::Failed(fault);
    }
    // GoogleTest and CTest may say it in an attribute alone.
    let says = |words: &[&str]| {
        let mut said = ["status", "result"].into_iter().filter_map(|name| case.attribute(name));
        said.any(|said| words.iter().any(|word| said.eq_ignore_ascii_case(word)))
    };
    if says(&["fail", "failed", "failure", "error"]) {
        Outcome::Failed(Fault::default())
    } else if xml::at(case, "skipped").is_some()
        || says(&["notrun", "disabled", "skipped", "suppressed", "pending", "ignored", "todo"])
    {
        Outcome::Skipped
    } else {
        Outcome::Passed
    }
}

fn faults(node: Node) -> impl Iterator<Item = Fault> {
    let faults =
        node.children().filter(|child| xml::is(*child, "failure") || xml::is(*child, "error"));
    faults.map(|fault| {
        let attribute = |name| xml::attribute(fault, name).unwrap_or_default();
        Fault::new(attribute("type"), attribute("message"), &xml::text(fault))
    })
}
