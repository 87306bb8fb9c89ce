//! New tests may come. The old ones stay as they are, and so does the code.

use std::cmp::Ordering;

use super::super::edit::called;
use super::super::{Edit, FileKind, Ruling, frozen, old_tests};
use crate::domain::{Code, Finding, SuiteRun};
use crate::profile::Permission;
use crate::stack::source;
use crate::syntax::{Item, ItemKind, Outline, Plumbing, Step};
use crate::text;

/// `before` is the suite's run without the edits.
pub fn old_tests_kept(edits: &[Edit], before: &SuiteRun) -> Vec<Finding> {
    let amended = old_tests::amendments(edits, before).into_iter().map(|it| it.finding);
    // Red lets an old test grow. Here it would be taken out whole if its new part failed.
    let grown = edits.iter().flat_map(|edit| {
        let is_old = |names: &[String]| edit.before.tests.iter().any(|old| old.names == names);
        edit.fresh_cases().filter(move |case| is_old(&case.test.names)).map(|case| {
            let finding = Finding::new(Code::TestChanged, format!("{} was changed", case.label()));
            finding.at(&case.file, Some(*case.test.lines.start()))
        })
    });
    let mut findings: Vec<_> = amended.collect();
    if findings.is_empty() {
        findings.extend(grown);
    }
    let hint = "add new tests beside the old ones, and leave those and their support as they are";
    findings.into_iter().map(|it| Finding { code: Code::TestChanged, ..it.hint(hint) }).collect()
}

pub fn code_kept(edits: &[Edit], permission: Option<&Permission>) -> Ruling {
    let finding = |edit: &Edit| match permission.filter(|it| it.covers_file(edit.path())) {
        _ if edit.kind == FileKind::Protected => frozen::protected(edit),
        Some(permission) if is_code_change(edit) => beyond(permission, edit),
        _ => is_code_change(edit).then(|| changed(edit, "is not a test", None)),
    };
    let mended: Vec<_> = edits.iter().filter(|it| is_code_change(it)).map(Edit::path).collect();
    let evidence = match permission.filter(|_| !mended.is_empty()) {
        Some(permission) => format!("new tests, and {} in {}", permission.what, text::list(mended)),
        None => "only new tests".to_owned(),
    };
    Ruling::new(evidence, edits.iter().filter_map(finding))
}

pub fn is_code_change(edit: &Edit) -> bool {
    let has_tests = |it: &Outline| {
        !it.tests.is_empty() || !it.doc_tests.is_empty() || it.items.iter().any(|it| it.test_only)
    };
    match edit.kind {
        FileKind::Test | FileKind::Manifest => false,
        FileKind::Source if has_tests(&edit.after) || has_tests(&edit.before) => {
            let code = |outline| edit.code(outline).iter().map(|it| it.hash).collect::<Vec<_>>();
            // A syntax error in an inline test can garble the code around it. It may be fixed yet.
            !is_garbled(edit) && code(&edit.before) != code(&edit.after)
        }
        FileKind::Data => edit.change.before.is_some(),
        _ => true,
    }
}

fn is_garbled(edit: &Edit) -> bool {
    edit.kind == FileKind::Source
        && edit.after.syntax_error.is_some()
        && edit.before.syntax_error.is_none()
}

/// What `edits` would land unchecked: whatever they hold beyond the `filtered` ones, and code that
/// cannot be compared with what it was. No test need load such a file, so no build need complain.
pub fn unchecked(filtered: &[Edit], edits: &[Edit]) -> Vec<Finding> {
    let known: Vec<_> = filtered.iter().flat_map(Edit::fresh_cases).map(|it| it.label()).collect();
    let tests = edits.iter().flat_map(Edit::fresh_cases).filter(|it| !known.contains(&it.label()));
    let tests = tests.map(|case| {
        Finding::new(
            Code::TestChanged,
            format!("{} was added after the tests were filtered", case.label()),
        )
        .at(&case.file, Some(*case.test.lines.start()))
        .hint("fix the tests that are there, and add none")
    });
    let is_needed =
        |edit: &Edit| filtered.iter().any(|it| it.path() == edit.path() && is_code_change(it));
    let code = edits.iter().filter(|edit| is_code_change(edit) && !is_needed(edit));
    let code = code.map(|edit| changed(edit, "no test needs that", None));
    let garbled = edits.iter().filter(|edit| is_garbled(edit)).map(|edit| {
        Finding::new(Code::BuildFailed, format!("{} has a syntax error now", edit.path()))
            .at(edit.path(), edit.after.syntax_error)
            .hint("put its code back as it was")
    });
    tests.chain(code).chain(garbled).collect()
}

fn changed(edit: &Edit, how: &str, line: Option<u32>) -> Finding {
    let message = format!("{} was {}, and {how}", edit.path(), edit.change.verb());
    Finding::new(Code::CodeChanged, message).at(edit.path(), line)
}

/// Why a change to a file that the executor may change goes too far, if it does.
fn beyond(permission: &Permission, edit: &Edit) -> Option<Finding> {
    let refuse = |what: String, line| {
        let finding = changed(edit, &what, Some(line));
        Some(finding.hint(format!("change only {}", permission.what)))
    };
    if edit.change.verb() != "changed" || !edit.is_parsed() || edit.after.syntax_error.is_some() {
        return refuse("cannot be compared with what it was".into(), 1);
    }
    if let Some((item, verb)) = symbol_gained_or_lost(edit) {
        return refuse(format!("{} is {verb}", called(item)), *item.lines.start());
    }
    let [is_call, is_result] = &permission.covers_names();
    let steps = |text| source::logic(edit.path(), text, &Plumbing { is_call, is_result });
    let (old, new) = (steps(edit.change.old_text()), steps(edit.change.new_text()));
    let same = old.iter().zip(&new).take_while(|(old, new)| old.hash == new.hash).count();
    let Step { line, call, .. } = new.get(same).or(old.get(same))?;
    let near = call.as_ref().map(|call| format!(", at `{call}`")).unwrap_or_default();
    refuse(format!("its logic differs from line {line} on{near}"), *line)
}

/// One may get another name, which for an endpoint is its route.
fn symbol_gained_or_lost(edit: &Edit) -> Option<(&Item, &'static str)> {
    let [old, new] = [&edit.before, &edit.after].map(|outline| {
        let items = edit.code(outline).into_iter();
        items.filter(|item| matches!(item.kind, ItemKind::Function(_))).collect::<Vec<_>>()
    });
    let (more, fewer, verb) = match new.len().cmp(&old.len()) {
        Ordering::Equal => return None,
        Ordering::Greater => (new, old, "new"),
        Ordering::Less => (old, new, "gone"),
    };
    let unmatched = more.iter().find(|item| fewer.iter().all(|it| it.names != item.names));
    Some((*unmatched.or(more.last())?, verb))
}
