//! What one start of a runner is asked for: which tests, and whether to measure them.

use std::collections::BTreeSet;
use std::path::Path;

use super::Tool;
use crate::domain::{Status, TestResult};
use crate::harness::Selection;

/// The whole command is one argument to the shell. A selection that is longer is widened.
pub const LONGEST_SELECTION: usize = 30_000;

/// A selection, in the terms that the runners take.
pub struct Wanted<'a> {
    pub root: String,
    /// Absolute. `None` for the whole suite.
    pub files: Option<BTreeSet<String>>,
    /// Each test's names. Empty where all tests of the files are wanted.
    names: Vec<&'a Vec<String>>,
}

impl<'a> Wanted<'a> {
    pub fn of(selection: Selection<'a>, root: &Path) -> Self {
        let absolute = |file: &String| root.join(file).display().to_string();
        let files = selection.files().map(|files| files.iter().map(absolute).collect());
        let (files, names) = match selection {
            Selection::All | Selection::Files(_) => (files, Vec::new()),
            Selection::Named { names, .. } => (files, names.iter().collect()),
            Selection::Tests(tests) => (
                tests.iter().map(|test| test.file.as_ref().map(absolute)).collect(),
                tests.iter().map(|test| &test.names).collect(),
            ),
        };
        Self { root: root.display().to_string(), files, names }
    }

    pub fn is_nothing(&self) -> bool {
        self.files.as_ref().is_some_and(BTreeSet::is_empty)
    }

    /// A pattern for the selected tests, with each one's escaped names joined by `separator`.
    pub fn name_pattern(&self, separator: &str) -> Option<String> {
        let escaped = |c: char| match c {
            '\\' | '^' | '$' | '.' | '*' | '+' | '?' | '(' | ')' | '[' | ']' | '{' | '}' | '|'
            | '/' => format!("\\{c}"),
            _ if c.is_control() => format!("\\x{:02x}", u32::from(c)),
            _ => c.to_string(),
        };
        let of_test = |names: &&Vec<String>| {
            let names = names.iter().map(|name| name.trim().chars().map(escaped).collect());
            names.collect::<Vec<String>>().join(separator)
        };
        let names: Vec<_> = self.names.iter().map(of_test).collect();
        let pattern = format!(r"^\s*({})\s*$", names.join("|"));
        // A name that was not valid Unicode would not match itself.
        let is_usable = pattern.len() < LONGEST_SELECTION && !pattern.contains('\u{fffd}');
        (!names.is_empty() && is_usable).then_some(pattern)
    }

    /// Runners report the tests that a pattern left out as skipped.
    pub fn drop_filtered(&self, results: &mut Vec<TestResult>) {
        let names = BTreeSet::from_iter(self.names.iter().copied());
        results.retain(|test| {
            names.is_empty() || test.status != Status::Skipped || names.contains(&test.names)
        });
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Results,
    /// With the runner's name for the tool that measures it.
    Coverage(&'static str),
    /// It is to wait for orders.
    Standby,
}

pub struct Job<'a> {
    pub folder: &'a Path,
    pub wanted: &'a Wanted<'a>,
    pub tool: Tool,
    pub purpose: Purpose,
}

impl Job<'_> {
    /// The path of the reporter with this name and extension, or of its counterpart for standby.
    pub fn reporter(&self, name: &str, extension: &str) -> String {
        let role = if self.purpose == Purpose::Standby { "-standby" } else { "" };
        self.path(&format!("{name}{role}.{extension}"))
    }

    pub fn path(&self, name: &str) -> String {
        self.folder.join(name).display().to_string()
    }
}
