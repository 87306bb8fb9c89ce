//! The full regression, and the bugs that it files.

use std::collections::BTreeMap;

use super::store::LedgerStore;
use super::triage;
use crate::document::ledger::{self, Ledger, Triage};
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
        verdicts: &mut BTreeMap<String, Triage>,
    ) -> Flow<Vec<String>> {
        let mut failures = ledger::failures(&self.run);
        failures.retain(|failure| !store.ledger.explains(&failure.test));
        if failures.is_empty() {
            return Ok(Vec::new());
        }
        // The triager needs the ids, and the tracker needs the triager's verdict: so first a draft.
        let (mut draft, stamp) = (store.ledger.clone(), store.stamp());
        let drafted = enter(&mut draft, &failures, &stamp, |_| Triage::default())?;
        let subject = |(id, failure): (&String, &Failure)| {
            let facts = format!(
                "The test {} fails in the full regression: {}",
                failure.test,
                failure.summary()
            );
            (id.clone(), format!("{facts}\nIt has no priority yet."))
        };
        let said = triage::consult(
            store,
            &drafted.iter().zip(&failures).map(subject).collect::<Vec<_>>(),
        )?;
        let verdict =
            |at: usize| drafted.get(at).and_then(|id| said.get(id)).cloned().unwrap_or_default();

        let title =
            format!("file {} from the full regression", text::count(failures.len(), "failure"));
        let mut ids =
            store.update(&title, |ledger, stamp| enter(ledger, &failures, stamp, verdict))?;
        for (at, (id, failure)) in ids.iter().zip(&failures).enumerate() {
            verdicts.insert(id.clone(), verdict(at));
            store.note(Finding::of_failure(
                Code::BugFiled,
                &format!("{id}: {} fails", failure.test),
                failure,
            ))?;
        }
        ids.dedup();
        Ok(ids)
    }
}

/// `fix --init`.
pub(super) fn start_tracker(mut store: LedgerStore) -> Flow<()> {
    let failures = ledger::failures(&Regression::run(&mut store)?.run);
    // An earlier version may have landed the tracker already.
    let mut unlisted = failures.clone();
    unlisted.retain(|failure| !store.ledger.explains(&failure.test));
    store.write("start the bug tracker", |ledger, stamp| {
        enter(ledger, &unlisted, stamp, |_| Triage::default())
    })?;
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

/// Returns the id of each failure's bug.
fn enter(
    ledger: &mut Ledger,
    failures: &[Failure],
    stamp: &Stamp,
    verdict: impl Fn(usize) -> Triage,
) -> Result<Vec<String>> {
    let mut ids = Vec::new();
    for (at, failure) in failures.iter().enumerate() {
        if let Some(id) = ledger.proved_by(&failure.test).map(|bug| bug.id.clone()) {
            ledger.set_state(&[&id], State::VerificationFailed, stamp)?;
            ids.push(id);
            continue;
        }
        let Triage { priority, layer, .. } = verdict(at);
        let bug = NewBug {
            id: ledger.next_id(),
            test: ledger::in_prose(&failure.test),
            failure: text::head(&failure.summary(), 200),
            module: failure.file.clone(),
            priority: priority.unwrap_or(Priority::P1),
            layer,
        };
        ledger.tracker = ledger.tracker.with_bug(&bug, stamp)?;
        if !ledger.explains(&failure.test) {
            let message = format!("the tracker has no place to say that {} fails", failure.test);
            let hint = "give it a Summary column, and save it as UTF-8";
            return Err(Error::bad_input(message, hint).at(&ledger.paths.tracker, None));
        }
        ids.push(bug.id);
    }
    Ok(ids)
}
