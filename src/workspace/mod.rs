//! The private copy that a run works in, and everything else that involves git.
//!
//! Nothing in a copy is anyone's only version, so its files can always be replaced. The user's
//! checkout is written only to land, for a host's turn, and to end an amendment, and then only
//! where no edit is lost.

mod amendment;
mod batch_process;
mod checkout_turn;
mod commits;
mod copy;
mod folders;
mod git;
mod git_folder;
mod history;
mod hooks;
mod ignored;
mod landing;
mod last_scan;
pub mod mirror;
mod notice;
mod objects;
mod old_release;
mod places;
mod pool;
mod preflight;
mod pruning;
mod refs;
mod repo;
mod scan;
mod search;
mod secrets;
mod settings;
mod sharing;
mod snapshot;
pub mod stamps;
mod status;
mod strays;
mod submodules;
mod survey;
mod tree_object;
mod trees;
mod turn;
mod turn_state;
mod update;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use serde::{Deserialize, Serialize};

pub use notice::notices_around;
pub use pool::user_cache;
pub use refs::retire_branch;
pub use repo::{Repo, branch_of};
pub use turn::TurnResult;
pub use turn_state::{TurnEnd, has_hosts_turn};

use crate::domain::{Code, Finding, Oid};
use crate::error::Result;
use copy::PrivateCopy;
use pool::Slot;

/// Where a run began, and where it is to land.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Start {
    /// Empty for a run that lands nothing.
    pub branch: String,
    pub head: Oid,
    /// The tree of `head`, with the run's uncommitted inputs.
    pub tree: Oid,
    /// The paths that land with the run if they are uncommitted.
    pub inputs: Vec<String>,
    pub prefix: String,
    /// A host's turns are played in the copy too. The name is part of the stored format.
    #[serde(rename = "in_worktree")]
    pub spares_checkout: bool,
    /// The other uncommitted files, as a list for people.
    #[serde(default)]
    pub left_out: String,
}

impl Start {
    pub fn has_input(&self, path: &str) -> bool {
        self.inputs.iter().any(|input| input == path)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    /// A person may amend the work, on a branch in their repository.
    Amendable,
    Unattended,
    Mutants,
}

pub struct Workspace {
    /// The copy's files, with the objects and refs of the user's repository.
    pub repo: Repo,
    /// The user's checkout.
    pub checkout: Repo,
    pub branch: String,
    pub start: Start,
    run: String,
    record: PathBuf,
    /// Where a host's open turn is noted: in the record or, for a side copy, in a folder of it.
    turns: PathBuf,
    copy: PrivateCopy,
    /// False where no person will amend the work, so that the user's repository gets no branch.
    has_branch: bool,
    /// The tip of commits that someone else put on the run's branch.
    foreign: Mutex<Option<Oid>>,
    /// The tree and parents that were last kept under a ref, and their commit.
    last_kept: Mutex<Option<(Vec<Oid>, Oid)>>,
    notes: Mutex<Vec<Finding>>,
    ignored_in_checkout: OnceLock<BTreeSet<String>>,
    /// Whether this process has looked at the checkout's ignored files for this copy.
    has_surveyed: AtomicBool,
    /// What the run's copies share of that look.
    first_survey: Arc<mirror::FirstSurvey>,
    /// Whether a manifest has changed since then, and may name another neighbour.
    has_new_manifest: AtomicBool,
    slot: Slot,
    copy_for_mutants: Mutex<Option<Box<Workspace>>>,
}

impl Workspace {
    /// Takes a copy for `run`, and returns the checkout to the user's branch if it is on the run's.
    /// The copy's files are of no use before [`Self::fill`].
    pub fn enter(checkout: &Repo, start: &Start, run: &str, record: &Path) -> Result<Self> {
        let purpose =
            if start.branch.is_empty() { Purpose::Unattended } else { Purpose::Amendable };
        let workspace = Self::new(checkout, start, run, [record; 2], purpose)?;
        let had_turn = workspace.restore_checkout_of_old_release()?;
        if workspace.has_branch {
            workspace.take_amendment_from_checkout()?;
            workspace.look_for_foreign_commits()?;
        }
        if had_turn {
            workspace.claim_foreign_commits()?;
        }
        Ok(workspace)
    }

    fn new(
        checkout: &Repo,
        start: &Start,
        run: &str,
        [record, turns]: [&Path; 2],
        purpose: Purpose,
    ) -> Result<Self> {
        let has_branch = purpose == Purpose::Amendable;
        let slot = Slot::claim(checkout, turns, purpose == Purpose::Mutants)?;
        let branch = branch_of(run);
        let copy = PrivateCopy::at(checkout, &slot.top, &slot.state, &slot.cache, &branch)?;
        Ok(Self {
            repo: copy.repo.clone(),
            checkout: checkout.clone(),
            branch,
            start: start.clone(),
            run: run.to_owned(),
            record: record.to_owned(),
            turns: turns.to_owned(),
            copy,
            has_branch,
            foreign: Mutex::default(),
            last_kept: Mutex::default(),
            notes: Mutex::default(),
            ignored_in_checkout: OnceLock::new(),
            has_surveyed: AtomicBool::new(false),
            first_survey: Arc::default(),
            has_new_manifest: AtomicBool::new(false),
            slot,
            copy_for_mutants: Mutex::default(),
        })
    }

    /// Gives the copy the files that the run began with, unless a host's work lies in it.
    pub fn fill(&self) -> Result<()> {
        let Start { head, tree, .. } = &self.start;
        if self.has_branch && *tree != self.repo.tree_of(head)? {
            self.keep("start", tree, std::slice::from_ref(head))?;
        }
        if self.take_up_turn_in_copy()? {
            return Ok(());
        }
        locked(&self.copy.ignored).extend(self.mirror().roots());
        self.copy.fill(head, tree)
    }

    /// Does `work` in a second copy, so that nothing which it builds or breaks reaches a verdict.
    /// That copy is kept for the next call.
    pub fn in_copy_for_mutants<T>(&self, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let mut kept = locked(&self.copy_for_mutants);
        if let Some(copy) = &*kept {
            // A scan lasts until its thread starts a child, and this may be another thread.
            copy.copy.index.invalidate_scan();
            return work(copy);
        }
        let copy = self.another_copy(&self.start, &self.record, Purpose::Mutants)?;
        work(kept.insert(Box::new(copy)))
    }

    /// A second copy, for a turn that is played at the same time as one in this copy or in the
    /// checkout. While a host has such a turn, it is the copy that the host works in.
    pub fn side_copy(&self) -> Result<Self> {
        let start = Start { spares_checkout: true, ..self.start.clone() };
        self.another_copy(&start, &self.record.join(turn_state::SIDE), Purpose::Unattended)
    }

    fn another_copy(&self, start: &Start, turns: &Path, purpose: Purpose) -> Result<Self> {
        let mut copy = Self::new(&self.checkout, start, &self.run, [&self.record, turns], purpose)?;
        copy.first_survey = Arc::clone(&self.first_survey);
        copy.fill().map(|()| copy)
    }

    pub fn is_side_copy(&self) -> bool {
        self.turns != self.record
    }

    /// Whether a host has a turn in the side copy.
    pub fn has_side_turn(&self) -> bool {
        turn_state::is_open(&self.record.join(turn_state::SIDE))
    }

    /// Does `work` in a clone of `tree` that has no ignored files, and is gone afterwards.
    pub fn with_fresh_clone<T>(
        &self,
        tree: &Oid,
        work: impl FnOnce(&Path) -> Result<T>,
    ) -> Result<T> {
        let (top, state) = (self.fresh_clone_top(), self.checkout.temp_folder()?);
        let clone =
            PrivateCopy::at(&self.checkout, &top, state.path(), &self.slot.cache, &self.branch)?;
        let result = clone.fill(&self.start.head, tree).and_then(|()| work(&top));
        pool::remove_by_force(&top).and(result)
    }

    /// Beside the copy, so that it has the same neighbours.
    pub fn fresh_clone_top(&self) -> PathBuf {
        self.slot.top.with_file_name("provegreen-fresh-clone")
    }

    /// Makes the copy's files `tree`, staged on top of `commit`, which the run's branch moves to.
    /// Returns the files that had changed since the last tree was checked out.
    pub fn check_out_tree(&self, commit: &Oid, tree: &Oid) -> Result<Vec<String>> {
        self.move_branch(commit)?;
        let last = locked(&self.copy.checked_out).clone();
        let touched = self.copy.check_out_tree(commit, tree)?;
        if let Some((_, last)) = last
            && self.repo.changed_paths(&last, tree)?.iter().any(|it| mirror::may_name_neighbour(it))
        {
            self.has_new_manifest.store(true, Ordering::Relaxed);
        }
        Ok(touched)
    }

    /// The copy's files as a tree.
    pub fn current_tree(&self) -> Result<Oid> {
        self.copy.index.invalidate_scan();
        Ok(self.copy.scan()?.tree)
    }

    /// Keeps what is ignored in the copy now out of every tree, whatever `.gitignore` says later.
    pub fn keep_ignoring(&self) -> Result<()> {
        self.copy.keep_ignoring()
    }

    /// What a person has to be told about files and commits that were moved, since the last call.
    pub fn take_notes(&self) -> Vec<Finding> {
        std::mem::take(&mut locked(&self.notes))
    }

    fn note(&self, message: String, hint: impl Into<String>) {
        locked(&self.notes).push(Finding::new(Code::SetAside, message).hint(hint));
    }

    /// Adds `tree` to the run's chain of rescued states, and says how to get its files back.
    fn rescue(&self, tree: &Oid, message: String) -> Result<()> {
        let chain = self.ref_named("rescue");
        let parents = [self.repo.tip(&self.branch)?, self.repo.id_of(&chain)?];
        let commit = self.keep("rescue", tree, &Vec::from_iter(parents.into_iter().flatten()))?;
        let hint = format!(
            "`git restore --source {} -- PATH` brings a file back; \
             `git log --full-history {chain} -- PATH` lists its versions",
            commit.short()
        );
        let note = Finding::new(Code::SetAside, message).hint(hint);
        locked(&self.notes).push(Finding { commit: Some(commit), ..note });
        Ok(())
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
