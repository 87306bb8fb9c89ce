//! The work tree that a run borrows, and everything else that involves git.
//!
//! One rule keeps a kill harmless: the files are the run's exactly while HEAD is on the run's
//! branch. Whatever they hold then is saved under a ref before it is replaced.

mod commits;
mod custody;
mod git;
mod landing;
mod repo;
mod snapshot;
mod strays;
mod trees;
mod watch;
mod worktree;

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use custody::{Start, retire_branch};
pub use repo::Repo;

use crate::disk::Lock;
use crate::domain::Oid;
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
    _lock: Lock,
}

/// Work that was in the way, and the commit that now holds it.
pub struct Rescue {
    pub commit: Oid,
    pub paths: Vec<String>,
}

pub fn branch_of(run: &str) -> String {
    format!("provegreen/{run}")
}

impl Workspace {
    pub fn is_worktree(&self) -> bool {
        self.repo.top != self.checkout.top
    }

    /// The files as a tree, which the caller undertakes to record.
    pub fn take_snapshot(&self) -> Result<Oid> {
        let tree = self.peek()?;
        *self.accounted() = Some(tree.clone());
        Ok(tree)
    }

    /// The files as a tree. What differs from the shown tree is still rescued if it is replaced.
    pub fn peek(&self) -> Result<Oid> {
        self.index.snapshot(&self.found.ignored)
    }

    /// Makes the files `tree`, staged on top of `commit` on the run's branch.
    pub fn show(&self, commit: &Oid, tree: &Oid) -> Result<Option<Rescue>> {
        self.move_branch(commit)?;
        let rescue = self.replace_files(tree)?;
        self.index.publish()?;
        Ok(rescue)
    }

    /// How a person gets to the run's branch during a pause.
    pub fn switch_command(&self) -> String {
        let has_inputs =
            self.repo.tree_of(&self.start.head).is_ok_and(|tree| tree != self.start.tree);
        format!("{}git switch {}", if has_inputs { "git stash -u && " } else { "" }, self.branch)
    }

    pub fn move_branch(&self, commit: &Oid) -> Result<()> {
        self.repo.set_ref(&format!("refs/heads/{}", self.branch), commit)?;
        self.point_head_at(&self.branch)
    }

    fn point_head_at(&self, branch: &str) -> Result<()> {
        let branch = format!("refs/heads/{branch}");
        self.repo.git.call(&["symbolic-ref", "-m", "provegreen", "HEAD", &branch]).anonymous().run()
    }

    fn replace_files(&self, tree: &Oid) -> Result<Option<Rescue>> {
        let now = self.peek()?;
        let accounted = self.accounted().clone();
        let mut rescue = None;
        if now != *tree {
            if accounted.as_ref() != Some(&now) {
                let paths = self.repo.changed_paths(accounted.as_ref().unwrap_or(tree), &now)?;
                rescue = Some(Rescue { commit: self.rescue(&now)?, paths });
            }
            self.index.switch(&now, tree)?;
        }
        *self.accounted() = Some(tree.clone());
        Ok(rescue)
    }

    /// Adds `tree` and the tip of the run's branch to the run's chain of rescued states.
    fn rescue(&self, tree: &Oid) -> Result<Oid> {
        let earlier = self.repo.resolve(&self.ref_named("rescue"))?;
        let parents: Vec<_> = self.repo.tip(&self.branch)?.into_iter().chain(earlier).collect();
        self.keep("rescue", tree, &parents)
    }

    /// Keeps `tree` reachable under `refs/provegreen/RUN/NAME`.
    pub fn keep(&self, name: &str, tree: &Oid, parents: &[Oid]) -> Result<Oid> {
        let message = format!("provegreen: {name} of run {}", self.run);
        let commit = self.repo.git.call(&["commit-tree", "--no-gpg-sign", "-m", &message, &tree.0]);
        let commit = commit.args(parents.iter().flat_map(|it| ["-p", &it.0])).anonymous().oid()?;
        self.repo.set_ref(&self.ref_named(name), &commit)?;
        Ok(commit)
    }

    fn ref_named(&self, name: &str) -> String {
        format!("refs/provegreen/{}/{}", self.run, name.replace('/', "-"))
    }

    fn accounted(&self) -> MutexGuard<'_, Option<Oid>> {
        self.accounted.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
