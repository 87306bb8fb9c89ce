//! Approval from outside the branch. A fingerprint names exactly what was approved, so it needs
//! no stored state, and a later push cannot slip anything in under it.

use std::collections::BTreeSet;

use super::Request;
use crate::domain::{Finding, Judgement, Oid, Ruling, Weight};
use crate::error::Result;
use crate::journal::Stop;
use crate::referee::Referee;
use crate::session::Options;

/// Too long to collide on purpose, and short enough for a label on GitHub.
const DIGITS: usize = 32;
/// A longer command is of no use to a reader.
const MOST_SPELLED_OUT: usize = 4;
const LONGEST_ID: usize = 200;

/// Covers what is in question, and every change to tests, fixtures and settings. `None` unless an
/// approval is all that `findings` need.
pub(super) fn fingerprint(referee: &Referee, findings: &[Finding]) -> Result<Option<String>> {
    if findings.iter().map(|it| it.code.weight()).max() != Some(Weight::Question) {
        return Ok(None);
    }
    let questions: BTreeSet<_> = findings.iter().map(|it| (it.code, &it.path, &it.test)).collect();
    let side = referee.test_side()?;
    let is_covered = |path: &str| {
        side.certain.iter().chain(&side.possible).any(|edit| edit.path() == path)
            || findings.iter().any(|it| it.path.as_deref() == Some(path))
    };
    let Referee { base, head, .. } = referee;
    let changes = head.lab.repo().digest_changes(base.tree, head.tree, is_covered)?;
    let whole = serde_json::json!([changes, questions]).to_string();
    Ok(Some(Oid::of(whole.as_bytes()).0.chars().take(DIGITS).collect()))
}

pub(super) fn accept(judgement: &mut Judgement) {
    let accepted = std::mem::take(&mut judgement.findings).into_iter().map(Finding::accepted);
    judgement.enter("old tests", Ruling::new("the changes were approved", accepted));
}

/// Asks about `findings`, with the two commands that accept them. They repeat the given flags.
pub(super) fn question(
    request: &Request,
    options: &Options,
    findings: Vec<Finding>,
    fingerprint: &str,
) -> Stop {
    let limit = options.mutants.map(|most| format!("--mutants={most}"));
    let least = request.min_score.map(|least| format!("--min-score={least}"));
    let command = |more: &[&str]| {
        let range = (!request.range.is_work_tree).then(|| request.range.to_string());
        let words = ["provegreen", "verify"].into_iter().chain(range.as_deref());
        let words = words.chain(options.allow.iter().flat_map(|name| ["--allow", name]));
        let strict = request.require_red.then_some("--require-red");
        let strict = [strict, limit.as_deref(), least.as_deref()].into_iter().flatten();
        shlex::try_join(words.chain(more.iter().copied()).chain(strict)).unwrap_or_default()
    };
    let by_name: Vec<_> = subjects(&findings).into_iter().flat_map(|it| ["--allow", it]).collect();
    let (by_name, by_fingerprint) = (command(&by_name), command(&["--approved", fingerprint]));
    Stop::asking(
        "Read each finding, and restore whatever was not meant. If all of it was:",
        findings,
    )
    .or(by_name, "accept these changes")
    .or(by_fingerprint, "accept exactly what this report shows")
}

/// What `--allow` has to name: the tests if these are few and short, else their files.
fn subjects(findings: &[Finding]) -> Vec<&str> {
    let by_test = findings.len() <= MOST_SPELLED_OUT;
    let subject =
        |it: &'_ Finding| it.test.as_ref().is_some_and(|id| by_test && id.len() <= LONGEST_ID);
    let names =
        findings.iter().filter_map(|it| if subject(it) { &it.test } else { &it.path }.as_deref());
    let names: BTreeSet<_> = names.collect();
    if names.len() > MOST_SPELLED_OUT { vec!["FILE"] } else { names.into_iter().collect() }
}
