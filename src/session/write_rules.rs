//! What a role may not write, as far as a path tells. It saves an attempt; the gates decide.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Writes;
use super::handover::Handover;
use crate::domain::Role;
use crate::referee::rules::{FileKind, Layout};
use crate::stack::snapshots;

#[derive(Serialize, Deserialize)]
pub struct WriteRules {
    pub(super) layout: Layout,
    pub(super) writes: Writes,
    /// The files with snapshots inside their tests.
    #[serde(default)]
    pub(super) with_snapshots: Vec<String>,
}

impl WriteRules {
    pub fn forbids(&self, path: &str) -> Option<&'static str> {
        let has_snapshots =
            snapshots::is_snapshot(path) || self.with_snapshots.iter().any(|it| it == path);
        match (self.layout.kind(path), self.writes) {
            (_, Writes::Nothing) => Some("this role only reads"),
            (FileKind::Protected, _) => Some("only a person may change this file"),
            (FileKind::Test, Writes::Code) if !has_snapshots => {
                Some("the tests are frozen; dispute one that is wrong")
            }
            _ => None,
        }
    }
}

/// What the host's hooks are told of a turn that it has.
#[derive(Serialize, Deserialize)]
pub struct OpenTurn {
    pub role: Role,
    pub root: PathBuf,
    #[serde(rename = "fence")]
    pub write_rules: WriteRules,
    pub handed: Vec<Handed>,
    /// The project's own, if it names one.
    pub test_command: Option<String>,
}

/// One agent's part in the turn.
#[derive(Serialize, Deserialize)]
pub struct Handed {
    pub prompt: PathBuf,
    pub record: PathBuf,
}

impl From<&Handover> for Handed {
    fn from(handover: &Handover) -> Self {
        Self { prompt: handover.files.prompt.clone(), record: handover.record.clone() }
    }
}
