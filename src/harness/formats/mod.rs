//! The report formats that many tools share: JUnit XML and TRX for results; lcov, Cobertura and
//! JaCoCo for coverage. The readers say what a file holds. What that proves is the runner's to say.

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
pub mod xml;

use std::collections::BTreeMap;
use std::path::Path;

pub use fault::Fault;
pub use file::read;
pub use tally::merged;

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

/// Reads lcov or Cobertura, whichever `text` is.
pub fn coverage(text: &str, root: &Path) -> Result<Covered, Unreadable> {
    match text.trim() {
        xml if xml.starts_with('<') => cobertura::parse(xml, root),
        whole if whole.ends_with("end_of_record") => Ok(lcov::parse(whole, root)),
        _ => Err("is cut off, or is neither lcov nor Cobertura".into()),
    }
}

/// The report at `path`, as `parse` reads it.
pub fn read_with<T>(
    path: &Path,
    parse: impl FnOnce(&str) -> Result<T, Unreadable>,
) -> Result<T, Unreadable> {
    parse(&read(path)?)
}
