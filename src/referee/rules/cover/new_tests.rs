//! The results of new tests, and which of them have to be dropped.

use std::collections::BTreeSet;

use super::super::{Case, build_failure, new_load_errors, unsound};
use crate::domain::{Cause, Code, Failure, Finding, LoadError, Status, SuiteRun, TestResult};
use crate::syntax::Flaw;

#[derive(Default)]
pub struct NewTestResults {
    pub files: Vec<String>,
    pub cases: Vec<Case>,
    pub results: Vec<TestResult>,
    /// The families that failed among the others, and passed when they were run again.
    pub unstable: BTreeSet<String>,
    errors: Vec<LoadError>,
    unsound: Option<Finding>,
}

/// Something to take out, and why.
pub struct Reject {
    pub extent: Extent,
    pub name: String,
    pub why: String,
    /// Filled where it is the code that may be wrong.
    pub suspicions: Vec<Failure>,
}

pub enum Extent {
    /// With, for each of its results, whether that row of its table may stay.
    Test(Box<Case>, Vec<bool>),
    /// Those of the test or member with these `names` that `keep` does not hold on to.
    Rows {
        file: String,
        names: Vec<String>,
        keep: Vec<bool>,
    },
    File(String),
    All,
}

impl NewTestResults {
    /// `cases` are the new tests in `files`, which `run` ran.
    pub fn of(files: Vec<String>, cases: Vec<Case>, run: &SuiteRun, before: &SuiteRun) -> Self {
        let old_ids: BTreeSet<_> = before.tests.iter().map(|test| &test.id).collect();
        let old_families: BTreeSet<_> = before.tests.iter().map(|test| &test.family).collect();
        let is_new = |test: &&TestResult| {
            !old_ids.contains(&test.id)
                && (!old_families.contains(&test.family)
                    || cases.iter().any(|it| it.produced(test)))
        };
        Self {
            results: run.tests.iter().filter(is_new).cloned().collect(),
            errors: new_load_errors(run, before).into_iter().cloned().collect(),
            unsound: unsound(run),
            unstable: BTreeSet::new(),
            files,
            cases,
        }
    }

    pub fn passed(&self) -> Vec<TestResult> {
        self.results.iter().filter(|test| test.passed()).cloned().collect()
    }

    pub fn failed(&self) -> Vec<TestResult> {
        let fails =
            |it: &&TestResult| it.failure().is_some() && !self.unstable.contains(&it.family);
        self.results.iter().filter(fails).cloned().collect()
    }

    /// What keeps the tests from landing as they are.
    pub fn faults(&self) -> Vec<Finding> {
        if self.unsound.is_some() || !self.errors.is_empty() {
            return self.errors.iter().map(build_failure).chain(self.unsound.clone()).collect();
        }
        let fails = |test: &TestResult| {
            Some(Finding::of_failure(
                Code::TestFails,
                &format!("{} fails", test.id),
                test.failure()?,
            ))
        };
        let unseen = self.cases.iter().filter(|case| !case.test.is_off && self.is_unseen(case));
        let unseen = unseen.map(|case| {
            Finding::new(Code::TestNotRun, format!("{} {UNSEEN}", case.label()))
                .at(&case.file, Some(*case.test.lines.start()))
                .hint("put it where the runner looks, and mark it as its framework requires")
        });
        self.failed().iter().filter_map(fails).chain(unseen).collect()
    }

    /// The executor is asked to look at these too. One that stays costs no other test.
    pub fn slips(&self) -> Vec<Finding> {
        let finding = |case: &Case| {
            let message = format!("{} has an assertion that checks nothing", case.label());
            Finding::new(Code::VacuousTest, message)
                .at(&case.file, Some(*case.test.lines.start()))
                .hint("an assertion checks nothing until it is awaited, called or finished")
        };
        self.cases.iter().filter(|case| case.test.has_slip).map(finding).collect()
    }

    /// Whatever keeps the others from running comes first, and alone.
    pub fn rejects(&self) -> Vec<Reject> {
        if !self.errors.is_empty() {
            return self.errors.iter().map(|error| self.does_not_load(error)).collect();
        }
        if let Some(finding) = &self.unsound {
            return vec![self.ends_the_run(finding)];
        }
        let without_source = self.results.iter().filter(|it| self.case_of(it).is_none());
        let without_source = without_source.filter(|it| it.failure().is_some()).map(|test| {
            let suspicions = suspicion(test).into_iter().collect();
            Reject { suspicions, ..self.reject(test, "it fails, and cannot be taken out alone") }
        });
        self.cases.iter().filter_map(|case| self.judge(case)).chain(without_source).collect()
    }

    /// The test that produced `result` or, if that is not known, its whole file.
    pub fn reject(&self, result: &TestResult, why: &str) -> Reject {
        let file = result.file.clone().filter(|file| self.files.contains(file));
        let reject = match self.case_of(result) {
            Some(case) => Reject::of(case, why),
            None => Reject::new(file.map_or(Extent::All, Extent::File), "", why),
        };
        Reject { name: result.family.clone(), ..reject }
    }

    pub fn case_of(&self, result: &TestResult) -> Option<&Case> {
        let is_here = |case: &&Case| result.line.is_some_and(|it| case.test.lines.contains(&it));
        let mut candidates = self.cases.iter().filter(|case| case.produced(result));
        candidates.clone().find(is_here).or_else(|| candidates.next())
    }

    fn results_of(&self, case: &Case) -> Vec<&TestResult> {
        let is_it = |it: &Case| it.file == case.file && it.test.hash == case.test.hash;
        let is_own = |it: &&TestResult| {
            self.case_of(it).is_some_and(|it| is_it(it) && it.test.lines == case.test.lines)
        };
        self.results.iter().filter(|it| case.produced(it)).filter(is_own).collect()
    }

    /// A test fails with its subtests, and is no row of its own table.
    pub fn rows_of(&self, case: &Case) -> Vec<&TestResult> {
        let results = self.results_of(case);
        let is_outer = |outer: &TestResult| {
            let mut failed = results.iter().filter(|it| it.failure().is_some());
            failed.any(|it| it.names != outer.names && it.names.starts_with(&outer.names))
        };
        results.iter().copied().filter(|it| !is_outer(it)).collect()
    }

    fn is_unseen(&self, case: &Case) -> bool {
        !self.results.iter().any(|result| case.produced(result))
    }

    fn judge(&self, case: &Case) -> Option<Reject> {
        let results = self.results_of(case);
        let Some(first) = results.first() else { return Some(Reject::of(case, UNSEEN)) };
        let reject = |why: &str| Reject { name: first.family.clone(), ..Reject::of(case, why) };
        if self.unstable.contains(&first.family) {
            return Some(reject("both passed and failed on the same code"));
        }
        if results.iter().all(|result| result.status == Status::Skipped) {
            return Some(reject("is skipped"));
        }
        let Some(failure) = results.iter().find_map(|result| result.failure()) else {
            return Reject::if_vacuous(case);
        };
        let results = self.rows_of(case);
        let rows = results.iter().map(|result| result.failure().is_none()).collect();
        Some(Reject {
            extent: Extent::Test(Box::new(case.clone()), rows),
            suspicions: results.iter().copied().filter_map(suspicion).collect(),
            ..reject(&format!("cannot run: {}", failure.summary()))
        })
    }

    fn does_not_load(&self, error: &LoadError) -> Reject {
        let why = format!("does not build or load: {}", error.failure.summary());
        let Failure { file, line, .. } = &error.failure;
        let holds = |case: &&Case| {
            case.file == *file && line.is_some_and(|line| case.test.lines.contains(&line))
        };
        let own_file = error.file.iter().chain([file]).find(|file| self.files.contains(file));
        match (self.cases.iter().find(holds), own_file) {
            (Some(case), _) if error.cause != Cause::Syntax => Reject::of(case, &why),
            (_, Some(file)) => Reject::new(Extent::File(file.clone()), file, &why),
            (_, None) => Reject::new(Extent::All, "every new test", &why),
        }
    }

    /// Tests run in order, so the first that has no result is the likely cause.
    fn ends_the_run(&self, finding: &Finding) -> Reject {
        let named = self.results.iter().find(|it| finding.test.as_ref() == Some(&it.id.0));
        match (named, self.cases.iter().find(|case| self.is_unseen(case))) {
            (Some(result), _) => self.reject(result, &finding.message),
            (None, Some(case)) => Reject::of(case, &finding.message),
            (None, None) => Reject::new(Extent::All, "every new test", &finding.message),
        }
    }
}

/// Whether `test` passes in another `run`. A row of random values has another id each time, and then
/// all rows of its family have to pass.
pub fn passes_again(run: &SuiteRun, test: &TestResult) -> bool {
    let family: Vec<_> = run.tests.iter().filter(|it| it.family == test.family).collect();
    match family.iter().find(|it| it.id == test.id) {
        Some(same) => same.passed(),
        None => {
            family.iter().any(|it| it.passed()) && family.iter().all(|it| it.failure().is_none())
        }
    }
}

const UNSEEN: &str = "is not collected by the runner";

/// A test that got as far as the code may have found a bug in it.
fn suspicion(result: &TestResult) -> Option<Failure> {
    let Status::Failed(cause, failure) = &result.status else { return None };
    let is_own_fault =
        matches!(cause, Cause::Syntax | Cause::UnknownName | Cause::UnknownLibrary(_));
    (!is_own_fault).then(|| Failure { test: result.id.0.clone(), ..(**failure).clone() })
}

impl Reject {
    pub fn new(extent: Extent, name: &str, why: &str) -> Self {
        Self { extent, name: name.to_owned(), why: why.to_owned(), suspicions: Vec::new() }
    }

    pub fn of(case: &Case, why: &str) -> Self {
        Self::new(Extent::Test(Box::new(case.clone()), Vec::new()), &case.label(), why)
    }

    pub fn if_vacuous(case: &Case) -> Option<Self> {
        let flaw = case.test.flaw.as_ref().filter(|flaw| !matches!(flaw, Flaw::UnknownName(_)))?;
        Some(Self::of(case, &flaw.to_string()))
    }
}
