//! `report` on a terminal.

use super::cover::covered;
use super::findings::list_notes;
use super::fix::release_line;
use super::layout::{section, table};
use super::{headline, question, ways_on};
use crate::text::{self, line};
use crate::view::history::{Changeset, FileDiff, History, Mark, Proof, Step};
use crate::view::{FAINT, STRONG, Tone, joined, paint};

pub fn history(history: &History, with_diffs: bool) -> String {
    let summary = history.summary;
    let chapter = |(task, steps): (&str, &[Step])| {
        let steps = steps.iter().map(|it| step(it, with_diffs));
        section(format!("Timeline: {}", line(task)).trim_end_matches(": "), steps)
    };
    let mut sections = vec![
        headline(summary) + &paint(FAINT, history.dateline()) + "\n" + &release_line(summary),
        section("From red to green", history.proofs.iter().map(proof)),
        table(&history.burn_down()),
        summary.covered.as_ref().map(covered).unwrap_or_default(),
    ];
    sections.extend(history.chapters().map(chapter));
    sections.extend([
        section("Changes", history.changes.iter().map(|it| changeset(it, with_diffs))),
        table(&history.cost_by_role()),
        list_notes(&summary.notes),
        question(summary),
        ways_on(summary),
    ]);
    sections.extend(history.tasks.iter().map(|task| self::history(task, with_diffs)));
    joined(sections)
}

fn toned((tone, words): (Tone, impl ToString)) -> String {
    paint(tone.style(), line(&words.to_string()))
}

fn proof(proof: &Proof) -> String {
    let mut rows = vec![format!("{} {}", paint(STRONG, line(&proof.id)), line(&proof.text))];
    for test in &proof.tests {
        rows.push(format!(
            "{} → {}  {}",
            toned(test.before()),
            toned(test.after()),
            line(&test.id)
        ));
        let failure = test.failure.iter().map(|it| text::head(&line(it), 200));
        rows.extend(failure.map(|it| paint(FAINT, format!("  at red: {it}"))));
    }
    rows.join("\n")
}

fn step(step: &Step, with_diffs: bool) -> String {
    let (name, cost) =
        (paint(STRONG, line(&step.name)), paint(FAINT, format!("({})", step.cost())));
    let mut rows = vec![format!("{name} {} {cost}", toned(step.outcome()))];
    for (tone, gate, evidence) in step.evidence() {
        rows.push(format!("{} {:<13} {}", toned((tone, tone.mark())), line(gate), line(evidence)));
    }
    for finding in step.findings() {
        let tone = Tone::of(finding);
        let code = toned((tone, format!("{} {}:", tone.mark(), finding.code)));
        rows.push(format!("{code} {}", text::head(&line(&finding.message), 300)));
    }
    if !step.notes.is_empty() {
        rows.push(paint(FAINT, format!("the agent says: {}", text::head(&line(&step.notes), 300))));
    }
    if with_diffs && !step.findings().is_empty() {
        rows.extend(step.diff.files.iter().flat_map(|it| file(it, true)));
    }
    rows.join("\n")
}

fn changeset(change: &Changeset, with_diffs: bool) -> String {
    let (name, size) =
        (toned((Tone::Wary, &change.name)), paint(FAINT, format!("({})", change.size())));
    let title = format!("{name} {} {size}", line(&change.subject));
    let files = change.files().iter().flat_map(|it| file(it, with_diffs));
    std::iter::once(title).chain(files).collect::<Vec<_>>().join("\n")
}

fn file(file: &FileDiff, with_lines: bool) -> Vec<String> {
    let mut rows = vec![format!("{} {}", file.path, paint(FAINT, file.size()))];
    if with_lines {
        rows.extend(file.lines.iter().map(|line| {
            let style = match line.mark {
                Mark::Added => Tone::Good.style().effects(anstyle::Effects::new()),
                Mark::Removed => Tone::Bad.style().effects(anstyle::Effects::new()),
                Mark::Hunk => FAINT,
                Mark::Same => anstyle::Style::new(),
            };
            format!("  {}", paint(style, &line.text))
        }));
        rows.extend(file.omission().map(|words| paint(FAINT, words)));
    }
    rows
}
