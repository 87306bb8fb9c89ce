//! The evidence for red's gates.

use std::collections::BTreeSet;

use super::stage::litter_among;
use super::trial::Trial;
use super::{Flow, Session, Stage, Tested, message};
use crate::domain::{Code, Failure, Finding, Oid, SuiteRun};
use crate::error::Result;
use crate::gate::old_tests::{self, Amendment};
use crate::gate::{self, Case, Edit, FileKind, Leave, Ruling, Target};
use crate::journal::Stop;
use crate::runner::Selection;
use crate::text;

const LONGEST_DIFF: usize = 20_000;

pub(super) fn bounds(trial: &mut Trial) -> Flow<Ruling> {
    let mut ruling = gate::bounds::check(&trial.edits);
    ruling
        .findings
        .retain(|finding| !(trial.by_person && finding.code == Code::ProtectedFileChanged));
    trial.proof.support.extend(gate::bounds::new_support(&trial.edits));
    Ok(ruling)
}

pub(super) fn sound(trial: &mut Trial) -> Flow<Ruling> {
    Ok(gate::red::sound(&trial.edits))
}

pub(super) fn valid(trial: &mut Trial) -> Flow<Ruling> {
    let Trial { session, stage, .. } = *trial;
    let red =
        Red::run(session, stage, &trial.step("tests"), &trial.tree, &trial.edits, &trial.before)?;
    let (ruling, targets) = red.judge(stage, &trial.before);
    let proof = &mut trial.proof;
    proof.litter.extend(litter_among(&red.tested.touched, &trial.layout));
    proof.failures = failures_of(&targets, &red.tested.run);
    proof.targets = targets;
    proof.red = Some(trial.tree.clone());
    if proof.scope.is_none() {
        proof.scope = message::scope_of(&red.cases, &session.repo().files(&trial.tree)?);
    }
    Ok(ruling)
}

pub(super) fn criteria(trial: &mut Trial) -> Flow<Ruling> {
    let cases: Vec<_> = trial.edits.iter().flat_map(Edit::fresh_cases).collect();
    let criteria = &trial.stage.task.criteria;
    let (ruling, proofs) = gate::criteria::covered(
        criteria,
        &trial.proof.targets,
        &cases,
        &trial.before,
        trial.report,
    );
    trial.proof.criteria = proofs;
    Ok(ruling)
}

/// Last of red's gates, so that a person is asked once, and about a red that is otherwise good.
pub(super) fn old_tests(trial: &mut Trial) -> Flow<Ruling> {
    let Trial { session, stage, .. } = *trial;
    let red =
        Red::run(session, stage, &trial.step("tests"), &trial.tree, &trial.edits, &trial.before)?;
    let mut amendments = old_tests::amendments(&trial.edits, &trial.before);
    let explained: BTreeSet<_> = amendments.iter().flat_map(|it| it.families.clone()).collect();
    let ran = |file: &str| red.files.as_ref().is_none_or(|files| files.iter().any(|it| it == file));
    let lost = old_tests::lost(&trial.before, &red.tested.run, ran).into_iter();
    amendments
        .extend(lost.filter(|it| it.families.iter().any(|family| !explained.contains(family))));
    if amendments.is_empty() {
        return Ok(Ruling::new(
            if trial.before.tests.is_empty() { "" } else { "none changed" },
            [],
        ));
    }

    let leave =
        Leave::new(session.options.allow.iter().chain(&stage.task.may_change), &trial.before);
    let is_allowed = |it: &Amendment| {
        trial.by_person || leave.covers(it.finding.path.as_deref(), it.finding.test.as_deref())
    };
    let open: Vec<_> = amendments.iter().filter(|it| !is_allowed(it)).collect();
    if !open.is_empty() {
        let reply =
            session.ask_approval(&trial.step("approval"), &stage.commit, question(trial, &open))?;
        if let Some(answer) = reply.objection() {
            let message = format!("a person refused the changes to old tests: {answer}");
            return Ok(Ruling::refuse(Finding::new(Code::ChangeRejected, message)));
        }
    }
    let names =
        amendments.iter().filter_map(|it| it.finding.test.clone().or(it.finding.path.clone()));
    trial.proof.allowed = names.collect::<BTreeSet<_>>().into_iter().collect();
    trial.proof.retired = amendments.iter().flat_map(|it| it.families.clone()).collect();
    let notes = amendments.into_iter().map(|it| allowed(it.finding));
    Ok(Ruling::new(
        format!("{} with a person's leave", text::count(trial.proof.allowed.len(), "change")),
        notes,
    ))
}

/// The record of a change to an old test that a person accepted.
pub fn allowed(finding: Finding) -> Finding {
    let message = format!("{}, with leave", finding.message);
    Finding { code: Code::ChangeAllowed, message, hint: String::new(), ..finding }
}

fn question(trial: &Trial, open: &[&Amendment]) -> Stop {
    let mut diffs: Vec<_> = open.iter().map(|it| it.diff.as_str()).collect();
    diffs.dedup();
    let diff = text::head(&diffs.concat(), LONGEST_DIFF);
    let findings = open.iter().map(|it| trial.place(it.finding.clone()));
    Stop::asking(
        format!("{diff}\nThe new tests change old ones. Is that right?").trim_start(),
        findings.collect(),
    )
    .or("provegreen resume", "accept these changes")
    .or("provegreen resume --answer TEXT", "refuse them, and tell the test-writer why")
}

/// New tests, run.
pub(super) struct Red {
    pub cases: Vec<Case>,
    /// The files that were run. `None` for the whole suite.
    files: Option<Vec<String>>,
    pub tested: Tested,
}

impl Red {
    /// Runs the changed test files, or all tests if something changed that old ones may rely on.
    pub fn run(
        session: &Session,
        stage: &Stage,
        step: &str,
        tree: &Oid,
        edits: &[Edit],
        before: &SuiteRun,
    ) -> Result<Self> {
        let has_tests = |edit: &&Edit| {
            let has_examples = edit.after.doc_tests.len() > edit.before.doc_tests.len();
            edit.kind == FileKind::Test || !edit.after.tests.is_empty() || has_examples
        };
        let reaches_others = |edit: &Edit| {
            let is_data = !edit.is_parsed() && matches!(edit.kind, FileKind::Test | FileKind::Data);
            edit.settings_changed || is_data
        };
        let changes_support =
            old_tests::amendments(edits, before).iter().any(|it| it.finding.test.is_none());
        let files = edits.iter().filter(has_tests).filter(|edit| edit.change.after.is_some());
        let files: Vec<_> = files.map(|edit| edit.path().to_owned()).collect();
        let files = (!changes_support && !edits.iter().any(reaches_others)).then_some(files);
        let tested = session.inspect(
            step,
            stage,
            tree,
            files.as_deref().map_or(Selection::All, Selection::Files),
        )?;
        Ok(Self { cases: edits.iter().flat_map(Edit::fresh_cases).collect(), files, tested })
    }

    pub fn judge(&self, stage: &Stage, before: &SuiteRun) -> (Ruling, Vec<Target>) {
        gate::red::valid(&gate::red::Evidence {
            cases: &self.cases,
            run: &self.tested.run,
            before,
            support_changed: self.files.is_none(),
            task_text: &stage.task.text,
        })
    }
}

/// How the targets fail in `run`.
pub fn failures_of(targets: &[Target], run: &SuiteRun) -> Vec<Failure> {
    let failed = run.failed().filter(|test| targets.iter().any(|target| target.id == test.id.0));
    let is_unloaded = targets.iter().any(|target| target.family.is_none());
    let errors = run.load_errors.iter().filter(|_| is_unloaded).map(|error| &error.failure);
    failed.filter_map(|test| test.failure()).chain(errors).cloned().collect()
}
