//! The linters, type checkers and other checks for Rust.

use crate::stack::common::checks::{Checks, Job, Linter, Marker, Scope, linter, marker, tool};
use crate::stack::common::format::Format;

#[rustfmt::skip]
pub const CHECKS: Checks = Checks {
    extensions: "rs",
    tools: &[
        tool("clippy", Job::Lint, r"cargo (\S+ )?clippy|clippy(-check|-action)?", &[
            ("clippy.toml .clippy.toml", ""), ("Cargo.toml", r"^(workspace\.)?lints\b"),
            (".cargo/config.toml .cargo/config", r"\.rustflags$|^alias\.")]),
        tool("cargo check", Job::Build, r"cargo (\S+ )?check", &[]),
        tool("rustfmt", Job::Format, r"cargo (\S+ )?fmt|rustfmt", &[("rustfmt.toml .rustfmt.toml", "^(ignore|disable_all_formatting)")]),
        tool("cargo audit", Job::Security, "cargo[ -](audit|deny)(-action)?", &[("deny.toml .cargo/audit.toml", r"^advisories\.ignore")]),
        tool("cargo test", Job::Test, r"(cargo|cross) (\S+ )?(test|nextest run|llvm-cov|tarpaulin)", &[]),
    ],
    signs: "allow expect",
    markers: &[
        marker("clippy", Scope::File, r"(?s)^#!\[\s*(?:cfg_attr\(.*?)?\b(?:allow|expect)\s*\(([^)]*)\).*"),
        Marker { then: r"^\s*(pub\S* )?mod \w+;", ..marker("clippy", Scope::File, r"(?s)^#\[\s*(?:allow|expect)\s*\(([^)]*)\).*") },
        marker("clippy", Scope::Spot, r"(?s)^#\[\s*(?:cfg_attr\(.*?)?\b(?:allow|expect)\s*\(([^)]*)\).*"),
    ],
    linters: &[
        Linter { name: "clippy", ..linter("cargo", "Cargo.toml", "clippy --quiet --workspace --all-targets --message-format short -- -D warnings") },
    ],
    program_folders: "",
    script_runners: &[],
    formats: &[(".cargo/config", Format::Toml)],
    project_files: "",
    narrowing_flags: |_| "",
};
