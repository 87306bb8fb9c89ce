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
    /// The tree before anything that failed was taken out.
    pub unfiltered: Oid,
    /// The new tests in `tree`, once they are known to pass.
    pub tests: Vec<TestResult>,
    pub suspected: Vec<Failure>,
    pub dropped: Vec<TestRemark>,
    pub losses: Vec<Loss>,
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

/// A test that passed once, and of which all or some rows went for no fault of their own.
#[derive(Clone)]
pub(super) struct Loss {
    pub file: Option<String>,
    pub family: String,
    /// How many of its results passed.
    had: usize,
    why: &'static str,
}

impl Draft {
    pub fn empty(tree: &Oid) -> Self {
        Self {
            tree: tree.clone(),
            unfiltered: tree.clone(),
            losses: Vec::new(),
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
        self.losses.extend(other.losses);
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
        let is_kept = |it: &TestRemark| self.tests.iter().any(|test| is_about(it, test));
        let dropped = self.dropped.iter().filter(|it| !is_kept(it)).cloned();
        CoverResult {
            profiles: request.profiles.iter().map(|profile| profile.name.clone()).collect(),
            skills: self.skills.iter().cloned().collect(),
            tests: self.tests.iter().map(|test| test.id.to_string()).collect(),
            mutants: self.score.clone().unwrap_or_default(),
            suspected_bugs: self.suspected.clone(),
            dropped: dropped
                .chain(self.losses.iter().filter_map(|it| self.still_lost(it)))
                .collect(),
            unproven: self.unproven.iter().filter(|it| is_kept(it)).cloned().collect(),
            review: self.review.clone(),
            ..CoverResult::default()
        }
    }

    /// Notes the tests and rows that `passed` once, and have gone with no reason given.
    pub fn note_losses(&mut self, passed: &[TestResult], why: &'static str) {
        for test in passed {
            let had = count(passed, &test.family);
            let is_told = self.dropped.iter().any(|it| is_about(it, test))
                || self.suspected.iter().any(|it| it.test == test.id.0)
                || self.losses.iter().any(|it| it.family == test.family && it.had >= had);
            if !is_told && count(&self.tests, &test.family) < had {
                self.losses.retain(|it| it.family != test.family);
                let (file, family) = (test.file.clone(), test.family.clone());
                self.losses.push(Loss { file, family, had, why });
            }
        }
    }

    /// `None` once a writer has brought it back.
    fn still_lost(&self, Loss { family, had, why, .. }: &Loss) -> Option<TestRemark> {
        let test = match count(&self.tests, family) {
            0 => family.clone(),
            now if now < *had => format!("{} of {family}", text::count(had - now, "row")),
            _ => return None,
        };
        Some(TestRemark { test, why: (*why).to_owned() })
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
            Extent::Rows { file, names, keep } => {
                let (_, text) = repo.read(&self.tree, &[file])?.pop().unwrap_or_default();
                let rest = source::without_rows(&layout.as_classified(file), &text, names, keep);
                return repo
                    .overlay(&self.tree, &Vec::from_iter(rest.map(|it| (file.clone(), it))));
            }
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

fn count(tests: &[TestResult], family: &str) -> usize {
    tests.iter().filter(|it| it.family == family).count()
}

/// A test that was dropped before it ran goes by its label.
fn is_about(remark: &TestRemark, TestResult { family, file, names, .. }: &TestResult) -> bool {
    let label = format!("{}::{}", file.as_deref().unwrap_or_default(), names.join("::"));
    remark.test == *family || remark.test == label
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
