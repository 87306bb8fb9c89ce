//! The test command, taken apart so that flags can go on either side of its `--`.

use std::ops::Range;

use super::nextest;
use crate::error::Result;
use crate::harness::command::{TestCommand, require_own_status, split_at_dashes, unreadable};
use crate::harness::shell::{self, Word};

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
        require_own_status(line)?;
        Self::split(line).ok_or_else(|| {
            let hint = format!(
                "let `command` under [test] end with `cargo test` or `cargo nextest run` and its \
                 options, without {}",
                REFUSED.join(", ")
            );
            unreadable(line, hint)
        })
    }

    fn split(line: &str) -> Option<Self> {
        let starts_tests =
            |word: &Word, rest: &[Word]| word.ends_in("cargo") && subcommand(rest).is_some();
        let found = TestCommand::find(line, starts_tests).filter(|it| !it.has_later_steps())?;
        let (words, subcommand) = (&found.arguments, subcommand(&found.arguments)?);
        let (options, harness) = split_at_dashes(&words[subcommand.end..]);
        let kept = |words: &[Word]| {
            let kept = words.iter().filter(|word| !DROPPED.contains(&&*word.0));
            kept.map(|word| format!(" {}", word.0)).collect::<String>()
        };
        let written = &words[subcommand.start..subcommand.end + options.len()];
        let mut command = Self {
            line: line.to_owned(),
            program: shell::join(&[&[Word(found.start())], &words[..subcommand.start]].concat()),
            options: kept(options),
            nextest: None,
            harness_options: kept(harness),
            as_written: (shell::join(written), shell::join(harness)),
        };
        if command.has(REFUSED) {
            return None;
        }
        if words[subcommand.start].0 == "nextest" {
            let is_literal = !command.options.contains(['$', '`']);
            let sorted = nextest::Options::sort(&command.options).filter(|_| is_literal)?;
            (command.options, command.nextest) = (sorted.for_building.clone(), Some(sorted));
        }
        Some(command)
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

/// Where `test` or `nextest run` stands among cargo's arguments, after a toolchain and options.
fn subcommand(words: &[Word]) -> Option<Range<usize>> {
    let at = words.iter().position(|word| !word.0.starts_with(['+', '-']))?;
    match (&*words[at].0, words.get(at + 1).map(|next| &*next.0)) {
        ("t" | "test", _) => Some(at..at + 1),
        ("nextest", Some("r" | "run")) => Some(at..at + 2),
        _ => None,
    }
}
