//! Code that decides what equals what, and so what its tests' comparisons mean.

use super::Edit;
use super::edit::is_among;
use crate::domain::{Code, Finding};
use crate::syntax::equality::is_equality;
use crate::syntax::{Item, ItemKind};

pub fn is_defined(edits: &[Edit]) -> bool {
    edits.iter().any(|edit| !new_equalities(edit).is_empty())
}

/// Wrong values show the same, but none can be made for most comparisons of objects.
pub fn always_true(edits: &[Edit]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for edit in edits {
        let equates_all =
            |item: &&Item| matches!(&item.kind, ItemKind::Function(it) if it.equates_all);
        findings.extend(new_equalities(edit).into_iter().filter(equates_all).map(|item| {
            let message = format!(
                "`{}` is true for any two values of its type, so no test that compares them can fail",
                item.names.join(".")
            );
            Finding::new(Code::AlwaysEqual, message).at(edit.path(), Some(*item.lines.start()))
        }));
    }
    findings
}

fn new_equalities(edit: &Edit) -> Vec<&Item> {
    let (old, mut new) = (edit.code(&edit.before), edit.code(&edit.after));
    new.retain(|item| item.names.last().is_some_and(|it| is_equality(it)) && !is_among(item, &old));
    new
}
