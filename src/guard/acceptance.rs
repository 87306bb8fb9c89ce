//! What the user has accepted in a checkout. It holds for every conversation there.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::disk;
use crate::domain::Oid;
use crate::error::Result;
use crate::workspace::Repo;

const MOST_KEPT: usize = 16;

#[derive(Serialize, Deserialize)]
pub(super) struct Acceptance {
    at: Timestamp,
    pub from: Oid,
    pub to: Oid,
}

impl Acceptance {
    pub fn save(repo: &Repo, from: Oid, to: Oid) -> Result<()> {
        let mut all = Self::since(repo, Timestamp::MIN);
        all.push(Self { at: Timestamp::now(), from, to });
        disk::write_json(&file(repo), &&all[all.len().saturating_sub(MOST_KEPT)..])
    }

    /// Oldest first.
    pub fn since(repo: &Repo, time: Timestamp) -> Vec<Self> {
        let all: Vec<Self> = disk::read_json(&file(repo)).ok().flatten().unwrap_or_default();
        all.into_iter().filter(|it| it.at > time).collect()
    }
}

fn file(repo: &Repo) -> PathBuf {
    repo.state().join("guard/accepted.json")
}
