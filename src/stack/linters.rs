//! The linters, type checkers and security scanners that a project has set up.

use std::fs;
use std::path::Path;

use super::common::checks::Linter;
use super::tools;
use crate::paths::file_name;
use crate::pattern::matches;

fn all() -> impl Iterator<Item = &'static Linter> {
    tools::stacks().flat_map(|stack| stack.linters)
}

/// The command for each tool that is set up in `root`, or its name if it is not installed.
pub fn detect(root: &Path) -> Vec<Result<String, String>> {
    detect_with(root, &|file| fs::read_to_string(root.join(file)).ok())
}

/// The same, for the settings that `read` gives and the programs in `root`.
pub fn detect_with(
    root: &Path,
    read: &dyn Fn(&str) -> Option<String>,
) -> Vec<Result<String, String>> {
    let settings = |sign: &str| {
        let (file, text) = sign.split_once('#').unwrap_or((sign, ""));
        read(file).filter(|content| content.contains(text))
    };
    let own = |program: &str| {
        let folders = tools::stacks().flat_map(|it| it.program_folders.split_whitespace());
        folders.map(|folder| format!("{folder}/{program}")).find(|path| root.join(path).exists())
    };
    let command = |linter: &Linter| {
        let settings = linter.settings.split_whitespace().find_map(settings)?;
        let exception = linter.exception.filter(|(pattern, _)| matches(pattern, &settings));
        let arguments = exception.map_or(linter.arguments, |it| it.1);
        let name = linter.program.to_owned();
        let on_path = || which::which(&name).ok().map(|_| name.clone());
        let program = linter.replacement.and_then(own).or_else(|| own(&name)).or_else(on_path);
        Some(program.map(|it| format!("{it} {arguments}").trim_end().to_owned()).ok_or(name))
    };
    all().filter_map(command).collect()
}

/// Whether one of the `configured` commands runs a linter that [`detect`] found.
pub fn is_run_by(found: &Result<String, String>, configured: &[String]) -> bool {
    let (Ok(command) | Err(command)) = found;
    let program = file_name(command.split(' ').next().unwrap_or_default());
    let name = all().find(|it| it.program == program).map_or(program, |it| it.name);
    configured.iter().any(|line| line.contains(name))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::folder_with;

    #[test]
    fn only_a_tool_that_the_project_configures_is_chosen_and_its_own_copy_first() {
        let project = folder_with(&[
            ("pyproject.toml", "[tool.pyright]\n"),
            (".venv/bin/pyright", ""),
            (".venv/bin/ruff", ""),
        ]);
        assert_eq!(detect(project.path()), [Ok(".venv/bin/pyright".to_owned())]);
    }

    #[test]
    fn a_suggested_command_reads_the_files_that_the_project_lists() {
        let project = folder_with(&[
            ("tsconfig.json", r#"{"files": [], "references": [{"path": "./app"}]}"#),
            ("pyproject.toml", "[tool.mypy]\nstrict = true\n\nfiles = ['src']\n"),
            (".venv/bin/mypy", ""),
            ("node_modules/.bin/tsc", ""),
        ]);
        let expected = [
            ".venv/bin/mypy --cache-dir /dev/null",
            "node_modules/.bin/tsc -b --force --pretty false",
        ];
        assert_eq!(detect(project.path()), expected.map(|it| Ok(it.to_owned())));
    }
}
