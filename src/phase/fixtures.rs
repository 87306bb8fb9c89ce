//! Evidence on files outside the test folders that may be the tests' own, or the product.

use super::trial::Trial;
use super::{Flow, suite};
use crate::domain::{Code, Finding, Oid};
use crate::error::Result;
use crate::journal::Stop;
use crate::referee::rules::fixtures::{self, Guess};
use crate::referee::rules::{Edit, Layout, bounds};
use crate::workspace::Repo;

/// The files that red wrote for its tests, and that no convention marks as theirs.
pub(super) fn of_red(trial: &Trial) -> Result<Vec<String>> {
    let task = &trial.stage.task.text;
    let mut support = Vec::new();
    for edit in &trial.edits {
        let alone = std::slice::from_ref(edit);
        if !fixtures::is_asked_for(edit, task) {
            support.extend(bounds::new_support(alone));
        }
        // A file of stubs is the product's, whatever its name.
        let is_helper = fixtures::may_be_helper(edit, task) && !bounds::check(alone).passes();
        if is_helper && is_the_tests_own(trial, edit)? {
            support.push(edit.path().to_owned());
        }
    }
    Ok(support)
}

/// Changes to what is surely a fixture, and links to what no commit can hold.
pub(super) fn altered(trial: &Trial) -> Result<Vec<Finding>> {
    let links = trial.session.repo().links(&trial.tree)?;
    let mut findings = fixtures::outside_links(&trial.edits, &links);
    for edit in &trial.edits {
        let is_linked = fixtures::is_linked(edit.path(), &links, &trial.layout)
            && !trial.layout.is_declared_code(edit.path());
        if is_linked || is_surely_a_fixture(trial, edit)? {
            let message = format!("{}, a fixture, was {}", edit.path(), edit.change.verb());
            let hint = "leave it as it is; if it is the product's, list it under `test.not_paths`";
            findings
                .push(Finding::new(Code::TestChanged, message).at(edit.path(), None).hint(hint));
        }
    }
    Ok(findings)
}

/// Asks a person about changed files that only tests name, if the tests need the change to pass.
pub(super) fn ask(trial: &Trial) -> Flow<Option<Finding>> {
    let mut suspects = Vec::new();
    for edit in trial.edits.iter().filter(|edit| guess(trial, edit) != Guess::Product) {
        if is_the_tests_own(trial, edit)? {
            suspects.push(edit);
        }
    }
    if suspects.is_empty() || passes_without(trial, &suspects)? {
        return Ok(None);
    }
    let finding = |edit: &Edit| {
        let message = format!("{} was {}, and only tests name it", edit.path(), edit.change.verb());
        trial.place(Finding::new(Code::FixtureSuspected, message).at(edit.path(), None))
    };
    let question = "Is this part of the product, rather than what the tests expect of it?";
    let stop = Stop::asking(question, suspects.into_iter().map(finding).collect())
        .or("provegreen resume", "yes: accept the change")
        .or("provegreen resume --answer TEXT", "no: throw the attempt away, and say why");
    let reply = trial.session.ask_consent(&trial.step("fixtures"), &trial.stage.commit, stop)?;
    let refusal = |why| Finding::new(Code::TestChanged, format!("a fixture was changed: {why}"));
    Ok(reply.objection().map(refusal))
}

fn guess(trial: &Trial, edit: &Edit) -> Guess {
    fixtures::guess(edit, &trial.edits, &trial.stage.task.text)
}

/// A stem or a folder that tests name may be a coincidence; the file's whole name is not.
fn is_surely_a_fixture(trial: &Trial, edit: &Edit) -> Result<bool> {
    Ok(guess(trial, edit) == Guess::Fixture
        && edit.file_name().contains('.')
        && only_tests_name(trial, edit, edit.file_name())? == Some(true))
}

fn passes_without(trial: &Trial, suspects: &[&Edit]) -> Result<bool> {
    let Trial { session, stage, .. } = *trial;
    let is_suspect = |path: &str| suspects.iter().any(|edit| edit.path() == path);
    let tree = session.repo().graft(&trial.tree, &stage.tree, is_suspect)?;
    let step = trial.step("old-fixtures");
    Ok(suite::judge(session, stage, &step, &tree, &trial.before)?.0.passes())
}

fn is_the_tests_own(trial: &Trial, edit: &Edit) -> Result<bool> {
    let handles = fixtures::handles(edit.path()).into_iter();
    let mut answers = handles.filter_map(|it| only_tests_name(trial, edit, it).transpose());
    answers.next().unwrap_or(Ok(false))
}

fn only_tests_name(trial: &Trial, edit: &Edit, handle: &str) -> Result<Option<bool>> {
    if trial.layout.is_declared_code(edit.path()) {
        return Ok(Some(false));
    }
    // For an old file, a mention that the same change added proves nothing.
    let tree = if edit.change.before.is_some() { &trial.stage.tree } else { &trial.tree };
    only_tests_mention(trial.session.repo(), &trial.layout, tree, handle)
}

/// `None` when neither tests nor code mention `name`.
pub fn only_tests_mention(
    repo: &Repo,
    layout: &Layout,
    tree: &Oid,
    name: &str,
) -> Result<Option<bool>> {
    let files = repo.read(tree, &repo.files_mentioning(tree, &[name])?)?;
    Ok(fixtures::only_tests_name(name, &files, layout))
}
