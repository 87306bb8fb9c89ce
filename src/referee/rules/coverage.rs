//! Which changed lines and branches the tests never took.

use std::collections::BTreeSet;

use super::{Edit, FileKind, Ruling};
use crate::domain::{Code, Coverage, FileCoverage, Finding};
use crate::syntax::{Item, ItemKind};
use crate::text;

pub fn report(edits: &[Edit], coverage: &Coverage) -> Ruling {
    let files = match coverage {
        Coverage::Measured(files) => files,
        Coverage::Unavailable { why, remedy } => {
            let note =
                Finding::new(Code::CheckUnavailable, format!("coverage was not measured: {why}"));
            return Ruling::new("", [note.hint(remedy)]);
        }
    };
    let (mut lines, mut branches, mut notes) = (Vec::new(), Vec::new(), Vec::new());
    for edit in edits.iter().filter(|edit| edit.kind == FileKind::Source) {
        let (changed, file) = (edit.new_code_lines(), files.get(edit.path()));
        let has_run = file.is_some_and(|it| it.lines.values().any(|hit| *hit));
        if !has_run && (edit.is_illustration() || !can_run(edit)) {
            continue;
        }
        notes.extend(gap(edit.path(), &changed, file));
        let Some(file) = file else { continue };
        lines.extend(changed.iter().filter_map(|line| file.lines.get(line).copied()));
        let forks = file.branches.iter().filter(|(line, _)| changed.contains(line));
        branches.extend(forks.map(|(_, taken)| *taken));
    }
    let shares = [share(&lines, "changed lines"), share(&branches, "branches")];
    Ruling::new(shares.into_iter().flatten().collect::<Vec<_>>().join(", "), notes)
}

/// Not a file that holds only types and signatures.
fn can_run(edit: &Edit) -> bool {
    let runs = |item: &Item| match &item.kind {
        ItemKind::Function(function) => !function.stub || !item.substance.is_empty(),
        ItemKind::Import | ItemKind::Declaration => false,
        ItemKind::Value { .. } | ItemKind::Statement => !item.calls.is_empty(),
    };
    !edit.is_parsed() || edit.after.items.iter().any(runs)
}

fn gap(path: &str, changed: &BTreeSet<u32>, file: Option<&FileCoverage>) -> Option<Finding> {
    let note = |what: String| Finding::new(Code::Uncovered, format!("the new tests {what}"));
    let Some(file) = file else {
        return changed
            .first()
            .map(|_| note(format!("were not seen to load {path}")).at(path, None));
    };
    let missed: Vec<_> =
        changed.iter().filter(|line| file.lines.get(line) == Some(&false)).collect();
    let first = **missed.first()?;
    Some(note(format!("never run line {} of {path}", text::list(&missed))).at(path, Some(first)))
}

fn share(hits: &[bool], what: &str) -> Option<String> {
    let hit = hits.iter().filter(|hit| **hit).count();
    (!hits.is_empty()).then(|| format!("{hit} of {} {what}", hits.len()))
}
