//! What `cover` measured, and what it left out.

use super::layout::{capped, columns, joined, section};
use crate::domain::{CoverResult, Failure, MutantScore};
use crate::text::{self, plain};

pub(super) fn covered(result: &CoverResult) -> String {
    let rows = [
        ("Profile", text::list(&result.profiles)),
        ("Tests kept", result.tests.len().to_string()),
        ("Lines", result.coverage.lines.to_string()),
        ("Branches", result.coverage.branches.to_string()),
        ("Mutants", mutants(&result.mutants)),
        ("Packages added", text::list(&result.packages)),
        ("Code changed", text::list(&result.code_changed)),
    ];
    let rows = rows.into_iter().filter(|(_, value)| !value.is_empty());
    let list = |title, rows: Vec<String>| section(title, capped(rows).map(|row| plain(&row)));
    let dropped = result.dropped.iter().map(|it| format!("{} {}", it.test, it.why));
    joined(vec![
        section("Measured", columns(rows.map(|(name, value)| (name.to_owned(), value)).collect())),
        list(
            "Suspected bugs: these tests fail, and were left out",
            result.suspected_bugs.iter().map(bug).collect(),
        ),
        list("Dropped", dropped.collect()),
        list(
            "Mutants that survive",
            result.mutants.survivors.iter().map(ToString::to_string).collect(),
        ),
        section("Review", result.review.lines().map(plain)),
    ])
}

fn mutants(score: &MutantScore) -> String {
    let others = [(score.did_not_build, "did not build"), (score.not_tried, "not tried")];
    let others = others.into_iter().filter(|(count, _)| *count > 0);
    let killed = match score.total {
        0 => "none scored".to_owned(),
        total => format!("{} of {total} killed", score.killed),
    };
    others.fold(killed, |text, (count, what)| format!("{text}; {count} {what}"))
}

fn bug(failure: &Failure) -> String {
    [failure.test.as_str(), &failure.assertion, &failure.summary()]
        .into_iter()
        .filter(|line| !line.is_empty())
        .collect::<Vec<_>>()
        .join("\n")
}
