//! What Claude Code may do without asking while a skill runs. Subagents inherit these approvals.

use crate::stack::project;

/// Hand-off files and private copies lie outside the project.
const FILES: &[&str] = &[
    "Edit(./**)",
    "Read(//**/provegreen/worktrees/**)",
    "Edit(//**/provegreen/worktrees/**)",
    "Read(//**/provegreen-turn-*/**)",
    "Edit(//**/provegreen-turn-*/output.json)",
];

/// Only `resume` exactly as given is approved, so that any answer to a question passes a person.
pub fn rules(start: &str, resume: &str, test_command: Option<&str>) -> Vec<String> {
    let is_plain = |line: &&str| !line.contains(|it| "\n\"$&'()*,;<>\\`|".contains(it));
    let own = test_command.map(str::trim).filter(is_plain).filter(|it| !it.is_empty());
    let usual = project::usual_commands();
    let own = own.filter(|line| !usual.contains(line));
    let commands = [start].into_iter().chain(own).chain(usual);
    let files = FILES.iter().map(ToString::to_string);
    files
        .chain([format!("Bash({resume})")])
        .chain(commands.map(|it| format!("Bash({it} *)")))
        .collect()
}
