//! `fix`: rounds of fixing and regression, until nothing blocks a release or a person is needed.

mod answers;
mod bug;
mod claim;
mod delivery;
mod docs_commit;
mod on_ready;
mod project;
mod regression;
mod release;
mod roles;
mod round;
mod store;
mod takeover;
mod triage;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

pub use claim::ManualFix;
pub(super) use on_ready::run_on_ready;
pub use project::{Project, find_bug};
pub use round::planned;

use crate::config::MinorPolicy;
use crate::document::ledger::Paths;
use crate::domain::Role;
use crate::session::{Flow, Session};
use round::FixLoop;
use store::LedgerStore;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub paths: Paths,
    /// Only these. All, if there are none.
    pub bugs: Vec<String>,
    pub p2: Option<MinorPolicy>,
    pub keep_going: bool,
    pub pull_requests: bool,
    /// Only write the tracker, from the tests that fail.
    pub init: bool,
}

impl Request {
    /// As they would be given on the command line.
    pub(super) fn flags(&self) -> Vec<String> {
        let switches = [("--pr", self.pull_requests), ("--keep-going", self.keep_going)];
        let given = switches.into_iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| flag.into());
        let p2 = self.p2.and_then(|policy| policy.to_possible_value());
        let p2 = p2.map(|policy| format!("--p2 {}", policy.get_name()));
        given.chain(p2).chain([format!("--tracker {}", self.paths.tracker)]).collect()
    }

    pub(super) fn roles(&self) -> &'static [Role] {
        if self.init {
            &[]
        } else {
            &[Role::Triager, Role::Reproducer, Role::Fixer, Role::Examiner]
        }
    }
}

pub(super) fn run(session: &Session, request: &Request) -> Flow<()> {
    let store = LedgerStore::open(session, request)?;
    if request.init {
        return regression::start_tracker(store);
    }
    let mut fix_loop = FixLoop::new(store, request);
    let mut open_turn = fix_loop.take_over()?;
    loop {
        let blockers = fix_loop.rounds(open_turn.take())?;
        let Some(stop) = fix_loop.open_questions(&blockers) else {
            return fix_loop.finish(&blockers);
        };
        let reply = fix_loop.store.pause(stop)?;
        fix_loop.take_answer(&blockers, reply)?;
    }
}
