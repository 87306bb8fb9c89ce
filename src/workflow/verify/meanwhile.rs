//! Runs the head's whole suite, and beside it what would otherwise come before or after.
//!
//! Only the head's suite runs in the ordinary way. The rest has a copy of its own, can write nothing
//! else and reaches no server, so no two tests meet. What cannot be trusted is dropped, and is then
//! done in its usual turn.

use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use super::base_apart::Foresight;
use super::last_suite::LastSuite;
use super::{Purpose, Request};
use crate::domain::{Ending, Finding, Oid, Task, TestResult};
use crate::error::Result;
use crate::harness::Selection;
use crate::process::{self, Sandbox};
use crate::referee::evidence::chosen::Chosen;
use crate::referee::evidence::{Rehearsal, mutants::MutantsAhead};
use crate::referee::rules::{Edit, FileKind};
use crate::referee::{End, Lab};
use crate::session::{Session, TaskState, TestRun};

/// Work beside the suite may end as much later as the suite took, or this much.
const LEAST_PATIENCE: Duration = Duration::from_secs(10);
/// Beside a shorter one, a checkout that is judged only once, as in CI, fills no copy for new tests.
const LONG_SUITE: Duration = Duration::from_secs(5);

const BASE: &str = "the base";
const NEW_TESTS: &str = "the new tests";
const MUTANTS: &str = "mutants";

pub(super) struct Meanwhile<'a> {
    session: &'a Session<'a>,
    request: &'a Request,
    /// With no results yet.
    base: TaskState,
    head: &'a Oid,
    edits: Vec<Edit>,
    sandbox: Sandbox,
}

impl<'a> Meanwhile<'a> {
    /// `None` where nothing can run beside the suite, or nothing would be gained.
    pub fn plan(
        session: &'a Session<'a>,
        request: &'a Request,
        base: &(Oid, Oid),
        head: &'a Oid,
    ) -> Result<Option<Self>> {
        let Some(sandbox) = session.sandbox_beside_the_suite()? else { return Ok(None) };
        let base = TaskState::unmeasured(session, Task::default(), base.clone())?;
        let (edits, _) = session.edits(&base, &base.tree, head)?;
        // The head may need a runner of its own.
        let steers = |edit: &Edit| edit.settings_changed || edit.kind == FileKind::Manifest;
        let is_fit = !edits.is_empty() && !edits.iter().any(steers);
        Ok(is_fit.then_some(Self { session, request, base, head, edits, sandbox }))
    }

    /// What has to be known before the base can run beside the head.
    pub fn foresee(&self, last: &LastSuite) -> Result<Option<Foresight>> {
        match last.results.as_ref().filter(|_| last.is_worth_trying(BASE)) {
            Some(results) => Foresight::gain(self.session, &self.base, results),
            None => Ok(None),
        }
    }

    /// Leaves each result for the step that will ask for it. With `foresight` that includes the
    /// base's, and a question is returned if a failure there may be the head's doing.
    pub fn run(
        &self,
        foresight: Option<&Foresight>,
        last: &mut LastSuite,
    ) -> Result<Option<Finding>> {
        let Self { session, base, head, .. } = self;
        let (at_head, apart) = thread::scope(|scope| self.side_by_side(scope, foresight, last))?;
        let mut doubt = None;
        if let Some(foresight) = foresight {
            let complete = |apart| foresight.complete(session, base, apart, &at_head.0);
            let at_base = match apart.map(complete).transpose()?.flatten() {
                Some(at_base) => at_base,
                None => {
                    session.journal.watcher.stage("the base, in the ordinary way");
                    session.renew_copy(&base.commit, &base.tree)?;
                    let late = session.run_tests_with_builds(
                        &base.commit,
                        &base.tree,
                        Selection::All,
                        false,
                    )?;
                    doubt = foresight.doubt(session, &base.commit, &late.0)?;
                    late
                }
            };
            session.ahead().put_run(&base.tree, Selection::All, at_base);
        }
        session.ahead().put_run(head, Selection::All, at_head);
        Ok(doubt)
    }

    /// The head's run, and the base's if that is of use.
    fn side_by_side<'s>(
        &'s self,
        scope: &'s Scope<'s, '_>,
        foresight: Option<&'s Foresight>,
        last: &mut LastSuite,
    ) -> Result<(TestRun, Option<TestRun>)> {
        let Self { session, request, base, head, edits, sandbox } = self;
        let is_report = request.purpose == Purpose::Report;
        let apart = foresight.map(|foresight| {
            let work = || session.in_side_copy(base, |lab| foresight.run_apart(lab, &base.tree));
            session.start_aside(scope, BASE, sandbox, work)
        });
        let is_worth_a_copy = last.took.is_some() || session.suite_time() > Some(LONG_SUITE);
        let rehearsal = (is_worth_a_copy && last.is_worth_trying(NEW_TESTS)).then(|| {
            let counts = last.results.as_ref().map(|it| it.counts.clone()).unwrap_or_default();
            session.start_aside(scope, NEW_TESTS, sandbox, move || {
                session.in_side_copy(base, |lab| {
                    let [base, head] = [&base.tree, head].map(|tree| End { lab, tree });
                    Rehearsal::make(base, head, &counts, is_report)
                })
            })
        });
        // A score that decides the verdict is worth a quiet machine.
        let has_mutants = is_report && request.min_score.is_none() && last.is_worth_trying(MUTANTS);
        let mutants = has_mutants.then(|| {
            let fresh: Vec<_> = edits.iter().flat_map(Edit::fresh_cases).collect();
            session.start_aside(scope, MUTANTS, sandbox, move || {
                session.with_mutants_ahead(base, |lab| {
                    let head = End { lab, tree: head };
                    let near = Chosen::by_name(head, &fresh)?;
                    let files = || Chosen::files(fresh.iter().map(|case| case.file.clone()));
                    MutantsAhead::try_out(head, &lab.layout(), edits, near.unwrap_or_else(files))
                })
            })
        });

        session.journal.watcher.stage("the head");
        let began = Instant::now();
        let at_head = session.run_tests_with_builds(&base.commit, head, Selection::All, false)?;
        let end = Instant::now() + began.elapsed().max(LEAST_PATIENCE);
        let patience = || end.saturating_duration_since(Instant::now());
        session.journal.watcher.stage("");

        let apart = apart.map(|it| it.finish(patience()).flatten().and_then(|(run, _)| run));
        let mut in_vain = vec![(BASE, matches!(apart, Some(None)))];
        let suite = &at_head.0;
        // A change that will be refused has little use for the rest.
        let is_broken = suite.ending != Ending::Finished
            || last.results.as_ref().is_some_and(|last| {
                let is_new = |test: &TestResult| last.short.iter().all(|it| it.id != test.id);
                !suite.load_errors.is_empty() || suite.failed().any(is_new)
            });
        if let Some(rehearsal) = rehearsal.filter(|_| !is_broken) {
            let made = rehearsal.finish(patience()).flatten().filter(|it| it.0.agrees_with(suite));
            in_vain.push((NEW_TESTS, made.is_none()));
            if let Some((rehearsal, mut ahead)) = made {
                rehearsal.doubted(suite).for_each(|tree| ahead.forget_runs_on(tree));
                session.ahead().absorb(ahead);
            }
        }
        // They have a time limit of their own.
        if let Some(mutants) = mutants.filter(|_| !is_broken) {
            let tried =
                mutants.finish(Duration::MAX).flatten().filter(|it| it.0.agrees_with(suite));
            in_vain.push((MUTANTS, tried.is_none()));
            tried.into_iter().for_each(|(_, ahead)| session.ahead().absorb(ahead));
        }
        process::check_interrupt()?;
        in_vain.iter().filter(|it| it.1).for_each(|(work, _)| last.note_in_vain(work));
        Ok((at_head, apart.flatten()))
    }
}
