//! What the examiner is asked for, and when. Its work is judged in `gate/exam/`.

use crate::agent::{Brief, PINS};
use crate::briefing;
use crate::domain::{Finding, Oid, Role};
use crate::error::Result;
use crate::journal::{Attempt, Outcome, Work};
use crate::referee::rules::exam::ExamKind;
use crate::session::{Call, ExamPolicy, Flow, Halt, RED_PHASE, Session, TaskState, Writes};

pub fn policy(session: &Session, state: &TaskState) -> ExamPolicy {
    let usual = if has_words(state) { ExamPolicy::Always } else { ExamPolicy::Auto };
    session.options.exam.unwrap_or(usual)
}

/// Whether the task says what is wanted. Tests that a person wrote come with no words.
pub fn has_words(state: &TaskState) -> bool {
    !state.task.id.is_empty() || state.proof.red.is_none()
}

/// One set of tests for the examiner to write.
pub struct Assignment {
    pub kind: ExamKind,
    /// At a tree that holds none of the code under examination.
    pub state: TaskState,
    /// The same for each attempt and phase, so that they all get the one recorded answer.
    name: String,
    /// The old lines to pin.
    lines: Vec<String>,
}

impl Assignment {
    /// The next exam of the task, on the tree from before its code was written.
    pub fn exam(state: &TaskState) -> Self {
        let red = state.proof.first_red.as_ref().or(state.proof.red.as_ref());
        let tree = red.unwrap_or(&state.tree).clone();
        let red = state.commits.iter().find(|commit| commit.phase == RED_PHASE);
        let commit = red.map_or(&state.base.0, |commit| &commit.sha);
        let earlier = state.proof.exams.iter().filter(|it| it.kind == ExamKind::Task).count();
        Self::new(ExamKind::Task, &format!("exam{}", earlier + 1), state, (commit, &tree))
    }

    /// Pins for `lines`, on the last tree on which the whole suite was accepted.
    pub fn pins(state: &TaskState, lines: Vec<String>) -> Self {
        let tree = &state.proof.suite_tree;
        let commit = if *tree == state.tree { &state.commit } else { &state.base.0 };
        let mut pins = Self { lines, ..Self::new(ExamKind::Pins, "pins", state, (commit, tree)) };
        pins.state.proof.red = None;
        pins
    }

    fn new(kind: ExamKind, name: &str, state: &TaskState, (commit, tree): (&Oid, &Oid)) -> Self {
        let subject = Oid::of(format!("{tree} {} {}", state.task.id, state.task.text).as_bytes());
        let mut state = TaskState { commit: commit.clone(), tree: tree.clone(), ..state.clone() };
        state.proof.failures.clear();
        Self { kind, state, name: format!("{name}-{}", subject.short()), lines: Vec::new() }
    }

    /// A journal name for a part of the examiner's try with this number.
    pub fn step(&self, number: u32, name: &str) -> String {
        format!("{}/{number}/{name}", self.name)
    }

    /// Makes `call` while the examiner has its first try.
    pub(super) fn begin_beside(
        &self,
        session: &Session,
        call: &Call,
        briefs: impl FnOnce() -> Result<Vec<Brief>>,
    ) -> Flow<Work> {
        let step = self.step(1, "call");
        let side = examiners_call(session, &step, &self.state, &self.state.tree);
        session.call_with_side(call, briefs, &side, || self.brief(session, &side, &[]))
    }

    /// The work of one try, which starts from `draft` and hears of that draft's `faults`.
    pub fn work(
        &self,
        session: &Session,
        number: u32,
        draft: &Oid,
        faults: &[Finding],
    ) -> Flow<Work> {
        let step = self.step(number, "call");
        let call = examiners_call(session, &step, &self.state, draft);
        call_examiner(session, &call, || self.brief(session, &call, faults))
    }

    fn brief(&self, session: &Session, call: &Call, faults: &[Finding]) -> Result<Brief> {
        let (state, common) = (&self.state, briefing::common(session, &self.state, &call.attempt)?);
        let brief = match self.kind {
            ExamKind::Task => briefing::examiner(session, state, common)?,
            ExamKind::Pins => {
                briefing::pins(session, state, &self.lines, common.instructed_as(PINS))?
            }
        };
        Ok(briefing::feedback(brief, state, faults, *call.tree != state.tree))
    }
}

/// The examiner's calls belong to no phase's attempts, and are counted on their own.
pub(super) fn examiners_call<'a>(
    session: &Session,
    step: &'a str,
    state: &'a TaskState,
    tree: &'a Oid,
) -> Call<'a> {
    let earlier = u32::try_from(session.journal.finished_calls(Role::Examiner)).unwrap_or(0);
    let attempt = Attempt::new("exam", Role::Examiner, earlier + 1);
    Call { step, attempt, writes: Writes::Tests, state, tree, is_last_try: false }
}

/// An examiner that breaks down has done nothing, and the faults say why. It stops a run only if
/// the exam was asked for.
pub(super) fn call_examiner(
    session: &Session,
    call: &Call,
    brief: impl FnOnce() -> Result<Brief>,
) -> Flow<Work> {
    match session.call(call, brief) {
        Err(Halt(stop))
            if stop.outcome == Outcome::Broken
                && session.options.exam != Some(ExamPolicy::Always) =>
        {
            let (tree, faults) = (call.tree.clone(), stop.findings);
            Ok(session
                .journal
                .remember(call.step, Work { tree, report: Default::default(), faults })?)
        }
        work => work,
    }
}
