//! What the guard says to the agent and to the user, and the little that it reads of their words.

use std::collections::BTreeSet;
use std::path::Path;

use super::judging::{Verdict, is_about_the_work};
use super::{Outcome, safe};
use crate::domain::Finding;
use crate::error::Error;
use crate::text::{self, count};

const REFUSED: &str = "the tests were run on the changed files, and the work is not done";
const ACCEPT: &str = "guard accept";
const MOST_LISTED: usize = 5;
const LONGEST_ITEM: usize = 400;

/// It has to open the message, since agents also send a subagent's words and a refusal as prompts.
pub(super) fn is_acceptance(prompt: &str) -> bool {
    let prompt = prompt.trim_start_matches([' ', '\n', '`', '"']).to_lowercase();
    let rest = prompt.strip_prefix(ACCEPT);
    rest.is_some_and(|rest| !rest.starts_with(|it: char| it.is_alphanumeric() || it == '?'))
}

/// Some agents pass the guard's refusal on as a prompt.
pub(super) fn is_refusal(prompt: &str) -> bool {
    prompt.contains(REFUSED)
}

/// The answers to choose from may follow the question, as a list.
pub(super) fn ends_with_a_question(reply: &str) -> bool {
    let asks = |line: &str| line.trim_end_matches(['*', '_', ')', '"']).ends_with(['?', '？', '؟']);
    let is_item = |line: &str| {
        let after_number = line.trim_start_matches(|it: char| it.is_ascii_digit());
        ["- ", "* ", ". ", ") "].iter().any(|mark| after_number.starts_with(mark))
    };
    let mut lines = reply.lines().rev().map(str::trim).filter(|line| !line.is_empty());
    lines.find(|line| asks(line) || !is_item(line)).is_some_and(asks)
}

pub(super) fn line(text: &str) -> String {
    format!("provegreen: {text}.")
}

pub(super) fn refusal(problems: &[Finding]) -> String {
    let mut text = line(REFUSED);
    // A question's own hint names a flag that only `verify` has.
    text += &items(problems, |problem| !problem.is_question());
    text += "\nIf you did not make this change, leave it, say so and stop.";
    if problems.iter().any(Finding::is_question) {
        text += "\nPut these tests and checks back as they were, and make the code satisfy them. \
                 If the user asked for this very change, keep it, say so and stop: they will be \
                 asked to accept it.";
    }
    if !problems.iter().all(Finding::is_question) {
        text += "\nMend what fails. If you cannot, or the user wants it left so, say plainly that \
                 it fails and stop.";
    }
    text
}

pub(super) fn passed(verdict: &Verdict) -> String {
    let failing: Vec<_> =
        verdict.old_failures().map(|note| note.test.as_ref().unwrap_or(&note.message)).collect();
    let notes = verdict.notes.len() - failing.len();
    let parts = [
        Some(verdict.tally.clone()).filter(|tally| !tally.is_empty()),
        (!failing.is_empty()).then(|| format!("still failing: {}", text::list(&failing))),
        (!verdict.not_judged.is_empty())
            .then(|| format!("not judged: {}", safe(&text::list(&verdict.not_judged)))),
        Some(match verdict.proved {
            0 => "no test shows the change".to_owned(),
            proved => format!("{} cannot pass without the change", count(proved, "test")),
        }),
        (notes > 0).then(|| format!("`provegreen status` has {}", count(notes, "note"))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
}

pub(super) fn unchanged(failed: &BTreeSet<String>) -> String {
    match failed.is_empty() {
        true => "no file has changed".to_owned(),
        false => format!("the work was undone, with tests that failed: {}", text::list(failed)),
    }
}

pub(super) fn in_checkout(top: &Path, text: &str) -> String {
    format!("In {}:\n{text}", safe(&top.to_string_lossy()))
}

pub(super) fn left_to(run: &str) -> String {
    line(&format!(
        "this turn is left to the unfinished run {run}, and `provegreen resume` judges it"
    ))
}

/// In a few words, and in full.
pub(super) fn warning(outcome: Outcome, problems: &[Finding]) -> (&'static str, String) {
    let summary = match outcome {
        Outcome::Red => "the turn ended with new tests that fail",
        Outcome::NotJudged => "the changes were not judged, so nothing shows that the tests pass",
        _ => "the turn ended, and this is still wrong",
    };
    let mut text = line(summary) + &items(problems, |problem| !is_about_the_work(problem));
    if outcome == Outcome::LetGo && problems.iter().any(is_about_the_work) {
        text += &format!("\nIf that is what you wanted, reply `{ACCEPT}`.");
    }
    (summary, text)
}

pub(super) fn not_judged(error: &Error) -> String {
    warning(Outcome::NotJudged, &[error.clone().into()]).1
}

pub(super) fn began_late() -> String {
    line(
        "this turn was not judged, since the guard did not see it begin in this checkout. \
         `provegreen verify` judges it, and the guard judges the next",
    )
}

pub(super) fn accepted(paths: &[String], problems: &[Finding]) -> String {
    let files = safe(&text::list(paths));
    let told = match problems.len() {
        0 => String::new(),
        number => format!(", with {}", count(number, "finding")),
    };
    format!("`{ACCEPT}` accepted the changes to {files}{told}")
}

pub(super) fn accepted_elsewhere(paths: &[String]) -> String {
    format!("{} in another conversation", accepted(paths, &[]))
}

pub(super) fn brought_in(paths: &[String]) -> String {
    format!(
        "not judged, because a switch, pull or stash changed them: {}",
        safe(&text::list(paths))
    )
}

fn items(problems: &[Finding], with_hint: impl Fn(&Finding) -> bool) -> String {
    let item = |problem: &Finding| {
        let mut item = text::head(&text::line(&safe(&problem.message)), LONGEST_ITEM);
        if let Some(path) = problem.path.as_ref().filter(|path| !item.contains(*path)) {
            item = format!("{}: {item}", safe(path));
        }
        let hint = problem.hint.split("; `--allow").next().unwrap_or_default();
        match with_hint(problem) && !hint.is_empty() {
            true => format!("\n- {item} ({})", text::line(&safe(hint))),
            false => format!("\n- {item}"),
        }
    };
    let mut items: String = problems.iter().take(MOST_LISTED).map(item).collect();
    if problems.len() > MOST_LISTED {
        items += &format!("\n- and {} more: see `provegreen status`", problems.len() - MOST_LISTED);
    }
    items
}
