//! The cases of the test specification: which have a test, and why the others have none.

use std::collections::{BTreeMap, BTreeSet};

use super::store::LedgerStore;
use super::test_engineer;
use crate::document::Language;
use crate::document::ledger::{self, Excuse, NotRun, SpecCase};
use crate::domain::{Code, Criterion, Finding, Report, Status, SuiteRun, Task};
use crate::error::Result;
use crate::referee::rules::{self, Target};
use crate::session::Flow;
use crate::text;

const CASES_PER_CALL: usize = 20;
pub(super) const GIVE_IDS: &str =
    "begin each case's heading, row or list item with an id, such as TC-1";

/// What the test-engineer has done in this run.
#[derive(Default)]
pub(super) struct Specification {
    /// Each case that it was given, with its reason if that cannot be automated.
    given: BTreeMap<String, Option<String>>,
    /// The case of each test that it wrote.
    written: BTreeMap<String, SpecCase>,
    answers: Vec<String>,
}

impl Specification {
    /// Has tests written for the cases that lack one in `run`. Says whether any landed.
    pub fn add_tests(&mut self, store: &mut LedgerStore, run: &SuiteRun) -> Flow<bool> {
        let mut due = uncovered(store, run)?;
        due.retain(|it| !self.given.contains_key(&it.id) && store.ledger.excuse_for(it).is_none());
        let before = store.tip().clone();
        for cases in due.chunks(CASES_PER_CALL) {
            let criteria = cases.iter().map(criterion).collect();
            let proofs = test_engineer::write_tests(store, criteria, &self.answers)?;
            for (case, proof) in cases.iter().zip(proofs) {
                let why = proof.untestable.map(|why| text::head(&text::line(&why), 200));
                self.given.insert(case.id.clone(), why);
                self.written.extend(proof.tests.into_iter().map(|test| (test, case.clone())));
            }
        }
        Ok(*store.tip() != before)
    }

    /// The next round hands out again the cases that got neither a test nor a reason.
    pub fn try_again(&mut self, answer: Option<&str>) {
        self.given.retain(|_, why| why.is_some());
        self.answers.extend(answer.map(str::to_owned));
    }

    pub fn case_of(&self, test: &str) -> Option<&SpecCase> {
        self.written.get(test)
    }

    /// Each case that no test of `run` covers.
    pub fn not_run(&self, store: &LedgerStore, run: &SuiteRun) -> Result<Vec<NotRun>> {
        let not_run = |case: SpecCase| {
            let given = self.given.get(&case.id).cloned();
            let manual = given.unwrap_or_else(|| store.ledger.reported_as_manual(&case));
            let excuse = store.ledger.excuse_for(&case).or(manual.map(Excuse::Manual));
            NotRun { case: case.id, excuse }
        };
        Ok(uncovered(store, run)?.into_iter().map(not_run).collect())
    }
}

pub(super) fn note_not_run(store: &mut LedgerStore, not_run: &[NotRun]) -> Result<()> {
    let cases = text::list(not_run.iter().map(|it| it.describe(Language::English)));
    if cases.is_empty() {
        return Ok(());
    }
    store.note(Finding::new(Code::SpecUncovered, format!("specified, and not run: {cases}")))
}

/// For a run that has no verdict for them to block.
pub(super) fn note_files_without_cases(store: &mut LedgerStore) -> Result<()> {
    let files = text::list(&store.ledger.specs_without_cases);
    if files.is_empty() {
        return Ok(());
    }
    store.note(
        Finding::new(Code::SpecUncovered, format!("no case was found in {files}")).hint(GIVE_IDS),
    )
}

fn criterion(case: &SpecCase) -> Criterion {
    Criterion { id: case.id.clone(), text: case.text.clone() }
}

/// The cases that no test names, as it would name a criterion, and that no fix has proved.
fn uncovered(store: &LedgerStore, run: &SuiteRun) -> Result<Vec<SpecCase>> {
    let (entries, mut open) = (store.ledger.entries(), store.ledger.spec.clone());
    let is_proved = |id: &str| entries.iter().any(|it| it.bug == id && ledger::passes(it, run));
    open.retain(|case| !is_proved(&case.id));
    if open.is_empty() {
        return Ok(open);
    }
    let tests: Vec<_> =
        run.tests.iter().filter(|test| test.status != Status::Skipped).map(Target::of).collect();
    let files: BTreeSet<_> = tests.iter().filter_map(|test| test.file.clone()).collect();
    let state = store.state_for(Task::default());
    let cases = store.session.cases(&state, store.tree(), &Vec::from_iter(files))?;
    let criteria: Vec<_> = open.iter().map(criterion).collect();
    let (_, proofs) =
        rules::criteria::covered(&criteria, &tests, &cases, &[], run, &Report::default());
    let untested = open.into_iter().zip(proofs).filter(|(_, proof)| proof.tests.is_empty());
    Ok(untested.map(|(case, _)| case).collect())
}
