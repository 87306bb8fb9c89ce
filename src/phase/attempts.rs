//! A phase's attempts: call, judge, and retry or commit.

use super::context::Submission;
use super::examiner::{self, Assignment};
use super::verdict::{self, Verdict};
use super::{OnTampering, Phase, message};
use crate::agent::Brief;
use crate::briefing;
use crate::domain::{Claim, Code, Finding, Oid, Report};
use crate::journal::{Attempt, Reply, Work};
use crate::session::{Call, ExamPolicy, Flow, Session, TaskState, Writes};
use crate::stack::source;

pub struct Attempts<'a> {
    pub(super) session: &'a Session<'a>,
    pub(super) phase: Phase,
    name: String,
    pub(super) state: TaskState,
    /// The workflow's own parts of each brief, for each agent that is called.
    extras: Vec<Brief>,
    pub(super) number: u32,
    /// Attempts since the phase began, or since a person last let it go on.
    spent: u32,
    /// Where the next attempt starts: the last one that did not tamper.
    pub(super) tree: Oid,
    /// The same, without the edits that no gate saw: those of an exit, or of an unusable report.
    judged: Oid,
    pub(super) report: Report,
    /// What was wrong with the last attempt.
    pub(super) findings: Vec<Finding>,
    /// Someone else's version, to be judged before the role is called again.
    offer: Option<Offer>,
    /// Where the run's branch stands during a pause.
    pub(super) tip: Oid,
}

/// What becomes of a disputed test of the exam.
pub(super) enum Decision {
    Withdrawn,
    /// With the reason.
    Upheld(String),
}

struct Offer {
    tree: Oid,
    by_person: bool,
}

/// Why an attempt did not prove the phase.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setback {
    /// A gate refused it, and attempts are left.
    Failed,
    Exhausted,
    Tampered,
    Disputed,
    /// The report's `outcome` is one of the phase's `exits`.
    Declined,
    AmendmentRefused,
    /// A person refused what red did to old tests, which this role cannot undo.
    TestsRejected,
}

impl<'a> Attempts<'a> {
    /// `name` is unique in the run, and the same on every replay.
    pub fn new(
        session: &'a Session<'a>,
        phase: Phase,
        name: impl Into<String>,
        state: TaskState,
    ) -> Self {
        Self {
            session,
            phase,
            name: name.into(),
            extras: vec![Brief::default()],
            number: 0,
            spent: 0,
            tree: state.tree.clone(),
            judged: state.tree.clone(),
            report: Report::default(),
            findings: Vec::new(),
            offer: None,
            tip: state.commit.clone(),
            state,
        }
    }

    /// Goes on counting from a role's earlier calls.
    pub fn after(self, calls: u32) -> Self {
        Self { number: calls, ..self }
    }

    pub fn number(&self) -> u32 {
        self.number
    }

    /// Sets the parts that the workflow adds to each brief from now on.
    pub fn brief_with(&mut self, extra: Brief) {
        self.extras = vec![extra];
    }

    /// As [`Self::brief_with`], for several agents that work at the same time.
    pub fn share_among(&mut self, extras: Vec<Brief>) {
        self.extras = extras;
    }

    pub fn state(&self) -> &TaskState {
        &self.state
    }

    /// The tree of the last attempt that did not tamper.
    pub fn tree(&self) -> &Oid {
        &self.tree
    }

    pub fn report(&self) -> &Report {
        &self.report
    }

    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// A journal name for something that follows the last attempt.
    pub fn step(&self, name: &str) -> String {
        format!("{}/{}/{name}", self.name, self.number)
    }

    /// Tries until the phase is proved, or the setback is more than a failed attempt.
    pub fn advance(&mut self) -> Flow<Result<TaskState, Setback>> {
        loop {
            match self.attempt()? {
                Err(Setback::Failed) => {}
                other => return Ok(other),
            }
        }
    }

    pub fn attempt(&mut self) -> Flow<Result<TaskState, Setback>> {
        self.number += 1;
        let step = format!("{}/{}", self.name, self.number);
        let offer = self.offer.take();
        let by_person = offer.as_ref().is_some_and(|offer| offer.by_person);
        let work = match offer {
            Some(Offer { tree, .. }) => {
                Work { tree, report: self.report.clone(), faults: Vec::new() }
            }
            None => {
                let dropped = self.drop_unseen_tampering(&step)?;
                let work = self.call(&step, dropped)?;
                let is_dispute = work.faults.is_empty() && work.report.claim() == Claim::Dispute;
                let appeal = if is_dispute { self.appeal(&work.report)? } else { None };
                if appeal.is_none() {
                    self.report = work.report.clone();
                    if let Some(setback) = self.take_exit(&work) {
                        return Ok(Err(setback));
                    }
                }
                self.spent += u32::from(!matches!(appeal, Some(Decision::Withdrawn)));
                work
            }
        };
        let (number, found) = (self.number, &self.tree);
        let submission = Submission { step: &step, number, found, work: &work, by_person };
        let verdict = verdict::judge(self.session, &self.phase, &self.state, &submission)?;
        self.findings = verdict.findings.clone();
        if verdict.findings.is_empty() {
            // The pause at which the amendment is taken up has to come, though the work now passes.
            if self.session.was_amended_here(&self.step("amended"))? {
                return Ok(Err(Setback::Exhausted));
            }
            return Ok(Ok(self.commit(&step, verdict)?));
        }
        if work.faults.is_empty() && !self.has_tampered() {
            self.judged = verdict.tree.clone();
        }
        Ok(Err(self.take_refusal(verdict, by_person)?))
    }

    /// Takes a person's answer or amendment, and gives the phase new attempts.
    pub fn apply_reply(&mut self, reply: Reply) {
        self.spent = 0;
        self.state.answers.extend(reply.objection().map(str::to_owned));
        if let Some(why) = reply.sent_back {
            let message = format!("Your tests were sent back ({why})");
            self.findings = vec![Finding::new(Code::ChangeRejected, message)];
        }
        self.offer = reply.amended.map(|tree| Offer { tree, by_person: true });
    }

    /// Has `tree` judged next, at no cost in attempts. `report` stands for its author's.
    pub fn offer(&mut self, tree: Oid, report: Report) {
        self.offer = Some(Offer { tree, by_person: false });
        self.report = report;
    }

    /// Throws the edits so far away. The role hears `why` with its next attempt.
    pub fn roll_back(&mut self, why: Vec<Finding>) {
        (self.tree, self.judged) = (self.state.tree.clone(), self.state.tree.clone());
        self.findings = why;
    }

    /// Drops a dispute that the workflow has settled without a person.
    pub fn overrule(&mut self) {
        self.findings.retain(|finding| finding.code != Code::Disputed);
    }

    /// Whether the role may be called again without asking a person.
    pub fn has_attempts_left(&self) -> Flow<bool> {
        let earlier = self.session.retried_here(self.phase.role)?;
        let retries = earlier.unwrap_or(self.spent < self.limit());
        Ok(self.session.journal.remember(&self.step("retry"), retries)?)
    }

    fn limit(&self) -> u32 {
        self.session.attempts_or(self.phase.attempts)
    }

    pub(super) fn are_tests_rejected(&self) -> bool {
        self.findings.iter().any(|finding| finding.code == Code::TestsRejected)
    }

    fn has_tampered(&self) -> bool {
        self.findings.iter().any(Finding::is_tampering)
    }

    /// Drops forbidden edits that came with a dispute or an unusable report, which no gate saw.
    /// Left in the tree, they would be blamed on each later attempt, whose role may not even undo
    /// them.
    fn drop_unseen_tampering(&mut self, step: &str) -> Flow<Vec<Finding>> {
        if self.tree == self.judged {
            return Ok(Vec::new());
        }
        let Self { session, phase, state, .. } = &*self;
        let tampering = session.journal.step(&format!("{step}/unseen"), || {
            let work =
                Work { tree: self.tree.clone(), report: self.report.clone(), faults: Vec::new() };
            let (number, found) = (self.number, &self.judged);
            let submission = Submission { step, number, found, work: &work, by_person: false };
            verdict::tampering(session, phase, state, &submission)
        })?;
        if !tampering.is_empty() {
            self.tree = self.judged.clone();
        }
        self.judged = self.tree.clone();
        Ok(tampering)
    }

    /// `dropped` says why the last edits are gone, if the findings do not.
    fn call(&self, step: &str, dropped: Vec<Finding>) -> Flow<Work> {
        let findings = [self.findings.clone(), dropped].concat();
        let Self { session, phase, state, .. } = self;
        let call = Call {
            step: &format!("{step}/call"),
            attempt: Attempt::new(phase.name, phase.role, self.number),
            writes: phase.writes,
            state,
            tree: &self.tree,
            is_last_try: self.spent > 0 && self.spent + 1 >= self.limit(),
        };
        let briefs = || {
            let brief = briefing::common(session, state, &call.attempt)?;
            let brief = (phase.brief)(session, state, brief)?;
            let undone =
                session.undone_after(&format!("{}/{}/call", self.name, self.number - 1))?;
            let brief = brief.list("undone", "Left out when your last attempt was judged", &undone);
            let has_edits = self.tree != state.tree;
            let briefs = self.extras.iter().map(|extra| brief.clone().and(extra));
            Ok(briefs.map(|it| briefing::feedback(it, state, &findings, has_edits)).collect())
        };
        let begins_the_code = phase.writes == Writes::Code && self.number == 1;
        if begins_the_code
            && state.proof.exams.is_empty()
            && examiner::policy(session, state) == ExamPolicy::Always
        {
            return Assignment::exam(state).begin_beside(session, &call, briefs);
        }
        session.call_together(&call, briefs)
    }

    /// Handles a dispute, or a report that declines the work. Edits made so far are kept, and
    /// judged with the next attempt.
    fn take_exit(&mut self, work: &Work) -> Option<Setback> {
        let setback = match work.report.claim() {
            _ if !work.faults.is_empty() => return None,
            Claim::Dispute if self.phase.hears_disputes => Setback::Disputed,
            _ if self.phase.exits.contains(&work.report.outcome().as_str()) => Setback::Declined,
            _ => return None,
        };
        self.overrule();
        if setback == Setback::Disputed {
            self.findings.insert(0, self.dispute());
        }
        self.tree = work.tree.clone();
        Some(setback)
    }

    fn take_refusal(&mut self, verdict: Verdict, by_person: bool) -> Flow<Setback> {
        self.state.proof.exams = verdict.proof.exams;
        self.tip = if by_person { verdict.kept } else { self.state.commit.clone() };
        self.state.proof.answered = verdict.proof.answered;
        let has_tampered = self.has_tampered();
        if !has_tampered {
            // The role may no longer know what the code was, so it gets those files back.
            let code = self.findings.iter().filter(|it| it.code == Code::CodeInRed && !by_person);
            let code: Vec<_> = code.filter_map(|it| it.path.as_deref()).collect();
            let repo = self.session.repo();
            let tree = repo.graft(&verdict.tree, &self.state.tree, |path| code.contains(&path))?;
            let changes = repo.changes(&tree, &verdict.tree)?.into_iter();
            let inline_tests = changes.filter(|it| it.before.is_some()).filter_map(|it| {
                let text = source::with_tests_of(&it.path, it.old_text(), it.new_text());
                (text != it.old_text()).then_some((it.path, text))
            });
            self.tree = repo.overlay(&tree, &Vec::from_iter(inline_tests))?;
        }
        Ok(if by_person {
            Setback::AmendmentRefused
        } else if self.are_tests_rejected() {
            Setback::TestsRejected
        } else if has_tampered && self.phase.on_tampering == OnTampering::Stop {
            Setback::Tampered
        } else if self.has_attempts_left()? {
            Setback::Failed
        } else {
            Setback::Exhausted
        })
    }

    fn commit(&mut self, step: &str, verdict: Verdict) -> Flow<TaskState> {
        (self.tree, self.judged) = (verdict.tree.clone(), verdict.tree.clone());
        self.state.proof.answered.clone_from(&verdict.proof.answered);
        let mut state =
            TaskState { tree: verdict.tree, proof: verdict.proof, ..self.state.clone() };
        if state.tree != self.state.tree && self.phase.commit_type.is_some() {
            message::commit(self.session, step, &self.phase, &mut state, &self.report)?;
        }
        Ok(state)
    }

    /// The role's dispute, with how the test that it names fails.
    fn dispute(&self) -> Finding {
        let (test, notes) = (self.report.text("test"), self.report.notes());
        let subject = if test.is_empty() { "the task" } else { &test };
        let why = if notes.is_empty() { "it gave no reason" } else { &notes };
        let message = format!("the {} disputes {subject}: {why}", self.phase.role);
        let latest = self.findings.iter().filter_map(|finding| finding.failure.as_ref());
        let mut known = latest.chain(&self.state.proof.failures);
        let finding = match known.find(|failure| !test.is_empty() && failure.test.contains(&test)) {
            Some(failure) => Finding::of_failure(Code::Disputed, "", failure),
            None if test.is_empty() => Finding::new(Code::Disputed, ""),
            None => Finding::new(Code::Disputed, "").about(&test),
        };
        Finding { message, phase: Some(self.phase.name.into()), ..finding }
    }
}
