//! What each role needs to know. None of it grows with the repository or with test output.

mod definitions;
mod example;
mod types;

use std::collections::BTreeSet;

use crate::agent::Brief;
use crate::domain::{Code, Finding, Role};
use crate::error::Result;
use crate::journal::Attempt;
use crate::referee::rules::{FileKind, helpers};
use crate::session::{Session, TaskState};
use crate::stack::source;
use crate::syntax::ItemKind;
use crate::text::{self, is_name_character};
use definitions::signatures;
pub use example::style_example;
pub use types::types_used;

const CONVENTION_FILES: &[&str] = &["AGENTS.md", "CLAUDE.md"];
const LONGEST_CONVENTIONS: usize = 6000;
const LONGEST_DIFF: usize = 8000;
const MOST_NAMES: usize = 30;
const MOST_FILES_READ: usize = 500;
const MOST_FILES_PARSED: usize = 12;

/// What every role is told.
pub fn common(session: &Session, state: &TaskState, attempt: &Attempt) -> Result<Brief> {
    // Reading a list takes no test tool, so the lack of one does not stop it.
    if attempt.role == Role::Importer {
        let turn = serde_json::json!({"role": attempt.role, "attempt": attempt.number});
        return Ok(Brief::default().task(&state.task).part("turn", turn, "", ""));
    }
    let command = session.runner()?.command_line();
    let one_file = session.runner()?.command_for_one_file();
    let narrower = one_file.iter().map(|it| format!(", and `{it}` those of one file"));
    let about = format!(
        "You are the {}, on attempt {}. `{command}` runs the tests{}.",
        attempt.role,
        attempt.number,
        narrower.collect::<String>()
    );
    let run = serde_json::json!({
        "role": attempt.role,
        "attempt": attempt.number,
        "test_command": command,
        "file_command": one_file,
    });
    Ok(Brief::default()
        .task(&state.task)
        .quote("conventions", "The project's conventions", &conventions(session, state)?)
        .part("turn", run, "This turn", &about))
}

pub fn code_named(session: &Session, state: &TaskState, brief: Brief) -> Result<Brief> {
    let found = signatures(session, state, &names_in(&state.task.text))?;
    Ok(brief.list("signatures", "Code that the task names", &found))
}

pub fn test_writer(session: &Session, state: &TaskState, brief: Brief) -> Result<Brief> {
    let brief = code_named(session, state, brief.criteria(&state.task.criteria))?;
    style_example(session, state, &names_in(&state.task.text), brief)
}

pub fn implementer(session: &Session, state: &TaskState, brief: Brief) -> Result<Brief> {
    let files = state.proof.target_files();
    let brief =
        brief.list("test_files", "The tests to pass are in", &files[..files.len().min(MOST_NAMES)]);
    Ok(brief.list(
        "signatures",
        "Code that the tests call",
        &signatures(session, state, &tested_names(session, state)?)?,
    ))
}

pub fn refactorer(session: &Session, state: &TaskState, brief: Brief) -> Result<Brief> {
    let Some(red) = &state.proof.red else { return code_named(session, state, brief) };
    let diff: String =
        session.repo().changes(red, &state.tree)?.iter().map(|change| change.unified()).collect();
    let minimum = match helpers::has_branches(&session.edits(state, &state.base.1, &state.tree)?.0)
    {
        true => session.options.min_helpers.unwrap_or(helpers::DEFAULT_MINIMUM),
        false => 0,
    };
    let goal = format!(
        "Aim for at least {} that the code calls.",
        text::count(minimum as usize, "new private helper")
    );
    Ok(brief.quote("diff", "What the implementer wrote", &text::head(&diff, LONGEST_DIFF)).part(
        "min_helpers",
        minimum,
        "Helpers",
        if minimum == 0 { "" } else { &goal },
    ))
}

/// `state` is at red's tree, so that nothing here comes from the code under examination.
pub fn examiner(session: &Session, state: &TaskState, brief: Brief) -> Result<Brief> {
    let names = &tested_names(session, state)? | &names_in(&state.task.text);
    let open = state.proof.criteria.iter().filter(|it| state.proof.open_criteria.contains(&it.id));
    let open = open.map(|it| match &it.untestable {
        Some(why) => format!("{}: said to be untestable ({why}). Test it if you can", it.id),
        None => format!("{}: its tests pass without the new code", it.id),
    });
    let goal = match state.proof.red {
        Some(_) => "The code is not written yet, so tests of the new behaviour fail here.",
        None => {
            "The task is a refactoring. Test what the code that it names does now, at each \
                 branch and boundary: only tests that pass here count."
        }
    };
    let brief = brief
        .criteria(&state.task.criteria)
        .list("open_criteria", "Criteria that no failing test shows yet", &Vec::from_iter(open))
        .text("goal", "The code as you find it", goal)
        .list("signatures", "Code to call", &signatures(session, state, &names)?);
    style_example(session, state, &names, brief)
}

/// `state` is at the tree that still has the `lines`.
pub fn pins(session: &Session, state: &TaskState, lines: &[String], brief: Brief) -> Result<Brief> {
    let lines = &lines[..lines.len().min(MOST_NAMES)];
    let brief = brief.list("lines", "The lines to pin", lines);
    style_example(session, state, &names_in(&lines.join("\n")), brief)
}

/// Adds why the last attempt was refused or, before the first, how the tests fail.
pub fn feedback(brief: Brief, state: &TaskState, findings: &[Finding], has_edits: bool) -> Brief {
    let (disputes, faults): (Vec<_>, Vec<_>) =
        findings.iter().partition(|it| it.code == Code::Disputed);
    let brief = match disputes.first() {
        Some(dispute) => brief.text(
            "dispute",
            "A person has read this dispute, and wants you to go on",
            &dispute.message,
        ),
        None => brief,
    };
    let brief = with_answers(brief, state);
    let failures = faults.iter().map(|finding| finding.to_failure());
    if faults.is_empty() {
        brief.failures("Failing tests", &state.proof.failures)
    } else if !has_edits || faults.iter().any(|finding| finding.is_tampering()) {
        let mut failures: Vec<_> = failures.collect();
        let told: Vec<_> = failures.iter().map(|failure| failure.test.clone()).collect();
        failures.extend(state.proof.failures.iter().filter(|it| !told.contains(&it.test)).cloned());
        brief.failures("Nothing of the last attempt was kept. Why, and what still fails", &failures)
    } else {
        brief.failures(
            "Why the last attempt was refused (its edits are still in place)",
            &failures.collect::<Vec<_>>(),
        )
    }
}

pub fn with_answers(brief: Brief, state: &TaskState) -> Brief {
    brief.list("answers", "What the person in charge says (it overrides the task)", &state.answers)
}

fn conventions(session: &Session, state: &TaskState) -> Result<String> {
    let depth = session.repo().prefix.matches('/').count();
    let folders = (0..=depth).map(|up| "../".repeat(up));
    let paths: Vec<_> = folders
        .flat_map(|folder| CONVENTION_FILES.iter().map(move |name| format!("{folder}{name}")))
        .collect();
    let mut files = session.repo().read(&state.base.1, &paths)?;
    // One is often a link to the other, or only names it.
    files.retain(|(_, text)| !CONVENTION_FILES.contains(&text.trim().trim_start_matches('@')));
    files.dedup_by(|one, other| one.1 == other.1);
    let share = LONGEST_CONVENTIONS / files.len().max(1);
    Ok(files
        .iter()
        .map(|(path, text)| format!("From {path}:\n{}\n", text::head(text.trim(), share)))
        .collect())
}

fn tested_names(session: &Session, state: &TaskState) -> Result<BTreeSet<String>> {
    let cases = session.cases(state, &state.tree, &state.proof.target_files())?.into_iter();
    let wanted = cases.filter(|case| state.proof.targets.iter().any(|target| target.is_from(case)));
    let mut names: BTreeSet<_> = wanted.flat_map(|case| case.test.calls).collect();
    // A helper beside the tests is not the product's namesake.
    let layout = session.layout(state);
    for (path, text) in session.repo().read(&state.tree, &state.proof.target_files())? {
        let items = layout.outline(&path, &text).items.into_iter();
        let is_test_file = layout.kind(&path) == FileKind::Test;
        for helper in items.filter(|it| is_test_file && matches!(it.kind, ItemKind::Function(_))) {
            names.retain(|name| helper.names != [name.as_str()]);
        }
    }
    Ok(names)
}

/// The words of a text that look like names in code: quoted, called, or in snake or camel case.
pub fn names_in(text: &str) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for (place, part) in text.split('`').enumerate() {
        for word in part.split_inclusive(|c| !is_name_character(c)) {
            let name = word.trim_end_matches(|c| !is_name_character(c));
            let is_compound = name.contains('_')
                || name.chars().skip(1).any(char::is_uppercase)
                    && name.chars().any(char::is_lowercase);
            if name.len() > 2 && (place % 2 == 1 || word.ends_with('(') || is_compound) {
                names.insert(name.to_owned());
            }
        }
    }
    names
}

/// The project's files of code and tests that mention `names`, each with its text.
fn files_about(
    session: &Session,
    state: &TaskState,
    names: &BTreeSet<String>,
) -> Result<Vec<(String, String)>> {
    let mut words: Vec<_> = names.iter().map(String::as_str).collect();
    // Long names are the telling ones.
    words.sort_by_key(|word| std::cmp::Reverse(word.len()));
    words.truncate(MOST_NAMES);
    let mut files = session.repo().files_mentioning(&state.tree, &words)?;
    let layout = session.layout(state);
    files.retain(|path| layout.is_code(path));
    let is_namesake = |path: &str| {
        let subject = source::subject_of(path).trim_start_matches("test_").to_lowercase();
        words.iter().any(|word| word.to_lowercase().contains(&subject))
    };
    files.sort_by_cached_key(|path| (!state.task.text.contains(path.as_str()), !is_namesake(path)));
    files.truncate(MOST_FILES_READ);
    session.repo().read(&state.tree, &files)
}
