//! Cover profiles, which count blocks of statements, told as lines.

use std::collections::BTreeMap;
use std::fs;

use super::Go;
use super::modules::folder_of;
use super::session::Session;
use crate::domain::{Coverage, Ending, FileCoverage};
use crate::error::Result;
use crate::harness::files::relative;
use crate::harness::{Request, lines};

/// A line and a byte in it, both from 1.
type Position = (usize, usize);
/// Each block from its start to its end, and whether it ran.
type Blocks = BTreeMap<(Position, Position), bool>;

pub fn measure(go: &Go, request: &Request) -> Result<Coverage> {
    let mut session = Session::new(go, request);
    session.profiles = Some(Vec::new());
    let run = session.run()?;
    if run.ending != Ending::Finished || run.tests.is_empty() && !run.load_errors.is_empty() {
        return Ok(Coverage::Unavailable {
            why: "the tests did not run to their end under `go test -cover`".into(),
            remedy: "run `go test -cover ./...` to see why".into(),
        });
    }
    let profiles = session.profiles.iter().flatten().flat_map(|profile| lines::of(profile));
    let measured = blocks(profiles).into_iter().filter_map(|(name, blocks)| {
        let file = folder_of(&name, &session.modules)?;
        Some((relative(&file, &go.root)?, by_line(&blocks, &fs::read_to_string(file).ok()?)))
    });
    Ok(Coverage::Measured(measured.collect()))
}

/// By the file's import path. Each test binary lists every block.
fn blocks(profile: impl Iterator<Item = String>) -> BTreeMap<String, Blocks> {
    let mut files = BTreeMap::<String, Blocks>::new();
    for line in profile {
        let Some((name, numbers)) = line.rsplit_once(':') else { continue };
        let numbers: Result<Vec<usize>, _> =
            numbers.split(['.', ',', ' ']).map(str::parse).collect();
        if let Ok(&[line, column, end_line, end_column, (1..), count]) = numbers.as_deref() {
            let blocks = files.entry(name.to_owned()).or_default();
            *blocks.entry(((line, column), (end_line, end_column))).or_default() |= count > 0;
        }
    }
    files
}

/// A block also spans braces, comments and blank lines, which nothing runs.
fn by_line(blocks: &Blocks, source: &str) -> FileCoverage {
    let mut coverage = FileCoverage::default();
    let lines: Vec<_> = (1..).zip(source.lines()).collect();
    for (&((first, start), (last, end)), &ran) in blocks {
        for &(number, line) in lines.get(first.saturating_sub(1)..last).unwrap_or_default() {
            let from = if number == first { start.saturating_sub(1) } else { 0 };
            let to = if number == last { end.saturating_sub(1) } else { line.len() };
            let part = line.get(from..to.min(line.len())).unwrap_or_default();
            let code = part.trim_start_matches(|c: char| c.is_whitespace() || "{}(),".contains(c));
            if !code.is_empty() && !code.starts_with("//") {
                *coverage.lines.entry(number as u32).or_default() |= ran;
            }
        }
    }
    coverage
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn lines_that_ran(profile: &str) -> usize {
        let files = blocks(profile.lines().map(str::to_owned));
        let files = files.values().map(|blocks| by_line(blocks, "é := 1\n\nb()\n}"));
        files.flat_map(|file| file.lines).filter(|(_, ran)| *ran).count()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_profile_causes_a_panic_and_a_cut_adds_no_line(
            profile in r"(m/a\.go:[0-5]\.[0-9],[0-5]\.[0-9]{1,22} [0-2] [01]\n|[a-z:. ]{0,5}\n){0,6}",
            cut: prop::sample::Index,
        ) {
            let start = &profile[..cut.index(profile.len() + 1)];
            prop_assert!(lines_that_ran(start) <= lines_that_ran(&profile));
        }
    }
}
