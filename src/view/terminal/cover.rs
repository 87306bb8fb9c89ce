//! What `cover` measured, and what it left out.

use super::layout::{capped, columns, section};
use crate::domain::{CoverResult, Failure, TestRemark};
use crate::text::plain;
use crate::view::history::measures;
use crate::view::joined;

pub(super) fn covered(result: &CoverResult) -> String {
    let list = |title, rows: Vec<String>| section(title, capped(rows).map(|row| plain(&row)));
    let remarks =
        |all: &[TestRemark]| all.iter().map(|it| format!("{} {}", it.test, it.why)).collect();
    joined(vec![
        section("Measured", columns(measures(result).map(|[name, value]| (name, value)).collect())),
        list(
            "Suspected bugs: these tests fail, and were left out",
            result.suspected_bugs.iter().map(bug).collect(),
        ),
        list("Dropped", remarks(&result.dropped)),
        list("Kept, though they catch no mutant", remarks(&result.unproven)),
        list("Kept with an assertion that checks nothing", result.empty_assertions.clone()),
        list(
            "Mutants that survive",
            result.mutants.survivors.iter().map(ToString::to_string).collect(),
        ),
        section("Review", result.review.lines().map(plain)),
    ])
}

fn bug(failure: &Failure) -> String {
    [failure.test.as_str(), &failure.assertion, &failure.summary()]
        .into_iter()
        .filter(|line| !line.is_empty())
        .collect::<Vec<_>>()
        .join("\n")
}
