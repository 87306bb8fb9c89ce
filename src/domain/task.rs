//! A piece of work, as a story describes it.

use serde::{Deserialize, Serialize};

use super::Failure;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Task {
    /// The story file's stem.
    pub id: String,
    pub title: String,
    /// The whole story, with `\n` line endings.
    pub text: String,
    /// What a bug's reporter said after its title, for the commit of its failing test.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub report: String,
    pub criteria: Vec<Criterion>,
    /// The scope of the commit subjects.
    pub scope: Option<String>,
    /// Old tests and test files that red may change without asking.
    pub may_change: Vec<String>,
    /// The id that the story gives itself, by which others may refer to it.
    pub alias: Option<String>,
    /// The stories that have to land first.
    pub blocked_by: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Criterion {
    /// Unique in its task, and fit to appear in a test's name.
    pub id: String,
    pub text: String,
}

/// The tests that stand for a criterion, or the reason why none can.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CriterionProof {
    pub id: String,
    pub text: String,
    pub tests: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub untestable: Option<String>,
}

/// How a new test stood before the code for it was written.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RedTest {
    pub id: String,
    /// `false` if it passed already.
    pub was_red: bool,
    pub failure: Option<Failure>,
}
