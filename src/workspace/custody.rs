//! Taking a work tree over, and giving it back as it was found.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::snapshot::{Index, copy_index};
use super::{Repo, Rescue, Workspace, branch_of, watch, worktree};
use crate::disk::{self, Lock};
use crate::domain::Oid;
use crate::error::{Error, Result};
use crate::{config, text};

/// Where a run began, and where it is to land.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Start {
    pub branch: String,
    pub head: Oid,
    /// The tree of `head`, with the run's uncommitted inputs.
    pub tree: Oid,
    /// The paths that may be uncommitted, because they land with the run.
    pub inputs: Vec<String>,
    pub prefix: String,
    pub in_worktree: bool,
}

/// A work tree as it was before the run took it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Found {
    run: String,
    head: Oid,
    tree: Oid,
    pub ignored: BTreeSet<String>,
}

impl Repo {
    /// The files as a tree, uncommitted ones included. Changes nothing.
    pub fn survey(&self) -> Result<Oid> {
        let scratch = self.scratch()?;
        let index = Index::at(self, &scratch.path().join("index"))?;
        index.copy_users()?;
        index.snapshot(&BTreeSet::new())
    }

    /// The paths that differ between a tree and the index that `git add` writes to.
    pub fn staged_paths(&self, since: &Oid) -> Result<Vec<String>> {
        let staged =
            self.git.call(&["diff-index", "--cached", "--name-only", "-z", &since.0]).bytes()?;
        Ok(super::git::fields(&staged).map(|path| self.in_project(path)).collect())
    }

    /// The run whose files are in this work tree now.
    pub fn holder(&self) -> Result<Option<String>> {
        Ok(self.custody()?.map(|found| found.run))
    }

    fn custody(&self) -> Result<Option<Found>> {
        let Some(found) = disk::read_json::<Found>(&self.custody_file())? else { return Ok(None) };
        let is_current = self.current_branch()? == Some(branch_of(&found.run));
        Ok(is_current.then_some(found))
    }

    fn custody_file(&self) -> PathBuf {
        self.state().join("custody.json")
    }

    pub(super) fn try_lock(&self) -> Result<Option<Lock>> {
        Lock::take(&self.state().join("lock"))
    }

    /// Locks the checkout for `run`, or for a run that has no id yet.
    pub fn lock_for(&self, run: Option<&str>) -> Result<Lock> {
        let lock = self.try_lock()?.ok_or_else(|| {
            let hint = "wait for it to end; `provegreen status` shows it";
            Error::bad_input("another run is at work in this checkout", hint)
        })?;
        match self.holder()? {
            Some(holder) if Some(holder.as_str()) != run => Err(Error::bad_input(
                format!("the unfinished run {holder} holds this checkout"),
                format!("`provegreen resume {holder}` or `provegreen abort {holder}`"),
            )),
            _ => Ok(lock),
        }
    }

    /// Fails if anything is uncommitted that `is_input` does not like.
    pub fn check_clean(
        &self,
        head: &Oid,
        tree: &Oid,
        is_input: impl Fn(&str) -> bool,
    ) -> Result<()> {
        let uncommitted =
            self.changed_paths(head, tree)?.into_iter().chain(self.staged_paths(head)?);
        let foreign: BTreeSet<_> = uncommitted.filter(|path| !is_input(path)).collect();
        if foreign.is_empty() {
            return Ok(());
        }
        Err(Error::bad_input(
            format!("the checkout has uncommitted changes: {}", text::list(foreign)),
            "commit or stash them (`git stash -u`); a new run can also use `--worktree`",
        ))
    }
}

impl Workspace {
    /// Takes the checkout or a worktree for `run`. Files that it already holds stay as they are.
    pub fn enter(checkout: &Repo, start: &Start, run: &str, record: &Path) -> Result<Self> {
        let (repo, lock) = if start.in_worktree {
            worktree::claim(checkout, run, &start.head)?
        } else {
            (checkout.clone(), checkout.lock_for(Some(run))?)
        };
        let index = Index::at(&repo, &repo.state().join("index"))?;
        let held = repo.custody()?;
        let found = match &held {
            Some(found) => found.clone(),
            None => look_around(&repo, &index, start, run)?,
        };
        let workspace = Self {
            checkout: checkout.clone(),
            branch: branch_of(run),
            run: run.to_owned(),
            start: start.clone(),
            index,
            attic: record.join("set-aside"),
            accounted: Mutex::new(held.is_none().then(|| found.tree.clone())),
            repo,
            found,
            _lock: lock,
        };
        if held.is_none() {
            workspace.take_over()?;
        }
        Ok(workspace)
    }

    fn take_over(&self) -> Result<()> {
        let mut tip = self.repo.tip(&self.branch)?.unwrap_or_else(|| self.start.head.clone());
        let now = self.take_snapshot()?;
        let is_amending = self.repo.current_branch()?.as_ref() == Some(&self.branch);
        if is_amending && now != self.repo.tree_of(&tip)? {
            tip = self.keep("amended", &now, &[tip])?;
        } else if now != self.repo.tree_of(&self.found.head)? {
            self.keep("found", &now, std::slice::from_ref(&self.found.head))?;
        }
        if tip != self.start.head {
            self.repo.set_ref(&self.ref_named(&format!("branch-{}", tip.short())), &tip)?;
        }
        self.keep("start", &self.start.tree, std::slice::from_ref(&self.start.head))?;
        disk::write_json(&self.repo.custody_file(), &self.found)?;
        self.move_branch(&tip)
    }

    /// The tree of the run's branch, if someone has committed to it since it was left at `tip`.
    pub fn amendment(&self, tip: &Oid) -> Result<Option<Oid>> {
        let Some(now) = self.repo.tip(&self.branch)?.filter(|now| now != tip) else {
            return Ok(None);
        };
        let tree = self.repo.tree_of(&now)?;
        Ok((tree != self.repo.tree_of(tip)?).then_some(tree))
    }

    /// Gives the work tree back: on the user's branch, with what was uncommitted and has not landed.
    pub fn leave(&self, landed: bool) -> Result<Option<Rescue>> {
        self.settle_turn()?;
        let home = self.repo.tip(&self.start.branch)?;
        let tip = home.clone().unwrap_or_else(|| self.found.head.clone());
        let mut tree = self.repo.tree_of(&tip)?;
        if !self.is_worktree() {
            let edited_since = self.repo.changed_paths(&self.start.tree, &self.found.tree)?;
            let stays = |path: &str| !landed || edited_since.iter().any(|edited| edited == path);
            tree = self.repo.reapply(&tree, (&self.found.head, &self.found.tree), stays)?;
        }
        let rescue = self.replace_files(&tree)?;
        self.forget_turn()?;
        if self.is_worktree() {
            self.index.publish()?;
            self.repo.git.call(&["update-ref", "--no-deref", "HEAD", &tip.0]).anonymous().run()?;
        } else {
            let litter = self.index.status(&self.found.ignored)?.untracked;
            self.set_aside(litter.difference(&self.found.ignored).cloned().collect())?;
            if home.is_none() {
                self.repo.set_ref(&format!("refs/heads/{}", self.start.branch), &tip)?;
            }
            self.restore_index(&tip)?;
            self.point_head_at(&self.start.branch)?;
        }
        disk::remove(&self.repo.custody_file())?;
        Ok(rescue)
    }

    fn restore_index(&self, tip: &Oid) -> Result<()> {
        let saved = self.repo.state().join(FOUND_INDEX);
        let git = self.repo.git.with_index(&saved);
        if *tip != self.found.head || !saved.exists() {
            git.call(&["read-tree", "--reset", "-i", &tip.0]).run()?;
        }
        git.call(&["update-index", "-q", "--refresh"]).answer()?;
        copy_index(&saved, &self.repo.git_dir.join("index"))
    }
}

const FOUND_INDEX: &str = "found-index";

/// Notes the state of a work tree that the run does not hold yet, and checks that it may take it.
fn look_around(repo: &Repo, index: &Index, start: &Start, run: &str) -> Result<Found> {
    watch::abandon_turn(repo)?;
    index.copy_users()?;
    let status = index.status(&BTreeSet::new())?;
    let tree = index.record(&status.changed)?;
    let head = repo.tip(&start.branch)?.unwrap_or_else(|| start.head.clone());
    let mut found = Found { run: run.to_owned(), head, tree, ignored: status.left_out };
    if start.in_worktree {
        return Ok(found);
    }
    repo.check_no_operation()?;
    let saved_index = repo.state().join(FOUND_INDEX);
    match repo.current_branch()? {
        Some(branch) if branch == start.branch => {
            let is_input =
                |path: &str| path == config::FILE || start.inputs.iter().any(|it| it == path);
            repo.check_clean(&found.head, &found.tree, is_input)?;
            copy_index(&repo.git_dir.join("index"), &saved_index)?;
        }
        // A person came here to amend the run's work. They go back to where the run began.
        Some(branch) if branch == branch_of(run) => {
            let moved = found.head != start.head;
            found.tree = if moved { repo.tree_of(&found.head)? } else { start.tree.clone() };
            disk::remove(&saved_index)?;
        }
        _ => {
            let message =
                format!("run {run} began on `{}`, and the checkout is elsewhere", start.branch);
            return Err(Error::bad_input(
                message,
                format!("`git switch {}`, then try again", start.branch),
            ));
        }
    }
    Ok(found)
}

/// Removes an ended run's branch, unless someone has it checked out. Its tip stays under a ref.
pub fn retire_branch(repo: &Repo, run: &str) -> Result<()> {
    let branch = branch_of(run);
    let Some(tip) = repo.tip(&branch)? else { return Ok(()) };
    repo.set_ref(&format!("refs/provegreen/{run}/tip"), &tip)?;
    repo.git.call(&["branch", "--quiet", "-D", &branch]).answer()?;
    Ok(())
}
