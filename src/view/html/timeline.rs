//! The attempts as a waterfall. Each opens to its gates, its findings and its diff.

use maud::{Markup, html};

use super::parts::{badge, diff, findings, prose};
use crate::text::{line, plain};
use crate::view::history::{History, Span, Step};

pub(super) fn timeline(history: &History) -> Markup {
    html! {
        @for (task, steps) in history.chapters() {
            @if !task.is_empty() { h3 { (line(task)) } }
            div.card { @for it in steps { (step(it, history.millis)) } }
        }
        @if !history.steps.is_empty() {
            p.legend.faint {
                i.agent {} " an agent at work "
                i.good {} i.bad {} " the gates. Open an attempt for its evidence and its diff."
            }
        }
    }
}

fn step(step: &Step, whole: u64) -> Markup {
    let (tone, _) = step.outcome();
    let share = |millis: u64| (100.0 * millis as f64 / whole.max(1) as f64).min(100.0);
    let bar =
        |span: Span| format!("left:{:.2}%;width:{:.2}%", share(span.start), share(span.length));
    html! {
        details.step open[!step.findings().is_empty()] {
            summary {
                span { b { (line(&step.name)) } " " @if let Some(role) = step.role() { small { (role) } } }
                span.track title=(step.cost()) {
                    @if let Some((_, span)) = step.call { i.agent style=(bar(span)) {} }
                    @if let Some((_, span)) = step.judged { i.(tone.class()) style=(bar(span)) {} }
                }
                (badge(step.outcome()))
            }
            div.inside {
                (findings(step.findings()))
                dl.gates {
                    @for (tone, gate, evidence) in step.evidence() {
                        dt { span.(tone.class()) { (tone.mark()) } " " (line(gate)) }
                        dd.text { (prose(evidence)) }
                    }
                }
                @if !step.notes.is_empty() {
                    blockquote.text { small { "The agent says: " } (plain(&step.notes)) }
                }
                (diff(&step.diff.files, step.findings()))
                p.faint {
                    (step.cost())
                    @if !step.agent.is_empty() { "; played by " code { (line(&step.agent)) } }
                }
            }
        }
    }
}
