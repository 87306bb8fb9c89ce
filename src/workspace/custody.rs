//! Taking a work tree over, and giving it back as it was found.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::git::joined;
use super::glance::Glance;
use super::snapshot::{Index, copy_index};
use super::{Repo, Rescue, Workspace, branch_of, watch, worktree};
use crate::config;
use crate::disk::{self, Lock};
use crate::domain::Oid;
use crate::error::{Cannot, Error, Result};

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

impl Start {
    pub fn has_input(&self, path: &str) -> bool {
        self.inputs.iter().any(|input| input == path)
    }
}

/// A work tree as it was before the run took it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Found {
    run: String,
    pub head: Oid,
    pub tree: Oid,
    pub ignored: BTreeSet<String>,
}

impl Repo {
    /// The files as a tree, uncommitted ones included. Changes nothing.
    pub fn survey(&self) -> Result<Oid> {
        self.survey_with(|_| Ok(()))
    }

    /// A commit on top of `tip` with every edit on disk, also those that git was told to overlook.
    /// `tip` itself if there is none. No ref, file or index changes.
    pub fn work_tree_as_commit(&self, tip: &Oid) -> Result<Oid> {
        let tree = self.survey_with(Index::unhide_present_files)?;
        if tree == self.tree_of(tip)? {
            return Ok(tip.clone());
        }
        let commit = ["commit-tree", "--no-gpg-sign", "-m", "provegreen: the work tree", "-p"];
        self.git.call(&commit).args([&tip.0, &tree.0]).anonymous().oid()
    }

    fn survey_with(&self, prepare: fn(&Index) -> Result<()>) -> Result<Oid> {
        let folder = self.state().join("scratch");
        disk::make_folder(&folder)?;
        let scratch = tempfile::tempdir_in(&folder).cannot("create a folder in", &folder)?;
        let index = Index::at(self, &scratch.path().join("index"))?;
        index.copy_users()?;
        prepare(&index)?;
        Ok(index.glance(&BTreeSet::new())?.tree)
    }

    /// The run whose files are in this work tree now.
    pub fn holder(&self) -> Result<Option<String>> {
        Ok(self.custody()?.map(|found| found.run))
    }

    fn custody(&self) -> Result<Option<Found>> {
        let Some(found) = disk::read_json::<Found>(&self.custody_file())? else { return Ok(None) };
        Ok(self.is_on_branch_of(&found.run)?.then_some(found))
    }

    /// What `run` found here, if it never gave the work tree back.
    fn owed_by(&self, run: &str) -> Result<Option<Found>> {
        Ok(disk::read_json::<Found>(&self.custody_file())?.filter(|found| found.run == run))
    }

    fn is_on_branch_of(&self, run: &str) -> Result<bool> {
        self.is_on(&branch_of(run))
    }

    fn custody_file(&self) -> PathBuf {
        self.state().join("custody.json")
    }

    fn found_index(&self) -> PathBuf {
        self.state().join("found-index")
    }

    /// Locks the checkout for `run`, or for a run that has no id yet.
    pub fn lock_for(&self, run: Option<&str>) -> Result<Lock> {
        let lock = Lock::take(&self.state().join("lock"))?.ok_or_else(|| {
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

    /// For a checkout that a person took from `run` with `git switch`. That removes the inputs
    /// that the run had committed, so they are written again.
    pub fn release_from(&self, run: &str) -> Result<()> {
        let Some(found) = self.owed_by(run)? else { return Ok(()) };
        watch::abandon_turn(self)?;
        if self.resolve("HEAD")?.as_ref() == Some(&found.head) {
            let edited = self.changed_paths(&found.head, &self.survey()?)?;
            let inputs = self.differences(&found.head, &found.tree)?.into_iter().map(|it| it.path);
            let lost = joined(inputs.filter(|path| !edited.contains(&self.in_project(path))));
            if !lost.is_empty() {
                let restore = self.git.call(&["restore", "--source", &found.tree.0]);
                restore
                    .args(["--pathspec-from-file=-", "--pathspec-file-nul"])
                    .input(lost)
                    .run()?;
            }
        }
        disk::remove(&self.custody_file())
    }
}

impl Workspace {
    /// Takes the checkout or a worktree for `run`. Files that it already holds stay as they are.
    pub fn enter(checkout: &Repo, start: &Start, run: &str, record: &Path) -> Result<Self> {
        // A person who has brought the run's branch into the checkout needs it taken away again.
        let in_worktree = start.in_worktree && !checkout.is_on_branch_of(run)?;
        let (repo, lock) = if in_worktree {
            worktree::claim(checkout, run, &start.head)?
        } else {
            (checkout.clone(), checkout.lock_for(Some(run))?)
        };
        repo.wait_for_index()?;
        let index = Index::at(&repo, &repo.state().join("index"))?;
        let held = repo.custody()?;
        let found = match &held {
            Some(found) => found.clone(),
            None if in_worktree => look_around(&repo, &index, start, run)?,
            None => look_around_checkout(&repo, &index, start, run)?,
        };
        let workspace = Self {
            checkout: checkout.clone(),
            branch: branch_of(run),
            run: run.to_owned(),
            start: start.clone(),
            index,
            attic: record.join("set-aside"),
            accounted: Mutex::default(),
            foreign: Mutex::default(),
            last_kept: Mutex::default(),
            notes: Mutex::default(),
            hooks_folder: Default::default(),
            settings: Mutex::default(),
            repo,
            found,
            _lock: lock,
        };
        if held.is_some() { workspace.recall_files() } else { workspace.take_over() }?;
        workspace.look_for_foreign_commits()?;
        Ok(workspace)
    }

    fn take_over(&self) -> Result<()> {
        watch::abandon_turn(&self.repo)?;
        let mut tip = self.repo.tip(&self.branch)?.unwrap_or_else(|| self.start.head.clone());
        let now = self.glance()?.tree;
        if self.repo.is_on_branch_of(&self.run)? && now != self.repo.tree_of(&tip)? {
            tip = self.wrap("amendment", &now, &[tip])?;
        } else if now != self.repo.tree_of(&self.found.head)? {
            self.keep("found", &now, std::slice::from_ref(&self.found.head))?;
        }
        self.keep("start", &self.start.tree, std::slice::from_ref(&self.start.head))?;
        self.repo.set_branch(&self.branch, &tip)?;
        self.account_for(&now)?;
        disk::write_json(&self.repo.custody_file(), &self.found)?;
        self.point_head_at(&self.branch)
    }

    /// Gives the work tree back: on the user's branch, with what was uncommitted and has not landed.
    pub fn leave(&self, landed: bool) -> Result<Option<Rescue>> {
        self.drop_turn()?;
        if !landed {
            self.look_away();
        }
        let home = self.repo.tip(&self.start.branch)?;
        let tip = home.clone().unwrap_or_else(|| self.found.head.clone());
        let rescue = self.replace_files(&self.tree_to_leave(&tip, landed)?)?;
        self.bring_back_displaced()?;
        if self.is_worktree() {
            self.index.publish()?;
            self.repo.git.call(&["update-ref", "--no-deref", "HEAD", &tip.0]).anonymous().run()?;
        } else {
            let untracked = self.glance()?.untracked;
            let litter: Vec<_> = untracked.difference(&self.found.ignored).cloned().collect();
            self.set_aside("untracked files that came during the run were set aside", &litter)?;
            if home.is_none() {
                self.repo.set_branch(&self.start.branch, &tip)?;
            }
            self.restore_index(&tip, landed)?;
            self.point_head_at(&self.start.branch)?;
        }
        disk::remove(&self.repo.custody_file())?;
        Ok(rescue)
    }

    /// An input is dropped only if the run's commits brought a version of it to the user's branch,
    /// and the user has not edited it since.
    fn tree_to_leave(&self, tip: &Oid, landed: bool) -> Result<Oid> {
        let (repo, found, tree) = (&self.repo, &self.found, self.repo.tree_of(tip)?);
        if self.is_worktree() {
            return Ok(tree);
        }
        let arrived = if landed { repo.changed_paths(&found.head, tip)? } else { Vec::new() };
        let edited = repo.changed_paths(&self.start.tree, &found.tree)?;
        let is_in = |paths: &[String], path: &str| paths.iter().any(|it| it == path);
        let taken_in = self.landed_inputs(tip)?;
        let stays = |path: &str| {
            (!is_in(&arrived, path) || is_in(&edited, path)) && !is_in(&taken_in, path)
        };
        repo.reapply(&tree, (&found.head, &found.tree), stays)
    }

    fn restore_index(&self, tip: &Oid, landed: bool) -> Result<()> {
        let stages_nothing = landed && self.glance()?.tree == self.repo.tree_of(tip)?;
        if stages_nothing && *tip != self.found.head && self.index.overlooks_nothing() {
            return self.index.publish();
        }
        let saved = self.repo.found_index();
        let git = self.repo.git.with_index(&saved);
        let carry_staged = ["read-tree", "-m", "-i", &self.found.head.0, &tip.0];
        if *tip != self.found.head && (landed || git.call(&carry_staged).answer()?.is_none()) {
            git.call(&["read-tree", "--reset", "-i", &tip.0]).run()?;
        }
        git.call(&["update-index", "-q", "--refresh"]).answer()?;
        copy_index(&saved, &self.repo.git_dir.join("index"))
    }
}

/// Notes the state of a work tree that the run does not hold yet.
fn look_around(repo: &Repo, index: &Index, start: &Start, run: &str) -> Result<Found> {
    index.copy_users()?;
    let Glance { tree, left_out: ignored, .. } = index.glance(&BTreeSet::new())?;
    let head = repo.tip(&start.branch)?.unwrap_or_else(|| start.head.clone());
    Ok(Found { run: run.to_owned(), head, tree, ignored })
}

/// The same for the user's checkout, which has to be fit for taking.
fn look_around_checkout(repo: &Repo, index: &Index, start: &Start, run: &str) -> Result<Found> {
    repo.check_no_operation()?;
    let mut found = look_around(repo, index, start, run)?;
    let save_index = || copy_index(&repo.git_dir.join("index"), &repo.found_index());
    if repo.is_on_branch_of(run)? {
        // A person came here to amend the run's work. They go back to where the run began.
        let has_moved = found.head != start.head;
        found.tree = if has_moved { repo.tree_of(&found.head)? } else { start.tree.clone() };
        save_index()?;
        let saved = repo.git.with_index(&repo.found_index());
        saved.call(&["read-tree", "--reset", "-i", &found.head.0]).run()?;
        return Ok(found);
    }
    let is_owed = repo.owed_by(run)?.is_some();
    check_at_home(repo, start, &found).map_err(|mut error| {
        if is_owed {
            error.hint += &format!("; `git switch {}` goes on where the run was", branch_of(run));
        }
        error
    })?;
    save_index()?;
    if !is_owed {
        return Ok(found);
    }
    repo.release_from(run)?;
    look_around(repo, index, start, run)
}

fn check_at_home(repo: &Repo, start: &Start, found: &Found) -> Result<()> {
    let home = &start.branch;
    if repo.current_branch()?.as_ref() != Some(home) {
        let message = format!("run {} began on `{home}`, and the checkout is elsewhere", found.run);
        return Err(Error::bad_input(message, format!("`git switch {home}`, then try again")));
    }
    repo.check_clean(&found.head, &found.tree, |path| path == config::FILE || start.has_input(path))
}
