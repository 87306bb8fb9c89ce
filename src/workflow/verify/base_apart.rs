//! The base's suite, run at the same time as the head's and cut off from it.
//!
//! Only its passes are taken. A failure or a skip excuses the same at the head, and so must not be
//! an effect of the head's run. Those that can be foreseen are therefore run first, in the ordinary
//! way. For any other, the whole base runs again, and the last verdict's code is asked as a witness.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::discriminant;

use super::last_suite::{MOST_BY_NAME, Results, count_by_file, is_whole};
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
            if !matches!(selection, Selection::Tests([]) | Selection::Files([])) {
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
        let holds = is_whole(&first) && short.iter().all(is_as_before);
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
        let (first, there, counts) = (by_id(&self.first), by_id(apart), count_by_file(apart));
        let agrees =
            |old: &TestResult| there.get(&old.id).is_some_and(|it| old.passed() || !it.passed());
        let is_new = |it: &&TestResult| first.get(&it.id).is_none_or(|old| old.passed());
        let rest = apart.tests.iter().filter(|it| !it.passed()).filter(is_new);
        let rest: Vec<_> = rest.cloned().collect();
        let holds = is_whole(apart)
            && self.first.tests.iter().all(agrees)
            && self.counts.iter().all(|(file, count)| counts.get(file) >= Some(count))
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

    /// The question about what falls short both at the `head` and in `late`, a run of the base that
    /// came after the head's. If it still passes where it last did, the base's code is the cause.
    pub fn doubt(
        &self,
        session: &Session,
        commit: &Oid,
        [late, head]: [&SuiteRun; 2],
    ) -> Result<Option<Finding>> {
        let (first, at_head) = (by_id(&self.first), by_id(head));
        let is_excused = |test: &&TestResult| {
            !test.passed()
                && first.get(&test.id).is_none_or(|it| it.passed())
                && at_head.get(&test.id).is_some_and(|it| !it.passed())
        };
        let mut tests: Vec<_> = late.tests.iter().filter(is_excused).cloned().collect();
        let unloaded = |run: &SuiteRun| -> BTreeSet<_> {
            run.load_errors.iter().filter_map(|error| error.file.clone()).collect()
        };
        let mut files = &unloaded(late) & &unloaded(head);
        if tests.is_empty() && files.is_empty() {
            return Ok(None);
        }
        let is_few = files.is_empty() && tests.len() <= MOST_BY_NAME;
        let selection = if is_few { Selection::Tests(&tests) } else { Selection::All };
        let (witness, ..) =
            session.run_tests_with_builds(commit, &self.witness, selection, false)?;
        let there = by_id(&witness);
        tests.retain(|test| there.get(&test.id).is_none_or(|it| !it.passed()));
        files = &files & &unloaded(&witness);
        let names: Vec<_> = tests.into_iter().map(|test| test.id.0).chain(files).collect();
        let message = format!(
            "these pass at neither end, and may have stopped only when the head's tests ran: {}",
            text::list(&names)
        );
        Ok((!names.is_empty()).then(|| Finding::new(Code::FailureInDoubt, message)))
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
