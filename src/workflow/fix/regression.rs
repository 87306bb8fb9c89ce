//! The full regression, and the bugs that it files.

use std::collections::BTreeMap;

use super::specification::{Specification, note_files_without_cases, note_not_run};
use super::store::LedgerStore;
use super::{Request, triage};
use crate::document::ledger::{self, Ledger, SpecCase, Triage};
use crate::document::tracker::{NewBug, Stamp};
use crate::domain::{Code, Failure, Finding, Oid, Priority, State, SuiteRun};
use crate::error::{Error, Result};
use crate::referee::rules;
use crate::session::Flow;
use crate::text;

pub(super) struct Regression {
    pub run: SuiteRun,
    pub tree: Oid,
}

impl Regression {
    /// Runs all tests. A new failure gets a second whole run, so that a flaky test is not filed.
    /// A bug's own test has to pass in both: a fix that makes a race rarer is no fix.
    pub fn run(store: &mut LedgerStore) -> Result<Self> {
        let mut run = store.run_suite()?;
        if run.failed().any(|test| !store.ledger.explains(&test.id.0)) {
            let again = store.run_suite()?;
            for test in &mut run.tests {
                let is_evidence = || store.ledger.proved_by(&test.id.0).is_some();
                if test.failure().is_none() {
                    if let Some(failed) =
                        again.failed().find(|it| it.id == test.id && is_evidence())
                    {
                        *test = failed.clone();
                    }
                } else if let Some(passed) =
                    again.passed().find(|it| it.id == test.id && !is_evidence())
                {
                    store.note(rules::regression::flaky(test))?;
                    *test = passed.clone();
                }
            }
        }
        Ok(Self { run, tree: store.tree().clone() })
    }

    /// Files each failure that no bug explains, or reopens the bug that it proved. Returns those bugs.
    pub fn file(
        &self,
        store: &mut LedgerStore,
        specification: &Specification,
        verdicts: &mut BTreeMap<String, Triage>,
    ) -> Flow<Vec<String>> {
        let mut failures = ledger::failures(&self.run);
        failures.retain(|failure| !store.ledger.explains(&failure.test));
        if failures.is_empty() {
            return Ok(Vec::new());
        }
        let subject = |it: &Filing| {
            let (test, failure) = (&it.failure.test, it.failure.summary());
            let case =
                it.case.iter().map(|case| format!("It is the specified case {}\n", case.text));
            let case: String = case.collect();
            let facts = format!("The test {test} fails in the full regression: {failure}");
            (it.id.clone(), format!("{facts}\n{case}It has no priority yet."))
        };
        let drafts = Filing::of(&store.ledger, &failures, specification);
        let said = triage::consult(store, &Vec::from_iter(drafts.iter().map(subject)))?;

        // A person may have taken those ids meanwhile.
        store.reread()?;
        let mut filings = Filing::of(&store.ledger, &failures, specification);
        for (filing, draft) in filings.iter_mut().zip(&drafts) {
            filing.verdict = said.get(&draft.id).cloned().unwrap_or_default();
            verdicts.insert(filing.id.clone(), filing.verdict.clone());
        }
        let title =
            format!("file {} from the full regression", text::count(failures.len(), "failure"));
        enter(store, &title, filings.clone())?;
        for Filing { id, failure, .. } in &filings {
            let what = format!("{id}: {} fails", failure.test);
            store.note(Finding::of_failure(Code::BugFiled, &what, failure))?;
        }
        let mut ids: Vec<_> = filings.into_iter().map(|filing| filing.id).collect();
        ids.dedup();
        Ok(ids)
    }
}

/// `fix --init`.
pub(super) fn start_tracker(mut store: LedgerStore, request: &Request) -> Flow<()> {
    let (mut run, mut specification) = (Regression::run(&mut store)?.run, Specification::default());
    if request.tests_the_specification() && specification.add_tests(&mut store, &run)? {
        run = Regression::run(&mut store)?.run;
    }
    let failures = ledger::failures(&run);
    // An earlier version may have landed the tracker already.
    let mut unlisted = failures.clone();
    unlisted.retain(|failure| !store.ledger.explains(&failure.test));
    let filings = Filing::of(&store.ledger, &unlisted, &specification);
    enter(&mut store, "file the tests that fail", filings)?;
    store.save("start the bug tracker")?;
    let not_run = specification.not_run(&store, &run)?;
    note_not_run(&mut store, &not_run)?;
    note_files_without_cases(&mut store)?;
    let message = format!(
        "{} lists {}, each as a P1",
        store.ledger.paths.tracker,
        text::count(failures.len(), "failing test")
    );
    Ok(store.note(
        Finding::new(Code::BugFiled, message)
            .hint("check the priorities, then run `provegreen fix`"),
    )?)
}

fn enter(store: &mut LedgerStore, title: &str, filings: Vec<Filing>) -> Flow<()> {
    store.write(title, move |ledger, stamp| {
        filings.iter().try_for_each(|it| it.enter(ledger, stamp))
    })
}

/// A failing test on its way into the tracker.
#[derive(Clone)]
struct Filing {
    id: String,
    /// The test is the evidence for this bug's fix.
    reopens: bool,
    failure: Failure,
    /// What the test was written for.
    case: Option<SpecCase>,
    verdict: Triage,
}

impl Filing {
    fn of(ledger: &Ledger, failures: &[Failure], specification: &Specification) -> Vec<Self> {
        let mut taken = Vec::new();
        let filing = |failure: &Failure| {
            let proved = ledger.proved_by(&failure.test).map(|bug| bug.id.clone());
            let (reopens, id) =
                (proved.is_some(), proved.unwrap_or_else(|| ledger.next_id(&taken)));
            taken.push(id.clone());
            let case = specification.case_of(&failure.test).cloned();
            Self { id, reopens, failure: failure.clone(), case, verdict: Triage::default() }
        };
        failures.iter().map(filing).collect()
    }

    fn enter(&self, ledger: &mut Ledger, stamp: &Stamp) -> Result<()> {
        let Self { id, failure, verdict, .. } = self;
        if self.reopens {
            return ledger.set_state(&[id], State::VerificationFailed, stamp);
        }
        let (test, language) = (ledger::in_prose(&failure.test), ledger.tracker.language);
        let round = stamp.round;
        let found = language.pick(format!("found in round {round}"), format!("Round {round} 发现"));
        let case =
            self.case.iter().map(|it| format!(", {} {}", language.pick("case", "用例"), it.id));
        let bug = NewBug {
            id: id.clone(),
            summary: format!("{test} {}", language.pick("fails", "未通过")),
            test,
            failure: text::head(&failure.summary(), 200),
            module: failure.file.clone(),
            priority: verdict.priority.unwrap_or(Priority::P1),
            layer: verdict.layer.clone(),
            notes: found + &case.collect::<String>(),
        };
        ledger.file(&bug, stamp)?;
        if !ledger.explains(&failure.test) {
            let message = format!("the tracker has no place to say that {} fails", failure.test);
            let hint = "give it a Summary column, and save it as UTF-8";
            return Err(Error::bad_input(message, hint).at(&ledger.paths.tracker, None));
        }
        Ok(())
    }
}
