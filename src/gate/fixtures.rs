//! Evidence on files outside the test folders that may be the tests' own, or the product.

use super::suite;
use crate::domain::{Code, Finding};
use crate::error::Result;
use crate::journal::Stop;
use crate::phase::GateContext;
use crate::referee::evidence::test_side::Mentions;
use crate::referee::rules::fixtures::{self, Guess};
use crate::referee::rules::{Edit, FileKind, bounds};
use crate::session::Flow;

/// The files that red wrote for its tests, and that no convention marks as theirs.
pub(super) fn of_red(context: &GateContext) -> Result<Vec<String>> {
    let task = &context.state.task.text;
    let (mentions, mut support) = (mentions(context), Vec::new());
    for edit in &context.edits {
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

/// The old files of data that were changed, and that the code reads by name.
pub(super) fn product_data<'c>(context: &'c GateContext) -> Result<Vec<&'c Edit>> {
    let (mentions, mut found) = (mentions(context), Vec::new());
    for edit in context.edits.iter().filter(|edit| edit.kind == FileKind::Data) {
        let is_text = edit.change.verb() == "changed" && !edit.change.is_opaque();
        if is_text && guess(context, edit) != Guess::Fixture && mentions.code_names_file(edit)? {
            found.push(edit);
        }
    }
    Ok(found)
}

/// Changes to what is surely a fixture, and links to what no commit can hold.
pub(super) fn altered(context: &GateContext) -> Result<Vec<Finding>> {
    let mentions = mentions(context);
    let links = context.session.repo().links(context.tree)?;
    let mut findings = fixtures::outside_links(&context.edits, &links);
    for edit in &context.edits {
        if mentions.is_linked_fixture(edit, &links)?
            || guess(context, edit) == Guess::Fixture && mentions.only_tests_name_file(edit)?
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
pub(super) fn ask(context: &mut GateContext) -> Flow<Option<Finding>> {
    let (mentions, mut suspects) = (mentions(context), Vec::new());
    for edit in context.edits.iter().filter(|edit| guess(context, edit) != Guess::Product) {
        if mentions.are_from_tests(edit)? == Some(true) {
            suspects.push(edit);
        }
    }
    let is_accepted = |edit: &mut &Edit| {
        !edit.change.is_opaque() && context.proof.answered.contains(&fingerprint(edit))
    };
    let accepted: Vec<_> = suspects.extract_if(.., is_accepted).collect();
    context.proof.approved.extend(accepted.iter().map(|edit| edit.path().to_owned()));
    if suspects.is_empty() || passes_without(context, &suspects)? {
        return Ok(None);
    }
    let finding = |edit: &Edit| context.place(suspicion(edit));
    let question = "Is this part of the product, rather than what the tests expect of it?";
    let stop = Stop::asking(question, suspects.iter().copied().map(finding).collect())
        .or("provegreen resume", "yes: accept the change")
        .or("provegreen resume --answer TEXT", "no: throw the attempt away, and say why");
    let reply =
        context.session.ask_consent(&context.step("fixtures"), &context.state.commit, stop)?;
    if reply.objection().is_none() {
        context.proof.approved.extend(suspects.iter().map(|edit| edit.path().to_owned()));
        context.proof.answered.extend(suspects.iter().copied().map(fingerprint));
    }
    let refusal = |why| Finding::new(Code::TestChanged, format!("a fixture was changed: {why}"));
    Ok(reply.objection().map(refusal))
}

fn suspicion(edit: &Edit) -> Finding {
    let message = format!("{} was {}, and only tests name it", edit.path(), edit.change.verb());
    Finding::new(Code::FixtureSuspected, message).at(edit.path(), None)
}

fn fingerprint(edit: &Edit) -> String {
    Finding { diff: Some(edit.change.unified()), ..suspicion(edit) }.fingerprint()
}

fn guess(context: &GateContext, edit: &Edit) -> Guess {
    fixtures::guess(edit, &context.edits, &context.state.task.text)
}

fn passes_without(context: &GateContext, suspects: &[&Edit]) -> Result<bool> {
    let GateContext { session, state, .. } = *context;
    let is_suspect = |path: &str| suspects.iter().any(|edit| edit.path() == path);
    let tree = session.repo().graft(context.tree, &state.tree, is_suspect)?;
    let (step, before) = (context.step("old-fixtures"), context.before.clone());
    let referee = suite::ask(context.lab, step, &tree, before, &context.proof.approved)?;
    Ok(suite::judge(context.lab, &referee, &tree)?.0.passes())
}

fn mentions<'a>(context: &GateContext<'a>) -> Mentions<'a> {
    Mentions::new(context.lab, context.layout.clone(), &context.state.tree, context.tree)
}
