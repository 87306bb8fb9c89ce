//! The flags that several commands share.

use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};

use clap::Args;

use crate::session::ExamPolicy;

#[derive(Args, Default)]
pub struct StartFlags {
    /// Have the `host` agent work in the run's copy too, as every other agent does
    #[arg(long)]
    pub worktree: bool,
    #[command(flatten)]
    pub run: RunFlags,
}

impl StartFlags {
    pub fn spares_checkout(&self) -> bool {
        self.worktree || self.run.jobs.is_some()
    }
}

#[derive(Args, Default)]
pub struct RunFlags {
    /// claude, codex, gemini or opencode (each with an optional :MODEL), acp:COMMAND, anthropic:MODEL, openai:MODEL, ollama:MODEL, cmd:COMMAND, replay:RUN or host
    #[arg(long, value_name = "SPEC")]
    pub agent: Option<String>,
    /// Attempts for every phase [default: red 3, green 5, refactor 2]
    #[arg(long, value_name = "N")]
    pub attempts: Option<NonZeroU32>,
    /// Work on this many tasks at once, each in a copy of its own
    #[arg(long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Let red change this old test or test file without asking; may be repeated
    #[arg(long, value_name = "TEST|FILE")]
    pub allow: Vec<String>,
    /// Private helpers that a story's refactoring must leave [default: 2]
    #[arg(long, value_name = "N")]
    pub min_helpers: Option<u32>,
    /// When the code has to pass tests that it has not seen [default: always; for `green`, auto]
    #[arg(long, value_name = "WHEN")]
    pub exam: Option<ExamPolicy>,
    /// Run at most this many mutants of the changed lines; 0 turns mutants off [default: 60]
    #[arg(long, value_name = "N")]
    pub mutants: Option<usize>,
    /// Stop, resumably, when the run has used this many tokens
    #[arg(long, value_name = "N")]
    pub max_tokens: Option<NonZeroU64>,
    /// Stop, resumably, when the run has cost this many US dollars
    #[arg(long, value_name = "USD", value_parser = dollars)]
    pub max_cost: Option<f64>,
    /// Each commit's subject; further lines become trailers [default: "{type}({scope}): {title}"]
    #[arg(long, value_name = "TEMPLATE")]
    pub message: Option<String>,
}

#[derive(Args, Default)]
pub struct Resume {
    /// The run's id or number [default: the latest unfinished run]
    pub run: Option<String>,
    /// Answer the run's question
    #[arg(long, value_name = "TEXT")]
    pub answer: Option<String>,
    /// After a refused refactoring, land the proven green
    #[arg(long)]
    pub skip_refactor: bool,
    /// After a dispute or a refused green, send the tests back to the test-writer
    #[arg(long, conflicts_with = "skip_refactor")]
    pub rewrite_tests: bool,
    /// In `cover`, have the reviewer's suggestions applied
    #[arg(long)]
    pub apply_review: bool,
    /// Go on, but do not accept what needs a person's approval, such as changes to old tests
    #[arg(long, conflicts_with_all = ["answer", "skip_refactor", "rewrite_tests"])]
    pub no_approval: bool,
    #[command(flatten)]
    pub flags: RunFlags,
}

fn dollars(text: &str) -> Result<f64, &'static str> {
    let amount = text.trim_start_matches('$').parse::<f64>().ok();
    amount
        .filter(|amount| amount.is_finite() && *amount > 0.0)
        .ok_or("give an amount above zero, such as 2.50")
}
