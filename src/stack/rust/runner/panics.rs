//! What tests printed, read for the reasons of failures. Nothing in it can make a test pass.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::diagnostics;
use super::modules::Definition;
use super::syntax::{self, Statement};
use super::workspace::Workspace;
use crate::domain::{Cause, Failure};
use crate::harness::{files, lines};
use crate::paths::without_dots;
use crate::text;

const MOST_PANICS: usize = 4;
const MOST_LINES: usize = 60;
const LONGEST_LINE: usize = 2000;

#[derive(Default)]
pub struct Output {
    pub tests: BTreeMap<String, Captured>,
    /// Passed, failed and ignored, from each closing line. A test's child may print one too.
    pub totals: BTreeSet<[usize; 3]>,
}

/// The bounded output of one test.
#[derive(Default)]
pub struct Captured {
    /// The first few, and the last.
    panics: Vec<Panic>,
    /// Errors that a test returned, and notes of libtest and the compiler.
    remarks: Vec<String>,
}

#[derive(Default)]
struct Panic {
    place: Place,
    message: Vec<String>,
    backtrace: Vec<Place>,
    message_ended: bool,
}

#[derive(Clone, Default)]
struct Place {
    file: String,
    line: u32,
    column: u32,
}

impl Place {
    fn parse(text: &str) -> Option<Self> {
        let mut parts = text.trim_end_matches(':').rsplitn(3, ':');
        let (column, line) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        Some(Self { file: parts.next()?.to_owned(), line, column })
    }
}

pub fn read(path: &Path) -> Output {
    let (mut output, mut current) = (Output::default(), None);
    for line in lines::printed(path) {
        if let Some(name) = line.strip_prefix("---- ").and_then(|l| l.strip_suffix(" stdout ----"))
        {
            current = Some(output.tests.entry(name.to_owned()).or_default());
        } else if ["failures:", "successes:"].contains(&line.as_str()) {
            current = None;
        } else if let Some((_, totals)) = line.split_once("test result: ") {
            let mut numbers = totals.split(' ').filter_map(|word| word.parse().ok());
            output.totals.insert([(); 3].map(|()| numbers.next().unwrap_or(usize::MAX)));
        } else if let Some(captured) = &mut current {
            captured.take(&line);
        }
    }
    output
}

pub fn in_text(lines: impl Iterator<Item = String>) -> Captured {
    let mut captured = Captured::default();
    lines.for_each(|line| captured.take(&line));
    captured
}

impl Captured {
    fn take(&mut self, line: &str) {
        let line = text::plain(&text::head(line, LONGEST_LINE));
        let header = line.strip_prefix("thread '").and_then(|l| l.split_once(" panicked at "));
        if let Some(place) = header.and_then(|(_, place)| Place::parse(place)) {
            self.remarks.clear();
            self.panics.truncate(MOST_PANICS - 1);
            self.panics.push(Panic { place, ..Panic::default() });
            return;
        }
        let starts =
            ["Error: ", "error", "note: test did not panic", "note: panic did not", "Test "];
        let in_message = self.panics.last().is_some_and(|panic| !panic.message_ended);
        let is_remark = starts.iter().any(|start| line.starts_with(start)) && !in_message;
        if is_remark && self.remarks.len() < MOST_LINES {
            self.remarks.push(line.clone());
        }
        let Some(panic) = self.panics.last_mut() else { return };
        panic.message_ended |= line == "stack backtrace:" || line.starts_with("note: ");
        if !panic.message_ended && panic.message.len() < MOST_LINES {
            panic.message.push(line);
        } else if panic.backtrace.len() < MOST_LINES {
            panic.backtrace.extend(line.trim_start().strip_prefix("at ").and_then(Place::parse));
        }
    }

    pub fn has_panic(&self) -> bool {
        !self.panics.is_empty()
    }

    pub fn met_a_stub(&self) -> bool {
        let mut messages = self.panics.iter().filter_map(|panic| panic.message.first());
        messages.any(|m| m.starts_with("not yet implemented") || m.starts_with("not implemented"))
    }

    /// `package` is the folder in which the test ran.
    pub fn explain(
        &self,
        test: &Definition,
        package: &Path,
        workspace: &Workspace,
    ) -> (Cause, Failure) {
        let returned = self.remarks.last().filter(|remark| remark.starts_with("Error: "));
        let Some(panic) = self.panics.last().filter(|_| returned.is_none()) else {
            return self.explain_without_panic();
        };
        let source = files::text(&test.file);
        let statement = |place: &Place| syntax::statement_at(&source, place.line, place.column);
        let is_in_file =
            |place: &Place, base: &Path| without_dots(&base.join(&place.file)) == test.file;
        let is_in_test =
            |place: &&Place| test.lines.as_ref().is_some_and(|l| l.contains(&place.line));
        let own = Some(&panic.place).filter(|place| is_in_file(place, &workspace.workspace_root));
        let callers = panic.backtrace.iter().filter(|place| is_in_file(place, package));
        let shown = own.into_iter().chain(callers).find(is_in_test).or(own);
        let mut failure = panic.failure(own.and_then(statement).as_ref());
        if shown.is_none_or(|shown| own.is_none() || shown.line != panic.place.line) {
            let Place { file, line, .. } = &panic.place;
            let file = if workspace.holds(file) { workspace.relative(file) } else { file.clone() };
            failure.message = format!("{} (at {file}:{line})", text::head(&failure.message, 450));
        }
        if let Some(shown) = shown.and_then(statement) {
            (failure.line, failure.assertion) = (Some(shown.line), shown.text);
        }
        // A check with a message of its own prints nothing that tells it from any other panic.
        let is_check = ["assert", "panic!"].iter().any(|word| failure.assertion.contains(word));
        (self.cause(panic, is_check && own.filter(is_in_test).is_some()), failure)
    }

    /// rustdoc's line numbers for a panic differ between editions, so only the example is named.
    pub fn explain_example(&self, test: &Definition, workspace: &Workspace) -> (Cause, Failure) {
        let mut errors = self.remarks.iter().filter(|remark| remark.starts_with("error"));
        match (self.panics.first(), errors.next()) {
            (Some(panic), _) => {
                let source = files::text(&test.file);
                let start = test.lines.as_ref().map_or(0, |lines| *lines.start());
                let statement = only_assertion(&source, start);
                let mut failure = panic.failure(statement.as_ref());
                failure.assertion = statement.map(|statement| statement.text).unwrap_or_default();
                (self.cause(panic, false), failure)
            }
            (None, Some(error)) => {
                let failure = Failure { message: error.clone(), ..Failure::default() };
                (diagnostics::cause_in_example(error, workspace), failure)
            }
            (None, None) => self.explain_without_panic(),
        }
    }

    fn cause(&self, panic: &Panic, in_a_check: bool) -> Cause {
        let says_so = panic.message.first().is_some_and(|first| first.starts_with("assertion "));
        let wrong_panic = self.remarks.iter().any(|remark| remark.starts_with("note: panic did"));
        if self.met_a_stub() {
            Cause::Stub
        } else if says_so || wrong_panic || in_a_check {
            Cause::Assertion
        } else {
            Cause::Raised
        }
    }

    fn explain_without_panic(&self) -> (Cause, Failure) {
        let remark = self.remarks.last().map_or("the test failed", String::as_str);
        let message = remark.trim_start_matches("note: ").to_owned();
        if remark.contains("did not panic") || remark.contains("but it's marked") {
            let (expected, actual) = ("a panic or error".into(), "none".into());
            return (Cause::Assertion, Failure { message, expected, actual, ..Failure::default() });
        }
        (Cause::Raised, Failure { message, ..Failure::default() })
    }
}

impl Panic {
    fn failure(&self, statement: Option<&Statement>) -> Failure {
        let whole = self.message.join("\n");
        let compared = whole.rsplit_once("\n  left: ").and_then(|(message, values)| {
            let (left, right) = values.split_once("\n right: ")?;
            Some((message, left, right))
        });
        let Some((message, mut actual, mut expected)) = compared else {
            return Failure { message: whole, ..Failure::default() };
        };
        if statement.is_some_and(|statement| statement.expects_first) {
            (actual, expected) = (expected, actual);
        }
        let relation = if message.starts_with("assertion `left != right`") { "!= " } else { "" };
        Failure {
            message: message.split_once("right` failed: ").map_or(message, |(_, own)| own).into(),
            expected: format!("{relation}{expected}"),
            actual: actual.to_owned(),
            ..Failure::default()
        }
    }
}

/// The assertion of the example that opens at line `start`, if it has just one.
fn only_assertion(source: &str, start: u32) -> Option<Statement> {
    let lines = source.lines().skip(start.try_into().ok()?);
    let code = lines.map(|line| line.trim_start().trim_start_matches(['/', '!']).trim_start());
    let example: Vec<_> = code.take_while(|line| !line.starts_with("```")).collect();
    let mut assertions = (1..).zip(&example).filter(|(_, line)| line.starts_with("assert"));
    let (row, _) = assertions.next().filter(|_| assertions.next().is_none())?;
    syntax::statement_at(&example.join("\n"), row, 1)
}
