//! The base's suite, run at the same time as the head's and cut off from it.
//!
//! Only its passes are taken. A failure or a skip excuses the same at the head, and so must not be
//! an effect of the head's run. Those that can be foreseen are therefore run first, in the ordinary
//! way. For any other, the whole base runs again, and the last verdict's code is asked as a witness.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::discriminant;

use super::last_suite::{MOST_BY_NAME, Results, count_by_file};
use crate::domain::{Code, Finding, Oid, Status, SuiteRun, TestId, TestResult};
use crate::error::Result;
use crate::harness::Selection;
use crate::referee::rules::FileKind;
use crate::session::{AheadLab, Session, TaskState, TestRun};
use crate::stack::source;
use crate::text;

/// Where the changed files hold more than this part of the tests, too little is gained.
const SHARE_RUN_FIRST: usize = 3;

/// What is known of the base before the head has run.
pub(super) struct Foresight {
    /// The tree of the last verdict's results.
    witness: Oid,
    /// The tests that fell short then, and the files that have changed since.
    first: SuiteRun,
    touched: Vec<String>,
    /// How many tests each other file held.
    counts: BTreeMap<String, usize>,
}

impl Foresight {
    /// `None` if the base has changed too much to tell what will fail.
    pub fn gain(session: &Session, base: &TaskState, last: &Results) -> Result<Option<Self>> {
        let (repo, layout) = (session.repo(), session.layout(base));
        // Git may have dropped the tree.
        let Ok(mut changed) = repo.changed_paths(&last.tree, &base.tree) else { return Ok(None) };
        changed.retain(|path| {
            last.counts.contains_key(path)
                || layout.kind(path) == FileKind::Test && source::is_source_path(path)
        });
        let (mut counts, mut short) = (last.counts.clone(), last.short.clone());
        counts.retain(|file, _| !changed.contains(file));
        short.retain(|test| test.file.iter().all(|file| !changed.contains(file)));
        let (all, unchanged) =
            (last.counts.values().sum::<usize>(), counts.values().sum::<usize>());
        if (all - unchanged) * SHARE_RUN_FIRST > all {
            return Ok(None);
        }
        let files: Vec<_> = repo.read(&base.tree, &changed)?.into_iter().map(|it| it.0).collect();
        let (mut first, mut touched) = (SuiteRun::default(), Vec::new());
        for selection in [Selection::Tests(&short), Selection::Files(&files)] {
            if !selection.is_empty() {
                let ran =
                    session.run_tests_with_builds(&base.commit, &base.tree, selection, false)?;
                first.absorb(ran.0);
                touched.extend(ran.1);
            }
        }
        let now = by_id(&first);
        let is_as_before = |old: &TestResult| {
            now.get(&old.id).is_some_and(|it| discriminant(&it.status) == discriminant(&old.status))
        };
        // A test may fail only because its file ran alone, and that must excuse nothing.
        let is_known = |test: &TestResult| {
            let is_alike =
                |old: &TestResult| discriminant(&test.status) == discriminant(&old.status);
            test.passed() || last.short.iter().any(|old| old.id == test.id && is_alike(old))
        };
        let holds =
            first.is_whole() && short.iter().all(is_as_before) && first.tests.iter().all(is_known);
        Ok(holds.then(|| Self { witness: last.tree.clone(), first, touched, counts }))
    }

    /// The whole suite in `lab`, which is cut off. `None` if that differs too much from an ordinary run.
    pub fn run_apart(&self, lab: &AheadLab, base: &Oid) -> Result<Option<TestRun>> {
        let apart = lab.run(base, Selection::All)?;
        let Some(rest) = self.unexplained(&apart.0) else { return Ok(None) };
        if rest.is_empty() {
            return Ok(Some(apart));
        }
        // One that passes alone suffers from its neighbours, and not from being cut off.
        let (alone, ..) = lab.run(base, Selection::Tests(&rest))?;
        let alone = by_id(&alone);
        let is_short = |test: &TestResult| alone.get(&test.id).is_some_and(|it| !it.passed());
        Ok(rest.iter().all(is_short).then_some(apart))
    }

    /// The tests that fall short in `apart`, and were not seen to before. `None` if those are too
    /// many, or if it lacks a test or passes one that does not pass in the ordinary way.
    fn unexplained(&self, apart: &SuiteRun) -> Option<Vec<TestResult>> {
        let (first, there) = (by_id(&self.first), by_id(apart));
        let agrees =
            |old: &TestResult| there.get(&old.id).is_some_and(|it| old.passed() || !it.passed());
        let is_new = |it: &&TestResult| first.get(&it.id).is_none_or(|old| old.passed());
        let rest = apart.tests.iter().filter(|it| !it.passed()).filter(is_new);
        let rest: Vec<_> = rest.cloned().collect();
        let holds = apart.is_whole()
            && self.first.tests.iter().all(agrees)
            && self.shrunken_in(apart).is_empty()
            && rest.len() <= MOST_BY_NAME;
        holds.then_some(rest)
    }

    /// What an ordinary run of the base would have given, if `apart` and a few more tests show that.
    pub fn complete(
        &self,
        session: &Session,
        base: &TaskState,
        (mut apart, mut touched, log): TestRun,
        head: &SuiteRun,
    ) -> Result<Option<TestRun>> {
        let Some(rest) = self.unexplained(&apart) else { return Ok(None) };
        if !rest.is_empty() {
            let at_head = by_id(head);
            if rest.iter().any(|test| at_head.get(&test.id).is_some_and(|it| !it.passed())) {
                return Ok(None);
            }
            session.renew_copy(&base.commit, &base.tree)?;
            let (again, more, _) = session.run_tests_with_builds(
                &base.commit,
                &base.tree,
                Selection::Tests(&rest),
                false,
            )?;
            let results = by_id(&again);
            if !rest.iter().all(|test| results.get(&test.id).is_some_and(|it| it.passed())) {
                return Ok(None);
            }
            touched.extend(more);
        }
        let first = by_id(&self.first);
        for test in apart.tests.iter_mut().filter(|test| !test.passed()) {
            test.status = first.get(&test.id).map_or(Status::Passed, |it| it.status.clone());
        }
        touched.extend(self.touched.iter().cloned());
        Ok(Some((apart, touched, log)))
    }

    /// The question about what `late`, a run of the base that came after the head's, has lost since
    /// the last verdict. If that verdict's code still has it, the base's code is the cause.
    pub fn doubt(
        &self,
        session: &Session,
        commit: &Oid,
        late: &SuiteRun,
    ) -> Result<Option<Finding>> {
        let first = by_id(&self.first);
        let is_new =
            |it: &&TestResult| !it.passed() && first.get(&it.id).is_none_or(|it| it.passed());
        let mut tests: Vec<_> = late.tests.iter().filter(is_new).cloned().collect();
        let mut files = self.shrunken_in(late);
        // The witness has other forms of these.
        let now = by_id(late);
        let gone = first.keys().filter(|id| !now.contains_key(*id)).map(|id| id.0.clone());
        let mut names: Vec<_> = gone.filter(|_| late.is_whole()).collect();
        let is_intact = files.is_empty() && late.is_whole();
        if !is_intact || !tests.is_empty() {
            let is_few = is_intact && tests.len() <= MOST_BY_NAME;
            let selection = if is_few { Selection::Tests(&tests) } else { Selection::All };
            let (witness, ..) =
                session.run_tests_with_builds(commit, &self.witness, selection, false)?;
            let there = by_id(&witness);
            tests.retain(|test| there.get(&test.id).is_none_or(|it| !it.passed()));
            files = &files & &self.shrunken_in(&witness);
            names.extend((!witness.is_whole()).then(|| "the suite as a whole".to_owned()));
        }
        names.extend(tests.into_iter().map(|test| test.id.0).chain(files));
        let message = format!(
            "these do not pass at the base, and may have stopped only when the head's tests ran: {}",
            text::list(&names)
        );
        Ok((!names.is_empty()).then(|| Finding::new(Code::FailureInDoubt, message)))
    }

    /// The unchanged files that hold fewer tests in `run` than at the last verdict.
    fn shrunken_in(&self, run: &SuiteRun) -> BTreeSet<String> {
        let counts = count_by_file(run);
        let shrunken = self.counts.iter().filter(|(file, count)| counts.get(*file) < Some(count));
        shrunken.map(|(file, _)| file.clone()).collect()
    }
}

fn by_id(run: &SuiteRun) -> BTreeMap<&TestId, &TestResult> {
    run.tests.iter().map(|test| (&test.id, test)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::suite_run;

    #[test]
    fn a_run_apart_has_to_hold_every_test_and_pass_none_that_really_fails() {
        let foresight = Foresight {
            witness: Oid::of(b""),
            first: suite_run("a:1=fail"),
            touched: Vec::new(),
            counts: [("a".to_owned(), 1), ("b".to_owned(), 2)].into(),
        };
        let rest = |apart| foresight.unexplained(&suite_run(apart)).map(|it| it.len());
        assert_eq!(rest("a:1=fail b:1=pass b:2=pass"), Some(0));
        assert_eq!(rest("a:1=fail b:1=pass b:2=skip"), Some(1));
        assert_eq!(rest("a:1=fail b:1=pass"), None);
        assert_eq!(rest("a:1=pass b:1=pass b:2=pass"), None);
    }
}
