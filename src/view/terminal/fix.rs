//! The bug loop's plan and verdict.

use std::collections::HashSet;

use super::layout::{capped, columns, section};
use super::phases::commit_row;
use crate::document::Language;
use crate::document::tracker::Tracker;
use crate::domain::Bug;
use crate::text::{self, plain};
use crate::view::{Summary, joined, paint};

/// `fix` repeats its phases for each bug, so it shows its commits and its verdict instead.
pub(super) fn release(summary: &Summary) -> String {
    let fixes = summary.commits.iter().filter(|commit| commit.phase != "docs");
    joined(vec![release_line(summary), section("Fixes", capped(fixes.map(commit_row).collect()))])
}

/// Empty for a run with no such verdict.
pub(super) fn release_line(summary: &Summary) -> String {
    summary.release().map(|(tone, words)| paint(tone.style(), words) + "\n").unwrap_or_default()
}

/// What `fix --plan` prints.
pub fn plan(tracker: &Tracker, tally: &str, queue: &[&Bug]) -> String {
    let row = |bug: &Bug| {
        let priority = bug.priority.map_or_else(|| "P?".to_owned(), |it| it.to_string());
        let layer = if bug.layer.is_empty() { "-" } else { &bug.layer };
        let (state, summary) = (Language::English.state(bug.state), bug.summary.replace('\n', " "));
        (bug.id.clone(), format!("{priority}  {layer:<3} {state}: {}", text::head(&summary, 100)))
    };
    let queued: HashSet<_> = queue.iter().map(|bug| &bug.id).collect();
    let held =
        tracker.bugs().iter().filter(|bug| bug.blocks_release() && !queued.contains(&bug.id));
    let counts = (text::count(tracker.bugs().len(), "bug"), queue.len());
    joined(vec![
        format!("{}: {}, {} to work on\n", plain(&tracker.path), counts.0, counts.1),
        section("Open", tally.lines().map(plain)),
        section("Queue", columns(queue.iter().map(|bug| row(bug)).collect())),
        section("Blocking the release, and not queued", columns(held.map(row).collect())),
    ])
}
