//! Chooses a project's test runner.

use std::path::Path;
use std::time::Duration;

use super::common::Stack;
use super::{list, other, source};
use crate::domain::SuiteRun;
use crate::error::{Error, Result};
use crate::harness::{Registry, Runner, RunnerKind, Site, build_step, mixed};

pub(super) const REGISTRY: Registry = Registry {
    open,
    starts_another_stack,
    is_code: source::is_code,
    is_parsed: source::is_source_path,
    is_test_path: source::is_test_path,
    outline: source::outline,
    lacks_only_own_names: |output| list::conventions().any(|it| (it.lacks_only_own_names)(output)),
};

/// In order of precedence. Configured reports count for more than any file of the project.
pub fn kinds() -> impl Iterator<Item = &'static RunnerKind> {
    other::STACK.runners.iter().chain(list::STACKS.iter().flat_map(|stack| stack.runners))
}

/// Whether the settings name this runner, or name none and the project points to it.
pub(super) fn fits(kind: &RunnerKind, site: &Site) -> bool {
    site.config.runner.as_ref().map_or_else(|| (kind.detect)(site, REGISTRY), |it| it == kind.name)
}

fn starts_another_stack(command: &str, runner: &str) -> bool {
    let others = list::STACKS.iter().filter(|it| it.runners.iter().all(|kind| kind.name != runner));
    let mut programs = others.flat_map(Stack::programs);
    programs.any(|program| command.split_whitespace().any(|word| word == program))
}

pub fn open(site: &Site) -> Result<Box<dyn Runner>> {
    if !site.config.suites.is_empty() {
        return mixed::open(site, REGISTRY);
    }
    let Some(kind) = kinds().find(|kind| fits(kind, site)) else {
        let names: Vec<_> = kinds().map(|kind| kind.name).collect();
        let message = match &site.config.runner {
            Some(name) => format!("`{name}` is not a test runner that provegreen knows"),
            None => format!("found no test runner in {}", site.root.display()),
        };
        let hint =
            format!("set `runner` under [test] in provegreen.toml to one of: {}", names.join(", "));
        return Err(Error::bad_input(message, hint));
    };
    (kind.open)(site, REGISTRY)
}

/// Runs a build step. Its failure is told as the test run that it prevented.
pub fn build(
    command: &str,
    root: &Path,
    log: &Path,
    timeout: Duration,
) -> Result<Option<SuiteRun>> {
    build_step::run(command, root, log, timeout, REGISTRY)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::Cause;
    use crate::process::Exit;

    #[test]
    fn only_the_projects_own_missing_module_is_a_missing_name() {
        let run = |output| build_step::failed("tsc", Exit::Code(2), output, REGISTRY);
        let cause = |output| run(output).load_errors[0].cause.clone();
        assert_eq!(
            cause("a.ts(1,2): error TS2307: Cannot find module './split.js'"),
            Cause::MissingOwnName
        );
        assert_eq!(cause("a.ts(1,2): error TS2307: Cannot find module 'left-pad'"), Cause::Setup);
        assert_eq!(cause("make: *** no rule"), Cause::Setup);
    }
}
