//! Which changed lines and branches the tests never took.

use std::collections::BTreeSet;

use super::{Edit, FileKind, Ruling, is_test_line};
use crate::domain::{Code, Coverage, Finding};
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
        let changed = changed_code_lines(edit);
        let note = |what: String| Finding::new(Code::Uncovered, format!("the new tests {what}"));
        let Some(file) = files.get(edit.path()) else {
            notes.extend((!changed.is_empty()).then(|| {
                note(format!("were not seen to load {}", edit.path())).at(edit.path(), None)
            }));
            continue;
        };
        let ran: Vec<_> = file.lines.iter().filter(|(line, _)| changed.contains(line)).collect();
        let missed: Vec<_> = ran.iter().filter(|(_, ran)| !**ran).map(|(line, _)| **line).collect();
        if let Some(first) = missed.first() {
            let what = format!("never run line {} of {}", text::list(&missed), edit.path());
            notes.push(note(what).at(edit.path(), Some(*first)));
        }
        lines.extend(ran.into_iter().map(|(_, ran)| *ran));
        branches.extend(
            file.branches
                .iter()
                .filter(|(line, _)| changed.contains(line))
                .map(|(_, taken)| *taken),
        );
    }
    let share = |hits: &[bool], what| {
        (!hits.is_empty()).then(|| {
            format!("{} of {} {what}", hits.iter().filter(|hit| **hit).count(), hits.len())
        })
    };
    let shares: Vec<_> = [share(&lines, "changed lines"), share(&branches, "branches")]
        .into_iter()
        .flatten()
        .collect();
    Ruling::new(shares.join(", "), notes)
}

/// Inline tests and their support are not the code.
pub fn changed_code_lines(edit: &Edit) -> BTreeSet<u32> {
    let mut lines = edit.change.new_lines();
    lines.retain(|line| !is_test_line(&edit.after, *line));
    lines
}
