//! Telling an old failure from a test that passes in the checkout and cannot in the copy.
//!
//! Such a test would hide its own regression. So whatever does not pass in the copy before any
//! work is tried in the checkout. A failure is an old one only once the same was seen there.

mod outcome;
mod shield;
mod skips;
mod trial;
mod untracked;

use std::cell::Cell;
use std::collections::BTreeSet;
use std::path::PathBuf;

pub use trial::{TRIAL_COMMAND, run_trial};

use super::Session;
use crate::domain::{Oid, SuiteRun};
use crate::error::{Error, Result};
use crate::referee::rules::{self, AllowList};
use crate::workspace::mirror::Choice;
use crate::{paths, text};
use outcome::{Outcome, Outcomes, Subjects};
use shield::Shield;

/// A test that fails at random seldom gives the same two results this often.
const ROUNDS: usize = 3;

/// The same tests on the same code, in both places.
struct Comparison<'a> {
    session: &'a Session<'a>,
    subjects: &'a Subjects,
    commit: &'a Oid,
    code: Oid,
    /// The checkout's own.
    edited: Oid,
    /// Over the checkout.
    shield: Option<Shield>,
    /// Where the checkout differs from `code`, in paths from the top.
    replaced: Vec<String>,
    /// Places outside that the tests write in an ordinary run too.
    opened: BTreeSet<PathBuf>,
}

impl Comparison<'_> {
    fn in_checkout(&self) -> Result<Outcomes> {
        let (session, Some(shield)) = (self.session, &self.shield) else {
            return Ok(Outcomes::new());
        };
        session.try_in(
            &session.workspace.checkout,
            shield,
            self.subjects,
            (&self.replaced, &self.opened),
        )
    }

    fn in_copy(&self) -> Result<Outcomes> {
        self.reset_copy()?;
        let log = self.session.new_log("trial")?;
        self.subjects.run(|selection| self.session.run_checked_out(selection, false, &log))
    }

    fn in_shielded_copy(&self) -> Result<Outcomes> {
        self.reset_copy()?;
        let copy = self.session.repo();
        let tried = |shield| self.session.try_in(copy, &shield, self.subjects, (&[], &self.opened));
        Shield::over(&copy.top)?.map_or(Ok(Outcomes::new()), tried)
    }

    fn reset_copy(&self) -> Result<()> {
        self.session.put_back(self.commit, &self.code)?;
        self.session.restore_to(&self.code, Choice::default())
    }

    /// The tests that pass only in the checkout, and those of `open` that differ in another way.
    fn doubts(
        mut self,
        mut open: BTreeSet<String>,
        mut there: Outcomes,
    ) -> Result<[BTreeSet<String>; 2]> {
        let here = self.in_copy()?;
        open = self.differing(open, &here, &there)?;
        // The shield may be all that stops a test, which writes a cache or a log outside.
        for _ in 0..ROUNDS {
            if open.is_empty() || self.session.config.sandbox {
                break;
            }
            let (shielded, known) = (self.in_shielded_copy()?, self.opened.len());
            let hindered = open
                .iter()
                .filter_map(|it| shielded.get(it).filter(|_| shielded.get(it) != here.get(it)));
            self.opened.extend(hindered.flat_map(Outcome::named_places));
            if self.opened.len() == known {
                break;
            }
            there = self.in_checkout()?;
            open = self.differing(&open - &outcome::passed(&there), &here, &there)?;
        }
        let passing = &outcome::passed(&there) - &outcome::passed(&here);
        let passing = self.passing_only_there(passing)?;
        // One that the checkout's edits mend can pass in the copy after all.
        if !open.is_empty() && self.code != self.edited {
            self.code = self.edited.clone();
            open = &open - &outcome::passed(&self.in_copy()?);
        }
        Ok([passing, open])
    }

    /// Those of `tests`, which have passed in the checkout, that do so each time and only there.
    fn passing_only_there(&self, mut tests: BTreeSet<String>) -> Result<BTreeSet<String>> {
        for _ in 0..ROUNDS {
            if !tests.is_empty() {
                tests = &tests - &outcome::passed(&self.in_shielded_copy()?);
            }
            if !tests.is_empty() {
                tests = &tests & &outcome::passed(&self.in_checkout()?);
            }
        }
        Ok(tests)
    }

    /// Those of `names` that come out otherwise `here` than `there`, and not just by chance.
    fn differing(
        &self,
        mut names: BTreeSet<String>,
        here: &Outcomes,
        there: &Outcomes,
    ) -> Result<BTreeSet<String>> {
        names.retain(|name| match here.get(name) {
            None | Some(Outcome::Passed) => false,
            // That is the work under review, and its verdict will say so.
            Some(Outcome::NotRun) => !self.session.is_verdict(),
            outcome => outcome != there.get(name),
        });
        let only_says_otherwise = |name: &String| {
            here.get(name)
                .zip(there.get(name))
                .is_some_and(|(a, b)| a.fails_at_the_same_place_as(b))
        };
        if names.iter().any(only_says_otherwise) {
            let again = self.in_copy()?;
            names.retain(|name| !only_says_otherwise(name) || again.get(name) == here.get(name));
        }
        Ok(names)
    }
}

impl Session<'_> {
    /// Fails if a test that does not pass in `run`, of `tree`, may do so because of the copy.
    /// The failures `to_mend`, which are all if it is empty, will never be excused as old ones.
    pub(super) fn require_same_results_as_checkout(
        &self,
        (commit, tree): (&Oid, &Oid),
        run: &SuiteRun,
        to_mend: Option<&[String]>,
    ) -> Result<()> {
        let subjects = &self.subjects_in(tree, run)?;
        if subjects.names().next().is_none() {
            return Ok(());
        }
        self.journal.watcher.activity("trying in the checkout the tests that do not pass");
        let (comparison, untracked) = self.comparison(commit, tree, subjects)?;
        let (before, there) = (subjects.outcomes_in(run), comparison.in_checkout()?);
        self.note_skips(&before, &there)?;
        let passing = outcome::passed(&there);
        let is_open = |name: &&String| match (before.get(*name), there.get(*name)) {
            // A skipped test is reported as that, and is not passed off as one that fails anyway.
            (_, Some(Outcome::Passed)) | (Some(Outcome::Skipped), None) => false,
            // A suite that does not run at all gets a message of its own.
            (here, there) => here != there && rules::suite_blocker(run).is_none(),
        };
        let mut open: BTreeSet<_> = subjects.names().filter(is_open).cloned().collect();
        if let Some(named) = to_mend {
            let list = AllowList::new(named, run);
            let tests = run.failed().map(|test| (&test.id.0, test.file.as_deref()));
            for (name, file) in tests.chain(subjects.files.iter().map(|it| (it, Some(&**it)))) {
                if named.is_empty() || list.covers(file, Some(name)) {
                    open.remove(name);
                }
            }
        }
        if passing.is_empty() && open.is_empty() {
            return Ok(());
        }
        let doubts = comparison.doubts(open, there);
        self.put_back(commit, tree)?;
        self.restore_ignored_files(tree)?;
        let [passing, differing] = doubts?;
        self.explain(&passing, &differing, &untracked).map_or(Ok(()), Err)
    }

    fn subjects_in(&self, tree: &Oid, run: &SuiteRun) -> Result<Subjects> {
        let known = AllowList::new(&self.config.worktree.known_failures, run);
        let mut tests: Vec<_> = run.failed().cloned().collect();
        tests.extend(self.skipped_on_a_condition(tree, run)?);
        tests.retain(|test| !known.covers(test.file.as_deref(), Some(&test.id.0)));
        let mut files: Vec<_> = run.load_errors.iter().filter_map(|it| it.file.clone()).collect();
        files.retain(|file| !known.covers(Some(file), None));
        Ok(Subjects { tests, files })
    }

    /// Where writes are discarded, the checkout is given `tree`. Elsewhere the copy is given the
    /// checkout's code. Also returns the untracked files that only the checkout has.
    fn comparison<'a>(
        &'a self,
        commit: &'a Oid,
        tree: &Oid,
        subjects: &'a Subjects,
    ) -> Result<(Comparison<'a>, Vec<String>)> {
        let (checkout, taken) = (&self.workspace.checkout, Cell::default());
        let edited = checkout.survey_of(|it| untracked::may_store(&checkout.root, it, &taken))?;
        let (shield, mut untracked) = (Shield::over(&checkout.top)?, edited.passed_over);
        let (mut code, mut replaced) = (edited.tree.clone(), Vec::new());
        if shield.as_ref().is_some_and(Shield::discards_writes) {
            replaced = checkout.changed_paths(&code, tree)?;
            if self.is_verdict() {
                replaced.append(&mut untracked);
            }
            code = tree.clone();
        }
        let replaced = BTreeSet::from_iter(replaced).into_iter();
        let replaced = replaced.map(|it| paths::joined(&checkout.prefix, &it)).collect();
        let (edited, opened) = (edited.tree, BTreeSet::new());
        Ok((
            Comparison { session: self, subjects, commit, code, edited, shield, replaced, opened },
            untracked,
        ))
    }

    /// To `verify`, an uncommitted file is a part of the change, or of none of the commits.
    pub(super) fn is_verdict(&self) -> bool {
        self.workspace.start.branch.is_empty()
    }

    fn explain(
        &self,
        passing: &BTreeSet<String>,
        differing: &BTreeSet<String>,
        untracked: &[String],
    ) -> Option<Error> {
        let such_as = match untracked.is_empty() {
            true => String::new(),
            false => format!(", such as the untracked {}", text::list(untracked)),
        };
        let provide = format!(
            "run them in {} to see what they lack{such_as}, and provide that with a commit, \
             `worktree.copy`, `worktree.share` or `worktree.setup`",
            self.repo().root.display()
        );
        let next = if self.is_verdict() { "verify --allow provegreen.toml" } else { "resume" };
        let (what, tests, hint) = if !passing.is_empty() {
            let what = "pass in your checkout, and not on the same code in provegreen's copy";
            (what, passing, format!("{provide}; or leave them out of `test.command`"))
        } else if !differing.is_empty() {
            let what = "do not pass in provegreen's copy, and were not seen to do the same in \
                        your checkout, where provegreen may not write";
            let hint = format!(
                "run them yourself. If they do not pass for you either, list them or their files \
                 under `worktree.known_failures` in provegreen.toml. If they do, {provide}"
            );
            (what, differing, hint)
        } else {
            return None;
        };
        let message = format!("these tests {what}: {}", text::list(tests));
        Some(Error::broken(message, format!("{hint}; then `provegreen {next}`")))
    }
}
