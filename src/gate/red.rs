//! The evidence for red's gates.

use std::collections::BTreeSet;

use super::{fixtures, old_code};
use crate::domain::{Code, Failure, Finding, Oid, SuiteRun, TestResult};
use crate::error::Result;
use crate::harness::Selection;
use crate::paths::file_name;
use crate::phase::{GateContext, message};
use crate::referee::End;
use crate::referee::evidence::reruns::{self, Reruns};
use crate::referee::rules::missing::{self, Project};
use crate::referee::rules::red::Evidence;
use crate::referee::rules::{
    self, Case, Edit, FileKind, Ruling, Target, bounds, old_tests, snapshots,
};
use crate::session::{Flow, RunLab, Session, TaskState, Tested, Writes, test_artifacts_among};
use crate::stack::snapshots::is_snapshot;
use crate::stack::source;
use crate::syntax::{ItemKind, Outline, Snapshot};

pub fn bounds(context: &mut GateContext) -> Flow<Ruling> {
    let support = fixtures::of_red(context)?;
    if !support.is_empty() {
        context.proof.support.extend(support);
        let state = TaskState { proof: context.proof.clone(), ..context.state.clone() };
        (context.edits, context.layout) =
            context.session.edits(&state, &state.tree, context.tree)?;
    }
    context.proof.misnamed = context.layout.misnamed().to_vec();
    context.proof.helpers = context.layout.helpers().to_vec();
    let mut ruling = bounds::check(&context.edits);
    // Once the code is there, tests have nothing to declare in it.
    let is_late = |it: &&Edit| {
        context.phase.writes == Writes::PassingTests && bounds::touches_working_code(it)
    };
    ruling.findings.extend(context.edits.iter().filter(is_late).map(|edit| {
        let message = format!("the code in {} was changed", edit.path());
        Finding::new(Code::CodeInRed, message).at(edit.path(), None).hint("write tests only")
    }));
    if context.by_person {
        ruling.findings.retain(|finding| finding.code != Code::ProtectedFileChanged);
    }
    Ok(ruling)
}

pub fn sound(context: &mut GateContext) -> Flow<Ruling> {
    let mut ruling = rules::red::sound(&context.edits);
    ruling.findings.extend(missing_snapshots(context)?);
    if let Some(caveat) = rules::unread::caveat(&context.edits) {
        ruling = Ruling::new("", ruling.findings.into_iter().chain([caveat]));
    }
    Ok(ruling)
}

/// A test that stops at a stub never comes to its snapshot, so the run would not show this.
fn missing_snapshots(context: &GateContext) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for case in context.edits.iter().flat_map(Edit::fresh_cases) {
        let Some(Snapshot::Filed { title, library }) = &case.test.snapshot else { continue };
        if !case.test.is_off && is_unrecorded(context, title, *library)? {
            findings.push(rules::red::lacks_its_snapshot(&case));
        }
    }
    Ok(findings)
}

fn is_unrecorded(context: &GateContext, title: &str, library: Option<&str>) -> Result<bool> {
    let (repo, tree) = (context.session.repo(), context.tree);
    if repo.files_mentioning(tree, &[title])?.iter().any(|path| is_snapshot(path)) {
        return Ok(false);
    }
    let Some(library) = library else { return Ok(true) };
    // A library may give each snapshot a file of its own.
    let is_its_file = |path: &String| file_name(path).contains(title) && !source::is_code(path);
    Ok(!repo.files(tree)?.iter().any(is_its_file)
        && !repo.files_mentioning(tree, &[library])?.is_empty())
}

pub fn valid(context: &mut GateContext) -> Flow<Ruling> {
    let GateContext { session, state, .. } = *context;
    let red = Red::of(context)?;
    let (mut ruling, targets) = red.judge(session, state, &context.before)?;
    if ruling.passes() {
        let (cases, run) = (&red.cases, &red.tested.run);
        ruling.findings.extend(old_code::turned_by_the_edit(context, cases, run, &targets)?);
    }
    let proof = &mut context.proof;
    proof.test_artifacts.extend(test_artifacts_among(&red.tested.touched, &context.layout));
    proof.failures = failures_of(&targets, &red.tested.run);
    proof.targets = targets;
    proof.red = Some(context.tree.clone());
    if proof.scope.is_none() {
        proof.scope = message::scope_of(&red.cases, &session.repo().files(context.tree)?);
    }
    Ok(ruling)
}

pub fn criteria(context: &mut GateContext) -> Flow<Ruling> {
    let cases: Vec<_> = context.edits.iter().flat_map(Edit::fresh_cases).collect();
    let criteria = &context.state.task.criteria;
    let (ruling, proofs) = rules::criteria::covered(
        criteria,
        &context.proof.targets,
        &cases,
        &context.edits,
        &context.before,
        context.report,
    );
    context.proof.open_criteria = rules::criteria::open(&proofs, &context.proof.targets);
    context.proof.criteria = proofs;
    Ok(ruling)
}

/// New tests, run.
pub(super) struct Red {
    pub cases: Vec<Case>,
    pub tested: Tested,
    /// The files that were run. `None` for the whole suite.
    files: Option<Vec<String>>,
    /// Something that old tests rely on was changed.
    support_changed: bool,
    has_new_stubs: bool,
    step: String,
    tree: Oid,
}

impl Red {
    pub fn of(context: &GateContext) -> Result<Self> {
        let GateContext { session, state, tree, edits, before, .. } = context;
        Self::run(session, state, &context.step("tests"), tree, edits, before)
    }

    /// Runs the changed test files, or all tests if something changed that old ones may rely on.
    pub fn run(
        session: &Session,
        state: &TaskState,
        step: &str,
        tree: &Oid,
        edits: &[Edit],
        before: &SuiteRun,
    ) -> Result<Self> {
        let support_changed =
            old_tests::amendments(edits, before).iter().any(|it| it.finding.test.is_none());
        let is_data = |edit: &Edit| {
            !edit.is_parsed()
                && matches!(edit.kind, FileKind::Test | FileKind::Data)
                && !snapshots::only_gains_entries(edit)
        };
        let is_new_code = |edit: &Edit| edit.is_unread && edit.change.before.is_none();
        let is_shared = |edit: &Edit| {
            edit.settings_changed || is_data(edit) || bounds::touches_working_code(edit)
        };
        let reaches_others = support_changed || edits.iter().any(is_shared);
        let files = (!reaches_others).then(|| files_with_tests(edits));
        let selection = files.as_deref().map_or(Selection::All, Selection::Files);
        Ok(Self {
            cases: edits.iter().flat_map(Edit::fresh_cases).collect(),
            tested: session.inspect(step, state, tree, selection)?,
            files,
            // New data can be a new case for an old test that reads a whole folder.
            support_changed: support_changed
                || edits.iter().any(|it| is_data(it) && !is_new_code(it)),
            has_new_stubs: edits.iter().any(bounds::adds_a_stub),
            step: step.to_owned(),
            tree: tree.clone(),
        })
    }

    pub fn has_run(&self, file: &str) -> bool {
        self.files.as_ref().is_none_or(|files| files.iter().any(|it| it == file))
    }

    pub fn judge(
        &self,
        session: &Session,
        state: &TaskState,
        before: &SuiteRun,
    ) -> Result<(Ruling, Vec<Target>)> {
        let project = Project { task_text: &state.task.text, names: self.names(session, state)? };
        let evidence = Evidence {
            cases: &self.cases,
            run: &self.tested.run,
            before,
            support_changed: self.support_changed,
            project: &project,
        };
        let suspects = rules::red::turned_red(&evidence).into_iter().cloned().collect();
        let unstable = self.unstable(session, state, suspects)?;
        let mut run = self.tested.run.clone();
        run.tests.retain(|test| !unstable.contains(test));
        let (mut ruling, targets) = rules::red::valid(&Evidence { run: &run, ..evidence });
        if rules::unsound(&run).is_none() {
            let has_criteria = !state.task.criteria.is_empty();
            ruling.findings.extend(rules::red::pointless(
                &evidence,
                self.has_new_stubs,
                has_criteria,
            ));
        }
        ruling.findings.extend(unstable.iter().map(rules::regression::flaky));
        Ok((ruling, targets))
    }

    /// The old tests that fail by chance, or whenever they run apart from the whole suite.
    /// They are neither a red nor the test-writer's fault.
    fn unstable(
        &self,
        session: &Session,
        state: &TaskState,
        mut suspects: Vec<TestResult>,
    ) -> Result<Vec<TestResult>> {
        let lab = &RunLab { session, state };
        let (base, red) =
            (End { lab, tree: &state.proof.suite_tree }, End { lab, tree: &self.tree });
        let selection = self.files.as_deref().map_or(Selection::All, Selection::Files);
        let mut unstable =
            Reruns { step: &self.step, failed_on: red, selection }.flaky(&suspects, base)?;
        suspects.retain(|test| self.files.is_some() && !unstable.contains(test));
        let step = format!("{}/apart", self.step);
        unstable.extend(reruns::take_alone(base, &step, 1, &mut suspects, reruns::fails)?);
        Ok(unstable)
    }

    /// Which of the names that the tests call the code defines. `None` if there is no code yet.
    fn names(&self, session: &Session, state: &TaskState) -> Result<Option<BTreeSet<String>>> {
        let mut names = BTreeSet::new();
        if !missing::lacks_a_module(&self.tested.run) {
            return Ok(Some(names));
        }
        let (repo, layout) = (session.repo(), session.layout(state));
        let is_code = |path: &String| layout.kind(path) == FileKind::Source;
        let calls = self.cases.iter().flat_map(|case| &case.test.calls).map(String::as_str);
        let mut files = repo.files_mentioning(&self.tree, &calls.collect::<Vec<_>>())?;
        files.retain(is_code);
        for (path, text) in repo.read(&self.tree, &files)? {
            let items = layout.outline(&path, &text).items.into_iter();
            let defined = items.filter(|item| item.kind != ItemKind::Import && !item.test_only);
            names.extend(defined.filter_map(|item| item.names.into_iter().next()));
        }
        Ok(repo.files(&self.tree)?.iter().any(is_code).then_some(names))
    }
}

pub(super) fn files_with_tests(edits: &[Edit]) -> Vec<String> {
    let has_tests = |edit: &&Edit| {
        let examples = |outline: &Outline| -> Vec<_> {
            outline.doc_tests.iter().map(|example| example.hash).collect()
        };
        edit.kind == FileKind::Test
            || !edit.after.tests.is_empty()
            || examples(&edit.after) != examples(&edit.before)
    };
    let files = edits.iter().filter(has_tests).filter(|edit| edit.change.after.is_some());
    files.map(|edit| edit.path().to_owned()).collect()
}

/// How the targets fail in `run`.
pub fn failures_of(targets: &[Target], run: &SuiteRun) -> Vec<Failure> {
    let failed = run.failed().filter(|test| targets.iter().any(|target| target.id == test.id.0));
    let is_unloaded = targets.iter().any(|target| target.family.is_none());
    let errors = run.load_errors.iter().filter(|_| is_unloaded).map(|error| &error.failure);
    failed.filter_map(|test| test.failure()).chain(errors).cloned().collect()
}
