//! The closing report and the list of runs.

use std::collections::HashSet;

use super::summary::CallCost;
use super::{BAD, FAINT, GOOD, Listing, STRONG, Summary, WARY, duration, paint, place, spending};
use crate::document::Language;
use crate::document::tracker::Tracker;
use crate::domain::{Bug, Finding, Release, Usage};
use crate::journal::Outcome;
use crate::text::{self, plain};

const MOST_LISTED: usize = 20;

pub fn report(summary: &Summary) -> String {
    if summary.run.is_none() {
        return findings(summary);
    }
    if let Some(tasks) = &summary.tasks {
        return batch(summary, tasks);
    }
    // A host's turn is one step of many; the whole story comes at the end.
    let is_told = summary.next.is_empty() && !summary.aborted;
    let history = if is_told && summary.standing.is_some() {
        vec![release(summary), list_notes(&summary.notes)]
    } else if is_told {
        vec![
            phases(summary),
            calls(summary),
            criteria(summary),
            proved(summary),
            list_notes(&summary.notes),
        ]
    } else if summary.aborted {
        vec![list_notes(&summary.notes)]
    } else {
        Vec::new()
    };
    joined([vec![headline(summary)], history, vec![question(summary), ways_on(summary)]].concat())
}

/// Why the run stopped, and what it asks.
pub fn question(summary: &Summary) -> String {
    let question = summary.question.as_deref().map(|question| plain(question) + "\n");
    joined(vec![findings(summary), question.unwrap_or_default()])
}

fn joined(mut sections: Vec<String>) -> String {
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

/// A line for each task, then what the unfinished ones need.
fn batch(summary: &Summary, tasks: &[Summary]) -> String {
    let is_step =
        |task: &&Summary| task.aborted || task.status == Outcome::Done && task.commits.is_empty();
    let row = |task: &Summary| {
        let facts = [text::count(task.commits.len(), "commit"), spending(&task.usage.spent)];
        let facts: Vec<_> = facts.into_iter().filter(|fact| !fact.is_empty()).collect();
        let name = format!(
            "{} {}",
            task.run.as_deref().unwrap_or_default(),
            text::head(task.title.as_deref().unwrap_or_default(), 50)
        );
        (name, format!("{}; {}", task.status.name(), facts.join("; ")))
    };
    let rows = columns(tasks.iter().filter(|task| !is_step(task)).map(row).collect());
    let notes = tasks.iter().filter(|task| !is_step(task)).flat_map(|task| task.notes.clone());
    let hint = paint(
        FAINT,
        "`provegreen status RUN` shows one task's report, and `resume RUN` goes on with it alone.",
    ) + "\n";
    joined(vec![
        headline(summary),
        section("Tasks", rows) + &hint,
        list_notes(&notes.collect::<Vec<_>>()),
        question(summary),
        ways_on(summary),
    ])
}

/// Each call of a run in which several roles share a phase.
fn calls(summary: &Summary) -> String {
    let row = |call: &CallCost| {
        let facts = [
            duration(call.millis),
            format!("prompt of {} bytes", call.prompt_bytes),
            spending(&call.usage),
        ];
        let facts: Vec<_> = facts.into_iter().filter(|fact| !fact.is_empty()).collect();
        (
            format!("{} {}", call.role, call.attempt),
            if call.finished { facts.join("; ") } else { "broke off".into() },
        )
    };
    let shown = summary.calls.iter().filter(|_| summary.command.as_deref() != Some("tdd"));
    section("Calls", columns(shown.map(row).collect()))
}

fn headline(summary: &Summary) -> String {
    let (style, word) = match summary.status {
        Outcome::Done if summary.aborted => (WARY, "Aborted"),
        Outcome::Done => (GOOD, "Done"),
        Outcome::Refused => (BAD, "Refused"),
        Outcome::Waiting => (WARY, "Waiting"),
        Outcome::Interrupted => (WARY, "Unfinished"),
        Outcome::BadInput | Outcome::Broken => (BAD, "Stopped"),
    };
    let what = [&summary.command, &summary.title]
        .into_iter()
        .flatten()
        .cloned()
        .collect::<Vec<_>>()
        .join(" ");
    let landed = match &summary.branch {
        Some(branch) => {
            format!("; {} landed on {branch}", text::count(summary.commits.len(), "commit"))
        }
        None if summary.proved.is_some() || !summary.next.is_empty() => String::new(),
        None => "; nothing has landed".to_owned(),
    };
    let run = paint(FAINT, format!("(run {})", summary.run.as_deref().unwrap_or_default()));
    format!(
        "{} {}{landed} {run}\n",
        paint(style, format!("{word}:")),
        plain(&text::head(what.trim(), 80))
    )
}

/// Each phase's commit, the gates of its last attempt, and what it cost.
fn phases(summary: &Summary) -> String {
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
        let commit =
            commit.map(|it| format!("  {} {}", paint(WARY, it.sha.short()), plain(&it.subject)));
        out += &format!("{}{}\n", paint(STRONG, name), commit.unwrap_or_default());
        if let Some(last) = summary.attempts.iter().rfind(|attempt| attempt.phase == *name) {
            for gate in &last.passed {
                out += &format!(
                    "  {} {:<13} {}\n",
                    paint(GOOD, "✓"),
                    gate.gate,
                    plain(&gate.evidence)
                );
            }
            let mut failed: Vec<_> =
                last.findings.iter().filter_map(|finding| finding.gate.as_ref()).collect();
            failed.dedup();
            out.extend(failed.iter().map(|gate| format!("  {} {gate}\n", paint(BAD, "✗"))));
        }
        for review in summary.reviews.last().iter().filter(|_| name == "review") {
            for check in &review.checks {
                let mark =
                    if check.passed == Some(true) { paint(GOOD, "✓") } else { paint(WARY, "!") };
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

/// `fix` repeats its phases for each bug, so it shows its commits and its verdict instead.
fn release(summary: &Summary) -> String {
    let fixes = summary.commits.iter().filter(|commit| commit.phase != "docs");
    let fixes = fixes.map(|it| format!("{} {}", paint(WARY, it.sha.short()), plain(&it.subject)));
    let verdict = summary.standing.iter().filter(|it| it.rounds > 0).map(|standing| {
        let word = match standing.release {
            Release::Ready => paint(GOOD, "ready"),
            Release::Blocked => paint(BAD, "blocked"),
        };
        format!("{} {word} in round {}\n", paint(STRONG, "Release:"), standing.rounds)
    });
    verdict.chain([section("Fixes", capped(fixes.collect()))]).collect()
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
    let sections = [
        format!("{}: {}, {} to work on\n", plain(&tracker.path), counts.0, counts.1),
        section("Open", tally.lines().map(plain)),
        section("Queue", columns(queue.iter().map(|bug| row(bug)).collect())),
        section("Blocking the release, and not queued", columns(held.map(row).collect())),
    ];
    sections.into_iter().filter(|section| !section.is_empty()).collect::<Vec<_>>().join("\n")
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

fn section(title: &str, rows: impl Iterator<Item = String>) -> String {
    let rows: String = rows.map(|row| format!("  {}\n", row.replace('\n', "\n    "))).collect();
    if rows.is_empty() { rows } else { format!("{}\n{rows}", paint(STRONG, title)) }
}

fn columns(rows: Vec<(String, String)>) -> impl Iterator<Item = String> {
    let width = rows.iter().map(|(left, _)| left.chars().count()).max().unwrap_or(0);
    rows.into_iter()
        .map(move |(left, right)| format!("{:<width$}  {}", plain(&left), plain(&right)))
}

fn criteria(summary: &Summary) -> String {
    let rows = summary.criteria.iter().map(|criterion| {
        let proof = criterion.untestable.as_ref().map(|why| format!("no test: {why}"));
        (criterion.id.clone(), proof.unwrap_or_else(|| text::list(&criterion.tests)))
    });
    section("Criteria", columns(rows.collect()))
}

fn proved(summary: &Summary) -> String {
    section(
        "Tests that prove the change",
        capped(summary.proved.iter().flatten().map(|test| plain(test)).collect()),
    )
}

fn capped(mut rows: Vec<String>) -> impl Iterator<Item = String> {
    let rest = rows.split_off(rows.len().min(MOST_LISTED)).len();
    rows.into_iter().chain((rest > 0).then(|| format!("and {rest} more; `--json` lists them all")))
}

fn list_notes(notes: &[Finding]) -> String {
    let row = |note: &Finding| {
        let place = place(note)
            .filter(|_| note.path.as_ref().is_some_and(|path| !note.message.contains(path)));
        let place = place.map(|place| format!(" ({place})")).unwrap_or_default();
        let hint = if note.hint.is_empty() {
            String::new()
        } else {
            format!("\n{}", paint(FAINT, &note.hint))
        };
        format!(
            "{} {}{hint}",
            paint(WARY, format!("{}:", note.code)),
            plain(&(note.message.clone() + &place))
        )
    };
    section("Notes", capped(notes.iter().map(row).collect()))
}

fn findings(summary: &Summary) -> String {
    let style = if summary.status == Outcome::Waiting { WARY } else { BAD };
    let block = |finding: &Finding| {
        let gate = [&finding.phase, &finding.gate]
            .into_iter()
            .flatten()
            .cloned()
            .collect::<Vec<_>>()
            .join(", ");
        let assertion = finding.failure.as_ref().map(|failure| failure.assertion.clone());
        let values = finding
            .failure
            .as_ref()
            .map(|it| it.summary())
            .filter(|it| !finding.message.contains(it));
        let details = [
            (if finding.gate.is_some() { "gate" } else { "phase" }, Some(gate)),
            ("file", place(finding)),
            ("test", finding.test.clone()),
            ("check", assertion),
            ("result", values),
            ("commit", finding.commit.as_ref().map(|commit| commit.short().to_owned())),
            ("hint", Some(finding.hint.clone())),
        ];
        let details = details
            .into_iter()
            .filter_map(|(name, value)| Some((name, value.filter(|it| !it.is_empty())?)));
        let details: String = details
            .map(|(name, value)| {
                format!(
                    "  {} {}\n",
                    paint(FAINT, format!("{name:>6}")),
                    plain(&value).replace('\n', "\n         ")
                )
            })
            .collect();
        format!(
            "{} {}\n{details}",
            paint(style, format!("{}:", finding.code)),
            plain(&finding.message)
        )
    };
    let blocks: Vec<_> = capped(summary.findings.iter().map(block).collect()).collect();
    blocks.iter().map(|block| block.trim_end().to_owned() + "\n").collect::<Vec<_>>().join("\n")
}

fn ways_on(summary: &Summary) -> String {
    let mut rows: Vec<_> =
        summary.ways_on.iter().map(|way| (way.command.clone(), way.effect.clone())).collect();
    if let (Some(first), Some(last)) = (summary.commits.first(), summary.commits.last()) {
        rows.push((
            format!("git log -p {}^..{}", first.sha.short(), last.sha.short()),
            "read the commits".into(),
        ));
    }
    if let Some(commit) = summary
        .findings
        .iter()
        .find_map(|it| it.commit.as_ref())
        .filter(|_| summary.proved.is_none())
    {
        rows.insert(0, (format!("git show {}", commit.short()), "read the attempt".into()));
    }
    let record = summary.record.iter().filter(|_| summary.next.is_empty());
    let record = record.map(|folder| {
        paint(FAINT, format!("Prompts, patches and logs are in {}", folder.display()))
    });
    section("Next", columns(rows)) + &record.map(|line| line + "\n").collect::<String>()
}

pub fn runs(runs: &[Listing]) -> String {
    if runs.is_empty() {
        return "No runs here yet. `provegreen tdd STORY --agent AGENT` starts one.\n".into();
    }
    let line = |run: &Listing| {
        let style = if run.state == "done" {
            GOOD
        } else if run.resumable {
            WARY
        } else {
            FAINT
        };
        let (state, started) =
            (paint(style, format!("{:<11}", run.state)), run.started.strftime("%F %RZ"));
        format!(
            "{}  {started}  {state}  {} {}\n",
            run.run,
            run.command,
            plain(&text::head(&run.title, 60)).replace('\n', " ")
        )
    };
    runs.iter().map(line).collect()
}
