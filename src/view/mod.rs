//! What people and programs see. All of it is drawn from the journal.

pub mod history;
pub mod html;
pub mod markdown;
pub mod output;
mod progress;
mod summary;
pub mod terminal;
mod verdict;

pub use progress::Progress;
pub use summary::{Listing, Summary, WayOn};

use anstyle::{AnsiColor, Style};

use crate::domain::{Finding, Usage};
use crate::journal::Subagent;
use crate::text;
use verdict::Tone;

const GOOD: Style = AnsiColor::Green.on_default().bold();
const BAD: Style = AnsiColor::Red.on_default().bold();
const WARY: Style = AnsiColor::Yellow.on_default().bold();
const STRONG: Style = Style::new().bold();
const FAINT: Style = Style::new().dimmed();

/// `words` in a style. Whatever codes they held themselves are dropped.
fn paint(style: Style, words: impl ToString) -> String {
    format!("{style}{}{style:#}", text::plain(&words.to_string()))
}

fn joined(sections: impl IntoIterator<Item = String>) -> String {
    sections.into_iter().filter(|section| !section.is_empty()).collect::<Vec<_>>().join("\n")
}

/// Records of earlier versions can hold a review without a verdict.
fn review_verdict(given: &str) -> &str {
    if given.is_empty() { "none" } else { given }
}

fn duration(millis: u64) -> String {
    match millis / 1000 {
        0..60 => format!("{}.{}s", millis / 1000, millis % 1000 / 100),
        seconds @ 60..3600 => format!("{}m{:02}s", seconds / 60, seconds % 60),
        seconds => format!("{}h{:02}m", seconds / 3600, seconds % 3600 / 60),
    }
}

/// Empty unless a host's hooks saw who played the call.
fn delegation(call: &summary::CallCost) -> String {
    let tell = |it: &Subagent| format!("{} from {} UTC", it.name, it.started.strftime("%T"));
    call.subagent.as_ref().map(tell).unwrap_or_default()
}

/// Empty for an agent that reports nothing.
fn spending(usage: &Usage) -> String {
    let tokens = (usage.tokens() > 0)
        .then(|| format!("{} tokens in, {} out", usage.input_tokens, usage.output_tokens));
    tokens.into_iter().chain(usage.cost_usd.map(dollars)).collect::<Vec<_>>().join(", ")
}

fn dollars(cost: f64) -> String {
    if cost < 0.1 { format!("${cost:.3}") } else { format!("${cost:.2}") }
}

/// `path:line`, as far as known.
fn place(finding: &Finding) -> Option<String> {
    let path = finding.path.as_ref()?;
    Some(finding.line.map_or_else(|| path.clone(), |line| format!("{path}:{line}")))
}
