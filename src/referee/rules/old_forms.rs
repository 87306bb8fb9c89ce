//! What the old tests, in their old form, say about the new code.
//!
//! An old form passes, fails or does not run. Only a pass clears an edit to a test.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use super::edit::{LONGEST_DIFF, excerpt, is_among};
use super::identity::{counterparts, follow_moves};
use super::old_tests::Amendment;
use super::regression::{self, has_run};
use super::{ByFile, Case, Edit, blocking_load_error, focus, left_out, unsound, weakening};
use crate::domain::{Code, Failure, Finding, Status, SuiteRun, TestId, TestResult};
use crate::syntax::{ByName, ItemKind};
use crate::text;

/// Parts of the words that switch a test off.
const MARKS: &[&str] = &["skip", "fail", "ignore", "disable", "todo", "xit(", "xtest("];

/// The tests that failed or did not load in `before`, and pass in `after`.
pub fn mended<'r>(before: &SuiteRun, after: &'r SuiteRun) -> Vec<&'r TestResult> {
    let then = counterparts(after, before);
    let is_mended = |test: &&TestResult| match then.get(&test.id) {
        Some(old) => old.failure().is_some(),
        None => did_not_load(before, test),
    };
    after.passed().filter(is_mended).collect()
}

fn did_not_load(run: &SuiteRun, test: &TestResult) -> bool {
    !run.load_errors.is_empty() && blocking_load_error(run, test.file.as_deref()).is_some()
}

pub struct Evidence<'a> {
    /// All of the change.
    pub edits: &'a [Edit],
    /// The part of it that was undone to get the old forms.
    pub undone: &'a [&'a Edit],
    /// What that part does to old tests, by its text.
    pub amendments: &'a [Amendment],
    pub before: &'a SuiteRun,
    pub after: &'a SuiteRun,
    /// The old tests on the new code.
    pub run: &'a SuiteRun,
    /// `run` holds only these files. `None` for the whole suite.
    pub files: Option<&'a [String]>,
    /// The names of amended tests that ran there in a class which inherits them.
    pub inherited: &'a BTreeSet<String>,
}

/// An old test, followed through the three runs.
struct OldTest<'a> {
    /// Its result at the base or, if it did not load there, that of its old form.
    then: &'a TestResult,
    failed_then: bool,
    old_form: Option<&'a TestResult>,
    now: Option<&'a TestResult>,
}

impl OldTest<'_> {
    fn is_mended(&self) -> bool {
        self.failed_then && self.now.is_some_and(TestResult::passed)
    }
}

pub struct OldForms<'a> {
    evidence: Evidence<'a>,
    /// The base's results, and the tests that only the run of the old forms has shown.
    known: Cow<'a, SuiteRun>,
    /// The same, under the ids that they have at the head.
    expected: Cow<'a, SuiteRun>,
}

impl<'a> OldForms<'a> {
    pub fn new(evidence: Evidence<'a>) -> Self {
        let Evidence { edits, before, after, run, .. } = evidence;
        let families: BTreeSet<_> = before.tests.iter().map(|test| &test.family).collect();
        let mut known = Cow::Borrowed(before);
        // A new source file brings its inline tests into every run on the new code.
        let is_new = |test: &TestResult| {
            edits
                .iter()
                .any(|it| it.change.before.is_none() && Some(it.path()) == test.file.as_deref())
        };
        for test in run.tests.iter().filter(|it| !families.contains(&it.family) && !is_new(it)) {
            let status = match blocking_load_error(before, test.file.as_deref())
                .filter(|_| has_run(test))
            {
                Some(error) => Status::Failed(error.cause.clone(), error.failure.clone().into()),
                None => test.status.clone(),
            };
            known.to_mut().tests.push(TestResult { status, ..test.clone() });
        }
        let expected = match &known {
            Cow::Borrowed(known) => follow_moves(edits, known, after),
            Cow::Owned(known) => Cow::Owned(follow_moves(edits, known, after).into_owned()),
        };
        Self { evidence, known, expected }
    }

    fn tests(&self) -> Vec<OldTest<'_>> {
        let Evidence { after, run, files, .. } = self.evidence;
        let (old_forms, now) =
            (counterparts(&self.known, run), counterparts(&self.expected, after));
        let was_asked_for = |test: &TestResult| {
            files.is_none_or(|files| test.file.as_ref().is_some_and(|file| files.contains(file)))
        };
        let pairs = self.known.tests.iter().zip(&self.expected.tests);
        let tests = pairs.filter(|(then, _)| was_asked_for(then)).map(|(then, moved)| OldTest {
            then,
            failed_then: then.failure().is_some(),
            old_form: old_forms.get(&then.id).copied(),
            now: now.get(&moved.id).copied(),
        });
        tests.collect()
    }

    /// The old forms that fail although the head shows no failure for them, each with its result
    /// at the base. One that fails at the head too has been reported there, unless an edit has
    /// changed what it complains of.
    pub fn failing(&self) -> Vec<(&TestResult, &TestResult)> {
        let Evidence { after, run, .. } = self.evidence;
        let tests = self.tests();
        let followed: BTreeMap<_, _> =
            tests.iter().filter_map(|test| Some((&test.old_form?.id, test))).collect();
        let at_head = counterparts(run, after);
        let unreported = run.failed().filter_map(|old_form| {
            let (then, now) = match followed.get(&old_form.id) {
                Some(test) => (test.then, test.now),
                None => (old_form, at_head.get(&old_form.id).copied()),
            };
            let how = |test: &TestResult| test.failure().map(Failure::summary);
            let is_bent = |now| {
                then.failure().is_some() && self.was_edited(then) && how(now) != how(old_form)
            };
            now.is_none_or(|now| now.failure().is_none() || is_bent(now))
                .then_some((then, old_form))
        });
        unreported.collect()
    }

    pub fn was_edited(&self, test: &TestResult) -> bool {
        self.evidence.amendments.iter().any(|it| !it.is_move && it.families.contains(&test.family))
    }

    /// Whether `findings` say that its old form fails or does not run.
    pub fn is_in_question(&self, amendment: &Amendment, findings: &[Finding]) -> bool {
        let is_about_it = |finding: &&Finding| match &amendment.finding.test {
            Some(test) => finding.test.iter().any(|it| self.are_related(it, test)),
            None => finding.test.is_none() && finding.path == amendment.finding.path,
        };
        let mut own = findings.iter().filter(is_about_it);
        own.any(|finding| finding.code == Code::OldTestChanged || finding.failure.is_some())
    }

    /// Whether a finding only says that a test is gone as a merge, a new name or a shorter table
    /// leaves it, and its family is among the `tidied`. A test that is switched off is not gone so.
    pub fn is_cleared(&self, finding: &Finding, tidied: &BTreeSet<String>) -> bool {
        let Evidence { amendments, edits, after, .. } = self.evidence;
        let test = finding.test.as_deref().filter(|_| finding.code == Code::OldTestLost);
        test.map(|test| self.family_of(test)).is_some_and(|family| {
            let mut now = after.tests.iter().filter(|test| test.family == family).peekable();
            let own = amendments.iter().filter(|it| it.families.iter().any(|it| it == family));
            let mut own = own.filter_map(|amendment| amendment.old.as_ref());
            let left_the_source = own.any(|old| weakening::namesakes(old, edits).is_empty());
            tidied.contains(family)
                && finding.failure.is_none()
                && (left_the_source || now.peek().is_some())
                && now.all(has_run)
                && self.known.failed().all(|test| test.family != family)
                || self.follows_a_new_name(family, tidied)
        })
    }

    /// Whether a class in an unchanged file inherits the test, and now runs it under the name that
    /// it was given where it is written.
    fn follows_a_new_name(&self, family: &str, tidied: &BTreeSet<String>) -> bool {
        let Evidence { amendments, edits, before, after, .. } = self.evidence;
        let heir = before.passed().find(|test| test.family == family);
        let Some(TestResult { file, names, .. }) = heir else { return false };
        let Some((name, class)) = names.split_last() else { return false };
        let is_renamed = |it: &Amendment| {
            let is_gone = |old: &Case| {
                old.test.names.last() == Some(name) && weakening::namesakes(old, edits).is_empty()
            };
            it.old.iter().any(is_gone)
                && (it.is_move || it.families.iter().any(|family| tidied.contains(family)))
        };
        let has_arrived = |now: &TestResult| {
            now.file == *file
                && now.names.split_last().is_some_and(|(_, own)| own == class)
                && before.tests.iter().all(|then| then.family != now.family)
        };
        edits.iter().all(|edit| Some(edit.path()) != file.as_deref())
            && after.tests.iter().all(|now| now.family != family)
            && amendments.iter().any(is_renamed)
            && after.passed().any(has_arrived)
    }

    /// Adds what mutants showed. A test that is gone keeps its one finding, which gains the reason.
    pub fn merge(&self, findings: &mut Vec<Finding>, mut by_mutants: Vec<Finding>) {
        for gone in findings.iter_mut().filter(|it| it.code == Code::OldTestLost) {
            let is_same = |it: &mut Finding| {
                it.test.iter().zip(&gone.test).any(|(one, other)| self.are_related(one, other))
            };
            let same: Vec<_> = by_mutants.extract_if(.., is_same).collect();
            let reasons = same
                .iter()
                .filter(|it| it.blocks())
                .filter_map(|it| it.message.split_once(weakening::AND_NO));
            gone.message.extend(reasons.map(|(_, reason)| [weakening::AND_NO, reason].concat()));
        }
        findings.extend(by_mutants);
    }

    /// The ids at the head of the fixed tests whose old form was not seen to pass.
    pub fn unproved(&self) -> BTreeSet<TestId> {
        let Evidence { before, after, run, .. } = self.evidence;
        let tests = self.tests().into_iter().filter(OldTest::is_mended);
        let unheld = tests.filter(|test| !test.old_form.is_some_and(TestResult::passed));
        let never_loaded =
            after.passed().filter(|test| did_not_load(before, test) && did_not_load(run, test));
        unheld.filter_map(|test| test.now).chain(never_loaded).map(|it| it.id.clone()).collect()
    }

    /// One finding for each old test in question. The old forms in `flaky` are not held against it.
    pub fn findings(&self, flaky: &[TestResult]) -> Vec<Finding> {
        let failing = self.failing().into_iter().filter(|(_, old_form)| !flaky.contains(old_form));
        let mut bent: Vec<_> =
            failing.filter_map(|(then, old_form)| bent(then, old_form)).collect();
        let lost = regression::lost(&self.expected, self.evidence.after).into_iter();
        let mut findings: Vec<_> = lost.map(|lost| with_failure(lost, &mut bent)).collect();
        findings.extend(bent);
        for finding in self.not_run() {
            let is_told = |told: &Finding| match &finding.test {
                Some(test) => told.test.as_ref().is_some_and(|it| self.are_related(it, test)),
                None => told.path == finding.path && told.test.is_none(),
            };
            if !findings.iter().any(is_told) {
                findings.push(finding);
            }
        }
        focus::explain(&mut findings, self.evidence.edits, |it| self.is_only_skipped(it));
        self.add_diffs(&mut findings);
        findings
    }

    /// Whether the finding says no more than that a test is skipped now, though it is as it was.
    fn is_only_skipped(&self, finding: &Finding) -> bool {
        let mut skipped = self.evidence.after.tests.iter().filter(|test| !has_run(test));
        finding.code == Code::OldTestLost
            && finding.failure.is_none()
            && skipped.any(|it| finding.test.as_ref() == Some(&it.id.0) && !self.was_edited(it))
    }

    /// A finding names a test by its id, or a whole table of rows by their family.
    fn family_of<'s>(&'s self, test: &'s str) -> &'s str {
        let mut tests = self.known.tests.iter();
        tests.find(|it| it.id.0 == test).map_or(test, |it| &it.family)
    }

    fn are_related(&self, one: &str, other: &str) -> bool {
        self.family_of(one) == self.family_of(other)
    }

    /// The edits and passes that no old form has cleared, because none ran.
    fn not_run(&self) -> Vec<Finding> {
        let Evidence { amendments, before, after, run, .. } = self.evidence;
        let tests = self.tests();
        let silent: Vec<_> = tests
            .iter()
            .filter(|test| has_run(test.then) && !test.old_form.is_some_and(has_run))
            .collect();
        let results = ByFile::of(run);
        let untried = |amendment: &Amendment| {
            let why = match &amendment.old {
                Some(old) => self.why_test_is_untried(amendment, old, &results),
                None => self.why_support_is_untried(amendment, &silent),
            }?;
            let message = format!("{}, and {why}", amendment.finding.message);
            Some(Finding { message, ..amendment.finding.clone() })
        };
        let mut findings: Vec<_> = amendments.iter().filter_map(untried).collect();

        for OldTest { then, .. } in silent.iter().filter(|test| test.is_mended()) {
            let why = self.obstacle(then.file.as_deref()).unwrap_or_else(not_collected);
            let message = format!("{} failed before and passes now, but {why}", then.id);
            let finding = Finding::new(Code::OldTestChanged, message).about(&then.id);
            findings.push(Finding { path: then.file.clone(), ..finding });
        }
        // A file that never loaded has no results that could be missed.
        for file in before.load_errors.iter().filter_map(|error| error.file.as_deref()) {
            let fails_in = |run: &SuiteRun| {
                run.load_errors.iter().any(|error| error.file.as_deref() == Some(file))
            };
            let is_told = findings.iter().any(|it| it.path.as_deref() == Some(file));
            if let Some(why) = self.obstacle(Some(file))
                && (fails_in(run) && !fails_in(after) && !is_told)
            {
                let message = format!("{file} did not load before, and {why}");
                findings.push(Finding::new(Code::OldTestChanged, message).at(file, None));
            }
        }
        findings
    }

    /// What kept the old forms of a whole file from running.
    fn obstacle(&self, file: Option<&str>) -> Option<String> {
        let run = self.evidence.run;
        let error = blocking_load_error(run, file).map(|error| error.failure.summary());
        let why = error.or_else(|| Some(unsound(run)?.message))?;
        Some(format!("its old form does not run on the new code: {why}"))
    }

    fn why_test_is_untried(
        &self,
        amendment: &Amendment,
        old: &Case,
        results: &ByFile,
    ) -> Option<String> {
        let Evidence { before, run, inherited, .. } = self.evidence;
        let is_own = |test: &&TestResult| amendment.families.contains(&test.family);
        let has_old_form_run = match amendment.families.is_empty() {
            true => left_out::has_any_run(old, self.edit_of(old), results, run, inherited),
            false => run.tests.iter().filter(is_own).any(has_run),
        };
        if has_old_form_run || amendment.is_move && self.keeps_its_support(old) {
            return None;
        }
        if let Some(why) = self.obstacle(Some(&old.file)) {
            return Some(why);
        }
        if before.tests.iter().filter(is_own).any(has_run) {
            return (!amendment.is_move).then(not_collected);
        }
        let why =
            "the test command skips it or leaves it out, so nothing shows that it still holds";
        (!self.is_only_switched_on(old)).then(|| why.to_owned())
    }

    fn why_support_is_untried(&self, amendment: &Amendment, silent: &[&OldTest]) -> Option<String> {
        let Amendment { finding, families, .. } = amendment;
        let is_in_file = |test: &TestResult| test.file == finding.path;
        let has_own_tests = self.known.tests.iter().any(is_in_file);
        let is_affected = |test: &&&OldTest| match finding.test {
            Some(_) => families.contains(&test.then.family),
            None => !has_own_tests || is_in_file(test.then),
        };
        silent.iter().filter(is_affected).find_map(|test| {
            let is_in_place = test.now.is_some_and(|now| now.family == test.then.family);
            let unexplained = (finding.test.is_some() && is_in_place).then(not_collected);
            self.obstacle(test.then.file.as_deref()).or(unexplained)
        })
    }

    fn edit_of(&self, old: &Case) -> Option<&Edit> {
        self.evidence.edits.iter().find(|edit| edit.path() == old.file)
    }

    /// Whether the helpers and fixtures of a moved test's file live on unchanged, in any file.
    fn keeps_its_support(&self, old: &Case) -> bool {
        let edits = self.evidence.edits.iter();
        let kept: Vec<_> = edits.flat_map(|edit| edit.support(&edit.after)).collect();
        let mut support = self.edit_of(old).into_iter().flat_map(|it| it.support(&it.before));
        support.all(|item| {
            matches!(item.kind, ItemKind::Import | ItemKind::Declaration) || is_among(item, &kept)
        })
    }

    /// Whether a test that was switched off runs now, with all of its old assertions and values.
    fn is_only_switched_on(&self, old: &Case) -> bool {
        let Some(edit) = self.edit_of(old) else { return false };
        ByName::of(&edit.after).namesakes(&old.test).iter().any(|new| {
            old.test.checks.iter().all(|check| new.checks.contains(check))
                && loses_only_its_mark(
                    &excerpt(edit.change.old_text(), &old.test.lines),
                    &excerpt(edit.change.new_text(), &new.lines),
                )
                && edit.case(new).results(self.evidence.after).into_iter().any(has_run)
        })
    }

    /// A test's own diff where it has one. Otherwise what changed around it, shown once.
    fn add_diffs(&self, findings: &mut [Finding]) {
        let Evidence { amendments, undone, .. } = self.evidence;
        let mut shown = BTreeSet::new();
        for finding in findings {
            let test = finding.test.as_deref();
            let is_about_it = |it: &&Amendment| {
                let own = it.finding.test.as_deref().filter(|_| !it.is_move);
                own.zip(test).is_some_and(|(own, test)| self.are_related(own, test))
            };
            let diff = amendments.iter().find(is_about_it).map(|it| it.diff.clone());
            let diff = diff.unwrap_or_else(|| {
                let is_near = |edit: &&&Edit| {
                    Some(edit.path()) == finding.path.as_deref() || edit.after.tests.is_empty()
                };
                let near: Vec<_> = undone.iter().filter(is_near).collect();
                let edits = if near.is_empty() { undone.iter().collect() } else { near };
                edits.iter().map(|edit| edit.change.unified()).collect()
            });
            let diff = text::head(&diff, LONGEST_DIFF);
            finding.diff = Some(diff).filter(|it| !it.is_empty() && shown.insert(it.clone()));
        }
    }
}

/// Whether each line of `old` is still in `new`, apart from those that switched the test off.
fn loses_only_its_mark(old: &str, new: &str) -> bool {
    let kept: BTreeSet<_> = new.lines().map(str::trim).collect();
    let mut is_in_mark = false;
    old.lines().map(str::trim).all(|line| {
        let is_mark = is_in_mark || MARKS.iter().any(|mark| line.to_lowercase().contains(mark));
        is_in_mark = is_mark
            && (line.ends_with(['(', ',']) || is_in_mark && !line.ends_with([')', ']', ';']));
        is_mark || line.is_empty() || kept.contains(line)
    })
}

fn not_collected() -> String {
    "its old form is skipped on the new code, or not collected".to_owned()
}

fn bent(then: &TestResult, old_form: &TestResult) -> Option<Finding> {
    let what = match then.failure() {
        Some(_) => format!("{} was changed after it failed, and its old form still fails", then.id),
        None => format!("{}, in its old form, fails on the new code", then.id),
    };
    let finding = Finding::of_failure(Code::OldTestChanged, &what, old_form.failure()?);
    // The failure's own line is one of a file that exists in no commit.
    let (path, line) = (then.file.clone(), then.line);
    Some(Finding { path: path.or(finding.path.clone()), line, ..finding.about(&then.id) })
}

/// One finding for a test that no longer runs, with what `bent` knows of it taken from there.
fn with_failure(lost: Finding, bent: &mut Vec<Finding>) -> Finding {
    let same = bent.extract_if(.., |it| it.test == lost.test).last();
    match same.and_then(|it| it.failure) {
        Some(failure) => Finding {
            message: format!("{}; in its old form it fails: {}", lost.message, failure.summary()),
            failure: Some(failure),
            ..lost
        },
        None => lost,
    }
}
