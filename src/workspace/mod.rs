//! The work tree that a run borrows, and everything else that involves git.
//!
//! One rule keeps a kill harmless: the files are the run's exactly while HEAD is on the run's
//! branch. Whatever they hold then is saved under a ref before it is replaced.

mod attic;
mod belongings;
mod commits;
mod custody;
mod dialogue;
mod folders;
mod git;
mod glance;
mod guard;
mod hindsight;
mod inputs;
mod landing;
mod notice;
mod objects;
mod preflight;
mod pruning;
mod refs;
mod repo;
mod scratch;
mod sharing;
mod snapshot;
mod strays;
mod submodules;
mod trees;
mod trespass;
mod watch;
mod worktree;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

pub use custody::Start;
pub use notice::notices_around;
pub use refs::{branch_of, retire_branch};
pub use repo::Repo;
pub use scratch::release_scratch;

use crate::disk::{self, Lock};
use crate::domain::{Code, Finding, Oid};
use crate::error::Result;
use custody::Found;
use snapshot::Index;

pub struct Workspace {
    /// Where the run works: the user's checkout, or a worktree of it.
    pub repo: Repo,
    /// The user's checkout.
    pub checkout: Repo,
    pub branch: String,
    run: String,
    pub start: Start,
    found: Found,
    index: Index,
    /// Where files that git does not track go when they must leave the tree.
    attic: PathBuf,
    /// The files as last seen, if nothing is lost by replacing them.
    accounted: Mutex<Option<Oid>>,
    /// The tip of commits that someone else put on the run's branch.
    foreign: Mutex<Option<Oid>>,
    /// The tree and parents that were last kept under a ref, and their commit.
    last_kept: Mutex<Option<(Vec<Oid>, Oid)>>,
    notes: Mutex<Vec<Finding>>,
    hooks_folder: OnceLock<PathBuf>,
    /// Git's guarded settings, as they were when the last turn began.
    settings: Mutex<Option<String>>,
    _lock: Lock,
}

/// Work that was in the way, and the commit that now holds it.
pub struct Rescue {
    pub commit: Oid,
    pub paths: Vec<String>,
}

impl Workspace {
    pub fn is_worktree(&self) -> bool {
        self.repo.top != self.checkout.top
    }

    /// The files as a tree, which the caller undertakes to record.
    pub fn take_snapshot(&self) -> Result<Oid> {
        let tree = self.glance()?.tree;
        self.claim_foreign_commits()?;
        *locked(&self.accounted) = Some(tree.clone());
        Ok(tree)
    }

    /// Makes the files `tree`, staged on top of `commit` on the run's branch.
    pub fn show(&self, commit: &Oid, tree: &Oid) -> Result<Option<Rescue>> {
        self.move_branch(commit)?;
        let rescue = self.replace_files(tree)?;
        self.index.publish()?;
        Ok(rescue)
    }

    /// What a person has to be told about files and commits that were moved, since the last call.
    pub fn take_notes(&self) -> Vec<Finding> {
        std::mem::take(&mut locked(&self.notes))
    }

    fn note(&self, message: String, hint: impl Into<String>) {
        locked(&self.notes).push(Finding::new(Code::SetAside, message).hint(hint));
    }

    fn replace_files(&self, tree: &Oid) -> Result<Option<Rescue>> {
        let now = self.glance()?.tree;
        let differences = self.repo.differences(&now, tree)?;
        let mut paths: Vec<_> =
            differences.iter().map(|it| self.repo.in_project(&it.path)).collect();
        if let Some(accounted) = locked(&self.accounted).as_ref().filter(|_| !paths.is_empty()) {
            let edited = BTreeSet::from_iter(self.repo.changed_paths(accounted, &now)?);
            paths.retain(|path| edited.contains(path));
        }
        let rescue = (!paths.is_empty()).then(|| self.rescue(&now, paths)).transpose()?;
        if now != *tree {
            self.look_away();
            self.make_way_for(&differences)?;
            self.index.switch(&now, tree, &differences)?;
            self.repo.move_submodules(&differences)?;
        }
        self.account_for(tree)?;
        Ok(rescue)
    }

    /// Adds `tree` and the tip of the run's branch to the run's chain of rescued states.
    fn rescue(&self, tree: &Oid, paths: Vec<String>) -> Result<Rescue> {
        let earlier = self.repo.resolve(&self.ref_named("rescue"))?;
        let parents: Vec<_> = self.repo.tip(&self.branch)?.into_iter().chain(earlier).collect();
        Ok(Rescue { commit: self.keep("rescue", tree, &parents)?, paths })
    }

    /// Also on disk, so that after a kill a person's edits can be told from the run's files.
    fn account_for(&self, tree: &Oid) -> Result<()> {
        if locked(&self.accounted).replace(tree.clone()).as_ref() == Some(tree) {
            return Ok(());
        }
        disk::write_json(&self.shown_file(), tree)
    }

    /// Takes up the account of an earlier process.
    fn recall_files(&self) -> Result<()> {
        let now = self.peek()?;
        let known =
            if self.has_kept(&now)? { Some(now) } else { disk::read_json(&self.shown_file())? };
        *locked(&self.accounted) = known;
        Ok(())
    }

    fn shown_file(&self) -> PathBuf {
        self.repo.state().join("shown.json")
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
