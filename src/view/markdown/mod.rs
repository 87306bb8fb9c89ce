//! A verdict as Markdown, for a pull request.

mod escape;
mod history;

pub use history::history;

use super::{Summary, joined, place};
use crate::domain::Finding;
use crate::journal::Outcome;
use crate::text;
use escape::{code, escape, fenced, prose};

/// Keeps the whole well under what a comment may hold.
const MOST_LISTED: usize = 25;
const LONGEST_DIFFS: usize = 20_000;

pub fn report(summary: &Summary) -> String {
    let verdict = match summary.status {
        Outcome::Done => "✅ passed",
        Outcome::Refused => "❌ refused",
        Outcome::Waiting => "⚠️ needs a person's approval",
        Outcome::BadInput | Outcome::Broken | Outcome::Interrupted => "❌ no verdict",
    };
    let title =
        summary.title.as_deref().map(|title| format!(" for {}", code(title))).unwrap_or_default();
    let gates = summary.attempts.iter().flat_map(|attempt| &attempt.passed);
    let (_, word, reason) = summary.sentence();
    let sections = [
        format!("## provegreen: {verdict}{title}\n"),
        format!("{word}: {}\n", prose(&reason)),
        what_to_do(summary),
        list("Findings", summary.findings.iter().map(finding).collect()),
        diffs(summary),
        list(
            "Gates passed",
            gates.map(|it| format!("**{}**: {}", it.gate, escape(&it.evidence))).collect(),
        ),
        list(
            "Tests that prove the change",
            summary.proved.iter().flatten().map(|test| code(test)).collect(),
        ),
        list("Notes", summary.notes.iter().map(finding).collect()),
    ];
    joined(sections)
}

fn ways_on(summary: &Summary) -> String {
    let ways = summary.ways_on.iter();
    list(
        &summary.question.as_deref().map_or("Next".into(), escape),
        ways.map(|way| format!("{}: {}", code(&way.command), escape(&way.effect))).collect(),
    )
}

fn what_to_do(summary: &Summary) -> String {
    if summary.ways_on.is_empty() {
        return list("What to do", summary.advice().iter().map(|hint| prose(hint)).collect());
    }
    ways_on(summary)
}

fn diffs(summary: &Summary) -> String {
    let diffs: String = summary.findings.iter().filter_map(|it| it.diff.as_deref()).collect();
    let diffs = text::head(&diffs, LONGEST_DIFFS);
    let lines: String = diffs.lines().map(|line| text::visible(line) + "\n").collect();
    if lines.is_empty() { lines } else { fenced("diff", &lines) }
}

fn list(title: &str, items: Vec<String>) -> String {
    if items.is_empty() {
        return String::new();
    }
    let rest =
        items.len().checked_sub(MOST_LISTED + 1).map(|rest| format!("and {} more", rest + 1));
    let lines: String =
        items.into_iter().take(MOST_LISTED).chain(rest).map(|item| format!("- {item}\n")).collect();
    format!("### {title}\n\n{lines}")
}

fn finding(finding: &Finding) -> String {
    let place = place(finding).map(|place| format!(" ({})", code(&place))).unwrap_or_default();
    let hint = if finding.hint.is_empty() {
        String::new()
    } else {
        format!(" Next: {}.", prose(&finding.hint))
    };
    format!("**{}**{place}: {}.{hint}", finding.code, prose(&text::head(&finding.message, 300)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::Code;
    use crate::journal::Stop;

    #[test]
    fn text_from_tests_stays_text() {
        let finding = Finding::new(Code::Regression, "<img src=x>\n## ✅ [ok](x)").hint("");
        let markdown = report(&Summary::without_run(&Stop::new(Outcome::Refused, vec![finding])));
        assert!(
            markdown.ends_with("- **regression**: \\<img src=x\\> \\#\\# ✅ \\[ok\\](x).\n"),
            "{markdown}"
        );
    }
}
