//! The run's branch, and the refs under `refs/provegreen/RUN/` that keep its work reachable.

use super::{Repo, Workspace, locked};
use crate::domain::Oid;
use crate::error::{Error, Result};

const BRANCH_PREFIX: &str = "provegreen/";

pub fn branch_of(run: &str) -> String {
    format!("{BRANCH_PREFIX}{run}")
}

impl Repo {
    /// This checkout or, if it is on the branch of another's run, that one.
    pub fn or_owner_of_its_run(self, has_run: impl Fn(&Self, &str) -> bool) -> Result<Self> {
        let branch = self.current_branch()?.unwrap_or_default();
        let Some(run) = branch.strip_prefix(BRANCH_PREFIX).filter(|run| !has_run(&self, run))
        else {
            return Ok(self);
        };
        let others = self.other_work_trees(|_| true)?;
        Ok(others.into_iter().find(|other| has_run(other, run)).unwrap_or(self))
    }
}

/// Removes an ended run's branch, unless someone has it checked out. Its tip stays under a ref.
pub fn retire_branch(repo: &Repo, run: &str) -> Result<()> {
    let branch = branch_of(run);
    let Some(tip) = repo.tip(&branch)? else { return Ok(()) };
    repo.set_ref(&format!("refs/provegreen/{run}/tip"), &tip)?;
    repo.git.call(&["branch", "--quiet", "-D", &branch]).answer()?;
    Ok(())
}

impl Workspace {
    /// Keeps `tree` reachable under `refs/provegreen/RUN/NAME`.
    pub fn keep(&self, name: &str, tree: &Oid, parents: &[Oid]) -> Result<Oid> {
        // An agent's work and its candidate are mostly the same tree.
        let content = [std::slice::from_ref(tree), parents].concat();
        let again = locked(&self.last_kept).take().filter(|(kept, _)| *kept == content);
        let commit = again.map_or_else(|| self.wrap(name, tree, parents), |(_, it)| Ok(it))?;
        *locked(&self.last_kept) = Some((content, commit.clone()));
        self.repo.set_ref(&self.ref_named(name), &commit)?;
        Ok(commit)
    }

    /// A commit of `tree` that is not meant to land.
    pub(super) fn wrap(&self, name: &str, tree: &Oid, parents: &[Oid]) -> Result<Oid> {
        let message = format!("provegreen: {name} of run {}", self.run);
        let commit = self.repo.git.call(&["commit-tree", "--no-gpg-sign", "-m", &message, &tree.0]);
        commit.args(parents.iter().flat_map(|it| ["-p", &it.0])).anonymous().oid()
    }

    /// Returns the name of the ref.
    pub(super) fn keep_commit(&self, kind: &str, commit: &Oid) -> Result<String> {
        let name = self.ref_named(&format!("{kind}-{}", commit.short()));
        self.repo.set_ref(&name, commit).map(|()| name)
    }

    pub fn ref_named(&self, name: &str) -> String {
        format!("refs/provegreen/{}/{}", self.run, name.replace('/', "-"))
    }

    pub(super) fn has_kept(&self, tree: &Oid) -> Result<bool> {
        let trees = self.repo.git.call(&["for-each-ref", "--format=%(tree)", &self.ref_named("")]);
        Ok(trees.text()?.lines().any(|kept| kept == tree.0))
    }

    pub fn move_branch(&self, commit: &Oid) -> Result<()> {
        let stays = locked(&self.foreign).as_ref() == Some(commit);
        if !stays && let Some(tip) = self.claim_foreign_commits()? {
            let message =
                format!("work on `{}` was set aside, as no pause awaited it", self.branch);
            self.note(message, format!("`git log -p {}` shows it", tip.short()));
        }
        if self.repo.tip(&self.branch)?.as_ref() != Some(commit) {
            self.repo.set_branch(&self.branch, commit)?;
        }
        if self.repo.is_on(&self.branch)? { Ok(()) } else { self.point_head_at(&self.branch) }
    }

    pub(super) fn point_head_at(&self, branch: &str) -> Result<()> {
        let branch = format!("refs/heads/{branch}");
        self.repo.git.call(&["symbolic-ref", "-m", "provegreen", "HEAD", &branch]).anonymous().run()
    }

    /// Notices commits on the run's branch that the run did not make.
    pub(super) fn look_for_foreign_commits(&self) -> Result<()> {
        let Some(tip) = self.repo.tip(&self.branch)? else { return Ok(()) };
        let known = [self.ref_named(""), format!("refs/heads/{}", self.start.branch)];
        let holders = self.repo.git.call(&["for-each-ref", "--count=1", "--contains", &tip.0]);
        *locked(&self.foreign) = holders.args(known).text()?.is_empty().then_some(tip);
        Ok(())
    }

    /// Keeps those commits under a ref, and returns their tip the first time.
    pub fn claim_foreign_commits(&self) -> Result<Option<Oid>> {
        let tip = locked(&self.foreign).take();
        tip.map(|tip| self.keep_commit("branch", &tip).map(|_| tip)).transpose()
    }

    /// The tree of the run's branch, if a person has changed it since it was left at `tip`.
    pub fn amendment(&self, tip: &Oid) -> Result<Option<Oid>> {
        // A branch that was deleted has been made again at the run's start.
        let moved = self.repo.tip(&self.branch)?.filter(|now| *now != self.start.head);
        let now = self.repo.tree_of(moved.as_ref().unwrap_or(tip))?;
        self.check_nothing_left_elsewhere(&now)?;
        self.claim_foreign_commits()?;
        Ok((now != self.repo.tree_of(tip)?).then_some(now))
    }

    /// Fails if another work tree has the run's branch, with edits that are not in `tree`.
    pub(super) fn check_nothing_left_elsewhere(&self, tree: &Oid) -> Result<()> {
        if let Some(other) = self.other_checkout_on(&self.branch)? {
            let files = other.survey()?;
            if files != *tree && !self.has_kept(&files)? {
                let message = format!("{} has uncommitted changes", other.top.display());
                let hint = "commit them there, or stash them, then `provegreen resume`";
                return Err(Error::bad_input(message, hint));
            }
        }
        Ok(())
    }

    /// The tree of `tip`, if it differs with the picked inputs as a person has edited them since.
    pub fn edited_inputs(&self, tip: &Oid, pick: impl Fn(&str) -> bool) -> Result<Option<Oid>> {
        let tree = self.repo.tree_of(tip)?;
        let uncommitted = self.repo.changed_paths(&self.found.head, &self.found.tree)?;
        let is_picked = |path: &str| uncommitted.iter().any(|it| it == path) && pick(path);
        let edited = self.repo.reapply(&tree, (&self.start.tree, &self.found.tree), is_picked)?;
        Ok((edited != tree && !self.is_worktree()).then_some(edited))
    }

    /// How a person gets to the run's branch during a pause.
    pub fn switch_command(&self) -> String {
        let files =
            if self.is_worktree() { self.checkout.survey() } else { Ok(self.found.tree.clone()) };
        let is_clean = files.ok() == self.repo.tree_of(&self.found.head).ok();
        format!("{}git switch {}", if is_clean { "" } else { "git stash -u && " }, self.branch)
    }
}
