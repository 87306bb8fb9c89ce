//! One deterministic check that a reviewer is shown.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Check {
    pub name: String,
    /// `None` when it could not be made.
    pub passed: Option<bool>,
    pub detail: String,
}

impl Check {
    /// A check that passes unless it has complaints.
    pub fn of(name: &str, complaints: String, otherwise: &str) -> Self {
        let passed = complaints.is_empty();
        let detail = if passed { otherwise.to_owned() } else { complaints };
        Self { name: name.to_owned(), passed: Some(passed), detail }
    }

    pub fn unavailable(name: &str, why: String) -> Self {
        Self { name: name.to_owned(), passed: None, detail: why }
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let state = match self.passed {
            Some(true) => "fine",
            Some(false) => "look",
            None => "not run",
        };
        write!(f, "{} ({state}): {}", self.name, self.detail.replace('\n', "\n  "))
    }
}
