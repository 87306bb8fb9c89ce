//! At red, the code may gain stubs and nothing else.

use super::layout::excerpt;
use super::{Edit, FileKind, Ruling, frozen};
use crate::domain::{Code, Finding};
use crate::source::{Item, ItemKind};
use crate::text;

/// Code in languages that provegreen cannot read, so that it cannot tell a stub either.
const UNREAD_CODE: &[&str] = &[
    "bash", "c", "cc", "cpp", "cs", "go", "h", "java", "kt", "php", "pyx", "rb", "sh", "sql",
    "svelte", "vue",
];

pub fn check(edits: &[Edit]) -> Ruling {
    let findings =
        edits.iter().filter_map(|edit| frozen::protected(edit).or_else(|| code_change(edit)));
    let is_new_stub = |edit: &Edit, item: &Item| {
        is_stub(item) && !edit.code(&edit.before).iter().any(|old| same(old, item))
    };
    let stubs: usize = edits
        .iter()
        .map(|edit| edit.code(&edit.after).into_iter().filter(|it| is_new_stub(edit, it)).count())
        .sum();
    let evidence = match stubs {
        0 => "only tests changed".to_owned(),
        stubs => format!("only tests and {}", text::count(stubs, "stub")),
    };
    Ruling::new(evidence, findings)
}

/// The new files that no convention marks as the tests', and that only they can need.
pub fn new_support(edits: &[Edit]) -> impl Iterator<Item = String> {
    let is_support = |edit: &&Edit| {
        edit.change.before.is_none() && edit.kind == FileKind::Data && !edit.settings_changed
    };
    edits.iter().filter(is_support).map(|edit| edit.path().to_owned())
}

fn code_change(edit: &Edit) -> Option<Finding> {
    let (path, verb) = (edit.path(), edit.change.verb());
    let whole_file = || {
        Finding::new(Code::CodeInRed, format!("{path} was {verb}, and is not a test"))
            .at(path, None)
    };
    let is_code =
        path.rsplit_once('.').is_some_and(|(_, extension)| UNREAD_CODE.contains(&extension))
            || edit.change.new_text().starts_with("#!");
    match edit.kind {
        // A person is asked about settings, in whatever file they are.
        FileKind::Source | FileKind::Other if edit.settings_changed => None,
        FileKind::Source if !edit.is_parsed() => Some(whole_file()),
        FileKind::Source => more_than_stubs(edit),
        FileKind::Other if verb != "added" || is_code => Some(whole_file()),
        _ => None,
    }
}

fn more_than_stubs(edit: &Edit) -> Option<Finding> {
    let (old, new) = (edit.code(&edit.before), edit.code(&edit.after));
    let is_replaceable = |item: &Item| {
        is_stub(item)
            || item.kind == ItemKind::Declaration && new.iter().any(|it| it.names == item.names)
    };
    let lost =
        old.iter().find(|item| !new.iter().any(|it| same(it, item)) && !is_replaceable(item));
    let hides_old = |item: &Item| {
        old.iter()
            .any(|it| it.names == item.names && !is_stub(it) && signature(it) == signature(item))
            && signature(item).is_some()
    };
    let added = new.iter().filter(|item| !old.iter().any(|it| same(it, item)));
    let mut real =
        added.filter(|item| !is_signature(item, edit.change.new_text()) || hides_old(item));
    let (item, what) = match (real.next(), lost) {
        (Some(item), _) => (item, "is more than a stub"),
        (None, Some(item)) => (item, "was changed or removed"),
        (None, None) => return None,
    };
    if edit.after.syntax_error.is_some() && edit.before.syntax_error.is_none() {
        let finding =
            Finding::new(Code::InvalidTest, format!("{} has a syntax error", edit.path()));
        return Some(finding.at(edit.path(), edit.after.syntax_error));
    }
    let name = match item.names.last().filter(|name| !name.is_empty()) {
        Some(name) => format!("`{name}`"),
        None => "a statement".to_owned(),
    };
    let message = format!("{name} in {} {what}", edit.path());
    Some(Finding::new(Code::CodeInRed, message).at(edit.path(), Some(*item.lines.start())))
}

fn is_signature(item: &Item, text: &str) -> bool {
    match &item.kind {
        ItemKind::Function(function) => function.stub,
        ItemKind::Import | ItemKind::Declaration => true,
        // A limit or an enum's member is part of an interface. A table could hold the answers.
        ItemKind::Value { literal } => {
            *literal && !excerpt(text, &item.lines).trim().contains([',', '\n'])
        }
        ItemKind::Statement => false,
    }
}

fn same(one: &Item, other: &Item) -> bool {
    (&one.names, one.print) == (&other.names, other.print)
}

fn is_stub(item: &Item) -> bool {
    matches!(&item.kind, ItemKind::Function(function) if function.stub)
}

fn signature(item: &Item) -> Option<&str> {
    match &item.kind {
        ItemKind::Function(function) => Some(&function.signature),
        _ => None,
    }
}
