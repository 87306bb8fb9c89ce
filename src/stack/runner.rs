//! Chooses a project's test runner.

use std::path::Path;
use std::time::Duration;

use super::common::Stack;
use super::{list, other, source};
use crate::domain::SuiteRun;
use crate::error::{Error, Result};
use crate::harness::{Registry, Runner, RunnerKind, Site, build_step, mixed};
use crate::paths;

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

/// Whether `command` is a single call of a runner, behind nothing but its stack's usual launchers.
pub fn starts_runner_itself(command: &str) -> bool {
    let is_one_call = !command.trim().contains([';', '&', '|', '`', '(', '\n']);
    let words = shlex::split(command).filter(|_| is_one_call).unwrap_or_default();
    // A program may have its version in its name.
    fn name(word: &str) -> &str {
        paths::file_name(word).trim_end_matches(|it: char| it.is_ascii_digit() || it == '.')
    }
    list::STACKS.iter().any(|stack| {
        let is_runner = |word: &str| stack.runners.iter().any(|kind| kind.name == name(word));
        let usual = || stack.conventions.usual_commands.iter().flat_map(|it| it.split(' '));
        let leads_on = |word: &str| {
            word.starts_with('-') || word == "exec" || usual().any(|it| name(it) == name(word))
        };
        let mut words = words.iter().skip_while(|word| word.contains('='));
        words.find(|word| is_runner(word) || !leads_on(word)).is_some_and(|word| is_runner(word))
    })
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
    fn a_command_starts_the_runner_itself_only_if_nothing_else_comes_first() {
        for command in [
            "pytest -k 'not slow'",
            "TZ=UTC .venv/bin/python3.12 -m pytest",
            "poetry run pytest",
            "npx vitest run",
            "pnpm exec jest",
            "node --test test/",
            "cargo nextest run",
            "go test ./...",
        ] {
            assert!(starts_runner_itself(command), "{command}");
        }
        for command in [
            "docker compose run api pytest",
            "poetry run docker exec api pytest",
            "pytest && ssh build pytest",
            "make test",
            "npm run in-docker",
            "./scripts/test.sh",
            "",
        ] {
            assert!(!starts_runner_itself(command), "{command}");
        }
    }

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
