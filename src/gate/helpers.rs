//! A refactoring leaves private helpers that are really called, and nobody is made to pad.

use std::collections::BTreeSet;

use super::layout::excerpt;
use super::{Case, Edit, Ruling};
use crate::domain::{Claim, Code, Finding, Report};
use crate::source::{Function, Item, ItemKind};
use crate::text;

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

fn has_branches(green: &[Edit]) -> bool {
    green.iter().any(|edit| {
        let is_new = |item: &&Item| edit.before.items.iter().all(|old| old.print != item.print);
        let mut written = edit.code(&edit.after).into_iter().filter(is_new).filter_map(function);
        written.any(|(_, function)| function.branches >= 2)
    })
}

fn function_names<'e>(items: impl Iterator<Item = &'e Item>) -> BTreeSet<&'e str> {
    items.filter_map(function).map(|(name, _)| name).collect()
}

fn called_helpers<'a>(evidence: &Evidence<'a>) -> BTreeSet<&'a str> {
    let old = function_names(evidence.refactored.iter().flat_map(|edit| edit.code(&edit.before)));
    let greens = evidence.green.iter().flat_map(|edit| edit.code(&edit.after));
    let public =
        function_names(greens.filter(|item| function(item).is_some_and(|(_, it)| !it.private)));
    let items: Vec<_> = evidence
        .refactored
        .iter()
        .flat_map(|edit| edit.code(&edit.after).into_iter().map(move |it| (edit, it)))
        .collect();

    // A function that the refactoring added counts as used only once used code calls it.
    let tested = |name: &str| evidence.tests.iter().any(|case| case.test.calls.contains(name));
    let is_entry = |item: &Item| {
        function(item).is_none_or(|(name, it)| {
            old.contains(name) || public.contains(name) || !it.private && tested(name)
        })
    };
    let mut called = BTreeSet::<&str>::new();
    loop {
        let is_used = |item: &Item| {
            is_entry(item) || function(item).is_some_and(|(name, _)| called.contains(name))
        };
        let calls =
            items.iter().filter(|(_, item)| is_used(item)).flat_map(|(_, item)| &item.calls);
        let wider: BTreeSet<_> = calls.map(String::as_str).collect();
        if wider.len() == called.len() {
            break;
        }
        called = wider;
    }

    let helpers = items.iter().filter_map(|(edit, item)| {
        let (name, function) = function(item)?;
        let body = excerpt(edit.change.new_text(), &item.lines);
        let does_something =
            !function.stub || ["raise ", "throw ", "Err("].iter().any(|it| body.contains(it));
        (function.private && does_something && !old.contains(name) && called.contains(name))
            .then_some(name)
    });
    helpers.collect()
}
