//! `fix`: rounds of fixing and regression, until nothing blocks a release or a person is needed.

mod answers;
mod bug;
mod claim;
mod delivery;
mod described;
mod docs_commit;
mod import;
mod on_ready;
mod other_text;
mod project;
mod regression;
mod release;
mod roles;
mod round;
mod specification;
mod store;
mod takeover;
mod test_engineer;
mod triage;
mod turn;
mod unsaved;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

pub use claim::ManualFix;
pub(super) use described::fix_single_bug;
pub use described::{Description, SingleBug};
pub(super) use on_ready::run_on_ready;
pub use project::{Project, find_bug};
pub use round::planned;
pub(super) use unsaved::hand_back;

use crate::config::MinorPolicy;
use crate::document::ledger::Paths;
use crate::document::ledger::import::Source;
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
    /// Whether `init` has an agent, which it can do without.
    #[serde(default)]
    pub init_has_agent: bool,
    /// Only add the bugs in this file to the tracker.
    #[serde(default)]
    pub import: Option<Source>,
    /// File this bug, and work on no other.
    #[serde(default)]
    pub described: Option<Description>,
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

    pub(super) fn title(&self) -> String {
        match (&self.import, &self.described) {
            (Some(source), _) => format!("--import {}", source.name),
            (_, Some(described)) => described.summary(),
            _ => self.bugs.join(" "),
        }
    }

    pub(super) fn roles(&self) -> &'static [Role] {
        use Role::{Examiner, Fixer, Importer, Reproducer, TestEngineer, Triager};
        match (self.init, self.tests_the_specification()) {
            _ if self.import.is_some() => &[Importer],
            (true, true) => &[TestEngineer],
            (true, false) => &[],
            (false, true) => &[Triager, Reproducer, Fixer, Examiner, Importer, TestEngineer],
            (false, false) => &[Triager, Reproducer, Fixer, Examiner, Importer],
        }
    }

    /// Whether the run fixes nothing. Its tracker may be a new one.
    fn only_files_bugs(&self) -> bool {
        self.init || self.import.is_some()
    }

    /// Not in a run about certain bugs, nor in one that may land no code.
    fn tests_the_specification(&self) -> bool {
        let is_about_all = self.bugs.is_empty() && self.described.is_none();
        let has_agent = !self.init || self.init_has_agent;
        !self.paths.specs.is_empty() && is_about_all && has_agent && !self.pull_requests
    }
}

pub(super) fn run(session: &Session, request: &Request) -> Flow<()> {
    let mut store = LedgerStore::open(session, request)?;
    if request.init {
        return regression::start_tracker(store, request);
    }
    if let Some(source) = &request.import {
        return import::run(store, source);
    }
    let mut request = request.clone();
    if let Some(described) = &request.described {
        request.bugs = vec![described.file(&mut store)?];
    }
    let mut fix_loop = FixLoop::new(store, &request);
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
