//! `fix --describe`: one bug in a person's words, fixed alone or filed in the tracker first.

use serde::{Deserialize, Serialize};

use super::roles::{self, CANNOT_REPRODUCE, FIX, REPRODUCE};
use super::store::LedgerStore;
use crate::agent::Brief;
use crate::document::tracker::NewBug;
use crate::domain::{Bug, Code, Finding, Priority, Report, Task};
use crate::error::{Error, Result};
use crate::journal::{Event, Stop};
use crate::phase::{Attempts, Conclusion, Setback};
use crate::session::{Flow, Session, TaskState};
use crate::text;
use crate::workflow::phases::round_name;
use crate::workflow::{begin, survivors};

const LONGEST_SUMMARY: usize = 200;
const LONGEST_NOTES: usize = 1500;
const LONGEST_TEXT: usize = 12_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Description {
    words: String,
    trace: String,
}

impl Description {
    pub fn new(words: &str, trace: Option<&str>) -> Result<Self> {
        let words = both_ends(words, LONGEST_TEXT);
        if words.is_empty() {
            let hint =
                "say what goes wrong: provegreen fix --describe \"the total is 0 for two items\"";
            return Err(Error::bad_input("the description is empty", hint));
        }
        Ok(Self { words, trace: both_ends(trace.unwrap_or_default(), LONGEST_TEXT) })
    }

    /// The first line, without the marks that a report's title begins with.
    pub fn summary(&self) -> String {
        let line = text::line(self.words.lines().next().unwrap_or_default());
        let bare = ["# ", "[bug]:", "[bug]", "bug:"].iter().fold(line.as_str(), |line, mark| {
            let start = line.get(..mark.len()).filter(|start| start.eq_ignore_ascii_case(mark));
            line[start.map_or(0, str::len)..].trim_start()
        });
        text::head(if bare.is_empty() { &line } else { bare }, LONGEST_SUMMARY)
    }

    pub(super) fn text(&self) -> String {
        format!("{}\n\n{}", self.words, self.trace).trim_end().to_owned()
    }

    fn after_summary(&self, text: &str) -> String {
        both_ends(text.split_once(&self.summary()).map_or(text, |(_, rest)| rest), LONGEST_NOTES)
    }

    /// Returns the bug's id. An open bug in the same words is this one.
    pub(super) fn file(&self, store: &mut LedgerStore) -> Flow<String> {
        let (summary, ledger) = (self.summary(), &store.ledger);
        let is_this = |bug: &&Bug| {
            // A tracker without a column for notes has them after the summary.
            let notes = format!("{summary} ({}", origin(store));
            !bug.state.is_settled() && (bug.summary == summary || bug.summary.starts_with(&notes))
        };
        if let Some(bug) = ledger.tracker.bugs().iter().find(is_this) {
            return Ok(bug.id.clone());
        }
        let (rest, id) = (self.after_summary(&self.text()), ledger.next_id(&[]));
        let bug = NewBug {
            id: id.clone(),
            notes: format!("{}: {rest}", origin(store)).trim_end_matches([':', ' ']).to_owned(),
            summary,
            test: String::new(),
            failure: String::new(),
            module: String::new(),
            priority: Priority::P1,
            layer: String::new(),
        };
        let message = format!("the bug is {id} in {}", ledger.paths.tracker);
        store.write(&format!("file {id}"), move |ledger, stamp| ledger.file(&bug, stamp))?;
        store.note(Finding::new(Code::BugFiled, message))?;
        Ok(id)
    }
}

fn origin(store: &LedgerStore) -> &'static str {
    store.ledger.tracker.language.pick("reported", "人工报告")
}

/// A traceback has its cause at one end or the other, depending on the language.
fn both_ends(text: &str, limit: usize) -> String {
    let text = text::plain(text);
    match text.trim() {
        text if text.len() <= limit => text.to_owned(),
        text => format!("{}\n{}", text::head(text, limit / 2), text::tail(text, limit / 2)),
    }
}

/// A described bug that is not filed anywhere.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SingleBug {
    pub description: Description,
    /// The product definition's file.
    pub product: Option<String>,
    /// What is wrong with the project's tracker, if there is one.
    pub tracker_fault: Option<String>,
}

/// Ends with two commits: the failing test, and the fix.
pub fn fix_single_bug(session: &Session, bug: &SingleBug) -> Flow<TaskState> {
    let not_filed = bug.tracker_fault.iter().map(|fault| {
        Event::Noted(Finding::new(Code::BugNotFiled, format!("the bug is not filed: {fault}")))
    });
    session.journal.emit_once("not-filed", not_filed.collect())?;
    let (title, text) = (bug.description.summary(), bug.description.text());
    let report = bug.description.after_summary(&bug.description.words);
    // Only a task with an id is taken to say what is wanted, and so gets an exam.
    let task = Task { id: "bug".into(), title, text, report, ..Task::default() };
    let start = begin(session, task, Vec::from_iter(bug.product.clone()))?;
    start.note_old_failures(session, "start")?;
    let promises = session.repo().read(&start.tree, &start.protected)?.pop().unwrap_or_default().1;
    let brief =
        Brief::default().quote("product", "What the product promises", &roles::bounded(&promises));

    let mut reproducer = Attempts::new(session, REPRODUCE, "red", start);
    reproducer.brief_with(brief.clone());
    let (red, fixed, report) = with_fixer(session, &mut reproducer, "green", &brief, None)?;
    let mut reproducer = survivors::writer(session, "green", &fixed, REPRODUCE.role);
    let mut proved = survivors::more_tests(session, &mut reproducer, brief.clone())?;
    if !proved.proof.failures.is_empty() {
        proved = with_fixer(session, &mut reproducer, "mend", &brief, Some(proved))?.1;
    }
    Ok(roles::as_one_fix(session, "whole-fix", &red, proved, &report)?)
}

/// Has `red` made to pass, or else the reproducer's next tests. Returns red, green and the fixer's report.
fn with_fixer(
    session: &Session,
    reproducer: &mut Attempts,
    name: &str,
    brief: &Brief,
    mut red: Option<TaskState>,
) -> Flow<(TaskState, TaskState, Report)> {
    let (mut round, mut draft) = (0, None);
    loop {
        round += 1;
        let red = match red.take() {
            Some(red) => red,
            None => match conclude(reproducer)? {
                Conclusion::Proved(red) => *red,
                Conclusion::Redirected(_) => continue,
            },
        };
        let fixer = Attempts::new(session, FIX, round_name(name, round), red.clone());
        let mut fixer = fixer.going_on_from(draft)?;
        fixer.brief_with(brief.clone());
        match conclude(&mut fixer)? {
            Conclusion::Proved(green) => return Ok((red, *green, fixer.report().clone())),
            Conclusion::Redirected(reply) => reproducer.apply_reply(reply),
        }
        draft = Some(fixer.draft());
    }
}

/// As [`Attempts::conclude`], for roles that may decline the work.
fn conclude(attempts: &mut Attempts) -> Flow<Conclusion> {
    loop {
        let stop = match attempts.advance()? {
            Ok(state) => return Ok(Conclusion::Proved(Box::new(state))),
            Err(Setback::Declined) => declined(attempts.report()),
            Err(setback) => attempts.stop_for(setback),
        };
        if let Some(reply) = attempts.pause(stop)? {
            return Ok(Conclusion::Redirected(reply));
        }
    }
}

fn declined(report: &Report) -> Stop {
    let (code, what, question) = match report.outcome().as_str() {
        CANNOT_REPRODUCE => {
            (Code::CannotReproduce, "no test could show the bug", "How can it be reproduced?")
        }
        _ => (Code::NeedsHuman, "the code may be meant to do this", "What should it do?"),
    };
    let message = format!("{what}: {}", report.notes());
    let finding = Finding::new(code, message.trim_end_matches([':', ' '])).hint("");
    Stop::asking(question, vec![finding])
        .or("provegreen resume --answer TEXT", "tell the agents this, and try again")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_traceback_keeps_both_its_ends() {
        let trace =
            format!("\x1b[31mpanicked at a.rs\n{}KeyError: 'é'\n", "  frame é\n".repeat(9000));
        let bug = Description::new("\n# [Bug]: It  crashes \non Mondays", Some(&trace)).unwrap();
        assert_eq!(bug.summary(), "It crashes");
        let text = bug.text();
        assert!(text.contains("Mondays\n\npanicked at a.rs") && text.ends_with("KeyError: 'é'"));
        assert!(text.len() < 2 * LONGEST_TEXT);
        assert!(Description::new(" \n", Some(&trace)).is_err());
    }
}
