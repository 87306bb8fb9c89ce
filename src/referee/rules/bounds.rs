//! At red, the code may gain stubs and declarations, and no logic.

use std::collections::BTreeSet;

use super::edit::{called, excerpt, is_among};
use super::{Edit, FileKind, Ruling, frozen, unread};
use crate::domain::{Code, Finding};
use crate::stack::source;
use crate::syntax::{Item, ItemKind};
use crate::text;

pub fn check(edits: &[Edit]) -> Ruling {
    let added = || edits.iter().flat_map(added);
    let declared = added().filter(|it| is_stub(it) || it.kind == ItemKind::Declaration);
    let names = declared.filter_map(|item| item.names.last()).map(String::as_str).collect();
    let findings = edits
        .iter()
        .filter_map(|edit| frozen::protected(edit).or_else(|| code_change(edit, &names)));
    let stubs = added().filter(|it| is_stub(it)).count();
    let evidence = match stubs {
        _ if edits.iter().any(|edit| edit.is_unread && edit.kind == FileKind::Source) => {
            "only tests, and new lines of code with no branch or loop".to_owned()
        }
        0 => "only tests changed".to_owned(),
        stubs => format!("only tests and {}", text::count(stubs, "stub")),
    };
    Ruling::new(evidence, findings)
}

pub fn adds_a_stub(edit: &Edit) -> bool {
    added(edit).into_iter().any(is_stub)
}

/// Whether the edit declares something in working code, or registers something with it. Only the
/// tests can show that this changes no behaviour.
pub fn touches_working_code(edit: &Edit) -> bool {
    gone(edit).into_iter().any(is_working)
        || edit.change.before.is_some()
            && added(edit).iter().any(|item| item.kind == ItemKind::Statement)
}

/// The new files that no convention marks as the tests', and that only they can need.
pub fn new_support(edits: &[Edit]) -> impl Iterator<Item = String> {
    let is_support = |edit: &&Edit| {
        let is_data = edit.kind == FileKind::Data || edit.kind == FileKind::Other && !is_code(edit);
        is_data && edit.change.before.is_none() && !edit.settings_changed
    };
    edits.iter().filter(is_support).map(|edit| edit.path().to_owned())
}

/// `stubs` names the new stubs and types of all files.
fn code_change(edit: &Edit, stubs: &BTreeSet<&str>) -> Option<Finding> {
    let (path, verb) = (edit.path(), edit.change.verb());
    let whole_file = || {
        Finding::new(Code::CodeInRed, format!("{path} was {verb}, and is not a test"))
            .at(path, None)
    };
    match edit.kind {
        // A person is asked about settings, in whatever file they are.
        FileKind::Source | FileKind::Other if edit.settings_changed => None,
        FileKind::Source if edit.is_unread => unread::more_than_stubs(edit),
        FileKind::Source if !edit.is_parsed() => Some(whole_file()),
        FileKind::Source => more_than_stubs(edit, stubs),
        FileKind::Other if verb != "added" || is_code(edit) => Some(whole_file()),
        _ => None,
    }
}

fn is_code(edit: &Edit) -> bool {
    source::is_code(edit.path()) || edit.change.new_text().starts_with("#!")
}

fn more_than_stubs(edit: &Edit, stubs: &BTreeSet<&str>) -> Option<Finding> {
    let (mut added, mut gone) = (added(edit), gone(edit));
    gone.retain(|old| {
        let has_grown = |new: &&Item| {
            new.names == old.names && new.makeup.only_declares_beyond(&old.makeup, stubs)
        };
        added.iter().position(has_grown).map(|place| added.remove(place)).is_none()
    });
    let old = edit.code(&edit.before);
    let is_real = |item: &&Item| {
        let declares =
            is_signature(item, edit.change.new_text()) || item.makeup.only_declares(stubs);
        !declares || old.iter().any(|it| hides(item, it, edit))
    };
    let (item, what) = match (added.into_iter().find(is_real), first_loss(gone, edit)) {
        (Some(item), _) => (item, "is more than a stub"),
        (None, Some(item)) => (item, "was changed or removed"),
        (None, None) => return None,
    };
    if edit.after.syntax_error.is_some() && edit.before.syntax_error.is_none() {
        let finding =
            Finding::new(Code::InvalidTest, format!("{} has a syntax error", edit.path()));
        return Some(finding.at(edit.path(), edit.after.syntax_error));
    }
    let message = format!("{} in {} {what}", called(item), edit.path());
    Some(Finding::new(Code::CodeInRed, message).at(edit.path(), Some(*item.lines.start())))
}

pub(super) fn added(edit: &Edit) -> Vec<&Item> {
    let old = edit.code(&edit.before);
    edit.code(&edit.after).into_iter().filter(|item| !is_among(item, &old)).collect()
}

pub(super) fn gone(edit: &Edit) -> Vec<&Item> {
    let new = edit.code(&edit.after);
    edit.code(&edit.before).into_iter().filter(|item| !is_among(item, &new)).collect()
}

/// A placeholder may go. A type, or working code in a stub's shape, has to keep its substance.
fn first_loss<'e>(gone: Vec<&'e Item>, edit: &Edit) -> Option<&'e Item> {
    let new = edit.code(&edit.after);
    let is_redeclared = |item: &Item| {
        let succeeds =
            |it: &&Item| it.names == item.names && it.substance.only_adds_to(&item.substance);
        (item.kind == ItemKind::Declaration || is_stub(item)) && new.iter().any(succeeds)
    };
    gone.into_iter().find(|item| !is_placeholder(item) && !is_redeclared(item))
}

/// Whether `new` takes the name of working code. An overload or a setter shares one rightly.
fn hides(new: &Item, old: &Item, edit: &Edit) -> bool {
    let start = excerpt(edit.change.new_text(), &new.lines);
    let may_share = ["@", "#[", "set ", "get "].iter().any(|it| start.trim_start().starts_with(it));
    let is_working = matches!(old.kind, ItemKind::Function(_) | ItemKind::Value { .. });
    let is_definition = matches!(new.kind, ItemKind::Function(_) | ItemKind::Value { .. });

    let may_share = may_share || edit.conventions().scoping.has_overloads;
    new.names == old.names
        && is_working
        && is_definition
        && (!is_stub(old) || !is_placeholder(old) && is_among(old, &edit.code(&edit.after)))
        && (!may_share || signature(new) == signature(old))
}

fn is_signature(item: &Item, text: &str) -> bool {
    match &item.kind {
        ItemKind::Function(function) => function.stub,
        ItemKind::Import => true,
        ItemKind::Declaration => {
            let text = excerpt(text, &item.lines);
            !text.contains("macro_rules!")
                || text.contains("todo!")
                || text.contains("unimplemented!")
        }
        // A limit or an enum's member is part of an interface. A table could hold the answers.
        ItemKind::Value { literal } => {
            *literal && !excerpt(text, &item.lines).trim().contains([',', '\n'])
        }
        ItemKind::Statement => false,
    }
}

fn is_stub(item: &Item) -> bool {
    matches!(&item.kind, ItemKind::Function(function) if function.stub)
}

pub(super) fn is_working(item: &Item) -> bool {
    !is_placeholder(item) && item.kind != ItemKind::Declaration
}

fn is_placeholder(item: &Item) -> bool {
    is_stub(item) && item.substance.is_empty()
}

fn signature(item: &Item) -> Option<&str> {
    match &item.kind {
        ItemKind::Function(function) => Some(&function.signature),
        _ => None,
    }
}
