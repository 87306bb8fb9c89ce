//! Tries tests on mutants, in a copy of their own, so that none reaches a verdict.
//! Nobody has read a mutant, so it runs in a sandbox, and so does the run that it is compared with.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::sandbox::open_work_tree;
use super::{RoleAgents, Session, TaskState};
use crate::domain::{Ending, MutantScore, Oid, SuiteRun, TestId, TestResult};
use crate::error::Result;
use crate::harness::Selection;
use crate::journal::Reply;
use crate::process::Sandbox;
use crate::referee::rules::cover::NewTestResults;
use crate::syntax::Mutant;

/// A mutant that makes the tests take this many times as long, and the margin, loops for ever.
const SLOWDOWN: u32 = 3;
const MARGIN: Duration = Duration::from_secs(10);

pub struct Mutation<'a> {
    pub step: &'a str,
    pub state: &'a TaskState,
    pub tree: &'a Oid,
    /// The file to mutate, and its text in `tree`.
    pub file: (&'a str, &'a str),
    pub mutants: &'a [Mutant],
    pub new: &'a NewTestResults,
    /// The files with the new tests, and with the old ones about the same code.
    pub test_files: &'a [String],
}

#[derive(Serialize, Deserialize)]
pub struct MutationResults {
    pub score: MutantScore,
    /// New tests that noticed none of the mutants that they could have.
    pub idle: Vec<TestResult>,
}

/// Why no mutant was run.
#[derive(Serialize, Deserialize)]
pub struct NotRun {
    pub why: String,
    pub hint: String,
}

/// The session in the mutants' copy, and what confines its tests.
#[derive(Clone, Copy)]
struct TestBed<'a> {
    session: &'a Session<'a>,
    sandbox: Option<&'a Sandbox>,
}

/// The tests without any mutant.
#[derive(Serialize, Deserialize)]
struct ControlRun {
    passed: BTreeSet<TestId>,
    took: Duration,
}

#[derive(Serialize, Deserialize)]
struct MutantResult {
    is_built: bool,
    is_killed: bool,
    /// The families of the tests that failed.
    killers: BTreeSet<String>,
    took: Duration,
}

impl Mutation<'_> {
    pub fn run(&self, session: &Session) -> Result<Result<MutationResults, NotRun>> {
        let journal = session.journal;
        journal.step(self.step, || {
            session.workspace.with_scratch(|scratch| {
                let sandbox = session.sandbox_for_mutants(&scratch.repo)?;
                let sandbox = sandbox.as_ref();
                if sandbox.is_none()
                    && let Some(not_run) = self.needs_sandbox(session)?
                {
                    return Ok(Err(not_run));
                }
                let _opened = Sandbox::amend(|it| open_work_tree(it, &scratch.repo))?;
                let open = |settings| {
                    Session::new(
                        journal,
                        scratch,
                        settings,
                        RoleAgents::default(),
                        Reply::default(),
                    )
                };
                let step = format!("{}/control", self.step);
                let patient = open(session.settings)?;
                let control = || self.control(TestBed { session: &patient, sandbox });
                let Some(control) = journal.step(&step, control)? else {
                    return Ok(Err(NotRun {
                        why: "they do not pass when they may write only to a copy".into(),
                        hint: "list the other places that they write under `sandbox_writable`"
                            .into(),
                    }));
                };
                let mut settings = session.settings.clone();
                settings.config.test.timeout = control.took * SLOWDOWN + MARGIN;
                let impatient = open(&settings)?;
                impatient.open_runner_after(&patient)?;
                self.try_all(TestBed { session: &impatient, sandbox }, &control).map(Ok)
            })
        })
    }

    /// Why the mutants must not run without one, if they must not.
    fn needs_sandbox(&self, session: &Session) -> Result<Option<NotRun>> {
        let start: Vec<_> =
            self.test_files.iter().map(String::as_str).chain([self.file.0]).collect();
        Ok(session.could_write(self.tree, &start)?.map(|why| NotRun {
            why: format!("this machine has no sandbox for them, and {why}"),
            hint: "use Linux 5.19 or later with Landlock enabled, or install `bubblewrap`".into(),
        }))
    }

    /// The first run may be a cold build. The second is timed, after a change that means nothing.
    fn control(&self, bed: TestBed) -> Result<Option<ControlRun>> {
        bed.session.journal.watcher.activity("running the tests in a copy for mutants");
        let (text, selection) = (self.file.1, Selection::Files(self.test_files));
        let (mut run, mut took) = self.try_text(bed, text, selection)?;
        if took > MARGIN / SLOWDOWN {
            (run, took) = self.try_text(bed, &format!("{text}\n"), selection)?;
        }
        let passed: BTreeSet<_> = run.passed().map(|test| test.id.clone()).collect();
        let is_sound = run.ending == Ending::Finished
            && self.new.passed().iter().all(|test| passed.contains(&test.id));
        Ok(is_sound.then_some(ControlRun { passed, took }))
    }

    fn try_all(&self, bed: TestBed, control: &ControlRun) -> Result<MutationResults> {
        let limits = &bed.session.config.cover;
        let (mut score, mut idle) = (MutantScore::default(), self.new.passed());
        let (mut spent, mut untried) = (Duration::ZERO, Vec::new());
        for (number, mutant) in self.mutants.iter().enumerate() {
            if number >= limits.mutants || spent >= limits.mutation_time {
                untried.push((number, mutant));
                continue;
            }
            let result =
                self.try_mutant(bed, control, number, Selection::Files(self.test_files))?;
            spent += result.took;
            idle.retain(|test| !result.killers.contains(&test.family));
            score.did_not_build += usize::from(!result.is_built);
            score.total += usize::from(result.is_built);
            score.killed += usize::from(result.is_killed);
            score
                .survivors
                .extend((result.is_built && !result.is_killed).then(|| mutant.fault.clone()));
        }
        score.not_tried = untried.len();
        bed.session.journal.watcher.remark(&format!("mutants: {score}"));
        idle.retain(|_| score.total > 0);
        Ok(MutationResults { idle: self.still_idle(bed, control, idle, untried)?, score })
    }

    /// A test is not dropped for the luck of the sample: it first gets the mutants that were left
    /// out of the functions that it calls. They do not count in the score.
    fn still_idle(
        &self,
        bed: TestBed,
        control: &ControlRun,
        mut idle: Vec<TestResult>,
        mut untried: Vec<(usize, &Mutant)>,
    ) -> Result<Vec<TestResult>> {
        let (limits, mut spent) = (&bed.session.config.cover, Duration::ZERO);
        for _ in 0..limits.mutants {
            let is_owed = |it: &(usize, &Mutant)| idle.iter().any(|test| self.concerns(it.1, test));
            let next = untried.iter().position(is_owed).filter(|_| spent < limits.mutation_time);
            let Some((number, _)) = next.map(|place| untried.remove(place)) else { break };
            let result = self.try_mutant(bed, control, number, Selection::Tests(&idle))?;
            spent += result.took;
            idle.retain(|test| !result.killers.contains(&test.family));
        }
        idle.retain(|test| !untried.iter().any(|(_, mutant)| self.concerns(mutant, test)));
        Ok(idle)
    }

    /// A test that names none of the mutated functions could reach any of them.
    fn concerns(&self, mutant: &Mutant, test: &TestResult) -> bool {
        let Some(case) = self.new.case_of(test) else { return true };
        let is_called = |mutant: &Mutant| {
            mutant.fault.symbol.rsplit('.').next().is_some_and(|it| case.test.calls.contains(it))
        };
        is_called(mutant) || !self.mutants.iter().any(is_called)
    }

    fn try_mutant(
        &self,
        bed: TestBed,
        control: &ControlRun,
        number: usize,
        selection: Selection,
    ) -> Result<MutantResult> {
        bed.session.journal.step(&format!("{}/{number}", self.step), || {
            bed.session.journal.watcher.activity(&format!("trying mutant {}", number + 1));
            let text = self.mutants.get(number).map(|it| it.applied_to(self.file.1));
            let (run, took) = self.try_text(bed, &text.unwrap_or_default(), selection)?;
            let failed = run.failed().filter(|test| control.passed.contains(&test.id));
            let killers: BTreeSet<_> = failed.map(|test| test.family.clone()).collect();
            let has_run = run.tests.iter().any(|test| control.passed.contains(&test.id));
            let is_built = has_run || run.load_errors.is_empty();
            let is_killed = is_built && (!killers.is_empty() || run.ending != Ending::Finished);
            Ok(MutantResult { is_built, is_killed, killers, took })
        })
    }

    fn try_text(
        &self,
        TestBed { session, sandbox }: TestBed,
        text: &str,
        selection: Selection,
    ) -> Result<(SuiteRun, Duration)> {
        let tree = session.repo().overlay(self.tree, &[(self.file.0.to_owned(), text)])?;
        session.runner()?;
        // Discards whatever the last run wrote here.
        session.workspace.check_out_tree(&self.state.commit, &tree)?;
        session.sync_ignored_files(&tree)?;
        session.workspace.mirror().clear_leftovers(&tree)?;
        let (_confined, began) = (sandbox.cloned().map(Sandbox::enter), Instant::now());
        Ok((
            session.run_checked_out(selection, false, &session.new_log("mutant")?)?,
            began.elapsed(),
        ))
    }
}
