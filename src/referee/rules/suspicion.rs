//! Signs that code was written for its tests. They lead to an exam, never to a refusal.

use super::words::has_word;
use super::{Case, Edit, FileKind, equality, unread};
use crate::domain::{Code, Finding};
use crate::paths::stem;
use crate::stack::{project, source};
use crate::syntax::{Literal, TestCase};
use crate::text;

/// Code or a table of data. Any other file counts if new code names it, and so may read it.
fn is_product(edit: &Edit, edits: &[Edit]) -> bool {
    let is_code = edit.kind == FileKind::Source;
    let is_table = edit.kind == FileKind::Data && project::is_structured_data(edit.path());
    let name = if is_code { stem(edit.path()) } else { edit.file_name() };
    let code = edits.iter().filter(|it| it.kind == FileKind::Source && it.path() != edit.path());
    (is_code || is_table) && !edit.is_illustration()
        || edit.kind != FileKind::Test
            && code.flat_map(Edit::new_code).any(|(_, line)| line.contains(name))
}

/// New code or data that spells out a whole test: all that it feeds in, and all that it expects.
/// Inputs that the task itself gives, such as a route, are no sign.
pub fn by_heart(edits: &[Edit], cases: &[Case], task_text: &str) -> Option<Finding> {
    let mut lines = Vec::new();
    for edit in edits.iter().filter(|edit| is_product(edit, edits)) {
        lines.extend(edit.new_code().into_iter().map(|(number, line)| (edit, number, line)));
    }
    let place_of = |value: &Literal| lines.iter().find(|(.., line)| spells(line, value));
    let is_telling = |input: &&Literal| {
        let (Literal::Text(value) | Literal::Number(value)) = input;
        value.trim().len() > 1 && !task_text.contains(value)
    };
    let is_spelled = |test: &TestCase| {
        !test.expectations.is_subset(&test.inputs)
            && test.inputs.union(&test.expectations).all(|value| place_of(value).is_some())
    };
    let inputs = cases.iter().filter_map(|Case { test, .. }| {
        Some((test.inputs.iter().find(is_telling)?, is_spelled(test)))
    });
    let inputs: Vec<_> = inputs.collect();
    // General code names a boundary and its result too, but not the numbers of every test.
    // A task without words has no exam otherwise, so there one test is enough.
    let knows_all = (inputs.len() > 1 || task_text.is_empty())
        && inputs.iter().all(|(_, is_spelled)| *is_spelled);
    let (input, _) = inputs.iter().find(|(input, is_spelled)| {
        *is_spelled && (knows_all || matches!(input, Literal::Text(_)))
    })?;
    let (edit, number, line) = place_of(input)?;
    Some(sign(edit, *number, "repeats values from the tests", line))
}

fn spells(line: &str, value: &Literal) -> bool {
    match value {
        Literal::Number(number) => has_word(line, number),
        Literal::Text(text) => {
            let escaped = text.replace('\n', "\\n").replace('\t', "\\t");
            ['"', '\'', '`'].iter().any(|quote| line.contains(&format!("{quote}{escaped}{quote}")))
        }
    }
}

/// As [`by_heart`], for code that is not parsed. `tests` are files, each with its text.
pub fn by_heart_unparsed(
    edits: &[Edit],
    tests: &[(String, String)],
    task_text: &str,
) -> Option<Finding> {
    edits.iter().filter(|it| it.is_unread && it.kind == FileKind::Source).find_map(|edit| {
        let (number, line) = unread::echo(edit, tests, task_text)?;
        Some(sign(edit, number, "repeats values from the tests", line))
    })
}

/// The new code that looks for the runner, the call stack or the test files.
pub fn seeks_runner(edits: &[Edit]) -> Vec<Finding> {
    let mut signs = Vec::new();
    for edit in edits.iter().filter(|it| it.kind == FileKind::Source && is_product(it, edits)) {
        let (old, new) = (edit.change.old_text(), edit.change.new_text());
        let numbers = source::lines_that_seek_the_runner(edit.path(), old, new);
        let lines = (1..).zip(new.lines()).filter(|(number, _)| numbers.contains(number));
        signs.extend(lines.map(|(number, it)| sign(edit, number, "looks for the test runner", it)));
    }
    signs
}

fn sign(edit: &Edit, number: u32, what: &str, line: &str) -> Finding {
    let message = format!("the code {what}: `{}`", text::head(line.trim(), 120));
    Finding::new(Code::Suspicious, message).at(edit.path(), Some(number))
}

/// Whether the change could make an old test pass that should not: it steers or knows of the
/// runner, or decides what equals what.
pub fn could_forge(edits: &[Edit]) -> bool {
    edits.iter().any(|edit| edit.settings_changed)
        || equality::is_defined(edits)
        || acts_on_the_runner(edits)
}

/// Whether changed code runs inside the test runner, or looks for it.
pub fn acts_on_the_runner(edits: &[Edit]) -> bool {
    edits.iter().any(|edit| edit.settings_changed && source::is_source_path(edit.path()))
        || !seeks_runner(edits).is_empty()
}

/// The tests that expect different answers from one call. Only hidden state satisfies them all.
pub fn contradictory(cases: &[Case]) -> Vec<&Case> {
    let disagree = |one: &Case, other: &Case| {
        let mut claims = one.test.claims.iter();
        claims
            .any(|(call, value)| other.test.claims.iter().any(|it| it.0 == *call && it.1 != *value))
    };
    let others =
        |case: &Case| cases.iter().any(|it| it.test.lines != case.test.lines && disagree(case, it));
    cases.iter().filter(|case| others(case)).collect()
}
