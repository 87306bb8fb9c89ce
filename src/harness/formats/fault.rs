//! What a report says about one failure.

use super::values;
use crate::domain::{Cause, Failure};
use crate::text;

const STUB_SIGNS: &[&str] = &[
    "notimplemented",
    "not implemented",
    "not yet implemented",
    "unimplemented",
    "unsupportedoperationexception",
];
const TIMEOUT_SIGNS: &[&str] = &["timeout", "timed out", "timedout"];
const ASSERTION_SIGNS: &[&str] = &["assert", "expect", "comparisonfailure", "multiplefailures"];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fault {
    /// JUnit's `type`, which is often an exception's class, or an unusual TRX outcome.
    pub kind: String,
    pub message: String,
    /// The stack trace. In JUnit XML it often starts with the message, or holds the only one.
    pub trace: String,
}

impl Fault {
    pub(super) fn new(kind: &str, message: &str, trace: &str) -> Self {
        let kept = |part: &str, limit| text::head(part, limit).replace('\r', "");
        Self { kind: kept(kind, 300), message: kept(message, 8000), trace: kept(trace, 32_000) }
    }

    /// What went wrong, with no stack frames.
    pub fn summary(&self) -> String {
        let is_frame = |line: &str| {
            let line = line.trim_start();
            line.starts_with("at ") && line.contains(['(', ':']) && !line.starts_with("at Assert.")
        };
        let told = self.trace.lines().take_while(|line| !is_frame(line));
        let told = told.collect::<Vec<_>>().join("\n");
        // Some tools give every failure the same one-word message.
        let is_bare = !self.message.contains(' ') && !told.trim().is_empty();
        let said = if is_bare && !told.contains("Traceback") { &told } else { &self.message };
        match said.trim() {
            "" if self.kind.is_empty() => "the report gives no reason".to_owned(),
            "" => self.kind.clone(),
            said => said.to_owned(),
        }
    }

    /// As far as the wording shows it. A runner that knows its tool can say more.
    pub fn cause(&self) -> Cause {
        let summary = self.summary();
        let words = format!("{} {summary}", self.kind).to_lowercase().replace("unexpected", "");
        let shows = |signs: &[&str]| signs.iter().any(|sign| words.contains(sign));
        if shows(STUB_SIGNS) {
            Cause::Stub
        } else if self.compared().is_some() || shows(ASSERTION_SIGNS) {
            Cause::Assertion
        } else if shows(&["parseerror: syntax error"]) {
            Cause::Syntax
        } else if shows(TIMEOUT_SIGNS) {
            Cause::Timeout
        } else {
            Cause::Raised
        }
    }

    /// The failure of `test`, to which the caller adds its place.
    pub fn failure(&self, test: &str) -> Failure {
        let (expected, actual) = self.compared().unwrap_or_default();
        let (test, message) = (test.to_owned(), self.summary());
        Failure { test, expected, actual, message, ..Failure::default() }.bounded()
    }

    fn compared(&self) -> Option<(String, String)> {
        values::compared(&self.message).or_else(|| values::compared(&self.trace))
    }
}
