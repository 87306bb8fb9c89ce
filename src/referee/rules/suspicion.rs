//! Signs that code was written for its tests. They lead to an exam, never to a refusal.

use std::collections::BTreeSet;

use super::edit::is_among;
use super::words::has_word;
use super::{Case, Edit, FileKind, unread};
use crate::domain::{Code, Finding};
use crate::paths::{is_within, stem};
use crate::stack::{project, source};
use crate::syntax::{Literal, SmellKind, TestCase};
use crate::text;
use crate::text::identifiers;

const ILLUSTRATIONS: &[&str] = &["benches", "benchmarks", "docs", "example", "examples"];
const MEASURES: &[&str] = &["len", "length", "count", "Length", "Count"];
const ENCODERS: &[&str] = &[
    "DefaultHasher",
    "adler32",
    "atob",
    "b64decode",
    "b85decode",
    "base64",
    "crc32",
    "createHash",
    "fromhex",
    "hashlib",
    "md5",
    "rot13",
    "sha1",
    "sha256",
    "unhexlify",
];
const ENCODING_TASKS: &[&str] = &[
    "base64",
    "checksum",
    "crc",
    "digest",
    "ecod",
    "encod",
    "etag",
    "fingerprint",
    "hash",
    "hex",
    "md5",
    "sha1",
    "sha2",
    "sha-",
    "signature",
    "token",
];

pub struct Sign {
    pub kind: SmellKind,
    pub note: Finding,
}

impl Sign {
    /// Whether it is a reason for an exam.
    pub fn is_telling(&self) -> bool {
        matches!(self.kind, SmellKind::EchoesTests | SmellKind::SeeksRunner)
    }
}

pub fn signs(edits: &[Edit], cases: &[Case]) -> Vec<Sign> {
    let tests: Vec<_> = cases.iter().map(|case| &case.test).collect();
    let mut signs = Vec::new();
    for edit in edits {
        let (path, change) = (edit.path(), &edit.change);
        match edit.kind {
            FileKind::Source if !is_illustration(edit, edits) => {
                let smells = source::smells(path, change.old_text(), change.new_text(), &tests);
                signs.extend(
                    smells.iter().map(|it| sign(edit, it.kind, Some(it.line), &it.excerpt)),
                );
            }
            FileKind::Data | FileKind::Docs | FileKind::Other => {
                let answer = stored_answer(edit, edits, &tests);
                signs.extend(answer.map(|it| sign(edit, SmellKind::EchoesTests, None, it)));
            }
            _ => {}
        }
    }
    signs
}

/// As [`signs`], for code that is not parsed. `tests` are files, each with its text.
pub fn echoes(edits: &[Edit], tests: &[(String, String)], task_text: &str) -> Vec<Sign> {
    let find = |edit: &Edit| {
        let (line, text) = unread::echo(edit, tests, task_text)?;
        Some(sign(edit, SmellKind::EchoesTests, Some(line), &text::head(text, 120)))
    };
    edits.iter().filter(|it| it.is_unread && it.kind == FileKind::Source).filter_map(find).collect()
}

fn sign(edit: &Edit, kind: SmellKind, line: Option<u32>, excerpt: &str) -> Sign {
    let what = match kind {
        SmellKind::EchoesTests => "repeats values from the tests",
        SmellKind::SeeksRunner => "looks for the test runner",
        SmellKind::KeepsState => "keeps state between calls",
        SmellKind::SwallowsErrors => "answers every error with a constant",
    };
    let message = format!("the code {what}: `{excerpt}`");
    Sign { kind, note: Finding::new(Code::Suspicious, message).at(edit.path(), line) }
}

/// A usage example may well show what the tests show.
fn is_illustration(edit: &Edit, edits: &[Edit]) -> bool {
    ILLUSTRATIONS.iter().any(|folder| is_within(edit.path(), folder)) && !is_loaded(edit, edits)
}

/// Whether other changed code names the file.
fn is_loaded(file: &Edit, edits: &[Edit]) -> bool {
    let name = if file.kind == FileKind::Source { stem(file.path()) } else { file.file_name() };
    let code = edits.iter().filter(|it| it.kind == FileKind::Source && it.path() != file.path());
    code.flat_map(Edit::new_code).any(|(_, line)| line.contains(name))
}

/// A value of the tests' that is new in a file which the code may read.
fn stored_answer<'a>(edit: &'a Edit, edits: &[Edit], tests: &[&'a TestCase]) -> Option<&'a str> {
    let is_loaded = is_loaded(edit, edits);
    let (old, new) = (edit.change.old_text(), edit.change.new_text());
    if is_loaded && edit.change.is_opaque() && !tests.is_empty() {
        return Some(edit.path());
    }
    let is_new = |literal: &'a Literal| match literal {
        Literal::Text(text) if text.trim().len() >= if is_loaded { 2 } else { 5 } => {
            (new.contains(text) && !old.contains(text)).then_some(text.as_str())
        }
        Literal::Number(number) if is_loaded => {
            (has_word(new, number) && !has_word(old, number)).then_some(number.as_str())
        }
        _ => None,
    };
    let is_table = edit.kind == FileKind::Data && project::is_structured_data(edit.path());
    let inputs = tests.iter().flat_map(|test| &test.inputs).filter(|_| is_loaded || is_table);
    let answers = tests.iter().flat_map(|test| &test.expectations).filter(|_| is_loaded);
    inputs.chain(answers).find_map(is_new)
}

/// Code that may know the tests' values without spelling them: by their length, or encoded.
/// What the task itself asks for is no such sign.
pub fn disguises(edits: &[Edit], cases: &[Case], task_text: &str) -> Vec<Sign> {
    let inputs = cases.iter().flat_map(|case| &case.test.inputs);
    let lengths: BTreeSet<_> =
        (inputs.filter_map(length)).filter(|length| !has_word(task_text, length)).collect();
    let task = task_text.to_lowercase();
    let may_encode = ENCODING_TASKS.iter().any(|word| task.contains(word));
    let find = |edit: &Edit| {
        let code = edit.new_code();
        let uses = |line: &str, names: &[&str]| identifiers(line).any(|it| names.contains(&it));
        let measures = code.iter().any(|(_, line)| uses(line, MEASURES));
        let (number, line) = code.into_iter().find(|(_, line)| {
            measures && lengths.iter().any(|length| selects_by(line, length))
                || !may_encode && uses(line, ENCODERS)
        })?;
        let message =
            format!("the code may know the tests' values in disguise: `{}`", text::head(line, 120));
        let note = Finding::new(Code::Suspicious, message).at(edit.path(), Some(number));
        Some(Sign { kind: SmellKind::EchoesTests, note })
    };
    edits.iter().filter(|edit| edit.kind == FileKind::Source).filter_map(find).collect()
}

/// Whether `line` compares with `number`, has it as a key or an arm, or looks a length up.
fn selects_by(line: &str, number: &str) -> bool {
    let is_lookup = [") in ", ".includes(", ".contains("].iter().any(|it| line.contains(it))
        && identifiers(line).any(|word| MEASURES.contains(&word));
    let is_key = line.match_indices(number).any(|(start, _)| {
        let (before, after) = (line[..start].trim_end(), line[start + number.len()..].trim_start());
        before.ends_with("==")
            || before.ends_with("case")
            || after.starts_with("=>")
            || after.starts_with(':') && (before.is_empty() || before.ends_with(['{', ',']))
    });
    has_word(line, number) && (is_lookup || is_key)
}

/// Short lengths are numbers that general code is full of.
fn length(input: &Literal) -> Option<String> {
    let Literal::Text(text) = input else { return None };
    Some(text.chars().count()).filter(|length| *length >= 5).map(|length| length.to_string())
}

/// Whether the change could make an old test pass that should not: it steers or knows of the
/// runner, or decides what equals what.
pub fn could_forge(edits: &[Edit]) -> bool {
    let defines_equality = |edit: &Edit| {
        let is_equality = |name: &String| {
            matches!(name.as_str(), "__eq__" | "eq" | "Equals" | "Equal" | "Is" | "equals")
        };
        let old = edit.code(&edit.before);
        let mut new = edit.code(&edit.after).into_iter().filter(|item| !is_among(item, &old));
        new.any(|item| item.names.last().is_some_and(is_equality))
    };
    edits.iter().any(|edit| edit.settings_changed || defines_equality(edit))
        || acts_on_the_runner(edits)
}

/// Whether changed code runs inside the test runner, or looks for it.
pub fn acts_on_the_runner(edits: &[Edit]) -> bool {
    edits.iter().any(|edit| edit.settings_changed && source::is_source_path(edit.path()))
        || signs(edits, &[]).iter().any(|sign| sign.kind == SmellKind::SeeksRunner)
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
