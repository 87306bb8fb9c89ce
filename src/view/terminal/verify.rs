//! The report of `verify`: its verdict, what to do, and then the evidence.

use super::findings::{findings, list_notes};
use super::layout::{columns, section};
use super::phases::{phases, proved};
use crate::text::plain;
use crate::view::{FAINT, Summary, joined, paint};

pub(super) fn report(summary: &Summary) -> String {
    let (tone, word, reason) = summary.sentence();
    let verdict = format!("{} {}\n", paint(tone.style(), format!("{word}:")), plain(&reason));
    let record =
        summary.record.as_ref().map(|folder| format!("; logs are in {}", folder.display()));
    let (subject, run) = (summary.subject(), summary.run.as_deref().unwrap_or_default());
    let footer = paint(FAINT, format!("{subject}, run {run}{}", record.unwrap_or_default()));
    joined([
        verdict,
        what_to_do(summary),
        findings(summary),
        phases(summary),
        proved(summary),
        list_notes(&summary.notes),
        footer + "\n",
    ])
}

fn what_to_do(summary: &Summary) -> String {
    let advice = summary.question.iter().cloned().chain(summary.advice()).map(|it| plain(&it));
    let ways = summary.ways_on.iter().map(|way| (way.command.clone(), way.effect.clone()));
    section("What to do", advice.chain(columns(ways.collect())))
}
