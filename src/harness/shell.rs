//! The test command that a project configures, and short questions to its tools.

use std::env;
use std::time::Duration;

use super::lines;
use crate::config;
use crate::error::{Cannot, Error, Result};
use crate::process::Process;

/// Refuses a command whose exit status is not the runner's.
pub fn require_own_status(command: &str) -> Result<()> {
    let masked = match shlex::split(command) {
        Some(words) => words.is_empty() || has_tail(&unquoted(command)),
        None => true,
    };
    if !masked {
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

fn has_tail(bare: &str) -> bool {
    let last = bare.trim().rsplit("&&").next().unwrap_or_default().replace("2>&1", "");
    last.trim().is_empty() || last.contains(['|', ';', '&', '>', '\n']) || last.contains(" #")
}

/// `command` with a filler for each character that is quoted, escaped or in parentheses.
fn unquoted(command: &str) -> String {
    let (mut quote, mut escaped, mut depth) = (None, false, 0_usize);
    let hide = |character: char| {
        let hidden = escaped || quote.is_some() || depth > 0;
        match (character, quote) {
            _ if escaped => escaped = false,
            ('\\', None | Some('"')) => escaped = true,
            ('"' | '\'', None) => quote = Some(character),
            (_, Some(open)) if character == open => quote = None,
            ('(', None) => depth += 1,
            (')', None) => depth = depth.saturating_sub(1),
            _ => {}
        }
        if hidden { '_' } else { character }
    };
    command.chars().map(hide).collect()
}

/// A script without its blank lines, comment lines and trailing spaces.
pub fn without_layout(script: &str) -> String {
    let is_comment = |line: &str| line.trim_start().starts_with('#') && !line.starts_with("#!");
    let kept = script.lines().map(str::trim_end).filter(|l| !l.is_empty() && !is_comment(l));
    kept.collect::<Vec<_>>().join("\n")
}

/// What a tool prints to stdout, if it succeeds.
pub fn output(process: Process, timeout: Duration) -> Result<Option<String>> {
    let folder = tempfile::tempdir().cannot("create a folder in", &env::temp_dir())?;
    let out = folder.path().join("out");
    let exit = process.stderr_to(&folder.path().join("err")).run(&out, timeout)?;
    Ok(exit.success().then(|| lines::of(&out).collect::<Vec<_>>().join("\n")))
}

#[cfg(test)]
mod tests {
    use super::*;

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
