//! A stack's checks: how they are started, where their settings lie, and how code silences them.

use super::format::Format;
use super::scripts::ScriptRunner;
use crate::paths::extension;
use crate::pattern::is_one_of;

/// Lists are separated by spaces.
pub struct Checks {
    /// Of the files that its tools look at. Empty for all.
    pub extensions: &'static str,
    pub tools: &'static [Tool],
    /// A file that holds none of these words holds no suppression, and is not parsed.
    pub signs: &'static str,
    /// Where two match the same text, the first counts.
    pub markers: &'static [Marker],
    /// The tools that provegreen offers to run by itself.
    pub linters: &'static [Linter],
    /// Where a project keeps its own copies of programs.
    pub program_folders: &'static str,
    pub script_runners: &'static [ScriptRunner],
    /// The files of settings whose extension does not tell their format.
    pub formats: &'static [(&'static str, Format)],
    /// A new one of these is a new project, and overrides the settings of no other.
    pub project_files: &'static str,
    /// The flags with a value that choose among the tests for this program, and not for others.
    pub narrowing_flags: fn(&str) -> &'static str,
}

impl Checks {
    pub fn holds(&self, path: &str) -> bool {
        self.extensions.is_empty() || is_one_of(extension(path), self.extensions)
    }
}

pub struct Tool {
    pub name: &'static str,
    pub job: Job,
    /// A regular expression for the words that start it, in lower case.
    pub command: &'static str,
    /// File names, and a regular expression for the dotted keys in them. Empty means all keys.
    pub settings: &'static [(&'static str, &'static str)],
}

/// One tool may take the place of another that does the same job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Job {
    Lint,
    Format,
    Types,
    /// It only compiles the code, as the tests and the linters do too.
    Build,
    Security,
    Test,
    Coverage,
}

/// A comment or an attribute that silences `tools`.
pub struct Marker {
    pub tools: &'static str,
    pub scope: Scope,
    /// Its group holds the rules that it names.
    pub pattern: &'static str,
    /// What the text after it has to match.
    pub then: &'static str,
    /// Behind code, it is narrow though it names no rule: its tool looks for one kind of fault.
    pub needs_no_rule: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    File,
    /// A line or an item. It is narrow if it names a rule.
    Spot,
}

pub const fn tool(
    name: &'static str,
    job: Job,
    command: &'static str,
    settings: &'static [(&'static str, &'static str)],
) -> Tool {
    Tool { name, job, command, settings }
}

pub const fn marker(tools: &'static str, scope: Scope, pattern: &'static str) -> Marker {
    Marker { tools, scope, pattern, then: "", needs_no_rule: false }
}

pub struct Linter {
    pub program: &'static str,
    /// The word by which a configured command shows that it runs this linter.
    pub name: &'static str,
    /// The files that set it up. `FILE#TEXT` means that the file has to hold that text.
    pub settings: &'static str,
    /// With these it changes nothing.
    pub arguments: &'static str,
    /// A pattern for settings under which those arguments would check nothing, and better ones.
    pub exception: Option<(&'static str, &'static str)>,
    /// A program that takes its place in a project that has installed it.
    pub replacement: Option<&'static str>,
}

pub const fn linter(
    program: &'static str,
    settings: &'static str,
    arguments: &'static str,
) -> Linter {
    Linter { program, name: program, settings, arguments, exception: None, replacement: None }
}
