//! The checks of all stacks, for the rules that ask whether a change silences one.

use super::common::checks::{Checks, Job, Tool, tool};
use super::common::format::Format;
use super::common::scripts::ScriptRunner;
use super::{list, other};
use crate::pattern::is_named;

/// Stands for a script that is named like a check, and whose text is not at hand.
pub const UNKNOWN: StackTool =
    StackTool { stack: other::STACK.checks, tool: &tool("a script", Job::Test, "", &[]) };

/// A tool, with the stack that it belongs to.
#[derive(Clone, Copy)]
pub struct StackTool {
    pub stack: &'static Checks,
    pub tool: &'static Tool,
}

impl PartialEq for StackTool {
    fn eq(&self, other: &Self) -> bool {
        (self.tool.name, self.stack.extensions) == (other.tool.name, other.stack.extensions)
    }
}

pub fn stacks() -> impl Iterator<Item = &'static Checks> {
    list::all().map(|stack| stack.checks)
}

pub fn all() -> impl Iterator<Item = StackTool> {
    stacks().flat_map(|stack| stack.tools.iter().map(move |tool| StackTool { stack, tool }))
}

/// The tools that may have settings in a file, with the pattern of their keys.
pub fn settings_in(path: &str) -> impl Iterator<Item = (StackTool, &'static str)> {
    all().flat_map(move |owner| {
        let here = owner.tool.settings.iter().filter(move |(files, _)| is_named(files, path));
        here.map(move |(_, keys)| (owner, *keys))
    })
}

pub fn script_runners() -> impl Iterator<Item = &'static ScriptRunner> {
    stacks().flat_map(|stack| stack.script_runners)
}

/// The format of a file of settings.
pub fn format_of(path: &str) -> Format {
    let mut formats = stacks().flat_map(|stack| stack.formats);
    formats.find(|(names, _)| is_named(names, path)).map_or(Format::Code, |it| it.1)
}

/// Whether a new file at `path` starts a project of its own.
pub fn starts_a_project(path: &str) -> bool {
    stacks().any(|stack| is_named(stack.project_files, path))
}
