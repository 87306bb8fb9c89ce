//! The test command, taken apart so that flags can go on either side of its `--`.

use regex::Regex;

use crate::error::{Error, Result};
use crate::runner::shell;

pub const INSTALL: &str = "install Rust from https://rustup.rs, and put `~/.cargo/bin` on PATH";

const TARGET_FLAGS: &[&str] = &[
    "--lib",
    "--bin",
    "--bins",
    "--test",
    "--tests",
    "--example",
    "--examples",
    "--bench",
    "--benches",
    "--all-targets",
    "--doc",
];
/// Each of these is either added anyway, or would mix the tests' output with their results.
const DROPPED: &[&str] =
    &["--no-fail-fast", "--nocapture", "--no-capture", "--show-output", "--quiet", "-q"];
const REFUSED: &[&str] =
    &["--target-dir", "--message-format", "--no-run", "--format", "--logfile", "--list"];

/// Each part is shell text.
pub struct Command {
    pub line: String,
    /// Up to the subcommand, as in `cd a && cargo +nightly`.
    pub program: String,
    pub options: String,
    pub harness_options: String,
}

impl Command {
    pub fn parse(line: &str) -> Result<Self> {
        shell::require_own_status(line)?;
        let shape = r"^(.*\bcargo(?: +[+-]\S+)*) +t(?:est)?((?: +[^&]*?)??)(?: +--( [^&]*)?)?$";
        let parts = Regex::new(shape).ok().and_then(|shape| shape.captures(line.trim()));
        let part = |index| {
            let text = parts.as_ref().and_then(|parts| parts.get(index)).map(|part| part.as_str());
            let words = text.unwrap_or_default().split(' ');
            words.filter(|word| !DROPPED.contains(word)).collect::<Vec<_>>().join(" ")
        };
        let (program, options, harness_options) = (part(1), part(2), part(3));
        let command = Self { line: line.to_owned(), program, options, harness_options };
        if parts.is_none() || command.has(REFUSED) {
            let message = format!("provegreen cannot read the results of `{line}`");
            let hint = format!(
                "let `command` under [test] end with `cargo test` and its options, without {}",
                REFUSED.join(", ")
            );
            return Err(Error::bad_input(message, hint).at("provegreen.toml", None));
        }
        Ok(command)
    }

    pub fn is_configured(&self) -> bool {
        self.line != "cargo test"
    }

    pub fn has(&self, flags: &[&str]) -> bool {
        let words = self.options.split(' ').chain(self.harness_options.split(' '));
        words.filter_map(|word| word.split('=').next()).any(|word| flags.contains(&word))
    }

    pub fn chooses_targets(&self) -> bool {
        self.has(TARGET_FLAGS)
    }

    pub fn chooses_packages(&self) -> bool {
        self.has(&["-p", "--package", "--workspace", "--all", "--manifest-path"])
    }

    /// The option that `cargo metadata` needs to find the same workspace.
    pub fn manifest_option(&self) -> Vec<String> {
        let words = shlex::split(&self.options.replace("--manifest-path=", "--manifest-path "));
        let from_flag = words.into_iter().flatten().skip_while(|word| word != "--manifest-path");
        from_flag.take(2).collect()
    }
}
