//! Green for tests that a person wrote.

use super::phases::round_name;
use super::phases::{GREEN, RED};
use super::{Job, Plan};
use crate::domain::{Oid, Report, SuiteRun, Task};
use crate::error::{Error, Result};
use crate::gate::red;
use crate::harness::Selection;
use crate::phase::{Attempts, Conclusion, message};
use crate::referee::rules::old_tests::{self, Amendment};
use crate::referee::rules::{self, Edit, FileKind, Layout, Target};
use crate::session::{Flow, Session, TaskState};
use crate::text;
use crate::workspace::Repo;

pub(super) fn run(session: &Session, named: &[String]) -> Flow<TaskState> {
    let (mut tree, mut round, mut draft) = (session.workspace.start.tree.clone(), 0, None);
    loop {
        round += 1;
        let red = adopt(session, &round_name("red", round), &tree, named)?;
        let mut coding =
            Attempts::new(session, GREEN, round_name("green", round), red).going_on_from(draft)?;
        match coding.conclude()? {
            Conclusion::Proved(green) => return Ok(*green),
            Conclusion::Redirected(reply) => tree = reply.amended.unwrap_or(tree),
        }
        draft = Some(coding.draft());
    }
}

/// Whether an uncommitted file can be part of a person's red: a test, its support or a stub.
pub(super) fn is_part_of_red(edit: &Edit) -> bool {
    let is_new_data = edit.kind == FileKind::Data && edit.change.before.is_none();
    (is_new_data || matches!(edit.kind, FileKind::Test | FileKind::Source | FileKind::Manifest))
        && rules::bounds::check(std::slice::from_ref(edit)).passes()
}

/// Whether a person has changed the tests since a run of `green` began: that is another task.
pub(super) fn is_outdated(repo: &Repo, plan: &Plan) -> Result<bool> {
    if !matches!(plan.job, Job::Green { .. }) {
        return Ok(false);
    }
    let edits = edits_between(repo, &Layout::default(), &plan.start.tree, &repo.survey()?)?;
    Ok(edits.iter().any(|edit| edit.fresh_cases().next().is_some()))
}

fn edits_between(repo: &Repo, layout: &Layout, from: &Oid, to: &Oid) -> Result<Vec<Edit>> {
    Ok(repo.changes(from, to)?.into_iter().map(|change| layout.edit(change, |_, _| None)).collect())
}

/// Takes the tests that fail in `tree` as red, and commits them if they are not yet.
fn adopt(session: &Session, name: &str, tree: &Oid, named: &[String]) -> Result<TaskState> {
    let head = &session.workspace.start.head;
    let mut state = TaskState::begin_red(session, name, (head.clone(), tree.clone()), named)?;
    let run = session.suite(&state.proof.suite)?;
    let edits = edits_between(session.repo(), &session.layout(&state), head, tree)?;

    let (mut targets, left_out) = choose(failing(session, &state, &run, &edits)?, named)?;
    drop_skipped(&mut targets);
    state.proof.left_out = left_out;
    let mut files: Vec<_> = targets.iter().filter_map(|target| target.file.clone()).collect();
    files.dedup();
    state.task = task_of(&targets, &files);
    state.proof.scope =
        message::scope_of(&session.cases(&state, tree, &files)?, &session.repo().files(tree)?);
    state.proof.failures = red::failures_of(&targets, &run);
    state.proof.support = rules::bounds::new_support(&edits).collect();
    state.proof.targets = targets;
    state.proof.red = Some(tree.clone());
    state.note_old_failures(session, name)?;
    session
        .journal
        .emit_once(&format!("{name}/adopted"), vec![state.proof.red_event(&state.task)])?;

    if edits.iter().any(|edit| edit.kind != FileKind::Protected) {
        if !run.load_errors.is_empty() {
            judge_hidden_tests(session, name, &mut state, &edits)?;
        }
        let mut tests = state.clone();
        tests.task.title =
            format!("add {}", text::count(state.proof.targets.len(), "failing test"));
        message::commit(session, name, &RED, &mut tests, &Report::default())?;
        state = TaskState { task: state.task, ..tests };
    }
    Ok(state)
}

fn task_of(targets: &[Target], files: &[String]) -> Task {
    let title = match (targets, files) {
        ([only], _) => format!("pass {}", only.names.last().unwrap_or(&only.id)),
        (_, [file]) => format!("pass {} in {file}", text::count(targets.len(), "test")),
        _ => format!("pass {}", text::count(targets.len(), "test")),
    };
    let text = format!(
        "Make these failing tests pass: {}. They are the specification.",
        text::list(targets)
    );
    Task { title, text, ..Task::default() }
}

/// A build that the new tests break hides the old ones, so those are taken from the last commit.
fn judge_hidden_tests(
    session: &Session,
    name: &str,
    state: &mut TaskState,
    edits: &[Edit],
) -> Result<()> {
    let committed = session.repo().tree_of(&state.commit)?;
    let tested = session.test(&format!("{name}/committed"), state, &committed, Selection::All)?;
    if rules::unsound(&tested.run).is_none() {
        let amendments = old_tests::amendments(edits, &tested.run);
        state.proof.approved = amendments.iter().flat_map(Amendment::subjects).collect();
        (state.proof.suite, state.proof.suite_tree) = (tested.file, committed);
    }
    Ok(())
}

/// The tests that fail, and those in files that do not load for want of the code.
pub(super) fn failing(
    session: &Session,
    state: &TaskState,
    run: &SuiteRun,
    edits: &[Edit],
) -> Result<Vec<Target>> {
    let mut targets: Vec<_> = run.failed().map(Target::of).collect();
    let mut files: Vec<_> = run.load_errors.iter().filter_map(|error| error.file.clone()).collect();
    if !run.load_errors.is_empty() {
        files.extend(edits.iter().map(|edit| edit.path().to_owned()));
    }
    files.sort();
    files.dedup();
    let is_edited = |file: &str| edits.iter().any(|edit| edit.path() == file);
    let fresh: Vec<_> = edits.iter().flat_map(Edit::fresh_cases).map(|case| case.label()).collect();
    let unloaded = session.cases(state, &state.tree, &files)?.into_iter();
    let unloaded = unloaded.filter(|case| {
        case.results(run).is_empty()
            && rules::blocking_load_error(run, Some(&case.file)).is_some()
            && (!is_edited(&case.file) || fresh.contains(&case.label()))
    });
    targets.extend(unloaded.map(|case| Target::unloaded(&case)));
    Ok(targets)
}

/// Takes out the tests that will be skipped once their file loads, unless there is no other.
pub(super) fn drop_skipped(failing: &mut Vec<Target>) {
    if failing.iter().any(|target| target.was_red) {
        failing.retain(|target| target.was_red);
    }
}

/// Those that are named, and the rest.
fn choose(failing: Vec<Target>, named: &[String]) -> Result<(Vec<Target>, Vec<Target>)> {
    if failing.is_empty() {
        let hint = "write a failing test first, or let `provegreen tdd STORY` write one";
        return Err(Error::bad_input("no test fails, so there is nothing to make pass", hint));
    }
    let means = |name: &str, target: &Target| {
        let name = name.trim_start_matches("./");
        target.id.contains(name) || target.file.as_ref().is_some_and(|file| file.starts_with(name))
    };
    if let Some(unknown) =
        named.iter().find(|name| !failing.iter().any(|target| means(name, target)))
    {
        let hint = format!("these fail: {}", text::list(&failing));
        return Err(Error::bad_input(format!("no failing test matches `{unknown}`"), hint));
    }
    let is_chosen = |it: &Target| named.is_empty() || named.iter().any(|name| means(name, it));
    Ok(failing.into_iter().partition(is_chosen))
}
