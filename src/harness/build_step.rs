//! A build step, whose failure is told as the test run that it prevented.

use std::path::Path;
use std::time::Duration;

use super::Registry;
use crate::domain::{Cause, Ending, Failure, LoadError, SuiteRun};
use crate::error::Result;
use crate::process::{Exit, Process};
use crate::text;

/// `None` when it succeeds.
pub fn run(
    command: &str,
    root: &Path,
    log: &Path,
    timeout: Duration,
    registry: Registry,
) -> Result<Option<SuiteRun>> {
    let earlier = log.metadata().map_or(0, |log| log.len());
    let exit = Process::shell(command, root).run(log, timeout)?;
    let own = log.metadata().map_or(0, |log| log.len().saturating_sub(earlier)).min(64 << 10);
    let output = || text::tail_of_file(log, own as usize);
    Ok((!exit.success()).then(|| failed(command, exit, &output(), registry)))
}

pub fn failed(command: &str, exit: Exit, output: &str, registry: Registry) -> SuiteRun {
    let only_missing = (registry.lacks_only_own_names)(output);
    let failure = Failure {
        test: command.to_owned(),
        message: format!("`{command}` {exit}: {}", text::tail(output, 1200)),
        ..Failure::default()
    };
    let cause = if only_missing { Cause::MissingOwnName } else { Cause::Setup };
    SuiteRun {
        load_errors: vec![LoadError { file: None, cause, failure }],
        ending: if exit == Exit::TimedOut { Ending::TimedOut } else { Ending::Finished },
        ..SuiteRun::default()
    }
}
