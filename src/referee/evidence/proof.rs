//! The tests that fail on the base's code and pass on the head's.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::chosen::Chosen;
use super::cross_run::{CrossRun, CrossRunResult, Tests, has_other_doc_tests, only_lacks_code};
use super::reruns::Reruns;
use super::test_side::TestSide;
use crate::domain::{Cause, Code, Finding, Ruling, Status, SuiteRun, TestId, TestResult};
use crate::error::Result;
use crate::harness::Selection;
use crate::referee::rules::{self, Case, FileKind, identity};
use crate::referee::trial::{NotRun, TrialResults};
use crate::referee::{End, Referee};
use crate::stack::common::conventions::LoadUnit;
use crate::stack::source;
use crate::text;

pub struct Proof {
    pub ruling: Ruling,
    pub tests: Vec<String>,
}

impl Referee<'_> {
    /// `unproved` are tests whose pass has been found to mean nothing.
    /// If proof `is_required`, a test has to show more than that it names the new code.
    pub fn proof(
        &self,
        side: &TestSide,
        unproved: &BTreeSet<TestId>,
        is_required: bool,
    ) -> Result<Proof> {
        let flaws = rules::red::sound(&self.edits).findings.into_iter();
        let flaws = flaws.chain(rules::red::asserting_nothing(&self.fresh));
        let mut notes: Vec<_> = flaws.map(|it| Finding { code: Code::Suspicious, ..it }).collect();
        notes.extend(rules::unread::caveat(&self.edits));
        let mut on_the_base = Arc::<SuiteRun>::default();
        let mut proved: Vec<_> = if self.begins_the_project()? {
            self.after.passed().filter(|it| !self.is_hollow(it)).collect()
        } else {
            let data = side.possible.iter().filter(|edit| edit.kind != FileKind::Source);
            let (tests, edits) =
                (Tests::New, &Vec::from_iter(side.certain.iter().chain(data).copied()));
            let cross = |selection: Selection| {
                self.cross(&CrossRun { tests, edits, selection, needs_settings: false })
            };
            let chosen = self.tests_to_prove(side, is_required, cross)?;
            let selection = chosen.as_ref().map_or(Selection::All, Chosen::selection);
            let crossed = cross(selection)?;
            let mut failing = self.failing_on_the_base(&crossed, selection, &mut notes)?;
            // On the base's code alone, a test may need what its neighbours set up.
            if let Selection::Named { files, .. } = selection
                && !only_lacks_code(&crossed.run)
            {
                let together = cross(Selection::Files(files))?.run;
                let there = identity::counterparts(&self.after, &together);
                failing.retain(|test| there.get(&test.id).is_none_or(|it| !it.passed()));
            }
            on_the_base = crossed.run;
            failing
        };
        proved.retain(|test| !unproved.contains(&test.id));
        if is_required {
            notes.extend(self.drop_mere_imports(&mut proved, &on_the_base)?);
        }
        let evidence = match proved.len() {
            0 if self.edits.is_empty() => {
                notes.push(Finding::new(
                    Code::Unproved,
                    "no file changed, so there is nothing to prove",
                ));
                String::new()
            }
            0 => {
                let message = "no test fails on the base's code and passes on the head's";
                let is_told = notes.iter().any(|note| note.code == Code::Unproved);
                notes.extend((!is_told).then(|| Finding::new(Code::Unproved, message)));
                String::new()
            }
            count => format!(
                "{} failed on the base's code and passed on the head's",
                text::count(count, "test")
            ),
        };
        let unproved = notes.iter_mut().filter(|note| note.code == Code::Unproved);
        for note in unproved.filter(|_| is_required && proved.is_empty()) {
            let refusal = Finding::new(Code::NothingProved, note.message.clone());
            *note = if note.hint.is_empty() { refusal } else { refusal.hint(&note.hint) };
        }
        let tests = proved.iter().map(|test| test.id.to_string()).collect();
        Ok(Proof { ruling: Ruling::new(evidence, notes), tests })
    }

    /// The tests that may be proved. `None` where it takes the whole suite to tell.
    fn tests_to_prove(
        &self,
        side: &TestSide,
        is_required: bool,
        cross: impl Fn(Selection) -> Result<CrossRunResult>,
    ) -> Result<Option<Chosen>> {
        let is_local = side.is_local() && self.after.tests.iter().all(|test| test.file.is_some());
        let (ids, families): (BTreeSet<_>, BTreeSet<_>) =
            self.expected.tests.iter().map(|test| (&test.id, &test.family)).unzip();
        let layout = self.head.lab.layout();
        // A doc test's id changes when the code above it does.
        let has_shifted = |test: &TestResult| {
            families.contains(&test.family)
                && test.file.iter().any(|file| layout.kind(file) == FileKind::Source)
        };
        let new = || self.after.passed().filter(|it| !ids.contains(&it.id) && !has_shifted(it));
        // One that is left out would seem unable to run on the base's code.
        let edited = self.after.passed().filter(|test| self.case_of(test).is_some());
        // A proof that decides the verdict has to hold with what a test's neighbours set up.
        if is_local
            && !is_required
            && self.changes_only_whole_tests()
            && let Some(apart) = self.fresh_apart()?
            && apart.passes(new().chain(edited))
        {
            return Ok(Some(apart.chosen));
        }
        let files = new().chain(self.mended()).filter_map(|test| test.file.as_deref());
        let files: BTreeSet<_> = files.chain(side.files()).collect();
        let is_chosen = |test: &&TestResult| test.file.iter().any(|it| files.contains(&**it));
        // Two runs of some files have to be cheaper than one of all.
        let is_few = 2 * self.after.tests.iter().filter(is_chosen).count() < self.after.tests.len();
        if !is_local || !is_few || side.certain.is_empty() {
            return Ok(None);
        }
        let chosen = Chosen::files(files.iter().map(|it| (*it).to_owned()));
        // Where all files are compiled together, an error does not depend on which were chosen.
        if files.iter().all(|it| (source::conventions(it).tests.load_unit)(it) == LoadUnit::Project)
        {
            let run = cross(chosen.selection())?.run;
            let has_new_error =
                run.load_errors.iter().any(|it| !self.after.load_errors.contains(it));
            if run.tests.is_empty() && has_new_error {
                return Ok(Some(chosen));
            }
        }
        // A test that fails for want of the other files would seem to fail for want of the change.
        let (End { lab, tree }, step) = (self.head, self.step("proof/files"));
        let control = lab.test(&step, tree, chosen.selection())?;
        let passing: BTreeSet<_> = control.passed().map(|test| &test.id).collect();
        let stand_alone = self.after.passed().filter(is_chosen).all(|it| passing.contains(&it.id));
        Ok((stand_alone && rules::unsound(&control).is_none()).then_some(chosen))
    }

    /// Whether all tests but the fresh ones do just what they did, as far as their text tells.
    pub(super) fn changes_only_whole_tests(&self) -> bool {
        let amendments = rules::old_tests::amendments(&self.edits, &self.before);
        amendments.iter().all(|it| it.finding.test.is_some())
            && !self.edits.iter().any(has_other_doc_tests)
    }

    /// Takes out the tests that fail on the base only for want of a name, and notice no mutant.
    fn drop_mere_imports(
        &self,
        proved: &mut Vec<&TestResult>,
        on_the_base: &SuiteRun,
    ) -> Result<Option<Finding>> {
        let there = identity::counterparts(&self.after, on_the_base);
        let lacks_a_name = |test: &&&TestResult| {
            there.get(&test.id).is_none_or(|there| {
                matches!(
                    there.status,
                    Status::Failed(
                        Cause::MissingOwnName | Cause::UnknownLibrary(_) | Cause::Setup,
                        _
                    )
                )
            })
        };
        let doubted: Vec<_> = proved.iter().filter(lacks_a_name).map(|it| (*it).clone()).collect();
        if doubted.is_empty() {
            return Ok(None);
        }
        let (results, why) = match self.try_each(&doubted)? {
            Some(Ok(results)) => (results, NotRun::new("they notice none", "")),
            Some(Err(not_run)) => (TrialResults::default(), not_run),
            None => {
                let message = "no mutant backs the tests that fail on the base only by an import";
                return Ok(Some(Finding::new(Code::CheckUnavailable, message)));
            }
        };
        let mut idle: BTreeSet<_> = doubted.iter().map(|test| &test.family).collect();
        idle.retain(|family| !results.has_noticed(family));
        proved.retain(|test| !idle.contains(&test.family));
        let message = format!(
            "tests that fail on the base only by an import have to notice a mutant, and {}: {}",
            why.why,
            text::list(&idle)
        );
        Ok((!idle.is_empty()).then(|| Finding::new(Code::Unproved, message).hint(why.hint)))
    }

    fn begins_the_project(&self) -> Result<bool> {
        let (lab, layout) = (self.base.lab, self.base.lab.layout());
        Ok(self.before.tests.is_empty()
            && !lab.repo().files(self.base.tree)?.iter().any(|path| layout.is_code(path)))
    }

    fn failing_on_the_base(
        &self,
        CrossRunResult { tree, run }: &CrossRunResult,
        selection: Selection,
        notes: &mut Vec<Finding>,
    ) -> Result<Vec<&TestResult>> {
        if let Some(unsound) = rules::unsound(run) {
            let message = format!("more may be proved; on the base's code, {}", unsound.message);
            notes.push(Finding::new(Code::CheckUnavailable, message));
        }
        let there = identity::counterparts(&self.after, run);
        let known: BTreeSet<_> = self.expected.tests.iter().map(|test| &test.family).collect();
        let mended: BTreeSet<_> = self.mended().into_iter().map(|test| &test.id).collect();
        let is_new = |test: &TestResult| !known.contains(&test.family) || self.was_edited(test);

        let (mut failing, mut old) = (Vec::new(), Vec::new());
        for test in self.after.passed() {
            let fails = match there.get(&test.id) {
                Some(there) => there.failure().is_some(),
                None if self.is_hollow(test) => false,
                None => (is_new(test) || mended.contains(&test.id)) && self.cannot_run(test, run),
            };
            failing.extend(fails.then_some(test));
            old.extend(there.get(&test.id).filter(|_| fails && !is_new(test)).copied().cloned());
        }
        // An old test may have failed there by chance.
        let (step, failed_on) = (self.step("proof"), self.end_for(Tests::New, tree));
        let reruns = Reruns { step: &step, failed_on, selection };
        let mut flaky = reruns.flaky(&old, self.head)?;
        // So may one that could not run there, and whose failure was only seen on the base itself.
        let then = identity::counterparts(&self.after, &self.before);
        let failure = |test: &TestResult| there.get(&test.id).or(then.get(&test.id)).copied();
        let unseen = failing.iter().filter(|it| !there.contains_key(&it.id) && !is_new(it));
        let unseen = unseen.filter_map(|it| failure(it)).filter(|it| it.failure().is_some());
        let step = self.step("proof/base");
        let reruns = Reruns { step: &step, failed_on: self.base, selection: Selection::All };
        flaky.extend(reruns.flaky(&Vec::from_iter(unseen.cloned()), self.head)?);
        notes.extend(flaky.iter().map(rules::regression::flaky));
        failing.retain(|test| !failure(test).is_some_and(|it| flaky.contains(it)));
        Ok(failing)
    }

    /// Whether a test has no result in `run` for want of the head's code: its file does not load,
    /// or it lives in a module that the base lacks.
    fn cannot_run(&self, test: &TestResult, run: &SuiteRun) -> bool {
        if let Some(error) = rules::blocking_load_error(run, test.file.as_deref()) {
            return !self.is_about_manifests(error);
        }
        let mut neighbours = run.tests.iter().filter(|it| it.file == test.file).peekable();
        let is_skipped =
            neighbours.peek().is_some() && neighbours.all(|it| it.status == Status::Skipped);
        let has_relatives = run.tests.iter().any(|it| it.family == test.family);
        rules::unsound(run).is_none() && !is_skipped && !has_relatives
    }

    /// Whether an old test was edited where it stands. One that only moved was not.
    fn was_edited(&self, test: &TestResult) -> bool {
        self.case_of(test).is_some() && self.before.tests.iter().any(|it| it.family == test.family)
    }

    /// Its text shows that it checks nothing, so that it proves nothing by failing to load.
    fn is_hollow(&self, test: &TestResult) -> bool {
        self.case_of(test).is_some_and(|case| case.test.flaw.is_some())
    }

    fn case_of(&self, test: &TestResult) -> Option<&Case> {
        self.fresh.iter().find(|case| case.produced(test))
    }
}
