//! A mark such as `.only` switches all other tests off. That is one fault, however many they are.

use super::Edit;
use crate::domain::{Code, Finding};
use crate::text;

/// The marks that the change adds: each with its file and line.
fn added(edits: &[Edit]) -> impl Iterator<Item = (&str, u32, &str)> {
    edits.iter().flat_map(|edit| {
        let new = edit.after.focused.iter().skip(edit.before.focused.len());
        new.map(|(line, mark)| (edit.path(), *line, mark.as_str()))
    })
}

pub(super) fn left_in(edits: &[Edit]) -> impl Iterator<Item = Finding> {
    added(edits).map(|(path, line, mark)| {
        let message = format!("`{mark}` in {path} keeps other tests from running");
        Finding::new(Code::InvalidTest, message).at(path, Some(line)).hint("remove that mark")
    })
}

/// Puts one finding, which names the mark, in place of those that `is_skipped` picks.
pub(super) fn explain(
    findings: &mut Vec<Finding>,
    edits: &[Edit],
    is_skipped: impl Fn(&Finding) -> bool,
) {
    let Some((path, line, mark)) = added(edits).next() else { return };
    let skipped: Vec<_> = findings.extract_if(.., |it| is_skipped(it)).collect();
    if !skipped.is_empty() {
        let message = format!(
            "`{mark}` in {path} keeps {} from running: {}",
            text::count(skipped.len(), "old test"),
            text::list(skipped.iter().filter_map(|it| it.test.as_ref()))
        );
        let finding = Finding::new(Code::OldTestLost, message).at(path, Some(line));
        findings.insert(0, finding.hint("remove that mark"));
    }
}
