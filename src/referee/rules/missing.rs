//! Tells a module that the task is to create from a library that is not installed.

use std::collections::BTreeSet;

use super::Case;
use super::words::has_word;
use crate::domain::{Cause, Status, SuiteRun};
use crate::paths::stem;
use crate::stack::source;
use crate::text::{identifiers, quoted};

pub struct Project<'a> {
    pub task_text: &'a str,
    /// Top-level names that its code defines. `None` while it has no code at all.
    pub names: Option<BTreeSet<String>>,
}

/// Whether anything in `run` failed for want of a top-level module.
pub fn lacks_a_module(run: &SuiteRun) -> bool {
    let of_tests = run.tests.iter().filter_map(|test| match &test.status {
        Status::Failed(cause, _) => Some(cause),
        _ => None,
    });
    let mut causes = run.load_errors.iter().map(|error| &error.cause).chain(of_tests);
    causes.any(|cause| matches!(cause, Cause::UnknownLibrary(_)))
}

/// Whether writing the code would fix a failure with this cause.
pub(super) fn is_missing(cause: &Cause, cases: &[Case], project: &Project) -> bool {
    match cause {
        Cause::MissingOwnName | Cause::Stub => true,
        Cause::UnknownLibrary(module) => {
            gives_its_path(project.task_text, module)
                || asks_for_it(project.task_text, module)
                || cases.iter().any(|case| is_subject_of(case, module, project))
        }
        _ => false,
    }
}

fn gives_its_path(task: &str, module: &str) -> bool {
    let mut paths = task.split(|c: char| !(c.is_alphanumeric() || "_-./".contains(c)));
    paths.any(|path| {
        let path = path.trim_end_matches('.');
        source::is_source_path(path) && path.split('/').any(|part| stem(part) == module)
    })
}

/// As in "a new `slugs` package", or "a new module, `slugs`".
fn asks_for_it(task: &str, module: &str) -> bool {
    let words: Vec<_> = identifiers(task).map(str::to_lowercase).collect();
    words.windows(5.min(words.len().max(1))).any(|phrase| {
        let has = |wanted: &[&str]| phrase.iter().any(|word| wanted.contains(&word.as_str()));
        has(&[module]) && has(&["module", "package"]) && has(&["new", "create"])
    })
}

/// Whether the test is about `module` alone, and about nothing that the code has elsewhere.
fn is_subject_of(case: &Case, module: &str, project: &Project) -> bool {
    let used = case.test.modules.iter().filter(|it| !source::is_toolkit_module(&case.file, it));
    let tops: BTreeSet<_> = used.filter_map(|it| identifiers(it).next()).collect();

    let scoping = &source::conventions(&case.file).scoping;
    let is_alone = scoping.imports_own_modules_by_name
        && tops.into_iter().filter(|top| !scoping.own_roots.has(top)).eq([module]);
    let Some(names) = &project.names else { return is_alone };
    let is_in_task = |name: &str| {
        quoted(project.task_text).any(|code| has_word(code, name))
            || project.task_text.contains(&format!("{name}("))
    };
    let mut subjects = case.test.calls.iter().filter(|name| is_in_task(name)).peekable();
    is_alone
        && (subjects.peek().is_some() || has_word(project.task_text, module))
        && subjects.all(|name| !names.contains(name))
}
