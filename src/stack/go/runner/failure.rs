//! What a test printed, made into a failure.

use std::path::{Path, PathBuf};

use crate::domain::{Cause, Failure};
use crate::harness::files::{self, relative};
use crate::harness::formats::values;

const STUB_WORDS: &[&str] = &["not implemented", "not yet implemented", "unimplemented", "todo"];

/// A line of a file.
pub struct Place {
    pub file: PathBuf,
    pub line: u32,
}

impl Place {
    /// `FILE.go:LINE` at the start of `text`, from `folder`, and what follows it.
    pub fn read<'t>(text: &'t str, folder: &Path) -> Option<(Self, &'t str)> {
        let (stem, rest) = text.split_once(".go:")?;
        let end = rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len());
        let line = rest[..end].parse().ok()?;
        Some((Self { file: folder.join(format!("{stem}.go")), line }, &rest[end..]))
    }

    pub fn source(&self) -> String {
        let text = files::text(&self.file);
        text.lines().nth((self.line as usize).saturating_sub(1)).unwrap_or_default().to_owned()
    }

    pub fn failure(&self, message: String, root: &Path) -> Failure {
        let file = relative(&self.file, root).filter(|_| self.file.is_file());
        let line = file.is_some().then_some(self.line);
        let assertion = self.source().trim().to_owned();
        Failure { file: file.unwrap_or_default(), line, assertion, message, ..Failure::default() }
    }
}

/// From a failed test's own output. `folder` is its package's.
pub fn reported(output: &[String], folder: &Path, root: &Path) -> Failure {
    let mut entries: Vec<(Place, String)> = Vec::new();
    for line in output.iter().filter(|line| line.starts_with("    ")) {
        let start = Place::read(line.trim_start(), folder).filter(|_| !line.starts_with("     "));
        match (start, entries.last_mut()) {
            (Some((place, rest)), _) => {
                entries.push((place, rest.trim_start_matches([':', ' ']).into()))
            }
            (None, Some((_, text))) => text.extend(["\n", line.trim()]),
            (None, None) => {}
        }
    }
    // `t.Log` prints just as `t.Error` does.
    entries.retain(|(place, _)| !place.source().contains(".Log"));
    let message =
        entries.iter().map(|(_, text)| without_trace(text)).collect::<Vec<_>>().join("\n");
    let failure = match entries.first() {
        Some((place, _)) => place.failure(message, root),
        None => Failure { message: output.join("\n"), ..Failure::default() },
    };
    let first = entries.first().map_or(&failure.message, |(_, text)| text);
    let (expected, actual) =
        of_example(first).or_else(|| values::compared(first)).unwrap_or_default();
    Failure { expected, actual, ..failure }
}

/// What an example should have printed, and what it did.
fn of_example(output: &str) -> Option<(String, String)> {
    let (actual, rest) = output.strip_prefix("got:\n")?.split_once("\nwant")?;
    Some((rest.split_once('\n')?.1.to_owned(), actual.to_owned()))
}

/// testify starts with the places that the failure has anyway.
fn without_trace(text: &str) -> &str {
    let error = text.split_once("\nError: ").filter(|_| text.contains("Error Trace:"));
    error.map_or(text, |(_, error)| error.split("\nTest: ").next().unwrap_or(error)).trim()
}

/// From a panic with its trace, placed in the test that led to it.
pub fn crashed(crash: &[String], root: &Path) -> (Cause, Failure) {
    let lines = crash.iter().take_while(|line| !line.is_empty() && !line.starts_with("[signal"));
    let message = lines.cloned().collect::<Vec<_>>().join("\n");
    let message = message.split(" [recovered").next().unwrap_or_default().to_owned();
    let frames = crash.iter().filter_map(|line| Place::read(line.strip_prefix('\t')?, root));
    let own = frames.map(|(place, _)| place).filter(|place| place.file.starts_with(root));
    let place = own.min_by_key(|place| !place.file.to_string_lossy().ends_with("_test.go"));
    let cause = match message.to_lowercase() {
        text if text.starts_with("panic: test timed out") => Cause::Timeout,
        text if STUB_WORDS.iter().any(|word| text.contains(word)) => Cause::Stub,
        _ => Cause::Raised,
    };
    match place {
        Some(place) => (cause, place.failure(message, root)),
        None => (cause, Failure { message, ..Failure::default() }),
    }
}
