//! What the tests that `cover` wrote reach and catch.

use super::{History, Table};
use crate::domain::{CoverResult, Gain};

impl History<'_> {
    /// The measures come first.
    pub fn cover(&self) -> Vec<Table> {
        let Some(result) = &self.summary.covered else { return Vec::new() };
        let survivors = result.mutants.survivors.iter().map(|it| {
            let place = format!("{}:{}", it.file, it.line);
            [place, it.symbol.clone(), format!("in `{}`, {}", it.original, it.change)]
        });
        let bugs = result.suspected_bugs.iter().map(|it| [it.test.clone(), it.summary()]);
        let dropped = result.dropped.iter().map(|it| [it.test.clone(), it.why.clone()]);
        let unproven = result.unproven.iter().map(|it| [it.test.clone(), it.why.clone()]);
        let empty = result.empty_assertions.iter().map(|test| [test.clone()]);
        vec![
            Table::new("Coverage and mutants", ["Measure", "Result"], measures(result)),
            Table::new("Mutants that survive", ["Where", "In", "Mutant"], survivors),
            Table::new("Suspected bugs", ["Test", "On the code as it is"], bugs),
            Table::new("Tests that were dropped", ["Test", "Why"], dropped),
            Table::new("Kept, though they catch no mutant", ["Test", "Why"], unproven),
            Table::new("Kept with an assertion that checks nothing", ["Test"], empty),
            Table::new("New tests", ["Test"], result.tests.iter().map(|test| [test.clone()])),
        ]
    }
}

pub fn measures(result: &CoverResult) -> impl Iterator<Item = [String; 2]> {
    let (coverage, mutants) = (&result.coverage, &result.mutants);
    let listed = |items: &[String]| (!items.is_empty()).then(|| items.join(", "));
    let rows = [
        ("Tests kept", Some(result.tests.len().to_string())),
        ("Lines covered", Some(coverage.lines.to_string())),
        (
            "Branches covered",
            (coverage.branches != Gain::default()).then(|| coverage.branches.to_string()),
        ),
        ("Mutants", Some(mutants.to_string())),
        ("Profile", listed(&result.profiles)),
        ("Skills", listed(&result.skills)),
        ("Packages added", listed(&result.packages)),
        ("Code changed", listed(&result.code_changed)),
    ];
    rows.into_iter().filter_map(|(name, value)| Some([name.to_owned(), value?]))
}
