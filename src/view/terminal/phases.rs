//! What a run did: its phases, its calls, and what its tests prove.

use super::layout::{capped, columns, section};
use crate::domain::{Commit, Usage};
use crate::text::{self, plain};
use crate::view::summary::CallCost;
use crate::view::{FAINT, STRONG, Summary, Tone, WARY, delegation, duration, paint, spending};

/// Each phase's commit, the gates of its last attempt, and what it cost.
pub(super) fn phases(summary: &Summary) -> String {
    let mut names = Vec::<&String>::new();
    let called = summary.calls.iter().map(|call| &call.phase);
    // A person's own red has a commit and no call.
    let uncalled = summary
        .commits
        .first()
        .map(|it| &it.phase)
        .filter(|phase| !called.clone().any(|it| it == *phase));
    for name in
        uncalled.into_iter().chain(called).chain(summary.attempts.iter().map(|it| &it.phase))
    {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    let mut out = String::new();
    for name in names {
        let commit = summary.commits.iter().find(|commit| commit.phase == *name);
        let commit = commit.map(|it| format!("  {}", commit_row(it)));
        out += &format!("{}{}\n", paint(STRONG, name), commit.unwrap_or_default());
        if let Some(last) = summary.attempts.iter().rfind(|attempt| attempt.phase == *name) {
            for gate in &last.passed {
                out += &format!(
                    "  {} {:<13} {}\n",
                    mark(Tone::Good),
                    gate.gate,
                    plain(&gate.evidence)
                );
            }
            let mut failed: Vec<_> =
                last.findings.iter().filter_map(|finding| finding.gate.as_ref()).collect();
            failed.dedup();
            out.extend(failed.iter().map(|gate| format!("  {} {gate}\n", mark(Tone::Bad))));
        }
        for review in summary.reviews.last().iter().filter(|_| name == "review") {
            for check in &review.checks {
                let mark = mark(Tone::of_check(check.passed));
                out += &format!(
                    "  {mark} {:<13} {}\n",
                    plain(&check.name),
                    plain(&check.detail).replace('\n', "\n    ")
                );
            }
            let verdicts = text::list(summary.reviews.iter().map(|review| &review.verdict));
            out += &format!("  → {:<13} {}\n", "verdict", plain(&verdicts));
        }
        out.extend(cost_of(summary, name).map(|cost| format!("    {}\n", paint(FAINT, cost))));
    }
    out
}

/// For a run whose phases repeat for each of its targets.
pub(super) fn commits(summary: &Summary) -> String {
    section("Commits", summary.commits.iter().map(commit_row))
}

pub(super) fn commit_row(commit: &Commit) -> String {
    format!("{} {}", paint(WARY, commit.sha.short()), plain(&commit.subject))
}

fn mark(tone: Tone) -> String {
    paint(tone.style(), tone.mark())
}

fn cost_of(summary: &Summary, phase: &str) -> Option<String> {
    let calls: Vec<_> = summary.calls.iter().filter(|call| call.phase == phase).collect();
    let referee: u64 =
        summary.attempts.iter().filter(|it| it.phase == phase).map(|it| it.millis).sum();
    let mut usage = Usage::default();
    calls.iter().for_each(|call| usage += call.usage);
    let agents = format!(
        "{} in {}",
        text::count(calls.len(), "call"),
        duration(calls.iter().map(|call| call.millis).sum())
    );
    let parts = [
        (!calls.is_empty()).then_some(agents),
        (referee > 0).then(|| format!("gates in {}", duration(referee))),
        Some(spending(&usage)),
    ];
    let parts: Vec<_> = parts.into_iter().flatten().filter(|part| !part.is_empty()).collect();
    (!parts.is_empty()).then(|| parts.join("; "))
}

/// Each call of a run in which several roles share a phase.
pub(super) fn calls(summary: &Summary) -> String {
    let row = |call: &CallCost| {
        let facts = [
            format!("at {}, for {}", duration(call.started_millis), duration(call.millis)),
            delegation(call),
            format!("prompt of {} bytes", call.prompt_bytes),
            spending(&call.usage),
        ];
        let facts: Vec<_> = facts.into_iter().filter(|fact| !fact.is_empty()).collect();
        (
            call.share.iter().fold(format!("{} {}", call.role, call.attempt), |name, share| {
                format!("{name}.{share}")
            }),
            if call.finished { facts.join("; ") } else { "broke off".into() },
        )
    };
    let is_tdd = summary.command.as_deref() == Some("tdd");
    let shown = summary.calls.iter().filter(|call| !is_tdd || call.subagent.is_some());
    section("Calls", columns(shown.map(row).collect()))
}

pub(super) fn criteria(summary: &Summary) -> String {
    let rows = summary.criteria.iter().map(|criterion| {
        let proof = criterion.untestable.as_ref().map(|why| format!("no test: {why}"));
        (criterion.id.clone(), proof.unwrap_or_else(|| text::list(&criterion.tests)))
    });
    section("Criteria", columns(rows.collect()))
}

pub(super) fn mutants(summary: &Summary) -> String {
    section("Mutants of the changed lines", summary.mutants.iter().map(ToString::to_string))
}

pub(super) fn proved(summary: &Summary) -> String {
    section(
        "Tests that prove the change",
        capped(summary.proved.iter().flatten().map(|test| plain(test)).collect()),
    )
}
