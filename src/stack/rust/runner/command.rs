//! The test command, taken apart so that flags can go on either side of its `--`.

use regex::Regex;

use super::nextest;
use crate::error::Result;
use crate::harness::shell;

pub const INSTALL: &str = "install Rust from https://rustup.rs, and put `~/.cargo/bin` on PATH";

pub const USUAL: [&str; 2] = ["cargo test", "cargo nextest run"];

/// Each of these is either added anyway, or would mix the tests' output with their results.
const DROPPED: &[&str] =
    &["--no-fail-fast", "--nocapture", "--no-capture", "--show-output", "--quiet", "-q"];
const REFUSED: &[&str] = &[
    "--target-dir",
    "--message-format",
    "--no-run",
    "--format",
    "--logfile",
    "--list",
    "--archive-file",
];

#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// With this subcommand.
    Build(&'static str),
    Binaries,
    DocTests,
    /// The command as it is written.
    Plain,
}

/// Each part is shell text.
pub struct Command {
    pub line: String,
    /// Up to the subcommand, as in `cd a && cargo +nightly`.
    pub program: String,
    /// Those that cargo itself takes.
    pub options: String,
    pub nextest: Option<nextest::Options>,
    pub harness_options: String,
    /// The subcommand with its options, and the options for the harness, with nothing dropped.
    as_written: (String, String),
}

impl Command {
    pub fn parse(line: &str) -> Result<Self> {
        shell::require_own_status(line)?;
        let shape = r"^(.*\bcargo(?: +[+-]\S+)*) +(t|test|nextest +r(?:un)?)((?: +[^&]*?)??)(?: +--( [^&]*)?)?$";
        let parts = Regex::new(shape).ok().and_then(|shape| shape.captures(line.trim()));
        let written = |index| {
            parts.as_ref().and_then(|parts| parts.get(index)).map_or("", |part| part.as_str())
        };
        let part = |index| {
            let words = written(index).split(' ');
            words.filter(|word| !DROPPED.contains(word)).collect::<Vec<_>>().join(" ")
        };
        let mut command = Self {
            line: line.to_owned(),
            program: part(1),
            options: part(3),
            nextest: None,
            harness_options: part(4),
            as_written: ([written(2), written(3)].concat(), written(4).to_owned()),
        };
        let mut is_readable = parts.is_some() && !command.has(REFUSED);
        if part(2).starts_with("nextest") {
            command.nextest = nextest::Options::sort(&command.options);
            is_readable &= command.nextest.is_some() && !command.options.contains(['$', '`']);
            command.options = command.nextest.iter().map(|it| &*it.for_building).collect();
        }
        if !is_readable {
            let hint = format!(
                "let `command` under [test] end with `cargo test` or `cargo nextest run` and its \
                 options, without {}",
                REFUSED.join(", ")
            );
            return Err(shell::unreadable(line, hint));
        }
        Ok(command)
    }

    pub fn is_configured(&self) -> bool {
        !USUAL.contains(&self.line.as_str())
    }

    pub fn has(&self, flags: &[&str]) -> bool {
        let words = self.options.split(' ').chain(self.harness_options.split(' '));
        words.filter_map(|word| word.split('=').next()).any(|word| flags.contains(&word))
    }

    /// The subcommand with the project's options for it, and its options for the harness.
    pub fn parts_for(&self, step: Step) -> (String, &str) {
        let harness = self.harness_options.as_str();
        match (step, &self.nextest) {
            (Step::Plain, _) => (self.as_written.0.clone(), &self.as_written.1),
            (Step::Build(subcommand), _) => (format!("{subcommand} {}", self.options), ""),
            (Step::Binaries, Some(it)) => (format!("nextest run {}", it.for_nextest), harness),
            (Step::DocTests, Some(it)) => (format!("test {}", it.for_doc_tests), ""),
            (_, None) => (format!("test {}", self.options), harness),
        }
    }

    pub fn chooses_targets(&self) -> bool {
        self.has(&["--doc"]) || nextest::TARGETS.iter().any(|(flag, _)| self.has(&[flag]))
    }

    pub fn chooses_packages(&self) -> bool {
        self.has(&["--package", "--workspace", "--all", "--manifest-path"])
            || self.options.split(' ').any(|word| word.starts_with("-p"))
    }

    /// The option that `cargo metadata` needs to find the same workspace.
    pub fn manifest_option(&self) -> Vec<String> {
        let words = shlex::split(&self.options.replace("--manifest-path=", "--manifest-path "));
        let from_flag = words.into_iter().flatten().skip_while(|word| word != "--manifest-path");
        from_flag.take(2).collect()
    }
}
