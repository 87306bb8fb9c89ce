//! Each criterion has a test, or a stated reason why it has none.

use std::collections::BTreeMap;

use super::{Case, Ruling, Target};
use crate::domain::{Code, Criterion, CriterionProof, Finding, Report, SuiteRun};
use crate::text;

/// `before` lets `covers` point to an old test that passes.
pub fn covered(
    criteria: &[Criterion],
    targets: &[Target],
    cases: &[Case],
    before: &SuiteRun,
    report: &Report,
) -> (Ruling, Vec<CriterionProof>) {
    let labelled: Vec<_> = targets.iter().map(|target| (target, labels(target, cases))).collect();
    let (covers, untestable) = (report.table("covers"), report.table("untestable"));
    let prove = |criterion: &Criterion| {
        let id = words(&criterion.id);
        let entry = |table: &BTreeMap<String, Vec<String>>| {
            table
                .iter()
                .find(|(key, _)| words(key) == id)
                .map(|(_, values)| values.clone())
                .unwrap_or_default()
        };
        let claimed = entry(&covers);
        let is_claimed = |test: &str, names: &[String]| {
            claimed.iter().any(|claim| refers_to(claim, test, names))
        };
        let new = labelled.iter().filter(|(target, labels)| {
            labels.iter().any(|label| mentions(label, &id)) || is_claimed(&target.id, &target.names)
        });
        let mut tests: Vec<_> = new.map(|(target, _)| target.id.clone()).collect();
        if tests.is_empty() {
            let old = before.passed().filter(|test| is_claimed(&test.id.0, &test.names));
            tests.extend(old.map(|test| test.id.to_string()));
        }
        let untestable = entry(&untestable).into_iter().next().filter(|_| tests.is_empty());
        CriterionProof { id: criterion.id.clone(), text: criterion.text.clone(), tests, untestable }
    };
    let proofs: Vec<_> = criteria.iter().map(prove).collect();
    let findings =
        proofs.iter().filter(|proof| proof.tests.is_empty()).map(|proof| match &proof.untestable {
            Some(why) => {
                Finding::new(Code::CriterionUntestable, format!("{} has no test: {why}", proof.id))
            }
            None => {
                let start = text::head(proof.text.lines().next().unwrap_or_default(), 120);
                Finding::new(
                    Code::CriterionUncovered,
                    format!("no running test covers {} ({start})", proof.id),
                )
            }
        });
    let tested = proofs.iter().filter(|proof| !proof.tests.is_empty()).count();
    let evidence = if proofs.is_empty() {
        String::new()
    } else {
        format!("{tested} of {} have a test", proofs.len())
    };
    (Ruling::new(evidence, findings), proofs)
}

/// The words of each line that describes the test. Its file's name is not one of them.
fn labels(target: &Target, cases: &[Case]) -> Vec<Vec<String>> {
    let own_id =
        target.file.as_ref().and_then(|file| target.id.strip_prefix(file)).unwrap_or(&target.id);
    let written =
        cases.iter().filter(|case| target.is_from(case)).flat_map(|case| case.test.labels.lines());
    written.chain([own_id]).map(words).collect()
}

fn mentions(label: &[String], id: &[String]) -> bool {
    !id.is_empty() && label.windows(id.len()).any(|part| part == id)
}

/// Whether `claim` is the test's id, or ends in its name, with or without parameters.
fn refers_to(claim: &str, id: &str, names: &[String]) -> bool {
    let ends_in = |whole: &str, part: &str| {
        whole
            .strip_suffix(part)
            .is_some_and(|rest| rest.is_empty() || rest.ends_with([':', ' ', '.', '/']))
    };
    ends_in(id, claim) || names.last().is_some_and(|name| ends_in(claim, name))
}

/// Lower-case words and numbers without leading zeros: `testAC01_b` is `test ac 1 b`.
fn words(text: &str) -> Vec<String> {
    let mut words = Vec::<String>::new();
    let mut last = ' ';
    for c in text.chars() {
        let continues = last.is_alphanumeric()
            && last.is_numeric() == c.is_numeric()
            && !(last.is_lowercase() && c.is_uppercase());
        match words.last_mut() {
            _ if !c.is_alphanumeric() => {}
            Some(word) if continues && word == "0" => *word = c.to_string(),
            Some(word) if continues => word.extend(c.to_lowercase()),
            _ => words.push(c.to_lowercase().collect()),
        }
        last = c;
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_matches_its_spellings_and_no_longer_number() {
        let matches = |label, id| mentions(&words(label), &words(id));
        for label in ["test_ac1_trims", "testAc1Trims", "AC-1: trims", "# AC 01", "test_ac_1"] {
            assert!(matches(label, "AC-1"), "{label}");
        }
        for label in ["test_ac10", "test_mac1", "test_ac", "AC-21"] {
            assert!(!matches(label, "AC-1"), "{label}");
        }
        assert!(
            matches("test_fr1", "FR-001")
                && matches("ac2_3", "AC-2.3")
                && !matches("ac23", "AC-2.3")
        );
    }
}
