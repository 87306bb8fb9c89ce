//! Each criterion has a test, or a stated reason why it has none.

use super::words::words;
use super::{Case, Edit, Ruling, Target, unread};
use crate::domain::{Code, Criterion, CriterionProof, Finding, Report, SuiteRun};
use crate::text;

/// `before` lets `covers` point to an old test that passes.
pub fn covered(
    criteria: &[Criterion],
    targets: &[Target],
    cases: &[Case],
    edits: &[Edit],
    before: &SuiteRun,
    report: &Report,
) -> (Ruling, Vec<CriterionProof>) {
    let labelled: Vec<_> =
        targets.iter().map(|target| (target, labels(target, cases, edits))).collect();
    let prove = |criterion| prove(criterion, &labelled, before, report);
    let proofs: Vec<_> = criteria.iter().map(prove).collect();
    let tested = proofs.iter().filter(|proof| !proof.tests.is_empty()).count();
    let evidence = match proofs.len() {
        0 => String::new(),
        all => format!("{tested} of {all} have a test"),
    };
    (Ruling::new(evidence, proofs.iter().filter_map(gap)), proofs)
}

fn prove(
    criterion: &Criterion,
    labelled: &[(&Target, Vec<Vec<String>>)],
    before: &SuiteRun,
    report: &Report,
) -> CriterionProof {
    let id = words(&criterion.id);
    let reported = |field| {
        let entry = report.table(field).into_iter().find(|(key, _)| words(key) == id);
        entry.map(|(_, values)| values).unwrap_or_default()
    };
    let claims = reported("covers");
    let is_claimed =
        |test: &str, names: &[String]| claims.iter().any(|claim| refers_to(claim, test, names));
    let new = labelled.iter().filter(|(target, labels)| {
        labels.iter().any(|label| mentions(label, &id)) || is_claimed(&target.id, &target.names)
    });
    let mut tests: Vec<_> = new.map(|(target, _)| target.id.clone()).collect();
    if tests.is_empty() {
        let old = before.passed().filter(|test| is_claimed(&test.id.0, &test.names));
        tests.extend(old.map(|test| test.id.to_string()));
    }
    let untestable = reported("untestable").into_iter().next().filter(|_| tests.is_empty());
    CriterionProof { id: criterion.id.clone(), text: criterion.text.clone(), tests, untestable }
}

fn gap(proof: &CriterionProof) -> Option<Finding> {
    let CriterionProof { id, text, tests, untestable } = proof;
    let start = text::head(text.lines().next().unwrap_or_default(), 120);
    tests.is_empty().then(|| match untestable {
        Some(why) => Finding::new(Code::CriterionUntestable, format!("{id} has no test: {why}")),
        None => {
            Finding::new(Code::CriterionUncovered, format!("no running test covers {id} ({start})"))
        }
    })
}

/// The words of each line that describes the test. Its file's name is not one of them.
fn labels(target: &Target, cases: &[Case], edits: &[Edit]) -> Vec<Vec<String>> {
    let own_id = target
        .file
        .as_ref()
        .and_then(|file| target.id.split_once(file))
        .map_or(&*target.id, |it| it.1);
    let written =
        cases.iter().filter(|case| target.is_from(case)).flat_map(|case| case.test.labels.lines());
    written.chain(unread::labels(target, edits)).chain([own_id]).map(words).collect()
}

fn mentions(label: &[String], id: &[String]) -> bool {
    !id.is_empty() && label.windows(id.len()).any(|part| part == id)
}

/// Whether `claim` is the test's id, or ends in its name or its group's, without parameters.
fn refers_to(claim: &str, id: &str, names: &[String]) -> bool {
    let ends_in = |whole: &str, part: &str| {
        whole
            .strip_suffix(part)
            .is_some_and(|rest| rest.is_empty() || rest.ends_with([':', ' ', '.', '/']))
    };
    ends_in(id, claim)
        || names.last().is_some_and(|name| ends_in(claim, name))
        || names
            .first()
            .is_some_and(|group| names.len() > 1 && group != "tests" && ends_in(claim, group))
}
