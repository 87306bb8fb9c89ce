//! The closing report on a terminal: which sections a run gets, its headline, and the suggested
//! commands.

mod cover;
mod findings;
mod fix;
mod guard;
mod history;
mod install;
mod layout;
mod phases;
mod pruned;
mod runs;
mod setup;
mod verify;

pub use fix::plan;
pub use guard::guard;
pub use history::history;
pub use install::installation;
pub use pruned::pruned;
pub use runs::runs;
pub use setup::{diagnoses, survey};

use super::{FAINT, Summary, joined, paint};
use crate::text::plain;
use findings::{findings, list_notes};
use fix::release;
use layout::{columns, section};
use phases::{calls, commits, criteria, mutants, phases};
use runs::batch;

pub fn report(summary: &Summary) -> String {
    if summary.run.is_none() {
        return findings(summary);
    }
    if let Some(tasks) = &summary.tasks {
        return batch(summary, tasks);
    }
    if summary.command.as_deref() == Some("verify") && !summary.aborted {
        return verify::report(summary);
    }
    // A host's turn is one step of many; the whole story comes at the end.
    let is_told = summary.next.is_empty() && !summary.aborted;
    let history = if is_told && summary.standing.is_some() {
        vec![release(summary), list_notes(&summary.notes)]
    } else if let Some(result) = summary.covered.as_ref().filter(|_| is_told) {
        vec![commits(summary), calls(summary), cover::covered(result), list_notes(&summary.notes)]
    } else if is_told {
        vec![
            phases(summary),
            calls(summary),
            criteria(summary),
            mutants(summary),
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

fn headline(summary: &Summary) -> String {
    let (tone, word) = summary.verdict();
    let run = paint(FAINT, format!("(run {})", summary.run.as_deref().unwrap_or_default()));
    let (verdict, landing) = (paint(tone.style(), format!("{word}:")), summary.landing());
    format!("{verdict} {}{landing} {run}\n", summary.subject())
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
