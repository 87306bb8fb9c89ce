//! The pieces that several sections use. Each is empty when it has nothing to show.

use maud::{Markup, html};

use crate::domain::Finding;
use crate::text::{self, line, plain};
use crate::view::history::{Changeset, FileDiff, Mark, Table};
use crate::view::{Tone, place};

pub(super) fn section(title: &str, body: Markup) -> Markup {
    html! { @if !body.0.is_empty() { section { h2 { (title) } (body) } } }
}

pub(super) fn badge((tone, words): (Tone, impl AsRef<str>)) -> Markup {
    html! { span.badge.(tone.class()) { (line(words.as_ref())) } }
}

/// Text in which backticks quote code, as the referee writes it.
pub(super) fn prose(text: &str) -> Markup {
    let text = plain(text);
    html! {
        @for (is_code, piece) in text::quotes(&text) { @if is_code { code { (piece) } } @else { (piece) } }
    }
}

pub(super) fn findings(findings: &[Finding]) -> Markup {
    html! {
        @for finding in findings {
            div.finding.(Tone::of(finding).class()) {
                p.text { b { (finding.code) } " " (prose(&finding.message)) }
                @if let Some(failure) = finding.failure.as_ref().filter(|it| !it.assertion.is_empty()) {
                    p.text { code { (plain(&failure.assertion)) } }
                }
                p.faint {
                    @if let Some(place) = place(finding) { code { (line(&place)) } " " }
                    (prose(&finding.hint))
                }
            }
        }
    }
}

pub(super) fn table(table: &Table) -> Markup {
    html! {
        @if !table.rows.is_empty() {
            div.card.scrolls {
                table {
                    thead { tr { @for name in &table.head { th { (name) } } } }
                    tbody { @for row in &table.rows { tr { @for cell in row { td { (prose(cell)) } } } } }
                }
            }
        }
    }
}

pub(super) fn changes(changes: &[Changeset]) -> Markup {
    html! {
        @if !changes.is_empty() {
            div.card {
                @for change in changes {
                    details.change {
                        summary {
                            code.faint { (line(&change.name)) }
                            span { (line(&change.subject)) }
                            small { (change.size()) }
                        }
                        (diff(change.files(), &[]))
                    }
                }
            }
        }
    }
}

/// If `findings` are about some of the files, the others are folded.
pub(super) fn diff(files: &[FileDiff], findings: &[Finding]) -> Markup {
    let is_named = |file: &FileDiff| findings.iter().any(|it| it.path.as_ref() == Some(&file.path));
    let shows_all = !files.iter().any(is_named);
    let class = |mark| match mark {
        Mark::Hunk => "hunk",
        Mark::Added => "added",
        Mark::Removed => "removed",
        Mark::Same => "same",
    };
    html! {
        @for file in files {
            details.diff open[shows_all || is_named(file)] {
                summary { code { (file.path) } small { (file.size()) } }
                pre.scrolls {
                    @for line in &file.lines {
                        span.(class(line.mark)) data-line=[line.number] { (line.text) "\n" }
                    }
                    @if let Some(omission) = file.omission() { span.hunk { (omission) } }
                }
            }
        }
    }
}
