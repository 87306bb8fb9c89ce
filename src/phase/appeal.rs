//! A dispute about the examiner's tests. The examiner hears it first, and a person only if that
//! does not settle it.

use super::attempts::{Attempts, Decision};
use super::examiner::{self, Assignment};
use crate::agent::APPEAL;
use crate::domain::{Code, Finding, Report};
use crate::journal::{Event, Stop};
use crate::referee::rules::exam::{self, Exam, ExamKind};
use crate::session::{Call, Flow, Writes};
use crate::{briefing, text};

const LONGEST_TESTS: usize = 8000;

impl Attempts<'_> {
    /// Settles the dispute in `report`. `None` if it is about something else than a failed exam.
    pub(super) fn appeal(&mut self, report: &Report) -> Flow<Option<Decision>> {
        let Some((place, exam, failures)) = self.disputed(&report.text("test")) else {
            return Ok(None);
        };
        let subjects: Vec<_> = failures.iter().map(exam::subject).collect();
        let heard = match subjects.iter().find_map(|it| exam.upheld.get(it)) {
            Some(why) => Err(format!("It was upheld before: {why}")),
            None => self.hear(&exam, &failures, report)?,
        };
        let decision = match heard {
            Ok(decision) => decision,
            Err(so_far) => self.ask_a_person(&failures, report, &so_far)?,
        };
        let mut exam = exam;
        match &decision {
            Decision::Upheld(why) => {
                exam.upheld.extend(subjects.into_iter().map(|it| (it, why.clone())));
            }
            Decision::Withdrawn => {
                // The other rows of a table may fail rightly.
                let is_row = |id: &String| {
                    let own = exam.targets.iter().find(|target| target.id == *id);
                    own.is_some_and(|own| {
                        exam.targets.iter().any(|it| it.id != *id && it.names == own.names)
                    })
                };
                // What the role has seen of the exam is gone with it.
                exam.is_seen = failures.len()
                    < self.findings.iter().filter(|it| it.code == exam.kind.failure_code()).count();
                if subjects.iter().all(is_row) {
                    exam.targets.retain(|target| !subjects.contains(&target.id));
                } else if !exam.drop_blamed(&self.session.layout(&self.state), &failures) {
                    exam.targets.clear();
                }
                let message = format!(
                    "{} was taken out of the exam, after the {} disputed it: {}",
                    text::list(subjects),
                    self.phase.role,
                    report.notes()
                );
                let note = Event::Noted(Finding::new(Code::ExamTestDropped, message));
                self.session.journal.emit_once(&self.step("withdrawn"), vec![note])?;
            }
        }
        self.state.proof.exams.splice(place..=place, [exam]);
        Ok(Some(decision))
    }

    /// The exam that the last attempt failed, with its place, and the failures that `test` means.
    fn disputed(&self, test: &str) -> Option<(usize, Exam, Vec<Finding>)> {
        let is_named = |id: &str| !test.is_empty() && !id.is_empty() && id.contains(test);
        let first = self.findings.first()?;
        let has_failed = |exam: &Exam| exam.is_seen && first.code == exam.kind.failure_code();
        let is_its =
            |exam: &Exam| exam.targets.iter().any(|it| first.test.as_ref() == Some(&it.id));
        let mut failed = self.state.proof.exams.iter().enumerate().filter(|(_, it)| has_failed(it));
        let (place, exam) = failed.clone().find(|(_, it)| is_its(it)).or(failed.next_back())?;
        let mut failures = self.findings.clone();
        if failures.iter().any(|it| is_named(&exam::subject(it))) {
            failures.retain(|it| is_named(&exam::subject(it)));
        } else if self.state.proof.targets.iter().any(|target| is_named(&target.id)) {
            return None;
        } else {
            failures.truncate(1);
        }
        Some((place, exam.clone(), failures))
    }

    /// The examiner's decision, or why there is none.
    fn hear(
        &self,
        exam: &Exam,
        failures: &[Finding],
        dispute: &Report,
    ) -> Flow<Result<Decision, String>> {
        let (session, step) = (self.session, self.step("appeal/call"));
        let Assignment { state, .. } = match exam.kind {
            ExamKind::Task => Assignment::exam(&self.state),
            ExamKind::Pins => Assignment::pins(&self.state, Vec::new()),
        };
        let call = examiner::examiners_call(session, &step, &state, &state.tree);
        let call = Call { writes: Writes::Nothing, ..call };
        let work = examiner::call_examiner(session, &call, || {
            let tests = exam.files.iter().map(|(path, text)| format!("{path}:\n{text}\n"));
            let brief = briefing::common(session, &state, &call.attempt)?
                .instructed_as(APPEAL)
                .quote("tests", "Your tests", &text::tail(&String::from_iter(tests), LONGEST_TESTS))
                .failures(
                    "The disputed ones",
                    &Vec::from_iter(failures.iter().map(Finding::to_failure)),
                )
                .quote("dispute", "What the code's author says", &dispute.notes());
            Ok(briefing::with_answers(brief, &state))
        })?;
        let (quote, notes) = (work.report.text("quote"), work.report.notes());
        let is_quoted = |text: &String| exam::is_quoted_from(&quote, text);
        // A test that passed on the old code needs no words: it stands unless the task says otherwise.
        let is_disputed = |id: &String| failures.iter().any(|it| it.test.as_ref() == Some(id));
        let mut disputed = exam.targets.iter().filter(|target| is_disputed(&target.id));
        let held_before = state.proof.red.is_none() || disputed.any(|target| !target.was_red);
        Ok(match work.report.outcome().as_str() {
            "withdraw" => Ok(Decision::Withdrawn),
            "uphold" if state.answers.iter().chain([&state.task.text]).any(is_quoted) => {
                Ok(Decision::Upheld(format!("the task says \"{quote}\"")))
            }
            "uphold" if held_before => {
                Ok(Decision::Upheld(format!("the old code did so. {notes}").trim().to_owned()))
            }
            "uphold" => Err("The examiner stands by it, but quotes no words of the task.".into()),
            _ => Err("The examiner gave no answer.".into()),
        })
    }

    fn ask_a_person(&self, failures: &[Finding], dispute: &Report, so_far: &str) -> Flow<Decision> {
        let role = self.phase.role;
        let disputed = |failure: &Finding| Finding {
            code: Code::Disputed,
            message: format!("{}. The {role} disputes it: {}", failure.message, dispute.notes()),
            hint: String::new(),
            ..failure.clone()
        };
        let question = format!("{so_far}\nShould this test be taken out of the exam?");
        let stop = Stop::asking(question, failures.iter().map(disputed).collect())
            .or("provegreen resume", "yes: the task does not ask for that")
            .or("provegreen resume --answer TEXT", format!("no: tell the {role} why"));
        let reply = self.session.ask_consent(&self.step("appeal/pause"), &self.tip, stop)?;
        let upheld = |answer| Decision::Upheld(format!("a person says \"{answer}\""));
        Ok(reply.objection().map_or(Decision::Withdrawn, upheld))
    }
}
