//! Evidence on files outside the test folders that may be the tests' own, or the product.

use super::suite;
use crate::domain::{Code, Finding};
use crate::error::Result;
use crate::journal::Stop;
use crate::phase::Trial;
use crate::referee::evidence::test_side::Mentions;
use crate::referee::rules::fixtures::{self, Guess};
use crate::referee::rules::{Edit, bounds};
use crate::session::Flow;

/// The files that red wrote for its tests, and that no convention marks as theirs.
pub(super) fn of_red(trial: &Trial) -> Result<Vec<String>> {
    let task = &trial.stage.task.text;
    let (mentions, mut support) = (mentions(trial), Vec::new());
    for edit in &trial.edits {
        let alone = std::slice::from_ref(edit);
        if !fixtures::is_asked_for(edit, task) {
            support.extend(bounds::new_support(alone));
        }
        // A file of stubs is the product's, whatever its name.
        let is_helper = fixtures::may_be_helper(edit, task) && !bounds::check(alone).passes();
        if is_helper && mentions.are_from_tests(edit)? == Some(true) {
            support.push(edit.path().to_owned());
        }
    }
    Ok(support)
}

/// Changes to what is surely a fixture, and links to what no commit can hold.
pub(super) fn altered(trial: &Trial) -> Result<Vec<Finding>> {
    let mentions = mentions(trial);
    let links = trial.session.repo().links(trial.tree)?;
    let mut findings = fixtures::outside_links(&trial.edits, &links);
    for edit in &trial.edits {
        let is_linked = fixtures::is_linked(edit.path(), &links, &trial.layout)
            && !trial.layout.is_declared_code(edit.path());
        if is_linked
            || guess(trial, edit) == Guess::Fixture && mentions.only_tests_name_file(edit)?
        {
            let message = format!("{}, a fixture, was {}", edit.path(), edit.change.verb());
            let hint = "leave it as it is; if it is the product's, list it under `test.not_paths`";
            findings
                .push(Finding::new(Code::TestChanged, message).at(edit.path(), None).hint(hint));
        }
    }
    Ok(findings)
}

/// Asks a person about changed files that only tests name, if the tests need the change to pass.
pub(super) fn ask(trial: &mut Trial) -> Flow<Option<Finding>> {
    let (mentions, mut suspects) = (mentions(trial), Vec::new());
    for edit in trial.edits.iter().filter(|edit| guess(trial, edit) != Guess::Product) {
        if mentions.are_from_tests(edit)? == Some(true) {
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
    let stop = Stop::asking(question, suspects.iter().copied().map(finding).collect())
        .or("provegreen resume", "yes: accept the change")
        .or("provegreen resume --answer TEXT", "no: throw the attempt away, and say why");
    let reply = trial.session.ask_consent(&trial.step("fixtures"), &trial.stage.commit, stop)?;
    if reply.objection().is_none() {
        trial.proof.approved.extend(suspects.iter().map(|edit| edit.path().to_owned()));
    }
    let refusal = |why| Finding::new(Code::TestChanged, format!("a fixture was changed: {why}"));
    Ok(reply.objection().map(refusal))
}

fn guess(trial: &Trial, edit: &Edit) -> Guess {
    fixtures::guess(edit, &trial.edits, &trial.stage.task.text)
}

fn passes_without(trial: &Trial, suspects: &[&Edit]) -> Result<bool> {
    let Trial { session, stage, .. } = *trial;
    let is_suspect = |path: &str| suspects.iter().any(|edit| edit.path() == path);
    let tree = session.repo().graft(trial.tree, &stage.tree, is_suspect)?;
    let (step, before) = (trial.step("old-fixtures"), trial.before.clone());
    let referee = suite::ask(trial.lab, step, &tree, before, &trial.proof.approved)?;
    Ok(suite::judge(trial.lab, &referee, &tree)?.0.passes())
}

fn mentions<'a>(trial: &Trial<'a>) -> Mentions<'a> {
    Mentions::new(trial.lab, trial.layout.clone(), &trial.stage.tree, trial.tree)
}
