//! What a run achieved: tests turned green, bugs closed, and code covered.

use maud::{Markup, html};

use super::parts::{badge, prose, section, table};
use crate::domain::{Gain, MutantScore, RoundTally};
use crate::text::{self, line};
use crate::view::history::{History, Proof, TestCourse};

pub(super) fn proofs(proofs: &[Proof]) -> Markup {
    html! {
        @if !proofs.is_empty() {
            div.card {
                @for proof in proofs {
                    div.proof {
                        p { b { (line(&proof.id)) } " " (prose(&proof.text)) }
                        @for it in &proof.tests { (test(it)) }
                    }
                }
            }
        }
    }
}

fn test(test: &TestCourse) -> Markup {
    html! {
        div.test {
            span.course { (badge(test.before())) " → " (badge(test.after())) }
            span {
                code { (line(&test.id)) }
                @if let Some(failure) = &test.failure {
                    small { "at red: " (text::head(&line(failure), 300)) }
                }
            }
        }
    }
}

/// A stacked bar for what was open at the start, and one for the end of each round.
pub(super) fn burn_down(history: &History) -> Markup {
    let Some(standing) = &history.summary.standing else { return html! {} };
    let rounds: Vec<&RoundTally> = standing.burn_down.iter().filter(|it| it.round > 0).collect();
    let start = rounds.first().map(|first| ("at the start".to_owned(), first.at_start));
    let ends = rounds.iter().map(|it| (format!("after round {}", it.round), it.at_end));
    let bars: Vec<_> = start.into_iter().chain(ends).collect();
    let most: f64 =
        bars.iter().map(|(_, open)| open.iter().map(|it| *it as f64).sum()).fold(1.0, f64::max);
    let ranks = [("P0", "bad"), ("P1", "wary"), ("P2, P3", "plain")];
    let figures = history.burn_down();
    let body = html! {
        @if let Some(release) = history.summary.release() { p { (badge(release)) } }
        @if !bars.is_empty() {
            div.card.chart aria-hidden="true" {
                @for (when, open) in &bars {
                    span { (when) }
                    span.stack {
                        @for (count, (rank, tone)) in open.iter().zip(ranks).filter(|it| *it.0 > 0) {
                            span.(tone) style=(format!("width:{:.1}%", 100.0 * *count as f64 / most)) {
                                (count) " × " (rank)
                            }
                        }
                        @if *open == [0; 3] { small { "none" } }
                    }
                }
            }
        }
        (table(&figures))
    };
    section(figures.title, body)
}

/// A meter for each share, with what was there before in grey, then the tables.
pub(super) fn cover(history: &History) -> Markup {
    let Some(result) = &history.summary.covered else { return html! {} };
    let MutantScore { killed, total, .. } = result.mutants;
    let caught = (total > 0).then(|| 100.0 * killed as f64 / total as f64);
    let meters = [
        ("Lines", result.coverage.lines),
        ("Branches", result.coverage.branches),
        ("Mutants", Gain { before: None, after: caught }),
    ];
    let width = |share: f64| format!("width:{:.1}%", share.clamp(0.0, 100.0));
    let chart = html! {
        @if meters.iter().any(|(_, gain)| gain.after.is_some()) {
            div.card.chart aria-hidden="true" {
                @for (name, gain) in meters {
                    @if let Some(after) = gain.after {
                        span { (name) " " b { (after.floor()) "%" } }
                        span.track {
                            i.good style=(width(after)) {}
                            @if let Some(before) = gain.before.filter(|share| *share > 0.0) {
                                i.plain style=(width(before)) title="before" {}
                            }
                        }
                    }
                }
            }
        }
    };
    html! {
        @for (index, it) in history.cover().iter().enumerate() {
            (section(it.title, html! { @if index == 0 { (chart) } (table(it)) }))
        }
    }
}
