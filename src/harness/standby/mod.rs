//! A runner that stands by to run the same built or imported code many times.

mod binaries;
mod server;

use std::collections::BTreeMap;
use std::time::Duration;

pub use binaries::{Binaries, Harness, StartNotes};
pub use server::Server;

use super::Request;
use super::switchboard::Switchboard;
use crate::domain::TestResult;
use crate::error::Result;

/// What a runner is to stand by for.
#[derive(Clone, Copy)]
pub struct Duty<'a> {
    /// It selects the same tests.
    pub request: &'a Request<'a>,
    /// By the numbers that batches and marks know them by.
    pub tests: &'a BTreeMap<usize, TestResult>,
    pub switchboard: &'a Switchboard,
}

pub trait Standby {
    /// Runs tests from a state that no earlier batch has touched. It passes over those that it
    /// cannot run. It may run others too, and choose the order.
    fn run(&mut self, batch: &Batch) -> Result<Outcome>;
}

#[derive(Clone, Copy)]
pub struct Batch<'a> {
    pub tests: &'a [usize],
    /// Every test is to run, one at a time, each after its mark on the switchboard. Any other
    /// batch may stop at its first failure.
    pub is_survey: bool,
    /// The project's code has to be loaded anew.
    pub reloads: bool,
    pub limit: Duration,
}

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// In the order in which the tests ran. A test that hangs or crashes has failed.
    pub verdicts: Vec<Verdict>,
    pub end: End,
    pub took: Duration,
}

#[derive(Clone, Copy, Debug)]
pub struct Verdict {
    pub test: usize,
    pub has_passed: bool,
    pub took: Duration,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum End {
    #[default]
    Orderly,
    /// Something failed outside the tests, or the process died.
    Crashed,
    Hung,
    DidNotBuild,
}

impl Outcome {
    pub fn passed(&self) -> Vec<usize> {
        self.verdicts.iter().filter(|it| it.has_passed).map(|it| it.test).collect()
    }

    pub fn failed(&self) -> Vec<usize> {
        self.verdicts.iter().filter(|it| !it.has_passed).map(|it| it.test).collect()
    }

    pub fn is_clean(&self) -> bool {
        self.end == End::Orderly && self.verdicts.iter().all(|it| it.has_passed)
    }
}
