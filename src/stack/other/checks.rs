//! The linters, type checkers and other checks for any language.

use super::tasks;
use crate::stack::common::checks::{Checks, Job, linter, tool};
use crate::stack::common::format::Format;

#[rustfmt::skip]
pub const CHECKS: Checks = Checks {
    extensions: "",
    tools: &[
        tool("semgrep", Job::Security, "semgrep", &[(".semgrep.yml .semgrepignore", "")]),
        tool("CodeQL", Job::Security, "analyze-action", &[]),
        tool("shellcheck", Job::Lint, "shellcheck", &[(".shellcheckrc", "")]),
        tool("the tests", Job::Test, "phpunit|rspec|ctest|(mix|swift|dart|flutter|bazel|rake) test", &[]),
        tool("coverage", Job::Coverage, "diff-cover", &[("codecov.yml .codecov.yml", r"\.(target|informational)$|^ignore")]),
    ],
    signs: "",
    markers: &[],
    linters: &[
        linter("semgrep", ".semgrep.yml", "scan --quiet --error --metrics off --disable-version-check --config .semgrep.yml"),
    ],
    program_folders: "",
    script_runners: &[tasks::MAKE],
    formats: &[
        ("*.toml", Format::Toml),
        ("*.json *.jsonc", Format::Json),
        ("*.yml *.yaml", Format::Yaml),
        ("*.ini *.cfg *rc .editorconfig", Format::Ini),
        ("*.xml", Format::Xml),
        (".*ignore", Format::Ignore),
    ],
    project_files: "",
    narrowing_flags: |_| "",
};
