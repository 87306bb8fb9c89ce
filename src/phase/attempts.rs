//! A phase's attempts: call, judge, and retry, commit or turn to a person.

use super::call::{Call, Work};
use super::trial::{self, Submission, Verdict};
use super::{Flow, Phase, Reply, Session, Stage, Writes, briefing, message};
use crate::domain::{Claim, Code, Finding, Oid, Report, Weight};
use crate::gate::FileKind;
use crate::journal::{Attempt, Outcome, Stop};
use crate::text;

pub struct Attempts<'a> {
    session: &'a Session<'a>,
    phase: Phase,
    name: String,
    stage: Stage,
    number: u32,
    /// Attempts since the phase began, or since a person last let it go on.
    spent: u32,
    /// Where the next attempt starts: the last one that was honest.
    tree: Oid,
    report: Report,
    /// What was wrong with the last attempt.
    findings: Vec<Finding>,
    /// A person's own version, to be judged before any agent is called again.
    amendment: Option<Oid>,
    /// Where the run's branch stands during a pause.
    tip: Oid,
}

pub enum Conclusion {
    Proved(Box<Stage>),
    /// A person wants something that only the workflow can do: other tests, or no refactoring.
    Redirected(Reply),
}

/// Why the attempts have stopped.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Setback {
    Exhausted,
    Tampered,
    Disputed,
    AmendmentRefused,
}

impl<'a> Attempts<'a> {
    /// `name` is unique in the run, and the same on every replay.
    pub fn new(
        session: &'a Session<'a>,
        phase: Phase,
        name: impl Into<String>,
        stage: Stage,
    ) -> Self {
        let (tree, tip) = (stage.tree.clone(), stage.commit.clone());
        let (report, findings) = (Report::default(), Vec::new());
        Self {
            session,
            phase,
            name: name.into(),
            stage,
            number: 0,
            spent: 0,
            tree,
            report,
            findings,
            amendment: None,
            tip,
        }
    }

    /// Tries until the phase is proved, pausing for a person at each setback.
    pub fn conclude(&mut self) -> Flow<Conclusion> {
        loop {
            let setback = match self.advance()? {
                Ok(stage) => return Ok(Conclusion::Proved(Box::new(stage))),
                Err(setback) => setback,
            };
            let step = format!("{}/{}/pause", self.name, self.number);
            let reply = self.session.pause(&step, &self.tip, self.stop_for(setback))?;
            if self.is_for_the_workflow(&reply)? {
                return Ok(Conclusion::Redirected(reply));
            }
            self.heed(reply);
        }
    }

    /// Takes a person's answer or amendment, and gives the phase new attempts.
    pub fn heed(&mut self, reply: Reply) {
        self.spent = 0;
        self.stage.answers.extend(reply.answer);
        self.amendment = reply.amended;
    }

    fn advance(&mut self) -> Flow<Result<Stage, Setback>> {
        loop {
            self.number += 1;
            let step = format!("{}/{}", self.name, self.number);
            let amended = self.amendment.take();
            let by_person = amended.is_some();
            let work = match amended {
                Some(tree) => Work { tree, report: self.report.clone(), faults: Vec::new() },
                None => self.call(&step)?,
            };
            self.report = work.report.clone();
            if work.report.claim() == Claim::Dispute && work.faults.is_empty() && !by_person {
                self.findings.retain(|finding| finding.code != Code::Disputed);
                self.findings.insert(0, self.dispute());
                self.tree = work.tree;
                return Ok(Err(Setback::Disputed));
            }
            let submission =
                Submission { step: &step, number: self.number, work: &work, by_person };
            let verdict = trial::judge(self.session, &self.phase, &self.stage, &submission)?;
            self.findings = verdict.findings.clone();
            if verdict.findings.is_empty() {
                self.tree = verdict.tree.clone();
                return Ok(Ok(self.commit(&step, verdict)?));
            }
            if let Some(setback) = self.take_refusal(&step, verdict, by_person)? {
                return Ok(Err(setback));
            }
        }
    }

    fn call(&self, step: &str) -> Flow<Work> {
        let Self { session, phase, stage, .. } = self;
        let attempt = Attempt { phase: phase.name.into(), role: phase.role, number: self.number };
        let call = Call {
            step: &format!("{step}/call"),
            attempt,
            writes: phase.writes,
            stage,
            tree: &self.tree,
        };
        session.call(&call, || {
            let brief =
                (phase.brief)(session, stage, briefing::common(session, stage, &call.attempt)?)?;
            Ok(briefing::feedback(brief, stage, &self.findings))
        })
    }

    /// Keeps what an honest attempt achieved, and says whether to stop.
    fn take_refusal(
        &mut self,
        step: &str,
        verdict: Verdict,
        by_person: bool,
    ) -> Flow<Option<Setback>> {
        self.spent += 1;
        self.stage.proof.exams = verdict.proof.exams;
        self.tip = if by_person { verdict.kept } else { self.stage.commit.clone() };
        let has_tampered =
            self.findings.iter().any(|finding| finding.code.weight() == Weight::Tampering);
        if !has_tampered {
            self.tree = verdict.tree;
        }
        let limit = self.session.options.attempts.or(self.session.config.budget.attempts);
        let has_more = self.spent < limit.map_or(self.phase.attempts, u32::from);
        Ok(if by_person {
            Some(Setback::AmendmentRefused)
        } else if has_tampered {
            Some(Setback::Tampered)
        } else if self.session.journal.remember(&format!("{step}/retry"), has_more)? {
            None
        } else {
            Some(Setback::Exhausted)
        })
    }

    fn commit(&mut self, step: &str, verdict: Verdict) -> Flow<Stage> {
        let mut stage = Stage { proof: verdict.proof, ..self.stage.clone() };
        if verdict.tree != stage.tree {
            stage.tree = verdict.tree;
            message::commit(self.session, step, &self.phase, &mut stage, &self.report)?;
        }
        Ok(stage)
    }

    fn dispute(&self) -> Finding {
        let (test, notes) = (self.report.text("test"), self.report.notes());
        let subject = if test.is_empty() { "the task" } else { &test };
        let why = if notes.is_empty() { "it gave no reason" } else { &notes };
        let finding = Finding::new(
            Code::Disputed,
            format!("the {} disputes {subject}: {why}", self.phase.role),
        );
        let known = self
            .findings
            .iter()
            .filter_map(|it| it.failure.as_ref())
            .chain(&self.stage.proof.failures);
        let failure =
            known.into_iter().find(|it| !test.is_empty() && it.test.contains(&test)).cloned();
        Finding {
            phase: Some(self.phase.name.into()),
            path: failure.as_ref().map(|it| it.file.clone()),
            line: failure.as_ref().and_then(|it| it.line),
            test: failure
                .as_ref()
                .map(|it| it.test.clone())
                .or(Some(test).filter(|it| !it.is_empty())),
            failure,
            ..finding
        }
    }

    fn stop_for(&self, setback: Setback) -> Stop {
        let (role, findings) = (self.phase.role, self.findings.clone());
        let again = format!("give the {role} new attempts, and tell it why");
        let mut stop = match setback {
            Setback::Disputed => {
                let question = format!("The {role} will not go on as things are. Who is right?");
                let disputes =
                    findings.into_iter().filter(|it| it.code == Code::Disputed).collect();
                Stop::asking(question, disputes)
                    .or("provegreen resume --answer TEXT", format!("answer the {role}"))
            }
            Setback::Exhausted => {
                let again = format!(
                    "{again} ({} made so far)",
                    text::count(self.number as usize, "attempt")
                );
                Stop::new(Outcome::Refused, findings).or("provegreen resume", again)
            }
            Setback::Tampered | Setback::AmendmentRefused => {
                Stop::new(Outcome::Refused, findings).or("provegreen resume", again)
            }
        };
        if self.is_after_red() && !self.stage.task.id.is_empty() {
            stop = stop.or(
                "provegreen resume --rewrite-tests --answer TEXT",
                "send the tests back to the test-writer",
            );
        }
        if self.is_after_green() {
            stop = stop.or("provegreen resume --skip-refactor", "land the proven green as it is");
        }
        stop.or(self.session.workspace.switch_command(), "amend the work yourself, then resume")
    }

    fn is_after_red(&self) -> bool {
        self.phase.writes == Writes::Code && !self.stage.proof.failures.is_empty()
    }

    fn is_after_green(&self) -> bool {
        self.stage.proof.red.is_some() && self.stage.proof.failures.is_empty()
    }

    fn is_for_the_workflow(&self, reply: &Reply) -> Flow<bool> {
        if !self.is_after_red() {
            return Ok(reply.skip_refactor && self.is_after_green());
        }
        let Some(tree) = &reply.amended else {
            return Ok(reply.rewrite_tests && !self.stage.task.id.is_empty());
        };
        let step = format!("{}/{}/amends-tests", self.name, self.number);
        self.session.journal.step(&step, || {
            let (edits, _) = self.session.edits(&self.stage, &self.stage.tree, tree)?;
            let is_frozen = crate::gate::frozen::check(&edits, &Default::default()).passes();
            Ok(!is_frozen || edits.iter().any(|edit| edit.kind == FileKind::Test))
        })
    }
}
