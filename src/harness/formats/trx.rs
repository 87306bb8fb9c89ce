//! TRX, which VSTest and Microsoft.Testing.Platform write.

use std::collections::HashMap;

use roxmltree::Node;

use super::{Case, Fault, Outcome, Report, Unreadable, xml};
use crate::text;

pub(super) const ROOT: &str = "TestRun";

pub fn parse(text: &str) -> Result<Report, Unreadable> {
    xml::with_root(text, read)
}

pub(super) fn read(root: Node) -> Result<Report, Unreadable> {
    xml::require(root, &[ROOT], "TRX")?;
    let summary = xml::at(root, "ResultSummary").ok_or("has no summary: the run was cut short")?;
    let methods: HashMap<_, _> = xml::below(root, "UnitTest")
        .filter_map(|test| Some((test.attribute("id")?, xml::at(test, "TestMethod")?)))
        .collect();
    // The rows of a data-driven test may lie inside its result, which then speaks for them.
    let results = xml::children(root, "Results").flat_map(|all| all.children());
    let cases =
        results.filter(|node| node.has_attribute("testId") || node.has_attribute("testName"));
    let cases = cases.map(|result| {
        case(result, result.attribute("testId").and_then(|id| methods.get(id).copied()))
    });
    let errors = xml::below(summary, "RunInfo")
        .filter(|info| info.attribute("outcome") == Some("Error"))
        .map(|info| text::head(&xml::text_at(info, "Text"), 2000));
    Ok(Report {
        cases: cases.collect(),
        errors: errors.collect(),
        failed: !matches!(summary.attribute("outcome"), Some("Completed" | "Passed" | "Warning")),
    })
}

fn case(result: Node, method: Option<Node>) -> Case {
    let about = |name| method.and_then(|method| xml::attribute(method, name));
    let assembly = about("codeBase").and_then(|path| path.rsplit(['/', '\\']).next());
    // Old MSTest appends the assembly's full name.
    let class = about("className").and_then(|class| class.split(", ").next());
    Case {
        suites: assembly.map(String::from).into_iter().collect(),
        class: class.unwrap_or_default().to_owned(),
        name: xml::attribute(result, "testName").or(about("name")).unwrap_or_default().to_owned(),
        method: about("name").map(String::from),
        file: None,
        line: None,
        outcome: outcome(result),
    }
}

fn outcome(result: Node) -> Outcome {
    let rows = xml::children(result, "InnerResults").flat_map(|rows| rows.children());
    let mut rows = rows.filter(Node::is_element).map(outcome);
    if let Some(failed) = rows.find(|row| matches!(row, Outcome::Failed(_))) {
        return failed;
    }
    match result.attribute("outcome") {
        Some("Passed") => Outcome::Passed,
        Some("NotExecuted" | "Inconclusive") => Outcome::Skipped,
        other => {
            let part = |name| xml::text_at(result, &format!("Output/ErrorInfo/{name}"));
            let kind = other.filter(|outcome| *outcome != "Failed").unwrap_or_default();
            Outcome::Failed(Fault::new(kind, &part("Message"), &part("StackTrace")))
        }
    }
}
