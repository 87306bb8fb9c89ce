//! What Claude Code may do without asking for a skill's run.
//!
//! The skill's `allowed-tools` last for one turn of the conversation. Subagents work in the
//! background, and each one's end begins a new turn. From then on a hook approves the same.
//! It has to be in the settings: one in the skill's own fields is not asked about a subagent.

use std::path::Path;

use crate::stack::project;

pub const RESUME: &str = "provegreen resume --no-approval --json";

/// Hand-off files and private copies lie outside the project.
const FILES: &[&str] = &[
    "Edit(./**)",
    "Read(//**/provegreen/worktrees/**)",
    "Edit(//**/provegreen/worktrees/**)",
    "Read(//**/provegreen-turn-*/**)",
    "Edit(//**/provegreen-turn-*/output.json)",
];

/// Only `resume` exactly as given is approved, so that any answer to a question passes a person.
pub fn rules(start: &str, test_command: Option<&str>) -> Vec<String> {
    let commands = [start].into_iter().chain(test_commands(test_command));
    let files = FILES.iter().map(ToString::to_string);
    files
        .chain([format!("Bash({RESUME})")])
        .chain(commands.map(|it| format!("Bash({it} *)")))
        .collect()
}

/// The usual ones, and the project's own if a rule can name it.
fn test_commands(configured: Option<&str>) -> impl Iterator<Item = &str> {
    let usual: Vec<&str> = project::usual_commands().into_iter().collect();
    let is_own = |line: &&str| is_plain(line) && !line.is_empty() && !usual.contains(line);
    configured.map(str::trim).filter(is_own).into_iter().chain(usual)
}

/// It is one command, and the shell makes nothing else of it.
fn is_plain(line: &str) -> bool {
    !line.contains(|it| "\n\r\"$&'()*,;<>\\`|".contains(it))
}

/// Whether `line` only runs the tests or builds, perhaps after a `cd` to the turn's `root`.
pub fn runs_tests(line: &str, root: &Path, configured: Option<&str>) -> bool {
    let line = line.trim().trim_end_matches(" 2>&1");
    let line = match line.strip_prefix("cd ").and_then(|rest| rest.split_once(" && ")) {
        Some((folder, rest)) if is_plain(folder) && Path::new(folder) == root => rest,
        _ => line,
    };
    let has_words = |rest: &str| rest.is_empty() || rest.starts_with(' ');
    is_plain(line)
        && test_commands(configured)
            .any(|command| line.strip_prefix(command).is_some_and(has_words))
}
