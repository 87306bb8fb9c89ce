//! The referee for commits that anyone made.
//!
//! Up to four trees are run: the base, the head, the head's tests on the base's code (what is
//! proved), and the base's tests on the head's code (what was bent).

mod approval;
mod crossing;
mod genuine;
mod identity;
mod leave;
mod old_tests;
mod proof;
mod range;
mod review;
mod suite;
mod test_side;

use std::time::Instant;

pub use range::Range;

use crate::domain::{Finding, Judgement, Ruling, Weight};
use crate::error::Result;
use crate::journal::{Event, Outcome, Stop};
use crate::phase::{Flow, Session};
use review::Review;

/// A longer command is of no use to a reader.
const MOST_SPELLED_OUT: usize = 4;
const LONGEST_ID: usize = 200;

pub(super) fn run(
    session: &Session,
    range: &Range,
    require_red: bool,
    approved: &[String],
) -> Flow<()> {
    let started = Instant::now();
    let mut judgement = Judgement::new("verify", 1, range.head.clone());
    let review = Review::begin(session, range)?;
    let proved = judge(&review, require_red, &mut judgement)?;
    let fingerprint = review.fingerprint(&judgement.findings)?;
    if fingerprint.as_ref().is_some_and(|it| approved.contains(it)) {
        approval::accept(&mut judgement);
    }
    judgement.took(started);
    let findings = judgement.findings.clone();
    let mut events = vec![Event::Judged(judgement), Event::Proved(proved)];
    events.extend(fingerprint.clone().map(Event::Fingerprint));
    session.journal.tell_once("verdict", events)?;
    let stop = match findings.iter().map(|finding| finding.code.weight()).max() {
        None => return Ok(()),
        Some(Weight::Question) => {
            let command = accepting(range, &session.options.allow, &findings, require_red);
            let approval = fingerprint.unwrap_or_default();
            let strict = if require_red { " --require-red" } else { "" };
            Stop::asking("Old tests were changed or dropped. Is that right?", findings)
                .or(command, "accept these changes")
                .or(
                    format!("provegreen verify {range} --approved {approval}{strict}"),
                    "accept them until the tests change again",
                )
        }
        Some(_) => Stop::new(Outcome::Refused, findings),
    };
    Err(Stop { ended: true, ..stop }.into())
}

/// Enters each gate's ruling, and returns the tests that are proved. Where the head's results
/// cannot be believed, nothing more is drawn from them.
fn judge(review: &Review, require_red: bool, judgement: &mut Judgement) -> Result<Vec<String>> {
    judgement.enter("commits", Ruling::new("", review.caveats.clone()));
    let suite = review.suite()?;
    judgement.enter("whole suite", suite.ruling);
    if !suite.is_whole || !judgement.enter("genuine", review.genuine()?) {
        return Ok(Vec::new());
    }
    let test_side = review.test_side()?;
    judgement.enter("old tests", review.old_tests(&test_side, suite.lost, &suite.flaky)?);
    let (ruling, proved) = review.proof(&test_side, &suite.flaky, require_red)?;
    if judgement.enter("proof", ruling) && judgement.findings.is_empty() {
        judgement.enter("coverage", review.coverage()?);
    }
    Ok(proved)
}

/// The command that accepts `findings`: by their tests if these are few and short, else by their files.
fn accepting(range: &Range, allowed: &[String], findings: &[Finding], require_red: bool) -> String {
    let by_test = findings.len() <= MOST_SPELLED_OUT;
    let mut names: Vec<_> = findings
        .iter()
        .filter_map(|it| {
            it.test.as_ref().filter(|id| by_test && id.len() <= LONGEST_ID).or(it.path.as_ref())
        })
        .map(String::as_str)
        .collect();
    names.sort_unstable();
    names.dedup();
    if names.len() > MOST_SPELLED_OUT {
        names = vec!["FILE"];
    }
    let flags = allowed.iter().map(String::as_str).chain(names).flat_map(|name| ["--allow", name]);
    let flags = shlex::try_join(flags.chain(require_red.then_some("--require-red")));
    format!("provegreen verify {range} {}", flags.unwrap_or_default())
}
