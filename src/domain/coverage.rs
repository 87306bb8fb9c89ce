//! Which code a test run executed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Coverage {
    /// By path. A file that the tests never loaded may be absent.
    Measured(BTreeMap<String, FileCoverage>),
    /// `remedy` is the command that installs what is missing, or else the next step.
    Unavailable { why: String, remedy: String },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileCoverage {
    /// Each executable line, and whether it ran.
    pub lines: BTreeMap<u32, bool>,
    /// Each way out of a branching line, and whether it was taken. Empty if the tool cannot tell.
    pub branches: Vec<(u32, bool)>,
}

impl FileCoverage {
    /// Adds what another run of the same file executed.
    pub fn absorb(&mut self, other: Self) {
        other.lines.into_iter().for_each(|(line, ran)| *self.lines.entry(line).or_default() |= ran);
        if self.branches.is_empty() {
            self.branches = other.branches;
        } else if self.branches.len() == other.branches.len() {
            self.branches.iter_mut().zip(other.branches).for_each(|(own, it)| own.1 |= it.1);
        }
    }
}
