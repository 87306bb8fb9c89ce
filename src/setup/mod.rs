//! Looking a project over before its first run. Every runner and agent is asked through its
//! registry, so a new one needs nothing here.

pub mod doctor;
pub mod init;

use crate::config::Config;
use crate::disk;
use crate::error::Result;
use crate::harness::{Runner, Site};
use crate::stack::runner;
use crate::workspace::Repo;

/// The runner that a run in this checkout would use.
fn runner_of(repo: &Repo, config: &Config) -> Result<Box<dyn Runner>> {
    let cache = repo.cache();
    disk::make_folder(&cache)?;
    let (root, top) = (&repo.root, &repo.top);
    runner::open(&Site { root, top, origin: None, cache: &cache, config: &config.test })
}
