//! The linters, type checkers and other checks for Go.

use crate::stack::common::checks::{Checks, Job, Marker, Scope, linter, marker, tool};
use crate::stack::common::format::Format;

#[rustfmt::skip]
pub const CHECKS: Checks = Checks {
    extensions: "go",
    tools: &[
        tool("go vet", Job::Lint, "go vet", &[]),
        tool("golangci-lint", Job::Lint, "golangci-lint(-action)?", &[(".golangci.*", "")]),
        tool("staticcheck", Job::Lint, "staticcheck(-action)?", &[("staticcheck.conf", "")]),
        tool("gosec", Job::Security, "gosec|govulncheck", &[]),
        tool("gofmt", Job::Format, "gofmt|gofumpt|goimports", &[]),
        tool("go test", Job::Test, "(rich)?go test|gotestsum", &[]),
    ],
    signs: "nolint lint: nosec",
    markers: &[
        Marker { then: r"^\s*(//.*\s*)*package ", ..marker("golangci-lint", Scope::File, r"^//\s*nolint\b(?::([\w,-]+))?") },
        marker("golangci-lint", Scope::Spot, r"//\s*nolint\b(?::([\w,-]+))?"),
        marker("staticcheck", Scope::File, r"^//lint:file-ignore (\S+)"),
        marker("staticcheck", Scope::Spot, r"^//lint:ignore (\S+)"),
        marker("gosec golangci-lint", Scope::Spot, r"#nosec\b\s*((?:G\d+[, ]*)*)"),
    ],
    linters: &[
        linter("go", "go.mod", "vet ./..."),
        linter("golangci-lint", ".golangci.yml .golangci.yaml .golangci.toml", "run"),
        linter("staticcheck", "staticcheck.conf", "./..."),
    ],
    program_folders: "",
    script_runners: &[],
    formats: &[("staticcheck.conf", Format::Toml)],
    project_files: "",
    narrowing_flags: |_| "",
};
