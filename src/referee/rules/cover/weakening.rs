//! A failing test may be fixed, but not weakened until it passes.

use super::super::{Case, Edit};
use crate::domain::{Cause, Code, Finding, Status, TestResult};
use crate::syntax::{SyntaxHash, TestCase};

/// `results` are how the tests came out before the edits.
pub fn weakened(edits: &[Edit], results: &[TestResult]) -> Vec<Finding> {
    // What does not parse has no reliable outline, and is judged once it does.
    let is_readable =
        |edit: &&Edit| edit.before.syntax_error.is_none() && edit.after.syntax_error.is_none();
    let in_file = |edit: &Edit| -> Vec<Finding> {
        let finding = |old: &TestCase| {
            let case = edit.case(old);
            let mut successors = edit.after.tests.iter().filter(|new| new.names == old.names);
            let how = match successors.next_back() {
                _ if edit.after.tests.iter().any(|new| new.hash == old.hash) => return None,
                None => "was removed or renamed",
                Some(new) => loss(old, new, &causes(&case, results))?,
            };
            let finding = Finding::new(Code::TestWeakened, format!("{} {how}", case.label()));
            Some(finding.at(edit.path(), Some(*old.lines.start())).about(case.label()))
        };
        edit.before.tests.iter().filter_map(finding).collect()
    };
    edits.iter().filter(is_readable).flat_map(in_file).collect()
}

fn causes<'r>(case: &Case, results: &'r [TestResult]) -> Vec<&'r Cause> {
    let cause = |result: &'r TestResult| match &result.status {
        Status::Failed(cause, _) if case.produced(result) => Some(cause),
        _ => None,
    };
    results.iter().filter_map(cause).collect()
}

/// The further a test got, the less of it can be at fault, and the more of it has to stay.
fn loss(old: &TestCase, new: &TestCase, causes: &[&Cause]) -> Option<&'static str> {
    let exact = |test: &TestCase| test.checks.iter().filter(|(_, is_exact)| *is_exact).count();
    let was_refuted = causes.contains(&&Cause::Assertion);
    let has_run = was_refuted || causes.contains(&&Cause::Raised);
    // An `await` may come, and none may go.
    let is_kept = |(check, awaits): &(SyntaxHash, usize)| {
        new.unawaited_checks.iter().any(|it| it.0 == *check && it.1 >= *awaits)
    };
    if new.is_off && !old.is_off {
        Some("is skipped or excused now")
    } else if new.assertions < old.assertions || new.flaw.is_some() && old.flaw.is_none() {
        Some("lost an assertion")
    } else if exact(new) < exact(old) {
        Some("no longer demands an exact value")
    } else if !old.expectations.is_subset(&new.expectations) {
        Some("expects something else now")
    } else if was_refuted && !old.unawaited_checks.iter().all(is_kept) {
        Some("failed on an assertion, and an assertion was changed")
    } else if was_refuted && !old.inputs.is_subset(&new.inputs)
        || has_run && !old.claims.iter().all(|claim| new.claims.contains(claim))
    {
        Some("failed on its inputs, and has others now")
    } else {
        None
    }
}
