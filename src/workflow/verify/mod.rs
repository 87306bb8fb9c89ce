//! `verify`: the referee's verdict on anyone's work.

mod approval;
mod base_apart;
mod ends;
mod first_look;
mod ignored;
mod last_suite;
mod meanwhile;
mod range;
mod settings;

use std::time::Instant;

use serde::{Deserialize, Serialize};

pub use first_look::FIRST_LOOK;
pub use range::Range;
pub(super) use settings::{config, is_config_changed};

use super::fix::ManualFix;
use crate::domain::{Code, Finding, Judgement, Ruling, Status, SuiteRun, Weight};
use crate::error::{Error, Result};
use crate::journal::{Event, Outcome, Stop};
use crate::referee::evidence::Search;
use crate::referee::evidence::checks::Checks;
use crate::referee::rules::{equality, survivors};
use crate::referee::{End, Referee, Submission};
use crate::session::{Flow, RunLab, Session};
use ends::Ends;

const GATES: [&str; 7] =
    ["whole suite", "genuine", "old tests", "checks", "proof", "mutants", "coverage"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub range: Range,
    pub require_red: bool,
    /// The percentage of the mutants that the tests have to notice.
    #[serde(default)]
    pub min_score: Option<f64>,
    /// The fingerprints of changes that a person has accepted.
    #[serde(default)]
    pub approved: Vec<String>,
    /// The bug whose evidence this is.
    #[serde(default)]
    pub claim: Option<Box<ManualFix>>,
    /// The changed `provegreen.toml` counts in full, and not only where it adds to the base's.
    #[serde(default)]
    pub trusts_new_config: bool,
    #[serde(default)]
    pub purpose: Purpose,
    /// The ids of new tests that were seen to fail, and so may not be skipped or missing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub must_run: Vec<String>,
}

impl Request {
    /// With no flags.
    pub fn about(range: Range) -> Self {
        let (require_red, min_score, approved, claim, trusts_new_config, purpose, must_run) =
            Default::default();
        Self {
            range,
            require_red,
            min_score,
            approved,
            claim,
            trusts_new_config,
            purpose,
            must_run,
        }
    }
}

/// How much the caller wants to know.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    /// Also what can only be a note: surviving mutants, and coverage.
    #[default]
    Report,
    Verdict,
    /// The verdict, or as soon as possible a bent test.
    FirstRefusal,
}

pub(super) fn run(session: &Session, request: &Request) -> Flow<()> {
    let verdict = judge(session, request);
    match &request.claim {
        Some(claim) => claim.settle(session, &request.range, verdict),
        None => verdict,
    }
}

fn judge(session: &Session, request: &Request) -> Flow<()> {
    if request.min_score.is_some()
        && session.options.mutants.unwrap_or(session.config.mutants.limit) == 0
    {
        let hint = "give `--mutants` a number above 0";
        return Err(
            Error::bad_input("`--min-score` needs mutants, which are turned off", hint).into()
        );
    }
    let started = Instant::now();
    let mut judgement = Judgement::new("verify", 1, request.range.head.clone());
    if request.purpose == Purpose::FirstRefusal {
        let bent = first_look::bent_tests(session, &request.range)?;
        if !judgement.enter(FIRST_LOOK, Ruling::new("", bent)) {
            judgement.took(started);
            let stop = Stop::new(Outcome::Refused, judgement.findings.clone());
            session.journal.emit_once("verdict", vec![Event::Judged(judgement)])?;
            return Err(Stop { ended: true, ..stop }.into());
        }
    }
    let ends = Ends::open(session, request)?;
    session.journal.watcher.stage("the head");
    let [at_base, at_head] =
        [ends.at_base(), ends.at_head()].map(|session| RunLab { session, state: &ends.state });
    let (base, head) =
        (End { lab: &at_base, tree: &ends.state.tree }, End { lab: &at_head, tree: &ends.head });
    let referee = Referee::new(Submission {
        step: "verify".into(),
        base,
        head,
        before: session.suite(&ends.state.proof.suite)?.into(),
        task_text: "",
        allow: session.options.allow.clone(),
    })?;
    ends.require_a_working_suite(&referee)?;

    let mut caveats = ends.caveats.clone();
    caveats.extend(settings::finding(session, request)?);
    caveats.extend(ignored::newly_ignored_code(session, &referee)?);
    let shown = rule(session, &referee, request, &mut judgement)?;
    referee.allow_list().accept(&mut caveats);
    judgement.enter("settings", Ruling::new("", caveats));
    let accepted: Vec<_> =
        judgement.notes.iter().filter(|it| it.code == Code::ChangeAllowed).collect();
    let unused = referee.allow_list().unused(&accepted);
    judgement.enter("old tests", Ruling::new("", unused));

    let fingerprint = approval::fingerprint(&referee, &judgement.findings)?;
    if fingerprint.as_ref().is_some_and(|it| request.approved.contains(it)) {
        approval::accept(&mut judgement);
    }
    // A question about the very tests that are gone says more, so this comes last.
    if judgement.findings.iter().all(|finding| finding.code == Code::ConfigChanged) {
        judgement.enter("whole suite", Ruling::new("", referee.nothing_passes()?));
    }
    judgement.took(started);
    let findings = judgement.findings.clone();
    let mut events = [vec![Event::Judged(judgement)], shown].concat();
    events.extend(fingerprint.clone().map(Event::Fingerprint));
    session.journal.emit_once("verdict", events)?;
    let is_refused = !findings.iter().all(Finding::is_question);
    if !is_refused {
        ends.save_results();
    }
    ends.save_last_suite(&referee, is_refused);
    let stop = match findings.iter().map(|finding| finding.code.weight()).max() {
        None => return Ok(()),
        Some(Weight::Question) => {
            approval::question(request, session.options, findings, &fingerprint.unwrap_or_default())
        }
        Some(_) => Stop::new(Outcome::Refused, findings),
    };
    Err(Stop { ended: true, ..stop }.into())
}

/// Enters each of the referee's rulings, and returns what was proved and scored. Where the head's
/// results cannot be believed, nothing more is drawn from them.
fn rule(
    session: &Session,
    referee: &Referee,
    request: &Request,
    judgement: &mut Judgement,
) -> Result<Vec<Event>> {
    let begin = |gate: &str| {
        let number = GATES.iter().position(|it| *it == gate).unwrap_or_default() + 1;
        session.journal.watcher.stage(&format!("gate {number} of {}, {gate}", GATES.len()));
    };
    begin("whole suite");
    let mut suite = referee.whole_suite(|_| false)?;
    if suite.is_sound {
        suite.ruling.findings.extend(referee.blocked_tests()?);
        suite.ruling.findings.extend(referee.left_out(Search::AllFiles)?);
        suite.ruling.findings.extend(not_run(&request.must_run, &referee.after));
    }
    judgement.enter("whole suite", suite.ruling);
    begin("genuine");
    if !suite.is_sound || !judgement.enter("genuine", referee.genuine()?) {
        return Ok(vec![Event::Proved(Vec::new())]);
    }
    begin("old tests");
    let test_side = referee.test_side()?;
    let old_tests = referee.old_tests(&test_side)?;
    judgement.enter("old tests", old_tests.ruling);

    begin("checks");
    let (Referee { base, head, .. }, commands) = (referee, &session.config.checks.lint);
    let allowed = &|path: &str| referee.allow_list().covers(Some(path), None);
    let checks = Checks { lab: head.lab, base: base.tree, head: head.tree, commands, allowed };
    let mut checks = checks.judge_what_runs()?;
    checks.findings.extend(equality::always_true(&referee.edits));
    referee.allow_list().accept(&mut checks.findings);
    judgement.enter("checks", checks);

    begin("proof");
    let proof = referee.proof(&test_side, &old_tests.unproved, request.require_red)?;
    let mut events = vec![Event::Proved(proof.tests)];
    judgement.enter("proof", proof.ruling);
    if request.purpose != Purpose::Report {
        return Ok(events);
    }
    begin("mutants");
    // Questions hold nothing up here: whoever answers them should see the survivors too.
    if judgement.findings.iter().all(Finding::is_question)
        && let Some(mutated) = referee.mutants(request.min_score.is_some())?
    {
        judgement.enter("mutants", survivors::rule(&mutated, request.min_score));
        events.extend(mutated.iter().map(|it| Event::Mutants(it.score())));
    }
    if judgement.findings.is_empty() {
        begin("coverage");
        judgement.enter("coverage", referee.coverage()?);
    }
    Ok(events)
}

fn not_run(ids: &[String], run: &SuiteRun) -> Vec<Finding> {
    let has_run =
        |id: &str| run.tests.iter().any(|it| it.id.0 == id && it.status != Status::Skipped);
    let finding = |id: &String| {
        Finding::new(Code::TestNotRun, format!("{id} failed, and is now skipped or gone")).about(id)
    };
    ids.iter().filter(|id| !has_run(id)).map(finding).collect()
}
