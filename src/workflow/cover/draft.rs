//! New tests on their way to a commit, and what has been taken out of them.

use std::collections::BTreeSet;
use std::slice;

use super::request::Request;
use crate::domain::{
    CoverResult, Failure, Fault, Finding, MutantScore, Oid, TestRemark, TestResult,
};
use crate::error::Result;
use crate::referee::rules::cover::{Extent, Reject};
use crate::session::{Session, TaskState};
use crate::stack::source;
use crate::text;

#[derive(Clone)]
pub(super) struct Draft {
    pub tree: Oid,
    /// The new tests in `tree`, once they are known to pass.
    pub tests: Vec<TestResult>,
    pub suspected: Vec<Failure>,
    pub dropped: Vec<TestRemark>,
    /// Those of the tests that catch no mutant, and why they stay.
    pub unproven: Vec<TestRemark>,
    /// `None` where no mutant could be tried.
    pub score: Option<MutantScore>,
    pub review: String,
    /// The names of those that the roles were given.
    pub skills: BTreeSet<String>,
    /// What the executor said when it changed the code.
    pub explanations: Vec<String>,
    /// Why a gate refused it as a whole.
    pub refusals: Vec<Finding>,
    /// The tests that were taken out whole for failing, by their labels.
    pub refuted: BTreeSet<String>,
}

impl Draft {
    pub fn empty(tree: &Oid) -> Self {
        Self {
            tree: tree.clone(),
            tests: Vec::new(),
            suspected: Vec::new(),
            dropped: Vec::new(),
            score: None,
            review: String::new(),
            skills: BTreeSet::new(),
            refusals: Vec::new(),
            refuted: BTreeSet::new(),
            unproven: Vec::new(),
            explanations: Vec::new(),
        }
    }

    /// A new start, in which the tests that failed `earlier` cannot come back.
    pub fn after(earlier: &Self, tree: &Oid) -> Self {
        Self { refuted: earlier.refuted.clone(), ..Self::empty(tree) }
    }

    /// The same history, with another writer's turn to be judged.
    pub fn rewritten(&self, tree: Oid) -> Self {
        Self { tree, tests: Vec::new(), score: None, unproven: Vec::new(), ..self.clone() }
    }

    pub fn refused(self, why: &[Finding]) -> Self {
        Self { refusals: why.to_vec(), ..self }
    }

    pub fn survivors(&self) -> &[Fault] {
        self.score.as_ref().map_or(&[], |score| &score.survivors)
    }

    /// A bug that the discarded draft found still counts.
    pub fn or_better(self, newer: Self) -> Self {
        let worth = |it: &Self| (!it.tests.is_empty(), it.score.as_ref().map(|score| score.killed));
        if worth(&newer) >= worth(&self) {
            newer
        } else {
            Self { suspected: newer.suspected, refuted: newer.refuted, ..self }
        }
    }

    /// Adds another target's outcome.
    pub fn join(&mut self, other: Self) {
        self.tests.extend(other.tests);
        self.suspected.extend(other.suspected);
        self.refuted.extend(other.refuted);
        self.dropped.extend(other.dropped);
        self.unproven.extend(other.unproven);
        self.explanations.extend(other.explanations);
        self.skills.extend(other.skills);
        self.refusals.extend(other.refusals);
        self.score.get_or_insert_default().add(other.score.unwrap_or_default());
        self.review = format!("{}\n{}", self.review, other.review).trim().to_owned();
    }

    /// The writers were told not to show these bugs again.
    pub fn keep_suspicions_of(&mut self, earlier: Self) {
        let mut kept = earlier.suspected;
        kept.retain(|old| self.suspected.iter().all(|it| it.test != old.test));
        self.suspected.splice(..0, kept);
    }

    pub fn result(&self, request: &Request) -> CoverResult {
        let is_kept = |it: &TestRemark| self.tests.iter().any(|test| test.family == it.test);
        CoverResult {
            profiles: request.profiles.iter().map(|profile| profile.name.clone()).collect(),
            skills: self.skills.iter().cloned().collect(),
            tests: self.tests.iter().map(|test| test.id.to_string()).collect(),
            mutants: self.score.clone().unwrap_or_default(),
            suspected_bugs: self.suspected.clone(),
            dropped: self.dropped.iter().filter(|it| !is_kept(it)).cloned().collect(),
            unproven: self.unproven.iter().filter(|it| is_kept(it)).cloned().collect(),
            review: self.review.clone(),
            ..CoverResult::default()
        }
    }

    /// Lists the tests and rows that `passed` once, and have gone with others since.
    pub fn note_losses(&mut self, passed: &[TestResult]) {
        let count = |tests: &[TestResult], family: &str| {
            tests.iter().filter(|it| it.family == family).count()
        };
        for TestResult { family, file, names, .. } in passed {
            let label = format!("{}::{}", file.as_deref().unwrap_or_default(), names.join("::"));
            let (before, now) = (count(passed, family), count(&self.tests, family));
            let test = match now {
                0 => family.clone(),
                _ => format!("{} of {family}", text::count(before.saturating_sub(now), "row")),
            };
            if now < before && self.dropped.iter().all(|it| it.test != test && it.test != label) {
                let why = "passed, and could not be parted from what had to go".to_owned();
                self.dropped.push(TestRemark { test, why });
            }
        }
    }

    pub fn take_out(
        &mut self,
        session: &Session,
        state: &TaskState,
        rejects: Vec<Reject>,
    ) -> Result<()> {
        for Reject { extent, name, why, suspicions } in rejects {
            self.tree = self.without(session, state, &extent, !suspicions.is_empty())?;
            if suspicions.is_empty() && self.dropped.iter().all(|it| it.test != name) {
                self.dropped.push(TestRemark { test: name, why });
            }
            for failure in suspicions {
                self.suspected
                    .retain(|it| (&it.test, &it.actual) != (&failure.test, &failure.actual));
                self.suspected.push(failure);
            }
        }
        Ok(())
    }

    fn without(
        &mut self,
        session: &Session,
        state: &TaskState,
        what: &Extent,
        failed: bool,
    ) -> Result<Oid> {
        let (repo, base, layout) = (session.repo(), &state.base.1, session.layout(state));
        let (case, rows) = match what {
            Extent::All => return Ok(base.clone()),
            Extent::File(file) => return repo.graft(&self.tree, base, |path| path == file),
            Extent::Test(case, rows) => (case, rows),
        };
        let path = case.file.clone();
        let Some(bytes) = repo.read_bytes(&self.tree, slice::from_ref(&path))?.remove(&path) else {
            return Ok(self.tree.clone());
        };
        let Ok(text) = String::from_utf8(bytes) else {
            self.refuted.extend((failed && rows.len() == 1).then(|| case.label()));
            let why = format!("is not UTF-8, so {} could not be taken out alone", case.label());
            self.dropped.push(TestRemark { test: path.clone(), why });
            return repo.graft(&self.tree, base, |it| it == path);
        };
        let (classified, names) = (layout.as_classified(&path), &case.test.names);
        let trimmed =
            rows.contains(&true).then(|| source::without_rows(&classified, &text, names, rows));
        let rest = trimmed.flatten().unwrap_or_else(|| {
            self.refuted.extend((failed && rows.len() == 1).then(|| case.label()));
            source::without_tests(&classified, &text, &|own| own == names)
        });
        let tree = repo.overlay(&self.tree, &[(path.clone(), &rest)])?;
        let old = session.cases(state, base, slice::from_ref(&path))?.len();
        if layout.cases(&path, &rest).len() <= old {
            return repo.graft(&tree, base, |it| it == path);
        }
        Ok(tree)
    }
}

/// `tree` with the `rejects` taken out of the tests that it adds to the state's base.
pub fn without_tests(
    session: &Session,
    state: &TaskState,
    tree: &Oid,
    rejects: Vec<Reject>,
) -> Result<Oid> {
    let mut draft = Draft::empty(tree);
    draft.take_out(session, state, rejects).map(|()| draft.tree)
}
