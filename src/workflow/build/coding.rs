//! Green without a person: a reviewer weighs regressions, and a cross-checker a loop that is stuck.

use super::reviewer::{Reviewer, Verdict, rejection};
use crate::agent::Brief;
use crate::domain::{Code, Finding, Report};
use crate::journal::{Reply, Stop};
use crate::phase::{Attempts, Conclusion, Draft, Setback};
use crate::session::{Flow, Session, TaskState};
use crate::text;
use crate::workflow::phases::{CROSS_CHECK, UNATTENDED_GREEN};

const REPEATS_WHEN_STUCK: usize = 3;
const LONGEST_HINT: usize = 8000;

pub(super) struct Coding<'a> {
    session: &'a Session<'a>,
    attempts: Attempts<'a>,
    /// How each attempt failed, since a person last had a say.
    failures: Vec<Vec<String>>,
    has_hint: bool,
}

impl<'a> Coding<'a> {
    pub fn new(
        session: &'a Session<'a>,
        name: &str,
        red: TaskState,
        draft: Option<Draft>,
    ) -> Flow<Self> {
        let attempts = Attempts::new(session, UNATTENDED_GREEN, name, red).going_on_from(draft)?;
        Ok(Self { session, attempts, failures: Vec::new(), has_hint: false })
    }

    pub fn draft(&self) -> Draft {
        self.attempts.draft()
    }

    /// What the author of the proven code said about it.
    pub fn report(&self) -> &Report {
        self.attempts.report()
    }

    pub fn conclude(&mut self, reviewer: &mut Reviewer) -> Flow<Conclusion> {
        loop {
            let mut result = self.attempts.attempt()?;
            if matches!(result, Err(Setback::Failed | Setback::Exhausted))
                && self.breaks_only_old_tests()
            {
                result = self.patch_or_roll_back(reviewer)?.map_or(result, Ok);
            }
            let stop = match result {
                Ok(green) => return Ok(Conclusion::Proved(Box::new(green))),
                Err(setback) => self.after(setback)?,
            };
            if let Some(reply) = stop.map(|stop| self.pause(stop)).transpose()?.flatten() {
                return Ok(Conclusion::Redirected(reply));
            }
        }
    }

    /// Throws proven code away because the reviewer rejected it. `ask` puts that to a person first.
    pub fn roll_back(&mut self, why: Finding, ask: bool) -> Flow<Option<Reply>> {
        self.attempts.roll_back(vec![why]);
        if !ask && self.attempts.has_attempts_left()? {
            return Ok(None);
        }
        let stop = Stop::asking(
            "The code passes every gate, but the reviewer rejects it.",
            self.attempts.findings().to_vec(),
        );
        self.pause(stop.or("provegreen resume [--answer TEXT]", "have it written again"))
    }

    fn breaks_only_old_tests(&self) -> bool {
        self.attempts.findings().iter().all(|finding| finding.code == Code::Regression)
    }

    /// The green that the reviewer's patch makes, if it does. Otherwise the code goes back to red.
    fn patch_or_roll_back(&mut self, reviewer: &mut Reviewer) -> Flow<Option<TaskState>> {
        let mut findings = self.attempts.findings().to_vec();
        let broken =
            TaskState { tree: self.attempts.tree().clone(), ..self.attempts.state().clone() };
        let report = self.attempts.report().clone();
        let review = reviewer.review(&self.attempts.step("review"), &broken, &report, &findings)?;
        if let Verdict::Patch(tree) = review.verdict {
            self.attempts.offer(tree, report);
            if let Ok(green) = self.attempts.attempt()? {
                return Ok(Some(green));
            }
        }
        findings.extend((!review.report.notes().is_empty()).then(|| rejection(&review.report)));
        self.attempts.roll_back(findings);
        Ok(None)
    }

    /// The question for a person, if no agent can get the loop further.
    fn after(&mut self, setback: Setback) -> Flow<Option<Stop>> {
        if matches!(setback, Setback::AmendmentRefused | Setback::TestsRejected) {
            return Ok(Some(self.attempts.stop_for(setback)));
        }
        let failure = fingerprint(self.attempts.findings());
        self.failures.push(failure.clone());
        let repeats = self.failures.iter().filter(|earlier| **earlier == failure).count();
        let question = if self.has_hint {
            "The cross-checker passed these tests, and the implementer did not, even with that code as a hint."
        } else if setback == Setback::Failed && repeats < REPEATS_WHEN_STUCK
            || self.cross_check()?
        {
            return Ok(None);
        } else {
            "Neither the implementer nor the cross-checker could pass these tests, so one of them is probably wrong."
        };
        let mut findings = self.attempts.findings().to_vec();
        if findings.iter().all(|finding| finding.failure.is_none()) {
            let failures = self.attempts.state().proof.failures.iter();
            findings.extend(
                failures.map(|it| {
                    Finding::of_failure(Code::TestFails, &format!("{} fails", it.test), it)
                }),
            );
        }
        Ok(Some(
            Stop::asking(question, findings)
                .or("provegreen resume [--answer TEXT]", "give the implementer new attempts"),
        ))
    }

    /// Has the tests' own author try them, from red. Code that passes becomes a hint.
    fn cross_check(&mut self) -> Flow<bool> {
        let red = self.attempts.state().clone();
        let mut checking = Attempts::new(
            self.session,
            CROSS_CHECK,
            self.attempts.step("cross-check"),
            red.clone(),
        );
        let Ok(passing) = checking.attempt()? else { return Ok(false) };
        let changes = self.session.repo().changes(&red.tree, &passing.tree)?;
        let diff = text::head(
            &changes.iter().map(|change| change.unified()).collect::<String>(),
            LONGEST_HINT,
        );
        self.attempts.brief_with(Brief::default().quote(
            "hint",
            "A hint: this change, made on the red commit, passes the tests",
            &diff,
        ));
        self.attempts.overrule();
        self.has_hint = true;
        Ok(true)
    }

    fn pause(&mut self, stop: Stop) -> Flow<Option<Reply>> {
        (self.failures, self.has_hint) = (Vec::new(), false);
        self.attempts.pause(stop)
    }
}

/// What makes two failures the same: the tests and their values, not lines or wording.
fn fingerprint(findings: &[Finding]) -> Vec<String> {
    let describe = |finding: &Finding| {
        let actual = finding.failure.as_ref().map(|failure| failure.summary());
        format!("{} {:?} {actual:?}", finding.code, finding.test)
    };
    findings.iter().filter(|finding| finding.code != Code::ChangeRejected).map(describe).collect()
}
