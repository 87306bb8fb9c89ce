//! Moving the user's branch, and moving the run's commits when that branch moved first.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use super::git::fields;
use super::{Repo, Workspace};
use crate::domain::Oid;
use crate::error::{Error, Result};
use crate::text;

/// What the log of the user's branch says of a landing, before the run's id.
pub(super) const REASON: &str = "provegreen: run ";

impl Workspace {
    pub fn user_branch_tip(&self) -> Result<Oid> {
        let branch = &self.start.branch;
        self.repo.tip(branch)?.ok_or_else(|| {
            let hint = format!(
                "`git branch {branch} {}`, then `provegreen resume`",
                self.start.head.short()
            );
            Error::broken(format!("the branch `{branch}` is gone"), hint)
        })
    }

    /// The tree of `tip`, with the run's inputs as the checkout has them now.
    pub fn with_pending_inputs(&self, tip: &Oid) -> Result<Oid> {
        let tree = self.repo.tree_of(tip)?;
        if !self.is_on_user_branch()? {
            return Ok(tree);
        }
        let is_input = |path: &str| self.start.has_input(path);
        self.repo.graft(&tree, &self.checkout.survey_of(is_input)?.tree, is_input)
    }

    /// Whether the checkout is on the user's branch, and holds no run's files.
    pub fn is_on_user_branch(&self) -> Result<bool> {
        Ok(self.checkout.is_on(&self.start.branch)? && self.checkout.holder()?.is_none())
    }

    /// Repeats `commit` on top of `onto`, which is returned if it holds that change already.
    /// `Err` inside names the files that conflict.
    pub fn pick(
        &self,
        commit: &Oid,
        onto: &Oid,
        log: &Path,
        timeout: Duration,
    ) -> Result<Result<Oid, String>> {
        let (git, before) = (&self.copy.index.git, self.repo.tree_of(onto)?);
        self.check_out_tree(onto, &before)?;
        self.copy.index.invalidate_scan();
        // `git cherry-pick` would take the user's HEAD for its own.
        let base = format!("{commit}^");
        if let Err(error) = git.call(&["merge-recursive", &base, "--", &onto.0, &commit.0]).run() {
            let unmerged =
                git.call(&["diff-files", "-z", "--name-only", "--diff-filter=U"]).bytes()?;
            git.call(&["read-tree", "--reset", "-u", &before.0]).run()?;
            let files: BTreeSet<_> = fields(&unmerged).map(|it| self.repo.in_project(it)).collect();
            return if files.is_empty() { Err(error) } else { Ok(Err(text::list(files))) };
        }
        let tree = self.current_tree()?;
        if tree == before {
            return Ok(Ok(onto.clone()));
        }
        let picked = self.write_commit(onto, &tree, &self.message_of(commit)?, log, timeout)?;
        self.keep_commit("picked", &picked).map(|_| Ok(picked))
    }

    /// Moves the user's branch from `old` to `new`. `false` if it is no longer at `old`.
    ///
    /// The files come first and the branch last, and each step finds its work done if it is repeated.
    pub fn land(&self, old: &Oid, new: &Oid) -> Result<bool> {
        let _alone = self.checkout.lock_files()?;
        let tip = self.user_branch_tip()?;
        if tip != *old || old == new {
            return self.repo.contains(&tip, new);
        }
        // A rebase detaches HEAD, and would fail at its end if its branch had moved.
        if self.checkout.current_branch()?.is_none() {
            self.checkout.check_no_operation()?;
        }
        if let Some(checkout) = self.checkout_on(&self.start.branch)? {
            self.update_files_of(&checkout, old, new)?;
        }
        let branch = format!("refs/heads/{}", self.start.branch);
        let reason = format!("{REASON}{}", self.run);
        self.checkout.git.call(&["update-ref", "-m", &reason, &branch, &new.0, &old.0]).run()?;
        Ok(true)
    }

    pub(super) fn checkout_on(&self, branch: &str) -> Result<Option<Repo>> {
        if self.checkout.is_on(branch)? {
            return Ok(Some(self.checkout.clone()));
        }
        let wanted = format!("branch refs/heads/{branch}");
        Ok(self.checkout.other_work_trees(|facts| facts.contains(&wanted.as_str()))?.pop())
    }

    /// A fast-forward that keeps the user's uncommitted work, staged or not, or changes nothing.
    fn update_files_of(&self, checkout: &Repo, old: &Oid, new: &Oid) -> Result<()> {
        checkout.check_no_operation()?;
        checkout.wait_for_index()?;
        let (repo, landed) = (&self.repo, self.repo.changed(old, new)?);
        let (staged, survey) = checkout.survey_paths(&landed)?;
        let mut update = self.plan_update(checkout, &survey.tree, old, (new, new))?;
        let own_version =
            &(&landed & &repo.changed(old, &staged)?) & &repo.changed(new, &staged)?;
        let only_staged = &own_version & &repo.changed(&staged, &survey.tree)?;
        update
            .in_the_way
            .extend(only_staged.iter().filter(|it| !self.start.has_input(it)).cloned());
        if !update.in_the_way.is_empty() {
            return Err(Error::bad_input(
                format!(
                    "landing would overwrite uncommitted work: {}",
                    text::list(update.in_the_way)
                ),
                "commit it or move it away, then `provegreen resume`",
            ));
        }
        checkout.write_files(&survey, &update.tree)?;
        let stays_staged = &(&own_version - &only_staged) & &update.edited_further;
        checkout.stage_from(new, &(&landed - &stays_staged))
    }
}
