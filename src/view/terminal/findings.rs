//! Findings and notes.

use super::layout::{capped, section};
use crate::domain::Finding;
use crate::journal::Outcome;
use crate::text::{plain, visible};
use crate::view::{BAD, FAINT, GOOD, Summary, WARY, paint, place};

pub(super) fn findings(summary: &Summary) -> String {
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
        let diff = finding.diff.iter().flat_map(|diff| diff.lines());
        let diff: String = diff.map(|line| format!("    {}\n", diff_line(line))).collect();
        format!(
            "{} {}\n{details}{diff}",
            paint(style, format!("{}:", finding.code)),
            plain(&finding.message)
        )
    };
    let blocks: Vec<_> = capped(summary.findings.iter().map(block).collect()).collect();
    blocks.iter().map(|block| block.trim_end().to_owned() + "\n").collect::<Vec<_>>().join("\n")
}

fn diff_line(line: &str) -> String {
    let style = match line.chars().next() {
        Some('+') => GOOD,
        Some('-') => BAD,
        _ => FAINT,
    };
    paint(style, visible(line))
}

pub(super) fn list_notes(notes: &[Finding]) -> String {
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
