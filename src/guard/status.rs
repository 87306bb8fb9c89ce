//! The guard's last verdict in a checkout, for `status`.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::disk;
use crate::domain::Finding;
use crate::error::Result;
use crate::workspace::Repo;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Passed,
    SentBack,
    /// Tests fail that never passed, and nothing else is wrong.
    Red,
    LetGo,
    NotJudged,
    Accepted,
}

#[derive(Serialize, Deserialize)]
pub struct LastVerdict {
    pub at: Timestamp,
    pub outcome: Outcome,
    pub summary: String,
    pub findings: Vec<Finding>,
    pub notes: Vec<Finding>,
}

impl LastVerdict {
    pub fn of(repo: &Repo) -> Result<Option<Self>> {
        disk::read_json(&file(repo))
    }

    pub(super) fn save(
        repo: &Repo,
        outcome: Outcome,
        summary: &str,
        findings: &[Finding],
        notes: &[Finding],
    ) -> Result<()> {
        let (summary, findings, notes) = (summary.into(), findings.into(), notes.into());
        let verdict = Self { at: Timestamp::now(), outcome, summary, findings, notes };
        disk::write_json(&file(repo), &verdict)
    }
}

fn file(repo: &Repo) -> PathBuf {
    repo.state().join("guard/verdict.json")
}
