//! The reviewer's rounds, and what each verdict leads to.

use super::coding::Coding;
use super::inspection::{self, Inspection};
use crate::agent::Brief;
use crate::document::Sheet;
use crate::domain::{Code, Finding, Oid, Report, Role};
use crate::error::Result;
use crate::journal::{Event, Stop};
use crate::phase::{Attempts, Conclusion, Consultation};
use crate::session::{Flow, Lines, Session, TaskState, Writes};
use crate::text;
use crate::workflow::phases::{MORE_TESTS, REVIEW_PATCH};

const ROUNDS: u32 = 2;
const VERDICTS: &str = "approve, patch, add_tests or rollback";
/// A patch to more files than this is a person's to accept.
const WIDEST_PATCH: usize = 2;

pub(super) enum Verdict {
    Approve,
    Patch(Oid),
    /// A person has chosen the code without the reviewer's patch.
    PatchDeclined,
    AddTests,
    Rollback,
}

pub(super) struct Review {
    pub verdict: Verdict,
    pub report: Report,
    inspection: Inspection,
}

pub(super) struct Reviewer<'a> {
    session: &'a Session<'a>,
    sheet: &'a Sheet,
    calls: u32,
}

/// From a proven red to code that has been through review.
pub(super) fn reviewed_code(
    session: &Session,
    name: &str,
    red: TaskState,
    sheet: &Sheet,
) -> Flow<Conclusion> {
    let mut reviewer = Reviewer { session, sheet, calls: 0 };
    let mut coding = Coding::new(session, name, red);
    let (mut proven, mut round) = (None, 0);
    // The last round's step and report, unless all that it asked for is simply done.
    let mut unsettled: Option<(String, Report)> = None;
    loop {
        let state = match proven.take() {
            Some(state) => state,
            None => match coding.conclude(&mut reviewer)? {
                Conclusion::Proved(green) => *green,
                redirected => return Ok(redirected),
            },
        };
        if round == ROUNDS {
            let ask = |(step, report)| objection_to_landing(session, step, &state, &report);
            let Some(why) = unsettled.take().map(ask).transpose()?.flatten() else {
                return Ok(Conclusion::Proved(Box::new(state)));
            };
            if let Some(reply) = coding.roll_back(why, false)? {
                return Ok(Conclusion::Redirected(reply));
            }
            round = 0;
            continue;
        }
        round += 1;
        let step = format!("{name}/review{}", reviewer.calls + 1);
        let review = reviewer.review(&step, &state, coding.report(), &[])?;
        let reviewed = state.tree.clone();
        let next = match &review.verdict {
            Verdict::Approve | Verdict::PatchDeclined => {
                tell(session, &format!("{step}/coverage-notes"), review.inspection.notes)?;
                return Ok(Conclusion::Proved(Box::new(state)));
            }
            Verdict::Patch(tree) => patched(session, &step, state, tree, &review.report)?,
            Verdict::AddTests => with_more_tests(session, &step, state, &review)?,
            Verdict::Rollback => {
                // Code that a reviewer has rejected is not replaced by code that none has seen.
                if let Some(reply) = coding.roll_back(rejection(&review.report), round == ROUNDS)? {
                    return Ok(Conclusion::Redirected(reply));
                }
                round %= ROUNDS;
                continue;
            }
        };
        let is_settled = next.tree != reviewed && next.proof.failures.is_empty();
        unsettled = (!is_settled).then(|| (step.clone(), review.report));
        if next.proof.failures.is_empty() {
            proven = Some(next);
        } else {
            coding = Coding::new(session, &format!("{step}/green"), next);
        }
    }
}

/// Asks a person about code that no reviewer has approved. `None` if it may land.
fn objection_to_landing(
    session: &Session,
    step: String,
    state: &TaskState,
    last: &Report,
) -> Flow<Option<Finding>> {
    let question = format!(
        "The code passes every gate, but the reviewer has not approved it. Its last verdict was `{}`. {}\n\
         Should the code land as it is?",
        last.word("verdict"),
        last.notes()
    );
    let stop = Stop::asking(question, Vec::new())
        .or("provegreen resume", "yes")
        .or("provegreen resume --answer TEXT", "have it written again");
    let reply = session.ask_consent(&format!("{step}/unapproved"), &state.commit, stop)?;
    Ok(reply.objection().map(|answer| {
        let message =
            format!("the code was not approved. {} You were told: {answer}", last.notes());
        Finding { message, ..rejection(last) }
    }))
}

impl Reviewer<'_> {
    /// `failures` are the old tests that the state's tree breaks, if any.
    pub fn review(
        &mut self,
        step: &str,
        state: &TaskState,
        author: &Report,
        failures: &[Finding],
    ) -> Flow<Review> {
        let session = self.session;
        let inspection = inspection::inspect(
            session,
            &format!("{step}/checks"),
            state,
            &state.tree,
            &self.sheet.files,
        )?;
        let asked = Consultation {
            name: step,
            phase: "review",
            role: Role::Reviewer,
            round: self.calls,
            writes: Writes::Code,
            state,
        };
        let failures: Vec<_> = failures.iter().map(Finding::to_failure).collect();
        let brief = |brief: Brief| {
            let brief = describe(brief, &inspection)
                .list("test_files", "Its tests are in", &state.proof.target_files())
                .text("notes", "The implementer's notes", &author.notes());
            Ok(brief.failures("Old tests that this change breaks", &failures))
        };
        let advice =
            session.consult(&asked, brief, |report| match report.word("verdict").as_str() {
                "" => Err(format!("has no verdict; give {VERDICTS}")),
                "approve" | "approved" => Ok(Some(Verdict::Approve)),
                "add_tests" => Ok(Some(Verdict::AddTests)),
                "rollback" | "roll_back" => Ok(Some(Verdict::Rollback)),
                "patch" => Ok(None),
                other => Err(format!("has the verdict `{other}`; give {VERDICTS}")),
            })?;
        self.calls += 1;
        let checks = inspection.checks.clone();
        let reviewed = Event::Reviewed { verdict: advice.report.word("verdict"), checks };
        let suggestions = advice
            .report
            .list("suggestions")
            .into_iter()
            .map(|text| Event::Noted(Finding::new(Code::Suggestion, text)));
        session.journal.emit_once(
            &format!("{step}/told"),
            [reviewed].into_iter().chain(suggestions).collect(),
        )?;
        let verdict = match advice.value {
            Some(verdict) => verdict,
            None => self.narrow_or_accepted(step, state, advice.tree)?,
        };
        Ok(Review { verdict, report: advice.report, inspection })
    }

    /// The patch, unless it is wide and a person declines it.
    fn narrow_or_accepted(&self, step: &str, state: &TaskState, tree: Oid) -> Flow<Verdict> {
        let mut changes = self.session.repo().changes(&state.tree, &tree)?;
        changes.retain(|change| !state.proof.test_artifacts.contains(&change.path));
        if changes.len() <= WIDEST_PATCH {
            return Ok(Verdict::Patch(tree));
        }
        let message = format!(
            "the reviewer's patch touches {}",
            text::list(changes.iter().map(|change| &change.path))
        );
        let finding =
            Finding { phase: Some("review".into()), ..Finding::new(Code::WidePatch, message) };
        let diff =
            text::head(&changes.iter().map(|change| change.unified()).collect::<String>(), 20_000);
        let stop = Stop::asking(format!("{diff}\nShould this patch go in?"), vec![finding])
            .or("provegreen resume", "yes, if it passes the gates")
            .or("provegreen resume --answer no", "drop it");
        let reply = self.session.ask_consent(&format!("{step}/wide"), &state.commit, stop)?;
        Ok(if reply.objection().is_some() || reply.skip_refactor {
            Verdict::PatchDeclined
        } else {
            Verdict::Patch(tree)
        })
    }
}

fn describe(brief: Brief, inspection: &Inspection) -> Brief {
    let checks: String = inspection.checks.iter().map(|check| format!("- {check}\n")).collect();
    let brief = brief.quote("diff", "The change, without its test files", &inspection.diff);
    with_lines(brief.part("checks", &inspection.checks, "Checks", &checks), inspection)
}

fn with_lines(brief: Brief, Inspection { uncovered, untaken, .. }: &Inspection) -> Brief {
    let listed = |lines: &Lines| -> String {
        let listed: String =
            lines.iter().map(|(path, lines)| format!("- {path}: {lines:?}\n")).collect();
        text::head(&listed, 2000)
    };
    brief
        .part(
            "uncovered",
            uncovered,
            "Changed lines that no test of this task runs",
            &listed(uncovered),
        )
        .part("untaken", untaken, "Changed lines with a branch that none takes", &listed(untaken))
}

pub(super) fn rejection(report: &Report) -> Finding {
    let why = [vec![report.notes()], report.list("suggestions")].concat().join(" ");
    let finding = Finding::new(
        Code::ChangeRejected,
        format!("the reviewer rolled the code back. {}", why.trim()).trim_end(),
    );
    Finding { phase: Some("review".into()), ..finding.hint("write it again, in another way") }
}

/// The state with the reviewer's patch if that passes every gate, and without it otherwise.
fn patched(
    session: &Session,
    step: &str,
    state: TaskState,
    tree: &Oid,
    report: &Report,
) -> Flow<TaskState> {
    let mut patching = Attempts::new(session, REVIEW_PATCH, format!("{step}/patch"), state);
    patching.offer(tree.clone(), report.clone());
    patching.attempt()?.or_else(|_| Ok(dropped(session, &patching, "the reviewer's patch")?))
}

fn with_more_tests(
    session: &Session,
    step: &str,
    mut state: TaskState,
    review: &Review,
) -> Flow<TaskState> {
    state.wanted = (review.inspection.uncovered.clone(), review.inspection.untaken.clone());
    let wish = format!(
        "The code is written now. Add tests that make the lines below run, and leave the others as they are. \
         Unlike at first, these may pass at once. {}",
        review.report.notes()
    );
    let mut writing = Attempts::new(session, MORE_TESTS, format!("{step}/tests"), state);
    writing.brief_with(with_lines(
        Brief::default().text("review", "What the reviewer asks for", &wish),
        &review.inspection,
    ));
    writing
        .advance()?
        .or_else(|_| Ok(dropped(session, &writing, "the tests that the reviewer asked for")?))
}

/// Says that optional work was left out, and returns the state from before it.
fn dropped(session: &Session, attempts: &Attempts, what: &str) -> Result<TaskState> {
    let why = text::list(attempts.findings().iter().map(|finding| &finding.message));
    let commit = attempts.findings().iter().find_map(|finding| finding.commit.clone());
    let note = Finding {
        commit,
        ..Finding::new(Code::ReviewDropped, format!("{what} did not land: {why}"))
    };
    tell(session, &attempts.step("dropped"), vec![note])?;
    Ok(attempts.state().clone())
}

fn tell(session: &Session, step: &str, notes: Vec<Finding>) -> Result<()> {
    session.journal.emit_once(step, notes.into_iter().map(Event::Noted).collect())
}
