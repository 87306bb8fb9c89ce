//! What a run of `cover` came to.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Failure;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct CoverResult {
    pub profiles: Vec<String>,
    /// The ids of the new tests that were kept.
    pub tests: Vec<String>,
    pub coverage: CoverageGain,
    pub mutants: MutantScore,
    /// Tests that fail on the code as it is. They were left out.
    pub suspected_bugs: Vec<Failure>,
    pub dropped: Vec<DroppedTest>,
    /// Dependencies that the tests brought in.
    pub packages: Vec<String>,
    /// Files of the product that the executor changed, as its profile lets it.
    pub code_changed: Vec<String>,
    /// What the reviewer thinks of the tests.
    pub review: String,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct CoverageGain {
    #[serde(flatten)]
    pub lines: Gain,
    pub branches: Gain,
}

/// In percent. `None` where the tool could not tell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Gain {
    pub before: Option<f64>,
    pub after: Option<f64>,
}

impl fmt::Display for Gain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.before, self.after) {
            (Some(before), Some(after)) => write!(f, "{before}% → {after}%"),
            (None, Some(after)) => write!(f, "{after}%"),
            (_, None) => f.write_str("not measured"),
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct MutantScore {
    pub killed: usize,
    /// Those that were tried and built.
    pub total: usize,
    pub did_not_build: usize,
    /// Those that the limits on number and time left out.
    pub not_tried: usize,
    pub survivors: Vec<Fault>,
}

impl MutantScore {
    pub fn add(&mut self, other: Self) {
        self.killed += other.killed;
        self.total += other.total;
        self.did_not_build += other.did_not_build;
        self.not_tried += other.not_tried;
        self.survivors.extend(other.survivors);
    }
}

impl fmt::Display for MutantScore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.total {
            0 => f.write_str("none scored")?,
            total => write!(f, "{} of {total} killed", self.killed)?,
        }
        let others = [(self.did_not_build, "did not build"), (self.not_tried, "not tried")];
        let mut others = others.into_iter().filter(|(count, _)| *count > 0);
        others.try_for_each(|(count, what)| write!(f, "; {count} {what}"))
    }
}

/// A small, deliberate mistake in the code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    pub file: String,
    pub line: u32,
    /// The function or constant that holds it. Empty at the top level.
    pub symbol: String,
    /// The code as it is.
    pub original: String,
    /// What was made of it, in words.
    pub change: String,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: `{}` {}", self.file, self.line, self.original, self.change)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DroppedTest {
    pub test: String,
    pub why: String,
}
