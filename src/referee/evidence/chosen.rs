//! Runs the few tests that a change is about without the many that share their files.

use std::collections::BTreeSet;

use crate::domain::{SuiteRun, TestResult};
use crate::error::Result;
use crate::harness::Selection;
use crate::referee::rules::{self, ByFile, Case};
use crate::referee::{End, Referee};
use crate::stack::source;

/// No runner takes any number of names.
const MOST: usize = 100;

/// Some tests, as their files name them.
#[derive(Clone)]
pub struct Chosen {
    files: Vec<String>,
    /// Empty where all tests of the files run.
    names: Vec<Vec<String>>,
}

impl Chosen {
    pub fn files(files: impl IntoIterator<Item = String>) -> Self {
        Self { files: Vec::from_iter(BTreeSet::from_iter(files)), names: Vec::new() }
    }

    /// `None` unless that leaves out most tests of their files.
    pub fn by_name(End { lab, tree }: End, cases: &[Case]) -> Result<Option<Self>> {
        let Self { files, .. } = Self::files(cases.iter().map(|case| case.file.clone()));
        let can_pick = |file: &String| source::conventions(file).tests.are_picked_by_name;
        let pays = cases.len() <= MOST
            && files.iter().all(can_pick)
            && 2 * cases.len() < lab.cases(tree, &files)?.len();
        let names: BTreeSet<_> = cases.iter().map(|case| case.test.names.clone()).collect();
        Ok(pays.then(|| Self { files, names: Vec::from_iter(names) }))
    }

    pub fn selection(&self) -> Selection<'_> {
        match self.names.as_slice() {
            [] => Selection::Files(&self.files),
            names => Selection::Named { files: &self.files, names },
        }
    }

    pub fn holds(&self, test: &TestResult) -> bool {
        let is_named =
            |names: &Vec<String>| test.names.windows(names.len().max(1)).any(|it| it == names);
        test.file.iter().any(|file| self.files.contains(file))
            && (self.names.is_empty() || self.names.iter().any(is_named))
    }
}

/// Tests that were seen to pass when picked by name. One whose name is computed is not found so,
/// and one that needs its neighbours would fail in any experiment.
pub struct Apart {
    pub chosen: Chosen,
    pub control: SuiteRun,
}

impl Apart {
    /// `None` where their whole files have to run.
    pub fn try_out(end: End, step: &str, cases: &[Case]) -> Result<Option<Self>> {
        let Some(chosen) = Chosen::by_name(end, cases)? else { return Ok(None) };
        let control = end.lab.test(step, end.tree, chosen.selection())?;
        let results = ByFile::of(&control);
        let passes = |case| {
            let own = results.results(case);
            own.iter().any(|it| it.passed()) && own.iter().all(|it| it.failure().is_none())
        };
        let holds = rules::unsound(&control).is_none() && cases.iter().all(passes);
        Ok(holds.then_some(Self { chosen, control }))
    }

    /// Whether each of `tests` was among those that passed.
    pub fn passes<'t>(&self, mut tests: impl Iterator<Item = &'t TestResult>) -> bool {
        let passing: BTreeSet<_> = self.control.passed().map(|test| &test.id).collect();
        tests.all(|test| passing.contains(&test.id))
    }
}

impl Referee<'_> {
    /// The new and changed tests, if no other has come to pass and they do as well apart.
    pub(super) fn fresh_apart(&self) -> Result<Option<Apart>> {
        if !self.mended().is_empty() {
            return Ok(None);
        }
        let cases: Vec<_> = self.passing_fresh().cloned().collect();
        let apart = Apart::try_out(self.head, &self.step("apart"), &cases)?;
        let results = ByFile::of(&self.after);
        let own = || cases.iter().flat_map(|case| results.results(case)).filter(|it| it.passed());
        Ok(apart.filter(|apart| apart.passes(own())))
    }
}
