//! What a run of `cover` came to.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Failure, MutantScore};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct CoverResult {
    pub profiles: Vec<String>,
    /// The installed skills that the roles were given.
    pub skills: Vec<String>,
    /// The ids of the new tests that were kept.
    pub tests: Vec<String>,
    pub coverage: CoverageGain,
    pub mutants: MutantScore,
    /// Tests that fail on the code as it is. They were left out.
    pub suspected_bugs: Vec<Failure>,
    pub dropped: Vec<TestRemark>,
    /// Tests that catch no mutant, and were kept because none tried what they check.
    pub unproven: Vec<TestRemark>,
    /// Kept tests with an assertion that checks nothing, which the executor did not mend.
    pub empty_assertions: Vec<String>,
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

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestRemark {
    pub test: String,
    pub why: String,
}
