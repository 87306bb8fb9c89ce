//! Several runs at once: a batch's tasks, and the list in `status`.

use super::findings::list_notes;
use super::layout::{columns, section};
use super::{headline, question, ways_on};
use crate::journal::Outcome;
use crate::text::{self, plain};
use crate::view::{FAINT, GOOD, Listing, Summary, WARY, joined, paint, spending};

/// A line for each task, then what the unfinished ones need.
pub(super) fn batch(summary: &Summary, tasks: &[Summary]) -> String {
    let left_nothing =
        |task: &&Summary| task.aborted || task.status == Outcome::Done && task.commits.is_empty();
    let title = |task: &Summary| text::head(task.title.as_deref().unwrap_or_default(), 50);
    let row = |task: &Summary| {
        let facts = [text::count(task.commits.len(), "commit"), spending(&task.usage.spent)];
        let facts: Vec<_> = facts.into_iter().filter(|fact| !fact.is_empty()).collect();
        let name = format!("{} {}", task.run.as_deref().unwrap_or_default(), title(task));
        (name, format!("{}; {}", task.status.name(), facts.join("; ")))
    };
    let rows = columns(tasks.iter().filter(|task| !left_nothing(task)).map(row).collect());
    let notes = tasks
        .iter()
        .filter(|task| !left_nothing(task))
        .flat_map(|task| task.notes.iter().map(move |note| note.of_task(&title(task))));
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
