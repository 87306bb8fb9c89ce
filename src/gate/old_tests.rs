//! What a change does to the tests that were there before it, beyond adding to them.

use std::collections::BTreeSet;

use similar::TextDiff;

use super::layout::excerpt;
use super::{Case, Edit, FileKind, frozen};
use crate::domain::{Code, Finding, Status, SuiteRun, TestResult};
use crate::source::{Item, ItemKind, TestCase};

/// One thing that a person has to accept.
pub struct Amendment {
    pub finding: Finding,
    /// The tests that may be gone afterwards.
    pub families: Vec<String>,
    pub diff: String,
}

/// `before` is the suite's run on the old tree.
pub fn amendments(edits: &[Edit], before: &SuiteRun) -> Vec<Amendment> {
    let mut found = Vec::new();
    for edit in edits {
        let is_support = matches!(edit.kind, FileKind::Test | FileKind::Data);
        if edit.is_parsed() && (is_support || !edit.settings_changed) {
            found
                .extend(edit.before.tests.iter().filter_map(|old| changed_test(edit, old, before)));
            found.extend(changed_support(edit, before));
        } else if edit.settings_changed && !before.tests.is_empty() {
            found.push(whole_file(
                edit,
                format!("what {} tells the runner was changed", edit.path()),
            ));
        } else if is_support && edit.change.before.is_some() {
            found.push(whole_file(edit, format!("{} was {}", edit.path(), edit.change.verb())));
        }
    }
    let with_tests = before.tests.iter().filter_map(|test| test.file.clone()).collect();
    for (edit, line, owner) in frozen::lost_examples(edits, &with_tests) {
        let is_inline =
            |test: &TestResult| edit.before.tests.iter().any(|old| case(edit, old).produced(test));
        let in_file = before.tests.iter().filter(|test| test.file.as_deref() == Some(edit.path()));
        let examples = in_file.filter(|test| test.id.0.contains(&owner) && !is_inline(test));
        let families: Vec<_> = examples.map(|test| test.family.clone()).collect();
        let finding = Finding::new(Code::OldTestChanged, "a doc test was changed or removed");
        let finding =
            Finding { test: families.first().cloned(), ..finding.at(edit.path(), Some(line)) };
        found.push(Amendment { finding, families, diff: edit.change.unified() });
    }
    found
}

/// The tests that passed in `before`, and that `now` skips or lacks although it ran their files.
pub fn lost(before: &SuiteRun, now: &SuiteRun, ran: impl Fn(&str) -> bool) -> Vec<Amendment> {
    let did_load = |file: &str| super::hiding(now, Some(file)).is_none();
    let running = super::regression::count_by_family(now, |test| test.status != Status::Skipped);
    let passed = super::regression::count_by_family(before, |test| test.passed());
    let mut seen = BTreeSet::new();
    let fewer = before.passed().filter(|test| {
        let family = test.family.as_str();
        running.get(family) < passed.get(family)
            && test.file.as_deref().is_some_and(|file| ran(file) && did_load(file))
            && seen.insert(family)
    });
    let amendment = |test: &TestResult| {
        let finding = Finding::new(Code::OldTestLost, format!("{} no longer runs", test.family));
        let finding = Finding { path: test.file.clone(), ..finding.about(&test.family) };
        Amendment { finding, families: vec![test.family.clone()], diff: String::new() }
    };
    fewer.map(amendment).collect()
}

fn case(edit: &Edit, test: &TestCase) -> Case {
    Case { file: edit.path().to_owned(), test: test.clone() }
}

fn whole_file(edit: &Edit, message: String) -> Amendment {
    let finding = Finding::new(Code::OldTestChanged, message).at(edit.path(), None);
    Amendment { finding, families: Vec::new(), diff: edit.change.unified() }
}

fn changed_test(edit: &Edit, old: &TestCase, before: &SuiteRun) -> Option<Amendment> {
    let namesakes =
        |tests: &[TestCase]| tests.iter().filter(|test| test.names == old.names).count();
    let successors: Vec<_> =
        edit.after.tests.iter().filter(|test| test.names == old.names).collect();
    let is_kept = successors.iter().any(|new| new.print == old.print || new.only_adds_to(old));
    let verb = match (is_kept, successors.len()) {
        (true, count) if count <= namesakes(&edit.before.tests) => return None,
        (true, _) => "was defined a second time",
        (false, 0) => "was removed",
        (false, _) => "was changed",
    };
    let case = case(edit, old);
    let id = case.id_in(before);
    let (old_text, successor) = (excerpt(edit.change.old_text(), &old.lines), successors.last());
    let new_text =
        successor.map(|new| excerpt(edit.change.new_text(), &new.lines)).unwrap_or_default();
    let diff =
        TextDiff::from_lines(&old_text, &new_text).unified_diff().header(&id, &id).to_string();
    let finding = Finding::new(Code::OldTestChanged, format!("the test {id} {verb}"));
    Some(Amendment {
        finding: finding.at(edit.path(), Some(*old.lines.start())).about(id),
        families: case.results(before).iter().map(|test| test.family.clone()).collect(),
        diff,
    })
}

/// A helper, fixture or import that old tests rely on was changed, or something new acts on them.
fn changed_support(edit: &Edit, before: &SuiteRun) -> Option<Amendment> {
    let (old, new) = (edit.support(&edit.before), edit.support(&edit.after));
    let is_in = |items: &[&Item], item: &Item| {
        items.iter().any(|it| (&it.names, it.print) == (&item.names, item.print))
    };
    // A file without tests of its own, such as a conftest.py, acts on those of others.
    let serves_others = edit.before.tests.is_empty()
        && (edit.change.before.is_some() && edit.after.tests.is_empty() || edit.settings_changed)
        && !before.tests.is_empty();
    let surviving = |test: &&TestCase| edit.after.tests.iter().any(|it| it.names == test.names);
    let reaches_old_tests = |item: &Item| {
        let scope = item.names.split_last().map_or(&[][..], |(_, scope)| scope);
        serves_others
            || edit.before.tests.iter().filter(surviving).any(|test| test.names.starts_with(scope))
    };
    let is_rebound = |item: &Item| new.iter().any(|it| it.names == item.names);
    let lost = old.iter().filter(|item| !is_in(&new, item));
    let mut lost = lost.filter(|item| item.kind != ItemKind::Import || is_rebound(item));
    let mut intruding = new.iter().filter(|item| !is_in(&old, item) && intrudes(item, edit, &old));
    let (item, verb) = match lost.find(|item| reaches_old_tests(item)) {
        Some(item) => (item, "was changed or removed"),
        None => (intruding.find(|item| reaches_old_tests(item))?, "was added"),
    };
    let name = item.names.last().filter(|name| !name.is_empty());
    let what = name.map_or("a statement".to_owned(), |name| format!("`{name}`"));
    let mut amendment =
        whole_file(edit, format!("{what} {verb} in {}, and acts on old tests", edit.path()));
    amendment.finding.line = Some(*item.lines.start());
    Some(amendment)
}

fn intrudes(item: &Item, edit: &Edit, old: &[&Item]) -> bool {
    let name = item.names.last().filter(|name| !name.is_empty() && *name != "*");
    let rebinds = name.is_some() && old.iter().any(|it| it.names == item.names);
    let shadows =
        name.is_some_and(|name| edit.before.tests.iter().any(|test| test.calls.contains(name)));
    match &item.kind {
        ItemKind::Statement => !excerpt(edit.change.new_text(), &item.lines).contains("sys.path"),
        ItemKind::Function(function) => function.automatic || rebinds || shadows,
        ItemKind::Value { .. } | ItemKind::Import => rebinds,
        ItemKind::Declaration => false,
    }
}
