//! The linters, type checkers and security scanners that a project has set up.

use std::fs;
use std::path::Path;

use regex::Regex;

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
        "clippy --quiet --workspace --all-targets --message-format short -- -D warnings",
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
            "eslint.config.mts",
            ".eslintrc",
            ".eslintrc.yml",
            ".eslintrc.yaml",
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
/// Where the usual arguments would check nothing: the tool, a pattern in its settings, and others.
const EXCEPTIONS: &[(&str, &str, &str)] = &[
    // Such a tsconfig.json, as Vite writes it, only points to other projects.
    (
        "tsc",
        r#"(?s)"(files|include)"\s*:\s*\[\s*\].*"references"|"references".*"(files|include)"\s*:\s*\[\s*\]"#,
        "-b --force --pretty false",
    ),
    // Given `.`, mypy drops the project's list, and gives up at two scripts of the same name.
    (
        "mypy",
        r"(?m)^\[(tool\.)?mypy\].*\n(([^\[\n].*)?\n)*(files|packages|modules)\s*=",
        "--cache-dir /dev/null",
    ),
];
const OWN_PROGRAMS: &[&str] = &[".venv/bin", "venv/bin", "node_modules/.bin"];

/// The command for each tool that is set up in `root`, or its name if it is not installed.
pub fn detect(root: &Path) -> Vec<Result<String, String>> {
    detect_with(root, &|file| fs::read_to_string(root.join(file)).ok())
}

/// The same, for the settings that `read` gives and the programs in `root`.
pub fn detect_with(
    root: &Path,
    read: &dyn Fn(&str) -> Option<String>,
) -> Vec<Result<String, String>> {
    let settings = |sign: &&str| {
        let (file, text) = sign.split_once('#').unwrap_or((sign, ""));
        read(file).filter(|content| content.contains(text))
    };
    let own = |tool: &str| {
        OWN_PROGRAMS
            .iter()
            .map(|folder| format!("{folder}/{tool}"))
            .find(|path| root.join(path).exists())
    };
    let command = |&(tool, signs, args): &(&str, &[&str], &'static str)| {
        let settings = signs.iter().find_map(settings)?;
        let exception = EXCEPTIONS.iter().find(|(name, pattern, _)| {
            *name == tool && Regex::new(pattern).is_ok_and(|it| it.is_match(&settings))
        });
        let args = exception.map_or(args, |it| it.2);
        // tsc reads no `.vue` file.
        let program = own("vue-tsc").filter(|_| tool == "tsc").or_else(|| own(tool));
        let program = program.or_else(|| which::which(tool).ok().map(|_| tool.to_owned()));
        Some(
            program
                .map(|it| format!("{it} {args}").trim_end().to_owned())
                .ok_or_else(|| tool.to_owned()),
        )
    };
    TOOLS.iter().filter_map(command).collect()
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
