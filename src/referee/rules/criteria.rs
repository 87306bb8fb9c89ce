//! Which tests stand for each criterion, and which criteria no failing test shows.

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
    let ids: Vec<_> = criteria.iter().map(|criterion| words(&criterion.id)).collect();
    let prove = |criterion| prove(criterion, &ids, &labelled, before, report);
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
    ids: &[Vec<String>],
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
    let longer: Vec<_> = ids.iter().filter(|it| it.starts_with(&id) && **it != id).collect();
    let new = labelled.iter().filter(|(target, labels)| {
        labels.iter().any(|label| mentions(label, &id, &longer))
            || is_claimed(&target.id, &target.names)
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
    let message = format!("no running test covers {}", named(proof));
    (proof.tests.is_empty() && proof.untestable.is_none())
        .then(|| Finding::new(Code::CriterionUncovered, message))
}

/// The ids of the criteria that none of the failing `targets` stands for.
pub fn open(proofs: &[CriterionProof], targets: &[Target]) -> Vec<String> {
    let is_red = |id: &String| targets.iter().any(|target| target.was_red && target.id == *id);
    proofs.iter().filter(|it| !it.tests.iter().any(is_red)).map(|it| it.id.clone()).collect()
}

/// The question about a criterion that nothing has shown to be met.
pub fn unproved(proof: &CriterionProof) -> Finding {
    match &proof.untestable {
        Some(why) => {
            let message = format!("{} has no test, and the reason given is: {why}", named(proof));
            Finding::new(Code::CriterionUntestable, message)
        }
        None => {
            let message = format!(
                "nothing shows {}: {} passed before the change, and notices no mistake in the code \
                 that the task is about",
                named(proof),
                text::list(&proof.tests)
            );
            Finding::new(Code::CriterionUnproved, message)
        }
    }
}

fn named(CriterionProof { id, text, .. }: &CriterionProof) -> String {
    format!("{id} ({})", text::head(text.lines().next().unwrap_or_default(), 120))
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

/// `AC-1.2` does not mention `AC-1`, if it is among the `longer` ids.
fn mentions(label: &[String], id: &[String], longer: &[&Vec<String>]) -> bool {
    let is_it =
        |rest: &[String]| rest.starts_with(id) && !longer.iter().any(|it| rest.starts_with(it));
    !id.is_empty() && (0..label.len()).any(|at| is_it(&label[at..]))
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
