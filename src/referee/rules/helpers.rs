//! A refactoring leaves private helpers that are really called, and nobody is made to pad.

use std::collections::BTreeSet;

use super::edit::excerpt;
use super::{Case, Edit, FileKind, Ruling};
use crate::domain::{Claim, Code, Finding, Report};
use crate::paths::stem;
use crate::stack::source;
use crate::syntax::{Function, Item, ItemKind};
use crate::text;
use crate::text::identifiers;

pub const DEFAULT_MINIMUM: u32 = 2;

pub struct Evidence<'a> {
    /// From the start of the task to green.
    pub green: &'a [Edit],
    /// From the start of the task to the refactoring.
    pub refactored: &'a [Edit],
    pub tests: &'a [Case],
    pub report: &'a Report,
    /// `--min-helpers`, if given.
    pub asked_for: Option<u32>,
}

pub fn enough(evidence: &Evidence) -> Ruling {
    let minimum = evidence.asked_for.unwrap_or(DEFAULT_MINIMUM) as usize;
    let helpers = called_helpers(evidence);
    let names = helpers.iter().map(|name| format!("`{name}`"));
    let found = match helpers.len() {
        0 => "no new private helper is called".to_owned(),
        count => {
            format!("{} called: {}", text::count(count, "new private helper"), text::list(names))
        }
    };
    if helpers.len() >= minimum {
        return Ruling::new(found, []);
    }
    if evidence.refactored.iter().any(|edit| edit.is_unread && edit.kind == FileKind::Source) {
        let note = "helpers were not counted, as the code's language is not parsed";
        return Ruling::new("", [Finding::new(Code::CheckUnavailable, note)]);
    }
    let waiver = if !has_branches(evidence.green) {
        "no function that green wrote has two branches".to_owned()
    } else if evidence.report.claim() == Claim::NothingToExtract && evidence.asked_for.is_none() {
        format!("the refactorer found nothing to extract. {}", evidence.report.notes())
    } else {
        return Ruling::refuse(Finding::new(
            Code::TooFewHelpers,
            format!("{found}; the minimum is {minimum}"),
        ));
    };
    let note = format!(
        "the minimum of {} is waived: {}",
        text::count(minimum, "helper"),
        waiver.trim_end()
    );
    Ruling::new("waived", [Finding::new(Code::HelpersWaived, note)])
}

fn function(item: &Item) -> Option<(&str, &Function)> {
    match &item.kind {
        ItemKind::Function(function) => Some((item.names.last()?, function)),
        _ => None,
    }
}

/// The minimum holds only if a function that green wrote has two of them.
pub fn has_branches(green: &[Edit]) -> bool {
    green.iter().any(|edit| {
        let is_new = |item: &&Item| edit.before.items.iter().all(|old| old.hash != item.hash);
        let mut written = edit.code(&edit.after).into_iter().filter(is_new).filter_map(function);
        written.any(|(_, function)| function.branches >= 2)
    })
}

fn function_names<'e>(items: impl Iterator<Item = &'e Item>) -> BTreeSet<&'e str> {
    items.filter_map(function).map(|(name, _)| name).collect()
}

fn called_helpers<'a>(evidence: &Evidence<'a>) -> BTreeSet<&'a str> {
    let old = function_names(evidence.refactored.iter().flat_map(|edit| edit.code(&edit.before)));
    let called = called_names(evidence, &old);
    let helpers = items(evidence.refactored).filter_map(|(edit, item)| {
        let (name, function) = function(item)?;
        let body = excerpt(edit.change.new_text(), &item.lines);
        let does_something =
            !function.stub || ["raise ", "throw ", "Err("].iter().any(|it| body.contains(it));
        let is_private = function.private || is_in_private_module(edit, evidence);
        (is_private && does_something && !old.contains(name)).then_some(name)
    });
    helpers.filter(|name| called.contains(name)).collect()
}

fn items(edits: &[Edit]) -> impl Iterator<Item = (&Edit, &Item)> {
    edits.iter().flat_map(|edit| edit.code(&edit.after).into_iter().map(move |item| (edit, item)))
}

/// What can be reached from outside. A function that the refactoring added is no way in.
fn called_names<'a>(evidence: &Evidence<'a>, old: &BTreeSet<&str>) -> BTreeSet<&'a str> {
    let greens = items(evidence.green).map(|(_, item)| item);
    let public = function_names(greens.filter(|it| function(it).is_some_and(|it| !it.1.private)));
    let is_entry = |edit: &Edit, item: &Item| match function(item) {
        Some((name, it)) => {
            old.contains(name)
                || public.contains(name)
                || !it.private && (is_tested(name, evidence) || is_called_by_the_language(item))
        }
        None => !is_unused_value(edit, item),
    };
    let mut called = BTreeSet::<&str>::new();
    loop {
        let used = items(evidence.refactored).filter(|(edit, item)| {
            is_entry(edit, item) || function(item).is_some_and(|(name, _)| called.contains(name))
        });
        let wider: BTreeSet<_> = used.flat_map(|(_, it)| &it.calls).map(String::as_str).collect();
        if wider.len() == called.len() {
            return called;
        }
        called = wider;
    }
}

fn is_tested(name: &str, evidence: &Evidence) -> bool {
    evidence.tests.iter().any(|case| case.test.calls.contains(name))
}

/// Constructors, operators and the methods of a trait run without being named.
fn is_called_by_the_language(item: &Item) -> bool {
    item.names
        .iter()
        .any(|name| name.ends_with("__") || name == "constructor" || name.contains(" for "))
}

/// A private table of functions that nothing reads calls none of them.
fn is_unused_value(edit: &Edit, item: &Item) -> bool {
    let Some(name) = item.names.last().filter(|name| name.starts_with('_')) else { return false };
    matches!(item.kind, ItemKind::Value { .. })
        && identifiers(edit.change.new_text()).filter(|word| word == name).count() == 1
}

/// A new module has to export its helpers. They stay private while nothing passes them on.
fn is_in_private_module(edit: &Edit, evidence: &Evidence) -> bool {
    let module = stem(edit.path());
    let own = function_names(edit.code(&edit.after).into_iter());
    let passes_on = |line: &str| {
        let is_export =
            source::any_stack(|it| it.scoping.re_exports.iter().any(|it| line.starts_with(it)));
        is_export && identifiers(line).any(|word| word == module || own.contains(word))
    };
    let others = evidence.refactored.iter().filter(|other| other.path() != edit.path());
    edit.change.before.is_none()
        && (edit.conventions().scoping.may_be_private)(module)
        && !edit.change.new_text().lines().any(|line| line.starts_with("public "))
        && !own.iter().any(|name| is_tested(name, evidence))
        && !others.flat_map(|other| other.change.new_text().lines()).any(passes_on)
}
