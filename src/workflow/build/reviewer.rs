//! Asks the reviewer for a verdict.

use super::inspection::{self, Inspection};
use crate::agent::Brief;
use crate::document::TaskFile;
use crate::domain::{Code, Finding, Oid, Report, Role};
use crate::journal::{Event, Stop};
use crate::phase::Consultation;
use crate::session::{Flow, Lines, Session, TaskState, Writes};
use crate::text;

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
    pub inspection: Inspection,
}

pub(super) struct Reviewer<'a> {
    session: &'a Session<'a>,
    task_file: &'a TaskFile,
    pub calls: u32,
}

impl<'a> Reviewer<'a> {
    pub fn new(session: &'a Session<'a>, task_file: &'a TaskFile) -> Self {
        Self { session, task_file, calls: 0 }
    }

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
            &self.task_file.files,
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

pub(super) fn with_lines(
    brief: Brief,
    Inspection { uncovered, untaken, .. }: &Inspection,
) -> Brief {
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
