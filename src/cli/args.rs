//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use super::flags::{Resume, StartFlags};
use crate::workflow::Shard;

/// Drives coding agents through test-first workflows. A referee runs the tests and decides.
#[derive(Parser)]
#[command(name = "provegreen", version, max_term_width = 100)]
#[command(
    after_help = "Exit codes: 0 done, 1 refused, 2 bad input, 3 waiting for a person, 4 something broke, 130 interrupted"
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Print one JSON object on stdout, whatever the outcome
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Take stories through red, green and refactor
    Tdd(Tdd),
    /// Turn one sentence into criteria, tests, code and a review
    Build(Build),
    /// Make tests that fail now pass
    Green {
        /// Test files, or parts of test ids [default: every failing test]
        tests: Vec<String>,
        #[command(flatten)]
        start: StartFlags,
    },
    /// Tidy code, with the tests frozen
    Refactor {
        /// What to improve
        request: String,
        #[command(flatten)]
        start: StartFlags,
    },
    /// Work a bug tracker down to a release verdict
    Fix(super::fix::Fix),
    /// Write tests for existing code, and measure what they catch
    Cover(super::cover::Cover),
    /// Judge anyone's work, committed or not, with no model
    Verify(Verify),
    /// Go on with a run that stopped
    Resume(Resume),
    /// Give up a run, and keep its work reachable in git
    Abort {
        /// The run's id or number [default: the latest unfinished run]
        run: Option<String>,
    },
    /// Show the guard's last verdict and list the runs, or show one run
    Status {
        /// The run's id or number
        run: Option<String>,
    },
    /// Tell a run's whole story: as text, as Markdown or as one HTML file
    Report(super::report::Report),
    /// Remove old runs and idle copies, except those that hold unlanded work
    Prune(super::prune::Prune),
    /// Write a short provegreen.toml for the runner and the agents that are found
    Init(super::setup::Init),
    /// Check git, the runner, the agent and the coverage tool, and say how to fix each
    Doctor(super::setup::Doctor),
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the man page
    Man {
        /// Print it as Markdown
        #[arg(long)]
        markdown: bool,
    },
    /// Print the JSON Schema of provegreen.toml
    Schema,
    /// Put the guard, or the workflows, into a coding agent's conversations
    Install(super::install::Install),
    /// Watch a whole run, refusal included, on a small Python project in a temporary folder
    Demo {
        /// Use a live agent, not the built-in recording
        #[arg(long, value_name = "SPEC")]
        agent: Option<String>,
    },
}

#[derive(Args, Default)]
pub struct Tdd {
    /// Names under tasks/, or paths
    #[arg(required = true, value_name = "STORY")]
    pub stories: Vec<String>,
    /// Stop after red, so that you can read or amend the tests
    #[arg(long)]
    pub review_tests: bool,
    /// Take only the Kth of N parts of the tasks; every machine splits them alike
    #[arg(long, value_name = "K/N")]
    pub shard: Option<Shard>,
    #[command(flatten)]
    pub start: StartFlags,
}

#[derive(Args)]
pub struct Build {
    /// What to build, in a sentence
    #[arg(required_unless_present = "from", conflicts_with_all = ["from", "shard"])]
    pub request: Option<String>,
    /// Build every request in this file, one on each line
    #[arg(long, value_name = "FILE")]
    pub from: Option<PathBuf>,
    /// Stop after the analysis, so that you can read the criteria
    #[arg(long)]
    pub review_criteria: bool,
    /// Take only the Kth of N parts of the tasks; every machine splits them alike
    #[arg(long, value_name = "K/N")]
    pub shard: Option<Shard>,
    #[command(flatten)]
    pub start: StartFlags,
}

#[derive(Args, Default)]
pub struct Verify {
    /// The commits to judge [default: the work tree, against its fork from the main branch]
    #[arg(value_name = "BASE..HEAD")]
    pub range: Option<String>,
    /// Accept the change to this old test, test file or settings file; may be repeated
    #[arg(long, value_name = "TEST|FILE")]
    pub allow: Vec<String>,
    /// Accept the changes that have this fingerprint; may be repeated
    #[arg(long, value_name = "FINGERPRINT")]
    pub approved: Vec<String>,
    /// Refuse a change that no test proves
    #[arg(long)]
    pub require_red: bool,
    /// Run at most this many mutants of the changed lines; 0 turns mutants off [default: 60]
    #[arg(long, value_name = "N")]
    pub mutants: Option<usize>,
    /// Refuse a change whose tests notice less than this percentage of its mutants
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    pub min_score: Option<f64>,
    /// Run the tests even if the same work has just been judged
    #[arg(long)]
    pub again: bool,
    /// Enter the proof in the fix log, as the evidence for this bug
    #[arg(long, value_name = "BUG")]
    pub bug: Option<String>,
    /// The tracker that lists the bug, if `fix` needs to be told too
    #[arg(long, value_name = "PATH", requires = "bug")]
    pub tracker: Option<PathBuf>,
    /// Also write a summary for a pull request to this file
    #[arg(long, value_name = "FILE")]
    pub markdown: Option<PathBuf>,
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    // 0.8 is far more likely a slip for 80 than a wish for under one percent.
    let is_plain = |it: &f64| *it == 0.0 || (1.0..=100.0).contains(it);
    let number = text.trim_end_matches('%').parse().ok();
    number.filter(is_plain).ok_or("give a percentage from 1 to 100, such as 80")
}
