//! Snapshots are judged one by one, since each belongs to another test.

use super::edit::LONGEST_DIFF;
use super::{Case, Edit, FileKind};
use crate::domain::{Code, Finding};
use crate::stack::snapshots::{entries, is_snapshot};
use crate::stack::source;
use crate::text;

/// Whether the edit is to a file of snapshots that is there on both sides.
pub fn is_updated(edit: &Edit) -> bool {
    edit.kind == FileKind::Test
        && is_snapshot(edit.path())
        && edit.change.verb() == "changed"
        && !edit.change.is_opaque()
        && !edit.settings_changed
}

pub fn only_gains_entries(edit: &Edit) -> bool {
    is_updated(edit) && {
        let new = entries(edit.change.new_text());
        entries(edit.change.old_text()).iter().all(|(name, value)| new.get(name) == Some(value))
    }
}

/// The question about snapshots that were brought up to date with the code. `None` if the edit
/// adds one, or changes one that differs from `at_start`: the task's own are its specification.
pub fn follow_the_code(edit: &Edit, at_start: &str) -> Option<Finding> {
    let [start, old, new] = [at_start, edit.change.old_text(), edit.change.new_text()].map(entries);
    let changed: Vec<_> = old.keys().filter(|it| old.get(*it) != new.get(*it)).collect();
    if new.keys().any(|name| !old.contains_key(name))
        || changed.iter().any(|name| start.get(*name) != old.get(*name))
    {
        return None;
    }
    Some(question(edit, changed.into_iter().copied()))
}

/// The tests whose inline snapshots were changed, in their old form. None if anything else was.
pub fn updated_inline(edit: &Edit) -> Vec<Case> {
    let (old, new) = (edit.change.old_text(), edit.change.new_text());
    let is_only_that = edit.kind == FileKind::Test
        && edit.is_parsed()
        && !edit.settings_changed
        && source::differ_only_in_snapshots(edit.path(), old, new);
    let pairs = edit.before.tests.iter().zip(&edit.after.tests);
    let changed = pairs.filter(|(old, new)| is_only_that && old.hash != new.hash);
    changed.map(|(old, _)| edit.case(old)).collect()
}

/// `names` are those of the snapshots, or of their tests.
pub fn question<'n>(edit: &Edit, names: impl Iterator<Item = &'n str>) -> Finding {
    let names = text::list(names.filter(|it| !it.is_empty()).map(|it| format!("`{it}`")));
    let message = format!("{} was updated to what the code now gives: {names}", edit.path());
    let finding = Finding::new(Code::SnapshotChanged, message.trim_end_matches([':', ' ']));
    let diff = Some(text::head(&edit.change.unified(), LONGEST_DIFF));
    Finding { diff, ..finding.at(edit.path(), None) }
}
