//! `report` as Markdown.

use super::escape::{cell, code, escape, fenced, prose};
use super::{finding, joined, list, ways_on};
use crate::text;
use crate::view::history::{Changeset, FileDiff, History, Proof, Step, Table};

pub fn history(history: &History) -> String {
    joined(history.runs().map(run))
}

fn run(history: &History) -> String {
    let summary = history.summary;
    let (id, landing) =
        (code(summary.run.as_deref().unwrap_or_default()), escape(&summary.landing()));
    let release = summary.release().map(|(_, words)| format!("**{words}**\n"));
    let mut sections = vec![
        format!("## {}: {}\n", summary.verdict().1, code(&summary.subject())),
        format!("Run {id}{landing}. {}.\n", history.dateline()),
        release.unwrap_or_default(),
        list("Why it stopped", summary.findings.iter().map(finding).collect()),
        ways_on(summary),
        section("From red to green", history.proofs.iter().map(proof).collect()),
        table(&history.burn_down()),
    ];
    sections.extend(history.cover().iter().map(table));
    sections.extend(history.chapters().map(|(task, steps)| {
        section(
            format!("Timeline: {}", code(task)).trim_end_matches(": "),
            joined(steps.iter().map(step)),
        )
    }));
    sections.extend([
        section("Changes", joined(history.changes.iter().map(changeset))),
        table(&history.cost_by_role()),
        list("Notes", summary.notes.iter().map(finding).collect()),
    ]);
    joined(sections)
}

fn section(title: &str, body: String) -> String {
    if body.is_empty() { body } else { format!("### {title}\n\n{body}") }
}

fn proof(proof: &Proof) -> String {
    let mut out = format!("- **{}** {}\n", escape(&proof.id), prose(&proof.text));
    for test in &proof.tests {
        let failure = test.failure.as_ref().map(|it| format!(", at red {}", code(it)));
        let (before, after) = (test.before().1, test.after().1);
        out += &format!(
            "  - {before} → **{after}**: {}{}\n",
            code(&test.id),
            failure.unwrap_or_default()
        );
    }
    out
}

fn step(step: &Step) -> String {
    let (name, outcome) = (escape(&step.name), escape(&step.outcome().1));
    let mut rows = String::new();
    for (tone, gate, evidence) in step.evidence() {
        rows += &format!("- {} {}: {}\n", tone.mark(), escape(gate), prose(evidence));
    }
    rows.extend(step.findings().iter().map(|it| format!("- ✗ {}\n", finding(it))));
    if !step.notes.is_empty() {
        rows += &format!("- The agent says: {}\n", escape(&text::head(&step.notes, 600)));
    }
    let refused = if step.findings().is_empty() { &[][..] } else { &step.diff.files };
    joined([format!("**{name}**: {outcome} ({})\n", escape(&step.cost())), rows, diff(refused)])
}

fn changeset(change: &Changeset) -> String {
    let title = format!("{} {} ({})\n", code(&change.name), escape(&change.subject), change.size());
    joined([title, diff(change.files())])
}

fn diff(files: &[FileDiff]) -> String {
    let mut body = String::new();
    for file in files {
        body += &format!("=== {} ({})\n", file.path, file.size());
        body.extend(file.lines.iter().map(|line| format!("{}\n", line.text)));
        body.extend(file.omission().map(|words| format!("… {words}\n")));
    }
    if body.is_empty() {
        return body;
    }
    format!("<details><summary>Diff</summary>\n\n{}\n</details>\n", fenced("diff", &body))
}

fn table(table: &Table) -> String {
    if table.rows.is_empty() {
        return String::new();
    }
    let row = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let head = row(table.head.iter().map(|name| escape(name)).collect());
    let rows = table.rows.iter().map(|cells| row(cells.iter().map(|it| cell(it)).collect()));
    let rule = format!("|{}\n", "---|".repeat(table.head.len()));
    section(table.title, [head, rule].into_iter().chain(rows).collect())
}
