//! The bug loop's plan and verdict.

use std::collections::HashSet;

use super::layout::{capped, columns, section};
use super::phases::commit_row;
use crate::document::Language;
use crate::document::tracker::{Reading, Stretch, Tracker};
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
    let (reports, loose): (Vec<_>, Vec<_>) =
        tracker.unread().iter().partition(|it| it.bug.is_some());
    let unread = loose.into_iter().chain(reports).map(|it| (it.place(), it.opening.clone()));
    let counts = (text::count(tracker.bugs().len(), "bug"), queue.len());
    joined(vec![
        format!("{}: {}, {} to work on\n", plain(&tracker.path), counts.0, counts.1),
        section("Open", tally.lines().map(plain)),
        section("Queue", columns(queue.iter().map(|bug| row(bug)).collect())),
        section("Blocking the release, and not queued", columns(held.map(row).collect())),
        section("How the tracker was read", columns(account(tracker.account()))),
        section(
            "Other text, which an agent reads before a release",
            capped(columns(unread.collect()).collect()),
        ),
    ])
}

/// How many of the tracker's entries were taken for what, and on which lines.
fn account(stretches: &[Stretch]) -> Vec<(String, String)> {
    const READINGS: [(Reading, &str); 5] = [
        (Reading::Bug, "read as bugs"),
        (Reading::Recap, "mention a bug again"),
        (Reading::OtherType, "of another type than bug"),
        (Reading::Title, "titles"),
        (Reading::Unread, "not read as bugs"),
    ];
    let lines = |it: &Stretch| match (it.lines.start(), it.lines.end()) {
        (start, end) if start == end => start.to_string(),
        (start, end) => format!("{start}-{end}"),
    };
    let row = |(reading, words): (Reading, &str)| {
        let alike = stretches.iter().filter(|it| it.reading == reading);
        let count: usize = alike.clone().map(|it| it.count).sum();
        let lines = alike.map(lines).collect::<Vec<_>>().join(", ");
        let noun = if count == 1 { "line" } else { "lines" };
        (count > 0)
            .then(|| (format!("{words}: {count}"), format!("{noun} {}", text::head(&lines, 300))))
    };
    READINGS.into_iter().filter_map(row).collect()
}
