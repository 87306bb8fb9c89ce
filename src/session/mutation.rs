//! Tries tests on mutants, in a copy of their own, so that none reaches a verdict.
//! Nobody has read a mutant, so it runs in a sandbox, and so does the run that it is compared with.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use super::sandbox::open_work_tree;
use super::{RoleAgents, Session};
use crate::domain::{Ending, Oid, SuiteRun, TestId};
use crate::error::Result;
use crate::harness::Selection;
use crate::journal::Reply;
use crate::process::Sandbox;
use crate::referee::trial::{Fate, NotRun, Trial, TrialResults};
use crate::syntax::Mutant;

/// A mutant that makes the tests take this many times as long, and the margin, loops for ever.
const SLOWDOWN: u32 = 3;
const MARGIN: Duration = Duration::from_secs(10);

/// The session in the mutants' copy, and what confines its tests.
#[derive(Clone, Copy)]
struct TestBed<'a> {
    session: &'a Session<'a>,
    sandbox: Option<&'a Sandbox>,
    commit: &'a Oid,
    trial: &'a Trial<'a>,
}

impl Session<'_> {
    pub(super) fn try_mutants(
        &self,
        step: &str,
        commit: &Oid,
        trial: &Trial,
    ) -> Result<Result<TrialResults, NotRun>> {
        self.journal.step(step, || {
            self.workspace.with_scratch(|scratch| {
                let sandbox = self.sandbox_for_mutants(&scratch.repo)?;
                let sandbox = sandbox.as_ref();
                if sandbox.is_none()
                    && let Some(not_run) = self.needs_sandbox(trial)?
                {
                    return Ok(Err(not_run));
                }
                let _opened = Sandbox::amend(|it| open_work_tree(it, &scratch.repo))?;
                let open = |settings| {
                    let (agents, reply) = (RoleAgents::default(), Reply::default());
                    Session::new(self.journal, scratch, settings, agents, reply)
                };
                let patient = open(self.settings)?;
                let bed = TestBed { session: &patient, sandbox, commit, trial };
                self.journal.watcher.activity("running the tests in a copy for mutants");
                let (control, took) = bed.run(trial.tree)?;
                if control.ending != Ending::Finished || control.passed().next().is_none() {
                    return Ok(Err(NotRun::when_confined()));
                }
                let mut settings = self.settings.clone();
                settings.config.test.timeout = took * SLOWDOWN + MARGIN;
                let impatient = open(&settings)?;
                impatient.open_runner_after(&patient)?;
                TestBed { session: &impatient, ..bed }.try_all(&control).map(Ok)
            })
        })
    }

    /// Why the mutants must not run without one, if they must not.
    fn needs_sandbox(&self, trial: &Trial) -> Result<Option<NotRun>> {
        let tests = match trial.tests {
            Selection::All => self.repo().files(trial.tree)?,
            Selection::Files(files) => files.to_vec(),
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

impl TestBed<'_> {
    fn try_all(self, control: &SuiteRun) -> Result<TrialResults> {
        let Trial { mutants, chosen, limits, .. } = self.trial;
        let passed: BTreeSet<_> = control.passed().map(|test| &test.id).collect();
        let passing = control.passed().map(|test| test.family.clone()).collect();
        let (mut results, began) = (TrialResults { passing, ..Default::default() }, Instant::now());
        for (number, &place) in chosen.iter().enumerate() {
            let is_in_limits = number < limits.mutants && began.elapsed() < limits.time;
            let fate = match mutants.get(place).filter(|_| is_in_limits) {
                Some(mutant) => {
                    self.session.journal.watcher.activity(&format!("trying mutant {}", number + 1));
                    self.try_one(mutant, &passed)?
                }
                None => Fate::NotTried,
            };
            results.fates.insert(place, fate);
        }
        Ok(results)
    }

    fn try_one(self, mutant: &Mutant, passed: &BTreeSet<&TestId>) -> Result<Fate> {
        let (repo, tree) = (self.session.repo(), self.trial.tree);
        let mut files = repo.read(tree, &[&mutant.fault.file])?;
        files.iter_mut().for_each(|(_, text)| *text = mutant.applied_to(text));
        let (run, _) = self.run(&repo.overlay(tree, &files)?)?;
        let failed = run.failed().filter(|test| passed.contains(&test.id));
        let killers: BTreeSet<_> = failed.map(|test| test.family.clone()).collect();
        let has_run = run.tests.iter().any(|test| passed.contains(&test.id));
        Ok(if !has_run && !run.load_errors.is_empty() {
            Fate::DidNotBuild
        } else if killers.is_empty() && run.ending == Ending::Finished {
            Fate::Survived
        } else {
            Fate::Noticed(killers)
        })
    }

    fn run(self, tree: &Oid) -> Result<(SuiteRun, Duration)> {
        let Self { session, sandbox, commit, trial } = self;
        session.runner()?;
        // Discards whatever the last run wrote here.
        session.workspace.check_out_tree(commit, tree)?;
        session.sync_ignored_files(tree)?;
        session.workspace.mirror().clear_leftovers(tree)?;
        let (_confined, began) = (sandbox.cloned().map(Sandbox::enter), Instant::now());
        let run = session.run_checked_out(trial.tests, false, &session.new_log("mutant")?)?;
        Ok((run, began.elapsed()))
    }
}
