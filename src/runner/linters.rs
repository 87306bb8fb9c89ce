//! The linters, type checkers and security scanners that a project has set up.

use std::fs;
use std::path::Path;

/// A tool, the files that configure it, and how to run it without changing anything.
/// `FILE#TEXT` means that the file has to hold that text.
const TOOLS: &[(&str, &[&str], &str)] = &[
    (
        "ruff",
        &["ruff.toml", ".ruff.toml", "pyproject.toml#[tool.ruff"],
        "check --no-cache --no-fix --output-format concise .",
    ),
    (
        "flake8",
        &[".flake8", "setup.cfg#[flake8]", "tox.ini#[flake8]"],
        "--extend-exclude .venv,venv .",
    ),
    (
        "mypy",
        &["mypy.ini", ".mypy.ini", "pyproject.toml#[tool.mypy", "setup.cfg#[mypy"],
        "--cache-dir /dev/null .",
    ),
    ("pyright", &["pyrightconfig.json", "pyproject.toml#[tool.pyright"], ""),
    (
        "bandit",
        &["pyproject.toml#[tool.bandit"],
        "-q -f custom -c pyproject.toml -x ./.venv,./venv,./tests -r .",
    ),
    ("bandit", &[".bandit"], "-q -f custom -r ."),
    (
        "cargo",
        &["Cargo.toml"],
        "clippy --quiet --all-targets --message-format short -- -D warnings",
    ),
    ("go", &["go.mod"], "vet ./..."),
    ("golangci-lint", &[".golangci.yml", ".golangci.yaml", ".golangci.toml"], "run"),
    ("staticcheck", &["staticcheck.conf"], "./..."),
    (
        "eslint",
        &[
            "eslint.config.js",
            "eslint.config.mjs",
            "eslint.config.cjs",
            "eslint.config.ts",
            ".eslintrc.json",
            ".eslintrc.js",
            ".eslintrc.cjs",
        ],
        ".",
    ),
    ("biome", &["biome.json", "biome.jsonc"], "lint ."),
    ("oxlint", &[".oxlintrc.json"], "--format unix --deny-warnings"),
    ("tsc", &["tsconfig.json"], "--noEmit --pretty false"),
    (
        "semgrep",
        &[".semgrep.yml"],
        "scan --quiet --error --metrics off --disable-version-check --config .semgrep.yml",
    ),
];
const OWN_PROGRAMS: &[&str] = &[".venv/bin", "venv/bin", "node_modules/.bin"];

/// The command for each tool that is set up in `root`, or its name if it is not installed.
pub fn detect(root: &Path) -> Vec<Result<String, String>> {
    let is_there = |sign: &&str| {
        let (file, text) = sign.split_once('#').unwrap_or((sign, ""));
        fs::read_to_string(root.join(file)).is_ok_and(|content| content.contains(text))
    };
    let command = |(tool, _, args): &(&str, &[&str], &str)| {
        let own = OWN_PROGRAMS
            .iter()
            .map(|folder| format!("{folder}/{tool}"))
            .find(|path| root.join(path).exists());
        let program = own.or_else(|| which::which(tool).ok().map(|_| (*tool).to_owned()));
        program
            .map(|program| format!("{program} {args}").trim_end().to_owned())
            .ok_or_else(|| (*tool).to_owned())
    };
    TOOLS.iter().filter(|(_, signs, _)| signs.iter().any(is_there)).map(command).collect()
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
}
