//! The report formats that many tools share: JUnit XML and TRX for results; lcov, Cobertura and
//! JaCoCo for coverage. The readers say what a file holds. What that proves is the runner's to say.
#![allow(dead_code, unused_imports)]

pub mod cobertura;
mod fault;
mod file;
pub mod jacoco;
pub mod junit;
pub mod lcov;
mod tally;
#[cfg(test)]
mod tests;
pub mod trx;
pub mod values;
mod xml;

use std::collections::BTreeMap;

pub use fault::Fault;
pub use file::read;

use crate::domain::FileCoverage;

/// Why a report cannot be read, worded to follow its name: "is cut off".
pub type Unreadable = String;

/// By path from the project root.
pub type Covered = BTreeMap<String, FileCoverage>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    /// One for each element, whatever the header counts. A test can have several.
    pub cases: Vec<Case>,
    /// Errors that belong to no test. Some tools repeat ordinary failures here.
    pub errors: Vec<String>,
    /// The report itself says that the run went wrong, whatever its cases say.
    pub failed: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Case {
    /// The enclosing JUnit suites, outermost first, or the file name of a TRX test's assembly.
    pub suites: Vec<String>,
    pub class: String,
    /// As displayed, with any parameters.
    pub name: String,
    /// The method that defines the test. TRX alone tells.
    pub method: Option<String>,
    /// As written, by the case or else by its nearest suite.
    pub file: Option<String>,
    pub line: Option<u32>,
    /// The end of what the test printed.
    pub output: String,
    pub outcome: Outcome,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Outcome {
    Passed,
    #[default]
    Skipped,
    Failed(Fault),
}

/// Reads JUnit XML or TRX, whichever `text` is.
pub fn results(text: &str) -> Result<Report, Unreadable> {
    xml::with_root(text, |root| match root.tag_name().name() {
        trx::ROOT => trx::read(root),
        _ => junit::read(root),
    })
}

/// Adds the coverage of another run. Reports do not say which branches were taken, only how many.
pub fn merge(all: &mut Covered, more: Covered) {
    for (path, file) in more {
        let kept = all.entry(path).or_default();
        file.lines.into_iter().for_each(|(line, ran)| *kept.lines.entry(line).or_default() |= ran);
        if kept.branches.is_empty() {
            kept.branches = file.branches;
        } else {
            let pairs = kept.branches.iter_mut().zip(file.branches);
            pairs.for_each(|(own, other)| own.1 |= own.0 == other.0 && other.1);
        }
    }
}
