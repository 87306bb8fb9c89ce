//! A build step, whose failure is told as the test run that it prevented.

use std::path::Path;
use std::time::Duration;

use crate::domain::{Cause, Ending, Failure, LoadError, SuiteRun};
use crate::error::Result;
use crate::process::{Exit, Process};
use crate::text;

/// TypeScript's codes for an export, member, argument or property that does not exist yet, and
/// for what follows from that.
const MISSING_IN_TYPESCRIPT: &[&str] = &[
    "TS2305", "TS2306", "TS2339", "TS2353", "TS2459", "TS2551", "TS2554", "TS2614", "TS2724",
    "TS7006",
];

/// `None` when it succeeds.
pub fn run(command: &str, root: &Path, log: &Path, timeout: Duration) -> Result<Option<SuiteRun>> {
    let earlier = log.metadata().map_or(0, |log| log.len());
    let exit = Process::shell(command, root).run(log, timeout)?;
    let own = log.metadata().map_or(0, |log| log.len().saturating_sub(earlier)).min(64 << 10);
    Ok((!exit.success()).then(|| failed(command, exit, &text::tail_of_file(log, own as usize))))
}

pub fn failed(command: &str, exit: Exit, output: &str) -> SuiteRun {
    let diagnostics: Vec<_> =
        output.lines().filter_map(|line| line.split_once("error TS")).collect();
    let is_missing = |(_, rest): &(&str, &str)| {
        MISSING_IN_TYPESCRIPT.iter().any(|code| rest.starts_with(code.trim_start_matches("TS")))
            || rest.starts_with("2307") && rest.contains("module '.")
    };
    let only_missing = !diagnostics.is_empty() && diagnostics.iter().all(is_missing);
    let failure = Failure {
        test: command.to_owned(),
        message: format!("`{command}` {exit}: {}", text::tail(output, 1200)),
        ..Failure::default()
    };
    let cause = if only_missing { Cause::MissingOwnName } else { Cause::Setup };
    SuiteRun {
        tests: Vec::new(),
        load_errors: vec![LoadError { file: None, cause, failure }],
        ending: if exit == Exit::TimedOut { Ending::TimedOut } else { Ending::Finished },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_projects_own_missing_module_is_a_missing_name() {
        let cause = |output| failed("tsc", Exit::Code(2), output).load_errors[0].cause.clone();
        assert_eq!(
            cause("a.ts(1,2): error TS2307: Cannot find module './split.js'"),
            Cause::MissingOwnName
        );
        assert_eq!(cause("a.ts(1,2): error TS2307: Cannot find module 'left-pad'"), Cause::Setup);
        assert_eq!(cause("make: *** no rule"), Cause::Setup);
    }
}
