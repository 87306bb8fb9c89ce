//! The test command that a project configures, taken apart at its runner.

use super::shell::{self, Word};
use crate::config;
use crate::error::{Error, Result};

pub struct TestCommand {
    /// The shell text before the program, as in `cd api && CI=1 `.
    pub lead: String,
    pub program: Word,
    /// From the subcommand on, without `2>&1`: both streams are logged anyway.
    pub arguments: Vec<Word>,
}

impl TestCommand {
    /// Splits `line` at the last word that `starts_tests`, given the words after it.
    pub fn find(line: &str, starts_tests: impl Fn(&Word, &[Word]) -> bool) -> Option<Self> {
        let words = shell::tokens(line.trim());
        let at = (0..words.len()).rfind(|&at| starts_tests(&words[at], &words[at + 1..]))?;
        let lead = words[..at].iter().map(|word| format!("{} ", word.0)).collect();
        let arguments = words[at + 1..].iter().filter(|word| word.0 != "2>&1").cloned().collect();
        Some(Self { lead, program: words[at].clone(), arguments })
    }

    /// Whether another command follows, so that the exit status is not the runner's.
    pub fn has_later_steps(&self) -> bool {
        self.arguments.iter().any(|word| word.0 == "&&")
    }

    /// The shell text up to the program's end.
    pub fn start(&self) -> String {
        format!("{}{}", self.lead, self.program.0)
    }
}

/// The words before `--`, and those after it.
pub fn split_at_dashes(words: &[Word]) -> (&[Word], &[Word]) {
    let at = words.iter().position(|word| word.0 == "--");
    at.map_or((words, &[]), |at| (&words[..at], &words[at + 1..]))
}

/// Refuses a command whose exit status is not the runner's.
pub fn require_own_status(command: &str) -> Result<()> {
    let filled = |(c, is_bare)| if is_bare { c } else { '_' };
    let bare: String = shell::scan(command).into_iter().map(filled).collect();
    let last = bare.trim().rsplit("&&").next().unwrap_or_default().replace("2>&1", "");
    let has_tail =
        last.trim().is_empty() || last.contains(['|', ';', '&', '>', '\n']) || last.contains(" #");
    if !has_tail && shlex::split(command).is_some_and(|words| !words.is_empty()) {
        return Ok(());
    }
    Err(Error::bad_input(
        format!("the test command `{command}` does not end with the test runner"),
        "in `command` under [test], leave out pipes, `||`, `;`, `&` and redirections; \
         steps that come first can go before `&&`, or in `before`",
    )
    .at(config::FILE, None))
}

/// The refusal of a command that a runner cannot take apart.
pub fn unreadable(command: &str, hint: String) -> Error {
    let message = format!("provegreen cannot read the results of `{command}`");
    Error::bad_input(message, hint).at(config::FILE, None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_split_at_the_last_start_of_its_runner() {
        let find = |line| TestCommand::find(line, |word, _| word.ends_in("tool"));
        let command = find("tool a&&CI=1 'my bin/tool' -k 'b && tool' -- c 2>&1").unwrap();
        assert_eq!(command.start(), "tool a && CI=1 'my bin/tool'");
        let (own, passed_on) = split_at_dashes(&command.arguments);
        assert_eq!([own, passed_on].map(shell::join), ["-k 'b && tool'", "c"]);
        assert!(!command.has_later_steps() && find("tool && echo").unwrap().has_later_steps());
        assert!(find("stool").is_none());
    }

    #[test]
    fn a_command_that_masks_the_exit_status_is_refused() {
        for command in ["pytest | tail", "pytest || true", "pytest; echo", "pytest &", "", "a 'b"] {
            assert!(require_own_status(command).is_err(), "{command}");
        }
        for command in ["cd a && pytest -k 'a|b'", "pytest $(ls | head -1)", "pytest 2>&1"] {
            assert!(require_own_status(command).is_ok(), "{command}");
        }
    }
}
