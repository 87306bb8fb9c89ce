//! A report as one page that needs no script, no other file and no network.

mod parts;
mod results;
mod timeline;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::history::History;
use super::{Tone, dollars, duration};
use crate::text::{line, plain};
use parts::{badge, changes, findings, section, table};

/// The templates escape all text. Should one ever fail to, nothing would run or be fetched.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";

pub fn page(history: &History) -> String {
    let title = format!("{}: {}", history.summary.verdict().1, history.summary.subject());
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · provegreen" }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                @for run in history.runs() { article { (report(run)) } }
                footer { "Drawn by provegreen " (env!("CARGO_PKG_VERSION")) " from the run's record." }
            }
        }
    };
    page.into_string() + "\n"
}

fn report(history: &History) -> Markup {
    let summary = history.summary;
    html! {
        header id=[&summary.run] {
            h1 { (badge(summary.verdict())) " " (summary.subject()) }
            p.faint {
                "Run " code { (line(summary.run.as_deref().unwrap_or_default())) }
                (line(&summary.landing())) ". " (history.dateline()) "."
            }
        }
        (figures(history))
        (section("Why it stopped", findings(&summary.findings)))
        (section("Next", next(history)))
        (section("Tasks", tasks(history)))
        (section("From red to green", results::proofs(&history.proofs)))
        (results::burn_down(history))
        (results::cover(history))
        (section("Timeline", timeline::timeline(history)))
        (section("Changes", changes(&history.changes)))
        (section("Cost by role", table(&history.cost_by_role())))
        (section("Notes", findings(&summary.notes)))
    }
}

/// The few numbers that a reader wants first.
fn figures(history: &History) -> Markup {
    let steps = || history.runs().flat_map(|run| &run.steps);
    let tests = history.runs().flat_map(|run| &run.proofs).flat_map(|proof| &proof.tests);
    let tests: std::collections::BTreeMap<_, _> =
        tests.map(|test| (&test.id, test.has_turned_green())).collect();
    let green = tests.values().filter(|is_green| **is_green).count();
    let judged = steps().filter(|step| step.judged.is_some()).count();
    let stopped = steps().filter(|step| !step.findings().is_empty()).count();
    let usage = &history.summary.usage;
    let figures = [
        (!tests.is_empty())
            .then(|| (format!("{green} of {}", tests.len()), "tests went from red to green")),
        (judged > 0 && usage.calls > 0)
            .then(|| (format!("{stopped} of {judged}"), "attempts stopped at a gate")),
        Some((duration(history.millis), "at work")),
        (usage.spent.tokens() > 0).then(|| (usage.spent.tokens().to_string(), "tokens")),
        usage.spent.cost_usd.map(|cost| (dollars(cost), "spent on agents")),
    ];
    html! {
        ul.figures {
            @for (figure, what) in figures.into_iter().flatten() { li { b { (figure) } " " (what) } }
        }
    }
}

fn next(history: &History) -> Markup {
    let summary = history.summary;
    html! {
        @if let Some(question) = &summary.question { p.text { (plain(question)) } }
        @for way in &summary.ways_on {
            p { code.command { (line(&way.command)) } " " (line(&way.effect)) }
        }
    }
}

fn tasks(history: &History) -> Markup {
    html! {
        @for task in history.tasks.iter().map(|task| task.summary) {
            p {
                (badge(task.verdict())) " "
                a href={ "#" (task.run.as_deref().unwrap_or_default()) } { (task.subject()) }
            }
        }
    }
}

impl Tone {
    fn class(self) -> &'static str {
        match self {
            Self::Good => "good",
            Self::Bad => "bad",
            Self::Wary => "wary",
            Self::Plain => "plain",
        }
    }
}
