//! Programs that run a project's named scripts, such as npm, make and tox.

pub struct ScriptRunner {
    pub programs: &'static str,
    /// The files that define the scripts.
    pub files: &'static str,
    /// The scripts in one of them, from its path and text.
    pub read: fn(&str, &str) -> Vec<Script>,
    /// What a program is asked for by its arguments. `None` if that is no script.
    pub invocation: for<'a> fn(&str, &[&'a str]) -> Option<Invocation<'a>>,
    /// Whether a script ends at its first command that fails.
    pub stops_at_failure: bool,
}

pub struct Script {
    /// Empty for the one that runs when no other is named.
    pub name: String,
    /// Shell text.
    pub body: String,
    /// A pattern for the keys that hold it. Empty for the whole file.
    pub keys: String,
}

#[derive(Default)]
pub struct Invocation<'a> {
    /// The words that may name scripts.
    pub names: Vec<&'a str>,
    /// What runs if none of them does.
    pub fallback: Fallback,
    /// Shell text that is added to the end of each script.
    pub passed_on: String,
    pub is_for_all_packages: bool,
    /// A script named with this before another's name runs along with that one.
    pub hook_prefix: Option<&'static str>,
    /// A subcommand of the program's own that is named like a script.
    pub built_in: Option<&'static str>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Fallback {
    #[default]
    Nothing,
    Unnamed,
    First,
    All,
}

impl<'a> Invocation<'a> {
    pub fn of(arguments: &[&'a str], fallback: Fallback) -> Self {
        let words = arguments.iter().flat_map(|it| it.split(','));
        let names = words.filter(|it| !it.is_empty() && !it.starts_with('-')).collect();
        Self { names, fallback, ..Self::default() }
    }
}

/// In make and tox, a `-` before a command lets it fail.
pub fn shell_line(line: &str, may_fail: bool) -> String {
    let line = line.trim().trim_start_matches('@');
    let ending = if may_fail || line.starts_with('-') { " || true" } else { "" };
    format!("{}{ending}\n", line.trim_start_matches(['-', '@', ' ']))
}
