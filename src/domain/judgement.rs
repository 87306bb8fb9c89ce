//! What the gates made of a piece of work.

use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::{Finding, Oid};

/// One gate's answer. It passes unless a finding blocks.
#[derive(Debug, Default)]
pub struct Ruling {
    /// What the gate saw, for the report. Empty when it had nothing to look at.
    pub evidence: String,
    pub findings: Vec<Finding>,
}

impl Ruling {
    pub fn new(evidence: impl Into<String>, findings: impl IntoIterator<Item = Finding>) -> Self {
        Self { evidence: evidence.into(), findings: findings.into_iter().collect() }
    }

    pub fn refuse(finding: Finding) -> Self {
        Self::new("", [finding])
    }

    pub fn passes(&self) -> bool {
        !self.findings.iter().any(Finding::blocks)
    }
}

/// All the rulings on one attempt.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Judgement {
    pub phase: String,
    pub attempt: u32,
    /// Holds the work that was judged.
    pub commit: Oid,
    pub passed: Vec<PassedGate>,
    /// What stopped the attempt. Empty if nothing did.
    pub findings: Vec<Finding>,
    pub notes: Vec<Finding>,
    pub millis: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PassedGate {
    pub gate: String,
    pub evidence: String,
}

impl Judgement {
    pub fn new(phase: &str, attempt: u32, commit: Oid) -> Self {
        let (passed, findings, notes) = (Vec::new(), Vec::new(), Vec::new());
        Self { phase: phase.to_owned(), attempt, commit, passed, findings, notes, millis: 0 }
    }

    /// Enters a gate's ruling, and says whether it passed.
    pub fn enter(&mut self, gate: &str, ruling: Ruling) -> bool {
        let passes = ruling.passes();
        for finding in ruling.findings {
            let (phase, commit) = (Some(self.phase.clone()), Some(self.commit.clone()));
            let finding = Finding { phase, gate: Some(gate.to_owned()), commit, ..finding };
            let list = if finding.blocks() { &mut self.findings } else { &mut self.notes };
            list.push(finding);
        }
        if passes && !ruling.evidence.is_empty() {
            self.passed.push(PassedGate { gate: gate.to_owned(), evidence: ruling.evidence });
        }
        passes
    }

    pub fn took(&mut self, since: Instant) {
        self.millis = since.elapsed().as_millis().try_into().unwrap_or(u64::MAX);
    }
}
