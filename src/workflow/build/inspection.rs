//! What a reviewer is shown besides the diff: facts that need no model.

use serde::{Deserialize, Serialize};

use crate::domain::{Check, Coverage, Finding, Oid};
use crate::error::Result;
use crate::harness::Selection;
use crate::referee::rules::{self, Edit, FileKind};
use crate::session::{Lines, Session, TaskState};
use crate::stack::linters;
use crate::text;

const LONGEST_DIFF: usize = 12_000;
const LONGEST_COMPLAINT: usize = 1200;

#[derive(Default, Serialize, Deserialize)]
pub struct Inspection {
    pub diff: String,
    pub checks: Vec<Check>,
    /// Changed lines that the task's tests never run.
    pub uncovered: Lines,
    /// Changed lines with a branch that they never take.
    pub untaken: Lines,
    /// For the person, in the report.
    pub notes: Vec<Finding>,
}

/// Inspects what the task has changed up to `tree`. `scope` holds the files that it was meant to.
pub fn inspect(
    session: &Session,
    step: &str,
    state: &TaskState,
    tree: &Oid,
    scope: &[String],
) -> Result<Inspection> {
    session.journal.step(step, || {
        let (edits, _) = session.edits(state, &state.base.1, tree)?;
        let code = edits
            .iter()
            .filter(|edit| edit.kind != FileKind::Test && !edit.path().ends_with("lock"));
        let diff =
            text::head(&code.map(|edit| edit.change.unified()).collect::<String>(), LONGEST_DIFF);
        let mut inspection =
            Inspection { diff, checks: vec![syntax(&edits)], ..Inspection::default() };
        for tool in tools(session, state)? {
            inspection.checks.push(match tool {
                Ok(command) => tool_check(session, step, state, tree, &command)?,
                Err(name) => Check::unavailable(
                    &name,
                    "the project configures it, but it is not installed".into(),
                ),
            });
        }
        inspection.checks.extend((!scope.is_empty()).then(|| out_of_scope(&edits, scope)));
        if session.config.test.coverage {
            let files = state.proof.target_files();
            inspection.measure(
                &edits,
                &session.coverage(
                    &format!("{step}/coverage"),
                    state,
                    tree,
                    Selection::Files(&files),
                )?,
            );
        }
        Ok(inspection)
    })
}

impl Inspection {
    fn measure(&mut self, edits: &[Edit], coverage: &Coverage) {
        let ruling = rules::coverage::report(edits, coverage);
        self.notes = ruling.findings;
        let files = match coverage {
            Coverage::Measured(files) => files,
            Coverage::Unavailable { why, .. } => {
                return self.checks.push(Check::unavailable("coverage", why.clone()));
            }
        };
        for (edit, file) in edits
            .iter()
            .filter(|it| it.kind == FileKind::Source)
            .filter_map(|it| Some((it, files.get(it.path())?)))
        {
            let changed = edit.new_code_lines();
            let missed = |hits: &mut dyn Iterator<Item = (u32, bool)>| {
                let mut lines: Vec<_> = hits
                    .filter(|(line, hit)| !hit && changed.contains(line))
                    .map(|(line, _)| line)
                    .collect();
                lines.dedup();
                (!lines.is_empty()).then(|| (edit.path().to_owned(), lines))
            };
            self.uncovered.extend(missed(&mut file.lines.clone().into_iter()));
            self.untaken.extend(missed(&mut file.branches.iter().copied()));
        }
        let passed = Some(self.uncovered.is_empty() && self.untaken.is_empty());
        self.checks.push(Check { name: "coverage".into(), passed, detail: ruling.evidence });
    }
}

fn syntax(edits: &[Edit]) -> Check {
    let newly_broken = edits.iter().filter(|edit| edit.before.syntax_error.is_none());
    let places = newly_broken.filter_map(|edit| {
        Some(format!("{}:{} does not parse", edit.path(), edit.after.syntax_error?))
    });
    Check::of("syntax", text::list(places), "every changed file parses")
}

fn out_of_scope(edits: &[Edit], scope: &[String]) -> Check {
    let is_meant =
        |path: &str| scope.iter().any(|meant| std::path::Path::new(path).starts_with(meant));
    let strays = edits.iter().filter(|edit| edit.kind != FileKind::Test && !is_meant(edit.path()));
    let strays = strays.map(|edit| format!("{} is not in the task file", edit.path()));
    Check::of("scope", text::list(strays), "only files in the task file were changed")
}

/// Detected on the task's base, so that the change cannot switch a tool off.
fn tools(session: &Session, state: &TaskState) -> Result<Vec<Result<String, String>>> {
    let checks = &session.config.checks;
    let mut tools: Vec<_> =
        checks.lint.iter().chain(checks.review.iter().flatten()).cloned().map(Ok).collect();
    if checks.review.is_none() {
        session.check_out_tree(&state.commit, &state.base.1)?;
        let is_configured = |found: &_| linters::is_run_by(found, &checks.lint);
        tools.extend(
            linters::detect(&session.repo().root).into_iter().filter(|found| !is_configured(found)),
        );
    }
    Ok(tools)
}

fn tool_check(
    session: &Session,
    step: &str,
    state: &TaskState,
    tree: &Oid,
    command: &str,
) -> Result<Check> {
    let now = session.check(&format!("{step}/{command}"), &state.commit, tree, command)?;
    if now.passed {
        return Ok(Check::of(command, String::new(), "clean"));
    }
    let base = &state.base.1;
    let before = session.check(&format!("lint/{base}/{command}"), &state.commit, base, command)?;
    let new = now
        .worse_than(&before)
        .map(|finding| text::head(&finding.to_failure().message, LONGEST_COMPLAINT));
    Ok(Check::of(command, new.unwrap_or_default(), "it fails, with nothing that is new"))
}
