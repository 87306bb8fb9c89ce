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

impl Coverage {
    pub fn unavailable(why: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::Unavailable { why: why.into(), remedy: remedy.into() }
    }

    /// All or nothing: a file that is left out would count as one that no test loads.
    pub fn absorb(&mut self, other: Self) {
        match (&mut *self, other) {
            (Self::Measured(all), Self::Measured(more)) => {
                more.into_iter().for_each(|(path, file)| all.entry(path).or_default().absorb(file));
            }
            (Self::Measured(_), unavailable) => *self = unavailable,
            (Self::Unavailable { .. }, _) => {}
        }
    }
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
