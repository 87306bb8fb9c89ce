//! Tries tests on mutants, in a copy of their own, so that none reaches a verdict.
//! Nobody has read a mutant, so it runs in a sandbox, and so does the run that it is compared with.

mod bed;
mod judge;
mod litter;
mod progress;
mod switched;
mod ways;

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::sandbox::open_work_tree;
use super::{RoleAgents, Session};
use crate::domain::Oid;
use crate::error::Result;
use crate::harness::switchboard::Switchboard;
use crate::harness::{Runner, Selection};
use crate::journal::Reply;
use crate::process::Sandbox;
use crate::referee::trial::{NotRun, Trial, TrialResults};
use bed::TestBed;
use switched::Misfits;

/// What one trial leaves for the next.
#[derive(Default)]
pub(super) struct BetweenTrials {
    runner: OnceLock<Arc<dyn Runner>>,
    misfits: Mutex<Misfits>,
}

impl Session<'_> {
    pub fn try_mutants(
        &self,
        step: &str,
        commit: &Oid,
        trial: &Trial,
    ) -> Result<Result<TrialResults, NotRun>> {
        self.journal.step(step, || {
            let made = self.ahead().take_trial(trial);
            made.map_or_else(|| self.make_trial(commit, trial), |results| Ok(Ok(results)))
        })
    }

    pub(super) fn make_trial(
        &self,
        commit: &Oid,
        trial: &Trial,
    ) -> Result<Result<TrialResults, NotRun>> {
        self.workspace.in_copy_for_mutants(|copy| {
            let sandbox = self.sandbox_for_mutants(&copy.repo)?;
            if sandbox.is_none()
                && let Some(not_run) = self.needs_sandbox(trial)?
            {
                return Ok(Err(not_run));
            }
            let _opened = Sandbox::amend(|it| open_work_tree(it, &copy.repo))?;
            let BetweenTrials { runner, misfits } = &self.between_trials;
            let (agents, reply) = (RoleAgents::default(), Reply::default());
            let session = Session::new(self.journal, copy, self.settings, agents, reply)?;
            let session = Session { runner: runner.clone(), ..session };
            self.journal.watcher.activity("running the tests in a copy for mutants");
            session.runner()?;
            if let Some(opened) = session.runner.get() {
                runner.get_or_init(|| opened.clone());
            }
            let bed = TestBed {
                session: &session,
                sandbox: sandbox.as_ref(),
                switchboard: Switchboard::in_folder(&copy.repo.cache().join("switch")),
                log: session.new_log("mutants")?,
                commit,
                trial,
            };
            bed.try_all(&mut misfits.lock().unwrap_or_else(PoisonError::into_inner))
        })
    }

    /// Why the mutants must not run without one, if they must not.
    fn needs_sandbox(&self, trial: &Trial) -> Result<Option<NotRun>> {
        let tests = match trial.tests {
            Selection::All => self.repo().files(trial.tree)?,
            Selection::Files(files) | Selection::Named { files, .. } => files.to_vec(),
            Selection::Tests(tests) => tests.iter().filter_map(|it| it.file.clone()).collect(),
        };
        let mutated = trial.mutants.iter().map(|mutant| &mutant.fault.file);
        let start: Vec<_> = tests.iter().chain(mutated).map(String::as_str).collect();
        Ok(self.could_write(trial.tree, &start)?.map(|why| {
            NotRun::new(
                format!("this machine has no sandbox for them, and {why}"),
                "use Linux 5.19 or later with Landlock enabled, or install `bubblewrap`",
            )
        }))
    }
}
