//! The checkouts that a conversation has been in. An agent that leaves one can still edit it.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::disk;
use crate::error::Result;
use crate::workspace::Repo;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Visits {
    tops: Vec<PathBuf>,
    pub turn_began: Timestamp,
}

impl Visits {
    pub fn read(file: &Path) -> Self {
        disk::read_json(file).ok().flatten().unwrap_or_default()
    }

    pub fn save(&self, file: &Path) -> Result<()> {
        disk::write_json(file, self)
    }

    pub fn is_empty(&self) -> bool {
        self.tops.is_empty()
    }

    pub fn add(&mut self, repo: &Repo) {
        if !self.tops.contains(&repo.top) {
            self.tops.push(repo.top.clone());
        }
    }

    /// Those that still exist.
    pub fn other_than(&self, here: Option<&Repo>) -> Vec<Repo> {
        let others = self.tops.iter().filter(|top| here.is_none_or(|here| here.top != **top));
        others.filter_map(|top| Repo::discover(top).ok().filter(|repo| repo.top == *top)).collect()
    }
}
